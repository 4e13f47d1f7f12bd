"""Moves a recorded disturbance onto other supplies.

Examples from one site share its harmonics, noise and frequency. A class that is learned and scored
on them alone looks better than it is anywhere else.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from mainsight.adc import LEVEL_ONE
from mainsight.arrays import Codes, Floats
from mainsight.model.model import Model
from mainsight.model.network import Group
from mainsight.signals.shapes import resampled
from mainsight.signals.supply import SINE, Supply, draw_harmonics, rms
from mainsight.training.labelled import Plan, Take

_LONGEST_S = 30
_HIGHEST_ORDER = 25
_HEALTHY_THD = 0.05


def troubles(how: Plan) -> list[Group]:
    """The conditions that a class can be learned beside.

    A shape that is the same in every cycle cannot be told from the harmonics that it is added to.
    """
    groups: list[Group] = ["shape", "modulation"]
    return [group for group in groups if group != how.group or how.unsteady]


@dataclass(frozen=True)
class Original:
    """A take in per-unit, with what is known of the supply that it was recorded on."""

    take: Take
    peak: float
    bias: float
    """Both in codes."""
    wave: Floats
    supply: Supply
    distortion: Floats
    """One cycle of it, at the start."""


def original(take: Take, model: Model) -> Original | Take:
    """A take that is too long to move is given back."""
    held = [np.empty(0, np.uint16)]
    for block in take.blocks:
        held.append(block)
        if sum(map(len, held)) > _LONGEST_S * model.rate_hz:
            return take
    codes = np.concatenate(held)
    peak, bias = take.level / LEVEL_ONE * np.sqrt(2), codes[: model.warmup_samples].mean()
    wave = (codes - bias) / peak
    supply = _fundamental(wave, model)
    distortion = _opening_distortion(wave, supply, model.warmup_samples)
    return Original(take, peak, bias, wave, supply, distortion)


def moved(
    rng: Generator, source: Original | Take, model: Model, how: Plan, trouble: Group | None
) -> Take:
    """The new supply has harmonics if its `trouble` is of the shape, or else flicker or nothing."""
    if isinstance(source, Take):
        return source
    take, supply, own = source.take, source.supply, source.distortion
    # What is there from the start may be the disturbance itself, and then it must stay.
    stays = how.throughout or rms(own) > 1.2 * _HEALTHY_THD * rms(SINE)
    thd = rng.uniform(0, _HEALTHY_THD / 2 if stays else _HEALTHY_THD)
    if trouble == "shape":
        thd = rng.uniform(0.1, 0.15)
    order = min(_HIGHEST_ORDER, model.design.frame_samples // 4)
    change = draw_harmonics(rng, thd, order) - (0 if stays else own)
    wave = source.wave + supply.level * supply.repeat(change)
    if trouble == "modulation":
        wave *= 1 + rng.uniform(0.02, 0.05) * np.sin(2 * np.pi * rng.uniform(5, 25) * supply.time_s)

    speed = 1 + rng.uniform(-0.01, 0.01)
    wave = resampled(wave, 1 / speed, None) * rng.uniform(0.99, 1.01)
    wave += rng.normal(0, rms(SINE) * 10 ** (-rng.uniform(36, 60) / 20), wave.size)
    span_s = take.span_s[0] / speed, take.span_s[1] / speed
    return replace(take, blocks=[_codes(wave * source.peak + source.bias, model)], span_s=span_s)


def _fundamental(wave: Floats, model: Model) -> Supply:
    """Its phase and size, from the mean of each cycle about the nominal frequency."""
    frame = model.design.frame_samples
    nominal = np.arange(wave.size) * model.line_hz / model.rate_hz
    whole = wave.size // frame * frame
    phasors = (2j * wave * np.exp(-2j * np.pi * nominal))[:whole].reshape(-1, frame).mean(axis=1)
    index, middles = np.arange(wave.size), (np.arange(phasors.size) + 0.5) * frame
    ahead = np.unwrap(np.angle(phasors)) / (2 * np.pi)
    # The phase goes on turning through the half cycle at each end.
    middles = np.r_[middles[0] - frame, middles, middles[-1] + frame]
    ahead = np.pad(ahead, 1, "reflect", reflect_type="odd")
    turns = nominal + np.interp(index, middles, ahead)
    level = np.interp(index, middles[1:-1], np.abs(phasors))
    return Supply(
        model.rate_hz, model.line_hz, turns - np.floor(turns.min()), level, SINE, 0 * wave
    )


def _opening_distortion(wave: Floats, supply: Supply, count: int) -> Floats:
    """One cycle of the harmonics in the first `count` samples, over their fundamental."""
    turns = supply.turns[:count]
    whole = turns < turns[0] + np.floor(turns[-1] - turns[0])
    rest = (wave[:count] / np.maximum(supply.level[:count], 0.1) - np.sin(2 * np.pi * turns))[whole]
    orders = np.arange(_HIGHEST_ORDER + 1)
    powers = np.vander(np.exp(-2j * np.pi * turns[whole]), orders.size, increasing=True)
    lines = rest @ powers / max(rest.size, 1)
    lines[(orders < 2) | (orders * 2 * supply.line_hz >= supply.rate_hz)] = 0
    return np.fft.irfft(lines, SINE.size, norm="forward")


def _codes(values: Floats, model: Model) -> Codes:
    return np.clip(np.rint(values), 0, 2 * model.design.mid_code - 1).astype(model.design.code_type)
