"""The household key, which every service must share."""

import secrets

from homehark_shared.config import Config
from homehark_shared.errors import HomeharkError
from homehark_shared.private import write_private

KEY_BYTES = 32


def create_key(config: Config) -> None:
    """Make a key unless there is one. Single services never do: each would end up with its own."""
    path = config.data_dir / "key"
    if config.key or path.exists():
        return
    try:
        write_private(path, f"{secrets.token_hex(KEY_BYTES)}\n".encode())
    except OSError as error:
        raise HomeharkError(f"cannot create the household key {path}: {error.strerror}") from error


def read_key(config: Config) -> bytes:
    path = config.data_dir / "key"
    try:
        key = bytes.fromhex(config.key.get_secret_value() if config.key else path.read_text())
    except OSError as error:
        raise HomeharkError(
            f"cannot read the household key {path}: {error.strerror}. `homehark init` creates one; "
            "on another machine, copy that file or set HOMEHARK_KEY to its text"
        ) from error
    except ValueError:
        key = b""
    if len(key) != KEY_BYTES:
        raise HomeharkError(f"the household key must be {2 * KEY_BYTES} hexadecimal digits")
    return key
