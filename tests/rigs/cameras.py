"""A real RTSP server (mediamtx), and cameras that publish to it."""

import base64
import hashlib
import json
import threading

import av
import numpy as np

from homehark_shared.messages.sound import RATE_HZ
from tests.rigs.processes import PATIENCE_S, Process, free_port, program
from tests.rigs.rooms import Microphone

RATES_HZ = {"aac": 16_000, "pcm_mulaw": 8000, "pcm_alaw": 8000, "libopus": 48_000, "pcm_s16be": 48_000}
FRAMES_PER_S = 10


class RtspServer(Process):
    """With `user` and `password`, reading needs them. Publishing never does."""

    def __init__(self, folder, *, user=None, password=None):
        conf = folder / "mediamtx.yml"
        super().__init__([program("mediamtx"), conf], folder / "mediamtx.log", port=free_port())
        reader = {"user": "any"}
        if user:  # Hashed, because mediamtx allows few characters in a plain password.
            digest = base64.b64encode(hashlib.sha256(password.encode()).digest()).decode()
            reader = {"user": user, "pass": f"sha256:{digest}"}
        folder.mkdir(parents=True, exist_ok=True)
        settings = {
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtspTransports": ["tcp"],
            **dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False),
            "authInternalUsers": [
                {"user": "any", "permissions": [{"action": "publish"}]},
                {**reader, "permissions": [{"action": "read"}]},
            ],
            "paths": {"all_others": {}},
        }
        conf.write_text(json.dumps(settings))

    def url(self, name):
        return f"rtsp://127.0.0.1:{self.port}/{name}"

    def camera(self, name, **options):
        return Camera(self.url(name), **options)


class Camera(Microphone):
    """`codec` is a key of `RATES_HZ`, or None for a camera with no sound."""

    def __init__(self, url, *, codec="aac", rate_hz=None, video=False, block_s=0.02):
        super().__init__(block_s)
        self.url = url
        self._codec = codec
        self._rate_hz = rate_hz or RATES_HZ.get(codec)
        self._video = video
        self._live = threading.Event()

    def start(self):
        """Returns once the stream can be read."""
        self._live.clear()
        super().start()
        assert self._live.wait(PATIENCE_S), f"could not publish {self.url}"

    def stream(self):
        try:
            with av.open(self.url, "w", format="rtsp", options={"rtsp_transport": "tcp"}) as output:
                self._publish(output)
        except (av.FFmpegError, OSError):
            if not self._live.is_set():  # Otherwise the test has stopped the server.
                raise

    def _publish(self, output):
        if self._video:
            video = output.add_stream("libx264", FRAMES_PER_S, {"tune": "zerolatency", "g": "10"})
            video.width, video.height = 64, 48
        if self._codec:
            audio = output.add_stream(self._codec, self._rate_hz, layout="mono")
        output.start_encoding()
        self._live.set()
        samples = pictures = 0
        for block in self.blocks():
            if self._codec:
                frame = av.AudioFrame.from_ndarray(block[None], format="s16", layout="mono")
                frame.sample_rate, frame.pts = RATE_HZ, samples
                output.mux(audio.encode(frame))
            samples += len(block)
            if self._video and pictures < samples * FRAMES_PER_S / RATE_HZ:
                picture = av.VideoFrame.from_ndarray(np.full((48, 64, 3), pictures % 256, np.uint8))
                picture.pts, pictures = pictures, pictures + 1
                output.mux(video.encode(picture))
