"""A real Mosquitto, and a plain client that remembers what it hears."""

import datetime
import ipaddress
import json
import os
import socket
import subprocess

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from paho.mqtt import client as paho

from tests.rigs.processes import Process, free_port, program, wait_for


class Mosquitto(Process):
    """`users` maps names to passwords, `acl` is an ACL file's text and `extra` more lines of config."""

    def __init__(self, folder, *, users=None, acl=None, tls=False, extra=""):
        conf = folder / "mosquitto.conf"
        super().__init__([program("mosquitto"), "-c", conf], folder / "mosquitto.log", port=free_port())
        self.users = users or {}
        self.ca_file = folder / "certificate.pem" if tls else None
        folder.mkdir(parents=True, exist_ok=True)
        lines = [f"listener {self.port} 127.0.0.1", "set_tcp_nodelay true", extra]
        lines.append(f"allow_anonymous {str(not users).lower()}")
        if os.geteuid() == 0:
            lines.append("user root")
        if users:
            (folder / "passwords").touch(0o600)
            (folder / "passwords").write_text("".join(f"{name}:{word}\n" for name, word in users.items()))
            subprocess.run([program("mosquitto_passwd"), "-U", folder / "passwords"], check=True)
            lines.append(f"password_file {folder / 'passwords'}")
        if acl:
            (folder / "acl").touch(0o600)
            (folder / "acl").write_text(acl)
            lines.append(f"acl_file {folder / 'acl'}")
        if tls:
            _write_certificate(self.ca_file, folder / "key.pem")
            lines += [f"certfile {self.ca_file}", f"keyfile {folder / 'key.pem'}"]
        conf.write_text("\n".join(lines) + "\n")

    def settings(self, user=None):
        """The `mqtt:` section of a homehark config."""
        section = {"host": "127.0.0.1", "port": self.port}
        if user:
            section |= {"username": user, "password": self.users[user]}
        if self.ca_file:
            section |= {"tls": True, "ca_file": str(self.ca_file)}
        return section

    def client(self, *topics, user=None):
        return Client(self.port, topics, user=user, password=self.users.get(user), ca_file=self.ca_file)


class Client:
    """Use it in `with`. It reconnects and subscribes again by itself; `messages` holds paho's messages.

    `port` is on loopback, or else the path of a Unix socket.
    """

    def __init__(self, port, topics=(), *, user=None, password=None, ca_file=None):
        self.messages = []
        self.ready = False
        is_port = isinstance(port, int)
        self._address = ("127.0.0.1", port) if is_port else (str(port),)
        self._topics = [(topic, 0) for topic in topics or ["nothing"]]
        self._paho = paho.Client(paho.CallbackAPIVersion.VERSION2, transport="tcp" if is_port else "unix")
        self._paho.username_pw_set(user, password)
        self._paho.reconnect_delay_set(0.05, 0.1)
        if ca_file:
            self._paho.tls_set(str(ca_file))
        self._paho.on_connect = self._subscribe
        self._paho.on_subscribe = lambda *_: setattr(self, "ready", True)
        self._paho.on_disconnect = lambda *_: setattr(self, "ready", False)
        self._paho.on_message = lambda _client, _data, message: self.messages.append(message)

    def __enter__(self):
        self._paho.connect_async(*self._address)
        self._paho.loop_start()
        wait_for(lambda: self.ready, "the broker to take a test client")
        return self

    def __exit__(self, *_):
        self._paho.disconnect()
        self._paho.loop_stop()

    def publish(self, topic, payload, *, retain=False):
        return self._paho.publish(
            topic, json.dumps(payload) if isinstance(payload, dict) else payload, retain=retain
        )

    def payloads(self, topic):
        """What was heard on a topic, which may hold wildcards."""
        return [one.payload for one in list(self.messages) if paho.topic_matches_sub(topic, one.topic)]

    def json(self, topic):
        return [json.loads(payload) for payload in self.payloads(topic) if payload]

    def latest(self, topic):
        """The newest JSON object on a topic, or an empty one."""
        return json.loads((self.payloads(topic) or [b""])[-1] or b"{}")

    def _subscribe(self, *_):
        if self._paho.transport == "tcp":
            self._paho.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._paho.subscribe(self._topics)


def _write_certificate(certificate_file, key_file):
    """Self-signed, for 127.0.0.1 and localhost."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=localhost")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    hosts = [x509.DNSName("localhost"), x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName(hosts), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    certificate_file.write_bytes(certificate.public_bytes(pem))
    key_file.write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
