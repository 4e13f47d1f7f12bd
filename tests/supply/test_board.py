"""Three phases on the real main loop, through `collect` and into what reads the store."""

import json
import shutil
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

import mainsight
from mainsight.collecting.board import BoardCollector
from mainsight.collecting.job import Job
from mainsight.device import protocol
from mainsight.device.link import Link
from mainsight.errors import InputError
from mainsight.model.file import choose_model
from mainsight.store.measurements import frequencies, lost_intervals
from mainsight.toolchain.boards import load_board
from mainsight.toolchain.image import build_image
from mainsight.toolchain.limits import CYCLES_PER_SAMPLE
from mainsight.workflows.calibrate import calibrate
from tests.device.native import drain, native_board, wait_for
from tests.supply.phases import BALANCED, TURN, supply, unbalanced

RATE = 12_800
PICO_BUFFER = 96_256  # without a journal, this gives as many pages as a Pico has
FAULT = np.array([1, 0.45 * TURN, 0.95 * TURN**2])


def codes_of(volts):
    return np.rint(2048 + volts.T * 1000 / (230 * 2**0.5)).astype(np.uint16)


@contextmanager
def site(path, **board):
    """Yields the board, its link, its store, and a function that collects what it holds."""
    with (
        native_board(**{"phases": 3} | board) as running,
        Link(running.port) as link,
        mainsight.Store(path / "site.db", create=True) as store,
    ):

        def collect():
            link.greet()
            BoardCollector(link, store, Job()).run(time.monotonic() + 0.05)

        yield running, link, store, collect


def test_a_board_finds_what_classify_does_and_stores_each_sample_once(tmp_path):
    volts = supply(5, [(1, 1.1, FAULT), (2.5, 4, unbalanced(0.06))])
    with site(tmp_path) as (board, _, store, collect):
        board.feed(codes_of(volts))
        collect()
        stored = sorted(store.events(), key=lambda event: (event.channel, event.start_s))
        found = mainsight.classify(
            pd.DataFrame(volts, columns=["L1", "L2", "L3"]), RATE, nominal=230
        )
        found.sort(key=lambda event: (event.channel, event.start_s))
        assert [(e.channel, e.type) for e in stored] == [(e.channel, e.type) for e in found]
        assert {"L1-L2", "L2-L3", "L1-L2-L3"} < {event.channel for event in stored}
        for ours, theirs in zip(stored, found, strict=True):
            assert ours.magnitude_pu == pytest.approx(theirs.magnitude_pu, abs=0.003)
            assert ours.line_to_line == theirs.line_to_line
        assert len(
            {(a.disturbance, b.disturbance) for a, b in zip(stored, found, strict=True)}
        ) == (len({event.disturbance for event in found}))

        line = next(event for event in stored if event.channel == "L1-L2")
        phases = store.phase_waveforms(line.disturbance)
        assert list(phases) == ["L1", "L2", "L3"]
        for (piece,), codes in zip(phases.values(), codes_of(volts), strict=True):
            assert (
                piece.first_sample < 0.8 * RATE < 1.3 * RATE < piece.first_sample + piece.codes.size
            )
            assert np.array_equal(piece.codes, codes[piece.first_sample :][: piece.codes.size])
        (own,) = store.waveforms(line.id)
        (again,) = mainsight.classify(own.codes / own.level, RATE, nominal=1)
        assert again.magnitude_pu == pytest.approx(line.magnitude_pu, abs=0.002)
        query = "SELECT total(length(codes)) / 2 FROM other_waveforms JOIN events ON id = event_id"
        others = store.database.value(f"{query} WHERE disturbance = ?", [line.disturbance])
        assert others <= 3 * phases["L1"][0].codes.size


@pytest.mark.parametrize("form", ["comtrade", "csv"])
@pytest.mark.parametrize("end_s", [1.1, 4], ids=["short", "long, with its extreme in the middle"])
def test_a_disturbance_exports_as_one_record_that_reads_back(tmp_path, form, end_s):
    deepest = (0.5 * (1 + end_s), 0.5 * (1 + end_s) + 0.05, FAULT * [1, 0.9, 1])
    with site(tmp_path) as (board, _, store, collect):
        board.feed(codes_of(supply(5.5, [(1, end_s, FAULT), deepest])))
        collect()
        (sag,) = store.events(mainsight.Filter(channel="L2", types=["sag"]))
        mainsight.export(store, tmp_path / "out", format=form)
    index = [json.loads(line) for line in (tmp_path / "out/events.jsonl").read_text().splitlines()]
    (name,) = {entry["files"][0] for entry in index}
    recording = mainsight.read(tmp_path / "out" / name)
    assert [channel.name[:2] for channel in recording.channels] == ["L1", "L2", "L3"]
    with pytest.warns(UserWarning, match="gap") if end_s > 2 else np.errstate():
        events = [e for e in mainsight.classify(recording) if e.channel[:2] == "L2"]
    lowest = min(e.magnitude_pu for e in events if e.type == "sag" and not e.line_to_line)
    assert lowest == pytest.approx(sag.magnitude_pu, abs=0.003) == 0.405


def test_a_pico_s_memory_keeps_the_worst_waveform_on_all_phases_without_a_host(tmp_path):
    dips = [(second, second + 0.1, 0.85 * BALANCED) for second in (1, 5, 7)]
    volts = supply(9, [*dips, (3, 3.1, 0.3 * BALANCED)], hz=60, rate=15_360)
    options = {"model": choose_model(None, 60), "buffer_bytes": PICO_BUFFER}
    with site(tmp_path, sanitized=True, **options) as (board, _, store, collect):
        board.feed(codes_of(volts))
        collect()
        deep = list(store.events(mainsight.Filter(max_magnitude_pu=0.4)))
        assert (len(deep), store.count()) == (6, 24)
        assert [len(store.waveforms(event.id)) for event in deep] == [1] * 6


