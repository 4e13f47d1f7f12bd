"""The meter's tables in docs/performance.md: its cost, and that of a peer from CMSIS-DSP."""

import re
from itertools import product

import numpy as np
import pytest

from mainsight.model.file import choose_model
from mainsight.model.meter_rows import ORDERS
from mainsight.model.thresholds import PU
from mainsight.toolchain.compiler import Compiler
from tests.benchmarks.cmsis_meter import Peer, Recipe
from tests.benchmarks.meter_cost import HZ, distorted, figures
from tests.benchmarks.test_chip import show
from tests.manual import text_of
from tests.meter.supplies import PST_POINTS, clock, interval, mains, on_a_board, rectangular
from tests.tools import need

MODEL = choose_model(None, 50)
DESIGN = MODEL.design
ROWS = {
    "Cortex-M0+ instructions a sample": "M0+ meter, instructions",
    "The same in the worst block": "M0+ meter, worst block",
    "Cortex-M4 instructions a sample": "M4 meter, instructions",
    "Flash, bytes": "M0+ meter's flash, bytes",
    "RAM, bytes": "M0+ meter's RAM, bytes",
    "Cortex-M0+ instructions that a supply adds": "M0+ supply, instructions",
}
RECIPES = [
    Recipe("q15", 1024, 24, 300, 16),
    Recipe("q15", 2048, 4, 10, 16),
    Recipe("q15", 2048, 4, 10, 32),
    Recipe("q31", 1024, 16, 1000, 16),
    Recipe("q31", 2048, 4, 10, 16),
]
LIMITS = 0.02, 0.0005, 0.02
"""Of `errors`, as docs/measuring.md has them."""


@pytest.mark.parametrize("compiler", Compiler)
def test_the_meter_costs_what_the_manual_says_to_5_percent(compiler):
    if compiler is Compiler.GCC:
        need("arm-none-eabi-gcc")
    found = figures(MODEL, compiler)
    table = text_of("docs/performance.md").split("### The meter")[1]
    for row, name in ROWS.items():
        cells = re.search(rf"\| {re.escape(row)} \| (.*) \|", table)[1].split(" | ")
        stated = float(cells[list(Compiler).index(compiler)].replace(",", ""))
        assert found[name] == pytest.approx(stated, rel=0.05), row
    assert found["M0+ meter, instructions"] <= 150


class Ours:
    def harmonics(self, wave, _):
        return np.array([interval(on_a_board(DESIGN, wave))[order] for order in ORDERS]) / PU

    def pst(self, wave):
        return interval(on_a_board(DESIGN, wave))["pst"] / PU


def errors(meter):
    """The worst in a harmonic of 1 %, in an absent one, and in Pst at the two fast test points.
    The tone would fold onto order 40 in a window of 1,024 points."""
    present = absent = 0
    for hz, first in product((49.5, 50, 50.5), (2, 3)):
        sizes = dict.fromkeys(range(first, 41, 2), 0.01) | {62.4: 0.01}
        found = meter.harmonics(mains(clock(1, DESIGN.rate_hz), hz, sizes), hz)
        present = max(present, np.abs(found[first::2] / 0.01 - 1).max())
        absent = max(absent, found[5 - first :: 2].max())
    time_s = clock(5, DESIGN.rate_hz)
    waves = (mains(time_s, 50) * rectangular(time_s, n, PST_POINTS[50][n]) for n in (1620, 4000))
    return present, absent, max(abs(meter.pst(wave) - 1) for wave in waves)


@pytest.mark.bench
def test_the_meter_beside_cmsis_dsp(benchmark):
    need("arm-none-eabi-gcc")

    def measure():
        rows = {}
        for recipe in RECIPES:
            peers = {f"{c} {o}": Peer(recipe, c, o) for c, o in product(Compiler, ("-O2", "-O3"))}
            work = {name: p.instructions(distorted(DESIGN, 1.2), HZ) for name, p in peers.items()}
            best = min(work, key=work.get)
            rows[f"{recipe}, {best}"] = work[best], *errors(peers[best])
        for compiler in Compiler:
            show(f"The meter, {compiler}", found := figures(MODEL, compiler))
            work = found["M0+ meter, instructions"]
            rows[f"mainsight, {compiler}"] = work, *errors(Ours())
        return rows

    rows = benchmark.pedantic(measure)
    benchmark.extra_info |= rows
    right = {name: row[0] for name, row in rows.items() if np.less_equal(row[1:], LIMITS).all()}
    columns = {
        name: "{:7.1f}{:8.2%}{:8.3%}{:8.2%}".format(*row) + "  over a limit" * (name not in right)
        for name, row in rows.items()
    }
    show("cortex-m0plus: instructions; error in a harmonic, an absent one and Pst", columns)
    ours = [right.pop(f"mainsight, {compiler}") for compiler in Compiler]
    assert max(ours) <= min(right.values()) / 2
