import pytest

from homehark_shared.messages.envelope import Probe
from homehark_shared.messages.wearer import WearerScores

ALONE = {"residents": [{"name": "Resident", "phone": "mobile_app_resident", "lives_alone": True}]}
HOUR = 3600


def notices(home):
    return [event["problems"] for event in home.events if event["event_type"] == "problem"]


@pytest.mark.parametrize(
    ("reached", "service"), [((), "capture"), (("frames",), "features"), (("frames", "vectors"), "classify")]
)
def test_a_dead_service_is_named_within_a_minute_and_the_room_is_not_clear(home, reached, service):
    home.wait(30)
    assert home.state("room/kitchen")["fall"] is False
    home.reached["kitchen"] = reached
    home.wait(40)
    state = home.state("room/kitchen")
    assert (state["fall"], state["cry"], state["problem"]) == (None, None, True)
    assert service in state["cause"]
    assert home.state("home")["problem"]
    assert home.state("room/hall")["fall"] is False


def test_a_replayed_probe_does_not_keep_a_dead_room_alive(home):
    probe = Probe(stamp=home.stamp("kitchen"), health="ok")
    home.reached["kitchen"] = ()
    for _ in range(8):
        home.wait(5)
        for stage in ("frames", "vectors", "scores"):
            home.core.on_probe(stage, probe)
    assert home.state("room/kitchen")["fall"] is None


def test_an_open_fall_stays_on_when_its_microphone_dies(home):
    home.hear("kitchen", fall=0.9)
    home.health["kitchen"] = ("failed", "refused")
    home.wait(30)
    assert home.state("room/kitchen")["fall"] is True


def test_problems_make_one_grouped_notice_after_five_minutes_then_one_a_day_through_restarts(home):
    home.wait(30)
    home.health["kitchen"] = ("silent", "only digital silence")
    home.wait(20)
    home.command("listening", "OFF", "room/hall")
    home.wait(260, step_s=1)
    assert notices(home) == []
    home.wait(60)
    assert notices(home) == [["Kitchen: only digital silence", "Hall: listening is off"]]
    home.crash(down_s=23 * HOUR)
    home.wait(HOUR - 200, step_s=10)
    assert len(notices(home)) == 1
    home.wait(400, step_s=10)
    assert len(notices(home)) == len(home.pushes("first")) == 2


def test_a_problem_that_passes_makes_no_notice(home):
    home.health["kitchen"] = ("stalled", "stalled")
    home.wait(200, step_s=1)
    del home.health["kitchen"]
    home.wait(400, step_s=1)
    assert notices(home) == []


@pytest.mark.parametrize("charger", ["on", "off"])
def test_a_silent_wearable_is_a_problem_at_once_but_on_its_charger_a_notice_only_after_hours(
    make_home, charger
):
    wearer = {"name": "Resident", "sensors": [{"placement": "waist"}], "charging": "binary_sensor.charging"}
    home = make_home(wearers=[wearer], watchdog={"unworn_notice_after_h": 2})
    home.entities = {"binary_sensor.charging": (charger, 0)}
    home.health["resident"] = ("stalled", "waist: nothing arrives")
    home.wait(40)
    assert home.state("wearer/resident")["problem"]
    home.wait(HOUR, step_s=10)
    assert len(notices(home)) == (charger == "off")
    home.wait(HOUR + 100, step_s=10)
    assert len(notices(home)) == 1


def test_a_wearable_that_is_connected_but_yields_nothing_is_a_problem(home):
    del home.doing["resident"]
    home.wait(55)
    state = home.state("wearer/resident")
    assert (state["fall"], state["activity"], state["cause"]) == (
        None,
        None,
        "no usable motion is arriving from the waist",
    )


def test_four_still_hours_by_day_start_a_check_in_that_alarms_like_a_fall(make_home):
    home = make_home(**ALONE)
    home.wait(2 * HOUR, step_s=120)
    home.hear("kitchen")
    home.wait(4 * HOUR - 120, step_s=120)
    assert home.events == []
    home.wait(300, step_s=10)
    assert home.told("kind") == [("fall_suspected", "inactivity"), ("fall_alarm", "inactivity")]
    assert "since Monday 14:00" in home.pushes("first")[0]["message"]


def test_overnight_it_takes_twelve_hours_and_a_restart_keeps_the_count(make_home):
    home = make_home(**ALONE, wearers=[])
    home.crash(down_s=9 * HOUR)
    home.wait(6 * HOUR, step_s=120)
    home.crash()
    home.wait(5.9 * HOUR, step_s=120)
    assert home.events == []
    home.wait(0.2 * HOUR, step_s=120)
    assert home.told()[0] == "fall_suspected"


@pytest.mark.parametrize("why", ["moving", "away", "deaf", "not alone"])
def test_no_check_in_while_the_wearer_moves_nobody_is_home_or_nothing_could_be_noticed(make_home, why):
    home = make_home(
        **({} if why == "not alone" else ALONE), presence="person.resident", inactivity={"day_h": 0.2}
    )
    home.movement = 1.0 if why == "moving" else 0.1
    home.entities = {"person.resident": ("not_home" if why == "away" else "home", 0)}
    home.reached = dict.fromkeys(home.reached, ()) if why == "deaf" else home.reached
    home.wait(HOUR, step_s=10)
    assert "fall_suspected" not in home.told()


