"""What the sensor and its pipeline cost on a Cortex-M: work for each sample, flash and RAM."""

from pathlib import Path

import numpy as np

from mainsight.codegen.library import library_sources
from mainsight.model.sizes import sizes_of
from mainsight.sensor.cost import BLOCK, flash_bytes, link_sensor_alone, synthetic
from mainsight.signals.adc import ideal_codes
from mainsight.toolchain.compiler import CORTEX_M0PLUS, CORTEX_M4
from mainsight.toolchain.unicorn_runner import Chip, link_bare
from tests.benchmarks.meter import Meter
from tests.meter.supplies import clock

_STATE_BYTES = 1 << 14


def steady(model, seconds, turns=0, snr_db=55):
    """Healthy mains: a little off frequency, with a THD of 3 %."""
    angle = 2 * np.pi * (1.002 * model.line_hz * clock(seconds, model.rate_hz) - turns)
    wave = np.sin(angle) + 0.025 * np.sin(5 * angle) + 0.017 * np.sin(7 * angle)
    noise = np.random.default_rng(0).normal(0, 10 ** (-snr_db / 20) / np.sqrt(2), wave.size)
    return ideal_codes(wave + noise, 12)


def hostile(healthy):
    """Signals that take the slow path of every loop, and are far from every neuron."""
    rng = np.random.default_rng(0)
    noise = rng.integers(0, 4096, healthy.shape).astype(np.uint16)
    bursts = np.where(np.arange(healthy.shape[-1]) % 120 < 60, noise, healthy)
    return [noise, bursts, np.where(rng.random(healthy.shape) < 0.015, noise, healthy)]


def link_sensor(model, cpu, compiler):
    pipeline = Path(__file__).with_name("pipeline.c").read_text()
    return link_bare(library_sources(model) | {"pipeline.c": pipeline}, cpu, compiler)


class Bench:
    """Plays signals through a build. Work is for each sample, in a row for each block after the
    warm-up, with a column for instructions and one for cycles."""

    def __init__(self, model, elf, cpu):
        self.model, self.chip = model, Chip(elf, cpu)
        self.meter = Meter(self.chip)

    def sensor(self, codes):
        state = self.chip.allocate(_STATE_BYTES)
        self.chip.call("mainsight_init", state)
        self.chip.call("mainsight_set_level", state, sizes_of(self.model.design).nominal_level)
        work = [self.meter.call("mainsight_process", state, at, BLOCK) for at in self._load(codes)]
        return np.array(work)[self.model.warmup_samples // BLOCK :] / BLOCK

    def pipeline(self, codes):
        """Also gives the highest and lowest kurtosis of each frame after the warm-up."""
        state, result = self.chip.allocate(_STATE_BYTES), self.chip.allocate(4)
        frame = self.model.design.frame_samples // BLOCK
        work, extremes = [], []
        for count, at in enumerate(self._load(codes), 1):
            work.append(np.array(self.meter.call("pipeline_take", state, at)))
            if count % frame == 0:
                work[-1] += self.meter.call("pipeline_end_frame", state, result)
                extremes.append(np.frombuffer(self.chip.read(result, 4), "<i2") / 128)
        skip = self.model.warmup_samples // BLOCK
        return np.array(work)[skip:] / BLOCK, np.array(extremes)[skip // frame :]

    def _load(self, codes):
        """The address of each whole block."""
        start = self.chip.allocate(codes.nbytes)
        self.chip.write(start, codes.astype("<u2").tobytes())
        return range(start, start + codes.nbytes - 2 * BLOCK + 1, 2 * BLOCK)


def mean(groups):
    """Instructions and cycles, from the work of each signal in each group. Groups weigh alike."""
    return np.mean([np.concatenate(group).mean(axis=0) for group in groups], axis=0)


def pipeline_work(bench, signals):
    return mean([bench.pipeline(codes)[0] for codes in group] for group in signals.values())


def figures(model, compiler, signals):
    """By name. The work is for each sample."""
    small, large = (
        Bench(model, link_sensor(model, cpu, compiler), cpu) for cpu in (CORTEX_M0PLUS, CORTEX_M4)
    )
    sensor = [[small.sensor(codes) for codes in group] for group in signals.values()]
    instructions, cycles = pipeline_work(large, signals)
    settled, noisy = (
        small.sensor(steady(model, 0.9, snr_db=snr_db))[-2 * model.window_samples // BLOCK :]
        for snr_db in (55, 30)
    )
    (healthy,) = synthetic(model)["healthy"]
    found = {
        "M0+ pipeline, instructions": pipeline_work(small, signals)[0],
        "M4 pipeline, instructions": instructions,
        "M4 pipeline, cycles": cycles,
        "M0+ sensor, instructions": mean(sensor)[0],
        "M0+ sensor, steady": settled[:, 0].mean(),
        "M0+ sensor, noisy": noisy[:, 0].mean(),
        "M0+ sensor, worst block": max(work[:, 0].max() for group in sensor for work in group),
        "M0+ sensor, worst hostile block": max(
            small.sensor(x)[:, 0].max() for x in hostile(healthy)
        ),
        "M0+ flash, bytes": flash_bytes(link_sensor_alone(model, compiler)),
        "M0+ flash at -Os, bytes": flash_bytes(link_sensor_alone(model, compiler, ["-Os"])),
        "M0+ RAM, bytes": small.chip.call("sensor_bytes"),
    }
    return {name: round(float(value), 1) for name, value in found.items()}
