"""Sound scores to falls and cries. What is found does not depend on the order in which frames arrive."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean

from homehark_notify.detect import DEFAULT_SENSITIVITY, Detection
from homehark_shared.messages.envelope import RESEND_FOR_S, Kind
from homehark_shared.messages.sound import FRAME_EVERY_S, WINDOW_S, WINDOW_STARTS_S, SoundScores

CRY_FRAMES = 4
"""A cry is judged on this many frames in a row, a fall on one."""
IMPACT_S = 0.8
"""Where a fall's impact lies in the window that shows it best."""
KEPT_FRAMES = 2 * int(RESEND_FOR_S / FRAME_EVERY_S)
JITTER_S = 0.25
SURE = 0.999


def threshold(sensitivity: float) -> float:
    """0.9 at sensitivity 0, 0.5 at 50 and 0.1 at 100."""
    return (900 - 8 * min(max(sensitivity, 0), 100)) / 1000


class SoundDetector:
    """One room's recent frames."""

    def __init__(self) -> None:
        self._recent: dict[tuple[int, float], SoundScores] = {}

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
        if "cry" in least:
            for run in self._runs_with(scores):
                confidence = _pooled([score for frame in run for score in frame.scores["cry"]])
                if confidence >= least["cry"]:
                    found.append(_detection("cry", run, confidence))
        return found

    def _runs_with(self, scores: SoundScores) -> list[list[SoundScores]]:
        """The unbroken runs of frames that this one completes."""
        reach_s = (CRY_FRAMES - 1) * FRAME_EVERY_S + JITTER_S
        near = {
            round((at_s - scores.stamp.at_s) / FRAME_EVERY_S): frame
            for (boot, at_s), frame in self._recent.items()
            if abs(at_s - scores.stamp.at_s) < reach_s and boot == scores.stamp.boot and "cry" in frame.scores
        }
        runs = [range(first, first + CRY_FRAMES) for first in range(1 - CRY_FRAMES, 1)]
        return [[near[place] for place in run] for run in runs if all(place in near for place in run)]


def _pooled(scores: Sequence[float]) -> float:
    """The score at the mean of the log-odds, none of which may count for more than `SURE`."""
    tempered = (min(max(score, 1 - SURE), SURE) for score in scores)
    log_odds = fmean(math.log(score / (1 - score)) for score in tempered)
    return 1 / (1 + math.exp(-log_odds))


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
