"""The very image that a user flashes to each Pico, beside the host's results."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from msgspec import structs
from msgspec.structs import asdict

from mainsight.device.link import Link
from mainsight.device.protocol import (
    Event,
    Interval,
    LineSplitter,
    Samples,
    Status,
    Window,
    decode_line,
    encode_command,
)
from mainsight.device.results import measurements_of
from mainsight.device.settings import settings_bytes
from mainsight.families.rp2040.emulator import Pico
from mainsight.model.file import choose_model
from mainsight.recordings.reader import read
from mainsight.sensor.results import Source, event_from, supply_channels, window_from
from mainsight.toolchain.boards import load_board
from mainsight.toolchain.compiler import Compiler
from mainsight.toolchain.image import build_image
from mainsight.workflows.classify import Analysis, Settings
from mainsight.workflows.emulate import emulate, recording_playback, tour_playback
from mainsight.workflows.measure import measure
from tests.firmware.pico_probe import PICO, emulated_board
from tests.labelled import write
from tests.sensor.mains import clock, during, ring, sine
from tests.tools import need, run

BOOT_S = 0.14  # sampling has begun by then


def on_the_host(message, analysis):
    """A window or event of the board's, as `classify` would print it."""
    names = [feed.survey.channel.name for feed in analysis.feeds]
    name = (supply_channels(names) if len(names) == 3 else names)[message.phase]
    source = Source(str(analysis.recording.path), name, line_to_line=3 <= message.phase < 6)
    convert = event_from if isinstance(message, Event) else window_from
    return convert(asdict(message), analysis.model, source)


def ordered(results):
    return sorted(set(map(repr, results)))


def contents(line):
    return asdict(line) | {"boot": 0, "seq": 0}


def interval_on_the_host(playback):
    """Of the main loop built for this computer, and told that it has a Pico's decimator."""
    native = load_board("native")
    native = structs.replace(native, adc=structs.replace(native.adc, oversampling=4))
    with emulate(native, playback) as emulator, Link(emulator.port) as link:
        while not emulator.input_ended or link.status().sensing:
            link.read(0.05)
        return link.interval(1)


def streamed_as_on_the_host(path, compiler="zig", verify=(), nominal=None, board=PICO):
    """The board's windows and events. `verify` is a command to run on its port afterwards."""
    analysis = Analysis(read(path), Settings(nominal=nominal))
    playback = recording_playback(analysis, board)
    messages = []
    with emulate(board, playback, compiler=Compiler(compiler)) as emulator:
        with Link(emulator.port) as link:
            while not emulator.input_ended or link.status().sensing:
                messages += iter(lambda: link.read(0.05), None)
            status = link.status()
            messages += iter(lambda: link.read(0), None)
            messages += [link.event(number + 1) for number in range(status.events)]
            interval, hello = link.interval(1), link.hello
        assert (status.lost_blocks, status.lost_lines, link.damaged_lines) == (0, 0, 0)
        if verify:
            assert "bit-exact" in run(*verify, "--on", emulator.port).stdout

    assert hello.board == board.name
    assert contents(interval) == contents(interval_on_the_host(playback))
    if verify:  # a board's interval also has the warm-up, which `measure` leaves out
        for ours, hosts in zip(measurements_of(interval, hello), measure(path), strict=True):
            assert (ours.rms_pu, ours.rms_min_pu, ours.frequency_hz) == pytest.approx(
                (hosts.rms_pu, hosts.rms_min_pu, hosts.frequency_hz), abs=0.001
            )

    windows = [on_the_host(line, analysis) for line in messages if isinstance(line, Window)]
    events = [on_the_host(line, analysis) for line in messages if isinstance(line, Event)]
    assert ordered(windows) == ordered(analysis.windows())
    # The host works out these two, from a board's events as from a recording's.
    expected = [replace(event, orders=(), disturbance=0) for event in analysis.events()]
    # A board never sees the last, incomplete block, which only an unfinished event includes.
    for part in (
        lambda found: [event for event in found if "open" not in event.flags],
        lambda found: [(event.channel, event.type, event.start_s) for event in found],
    ):
        assert ordered(part(events)) == ordered(part(expected))
    return windows, events


FAULT = "transmission/event08.wav"
WHOLE, SHORT = ("verify",), ("verify", "--short")
QUICK = ("pico", "zig", SHORT), ("pico-w", "gcc", ()), ("pico2", "zig", SHORT)
EVERY = itertools.product(("pico", "pico-w", "pico2", "pico2-w"), ("zig", "gcc"), [WHOLE])


