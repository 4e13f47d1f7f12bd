"""A healthy supply, as untidy as a real one. Waveforms are in per-unit of the nominal peak."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from mainsight.arrays import Floats

CYCLE_POINTS = 2048
ONE_CYCLE = np.arange(CYCLE_POINTS) / CYCLE_POINTS
"""The phases, in turns, at which a repeating shape is tabulated."""
SINE = np.sin(2 * np.pi * ONE_CYCLE)


@dataclass(frozen=True)
class Supply:
    """The line's voltage is `level` times `cycle`, plus `added`. The instrument adds `noise`."""

    rate_hz: float
    line_hz: int
    turns: Floats
    """The fundamental's phase at each sample."""
    level: Floats
    cycle: Floats
    """One cycle of the steady wave, harmonics included, at ONE_CYCLE."""
    noise: Floats
    added: Floats | float = 0

    @property
    def time_s(self) -> Floats:
        return np.arange(self.turns.size) / self.rate_hz

    @property
    def seconds(self) -> float:
        return self.turns.size / self.rate_hz

    @property
    def voltage(self) -> Floats:
        return self.level * self.repeat(self.cycle) + self.added

    @property
    def samples(self) -> Floats:
        return self.voltage + self.noise

    def repeat(self, cycle: Floats) -> Floats:
        """A tabulated cycle, at this supply's phase."""
        position = self.turns * CYCLE_POINTS
        index = position.astype(np.int64)
        slope = np.roll(cycle, -1) - cycle
        point = index & (CYCLE_POINTS - 1)
        wave: Floats = cycle[point] + slope[point] * (position - index)
        return wave

    def scaled(self, envelope: Floats) -> "Supply":
        return replace(self, level=self.level * envelope)

    def plus(self, voltage: Floats) -> "Supply":
        return replace(self, added=self.added + voltage)


def log_uniform(rng: Generator, lowest: float, highest: float) -> float:
    return float(lowest * (highest / lowest) ** rng.random())


def rms(samples: Floats) -> float:
    return math.sqrt(np.square(samples).sum() / samples.size)


def harmonic_cycle(sizes: Floats, phases: Floats) -> Floats:
    """The sum over orders h of sizes[h] sin(2 pi h turns + phases[h])."""
    return np.fft.irfft(sizes * np.exp(1j * phases) / 1j, CYCLE_POINTS) * CYCLE_POINTS / 2


def without_fundamental(cycle: Floats) -> Floats:
    spectrum = np.fft.rfft(cycle)
    spectrum[:2] = 0
    return np.fft.irfft(spectrum)


def with_thd(distortion: Floats, thd: float) -> Floats:
    return distortion * (thd / math.sqrt(2) / max(rms(distortion), 1e-9))


def draw_harmonics(rng: Generator, thd: float, highest_order: int) -> Floats:
    """One cycle of distortion of one of the usual kinds, with no fundamental."""
    orders = np.arange(highest_order + 1)
    odd = (orders % 2 == 1) & (orders > 1)
    falling = rng.uniform(0.1, 1, orders.size) / np.maximum(orders, 1) ** rng.uniform(0, 2)
    last = rng.choice([5, 7, 9, 13, 19, 25, 49], p=[0.08, 0.15, 0.07, 0.22, 0.1, 0.26, 0.12])
    kind = rng.choice(9, p=[0.22, 0.17, 0.1, 0.09, 0.08, 0.08, 0.08, 0.03, 0.15])
    if kind == 0:  # odd harmonics, with a trace of even ones
        sizes = falling * np.where(odd, 1, rng.uniform(0, 0.15) * (orders > 1)) * (orders <= last)
    elif kind == 1:  # a six- or twelve-pulse rectifier
        pulses = rng.choice([6, 6, 12])
        sizes = falling * odd * np.isin(orders % pulses, (1, pulses - 1))
        sizes *= orders <= max(last, pulses + 1)
    elif kind == 2:  # a few of any order
        sizes = np.zeros(orders.size)
        for _ in range(rng.integers(1, 4)):
            sizes[min(round(log_uniform(rng, 1.8, max(last, 9))), highest_order)] = rng.random()
    elif kind == 3:  # odd and even alike
        sizes = falling * (orders > 1) * (orders <= last)
    elif kind == 4:  # a resonance
        centre = log_uniform(rng, 5, min(35, highest_order))
        sizes = odd * np.exp(-(((orders - centre) / rng.uniform(1, 4)) ** 2))
    elif kind == 5:  # the textbook's third, fifth and seventh
        sizes = rng.uniform(0.05, 1, orders.size) * odd * (orders <= 7)
    elif kind == 8:  # the dent that rectifiers with capacitors make in the crest
        width = log_uniform(rng, 0.15 if thd < 0.06 else 0.22, 0.6)
        current = np.maximum(1 - ((2 * ONE_CYCLE % 1 - rng.normal(0.48, 0.02)) * 2 / width) ** 2, 0)
        current = current ** rng.uniform(1, 1.5) * np.sign(SINE)
        drop = current + rng.uniform(0, 40) * rng.integers(2) * np.gradient(current)
        return with_thd(without_fundamental(-drop), thd)
    else:  # a flat top, or a transformer that saturates on one side
        top = max(1 - 2.4 * thd * rng.uniform(0.5, 1.3), 0.3)
        tilt = rng.uniform(0, 0.15) * rng.integers(2) * np.sin(4 * np.pi * ONE_CYCLE)
        lowest = -top if kind == 6 else -2
        flat = np.clip(SINE - tilt * SINE * np.abs(SINE), lowest, top)
        return with_thd(without_fundamental(flat), thd)
    in_phase = rng.random() < 0.25 and np.count_nonzero(sizes) < 7
    phases = np.pi * (rng.integers(2, size=orders.size) * rng.integers(2))
    shape = harmonic_cycle(sizes, phases if in_phase else rng.uniform(0, 2 * np.pi, orders.size))
    return with_thd(shape, thd)


