"""The room protocol's scenes: clips placed in a room, the same way each time."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy import signal

from homehark_shared.arrays import Floats
from homehark_shared.messages.envelope import Kind
from homehark_shared.messages.sound import RATE_HZ
from homehark_training.sound.dataset import Clip
from homehark_training.sound.microphones import MICROPHONES
from homehark_training.sound.rooms import at_level, imagined_response, noise, through

EVERYDAY = "everyday"
AROUND_S = 6
TONE_DBFS = -60
BROADCAST = {"speech", "music", "jazz", "blues", "electronic"}
"""The details of clips that stand in for a TV."""
RECORDING_S = 10
"""A longer clip of a fall brings its own room, and is played as it is."""
STREAM_CLIPS = 50


@dataclass(frozen=True)
class Part:
    clip: Clip
    start_s: float
    end_s: float


@dataclass(frozen=True, kw_only=True)
class Scene:
    condition: str
    kind: Kind | None
    """What should be found; None where every event is false."""
    parts: list[Part]
    samples: Floats
    onset_s: float = 0.0
    """When the cry starts or the body lands."""


def measured_responses(data: Path) -> list[Floats]:
    """The impulse responses in a corpus's `rooms` folder, if it has one."""
    folders = [data / "rooms", data.parent / "rooms", data.parent.parent / "rooms"]
    paths = next((found for folder in folders if (found := sorted(folder.glob("*.flac")))), [])
    return [Clip(path=path, label="", group="").read() for path in paths]


def imagined_responses() -> list[Floats]:
    """For clips that come with no measured ones."""
    return [imagined_response(np.random.default_rng(room)) for room in range(6)]


def scenes(
    clips: Sequence[Clip], responses: Sequence[Floats] = (), *, seed: int = 0, robustness: bool = False
) -> Iterator[Scene]:
    """Every scene that these clips allow. `robustness` adds paired scenes with poor microphones or noise."""
    responses = responses or imagined_responses()
    others = [clip for clip in clips if clip.label not in ("fall", "cry", "unverified")]
    broadcast = [clip for clip in others if clip.detail in BROADCAST]
    for clip in clips:
        rng = np.random.default_rng([seed, zlib.crc32(clip.path.name.encode())])
        if clip.label == "cry":
            near, far, *over_tv = _cry_scenes(clip, responses, broadcast, rng)
            yield from (near, far, *over_tv)
            if robustness:
                yield from (*_through_microphones(near), *_through_microphones(far))
                yield from (_beside_machine(near, under_db, rng) for under_db in (10, 0))
        elif clip.label == "fall":
            fall = _fall_scene(clip, rng)
            yield fall
            if robustness and fall.condition == "fall":
                yield from _through_microphones(fall)
    rng = np.random.default_rng(seed)
    others = [others[index] for index in rng.permutation(len(others))]
    for first in range(0, len(others), STREAM_CLIPS):
        everyday = _everyday_scene(others[first : first + STREAM_CLIPS], responses, rng)
        yield everyday
        if robustness:
            yield replace(
                everyday, condition=f"{EVERYDAY}, G.711", samples=MICROPHONES["G.711"](everyday.samples)
            )


def _cry_scenes(
    clip: Clip, responses: Sequence[Floats], broadcast: Sequence[Clip], rng: np.random.Generator
) -> Iterator[Scene]:
    cry = clip.read()
    onset_s = _onset_s(cry, 0.1)
    yield _in_room("cry near", "cry", clip, at_level(cry, rng.uniform(-28, -18)), onset_s, rng)
    far = through(cry, responses[int(rng.integers(len(responses)))])
    yield _in_room("cry far", "cry", clip, at_level(far, rng.uniform(-42, -30)), onset_s, rng)
    if broadcast:
        tv = np.resize(broadcast[int(rng.integers(len(broadcast)))].read(), len(far))
        yield _in_room("cry over TV", "cry", clip, at_level(far, -28) + at_level(tv, -33), onset_s, rng)


def _fall_scene(clip: Clip, rng: np.random.Generator) -> Scene:
    fall = clip.read()
    # A body lands with more bass than the talk and clatter around it.
    onset_s, seconds = _onset_s(signal.lfilter([1], [1, -0.95], fall), 1), len(fall) / RATE_HZ
    if seconds > RECORDING_S:
        parts = [Part(clip, 0, seconds)]
        return Scene(condition="fall as recorded", kind="fall", parts=parts, samples=fall, onset_s=onset_s)
    return _in_room("fall", "fall", clip, at_level(fall, rng.uniform(-40, -18)), onset_s, rng)


def _everyday_scene(clips: Sequence[Clip], responses: Sequence[Floats], rng: np.random.Generator) -> Scene:
    sounds, parts, at_s = [], [], float(AROUND_S)
    for clip in clips:
        sound = clip.read()
        if rng.random() < 0.5:
            sound = through(sound, responses[int(rng.integers(len(responses)))])[: len(sound) + RATE_HZ // 2]
        sounds.append(np.pad(at_level(sound, rng.uniform(-40, -18)), (0, RATE_HZ)))
        parts.append(Part(clip, at_s, at_s + len(sound) / RATE_HZ))
        at_s = parts[-1].end_s + 1
    samples = over_tone(np.concatenate(sounds), AROUND_S, rng)
    return Scene(condition=EVERYDAY, kind=None, parts=parts, samples=samples)


def _in_room(
    condition: str, kind: Kind, clip: Clip, sound: Floats, onset_s: float, rng: np.random.Generator
) -> Scene:
    # Events do not wait for the start of a frame.
    start_s = AROUND_S + rng.random()
    return Scene(
        condition=condition,
        kind=kind,
        parts=[Part(clip, start_s, start_s + len(sound) / RATE_HZ)],
        samples=over_tone(sound, start_s, rng),
        onset_s=start_s + onset_s,
    )


def over_tone(sound: Floats, start_s: float, rng: np.random.Generator) -> Floats:
    samples = np.pad(sound, (int(start_s * RATE_HZ), AROUND_S * RATE_HZ))
    return samples + noise(len(samples), TONE_DBFS, rng, pole=0.9)


def _onset_s(sound: Floats, share: float) -> float:
    """When a twentieth of a second first has this share of the loudest one's power."""
    power = np.add.reduceat(np.square(sound), np.arange(0, len(sound), RATE_HZ // 20))
    return float(np.argmax(power >= share * power.max())) / 20


def _through_microphones(scene: Scene) -> Iterator[Scene]:
    for name, microphone in MICROPHONES.items():
        yield replace(scene, condition=f"{scene.condition}, {name}", samples=microphone(scene.samples))


def _beside_machine(scene: Scene, under_db: int, rng: np.random.Generator) -> Scene:
    level_dbfs = 20 * np.log10(np.abs(scene.samples).max() / np.abs(at_level(scene.samples, 0)).max())
    hiss = noise(len(scene.samples), level_dbfs - under_db, rng)
    condition = f"{scene.condition}, white noise {under_db} dB under"
    return replace(scene, condition=condition, samples=scene.samples + hiss)
