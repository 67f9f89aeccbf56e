"""`accuracy.py CORPUS YAMNET`: YAMNet on the very scenes that the shipped network's card was scored on.

YAMNet runs at Frigate's most sensitive setting: blocks that do not overlap, no gate, a score over 0.5.
"""

import sys
from pathlib import Path

import numpy as np

from homehark_classify.store import SHIPPED, read_card
from homehark_notify.detect import Detection
from homehark_shared.arrays import Pcm
from homehark_shared.messages.envelope import Kind
from homehark_shared.messages.sound import RATE_HZ
from homehark_training.sound import protocol, yamnet
from homehark_training.sound.dataset import find_clips
from homehark_training.sound.network.scoring import in_folds
from homehark_training.sound.progress import watched
from homehark_training.sound.scenes import measured_responses, scenes

THUD = 454
CLASSES: dict[Kind, list[int]] = {"cry": [yamnet.CRYING, yamnet.BABY_CRY], "fall": [THUD]}


def main(corpus: Path, model: Path) -> None:
    peer, block_s = yamnet.Yamnet(model), yamnet.BLOCK / RATE_HZ

    def listen(samples: Pcm) -> list[protocol.Alert]:
        return [
            protocol.Alert(
                Detection(kind=kind, start_s=end_s - block_s, end_s=end_s, confidence=score), end_s
            )
            for block, scores in enumerate(peer.scores(samples / np.float32(32768)), 1)
            for kind, classes in CLASSES.items()
            for end_s, score in [(block * block_s, float(scores[classes].max()))]
            if score > 0.5
        ]

    responses = measured_responses(corpus)
    played = (scene for fold in in_folds(find_clips(corpus)) for scene in scenes(fold, responses))
    ours = read_card(SHIPPED / "network").scores
    for condition, result in protocol.figures(
        protocol.play(watched(played, "Playing scenes"), listen)
    ).items():
        print(f"{condition}\n  homehark  {ours[condition]}\n  YAMNet    {result}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
