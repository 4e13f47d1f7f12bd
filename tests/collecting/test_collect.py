"""The collector against the real main loop, over a pseudo-terminal."""

import secrets

import numpy as np
import pytest

from mainsight.collecting import board as board_module
from mainsight.collecting.clock import Timestamp
from mainsight.device.link import Link
from mainsight.errors import MainsightError
from mainsight.signals.tour import TOUR
from mainsight.store import database
from mainsight.store.filters import Filter
from mainsight.store.records import training_label
from mainsight.store.store import Store
from mainsight.store.timeline import intervals, trend
from mainsight.toolchain.boards import load_board
from mainsight.workflows.collect.run import collect
from mainsight.workflows.emulate import emulate, tour_playback
from tests.collecting.audit import audit
from tests.collecting.rig import HARMONICS, HEALTHY, RATE_HZ, SAGS
from tests.collecting.running import ALL_THREE, collecting, gaps, read, save
from tests.device.native import LEVEL, MODEL, replay


@pytest.fixture
def in_step(monkeypatch):
    """The host's clocks keep pace with the board, which is far faster than real time."""
    monkeypatch.setattr(Timestamp, "now", lambda n: Timestamp(n, 1e9 + n / RATE_HZ, n / RATE_HZ))


def test_events_arrive_with_waveform_trace_trend_and_the_run_s_label(rig, path):
    with collecting(path, rig.port, label=" motor  start") as job:
        rig.play(HEALTHY, *SAGS[:3])
        job.stored(3)
    assert audit(path, rig) == ALL_THREE
    assert (job.summary.devices, job.summary.events) == (("A1",), 3)
    assert [(e.run_label, e.user_label, e.nominal_volts) for e in job.events] == [
        ("motor start", None, 230)
    ] * 3
    assert [e.magnitude_pu for e in job.events] == pytest.approx([0.3, 0.305, 0.31], abs=0.003)
    with Store(path) as store:
        assert store.trace(job.events[0].id).low_pu.min() == pytest.approx(0.3, abs=0.003)
        assert store.waveforms(job.events[0].id)[0].level == pytest.approx(707.1, abs=0.01)
        (point,) = trend(store)
    assert (point.rms_min_pu, point.frequency_hz) == pytest.approx((0.3, 50), abs=0.02)


def test_a_time_server_s_first_step_moves_earlier_events_with_it(rig, path, monkeypatch):
    error_s = -3600

    def now(sample):
        return Timestamp(sample, 1e9 + sample / RATE_HZ + error_s, sample / RATE_HZ, not error_s)

    monkeypatch.setattr(Timestamp, "now", now)
    with collecting(path, rig.port) as job:
        rig.play(SAGS[0])
        job.stored(1)
        error_s = 0
        job.noted("clock was moved by +3600.0 s")
        rig.play(SAGS[1])
        job.stored(2)
    times = [event.time.timestamp() - 1e9 for event in read(path, Store.events)]
    assert times == pytest.approx([0.3, 1.3], abs=0.021)


def test_a_run_s_label_takes_the_spelling_that_the_store_knows(rig, path):
    found = []
    for label in "Motor start", "MOTOR START", "Sag":
        with collecting(path, rig.port, label=label) as job:
            rig.play(HEALTHY, HEALTHY, SAGS[0])
            job.stored(1)
        found.append(job.events[-1].run_label)
    assert found == ["Motor start", "Motor start", "sag"]


def test_pitfall_20_earlier_events_arrive_but_do_not_get_the_run_s_label(rig, path):
    rig.play(*SAGS[:3], *[HEALTHY] * 200)
    summary = collect(path, [rig.port], label="later", seconds=0.01)
    assert summary.events == 3 and audit(path, rig) == ALL_THREE
    assert {event.run_label for event in read(path, Store.events)} == {None}
    assert gaps(path) == [("unheard", 0)]


