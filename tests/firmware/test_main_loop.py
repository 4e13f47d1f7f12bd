"""The main loop and the board's end of the link, on the native board."""

import itertools
import zlib

import msgspec
import numpy as np
import pytest

from mainsight.device import protocol
from mainsight.device.link import Link, RefusedError, RestartedError
from mainsight.device.replay import Replay
from mainsight.device.results import window_of
from mainsight.device.settings import settings_bytes
from mainsight.device.waveforms import event_waveforms, snapshot, spans_of, stream
from mainsight.model.design import Design
from mainsight.model.file import choose_model
from mainsight.model.filter_design import design_cumulant, design_filter
from mainsight.model.model import Model
from mainsight.model.rules import network_of
from mainsight.model.thresholds import PU
from mainsight.sensor.host import Sensor
from mainsight.sensor.results import EVENT_FIELDS, GROUPS, WINDOW_FIELDS, Source, to_window
from mainsight.signals.adc import ideal_codes
from mainsight.signals.tour import TOUR, tour
from tests.device.native import LEVEL, MODEL, drain, mains, native_board, replay, wait_for
from tests.device.wire import noise, wire

RATE, CYCLE = MODEL.rate_hz, MODEL.design.frame_samples
SMALL_BUFFER = 53_248  # the least of any board
CRAMPED = {"phases": 3, "buffer_bytes": 100_000, "sanitized": True}


@pytest.fixture
def board():
    with native_board() as board:
        yield board


@pytest.fixture
def link(board):
    with Link(board.port) as link:
        yield link


def row(line, fields, model):
    values = [getattr(line, field) for field in fields]
    return [model.classes.index(value) if isinstance(value, str) else value for value in values]


def held(link):
    status = link.status()
    return [link.event(number) for number in range(status.oldest, status.events + 1)]


def assert_exact(link, event, codes):
    pieces = event_waveforms(link, event)
    assert len(pieces) == len(spans_of(event))
    for piece in pieces:
        assert np.array_equal(piece.codes, codes[piece.start : piece.end])
    return pieces


