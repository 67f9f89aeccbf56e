"""The Compose deployment's broker, run as a plain process."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from tests.rigs.broker import Mosquitto
from tests.rigs.processes import Process, free_port, program

ROOT = Path(__file__).parents[2]


def resolved_services(folder):
    """What Compose would run, with every variable filled in."""
    command = [program("docker-compose"), "--profile", "tools", "config", "--format", "json"]
    return json.loads(subprocess.check_output(command, cwd=folder))["services"]


class ComposeBroker(Mosquitto):
    """The shipped secrets, start script, config and ACL. Only the listener is moved, to loopback."""

    def __init__(self, folder):
        self.project, self.ca_file = folder, None
        shutil.copytree(ROOT / "mosquitto", folder / "mosquitto")
        for file in ROOT.glob("docker-compose*.yml"):
            if "override" not in file.name:
                shutil.copy(file, folder)
        subprocess.run([folder / "mosquitto" / "make-secrets"], check=True, capture_output=True)
        self.services = resolved_services(folder)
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
        env = {k: v for k, v in self.services[service]["environment"].items() if k not in elsewhere}
        return env | {"HOMEHARK_MONITORING_PORT": str(free_port())}
