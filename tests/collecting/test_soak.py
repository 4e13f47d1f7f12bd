"""The command itself, under faults and for a long time."""

import json
import random
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager
from datetime import datetime
from itertools import cycle, islice
from pathlib import Path
from urllib.parse import quote

import pytest

from mainsight.store.database import is_sqlite
from mainsight.store.store import Store
from mainsight.workflows.backup import backup
from tests.collecting.audit import audit, audit_all
from tests.collecting.broker import PASSWORD
from tests.collecting.rig import SAGS, noise
from tests.device.native import wait_for
from tests.tools import command, run, run_json

LONG = [pytest.mark.soak, pytest.mark.timeout(3600)]
FAULTS = ["kill", "unplug", "reboot", "rename", "copy", "cut"]


class Service:
    """Keeps `mainsight collect` running, as systemd would."""

    def __init__(self, rig, path, *options):
        self._command = command("collect", "--port", rig.port, "--store", path, *options)
        self.log = path.with_suffix(".log")
        self._start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        assert "Traceback" not in self.log.read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def until(self, condition):
        def running_and_met():
            if self.process.poll() is not None:
                self._start()
            return condition()

        wait_for(running_and_met)

    def _start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(self._command, stdout=log, stderr=log)


def sags(count):
    return islice(cycle(SAGS), count)


def settled(rig):
    idle = not rig.queue and rig.boot in rig.played
    return idle and rig.acknowledged.get(rig.boot, 0) == len(rig.sag_seconds(rig.boot))


def drain(service, rig, leave=0):
    while (waiting := len(rig.queue)) > leave:
        service.until(lambda before=waiting: len(rig.queue) < before)


@contextmanager
def away(service, rig):
    """The board runs on without its host, once that has met this boot."""
    service.until(lambda: rig.acknowledged.get(rig.boot) is not None)
    rig.unplug()
    rig.lead = None
    yield
    rig.lead = 3
    rig.plug()


def check_copies(rig, path, renamed):
    """A backup at any moment, and a plain copy between two commits, lack nothing acknowledged."""
    acknowledged = Counter(rig.acknowledged)
    copies = backup(path, path.with_stem("backup"), force=True), path.with_stem("plain")
    with Store(path) as store, store.database.transaction():
        time.sleep(0.7)  # for the collector to write what the backup's reading has held back
        code = "import shutil, sys; shutil.copy(*sys.argv[1:])"  # here it would drop the lock
        subprocess.run([sys.executable, "-c", code, path, copies[1]], check=True)
    for copy in copies:
        with Store(copy) as store:
            store.database.check_pages()
        kept = Counter()
        for each in *renamed, copy:
            with Store(each) as store:
                kept |= Counter(dict(store.database.rows("SELECT boot, settled FROM boots")))
        assert kept >= acknowledged


