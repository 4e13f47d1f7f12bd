"""Keeps a weak tone from hiding a transient, by least squares on its change in a cycle."""

from typing import NamedTuple

import numpy as np

from mainsight.model.sizes import MOST_TONE_CHANGE, REMAINDER_LIMIT
from mainsight.reference.arithmetic import Array, per_mille
from mainsight.reference.remainder import Remainder

_SHARE_BITS = 6


class Overlay(NamedTuple):
    """The latest half cycle from a window before its start, and what it is compared with."""

    wave: Array
    one: int
    two: int
    """Both are how many samples ago."""
    noise: float


def match_tone(remainder: Remainder, overlay: Overlay, unsteady: float) -> Overlay:
    """If they carry a weak tone, the wave gets that of the cycle before."""
    m, sizes, level, count = remainder.math, remainder.sizes, remainder.level, overlay.wave.size
    short, long = sizes.noise_lag, 3 * sizes.edge_lag // 2
    one, two = (
        remainder.latest(sizes.view_window + 2 * long, ago - long)
        for ago in (overlay.one, overlay.two)
    )
    wide, one = one - two, one[long:-long]
    gap = np.abs(wide).max().item()
    if not per_mille(30) <= level.pu_q12(gap) <= MOST_TONE_CHANGE:
        return overlay

    change, latest = wide[long:-long], np.clip(overlay.wave - one, -gap, gap)
    slope, slow = (wide[long + lag :][:count] - wide[long - lag :][:count] for lag in (short, long))
    power = (change @ change).item()
    if power < m.shift(gap * gap, 4) * count:
        return overlay

    slope = slope if slope @ slope > power + m.shift(power, 1) else slow
    kept, tone = 0, np.zeros_like(change)
    for part in change, slope:
        common, own = (part @ latest).item(), m.see("burst.tone_power", (part @ part).item())
        share = m.divide(common, m.shift(own, _SHARE_BITS) + 1)
        kept += share * m.shift(common, _SHARE_BITS)
        tone += share * part
    if kept <= 3 * m.shift(power, 3):
        return overlay

    wave = np.clip(overlay.wave - m.shift(tone, _SHARE_BITS), -REMAINDER_LIMIT, REMAINDER_LIMIT)
    sizes_left = np.minimum(np.abs(wave - one), m.shift(gap, 1))
    left = level.pu_q12(m.divide(5 * sizes_left.sum().item(), count), 2)
    if 2 * left > unsteady + per_mille(40):
        return overlay
    return Overlay(wave, overlay.one, overlay.one, min(m.divide(overlay.noise * 3, 2), left))
