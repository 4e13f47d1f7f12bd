import dataclasses
import itertools
import json
import signal
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from rich.console import Console

from mainsight.cli.live_view import LiveView
from mainsight.device import protocol
from mainsight.device.link import Link
from mainsight.recordings.reader import read
from mainsight.toolchain.boards import load_board
from mainsight.workflows.classify import Analysis, Settings
from mainsight.workflows.emulate import emulate, recording_playback
from mainsight.workflows.monitor import BoardEvent, follow, monitor
from tests.device.native import MODEL, mains, native_board
from tests.device.wire import wire
from tests.tools import command, run

SAGS = mains(4, [(1, 0.1, 0.5), (2, 0.1, 0.6), (3, 0.1, 0.7)])


def until_position(messages, position):
    for message in messages:
        yield message
        if isinstance(message, protocol.Status) and message.samples >= position:
            return


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_json_has_the_windows_and_events_of_classify_and_ctrl_c_is_clean(tmp_path):
    path = tmp_path / "sags.wav"
    soundfile.write(path, (SAGS - 2048.0) / 2048, MODEL.rate_hz)
    analysis, native = Analysis(read(path), Settings()), load_board("native")
    records = [dataclasses.asdict(record) for record in (*analysis.windows(), *analysis.events())]
    with emulate(native, recording_playback(analysis, native)) as emulator:
        arguments = command("monitor", "--port", emulator.port, "--json", "--seconds", 100)
        with subprocess.Popen(arguments, stdout=subprocess.PIPE) as process:
            lines = list(map(json.loads, itertools.islice(process.stdout, len(records))))
            process.send_signal(signal.SIGINT)
            assert (process.stdout.read(), process.wait()) == (b"", 0)
    source = {"file": None, "device": emulator.machine.serial, "channel": "L1"}
    expected = json.loads(json.dumps([record | source for record in records]))
    assert sorted(lines, key=lambda line: "type" in line) == expected


def test_held_events_are_printed_for_a_pipe_and_stay_on_the_board():
    with native_board() as board:
        Link(board.port).close()
        board.feed(SAGS)
        with Link(board.port) as link:
            events = itertools.islice(monitor(link), 3)
            assert [event.magnitude_pu for event in events] == pytest.approx([0.5, 0.6, 0.7], 0.01)
        lines = run("monitor", "--port", board.port, "--seconds", 2).stdout.splitlines()
        assert [line.split()[2:4] for line in lines] == [["L1", "sag"]] * 3
        with Link(board.port) as link:
            assert link.status().oldest == 1


@pytest.mark.parametrize("number", [2, 3])
def test_pitfall_21_an_event_whose_line_is_damaged_still_comes_once_and_in_order(number):
    marks = [b'"number":%d,' % number]

    def damage(data):
        return data.replace(marks.pop(), b"") if marks and marks[0] in data else data

    with native_board() as board, wire(board.port, damage) as port, Link(port) as link:
        messages = follow(link)
        next(messages)
        next(messages)
        board.feed(SAGS)
        link.status()
        heard = list(until_position(messages, len(SAGS)))
        assert [m.number for m in heard if isinstance(m, protocol.Event)] == [1, 2, 3]
        assert link.damaged_lines == 1


def test_it_carries_on_through_a_restart():
    with native_board() as board, Link(board.port) as link:
        events = (record for record in monitor(link) if isinstance(record, BoardEvent))
        board.feed(SAGS)
        before = list(itertools.islice(events, 3))
        board.machine.reboot()
        board.feed(SAGS)
        assert list(itertools.islice(events, 3)) == before


def test_the_live_view_shows_volts_events_and_advice_within_the_terminal():
    healthy = mains(4)
    dead = mains(4, [(3, 1, 0)])
    clipped = np.minimum(healthy.astype(int) + 1100, 4095)
    with native_board(phases=3) as board, Link(board.port) as link:
        board.feed(np.stack([SAGS, dead, clipped]))
        link.status()
        view = LiveView(link)
        for message in until_position(follow(link), len(SAGS)):
            view.add(message)
    console = Console(width=80, height=24)
    with console.capture() as capture:
        console.print(view)
    screen = [" ".join(line.split()) for line in capture.get().splitlines()]
    assert len(screen) < 24
    for part in "L1 230.0 V 1.000 50.00", "L2 interruption running", "L1 sag", "input is clipped":
        assert any(part in line for line in screen), screen


def test_a_missing_port_is_named(tmp_path):
    done = run("monitor", "--port", tmp_path / "ttyACM0", "--json", exit_code=1)
    assert (done.stdout, "no such port" in done.stderr) == ("", True)
