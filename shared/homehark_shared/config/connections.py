"""How to reach the broker and Home Assistant."""

from typing import Annotated, Self

from pydantic import Field, SecretStr, field_validator, model_validator

from homehark_shared.config.section import LocalPath, Section

TopicPrefix = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+(/[A-Za-z0-9_-]+)*$", max_length=100)]


class Mqtt(Section):
    host: str | None = Field(default=None, pattern=r"^[\w.:-]+$")
    """Left out, `homehark run` starts a broker of its own."""
    port: int = Field(default=1883, ge=1, le=65535)
    username: str | None = None
    password: SecretStr | None = None
    tls: bool = False
    ca_file: LocalPath | None = None
    """For a broker whose certificate the system does not already trust."""
    prefix: TopicPrefix = "homehark"
    replicas: bool = False
    """Whether several features or classify workers share the rooms."""

    @model_validator(mode="before")
    @classmethod
    def _default_tls_port(cls, given: object) -> object:
        if isinstance(given, dict) and str(given.get("tls")).lower() in {"true", "yes", "on", "1"}:
            return {"port": 8883, **given}
        return given

    @model_validator(mode="after")
    def _hold_together(self) -> Self:
        if self.password and not self.username:
            raise ValueError("a password needs a username")
        if self.ca_file and not self.tls:
            raise ValueError("ca_file needs tls: true")
        if not self.host and (self.tls or self.replicas):
            raise ValueError("tls and replicas need a host: the embedded broker has neither")
        return self


class HomeAssistant(Section):
    url: str | None = Field(default=None, pattern=r"^https?://[^\s@]+$")
    """Needed, with `token`, only for phone pushes, speakers and context. Entities need MQTT alone."""
    token: SecretStr | None = None
    discovery_prefix: TopicPrefix = "homeassistant"

    @field_validator("url")
    @classmethod
    def _without_api(cls, url: str | None) -> str | None:
        return url and url.rstrip("/").removesuffix("/api")
