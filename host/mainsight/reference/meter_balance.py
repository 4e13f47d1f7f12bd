"""The symmetrical components of three fundamentals, and how their inputs are wired."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from mainsight.model.meter_design import TURN
from mainsight.model.meter_rows import EXPECTED_WIRING, UNMEASURED, WIRING_EXPECTED, WIRING_KNOWN
from mainsight.model.thresholds import PU
from mainsight.reference.arithmetic import Arithmetic
from mainsight.reference.meter_maths import Pair, norm, root_ratio, unit

_UNPLUGGED = 4
_HALF_ROOT_3 = 14189  # Q14

Phasors = Sequence[Sequence[Any]]
"""The crest, period and RMS of each of three phases."""


def sequences(
    ar: Arithmetic, phases: Phasors, wiring: Sequence[int]
) -> tuple[list[Any], Sequence[int]]:
    """One window's forward, backward and zero power, or none; and the wiring after it."""
    vectors = _vectors(ar, phases)
    state, reversed_phase, doubts = wiring
    lowest = min(rms for *_, rms in phases)
    if state != WIRING_KNOWN:
        doubts = _UNPLUGGED
    elif doubts < _UNPLUGGED:
        doubts = doubts + 1 if lowest < PU // 20 else 0
    for candidate in range(4) if doubts == _UNPLUGGED else [reversed_phase]:
        if is_balanced(ar, phases, candidate):
            state, reversed_phase, doubts = WIRING_KNOWN, candidate, 0
            break
    live = [vector for vector, (*_, rms) in zip(vectors, phases, strict=True) if rms > PU // 5]
    one_phase = len(live) > 1 and all(
        4 * abs(a * d - b * c) <= abs(a * c + b * d) for (a, b), (c, d) in combinations(live, 2)
    )
    if state == WIRING_EXPECTED and not one_phase:
        state = WIRING_KNOWN
    powers = _powers(ar, vectors, reversed_phase) if state == WIRING_KNOWN else []
    return powers, (state, reversed_phase, doubts)


def balance(
    ar: Arithmetic, windows: Sequence[Phasors], wiring: Sequence[int] = EXPECTED_WIRING
) -> list[Any]:
    """The fields in BALANCE."""
    added = []
    for phases in windows:
        powers, wiring = sequences(ar, phases, wiring)
        added += [powers] if powers else []
    sums = [sum(powers[n] for powers in added) for n in range(3)]
    return [*balance_of(ar, sums, len(added)), *wiring]


def balance_of(ar: Arithmetic, sums: Sequence[Any], windows: int) -> list[Any]:
    """The negative and zero sequences' ratios, and the rotation, from that many windows' powers."""
    forward, backward, zero = sums
    positive = max(forward, backward)
    if positive <= (3 * 3277) ** 2 * windows:
        return [UNMEASURED, UNMEASURED, 0]
    negative = root_ratio(ar, min(forward, backward), positive)
    rotation = (1 if forward >= backward else -1) * (negative < 0.75 * PU)
    return [negative, root_ratio(ar, zero, positive), rotation]


def is_balanced(ar: Arithmetic, phases: Phasors, reversed_phase: int) -> bool:
    """Whether they are three sound phases that add up to nothing."""
    sound = all(rms > PU * 3 // 4 for *_, rms in phases)
    return sound and bool(_powers(ar, _vectors(ar, phases), reversed_phase)[2] < (PU // 3) ** 2)


def _vectors(ar: Arithmetic, phases: Phasors) -> list[Pair]:
    reference, period, _ = max(phases, key=lambda phase: phase[2])
    units = [unit(ar, ar.divide((reference - crest) * TURN, period)) for crest, *_ in phases]
    return [
        (ar.shift(rms * cosine, 14), ar.shift(rms * sine, 14))
        for (*_, rms), (cosine, sine) in zip(phases, units, strict=True)
    ]


def _powers(ar: Arithmetic, vectors: Sequence[Pair], reversed_phase: int) -> list[Any]:
    """The squares of three times the forward, the backward and the zero sequence."""
    a, b, c = np.array(vectors) * np.where(np.arange(1, 4) == reversed_phase, -1, 1)[:, None]
    along = a - ar.shift(b + c, 1)
    across = ar.shift(np.array([c[1] - b[1], b[0] - c[0]]) * _HALF_ROOT_3, 14)
    return [norm(own.tolist()) for own in (along + across, along - across, a + b + c)]
