"""What a service tells whoever operates it."""

from pydantic import Field, IPvAnyAddress

from homehark_shared.config.section import Port, Section


class Monitoring(Section):
    port: Port | None = None
    """Serves `/healthz` and `/metrics`. Each process on a machine needs its own."""
    listen: IPvAnyAddress = Field(default="127.0.0.1")  # type: ignore[assignment]
    json_logs: bool = False
