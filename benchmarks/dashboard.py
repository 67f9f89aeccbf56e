"""How the dashboard answers as the history grows, and whether its heavy work delays an alarm.

python -m benchmarks.dashboard
"""

import io
import statistics
import threading
import time
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np
import requests
from rich.console import Console
from rich.table import Table

from homehark.demo import signals
from homehark_notify.incidents.incident import Incident
from homehark_notify.storage.database import Database
from homehark_shared.arrays import to_pcm
from tests.rigs.broker import Client
from tests.rigs.devices import wav
from tests.rigs.mesh import Mesh
from tests.rigs.processes import free_port, is_listening, wait_for
from tests.rigs.rooms import MqttMicrophone

ROOMS = 50
TOKEN = "a-token-for-the-benchmark"
ROUNDS = 40
DRILLS = 30


def fill(folder, count):
    """A year of incidents that ended three days ago."""
    database, end = Database(folder), datetime.now(UTC) - timedelta(days=3)
    table = database.table("incidents", Incident)
    for number in range(count):
        at, room = end - timedelta(days=365 * number / count), f"room_{number % ROOMS}"
        incident = Incident(
            id=f"{at:%Y%m%d-%H%M%S}-000000",
            kind=("cry", "cry", "fall")[number % 3],
            stage="false_alarm",
            started_at=at,
            start_s=at.timestamp(),
            end_s=at.timestamp(),
            moved_s=at.timestamp(),
            room=room,
            heard={room: 30.0},
            history=[(at, "started"), (at, "someone dismissed it")],
        )
        table.put(incident.id, incident)
        table.archive(incident.id)
    database.save()
    database.close()
    return f"{end:%F}"


def start(stack, count):
    folder, broker_port, port = Path(stack.enter_context(TemporaryDirectory())), free_port(), free_port()
    config = {
        "mqtt": {"port": broker_port},
        "dashboard": {"port": port, "token": TOKEN},
        "rooms": [{"name": f"Room {number}", "source": "mqtt"} for number in range(ROOMS)],
    }
    mesh = Mesh(folder, config)
    day = fill(mesh.data_dir, count)
    stack.callback(mesh.start("run")["run"].kill)
    client = stack.enter_context(Client(broker_port, ["homehark/out/home/event", "homehark/status"]))
    wait_for(lambda: is_listening(port) and b"online" in client.payloads("homehark/status"))
    session = requests.Session()
    session.headers["Authorization"] = f"Bearer {TOKEN}"
    return SimpleNamespace(
        mesh=mesh, client=client, session=session, api=f"http://127.0.0.1:{port}/api", day=day
    )


def page_ms(home, paths):
    started_s = time.perf_counter()
    for path in paths:
        home.session.get(f"{home.api}/{path.format(day=home.day)}").raise_for_status()
    return 1000 * (time.perf_counter() - started_s)


def drill_ms(home):
    """From the command, through all four services and the database, to the event on the broker."""
    topic, delays = "homehark/out/home/event", []
    for _ in range(DRILLS):
        before, started_s = len(home.client.payloads(topic)), time.monotonic()
        home.client.publish("homehark/set/room/room_0/test", "")
        wait_for(lambda before=before: len(home.client.payloads(topic)) > before)
        delays.append(1000 * (home.client.messages[-1].timestamp - started_s))
        home.client.publish("homehark/set/home/dismiss", "")
        wait_for(lambda before=before: len(home.client.payloads(topic)) > before + 1)
        time.sleep(0.15)
    return f"{statistics.median(delays):.0f}", f"{max(delays):.0f}"


def drill_ms_during(home, work):
    done = threading.Event()

    def keep_working():
        while not done.is_set():
            work()

    worker = threading.Thread(target=keep_working)
    worker.start()
    try:
        return drill_ms(home)
    finally:
        done.set()
        worker.join()


def main():
    pages = {
        "Home": ["household", "open", "days"],
        "History": ["days", "incidents?limit=25"],
        "History, one room's falls": ["days?room=room_1", "incidents?limit=25&room=room_1&kind=fall"],
        "History, one day": ["days", "incidents?limit=25&day={day}"],
        "Teach": ["incidents?limit=50", "templates", "training"],
        "System": ["system"],
    }
    with ExitStack() as stack:
        small, large = start(stack, 100), start(stack, 100_000)
        table = Table("Median ms for a page's data", "100 incidents", "100,000", "Ratio")
        for name, paths in pages.items():
            few, many = np.median(
                [[page_ms(home, paths) for home in (small, large)] for _ in range(ROUNDS)], axis=0
            )
            table.add_row(name, f"{few:.1f}", f"{many:.1f}", f"{many / few:.2f}")
        Console().print(table)

        small.mesh["run"].kill()
        stack.enter_context(MqttMicrophone(large.client, "homehark/in/room_0/sound"))
        rng = np.random.default_rng(0)
        recording = wav(np.tile(to_pcm(signals.cry(10, rng)), 180))
        for number in range(40):
            label, sound = (
                ("cry", signals.cry(9, rng))
                if number % 2
                else ("other", signals.room_tone(160_000, rng) * 50)
            )
            clip = large.mesh.data_dir / f"labelled/sounds/{label}/day{number // 8}/{number}.wav"
            clip.parent.mkdir(parents=True, exist_ok=True)
            clip.write_bytes(wav(to_pcm(sound)))

        def upload():
            large.session.post(f"{large.api}/analyze?name=a.wav", io.BytesIO(recording)).raise_for_status()

        def train():
            large.session.post(f"{large.api}/training/network/train").raise_for_status()
            wait_for(
                lambda: not large.session.get(f"{large.api}/training").json()["network"]["running"],
                timeout_s=900,
            )
            assert not large.session.get(f"{large.api}/training").json()["network"]["error"]

        time.sleep(2)
        table = Table("A drill's ms from command to event", "Median", "Worst")
        table.add_row("idle", *drill_ms(large))
        table.add_row("while 30 minutes are uploaded and analysed", *drill_ms_during(large, upload))
        table.add_row("while training", *drill_ms_during(large, train))
        table.add_row("while exporting", *drill_ms_during(large, lambda: page_ms(large, ["history.csv"])))
        Console().print(table)


if __name__ == "__main__":
    main()
