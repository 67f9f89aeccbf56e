"""Cameras and phones that serve RTSP, RTSPS or HTTP."""

import errno
import math
import random
import socket
import ssl
import threading
import time
from collections.abc import Iterator
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import av
from av.container import InputContainer

from homehark_capture.beat import Beat
from homehark_capture.formats.decoder import Decoder
from homehark_capture.formats.pcm import Chunk
from homehark_capture.sources.live_edge import LiveEdge
from homehark_capture.sources.supervisor import Feed, Stalled, in_words
from homehark_capture.sources.threaded import on_a_thread
from homehark_shared.config.sources import Stream
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.sound import FRAME_EVERY_S

STALL_S = 4.0
CATCH_UP_S = 0.8
"""More than a beat. Past it, what has been read is passed on although more may be waiting."""
VIDEO_WAIT_S = 0.6
"""A second of video could overflow a camera's buffer."""
RESAMPLER_LAG_S = 0.005
MAX_PACKETS = 1000

_CAUSES: dict[type[av.FFmpegError], str] = {
    av.error.HTTPUnauthorizedError: "the login was refused; check the user name and password",
    av.error.HTTPForbiddenError: "the login may not see this stream; check the user's rights",
    av.error.HTTPNotFoundError: "there is no stream at that path; check it, and that the camera is on",
    av.error.ConnectionRefusedError: "connection refused; check the host and port, and that streaming is on",
    av.error.ConnectionResetError: "the connection was closed",
    av.error.EOFError: "the connection was closed",
    av.error.InvalidDataError: "it sends something other than a stream; check the port and path",
}


def sound(source: Stream, beat: Beat) -> Feed[Chunk]:
    return on_a_thread(partial(_record, source, beat), beat, opening_s=2 * source.connect_s)


def _record(source: Stream, beat: Beat, stop: threading.Event) -> Iterator[Chunk]:
    if beat.period_s:  # Or rooms that start together would all fall on the same beat of each second.
        stop.wait(random.uniform(0, FRAME_EVERY_S))
    # No error is chained, as PyAV's own quote the URL with its password.
    try:
        with _connect(source) as container:
            yield from _drained(container, beat, stop)
    except (av.ExitError, TimeoutError):
        raise Stalled(f"{source.address} does not answer, or sends no sound") from None
    except av.FFmpegError as error:
        raise HomeharkError(f"{source.address}: {_explain(error, source)}") from None
    except HomeharkError as error:
        raise HomeharkError(f"{source.address}: {error}") from None


def _connect(source: Stream) -> InputContainer:
    options = {
        "protocol_whitelist": "tcp,tls,rtp,udp,http,https,crypto",  # A playlist may not name a local file.
        "rtsp_transport": "tcp",
        "analyzeduration": "500000",
        "fpsprobesize": "0",
        "max_probe_packets": "1",  # Or a WAV stream is searched for seconds for hidden codecs.
        "tls_verify": str(int(source.verify_tls)),
    }
    if source.audio_only:
        options["allowed_media_types"] = "audio"
    if source.ca_file and not source.ca_file.is_file():
        raise HomeharkError(f"there is no ca_file {source.ca_file}")
    if ca_file := source.ca_file or ssl.get_default_verify_paths().cafile:
        options["ca_file"] = str(ca_file)
    url, timeouts, started_s = source.escaped_url(), (source.connect_s, STALL_S), time.monotonic()
    try:
        return av.open(url, container_options=options, timeout=timeouts, metadata_errors="ignore")
    except av.FFmpegError:
        if time.monotonic() - started_s >= source.connect_s:  # FFmpeg blames the data, or TLS, for a silence.
            raise TimeoutError from None
        raise


def _explain(error: av.FFmpegError, source: Stream) -> str:
    if error.errno == errno.EIO:  # FFmpeg's word for an unknown host and for a failed handshake alike.
        address = urlsplit(source.address)
        try:
            socket.getaddrinfo(address.hostname, None)
        except OSError as failure:
            return in_words(failure)
        if address.scheme.endswith("s") and source.verify_tls:
            return "TLS failed; for a camera's own certificate, set ca_file or verify_tls: false"
    return _CAUSES.get(type(error), str(error.strerror).lower())


def _drained(container: InputContainer, beat: Beat, stop: threading.Event) -> Iterator[Chunk]:
    """Sound waits in the socket between drains, as waking for each packet costs several times more.

    The gate acts on whole seconds, so a drain just after each of them delays nothing.
    """
    decode = Decoder(container)
    track, tick_s = decode.stream, float(decode.stream.time_base or 0)
    longest_s = VIDEO_WAIT_S - beat.period_s if container.streams.video else math.inf
    packets: list[Any] = []
    asked_s = decoded_s = time.monotonic()
    edge, delivered_s = LiveEdge(asked_s), -RESAMPLER_LAG_S
    for packet in container.demux():
        now_s = time.monotonic()
        if stop.is_set():
            return
        # FFmpeg may answer a timeout with a packet that it held back, or with the end of the stream.
        if now_s - asked_s >= STALL_S:
            yield from decode(packets)
            raise TimeoutError
        if packet.stream is not track or not packet.size:
            continue
        packets.append(packet)
        reached = edge.reached((packet.duration or 0) * tick_s or 0.02, asked_s, now_s)
        asked_s = now_s
        if reached or now_s - edge.drained_s > FRAME_EVERY_S + CATCH_UP_S or len(packets) >= MAX_PACKETS:
            for chunk in decode(packets):
                decoded_s, delivered_s = now_s, delivered_s + chunk.seconds
                yield chunk
            if now_s - decoded_s > STALL_S:
                raise HomeharkError("its sound cannot be decoded; choose AAC, G.711 or Opus")
            packets = []
            edge.drained(now_s)
            if reached:
                due_s = edge.arrival_s(FRAME_EVERY_S - delivered_s % FRAME_EVERY_S)
                beat.end_turn()
                stop.wait(beat.after(min(due_s, now_s + longest_s)) - time.monotonic())
                beat.take_turn()
            asked_s = time.monotonic()
        elif edge.is_near(now_s):  # The next read may wait.
            beat.end_turn()
    yield from decode(packets)
    raise HomeharkError("the connection was closed")
