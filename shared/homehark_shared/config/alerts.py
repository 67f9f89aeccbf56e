"""Who is told of an incident, and when."""

from datetime import time
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, NonNegativeFloat, PositiveFloat, SecretStr

from homehark_shared.config.section import Named, Section, shaped
from homehark_shared.messages.envelope import Kind


def _listed(given: object) -> object:
    return [part.strip() for part in given.split(",")] if isinstance(given, str) else given


def _lowered(given: object) -> object:
    return [str(item).lower() for item in given] if isinstance(given, list) else given


Entity = Annotated[str, shaped(r"[a-z0-9_]+\.[a-z0-9_]+", "an entity id, such as person.dad")]
Entities = Annotated[list[Entity], BeforeValidator(_listed)]
Kinds = Annotated[list[Kind], BeforeValidator(_lowered), BeforeValidator(_listed), Field(min_length=1)]
Phone = Annotated[
    str,
    shaped(r"(notify\.)?[a-z0-9_]+", "a notify action, such as mobile_app_pixel_9"),
    AfterValidator(lambda name: name.removeprefix("notify.")),
]
"""A Home Assistant notify action, such as `mobile_app_pixel_9`."""
TimeOfDay = Annotated[time, BeforeValidator(lambda given: str(given).zfill(5))]


class Resident(Named):
    """Someone who is asked "Are you OK?"."""

    phone: Phone | None = None
    lives_alone: bool = False
    """Hours at home with no movement or household sound then start a check-in."""


class Carer(Named):
    """Someone who is alarmed. Carers are tried in the order listed."""

    phone: Phone
    told_of: Kinds = Field(default=["fall", "cry"])


class Falls(Section):
    confirmed_wait_s: NonNegativeFloat = 15
    """From "Are you OK?" to the alarm, when sound and a wearable agree."""
    wearable_wait_s: NonNegativeFloat = 30
    sound_wait_s: NonNegativeFloat = 120
    repeat_s: PositiveFloat = 60
    """An unacknowledged alarm repeats this often, each time to one more carer."""
    unresolved_s: PositiveFloat = 900
    """An acknowledged alarm that nobody resolves in this time is an alarm again."""
    speakers: Entities = Field(default=[])
    """Media players or Assist satellites that ask "Are you OK?"."""
    tts: Entity | None = None
    """The text-to-speech entity that media players speak with; by default, the first there is."""
    ok_buttons: Entities = Field(default=[])
    """Entities whose press answers "I'm OK"."""
    mute_unsure: bool = False
    """Whether a playing TV or an empty home mutes an unsure fall, as it does an unsure cry.

    People fall in front of the TV, and are at home while their phone is not.
    """


class Cries(Section):
    push_after_s: NonNegativeFloat = 20
    quiet_s: PositiveFloat = 60
    snooze_s: PositiveFloat = 1800


class Inactivity(Section):
    day_h: PositiveFloat = 4
    night_h: PositiveFloat = 12
    night_from: TimeOfDay = time(22)
    night_until: TimeOfDay = time(8)


class Watchdog(Section):
    notice_after_s: NonNegativeFloat = 300
    unworn_notice_after_h: NonNegativeFloat = 10
    """For a wearable that is charging or put aside; long enough for a night."""
    heartbeat_url: SecretStr | None = None
    """Fetched once a minute, so that a service elsewhere notices a power cut."""


class Clips(Section):
    keep: bool = True
    days: PositiveFloat = 7
    max_mb: PositiveFloat = 200
