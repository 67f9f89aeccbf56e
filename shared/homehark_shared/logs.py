"""Logging that holds no secret and does not repeat itself."""

import json
import logging
import re
import time
from collections.abc import Iterable
from urllib.parse import quote

REPEAT_AFTER_S = 300.0
MAX_REMEMBERED = 1000
_URL_CREDENTIALS = re.compile(r"(?<=://)\S+@")


def scrub(text: str, secrets: Iterable[str] = ()) -> str:
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        text = text.replace(secret, "***").replace(quote(secret, safe=""), "***")
    return _URL_CREDENTIALS.sub("***@", text)


class _Scrubbed(logging.Formatter):
    def __init__(self, secrets: Iterable[str], as_json: bool) -> None:
        super().__init__()
        self._secrets, self._as_json = set(secrets), as_json

    def format(self, record: logging.LogRecord) -> str:
        text = scrub(super().format(record), self._secrets)
        if self._as_json:
            at = self.formatTime(record, "%FT%T%z")
            return json.dumps({"time": at, "level": record.levelname, "logger": record.name, "message": text})
        return f"{self.formatTime(record, '%F %T')} {record.levelname} {record.name}: {text}"


class _Once(logging.Filter):
    """A device that misbehaves sixty times a second gets one line every few minutes."""

    def __init__(self) -> None:
        super().__init__()
        self._logged_s: dict[tuple[str, str], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno < logging.WARNING:
            return True
        key, now_s = (record.name, record.getMessage()), time.monotonic()
        if now_s - self._logged_s.get(key, -REPEAT_AFTER_S) < REPEAT_AFTER_S:
            return False
        if len(self._logged_s) >= MAX_REMEMBERED:
            self._logged_s.clear()
        self._logged_s[key] = now_s
        return True


def start_logging(secrets: Iterable[str], level: int = logging.INFO, *, as_json: bool = False) -> None:
    """Libraries log only their errors, and through the same scrubbing."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Scrubbed(secrets, as_json))
    handler.addFilter(_Once())
    logging.basicConfig(level=logging.ERROR, handlers=[handler], force=True)
    logging.getLogger("homehark").setLevel(level)
