"""Cameras and phones that serve RTSP, RTSPS or HTTP."""

import errno
import socket
import ssl
from urllib.parse import urlsplit

import av
from av.container import InputContainer

from homehark_capture.formats.pcm import Chunk
from homehark_capture.sources.live import OPEN_S, STALL_S, live_sound
from homehark_capture.sources.supervisor import Feed, in_words
from homehark_shared.config.sources import Stream
from homehark_shared.errors import HomeharkError

_CAUSES: dict[type[av.FFmpegError], str] = {
    av.error.HTTPUnauthorizedError: "the login was refused; check the user name and password",
    av.error.HTTPForbiddenError: "the login may not see this stream; check the user's rights",
    av.error.HTTPNotFoundError: "there is no stream at that path; check it, and that the camera is on",
    av.error.ConnectionRefusedError: "connection refused; check the host and port, and that streaming is on",
    av.error.ConnectionResetError: "the connection was closed",
    av.error.EOFError: "the connection was closed",
    av.error.InvalidDataError: "it sends something other than a stream; check the port and path",
}


def sound(source: Stream) -> Feed[Chunk]:
    return live_sound(
        source.address, lambda: _connect(source), lambda error: _explain(error, source), nap=True
    )


def _connect(source: Stream) -> InputContainer:
    options = {
        "protocol_whitelist": "tcp,tls,rtp,udp,http,https,crypto",  # A playlist may not name a local file.
        "rtsp_transport": "tcp",
        "analyzeduration": "500000",
        "fpsprobesize": "0",
        "tls_verify": str(int(source.verify_tls)),
    }
    if source.audio_only:
        options["allowed_media_types"] = "audio"
    if source.ca_file and not source.ca_file.is_file():
        raise HomeharkError(f"there is no ca_file {source.ca_file}")
    if ca_file := source.ca_file or ssl.get_default_verify_paths().cafile:
        options["ca_file"] = str(ca_file)
    url = source.escaped_url()
    return av.open(url, container_options=options, timeout=(OPEN_S, STALL_S), metadata_errors="ignore")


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
