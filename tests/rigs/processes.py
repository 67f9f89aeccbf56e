"""Finding programs, running them, and waiting for what they do."""

import os
import secrets
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest

RIGS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "homehark" / "rigs"
PATIENCE_S = 150
"""Only a failing test waits this long, so it is generous enough for a loaded machine."""


def program(name):
    """The path of a program among the installed rigs or on PATH. Skips the test if there is none."""
    folders = [RIGS / "tools" / "bin", RIGS / "tools" / "sbin", os.environ["PATH"], "/usr/sbin"]
    found = shutil.which(name, path=os.pathsep.join(map(str, folders)))
    return found or pytest.skip(f"needs {name}; .ci/install-rigs installs it")


def wait_for(condition, what="the condition", timeout_s=PATIENCE_S):
    """Returns the first true value of `condition()`. `what` may be a function, to describe a failure."""
    deadline_s, pause_s = time.monotonic() + timeout_s, 0.01
    while not (value := condition()):
        if time.monotonic() > deadline_s:
            raise AssertionError(f"waited {timeout_s} s for {what() if callable(what) else what}")
        time.sleep(pause_s)
        pause_s = min(pause_s * 1.3, 0.2)
    return value


def free_port():
    """Below the range of outgoing connections, so that none takes it while its server restarts."""
    while True:
        port = 15_000 + secrets.randbelow(17_000)
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        return port


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Process:
    """A program that can be stopped, killed and started again. `with` starts and ends it."""

    patience_s = PATIENCE_S

    def __init__(self, command, log, *, env=None, port=None):
        self.command = [str(part) for part in command]
        self.log = Path(log)
        self.env = env or {}
        self.port = port
        self._child = None

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_):
        self.kill()

    @property
    def pid(self):
        return self._child.pid

    @property
    def running(self):
        return self._child is not None and self._child.poll() is None

    @property
    def output(self):
        """All that it has printed, over every start."""
        return self.log.read_text(errors="replace")

    def start(self):
        """Returns once its port, if it has one, takes connections."""
        self.log.parent.mkdir(parents=True, exist_ok=True)
        with self.log.open("ab") as log:
            self._child = subprocess.Popen(
                self.command,
                cwd=self.log.parent,
                env=os.environ | self.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        if self.port:
            self.wait_until(lambda: is_listening(self.port), f"port {self.port}")

    def stop(self):
        """SIGTERM; returns the exit status."""
        self._child.terminate()
        return self._child.wait(PATIENCE_S)

    def kill(self):
        """SIGKILL."""
        if self._child:
            self._child.kill()
            self._child.wait()

    def wait_until(self, condition, what):
        """Like `wait_for`, but fails at once, with the log, if the program ends."""

        def holds():
            was_running, value = self.running, condition()
            assert value or was_running, f"{self.log.stem} ended before {what}:\n{self.output[-3000:]}"
            return value

        return wait_for(
            holds, lambda: f"{what}; {self.log.name} ends:\n{self.output[-3000:]}", self.patience_s
        )

    def wait_for_output(self, text, times=1):
        self.wait_until(lambda: self.output.count(text) >= times, f"{text!r} in its output")
