"""Several microphones, one incident for each event."""

import pytest

from tests.rigs.home import Home

ROOMS = {"Kitchen": {}, "Hall": {}, "Lounge": {}}


@pytest.fixture(scope="module")
def household(tmp_path_factory):
    with Home(tmp_path_factory.mktemp("home"), ROOMS, gains_db={"hall": 15, "lounge": -6}) as home:
        yield home


def quieter(sound, db):
    return sound * 10 ** (-db / 20)


def test_one_fall_in_three_rooms_is_one_incident_where_it_stood_highest_above_the_floor(home, fall):
    # The hall's microphone is turned up, so it is both the first and the loudest.
    home.cameras["hall"].play(quieter(fall, 8))
    home.cameras["lounge"].play(quieter(fall, 6), after_s=0.3)
    home.cameras["kitchen"].play(fall, after_s=0.7)
    home.wait_for_stage("suspected")
    home.wait_until_judged()

    (event,) = home.events()
    assert event["room"] == home.state()["incident"]["room"] == "Kitchen"
    assert set(home.state()["incident"]["heard_in"]) == set(ROOMS)
    assert [room for room in home.cameras if home.state(f"room/{room}")["fall"]] == ["kitchen"]


def test_a_fall_and_a_cry_at_once_and_a_later_fall_elsewhere_are_three_incidents(home, fall, cry):
    home.cameras["kitchen"].play(fall, after_s=2)
    home.cameras["lounge"].play(cry)
    home.cameras["hall"].play(fall, after_s=8)
    home.wait_until_judged()

    started = home.events("fall_suspected", "cry_started")
    assert sorted((one["kind"], one["room"]) for one in started) == [
        ("cry", "Lounge"),
        ("fall", "Hall"),
        ("fall", "Kitchen"),
    ]
    assert len({one["id"] for one in started}) == 3
