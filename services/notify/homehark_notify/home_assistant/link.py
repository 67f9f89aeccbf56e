"""Delivers the outbox's calls, hears buttons and reads context, through any restart of Home Assistant."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from datetime import datetime
from functools import partial
from http import HTTPMethod
from typing import Any

from homeassistant_api import AsyncClient
from homeassistant_api.errors import EndpointNotFoundError

from homehark_notify.home_assistant import api
from homehark_notify.household import Household
from homehark_notify.outbox import Call
from homehark_shared.errors import HomeharkError
from homehark_shared.service import together

log = logging.getLogger("homehark.notify")

RETRY_S = 2.0
REFUSED_RETRY_S = 30.0
"""Home Assistant logs each refused token, and can ban an address for them."""
READ_EVERY_S = 10.0
RENEW_S = 300.0
"""A listening connection cannot be pinged and can die unnoticed, so a fresh one overlaps it this often."""


class Link:
    def __init__(self, home: Household, command: Callable[[str, str, str], None]) -> None:
        """`command` takes a command's name, its payload and who gave it."""
        self._home, self._command = home, command
        self._config = home.config.home_assistant
        self._heard: dict[str, None] = {}

    async def run(self) -> None:
        jobs = [self._deliver(), self._keep("buttons", partial(self._renewing, self._hear_phones))]
        if self._home.config.falls.ok_buttons:
            jobs.append(self._keep("buttons", partial(self._renewing, self._hear_buttons)))
        if self._home.config.context_entities:
            jobs.append(self._keep("context", self._read_context))
        await together(*jobs)

    async def _keep(self, job: str, attempt: Callable[[], Awaitable[bool | None]]) -> None:
        """Repeat an attempt until it returns True. While it fails, the household has a problem."""
        while True:
            try:
                if await attempt():
                    return
            except Exception as error:  # Three layers of libraries raise here, with no common base.
                why = api.explain(error, self._config)
                trouble = f"{job} is failing: {why}" if "." in job else why
                self._home.health.link_trouble[job] = trouble
                log.warning("%s; trying again", trouble)
                await asyncio.sleep(REFUSED_RETRY_S if "token" in why else RETRY_S)

    def _well(self, job: str) -> None:
        self._home.health.link_trouble.pop(job, None)

    async def _deliver(self) -> None:
        lanes: dict[str, asyncio.Task[None]] = {}
        async with asyncio.TaskGroup() as tasks:
            while True:
                for lane in {call.lane for call in self._home.outbox.calls}:
                    if lane not in lanes or lanes[lane].done():
                        lanes[lane] = tasks.create_task(self._keep(lane, partial(self._drain, lane)))
                await asyncio.sleep(0.1)

    async def _drain(self, lane: str) -> bool:
        calls = self._home.outbox.calls
        for key, call in [(key, call) for key, call in calls.rows.items() if call.lane == lane]:
            self._home.save()
            if call.expires_s > self._home.clock.now_s:
                async with api.rest(self._config) as client:
                    await client.request(
                        f"services/{call.action.replace('.', '/')}",
                        method=HTTPMethod.POST,
                        json=await self._data(client, call),
                    )
            calls.delete(key)
        self._well(lane)
        return True

    async def _data(self, client: AsyncClient, call: Call) -> dict[str, Any]:
        if call.action != "tts.speak":
            return call.data
        return call.data | {"entity_id": self._home.config.falls.tts or await first_tts(client)}

    async def _renewing(self, listen: Callable[[], Awaitable[None]]) -> None:
        async def for_a_while() -> None:
            try:
                async with asyncio.timeout(RENEW_S + api.TIMEOUT_S) as timer:
                    await listen()
            except TimeoutError:
                if not timer.expired():
                    raise

        async def keep_listening() -> None:
            async with asyncio.TaskGroup() as tasks:
                while True:
                    tasks.create_task(for_a_while())
                    await asyncio.sleep(RENEW_S)

        try:
            await keep_listening()
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None

    async def _hear_phones(self) -> None:
        async with (
            api.websocket(self._config) as client,
            client.listen_events("mobile_app_notification_action") as events,
        ):
            self._well("buttons")
            log.debug("listening for phones' buttons")
            async for event in events:
                fired: Any = event
                tapped = self._home.messenger.pushes.read_button(str(fired.data.get("action")))
                if tapped and self._is_new(str(fired.time_fired)):
                    self._command(*tapped)

    async def _hear_buttons(self) -> None:
        entities = self._home.config.falls.ok_buttons
        async with (
            api.websocket(self._config) as client,
            client.listen_trigger("state", entity_id=entities) as triggers,
        ):
            async for variables in triggers:
                before, after = variables["trigger"]["from_state"], variables["trigger"]["to_state"]
                if is_press(before, after) and self._is_new(after["last_updated"]):
                    self._command("im_ok", "", "someone at home")

    def _is_new(self, fired_at: str) -> bool:
        """Overlapping connections hear the same press twice."""
        is_new, self._heard = fired_at not in self._heard, dict.fromkeys([*list(self._heard)[-20:], fired_at])
        return is_new

    async def _read_context(self) -> None:
        async with api.rest(self._config) as client:
            states = {}
            for entity in self._home.config.context_entities:
                try:
                    state = await client.get_state(entity_id=entity)
                except EndpointNotFoundError:
                    log.warning("Home Assistant has no entity %s, so it counts as unknown", entity)
                    continue
                # Not `last_reported`: the REST API serves it from a cache that only a change renews.
                changed_s = state.last_updated.timestamp() if state.last_updated else 0.0
                states[entity] = state.state, self._home.clock.wall_s() - changed_s
        self._home.context.update(states, self._home.clock.now_s)
        self._well("context")
        await asyncio.sleep(READ_EVERY_S)


async def first_tts(client: AsyncClient) -> str:
    for state in await client.get_states():
        if state.entity_id.startswith("tts.") and state.state != "unavailable":
            return state.entity_id
    raise HomeharkError(
        "Home Assistant has no text-to-speech entity for the speakers; add one, such as Piper"
    )


def is_press(before: dict[str, Any] | None, after: dict[str, Any] | None) -> bool:
    """An entity that appears, comes back, is released or changes an attribute has not been pressed."""
    if not before or not after or before["state"] in ("unavailable", after["state"]):
        return False
    if after["state"] in ("unavailable", "unknown", "off", "", "None"):
        return False
    if after["entity_id"].partition(".")[0] in ("event", "button", "input_button"):
        # Their state is the time of the last press, which is also what a restart restores.
        pressed, changed = (
            datetime.fromisoformat(after["state"]),
            datetime.fromisoformat(after["last_changed"]),
        )
        return abs((changed - pressed).total_seconds()) < 5
    return bool(before["state"] != "unknown")
