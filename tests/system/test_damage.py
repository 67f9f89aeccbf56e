"""A household's model or database, damaged as a failing card would, stops no alarm and shows as a problem."""

import os
import random
import shutil

import pytest

from homehark_capture.simulated_wearer import simulate
from homehark_classify.store import SHIPPED, read_card, write_card
from homehark_notify.storage.database import FILE_NAME
from tests.rigs.simulation import SimulatedHome, scene

SEEDS = range(int(os.environ.get("FAULT_SEEDS", 1)))
HARMS = {
    "emptied": lambda content, at, rng: b"",
    "cut short": lambda content, at, rng: content[:at],
    "zeroed": lambda content, at, rng: content[:at] + bytes(512) + content[at + 512 :],
    "garbled": lambda content, at, rng: content[:at] + rng.randbytes(512) + content[at + 512 :],
}


def damage(path, harm, seed):
    rng, content = random.Random(f"{seed}{harm}"), path.read_bytes()
    path.write_bytes(HARMS[harm](content, rng.randrange(0, len(content) - 512, 512), rng))


@pytest.fixture
def home(tmp_path, fall):
    """Every 30 s, a fall is heard and then another is felt."""
    motion = simulate([("walking", 14), ("falling", 6), ("standing", 10)])
    return SimulatedHome(tmp_path, {"hall": scene(30, fall, 4)}, {"dad": motion})


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.parametrize("file", ["network/embedder.onnx", "network/head.npz", "activity/model.npz"])
def test_a_damaged_model_gives_way_to_the_shipped_one_until_it_is_taken_back(home, file, harm, seed):
    path = home.config.models_dir / file
    shutil.copytree(SHIPPED / path.parent.name, path.parent)
    write_card(path.parent, read_card(path.parent))
    damage(path, harm, seed)
    with home:
        home.wait(20)
        assert [one.wearer or one.room for one in home.incidents()] == ["hall", "dad"]
        (problem,) = home.state()["problems"]
        assert f"{path.parent.name} model is damaged" in problem
        shutil.rmtree(path.parent)
        home.wait(15)
        assert not home.state()["problem"]


@pytest.mark.parametrize("seed", range(3 * len(SEEDS)))
@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.parametrize("stopped", [True, False], ids=["stopped", "running"])
def test_after_damage_to_the_database_falls_are_told_and_stored_again(home, stopped, harm, seed):
    with home:
        home.wait(25)
        if stopped:
            home.stop("notify")
        damage(home.config.data_dir / FILE_NAME, harm, seed)
        if stopped:
            home.start("notify")
        home.wait(25)
        incident = home.state("wearer/dad")["fall_incident"]
        assert not any("nothing can be stored" in problem for problem in home.state()["problems"])
        assert home.state()["problem"] or not list(home.config.data_dir.glob("*.damaged*"))
        home.stop("notify")
        home.start("notify")
        home.wait(3)
        assert home.state("wearer/dad")["fall_incident"]["id"] == incident["id"]
