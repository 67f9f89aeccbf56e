"""Every topic's name. Pass `+` for a source to subscribe to all of them."""

from dataclasses import dataclass
from typing import Literal

Stage = Literal["frames", "vectors", "scores"]
"""What capture, features and classify publish."""
SERVICES: dict[Stage, str] = {"frames": "capture", "vectors": "features", "scores": "classify"}
Medium = Literal["sound", "motion"]


@dataclass(frozen=True)
class Topics:
    prefix: str

    # Inside the mesh: sealed msgpack.

    def data(self, stage: Stage, medium: Medium, source: str) -> str:
        return f"{self.prefix}/mesh/{stage}/{medium}/{source}"

    def probe(self, stage: Stage, medium: Medium, source: str) -> str:
        return f"{self.prefix}/mesh/probes/{stage}/{medium}/{source}"

    def question(self, stage: Stage) -> str:
        return f"{self.prefix}/mesh/questions/{stage}"

    def control(self, source: str) -> str:
        """Notify's acknowledgements and clip requests."""
        return f"{self.prefix}/mesh/control/{source}"

    def settings(self, source: str) -> str:
        return f"{self.prefix}/mesh/settings/{source}"

    def clip(self, source: str) -> str:
        return f"{self.prefix}/mesh/clips/{source}"

    @property
    def queries(self) -> str:
        return f"{self.prefix}/mesh/queries"

    @property
    def replies(self) -> str:
        return f"{self.prefix}/mesh/replies"

    def browser(self, room: str) -> str:
        return f"{self.prefix}/mesh/browser/{room}"

    # From devices.

    def sound_in(self, room: str) -> str:
        return f"{self.prefix}/in/{room}/sound"

    def motion_in(self, wearer: str, placement: str) -> str:
        return f"{self.prefix}/in/{wearer}/{placement}"

    # Outward: plain text and JSON. A device is `home`, `room/<id>` or `wearer/<id>`.

    @property
    def status(self) -> str:
        return f"{self.prefix}/status"

    def state(self, device: str) -> str:
        return f"{self.prefix}/out/{device}/state"

    def event(self, device: str) -> str:
        return f"{self.prefix}/out/{device}/event"

    def command(self, device: str, name: str) -> str:
        return f"{self.prefix}/set/{device}/{name}"
