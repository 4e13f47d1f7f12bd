"""Supplies that never hold still. Each gives its samples, and the event types that may be found.

A type that ends in "?" may be there or not.
"""

import numpy as np
from scipy.signal import butter, lfilter

SECONDS = 3
TURN = 2 * np.pi


class Site:
    """A healthy supply a little off frequency, with a few per cent of low harmonics."""

    def __init__(self, rng, line_hz):
        self.rng, self.line_hz, self.rate_hz = rng, line_hz, 256 * line_hz
        self.time_s = np.arange(SECONDS * self.rate_hz) / self.rate_hz
        self.turns = self.time_s * line_hz * rng.uniform(0.996, 1.004) + rng.random()
        self.start_s = rng.uniform(0.6, 1)

    def wave(self, level=1):
        usual = self.harmonics((3, 5, 7), self.rng.uniform(0.005, 0.035))
        return level * (np.sin(TURN * self.turns) + usual) + self.noise(self.rng.uniform(38, 55))

    def harmonics(self, orders, thd):
        sizes = self.rng.uniform(0.2, 1, len(orders))
        waves = [np.sin(TURN * (order * self.turns + self.rng.random())) for order in orders]
        return thd / np.linalg.norm(sizes) * sizes @ waves

    def noise(self, snr_db):
        return self.rng.normal(0, 10 ** (-snr_db / 20) / np.sqrt(2), self.time_s.size)

    def tone(self, size, hz):
        return size * np.sin(TURN * (hz * self.time_s + self.rng.random()))

    def during(self, length_s=1.5):
        return (self.time_s > self.start_s) & (self.time_s < self.start_s + length_s)

    def pulse(self, at_s, size):
        since = np.maximum(self.time_s - at_s, 0) / self.rng.uniform(1e-4, 3e-4)
        shape = np.exp(-since) - np.exp(-4 * since)
        return self.rng.choice([-1, 1]) * size * shape / shape.max()

    def notches(self, jitter_deg=0):
        """A six-pulse bridge's: four deep ones a cycle, and two of half the depth or none."""
        firing, width = self.rng.uniform(15, 60) / 360, self.rng.uniform(4, 9) / 360
        sixths = np.floor(6 * (self.turns - firing) + 0.5).astype(int)
        late = self.rng.normal(0, jitter_deg / 360, sixths.max() + 2)[sixths]
        since = self.turns - firing - sixths / 6 - late
        inside = np.clip(256 * np.minimum(since, width - since) + 0.5, 0, 1)
        depths = np.array([1, 0.5, 1, 1, 0.5, 1])[sixths % 6] * self.rng.uniform(0.3, 0.5)
        cuts = -depths * inside * np.sin(TURN * self.turns)
        return lfilter(*butter(2, 0.6), cuts)


def jittering_bridge(site):
    return site.wave() + site.notches(site.rng.uniform(0.3, 1.5)) * site.during(), ["notch"]


def spike_beside_a_bridge(site):
    spike = site.pulse(site.start_s + 0.7, site.rng.uniform(0.55, 1))
    return site.wave() + site.notches(0.7) + spike, ["impulsive", "notch"]


def notch_under_harmonics(site):
    orders = (5, 7, 11, 13)
    sizes = site.rng.uniform(0.6, 1.4, 4) / orders
    thd = site.rng.uniform(0.1, 0.2) / np.linalg.norm(sizes)
    harmonics = sum(site.harmonics([h], thd * size) for h, size in zip(orders, sizes, strict=True))
    return site.wave() + (harmonics + site.notches()) * site.during(), ["notch"]


def gusts_of_noise(site):
    every_s = site.rng.choice([0.5, 0.75])
    gusts = (site.time_s - site.start_s) % every_s < site.rng.uniform(0.15, 0.4)
    return site.wave() + site.noise(site.rng.uniform(20, 28)) * gusts * site.during(), []


def swaying_phase(site):
    site.turns = site.turns + site.tone(site.rng.uniform(1, 3) / 360, site.rng.uniform(1, 6))
    return site.wave(), []


def ripple_control(site):
    pulses = (site.time_s - site.start_s) % 0.9 < 0.45
    hz = site.rng.choice([167, 175, 216.7, 283.3, 316.7, 383.3, 425, 725, 1042])
    return site.wave() + site.tone(site.rng.uniform(0.02, 0.05), hz) * pulses, []


def spike_under_a_tone(site):
    tone = site.tone(site.rng.uniform(0.03, 0.05), site.rng.choice([175, 283.3, 383.3, 1042]))
    spike = site.pulse(site.start_s, site.rng.uniform(0.22, 0.35))
    return site.wave() + tone + spike, ["impulsive"]


def long_ring(site):
    """A capacitor bank that is switched onto a line with little loss."""
    since, rng = np.maximum(site.time_s - site.start_s, 0), site.rng
    ring = np.exp(-since / rng.uniform(0.005, 0.04)) * np.sin(TURN * rng.uniform(320, 900) * since)
    return site.wave() + rng.uniform(0.2, 0.5) * ring, ["oscillatory"]


def inrush(site):
    """A transformer's core saturates once a cycle, and less each time."""
    fading = np.exp((site.start_s - site.time_s) / site.rng.uniform(0.15, 0.5))
    flux = -np.cos(TURN * site.turns) + site.rng.uniform(0.6, 1) * fading
    saturated = np.convolve((flux > 1.1) * site.during(9), np.hanning(17) / 8, "same")
    dents = site.rng.uniform(0.15, 0.4) * saturated * np.sin(TURN * site.turns)
    return site.wave() - dents, ["harmonics?", "sag?"]


def sag_that_recovers_slowly(site):
    since = site.time_s - site.start_s
    drop = site.rng.uniform(0.2, 0.5) * (since > 0) * np.clip(1.5 - since / 0.4, 0, 1)
    site.turns = site.turns + site.rng.uniform(-25, 25) / 360 * drop
    return site.wave(1 - drop), ["sag"]


def fluctuating_harmonics(site):
    swing = 1 + site.tone(site.rng.uniform(0.1, 0.3), site.rng.uniform(1, 6))
    harmonics = site.harmonics((3, 5, 7), site.rng.uniform(0.15, 0.22))
    return site.wave() + harmonics * swing * site.during(), ["harmonics"]


def second_harmonic(site):
    return site.wave() + site.harmonics([2], site.rng.uniform(0.12, 0.3)) * site.during(), [
        "harmonics"
    ]


SITES = (
    jittering_bridge,
    spike_beside_a_bridge,
    notch_under_harmonics,
    gusts_of_noise,
    swaying_phase,
    ripple_control,
    spike_under_a_tone,
    inrush,
    sag_that_recovers_slowly,
    fluctuating_harmonics,
    second_harmonic,
    long_ring,
)


def is_right(types, allowed):
    return sorted(kind for kind in types if f"{kind}?" not in allowed) == sorted(
        kind for kind in allowed if not kind.endswith("?")
    )
