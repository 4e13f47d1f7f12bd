"""The signals that `verify` plays: built-in ones that stress each stage, and recordings."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mainsight.arrays import Codes, Floats
from mainsight.model.design import Design
from mainsight.model.filter_bounds import filter_responses
from mainsight.model.model import Model
from mainsight.model.sizes import sizes_of
from mainsight.sensor.feed import Feed
from mainsight.signals.adc import ideal_codes
from mainsight.signals.tour import tour

PIECE_SAMPLES = 1 << 19
"""A longer recording is played in pieces, each from a fresh start, so that memory is bounded."""

_RAIL = 2.048  # per-unit; the ADC's highest and lowest codes


@dataclass(frozen=True)
class Vector:
    name: str
    codes: Codes
    level: int
    """The calibration: the nominal RMS in codes times 256."""


def built_in(model: Model) -> list[Vector]:
    design = model.design
    waves = {
        "every type": tour(design.rate_hz, design.line_hz),
        "steps": _steps(design),
        "full scale": _full_scale(design),
        "worst case": _worst_case(model),
        "dead line": _dead_line(design),
        "near the floor": _near_floor(design),
        "off frequency": _off_frequency(design),
        "tones and noise": _tones_and_noise(design),
    }
    vectors = [_vector(design, name, wave) for name, wave in waves.items()]
    rails = _vector(design, "", _full_scale(design)).codes
    zoomed = [_small_signal(design)] * (design.adc_bits > design.filter_bits)
    return [*vectors, Vector("lowest level", rails, design.levels[0]), *zoomed]


def short(model: Model) -> list[Vector]:
    """Under a second in all, for a check after flashing. Every stage still runs."""
    design = model.design
    ring = tour(design.rate_hz, design.line_hz, ("oscillatory",))[: 3 * design.window_samples // 2]
    return [_vector(design, "ring", ring), _vector(design, "worst case", _worst_case(model))]


def recorded(name: str, feed: Feed) -> Iterator[Vector]:
    """A channel, scaled and with the lead-in, just as `classify` plays it."""
    for stretch in feed.stretches:
        start_s = stretch.start / feed.rate_hz
        for number, codes in enumerate(_pieces(feed.blocks(stretch))):
            lead = feed.model.warmup_samples if number else 0
            at_s = start_s + (number * PIECE_SAMPLES - lead) / feed.model.rate_hz
            yield Vector(f"{name} from {at_s:.3f} s" if at_s else name, codes, feed.level)


def _pieces(blocks: Iterator[Codes]) -> Iterator[Codes]:
    held = np.empty(0, np.uint16)
    for block in blocks:
        held = np.append(held, block)
        while held.size > PIECE_SAMPLES:
            yield held[:PIECE_SAMPLES]
            held = held[PIECE_SAMPLES:]
    yield held


def _vector(design: Design, name: str, wave: Floats) -> Vector:
    return Vector(name, ideal_codes(wave, design.adc_bits), sizes_of(design).nominal_level)


def _small_signal(design: Design) -> Vector:
    """A wide ADC zooms in on it, and follows its bias up to a rail."""
    wave = _sine(design, design.line_hz, 60) + _sine(design, 5 * design.line_hz, 60) / 20
    bias = np.repeat([-0.3, -0.28, 0.5, 2.03], 15 * design.frame_samples)
    level = sizes_of(design).nominal_level // 20
    return Vector("small signal", ideal_codes(wave / 20 + bias, design.adc_bits), level)


def _sine(design: Design, frequency_hz: float, frames: int) -> Floats:
    time_s = np.arange(frames * design.frame_samples) / design.rate_hz
    return np.sin(2 * np.pi * frequency_hz * time_s + 0.01)


def _steps(design: Design) -> Floats:
    heights = [0, 0.001, -0.01, 0.1, -1, _RAIL, -_RAIL, _RAIL, 0]
    return np.repeat(heights, 2 * design.frame_samples + 1)


def _full_scale(design: Design) -> Floats:
    """Square waves at the line frequency, the corner and half the rate, and then random rails."""
    rails = [
        np.full(design.warmup_samples, -1),  # drags the bias to its limit
        np.sign(_sine(design, design.line_hz, 6)),
        np.sign(_sine(design, design.corner_hz, 6)),
        np.sign(_sine(design, design.rate_hz / 2, 3)),
        np.random.default_rng(0).choice([-1, 1], 6 * design.frame_samples),
    ]
    return np.concatenate(rails, dtype=float) * _RAIL


def _worst_case(model: Model) -> Floats:
    """For each of the filter's values, the signs of its impulse response, backwards."""
    signs = []
    for section in filter_responses(model.design, model.filter):
        for response in section.output[0], section.low[0], section.step[0], section.band[0]:
            gathered = np.cumsum(np.abs(response))
            signs.append(np.sign(response[np.searchsorted(gathered, 0.999 * gathered[-1]) :: -1]))
    return np.concatenate(signs, dtype=float) * _RAIL


def _dead_line(design: Design) -> Floats:
    """With one code of flicker, and later one full-scale spike."""
    wave = np.zeros(design.warmup_samples + 2 * design.window_samples)
    wave[design.window_samples] = 1 / design.nominal_peak_codes
    wave[3 * design.window_samples // 2] = _RAIL
    return wave


def _near_floor(design: Design) -> Floats:
    """Faint noise with small spikes, where rounding has the most effect on the kurtosis."""
    rng = np.random.default_rng(1)
    wave = _sine(design, design.line_hz, 30)
    wave *= np.arange(wave.size) < wave.size // 2
    spikes = rng.uniform(-0.05, 0.05, wave.size) * (rng.random(wave.size) < 0.02)
    return wave + spikes + rng.normal(0, 0.001, wave.size)


def _off_frequency(design: Design) -> Floats:
    """Sweeps past both ends of the tracker's range, with phase jumps and a drifting bias."""
    through = np.linspace(0, 1, 50 * design.frame_samples)
    frequency_hz = design.line_hz * np.interp(through, [0, 0.2, 0.8, 1], [0.75, 0.75, 1.3, 1.3])
    turns = np.cumsum(frequency_hz) / design.rate_hz + 0.3 * np.floor(3 * through)
    return np.sin(2 * np.pi * turns) + 0.5 * through


def _tones_and_noise(design: Design) -> Floats:
    """Small spikes under tones from too weak to too strong to be matched, and then in noise."""
    rng, frames = np.random.default_rng(0), 12
    size = np.geomspace(0.01, 0.11, frames * design.frame_samples)
    covers = [size * _sine(design, order * design.line_hz, frames) for order in (3.3, 7.4, 14.6)]
    wave = np.concatenate([*covers, rng.normal(0, 0.04, 2 * size.size)])
    width = -(-design.frame_samples // 80)
    for at in range(0, wave.size, design.frame_samples * 17 // 5):
        wave[at : at + width] += rng.uniform(-0.25, 0.25)
    return wave + _sine(design, design.line_hz, 5 * frames)
