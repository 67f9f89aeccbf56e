"""Files that hold a secret, or sound from a home."""

from pathlib import Path


def write_private(path: Path, content: bytes, *, overwrite: bool = False) -> None:
    """All of it or nothing, for its owner only."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.touch(mode=0o600, exist_ok=overwrite)
    try:
        path.write_bytes(content)
    except OSError:
        path.unlink()
        raise
