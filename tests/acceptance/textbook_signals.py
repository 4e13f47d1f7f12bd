"""The literature's parametric disturbances, written from the definitions of the types alone.

Samples are in per-unit of the nominal peak, 256 to a nominal cycle. A drawn case is measured,
and drawn again if the table leaves its type in doubt. Start and duration are those of the
applied disturbance: Urms(1/2) may place each edge up to a cycle away.
"""

from dataclasses import dataclass

import numpy as np

KINDS = (
    "sag",
    "interruption",
    "swell",
    "harmonics",
    "oscillatory",
    "impulsive",
    "notch",
    "flicker",
)
PER_CYCLE = 256
SECONDS = 2.0
TAU = 2 * np.pi
GRID = np.arange(2048) / 2048  # one cycle, in turns
RMS_RANGES = {"sag": (0.11, 0.89), "interruption": (0.0, 0.09), "swell": (1.11, 1.8)}


@dataclass
class Mains:
    line_hz: float
    hz: float
    t: np.ndarray
    turns: np.ndarray  # phase of the fundamental, which rises through zero at whole numbers
    wave: np.ndarray  # without noise
    noise: np.ndarray
    text: str

    def gate(self, start, duration):
        return (self.t >= start) & (self.t < start + duration)


def _within(rng, low, high):
    """Uniform, but on one of the limits one time in five."""
    return rng.choice((low, high)) if rng.random() < 0.2 else rng.uniform(low, high)


def _upward(rng, low, high):
    """Log-uniform, but on the lower limit one time in ten."""
    return low if rng.random() < 0.1 else low * (high / low) ** rng.random()


def _thd(cycle):
    spectrum = np.abs(np.fft.rfft(cycle))
    return np.linalg.norm(spectrum[2:41]) / spectrum[1]


def _urms(samples, turns):
    """RMS of one true cycle from each zero crossing, in per-unit of the nominal RMS."""
    index = np.arange(len(samples))
    edges = np.interp(np.arange(np.ceil(2 * turns[0]), 2 * turns[-1]) / 2, turns, index)
    energy = np.interp(edges, index, np.cumsum(samples**2))
    return np.sqrt(2 * (energy[2:] - energy[:-2]) / (edges[2:] - edges[:-2]))


def _mains(rng, line_hz, seconds, level, snr_db=None):
    rate = PER_CYCLE * line_hz
    t = np.arange(round(seconds * rate)) / rate
    hz = line_hz * _within(rng, 0.98, 1.02)
    turns = hz * t + rng.random()
    sine = np.sin(TAU * GRID)
    flat = rng.random() < 0.4
    if flat:
        top = rng.uniform(0.89, 0.98)
        cycle = np.clip(sine, -top, top)
    else:
        orders = (3, 5, 7, 9, 11, 13)
        extra = sum(rng.random() / h * np.sin(TAU * (h * GRID + rng.random())) for h in orders)
        cycle = sine + extra * _within(rng, 0, 0.05) * sine.std() / extra.std()
    cycle *= level * sine.std() / cycle.std()
    snr = snr_db or _within(rng, 35, 60)
    noise = rng.normal(0, level * sine.std() * 10 ** (-snr / 20), len(t))
    text = f"{hz:.2f} Hz, THD {_thd(cycle):.1%}{' flat top' * flat}, SNR {snr:.0f} dB"
    return Mains(line_hz, hz, t, turns, np.interp(turns, GRID, cycle, period=1), noise, text)


def _span(rng, shortest, longest=1.1):
    """A start and a duration that leave 0.4 s of healthy mains before and after."""
    duration = _upward(rng, shortest, longest)
    return rng.uniform(0.4, SECONDS - 0.4 - duration), duration


# Each model returns (wave, start, duration, magnitude, text), or None for a doubtful draw.


