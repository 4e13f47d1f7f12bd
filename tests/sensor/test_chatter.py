"""Rings that die slowly, or come faster than they die, are one event from first to last."""

import numpy as np
import pytest
from pytest import approx

from tests.sensor.mains import (
    clock,
    codes_of,
    distortion,
    during,
    notches,
    ring,
    sense,
    sine,
    types,
)

T = clock(4)
SINE = sine(T)
SEEDS = range(8)


def events_of(wave):
    return sorted(sense(codes_of(wave))[0], key=lambda event: event.type)


def rings_at(times_s, hz=1500):
    return sum(ring(T, at_s, 0.5, hz, 0.002) for at_s in times_s)


def chatter(seed, end_s):
    times_s = 1 + np.cumsum([0, *np.random.default_rng(seed).uniform(0.003, 0.019, 300)])
    return rings_at(times_s[times_s < end_s])


def spans(events):
    return [(event.type, event.start_s, event.start_s + event.duration_s) for event in events]


def span(kind, start_s, end_s):
    return kind, approx(start_s, abs=0.05), approx(end_s, abs=0.1)


@pytest.mark.parametrize("decay_s", [0.04, 0.06, 0.11])
def test_a_small_ring_that_dies_slowly_is_one_ring(decay_s):
    for hz in 420, 937, 1183, 1435, 1682, 2710:
        assert types(events_of(SINE + ring(T, 1.004, 0.16, hz, decay_s))) == ["oscillatory"], hz


@pytest.mark.parametrize("size", [0.3, 0.6])
@pytest.mark.parametrize(("seconds", "hz"), [(0.1, 1500), (0.2, 1500), (1, 1500), (0.3, 2500)])
def test_rings_that_come_thick_and_fast_are_one_event_and_no_noise(size, seconds, hz):
    for rng in np.random.default_rng(0).spawn(10):
        times_s = 0.5 + np.cumsum(rng.uniform(0.002, 0.01, round(seconds / 0.006)))
        rings = sum(ring(T, at_s, rng.choice([-size, size]), hz, 0.0015) for at_s in times_s)
        (event,) = events_of(SINE + rings)
        assert (event.type, event.start_s) == ("oscillatory", approx(times_s[0], abs=0.03))
        assert event.duration_s > 0.7 * seconds - 0.06


@pytest.mark.parametrize(("hz", "decay_s"), [(2000, 0.056), (438, 0.049), (924, 0.059)])
def test_a_slow_ring_is_not_lost_as_the_onset_of_a_tone(hz, decay_s):
    for at_s in np.arange(1, 1.02, 0.001):
        assert "oscillatory" in types(events_of(SINE + ring(T, at_s, 0.3, hz, decay_s))), at_s


@pytest.mark.parametrize("every_s", [0.007, 0.0099, 0.012, 0.017])
def test_rings_that_keep_no_time_with_the_mains_last_as_long_as_they_come(every_s):
    events = events_of(SINE + rings_at(np.arange(1, 3, every_s)))
    assert spans(events) == [span("oscillatory", 1, 3)]


@pytest.mark.parametrize("count", [8, 200])
def test_restrikes_in_every_half_cycle_are_one_event(count):
    for seed in SEEDS:
        times_s = 1.0033 + np.arange(count) / 100
        times_s += np.random.default_rng(seed).uniform(-4e-4, 4e-4, count)
        wave = SINE + rings_at(times_s[::2], 1200) - rings_at(times_s[1::2], 1200)
        assert spans(events_of(wave)) == [span("oscillatory", 1, times_s[-1])], seed


def test_chatter_that_ends_in_a_sag_is_reported():
    for seed in SEEDS:
        wave = SINE * np.where(during(T, 1.1, 0.2), 0.6, 1) + chatter(seed, 1.1)
        assert types(events_of(wave)) == ["oscillatory", "sag"], seed


@pytest.mark.parametrize(("level", "kind"), [(0.7, "sag"), (1.3, "swell")])
def test_a_drive_that_starts_just_before_a_level_event_is_no_chatter(level, kind):
    for edge_s in np.arange(1.03, 1.12, 0.007):
        wave = SINE * np.where(during(T, edge_s, 0.2), level, 1) + notches(T) * (T > 1)
        assert types(events_of(wave)) == ["notch", kind], edge_s


def test_chatter_does_not_cut_harmonics_in_two():
    for seed in SEEDS:
        events = events_of(SINE + distortion(T) + chatter(seed, 2.5))
        assert types(events) == ["harmonics", "oscillatory"], seed
        assert events[1].duration_s == approx(1.5, abs=0.05), seed


def test_a_ring_does_not_last_through_a_noise_that_begins_with_it():
    for seed in SEEDS:
        noise = np.random.default_rng(seed).normal(0, 0.06, T.size) * (T > 1)
        assert spans(events_of(SINE + rings_at([1]) + noise)) == [span("oscillatory", 1, 1)], seed


def test_nor_does_it_take_in_a_tone():
    for hz in 333, 777, 1234:
        events = events_of(SINE + rings_at([1]) + 0.22 * sine(T, hz) * (T > 1))
        assert spans(events)[-1] == span("unknown", 1, 4), hz


def jittering_notches(seed):
    """Each comes up to 1.5° early or late."""
    late_s = np.random.default_rng(seed).uniform(-1.5, 1.5, 420) / 360 / 50
    return notches(T - late_s[((T + 0.1) * 100).astype(int)], 0.4)


@pytest.mark.parametrize("onset_s", [0.86, 1.06, 1.12])
def test_nor_a_drive_that_starts_near_it(onset_s):
    for seed in SEEDS:
        wave = SINE + jittering_notches(seed) * (onset_s < T) + rings_at([1.007, 1.507])
        assert spans(events_of(wave)) == [
            span("notch", onset_s, 4),
            span("oscillatory", 1, 1),
            span("oscillatory", 1.5, 1.5),
        ], seed


def test_nor_a_drive_that_comes_back_after_an_outage():
    for seed in SEEDS:
        wave = (SINE + jittering_notches(seed)) * ~during(T, 0.4, 0.5) + rings_at([1.007])
        assert spans(events_of(wave))[-1] == span("oscillatory", 1, 1), seed


def test_nor_the_onset_of_harmonics():
    shape = sum(0.4 / order * sine(T, 50 * order, order) for order in (3, 5, 7, 9, 11))
    for onset_s in np.arange(1.08, 1.14, 0.004):
        _, event = events_of(SINE + rings_at([1]) + shape * (onset_s < T))
        assert event.duration_s < 0.02, onset_s


def test_a_ring_is_found_among_rings_of_its_pitch_that_come_in_every_cycle():
    wave = SINE + rings_at(np.arange(0.003, 4, 0.02)) + rings_at([1.011])
    assert spans(events_of(wave)) == [span("oscillatory", 0, 4), span("oscillatory", 1, 1)]


def test_a_ring_is_found_soon_after_the_onset_of_high_harmonics():
    shape = (0.12 * sine(T, 550) + 0.1 * sine(T, 650)) * (T > 1)
    for at_s in np.arange(1.065, 1.15, 0.006):
        events = events_of(SINE + shape + ring(T, at_s, 0.3, 1500, 0.002))
        assert types(events) == ["harmonics", "oscillatory"], at_s
