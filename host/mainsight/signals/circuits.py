"""Disturbances solved from the circuits that cause them, in per-unit of the nominal peak.

Each function draws its own circuit values. In the equations, θ is the line's phase in radians.
"""

import cmath
import math

import numpy as np
import scipy  # scipy.signal takes a second to load, so it is left until it is used
from numpy.random import Generator

from mainsight.arrays import Floats
from mainsight.signals.supply import CYCLE_POINTS, ONE_CYCLE, SINE, Supply, log_uniform, rms

DEEPEST_NOTCH = 0.9
LOWEST_RING_HZ = 300

_ORDERS = np.arange(CYCLE_POINTS // 2 + 1)
_SLIPS = np.geomspace(1, 1e-4, 128)
_RUNNING_SLIP = 0.02

# The parts of docs/front-end.md, and the taps of firmware_templates/decimator.h.
_DIVIDER_OHMS = 1 / (1 / 22e3 + 1 / 2.0e3 + 1 / 2.2e3)
_R4_OHMS = 10e3
_CAPACITORS_FARADS = np.array([33e-9, 2.2e-9])
_DESIGN_RATE_HZ = 14_000  # between the two default rates, which share these capacitors
_DECIMATOR_TAPS = np.array([-2, 0, 0, 2, 4, 5, 3, 4]) / 16
_DECIMATOR_RATIO = 4
_RESPONSE_POINTS = 64
_RESPONSE_TAPS = 16
_MAINS_HZ = 55  # the response is flat from 50 to 60 Hz


def six_pulse_bridge(rng: Generator, line_hz: int, depth: float) -> Floats:
    """One cycle of what a thyristor bridge adds to SINE, with a deepest cut toward zero of `depth`.

    Six times a cycle, from the firing angle α, the bridge shorts two phases for the overlap μ:
    cos α − cos(α + μ) = 2 X I / V. Other customers see the source's share of the reactance X.
    """
    if not 0 < depth <= DEEPEST_NOTCH:
        raise ValueError(f"a notch's depth must be over 0 and at most {DEEPEST_NOTCH}, not {depth}")
    rings, narrowest_s = rng.random() < 0.5, rng.choice([0.1e-3, 0.7e-3], p=[0.55, 0.45])
    while True:
        firing = math.radians(rng.triangular(0, 15, 150))
        overlap = math.acos(max(math.cos(firing) - log_uniform(rng, 0.015, 0.45), -1)) - firing
        width_s = overlap / (2 * np.pi * line_hz)
        if not narrowest_s <= width_s <= 1.1e-3:
            continue
        added = _commutations(firing, overlap, between_lines=rng.random() < 0.5)
        if rings:  # snubbers and cables resonate with a part of the reactance
            slowest_hz = max(0.25 / width_s, 1400)  # a slower ring would swallow the notch
            order = log_uniform(rng, slowest_hz, 6000) / line_hz
            damping = log_uniform(rng, 0.08, 0.45)
            added += min(rng.uniform(0.3, 1.3), 1) * (_through_lc(added, order, damping) - added)
        # A cut that passes zero is not one toward it, and the source's share is at most 1.
        deepest = (-added * np.sign(SINE))[np.abs(SINE) >= depth].max()
        if depth <= deepest and np.abs(added).max() < 1.3 * deepest:
            return added * float(depth / deepest)


def stepped_inverter(rng: Generator) -> Floats:
    """One cycle of an inverter's whole wave, with the RMS and the fundamental's phase of SINE.

    The switches choose the level nearest to a sine: a square wave, a "modified sine" that rests
    at zero, or a staircase of 5 to 9 levels. Half of the inverters have a small LC filter.
    """
    kind = rng.random()
    if kind < 0.15:
        highest, reference = 1, float(CYCLE_POINTS)
    elif kind < 0.6:
        highest, reference = 1, 0.5 / math.sin(math.radians(rng.uniform(15, 47)))
    else:
        highest = int(rng.integers(2, 5))
        reference = highest + rng.uniform(-0.3, 0.4)
    wave: Floats = np.clip(np.round(reference * SINE), -highest, highest)
    if rng.random() < 0.5:
        spectrum = np.fft.rfft(_through_lc(wave, log_uniform(rng, 20, 80), rng.uniform(0.2, 0.8)))
        wave = np.fft.irfft(spectrum * np.exp(-1j * _ORDERS * np.angle(1j * spectrum[1])))
    return wave * (rms(SINE) / rms(wave))


def capacitor_switching(rng: Generator, supply: Supply, at_s: float) -> Floats:
    """The ring that a capacitor bank adds when it is energised through the source's R and L.

    The bus falls to the bank's trapped voltage, and swings back at 1 / (2π √LC), dying away with
    the time constant 2L / R. The bank's small lasting rise is left out, so the ring can be scaled.
    """
    time_s = supply.time_s
    after_s = time_s[time_s >= at_s] - at_s
    phase = 2 * np.pi * np.interp(at_s, time_s, supply.turns)
    trapped = rng.uniform(-1, 1) if rng.random() < 0.3 else 0
    step = trapped - math.sin(phase)
    slope_per_s = -2 * np.pi * supply.line_hz * math.cos(phase)  # no current flows at first

    def mode(ring_hz: float) -> Floats:
        decay_s = log_uniform(rng, 1 / ring_hz, min(12 / ring_hz, 0.02))
        speed = 2 * np.pi * ring_hz
        size, lag = cmath.polar(complex(step, (slope_per_s + step / decay_s) / speed))
        ring: Floats = size * np.exp(-after_s / decay_s) * np.cos(speed * after_s - lag)
        return ring

    ring_hz = log_uniform(rng, LOWEST_RING_HZ, supply.rate_hz / 4)
    ring = mode(ring_hz)
    if rng.random() < 0.3:
        # A bank on the same bus takes a share of the step into a faster mode. With one behind a
        # transformer that share is negative, which magnifies the swing.
        share = rng.choice([-1, 1]) * rng.uniform(0.2, 0.6)
        ring += share * (mode(log_uniform(rng, ring_hz, supply.rate_hz / 4)) - ring)
    return _after_zeros(supply, ring) * float(np.interp(at_s, time_s, supply.level))


def transformer_inrush(rng: Generator, supply: Supply, at_s: float) -> Floats:
    """What a transformer adds when it is energised at the phase θ₀.

    Its flux is residual + cos θ₀ − cos θ, less the integral of R i. Once a cycle that passes the
    core's knee and draws a pulse of current. The residual flux is drawn on the side that saturates.
    """
    time_s = supply.time_s
    first_turn = float(np.interp(at_s, time_s, supply.turns))
    turns = supply.turns[time_s >= at_s]
    closing_flux = math.cos(2 * np.pi * first_turn)
    side = math.copysign(1, closing_flux)
    knee, softness = rng.uniform(1.1, 1.25), rng.uniform(0.05, 0.3)
    r_over_x = log_uniform(rng, 0.01, 0.12)

    def current(flux: Floats) -> Floats:
        """In units of the voltage over the whole reactance, with the core saturated."""
        excess = np.maximum(flux - knee, 0)
        drawn: Floats = excess * excess / (excess + softness)
        return drawn

    offsets = [abs(closing_flux) + rng.uniform(0.45, 0.8)]
    for _ in range(math.ceil(supply.turns[-1] - first_turn)):
        swing = offsets[-1] + SINE[::64]
        offsets.append(offsets[-1] - 2 * np.pi * r_over_x * current(swing).sum() / swing.size)
    offset = np.interp(turns - first_turn, np.arange(len(offsets)), offsets)
    pulses = side * current(offset - side * np.cos(2 * np.pi * turns))
    return _source_drop(supply, pulses, log_uniform(rng, 0.04, 0.6) * complex(r_over_x, 1))


def motor_start(rng: Generator, supply: Supply, at_s: float) -> Floats:
    """What an induction motor adds when it is started direct on line.

    At the slip s it is the impedance R₁ + R₂ / s + jX. By Kloss's torque curve, with breakdown at
    the slip b, the time to reach s goes as (1 − s²) / 2b − b ln s. The current starts from zero,
    which gives it a DC part that dies away with L / R.
    """
    time_s = supply.time_s
    running = time_s >= at_s
    after_s, phase = time_s[running] - at_s, 2 * np.pi * supply.turns[running]
    stator, rotor = complex(rng.uniform(0.05, 0.15), 1), rng.uniform(0.15, 0.4)
    dip = log_uniform(rng, 0.03, 0.3)
    source = cmath.rect(abs(stator + rotor) * dip / (1 - dip), math.radians(rng.uniform(50, 85)))
    loop = source + stator + rotor / _SLIPS

    breakdown = rotor / abs(source + stator)
    run_up = (1 - _SLIPS**2) / (2 * breakdown) - breakdown * np.log(_SLIPS)
    run_up_s = run_up * log_uniform(rng, 0.1, 2) / run_up[_SLIPS > _RUNNING_SLIP][-1]
    lag = np.interp(after_s, run_up_s, np.angle(loop))
    current = np.interp(after_s, run_up_s, 1 / np.abs(loop)) * np.sin(phase - lag)
    current -= current[:1] * np.exp((phase[:1] - phase) * loop[0].real / loop[0].imag)
    return _source_drop(supply, current, source)


def arc(rng: Generator, supply: Supply, span: tuple[float, float]) -> Floats:
    """What a furnace or welder adds during `span`, in seconds.

    The arc's voltage A has the sign of its current, and a new size in each half cycle:
    X di/dθ = sin θ − A sign(i). So the current reverses at cos θ = π A / 2, and the level moves by
    2A² times the source's share of X. The mean drop is left out, as a compensator takes it out.
    """
    time_s = supply.time_s
    burning = (time_s >= span[0]) & (time_s < span[1])
    added = np.zeros(time_s.size)
    if not burning.any():
        return added
    time_s, turns = time_s[burning], supply.turns[burning]
    first = math.floor(2 * turns[0]) - 1
    halves = first + np.arange(max(math.ceil(2 * turns[-1]) + 1 - first, 16))

    # Above 0.53 the arc would go out around each reversal.
    volts = np.clip(0.33 + 0.12 * _flutter(rng, halves.size, 2 * supply.line_hz), 0.02, 0.53)
    lags = np.arccos(np.pi / 2 * volts)
    position = np.interp(2 * turns, halves + lags / np.pi, halves)
    polarity = np.tanh(np.sin(np.pi * position) / rng.uniform(0.05, 0.25))
    size, lag = cmath.polar(4 / np.pi * np.mean(volts * np.exp(1j * lags)))
    wave = volts[(position - first).astype(np.int64)] * polarity
    wave -= size * np.sin(2 * np.pi * turns - lag)

    share = log_uniform(rng, 0.01, 0.08) / (math.sqrt(2) * np.std(2 * volts**2))
    fade = np.minimum(np.minimum(time_s - span[0], span[1] - time_s) * 2 * supply.line_hz, 1)
    added[burning] = share * fade * wave
    return added * supply.level


def front_end(rng: Generator, samples: Floats, rate_hz: float) -> Floats:
    """The samples through the RC network and decimator, and half of the time a plug-in adapter.

    The adapter's leakage inductance is one more low-pass pole, and its magnetising inductance a
    high-pass. The gain at mains frequency is 1. What has already aliased stays in the samples.
    """
    hz = np.fft.rfftfreq(_RESPONSE_POINTS, 1 / rate_hz)
    s = 2j * np.pi * hz
    doublings = round(math.log2(rate_hz / _DESIGN_RATE_HZ))
    c1, c2 = _CAPACITORS_FARADS * rng.uniform(0.95, 1.05, 2) / 2.0**doublings
    network = (1 + s * _DIVIDER_OHMS * c1) * (1 + s * _R4_OHMS * c2) + s * _DIVIDER_OHMS * c2
    decimator = np.fft.rfft(_DECIMATOR_TAPS, _DECIMATOR_RATIO * _RESPONSE_POINTS)[: hz.size]
    gain = np.abs(decimator / network)
    if rng.random() < 0.5:
        gain /= np.hypot(1, hz / log_uniform(rng, 3000, 15_000))
        samples = _high_pass(samples, rate_hz, log_uniform(rng, 0.2, 1.5))

    taps = _minimum_phase(gain)[:_RESPONSE_TAPS]
    taps /= abs(taps @ np.exp(-2j * np.pi * _MAINS_HZ / rate_hz * np.arange(taps.size)))
    # The mirror image carries the wave's value and slope back before the first sample.
    padded = np.pad(samples, (taps.size - 1, 0), "reflect", reflect_type="odd")
    return np.convolve(padded, taps, "valid")


def _commutations(firing: float, overlap: float, *, between_lines: bool) -> Floats:
    """What the six short circuits add to SINE at the bridge's own terminals.

    Each takes away the part of SINE that is in phase with the shorted voltage. A voltage between
    lines has six notches, and one to neutral has four. A delta-wye transformer swaps the two.
    """
    first_crossing = 0 if between_lines else np.pi / 6
    sixths = (2 * np.pi * ONE_CYCLE - first_crossing - firing) * 3 / np.pi
    number = np.floor(sixths)
    since_firing = (sixths - number) * np.pi / 3
    shorted = since_firing < overlap
    crossing = first_crossing + number[shorted] * np.pi / 3
    added = np.zeros(CYCLE_POINTS)
    added[shorted] = -np.cos(crossing) * np.sin(firing + since_firing[shorted])
    return added


def _through_lc(cycle: Floats, resonant_order: float, damping: float) -> Floats:
    """The capacitor's steady voltage when `cycle` drives a series R, L and C."""
    ratio = _ORDERS / resonant_order
    return np.fft.irfft(np.fft.rfft(cycle) / (1 - ratio**2 + 2j * damping * ratio))


def _after_zeros(supply: Supply, tail: Floats) -> Floats:
    """Puts zeros before a wave that runs to the supply's last sample."""
    return np.concatenate([np.zeros(supply.turns.size - tail.size), tail])


def _source_drop(supply: Supply, current: Floats, source: complex) -> Floats:
    """−(R i + X di/dθ), for a current that runs to the last sample and follows the level."""
    current = _after_zeros(supply, current)
    slope = np.diff(current, prepend=current[0]) * (supply.rate_hz / (2 * np.pi * supply.line_hz))
    return -(source.real * current + source.imag * slope) * supply.level


def _flutter(rng: Generator, count: int, rate_hz: float) -> Floats:
    """Noise of unit RMS and no mean, most of it within half an octave of a drawn frequency."""
    octaves = np.log2(np.fft.rfftfreq(count, 1 / rate_hz)[1:] / log_uniform(rng, 7, 18))
    spectrum = np.fft.rfft(rng.standard_normal(count))
    spectrum *= np.append(0, 0.08 + np.exp(-((octaves / 0.6) ** 2)))
    noise = np.fft.irfft(spectrum, count)
    return noise / rms(noise)


def _high_pass(samples: Floats, rate_hz: float, corner_hz: float) -> Floats:
    """A first-order high-pass that has long been running on a wave with no DC."""
    step = 2 * np.pi * corner_hz / rate_hz

    def low_pass(wave: Floats, state: float) -> Floats:
        output: Floats = scipy.signal.lfilter([step], [1, step - 1], wave, zi=[state])[0]
        return output

    # The settled state is the one that leaves no DC in the low-pass over the first few cycles.
    opening = samples[: round(0.08 * rate_hz)]
    window = np.hanning(opening.size + 2)[1:-1]
    state = -(window @ low_pass(opening, 0)) / (window @ low_pass(np.zeros(opening.size), 1))
    return samples - low_pass(samples, float(state))


def _minimum_phase(gain: Floats) -> Floats:
    """The promptest causal impulse response with this gain from 0 Hz to half the sample rate."""
    cepstrum = np.fft.irfft(np.log(gain))
    middle = cepstrum.size // 2
    cepstrum[1:middle] *= 2
    cepstrum[middle + 1 :] = 0
    return np.fft.irfft(np.exp(np.fft.rfft(cepstrum)))