def _rms_step(rng, m, kind):
    low, high = RMS_RANGES[kind]
    start, duration = _span(rng, 0.5 / m.hz)
    gain = _within(rng, low, high) / np.median(_urms(m.wave, m.turns))
    wave = m.wave * np.where(m.gate(start, duration), gain, 1)
    # The type must hold for a meter whose cycles start a little off the crossing, too.
    pick = np.max if kind == "swell" else np.min
    readings = [pick(_urms(wave + m.noise, m.turns + off)) for off in (0, -0.03, 0.03)]
    if not all(low - 0.005 <= reading <= high + 0.005 for reading in readings):
        return None
    return wave, start, duration, readings[0], f"gain {gain:.3f} for {duration * m.hz:.1f} cycles"


def _harmonics(rng, m):
    start, duration = _span(rng, 0.21)
    orders = np.array((3, 5, 7, 9, 11, 13)[: rng.choice((2, 3, 3, 3, 4, 6))])
    sizes = rng.random(len(orders)) * (3 / orders) ** rng.random()
    sizes *= _upward(rng, 0.10, 0.40) / np.linalg.norm(sizes)
    if np.any(sizes[orders * m.line_hz >= 300] >= 0.14):  # could be called ringing
        return None
    phases = rng.random(len(orders)) if rng.random() < 0.7 else np.zeros(len(orders))
    extra = sizes @ np.sin(TAU * (np.outer(orders, m.turns) + phases[:, None]))
    thd = _thd(np.interp(GRID / m.hz, m.t, m.wave + extra))
    if thd < 0.101:
        return None
    text = ", ".join(f"h{h} {size:.3f}" for h, size in zip(orders, sizes, strict=True))
    return m.wave + extra * m.gate(start, duration), start, duration, thd, text


def _bursts(rng, m, shape, peak, repeat):
    """Place `shape(age)` once or in every cycle. Every burst's sampled peak is `peak`."""
    start, span = _span(rng, 0.3 if repeat else 0.1)
    extra = np.zeros_like(m.wave)
    for onset in start + np.arange(int(span * m.hz) if repeat else 1) / m.hz:
        first = np.searchsorted(m.t, onset)
        burst = shape(m.t[first : first + 6 * PER_CYCLE] - onset)
        extra[first : first + len(burst)] += peak * burst / np.abs(burst).max()
    return extra, start, m.t[np.flatnonzero(extra)[-1] + 1] - start


def _oscillatory(rng, m):
    repeat = rng.random() < 0.35
    hz = _upward(rng, 300, PER_CYCLE * m.line_hz / 4)
    decay = _upward(rng, 1 / hz, 0.22 / m.hz if repeat else 0.02)
    length = min(5 * decay, 1 / m.hz) if repeat else rng.uniform(3, 5) * decay
    phase = rng.choice((0, 0.5, rng.random()))

    def shape(age):
        return (age < length) * np.exp(-age / decay) * np.sin(TAU * (hz * age + phase))

    peak = _upward(rng, 0.15, 1.0)
    extra, start, duration = _bursts(rng, m, shape, peak, repeat)
    text = f"{hz:.0f} Hz, tau {decay * 1e3:.2f} ms, {'every cycle' if repeat else 'once'}"
    return m.wave + extra, start, duration, peak, text


def _impulsive(rng, m):
    repeat = rng.random() < 0.35
    width = rng.uniform(1.05 * m.t[1], 1e-3)
    form = rng.choice(("rectangular", "exponential", "double exponential"))

    def shape(age):
        fall = 1 if form == "rectangular" else np.exp(-3 * age / width)
        rise = 1 - np.exp(-20 * age / width) if form == "double exponential" else 1
        return (age < width) * fall * rise

    peak = _upward(rng, 0.2, 1.5)
    extra, start, duration = _bursts(rng, m, shape, rng.choice((-1, 1)) * peak, repeat)
    if repeat and np.any(extra * m.wave < 0):  # toward zero in every cycle is a notch
        return None
    text = f"{form}, {width * 1e3:.2f} ms, {'every cycle' if repeat else 'once'}"
    return m.wave + extra, start, duration, peak, text


