"""Publishes stored events and gaps to an MQTT broker at QoS 1, and catches up after an outage."""

import os
import ssl
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

import msgspec
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.reasoncodes import ReasonCode

from mainsight.errors import InputError
from mainsight.store.outbox import Outbox
from mainsight.store.store import Store

PASSWORD_VARIABLE = "MAINSIGHT_MQTT_PASSWORD"

_PORTS = {"mqtt": 1883, "mqtts": 8883}
_BATCH = 100
_IDLE_S = 0.2
_PATIENCE_S = 30.0
_RETRY_S = 1.0, 30.0


@dataclass(frozen=True)
class Broker:
    host: str
    port: int
    prefix: str
    username: str | None
    password: str | None = field(repr=False)
    tls: ssl.SSLContext | None

    def __str__(self) -> str:
        return f"{self.host}:{self.port}/{self.prefix}"


def parse_broker(url: str, ca_file: Path | None = None) -> Broker:
    """Reads mqtt[s]://[USER[:PASSWORD]@]HOST[:PORT][/PREFIX]. No message repeats the URL."""
    wrong = InputError(
        "Write the broker as mqtt://HOST or mqtts://USER:PASSWORD@HOST:PORT/PREFIX, with no + or # "
        f"in PREFIX. Percent-encode / ? and # in a password, or put it in {PASSWORD_VARIABLE}."
    )
    try:
        parts = urlsplit(url.strip(), allow_fragments=False)
        host, port = parts.hostname or "", parts.port or _PORTS[parts.scheme]
        host.encode("idna")
    except (ValueError, KeyError):
        raise wrong from None
    prefix = unquote(parts.path).strip("/") or "mainsight"
    if parts.scheme not in _PORTS or not host or parts.query or set(prefix + host) & set("+#@"):
        raise wrong
    if ca_file and parts.scheme != "mqtts":
        raise InputError("--mqtt-ca is for TLS. Start the broker's URL with mqtts://.")
    try:
        tls = ssl.create_default_context(cafile=ca_file) if parts.scheme == "mqtts" else None
    except OSError as error:
        raise InputError(f"{ca_file} cannot be read as a PEM certificate: {error}") from error
    password = unquote(parts.password) if parts.password else os.environ.get(PASSWORD_VARIABLE)
    return Broker(host, port, prefix, parts.username and unquote(parts.username), password, tls)


class Publisher:
    """A broker's faults are notes, never errors: the store keeps what has not been confirmed."""

    def __init__(self, broker: Broker, note: Callable[[str], None]) -> None:
        self._broker = broker
        self._note = note
        self._version = MQTTProtocolVersion.MQTTv5  # which, unlike 3.1.1, tells of a refused topic
        self._trouble = ""
        self._answers: list[ReasonCode] = []

    def run(self, path: Path, finish: threading.Event) -> None:
        """Publishes until `finish` is set and the broker either has everything or has failed."""
        pause_s, longest_pause_s = _RETRY_S
        with Store(path) as store:
            outbox = Outbox(store, str(self._broker))
            while True:
                last_try = finish.is_set()
                try:
                    self._serve(outbox, finish)
                    return
                except OSError as error:
                    pause_s = min(2 * pause_s, longest_pause_s) if self._trouble else _RETRY_S[0]
                    self._report(str(error))
                if last_try:
                    return
                finish.wait(pause_s)

    def _serve(self, outbox: Outbox, finish: threading.Event) -> None:
        client = Client(CallbackAPIVersion.VERSION2, protocol=self._version)
        client.on_connect = client.on_publish = lambda *args: self._answers.append(args[3])
        if self._broker.username:
            client.username_pw_set(self._broker.username, self._broker.password)
        if self._broker.tls:
            client.tls_set_context(self._broker.tls)
        self._answers.clear()
        client.connect(self._broker.host, self._broker.port)
        try:
            self._await(client, 1)
            while True:
                finishing = finish.is_set()
                messages, mark = outbox.batch(_BATCH)
                for kind, record in messages:
                    topic = f"{self._broker.prefix}/{record.device}/{kind}"
                    client.publish(topic, msgspec.json.encode(record), qos=1)
                self._await(client, len(messages))
                self._report("")
                if mark is not None:
                    outbox.confirm(mark)
                elif finishing:
                    return
                else:
                    self._turn(client)
        finally:
            client.disconnect()

    def _await(self, client: Client, count: int) -> None:
        deadline = time.monotonic() + _PATIENCE_S
        while len(self._answers) < count:
            if time.monotonic() > deadline:
                raise TimeoutError("no answer")
            self._turn(client)
        self._answers.clear()

    def _turn(self, client: Client) -> None:
        failed = client.loop(_IDLE_S)
        for answer in self._answers:
            if answer == "Unsupported protocol version":
                self._version = MQTTProtocolVersion.MQTTv311
            if answer.is_failure:
                raise ConnectionError(f'refused with "{answer}"')
        if failed:
            raise ConnectionError("the connection was closed")

    def _report(self, trouble: str) -> None:
        if trouble and trouble != self._trouble:
            self._note(
                f"MQTT {self._broker}: {trouble}. Check the broker, its URL and the credentials. "
                "Events wait in the store meanwhile."
            )
        elif self._trouble and not trouble:
            self._note(f"MQTT {self._broker}: connected, and catching up.")
        self._trouble = trouble
