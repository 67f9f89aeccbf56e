"""Runs the mesh, plays a script into it as MQTT devices would, and prints what Home Assistant would get."""

import asyncio
import json
import logging
import os
import socket
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.console import Console

from homehark.demo.script import TIMERS, Script, played, simulated
from homehark.mesh import run_mesh
from homehark.printable import printable
from homehark_dashboard.link import link
from homehark_shared.bus import Bus, Received
from homehark_shared.config import Config, load_config
from homehark_shared.key import create_key
from homehark_shared.logs import start_logging
from homehark_shared.messages.sound import RATE_HZ
from homehark_shared.service import connect, together

PREFIX = "homehark-demo"
BROWSER_ROOM = "Demo browser"
BATCH_S = 0.25
CARER = {"fall_alarm": "acknowledge", "fall_acknowledged": "resolve"}
"""How the simulated carer answers."""
STYLES = {"fall_suspected": "bold yellow", "fall_alarm": "bold red", "cry_started": "bold yellow"}


async def run_demo(files: Sequence[Path], *, loop: bool) -> None:
    script = played(files) if files else simulated()
    with TemporaryDirectory(prefix="homehark-demo-") as folder:
        config = _config(script, Path(folder))
        start_logging(config.secrets(), logging.WARNING)
        logging.getLogger("homehark.capture").setLevel(logging.ERROR)  # The browser's room starts out silent.
        create_key(config)
        show = _Show(config, script)

        async def mesh_and_show() -> None:
            async with asyncio.TaskGroup() as tasks:
                services = tasks.create_task(run_mesh(config, show.bus))
                await show.play(loop=loop)
                services.cancel()

        await together(mesh_and_show())


def _config(script: Script, folder: Path) -> Config:
    """Only the broker's settings come from the environment: a real household's key and data stay out."""
    broker = {name: value for name, value in os.environ.items() if name.startswith("HOMEHARK_MQTT_")}
    mqtt = {"prefix": PREFIX, "port": 1883 if broker.get("HOMEHARK_MQTT_HOST") else _free_port(1883)}
    config = {"mqtt": mqtt, "dashboard": {"port": _free_port(8099)}, **TIMERS, **script.household}
    config["rooms"] = [*config["rooms"], {"name": BROWSER_ROOM, "source": "browser"}]
    os.environ["HOMEHARK_CONFIG"] = str(folder / "demo.yaml")  # For the doctor that the dashboard starts.
    (folder / "demo.yaml").write_text(json.dumps(config))
    return load_config(folder / "demo.yaml", broker)


def _free_port(usual: int) -> int:
    for wanted in (usual, 0):
        try:
            with socket.create_server(("127.0.0.1", wanted)) as server:
                return int(server.getsockname()[1])
        except OSError:
            continue
    return usual


class _Show:
    def __init__(self, config: Config, script: Script) -> None:
        self.bus: Bus = connect(config, "demo")
        self._config, self._script = config, script
        self._console = Console(highlight=False, markup=False)
        self._online = asyncio.Event()
        self._started_s = time.monotonic()
        self._activity: str | None = None
        self._incidents = 0
        self.bus.on_plain(self.bus.topics.status, self._on_status)
        self.bus.on_plain(self.bus.topics.event("home"), self._on_event)
        self.bus.on_plain(self.bus.topics.state("wearer/+"), self._on_wearer)

    async def play(self, *, loop: bool) -> None:
        self._console.print("homehark demo", style="bold")
        self._console.print(
            f"{self._script.about} Timers are shortened.\n\n{self._how_to_connect()}\n", soft_wrap=True
        )
        self._console.print("See it, and try your own microphone or recordings:")
        self._console.print(f"  {link(self._config)}\n", style="bold", soft_wrap=True)
        await self._online.wait()
        await self._play_once()
        while loop:
            self._console.print("\nFrom the top. Ctrl-C stops it.\n", style="dim")
            await self._play_once()
        self._console.print(f"\nIncidents: {self._incidents}. For your own home, start with `homehark init`.")

    def _how_to_connect(self) -> str:
        mqtt = self._config.mqtt
        if mqtt.host:
            return f"A Home Assistant on the broker at {mqtt.host}:{mqtt.port} now shows the demo's devices."
        return (
            f"To watch from a Home Assistant on this machine, add its MQTT integration with 127.0.0.1, "
            f"port {mqtt.port} and protocol 3.1.1. For one elsewhere, run the demo on its broker:\n"
            "  HOMEHARK_MQTT_HOST=... HOMEHARK_MQTT_USERNAME=... HOMEHARK_MQTT_PASSWORD=... make demo"
        )

    async def _play_once(self) -> None:
        script, topics = self._script, self.bus.topics
        self._started_s, origin_s = time.monotonic(), time.time()
        for batch in range(int(script.seconds / BATCH_S)):
            start_s, end_s = batch * BATCH_S, (batch + 1) * BATCH_S
            for text in [text for at_s, text in script.cues if start_s <= at_s < end_s]:
                self._say(text, "italic")
            await asyncio.sleep(self._started_s + end_s - time.monotonic())
            for room, track in script.sound.items():
                self.bus.publish(
                    topics.sound_in(room), track[round(start_s * RATE_HZ) : round(end_s * RATE_HZ)].tobytes()
                )
            for wearer, motion in script.motion.items():
                now = (motion.time_s >= start_s) & (motion.time_s < end_s)
                columns = {"time": (origin_s + motion.time_s[now]).tolist()}
                columns |= zip(("ax", "ay", "az"), motion.acc[now].T.tolist(), strict=True)
                self.bus.publish(topics.motion_in(wearer, "waist"), json.dumps(columns))

    def _on_status(self, received: Received) -> None:
        if received.payload == b"online":
            self._online.set()

    def _on_event(self, received: Received) -> None:
        event = json.loads(received.payload)
        kind = event["event_type"]
        if kind == "problem":
            return self._say(f"problem: {'; '.join(event['problems'])}", "red")
        self._incidents += kind in ("fall_suspected", "cry_started")
        evidence = ["sound" * bool(event["heard_in"]), "wearable" * bool(event["wearer"])]
        facts = f"{' and '.join(filter(None, evidence))}, confidence {event['confidence']:.2f}"
        self._say(
            f"{kind:<18} {event['room'] or event['wearer']}: {event['why']} ({facts})", STYLES.get(kind, "")
        )
        if (answer := CARER.get(kind)) and event["room"] != BROWSER_ROOM:
            command = self.bus.topics.command("home", answer)
            asyncio.get_running_loop().call_later(1.5, self.bus.publish, command, event["id"])
        return None

    def _on_wearer(self, received: Received) -> None:
        activity = json.loads(received.payload or "{}").get("activity")
        if activity and activity != self._activity:
            self._activity = activity
            self._say(f"{'activity':<18} Demo wearer: {activity}", "dim")

    def _say(self, text: str, style: str) -> None:
        self._console.print(
            f"{time.monotonic() - self._started_s:5.1f} s  {printable(text)}", style=style, soft_wrap=True
        )
