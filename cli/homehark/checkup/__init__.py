"""The checks behind `homehark doctor`."""

import asyncio
import secrets
import time
from contextlib import AsyncExitStack

import aiomqtt
from rich.console import Console
from rich.live import Live
from rich.table import Table
from rich.text import Text

from homehark.checkup.meters import Finding, Meter, MotionMeter, SoundMeter
from homehark.printable import printable
from homehark_capture.sources import Sources
from homehark_notify.home_assistant.check import check as check_home_assistant
from homehark_shared.bus import Bus, Received, explain, make_client
from homehark_shared.config import Config
from homehark_shared.config.sources import Remote
from homehark_shared.errors import HomeharkError
from homehark_shared.key import KEY_BYTES, read_key
from homehark_shared.logs import scrub
from homehark_shared.messages.envelope import Probe, Settings
from homehark_shared.seal import Seal

RETAINED_S = 0.7
"""Time for the broker to hand over what it has retained."""
CONNECT_S = 10.0
REFRESH_S = 0.25


async def check_up(config: Config, seconds: float, trust_capture: bool) -> bool:
    """Prints each finding as it is made, and returns whether all is well."""
    console, verdicts = Console(soft_wrap=True), []

    def tell(*findings: Finding) -> None:
        for well, text in findings:
            verdicts.append(well)
            mark = ("ok   ", "green") if well else ("FIX  ", "bold red")
            console.print(Text.assemble(mark, printable(scrub(text, config.secrets()))))

    names = ", ".join(config.names.values())
    tell((True, f"the config names {names}") if names else (False, "add a room or a wearer to the config"))
    for room in config.rooms:
        if "droghini" in room.methods.values():
            tell((False, f"{room.name}: the droghini method misses most falls; it is there to be studied"))
    try:
        key = read_key(config)
    except HomeharkError as error:
        key = None
        tell((False, str(error)))
    async with AsyncExitStack() as stack:
        tell(broker := await _check_broker(config, stack))
        mesh = _Mesh(config, Seal(key or secrets.token_bytes(KEY_BYTES)))
        connection = asyncio.create_task(mesh.bus.run())
        stack.push_async_callback(asyncio.wait, [connection])
        stack.callback(connection.cancel)
        if broker[0]:
            await mesh.settle()
        if key:
            tell(mesh.key_finding())
        tell(*await check_home_assistant(config))
        if config.sources:
            tell(*await _check_sources(config, mesh, seconds, console, trust_capture))
    faults = verdicts.count(False)
    console.print(f"{faults} to fix." if faults else "All is well.", highlight=False)
    return not faults


async def _check_broker(config: Config, stack: AsyncExitStack) -> Finding:
    mqtt = config.mqtt
    try:
        async with make_client(mqtt, f"homehark-doctor-{secrets.token_hex(4)}"):
            how = "over verified TLS" if mqtt.tls else "without TLS"
            return True, f"the broker at {mqtt.host or '127.0.0.1'}:{mqtt.port} lets homehark in, {how}"
    except HomeharkError as error:
        return False, str(error)
    except (aiomqtt.MqttError, OSError) as error:
        if mqtt.host or isinstance(error, aiomqtt.MqttCodeError):
            return False, explain(error, mqtt)
    from homehark.broker import embedded_broker

    try:  # So that devices have somewhere to publish during the check.
        await stack.enter_async_context(embedded_broker(mqtt))
    except HomeharkError as error:
        return False, str(error)
    return True, f"no broker is named, so `homehark run` will start its own on port {mqtt.port}"


class _Mesh:
    """What the services, if any have run, left on the broker or say now."""

    def __init__(self, config: Config, seal: Seal) -> None:
        self.bus = Bus(config.mqtt, seal, "doctor")
        self.settings: dict[str, Settings | None] = {}
        """None where the key does not open them."""
        self.probes: dict[str, Probe] = {}
        self._seal = seal
        for source in config.sources:
            self.bus.on_plain(self.bus.topics.settings(source.id), self._on_settings)
        for medium in ("sound", "motion"):
            self.bus.on(self.bus.topics.probe("frames", medium, "+"), Probe, self._on_probe)

    async def settle(self) -> None:
        connected = asyncio.Event()
        self.bus.on_connect(connected.set)
        await asyncio.wait([asyncio.create_task(connected.wait())], timeout=CONNECT_S)
        await asyncio.sleep(RETAINED_S)

    def key_finding(self) -> Finding:
        if None in self.settings.values():
            return False, "the household key is not the one that notify uses; copy it from notify's machine"
        return True, "the household key is " + ("the one that notify uses" if self.settings else "valid")

    def _on_settings(self, received: Received) -> None:
        source = received.topic.rpartition("/")[2]
        try:
            self.settings[source] = self._seal.open(received.topic, received.payload, Settings)
        except HomeharkError:
            self.settings[source] = None

    def _on_probe(self, probe: Probe) -> None:
        self.probes[probe.stamp.source] = probe


async def _check_sources(
    config: Config, mesh: _Mesh, seconds: float, console: Console, trust_capture: bool
) -> list[Finding]:
    off = {source for source, settings in mesh.settings.items() if settings and not settings.listening}
    remote = [room for room in config.rooms if isinstance(room.source, Remote) and room.id not in off]
    meters: list[Meter] = []
    async with Sources(config, mesh.bus) as sources, asyncio.TaskGroup() as tasks:
        for room in config.rooms:
            if room.id not in off and room not in remote:
                meters.append(SoundMeter(room.id, room.name, sources.sound(room)))
        for wearer in config.wearers:
            for sensor in wearer.sensors if wearer.id not in off else []:
                name = f"{wearer.name} ({sensor.placement})"
                meters.append(MotionMeter(wearer.id, name, sources.motion(wearer, sensor)))
        running = [tasks.create_task(meter.run()) for meter in meters]
        console.print(f"Listening for {seconds:g} s; clap in each room.", highlight=False)
        with Live(console=console, transient=True, auto_refresh=False) as live:
            until_s = time.monotonic() + seconds
            while time.monotonic() < until_s:
                live.update(_levels(meters), refresh=True)
                await asyncio.sleep(REFRESH_S)
        for task in running:
            task.cancel()
    findings = [meter.finding(mesh.probes.get(meter.source), trust_capture=trust_capture) for meter in meters]
    findings += [_remote_finding(room.name, mesh.probes.get(room.id)) for room in remote]
    named = [source.name for source in config.sources if source.id in off]
    return findings + [(False, f"{name}: not opened, as its listening switch is off") for name in named]


def _remote_finding(name: str, probe: Probe | None) -> Finding:
    if not probe:
        return False, f"{name}: no word from its capture node; run `homehark doctor` there, and start notify"
    return probe.health == "ok", f"{name}: its capture node reports: {probe.cause or probe.health}"


def _levels(meters: list[Meter]) -> Table:
    table = Table.grid(padding=(0, 2))
    for meter in meters:
        table.add_row(Text(printable(meter.name)), Text(printable(meter.now()), no_wrap=True))
    return table
