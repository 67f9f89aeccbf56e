import stat

import numpy as np
import pytest

from homehark_shared.messages.envelope import ClipRequest
from homehark_shared.messages.sound import Answer, Clip, Question

SLAM, OTHER = (1.0, 0.0), (0.0, 1.0)
SOUND = (np.arange(160_000) % 30_000).astype(np.int16)


def slam(home, room="kitchen", embedding=SLAM):
    """Returns the events that it caused."""
    before = len(home.events)
    home.hear(room, fall=0.9, embedding=embedding)
    home.wait(12)
    for request in [message for message in home.sent if isinstance(message, ClipRequest)]:
        home.core.evidence.received(room, Clip(id=request.id, samples=SOUND))
    home.wait(1)
    return home.told()[before:]


def answer(home, centre=SLAM):
    home.wait(4)
    question = [message for message in home.sent if isinstance(message, Question)][-1]
    embedding = centre and np.array(centre)
    home.core.on_answer(
        Answer(id=question.id, ticket=question.ticket, model=home.model, embedding=embedding, radius=0.3)
    )
    home.wait(1)
    return question


def taught(home):
    slam(home)
    home.command("not_a_fall")
    return answer(home)


@pytest.mark.parametrize("keep", [True, False])
def test_not_a_fall_mutes_that_sound_in_that_room_only_and_every_match_is_told(make_home, keep):
    home = make_home(clips={"keep": keep})
    question = taught(home)
    assert np.array_equal(question.data, SOUND[32_000:72_000])
    assert home.told() == ["fall_suspected", "fall_false_alarm", "template_added"]
    assert slam(home) == ["fall_muted"]
    assert home.events[0]["id"] in home.events[-1]["why"]
    assert slam(home, "hall") == ["fall_suspected"]
    assert slam(home, embedding=OTHER) == ["fall_suspected"]
    assert bool(list(home.config.data_dir.glob("clips/*"))) == keep


@pytest.mark.parametrize("command", ["im_ok", "dismiss"])
def test_im_ok_and_dismissing_never_teach(home, command):
    slam(home)
    home.command(command)
    home.wait(10)
    assert not any(isinstance(message, Question) for message in home.sent)
    assert slam(home) == ["fall_suspected"]


def test_undo_brings_the_alarm_back(home):
    taught(home)
    home.command("undo", "PRESS")
    assert slam(home) == ["fall_suspected"]
    assert home.state("room/kitchen")["templates"] == 0


def test_teaching_before_the_clip_has_arrived_waits_for_it(home):
    home.hear("kitchen", fall=0.9)
    home.wait(2)
    home.command("not_a_fall")
    home.wait(10)
    home.core.evidence.received("kitchen", Clip(id=home.events[0]["id"], samples=SOUND))
    answer(home)
    assert home.told()[-1] == "template_added"


def test_no_template_applies_to_a_fall_that_a_wearable_confirms_even_later(home):
    taught(home)
    home.hear("kitchen", fall=0.9)
    home.wait(2.5)
    home.feel("resident", fell=True)
    home.wait(16)
    assert home.told()[-3:] == ["fall_muted", "fall_suspected", "fall_alarm"]


def test_a_template_that_would_mask_real_falls_is_refused_and_the_user_hears_of_it(home):
    slam(home)
    home.command("not_a_fall")
    answer(home, centre=None)
    assert home.told()[-1] == "template_refused"
    assert "too like a real fall" in home.calls[-1].data["message"]
    assert slam(home) == ["fall_suspected"]


def test_a_template_survives_a_restart_and_a_change_of_model(home):
    taught(home)
    home.crash()
    assert slam(home) == ["fall_muted"]
    home.model = "second"
    home.hear("kitchen")
    question = answer(home, centre=OTHER)
    assert np.array_equal(question.data, SOUND[32_000:72_000])
    assert slam(home, embedding=OTHER) == ["fall_muted"]
    assert slam(home, embedding=SLAM) == ["fall_suspected"]


def test_not_a_cry_ends_the_episode_and_mutes_its_like_but_not_a_baby(home):
    home.cry(12, nursery=-30)
    home.core.evidence.received("nursery", Clip(id=home.events[0]["id"], samples=SOUND))
    home.command("not_a_cry")
    answer(home)
    home.wait(30)
    home.cry(30, nursery=-30)
    assert home.told() == ["cry_started", "cry_ended", "template_added", "cry_muted"]
    for _ in range(6):
        home.hear("nursery", cry=0.99, embedding=OTHER)
        home.wait(1)
    assert home.state("room/nursery")["cry"]


def test_clips_and_the_database_are_for_their_owner_only(home):
    slam(home)
    files = [path for path in home.config.data_dir.rglob("*") if path.is_file()]
    assert {path.suffix for path in files} == {".db", ".wav"}
    assert {stat.S_IMODE(path.stat().st_mode) for path in files} == {0o600}
