"""The classify service."""

import asyncio
import logging

from homehark_classify.in_use import ModelsInUse
from homehark_shared.config import Config
from homehark_shared.config.household import Wearer
from homehark_shared.in_order import InOrder
from homehark_shared.messages.sound import Question, SoundVectors
from homehark_shared.messages.wearer import WearerScores, WearerVectors
from homehark_shared.service import connect, relay_probes, together

log = logging.getLogger("homehark.classify")

LOOK_EVERY_S = 3.0


async def run(config: Config) -> None:
    bus = connect(config, "classify")
    topics = bus.topics
    models = ModelsInUse(config)

    async def follow_models() -> None:
        """A model that the household trains, or takes back, is used without a restart."""
        nonlocal models
        while True:
            await asyncio.sleep(LOOK_EVERY_S)
            if models.is_stale:
                models = ModelsInUse(config)
                log.info("the household's models changed, and are in use")

    def on_vectors(burst: list[SoundVectors]) -> None:
        for scores in models.sound.score_all(burst):
            bus.send(topics.data("scores", "sound", scores.stamp.source), scores)

    def on_question(question: Question) -> None:
        bus.send(topics.question("scores"), models.sound.answer(question))

    def follow(wearer: Wearer) -> None:
        from homehark_classify.wearer import WearerClassifier  # A home without wearers does not pay for it.

        stream = InOrder[WearerVectors, WearerScores](
            lambda: WearerClassifier(wearer, config.models_dir, models.activity).push
        )

        def on_motion(vectors: WearerVectors) -> None:
            for scores in stream.take(vectors):
                bus.send(topics.data("scores", "motion", wearer.id), scores)

        bus.on(topics.data("vectors", "motion", wearer.id), WearerVectors, on_motion)

    bus.on_burst(topics.data("vectors", "sound", "+"), SoundVectors, on_vectors, shared=True)
    bus.on(topics.question("vectors"), Question, on_question, shared=True)
    for wearer in config.wearers:
        follow(wearer)
    relay_probes(bus, "vectors", "scores", config, lambda: models.fault)
    await together(bus.run(), follow_models())
