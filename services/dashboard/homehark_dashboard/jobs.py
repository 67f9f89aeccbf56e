"""Heavy work, as another process at the lowest priority, so that it never delays an alarm."""

import asyncio
import contextlib
import os
import sys
from dataclasses import dataclass
from pathlib import Path

from homehark_shared.errors import HomeharkError

MAX_S = 2 * 3600
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "COLUMNS": "200"}


@dataclass(frozen=True)
class Outcome:
    output: str
    error: str
    """Empty if the command succeeded."""


async def homehark(*args: str | Path, cwd: Path | None = None) -> Outcome:
    """Run a `homehark` command. Cancelling this ends it."""
    process = await asyncio.create_subprocess_exec(
        *("nice", "-n", "19", sys.executable, "-P", "-m", "homehark", *args),
        cwd=cwd,
        env=os.environ | ONE_THREAD,
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
    )
    try:
        async with asyncio.timeout(MAX_S):
            output, errors = await process.communicate()
    except TimeoutError:
        raise HomeharkError(f"it was stopped after {MAX_S // 3600} hours") from None
    finally:
        with contextlib.suppress(ProcessLookupError):
            process.kill()
    last_line = errors.decode(errors="replace").strip().rpartition("\n")[2].removeprefix("homehark: ")
    return Outcome(output.decode(errors="replace"), (process.returncode and (last_line or "it failed")) or "")
