"""The input that the library's self-test makes for itself, and the reference's answers to it."""

from dataclasses import dataclass

import numpy as np

from mainsight.model.model import Model
from mainsight.model.sizes import sizes_of
from mainsight.model.stages import stages_of
from mainsight.reference.sensor import run_integer

_BLOCK = 23
_WORD = 2**32

# Name: cycles, peak, pulse and noise. Sizes are codes of a 16-bit ADC, where 1 pu is 16,000.
_PARTS = {
    "healthy": (9, 15_500, 0, 60),
    "pulses": (3, 15_500, 7000, 60),
    "sag": (3, 9000, 0, 200),
    "dead line": (3, 0, 0, 0),
    "clipped swell": (3, 50_000, 0, 60),
    "full-scale noise": (2, 0, 0, 60_000),
    "recovery": (13, 15_500, 0, 60),
}


@dataclass(frozen=True)
class Part:
    name: str
    blocks: int
    peak: int
    pulse: int
    noise: int


@dataclass(frozen=True)
class SelfTest:
    block: int
    samples: int
    phase_step: int
    parts: list[Part]
    answers: dict[str, int]
    """A checksum for each stage, in the probe's order."""


def self_test(model: Model) -> SelfTest:
    parts = [
        Part(name, cycles * model.design.frame_samples // _BLOCK, *sizes)
        for name, (cycles, *sizes) in _PARTS.items()
    ]
    phase_step = _WORD * model.line_hz * 101 // (100 * model.rate_hz)
    codes = _codes(parts, phase_step, model.adc_bits)
    trace = run_integer(model, codes, sizes_of(model.design).nominal_level)
    values = trace.after(np.arange(_BLOCK - 1, len(codes), _BLOCK))
    answers = {stage.name: _checksum(values[stage.name].tolist()) for stage in stages_of(model)}
    return SelfTest(_BLOCK, len(codes), phase_step, parts, answers)


def _codes(parts: list[Part], phase_step: int, adc_bits: int) -> list[int]:
    """What next_code() gives in mainsight_self_test.c."""
    codes, phase, random = [], 0, 0
    for part in parts:
        for _ in range(part.blocks * _BLOCK):
            phase = (phase + phase_step) % _WORD
            random = (random * 1664525 + 1013904223) % _WORD
            ramp, noise = (phase >> 16) - 32768, (random >> 16) - 32768
            wave = ramp * (32768 - abs(ramp)) >> 13
            pulse = part.pulse if phase < _WORD // 32 else 0
            value = (wave * part.peak >> 15) + (noise * part.noise >> 15) + pulse
            codes.append((max(-32767, min(value, 32767)) + 32768) >> (16 - adc_bits))
    return codes


def _checksum(values: list[int]) -> int:
    total = 0
    for value in values:
        total = (total * 65599 + value) % _WORD % 65521
    return total
