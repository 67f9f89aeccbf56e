"""Context, physical buttons and speakers through a real Home Assistant's API; and the heartbeat."""

import asyncio
from contextlib import closing
from types import SimpleNamespace

from aiohttp import web

from homehark_notify.clock import Clock
from homehark_notify.heartbeat import beat
from homehark_notify.home_assistant.link import Link
from homehark_notify.household import Household
from homehark_notify.storage.database import Database
from homehark_shared.config import Config
from tests.rigs.devices import until
from tests.rigs.home_assistant import HomeAssistant
from tests.rigs.processes import free_port


async def test_context_is_read_a_button_is_heard_and_speakers_calls_are_accepted(tmp_path, broker):
    with HomeAssistant(tmp_path / "hass", broker) as assistant, closing(Database(tmp_path)) as database:
        for entity, state in {
            "person.resident": "not_home",
            "media_player.tv": "playing",
            "tts.voice": "idle",
        }.items():
            assistant.api(f"states/{entity}", {"state": state})
        config = Config(
            data_dir=tmp_path,
            home_assistant=assistant.settings(),
            presence=["person.resident"],
            rooms=[{"name": "Den", "source": "mqtt", "tv": ["media_player.tv", "media_player.missing"]}],
            falls={
                "ok_buttons": ["binary_sensor.button"],
                "speakers": ["media_player.tv", "assist_satellite.hall"],
            },
        )
        home, commands = Household(config, database, Clock(database), lambda *_: None), []
        link = asyncio.create_task(Link(home, lambda *command: commands.append(command)).run())
        try:
            await until(lambda: home.context.nobody_home(home.clock.now_s))
            assert home.context.tv_playing(config.rooms[0], home.clock.now_s)

            home.falls.drill("den", None, None, home.clock.now_s)
            assert len(home.outbox.calls.rows) == 2
            await until(lambda: not home.outbox.calls.rows, lambda: home.health.link_trouble)

            def pressed():
                for state in ("off", "on"):
                    assistant.api("states/binary_sensor.button", {"state": state})
                return commands

            await until(pressed, lambda: home.health.link_trouble)
            assert commands[0][:2] == ("im_ok", "")
            assert home.health.link_trouble == {}
        finally:
            link.cancel()
            await asyncio.wait([link])


async def test_the_heartbeat_waits_for_the_broker_and_a_failure_does_not_quote_its_url():
    port, asked, troubles, bus = free_port(), [], {}, SimpleNamespace(connected=False)

    async def refuse(request):
        asked.append(request.path)
        raise web.HTTPNotFound

    runner = web.ServerRunner(web.Server(refuse))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", port).start()
    beating = asyncio.create_task(beat(f"http://127.0.0.1:{port}/secret", bus, troubles))
    await asyncio.sleep(0.5)
    assert not asked
    bus.connected = True
    await until(lambda: troubles)
    beating.cancel()
    await runner.cleanup()
    assert asked == ["/secret"]
    assert troubles == {"heartbeat": "watchdog.heartbeat_url cannot be fetched (HTTPError)"}
