"""How to reach the broker and Home Assistant."""

from typing import Annotated, Self

from pydantic import Field, SecretStr, field_validator, model_validator

from homehark_shared.config.section import Host, LocalPath, Port, Section, shaped

TopicPrefix = Annotated[
    str, Field(max_length=100), shaped(r"[A-Za-z0-9_-]+(/[A-Za-z0-9_-]+)*", "letters, digits, - and _")
]
Url = Annotated[str, shaped(r"https?://[^\s@]+", "an address such as http://homeassistant.local:8123")]


class Mqtt(Section):
    host: Host | None = None
    """Left out, `homehark run` starts a broker of its own."""
    port: Port = 1883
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
        if not self.host and self.password and self.password.get_secret_value() == "change-me":
            raise ValueError(
                "name your broker's host; or, for the embedded one, choose a password of your own"
            )
        return self


class HomeAssistant(Section):
    url: Url | None = None
    """Needed, with `token`, only for phone pushes, speakers and context. Entities need MQTT alone."""
    token: SecretStr | None = None
    discovery_prefix: TopicPrefix = "homeassistant"

    @field_validator("url")
    @classmethod
    def _without_api(cls, url: str | None) -> str | None:
        return url and url.rstrip("/").removesuffix("/api")
