"""What the dashboard asks of notify, and the sound that it relays from a browser."""

from homehark_shared.messages.envelope import Message


class Query(Message):
    id: str
    ticket: int
    name: str
    """One of the methods that `homehark_notify.desk` lists."""
    args: dict[str, str]


class Reply(Message):
    id: str
    body: bytes = b""
    """JSON, or a file's content."""
    error: str = ""


class BrowserSound(Message):
    sent_at_s: float
    """Unix time. Capture takes only ever later ones, so none can be replayed."""
    pcm: bytes
    """16 kHz mono, little-endian 16-bit."""
