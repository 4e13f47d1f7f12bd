"""Measures what a front end gives the ADC, and says what is wrong with it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mainsight.adc import LEVEL_ONE
from mainsight.arrays import Codes
from mainsight.device.protocol import Hello
from mainsight.model.design import WORK_BITS
from mainsight.model.thresholds import PU
from mainsight.reference.zoom import zoom_steps

# Sizes are in codes of a 12-bit ADC. A wider one may use as few of its own codes for the signal.
_GOOD_PEAK, _DOUBTFUL_PEAK, _LOWEST_PEAK = 900, 400, 200
_NO_SIGNAL_RMS = 30
_DOUBTFUL_BIAS, _FARTHEST_BIAS = 250, 900  # the sensor follows it up to 1024 from the middle
_HARMONICS = 50
_KAISER_BETA, _LOBE_BINS = 9, 3.5  # a tone leaks less than -65 dB outside its lobe
_PADDING = 8


@dataclass(frozen=True)
class _Remedies:
    signal: str
    clipping: str
    bias: str
    size: str
    line: str
    noise: str
    distortion: str


_OUR_CIRCUIT = _Remedies(
    signal="Check that the adapter gives AC and is plugged in, and that it reaches this ADC pin.",
    clipping="Make it smaller: double R1, or turn a module's trimmer down.",
    bias="Check R2 and R3, and that R2 goes to 3.3 V.",
    size="Multiply R1 by about {excess:.2g}.",
    line="Run mainsight flash --line-hz {line_hz}.",
    noise="Check C1, C2 and the ground, and keep the wires short and away from drives.",
    distortion="turn a module's trimmer down, or use an adapter rated for this voltage.",
)
_ANY_CIRCUIT = _Remedies(
    signal="Check that the mains reaches the ADC, and that the firmware passes on this channel.",
    clipping="Lower the front end's gain, and check that the codes are unsigned and of the model's "
    "width.",
    bias="Check the front end's offset, and that the codes are unsigned and of the model's width.",
    size="Multiply the front end's gain by about {shortfall:g}.",
    line="Generate the library again, from a model for {line_hz} Hz.",
    noise="Check the anti-alias filter and the ground, and that a timer triggers the ADC.",
    distortion="lower its gain, or use a transformer rated for this voltage.",
)


@dataclass(frozen=True)
class InputSignal:
    """What a phase's ADC sees. Sizes are in codes."""

    bias: float
    rms: float
    lowest: int
    highest: int
    frequency_hz: float
    distortion: float
    snr_db: float
    swing: float
    """Of the one-cycle RMS, as a share of the RMS."""
    angle_deg: float = 0.0
    """Of the fundamental, in the middle of the codes."""


@dataclass(frozen=True)
class Calibration:
    """Of one phase."""

    channel: str
    volts: float
    nominal: float
    signal: InputSignal
    adc_bits: int = 12

    @property
    def level(self) -> float:
        """The RMS, in codes, that the declared voltage would give."""
        return self.signal.rms * self.nominal / self.volts

    @property
    def peak(self) -> float:
        return self.level * math.sqrt(2)

    @property
    def headroom_pu(self) -> float:
        steps = zoom_steps(self.adc_bits, WORK_BITS, round(self.level * LEVEL_ONE))
        mid = 1 << self.adc_bits - 1
        return min(mid - abs(self.signal.bias - mid), mid >> steps) / self.peak


def _scale(phase: Calibration) -> float:
    """This ADC's codes in one of a 12-bit ADC."""
    return 2.0 ** (phase.adc_bits - WORK_BITS)


def _is_under(size: float, least: int, phase: Calibration) -> bool:
    return size < least * min(_scale(phase), 1)


def _off_middle(phase: Calibration) -> float:
    return abs(phase.signal.bias / _scale(phase) - 2048)


def measure(codes: Codes, rate_hz: int) -> InputSignal:
    """Means are tapered, so the codes need not hold a whole number of cycles."""
    taper = np.kaiser(codes.size, _KAISER_BETA)
    bias = float(np.average(codes, weights=taper))
    wave = codes - bias
    rms = math.sqrt(np.average(wave**2, weights=taper))

    power = np.abs(np.fft.rfft(wave * taper, _PADDING * codes.size)) ** 2 + 1e-9
    frequencies_hz = np.fft.rfftfreq(_PADDING * codes.size, 1 / rate_hz)
    lobe_hz = _LOBE_BINS * rate_hz / codes.size
    lobe = abs(frequencies_hz - frequencies_hz[power.argmax()]) < lobe_hz
    line_hz = float(np.average(frequencies_hz[lobe], weights=power[lobe]))
    order = np.minimum(np.rint(frequencies_hz / line_hz), _HARMONICS)
    harmonic = abs(frequencies_hz - order * line_hz) < lobe_hz
    noise = power[~harmonic].sum() / np.mean(~harmonic)

    cycle = min(round(rate_hz / line_hz), codes.size)
    cycles = np.sqrt(np.convolve(wave**2, np.full(cycle, 1 / cycle), "valid"))
    turns = (np.arange(codes.size) - codes.size / 2) * line_hz / rate_hz
    return InputSignal(
        bias,
        rms,
        int(codes.min()),
        int(codes.max()),
        line_hz,
        distortion=math.sqrt(power[harmonic & (order > 1)].sum() / power[lobe].sum()),
        snr_db=10 * math.log10(power[lobe].sum() / noise),
        swing=float(np.ptp(cycles)) / max(rms, 1),
        angle_deg=math.degrees(np.angle((wave * taper) @ np.exp(-2j * np.pi * turns))),
    )


