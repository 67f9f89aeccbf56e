import json
import subprocess
import wave

import numpy as np
import pytest

from homehark_shared.arrays import to_pcm
from homehark_shared.messages.sound import RATE_HZ
from homehark_training.sound.dataset import Clip
from homehark_training.sound.rooms import at_level, noise
from tests.rigs.mesh import HOMEHARK

UNSEEN = {
    "cry": ["donateacry/4be720ce-*-1434774932733-*", "donateacry/4be720ce-*-1434774947458-*"],
    "fall": ["safe/03-667-02-100-01.*", "safe/07-356-02-097-01.*"],
    "speech": [f"speechocean762/{name}.*" for name in ("001130005", "011810247", "014190064")],
}
"""Kept out of the shipped network's training: the baby as a whole, but not the falls' location."""


def unseen(corpus, kind):
    paths = [path for pattern in UNSEEN[kind] for path in (corpus / "audio").glob(pattern)]
    return [at_level(Clip(path=path, label=kind, group="").read(), -24) for path in paths]


def analyzed(sounds, kind, folder):
    """Those in which `analyze` finds one `kind` and nothing else, from the least to the most confident."""
    paths = {str(folder / f"{number}.wav"): sound for number, sound in enumerate(sounds)}
    for path, sound in paths.items():
        scene = np.pad(sound, 4 * RATE_HZ)
        with wave.open(path, "wb") as file:
            file.setparams((1, 2, RATE_HZ, 0, "NONE", ""))
            file.writeframes(to_pcm(scene + noise(len(scene), -60, np.random.default_rng(0))))
    lines = subprocess.check_output([HOMEHARK, "analyze", "--json", *paths]).splitlines()
    found = sorted(map(json.loads, lines), key=lambda event: event["confidence"])
    files = [event["file"] for event in found]
    alone = [paths[one["file"]] for one in found if one["kind"] == kind and files.count(one["file"]) == 1]
    assert alone, f"no {kind} was found in {len(paths)} sounds"
    return alone


@pytest.fixture(scope="session")
def cry(corpus, tmp_path_factory):
    """These tests are about the path, not the model, so they use the clearer clip."""
    return analyzed(unseen(corpus, "cry"), "cry", tmp_path_factory.mktemp("cries"))[-1]


@pytest.fixture(scope="session")
def fall(corpus, tmp_path_factory):
    return analyzed(unseen(corpus, "fall"), "fall", tmp_path_factory.mktemp("falls"))[-1]


@pytest.fixture(scope="session")
def speech(corpus):
    return np.concatenate(unseen(corpus, "speech"))


@pytest.fixture
def doubtful_cry(cry, speech, tmp_path):
    """The cry under as much speech as still lets it be found at the default sensitivity."""
    voices = np.resize(speech, len(cry))
    return analyzed([cry * 10 ** (-db / 20) + voices for db in range(-10, 30, 2)], "cry", tmp_path)[0]


@pytest.fixture
def home(household):
    """The module's `household`, calm before the test and with nothing remembered of earlier events."""
    household.calm_down()
    household.forget_events()
    return household
