"""Sizes and formats of the cycle and shape stages, which follow from the design."""

import math
from dataclasses import dataclass

from mainsight.adc import LEVEL_ONE
from mainsight.model.design import WORK_BITS, Design
from mainsight.model.model import Model

TIME_BITS = 12
"""Times within a cycle are Q12 samples."""

BIAS_LIMIT = 1024 << 12
"""The bias is Q12 work codes, and stays within this of mid-scale."""

LEVEL_RANGE = (16 << 16, 2048 << 16)
"""Of the nominal RMS, in Q16 work codes."""


REMAINDER_LIMIT = 4095
"""Work codes. The views of the remainder are within twice this."""

MOST_TONE_CHANGE = 1064
"""Q12 pu. A tone is matched only if two cycles differ by no more."""

HINDSIGHT = 6
"""A transient is judged this many half cycles after it."""

SHAPE_CYCLES = 5


@dataclass(frozen=True)
class Sizes:
    """mainsight_config.h says what each is."""

    frame_samples: int
    nominal_level: int
    nominal_half: int
    half_capacity: int
    view_window: int
    edge_lag: int
    slope_lag: int
    phase_reach: int
    close_up_step: int
    turn_bits: int

    @property
    def shortest_half(self) -> int:
        return self.nominal_half // 40 * 32

    @property
    def longest_half(self) -> int:
        return self.nominal_half // 40 * 49

    @property
    def most_samples(self) -> int:
        """In a half cycle that is catching up with a phase jump."""
        return 5 * self.half_capacity // 4 + 1

    @property
    def past_samples(self) -> int:
        early = self.view_window + max(2 * self.edge_lag, 6 * self.phase_reach)
        return (4 * self.longest_half >> TIME_BITS) + 1 + early

    @property
    def noise_lag(self) -> int:
        return min(self.close_up_step, self.view_window)

    @property
    def energy_shift(self) -> int:
        largest = max(4 * self.view_window, self.most_samples) * REMAINDER_LIMIT**2
        return max(largest.bit_length() - 32, 0)

    @property
    def root_of_view_window(self) -> int:
        """Q4."""
        return round(16 * math.sqrt(self.view_window))


def residual_shift(model: Model) -> int:
    """From the filter's output to work codes."""
    return model.filter.residual_bits + model.design.filter_bits - WORK_BITS


def residual_gain(model: Model) -> int:
    """From the root of the cumulant's sum of squares to the residual's RMS, in Q16 work codes."""
    bits = model.cumulant.square_shift / 2 - residual_shift(model)
    return round(2 ** (16 + bits) / math.sqrt(model.design.cumulant_window))


def sizes_of(design: Design) -> Sizes:
    half = design.rate_hz / design.line_hz / 2
    fastest_step = math.pi / (half * 32 / 40)
    return Sizes(
        frame_samples=design.frame_samples,
        nominal_level=round(design.nominal_peak_codes / math.sqrt(2) * LEVEL_ONE),
        nominal_half=round(half * 2**TIME_BITS),
        half_capacity=math.ceil(half * 49 / 40) + 3,
        view_window=min(design.cumulant_window, round(half / 2)),
        edge_lag=round(half / 16),
        slope_lag=max(round(half / 64), 1),
        phase_reach=max(round(half / 128), 1),
        close_up_step=round(half / 32),
        # The resonator multiplies this by a wave of 15 bits.
        turn_bits=math.floor(15.9 - math.log2(fastest_step**2)),
    )