@pytest.mark.parametrize(
    ("board", "journal", "count", "faults"),
    [
        ("native", False, 200, ["unplug", "reboot", "rename", "copy", "kill", "absence"]),
        ("native", True, 100, [*FAULTS, *FAULTS, "absence"]),
        ("pico", True, 12, ["kill", "copy", "rename", "reboot", "unplug"]),
        pytest.param("native", True, 10_000, [*FAULTS * 10, "absence"] * 3, marks=LONG),
    ],
    ids=["no journal", "journal", "pico", "long"],
)
def test_every_event_is_stored_once_or_counted_whatever_fails(
    rigs, path, board, journal, count, faults
):
    chance = random.Random(count)
    rig = rigs(board=board, journal=journal)
    rig.downstream, rig.upstream, rig.lead = noise(1, 20_000), noise(2, 2000), 3
    rig.queue.extend(sags(count))
    done, renamed = Counter(), []
    with Service(rig, path) as service:
        for left, fault in zip(range(len(faults), 0, -1), faults, strict=True):
            drain(service, rig, leave=len(rig.queue) * left // (left + 1))
            time.sleep(chance.uniform(0, 0.03))
            done[fault] += 1
            if fault == "kill":
                service.kill()
            elif fault == "reboot":
                rig.reboot()
            elif fault == "rename":
                renamed.append(path.rename(path.with_stem(f"renamed-{left}")))
                rig.queue.append(SAGS[0])
                service.until(lambda: is_sqlite(path))
            elif fault == "copy":
                check_copies(rig, path, renamed)
            elif fault == "unplug":
                rig.unplug()
                rig.plug()
            elif fault == "absence":  # until its RAM has overflowed
                with away(service, rig):
                    rig.queue.extend(sags(300))
                    drain(service, rig, leave=len(rig.queue) - 300)
            else:  # the power fails in the middle of a write or an erase
                with away(service, rig):
                    rig.machine.cut_power(chance.randrange(200), chance)
                    rig.queue.extend(sags(8))
                    wait_for(lambda: not rig.machine.powered)
                    rig.lead = 3
                    rig.reboot()
        rig.queue.append(SAGS[0])
        drain(service, rig)
        service.until(lambda: settled(rig))
    totals = audit_all([*renamed, path], rig)
    played = sum(len(rig.sag_seconds(boot)) for boot in rig.played)
    print(dict(done), dict(totals), "played:", played)
    assert totals["boots"] == done["reboot"] + done["cut"] + 1
    # Only a restart can take events that were never heard of, and it leaves an open count.
    at_risk = done["reboot"] * rig.lead + done["cut"] * 2
    assert played - totals["stored"] - totals["counted"] <= at_risk
    assert totals["waveforms"] >= (0.97 * played if journal else 0.8 * count) - at_risk
    assert totals["counted"] <= at_risk if journal else totals["counted"] > 50


@pytest.mark.parametrize("count", [60, pytest.param(10_000, marks=LONG)])
def test_with_only_line_noise_nothing_is_lost_and_memory_is_flat(rig, path, count):
    if sys.platform != "linux":
        pytest.skip("memory is read from /proc")

    def resident_kb():
        status = Path(f"/proc/{service.process.pid}/status").read_text()
        return int(status.split("VmRSS:")[1].split()[0])

    rig.downstream, rig.upstream, rig.lead = noise(3, 5000), noise(4, 1000), 3
    rig.queue.extend(sags(count))
    with Service(rig, path) as service:
        drain(service, rig, leave=count * 4 // 5)
        early_kb = resident_kb()
        drain(service, rig)
        service.until(lambda: settled(rig))
        print("resident kB:", early_kb, resident_kb())
        assert resident_kb() - early_kb < 3000  # SQLite's page cache may still grow to 2 MB
    assert audit(path, rig) == {"boots": 1, "stored": count, "counted": 0, "waveforms": count}


def test_a_full_disk_ends_the_run_and_the_next_one_gets_the_rest(rig, path):
    resource = pytest.importorskip("resource")
    Store(path, create=True).close()
    rig.lead = 3
    rig.queue.extend(sags(30))
    arguments = "collect", "--port", rig.port, "--store", path
    full = run(
        *arguments,
        exit_code=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (250_000, 250_000)),
    )
    assert "site.db: the disk is full" in full.stderr
    assert 0 < audit(path, rig)["waveforms"] < 30
    with Service(rig, path) as service:
        service.until(lambda: settled(rig))
    assert audit(path, rig) == {"boots": 1, "stored": 30, "counted": 0, "waveforms": 30}


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_the_command_publishes_is_readable_meanwhile_and_stops_cleanly(rig, path, mosquitto, stop):
    url = f"mqtts://site:{quote(PASSWORD, safe='')}@127.0.0.1:{mosquitto.tls_port}"
    with Service(rig, path, "--json", "--mqtt", url, "--mqtt-ca", mosquitto.certificate) as service:
        rig.play(*SAGS[:2])
        service.until(lambda: settled(rig))
        listed = run_json("events", path)
        service.process.send_signal(stop)
        assert service.process.wait() == 0
    lines = service.log.read_text().splitlines()
    assert lines[-1].endswith("site.db: 2.")

    def published():
        return [body for topic, _, body in mosquitto.messages if "/event" in topic]

    wait_for(lambda: len(published()) == len(listed))
    for told in published(), [json.loads(line) for line in lines if line.startswith("{")]:
        for early, late in zip(told, listed, strict=True):
            assert early | {"time": late["time"]} == late
            # A later anchor of the clock may still move it a little.
            moved = datetime.fromisoformat(early["time"]) - datetime.fromisoformat(late["time"])
            assert abs(moved.total_seconds()) < 1
    assert not path.with_name("site.db-wal").exists()
