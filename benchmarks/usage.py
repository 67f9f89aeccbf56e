"""What programs take of the machine."""

import resource
import subprocess
import time
from collections import defaultdict
from typing import NamedTuple

import psutil


class Run(NamedTuple):
    cpu_s: float
    wall_s: float


def run(*command: object) -> Run:
    """A command from start to end. It must succeed."""
    before_s, started_s = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.monotonic()
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
    return Run(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before_s, time.monotonic() - started_s)


def cpu_s(*pids: int) -> float:
    """User and system time so far, with their children's."""
    return sum(sum(process.cpu_times()[:2]) for process in _families(pids))


def memory_mb(*pids: int) -> float:
    """Their proportional set size, as it would be with nothing else running.

    The kernel's own figure divides a library among all that map it, this benchmark included. Here each file
    counts once, as much of it as any one of these processes holds.
    """
    anonymous, files = 0, defaultdict[str, int](int)
    for process in _families(pids):
        for mapped in process.memory_maps():
            anonymous += mapped.anonymous
            files[mapped.path] = max(files[mapped.path], mapped.rss - mapped.anonymous)
    return (anonymous + sum(files.values())) / 1e6


def _families(pids: tuple[int, ...]) -> list[psutil.Process]:
    parents = [psutil.Process(pid) for pid in pids]
    return parents + [child for parent in parents for child in parent.children(recursive=True)]
