"""MQTT device discovery: one device for the home, each room and each wearer."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from homehark_notify.home_assistant.entities import Entity, home_entities, room_entities, wearer_entities
from homehark_shared.config import Config
from homehark_shared.config.section import slug
from homehark_shared.topics import Topics

EXPIRE_AFTER_S = 55
"""Covers a notify that hangs with its connection open, when no last will is sent."""


def discovery_payloads(config: Config) -> dict[str, dict[str, Any]]:
    """By topic. Names reach Home Assistant only as data: templates and ids are built from ids alone."""
    topics, home = Topics(config.mqtt.prefix), slug(config.mqtt.prefix)
    origin = {"name": "homehark", "sw_version": version("homehark")}
    payloads = {}

    def add(device: str, entity_prefix: str, info: dict[str, str], entities: Sequence[Entity]) -> None:
        device_id = f"{home}-{device.replace('/', '-')}"
        payloads[f"{config.home_assistant.discovery_prefix}/device/{device_id}/config"] = {
            "device": {"identifiers": [device_id], "manufacturer": "homehark", **info},
            "origin": origin,
            "components": {
                entity.key: _component(entity, topics, device)
                | {
                    "unique_id": f"{device_id}-{entity.key}",
                    "default_entity_id": f"{entity.platform}.{entity_prefix}_{entity.key}",
                }
                for entity in entities
            },
        }

    add("home", home, {"name": config.mqtt.prefix, "model": "Home"}, home_entities(config))
    for room in config.rooms:
        info = {"name": room.name, "model": "Room", "suggested_area": room.name, "via_device": f"{home}-home"}
        add(f"room/{room.id}", room.id, info, room_entities(room))
    for wearer in config.wearers:
        info = {"name": wearer.name, "model": "Wearer", "via_device": f"{home}-home"}
        add(f"wearer/{wearer.id}", wearer.id, info, wearer_entities(wearer))
    return payloads


def _component(entity: Entity, topics: Topics, device: str) -> dict[str, Any]:
    state, value = topics.state(device), entity.value or f"s.{entity.key}"
    availability = [{"topic": topics.status}]
    component = {"platform": entity.platform, "name": entity.name, **entity.options}
    component |= {"availability": availability, "availability_mode": "all"}
    if entity.platform == "event":
        return component | {"state_topic": topics.event(device)}
    if entity.platform in ("button", "switch", "number", "text"):
        component["command_topic"] = topics.command(device, entity.key)
    if entity.platform == "button":
        return component
    on_off = entity.platform in ("binary_sensor", "switch")
    component["state_topic"] = state
    component["value_template"] = _template(f"'ON' if {value} else 'OFF'" if on_off else value)
    if entity.platform in ("binary_sensor", "sensor"):
        component["expire_after"] = EXPIRE_AFTER_S
        if not entity.may_be_unknown:
            known = _template(f"'offline' if ({value}) is none else 'online'")
            availability.append({"topic": state, "value_template": known})
    if entity.attributes:
        component["json_attributes_topic"] = state
        component["json_attributes_template"] = _template(f"{entity.attributes} | tojson")
    return component


def _template(expression: str) -> str:
    return f"{{% set s = value_json %}}{{{{ {expression} }}}}"
