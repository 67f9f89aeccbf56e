"""All services in one process, still talking MQTT."""

from contextlib import AsyncExitStack

from homehark_capture import service as capture
from homehark_classify import service as classify
from homehark_features import service as features
from homehark_notify import service as notify
from homehark_shared.bus import Bus
from homehark_shared.config import Config
from homehark_shared.key import create_key
from homehark_shared.service import together


async def run_mesh(config: Config, *guests: Bus) -> None:
    """`guests` are connected too, once there is a broker."""
    create_key(config)
    async with AsyncExitStack() as stack:
        if not config.mqtt.host:
            from homehark.broker import embedded_broker  # A household with a broker does not pay for ours.

            await stack.enter_async_context(embedded_broker(config.mqtt))
        services = [classify.run, features.run, capture.run, notify.run]
        if config.dashboard.enabled:
            from homehark_dashboard import service as dashboard

            services.append(dashboard.run)
        await together(*(run(config) for run in services), *(guest.run() for guest in guests))
