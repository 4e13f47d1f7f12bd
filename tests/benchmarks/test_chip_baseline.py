"""No count or size on the chip may grow unseen. To accept a change:

UPDATE_BASELINE=1 pytest tests/benchmarks/test_chip_baseline.py
"""

import json
import os
import re

import pytest

from mainsight.model.file import choose_model
from mainsight.sensor.cost import cost_of
from mainsight.toolchain.compiler import CORTEX_M4, Compiler
from mainsight.toolchain.limits import MEASURED
from mainsight.toolchain.unicorn_runner import Chip, link_bare
from tests.benchmarks import pico_load
from tests.benchmarks.chip import figures, synthetic
from tests.benchmarks.meter import Meter
from tests.manual import text_of
from tests.tools import need

LOOP = """
.syntax unified
.text
.global count_down
.thumb_func
count_down:
    push {r4, lr}
1:  ldr r1, [sp]
    ldr r2, [sp, #4]
    udiv r1, r2, r0
    subs r0, #1
    bne 1b
    pop {r4, pc}
"""


def test_the_meter_agrees_with_a_count_by_hand():
    meter = Meter(Chip(link_bare({"loop.S": LOOP}, CORTEX_M4), CORTEX_M4))
    turn, refill = 2 + 1 + 7 + 1 + 1, 2
    assert meter.call("count_down", 10) == (2 + 10 * 5, 3 + 10 * turn + 9 * refill + 3 + refill)


@pytest.mark.parametrize("compiler", Compiler)
def test_no_count_or_size_grows_by_more_than_5_percent(compiler):
    if compiler is Compiler.GCC:
        need("arm-none-eabi-gcc")
    model = choose_model(None, 50)
    found = figures(model, compiler, synthetic(model)) | pico_load.figures(compiler)
    baseline = json.loads(MEASURED.read_text())
    if os.environ.get("UPDATE_BASELINE"):
        baseline[compiler] = found
        MEASURED.write_text(json.dumps(baseline, indent=2) + "\n")

    before = baseline[compiler]
    grown = {name: (before[name], now) for name, now in found.items() if now > 1.05 * before[name]}
    assert not grown, __doc__
    assert found["M0+ pipeline, instructions"] <= 86
    weights = sum(2 * len(net.neurons) * len(net.inputs) for net in model.networks)
    assert weights < found["M0+ flash at -Os, bytes"]
    if compiler is Compiler.ZIG:  # what train prints is counted without a disassembler
        cost = cost_of(model)
        assert cost.instructions == pytest.approx(found["M0+ sensor, instructions"], rel=0.005)
        assert cost.ram_bytes == found["M0+ RAM, bytes"]


@pytest.mark.parametrize("compiler", Compiler)
def test_the_manual_gives_the_figures_that_build_goes_by(compiler):
    rows = re.findall(r"^\| [^|]+ \| ([\d,]+) \| ([\d,]+) \|", text_of("docs/performance.md"), re.M)
    stated = {row[list(Compiler).index(compiler)] for row in rows}
    measured = json.loads(MEASURED.read_text())[compiler]
    assert {f"{n:,.0f}" for name, n in measured.items() if "pipeline" not in name} <= stated
