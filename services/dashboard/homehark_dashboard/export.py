"""The history as CSV, a page at a time."""

import csv
import io
import json
from collections.abc import AsyncIterator, Iterable, Mapping
from typing import Any

from homehark_dashboard.queries import Queries

COLUMNS = [
    "id",
    "started_at",
    "kind",
    "stage",
    "why",
    "room",
    "wearer",
    "confidence",
    "crying_s",
    "reason",
    "late",
    "drill",
    "label",
    "told",
]


async def history_csv(
    queries: Queries, filters: dict[str, str], names: Mapping[str, str]
) -> AsyncIterator[bytes]:
    """`names` maps the ids of rooms, wearers and carers to what people call them."""
    opening, before = "\ufeff".encode() + _lines([COLUMNS]), ""  # The mark tells Excel that this is UTF-8.
    while True:
        page = json.loads(await queries.ask("incidents", filters | {"limit": "200", "before": before}))
        yield opening + _lines(_row(incident, names) for incident in page)
        if not page:
            return
        opening, before = b"", page[-1]["id"]


def _row(incident: dict[str, Any], names: Mapping[str, str]) -> list[Any]:
    is_cry = incident["kind"] == "cry"
    shown = incident | {
        "room": names.get(incident["room"], incident["room"]),
        "wearer": names.get(incident["wearer"], incident["wearer"]),
        "told": "; ".join(names.get(f"carer/{carer}", carer) for carer in incident["told"]),
        "confidence": round(incident["confidence"], 2),
        "crying_s": round(sum(end - start for start, end in incident["crying"])) if is_cry else "",
        "reason": incident["reason"] if is_cry else "",
    }
    return [_inert(shown[column]) for column in COLUMNS]


def _inert(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    return (
        f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value
    )


def _lines(rows: Iterable[Iterable[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return text.getvalue().encode()
