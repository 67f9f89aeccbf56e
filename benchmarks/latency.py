"""How long a busy home takes from a message leaving capture to its outcome on the broker.

python -m benchmarks.latency CORPUS

Every frame is timed to its scores. A real incident then waits, on purpose, for the other rooms, so the way on
to a stored and published state is timed with drills, whose probes pass through the same queues as frames.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np

from benchmarks.home import running_home
from homehark_shared.messages.envelope import Probe
from homehark_shared.messages.sound import SoundScores
from homehark_shared.seal import Seal

WARM_UP_S = 10
DRILL_EVERY_S = 0.25
INTO_BURST_S = 0.004
"""A drill is asked for this long after a beat, when the workers have the most to do."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--rooms", type=int, default=64)
    parser.add_argument("--seconds", type=float, default=60)
    options = parser.parse_args()
    topics = ["homehark/mesh/scores/#", "homehark/mesh/probes/scores/#", "homehark/out/room/+/state"]
    with running_home(options.corpus, options.rooms, "busy", "AAC") as home:
        time.sleep(WARM_UP_S)
        with home.broker.client(*topics) as client:
            for drill in range(int(options.seconds / DRILL_EVERY_S)):
                room = f"room{drill % options.rooms}"
                time.sleep(DRILL_EVERY_S - time.monotonic() % DRILL_EVERY_S + INTO_BURST_S)
                client.publish(f"homehark/set/room/{room}/test", "")
                time.sleep(DRILL_EVERY_S * 3 / 4)
                if incident := client.latest(f"homehark/out/room/{room}/state").get("fall_incident"):
                    client.publish("homehark/set/home/im_ok", incident["id"])
        seal = Seal(bytes.fromhex(home.mesh.key))
    frames_s, drills_s, drilled_s = [], [], {}
    for message in client.messages:
        if "/mesh/" in message.topic:
            opened = seal.open(message.topic, message.payload, SoundScores | Probe)
            if isinstance(opened, SoundScores):
                frames_s.append(message.timestamp - opened.stamp.sent_s)
            elif opened.drill:
                drilled_s[opened.stamp.source] = opened.stamp.sent_s
        elif (room := message.topic.split("/")[-2]) in drilled_s and json.loads(message.payload)["fall"]:
            drills_s.append(message.timestamp - drilled_s.pop(room))
    print("| From capture to | Count | Median, ms | 99th percentile | Longest |\n|---|---|---|---|---|")
    for name, taken_s in [("A frame's scores", frames_s), ("A drill's state", drills_s)]:
        figures = " | ".join(f"{1000 * one:.0f}" for one in np.percentile(taken_s, [50, 99, 100]))
        print(f"| {name} | {len(taken_s)} | {figures} |")


if __name__ == "__main__":
    main()
