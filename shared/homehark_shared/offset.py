"""How far another machine's clock is from ours, judged by when its messages arrive."""

from collections import deque


class ClockOffset:
    """The smallest recent gap between a remote time and its arrival, which is the least delayed message's."""

    def __init__(self, window_s: float) -> None:
        self._window_s = window_s
        self._minima: deque[tuple[float, float]] = deque()  # (arrival, gap), both rising
        self._since_s = 0.0

    def observe(self, remote_s: float, now_s: float) -> None:
        while self._minima and self._minima[0][0] < now_s - self._window_s:
            self._minima.popleft()
        if not self._minima:
            self._since_s = now_s
        while self._minima and self._minima[-1][1] >= now_s - remote_s:
            self._minima.pop()
        self._minima.append((now_s, now_s - remote_s))

    @property
    def offset_s(self) -> float:
        """Add it to a remote time to get ours."""
        return self._minima[0][1]

    @property
    def watched_s(self) -> float:
        """How long messages have been arriving without a break."""
        return self._minima[-1][0] - self._since_s
