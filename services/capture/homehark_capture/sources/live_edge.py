"""Tells when a stream's socket has been read empty, which FFmpeg cannot be asked."""

import math

JITTER_S = 0.02
"""How much later than reckoned a packet may come without being waited for."""
TRUST_S = 8.0
"""The reckoning is checked this often, as a camera's clock may run fast."""


class LiveEdge:
    """A read that had to wait marks the edge. From there the clock says how much sound has come since,
    which saves that wait, and the second wake-up that it costs."""

    def __init__(self, now_s: float) -> None:
        self.drained_s = now_s
        self._read_s = self._packet_s = 0.0
        self._waited_s = self._arrived_s = -math.inf

    def reached(self, packet_s: float, asked_s: float, now_s: float) -> bool:
        """Take note of a packet of this length. Is it the last that has arrived?"""
        self._packet_s = packet_s
        self._read_s += packet_s
        self._arrived_s += packet_s
        # With sound still owed, it was only the CPU or a hiccup of the network that was waited for.
        if now_s - asked_s > packet_s / 2 and self._read_s + 2 * packet_s > now_s - self.drained_s:
            self._waited_s = self._arrived_s = now_s
            return True
        return now_s - self._waited_s < TRUST_S and self.is_near(now_s)

    def is_near(self, now_s: float) -> bool:
        """Whether, by the clock, the next packet may not be there yet."""
        return self._arrived_s + self._packet_s + JITTER_S > now_s

    def drained(self, now_s: float) -> None:
        self.drained_s, self._read_s = now_s, 0.0

    def arrival_s(self, more_s: float) -> float:
        """When this much more sound will be there to read."""
        return self._arrived_s + math.ceil(more_s / self._packet_s) * self._packet_s + JITTER_S