@pytest.mark.parametrize(
    ("board", "compiler", "verify", "name"),
    [
        ("pico", "zig", (), "healthy/office_1.wav"),
        *((*case, FAULT) for case in QUICK),
        *(pytest.param(*case, FAULT, marks=pytest.mark.soak) for case in EVERY),
    ],
)
def test_real_mains_gives_the_results_that_the_host_does(shared, board, compiler, verify, name):
    if compiler == "gcc":
        need("arm-none-eabi-gcc")
    windows, events = streamed_as_on_the_host(
        shared / "recordings" / name, compiler, verify, board=emulated_board(board)
    )
    labels = {window.label for window in windows}
    assert "healthy" in labels
    assert bool(labels - {"healthy"}) == bool(events) == (name == FAULT)


def test_a_troubled_supply_is_streamed_as_classify_finds_it(tmp_path):
    t = clock(4)[1280:]
    level = (1 - 0.15 * during(t, 0.6, 2.9)) * (1 - 0.4 * during(t, 2, 0.2)) * ~during(t, 3, 0.06)
    wave = level * (sine(t, 47) + 0.15 * sine(t, 235)) * (1 + 0.03 * sine(t, 9))
    path = write(tmp_path / "site.wav", wave + ring(t, 1.2, 0.6) + ring(t, 2.6, 0.6))
    windows, events = streamed_as_on_the_host(path, nominal=0.25 / 2**0.5)
    assert sorted(event.type for event in set(events)) == [
        *("flicker", "frequency", "harmonics", "interruption"),
        *("oscillatory", "oscillatory", "sag", "sag"),
    ]
    assert max(len(window.labels) for window in windows) == 5


def test_three_phases_at_60_hz_lose_no_sample_while_every_one_is_sent():
    playback = tour_playback(choose_model(None, 60), 3)
    model, (codes,) = playback.model, playback.blocks()
    codes = codes[:, : 3 * model.rate_hz]
    image = build_image(PICO, model, 3)
    pico = Pico(PICO, image.path, iter([codes]), settings_bytes(playback.levels))
    stack = pico.chip.ram[-PICO.memory.stack_bytes :]
    unused = bytes(stack)
    pico.set_host_present(True)

    splitter, lines = LineSplitter(), []
    step = model.window_samples // 2  # the journal's erases hold replies up, and history is short
    for start in range(0, codes.shape[1], step):
        whole_s = BOOT_S + (start + step) / model.rate_hz
        lines += splitter.split(pico.serial.run(whole_s - pico.chip.now_s))
        for phase in range(3):
            pico.serial.unsent += encode_command(start + phase, "samples", phase, start, step)
            while not (lines and b'"tag":%d,' % (start + phase) in b"".join(lines[-8:])):
                lines += splitter.split(pico.serial.run(0.002))

    pico.serial.unsent += encode_command(1, "interval", 1)  # the deepest use of the stack
    lines += splitter.split(pico.serial.run(0.05))

    messages = list(map(decode_line, lines))
    (interval,) = (line for line in messages if isinstance(line, Interval))
    assert all(0.3 < rms / 65_536 < 1.2 for rms in interval.rms)
    sent = np.zeros_like(codes)
    for line in (line for line in messages if isinstance(line, Samples)):
        sent[line.phase, line.start : line.start + line.count] = line.codes
    np.testing.assert_array_equal(sent, codes)
    assert [message.seq for message in messages] == list(range(len(messages)))
    status = [line for line in messages if isinstance(line, Status)][-1]
    assert (status.lost_blocks, status.lost_lines) == (0, 0)
    assert status.events >= 6
    assert status.journal_sectors > 10  # no collector takes the events, so they go to flash too
    spare = len(stack) // 4
    assert stack[:spare] == unused[:spare]


def test_the_load_that_the_board_reports_is_the_time_that_the_processor_is_awake():
    playback = tour_playback(choose_model(None, 60), 3)
    image = build_image(PICO, playback.model, 3)
    (codes,) = playback.blocks()
    healthy = np.tile(codes[:, : playback.model.window_samples], 25)
    pico = Pico(PICO, image.path, iter([healthy]), settings_bytes(playback.levels))
    pico.set_host_present(True)
    pico.serial.run(2)  # a new board erases its first sectors
    asleep_s = pico.chip.asleep_s
    lines = LineSplitter().split(pico.serial.run(2))
    loads = [line.load_permille for line in map(decode_line, lines) if isinstance(line, Status)]
    assert np.mean(loads) <= 430
    assert np.mean(loads) / 1000 == pytest.approx(
        1 - (pico.chip.asleep_s - asleep_s) / 2, abs=0.005
    )
