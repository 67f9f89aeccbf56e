"""Events as a table or as JSON lines, with a progress bar on a terminal."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from homehark.printable import printable
from homehark_capture.files.places import Progress
from homehark_capture.files.recordings import Recording
from homehark_shared.errors import HomeharkError
from homehark_training.events import Event

Analyse = Callable[[Recording, Progress], Iterable[Event]]
_ROW = "  {:>10}  {:>10}  {:<8}  {:>10}  {}"


def report(recordings: list[Recording | HomeharkError], analyse: Analyse, *, as_json: bool) -> bool:
    """Returns whether every recording could be read. One that cannot costs one line, and the rest go on."""
    all_read = True
    with _progress_bar(len(recordings)) as show:
        for done, recording in enumerate(recordings):
            try:
                if isinstance(recording, HomeharkError):
                    raise recording
                events = analyse(recording, show(done, recording.place.name))
                for line in _json(recording, events) if as_json else _table(recording, events):
                    print(line, flush=True)
            except HomeharkError as error:
                print(printable(f"homehark: {error}"), file=sys.stderr)
                all_read = False
            except BrokenPipeError:
                raise
            except Exception as error:
                assert isinstance(recording, Recording)
                print(printable(f"homehark: {recording.name}: an unexpected {error!r}"), file=sys.stderr)
                all_read = False
    return all_read


def _json(recording: Recording, events: Iterable[Event]) -> Iterator[str]:
    for event in events:
        numbers = {"start_s": event.start_s, "end_s": event.end_s, "confidence": event.confidence}
        rounded = {key: round(float(value), 3) for key, value in numbers.items()}
        yield json.dumps({"file": recording.name, "kind": event.kind} | rounded | event.details)


def _table(recording: Recording, events: Iterable[Event]) -> Iterator[str]:
    found: list[Event] = []
    try:
        found += events
    except Exception:
        if found:  # What came before a bad line still counts.
            yield from _rows(recording, found)
        raise
    yield from _rows(recording, found)


def _rows(recording: Recording, events: list[Event]) -> Iterator[str]:
    ordered = sorted(events, key=lambda event: event.start_s)
    yield printable(recording.name)
    if not ordered:
        yield "  no fall or cry" if recording.medium == "sound" else "  no fall or activity"
        return
    yield _ROW.format("start", "end", "kind", "confidence", "").rstrip()
    for event in ordered:
        details = ", ".join(
            value if key == "label" else f"{key}: {value}" for key, value in event.details.items()
        )
        times = _clock(event.start_s), _clock(event.end_s)
        yield printable(_ROW.format(*times, event.kind, f"{event.confidence:.0%}", details)).rstrip()


def _clock(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes // 60}:{minutes % 60:02}:{tenths / 10:04.1f}"


@contextmanager
def _progress_bar(count: int) -> Iterator[Callable[[int, str], Progress]]:
    """Gives, for the number of recordings done and the next one's name, what hears that one's progress."""
    if not sys.stderr.isatty():
        yield lambda done, name: lambda share: None
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        *progress.Progress.get_default_columns()[1:],
    )
    console = Console(stderr=True, soft_wrap=True)
    # Results that go to a pipe must stay there; those for the terminal are printed above the bar.
    with progress.Progress(
        *columns, console=console, transient=True, refresh_per_second=4, redirect_stdout=sys.stdout.isatty()
    ) as bar:
        task = bar.add_task("", total=count)

        def show(done: int, name: str) -> Progress:
            bar.update(task, completed=done, description=printable(name)[-40:])
            return lambda share: bar.update(task, completed=done + share)

        yield show
