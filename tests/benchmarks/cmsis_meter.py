"""Harmonics and flicker of 50 Hz mains at 12,800 samples/s, built from CMSIS-DSP.

The peer is spared much that the meter does. It is told the frequency and the bias. It gives no RMS,
interharmonics or balance, and its ratios and its Pst are finished here, at no cost.
"""

from typing import NamedTuple

import numpy as np
from scipy import signal

from mainsight.signals.adc import ideal_codes
from mainsight.toolchain.compiler import CORTEX_M0PLUS
from mainsight.toolchain.unicorn_runner import Chip
from tests.benchmarks.cmsis import link_template
from tests.benchmarks.meter import Meter

RATE_HZ, BLOCK, CYCLE = 12_800, 64, 256
_MEMORY_S, _KEENEST_HZ, _JUST_SEEN = 0.3, 8.8, 0.0025  # IEC 61000-4-15, for the 230 V lamp
_PST_WEIGHTS = {0.1: 0.0314, 1: 0.0525, 3: 0.0657, 10: 0.28, 50: 0.08}


class Recipe(NamedTuple):
    format: str
    points: int
    """In a window of ten cycles."""
    taps: int
    stop_weight: int
    tick: int
    """Samples for each step of the flicker filters."""
    biquad: str = "arm_biquad_cascade_df1_fast_q31"

    def __str__(self):
        return f"{self.format} FFT of {self.points}, {self.taps} taps, flicker at 1/{self.tick}"


class Peer:
    def __init__(self, recipe, compiler, level):
        self.recipe = recipe
        self.offsets, self.rows = _resampler(recipe)
        self.sections = _flicker_sections(RATE_HZ / recipe.tick)
        rounded = np.rint(self.sections[:, [0, 1, 2, 4, 5]] * [1, 1, 1, -1, -1] * 2**30)
        given = {"rows": self.rows.tolist(), "sections": rounded.astype(int).tolist()}
        given |= recipe._asdict()
        self.elf = link_template("meter", given, CORTEX_M0PLUS, compiler, level)

    def instructions(self, wave, hz):
        """For each sample of the last second."""
        chip, calls = self._load(wave, hz)
        for call in calls[: -RATE_HZ // BLOCK]:
            chip.call(*call)
        meter = Meter(chip)
        return sum(meter.call(*call).instructions for call in calls[-RATE_HZ // BLOCK :]) / RATE_HZ

    def harmonics(self, wave, hz):
        """Of all windows but the first, by order, with the resampler's loss made up."""
        chip, calls = self._load(wave, hz)
        for count, call in enumerate(calls):
            chip.call(*call)
            if count == 12 * CYCLE // BLOCK:
                chip.write(chip.symbols["subgroups"], bytes(8 * 41))
        sizes = np.sqrt(np.frombuffer(chip.read(chip.symbols["subgroups"], 8 * 41), "<u8"))
        waves = np.cos(2 * np.pi * np.arange(41)[:, None, None] * hz / RATE_HZ * self.offsets)
        sizes /= (waves * self.rows).sum(axis=2).mean(axis=1)
        return sizes / sizes[1]

    def pst(self, wave):
        """Of steady flicker, after three seconds."""
        chip, calls = self._load(wave, 50)
        cycles = []
        for count, call in enumerate(calls, 1):
            chip.call(*call)
            if count % (CYCLE // BLOCK) == 0:
                cycles.append(np.frombuffer(chip.read(chip.symbols["flicker"], 16), "<i8"))
        energy, level = np.array(cycles[50:]).T
        ticks, tick_hz = CYCLE // self.recipe.tick, RATE_HZ / self.recipe.tick
        gain = abs(signal.sosfreqz(self.sections, [_KEENEST_HZ], fs=tick_hz)[1][0])
        gain *= np.sinc(_KEENEST_HZ / tick_hz) ** 2
        ripple = 1 / np.hypot(1, 4 * np.pi * _KEENEST_HZ * _MEMORY_S)
        just_seen = (level.mean() / ticks * _JUST_SEEN * gain) ** 2 / 2 * (1 + ripple)
        share = -np.expm1(-CYCLE / RATE_HZ / _MEMORY_S)
        pinst = signal.lfilter([share], [1, share - 1], energy * 2.0**14 / ticks / just_seen)[100:]
        return np.sqrt(sum(w * np.percentile(pinst, 100 - p) for p, w in _PST_WEIGHTS.items()))

    def _load(self, wave, hz):
        chip, codes = Chip(self.elf, CORTEX_M0PLUS), ideal_codes(wave)
        start = chip.allocate(codes.nbytes)
        chip.write(start, codes.tobytes())
        step = round(10 * RATE_HZ / hz / self.recipe.points * 2**23)
        blocks = range(start, start + codes.nbytes - 2 * BLOCK + 1, 2 * BLOCK)
        return chip, [("peer_process", at, step) for at in blocks]


def _resampler(recipe):
    """A least-squares kernel. It stops at the first order that could fold onto the 40th, or else at
    that order's first image."""
    folds = recipe.points / 10 - 40
    bands = [0, 40, folds if folds < CYCLE / 2 else CYCLE - 40, 64 * CYCLE]
    weights = [1, recipe.stop_weight]
    kernel = signal.firls(
        128 * recipe.taps + 1, bands, [1, 1, 0, 0], weight=weights, fs=128 * CYCLE
    )
    offsets = np.arange(recipe.taps) - (recipe.taps // 2 - 1) - (np.arange(64)[:, None] + 0.5) / 64
    sums = np.cumsum(kernel[np.rint(128 * offsets).astype(int) + 64 * recipe.taps], axis=1)
    return offsets, np.diff(np.rint(sums / sums[:, -1:] * 2**14), axis=1, prepend=0).astype(int)


def _flicker_sections(rate_hz):
    """The standard's low-pass and weighting, with matched poles and zeros. The weighting blocks DC,
    so the high-pass is left out. One zero at half the rate cancels the matched poles' excess."""
    low_pass = signal.butter(6, 35, analog=True, output="zpk")[1]
    eye = np.roots([1, 2 * 4.05981, 9.15494**2])
    zeros, poles = ([0, -2.27979], [*low_pass, *eye, -1.22535, -21.9])
    zeros, poles = (np.exp(2 * np.pi * np.array(own) / rate_hz) for own in (zeros, poles))
    sections = signal.zpk2sos([*zeros, -1], poles, 1)
    for section in sections:
        section[:3] /= np.abs(signal.freqz(section[:3], section[3:], 4096)[1]).max()
    return sections
