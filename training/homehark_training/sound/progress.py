"""Progress bars, kept apart from results."""

from collections.abc import Iterable
from typing import TypeVar

from rich.console import Console
from rich.progress import track

Item = TypeVar("Item")


def watched(items: Iterable[Item], title: str) -> Iterable[Item]:
    return track(items, title, console=Console(stderr=True), refresh_per_second=2)
