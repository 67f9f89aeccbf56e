import asyncio
import threading
from contextlib import contextmanager

import aiohttp
import psutil
import pytest
import requests
from aiohttp import web
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.rigs.processes import free_port, is_listening, wait_for

READS = [
    "household",
    "open",
    "incidents",
    "days",
    "templates",
    "history.csv",
    "training",
    "system",
    "diagnostics",
]
PREFIX = "/api/hassio_ingress/a1b2"


def ask(running, path="household", method="GET", **headers):
    headers = {"Authorization": f"Bearer {running.token}"} | {
        key.replace("_", "-"): one for key, one in headers.items()
    }
    return requests.request(method, f"{running.url}/api/{path}", headers=headers).status_code


def test_it_listens_on_loopback_only(running):
    listeners = [
        one.laddr
        for one in psutil.Process(running.mesh["run"].pid).net_connections()
        if one.status == "LISTEN"
    ]
    assert running.port in [address.port for address in listeners]
    assert {address.ip for address in listeners} == {"127.0.0.1"}


def test_every_address_needs_the_token(running):
    assert {ask(running, path) for path in READS} == {200}
    for wrong in (None, "Bearer ", "Bearer wrong", "Bearer é"):
        assert {ask(running, path, Authorization=wrong) for path in [*READS, "clip", "live"]} == {401}
        assert {ask(running, path, "POST", Authorization=wrong) for path in ("command", "analyze")} == {401}


def test_ingress_headers_from_anyone_but_the_proxy_open_nothing(running):
    assert ask(running, Authorization=None, X_Ingress_Path=PREFIX, X_Forwarded_For="127.0.0.2") == 401


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "http://elsewhere.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Sec_Fetch_Site": "cross-site"}, 403),
        ({"Host": "rebound.example", "Origin": "http://rebound.example"}, 403),
        ({"Host": "hark.lan:8099", "Origin": "http://hark.lan:8099"}, 200),
        ({"Host": "localhost"}, 200),
    ],
)
def test_another_site_is_refused_even_with_the_token(running, headers, status):
    assert ask(running, **headers) == status


@pytest.mark.parametrize("path", ["live", "microphone/laptop"])
def test_websockets_check_the_token_and_the_origin_too(running, path):
    url, protocols = f"ws://127.0.0.1:{running.port}/api/{path}", ["homehark", running.token.encode().hex()]
    connect(url, subprotocols=protocols, origin=running.url).close()
    with pytest.raises(InvalidStatus, match="401"):
        connect(url, subprotocols=["homehark", "00"], origin=running.url)
    with pytest.raises(InvalidStatus, match="403"):
        connect(url, subprotocols=protocols, origin="http://elsewhere.example")


def test_a_clips_name_cannot_leave_the_clips_folder(running):
    for name in ("../homehark.db", "../../homehark.yaml", "", "..", "a\0b"):
        assert running.api("clip", name=name).status_code == 400


@contextmanager
def ingress(running):
    """As Home Assistant's: it strips a prefix, and connects from an address of its own."""
    port, loop = free_port(), asyncio.new_event_loop()

    async def forward(request):
        url = f"{running.url}/{request.match_info['rest']}?{request.query_string}"
        headers = {
            name: request.headers[name] for name in ("Origin", "Sec-Fetch-Site") if name in request.headers
        }
        headers |= {"X-Forwarded-Host": request.host, "X-Ingress-Path": PREFIX}
        async with aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(local_addr=("127.0.0.2", 0))
        ) as session:
            if request.headers.get("Upgrade") != "websocket":
                async with session.request(
                    request.method, url, headers=headers, data=await request.read()
                ) as reply:
                    return web.Response(
                        body=await reply.read(), status=reply.status, content_type=reply.content_type
                    )
            near = web.WebSocketResponse(protocols=["homehark"])
            await near.prepare(request)
            async with session.ws_connect(url, headers=headers) as far:
                async for message in far:
                    await near.send_str(message.data)
            return near

    app = web.Application()
    app.router.add_route("*", PREFIX + "/{rest:.*}", forward)
    options = {"loop": loop, "handle_signals": False, "print": None, "shutdown_timeout": 0.1}
    thread = threading.Thread(target=lambda: web.run_app(app, host="127.0.0.1", port=port, **options))
    thread.start()
    wait_for(lambda: is_listening(port))

    def stop():
        raise web.GracefulExit

    try:
        yield f"http://127.0.0.1:{port}{PREFIX}/"
    finally:
        loop.call_soon_threadsafe(stop)
        thread.join()


def test_through_ingress_everything_works_under_its_prefix_with_no_token(page, running):
    with ingress(running) as url:
        page.goto(url)
        den = page.get_by_role("article", name=running.hostile)
        expect(den.get_by_text("Clear")).to_be_visible()
        den.get_by_role("switch").click()
        expect(den.get_by_text("Not listening")).to_be_visible()
        for name, shown in [
            ("History", "No incidents match"),
            ("Teach", "Nothing collected"),
            ("System", "Notify: running"),
        ]:
            page.get_by_role("link", name=name, exact=True).click()
            expect(page.get_by_text(shown).first).to_be_visible()
        assert (
            requests.get(f"{url}api/household", headers={"Origin": "http://elsewhere.example"}).status_code
            == 403
        )
        page.goto("about:blank")
