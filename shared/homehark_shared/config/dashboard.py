"""Where the dashboard listens, and whom it lets in."""

from pydantic import Field, IPvAnyAddress, SecretStr

from homehark_shared.config.section import Port, Section


class Dashboard(Section):
    enabled: bool = True
    """Whether `homehark run` includes it."""
    listen: IPvAnyAddress = Field(default="127.0.0.1")  # type: ignore[assignment]
    port: Port = 8099
    token: SecretStr | None = Field(default=None, min_length=16)
    """By default one is derived from the household key."""
    hosts: list[str] = Field(default=[])
    """Names that it may be reached by, besides `localhost` and plain addresses."""
    ingress_from: IPvAnyAddress | None = None
    """The address of Home Assistant's ingress proxy, whose users have logged in already."""