def fault_of(phase: Calibration, hello: Hello) -> str | None:
    """The first reason that a calibration would be wrong. Later checks rely on earlier ones."""
    signal, remedies = phase.signal, _remedies_for(hello)
    bias_advice = _bias_advice(phase, remedies)
    above, below = signal.highest - signal.bias, signal.bias - signal.lowest
    if _is_under(signal.rms, _NO_SIGNAL_RMS, phase):
        return (
            f"There is no signal: {signal.rms:.0f} codes RMS about a bias of {signal.bias:.0f}. "
            f"{remedies.signal}"
        )
    if signal.lowest == 0 or signal.highest == 2**phase.adc_bits - 1:
        advice = bias_advice or remedies.clipping
        return f"The signal is clipped at code {signal.lowest and signal.highest}. {advice}"
    if _off_middle(phase) > _FARTHEST_BIAS:
        return bias_advice
    if abs(signal.frequency_hz / hello.line_hz - 1) > 0.06:
        other_hz = 110 - hello.line_hz
        mains = abs(signal.frequency_hz / other_hz - 1) <= 0.06
        advice = remedies.line.format(line_hz=other_hz) if mains else "Check the wiring."
        return (
            f"The signal is at {signal.frequency_hz:.1f} Hz, and the board expects "
            f"{hello.line_hz} Hz. {advice}"
        )
    if signal.swing > 0.05:
        return (
            f"The voltage moved by {signal.swing:.0%} during the measurement. Try again when it is "
            "steady, and look for a loose wire."
        )
    if (
        _is_under(phase.peak, _LOWEST_PEAK, phase)
        or phase.headroom_pu < hello.thresholds[2] / PU + 0.1
    ):
        return f"{_size(phase)} {bias_advice or _size_advice(phase, remedies)}"
    if signal.snr_db < 30:
        return _noise(signal, remedies)
    if signal.distortion > 0.12 or abs(above - below) > 0.1 * max(above, below):
        return f"The wave is flattened or lopsided. {_distortion(signal, remedies)}"
    return None


def doubts_of(phase: Calibration, hello: Hello) -> Iterator[str]:
    signal, remedies = phase.signal, _remedies_for(hello)
    sag, _, swell, _ = (value / PU for value in hello.thresholds)
    if advice := _bias_advice(phase, remedies):
        yield advice
    if _is_under(phase.peak, _DOUBTFUL_PEAK, phase) or phase.headroom_pu < 1.8:
        yield f"{_size(phase)} {_size_advice(phase, remedies)}"
    if signal.snr_db < 35:
        yield _noise(signal, remedies)
    if signal.distortion > 0.08:
        yield _distortion(signal, remedies)
    if not sag <= phase.volts / phase.nominal <= swell:
        yield (
            f"{phase.volts:g} V is outside the thresholds for {phase.nominal:g} V, so the board "
            "will report an event at once. Check --nominal."
        )


def _remedies_for(hello: Hello) -> _Remedies:
    return _ANY_CIRCUIT if hello.is_own_firmware else _OUR_CIRCUIT


def _bias_advice(phase: Calibration, remedies: _Remedies) -> str | None:
    if _off_middle(phase) <= _DOUBTFUL_BIAS:
        return None
    return (
        f"The bias is {phase.signal.bias:.0f} codes, and should be near {1 << phase.adc_bits - 1}. "
        f"{remedies.bias}"
    )


def _size(phase: Calibration) -> str:
    return (
        f"{phase.nominal:g} V gives a peak of {phase.peak:.0f} codes, where about "
        f"{_GOOD_PEAK * _scale(phase):.0f} is best, and swells clip at {phase.headroom_pu:.2f} pu."
    )


def _size_advice(phase: Calibration, remedies: _Remedies) -> str:
    excess = phase.peak / _scale(phase) / _GOOD_PEAK
    return remedies.size.format(excess=excess, shortfall=float(f"{1 / excess:.2g}"))


def _noise(signal: InputSignal, remedies: _Remedies) -> str:
    return (
        f"The noise is only {signal.snr_db:.0f} dB below the signal, and under 35 dB it raises "
        f"false events. {remedies.noise}"
    )


def _distortion(signal: InputSignal, remedies: _Remedies) -> str:
    return (
        f"Distortion is {signal.distortion:.0%}. Unless the supply is that bad, the front end "
        f"clips: {remedies.distortion}"
    )
