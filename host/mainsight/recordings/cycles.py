"""Measures a channel cycle by cycle."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mainsight.recordings.recording import Samples

MAINS_HZ = (42.0, 70.0)  # the sensor follows 15 % either side of 50 and 60 Hz
PURE = 0.01
"""The impurity of a cycle that is plainly a sine: a THD of 10 %."""


class Cycles(NamedTuple):
    """One value for each cycle that was measured; NaN where a sample is missing."""

    start: NDArray[np.intp]
    offset: Samples
    rms: Samples
    """Without the offset."""
    phasor: NDArray[np.complex128]
    """The fundamental's peak, at the phase of the cycle's first sample."""
    impurity: Samples
    """The power of all but the fundamental, over the fundamental's."""
    hz: Samples
    """From the phase gained since the cycle before; NaN unless both look like mains."""


class CycleMeter:
    """Fits an offset and a sine to each cycle, so a cycle need not be a whole number of samples."""

    def __init__(self, hz: float, rate_hz: float) -> None:
        self.hz = hz
        self.period = rate_hz / hz
        self.length = round(self.period)
        angle = 2 * np.pi / self.period * np.arange(self.length)
        self._basis = np.array([np.ones(self.length), np.cos(angle), np.sin(angle)])
        self._gram = self._basis @ self._basis.T
        self._fit = self._basis.T @ np.linalg.inv(self._gram)

    def measure(self, samples: Samples, start: int = 0) -> Cycles:
        """The whole cycles in `samples`, whose first is sample number `start`."""
        frames = samples[: len(samples) // self.length * self.length].reshape(-1, self.length)
        turn = 2 * np.pi * self.length / self.period
        with np.errstate(all="ignore"):
            fit = frames @ self._fit
            rest = np.abs(np.vecdot(frames, frames) - np.vecdot(fit @ self._gram, fit))
            rest /= self.length
            phasor = fit[:, 1] - 1j * fit[:, 2]
            power = np.abs(phasor) ** 2 / 2
            # A flat line leaves only rounding errors, in both the fundamental and the rest.
            impurity = np.where(power > 1e-14 * fit[:, 0] ** 2, rest / power, np.inf)
            gained = np.angle(phasor[1:] * phasor[:-1].conj() * np.exp(-1j * turn))
            hz = np.concatenate([[np.nan], self.hz * (1 + gained / turn)])[: len(frames)]
            hz[1:][np.maximum(impurity[1:], impurity[:-1]) >= 1] = np.nan
            hz[(hz < MAINS_HZ[0]) | (hz > MAINS_HZ[1])] = np.nan
            starts = np.arange(start, start + frames.size, self.length)
            return Cycles(starts, fit[:, 0], np.sqrt(power + rest), phasor, impurity, hz)

    def half_cycle_rms(self, samples: Samples) -> float | None:
        """The level of the first half cycle, if it is clean. `samples` have no offset."""
        half = samples[: self.length // 2]
        if len(half) < max(8, self.length // 2):
            return None
        basis = self._basis[1:, : len(half)]
        fit = np.linalg.solve(basis @ basis.T, basis @ half)
        left = half - fit @ basis
        power, rest = fit @ fit / 2, left @ left / len(half)
        return float(np.sqrt(power + rest)) if rest < 0.06**2 * power else None


def join(parts: Sequence[Cycles]) -> Cycles:
    return parts[0] if len(parts) == 1 else Cycles(*map(np.concatenate, zip(*parts, strict=True)))


def median(values: Samples) -> float:
    """Several times quicker than NumPy's on the few values of a short record."""
    ordered = np.sort(values)
    return float(ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2