def _notch(rng, m):
    start, duration = _span(rng, 0.3)
    count = rng.choice((1, 2, 4, 6))
    width = rng.uniform(0.01, 0.05)  # of a cycle
    depth = _upward(rng, 0.15, 0.9)
    inside = (m.turns - np.interp(start, m.t, m.turns)) % (1 / count) < width
    cut = np.minimum(depth, np.abs(m.wave)) * inside * m.gate(start, duration)  # never past zero
    if cut.max() < depth:
        return None
    duration = m.t[np.flatnonzero(cut)[-1] + 1] - start
    text = f"{count} a cycle, {width / m.hz * 1e3:.2f} ms wide"
    return m.wave - np.sign(m.wave) * cut, start, duration, depth, text


def _flicker(rng, m):
    start, duration = _span(rng, 0.6)
    hz, depth = _within(rng, 5, 25), _upward(rng, 0.02, 0.11)
    swing = depth * np.sin(TAU * (hz * m.t + rng.random())) * m.gate(start, duration)
    return m.wave * (1 + swing), start, duration, depth, f"modulated at {hz:.1f} Hz"


MODELS = {
    "harmonics": _harmonics,
    "oscillatory": _oscillatory,
    "impulsive": _impulsive,
    "notch": _notch,
    "flicker": _flicker,
}


def _rp2040(rng, samples):
    """Twelve bits with 1 LSB of noise and erratum E11's four codes that are 9 LSB wide."""
    widths = np.ones(4096)
    widths[[512, 1536, 2560, 3584]] = 9
    tops = np.cumsum(widths) * 4096 / widths.sum()
    peak = rng.uniform(900, 1600)  # codes for 1 pu: never clips
    codes = np.searchsorted(tops, 2048 + peak * samples + rng.normal(0, 1, len(samples)))
    return (codes - 2047.5) / peak


def _healthy(rng, line_hz, seconds):
    m = _mains(rng, line_hz, seconds, 1.0)
    level = np.full(len(m.t), _within(rng, 0.95, 1.05))
    at = rng.uniform(0.4, 3)
    while at < seconds:  # too far apart to be flicker
        level[np.searchsorted(m.t, at) :] = _within(rng, 0.91, 1.09)
        at += rng.uniform(0.5, 5)
    glitches = np.zeros(len(m.t))
    for first in rng.integers(0, len(m.t), rng.poisson(seconds)):
        size = rng.choice((-1, 1)) * _within(rng, 0.01, 0.049)
        glitches[first : first + rng.integers(1, 9)] = size
    bias = _within(rng, 0, 0.02) * np.sin(TAU * (m.t / rng.uniform(5, 60) + rng.random()))
    samples = level * (m.wave + m.noise) + glitches + bias
    adc = rng.random() < 0.5
    text = f"healthy: RMS {level.min():.3f} to {level.max():.3f}{', RP2040' * adc}; {m.text}"
    return _rp2040(rng, samples) if adc else samples, text


def healthy(rng, line_hz, seconds):
    """Mains that must raise no event. Frequency, shape and SNR are drawn once for each call."""
    return _healthy(rng, line_hz, seconds)[0]


def case(rng, kind, line_hz, snr_db=None):
    """Return (samples, start_s, duration_s, magnitude_pu, text); the numbers are 0 if healthy."""
    if kind == "healthy":
        samples, text = _healthy(rng, line_hz, SECONDS)
        return samples, 0.0, 0.0, 0.0, text
    if kind not in KINDS:
        raise ValueError(f"unknown kind {kind!r}")
    while True:
        level = _within(rng, 0.95, 1.05)
        m = _mains(rng, line_hz, SECONDS, level, snr_db)
        drawn = _rms_step(rng, m, kind) if kind in RMS_RANGES else MODELS[kind](rng, m)
        if drawn is None:
            continue
        wave, start, duration, magnitude, text = drawn
        samples = wave + m.noise
        rms = _urms(samples, m.turns)
        if kind in RMS_RANGES or (rms.min() > 0.922 and rms.max() < 1.078):
            text = f"{kind} {magnitude:.3f} pu: {text}; level {level:.3f}, {m.text}"
            return samples, float(start), float(duration), float(magnitude), text
