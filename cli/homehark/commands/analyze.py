"""`homehark analyze`: recordings through the same detectors as the mesh, with no broker."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from homehark.options import HOUSEHOLD_MODELS, Models

SOUND, MOTION = "Sound", "Motion"


def analyze(
    paths: Annotated[list[Path], typer.Argument(help="Sound, video or motion files, folders or zips.")],
    as_json: Annotated[bool, typer.Option("--json", help="One JSON object a line.")] = False,
    models: Models = HOUSEHOLD_MODELS,
    placement: Annotated[
        Literal["waist", "chest", "pocket", "wrist"] | None,
        typer.Option(
            case_sensitive=False, help="Where the sensor was.", show_default="waist", rich_help_panel=MOTION
        ),
    ] = None,
    acc_unit: Annotated[
        Literal["m/s2", "g", "mg"] | None,
        typer.Option(help="If the header names none.", show_default="m/s2", rich_help_panel=MOTION),
    ] = None,
    gyro_unit: Annotated[
        Literal["rad/s", "deg/s"] | None,
        typer.Option(help="If the header names none.", show_default="rad/s", rich_help_panel=MOTION),
    ] = None,
    time_unit: Annotated[
        Literal["s", "ms", "us", "ns"] | None,
        typer.Option(help="If neither the header nor the stamps' spacing tells.", rich_help_panel=MOTION),
    ] = None,
    wearer: Annotated[
        str,
        typer.Option(help="The id of a wearer whose own model of actions to use.", rich_help_panel=MOTION),
    ] = "",
    angles: Annotated[
        Path | None,
        typer.Option(help="Write a body recording's joint angles to this CSV file.", rich_help_panel=MOTION),
    ] = None,
    fall_method: Annotated[
        Literal["network", "cheffena", "droghini"],
        typer.Option(help="What hears falls.", rich_help_panel=SOUND),
    ] = "network",
    cry_method: Annotated[
        Literal["network", "infant_cry"], typer.Option(help="What hears cries.", rich_help_panel=SOUND)
    ] = "network",
    sensitivity: Annotated[
        float, typer.Option(min=0, max=100, help="As a room's, in Home Assistant.", rich_help_panel=SOUND)
    ] = 50,
) -> None:
    """Find falls, cries and activities in recordings."""
    import logging

    from homehark.analysis.pipelines import Pipelines
    from homehark.analysis.report import report
    from homehark_shared.config.sources import Units

    logging.basicConfig(format="homehark: %(message)s")
    units = Units(acc_unit=acc_unit, gyro_unit=gyro_unit, time_unit=time_unit)
    pipelines = Pipelines(
        models, {"fall": fall_method, "cry": cry_method}, sensitivity, placement, units, wearer, angles
    )
    if not report(pipelines.find(paths), pipelines.events, as_json=as_json):
        raise typer.Exit(1)
