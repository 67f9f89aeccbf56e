"""A seeded mutation fuzzer for every parser of ours: `python -m tests.rigs.fuzz SECONDS [SEED]`.

A parser may accept its input or raise HomeharkError. Anything else, a warning included, is a finding, and so
are two seconds of CPU on one input.
"""

import asyncio
import contextlib
import io
import json
import logging
import random
import re
import signal
import sys
import tempfile
import time
import warnings
import zipfile
from collections import Counter
from pathlib import Path

import msgspec
import numpy as np

from homehark_capture.files.motion import read_motion
from homehark_capture.files.recordings import find_recordings
from homehark_capture.files.sound import read_sound
from homehark_capture.formats.batches import Batches
from homehark_capture.formats.pcm import Resampler, read_raw, read_wav
from homehark_capture.sources import wyoming
from homehark_shared.config import load_config
from homehark_shared.config.sources import MqttMotion, Stream
from homehark_shared.errors import HomeharkError
from tests.rigs.devices import pcm, tone, wav
from tests.rigs.motion_apps import pushes, still

HANG_CPU_S = 2.0
WORDS = [b"", b"null", b"NaN", b"-1", b"0", b"1e308", b"-1e308", b"1e-320", b"9" * 400, b"true", b"[]", b"{}"]
WORDS += [
    b'""',
    b"[[1]]",
    b"[" * 2000,
    b"\0",
    b"\xff\xff\xff\xff",
    b"\xdd\x7f\xff\xff\xff",
    b"\n",
    b"\r",
    b'"',
    b",",
]
WORDS += [
    b";",
    b":",
    b"@",
    b"%",
    b"(",
    b"[",
    b"/",
    b"..",
    "\u00b2\uff11".encode(),
    b"\\ud800",
    b"12:00:00",
    b"x",
]
_TOKEN = re.compile(rb'-?[\d.]+(e[-+]?\d+)?|"[^"]*"|\[[^][]*\]|\{[^{}]*\}|\w+')


def mutated(seeds, rng):
    data = bytearray(rng.choice(seeds))
    for _ in range(rng.choice([1, 1, 1, 2, 3, 8])):
        # Headers decide the most, so half of the changes go near the start.
        at = rng.randrange(min(len(data), rng.choice([64, len(data)])) + 1)
        span = slice(at, at + rng.choice([0, 1, 2, 4, 16, 200]))
        if rng.random() < 0.5 and (token := _TOKEN.search(data, at)):
            span = slice(*token.span())
        other = rng.choice(seeds)
        data[span] = rng.choice(
            [
                rng.choice(WORDS),
                rng.choice(WORDS),
                rng.randbytes(len(data[span])),
                data[span] * rng.choice([2, 50]),
                other[(start := rng.randrange(len(other))) : start + rng.randrange(60)],
            ]
        )
    return bytes(data[: rng.randrange(len(data) + 1)] if rng.random() < 0.05 else data)


def _check(batches):
    for batch in batches:
        assert batch.acc.shape == (len(batch.time_s), 3) and len(batch.time_s)
        assert np.isfinite(batch.acc).all() and np.isfinite(batch.time_s).all()
        assert all(more is None or more.shape == batch.acc.shape for more in (batch.gyro, batch.mag))


def _messages(seeds, *readers):
    """Each input goes between two good messages, so that a reader's memory is fuzzed too."""

    def parse(data):
        for source, placement in readers:
            batches = Batches(source, placement)
            for now_s, message in enumerate([seeds[0], data, seeds[1]]):
                with contextlib.suppress(HomeharkError) if message is not data else contextlib.nullcontext():
                    _check(batches.read(message, now_s))
            _check(batches.due(10))

    return parse, seeds


def _wyoming(data):
    async def parse():
        reader = wyoming.Limited()
        reader.feed_data(data)
        reader.feed_eof()
        while not reader.at_eof():
            await wyoming.read_event(reader)

    asyncio.run(parse())


