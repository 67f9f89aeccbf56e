"""The classify service."""

import asyncio
import logging
from pathlib import Path

from homehark_classify.sound import SoundClassifier
from homehark_shared.bus import Bus
from homehark_shared.config import Config
from homehark_shared.config.household import Wearer
from homehark_shared.errors import HomeharkError
from homehark_shared.in_order import InOrder
from homehark_shared.messages.sound import Question, SoundVectors
from homehark_shared.messages.wearer import WearerScores, WearerVectors
from homehark_shared.service import connect, relay_probes, together

log = logging.getLogger("homehark.classify")

LOOK_EVERY_S = 3.0


async def run(config: Config) -> None:
    bus = connect(config, "classify")
    topics = bus.topics
    classifier = _load(config)

    async def follow_models() -> None:
        """A model that the household trains, or takes back, is used without a restart."""
        nonlocal classifier
        loaded = _cards(config.models_dir)
        while True:
            await asyncio.sleep(LOOK_EVERY_S)
            if (cards := _cards(config.models_dir)) != loaded:
                loaded = cards
                try:
                    classifier = _load(config)
                    log.info("the household's models changed, and are in use")
                except HomeharkError as error:
                    log.error("keeping the earlier models: %s", error)

    def on_vectors(vectors: SoundVectors) -> None:
        bus.send(topics.data("scores", "sound", vectors.stamp.source), classifier.score(vectors))

    def on_question(question: Question) -> None:
        bus.send(topics.question("scores"), classifier.answer(question))

    bus.on(topics.data("vectors", "sound", "+"), SoundVectors, on_vectors, shared=True)
    bus.on(topics.question("vectors"), Question, on_question, shared=True)
    for wearer in config.wearers:
        _follow(bus, wearer, config.models_dir)
    relay_probes(bus, "vectors", "scores", config)
    await together(bus.run(), follow_models())


def _load(config: Config) -> SoundClassifier:
    """With every method that a room uses: an unusable model is better found now than at a fall."""
    classifier = SoundClassifier(config.models_dir)
    for method in {method for room in config.rooms for method in room.methods.values()} - {"network"}:
        classifier.model(method)
    return classifier


def _cards(folder: Path) -> dict[Path, bytes]:
    try:
        return {card: card.read_bytes() for card in folder.glob("*/card.json")}
    except OSError:  # It was being replaced; the next look sees it whole.
        return {}


def _follow(bus: Bus, wearer: Wearer, household: Path) -> None:
    from homehark_classify.wearer import WearerClassifier  # A home without wearers does not pay for it.

    stream = InOrder[WearerVectors, WearerScores](lambda: WearerClassifier(wearer, household).push)

    def on_vectors(vectors: WearerVectors) -> None:
        for scores in stream.take(vectors):
            bus.send(bus.topics.data("scores", "motion", wearer.id), scores)

    bus.on(bus.topics.data("vectors", "motion", wearer.id), WearerVectors, on_vectors)
