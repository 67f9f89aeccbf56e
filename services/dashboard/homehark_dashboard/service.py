"""The dashboard service."""

import asyncio
import logging

from aiohttp import web

from homehark_dashboard.access import add_headers, guard
from homehark_dashboard.link import token
from homehark_dashboard.routes import Routes, explain_errors
from homehark_shared.config import Config
from homehark_shared.config.dashboard import Dashboard
from homehark_shared.service import connect, together

log = logging.getLogger("homehark.dashboard")

RETRY_S = 10.0
MAX_REQUEST_BYTES = 4096
"""For everything but an uploaded recording, which is streamed."""


async def run(config: Config) -> None:
    bus = connect(config, "dashboard")
    routes = Routes(config, bus)
    middlewares = [guard(config.dashboard, token(config)), explain_errors]
    app = web.Application(middlewares=middlewares, client_max_size=MAX_REQUEST_BYTES)
    app.add_routes(routes.table())
    app.on_response_prepare.append(add_headers)
    runner = web.AppRunner(
        app, access_log=None, shutdown_timeout=0.2, handler_cancellation=True, auto_decompress=False
    )
    await runner.setup()
    try:
        await together(_listen(runner, config.dashboard), bus.run())
    finally:
        await routes.training.stop()
        await runner.cleanup()


async def _listen(runner: web.AppRunner, settings: Dashboard) -> None:
    """A port in use must not take the alarms down with it."""
    while True:
        site = web.TCPSite(runner, str(settings.listen), settings.port)
        try:
            await site.start()
        except OSError as error:
            await site.stop()
            log.warning("cannot listen on port %d (%s); change dashboard.port", settings.port, error.strerror)
            await asyncio.sleep(RETRY_S)
        else:
            log.info("listening on %s; `homehark dashboard --link` prints the link to it", site.name)
            return
