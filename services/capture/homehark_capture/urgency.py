"""A cheap guess at which frame of sound matters more, for when not all can be analysed."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from homehark_shared.messages.sound import SoundFrame

SMOOTHED = 50
"""The mean of this many samples keeps little above 150 Hz, where a body's impact is and voices are not."""
BLOCK = 16
"""This many means make a block of 50 ms."""
IMPACTS = np.arange(10, 33)
"""The blocks where the detector sees an impact best. One elsewhere is better seen in the next frame."""


def urgency_db(frame: SoundFrame) -> float:
    """How far a low thud stands out from what comes before and after it, plus half the frame's loudness."""
    low_db = 10 * np.log10(frame.samples.reshape(-1, BLOCK, SMOOTHED).mean(axis=2).var(axis=1) + 0.01)
    around_db = sliding_window_view(low_db, 5).mean(axis=1)
    thud_db = low_db[IMPACTS] - np.maximum(around_db[IMPACTS - 6], around_db[IMPACTS + 11])
    return float(thud_db.max()) + (frame.level_dbfs - frame.floor_dbfs) / 2
