from urllib.parse import quote, unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from homehark_shared.config import load_config
from homehark_shared.config.sources import Stream
from homehark_shared.errors import HomeharkError


@pytest.fixture
def load(tmp_path):
    def load(source):
        (tmp_path / "homehark.yaml").write_text(f"rooms:\n  - name: Hall\n    source: {source}\n")
        return load_config(tmp_path / "homehark.yaml", {})

    return load


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("MQTT", {"type": "mqtt"}),
        ("RTSP://ann:p@ss#word@cam:554/a", {"type": "stream", "address": "rtsp://cam:554"}),
        ("{type: rtsp, url: 'rtsp://[::1]/a'}", {"type": "stream", "address": "rtsp://[::1]"}),
        ("http://cam:80/flv?user=ann&password=p@ss", {"address": "http://cam:80"}),
        ("rtsp://cam/a@b", {"address": "rtsp://cam"}),
        ("rtsp://ann:12/34@cam/a", {"address": "rtsp://cam"}),
        ("rtsp://ann@example.org:word@cam/a", {"address": "rtsp://cam"}),
        ("tcp://mic:1234", {"type": "wyoming", "host": "mic", "port": 1234}),
        ("udp://mic.local", {"type": "udp", "senders": ["mic.local"], "port": 18511}),
        ("{type: esphome, senders: 'a, b', bits: 16}", {"senders": ["a", "b"], "bits": 16}),
        ("plughw:1,0", {"type": "card", "device": "plughw:1,0"}),
        ("sounds/cry.wav", {"type": "file"}),
    ],
)
def test_a_source_may_be_one_line(load, source, expected):
    found = load(source).rooms[0].source
    assert {key: getattr(found, key) for key in expected} == expected


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("wyomin", "the nearest is 'wyoming'"),
        ("udp", "'senders' is missing"),
        ("{url: 'rtsp://cam', pasword: hunter2}", "the nearest valid key is 'password'"),
        ("ann:hunter2@cam/a", "must look like rtsp://"),
        ("rtps://ann:hunter2@cam/a", "must look like rtsp://"),
        ("rtsp://ann:hunter2", "must look like rtsp://"),
        ("file:///etc/hostname", "must look like rtsp://"),
        ("{topic: 'homehark/#'}", "topic"),
    ],
)
def test_a_mistake_gives_its_line_and_no_password(load, source, cause):
    with pytest.raises(HomeharkError) as raised:
        load(source)
    assert "line 3" in str(raised.value) and cause in str(raised.value)
    assert "hunter2" not in str(raised.value)


def test_a_password_that_yaml_cut_at_a_comment_is_not_shown_as_a_port(load):
    with pytest.raises(HomeharkError):
        load("rtsp://ann:hunter #2@cam/a")


@given(st.text(st.characters(min_codepoint=33, max_codepoint=300, categories="LNPS"), min_size=1))
def test_any_password_reaches_the_camera_intact_and_is_known_as_a_secret(password):
    sources = [Stream(url="rtsp://cam/a@b", username="ann", password=password)]
    sources += [Stream(url=f"rtsp://ann:{quote(password, safe='')}@cam/a")]
    sources += [Stream(url=f"rtsp://ann:{password}@cam/a")] if "%" not in password else []
    for source in sources:
        sent = urlsplit(source.escaped_url())
        assert (sent.username, unquote(sent.password), sent.hostname) == ("ann", password, "cam")
        assert password in source.secrets()
        assert source.address == "rtsp://cam"


def test_a_listener_cannot_be_set_up_with_a_weak_token_or_none(tmp_path):
    for source, cause in [("http", "'token' is missing"), ("{token: short}", "16 or more")]:
        (tmp_path / "a.yaml").write_text(
            f"wearers: [{{name: Ann, sensors: [{{placement: waist, source: {source}}}]}}]"
        )
        with pytest.raises(HomeharkError, match=cause):
            load_config(tmp_path / "a.yaml", {})
