import logging
import stat

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from homehark_shared.config import Config
from homehark_shared.errors import HomeharkError
from homehark_shared.key import create_key, read_key
from homehark_shared.logs import start_logging
from homehark_shared.messages.envelope import Ack
from homehark_shared.messages.sound import Clip
from homehark_shared.seal import Seal

SEAL = Seal(bytes(32))
CLIP = Clip(id="one", samples=np.arange(50, dtype=np.int16))


def test_a_message_with_an_array_comes_back_whole_and_is_unreadable_on_the_way():
    sealed = SEAL.close("a", CLIP)
    assert CLIP.samples.tobytes()[:16] not in sealed
    assert sealed != SEAL.close("a", CLIP)
    opened = SEAL.open("a", sealed, Clip | Ack)
    assert opened.samples.dtype == np.int16
    assert np.array_equal(opened.samples, CLIP.samples)


@pytest.mark.parametrize(
    ("seal", "topic", "expected"), [(Seal(b"x" * 32), "a", Clip), (SEAL, "b", Clip), (SEAL, "a", Ack)]
)
def test_another_key_topic_or_type_is_refused(seal, topic, expected):
    with pytest.raises(HomeharkError):
        seal.open(topic, SEAL.close("a", CLIP), expected)


@given(st.integers(0, 120), st.integers(1, 255), st.booleans())
def test_any_changed_or_missing_byte_is_refused(place, change, cut):
    sealed = bytearray(SEAL.close("a", CLIP))
    sealed[place] ^= change
    with pytest.raises(HomeharkError):
        SEAL.open("a", bytes(sealed[:place] if cut else sealed), Clip)


def test_the_key_is_made_once_for_its_owner_and_never_by_reading(tmp_path):
    config = Config(data_dir=tmp_path / "data")
    with pytest.raises(HomeharkError, match="homehark init"):
        read_key(config)
    create_key(config)
    key = read_key(config)
    create_key(config)
    assert read_key(config) == key
    assert stat.S_IMODE((config.data_dir / "key").stat().st_mode) == 0o600


def test_a_malformed_key_is_refused_without_being_quoted():
    with pytest.raises(HomeharkError, match=r"^the household key must be 64 hexadecimal digits$"):
        read_key(Config(key="hunter2"))


def test_logs_hold_no_secret_and_do_not_repeat(capsys, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    monkeypatch.setattr(logging.root, "level", logging.root.level)
    start_logging(["p@ss word"])
    for _ in range(3):
        try:
            raise ValueError("p@ss word, p%40ss%20word, rtsp://admin:other#one@camera/stream")
        except ValueError:
            logging.getLogger("some.library").exception("failed")
    logged = capsys.readouterr().err
    assert logged.count("ValueError: ***, ***, rtsp://***@camera/stream") == 1
    assert "p@ss" not in logged
