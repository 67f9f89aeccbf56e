"""Who may use the dashboard. No cookie is involved, so another site has nothing to ride on."""

import hmac
from ipaddress import ip_address
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from homehark_shared.config.dashboard import Dashboard

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; media-src blob:; frame-ancestors 'self'; base-uri 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}
SOCKET_PROTOCOL = "homehark"
"""A browser cannot set a websocket's headers, so it offers this protocol, and the token in hex as another."""


def guard(settings: Dashboard, token: str) -> Middleware:
    names = {"localhost", *(host.lower() for host in settings.hosts)}

    @web.middleware
    async def middleware(request: web.Request, handler: Handler) -> web.StreamResponse:
        ingress = settings.ingress_from is not None and request.remote == str(settings.ingress_from)
        host = (ingress and request.headers.get("X-Forwarded-Host")) or request.host
        if not ingress and not _is_ours(host, names):
            raise web.HTTPForbidden(text="Add this host name to dashboard.hosts in the config.")
        if request.path.startswith("/api/"):
            origin = request.headers.get("Origin")
            foreign = origin is not None and origin.partition("://")[2].lower() != host.lower()
            if foreign or request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site"):
                raise web.HTTPForbidden(text="Another site may not use the dashboard.")
            if not ingress and not _has_token(request, token):
                raise web.HTTPUnauthorized(text="The token is missing or wrong.")
        return await handler(request)

    return middleware


async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)


def _is_ours(host: str, names: set[str]) -> bool:
    """Only a name can be rebound to this machine by another site, so any plain address is safe."""
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name in names or bool(ip_address(name))
    except ValueError:
        return False


def _has_token(request: web.Request, token: str) -> bool:
    offered = [
        (request.headers.get("Authorization", ""), f"Bearer {token}"),
        (request.headers.get("Sec-WebSocket-Protocol", "").rpartition(",")[2].strip(), token.encode().hex()),
    ]
    return any(
        hmac.compare_digest(given.encode(errors="replace"), right.encode()) for given, right in offered
    )
