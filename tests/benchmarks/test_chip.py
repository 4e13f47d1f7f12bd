"""The chip's table in docs/performance.md: the sensor beside CMSIS-DSP, with both compilers."""

from itertools import product

import numpy as np
import pytest

from mainsight.model.file import choose_model
from mainsight.recordings.reader import read
from mainsight.reference.biquad import real_residual
from mainsight.reference.kurtosis import real_kurtosis
from mainsight.toolchain.compiler import CORTEX_M0PLUS, CORTEX_M4, Compiler
from mainsight.workflows.classify import Analysis, Settings
from tests.benchmarks.chip import Bench, figures, link_sensor, pipeline_work, synthetic
from tests.benchmarks.cmsis import link_peer
from tests.tools import need

pytestmark = pytest.mark.bench

MODEL = choose_model(None, 50)
BIQUADS = [f"arm_biquad_cascade_{form}" for form in ("df1_q31", "df1_fast_q31", "df2T_f32")]
RECORDINGS = {
    "healthy": ["healthy/office_1.wav", "healthy/household_desktop_1.wav"],
    "faulty": ["transmission/event08.wav", "distribution/event002.wav"],
}


def show(title, rows):
    print(f"\n{title}", *(f"  {name:<60}{value}" for name, value in rows.items()), sep="\n")


@pytest.fixture(params=["synthetic", "recorded"])
def signals(request):
    if request.param == "synthetic":
        return synthetic(MODEL)

    def first_channel(name):
        path = request.getfixturevalue("shared") / "recordings" / name
        feed = Analysis(read(path), Settings(model=MODEL)).feeds[0]
        return np.concatenate(list(feed.blocks(feed.stretches[0])))[: MODEL.rate_hz // 2]

    return {group: list(map(first_channel, names)) for group, names in RECORDINGS.items()}


@pytest.mark.parametrize("compiler", Compiler)
def test_the_sensor(benchmark, request, signals, compiler):
    need("arm-none-eabi-gcc")
    benchmark.extra_info |= benchmark.pedantic(figures, [MODEL, compiler, signals])
    show(request.node.name, benchmark.extra_info)
    assert benchmark.extra_info["M0+ pipeline, instructions"] <= 90


def kurtosis_error(bench):
    """The largest in any frame's extremes, against float64."""
    codes = synthetic(MODEL)["distorted"][1]
    exact = real_kurtosis(MODEL, real_residual(MODEL.design, codes - 2048.0))
    frame = MODEL.design.frame_samples
    starts = range(MODEL.warmup_samples, codes.size, frame)
    wanted = np.array([exact.extremes(start, start + frame) for start in starts]) / 128
    return np.abs(bench.pipeline(codes)[1] - wanted).max()


@pytest.mark.parametrize("cpu", [CORTEX_M0PLUS, CORTEX_M4], ids=lambda cpu: cpu.name)
def test_the_pipeline_beside_cmsis_dsp(benchmark, cpu):
    """One signal of each group is enough, since a peer's work hardly depends on the signal."""
    need("arm-none-eabi-gcc")
    few = {group: members[:1] for group, members in synthetic(MODEL).items()}
    # Floating point in software takes over three times as long as q31.
    biquads = BIQUADS if cpu == CORTEX_M4 else BIQUADS[:2]
    peers = {
        f"{biquad}, {compiler} {level}": link_peer(MODEL, biquad, cpu, compiler, level)
        for biquad, compiler, level in product(biquads, Compiler, ("-O2", "-O3"))
    }
    ours = {f"mainsight, {compiler}": link_sensor(MODEL, cpu, compiler) for compiler in Compiler}

    def measure():
        benches = {name: Bench(MODEL, elf, cpu) for name, elf in (peers | ours).items()}
        return {name: [*pipeline_work(b, few), kurtosis_error(b)] for name, b in benches.items()}

    rows = benchmark.pedantic(measure)
    benchmark.extra_info |= rows
    columns = {name: "{:7.1f}{:8.1f}{:8.3f}".format(*row) for name, row in rows.items()}
    show(f"{cpu.name}: instructions, cycles as on a Cortex-M4, kurtosis error", columns)
    assert max(error for *_, error in rows.values()) < 0.15
    assert max(rows[name][1] for name in ours) < min(rows[name][1] for name in peers)
