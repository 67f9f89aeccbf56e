import shutil

import numpy as np
import pytest

from homehark_classify.sound.network import Model
from homehark_classify.store import SHIPPED
from homehark_features.sound.network import extract
from homehark_notify.detect.templates import match
from homehark_shared.errors import HomeharkError


@pytest.fixture
def model():
    return Model(SHIPPED / "network")


def knocks(seed, gain=1.0):
    rng = np.random.default_rng(seed)
    time_s = np.arange(40_000) / 16_000
    knocking = np.sin(2 * np.pi * 700 * time_s) * np.exp(-((time_s + rng.random()) % 0.3) * 60)
    return extract((gain * (0.3 * knocking + rng.normal(0, 0.002, len(time_s)))).astype(np.float32))


def test_gain_changes_nothing(model):
    loud, quiet = (model.score_and_embed(knocks(0, gain))[1] for gain in (1, 0.1))
    np.testing.assert_allclose(quiet, loud, atol=0.01)


def test_digital_silence_scores_low(model):
    scores, embeddings = model.score_and_embed(extract(np.zeros(40_000, np.float32)))
    assert max(scores["fall"] + scores["cry"]) < 0.1
    assert np.isfinite(embeddings).all()


def test_a_template_knows_the_sound_again_and_no_known_fall(model):
    templates = {"knocks": model.template(knocks(0), "fall")}
    assert match(model.score_and_embed(knocks(1))[1][0], templates) == "knocks"
    falls = model.head.fall.astype(np.float32)
    assert not any(match(fall / np.linalg.norm(fall), templates) for fall in falls)


def test_a_template_on_top_of_a_known_fall_is_refused(model):
    model.head = model.head._replace(fall=np.concatenate([model.embed(knocks(seed)) for seed in range(9)]))
    assert model.template(knocks(0), "fall") is None


@pytest.mark.parametrize("name", ["embedder.onnx", "head.npz"])
def test_a_damaged_model_is_named(tmp_path, name):
    folder = shutil.copytree(SHIPPED / "network", tmp_path / "network")
    (folder / name).write_bytes((folder / name).read_bytes()[:1000])
    with pytest.raises(HomeharkError, match="not a usable"):
        Model(folder)
