"""Lets sound through only when it rises above the room's own floor."""

from dataclasses import dataclass

import numpy as np

from homehark_shared.arrays import Floats, Pcm
from homehark_shared.messages.sound import FRAME_EVERY_S, FRAME_S, RATE_HZ

FRAME = int(FRAME_S * RATE_HZ)
STEP = int(FRAME_EVERY_S * RATE_HZ)
BLOCK = 500
MOMENTS = 8
"""A step is judged in this many parts, of four blocks each."""
EDGES_HZ = np.array([64, 256, 512, 768, 1152, 1600, 2176, 2880, 3840])
"""A cry no louder than a white-noise machine still towers over it in one of these bands."""
MARGINS_DB = np.array([10, 8, 8, 7, 7, 6, 6, 6])
"""Steady noise wavers more in the narrow bands."""
STEADY_STEPS = 3
"""Longer than a baby holds a note."""
RISE_DB = 4.0
"""How far the floor may rise in a step, once sound has been steady for that long."""
SILENCE_DBFS = -95.0
"""No band's floor is lower, so that the last bit's flicker opens nothing."""
OPEN_STEPS = 3
"""A sound is in this many frames."""

_WINDOW = np.hanning(BLOCK).astype(np.float32)
_WINDOW /= 32768 * np.sqrt(np.square(_WINDOW).sum() / 2)
_EDGES = EDGES_HZ * BLOCK // RATE_HZ


@dataclass(frozen=True, kw_only=True)
class Opened:
    start: int
    """The first sample's index in the stream. Before index 0 there is silence."""
    samples: Pcm
    level_dbfs: float
    floor_dbfs: float


class Gate:
    """The floor falls at once, and rises only under steady sound: a fan becomes the floor, crying never."""

    def __init__(self) -> None:
        self.level_dbfs = self.floor_dbfs = SILENCE_DBFS
        self._floors_db: Floats | None = None
        self._levels_dbfs = [SILENCE_DBFS] * OPEN_STEPS
        self._open_for = self._steady_for = 0
        self._start = STEP - FRAME
        self._frame = np.zeros(FRAME, np.int16)
        self._filled = FRAME - STEP

    def push(self, samples: Pcm) -> list[Opened]:
        opened = []
        while len(samples):
            taken, samples = samples[: FRAME - self._filled], samples[FRAME - self._filled :]
            self._frame[self._filled : self._filled + len(taken)] = taken
            self._filled += len(taken)
            if self._filled == FRAME:
                self._listen(self._frame[-STEP:])
                opened += self._advance()
        return opened

    def flush(self) -> list[Opened]:
        """The frames that hold the end of a stream, completed with silence."""
        if self._filled > FRAME - STEP:
            self._listen(self._frame[self._filled - STEP : self._filled])
        opened = []
        while self._open_for:
            self._frame[self._filled :] = 0
            opened += self._advance()
        return opened

    def _listen(self, step: Pcm) -> None:
        spectra = np.fft.rfft(step.reshape(-1, BLOCK) * _WINDOW, norm="ortho")[:, : _EDGES[-1]]
        bands = np.add.reduceat(np.square(np.abs(spectra)), _EDGES[:-1], axis=1)
        power = bands.reshape(MOMENTS, -1, len(MARGINS_DB)).mean(1) + 10 ** (SILENCE_DBFS / 10)
        quiet_db, loud_db = 10 * np.log10(power.min(0)), 10 * np.log10(power.max(0)) - MARGINS_DB
        floors_db = quiet_db if self._floors_db is None else self._floors_db
        self._steady_for = self._steady_for + 1 if (loud_db < quiet_db).all() else 0
        if not self._steady_for or (loud_db > floors_db).any():
            self._open_for = OPEN_STEPS
        self._floors_db = np.minimum(quiet_db, floors_db + RISE_DB * (self._steady_for >= STEADY_STEPS))
        self.level_dbfs = float(10 * np.log10(power.sum(1).max()))
        self.floor_dbfs = float(10 * np.log10((10 ** (self._floors_db / 10)).sum()))
        self._levels_dbfs = [*self._levels_dbfs[1:], self.level_dbfs]

    def _advance(self) -> list[Opened]:
        opened = []
        if self._open_for:
            self._open_for -= 1
            opened.append(
                Opened(
                    start=self._start,
                    samples=self._frame.copy(),
                    level_dbfs=max(self._levels_dbfs),
                    floor_dbfs=self.floor_dbfs,
                )
            )
        self._frame[:-STEP] = self._frame[STEP:]
        self._filled = FRAME - STEP
        self._start += STEP
        return opened
