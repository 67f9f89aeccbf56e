"""The whole config: rooms, wearers and people."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, SecretStr, field_validator, model_validator

from homehark_shared.config import alerts
from homehark_shared.config.connections import HomeAssistant, Mqtt
from homehark_shared.config.dashboard import Dashboard
from homehark_shared.config.monitoring import Monitoring
from homehark_shared.config.section import LocalPath, Named, Section
from homehark_shared.config.sources import MotionSource, MqttMotion, SoundSource
from homehark_shared.messages.envelope import Kind
from homehark_shared.messages.motion import Placement
from homehark_shared.messages.sound import Method

METHODS: dict[Kind, tuple[Method, ...]] = {
    "fall": ("network", "cheffena", "droghini"),
    "cry": ("network", "infant_cry"),
}


class Room(Named):
    source: SoundSource
    listen_for: alerts.Kinds = Field(default=["fall", "cry"])
    methods: dict[Kind, Method] = Field(default={})
    nursery: bool | None = None
    """A cry that a nursery hears is the nursery's, however loud a baby monitor makes it elsewhere."""
    tv: alerts.Entities = Field(default=[])
    """While one of these plays, a cry must be surer to count here, and sound is no sign of life."""

    @field_validator("methods")
    @classmethod
    def _fit_their_kinds(cls, methods: dict[Kind, Method]) -> dict[Kind, Method]:
        for kind, method in methods.items():
            if method not in METHODS[kind]:
                raise ValueError(f"{method} cannot detect a {kind}; choose from {', '.join(METHODS[kind])}")
        return methods

    @property
    def detectors(self) -> dict[Kind, Method]:
        return {kind: self.methods.get(kind, "network") for kind in self.listen_for}

    @property
    def is_nursery(self) -> bool:
        guess = "nursery" in self.id or "fall" not in self.listen_for
        return guess if self.nursery is None else self.nursery


class Sensor(Section):
    placement: Annotated[Placement, BeforeValidator(lambda given: re.sub("[ -]", "_", str(given).lower()))]
    source: MotionSource = Field(default_factory=MqttMotion)


class Wearer(Named):
    sensors: list[Sensor] = Field(min_length=1)
    charging: alerts.Entity | None = None
    """Says when the sensor is on its charger, where its silence is no cause for a prompt notice."""

    @field_validator("sensors")
    @classmethod
    def _one_per_placement(cls, sensors: list[Sensor]) -> list[Sensor]:
        _refuse_repeats([sensor.placement for sensor in sensors], "two sensors have the placement '{}'")
        return sensors


class Config(Section):
    mqtt: Mqtt = Field(default_factory=Mqtt)
    home_assistant: HomeAssistant = Field(default_factory=HomeAssistant)
    data_dir: LocalPath = Path("homehark-data")
    key: SecretStr | None = None
    """The household key itself, for a node that has no `key` file in its `data_dir`."""
    rooms: list[Room] = Field(default=[])
    wearers: list[Wearer] = Field(default=[])
    residents: list[alerts.Resident] = Field(default=[])
    carers: list[alerts.Carer] = Field(default=[])
    presence: alerts.Entities = Field(default=[])
    """When all of these say away, nobody is home."""
    falls: alerts.Falls = Field(default_factory=alerts.Falls)
    cries: alerts.Cries = Field(default_factory=alerts.Cries)
    inactivity: alerts.Inactivity = Field(default_factory=alerts.Inactivity)
    watchdog: alerts.Watchdog = Field(default_factory=alerts.Watchdog)
    clips: alerts.Clips = Field(default_factory=alerts.Clips)
    dashboard: Dashboard = Field(default_factory=Dashboard)
    monitoring: Monitoring = Field(default_factory=Monitoring)

    @model_validator(mode="after")
    def _hold_together(self) -> Self:
        _refuse_repeats(
            [source.id for source in self.sources],
            "two rooms or wearers have the id '{}'; rename one or give it an id of its own",
        )
        phones = self.carers or any(resident.phone for resident in self.residents)
        entities = self.context_entities or self.falls.speakers or self.falls.ok_buttons
        if (phones or entities) and not self.home_assistant.url:
            raise ValueError("phones and Home Assistant's entities need home_assistant.url and its token")
        return self

    @property
    def context_entities(self) -> list[str]:
        tvs = [tv for room in self.rooms for tv in room.tv]
        return sorted({*self.presence, *tvs, *(one.charging for one in self.wearers if one.charging)})

    @property
    def sources(self) -> list[Room | Wearer]:
        return [*self.rooms, *self.wearers]

    @property
    def kinds(self) -> set[Kind]:
        """What can be raised here. A check-in takes the steps of a fall."""
        kinds = {kind for room in self.rooms for kind in room.listen_for}
        if self.wearers or any(resident.lives_alone for resident in self.residents):
            kinds.add("fall")
        return kinds

    @property
    def names(self) -> dict[str, str]:
        """What people call each room and wearer, by its id."""
        return {source.id: source.name for source in self.sources}

    @property
    def models_dir(self) -> Path:
        return self.data_dir / "models"

    @property
    def candidates_dir(self) -> Path:
        """Models that are trained, but not in use."""
        return self.data_dir / "training" / "candidate"

    @property
    def previous_dir(self) -> Path:
        """The model that each one in use replaced."""
        return self.data_dir / "training" / "previous"

    @property
    def examples_dir(self) -> Path:
        """Recorded actions, in a folder for each wearer."""
        return self.data_dir / "examples"

    @property
    def labelled_dir(self) -> Path:
        """Clips that a user labelled: `sounds/<label>/` and `reasons/<reason>/`."""
        return self.data_dir / "labelled"


def _refuse_repeats(names: Sequence[str], message: str) -> None:
    seen = set()
    for name in names:
        if name in seen:
            raise ValueError(message.format(name))
        seen.add(name)
