"""The hand-made features of a whole window, for a model that uses any."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mainsight.model.features import OCTAVE
from mainsight.reference.arithmetic import Arithmetic, Array, per_mille
from mainsight.reference.remainder import Remainder, peaks


@dataclass(frozen=True)
class Half:
    """In Q12 pu."""

    rms: float = 0
    distortion: float = 0
    coarse: bool = False
    peak_out: float = 0
    peak_in: float = 0
    novel: float = 0
    novel_up: float = 0
    novel_down: float = 0
    edge_rms: float = 0
    edge_mean: float = 0
    span: float = 0
    lead: float = 0
    middle: float = 0
    tail: float = 0

    def without_novelty(self) -> "Half":
        return replace(self, novel=0, novel_up=0, novel_down=0)


def measure_half(remainder: Remainder, positive: bool, coarse: bool) -> Half:
    """All but its `rms` and `distortion`."""
    m, level, step = remainder.math, remainder.level, remainder.sizes.close_up_step

    def rms(view: Array, bits: int) -> float:
        shift = remainder.sizes.energy_shift + 4
        energy = m.see("handmade.energy", m.shift(view * view, shift).sum().item())
        return level.pu_q12(m.sqrt(m.divide(energy, view.size) * 2**shift), bits)

    wave = remainder.latest()
    novel = wave - remainder.steady()
    novel = np.where(np.abs(novel) > m.divide(per_mille(35) * 256, level.peak_gain), novel, 0)

    # The edges lag by six steps, so that a close-up fits.
    joined, lag = (
        remainder.latest(10 * step + 1),
        (7 * step + 2) // 4 if coarse else (step + 1) // 2,
    )
    at = 4 * step + np.arange(wave.size)
    edges = np.abs(2 * joined[at] - joined[at - lag] - joined[at + lag])
    close_up = joined[edges.argmax() :][: 10 * step + 1]
    travel = np.abs(np.diff(close_up))
    out, inward = peaks(wave if positive else -wave)
    up, down = peaks(novel)
    lead, middle, tail = (
        m.divide(part.sum().item(), part.size)
        for part in (travel[: 2 * step], travel[2 * step : 6 * step], travel[6 * step :])
    )
    sizes = {
        "peak_out": out,
        "peak_in": inward,
        "novel_up": up,
        "novel_down": down,
        "span": np.ptp(close_up[:-1]).item(),
        "lead": lead,
        "middle": middle,
        "tail": tail,
    }
    return Half(
        coarse=coarse,
        novel=rms(novel, 0),
        edge_rms=rms(edges, 1),
        edge_mean=level.pu_q12(m.divide(edges.sum().item(), edges.size), 1),
        **{name: level.pu_q12(size) for name, size in sizes.items()},
    )


def window_features(halves: Sequence[Half], m: Arithmetic) -> dict[str, float]:
    """With the standard thresholds. `halves` are oldest first."""
    groups = _of_rms, _of_distortion, _of_close_ups, _of_novelty
    return {name: value for group in groups for name, value in group(halves, m).items()}


def _log2_ratio(m: Arithmetic, size: float, other: float, floor: float) -> float:
    return m.log2(m.see("feature.logarithm_input", size + floor)) - m.log2(other + floor)


def _log2_size(m: Arithmetic, size: float, floor: float) -> float:
    return _log2_ratio(m, size, 0, floor)


def _log2_excess(m: Arithmetic, excess: float) -> float:
    return 4 * OCTAVE + _log2_size(m, excess, per_mille(250)) if excess > 0 else 0


def _of_rms(halves: Sequence[Half], m: Arithmetic) -> dict[str, float]:
    rms = [half.rms for half in halves]
    changes = [now - before for before, now in zip(rms, rms[2:], strict=False)]
    mean = m.divide(sum(rms), len(rms))
    cap = per_mille(8)
    rises = sum(min(change, cap) for change in changes if change > 0)
    falls = sum(min(-change, cap) for change in changes if change < 0)
    return {
        "dip": _log2_excess(m, per_mille(900) - min(rms))
        + _log2_excess(m, per_mille(100) - min(rms)),
        "rise": _log2_excess(m, max(rms) - per_mille(1100)),
        "flutter": _log2_size(m, min(rises, falls), per_mille(40)),
        "wander": _log2_size(m, sum(abs(value - mean) for value in rms), len(rms) * per_mille(5)),
        "step": _log2_size(m, max(map(abs, changes)), per_mille(10)),
    }


def _cycles(halves: Sequence[Half]) -> list[tuple[Half, Half]]:
    return list(zip(halves[::2], halves[1::2], strict=True))


def _of_distortion(halves: Sequence[Half], m: Arithmetic) -> dict[str, float]:
    cycles, count = _cycles(halves), len(halves)
    distortion = sum(half.distortion for half in halves)
    imbalance = sum(abs(a.distortion - b.distortion) for a, b in cycles)
    outward = sum(max(a.peak_out, b.peak_out) for a, b in cycles)
    inward = sum(max(a.peak_in, b.peak_in) for a, b in cycles)
    fine = sum(half.edge_rms for half in halves if not half.coarse)
    coarse = sum(half.edge_rms for half in halves if half.coarse)
    edge_mean = sum(half.edge_mean for half in halves)
    return {
        "distortion": _log2_size(m, distortion, count * per_mille(20)),
        "inward": _log2_ratio(m, inward, outward, len(cycles) * per_mille(30)),
        "lopsided": _log2_ratio(m, distortion + 4 * imbalance, distortion, count * per_mille(10)),
        "fine": _log2_ratio(m, 2 * fine, distortion, count * per_mille(10)),
        "coarse": _log2_ratio(m, 2 * coarse, distortion, count * per_mille(10)),
        "sparse": _log2_ratio(m, fine + coarse, edge_mean, count * per_mille(4)),
    }


def _of_close_ups(halves: Sequence[Half], m: Arithmetic) -> dict[str, float]:
    taller = [a if a.span >= b.span else b for a, b in _cycles(halves)]
    span, lead, middle, tail = (
        sum(getattr(half, name) for half in taller) for name in ("span", "lead", "middle", "tail")
    )
    return {
        "span": _log2_size(m, span, len(taller) * per_mille(50)),
        "swings": _log2_ratio(m, 2 * lead + 4 * (middle + tail), span, len(taller) * per_mille(50)),
        "ringing": _log2_ratio(m, tail, lead, len(taller) * per_mille(10)),
    }


def _of_novelty(halves: Sequence[Half], m: Arithmetic) -> dict[str, float]:
    sizes = [max(half.novel_up, half.novel_down) for half in halves]
    peak = max(sizes)
    at = sizes.index(peak)
    near = halves[max(at - 1, 0) : at + 2]
    rebound = min(max(half.novel_up for half in near), max(half.novel_down for half in near))
    return {
        "novelty": _log2_size(m, peak, per_mille(50)),
        "rebound": _log2_ratio(m, rebound, peak, m.divide(peak, 2) + per_mille(30)),
        "spread": _log2_ratio(m, 4 * sum(half.novel for half in near), peak, per_mille(60)),
        "unrest": _log2_size(m, sum(sizes) - peak, len(halves) * per_mille(30)),
    }
