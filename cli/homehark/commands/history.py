"""`homehark history`: what happened, and who did what about it."""

from typing import Annotated

import typer

from homehark.options import DEFAULT_CONFIG, ConfigPath

JSON_KEYS = (
    *("id", "kind", "stage", "started_at", "room", "wearer"),
    *("confidence", "late", "drill", "told", "history"),
)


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

    household = load_config(config)
    folder, names = household.data_dir, household.names
    incidents = read_history(folder, Incident, last)
    if not incidents and not as_json:
        print("No incidents yet.")
    for incident in reversed(incidents):
        clips = [str(path) for name in incident.clips if (path := folder / "clips" / name).exists()]
        if as_json:
            fields = {key: getattr(incident, key) for key in JSON_KEYS}
            print(msgspec.json.encode(fields | {"clips": clips}).decode())
            continue
        where = [names.get(one, one) for one in (incident.wearer, incident.room) if one]
        title = ", ".join([incident.kind, *where] + ["late"] * incident.late + ["drill"] * incident.drill)
        print(f"{incident.started_at:%F %T}  {title}: {incident.stage}  ({incident.id})")
        for line in [*(f"{at:%T}  {text}" for at, text in incident.history), *clips]:
            print(f"           {line}")
