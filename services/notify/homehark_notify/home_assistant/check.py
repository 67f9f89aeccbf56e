"""What `homehark doctor` asks of Home Assistant."""

from homehark_notify.home_assistant import api
from homehark_notify.home_assistant.link import first_tts
from homehark_shared.config import Config
from homehark_shared.config.alerts import Carer, Resident
from homehark_shared.errors import HomeharkError


async def check(config: Config) -> list[tuple[bool, str]]:
    """Findings as (is it well, what was found or what to change). Nothing is sent to any phone."""
    if not config.home_assistant.url:
        return [(True, "Home Assistant's API is not configured: alarms reach it as MQTT entities only")]
    findings = [(True, f"Home Assistant at {config.home_assistant.url} accepts the token")]
    try:
        async with api.rest(config.home_assistant) as client:
            components = (await client.get_config())["components"]
            actions = {domain["domain"]: domain["services"] for domain in await client.request("services")}
            entities = {state.entity_id for state in await client.get_states()}
            if not config.falls.tts and any(one.startswith("media_player.") for one in config.falls.speakers):
                try:
                    findings.append((True, f"speakers will talk with {await first_tts(client)}"))
                except HomeharkError as error:
                    findings.append((False, str(error)))
    except Exception as error:  # Three layers of libraries raise here, with no common base.
        return [(False, api.explain(error, config.home_assistant))]
    if "mqtt" not in components:
        findings.append((False, "Home Assistant has no MQTT integration; add it under Devices & services"))
    targets = sorted(actions.get("notify", {}))
    people: list[Resident | Carer] = [*config.residents, *config.carers]
    for name, phone in [(person.name, person.phone) for person in people]:
        if phone in targets:
            findings.append((True, f"{name} is reached through notify.{phone}"))
        elif phone:
            findings.append((False, f"{name}: there is no notify.{phone}; choose from {', '.join(targets)}"))
    if any(one.phone for one in config.residents) and not any("fall" in one.told_of for one in config.carers):
        findings.append((False, "residents are asked after a fall, but no carer is told of one; add a carer"))
    falls = config.falls
    named = [*config.context_entities, *falls.speakers, *falls.ok_buttons, *filter(None, [falls.tts])]
    findings += [
        (False, f"Home Assistant has no entity {entity}") for entity in named if entity not in entities
    ]
    return findings
