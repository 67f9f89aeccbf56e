"""What overload costs: of the falls and cries found with time to spare, how many are found without, and when.

python -m benchmarks.overload CORPUS
"""

import argparse
import logging
import tempfile
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.home import everyday_sound
from homehark_capture.outbox import SoundOutbox
from homehark_notify.detect.sound import SoundDetector
from homehark_shared.arrays import Floats
from homehark_shared.messages.sound import RATE_HZ, SoundScores
from homehark_shared.seal import Seal
from homehark_training.sound.dataset import find_clips
from homehark_training.sound.rooms import at_level
from tests.rigs.simulation import KEY, SimulatedHome

ROOMS = {f"room_{n}": "fall" if n < 5 else "cry" for n in range(8)}
LENGTH_S, EVERY_S, EVENT_S = 780, 35, 8

Event = tuple[str, int]
"""A room, and the second at which it was planted there."""


def scenes(corpus: Path) -> tuple[dict[str, Floats], list[Event]]:
    """Everyday sound without a break, and falls or cries on top that are, on average, no louder."""
    random, clips = np.random.default_rng(0), find_clips(corpus)
    labelled = {label: [one for one in clips if one.label == label] for label in ("fall", "cry")}
    sounds, events = {}, []
    for number, (room, kind) in enumerate(ROOMS.items()):
        sounds[room] = everyday_sound(corpus, "busy", LENGTH_S, number)
        for at_s in range(40 + 4 * number, LENGTH_S - 100, EVERY_S):
            event = at_level(
                random.choice(labelled[kind]).read()[: EVENT_S * RATE_HZ], random.uniform(-40, -18)
            )
            sounds[room][at_s * RATE_HZ :][: len(event)] += event
            events.append((room, at_s))
    return sounds, events


def found_s(sounds: dict[str, Floats], events: list[Event], capacity: float) -> dict[Event, float]:
    """When each event was detected, by a classify that can score this share of the sound."""
    detectors, found = {room: SoundDetector() for room in ROOMS}, {}
    with tempfile.TemporaryDirectory() as folder, SimulatedHome(Path(folder), sounds) as home:

        def detect(topic: str, payload: bytes) -> None:
            scores = Seal(KEY).open(topic, payload, SoundScores)
            for one in detectors[scores.stamp.source].push(scores, {}):
                for room, at_s in events:
                    if (room, ROOMS[room]) == (
                        scores.stamp.source,
                        one.kind,
                    ) and -1 < one.start_s - at_s < EVENT_S:
                        found.setdefault((room, at_s), home.now_s)

        home.watchers["+/mesh/scores/sound/+"] = detect
        home.links["classify"].frame_cost_s = 1 / (len(ROOMS) * capacity)
        home.wait(LENGTH_S)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    logging.disable()
    sounds, events = scenes(parser.parse_args().corpus)
    unhurried = found_s(sounds, events, np.inf)
    print("| Sound that can be scored | What goes first | Falls | Cries | Later by: median / longest, s |")
    print("|---" * 5 + "|")
    newest_first = patch.object(SoundOutbox, "_worth", lambda _, seq: seq)
    for capacity in 0.75, 0.5, 0.25:
        for name, order in ("Thuds and cries", nullcontext()), ("The newest, to compare", newest_first):
            with order:
                found = found_s(sounds, events, capacity)
            cells = [f"{capacity:.0%}", name]
            for kind in "fall", "cry":
                expected = [event for event in unhurried if ROOMS[event[0]] == kind]
                cells.append(f"{sum(event in found for event in expected)} of {len(expected)}")
            delays_s = [found[event] - at_s for event, at_s in unhurried.items() if event in found]
            print(f"| {' | '.join(cells)} | {np.median(delays_s):.0f} / {max(delays_s):.0f} |", flush=True)


if __name__ == "__main__":
    main()
