"""The meter's lock on the mains, its windows and their spectra, and the balance of three."""

from collections import deque
from typing import Any

import numpy as np

from mainsight.model.design import Design
from mainsight.model.meter_design import (
    CORRECTION_BITS,
    HIGHEST_ORDER,
    POINTS,
    SLICES,
    TAP_BITS,
    TURN,
    WORK_MID,
    meter_design,
)
from mainsight.model.meter_rows import MeterSetup
from mainsight.model.thresholds import PU
from mainsight.reference.arithmetic import Arithmetic, Array
from mainsight.reference.meter_maths import (
    angle_of,
    norm,
    real_transform,
    rotate,
    signed_angle,
    transform,
    unit,
)

WARMUP_CYCLES = 12


def resample(ar: Arithmetic, design: Design, work: Array, times: Array) -> Array:
    """The points whose first taps are at `times`, in Q23 samples. They are from mid-scale."""
    meter = meter_design(design)
    rows = (times // 2 ** (23 - meter.phase_bits)).astype(np.int64)
    first, phase = np.divmod(rows, 1 << meter.phase_bits)
    taps = np.array([meter.resampler[row] for row in phase.tolist()])
    sums = ar.see("meter: resampled", (work[first[:, None] + np.arange(meter.taps)] * taps).sum(1))
    return np.asarray(ar.nearest(sums, TAP_BITS) - WORK_MID)


class Lock:
    """Periods are Q16 samples."""

    period: Any
    mains_period: Any
    _measured: deque[Any]

    def __init__(self, ar: Arithmetic, design: Design, expected_uhz: int) -> None:
        self._ar, self._meter, self._cycles = ar, meter_design(design), design.window_frames
        self.acquiring = 0 if expected_uhz else WARMUP_CYCLES - 1
        self.outliers, self.live = 0, False
        self.crest: Any = 0
        self.last_period: Any = 0
        expected = expected_uhz and ar.divide(10**6 * design.rate_hz << 16, expected_uhz)
        self._set(expected or self._meter.nominal_period)

    def follow(self, points: Array, level: int) -> bool:
        """After a cycle. Says whether its `mains_period` is to be believed."""
        ar = self._ar
        sums = points.reshape(SLICES, -1).sum(1)
        cosine, sine = (
            ar.shift(ar.see("meter: slice times sine", sums * wave), 4).sum().item()
            for wave in unit(ar, np.arange(SLICES) * (TURN // SLICES))
        )
        was_live, last_crest = self.live, self.crest
        between_middles = ar.shift(self.period + self.last_period, 1)
        self.last_period = self.mains_period = self.period
        self.live = ar.see("meter: correlation", max(abs(cosine), abs(sine))) > 18 * level
        if self.live:
            self.crest = angle_of(ar, ar.shift(cosine, 1), ar.shift(sine, 1))
        if not (self.live and was_live):
            return False
        turned = TURN + signed_angle(last_crest - self.crest)
        self.mains_period = ar.divide(between_middles * TURN, turned)
        return self._judge(self.mains_period)

    def _judge(self, period: Any) -> bool:
        if self.acquiring:
            self.acquiring -= 1
            self._set(period)
        elif 64 * abs(period - self.period) <= self.period and period == self._limited(period):
            self.outliers = 0
            self._measured.append(period)
            self.period = self._ar.divide(sum(self._measured) + self._cycles // 2, self._cycles)
            return True
        else:
            self.outliers = (self.outliers + 1) % 5
            self.acquiring = 0 if self.outliers else 6
        return False

    def _limited(self, period: Any) -> Any:
        return max(self._meter.shortest, min(period, self._meter.longest))

    def _set(self, period: Any) -> None:
        self.period = self._limited(period)
        self._measured = deque([self.period] * self._cycles, self._cycles)


class Spectrum:
    """Of one window: `cycles` has a row of points for each."""

    def __init__(
        self, ar: Arithmetic, design: Design, setup: MeterSetup, cycles: Array, period: Any
    ) -> None:
        meter, count = meter_design(design), len(cycles)
        ar.see("meter: slice's energy", (cycles.reshape(-1, POINTS // SLICES) ** 2).sum(1))
        sums = cycles.sum(0)
        weighted = ar.see("meter: weighted cycles", np.array(meter.cycle_weights).T @ cycles)
        turned = tuple(ar.shift(weighted, 8))
        twist = tuple(np.transpose(np.array(meter.point_turns) * [1, -1]))
        beside = norm(transform(ar, rotate(ar, turned, twist)))
        real, imaginary = real_transform(ar, 8 * sums)
        self.fundamental = real[1].item(), imaginary[1].item()
        self.mean = ar.divide(real[0].item(), count * POINTS // 16)
        """From mid-scale, in Q8 work codes."""

        taken = (sums**2).sum() + ar.shift(norm(turned).sum(), 7)
        self.remainder = max(0, (count * (cycles**2).sum() - taken).item())
        self.orders: list[Any] = [0] * (HIGHEST_ORDER + 1)
        speed = ar.divide(meter.nominal_period << 12, period)
        for order in range(1, min(setup.highest_order, meter.highest_order) + 1):
            power = norm((real[order], imaginary[order])) + beside[order] + beside[-order]
            entry, fraction = divmod(order * speed, 4096)
            low, high = meter.corrections[setup.front_end][int(entry) :][:2]
            gain = ar.shift(low * (4096 - fraction) + high * fraction, 12)
            self.orders[order] = ar.shift(ar.shift(power.item(), 14) * gain, CORRECTION_BITS)


def power_to_pu(ar: Arithmetic, design: Design, level: int, power: Any) -> Any:
    rms = ar.sqrt(ar.divide(power * 2**16, POINTS * design.window_frames**2))
    return min(ar.divide(rms * PU, level), 16 * PU)
