"""How large each value of the filter can get.

The filter is linear but for its roundings, and each of those is one more input of known size. No
input beats the sum, over all of them, of the size times the absolute sum of the impulse response.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from mainsight.arrays import Floats
from mainsight.model.design import Design
from mainsight.model.formats import INT32, Bound, Filter

_DECAY = 40  # time constants; what is left of a response after these is far inside _SLACK
_SLACK = 1 + 1e-6
_LONGEST = 1 << 20  # samples


@dataclass(frozen=True)
class Loop:
    """A section in real numbers, with the most that its two roundings drop, in codes."""

    k1: float
    k2: float
    output_rounding: float = 0
    state_rounding: float = 0

    @property
    def polynomials(self) -> tuple[list[float], list[float]]:
        k1, k2 = self.k1, self.k2
        return ([1, -2, 1], [1, k1 + k2 - 2, 1 - k1]) if k2 else ([1, -1], [1, k1 - 1])

    @property
    def radius(self) -> float:
        return float(np.abs(np.roots(self.polynomials[1])).max())

    @property
    def decays(self) -> bool:
        return self.radius < math.exp(-_DECAY / _LONGEST)


@dataclass(frozen=True)
class Responses:
    """One section's values, in codes. Row 0 answers a full-scale impulse at the ADC, and each other
    row one rounding."""

    high: Floats
    output: Floats
    low: Floats
    step: Floats
    band: Floats


def loops_of(filter_: Filter) -> list[Loop]:
    return [
        Loop(s.k1 / 2**s.k1_bits, s.k2 / 2**s.k2_bits, 2**-s.output_bits, 2 / 2**filter_.state_bits)
        for s in filter_.sections
    ]


def responses(design: Design, gain: float, loops: Sequence[Loop]) -> Iterator[Responses]:
    from scipy import signal  # takes a second to load

    length = math.ceil(-_DECAY / math.log(max(0.5, *(loop.radius for loop in loops))))
    inputs = gain * design.filter_mid * signal.unit_impulse((1, length))
    for loop in loops:
        inputs = np.pad(inputs, [(0, 2), (0, 0)])
        from_output, from_state = np.zeros((2, *inputs.shape))
        from_output[-2, 0] = loop.output_rounding
        from_state[-1, 1:] = loop.state_rounding  # what `low` loses, it lacks ever after
        output = signal.lfilter(*loop.polynomials, inputs - from_output + from_state)
        high = output + from_output
        low = inputs - high
        yield Responses(high, output, low, np.diff(low), loop.k2 * np.cumsum(output, axis=1))
        inputs = high


def filter_responses(design: Design, filter_: Filter) -> list[Responses]:
    return list(responses(design, filter_.gain / 2**filter_.state_bits, loops_of(filter_)))


def reach(response: Floats) -> float:
    """The largest size, in codes, for any input."""
    return float(np.abs(response).sum()) * _SLACK


def filter_bounds(design: Design, filter_: Filter) -> list[Bound]:
    """Every loop must decay."""

    def bound(name: str, response: Floats, bits: int) -> Bound:
        worst = math.ceil(reach(response) * 2**bits)
        return Bound(f"biquad.{name}", INT32, f"Q{bits} codes", worst)

    state = filter_.state_bits
    bounds = [Bound("biquad.input", INT32, f"Q{state} codes", design.filter_mid * filter_.gain)]
    sections = zip(
        filter_.sections, loops_of(filter_), filter_responses(design, filter_), strict=True
    )
    for n, (section, loop, values) in enumerate(sections, 1):
        k1_bits, k2_bits = (
            section.output_bits + bits for bits in (section.k1_bits, section.k2_bits)
        )
        bounds.append(bound(f"high{n}", values.high, state))
        bounds.append(bound(f"k1_product{n}", loop.k1 * values.output, k1_bits))
        if section.k2:
            bounds.append(bound(f"k2_product{n}", loop.k2 * values.output, k2_bits))
            bounds.append(bound(f"band{n}", values.band, k2_bits))
        bounds.append(bound(f"step{n}", values.step, state))
        bounds.append(bound(f"low{n}", values.low, state))
    return [*bounds, bound("residual", values.output, filter_.residual_bits)]


def settles(filter_: Filter) -> bool:
    """Whether a constant input brings every section's output to exactly zero.

    One step of the output must move both states, or it can stick short of zero. And k1 must then
    pull back further than k2 overshot, or it bounces around zero for ever.
    """
    for section in filter_.sections:
        shifts = filter_.shifts(section)
        pull, overshoot = section.k1 >> shifts.k1, section.k2 >> shifts.k2
        if pull <= overshoot or (section.k2 and not overshoot):
            return False
    return True
