"""How fast a view of the wave rings after its peak, and how surely."""

from dataclasses import dataclass

import numpy as np

from mainsight.reference.arithmetic import Arithmetic, Array, median
from mainsight.reference.remainder import Remainder


@dataclass(frozen=True)
class Ring:
    period: float = 0
    """Q4 samples."""
    mirrored: float = 0
    """The part of `energy` that is mirrored half a period later."""
    energy: float = 1


def ring_of(values: Array, remainder: Remainder) -> Ring:
    """Of the ringing that begins with a peak at values[0]."""
    m, sizes = remainder.math, remainder.sizes
    period = _period(values.tolist(), sizes.frame_samples // 6, m)
    lag = int(period + 16) // 32
    later = values[lag:][: sizes.view_window]
    first = values[: later.size]
    opposite, energy = (
        np.sum(m.shift(first * other, sizes.energy_shift + 2)).item() for other in (later, first)
    )
    mirrored = median(0, energy + 1, -opposite)
    m.see("view.ring_sum", mirrored + energy + 1)
    return Ring(period, mirrored, energy + 1)


def _period(values: list[float], longest_lobe: int, m: Arithmetic) -> float:
    """From the zero crossings between lobes that reach a quarter of the first value."""
    lobe, sign = m.divide(abs(values[0]), 4), -1 if values[0] < 0 else 1
    crossing: float = 0
    crossings: list[float] = []
    for i in range(1, len(values)):
        if i - m.divide(crossings[-1] if crossings else 0, 16) >= longest_lobe:
            break
        before, now = sign * values[i - 1], sign * values[i]
        if before >= 0 > now:
            crossing = 16 * (i - 1) + m.divide(16 * before, before - now)
        if now < -lobe:
            gaps = len(crossings) - 1
            if gaps > 0 and (crossing - crossings[-1]) * gaps > 2 * (crossings[-1] - crossings[0]):
                break
            sign = -sign
            crossings.append(crossing)
    if len(crossings) < 2:
        return 4 * sum(crossings)
    return m.divide(2 * (crossings[-1] - crossings[0]), len(crossings) - 1)
