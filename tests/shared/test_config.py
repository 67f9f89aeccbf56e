import pytest
from hypothesis import given
from hypothesis import strategies as st

from homehark_shared.config import load_config
from homehark_shared.config.section import Named, slug
from homehark_shared.errors import HomeharkError

ROOM = "rooms:\n  - name: Den\n    source: mqtt\n"


@pytest.fixture
def load(tmp_path):
    def load(text, **environ):
        (tmp_path / "homehark.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_config(tmp_path / "homehark.yaml", environ)

    return load


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            ROOM + "    lisen_for: [cry]\n",
            "line 4: rooms.lisen_for: unknown key; the nearest valid key is 'listen_for'",
        ),
        ("MQTT:\n  host: a\n", "line 1: MQTT: unknown key; the nearest valid key is 'mqtt'"),
        (
            "rooms:\n  - name: Den\n    sorce: mqtt\n",
            "line 3: rooms.sorce: unknown key; the nearest valid key is 'source'",
        ),
        ("rooms:\n  - name: Den\n", "line 2: rooms: 'source' is missing"),
        (ROOM + "    listen_for: [cries]\n", "line 4: rooms.listen_for: Input should be 'fall' or 'cry'"),
        (ROOM + "    methods: {cry: droghini}\n", "droghini cannot detect a cry"),
        (ROOM + "  - name: den\n    source: mqtt\n", "two rooms or wearers have the id 'den'"),
        ("mqtt:\n  port: 1\n  port: 2\n", "line 3: 'port' is given twice"),
        ("mqtt:\n\thost: a\n", "line 2: not valid YAML; indent with spaces"),
        ("key: !env NOWHERE\n", "line 1: the environment variable NOWHERE is not set"),
        ("carers:\n  - {name: A, phone: a}\n", "need home_assistant.url"),
        ("home_assistant: {url: ha.local:8123}\n", "url: expected an address such as http://"),
        ("residents: [{name: A, phone: A's phone}]\n", "phone: expected a notify action, such as"),
        ("presence: Dad\n", "line 1: presence: expected an entity id"),
        ("mqtt: {host: broker.local:1883}\n", "with no scheme or port"),
        ("mqtt: {host: mqtt://broker.local}\n", "with no scheme or port"),
        ("mqtt: {username: a, password: change-me}\n", "choose a password of your own"),
        ("mqtt:\n  host:\u00a0a\n  port: 1\n", "no-break spaces"),
        (f"```yaml\n{ROOM}```\n", "remove the ``` lines"),
        ("", "holds no keys"),
        ("a: &a [*a]\n", "more than 12 levels"),
        ("a: " + "[" * 5000, "nested deeper"),
        (b"\xe9\xe9: 1", "save it as UTF-8"),
    ],
    ids=range(23),
)
def test_a_mistake_is_one_line_that_says_where_and_what(load, text, expected):
    with pytest.raises(HomeharkError) as caught:
        load(text)
    assert expected in str(caught.value)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    "line", ["password: @hunter2", "password: [hunter2]", "pasword: hunter2", "password: !hunter2"]
)
def test_a_mistake_never_quotes_a_secret(load, line):
    with pytest.raises(HomeharkError) as caught:
        load(f"mqtt:\n  username: a\n  {line}\n")
    assert "hunter2" not in str(caught.value)


def test_values_stay_as_typed(load):
    config = load(
        "mqtt: {username: no, password: 0123}\ninactivity: {night_from: 21:30, night_until: 7:00}\n"
    )
    assert (config.mqtt.username, config.mqtt.password.get_secret_value()) == ("no", "0123")
    assert (str(config.inactivity.night_from), str(config.inactivity.night_until)) == ("21:30:00", "07:00:00")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(load, encoding):
    assert load(ROOM.replace("\n", "\r\n").encode(encoding)) == load(ROOM)


def test_secrets_come_from_the_environment_and_stay_out_of_reprs(load):
    text = "mqtt: {username: a, password: old}\nhome_assistant: {token: !env TOKEN}\n"
    config = load(text, HOMEHARK_MQTT_PASSWORD="hunter2", TOKEN="sesame")
    assert set(config.secrets()) == {"hunter2", "sesame"}
    assert "hunter2" not in repr(config)


def test_a_host_may_be_ipv6_and_a_placement_is_read_as_words(load):
    config = load("mqtt: {host: '::1'}\nwearers: [{name: A, sensors: [{placement: Upper arm}]}]\n")
    assert (config.mqtt.host, config.wearers[0].sensors[0].placement) == ("::1", "upper_arm")


def test_paths_count_from_the_config_file(load, tmp_path):
    assert load(ROOM).data_dir == tmp_path / "homehark-data"


def test_rooms_can_share_settings_through_an_anchor(load):
    config = load("rooms:\n  - &one {name: A, source: mqtt, listen_for: Cry}\n  - {<<: *one, name: B}\n")
    assert [(room.id, room.listen_for) for room in config.rooms] == [("a", ["cry"]), ("b", ["cry"])]


def test_ids_are_readable_and_differ_for_names_in_any_script():
    assert [slug(name) for name in ("Dad's Bedroom", "Küche 2")] == ["dads_bedroom", "kuche_2"]
    assert slug("Кухня 1") != slug("Спальня 1")


@given(st.text(min_size=1, max_size=30))
def test_any_name_makes_a_valid_id(name):
    assert Named(name=name).id == slug(name)


@given(st.text(alphabet="rooms:-name \n[]{},&*!'\"<?|", max_size=60))
def test_no_text_gives_anything_but_a_config_or_a_clear_error(load, text):
    try:
        assert load(text).rooms == []
    except HomeharkError as error:
        assert "homehark.yaml" in str(error)