def _zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def parsers(folder):
    """Each parser's name, with a function that runs it on bytes, and inputs that it accepts."""

    def recording(name):
        def parse(data):
            (folder / name).write_bytes(data)
            for found in find_recordings(folder / name):
                if isinstance(found, HomeharkError):
                    raise found
                list(read_sound(found.place)) if found.medium == "sound" else _check(read_motion(found.place))

        return parse

    def config(data):
        (folder / "homehark.yaml").write_bytes(data)
        household = load_config(folder / "homehark.yaml", {})
        list(household.secrets())
        [
            (room.source.address, room.source.escaped_url())
            for room in household.rooms
            if isinstance(room.source, Stream)
        ]

    sound = pcm(tone(0.01))
    waves = [wav(sound), wav(sound, 8000, 2), wav(sound.astype("<i4"), 48_000)]
    rows = [{"time": at * 20, "ax": 0.1, "ay": 0, "az": 9.8, "gx": 0, "gy": 0, "gz": 1} for at in range(12)]
    plain = [rows, {key: [row[key] for row in rows] for key in rows[0]}, {"samples": rows[:2]}, rows[0]]
    plain.append([row | {"time": f"2024-01-02T03:04:05.{row['time']:03}Z"} for row in rows[:3]])
    logger = [
        *pushes(still(0.1), "ios", batch_s=0.05),
        *pushes(still(0.05), "android"),
        *pushes(still(0.05), "watch"),
    ]
    chunk = b'{"rate": 16000, "width": 2, "channels": 1}'
    event = b'{"type": "audio-chunk", "data_length": %d, "payload_length": 4}\n%s\1\2\3\4' % (
        len(chunk),
        chunk,
    )
    tables = [
        b"time,ax,ay,az,gx,gy,gz\n" + b"".join(b"%.2f,0.1,0,9.8,0,0,1\n" % (at / 50) for at in range(6)),
        b'title\n"Time (ms)";"X (g)";"Y (g)";"Z (g)"\n0;0,1;0;1\n20;0,1;;1\n\n1.040;0,1;0;1\n',
        b"time\tgFx\tgFy\tgFz\twx\twy\twz\n23:59:59:990\t0\t0\t1\t0\t0\t0\n00:00:00:010\t0\t0\t1\t0\t0\t0\n",
        b"date ax ay az\ns g g g\n2024-01-02T03:04:05.1 0 0 1\n2024-01-02T03:04:05.2+01:00 0 0 1\n",
    ]
    sensor = b"time,seconds_elapsed,z,y,x\n1700000000000000000,0,9.8,0,0\n1700000000020000000,0.02,9.8,0,0\n"
    export = dict.fromkeys(["a/Accelerometer.csv", "a/Gravity.csv", "a/Gyroscope.csv"], sensor)
    lines = [
        b"rtsp://ann:p@ss#@cam:554/a?pwd=1",
        b"udp://a.local:1",
        b"wyoming://[::1]",
        b"plughw:1,0",
        b"a.wav",
    ]
    lines += [
        b"{url: 'http://cam/a', username: ann, password: b}",
        b"{senders: 'a, b', bits: 16, listen: '::'}",
    ]
    configs = [
        b"rooms: [{name: a, source: mqtt}]\nwearers: [{name: b, sensors: [{placement: waist, source: %s}]}]"
    ]
    configs = [configs[0] % b"{token: abcdefghijklmnop, acc_unit: g, fields: {ax: a.0}}"]
    configs += [b"rooms:\n- name: a\n  source: %s\n" % line for line in lines]
    readers = [(MqttMotion(), "waist"), (MqttMotion(rate_hz=50, acc_unit="g"), "wrist")]
    return {
        "wav": (lambda data: Resampler()(read_wav(data)), waves),
        "raw": (lambda data: [read_raw(data, 16_000, bits, 1) for bits in (16, 32)], [sound.tobytes()]),
        "wyoming": (_wyoming, [event, b'{"type": "audio-start", "data": %s}\n' % chunk + event]),
        "json": _messages([json.dumps(one).encode() for one in plain], *readers),
        "msgpack": _messages([msgspec.msgpack.encode(one) for one in plain], *readers),
        "sensor_logger": _messages([json.dumps(one).encode() for one in logger], *readers),
        "csv": (recording("walk.csv"), tables),
        "zip": (
            recording("export.zip"),
            [_zipped(export | {"a/Metadata.csv": "ios"}), _zipped({"a.wav": waves[0]})],
        ),
        "sound_file": (recording("sound.wav"), waves),
        "config": (config, configs),
    }


def survives(parse, data):
    """Returns whether the input was accepted."""
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        warnings.simplefilter("error", UserWarning)
        try:
            parse(data)
        except HomeharkError:
            return False
    return True


class Hang(BaseException):
    pass


def _hang(*_):
    raise Hang


def main(seconds, seed):
    logging.disable()
    signal.signal(signal.SIGPROF, _hang)
    rng, runs, accepted, cpu_s, findings = random.Random(seed), Counter(), Counter(), Counter(), {}
    with tempfile.TemporaryDirectory() as folder:
        targets, until_s = parsers(Path(folder)), time.monotonic() + seconds
        while time.monotonic() < until_s:
            name = min(targets, key=cpu_s.__getitem__)
            parse, seeds = targets[name]
            started_s, data = time.process_time(), mutated(seeds, rng)
            signal.setitimer(signal.ITIMER_PROF, HANG_CPU_S)
            try:
                accepted[name] += survives(parse, data)
            except (Exception, Hang) as error:
                if (key := (name, type(error), str(error)[:20])) not in findings:
                    findings[key] = data
                    print(f"{name}: {error!r:.200} on {data!r:.600}", flush=True)
            signal.setitimer(signal.ITIMER_PROF, 0)
            runs[name] += 1
            cpu_s[name] += time.process_time() - started_s
    for name in targets:
        print(f"{name:14}{runs[name]:>10,} inputs{accepted[name]:>10,} accepted{cpu_s[name]:6.0f} s of CPU")
    print(f"{len(findings)} findings")
    return bool(findings)


if __name__ == "__main__":
    sys.exit(main(float(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 0))
