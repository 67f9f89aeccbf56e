"""The Compose deployment's broker, run as a plain process."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from tests.rigs.broker import Mosquitto
from tests.rigs.processes import Process, free_port, program

ROOT = Path(__file__).parents[2]


class ComposeBroker(Mosquitto):
    """The shipped secrets, start script, config and ACL. Only the listener is moved, to loopback.

    `services` is what Compose would run, with every variable filled in.
    """

    def __init__(self, folder):
        self.project, self.ca_file = folder, None
        shutil.copytree(ROOT / "mosquitto", folder / "mosquitto")
        shutil.copy(ROOT / "docker-compose.yml", folder)
        subprocess.run([folder / "mosquitto" / "make-secrets"], check=True, capture_output=True)
        command = [program("docker-compose"), "--profile", "tools", "config", "--format", "json"]
        self.services = json.loads(subprocess.check_output(command, cwd=folder))["services"]
        env = self.services["mosquitto"]["environment"]
        self.users = {name.removeprefix("PASSWORD_").lower(): word for name, word in env.items()}

        port, conf = free_port(), folder / "mosquitto" / "mosquitto.conf"
        listener = f"listener {port} 127.0.0.1" + "\nuser root" * (os.geteuid() == 0)
        conf.write_text(conf.read_text().replace("listener 1883", listener))
        folders = [str(Path(program(name)).parent) for name in ("mosquitto", "mosquitto_passwd")]
        env = env | {"PATH": os.pathsep.join([*folders, os.environ["PATH"]])}
        start = ["sh", folder / "mosquitto" / "start"]
        Process.__init__(self, start, folder / "data" / "mosquitto.log", env=env, port=port)

    def environment(self, service):
        """What Compose gives a service, but for addresses and the data folder."""
        elsewhere = {
            "HOMEHARK_MQTT_HOST",
            "HOMEHARK_MQTT_PORT",
            "HOMEHARK_DASHBOARD_LISTEN",
            "HOMEHARK_DATA_DIR",
        }
        return {k: v for k, v in self.services[service]["environment"].items() if k not in elsewhere}
