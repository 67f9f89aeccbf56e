"""`train cry-reason` and `evaluate cry-reason`: why a baby cries."""

from homehark.papers import commands

train, evaluate = commands(
    "cry_reason",
    "the model of why a baby cries, which gives reasons only if it beats chance",
    data="A folder per reason (hunger, sleepiness, pain) with one per day, or a CSV.",
    paper="Cross-validate new models on DATA instead.",
)
