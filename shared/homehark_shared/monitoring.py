"""A process's health check and Prometheus metrics. They never name a room or a person."""

import asyncio
from collections.abc import Iterator

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from homehark_shared.bus import BUSES
from homehark_shared.config.monitoring import Monitoring
from homehark_shared.errors import HomeharkError


class _Buses(Collector):
    def collect(self) -> Iterator[Metric]:
        up = GaugeMetricFamily("homehark_connected", "Whether the broker is reached.", labels=["service"])
        messages = CounterMetricFamily(
            "homehark_messages", "By what became of them.", labels=["service", "outcome"]
        )
        busy = CounterMetricFamily("homehark_handling_seconds", "Time spent on messages.", labels=["service"])
        for bus in BUSES:
            up.add_metric([bus.service], bus.connected)
            busy.add_metric([bus.service], bus.handling_s)
            for outcome, count in bus.counts.items():
                messages.add_metric([bus.service, outcome], count)
        return iter([up, messages, busy])


async def serve(settings: Monitoring) -> None:
    """It answers from the services' own event loop, so a stuck process fails its check by not answering."""
    registry = CollectorRegistry()
    registry.register(_Buses())
    ProcessCollector(registry=registry)

    async def health(_: web.Request) -> web.Response:
        connected = {bus.service: bus.connected for bus in BUSES}
        return web.json_response(connected, status=200 if connected and all(connected.values()) else 503)

    async def metrics(_: web.Request) -> web.Response:
        return web.Response(body=generate_latest(registry), headers={"Content-Type": CONTENT_TYPE_LATEST})

    app = web.Application()
    app.add_routes([web.get("/healthz", health), web.get("/metrics", metrics)])
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.2)
    await runner.setup()
    try:
        await web.TCPSite(runner, str(settings.listen), settings.port).start()
        await asyncio.Event().wait()
    except OSError as error:
        raise HomeharkError(f"cannot listen on monitoring.port {settings.port}: {error.strerror}") from error
    finally:
        await runner.cleanup()
