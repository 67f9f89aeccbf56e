import numpy as np
import pytest

from homehark_capture.beat import Beat
from homehark_capture.sources.live_edge import LiveEdge


def drain(arrivals_s, packet_s, beat):
    """Reads as a stream's thread does. Gives when each packet was read, and how many reads had to wait."""
    edge, now_s, read_s, waits = LiveEdge(0.0), 0.0, [], 0
    for arrival_s in arrivals_s:
        asked_s, now_s = now_s, max(now_s, arrival_s)
        waits += now_s > asked_s
        read_s.append(now_s)
        if edge.reached(packet_s, asked_s, now_s):
            edge.drained(now_s)
            now_s = max(now_s, beat.after(edge.arrival_s(1 - len(read_s) * packet_s % 1)))
        elif now_s - edge.drained_s > 1.8:
            edge.drained(now_s)
    return np.array(read_s), waits


@pytest.mark.parametrize("rooms", [1, 16, 64])
@pytest.mark.parametrize("packet_s", [0.02, 0.064])
def test_a_steady_camera_is_seldom_waited_for_and_each_second_is_read_on_the_next_beat(rooms, packet_s):
    ends_s = np.arange(1, 600 / packet_s) * packet_s
    read_s, waits = drain(0.3 + ends_s, packet_s, Beat.of(rooms))
    ends_a_second = np.diff((ends_s + 1e-9) // 1, prepend=0) > 0
    assert waits < 600 / 2
    assert np.median((read_s - 0.3 - ends_s)[ends_a_second]) <= Beat.of(rooms).period_s + 0.03


@pytest.mark.parametrize("speed", [0.98, 0.9999, 1.0001, 1.02])
def test_sound_never_piles_up_unread_whatever_the_cameras_clock_and_the_network_do(speed):
    random = np.random.default_rng(0)
    late_s = random.exponential(0.02, 50_000) + 3 * (random.random(50_000) < 0.001)
    arrivals_s = np.maximum.accumulate(np.arange(50_000) * 0.064 / speed + late_s)
    read_s, _ = drain(arrivals_s, 0.064, Beat.of(16))
    assert (read_s - arrivals_s).max() < 2.5
    assert (read_s - arrivals_s).mean() < 0.7
