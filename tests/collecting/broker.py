"""Mosquitto on loopback, with passwords and TLS, and a subscriber that outlasts its restarts."""

import json
import socket
import subprocess

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from tests.device.native import wait_for
from tests.tools import need

PASSWORD = "s3cr/t#@ word"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Mosquitto:
    """The user `site` may publish under mainsight/ and plant/."""

    def __init__(self, folder):
        self.folder, self.port, self.tls_port = folder, free_port(), free_port()
        self.certificate = folder / "broker.pem"
        (folder / "passwords").touch(0o600)
        self._run(need("mosquitto_passwd"), "-b", "passwords", "site", PASSWORD)
        self._run(
            *(need("openssl"), "req", "-x509", "-nodes", "-days", "2", "-subj", "/CN=broker"),
            *("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1"),
            *("-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "key.pem", "-out", "broker.pem"),
        )
        (folder / "acl").write_text("user site\ntopic mainsight/#\ntopic plant/#\n")
        # Started by root, it would change to a user that cannot read this folder.
        (folder / "broker.conf").write_text(
            "user root\npassword_file passwords\nacl_file acl\npersistence true\n"
            f"listener {self.port} 127.0.0.1\n"
            f"listener {self.tls_port} 127.0.0.1\ncertfile broker.pem\nkeyfile key.pem\n"
        )
        self.messages = []
        self.start()
        self._client = Client(CallbackAPIVersion.VERSION2, "subscriber", clean_session=False)
        self._client.username_pw_set("site", PASSWORD)
        self._client.reconnect_delay_set(0.1, 0.1)
        subscribed = []
        self._client.on_subscribe = lambda *_: subscribed.append(True)
        self._client.on_message = lambda _, __, message: self.messages.append(
            (message.topic, message.qos, json.loads(message.payload))
        )
        self._client.connect("127.0.0.1", self.port)
        self._client.subscribe("#", qos=1)
        self._client.loop_start()
        wait_for(lambda: subscribed)

    def start(self):
        self._process = subprocess.Popen(
            [need("mosquitto"), "-c", "broker.conf"], cwd=self.folder, stderr=subprocess.DEVNULL
        )
        wait_for(self._listens)

    def stop(self):
        self._process.terminate()
        self._process.wait()

    def close(self):
        self._client.disconnect()
        self._client.loop_stop()
        self.stop()

    def _listens(self):
        assert self._process.poll() is None, "mosquitto did not start"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.tls_port)) == 0

    def _run(self, *command):
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True)
