"""Dates and times of day as seconds."""

import re
from datetime import UTC, datetime

from homehark_shared.errors import HomeharkError

DAY_S = 86_400
_TIME_OF_DAY = re.compile(
    r"(?<!\d)(\d\d?):(\d\d)(?::(\d\d))?(?:([.,:])(\d{1,9}))?\s*([ap]\.?m)?", re.IGNORECASE
)


class Clock:
    """Only the time between samples matters, so whether 01/02 is in January need never be known."""

    def __init__(self) -> None:
        self._days_s = 0.0
        self._last_s = 0.0

    def seconds(self, text: str) -> float:
        text = text.strip()
        if text[4:5] == "-" and text[19:20] != ":":
            try:
                moment = datetime.fromisoformat(text)
                return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
            except ValueError:
                pass
        found = _TIME_OF_DAY.search(text[:100])
        if not found:
            raise HomeharkError(f"{text!r:.40} is not a time")
        hours, minutes, seconds, mark, fraction, half = found.groups()
        if seconds is None and fraction:  # A spreadsheet shows times with fractions as mm:ss.0.
            hours, minutes, seconds = "0", hours, minutes
        hour = int(hours) % 12 + 12 * (half[0] in "pP") if half else int(hours)
        # Physics Toolbox writes milliseconds after a third colon.
        part_s = int(fraction) / 1000 if mark == ":" else float(f"0.{fraction or 0}")
        time_s = hour * 3600 + int(minutes) * 60 + int(seconds or 0) + part_s
        if time_s < self._last_s - DAY_S / 2:
            self._days_s += DAY_S
        self._last_s = time_s
        return self._days_s + time_s