@pytest.mark.parametrize(
    ("entities", "confidence", "event"),
    [
        ({"media_player.tv": ("playing", 0)}, 0.6, "fall_muted"),
        ({"person.resident": ("Work", 0)}, 0.6, "fall_muted"),
        ({"media_player.tv": ("playing", 0), "person.resident": ("not_home", 0)}, 0.95, "fall_suspected"),
        ({"media_player.tv": ("unavailable", 0), "person.resident": ("unknown", 0)}, 0.6, "fall_suspected"),
        (
            {"media_player.tv": ("playing", 90_000), "person.resident": ("not_home", 90_000)},
            0.6,
            "fall_suspected",
        ),
        ({"person.resident": ("Home", 0)}, 0.6, "fall_suspected"),
        ({}, 0.6, "fall_suspected"),
    ],
)
def test_only_fresh_context_holds_back_only_an_unsure_sound(make_home, entities, confidence, event):
    home = make_home(
        rooms=[{"name": "Den", "source": {"type": "mqtt"}, "tv": "media_player.tv"}],
        presence="person.resident",
        falls={"mute_unsure": True},
    )
    home.entities = entities
    home.wait(11)
    home.hear("den", fall=confidence)
    home.wait(3)
    assert home.told() == [event]


@pytest.mark.parametrize("entities", [{"media_player.tv": ("playing", 0)}, {"person.resident": ("Work", 0)}])
def test_by_default_context_holds_back_an_unsure_cry_but_no_fall(make_home, entities):
    den = {"name": "Den", "source": "mqtt", "tv": "media_player.tv"}
    home = make_home(rooms=[den], presence="person.resident")
    home.entities = entities
    home.wait(11)
    for _ in range(8):
        home.hear("den", cry=0.25)
        home.wait(1)
    home.hear("den", fall=0.6)
    home.wait(3)
    assert home.told() == ["cry_muted", "fall_suspected"]


def test_context_lapses_when_home_assistant_stops_answering_and_never_holds_back_a_wearable(make_home):
    home = make_home(presence="person.resident", falls={"mute_unsure": True})
    home.entities = {"person.resident": ("not_home", 0)}
    home.wait(11)
    home.feel("resident", fell=True)
    home.entities = None
    home.wait(40)
    home.hear("hall", fall=0.6)
    home.wait(3)
    assert home.told() == ["fall_suspected", "fall_alarm", "fall_suspected"]


def test_a_state_that_is_not_known_to_mean_away_does_not(make_home):
    home = make_home(presence="sensor.whereabouts", falls={"mute_unsure": True})
    home.entities = {"sensor.whereabouts": ("kitchen", 0)}
    home.wait(11)
    home.hear("hall", fall=0.6)
    home.wait(3)
    assert home.told() == ["fall_suspected"]


def test_a_tv_that_mutes_its_own_loud_room_does_not_mute_a_fall_next_door(make_home):
    rooms = [{"name": "Den", "source": "mqtt", "tv": "media_player.tv"}, {"name": "Hall", "source": "mqtt"}]
    for order in (1, -1):
        home = make_home(rooms=rooms, falls={"mute_unsure": True})
        home.entities = {"media_player.tv": ("playing", 0)}
        home.wait(11)
        for room, score, level in [("den", 0.55, -20), ("hall", 0.99, -32)][::order]:
            home.hear(room, fall=score, level=level)
            home.wait(1)
        home.wait(2)
        assert home.told("room")[-1] == ("fall_suspected", "Hall")


def test_a_flapping_microphone_gets_its_notice(home):
    for _ in range(3):
        home.health["kitchen"] = ("stalled", "stalled")
        home.wait(200, step_s=5)
        del home.health["kitchen"]
        home.wait(20, step_s=5)
    assert notices(home) == [["Kitchen: stalled"]]


def test_a_room_whose_frames_are_never_scored_stays_broken_until_one_is(home):
    home.wait(100, step_s=5)
    home.core.on_probe("frames", Probe(stamp=home.stamp("kitchen"), health="ok", dropped=3))
    home.wait(320, step_s=5)
    assert home.state("room/kitchen")["fall"] is None
    assert "not being analysed" in notices(home)[0][0]
    home.hear("kitchen")
    assert home.state("room/kitchen")["fall"] is False


def test_a_live_sensor_that_cannot_tell_falls_does_not_hide_a_dead_one_that_can(make_home):
    home = make_home(
        wearers=[{"name": "Resident", "sensors": [{"placement": "waist"}, {"placement": "thigh"}]}]
    )
    del home.doing["resident"]
    for _ in range(12):
        home.core.on_motion(WearerScores(stamp=home.stamp("resident"), placement="thigh"))
        home.wait(5)
    state = home.state("wearer/resident")
    assert (state["fall"], state["cause"]) == (None, "no usable motion is arriving from the waist")
