"""The CPU time of the commands that talk to a board. The emulator's own is left out."""

import time
from dataclasses import replace

import numpy as np
import pytest

import mainsight
from mainsight.flashing import install
from mainsight.workflows.emulate import tour_playback
from tests.benchmarks.commands import cpu_s, keeping_bytecode
from tests.device.native import MODEL, mains
from tests.workflows.bench import Bench, Pico

pytestmark = pytest.mark.bench


@pytest.fixture
def cpu_s_beside(request, tmp_path_factory):
    """A native board senses three phases in real time. They sag together every 10 s."""
    codes = np.stack([np.roll(mains(10, [(5, 0.2, 0.5)]), 85 * phase) for phase in range(3)])
    playback = replace(tour_playback(MODEL, phases=3), blocks=lambda: [codes] * 100)

    def cpu_s_beside(*arguments):
        with mainsight.emulate("native", playback, real_time=True) as board:
            env, folder = keeping_bytecode(request.config), tmp_path_factory.mktemp("run")
            return cpu_s(*arguments, "--port", board.port, env=env, cwd=folder)

    return cpu_s_beside


def test_calibrate(cpu_s_beside):
    arguments = "calibrate", *("--volts", 230) * 3, "--nominal", 230
    print(f"\ncalibrate: {min(cpu_s_beside(*arguments) for _ in range(2)):.2f} s")


@pytest.mark.parametrize("line", ["monitor --json", "collect --store site.db"])
def test_watching(cpu_s_beside, line):
    """The first run only fills the caches."""
    _, short_s, long_s = (cpu_s_beside(*line.split(), "--seconds", s) for s in (1, 3, 30))
    print(f"\n{line}: {short_s:.2f} s for 3 s, and {long_s:.2f} s for 30 s")


def test_flash(tmp_path, monkeypatch):
    """Only this process can see the emulated drive, so start-up is left out."""
    taken_s = []
    for name in "first", "cached":
        with monkeypatch.context() as patch, Bench(tmp_path, patch) as bench:
            patch.chdir(tmp_path)
            patch.setattr(install, "PATIENCE_S", 240)
            Pico(bench, name)
            began_s = time.thread_time()
            mainsight.flash(line_hz=50)
            taken_s.append(time.thread_time() - began_s)
    print(f"\nflash: {min(taken_s):.2f} s")
