import numpy as np

from homehark_features.sound import SoundFeatures, extract
from homehark_shared.messages.envelope import Stamp
from homehark_shared.messages.sound import RATE_HZ, SoundFrame


def test_a_frames_vectors_are_the_same_whatever_came_before_it():
    sound = np.random.default_rng(0).normal(0, 1000, 20 * RATE_HZ).astype(np.int16)
    features = SoundFeatures()
    for source, second in zip("aaabababaaaa", [0, 1, 2, 3, 3, 9, 4, 10, 4, 6, 5, 6], strict=True):
        samples = sound[second * RATE_HZ :][:40_000]
        frame = SoundFrame(
            stamp=Stamp(at_s=0, source=source), level_dbfs=0, floor_dbfs=0, detectors={}, samples=samples
        )
        assert np.array_equal(features.describe(frame).vectors["network"], extract("network", samples))
