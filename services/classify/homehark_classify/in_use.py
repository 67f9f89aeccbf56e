"""The models that raise alarms. A damaged one of the household's own gives way to the shipped one."""

import logging
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from homehark_classify import activity, store
from homehark_classify.sound import SoundClassifier
from homehark_shared.config import Config

log = logging.getLogger("homehark.classify")

Loaded = TypeVar("Loaded")


class ModelsInUse:
    """Loads all that the config asks for: an unusable model is better found now than at a fall."""

    def __init__(self, config: Config) -> None:
        self.fault = ""
        self._household = config.models_dir
        self._cards = self._read_cards()
        self._methods = {"network", *(method for room in config.rooms for method in room.methods.values())}
        self.sound = self._own_or_shipped(self._methods, self._load_sound)
        self.activity = self._own_or_shipped(["activity"], activity.load) if config.wearers else None

    @property
    def is_stale(self) -> bool:
        """Whether the household has since trained a model, or taken one back."""
        return self._read_cards() != self._cards

    def _own_or_shipped(self, names: Iterable[str], load: Callable[[Path | None], Loaded]) -> Loaded:
        own = [name for name in sorted(names) if name in self._cards]
        try:
            for name in own:
                store.verify(self._household / name)
            return load(self._household)
        except Exception as error:  # A damaged file can make its reader raise anything.
            if not own:
                raise
            self.fault = (
                f"the household's {' or '.join(own)} model is damaged, so the shipped one is in use; "
                "train it again or go back"
            )
            log.error("%s (%s)", self.fault, error)
            return load(None)

    def _load_sound(self, household: Path | None) -> SoundClassifier:
        classifier = SoundClassifier(household)
        for method in self._methods - {"network"}:
            classifier.model(method)
        return classifier

    def _read_cards(self) -> dict[str, bytes]:
        try:
            return {card.parent.name: card.read_bytes() for card in self._household.glob("*/card.json")}
        except OSError:  # It was being replaced; the next look sees it whole.
            return {}
