"""Three calibrated phases: the voltages between them, their phasors, wiring and unbalance."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from mainsight.arrays import Codes
from mainsight.model.design import Design
from mainsight.model.meter_rows import WIRING_EXPECTED, WIRING_KNOWN
from mainsight.model.thresholds import PU
from mainsight.reference.arithmetic import Arithmetic, Array, wrap
from mainsight.reference.channel import Channel, Frame
from mainsight.reference.meter_balance import balance_of, is_balanced, sequences
from mainsight.reference.reports import Columns, as_columns, rms_rows

UNJUDGED = -1
_MEDIAN_CYCLES = 9
_LOWEST_JUDGED = PU // 5
_ANY_TIME = 2**40  # only the differences between crests matter

_GAIN_BITS = 15
_HIGHEST_GAIN = 2 ** (_GAIN_BITS - 1) - 1
_LINE_OVER_PHASE = 56752  # that gain times the root of 3, in Q16


def line_level(levels: Sequence[int]) -> int:
    """Every phase is scaled down to the one with the lowest level."""
    return min(levels) * _LINE_OVER_PHASE >> 16


def line_codes(
    ar: Arithmetic,
    adc_bits: int,
    line: int,
    codes: Sequence[Codes],
    levels: Sequence[int],
    reversed_phase: int,
) -> Array:
    """`codes` are of phase `line` and of the next. `reversed_phase` counts from 1."""
    mid = 1 << adc_bits - 1
    first, second = (
        (np.minimum(own, 2 * mid - 1).astype(ar.dtype) - mid)
        * _gain(ar, levels, phase, reversed_phase)
        for own, phase in zip(codes, (line, (line + 1) % 3), strict=True)
    )
    difference = ar.see("supply: difference", first - second)
    return np.asarray(ar.see("supply: line", ar.nearest(difference, _GAIN_BITS) + mid))


def run_supply(
    ar: Arithmetic, design: Design, codes: Codes, levels: Sequence[int], wiring: Sequence[int]
) -> dict[str, Columns]:
    """Urms(1/2) of the six channels, and each cycle's stages. `codes` has a row for each phase."""
    phases = [Channel(ar, design, own, level) for own, level in zip(codes, levels, strict=True)]
    levels = [phase.level.as_told for phase in phases]
    cycles = {row["end"]: row for row in _cycles(ar, design, phases, wiring)}
    rms = [rms_rows(design, phase, number) for number, phase in enumerate(phases)] + [[], [], []]
    held = _gains(ar, levels, 0) | {"unbalance": UNJUDGED, "median": UNJUDGED}
    held |= {f"line_bias{n}": 0 for n in (1, 2, 3)}

    for start, stop, reversed_phase in _stretches(design, codes.shape[1], wiring, cycles):
        lines = []
        for line in range(3 * (reversed_phase is not None)):
            pair = [codes[phase % 3, start:stop] for phase in (line, line + 1)]
            own = line_codes(ar, design.adc_bits, line, pair, levels, reversed_phase or 0)
            lines.append(Channel(ar, design, own, line_level(levels)))
            rms[3 + line] += rms_rows(design, lines[-1], 3 + line, start)
        held |= {} if reversed_phase is None else _gains(ar, levels, reversed_phase)
        means: list[Any] = []
        for index, end in enumerate(range(start, stop + 1, design.frame_samples)[1:]):
            held |= {f"line_bias{n}": line.frames[index].bias for n, line in enumerate(lines, 1)}
            if lines and end > start + design.warmup_samples:
                ratio = cycles[end]["unbalance"]
                before = held["unbalance"]
                mean = ratio if min(before, ratio) < 0 else ar.divide(before + ratio, 2)
                means = [*means[1:], mean] if means else [ratio] * _MEDIAN_CYCLES
                held |= {"unbalance": ratio, "median": sorted(means)[_MEDIAN_CYCLES // 2]}
            if end in cycles:
                cycles[end] |= held
    return {
        "rms": as_columns((row for own in rms for row in own), ar.dtype),
        "supply": as_columns(cycles.values(), ar.dtype),
    }


def phasor(ar: Arithmetic, channel: Channel, frame: Frame) -> tuple[Any, Any, Any]:
    """The crest, period and RMS of the fundamental in the last cycle, from both of its halves."""
    *_, older, before, crest = frame.crests
    period = frame.period + wrap(_short(crest - older), frame.period)
    age = _short(16 * frame.stop - crest) + ar.divide(wrap(_short(crest - before), period), 2)
    latest, earlier = frame.fits
    sine, cosine = (
        ar.shift(latest.sine - earlier.sine, 3),
        ar.shift(latest.cosine - earlier.cosine, 3),
    )
    ar.see("supply: part squared", max(sine**2, cosine**2))
    peak = ar.sqrt(ar.see("supply: peak squared", sine**2 + cosine**2))
    rms = ar.shift(ar.see("supply: peak to RMS", peak * 11585), 12)  # the root of a half, in Q14
    return _ANY_TIME - 4096 * age, 4096 * period, ar.see("supply: phasor", channel.to_pu(rms))


def _short(time: Any) -> Any:
    """The C keeps times modulo 2**16."""
    return (time + 2**15) % 2**16 - 2**15


def _gain(ar: Arithmetic, levels: Sequence[int], phase: int, reversed_phase: int) -> float:
    gain = ar.divide(min(levels) * _HIGHEST_GAIN, levels[phase])
    return -gain if phase + 1 == reversed_phase else gain


def _gains(ar: Arithmetic, levels: Sequence[int], reversed_phase: int) -> dict[str, float]:
    return {f"gain{n + 1}": _gain(ar, levels, n, reversed_phase) for n in range(3)}


def _cycles(
    ar: Arithmetic, design: Design, phases: Sequence[Channel], wiring: Sequence[int]
) -> Iterator[dict[str, Any]]:
    """What the phases alone give, at the end of the warm-up and of each frame after it."""
    sums, count, wiring = np.zeros(3, object), 0, (*wiring, 0)
    for frames in zip(*(phase.frames for phase in phases), strict=True):
        if frames[0].stop < design.warmup_samples:
            continue
        phasors = [phasor(ar, *own) for own in zip(phases, frames, strict=True)]
        powers, wiring = sequences(ar, phasors, wiring)
        misled = any(
            frame.misled and rms > _LOWEST_JUDGED
            for frame, (*_, rms) in zip(frames, phasors, strict=True)
        )
        unbalance = UNJUDGED
        if powers:
            ar.see("supply: sequence", max(powers))
            sums, count = sums + np.array(powers, object), count + 1
            if not misled and max(powers[:2]) >= (3 * _LOWEST_JUDGED) ** 2:
                unbalance = ar.see("supply: unbalance", ar.divide(balance_of(ar, powers, 1)[0], 4))
        yield {
            "end": frames[0].stop,
            **{
                f"{name}{number}": value
                for number, own in enumerate(phasors, 1)
                for name, value in zip(("crest", "period", "rms"), own, strict=True)
            },
            "wiring": wiring[0],
            "reversed": wiring[1],
            "balanced": is_balanced(ar, phasors, wiring[1]),
            "unbalance": unbalance,
            **dict(
                zip(("negative", "zero", "rotation"), balance_of(ar, [*sums], count), strict=True)
            ),
        }


def _stretches(
    design: Design, count: int, wiring: Sequence[int], cycles: dict[int, dict[str, Any]]
) -> Iterator[tuple[int, int, int | None]]:
    """Each run of frames, and the phase that its lines take as reversed; None if they rest."""

    def reversed_at(start: int) -> int | None:
        if start in cycles:
            return cycles[start]["reversed"] if cycles[start]["wiring"] == WIRING_KNOWN else None
        return wiring[1] if wiring[0] in (WIRING_EXPECTED, WIRING_KNOWN) else None

    for reversed_phase, run in groupby(range(0, count, design.frame_samples), reversed_at):
        starts = list(run)
        yield starts[0], min(starts[-1] + design.frame_samples, count), reversed_phase
