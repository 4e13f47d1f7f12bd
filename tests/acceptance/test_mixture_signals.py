"""Mixtures and captures meet the definitions, by measurements that share no code with them."""

import numpy as np
import pytest

from tests.acceptance.capture_signals import CAPTURE_KINDS, capture, phase_jump
from tests.acceptance.exam_signals import healthy_supply, supply_from
from tests.acceptance.mixture_signals import MIXTURES, mixture, quiet_supply

PERIOD = 256
LEVEL_KINDS = ("sag", "swell", "interruption")


@pytest.fixture(params=[50, 60])
def line_hz(request):
    return request.param


def pure_supply(line_hz):
    sine = np.sin(2 * np.pi * np.arange(round(2.5 * line_hz) * PERIOD) / PERIOD)
    return supply_from(sine, PERIOD * line_hz, line_hz)


def alone(kind, line_hz):
    """One part on a pure sine: its truth, the samples that it fills, and the sine under them."""
    rng, supply = np.random.default_rng(line_hz), pure_supply(line_hz)
    for _ in range(20):
        drawn = mixture(rng, supply, (kind,))
        part = drawn.truth[kind]
        inside = (supply.times >= part.start_s) & (supply.times < part.start_s + part.duration_s)
        if kind != "notch":  # whose ringing may outlast it
            assert np.abs(drawn.samples - supply.samples)[~inside].max(initial=0) < 0.001
        yield part, drawn.samples[inside], supply.samples[inside]


def sliding_rms(samples, period=PERIOD):
    energy = np.cumsum(np.r_[0, samples**2])
    return np.sqrt(2 * (energy[period:] - energy[:-period]) / period)


def level_events(urms):
    """The kind and the extreme of each, with thresholds of 0.1 pu and a hysteresis of 0.02."""
    events, side = [], 0
    for value in urms:
        if side * (value - 1) <= 0.08:
            side = np.sign(value - 1) * (abs(value - 1) > 0.1)
            events += [[]] * bool(side)
        if side:
            events[-1].append(value)
    extremes = [max(values, key=lambda value: abs(value - 1)) for values in events]
    return [("swell" if x > 1 else "sag" if x >= 0.1 else "interruption", x) for x in extremes]


def thd(cycles):
    count = len(cycles) // PERIOD
    lines = np.abs(np.fft.rfft(cycles[: count * PERIOD]))[count : 41 * count : count]
    return np.linalg.norm(lines[1:]) / lines[0]


def strongest_hz(samples, rate_hz):
    return np.abs(np.fft.rfft(samples, 1 << 16)).argmax() * rate_hz / (1 << 16)


def phasor(samples):
    return 2j * np.mean(samples * np.exp(-2j * np.pi * np.arange(len(samples)) / PERIOD))


def test_a_quiet_supply_is_healthy_and_has_the_noise_asked_for(line_hz):
    rng = np.random.default_rng(1)
    for snr_db in range(20, 60, 4):
        supply = quiet_supply(rng, line_hz, 1, snr_db)
        waves = np.exp(-1j * np.outer(np.arange(1, 16), supply.phase))
        lines = np.abs(waves @ (supply.mains * np.hanning(len(supply.mains))))
        measured_db = 20 * np.log10(supply.mains.std() / supply.noise.std())
        assert measured_db == pytest.approx(snr_db, abs=0.3)
        assert np.linalg.norm(lines[1:]) / lines[0] <= 0.05
        assert strongest_hz(supply.samples, supply.rate_hz) == pytest.approx(line_hz, rel=0.013)


