"""What a service tells whoever operates it."""

from pydantic import Field, IPvAnyAddress

from homehark_shared.config.section import Section


class Monitoring(Section):
    port: int | None = Field(default=None, ge=1, le=65535)
    """Serves `/healthz` and `/metrics`. Each process on a machine needs its own."""
    listen: IPvAnyAddress = Field(default="127.0.0.1")  # type: ignore[assignment]
    json_logs: bool = False
