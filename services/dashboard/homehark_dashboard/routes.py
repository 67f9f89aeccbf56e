"""The HTTP API that the pages use."""

import asyncio
import contextlib
import json
import time
from importlib.metadata import version
from pathlib import Path

import msgspec
from aiohttp import WSMsgType, web
from aiohttp.typedefs import Handler

from homehark_dashboard import jobs
from homehark_dashboard.access import SOCKET_PROTOCOL
from homehark_dashboard.diagnostics import diagnostics
from homehark_dashboard.export import history_csv
from homehark_dashboard.live import Live
from homehark_dashboard.queries import Queries
from homehark_dashboard.training import Training
from homehark_dashboard.upload import Analyst
from homehark_shared.bus import Bus
from homehark_shared.config import Config
from homehark_shared.errors import HomeharkError
from homehark_shared.messages import actions
from homehark_shared.messages.desk import BrowserSound

STATIC = Path(__file__).parent / "static"
LIVE_EVERY_S = 0.25
MAX_SOUND_BYTES = 64_000


class _Command(msgspec.Struct):
    device: str
    name: str
    payload: str = ""


@web.middleware
async def explain_errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except (HomeharkError, msgspec.DecodeError) as error:
        raise web.HTTPBadRequest(text=str(error)) from None


class Routes:
    def __init__(self, config: Config, bus: Bus) -> None:
        self._config, self._bus = config, bus
        self._live = Live(config, bus)
        self._queries = Queries(bus, config.sources[0].id)
        self._analyst = Analyst(config.models_dir)
        self.training = Training(config)
        self._browser_rooms = {room.id for room in config.rooms if room.source.type == "browser"}
        self._doctor_busy = asyncio.Lock()
        self._microphones: set[str] = set()
        self._names = config.names | {f"carer/{carer.id}": carer.name for carer in config.carers}

    def table(self) -> list[web.AbstractRouteDef]:
        return [
            web.get("/", self._page),
            web.static("/static", STATIC),
            web.get("/api/household", self._household),
            web.get("/api/live", self._follow),
            web.get("/api/{name:open|incidents|incident|days|templates|clip|template}", self._ask),
            web.post("/api/command", self._command),
            web.get("/api/history.csv", self._export),
            web.get("/api/training", self._training),
            web.post("/api/training/{name}/{step}", self._training),
            web.post("/api/analyze", self._analyze),
            web.get("/api/microphone/{room}", self._microphone),
            web.post("/api/doctor", self._doctor),
            web.get("/api/system", self._system),
            web.get("/api/diagnostics", self._diagnostics),
        ]

    async def _page(self, _: web.Request) -> web.StreamResponse:
        return web.FileResponse(STATIC / "index.html")

    async def _household(self, _: web.Request) -> web.StreamResponse:
        rooms = [
            {
                "id": room.id,
                "methods": room.detectors,
                "source": room.source.type,
                "browser": room.id in self._browser_rooms,
            }
            for room in self._config.rooms
        ]
        wearers = [
            {
                "id": wearer.id,
                "source": ", ".join(
                    f"{sensor.placement} ({sensor.source.type})" for sensor in wearer.sensors
                ),
                "actions": any(sensor.placement in actions.PLACEMENTS for sensor in wearer.sensors),
            }
            for wearer in self._config.wearers
        ]
        carers = [carer.id for carer in self._config.carers]
        return web.json_response({"rooms": rooms, "wearers": wearers, "carers": carers, "names": self._names})

    async def _follow(self, request: web.Request) -> web.StreamResponse:
        socket = web.WebSocketResponse(
            protocols=[SOCKET_PROTOCOL], heartbeat=20, max_msg_size=1024, compress=False
        )
        await socket.prepare(request)

        async def push() -> None:
            seen = 0
            while True:
                seen, changes = self._live.since(seen)
                await socket.send_json(changes)  # Even if empty: silence tells the page that it is cut off.
                await asyncio.sleep(LIVE_EVERY_S)

        pushing = asyncio.create_task(push())
        try:
            with self._live.watched():
                async for _ in socket:
                    pass
        finally:
            pushing.cancel()
            with contextlib.suppress(asyncio.CancelledError, ConnectionError):
                await pushing
        return socket

    async def _ask(self, request: web.Request) -> web.StreamResponse:
        name = request.match_info["name"]
        kind = "application/octet-stream" if name in ("clip", "template") else "application/json"
        return web.Response(body=await self._queries.ask(name, dict(request.query)), content_type=kind)

    async def _command(self, request: web.Request) -> web.StreamResponse:
        command = msgspec.json.decode(await request.read(), type=_Command)
        await self._queries.ask("command", msgspec.structs.asdict(command))
        return web.json_response({})

    async def _export(self, request: web.Request) -> web.StreamResponse:
        response = web.StreamResponse(headers={"Content-Type": "text/csv; charset=utf-8"})
        try:
            async for lines in history_csv(self._queries, dict(request.query), self._names):
                await response.prepare(request)
                await response.write(lines)
        except HomeharkError:
            if response.prepared and request.transport:
                request.transport.abort()  # Half a history must not look like all of it.
            raise
        return response

    async def _training(self, request: web.Request) -> web.StreamResponse:
        if request.method == "POST":
            self.training.act(request.match_info["name"], request.match_info["step"])
        return web.json_response(await asyncio.to_thread(self.training.overview))

    async def _analyze(self, request: web.Request) -> web.StreamResponse:
        name, placement = request.query.get("name", ""), request.query.get("placement", "waist")
        return web.json_response(
            await self._analyst.events(name, placement, request.content, request.content_length)
        )

    async def _microphone(self, request: web.Request) -> web.StreamResponse:
        room = request.match_info["room"]
        socket = web.WebSocketResponse(
            protocols=[SOCKET_PROTOCOL], heartbeat=10, max_msg_size=MAX_SOUND_BYTES, compress=False
        )
        await socket.prepare(request)
        if room not in self._browser_rooms or room in self._microphones:
            why = (
                b"Another browser is this room's microphone."
                if room in self._microphones
                else b"No such room."
            )
            await socket.close(code=4000, message=why)
            return socket
        self._microphones.add(room)
        try:
            async for message in socket:
                if message.type == WSMsgType.BINARY:
                    self._bus.send(
                        self._bus.topics.browser(room), BrowserSound(sent_at_s=time.time(), pcm=message.data)
                    )
                await asyncio.sleep(0.05)  # A page sends four messages a second; a flood is slowed to twenty.
        finally:
            self._microphones.remove(room)
        return socket

    async def _doctor(self, _: web.Request) -> web.StreamResponse:
        async with self._doctor_busy:
            # In a container of its own, the dashboard gets nothing of what devices send to capture.
            outcome = await jobs.homehark("doctor", "--trust-capture")
        lines = [
            line.split(maxsplit=1) for line in outcome.output.splitlines() if line.startswith(("ok ", "FIX "))
        ]
        if not lines:
            raise HomeharkError(outcome.error)
        return web.json_response([(mark == "ok", text) for mark, text in lines])

    async def _system(self, _: web.Request) -> web.StreamResponse:
        return web.json_response(self._live.system() | {"version": version("homehark")})

    async def _diagnostics(self, _: web.Request) -> web.StreamResponse:
        report = json.dumps(diagnostics(self._config, self._live), indent=2)
        return web.Response(text=report, content_type="application/json")
