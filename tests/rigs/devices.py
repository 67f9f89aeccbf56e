"""Microphones of every kind on loopback, and a listener that remembers what each source yields."""

import asyncio
import base64
import contextlib
import ctypes.util
import io
import json
import os
import socket
import ssl
import threading
import time
import wave
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import av
import numpy as np
import pytest
from wyoming.audio import AudioChunk, AudioStart
from wyoming.server import AsyncEventHandler, AsyncServer

from homehark_capture.sources import Sources, Trouble
from homehark_capture.sources.card import READ_S
from homehark_shared.config import Config
from homehark_shared.messages.sound import RATE_HZ
from homehark_shared.service import connect
from tests.rigs.broker import _write_certificate
from tests.rigs.cameras import RtspServer
from tests.rigs.processes import PATIENCE_S, free_port
from tests.rigs.rooms import Microphone


def wav(samples, rate_hz=RATE_HZ, channels=1):
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((channels, samples.itemsize, rate_hz, 0, "NONE", ""))
        file.writeframes(samples.tobytes())
    return buffer.getvalue()


def tone(seconds, rate_hz=RATE_HZ, pitch_hz=440):
    return 0.25 * np.sin(2 * np.pi * pitch_hz * np.arange(round(seconds * rate_hz)) / rate_hz)


def pcm(samples):
    return np.rint(samples * 32767).astype("<i2")


def pitch_hz(samples):
    return np.abs(np.fft.rfft(samples)).argmax() * RATE_HZ / len(samples)


async def until(condition, what=lambda: "the condition"):
    deadline_s = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline_s, f"waited in vain for {what()}"
        await asyncio.sleep(0.05)


class Heard:
    """All that one source has yielded."""

    def __init__(self, feed):
        self.items = []
        self.task = asyncio.create_task(self._collect(feed))

    async def _collect(self, feed):
        async with contextlib.aclosing(feed):
            async for item in feed:
                self.items.append(item)

    @property
    def troubles(self):
        """Without the first, which only says that the source is connecting."""
        return [item for item in self.items[1:] if isinstance(item, Trouble)]

    @property
    def data(self):
        return [item for item in self.items if not isinstance(item, Trouble)]

    @property
    def sound(self):
        return np.concatenate([np.empty(0, np.int16), *self.data])

    async def flows(self, items=1):
        count = len(self.data) + items
        await until(lambda: len(self.data) >= count, lambda: f"data after {self.troubles}")

    async def reports(self, words):
        """The first trouble from now on, or the present one, whose cause has these words."""
        start = max(0, len(self.items) - 1)

        def found():
            return [one for one in self.items[start:] if isinstance(one, Trouble) and words in one.cause]

        await until(found, lambda: f"{words!r} among {self.troubles}")
        return found()[0]

    async def close(self):
        self.task.cancel()
        await asyncio.wait([self.task])


@contextlib.asynccontextmanager
async def listening(rooms=None, sensors=None, *, broker=None):
    """`rooms` and `sensors` map ids to sources. Gives what is `Heard` from each."""
    config = Config.model_validate(
        {
            "key": "0" * 64,
            "mqtt": broker.settings() if broker else {},
            "rooms": [{"name": name, "source": source} for name, source in (rooms or {}).items()],
            "wearers": [
                {
                    "name": name,
                    "sensors": [{"placement": "waist", "source": source}],
                }
                for name, source in (sensors or {}).items()
            ],
        }
    )
    bus, connected = connect(config, "capture"), asyncio.Event()
    bus.on_connect(connected.set)
    async with Sources(config, bus) as sources:
        heard = {room.id: Heard(sources.sound(room)) for room in config.rooms}
        heard |= {one.id: Heard(sources.motion(one, one.sensors[0])) for one in config.wearers}
        await until(lambda: all(one.items for one in heard.values()))
        tasks = [one.task for one in heard.values()]
        try:
            if broker:
                tasks.append(asyncio.create_task(bus.run()))
                await until(connected.is_set)
            yield heard
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)


class Sender(Microphone):
    """Hands each block to a function, as MQTT and UDP devices do."""

    def __init__(self, send, block_s=0.016):
        super().__init__(block_s)
        self._send = send

    def stream(self):
        for block in self.blocks():
            self._send(block)


class Esphome(Microphone):
    def __init__(self, port, *, address="127.0.0.1", bits=32):
        super().__init__(block_s=0.016)
        self._port, self._address, self._bits = port, address, bits
        self.source = {"senders": address, "port": port, "listen": "127.0.0.1", "bits": bits}

    def stream(self):
        with socket.socket(type=socket.SOCK_DGRAM) as sender:
            sender.bind((self._address, 0))
            for block in self.blocks():
                samples = block.astype("<i4") << 16 if self._bits == 32 else block
                sender.sendto(samples.tobytes(), ("127.0.0.1", self._port))


class Card(Microphone):
    """An ALSA device that records from a pipe. `ALSA_CONFIG_PATH` must be set to `config`."""

    def __init__(self, folder):
        if not ctypes.util.find_library("asound"):
            pytest.skip("needs libasound2")
        super().__init__(block_s=READ_S)
        self._pipe, self.config = folder / "card.pipe", folder / "alsa.conf"
        self.source = {"type": "card", "device": "piped", "rate_hz": RATE_HZ}
        self.config.write_text(
            f'pcm.piped {{ type file; slave.pcm {{ type null }}; file "/dev/null"; infile "{self._pipe}" }}\n'
        )
        os.mkfifo(self._pipe)

    def stream(self):
        pipe = os.open(self._pipe, os.O_RDWR | os.O_NONBLOCK)
        for block in self.blocks():
            with contextlib.suppress(BlockingIOError):
                os.write(pipe, block.tobytes())
        os.close(pipe)