def test_three_phases_report_what_the_host_sensor_does_with_every_edge_kept():
    model = choose_model(None, 60)
    waves = [tour(model.rate_hz, 60, TOUR[shift:] + TOUR[:shift]) for shift in (0, 3, 6)]
    codes = ideal_codes(np.stack(waves), 12)
    codes = codes[:, : codes.shape[1] // 64 * 64]
    with native_board(model, phases=3) as board, Link(board.port) as link:
        board.feed(codes)
        board.end_input()
        wait_for(lambda: not link.status().sensing)
        windows, events = drain(link, protocol.Window), held(link)
        for phase in range(3):
            expected = Sensor(model, LEVEL).process(codes[phase], finish=True)
            own, source = [w for w in windows if w.phase == phase], Source(None, f"L{phase + 1}")
            single = WINDOW_FIELDS[:-GROUPS]
            assert [row(w, single, model) for w in own] == expected.windows[
                :, : len(single)
            ].tolist()
            wanted = [to_window(values, model, source) for values in expected.windows.tolist()]
            assert [window_of(w, link.hello) for w in own] == wanted
            assert [w.labels for w in own] == [w.labels for w in wanted]
            got = [row(event, EVENT_FIELDS, model) for event in events if event.phase == phase]
            assert got == expected.events.tolist() != []
        for event in (event for event in events if event.phase < 3):
            pieces = assert_exact(link, event, codes[event.phase])
            for edge in event.start, event.start + event.length:
                first = max(0, edge - model.warmup_samples - model.window_samples)
                last = min(codes.shape[1], edge + model.window_samples)
                assert any(piece.start <= first and last <= piece.end for piece in pieces)
            assert all(piece.start % model.design.frame_samples == 0 for piece in pieces)


def test_a_waveform_replayed_with_its_level_gives_the_event_again(board, link):
    board.feed(mains(3, [(1.013, 0.07, 0.6)]))
    event = link.event(1)
    (piece,) = event_waveforms(link, event)
    (again,) = Sensor(MODEL, event.level, position=piece.start).process(piece.codes).events
    got, wanted = (
        dict(zip(EVENT_FIELDS, values, strict=True))
        for values in (again.tolist(), row(event, EVENT_FIELDS, MODEL))
    )
    assert got.pop("jump") == pytest.approx(wanted.pop("jump"), abs=50)  # half a degree
    assert got == pytest.approx(wanted, rel=0.01, abs=10)


def test_a_long_event_is_announced_and_keeps_its_edges_its_extreme_and_a_bounded_trace(board, link):
    codes = mains(64, [(1, 30, 0.7), (31, 30, 0.63)])
    board.feed(codes[: 40 * RATE])
    drain(link, protocol.Begun)
    link.greet()
    (begun,) = drain(link, protocol.Begun)
    assert link.status().events == 0
    board.feed(codes[40 * RATE :])
    event, trace = link.event(1), link.trace(1)
    assert (event.id, event.start) == (begun.id, begun.start)
    _, extreme, _ = assert_exact(link, event, codes)
    assert extreme.start < 31.02 * RATE < extreme.end - 3 * RATE / 50
    assert 45 <= len(trace.low) <= 90
    assert trace.start + len(trace.low) * trace.step >= event.start + event.length
    for time_s, pu in (16, 0.7), (46, 0.63):
        step = (time_s * RATE - trace.start) // trace.step
        extremes = np.array([trace.low[step], trace.high[step]]) / protocol.TRACE_PU
        assert extremes == pytest.approx(pu, abs=0.002)


def test_waveforms_go_before_records_and_both_losses_are_counted():
    codes = mains(121, [(second, 0.1, 0.5) for second in range(1, 121)])
    with native_board(buffer_bytes=SMALL_BUFFER) as board, Link(board.port) as link:
        board.feed(codes[: 21 * RATE])
        status = link.status()
        assert (status.events, status.lost_events) == (20, 0)
        assert status.lost_waveforms == sum(not event.pieces for event in held(link)) > 0
        assert link.trace(1) is None
        board.feed(codes[21 * RATE :])
        status, events = link.status(), held(link)
        assert status.lost_events + len(events) == 120 > len(events)
        assert link.event(status.oldest - 1) is None
        whole = [event for event in events if assert_exact(link, event, codes)]
        assert whole == events[-len(whole) :]
        assert status.lost_waveforms + len(whole) == 120


@pytest.mark.parametrize("seed", range(4))
def test_whatever_is_held_is_exact_under_any_pressure_on_memory(seed):
    rng = np.random.default_rng(seed)
    dips = [
        [(rng.uniform(0, 20), rng.exponential(0.3), rng.uniform(0, 1.4)) for _ in range(25)]
        for _ in range(3)
    ]
    codes = np.stack([mains(20, phase_dips, seed) for phase_dips in dips])
    checked = 0
    with native_board(**CRAMPED) as board, Link(board.port) as link:
        for step in np.split(codes, np.sort(rng.integers(codes.shape[1], size=15)), axis=1):
            board.machine.lose_blocks(int(rng.integers(3) == 0))
            board.feed(step)
            for event in held(link):
                checked += len(assert_exact(link, event, codes[event.phase]))
                link.acknowledge(event.number)
    assert checked > 0


def test_only_an_acknowledgement_for_this_boot_frees_an_event(board, link):
    board.feed(mains(3, [(1, 0.1, 0.5), (2, 0.1, 0.5)]))
    for boot, number in (link.hello.boot ^ 1, 1), (link.hello.boot, 3):
        with pytest.raises(RefusedError):
            link.command("ack", boot, number)
    link.acknowledge(1)
    link.acknowledge(1)
    assert [event.number for event in held(link)] == [2]
    assert link.status().lost_events == 0


def test_lost_blocks_end_a_running_event_and_are_a_gap_that_keeps_the_clock(board, link):
    codes = mains(5, [(1.5, 1, 0.5), (4, 0.1, 0.5)])
    cut = 2 * RATE + 64
    board.feed(codes[:cut])
    board.machine.lose_blocks(5)
    board.feed(codes[cut:])
    (gap,) = drain(link, protocol.Gap)
    assert (gap.start, gap.length, gap.cause) == (cut, 5 * 64, "overrun")
    status = link.status()
    assert (status.samples, status.lost_blocks, status.resumed) == (len(codes), 5, cut + 5 * 64)
    before, *_, last = held(link)
    assert before.start + before.length == cut == assert_exact(link, before, codes)[-1].end
    assert last.start == pytest.approx(4 * RATE, abs=CYCLE)
    assert (assert_exact(link, last, codes)[0].start - status.resumed) % CYCLE == 0


def test_a_greeting_repeats_the_last_sixteen_gaps(board, link):
    for _ in range(20):
        board.machine.lose_blocks(1)
        board.feed(mains(0.02))
    drain(link, protocol.Gap)
    link.greet()
    assert {gap.number for gap in drain(link, protocol.Gap)} == set(range(5, 21))


def test_positions_pass_32_bits(board, link):
    board.feed(mains(0.02))
    board.machine.lost_blocks = 2**26 + 4 * 12_345
    codes = mains(2, [(1, 0.1, 0.5)])
    board.feed(codes)
    offset = 2**32 + CYCLE * 12_346
    assert link.status().samples == offset + len(codes)
    (piece,) = event_waveforms(link, link.event(1))
    assert np.array_equal(piece.codes, codes[piece.start - offset : piece.end - offset])


def test_snapshot_and_stream_give_the_codes_of_the_adc(board, link):
    codes = mains(40)
    board.feed(codes[: RATE + 64])
    (taken,) = snapshot(link)
    assert (taken.end, len(taken.codes)) == (RATE, RATE // 2)
    assert np.array_equal(taken.codes, codes[taken.start : taken.end])
    pieces = stream(link)
    position = RATE + 64
    streamed = [next(pieces)]
    for step in 1000, 64, 30_000:
        board.feed(codes[position : position + step + CYCLE])
        position += step + CYCLE
        streamed.append(next(pieces))
    assert all(a.end == b.start for a, b in itertools.pairwise(streamed))
    assert np.array_equal(
        np.hstack([p.codes for p in streamed]), codes[RATE - CYCLE : streamed[-1].end]
    )


def test_a_calibration_is_used_at_once_and_outlasts_the_watchdog(board, link):
    board.feed(mains(1))
    assert link.calibrate([2 * LEVEL], 120_000).levels == (2 * LEVEL,)
    assert board.machine.settings == settings_bytes([2 * LEVEL], 120_000)
    board.feed(mains(1))
    assert drain(link, protocol.Window)[-1].rms / PU == pytest.approx(0.5, abs=0.002)
    link.calibrate([2 * LEVEL], 120_000)
    assert (link.status().gaps, link.status().sensing) == (1, True)
    board.machine.hang()
    with pytest.raises(RestartedError):
        link.status()
    hello = link.greet()
    assert (hello.reset, hello.levels, hello.nominal_mv) == ("watchdog", (2 * LEVEL,), 120_000)


def test_damaged_settings_leave_the_board_uncalibrated_and_events_carry_its_own_level(board):
    board.machine.settings = bytes([*board.machine.settings[:9], 1, *board.machine.settings[10:]])
    with Link(board.port) as link:
        assert (link.hello.levels, link.hello.nominal_mv) == ((0,), 0)
        board.feed(mains(2, [(0, 2, 0.8), (1, 0.1, 0.4)]))
        assert link.event(1).level == pytest.approx(0.8 * LEVEL, rel=0.01)


@pytest.mark.parametrize("block", [1, 7, 1024])
def test_a_replay_over_a_noisy_wire_gives_the_host_sensors_rows(board, block):
    codes = mains(0.3, [(0.15, 0.05, 0.3)])[:-3]
    rows = Sensor(MODEL, LEVEL).probe(codes, block)
    rng = np.random.default_rng(block)
    with wire(board.port, noise(rng, 2e-4), noise(rng, 2e-4)) as port, Link(port) as link:
        with replay(link, LEVEL) as fresh:
            assert fresh.checksum(codes, block) == zlib.crc32(rows.astype("<i4").tobytes())
        with replay(link, LEVEL) as fresh:
            assert np.array_equal(fresh.rows(codes[: 20 * block], block), rows[:20])


def test_a_repeated_feed_is_answered_again_and_not_run_again(link):
    text = protocol.encode_codes(mains(0.01))
    link.command("replay", LEVEL)
    first, again = (link.ask(protocol.Replayed, "feed", 0, 1, text) for _ in range(2))
    assert first.checksum == again.checksum
    with pytest.raises(RefusedError, match="out of order"):
        link.command("feed", 5, 1, text)


def test_a_replay_is_a_gap_and_makes_no_event(board, link):
    board.feed(mains(1))
    with replay(link, LEVEL) as fresh:
        fresh.checksum(mains(1, [(0.3, 0.1, 0.3)]), 64)
        board.feed(mains(2, [(1, 0.1, 0.3)]))
    board.feed(mains(1))
    (gap,) = drain(link, protocol.Gap)
    assert (gap.start, gap.length, gap.cause) == (RATE, 2 * RATE, "replay")
    assert link.status().events == 0


def test_sensing_resumes_when_the_host_of_a_replay_closes_the_port(board):
    with Link(board.port) as link:
        Replay(link, LEVEL)
    with Link(board.port) as link:
        board.feed(mains(1))
        assert link.status().sensing


def test_sensing_resumes_when_the_host_of_a_replay_falls_silent(board, link):
    fresh = Replay(link, LEVEL)
    board.feed(mains(1))
    assert not link.status().sensing
    board.machine.now_s += 10
    board.feed(mains(1))
    assert link.status().sensing
    with pytest.raises(RefusedError, match="no replay"):
        fresh.checksum(mains(0.01), 1)


def test_pitfall_11_labels_stay_text_and_an_odd_cycle_is_exact():
    design = Design(rate_hz=50 * 255)
    filter_ = design_filter(design)
    labels = ['a "b" */ \\n', "Müller 電", *(f"{n:02}" + '"' * 62 for n in range(50))]
    shape = MODEL.network("shape")
    neurons = shape.neurons
    neurons += tuple(msgspec.structs.replace(neurons[0], label=label) for label in labels)
    network = network_of("shape", shape.inputs, neurons)
    model = Model(design, filter_, design_cumulant(design, filter_), (network,))
    codes = mains(2, [(1, 0.1, 0.5)], model=model)
    with native_board(model) as board, Link(board.port) as link:
        assert link.hello.classes == model.classes
        assert set(labels) < set(link.hello.classes)
        board.feed(codes)
        assert assert_exact(link, link.event(1), codes)


def fuzzed_command(rng):
    verbs = "hello status event trace samples ack calibrate replay feed rows sense feeds he"
    edges = [0, 0, 1, 1, 2, 3, 64, 1024, 1025, 2**32 - 1, 2**32, 2**63 - 1, 2**64, -1, "", "\0"]
    words = [edges[index] for index in rng.integers(len(edges), size=rng.integers(4))]
    if rng.integers(2):
        codes = rng.integers(4096, size=rng.choice([1, 8, 9, 1024, 1025, 1100]), dtype=np.uint16)
        words.append(protocol.encode_codes(codes)[: rng.choice([None, None, -1])])
    return protocol.encode_command(int(rng.integers(2**32)), rng.choice(verbs.split()), *words)


def test_fuzzed_commands_and_an_endless_line_do_the_board_no_harm():
    rng = np.random.default_rng(0)
    lines = [fuzzed_command(rng) for _ in range(3000)]
    lines += [b"$" + rng.bytes(rng.integers(40)) + b"\n" for _ in range(1000)]
    rng.shuffle(lines)
    garbage = [b"".join(lines) + b"$1 " + b"A" * 1_000_000]
    codes = np.stack([mains(2, [(1, 0.1, 0.5)])] * 3)

    def add_garbage(data):
        return data + garbage.pop() if garbage and b" status" in data else data

    with (
        native_board(**CRAMPED) as board,
        wire(board.port, to_board=add_garbage) as port,
        Link(port) as link,
    ):
        link.status()
        link.command("sense")
        link.calibrate([LEVEL] * 3, 230_000)
        board.feed(codes)
        assert link.status().bad_commands >= 1000
        assert [event.type for event in held(link)] == ["sag"] * 3


@pytest.mark.parametrize(
    "command",
    ["event", "event 1 1", "event -1", "samples 1 0 1", "calibrate 1", "calibrate 1 1048577", "x"],
)
def test_a_bad_command_is_refused_and_changes_nothing(link, command):
    with pytest.raises(RefusedError, match=r"bad arguments|unknown command"):
        link.command(*command.split())
    assert link.greet().levels == (LEVEL,)