def test_pitfall_21_each_kind_of_line_that_loses_a_byte_is_asked_for_again(rigs, path):
    rig = rigs(journal=False)
    kinds = [b"hello", b"status", b"reply", b"samples", b"samples", b"trace"] + [b"event"] * 4

    def lose_a_byte(sent):
        for kind in kinds.copy():
            if (mark := b'"%s","boot"' % kind) in sent:
                sent = sent.replace(mark, mark[:-1], 1)
                kinds.remove(kind)
        return sent

    rig.downstream = lose_a_byte
    with collecting(path, rig.port) as job:
        rig.play(*SAGS[:3])
        job.stored(3)
    assert kinds == [] and audit(path, rig) == ALL_THREE


def test_pitfall_21_a_stalled_reader_costs_no_sample_and_its_losses_are_counted(rigs, path):
    rig, count = rigs(journal=False), 300
    with collecting(path, rig.port) as job:
        with Store(path) as store, store.database.transaction():  # stalls the collector
            rig.play(*(SAGS * 4)[:count])
        job.until(lambda: rig.acknowledged.get(rig.boot) == count)
    totals = audit(path, rig)
    assert totals["stored"] + totals["counted"] == count > totals["waveforms"] > 0
    assert job.summary.lost_events == totals["counted"]
    assert {cause for cause, _ in gaps(path)} <= {"overflow", "unheard"}


def test_pitfall_22_carriage_returns_and_echo_change_nothing(rig, path):
    echo = bytearray()

    def terminal(sent):
        echo.extend(sent)
        return sent.replace(b"\n", b"\r\n")

    def with_echo(received):
        received = bytes(echo) + received.replace(b"\n", b"\r\n")
        echo.clear()
        return received

    rig.downstream, rig.upstream = terminal, with_echo
    with collecting(path, rig.port) as job:
        rig.play(*SAGS[:3])
        job.stored(3)
    assert audit(path, rig) == ALL_THREE and gaps(path) == [("unheard", 0)]


def test_an_overflow_is_a_gap_with_its_count_between_two_watched_times(rigs, path, in_step):
    rig = rigs(journal=False)
    rig.play(SAGS[0])
    save(rig, path)
    rig.play(*(SAGS * 4)[:300], HEALTHY)
    summary = save(rig, path)
    totals = audit(path, rig)
    assert summary.events + summary.lost_events == 300 > summary.events > summary.without_waveform
    before, gap, after, _ = read(path, intervals)
    assert (gap.cause, gap.lost_events) == ("overflow", totals["counted"])
    assert (gap.end - gap.start).total_seconds() == pytest.approx(gap.lost_events, abs=1)
    assert before.watching and after.watching


def test_events_that_another_store_took_are_not_called_an_overflow(rig, path):
    assert save(rig, path).events == 0 and not path.exists()
    rig.play(*SAGS[:2])
    with collecting(path.with_name("other.db"), rig.port) as job:
        job.stored(2)
    rig.play(SAGS[2])
    assert save(rig, path).events == 1
    assert gaps(path) == [("elsewhere", 2), ("unheard", 0)]


def test_a_boot_id_that_comes_again_does_not_hide_the_new_boot_s_events(rigs, path, monkeypatch):
    monkeypatch.setattr(secrets, "randbits", lambda _: 5)
    rig = rigs()
    for seconds in SAGS[:2], SAGS[2:3]:
        rig.reboot()
        for second in seconds:
            rig.play(second)
            save(rig, path)
    rig.play(*SAGS[3:6])
    save(rig, path)
    found = sorted((event.boot, event.number) for event in read(path, Store.events))
    assert found == [(5, 1), (5, 2), *((5 + 2**32, number) for number in range(1, 5))]


