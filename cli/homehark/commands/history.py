"""`homehark history`: what happened, and who did what about it."""

from typing import Annotated

import typer

from homehark.options import DEFAULT_CONFIG, ConfigPath


def history(
    config: ConfigPath = DEFAULT_CONFIG,
    last: Annotated[int, typer.Option(min=1, help="How many incidents to show.")] = 20,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON object a line.")] = False,
) -> None:
    """Show the latest incidents, muted ones too. Run it where notify keeps its data."""
    import msgspec

    from homehark_notify.incidents.incident import Incident
    from homehark_notify.storage.database import read_history
    from homehark_shared.config import load_config

    folder = load_config(config).data_dir
    incidents = read_history(folder, Incident, last)
    if not incidents and not as_json:
        print("No incidents yet.")
    for incident in reversed(incidents):
        clips = [str(path) for name in incident.clips if (path := folder / "clips" / name).exists()]
        if as_json:
            keys = (
                "id",
                "kind",
                "stage",
                "started_at",
                "room",
                "wearer",
                "confidence",
                "late",
                "drill",
                "told",
            )
            fields = {key: getattr(incident, key) for key in (*keys, "history")}
            print(msgspec.json.encode(fields | {"clips": clips}).decode())
            continue
        about = [
            incident.kind,
            incident.wearer,
            incident.room,
            "late" * incident.late,
            "drill" * incident.drill,
        ]
        title = ", ".join(filter(None, about))
        print(f"{incident.started_at:%F %T}  {title}: {incident.stage}  ({incident.id})")
        for line in [*(f"{at:%T}  {text}" for at, text in incident.history), *clips]:
            print(f"           {line}")
