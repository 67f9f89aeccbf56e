"""Puts a device's samples on this node's clock without stretching, folding or reordering them."""

from homehark_shared.offset import ClockOffset

SLEW = 0.002
"""Seconds of correction per second of signal: more than any crystal drifts, too little to alter a signal."""
STEP_S = 1.5
"""A larger lag, or a gap in the device's own times, is corrected at once."""


class Timeline:
    """`patience_s` is how long a lag must last before it counts as a wrong clock, not as a late batch."""

    def __init__(self, patience_s: float) -> None:
        self._arrivals = ClockOffset(window_s=patience_s + 10)
        self._patience_s = patience_s
        self._last_s: float | None = None
        self.shift_s = 0.0
        """Add it to a device time in the latest batch to get a node time."""

    @property
    def lead_s(self) -> float:
        return max(0.0, self.shift_s - self._arrivals.offset_s)

    def place(self, first_s: float, last_s: float, now_s: float) -> None:
        """Take note of a batch that spans these device times and arrived just now."""
        self._arrivals.observe(last_s, now_s)
        error_s = self._arrivals.offset_s - self.shift_s
        if self._last_s is None:
            self.shift_s += error_s
        elif error_s < 0 and first_s - self._last_s > STEP_S:
            self.shift_s += max(error_s, self._last_s + STEP_S - first_s)
        elif error_s < 0:
            self.shift_s += max(error_s, -SLEW * (last_s - self._last_s), (self._last_s - first_s) / 2)
        elif self._arrivals.watched_s >= self._patience_s:
            self.shift_s += error_s if error_s > STEP_S else min(error_s, SLEW * (last_s - self._last_s))
        self._last_s = last_s