def test_a_running_condition_is_stored_with_its_start_and_its_orders(tmp_path):
    with site(tmp_path) as (board, link, store, collect):
        board.feed(codes_of(supply(2, fifth=0.15)))
        collect()
        events = list(store.events())
        assert [(e.type, e.orders, e.number) for e in events] == [("harmonics", (5,), None)] * 3
        assert all(store.waveforms(event.id) for event in events)
        link.greet()
        assert [begun.pieces for begun in drain(link, protocol.Begun)][-3:] == [()] * 3


def test_a_calibrated_board_that_boots_into_a_blown_fuse_reports_it(tmp_path):
    reversed_l2, blown = np.array([1, -1, 1]), [1, TURN, TURN]
    with site(tmp_path, levels=[0, 0, 0]) as (board, link, store, collect):
        board.feed(codes_of(supply(2) * reversed_l2))
        assert calibrate(link, [230] * 3, 230)[1] == []
        assert link.status().events == 0
        before = link.hello.boot
        board.machine.reboot("power")
        wait_for(lambda: link.greet().boot != before)
        board.feed(codes_of(supply(2, usual=blown) * reversed_l2))
        collect()
        found = [(event.channel, event.type) for event in store.events()]
        assert sorted(found) == [("L1-L2-L3", "unbalance"), ("L2-L3", "interruption")]


def test_three_sockets_of_one_phase_raise_nothing_between_them(tmp_path):
    with site(tmp_path) as (board, link, _, _):
        board.feed(codes_of(supply(3, usual=[1, 1, -1])))
        assert (drain(link, protocol.Begun), link.status().events) == ([], 0)


def test_intervals_wait_on_the_board_and_fill_the_trend(tmp_path):
    second = supply(1, usual=unbalanced(0.015), fifth=0.04, snr_db=70)
    with site(tmp_path) as (board, link, store, collect):
        board.machine.can_send = 0  # so the host hears no window
        for _ in range(21):
            board.feed(np.tile(codes_of(second), 30))
        board.machine.can_send = 1 << 20
        collect()
        assert link.status().oldest_interval == 2
        rows = mainsight.measure(store)
        assert [(r.start_s, r.duration_s, r.complete) for r in rows[::3]] == [
            *((0, 600, True), (600, 30, False))
        ]
        for row, phasor in zip(rows, np.tile(abs(unbalanced(0.015)), 2), strict=True):
            assert row.rms_pu == pytest.approx(np.hypot(phasor, 0.04), abs=0.001)
            assert row.thd == pytest.approx(0.04 / phasor, rel=0.01)
            assert row.harmonics[5] == pytest.approx(0.04 / phasor, rel=0.01)
            assert (row.unbalance, row.rotation) == (pytest.approx(0.015, abs=0.0005), "forward")
            assert (row.flagged, row.pst is None) == (False, not row.complete)
        assert [hz for *_, hz in frequencies(store)] == pytest.approx([50] * 63, abs=0.002)
        trend = [point for point in mainsight.trend(store) if point.channel == "L1"]
        assert sum((p.end - p.start).total_seconds() for p in trend) == pytest.approx(600, abs=35)
        (hour, _, _) = mainsight.measure(store, every=3600)
        assert (hour.duration_s, hour.thd) == (630, pytest.approx(rows[0].thd, rel=0.01))


def test_intervals_that_did_not_fit_are_counted(tmp_path):
    with site(tmp_path, phases=1, buffer_bytes=22_000) as (board, _, store, collect):
        second = codes_of(supply(1))[0]
        board.feed(second)
        board.machine.lose_blocks(6 * 600 * RATE // 64)
        for _ in range(60):
            board.feed(np.zeros(60 * RATE, np.uint16))
        board.feed(second)
        collect()
        with pytest.warns(UserWarning, match="intervals more than it holds"):
            rows = [row for row in mainsight.measure(store) if row.rapid_changes is not None]
        kept = [row for row in rows if row.complete]
        assert 0 < len(kept) == 6 - lost_intervals(store) < 6
        assert {(row.flags, row.rms_pu, row.thd) for row in kept} == {(("gap",), None, None)}


def test_a_version_1_store_is_measured_from_its_trend(tmp_path):
    copy = shutil.copy(Path(__file__).parents[1] / "store/version1.db", tmp_path)
    with pytest.warns(UserWarning, match="only RMS and frequency"):
        (row,) = mainsight.measure(copy)
    assert (row.rms_min_pu, row.frequency_hz) == pytest.approx((0.5, 50), abs=0.001)
    assert (row.flagged, row.thd, row.pst, row.unbalance) == (True, None, None, None)
    with pytest.raises(InputError, match="multiple of 60"):
        mainsight.measure(copy, every=10)


def test_a_board_without_the_time_says_what_it_leaves_out():
    slow = replace(load_board("native"), clock_hz=12_800 * CYCLES_PER_SAMPLE)
    slow = replace(slow, adc=replace(slow.adc, timer_hz=slow.clock_hz))
    image = build_image(slow, choose_model(None, 50))
    assert "lacks the time" in image.left_out
    assert "no harmonics, flicker or intervals" in image.left_out
    with native_board(clock_hz=slow.clock_hz, adc=slow.adc) as board, Link(board.port) as link:
        board.feed(codes_of(supply(2, [(1, 1.1, 0.5 * BALANCED)]))[0])
        assert (link.hello.measures, link.interval(1), link.status().events) == (False, None, 1)
