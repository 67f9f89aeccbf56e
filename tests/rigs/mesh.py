"""homehark itself, as real processes."""

import json
import secrets
import subprocess
import sys
from pathlib import Path

import yaml

from tests.rigs.processes import Process, free_port

HOMEHARK = Path(sys.executable).with_name("homehark")
SERVICES = ("capture", "features", "classify", "notify")


class Mesh:
    """A household's folder and its processes. `config` is `homehark.yaml` as a dict. Use it in `with`."""

    def __init__(self, folder, config):
        self.folder = folder
        self.data_dir = folder / "homehark-data"
        self.key = secrets.token_hex(32)
        self.processes = {}
        self.data_dir.mkdir(parents=True, exist_ok=True)
        config = {"dashboard": {"port": free_port()}, **config}
        (folder / "homehark.yaml").write_text(yaml.safe_dump(config, sort_keys=False))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for name, process in self.processes.items():
            process.kill()
            print(f"--- {name}\n{process.output[-4000:]}")

    def __getitem__(self, name):
        return self.processes[name]

    def add(self, command, *, name=None, env=None, under=()):
        """Starts `homehark COMMAND` without waiting for it. `under` is a command to run it with."""
        name = name or command
        self.processes[name] = process = Process(
            [*under, HOMEHARK, command, "-c", self.folder / "homehark.yaml"],
            self.folder / f"{name}.log",
            env={"HOMEHARK_KEY": self.key, **(env or {})},
        )
        process.start()
        return process

    def history(self):
        """Every stored incident, oldest first, as `homehark history` tells it."""
        command = [HOMEHARK, "history", "-c", self.folder / "homehark.yaml", "--json", "--last", "1000"]
        return [json.loads(line) for line in subprocess.check_output(command).splitlines()]

    def start(self, *commands):
        """Starts these, or else the four services, and returns once each has reached the broker."""
        for process in [self.add(command) for command in commands or SERVICES]:
            process.wait_for_output("connected to the broker")
        return self
