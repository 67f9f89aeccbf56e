"""What every microphone's sound goes through: resampling, and checks that it is sound at all."""

from contextlib import aclosing

from homehark_capture.formats.pcm import Chunk, Resampler
from homehark_capture.sources.supervisor import Feed, Trouble
from homehark_shared.arrays import Pcm
from homehark_shared.errors import HomeharkError

SILENT_AFTER_S = 30.0
"""Long enough to pass over a camera's noise gate between sounds."""


async def listened_to(chunks: Feed[Chunk]) -> Feed[Pcm]:
    resample = Resampler()
    known_format, flat_s = None, 0.0
    async with aclosing(chunks):
        async for chunk in chunks:
            if isinstance(chunk, Trouble):
                flat_s = min(flat_s, SILENT_AFTER_S)
                yield chunk
                continue
            if not len(chunk.samples):
                continue
            if known_format not in (None, chunk.format):
                yield Trouble("connecting", f"the format changed from {known_format} to {chunk.format}")
            known_format, was_silent = chunk.format, flat_s > SILENT_AFTER_S
            # Not only zeros: A-law has none, and a dead I2S microphone repeats one value.
            flat_s = flat_s + chunk.seconds if chunk.samples.min() == chunk.samples.max() else 0.0
            if flat_s <= SILENT_AFTER_S:
                if len(samples := resample(chunk)):
                    yield samples
            elif not was_silent:
                yield Trouble(
                    "silent", "the microphone sends only digital silence; is it muted or unplugged?"
                )


class Pace:
    """Raw samples read with the wrong rate or width sound slow or fast, and detect nothing. Their number
    per second gives it away."""

    OVER_S = 8.0
    PAUSE_S = 3.0

    def __init__(self) -> None:
        self._since_s = self._last_s = -self.OVER_S
        self._heard_s = 0.0
        self._ratio = 1.0

    def checked(self, chunk: Chunk, now_s: float) -> Chunk:
        self._heard_s += chunk.seconds
        if now_s - self._last_s > self.PAUSE_S:
            self._since_s, self._heard_s, self._ratio = now_s, 0.0, 1.0
        elif now_s - self._since_s >= self.OVER_S:
            self._ratio = self._heard_s / (now_s - self._since_s)
            self._since_s, self._heard_s = now_s, 0.0
        self._last_s = now_s
        if 0.6 < self._ratio < 1.7:
            return chunk
        amount = "more" if self._ratio > 1 else "less"
        raise HomeharkError(f"much {amount} sound arrives than rate_hz, bits and channels say; check them")
