"""Makes up the steady mains that came before a recording, for a sensor's warm-up.

The sensor compares each cycle with those before it. So the lead-in has the phase, frequency, level,
offset, shape and noise of the first cycles, but nothing that happens only once in them, and nothing
that begins in them. It is built from real cycles: each gives what is left of it after its own
offset and fundamental, and those two come from the very start of the recording.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mainsight.recordings.cycles import median
from mainsight.recordings.recording import Samples

CYCLES = 10
"""How many of a recording's first cycles are worth looking at."""

_POINTS = 128  # in a cycle, when cycles are compared
_HALF = _POINTS // 2
_TURN = np.exp(2j * np.pi * np.arange(_POINTS) / _POINTS)
_BASIS = np.array([np.ones(_POINTS), _TURN.real, -_TURN.imag])
_FIT = np.linalg.pinv(_BASIS)
_RAMP = np.linspace(-0.5, 0.5, _POINTS, endpoint=False)
_RAMPS = np.concatenate([_BASIS, _BASIS * _RAMP])
_FIT_RAMPS = np.linalg.pinv(_RAMPS)
_FIT_START = {size: np.linalg.pinv(_BASIS[1:, :size]) for size in (_HALF, _POINTS // 5)}
_EARLINESS = np.exp(-np.arange(_HALF) / (_POINTS / 8))
_ALIKE = 0.03  # of the nominal peak: cycles that differ by less have the same shape
_TONE = 0.12  # of the fundamental: how far a healthy tone can be from that of another cycle


class _Cycles(NamedTuple):
    """Rows of `_POINTS`, one for each cycle, and their parts."""

    wave: Samples
    offset: Samples
    phasor: NDArray[np.complex128]
    rest: Samples
    ramps: Samples
    """The weights of `_RAMPS` in the rest, which a level that drifts or flickers gives it."""
    detail: Samples
    """The rest without those."""


class _Shape(NamedTuple):
    cycles: list[int]
    """Those that lend it; with none, the lead-in is a plain sine."""
    rest: Samples
    """What it adds to the fundamental in the first cycle."""
    half: bool = False
    """Whether only the first half of the first cycle is sound. It then stands for both halves."""


_PLAIN = _Shape([], np.zeros(_POINTS))


def lead_in(
    opening: Samples, count: int, period: float, offset: float, peak: float, blur: float = 1
) -> Samples:
    """The `count` samples before `opening`, which holds two cycles or more.

    `period`, `offset` and `peak` are those of the recording's healthy mains. `blur` is the number
    of samples within which the time of an edge is uncertain.
    """
    cycles = _split(opening, period)
    for least in (0.02, 0.1):  # samples; a large correction leaves a small one to make
        if abs((own := _period(cycles, period, peak)) - period) < least:
            break
        period, cycles = own, _split(opening, own)
    reach = math.ceil(blur * _POINTS / period)
    tolerance = _tolerance(cycles.detail, peak)
    shape = _choose_shape(cycles, offset, tolerance, reach)
    if shape.cycles and not shape.half:
        offset = cycles.offset[shape.cycles[0]]
    phasor = _first_phasor(cycles, shape, offset, tolerance)

    turns = np.arange(-count, 0) / period
    if shape.half:
        wave = _between(opening, turns % 0.5 * period) - offset
        return offset + np.where(turns % 1 < 0.5, wave, -wave)
    cosine, sine = _cosine_and_sine(turns)
    lead: Samples = offset + phasor.real * cosine - phasor.imag * sine
    if shape.cycles:
        lead += _rest(opening, period, cycles, shape, phasor, turns, tolerance)
    return lead


def _split(opening: Samples, period: float) -> _Cycles:
    count = max(1, min(CYCLES, int((len(opening) + 1) / period)))
    step = period / _POINTS
    if step > 1.5:  # so that a narrow spike cannot hide between two points
        inner = (opening[:-2] + opening[2:] + 2 * opening[1:-1]) / 4
        opening = np.concatenate([opening[:1], inner, opening[-1:]])
    places = np.arange(count * _POINTS) * step
    wave = np.interp(places, np.arange(len(opening)), opening).reshape(count, _POINTS)
    fit = wave @ _FIT
    rest = wave - fit @ _BASIS
    ramps = rest @ _FIT_RAMPS
    return _Cycles(wave, fit[:, 0], fit[:, 1] + 1j * fit[:, 2], rest, ramps, rest - ramps @ _RAMPS)


def _period(cycles: _Cycles, period: float, peak: float) -> float:
    """The first cycles' own, if they hold their level for long enough to show it."""
    sizes = np.abs(cycles.phasor)
    holds = (np.abs(sizes - sizes[0]) < 0.3 * sizes[0]) & (sizes > 0.1 * peak)
    gains = np.angle(cycles.phasor[1:] * cycles.phasor[:-1].conj())[holds[1:] & holds[:-1]][:5]
    if len(gains) < 2 or not holds[1]:
        return period
    # A jump in phase spoils one gain or two. After a trip, all differ from the first.
    gain = median(gains[:3] if len(gains) > 2 and np.ptp(gains[:3]) < 0.02 else gains)
    return period / (1 + gain / (2 * np.pi)) if abs(gain) < 1.3 * abs(gains[0]) + 0.02 else period


def _tolerance(rest: Samples, peak: float) -> float:
    """How far two cycles of one shape may differ, given the noise."""
    changes = np.sort(np.abs(rest[1:] - rest[:-1]))[:, _HALF]
    return _ALIKE * peak + 6 * float(changes.min(initial=peak / 4 if len(changes) else 0))


def _choose_shape(cycles: _Cycles, offset: float, tolerance: float, reach: int) -> _Shape:
    rest, sizes = cycles.rest, np.abs(cycles.phasor)

    def like(at: int) -> list[int]:
        alike = _apart(cycles.detail[at], cycles.detail, reach) < tolerance
        alike &= np.abs(sizes - sizes[at]) < 0.2 * sizes[at] + tolerance
        return [int(other) for other in np.flatnonzero(alike)]

    # What happens only once neither comes again nor mirrors itself half a cycle later.
    first = _Shape(like(0), rest[0])
    if {1, 2} & set(first.cycles) or _is_symmetric(rest[0], tolerance, reach):
        return first
    half = cycles.wave[0, :_HALF] - offset
    fit = half @ _FIT_START[_HALF]
    own = half - fit @ _BASIS[1:, :_HALF]
    mirrored = _Shape([0], np.concatenate([own, -own]), half=True)
    others = [at for at in range(1, len(rest)) if sizes[at] > sizes[0] / 3]
    if not others:  # the supply is lost
        goes_on = np.abs(cycles.wave[0, _HALF:][:4] - offset + half[:4]).max() < tolerance
        return mirrored if goes_on else _PLAIN
    repeating = ([at for at in found if at in others] for found in map(like, others))
    cleanest = min(others, key=lambda at: float(rest[at] @ rest[at]) / sizes[at] ** 2)
    later = next((found for found in repeating if len(found) > 1), [cleanest])

    def later_at(phasor: complex) -> _Shape:
        """Their shape, moved to the level and the phase of `phasor`."""
        change = phasor / cycles.phasor[later[0]]
        shift = round(np.angle(change) / (2 * np.pi) * _POINTS)
        return _Shape(later, abs(change) * np.roll(rest[later[0]], -shift))

    # Whatever comes after it, the first half cycle may show that the later shape was there.
    theirs = later_at(complex(*fit))
    usual = theirs.rest[:_HALF] - theirs.rest[:_HALF] @ _FIT_START[_HALF] @ _BASIS[1:, :_HALF]
    if _apart(own, usual, reach) < tolerance and not _is_cleaner(rest[0], theirs.rest, 1.2):
        return theirs
    ending = cycles.wave[0] - offset - fit @ _BASIS[1:] - theirs.rest
    # Either the first cycle is disturbed, or it is the last that is not, or its first half is.
    theirs = later_at(cycles.phasor[0])
    best = first if _is_cleaner(rest[0], theirs.rest) else theirs
    begun = best is theirs or np.abs(ending[-3:]).max() < 1.5 * tolerance
    if begun and _apart(mirrored.rest, best.rest, reach) > tolerance:
        best = mirrored if _is_cleaner(mirrored.rest, best.rest) else best
    distorted = np.abs(best.rest).max() > tolerance
    return _PLAIN if distorted and _starts_plain(half, theirs.rest, tolerance) else best


def _is_symmetric(rest: Samples, tolerance: float, reach: int) -> bool:
    """Noise calls for a wide tolerance, in which a step of the level shows only by its power."""
    mirror = -np.roll(rest, _HALF)
    return bool(np.std(rest - mirror) < tolerance / 3 and _apart(rest, mirror, reach) < tolerance)


def _apart(one: Samples, others: Samples, reach: int) -> Samples:
    """The farthest that `one` is from each of `others`, if an edge may be `reach` points off."""
    rows = np.concatenate([one[None], others.reshape(-1, len(one))])
    wrapped = np.concatenate([rows[:, -reach:], rows, rows[:, :reach]], axis=1)
    low, high = rows, rows
    for at in range(2 * reach + 1):
        shifted = wrapped[:, at : at + len(one)]
        low, high = np.minimum(low, shifted), np.maximum(high, shifted)
    outside = np.maximum(
        np.maximum(low - one, one - high), np.maximum(low[0] - rows, rows - high[0])
    )
    farthest: Samples = outside[1:].max(axis=1)
    return farthest


def _is_cleaner(one: Samples, other: Samples, margin: float = 0.25) -> bool:
    """Whether what sets two cycles apart is in `other`, by its size and by its sharpness."""
    vote = 0.0
    for a, b in ((one, other), (one[1:] - one[:-1], other[1:] - other[:-1])):
        excess, difference = float(b @ b - a @ a), float((a - b) @ (a - b))
        vote += min(1, max(-1, excess / (difference or 1)))
    return vote > margin


def _starts_plain(first: Samples, later: Samples, tolerance: float) -> bool:
    """Whether the first samples are a plain sine, where those of later cycles are distorted.

    The very first are left out: a filter that began at rest lacks the last notch's ringing there.
    """
    size = min(_FIT_START)
    starts = np.array([first[:size], later[:size]])
    rests = starts - starts @ _FIT_START[size] @ _BASIS[1:, :size]
    own, theirs = np.abs(rests[:, _POINTS // 16 :]).max(axis=1)
    return bool(own < tolerance / 2 and theirs > tolerance)


def _first_phasor(cycles: _Cycles, shape: _Shape, offset: float, tolerance: float) -> complex:
    """The fundamental that the first samples follow.

    A whole cycle's is the surest, and the first's may be spoilt by a transient or a step in it.
    A fit to the first samples alone must do clearly better, and to more than a tone.
    """
    start = cycles.wave[0, :_HALF] - offset - shape.rest[:_HALF]
    fits = [complex(*(start[:size] @ fit)) for size, fit in _FIT_START.items()]
    tried = np.concatenate([cycles.phasor, fits])
    misfit = np.abs(start - (tried[:, None] * _TURN[:_HALF]).real)
    scores = np.minimum(misfit, 2 * tolerance) @ _EARLINESS / _EARLINESS.sum()
    scores[1:] += 0.05 * tolerance
    scores[-2:] *= 1.3, 1.8
    if misfit[0].max() < _TONE * abs(tried[0]):
        scores[-1] = np.inf
    return complex(tried[scores.argmin()])


def _rest(
    opening: Samples,
    period: float,
    cycles: _Cycles,
    shape: _Shape,
    phasor: complex,
    turns: Samples,
    tolerance: float,
) -> Samples:
    """The harmonics, notches and noise at `turns`, from each cycle of the shape in rotation."""
    lenders = np.array(shape.cycles)
    # Within the tolerance, a small disturbance still shows against what cycles usually differ by.
    details = cycles.detail[lenders]
    powers, steps = (np.vecdot(d, d) for d in (details - details[0], np.diff(details, axis=0)))
    usual = np.sort(steps)[(len(steps) - 1) // 3] if len(steps) else 0
    lenders = lenders[powers <= 2.5 * usual][:6]
    own = cycles.phasor[lenders]
    # A level that drifts or flickers leaves a ramp in each cycle, which would break at the seams.
    # What the ramps have in common is part of the shape; the first two may suffice to show it.
    ramps = cycles.ramps[shape.cycles]
    repeats = np.abs((ramps[:2] - ramps[0]) @ _RAMPS).max() < tolerance / 3
    # If the first has none, the others' is no shape: a line that rings down gives them all one.
    plain = np.abs(ramps[0] @ _RAMPS).max() < tolerance / 3
    ramps = cycles.ramps[lenders] - (ramps[0] if repeats or plain else np.median(ramps, axis=0))
    # After a jump in phase, the same part of the shape comes at another time.
    jumps = np.angle(phasor * own.conj())
    shifts = np.where(np.abs(jumps) > 0.06, jumps / (2 * np.pi), 0)
    sizes = np.abs(own)
    gains = np.where(sizes > abs(phasor) / 4, abs(phasor) / np.maximum(sizes, 1e-300), 1)
    gains = gains.clip(0.5, None) if 0 not in shape.cycles else np.ones(len(own))

    which = np.floor(turns).astype(np.intp) % len(lenders)
    within = turns + shifts[which]
    within -= np.floor(within)
    cosine, sine = _cosine_and_sine(within)
    ramps[:, :3] += np.array([cycles.offset[lenders], own.real, own.imag]).T
    weights = ramps.T.take(which, axis=1)
    level, real, imaginary = weights[:3] + weights[3:] * (within - 0.5)
    wave = _between(opening, (lenders[which] + within) * period)
    rest: Samples = (wave - level - real * cosine + imaginary * sine) * gains[which]
    return rest


def _cosine_and_sine(turns: Samples) -> tuple[Samples, Samples]:
    """Single precision is ample, and NumPy's is several times as quick."""
    angles = (2 * np.pi * turns).astype(np.float32)
    return np.cos(angles).astype(np.float64), np.sin(angles).astype(np.float64)


def _between(samples: Samples, places: Samples) -> Samples:
    """Cubic interpolation, which keeps more of the noise and the edges than a straight line."""
    before = (places + 1e-6).astype(np.intp)
    part = places - before
    a, b, c, d = (samples.take(before + shift, mode="clip") for shift in (-1, 0, 1, 2))
    bend = (1 - part) * (2 * b - a - c) + part * (2 * c - b - d)
    values: Samples = b + part * (c - b + (1 - part) * bend / 2)
    return values