class Phone(Microphone):
    """Serves one listener at a time an endless stream over HTTP, as microphone apps do."""

    def __init__(self, container="wav", codec="pcm_s16le", rate_hz=44_100, *, login=None, tls_folder=None):
        super().__init__(block_s=0.05)
        self._format = container, codec, rate_hz
        self._authorization = login and f"Basic {base64.b64encode(login.encode()).decode()}"
        self._tls = tls_folder and ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        if tls_folder:
            self.ca_file = tls_folder / "phone.pem"
            _write_certificate(self.ca_file, tls_folder / "phone.key")
            self._tls.load_cert_chain(self.ca_file, tls_folder / "phone.key")
        self.port = free_port()
        self.source = f"http://127.0.0.1:{self.port}/audio"

    def stream(self):
        phone = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                if self.headers["Authorization"] != phone._authorization:
                    self.send_response(401)
                    self.send_header("WWW-Authenticate", 'Basic realm="phone"')
                    self.end_headers()
                    return
                self.send_response(200)
                self.end_headers()
                with contextlib.suppress(OSError, av.FFmpegError):
                    phone._encode(self.wfile)

            def log_message(self, *_):
                pass

        with ThreadingHTTPServer(("127.0.0.1", self.port), Handler) as server:
            if self._tls:
                server.socket = self._tls.wrap_socket(server.socket, server_side=True)
            server.timeout = 0.1
            while not self._stopping.is_set():
                server.handle_request()

    def _encode(self, file):
        container, codec, rate_hz = self._format
        options = {"flush_packets": "1", "page_duration": "100000"}
        with av.open(file, "w", format=container, container_options=options) as output:
            track, sent = output.add_stream(codec, rate_hz, layout="mono"), 0
            for block in self.blocks():
                frame = av.AudioFrame.from_ndarray(block[None], format="s16", layout="mono")
                frame.sample_rate, frame.pts, sent = RATE_HZ, sent, sent + len(block)
                output.mux(track.encode(frame))


class WyomingMicrophone(Microphone):
    """The `wyoming` package's own server, streaming as wyoming-mic-external does."""

    def __init__(self):
        super().__init__(block_s=0.064)
        self.port = free_port()
        self.source = f"wyoming://127.0.0.1:{self.port}"
        self.channels = 1
        self.repeat = 1
        """Each sample is sent this many times, at this many times the rate."""

    def stream(self):
        asyncio.run(self._serve())

    async def _serve(self):
        handlers = []

        class Handler(AsyncEventHandler):
            async def handle_event(self, event):
                return True

            async def run(self):
                await self.write_event(AudioStart(RATE_HZ, 2, 1).event())
                handlers.append(self)
                with contextlib.suppress(OSError):
                    await super().run()
                handlers.remove(self)

        server = AsyncServer.from_uri(f"tcp://127.0.0.1:{self.port}")
        await server.start(Handler)
        blocks = self.blocks()
        while (block := await asyncio.to_thread(next, blocks, None)) is not None:
            audio = block.repeat(self.repeat * self.channels).tobytes()
            chunk = AudioChunk(RATE_HZ * self.repeat, 2, self.channels, audio, timestamp=time.monotonic_ns())
            for handler in list(handlers):
                with contextlib.suppress(OSError):
                    await handler.write_event(chunk.event())
        for handler in list(handlers):
            handler.writer.close()
        await server.stop()


class SecureRtspServer(RtspServer):
    """Also serves RTSPS, with a self-signed certificate."""

    def __init__(self, folder, **login):
        super().__init__(folder, **login)
        self.secure_port, self.ca_file = free_port(), folder / "certificate.pem"
        _write_certificate(self.ca_file, folder / "key.pem")
        settings = json.loads((folder / "mediamtx.yml").read_text()) | {
            "rtspEncryption": "optional",
            "rtspsAddress": f"127.0.0.1:{self.secure_port}",
            "rtspServerCert": str(self.ca_file),
            "rtspServerKey": str(folder / "key.pem"),
        }
        (folder / "mediamtx.yml").write_text(json.dumps(settings))

    def secure_url(self, name):
        return f"rtsps://localhost:{self.secure_port}/{name}"


class Cable:
    """A TCP relay. Connections that are open while it is `cut` stay open, and silent for ever."""

    def __init__(self, to_port):
        self.port, self._to_port = free_port(), to_port
        self.open = 0
        self.bytes_down = 0
        self._cuts, self._whole = 0, True
        self._server = socket.create_server(("127.0.0.1", self.port))

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown(socket.SHUT_RDWR)
        self._server.close()

    def cut(self):
        self._cuts, self._whole = self._cuts + 1, False

    def mend(self):
        self._cuts, self._whole = self._cuts + 1, True

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._relay, args=(self._server.accept()[0],), daemon=True).start()

    def _relay(self, near):
        made = self._cuts

        def carry(source, sink):
            with contextlib.suppress(OSError):
                while data := source.recv(65536):
                    if self._whole and self._cuts == made:
                        self.bytes_down += len(data) if sink is near else 0
                        sink.sendall(data)

        self.open += 1
        with (
            contextlib.suppress(OSError),
            near,
            socket.create_connection(("127.0.0.1", self._to_port)) as far,
        ):
            threading.Thread(target=carry, args=(far, near), daemon=True).start()
            carry(near, far)
            far.shutdown(socket.SHUT_RDWR)
        self.open -= 1
