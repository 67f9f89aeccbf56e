"""Where a room's sound and a sensor's motion come from."""

import re
from collections.abc import Iterator
from typing import Annotated, Literal, Self
from urllib.parse import quote, unquote

from pydantic import BeforeValidator, Field, IPvAnyAddress, SecretStr, model_validator

from homehark_shared.config.section import Host, LocalPath, Port, Section, shaped
from homehark_shared.config.shorthand import HOST, typed

STREAM_SCHEMES = ("rtsp", "rtsps", "http", "https")
_PASSWORD_IN_PATH = re.compile(r"(?:password|passwd|pass|pwd|token|key)=([^&]+)", re.IGNORECASE)


def _number(given: object) -> object:
    return int(given) if isinstance(given, str) and given.isdecimal() else given


def _listed(given: object) -> object:
    return re.split(r"[,\s]+", given.strip()) if isinstance(given, str) else given


Topic = Annotated[str, Field(max_length=500), shaped(r"(?!\$)[^#+\x00-\x1f]+", "one topic, with no + or #")]
Rate = Annotated[int, Field(ge=8000, le=192_000)]
Channels = Annotated[int, Field(ge=1, le=16)]
Bits = Annotated[Literal[16, 32], BeforeValidator(_number)]
AccelerationUnit = Literal["m/s2", "g", "mg"]
RotationUnit = Literal["rad/s", "deg/s"]
TimeUnit = Literal["s", "ms", "us", "ns"]


class Stream(Section):
    """A camera or a phone that serves RTSP, RTSPS or HTTP."""

    type: Literal["stream"] = "stream"
    url: SecretStr
    """Secret as a whole: some cameras keep a token in the path."""
    username: str | None = None
    password: SecretStr | None = None
    """Taken letter for letter, whereas `%40` in the URL means `@`."""
    audio_only: bool = False
    """Spares the video's bandwidth, but UniFi and Tapo cameras then send nothing."""
    connect_s: float = Field(default=5, ge=1, le=60)
    """Raise it for a camera that starts its stream only when asked. Recovery from a hang takes as long."""
    verify_tls: bool = True
    ca_file: LocalPath | None = None

    @model_validator(mode="after")
    def _hold_together(self) -> Self:
        scheme, _, _, rest = self._parts()
        address = re.match(rf"({HOST})(:(\d{{1,5}}))?([/?][^\x00-\x1f]*)?\Z", rest)
        if scheme not in STREAM_SCHEMES or not address or int(address[3] or 0) > 65535:
            raise ValueError(
                "the url must look like rtsp://user:password@host:554/path (or rtsps, http, https)"
            )
        return self

    def _parts(self) -> tuple[str, str, str, str]:
        """Scheme, user, password and the rest. Passwords are typed unescaped, so the last `@` ends one."""
        scheme, _, rest = self.url.get_secret_value().strip().partition("://")
        login = ""
        # An `@` in the path, as in `cam:80/live?password=p@ss`, ends no login.
        after_port = "" if self.username else ".*=.*@"
        if not re.match(rf"({HOST})([/?]|:\d+[/?]{after_port})", rest):
            login, _, rest = rest.rpartition("@")
        user, _, password = login.partition(":")
        password = self.password.get_secret_value() if self.password else unquote(password)
        return scheme.lower(), self.username or unquote(user), password, rest

    @property
    def address(self) -> str:
        """The part of the URL that may be shown."""
        scheme, _, _, rest = self._parts()
        return f"{scheme}://{re.split('[/?]', rest)[0]}"

    def escaped_url(self) -> str:
        scheme, user, password, rest = self._parts()
        login = f"{quote(user, safe='')}:{quote(password, safe='')}@" if user or password else ""
        return f"{scheme}://{login}{rest.replace('@', '%40').replace('#', '%23').replace(' ', '%20')}"

    def secrets(self) -> Iterator[str]:
        yield from super().secrets()
        _, _, password, rest = self._parts()
        yield from filter(None, [password, *_PASSWORD_IN_PATH.findall(rest)])


class Card(Section):
    """A microphone on this machine, through ALSA."""

    type: Literal["card"] = "card"
    device: Annotated[str, shaped(r"[\w:=,.-]+", "a name that `arecord -L` lists")] = "default"
    rate_hz: Rate = 48_000
    channels: Channels = 1