def test_a_steady_event_outlasts_a_reboot_as_open_with_its_duration_so_far(rig, path, monkeypatch):
    monkeypatch.setattr(board_module, "_QUIET_COMMIT_S", 0)
    with collecting(path, rig.port) as job:
        rig.play(HEALTHY, *[HARMONICS] * 30)
        job.until(lambda: any(event.duration_s > 28 for event in read(path, Store.events)))
        rig.reboot()
        job.noted("restarted")
        rig.play(HEALTHY, HARMONICS, HARMONICS, HEALTHY, HEALTHY)
        job.stored(1)
    cut, whole = sorted(read(path, Store.events), key=lambda event: event.id)
    assert (cut.type, cut.flags, cut.number) == ("harmonics", ("open",), None)
    assert 28 < cut.duration_s <= 30
    assert (whole.flags, whole.number) == ((), 1)
    assert len(read(path, lambda store: store.waveforms(whole.id))) == 2


@pytest.mark.parametrize("times", [1, 20])
def test_verify_is_a_gap_and_what_it_replays_is_never_stored(rigs, path, in_step, times):
    rig = rigs(journal=False)  # a journal may remember the gaps that the RAM forgets
    rig.play(SAGS[0])
    save(rig, path)
    with Link(rig.port) as link:
        for _ in range(times):
            with replay(link, 181_019) as replayed:
                replayed.checksum(SAGS[1], 1024)
                rig.play(HEALTHY)
            rig.play(HEALTHY)
    with collecting(path, rig.port) as job:
        job.until(lambda: len(gaps(path)) > min(times, 17))
    assert len(read(path, Store.events)) == 1
    holes = [gap for gap in read(path, intervals) if not gap.watching][:-1]
    assert [gap.cause for gap in holes] == ["forgotten"] * (times > 16) + ["replay"] * min(
        times, 16
    )
    assert (holes[-1].end - holes[-1].start).total_seconds() == pytest.approx(1, abs=0.21)


def test_calibrating_and_lost_samples_are_gaps_and_later_events_are_kept(rig, path):
    rig.play(SAGS[0])
    with Link(rig.port) as link:
        link.calibrate([LEVEL + 1], 240_000)
    rig.play(HEALTHY, SAGS[1])
    with rig.lock:
        rig.machine.lose_blocks(8)
    rig.play(HEALTHY, SAGS[2])
    with collecting(path, rig.port) as job:
        job.until(lambda: len(gaps(path)) == 3 == len(job.events))
    assert audit(path, rig) == ALL_THREE
    assert [cause for cause, _ in gaps(path)] == ["calibration", "overrun", "unheard"]


def test_an_emulator_s_first_events_get_the_run_s_label(path):
    playback = tour_playback(MODEL)
    with (
        emulate(load_board("native"), playback) as emulator,
        collecting(path, emulator.port, label="tour") as job,
    ):
        job.stored(len(TOUR))
    assert {event.run_label for event in job.events} == {"tour"}


def test_snapshots_are_exact_and_only_healthy_ones_train_as_healthy(rig, path):
    def snapshots():
        return read(path, lambda store: store.events(Filter(snapshots=True)))

    heard = bytearray()
    rig.upstream = lambda received: heard.extend(received) or received
    with collecting(path, rig.port, snapshot_every=1) as job:
        for second, label in (HEALTHY, "healthy"), (HARMONICS, "harmonics"):
            while label not in [snapshot.label for snapshot in snapshots()]:
                rig.play(second)
                heard.clear()
                job.until(lambda: b" status*" in heard)
    for snapshot in snapshots():
        (piece,) = read(path, lambda store, id_=snapshot.id: store.waveforms(id_))
        assert np.array_equal(piece.codes, rig.codes(rig.boot, piece.first_sample, 6400))
        assert training_label(snapshot) == ("healthy" if snapshot.label == "healthy" else None)


def test_a_locked_store_ends_the_run_and_the_board_keeps_its_events(rig, path, monkeypatch):
    monkeypatch.setattr(database, "LOCK_WAIT_S", 0.05)
    with (
        pytest.raises(MainsightError, match=r"site\.db is locked"),
        collecting(path, rig.port) as job,
        Store(path) as store,
    ):
        store.database.run("PRAGMA busy_timeout = 60000")
        with store.database.transaction():
            rig.play(*SAGS[:3])
            job.stored(1)
    save(rig, path)
    assert audit(path, rig) == ALL_THREE
