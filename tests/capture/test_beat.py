import asyncio
from functools import partial

from homehark_capture.beat import Beat


async def test_a_reader_that_hangs_in_its_turn_holds_up_no_other_and_all_that_is_handed_arrives_in_order():
    beat, loop, called = Beat(0.5), asyncio.get_running_loop(), asyncio.Queue()
    beat.take_turn()  # Never ended.

    def read():
        for number in range(3):
            beat.take_turn()
            beat.hand(loop, partial(called.put_nowait, number))
            beat.end_turn()

    await asyncio.to_thread(read)
    assert [await called.get() for _ in range(3)] == [0, 1, 2]
