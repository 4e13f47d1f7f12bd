"""Finds the frequency of the healthy mains in a recording, and the line that it belongs to.

A tripped line rings down at a frequency of its own, and so do motors, often for far longer than the
record shows the supply. So the first steady mains counts, and not the commonest.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mainsight.errors import InputError
from mainsight.recordings.cycles import PURE, CycleMeter, Cycles, median
from mainsight.recordings.recording import BLOCK_SAMPLES, Channel, Samples, runs

HEALTHY = 0.032  # a healthy supply is within 3 % of its line frequency
_TRACKED = 0.16
_BETWEEN_HZ = 54.7
_LOOK_CYCLES = 256
_STEADY_HZ = 2.5  # from cycle to cycle; measured at 55 Hz, a steady 43 Hz varies by this much

_meter = lru_cache(16)(CycleMeter)


class Frequency(NamedTuple):
    hz: float
    steady: bool
    """Whether it held for several cycles, as noise does not."""


class _Run(NamedTuple):
    """Cycles at one frequency. Of two runs, the greater is likelier to be the healthy supply."""

    as_expected: bool
    at_a_line: bool
    steady: bool
    earliness: int
    stop: int
    hz: float


def find_frequency(
    channels: Sequence[Channel], rate_hz: float, expected_hz: float | None = None
) -> Frequency | None:
    """None if no cycle looks like mains. `expected_hz` is what the file or the user says."""
    coarse = _meter(55.0, rate_hz)
    step = min(_LOOK_CYCLES, max(16, BLOCK_SAMPLES // coarse.length)) * coarse.length
    fallback = None
    for place in channels[0].places(step):
        best: tuple[_Run, Samples, Cycles] | None = None
        for channel in channels:
            samples = channel.fetch(place.start, place.stop)
            cycles = coarse.measure(samples)
            run = max(_runs(cycles, expected_hz), default=None)
            if run and (not best or run > best[0]):
                best = run, samples, cycles
                if run.as_expected if expected_hz else run.at_a_line:
                    break
            elif not (run or fallback) and _falls(cycles.rms):
                hz = _first_cycle_line(samples, rate_hz)
                fallback = Frequency(hz, steady=False) if hz else None
        if best:
            found = _refined(*best, rate_hz)
            if found.steady:
                return found
            fallback = fallback or found
    return fallback


def _runs(cycles: Cycles, expected_hz: float | None) -> Iterator[_Run]:
    """Hum on a dead line has a frequency too, so runs far weaker than another are left out."""
    hz, rms = cycles.hz, cycles.rms
    known = np.flatnonzero(hz > 0)
    if not len(known):
        return
    # One jump in phase can spoil two readings alike, so it takes three.
    holds = [run for run in runs(np.abs(hz[1:] - hz[:-1]) < _STEADY_HZ) if len(run) > 1]
    levels = [float(rms[run.start : run.stop + 1].min()) for run in holds]
    for run, level in zip(holds, levels, strict=True):
        if level >= 0.2 * max(levels):
            found = median(hz[run.start : run.stop + 1][:5])
            as_expected = bool(expected_hz and _is_near(found, expected_hz))
            yield _Run(
                as_expected,
                _is_near(found, _nearest_line(found)),
                True,
                -run.start,
                run.stop,
                found,
            )
    if not holds:
        strong = known[rms[known] >= 0.4 * rms[known].max()]
        yield _Run(False, False, False, -int(strong[0]), len(hz) - 1, median(hz[strong]))


def _refined(run: _Run, samples: Samples, cycles: Cycles, rate_hz: float) -> Frequency:
    """Measures the run's first cycles again, now at their own frequency."""
    meter = _meter(round(run.hz, 1), rate_hz)
    first = cycles.start[-run.earliness - 1]
    again = meter.measure(samples[first : first + (8 if run.steady else 24) * meter.length]).hz
    near = again[np.abs(again - run.hz) < 1.5]
    hz = median(near) if len(near) else run.hz
    # Three cycles before a fault are too few for a run, but better than the disturbed ones after.
    opening = (meter.measure(samples[: 3 * meter.length]).hz if first else again)[1:3]
    if (
        len(opening) == 2
        and abs(opening[0] - opening[1]) < 0.1
        and 0.2 < abs(opening[0] - hz) < 1.5
    ):
        hz = float(opening.mean())
    # A record may hold too little of the supply for a run: then its first cycle must tell.
    late, falls = not run.steady or run.earliness < -1, _falls(cycles.rms[: run.stop + 1])
    # A run that passes from the supply into a ring-down is near the line only on average.
    at_a_line = run.at_a_line and _is_near(hz, _nearest_line(hz))
    if not (run.as_expected and at_a_line) and (late or (falls and not at_a_line)):
        line = _first_cycle_line(samples, rate_hz)
        if line and 3 * _impurity(samples, line, rate_hz) < _impurity(samples, hz, rate_hz):
            sound = at_a_line and not falls
            return Frequency(hz if sound or _is_near(hz, line, 0.01) else line, run.steady)
    return Frequency(hz, run.steady)


