"""What `homehark doctor` asks of Home Assistant."""

from homehark_notify.home_assistant import api
from homehark_notify.home_assistant.link import first_tts
from homehark_shared.config import Config
from homehark_shared.config.alerts import Carer, Resident
from homehark_shared.errors import HomeharkError

NOT_PHONES = ("notify", "persistent_notification", "send_message")


async def check(config: Config) -> list[tuple[bool, str]]:
    """Findings as (is it well, what was found or what to change). Nothing is sent to any phone."""
    if not config.home_assistant.url:
        return [(True, "alarms reach Home Assistant as entities; no phone rings until home_assistant is set")]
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
    findings += phone_findings(config, sorted(actions.get("notify", {})))
    falls = config.falls
    named = [*config.context_entities, *falls.speakers, *falls.ok_buttons, *filter(None, [falls.tts])]
    findings += [
        (False, f"Home Assistant has no entity {entity}") for entity in named if entity not in entities
    ]
    return findings


def phone_findings(config: Config, actions: list[str]) -> list[tuple[bool, str]]:
    phones = [action for action in actions if action not in NOT_PHONES]
    known = f"the phones are {', '.join(phones)}" if phones else "no phone has the Home Assistant app yet"
    people: list[Resident | Carer] = [*config.residents, *config.carers]
    findings = [
        (True, f"{person.name} is reached through notify.{person.phone}")
        if person.phone in actions
        else (False, f"{person.name}: {person.phone} is no notify action; {known}")
        for person in people
        if person.phone
    ]
    for kind in sorted(config.kinds - {kind for carer in config.carers for kind in carer.told_of}):
        # A resident who is asked expects someone to come.
        promised = kind == "fall" and any(resident.phone for resident in config.residents)
        findings.append((not promised, f"no carer is told of a {kind}, so no phone rings for one; {known}"))
    return findings
