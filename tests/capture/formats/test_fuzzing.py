import random

import pytest

from tests.rigs import fuzz

NAMES = ["wav", "raw", "wyoming", "json", "msgpack", "sensor_logger", "csv", "zip", "sound_file", "config"]


@pytest.mark.parametrize("name", NAMES)
def test_a_parser_accepts_its_samples_and_refuses_damaged_ones_in_words(name, tmp_path):
    parse, seeds = fuzz.parsers(tmp_path)[name]
    assert [seed for seed in seeds if not fuzz.survives(parse, seed)] == []
    rng = random.Random(0)
    assert {fuzz.survives(parse, fuzz.mutated(seeds, rng)) for _ in range(200)} == {True, False}