def _falls(rms: Samples) -> bool:
    return len(rms) > 1 and bool(rms[-1] < 0.85 * rms[0])


def _first_cycle_line(samples: Samples, rate_hz: float) -> float | None:
    """The line frequency at which the first cycle is a pure sine."""
    impurity, line_hz = min((_impurity(samples, hz, rate_hz), hz) for hz in (50.0, 60.0))
    return line_hz if impurity < PURE else None


def _impurity(samples: Samples, hz: float, rate_hz: float) -> float:
    meter = _meter(round(hz, 1), rate_hz)
    return float(meter.measure(samples[: meter.length]).impurity.min(initial=np.inf))


def choose_line(hz: float, declared: float | None, given: int | None) -> tuple[int, list[str]]:
    """The line frequency for mains measured at `hz`, and warnings."""
    nearest = _nearest_line(hz)
    plainly = _is_near(hz, nearest)
    line_hz = nearest if plainly or declared not in (50, 60) else int(declared or 0)
    if given and given != line_hz:
        if plainly or not _is_near(hz, given, _TRACKED):
            raise InputError(
                f"it holds {line_hz} Hz mains ({hz:.2f} Hz measured), not {given} Hz. "
                f"Use a line frequency and a model of {line_hz} Hz, or check the sample rate."
            )
        line_hz = given
    warnings = []
    if declared not in (None, line_hz):
        warnings.append(f"it declares {declared:g} Hz, but holds {line_hz} Hz mains.")
    if not _is_near(hz, line_hz, 0.07):
        warnings.append(f"its frequency, {hz:.1f} Hz, is far from {line_hz} Hz. Check the rate.")
    return line_hz, warnings


def is_other_line(hz: float, line_hz: int) -> bool:
    """Whether `hz` is healthy mains at 60 Hz on a line of 50 Hz, or the reverse."""
    return _is_near(hz, 110 - line_hz, 0.01)


def strongest_tone_hz(samples: Samples, rate_hz: float) -> float | None:
    """The frequency of a tone over 20 Hz that holds much of the power, to explain a refusal."""
    size = 1 << max(12, (4 * len(samples)).bit_length())
    power = np.abs(np.fft.rfft(samples - samples.mean(), size)) ** 2
    lowest = int(20 * size / rate_hz)
    peak = lowest + int(power[lowest:].argmax())
    return peak * rate_hz / size if power[peak] * size > 0.2 * power.sum() * len(samples) else None


def _nearest_line(hz: float) -> int:
    return 50 if hz < _BETWEEN_HZ else 60


def _is_near(hz: float, line_hz: float, within: float = HEALTHY) -> bool:
    return abs(hz / line_hz - 1) < within
