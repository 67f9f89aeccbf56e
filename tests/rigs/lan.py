"""Machines on a switch, as network namespaces. Nothing joins them to this machine's own network."""

import secrets
import subprocess
from contextlib import ExitStack

import pytest

from tests.rigs.broker import Client, Mosquitto
from tests.rigs.processes import program

SUBNET = "192.0.2"


class Lan(ExitStack):
    """Use it in `with`. Skips the test where namespaces cannot be made."""

    def __enter__(self):
        self._id = f"homehark-{secrets.token_hex(3)}"
        self._ports = {}
        try:
            self._switch = self._namespace("switch")
            self._ip("-n", self._switch, "link", "add", "switch", "up", "type", "bridge")
        except subprocess.CalledProcessError as error:
            self.close()
            pytest.skip(f"needs the right to make network namespaces and a bridge: {error.stderr.strip()}")
        return self

    def machine(self, name):
        """Plugs one in, and returns its address and the command to run a program there with."""
        namespace, number = self._namespace(name), len(self._ports) + 1
        self._ports[name] = port = f"port{number}"
        cable = ["type", "veth", "peer", "name", "eth0", "netns", namespace]
        self._ip("-n", self._switch, "link", "add", port, "up", "master", "switch", *cable)
        self._ip("-n", namespace, "address", "add", f"{SUBNET}.{number}/24", "dev", "eth0")
        for device in "lo", "eth0":
            self._ip("-n", namespace, "link", "set", device, "up")
        return f"{SUBNET}.{number}", [program("ip"), "netns", "exec", namespace]

    def cut(self, name):
        """Its packets vanish, and neither end is told."""
        self._ip("-n", self._switch, "link", "set", self._ports[name], "nomaster")

    def mend(self, name):
        self._ip("-n", self._switch, "link", "set", self._ports[name], "master", "switch")

    def _namespace(self, name):
        self._ip("netns", "add", namespace := f"{self._id}-{name}")
        self.callback(self._ip, "netns", "delete", namespace)
        return namespace

    @staticmethod
    def _ip(*words):
        subprocess.run([program("ip"), *words], check=True, capture_output=True, text=True)


class LanBroker(Mosquitto):
    """On a machine of its own. The test's clients reach it through a Unix socket."""

    def __init__(self, folder, lan):
        self._address, under = lan.machine("broker")
        self._socket = folder / "socket"
        super().__init__(folder, extra=f"listener 1883 {self._address}\nlistener 0 {self._socket}")
        self.command, self.port = [*under, *self.command], None

    def settings(self):
        return {"host": self._address, "port": 1883}

    def client(self, *topics):
        return Client(self._socket, topics)
