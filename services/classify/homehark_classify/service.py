"""The classify service."""

from pathlib import Path

from homehark_classify.sound import SoundClassifier
from homehark_shared.bus import Bus
from homehark_shared.config import Config
from homehark_shared.config.household import Wearer
from homehark_shared.in_order import InOrder
from homehark_shared.messages.sound import Question, SoundVectors
from homehark_shared.messages.wearer import WearerScores, WearerVectors
from homehark_shared.service import connect, relay_probes


async def run(config: Config) -> None:
    bus = connect(config, "classify")
    topics = bus.topics
    classifier = SoundClassifier(config.models_dir)

    def on_vectors(vectors: SoundVectors) -> None:
        bus.send(topics.data("scores", "sound", vectors.stamp.source), classifier.score(vectors))

    def on_question(question: Question) -> None:
        bus.send(topics.question("scores"), classifier.answer(question))

    bus.on(topics.data("vectors", "sound", "+"), SoundVectors, on_vectors, shared=True)
    bus.on(topics.question("vectors"), Question, on_question, shared=True)
    for wearer in config.wearers:
        _follow(bus, wearer, config.models_dir)
    relay_probes(bus, "vectors", "scores", config)
    await bus.run()


def _follow(bus: Bus, wearer: Wearer, household: Path) -> None:
    from homehark_classify.wearer import WearerClassifier  # A home without wearers does not pay for it.

    WearerClassifier(wearer, household)  # An unusable model is better found now than at the first frame.
    stream = InOrder[WearerVectors, WearerScores](lambda: WearerClassifier(wearer, household).push)

    def on_vectors(vectors: WearerVectors) -> None:
        for scores in stream.take(vectors):
            bus.send(bus.topics.data("scores", "motion", wearer.id), scores)

    bus.on(bus.topics.data("vectors", "motion", wearer.id), WearerVectors, on_vectors)
