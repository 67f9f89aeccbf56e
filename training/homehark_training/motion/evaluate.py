"""Trials to the figures of docs/wearables.md, from the sets' own labels only."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from homehark_shared.arrays import Array
from homehark_shared.messages.activity import ACTIVITIES, STEP_S
from homehark_training.intervals import share
from homehark_training.motion.takes import SYNONYMS, UNKNOWN
from homehark_training.motion.trials import BASIC, ROTATED, SHIPPED, UNSEEN_SET, WEAKENED, Trial

Table = dict[str, dict[str, str]]
"""Cells by row and column."""

_LASTING = ACTIVITIES[:5]
_EVERYDAY = ("wisdm", "hapt", "motionsense")
_JUMPS = ("D19", "Hopping")
_CONDITIONS = {
    SHIPPED: "as recorded",
    ROTATED: ROTATED,
    BASIC: BASIC,
    WEAKENED: WEAKENED,
    UNSEEN_SET: UNSEEN_SET,
}


def tables(trials: Mapping[str, Sequence[Trial]]) -> dict[str, Table]:
    waist = {name: [trial for trial in some if trial.placement == "waist"] for name, some in trials.items()}
    estimators = [name for name in trials if name not in _CONDITIONS] + [SHIPPED]
    return {
        "Falls, by recording": _falls(trials),
        "False falls in everyday recordings": _everyday(trials[SHIPPED]),
        "Labelled time that is right": _time(trials),
        "The seven activities at the waist": _seven(waist[SHIPPED]),
        "Estimators at the waist: recall / precision, %": {name: _brief(waist[name]) for name in estimators},
    }


def _share(count: int, total: int) -> str:
    return share(count, total, decimals=1) if total else "none"


def _seconds(steps: int, total: int) -> str:
    """With no interval, as neighbouring steps are not independent."""
    return f"{steps / total:.1%} of {total * STEP_S:.0f} s" if total else "none"


def _fall_count(trial: Trial) -> int:
    return sum(event.kind == "fall" for event in trial.events)


def _falls(trials: Mapping[str, Sequence[Trial]]) -> Table:
    staged = {trial.recording.set for trial in trials[SHIPPED] if trial.recording.label == "fall"}
    groups = defaultdict(list)
    for name, condition in _CONDITIONS.items():
        for trial in trials.get(name, []):
            if trial.recording.set in staged:
                groups[f"{trial.placement}, {condition}"].append(trial)
    table = {}
    for row in sorted(groups, key=lambda row: row.split(",")[0]):
        falls = [_fall_count(trial) for trial in groups[row] if trial.recording.label == "fall"]
        others = [_fall_count(trial) for trial in groups[row] if trial.recording.label != "fall"]
        table[row] = {
            "Found": _share(sum(map(bool, falls)), len(falls)),
            "Twice": str(sum(count > 1 for count in falls)),
            "False": _share(sum(map(bool, others)), len(others)),
        }
    return table


def _everyday(trials: Sequence[Trial]) -> Table:
    table = {}
    for name in (*_EVERYDAY, "dsa"):
        if some := [trial for trial in trials if trial.recording.set == name]:
            hours = sum(np.ptp(trial.recording.samples.time_s) for trial in some) / 3600
            table[name] = {"Sensor hours": f"{hours:.1f}", "False falls": str(sum(map(_fall_count, some)))}
    return table


def _timed(trial: Trial) -> bool:
    """umafall's walks and runs begin and end with standing that is not marked, so they cannot be timed."""
    recording = trial.recording
    return (
        recording.set != "umafall"
        and recording.label != "fall"
        and (bool(recording.segments) or recording.label in SYNONYMS)
    )


def _confusion(trials: Sequence[Trial]) -> Array:
    """Steps by true activity and reported one; the last column is no answer."""
    counts = np.zeros((len(ACTIVITIES), len(ACTIVITIES) + 1), int)
    for trial in filter(_timed, trials):
        recording = trial.recording
        time_s = np.arange(STEP_S / 2, np.ptp(recording.samples.time_s), STEP_S)
        truth, answer = np.full((2, len(time_s)), UNKNOWN)
        for start_s, end_s, label in recording.segments or [(0, np.inf, recording.label)]:
            if label in SYNONYMS:
                truth[(time_s >= start_s) & (time_s < end_s)] = ACTIVITIES.index(SYNONYMS[label])
        for event in trial.events:
            if event.kind == "activity":
                answer[(time_s >= event.start_s) & (time_s < event.end_s)] = ACTIVITIES.index(
                    event.details["label"]
                )
        np.add.at(counts, (truth[truth != UNKNOWN], answer[truth != UNKNOWN]), 1)
    return counts


def _time(trials: Mapping[str, Sequence[Trial]]) -> Table:
    """Postures, gaits and sustained jumping; the changes between them are not scored."""
    table: Table = defaultdict(dict)
    for name in (SHIPPED, ROTATED, BASIC):
        groups = defaultdict(list)
        for trial in filter(_timed, trials.get(name, [])):
            groups[f"{trial.recording.set}, {trial.placement}"].append(trial)
        for row, some in sorted(groups.items()):
            counts = _confusion(some)[: ACTIVITIES.index("falling")]
            table[row][_CONDITIONS[name]] = _seconds(np.trace(counts), counts.sum())
    return dict(table)


def _tallies(trials: Sequence[Trial]) -> dict[str, tuple[int, int, int]]:
    """Right, true and reported: steps for the lasting activities, and recordings for jumping and falling."""
    counts = _confusion(trials)[: len(_LASTING)]
    tallies = {name: (counts[i, i], counts[i].sum(), counts[:, i].sum()) for i, name in enumerate(_LASTING)}
    for name in ("jumping", "falling"):
        true = np.array(
            [
                t.recording.detail in _JUMPS if name == "jumping" else t.recording.label == "fall"
                for t in trials
            ],
            bool,
        )
        said = np.array([any(event.details.get("label") == name for event in t.events) for t in trials], bool)
        tallies[name] = ((true & said).sum(), true.sum(), said.sum())
    return tallies


def _seven(trials: Sequence[Trial]) -> Table:
    table = {}
    for name, (right, true, said) in _tallies(trials).items():
        cell = _seconds if name in _LASTING else _share
        table[name] = {"Recall": cell(right, true), "Precision": cell(right, said)}
    return table


def _brief(trials: Sequence[Trial]) -> dict[str, str]:
    rates = {
        name: (100 * right / max(true, 1), 100 * right / max(said, 1))
        for name, (right, true, said) in _tallies(trials).items()
    }
    cells = {
        name.capitalize(): f"{recall:.0f}/{precision:.0f}" for name, (recall, precision) in rates.items()
    }
    f1 = np.mean(
        [2 * recall * precision / max(recall + precision, 1) for recall, precision in rates.values()]
    )
    return cells | {"F1": f"{f1:.1f}"}