def _every_order(rng: Generator, thd: float, highest_order: int) -> Floats:
    """Many small loads. Where their harmonics fall in step by chance, they look like a notch,
    or without the low orders like a ring."""
    orders = np.arange(round(highest_order * rng.uniform(0.5, 1)) + 1)
    sizes = rng.uniform(0.2, 1, orders.size) / np.maximum(orders, 1) ** rng.uniform(0, 1)
    sizes *= np.where(orders % 2 == 1, 1, rng.uniform(0, 1) ** 3)
    sizes *= orders > max(orders.size * rng.uniform(-1, 0.5), 1)
    return with_thd(harmonic_cycle(sizes, rng.uniform(0, 2 * np.pi, orders.size)), thd)


def draw_supply(
    rng: Generator,
    rate_hz: float,
    line_hz: int,
    seconds: float,
    *,
    thd: float | None = None,
    snr_db: float | None = None,
    farthest: float = 0.06,
) -> Supply:
    """THD up to 5.5 %, noise from 34 to 65 dB, and a frequency and level that are off and drift.

    `farthest` is how far the frequency may be from nominal, as a share of it.
    """
    time_s = np.arange(round(seconds * rate_hz)) / rate_hz
    off = rng.uniform(-1, 1) * rng.choice([0.002, 0.02, farthest], p=[0.4, 0.45, 0.15])
    slope = rng.uniform(-0.002, 0.002) / max(seconds, 1)
    turns = 1 + rng.random() + line_hz * time_s * (1 + off + slope * time_s / 2)
    first = 1 + rng.uniform(-1, 1) * rng.choice([0.01, 0.06])
    level = first + rng.uniform(-0.005, 0.005) * time_s / seconds

    if thd is None:
        thd = rng.choice([rng.uniform(0, 0.055), rng.uniform(0.04, 0.055), 0], p=[0.7, 0.22, 0.08])
    cycle = SINE + draw_harmonics(rng, thd, _highest_order(rate_hz, line_hz))

    if snr_db is None:
        snr_db = rng.uniform(34, 42) if rng.random() < 0.4 else rng.uniform(42, 65)
    noise = rng.standard_normal(time_s.size, np.float32).astype(np.float64)
    if rng.random() < 0.2:  # a recorder slower than the sensor has no noise near the top
        noise = np.convolve(noise, np.hanning(rng.integers(4, 9)), "same")
    noise *= 10 ** (-snr_db / 20) / (np.sqrt(2) * rms(noise))
    return Supply(rate_hz, line_hz, turns, level, cycle, noise)


def barely_healthy(rng: Generator, supply: Supply) -> Supply:
    """With all the distortion that is allowed, in the most pulse-like of several shapes."""
    thd, order = rng.uniform(0.045, 0.056), _highest_order(supply.rate_hz, supply.line_hz)
    draw = _every_order if rng.random() < 0.25 else draw_harmonics
    kinds = np.array([draw(rng, thd, order) for _ in range(9)])
    blends = [with_thd(kind + rng.uniform(0, 0.7) * other, thd) for kind, other in pairwise(kinds)]
    shapes, lag = np.vstack([kinds, blends]), CYCLE_POINTS // 32
    edges = shapes - (np.roll(shapes, lag, axis=1) + np.roll(shapes, -lag, axis=1)) / 2
    peaks = np.abs(edges if rng.integers(3) else shapes).max(axis=1)
    return replace(supply, cycle=SINE + shapes[peaks.argmax()])


def _highest_order(rate_hz: float, line_hz: int) -> int:
    return min(50, int(0.45 * rate_hz / line_hz))
