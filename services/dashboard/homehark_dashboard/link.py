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
    host = str(settings.listen)
    host = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
    return f"http://{host}:{settings.port}/#token={quote(token(config), safe='')}"