def test_every_mixture_has_only_its_own_level_event_and_keeps_transients_off_edges(line_hz):
    rng, places = np.random.default_rng(2), set()
    assert len(set(MIXTURES)) == 45
    for parts in MIXTURES:
        lively = healthy_supply(rng, PERIOD * line_hz, line_hz, 2.5)
        for supply in (lively, quiet_supply(rng, line_hz, 2.5, 30)):
            drawn = mixture(rng, supply, parts)
            assert drawn.parts == parts
            assert np.abs(drawn.samples).max() < 1.93
            period = round(2 * np.pi / np.diff(supply.phase).mean())
            urms = sliding_rms(drawn.samples - supply.bias, period)
            events = level_events(urms[rng.integers(period // 2) :: period // 2])
            assert [kind for kind, _ in events] == [kind for kind in parts if kind in LEVEL_KINDS]
            assert len(parts) < 2 or urms.min() > 0.24
            for kind, extreme in events:
                if drawn.truth[kind].duration_s > 0.15 and not drawn.truth[kind].jump_deg:
                    assert drawn.truth[kind].magnitude_pu == pytest.approx(extreme, abs=0.04)
            if {"oscillatory", "impulsive"} & set(parts):
                *others, transient = (drawn.truth[kind] for kind in parts)
                for other in others:
                    edges = np.array([0, other.duration_s]) + other.start_s - transient.start_s
                    assert np.abs(edges).min() * line_hz > 2.5
                if events:
                    places.add(np.sum(edges < 0))
    assert places == {0, 1, 2}  # before, inside and after the level event


@pytest.mark.parametrize("kind", ["sag", "swell"])
def test_a_level_event_has_its_stated_level_and_jump(kind, line_hz):
    for part, samples, sine in alone(kind, line_hz):
        ratio = phasor(samples[:PERIOD]) / phasor(sine[:PERIOD])
        assert np.angle(ratio, deg=True) == pytest.approx(part.jump_deg, abs=0.1)
        assert abs(ratio) == pytest.approx(part.magnitude_pu, abs=0.05)


def test_harmonics_have_their_stated_distortion(line_hz):
    for part, samples, _ in alone("harmonics", line_hz):
        assert 0.1 < thd(samples) == pytest.approx(part.magnitude_pu, abs=0.001)


def test_notches_cut_toward_zero_in_every_cycle(line_hz):
    for part, samples, sine in alone("notch", line_hz):
        inward = (np.abs(sine) - np.abs(samples))[: len(sine) // PERIOD * PERIOD]
        assert inward.reshape(-1, PERIOD)[1:].max(axis=1).min() > 0.15
        assert 0.95 < np.abs(samples - sine).max() / part.magnitude_pu < 1.7  # ringing overshoots


def test_flicker_has_its_stated_depth(line_hz):
    for part, samples, sine in alone("flicker", line_hz):
        assert 0.02 < np.abs(samples - sine).max() == pytest.approx(part.magnitude_pu, rel=0.15)
        assert 4.8 < strongest_hz(np.abs(samples) - np.abs(sine), PERIOD * line_hz) < 25.2


def test_a_ring_has_its_stated_peak_and_frequency(line_hz):
    for part, samples, sine in alone("oscillatory", line_hz):
        assert 0.15 < np.abs(samples - sine).max() == pytest.approx(part.magnitude_pu, abs=0.001)
        hertz = strongest_hz(samples - sine, PERIOD * line_hz)
        assert hertz == pytest.approx(part.frequency_hz, rel=0.03)


def test_a_spike_is_short_and_one_sided(line_hz):
    for part, samples, sine in alone("impulsive", line_hz):
        added = samples - sine
        assert 0.2 < np.abs(added).max() == pytest.approx(part.magnitude_pu, abs=0.001)
        assert min(added.max(), -added.min()) < 0.001
        assert part.duration_s <= 0.001


@pytest.mark.parametrize("kind", CAPTURE_KINDS)
def test_a_capture_is_ten_cycles_of_its_kind(kind, line_hz):
    rng = np.random.default_rng(3)
    for _ in range(15):
        samples = capture(rng, kind, line_hz, 100)
        assert len(samples) == 10 * PERIOD
        urms = sliding_rms(samples)
        events = level_events(urms[rng.integers(PERIOD // 2) :: PERIOD // 2])
        assert [found for found, _ in events] == [kind] * (kind in LEVEL_KINDS)
        cycles = samples.reshape(10, PERIOD)
        if kind == "harmonics":
            assert max(thd(samples[at:][: 5 * PERIOD]) for at in range(0, 1281, 16)) > 0.1
        elif kind == "flicker":
            assert np.ptp(urms) > 0.04
        elif kind == "notch":
            assert np.abs(np.diff(cycles)).max(axis=1).min() > 0.15
        else:
            assert thd(cycles[0]) < 0.001
            least = {"healthy": 0, "oscillatory": 0.15, "impulsive": 0.2}.get(kind, 0.1)
            change = np.abs(cycles - cycles[0]).max()
            assert change > least if least else change < 0.001


def test_a_phase_jump_has_its_stated_step_and_raises_no_level_event(line_hz):
    rng, supply = np.random.default_rng(4), pure_supply(line_hz)
    for _ in range(30):
        samples, at_s, degrees = phase_jump(rng, supply)
        stepped = np.sin(supply.phase + np.radians(degrees) * (supply.times >= at_s))
        assert 10 <= abs(degrees) <= 180
        assert np.abs(samples - stepped).max() < 0.002
        assert np.abs(sliding_rms(samples) - 1).max() < 0.1
