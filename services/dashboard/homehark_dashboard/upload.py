"""A dropped recording through `homehark analyze`. It is deleted straight after."""

import asyncio
import json
import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from aiohttp import StreamReader

from homehark_dashboard import jobs
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.activity import PLACEMENTS

MAX_MB = 500


class Analyst:
    def __init__(self, models: Path) -> None:
        self._models = models.absolute()
        self._busy = asyncio.Lock()

    async def events(self, name: str, placement: str, content: StreamReader, size: int | None) -> list[Any]:
        if placement not in PLACEMENTS:
            raise HomeharkError(f"the placement must be one of {', '.join(PLACEMENTS)}")
        _refuse_too_large(size or 0)
        if self._busy.locked():
            raise HomeharkError("another recording is being analysed; try again when it is done")
        suffix = re.search(r"\.\w{1,5}\Z", name, re.ASCII)  # Nothing else of a user's name reaches the disk.
        file_name = f"recording{suffix[0] if suffix else ''}"
        async with self._busy:
            with TemporaryDirectory(prefix="homehark-") as folder:
                await _store(content, Path(folder, file_name))
                options = ["--json", "--placement", placement, "--models", str(self._models)]
                outcome = await jobs.homehark("analyze", file_name, *options, cwd=Path(folder))
        if outcome.error:
            raise HomeharkError(outcome.error.replace(file_name, name))
        return [json.loads(line) for line in outcome.output.splitlines()]


def _refuse_too_large(size: int) -> None:
    if size > MAX_MB * 1e6:
        raise HomeharkError(f"a recording may have at most {MAX_MB} MB; `homehark analyze` takes any size")


async def _store(content: StreamReader, path: Path) -> None:
    try:
        with path.open("wb") as file:
            async for chunk in content.iter_chunked(1 << 20):
                _refuse_too_large(file.tell() + len(chunk))  # A proxy may not pass the size on.
                await asyncio.to_thread(file.write, chunk)
    except OSError as error:
        raise HomeharkError(f"the recording could not be stored: {error.strerror}") from error
