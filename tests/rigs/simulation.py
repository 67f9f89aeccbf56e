"""The four real services in one process, on a simulated clock, network and set of devices.

Minutes pass in a second, and a seed repeats a run. Sockets and Mosquitto are left to the other rigs.
"""

import asyncio
import random
import selectors
import time
from collections import Counter
from contextlib import ExitStack
from functools import cache, partial
from importlib import import_module
from itertools import count
from unittest.mock import patch

import msgspec
import numpy as np
from paho.mqtt.client import topic_matches_sub

from homehark.demo.signals import room_tone
from homehark_capture.sources import Sources
from homehark_notify.clock import Clock
from homehark_notify.incidents.incident import Incident
from homehark_notify.storage.database import read_history
from homehark_shared.arrays import to_pcm
from homehark_shared.bus import Bus, Received
from homehark_shared.config import Config
from homehark_shared.messages.motion import Samples
from homehark_shared.messages.sound import RATE_HZ
from homehark_shared.seal import Seal
from homehark_shared.service import together
from tests.rigs.mesh import SERVICES

KEY = bytes(32)
EPOCH_S = 1_800_000_000
BATCH_S = 0.5
UNNOTICED_S = 22.5
"""How long a broker keeps a connection that has gone silent."""
MAX_QUEUED = 1000
"""Mosquitto's default."""

matches = cache(topic_matches_sub)


def scene(length_s, sound, at_s):
    """Silence, but for one sound."""
    samples = np.zeros(length_s * RATE_HZ, np.float32)
    samples[round(at_s * RATE_HZ) :][: len(sound)] = sound
    return samples


class _Pipe:
    """One direction of a connection: in order, as TCP is."""

    def __init__(self, link):
        self._link = link
        self.queue = asyncio.Queue(MAX_QUEUED)

    def put(self, arrive, is_sound=False):
        link = self._link

        def enqueue():
            if link.connected and not self.queue.full():
                self.queue.put_nowait(
                    (time.monotonic() + link.random.uniform(0, link.jitter_s), is_sound, arrive)
                )

        if link.mangles:
            for _ in range(link.random.randint(1, 3)):
                asyncio.get_running_loop().call_later(link.random.expovariate(2), enqueue)
        else:
            enqueue()

    async def run(self):
        while True:
            due_s, is_sound, arrive = await self.queue.get()
            if (wait_s := max(due_s - time.monotonic(), is_sound * self._link.frame_cost_s)) > 0:
                await asyncio.sleep(wait_s)
            while self._link.stalled:  # noqa: ASYNC110
                await asyncio.sleep(0.1)
            if self._link.connected:
                arrive()


class Link(Bus):
    """A service's connection. Its public attributes are the faults that it suffers."""

    def __init__(self, home, service, status_topic):
        super().__init__(home.config.mqtt, Seal(KEY), service, status_topic=status_topic)
        self.jitter_s = 0.0
        self.frame_cost_s = 0.0
        """How long its service takes over a frame of sound."""
        self.mangles = False
        """Whether messages come up to three times, and out of order."""
        self.stalled = False
        """Whether messages in either direction wait."""
        self.random, self.subscriptions = home.random, []
        self._home, self._up = home, False
        self._in, self._out = _Pipe(self), _Pipe(self)

    @property
    def connected(self):
        return self._up

    def on_plain(self, topic, handler, *, shared=False):
        self.subscriptions.append((topic, shared and self._home.config.mqtt.replicas))
        return super().on_plain(topic, handler, shared=shared)

    def publish(self, topic, payload, *, retain=False):
        payload = payload.encode() if isinstance(payload, str) else bytes(payload)
        self._out.put(partial(self._home.route, topic, payload, retain))

    def deliver(self, topic, payload, retained=False):
        self._in.put(
            partial(self._hear, Received(topic, payload, retained)), matches("+/mesh/+/sound/+", topic)
        )

    def connect(self):
        self._up = True
        for callback in self._on_connect:
            callback()
        for topic, payload in self._home.retained.items():
            if any(matches(asked, topic) for asked, _ in self.subscriptions):
                self.deliver(topic, payload, retained=True)

    def disconnect(self):
        self._up = False
        for queue in self._in.queue, self._out.queue:
            while not queue.empty():
                queue.get_nowait()

    async def run(self):
        self.connect()
        try:
            await together(self._in.run(), self._out.run())
        finally:
            self.disconnect()


class _Skipping(selectors.SelectSelector):
    """Moves the clock on, where a real one would wait."""

    now_s = 0.0

    def select(self, timeout=None):
        self.now_s += timeout + 1e-6
        return []