class Wyoming(Section):
    type: Literal["wyoming"] = "wyoming"
    host: Host
    port: Port = 10600


class Udp(Section):
    """Raw samples from ESPHome. Rooms may share a port, as the sender tells them apart."""

    type: Literal["udp"] = "udp"
    senders: Annotated[list[Host], BeforeValidator(_listed), Field(min_length=1, max_length=8)]
    port: Port = 18511
    listen: IPvAnyAddress = Field(default="0.0.0.0")  # type: ignore[assignment]
    bits: Bits = 32
    rate_hz: Rate = 16_000
    channels: Channels = 1


class MqttSound(Section):
    """Each message is a WAV file, or raw little-endian samples as described here."""

    type: Literal["mqtt"] = "mqtt"
    topic: Topic | None = None
    bits: Bits = 16
    rate_hz: Rate = 16_000
    channels: Channels = 1


class Hermes(Section):
    type: Literal["hermes"] = "hermes"
    site_id: Annotated[str, shaped(r"[^#+/\x00-\x1f]{1,200}", "a name with no /, + or #")] | None = None
    """By default, the room's id."""


class SoundFile(Section):
    type: Literal["file"] = "file"
    path: LocalPath
    loop: bool = False


class Browser(Section):
    """A phone's or a laptop's microphone, through the dashboard's Try it page."""

    type: Literal["browser"] = "browser"


class Remote(Section):
    """Captured by `homehark capture` on another machine, whose config names the real source."""

    type: Literal["remote"] = "remote"


class Units(Section):
    """What a device's numbers mean, where it does not say so itself."""

    acc_unit: AccelerationUnit | None = None
    gyro_unit: RotationUnit | None = None
    time_unit: TimeUnit | None = None


class Fields(Section):
    """Where a JSON device keeps each value, as dotted paths such as `accel.x` or `acc.0`."""

    samples: str | None = None
    """The list of samples, if the message wraps it."""
    time: str = "time"
    ax: str = "ax"
    ay: str = "ay"
    az: str = "az"
    gx: str = "gx"
    gy: str = "gy"
    gz: str = "gz"
    mx: str = "mx"
    my: str = "my"
    mz: str = "mz"


class PushedMotion(Units):
    """Batches of JSON or msgpack. Sensor Logger's are recognised; any others are read by `fields`."""

    fields: Fields = Field(default_factory=Fields)
    rate_hz: float | None = Field(default=None, ge=1, le=1000)
    """For a device that sends no time with each sample."""
    device_id: str | None = None
    """Picks one Sensor Logger phone among several that share a topic."""
    watch: bool | None = None
    """Take Sensor Logger's watch, not its phone. By default, when the placement is the wrist."""
    standardised: bool = False
    """Whether "Standardise Units & Frames" is on in Sensor Logger on an iPhone."""


class MqttMotion(PushedMotion):
    type: Literal["mqtt"] = "mqtt"
    topic: Topic | None = None


class HttpMotion(PushedMotion):
    """Sensors may share a port, as the token tells them apart."""

    type: Literal["http"] = "http"
    token: SecretStr
    port: Port = 8765
    listen: IPvAnyAddress = Field(default="0.0.0.0")  # type: ignore[assignment]

    @model_validator(mode="after")
    def _hold_together(self) -> Self:
        if not re.fullmatch(r"[A-Za-z0-9_-]{16,200}", self.token.get_secret_value()):
            raise ValueError(
                "the token must be 16 or more letters, digits, - or _; try `openssl rand -hex 16`"
            )
        return self


class MotionFile(Units):
    type: Literal["file"] = "file"
    path: LocalPath
    loop: bool = False


SoundSource = Annotated[
    Annotated[
        Stream | Card | Wyoming | Udp | MqttSound | Hermes | SoundFile | Browser | Remote,
        Field(discriminator="type"),
    ],
    typed(
        ("stream", "card", "wyoming", "udp", "mqtt", "hermes", "file", "browser", "remote"),
        dict.fromkeys(STREAM_SCHEMES, "stream") | {"alsa": "card", "esphome": "udp"},
    ),
]
MotionSource = Annotated[
    Annotated[MqttMotion | HttpMotion | MotionFile, Field(discriminator="type")],
    typed(("mqtt", "http", "file"), {}),
]
