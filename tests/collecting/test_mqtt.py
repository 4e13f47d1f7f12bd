import socket
import threading
from urllib.parse import quote

import pytest

from mainsight.collecting.mqtt import PASSWORD_VARIABLE, Publisher, parse_broker
from mainsight.errors import InputError
from mainsight.store.outbox import Outbox
from mainsight.store.store import Store
from tests.collecting.broker import PASSWORD
from tests.device.native import wait_for
from tests.stores import RATE_HZ, begin_boot, measured, snapshot

USER = f"site:{quote(PASSWORD, safe='')}"


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "site.db", create=True) as store:
        begin_boot(store).add_event(measured(1), 'say "ü"')
        yield store


def publish(store, url, ca_file=None):
    """Runs the publisher until it is done. Returns its notes, and whether anything still waits."""
    notes, finish, broker = [], threading.Event(), parse_broker(url, ca_file)
    finish.set()
    Publisher(broker, notes.append).run(store.path, finish)
    return " ".join(notes), Outbox(store, str(broker)).waiting()


def test_events_and_gaps_are_published_once_in_order_at_qos_1(store, mosquitto):
    writer = begin_boot(store)
    writer.add_event(measured(2, number=None))
    writer.add_event(measured(2))
    writer.add_event(snapshot(3))
    writer.add_event(measured(3, number=None, type="harmonics"))
    writer.add_gap("overflow", 0, RATE_HZ, lost_events=4)
    begin_boot(store, 60, boot=8)
    url = f"mqtt://{USER}@127.0.0.1:{mosquitto.port}/plant/hall 2/"
    assert publish(store, url) == ("", False)
    begin_boot(store, boot=8).add_event(measured(1))
    assert publish(store, url) == ("", False)
    wait_for(lambda: len(mosquitto.messages) >= 6)
    topics, qos, bodies = zip(*mosquitto.messages, strict=True)
    kinds = "event", "event", "begun", "gap", "gap", "event"
    assert topics == tuple(f"plant/hall 2/E6605838/{kind}" for kind in kinds)
    assert set(qos) == {1}
    assert (bodies[0]["time"], bodies[0]["run_label"]) == ("2026-03-01T00:00:01Z", 'say "ü"')
    assert [(b["cause"], b["lost_events"]) for b in bodies[3:5]] == [("overflow", 4), ("power", 0)]


def test_it_catches_up_after_the_broker_was_down(store, mosquitto):
    notes, finish = [], threading.Event()
    broker = parse_broker(f"mqtt://{USER}@127.0.0.1:{mosquitto.port}")
    thread = threading.Thread(target=Publisher(broker, notes.append).run, args=(store.path, finish))
    thread.start()
    try:
        wait_for(lambda: not Outbox(store, str(broker)).waiting())
        mosquitto.stop()
        with store.database.transaction():
            for number in range(2, 351):
                begin_boot(store).add_event(measured(number))
        wait_for(lambda: notes)
        mosquitto.start()
        wait_for(lambda: {m[2]["number"] for m in mosquitto.messages} == set(range(1, 351)))
    finally:
        finish.set()
        thread.join()
    assert "wait in the store" in notes[0] and "catching up" in notes[-1]


def test_tls_works_with_a_trusted_certificate_only(store, mosquitto, monkeypatch):
    monkeypatch.setenv(PASSWORD_VARIABLE, PASSWORD)
    url = f"mqtts://site@127.0.0.1:{mosquitto.tls_port}"
    for wrong in [url], [url.replace("127.0.0.1", "localhost"), mosquitto.certificate]:
        notes, waiting = publish(store, *wrong)
        assert "certificate verify failed" in notes and waiting
    assert publish(store, url, mosquitto.certificate) == ("", False)
    assert wait_for(lambda: mosquitto.messages)[0][0] == "mainsight/E6605838/event"


@pytest.mark.parametrize(("user", "prefix"), [("site:guess", ""), (USER, "/forbidden")])
def test_a_refused_password_or_topic_is_told_and_loses_nothing(store, mosquitto, user, prefix):
    notes, waiting = publish(store, f"mqtt://{user}@127.0.0.1:{mosquitto.port}{prefix}")
    assert "Not authorized" in notes and waiting
    assert "guess" not in notes and "s3cr" not in notes


def test_a_broker_that_refuses_mqtt_5_is_asked_again_in_3_1_1(store):
    finish, levels = threading.Event(), []
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        broker = parse_broker(f"mqtt://127.0.0.1:{server.getsockname()[1]}")
        thread = threading.Thread(target=Publisher(broker, str).run, args=(store.path, finish))
        thread.start()
        for _ in range(2):
            with server.accept()[0] as client:
                levels.append(client.recv(100).partition(b"MQTT")[2][0])
                client.sendall(bytes([0x20, 2, 0, 1]))  # CONNACK: unacceptable protocol version
    finish.set()
    thread.join()
    assert levels == [5, 4]


@pytest.mark.parametrize(
    "url",
    [
        *("broker", "http://u:secret@broker:80", "mqtt://", "mqtt://u:secret@broker:port"),
        *("mqtt://u:secret@broker/a/#", "mqtt://u:1/secret@broker", "mqtt://u:secret@a..b"),
    ],
)
def test_a_wrong_url_is_refused_without_showing_its_password(url):
    with pytest.raises(InputError, match="Write the broker as") as refusal:
        parse_broker(url)
    assert "secret" not in str(refusal.value)


def test_a_certificate_that_cannot_be_used_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"ca\.pem cannot be read"):
        parse_broker("mqtts://broker", tmp_path / "ca.pem")
    with pytest.raises(InputError, match="mqtts://"):
        parse_broker("mqtt://broker", tmp_path / "ca.pem")