class SimulatedHome(ExitStack):
    """Use it in `with`. `sounds` maps rooms to samples, and `motions` wearers to `Samples`. They all loop."""

    def __init__(self, folder, sounds, motions=None, *, seed=0, config=None):
        super().__init__()
        self.random = random.Random(seed)
        self.speeds = dict.fromkeys(sounds, 1)
        """How many times faster than real time each room's device sends."""
        self.links, self.retained = {}, {}
        self.watchers = {}
        """For a topic filter, a function that is given each topic and payload that reaches the broker."""
        self._sounds, self._motions = sounds, motions or {}
        self._tasks, self._turns = {}, Counter()
        self._clock = _Skipping()
        self._loop = asyncio.SelectorEventLoop(self._clock)
        rooms = [{"name": room, "source": "mqtt"} for room in sounds]
        wearers = [{"name": name, "sensors": [{"placement": "waist"}]} for name in self._motions]
        self.config = Config.model_validate(
            {"data_dir": folder, "rooms": rooms, "wearers": wearers, **(config or {})}
        )

    def __enter__(self):
        self.enter_context(patch("time.monotonic", lambda: self.now_s))
        clock = partial(Clock, monotonic=time.monotonic, wall=lambda: EPOCH_S + self.now_s)
        self.enter_context(patch("homehark_notify.service.Clock", clock))
        self.enter_context(patch.multiple(Sources, sound=self._microphone, motion=self._sensor))
        self.callback(self._loop.close)
        self.callback(lambda: self.stop(*self._tasks))
        self.start(*reversed(SERVICES))
        return self

    @property
    def now_s(self):
        return self._clock.now_s

    def start(self, *names):
        """A name is a service's, perhaps with a number after it."""
        for name in names:
            module = import_module(f"homehark_{name.rstrip('0123456789')}.service")
            with patch.object(module, "connect", partial(self._connect, name)):
                self._tasks[name] = self._loop.create_task(module.run(self.config))
                self.wait(0.001)

    def stop(self, *names):
        for name in names:
            del self.links[name]
            task = self._tasks.pop(name)
            task.cancel()
            self._loop.run_until_complete(asyncio.wait([task]))

    def wait(self, seconds):
        self._loop.run_until_complete(asyncio.sleep(seconds))
        for task in self._tasks.values():
            if task.done():
                task.result()

    def partition(self, name, seconds):
        link = self.links[name]
        link.stalled = True
        self.wait(min(seconds, UNNOTICED_S))
        if seconds > UNNOTICED_S:
            link.disconnect()
            self.wait(seconds - UNNOTICED_S + self.random.uniform(0, 5))
            self._loop.call_later(0.2, link.connect)
        link.stalled = False

    def restart_broker(self, seconds):
        """It comes back knowing nothing, and the services find it one by one."""
        for link in self.links.values():
            link.disconnect()
            self._loop.call_later(seconds + self.random.uniform(0, 2), link.connect)
        self.retained.clear()
        self.wait(seconds + 2)

    def route(self, topic, payload, retain):
        if retain:
            self.retained[topic] = payload
        for asked, watch in self.watchers.items():
            if matches(asked, topic):
                watch(topic, payload)
        groups = {}
        for name, link in self.links.items():
            for asked, shared in link.subscriptions if link.connected else ():
                if matches(asked, topic):
                    groups.setdefault((link.service, asked) if shared else name, {})[name] = link
        for group, members in groups.items():
            self._turns[group] += 1
            list(members.values())[self._turns[group] % len(members)].deliver(topic, payload)

    def state(self, device="home"):
        return msgspec.json.decode(self.retained[f"homehark/out/{device}/state"])

    def incidents(self):
        """As stored, oldest first."""
        return sorted(read_history(self.config.data_dir, Incident, 10_000), key=lambda one: one.start_s)

    def _connect(self, name, _config, service, *, status_topic=None):
        self.links[name] = Link(self, service, status_topic)
        return self.links[name]

    async def _microphone(self, room):
        batches, due_s = self._sounds[room.id].reshape(-1, round(BATCH_S * RATE_HZ)), 0
        tone = room_tone(5 * RATE_HZ, np.random.default_rng(0)).reshape(-1, batches.shape[1])
        for number in count():
            due_s += BATCH_S / self.speeds[room.id]
            await asyncio.sleep(due_s - self.now_s)
            yield to_pcm(batches[number % len(batches)] + tone[number % len(tone)])

    async def _sensor(self, wearer, _sensor):
        motion = self._motions[wearer.id]
        batches = (motion.time_s // BATCH_S).astype(int)
        for number in count():
            await asyncio.sleep((number + 1) * BATCH_S - self.now_s)
            batch = number % (batches[-1] + 1)
            rows = slice(*np.searchsorted(batches, [batch, batch + 1]))
            time_s = motion.time_s[rows] + (number - batch) * BATCH_S
            yield Samples(time_s=time_s, acc=motion.acc[rows], gyro=motion.gyro[rows])
