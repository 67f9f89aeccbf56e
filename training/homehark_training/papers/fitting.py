"""Each paper's method, fitted on the windows that the gate lets through."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np

from homehark_classify.sound import droghini, infant_cry
from homehark_classify.sound.fitted import Part
from homehark_shared.messages.envelope import Kind
from homehark_shared.messages.sound import Method
from homehark_training.papers.classifiers import fit_perceptron
from homehark_training.papers.hearing import Hearing, Margins, hear, windows_of
from homehark_training.papers.novelty import fit_background, fit_ordinary
from homehark_training.papers.staging import Share
from homehark_training.papers.svc import fit_svc, select

FALL_PLAYINGS = 4
"""Each at another level and place in the frame."""
GAUSSIANS, NU, SHARPNESS, TEMPLATES = 4, 0.3, 16, 1000


@dataclass(frozen=True)
class Fitted:
    parts: list[Part]
    margins: Margins
    summary: str


def fit_cheffena(first: Share, second: Share, seed: int) -> Fitted:
    both = first + second
    playings = (_heard(both.only("fall"), "fall", "cheffena", seed + turn) for turn in range(FALL_PLAYINGS))
    falls = windows_of(chain.from_iterable(playings), 10_000, seed)
    others = windows_of(_heard(both.only("other"), "fall", "cheffena", seed), 30_000, seed)
    labels = np.repeat([True, False], [len(falls), len(others)])
    perceptron = fit_perceptron(np.vstack([falls, others]), labels, seed, steps=300, decay=20)
    return Fitted(
        [perceptron], perceptron.margins, "Falls, by a spectrogram and ten hidden units (Cheffena 2015)."
    )


def fit_droghini(first: Share, second: Share, seed: int) -> Fitted:
    """The first share defines the ordinary. The oddest sounds of the second stand for marked false alarms."""
    ordinary = windows_of(_heard(first, "fall", "droghini", seed), 2000, seed)
    background = fit_background(ordinary, GAUSSIANS, seed)
    machine = fit_ordinary(background.supervectors(ordinary), NU, SHARPNESS)
    later = background.supervectors(windows_of(_heard(second, "fall", "droghini", seed), 2000, seed))
    decisions = machine.decide(later)[:, 0]
    templates = droghini.Templates(later[decisions.argsort()[: np.clip(np.sum(decisions < 0), 1, TEMPLATES)]])
    return Fitted(
        [background, machine, templates],
        droghini.Cascade(background, machine, templates).margins,
        "Falls, as sounds unlike the ordinary and unlike known false alarms (Droghini et al. 2017).",
    )


def fit_infant_cry(first: Share, second: Share, seed: int) -> Fitted:
    """SFFS fits on one share and scores on the other, so that no baby is on both sides."""
    blocks = [
        (windows_of(_heard(share.only(label), "cry", "infant_cry", seed), most, seed), label, side)
        for side, share in enumerate((first, second))
        for label, most in (("cry", 1500), ("other", 4000))
    ]
    vectors = np.vstack([windows for windows, _, _ in blocks])
    labels, sides = np.repeat([block[1:] for block in blocks], [len(block[0]) for block in blocks], axis=0).T
    some = slice(None, None, 1 + len(vectors) // 2500)
    features = select(vectors[some], labels[some], sides[some])
    svc = fit_svc(vectors, labels, features)
    return Fitted([svc], partial(infant_cry.margins, svc), f"Crying, by an SVC on {', '.join(features)}.")


def _heard(share: Share, kind: Kind, method: Method, seed: int) -> Iterator[Hearing]:
    return hear(share.scenes(f"Learning from {share.clips[0].label} clips", seed), kind, method)
