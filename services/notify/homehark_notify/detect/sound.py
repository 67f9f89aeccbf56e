"""Sound scores to falls and cries. What is found does not depend on the order in which frames arrive."""

import math
from collections.abc import Iterator, Mapping, Sequence

from homehark_notify.detect import DEFAULT_SENSITIVITY, Detection
from homehark_shared.messages.envelope import RESEND_FOR_S, Kind
from homehark_shared.messages.sound import FRAME_EVERY_S, WINDOW_S, WINDOW_STARTS_S, SoundScores

CRY_RUNS = {3: -1.5, 7: 1.5}
"""Frames in a row, and what their mean log-odds gain: a plain cry is told soon, a doubtful one later."""
PAPER_CRY_RUNS = {4: 0.0}
CRY_FRAMES = max(CRY_RUNS)
IMPACT_S = 0.8
"""Where a fall's impact lies in the window that shows it best."""
KEPT_FRAMES = 2 * int(RESEND_FOR_S / FRAME_EVERY_S)
JITTER_S = 0.25
SURE = 0.999
FAINTEST_CRY = 0.02
"""No run whose every window scores less is a cry, at any sensitivity."""
REACH_S = (CRY_FRAMES - 1) * FRAME_EVERY_S + JITTER_S


def threshold(sensitivity: float) -> float:
    """0.9 at sensitivity 0, 0.5 at 50 and 0.1 at 100."""
    return (900 - 8 * min(max(sensitivity, 0), 100)) / 1000


class SoundDetector:
    """One room's recent frames."""

    def __init__(self) -> None:
        self._recent: dict[tuple[int, float], SoundScores] = {}
        self._latest_cry_s = -math.inf
        """The latest frame that might be part of a cry. Most sound is far from any, and needs no search."""

    def push(self, scores: SoundScores, sensitivity: Mapping[Kind, float]) -> list[Detection]:
        key = scores.stamp.boot, scores.stamp.at_s
        if key in self._recent:
            return []
        self._recent[key] = scores
        if len(self._recent) > KEPT_FRAMES:
            del self._recent[next(iter(self._recent))]
        least = {kind: threshold(sensitivity.get(kind, DEFAULT_SENSITIVITY)) for kind in scores.scores}
        found = []
        if "fall" in least and (confidence := max(scores.scores["fall"])) >= least["fall"]:
            found.append(_detection("fall", [scores], confidence))
        if max(scores.scores.get("cry", [0])) >= FAINTEST_CRY:
            self._latest_cry_s = max(self._latest_cry_s, scores.stamp.at_s)
        if "cry" in least and scores.stamp.at_s < self._latest_cry_s + REACH_S:
            for run, log_odds in self._runs_with(scores):
                if (confidence := 1 / (1 + math.exp(-log_odds))) >= least["cry"]:
                    found.append(_detection("cry", run, confidence))
        return found

    def _runs_with(self, scores: SoundScores) -> Iterator[tuple[list[SoundScores], float]]:
        """The unbroken runs of frames that this one completes, each with its log-odds of being a cry."""
        own_boot, own_s = scores.stamp.boot, scores.stamp.at_s
        near = {
            round((at_s - own_s) / FRAME_EVERY_S): frame
            for (boot, at_s), frame in self._recent.items()
            if abs(at_s - own_s) < REACH_S and boot == own_boot and "cry" in frame.scores
        }
        log_odds = {place: _log_odds(frame.scores["cry"]) for place, frame in near.items()}
        for length, gain in (CRY_RUNS if scores.detectors["cry"] == "network" else PAPER_CRY_RUNS).items():
            for run in (range(first, first + length) for first in range(1 - length, 1)):
                if all(place in near for place in run):
                    yield [near[place] for place in run], sum(map(log_odds.__getitem__, run)) / length + gain


def _log_odds(scores: Sequence[float]) -> float:
    """The mean over a frame's windows, none of which may count for more than `SURE`."""
    tempered = [min(max(score, 1 - SURE), SURE) for score in scores]
    return sum(math.log(score / (1 - score)) for score in tempered) / len(tempered)


def _detection(kind: Kind, frames: Sequence[SoundScores], confidence: float) -> Detection:
    windows = [(score, frame, index) for frame in frames for index, score in enumerate(frame.scores[kind])]
    top, best, best_index = max(windows, key=lambda window: window[0])
    starts_s = [
        frame.stamp.at_s + WINDOW_STARTS_S[index] for score, frame, index in windows if score >= top / 2
    ]
    if kind == "fall":
        start_s = best.stamp.at_s + WINDOW_STARTS_S[best_index] + IMPACT_S
        end_s = start_s + 1
    else:
        start_s, end_s = starts_s[0] + WINDOW_S / 2, starts_s[-1] + WINDOW_S * 3 / 4
    return Detection(
        kind=kind,
        start_s=start_s,
        end_s=end_s,
        confidence=confidence,
        frame_s=best.stamp.at_s,
        above_floor_db=best.level_dbfs - best.floor_dbfs,
        embedding=None if best.embeddings is None else best.embeddings[best_index],
    )
