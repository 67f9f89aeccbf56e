"""`train infant-cry` and `evaluate infant-cry`: crying by chosen features and an SVC."""

from homehark.papers import commands

train, evaluate = commands(
    "infant_cry",
    "the infant-cry paper's detector of crying",
    data="A folder per label (cry, other), or a CSV of path, label and group.",
    paper="Cross-validate the paper's four classes instead, on whole clips.",
)
