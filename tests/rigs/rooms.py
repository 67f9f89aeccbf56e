"""A room's sound in real time: quiet room tone, with whatever a test plays on top."""

import threading
import time

import numpy as np

from homehark_shared.messages.sound import RATE_HZ

TONE_DBFS = -60


class Microphone:
    """Use it in `with`. A subclass's `stream` sends `blocks()` somewhere, from a thread of its own."""

    def __init__(self, block_s):
        self.sent_s = 0.0
        self.gain_db = 0
        self._block = round(block_s * RATE_HZ)
        self._queued = np.zeros(0)
        self._lock = threading.Lock()
        self._stopping = threading.Event()
        self._thread = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    @property
    def playing(self):
        return len(self._queued) > 0

    def start(self):
        self._stopping.clear()
        self._thread = threading.Thread(target=self.stream, daemon=True)
        self._thread.start()

    def stop(self):
        self._stopping.set()
        self._thread.join()

    def play(self, samples, *, after_s=0.0):
        """Queues 16 kHz samples, from -1 to 1, and returns at once."""
        with self._lock:
            self._queued = np.concatenate([self._queued, np.zeros(round(after_s * RATE_HZ)), samples])

    def hush(self):
        with self._lock:
            self._queued = np.zeros(0)

    def blocks(self):
        """16-bit samples, paced by the clock."""
        random = np.random.default_rng(0)
        due_s = time.monotonic()
        while not self._stopping.wait(max(0, due_s - time.monotonic())):
            block = np.convolve(random.normal(size=self._block + 7), np.ones(8) / 8**0.5, "valid")
            block *= 10 ** (TONE_DBFS / 20)
            with self._lock:
                played, self._queued = self._queued[: self._block], self._queued[self._block :]
            block[: len(played)] += played
            yield (np.clip(block * 10 ** (self.gain_db / 20), -1, 1) * 32767).astype("<i2")
            self.sent_s += self._block / RATE_HZ
            due_s += self._block / RATE_HZ


class MqttMicrophone(Microphone):
    """Publishes raw 16 kHz PCM through a `broker.Client`."""

    def __init__(self, client, topic):
        super().__init__(block_s=0.1)
        self._client = client
        self._topic = topic

    def stream(self):
        for block in self.blocks():
            self._client.publish(self._topic, block.tobytes())
