"""`train cheffena` and `evaluate cheffena`: falls by a spectrogram and a small network."""

from homehark.papers import commands

train, evaluate = commands(
    "cheffena",
    "Cheffena's fall detector",
    data="A folder per label (fall, other), or a CSV of path, label and group.",
    paper="Print the paper's 16 cells instead, from whole clips.",
)
