"""The dashboard's token, and the link that carries it."""

import hmac
from urllib.parse import quote

from homehark_shared.config import Config
from homehark_shared.key import read_key


def token(config: Config) -> str:
    if config.dashboard.token:
        return config.dashboard.token.get_secret_value()
    return hmac.new(read_key(config), b"dashboard token", "sha256").hexdigest()[:32]


def link(config: Config) -> str:
    """The token rides in the fragment, which a browser sends to no server."""
    settings = config.dashboard
    local = settings.listen.is_loopback or settings.listen.is_unspecified
    address = (
        "127.0.0.1" if local and settings.listen.version == 4 else "[::1]" if local else str(settings.listen)
    )
    address = f"[{address}]" if not local and settings.listen.version == 6 else address
    return f"http://{address}:{settings.port}/#token={quote(token(config), safe='')}"
