import numpy as np
import pytest

from homehark.demo import signals
from homehark_classify.store import SHIPPED, read_card
from homehark_shared.arrays import to_pcm
from homehark_shared.messages.sound import RATE_HZ
from homehark_training.sound import rooms
from homehark_training.sound.dataset import Clip, find_clips
from homehark_training.sound.microphones import g711
from homehark_training.sound.network.scoring import is_held_out
from homehark_training.sound.pipeline import SoundPipeline


@pytest.fixture(scope="module")
def pipeline():
    return SoundPipeline()


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def room(seconds, sounds, rng):
    samples = rooms.noise(seconds * RATE_HZ, -60, rng, pole=0.9)
    for at_s, sound in sounds:
        samples[int(at_s * RATE_HZ) :][: len(sound)] += sound
    return samples


def events(pipeline, samples):
    return list(pipeline.events(np.array_split(to_pcm(samples), 7)))


def test_a_fall_is_one_event_near_its_impact(pipeline, rng):
    [fall] = events(pipeline, room(20, [(9, signals.fall(rng))], rng))
    assert fall.kind == "fall"
    assert fall.start_s == pytest.approx(9, abs=1.5)


def test_a_minute_of_quiet_parts_two_episodes_and_a_pause_does_not(pipeline, rng):
    cries = [(at_s, signals.cry(8, rng)) for at_s in (5, 40, 125)]
    first, second = events(pipeline, room(140, cries, rng))
    assert (first.start_s, first.end_s, second.start_s) == pytest.approx((5, 48, 125), abs=2.5)
    assert first.details == {"reason": "unknown"}


def test_a_room_that_listens_for_falls_hears_no_cry(rng):
    assert (
        events(SoundPipeline(detectors={"fall": "network"}), room(15, [(3, signals.cry(8, rng))], rng)) == []
    )


@pytest.mark.parametrize("pole", [0, 0.9, 0.99])
@pytest.mark.parametrize("level_dbfs", [-45, -20])
def test_switching_a_noise_machine_on_and_off_raises_nothing(pipeline, rng, level_dbfs, pole):
    runs = [(5 + 25.3 * run, rooms.noise(20 * RATE_HZ, level_dbfs, rng, pole)) for run in range(4)]
    assert events(pipeline, room(110, runs, rng)) == []


@pytest.fixture(scope="module")
def strangers(corpus):
    return [clip for clip in find_clips(corpus) if is_held_out(clip)]


def test_the_card_lists_what_was_held_out(strangers):
    listed = read_card(SHIPPED / "network").scores["held_out"]
    assert all(clip.group in listed or f"safe/{clip.path.name}" in listed for clip in strangers)


@pytest.mark.parametrize("microphone", [np.asarray, g711, lambda samples: samples / 10])
def test_most_strangers_cries_are_found_and_their_speech_raises_nothing(pipeline, strangers, microphone):
    def kinds(clip):
        return [event.kind for event in events(pipeline, microphone(clip.read()))]

    assert np.mean([kinds(clip) == ["cry"] for clip in strangers if clip.label == "cry"]) > 0.6
    assert not any(kinds(clip) for clip in strangers if clip.detail == "speech")


def test_half_an_hour_of_real_crying_is_one_episode(pipeline, corpus):
    [path] = corpus.glob("audio/donateacry/4be720ce-*-1434774932733-*.opus")
    cry = to_pcm(Clip(path=path, label="cry", group="").read())
    [episode] = pipeline.events([cry] * (1800 * RATE_HZ // len(cry)))
    assert episode.end_s - episode.start_s > 1780
