import asyncio

from homehark_shared.bus import Bus, Received
from homehark_shared.config.connections import Mqtt
from homehark_shared.messages.envelope import Settings
from homehark_shared.seal import Seal
from tests.rigs.broker import Mosquitto
from tests.rigs.devices import until

SEAL = Seal(bytes(32))


def numbered(serial):
    return Settings(ticket=0, listening=True, serial=serial)


async def test_messages_that_arrive_together_are_one_burst_and_a_bad_one_costs_only_itself():
    bus, bursts = Bus(Mqtt(), SEAL, "test"), []

    def handle(burst):
        bursts.append([1 / message.serial for message in burst])

    bus.on_burst("a", Settings, handle)
    for serials in ([1, 2], [4, 0, 5]):
        for serial in serials:
            bus._hear(Received("a", SEAL.close("a", numbered(serial)), False))
        await asyncio.sleep(0)
    assert bursts == [[1, 0.5], [0.25], [0.2]]
    assert bus.counts["failed"] == 1


async def test_a_flood_comes_back_from_the_broker_whole_and_in_order_and_leaving_tells_the_will(tmp_path):
    with Mosquitto(tmp_path) as broker, broker.client("status") as client:
        bus, heard = Bus(Mqtt(**broker.settings()), SEAL, "test", status_topic="status"), []
        bus.on_burst("a", Settings, heard.extend)
        bus.on_connect(lambda: [bus.send("a", numbered(serial)) for serial in range(500)])
        running = asyncio.create_task(bus.run())
        await until(lambda: len(heard) == 500)
        running.cancel()
        await asyncio.wait([running])
        await until(lambda: client.payloads("status") == [b"offline"])
    assert [message.serial for message in heard] == list(range(500))
    assert running.cancelled()
