"""`train droghini` and `evaluate droghini`: falls as sounds unlike the ordinary."""

from homehark.papers import commands

train, evaluate = commands(
    "droghini",
    "Droghini's fall detector, which learns from ordinary sound alone",
    data="A folder of ordinary sound, a folder per label, or a CSV manifest.",
    paper="Print the paper's three sets instead (labels: fall, object, other).",
)
