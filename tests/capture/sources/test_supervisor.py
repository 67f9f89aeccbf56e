import asyncio
import contextlib
import types

import pytest

from homehark_capture.beat import Beat
from homehark_capture.sources import supervisor, threaded
from homehark_capture.sources.supervisor import Stalled, Trouble, supervised
from homehark_shared.errors import HomeharkError


@pytest.fixture
def clock(monkeypatch):
    """Time that passes only when the supervisor sleeps or a test says so."""
    clock = types.SimpleNamespace(now_s=1000.0)

    async def sleep(seconds):
        clock.now_s += max(seconds, 0)

    monkeypatch.setattr(supervisor, "time", types.SimpleNamespace(monotonic=lambda: clock.now_s))
    monkeypatch.setattr(supervisor, "asyncio", types.SimpleNamespace(sleep=sleep))
    return clock


async def pauses_s(clock, script):
    """Each step is how long an attempt delivers, and how long it then takes to fail. Gives the pauses."""
    starts_s, ends_s = [], []

    async def attempt():
        starts_s.append(clock.now_s)
        if len(starts_s) > len(script):
            yield "done"
        delivering_s, failing_s = script[len(starts_s) - 1]
        for _ in range(delivering_s):
            clock.now_s += 1
            yield "data"
        clock.now_s += failing_s
        ends_s.append(clock.now_s)
        raise HomeharkError("refused")

    async with contextlib.aclosing(supervised(attempt, [])) as feed:
        while await anext(feed) != "done":
            pass
    return [start_s - end_s for start_s, end_s in zip(starts_s[1:], ends_s, strict=True)]


async def test_retries_slow_down_to_a_cap(clock):
    assert await pauses_s(clock, [(0, 0)] * 7) == [0.5, 1, 2, 4, 4, 4, 4]


async def test_backoff_resets_once_a_source_has_been_steady(clock):
    assert (await pauses_s(clock, [*[(0, 0)] * 6, (10, 0), (0, 0), (0, 0)]))[6:] == [0, 1, 2]


async def test_a_source_that_fails_just_after_each_start_is_not_hammered(clock):
    assert (await pauses_s(clock, [(1, 0)] * 6))[-2:] == [3, 3]


async def test_an_attempt_that_hung_is_not_waited_for_twice(clock):
    assert await pauses_s(clock, [(0, 5)] * 6) == [0] * 6


@pytest.mark.parametrize(
    ("error", "trouble"),
    [
        (Stalled("nothing from hunter2"), Trouble("stalled", "nothing from ***")),
        (HomeharkError("rtsp://ann:other@cam refused"), Trouble("failed", "rtsp://***@cam refused")),
        (RuntimeError("aHVudGVyMg=="), Trouble("failed", "an unexpected RuntimeError")),
    ],
)
async def test_any_error_becomes_a_trouble_without_its_secret(error, trouble):
    async def attempt():
        await asyncio.sleep(0)
        raise error
        yield

    async with contextlib.aclosing(supervised(attempt, ["hunter2"])) as feed:
        assert (await anext(feed)).health == "connecting"
        assert await anext(feed) == trouble


async def test_a_reader_thread_that_is_stuck_does_not_pass_for_a_quiet_room(monkeypatch):
    def record(stop):
        yield "sound"
        stop.wait()

    monkeypatch.setattr(threaded, "STUCK_S", 0.05)
    feed = threaded.on_a_thread(record, Beat(), opening_s=60)
    assert await anext(feed) == "sound"
    with pytest.raises(Stalled):
        await anext(feed)
