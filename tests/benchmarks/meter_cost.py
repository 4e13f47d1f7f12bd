"""What the meter and the supply cost on a Cortex-M: work for each sample, flash and RAM."""

import numpy as np

from mainsight.codegen.meter import core_sources, meter_sources
from mainsight.model.meter_rows import PHASOR
from mainsight.sensor.bare_meter import BareMeter
from mainsight.sensor.cost import BLOCK, flash_bytes, link_alone
from mainsight.signals.adc import ideal_codes
from mainsight.toolchain.compiler import CORTEX_M0PLUS, CORTEX_M4
from mainsight.toolchain.unicorn_runner import Chip, link_bare
from tests.benchmarks.meter import Meter as WorkCounter
from tests.meter.supplies import clock, mains, on_a_board

HZ = 50.1
_METER_USER = """
#include "mainsight_meter.h"
mainsight_balance_t use(mainsight_meter_t *meter, const uint16_t *codes,
                        mainsight_sequences_t *sums, const mainsight_phasor_t *phases) {
    mainsight_meter_init(meter);
    mainsight_meter_process(meter, codes, 64);
    mainsight_wiring_t wiring = {0};
    mainsight_sequences_add(sums, &wiring, phases);
    return mainsight_balance_of(sums);
}
"""
_SUPPLY_USER = """
#include "mainsight_supply.h"
void start(mainsight_supply_t *supply) {
    mainsight_supply_init(supply);
    for (size_t i = 0; i < 3; i++) mainsight_set_level(&supply->phases[i], MAINSIGHT_NOMINAL_LEVEL);
}
void together(mainsight_supply_t *supply, const uint16_t *codes, size_t count, size_t stride) {
    const uint16_t *const phases[3] = {codes, codes + stride, codes + 2 * stride};
    mainsight_supply_process(supply, phases, count);
}
void apart(mainsight_supply_t *supply, const uint16_t *codes, size_t count, size_t stride) {
    for (size_t i = 0; i < 3; i++) mainsight_process(&supply->phases[i], codes + i * stride, count);
}
"""


def distorted(design, seconds=3.5, phase=0):
    """It lasts until the flickermeter has settled, and a second more."""
    wave = mains(clock(seconds, design.rate_hz), HZ, {5: 0.04, 7: 0.02}, -2 * np.pi / 3 * phase)
    return wave + np.random.default_rng(phase).normal(0, 0.001, wave.size)


def figures(model, compiler):
    """By name. The work is for each sample of one phase, and a phase has a third of the balance."""
    design = model.design
    small, large = (
        BareMeter(design, meter_sources(design), cpu, compiler)
        for cpu in (CORTEX_M0PLUS, CORTEX_M4)
    )
    work = _meter_work(design, small)
    alone = link_alone(meter_sources(design) | {"user.c": _METER_USER}, "use", compiler)
    found = {
        "M0+ meter, instructions": work.mean() + _balance_share(design, small),
        "M0+ meter, worst block": work.max(),
        "M4 meter, instructions": _meter_work(design, large).mean() + _balance_share(design, large),
        "M0+ meter's flash, bytes": flash_bytes(alone),
        "M0+ meter's RAM, bytes": small.chip.call("meter_bridge_size"),
        "M0+ supply, instructions": _supply_work(model, compiler),
    }
    return {name: round(float(value), 1) for name, value in found.items()}


def _work(chip, function, state, codes, counted):
    """The instructions for each sample, in each block of the last `counted` samples."""
    start, length = chip.allocate(codes.nbytes), codes.shape[-1]
    chip.write(start, codes.tobytes())
    chip.call(function, state, start, length - counted, length)
    counter = WorkCounter(chip)
    firsts = range(length - counted, length, BLOCK)
    calls = [counter.call(function, state, start + 2 * at, BLOCK, length) for at in firsts]
    return np.array([call.instructions for call in calls]) / BLOCK


def _meter_work(design, meter):
    meter.chip.call("mainsight_meter_init", meter.state)
    codes = ideal_codes(distorted(design))
    return _work(meter.chip, "mainsight_meter_process", meter.state, codes, design.rate_hz)


def _balance_share(design, meter):
    chip = meter.chip
    waves = (distorted(design, 0.6, phase) for phase in range(3))
    phasors = np.array([on_a_board(design, wave).windows[-1, PHASOR] for wave in waves])
    given, row = chip.allocate(phasors.nbytes), chip.allocate(64)
    chip.write(given, phasors.tobytes())
    work = WorkCounter(chip).call("meter_bridge_balance", given, 1, row)
    return work.instructions / (3 * design.window_frames * design.frame_samples)


def _supply_work(model, compiler):
    """What the lines and the unbalance event add to three sensors."""
    design = model.design
    elf = link_bare(core_sources(model) | {"user.c": _SUPPLY_USER}, CORTEX_M0PLUS, compiler)
    codes = np.array([ideal_codes(distorted(design, 1, phase)) for phase in range(3)])

    def work(function):
        chip = Chip(elf, CORTEX_M0PLUS)
        state = chip.allocate(1 << 17)
        chip.call("start", state)
        return _work(chip, function, state, codes, model.window_samples).mean()

    return (work("together") - work("apart")) / 3
