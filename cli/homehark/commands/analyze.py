"""`homehark analyze`: recordings through the same detectors as the mesh, with no broker."""

from pathlib import Path
from typing import Annotated

import typer

from homehark.options import HOUSEHOLD_MODELS, Models


def analyze(
    paths: Annotated[list[Path], typer.Argument(help="Sound, video or motion files, or folders of them.")],
    as_json: Annotated[bool, typer.Option("--json", help="One JSON object a line.")] = False,
    models: Models = HOUSEHOLD_MODELS,
) -> None:
    """Find falls, cries and activities in recordings."""
    import json

    from homehark_capture.files.sound import read_sound
    from homehark_training.sound.pipeline import SoundPipeline

    pipeline = SoundPipeline(models)
    for path in paths:
        for event in pipeline.events(read_sound(path)):
            line = {"file": str(path), "kind": event.kind, "start_s": event.start_s, "end_s": event.end_s}
            print(json.dumps(line | {"confidence": event.confidence} | event.details) if as_json else event)
