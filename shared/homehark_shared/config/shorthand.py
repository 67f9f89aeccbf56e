"""Sources as people write them: one line, or keys that leave `type` out."""

import difflib
import re
from typing import Any

from pydantic import BeforeValidator

from homehark_shared.config.section import Section

HOST = r"[\w.-]+|\[[0-9A-Fa-f:.]+\]"


def _spelled_out(text: str, types: tuple[str, ...]) -> dict[str, Any]:
    """A source given as one line. No error here quotes it, as it may hold a password."""
    if address := re.fullmatch(rf"(?i)(tcp|wyoming|udp)://({HOST})(?::(\d+))?/?", text):
        kind, key = ("udp", "senders") if address[1].lower() == "udp" else ("wyoming", "host")
        return {"type": kind, key: address[2].strip("[]")} | ({"port": address[3]} if address[3] else {})
    if re.match(r"(plug)?hw:|(sysdefault|dsnoop):", text):
        return {"type": "card", "device": text}
    if "://" in text or re.search(":.*@|:/", text):
        if "stream" not in types:
            raise ValueError("motion is sent to homehark, not fetched; use type mqtt, http or file")
        return {"url": text}
    return {"path": text} if re.search(r"/|\.\w", text) else {"type": text}


def typed(types: tuple[str, ...], aliases: dict[str, str]) -> BeforeValidator:
    """Fills in `type`, which a shorthand or a telling key makes unnecessary."""
    telling = {"url": "stream", "path": "file", "senders": "udp", "token": "http", "site_id": "hermes"}

    def complete(given: object) -> object:
        if isinstance(given, Section):
            return given
        given = _spelled_out(given.strip(), types) if isinstance(given, str) else given
        if not isinstance(given, dict):
            raise ValueError("expected a URL, a file, a type, or indented keys below it")
        implied = next((kind for key, kind in telling.items() if key in given), "mqtt")
        kind = str(given.get("type", implied)).lower()
        kind = aliases.get(kind, kind)
        if kind not in types:
            (nearest,) = difflib.get_close_matches(kind[:50], [*types, *aliases], n=1, cutoff=0)
            raise ValueError(f"unknown type; the nearest is '{nearest}' (choose from {', '.join(types)})")
        return given | {"type": kind}

    return BeforeValidator(complete)
