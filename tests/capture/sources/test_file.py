import asyncio

import numpy as np

from tests.rigs import motion_apps as apps
from tests.rigs.devices import listening, pcm, tone, until, wav


async def test_a_file_plays_once_unless_it_loops(tmp_path):
    (tmp_path / "a.wav").write_bytes(wav(pcm(tone(0.6))))
    walk = apps.write_plain(tmp_path / "a.csv", apps.still(0.6))
    rooms = {"once": str(tmp_path / "a.wav"), "again": {"path": tmp_path / "a.wav", "loop": True}}
    async with listening(rooms, {"ann": {"path": walk, "loop": True}}) as heard:
        await until(lambda: len(heard["again"].sound) > 32_000 and len(heard["ann"].data) > 5)
    assert np.array_equal(heard["once"].sound, pcm(tone(0.6)))
    assert "played to its end" in heard["once"].items[-1].cause
    assert np.allclose(np.diff(np.concatenate([batch.time_s for batch in heard["ann"].data])), 0.02)


async def test_a_missing_file_is_reported_and_played_once_it_is_there(tmp_path):
    async with listening({"room": str(tmp_path / "a.wav")}, {"ann": str(tmp_path / "a.csv")}) as heard:
        await asyncio.gather(*(one.reports("No such file") for one in heard.values()))
        (tmp_path / "a.wav").write_bytes(wav(pcm(tone(0.6))))
        await heard["room"].flows()
