"""The CPU time of warm commands, on small inputs and on ones far past the usual size."""

import os

import numpy as np
import pytest
import soundfile

from mainsight.signals.tour import tour
from mainsight.store.store import Store
from tests.benchmarks.commands import keeping_bytecode, short_files
from tests.tools import run
from tests.web.sites import mixed_site, multiply


def children_cpu_s():
    return os.times().children_user + os.times().children_system


pytestmark = [pytest.mark.bench, pytest.mark.benchmark(timer=children_cpu_s, group="commands")]

SMALL = [
    "--help",
    "boards",
    "classify few/sag/0.wav",
    "info few/sag/0.wav",
    "measure few/sag/0.wav",
    "classify few/sag/0.wav --plot out.png",
    "evaluate few",
    "report few",
    "events 30.db",
    "report 30.db",
    "export 30.db -o out",
    "backup 30.db -o copy.db",
    "generate -o library",
    "build --board pico -o image",
    "verify",
    "paper -o figures",
]
LARGE = [
    "classify hour.wav --json",
    "classify hour.wav --windows --json",
    "classify 44100.wav --json",
    "classify minutes.csv --json",
    "classify hour.wav --plot out.png",
    "info hour.wav",
    "measure hour.wav",
    "measure many",
    "evaluate many",
    "train many -o model.json",
    "report many",
    "report hour.wav",
    "events 3000.db",
    "report 3000.db",
    "backup 3000.db -o copy.db",
    "export 3000.db -o out",
    "export 3000.db -o out.npz",
    "train -o model.json",
]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    short_files(folder / "few", 32)
    short_files(folder / "many", 2000)
    for name, rate_hz, seconds in ("hour.wav", 12_800, 3600), ("44100.wav", 44_100, 600):
        wave = (tour(rate_hz, 50) * 2**14).astype(np.int16)
        soundfile.write(folder / name, np.resize(wave, rate_hz * seconds), rate_hz)
    volts = np.resize(tour(12_800, 50) * 325, 12_800 * 120)
    rows = np.column_stack([np.arange(volts.size) / 12_800, volts])
    np.savetxt(folder / "minutes.csv", rows, "%.7f,%.2f", header="time,voltage", comments="")
    mixed_site(folder / "30.db", 30)
    with Store(mixed_site(folder / "3000.db", 30)) as store:
        multiply(store, 3000, waveforms=True)
    return folder


@pytest.mark.parametrize("line", SMALL + LARGE)
def test_command(benchmark, request, inputs, tmp_path_factory, line):
    arguments = [inputs / word if (inputs / word).exists() else word for word in line.split()]
    env = keeping_bytecode(request.config)

    def in_an_empty_folder():
        run(*arguments, env=env, cwd=tmp_path_factory.mktemp("run"))

    benchmark.pedantic(in_an_empty_folder, warmup_rounds=int(line in SMALL or "many -o" in line))
    print(f"\n{benchmark.stats['min']:6.2f} s  mainsight {line}")
