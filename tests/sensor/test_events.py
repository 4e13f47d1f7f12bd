"""One disturbance is one event, with its own time and size."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from mainsight.sensor.results import duration_category
from mainsight.signals.adc import ideal_codes
from mainsight.signals.tour import STOP_S, TOUR, tour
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


@pytest.mark.parametrize("line_hz", [50, 60])
def test_the_tour_gives_each_type_once_and_on_time(line_hz):
    events, _ = sense(ideal_codes(tour(256 * line_hz, line_hz)), line_hz)
    assert types(events) == [event.label for event in events] == list(TOUR)
    starts = 0.1 + STOP_S * np.arange(len(TOUR))
    assert [event.start_s for event in events] == approx(starts, abs=0.02)


@settings(max_examples=25)
@given(st.floats(0.3, 0.5), st.sampled_from([-1, 1]), st.integers(1, 5000))
def test_a_spike_is_one_event_wherever_it_falls(start_s, sign, block):
    t = clock(1)
    codes = codes_of(sine(t) + sign * 0.4 * during(t, start_s, 4e-4))
    (event,), _ = sense(codes, block=block)
    assert (event.type, event.flags, event.category) == ("impulsive", (), "transient")
    assert (event.start_s, event.duration_s) == approx((start_s, 4e-4), abs=2e-4)
    assert event.magnitude_pu == approx(0.4, rel=0.12)
    assert event.kurtosis_max > 20


@pytest.mark.parametrize(
    ("kind", "added", "size"),
    [
        ("harmonics", distortion, np.hypot(0.1, 0.08)),
        ("notch", notches, 0.3),
        ("flicker", lambda t: 0.03 * sine(t, 8.8) * sine(t), 0.03),
        ("flicker", lambda t: 0.05 * sine(t, 22) * sine(t), 0.05),
        ("oscillatory", lambda t: ring(t % 0.02, 0.004), 0.4 * np.exp(-1 / 3200 / 0.003)),
    ],
)
def test_a_steady_condition_is_one_event_with_its_size(kind, added, size):
    t = clock(4)
    (event,), _ = sense(codes_of(sine(t) + added(t) * during(t, 0.5, 3)))
    assert (event.type, event.flags) == (kind, ())
    assert (event.start_s, event.duration_s) == approx((0.5, 3), abs=0.035)
    assert event.magnitude_pu == approx(size, rel=0.12)


def test_a_sag_in_the_middle_of_a_steady_condition_is_a_second_event():
    t = clock(4)
    wave = (sine(t) + distortion(t) * during(t, 0.5, 3)) * (1 - 0.5 * during(t, 1.503, 0.8))
    events, _ = sense(codes_of(wave))
    assert types(events) == ["harmonics", "sag"]
    assert events[0].duration_s == approx(3, abs=0.03)


def test_a_condition_that_an_early_sag_puts_an_end_to_is_still_an_event():
    t = clock(1.5)
    wave = (sine(t) + distortion(t) * (t < 0.13)) * (1 - 0.5 * during(t, 0.13, 0.2))
    events, _ = sense(codes_of(wave))
    assert [(event.type, event.flags) for event in events] == [
        ("harmonics", ("open",)),
        ("sag", ()),
    ]


def test_a_transient_in_the_middle_of_a_steady_condition_is_a_second_event():
    t = clock(3)
    events, _ = sense(codes_of(sine(t) + distortion(t) + 0.7 * during(t, 1.505, 3e-4)))
    assert types(events) == ["harmonics", "impulsive"]
    assert (events[0].start_s, events[0].flags) == (0, ("open",))
    assert events[1].start_s == approx(1.505, abs=0.001)


def test_one_steady_condition_giving_way_to_another_is_two_events():
    t = clock(4)
    wave = sine(t) + distortion(t) * during(t, 0.5, 1.5) + notches(t, 0.4) * during(t, 2, 1.5)
    events, _ = sense(codes_of(wave))
    assert types(events) == ["harmonics", "notch"]
    assert [event.duration_s for event in events] == approx([1.5, 1.5], abs=0.03)


def test_transients_apart_from_a_sag_are_events_but_its_edges_are_not():
    t = clock(3)
    wave = sine(t) * (1 - 0.6 * during(t, 1.005, 0.3)) + ring(t, 1.005) + ring(t, 1.305)
    events, _ = sense(codes_of(wave + ring(t, 0.7) + ring(t, 1.7)))
    assert types(events) == ["oscillatory", "sag", "oscillatory"]


@pytest.mark.parametrize("second", ["oscillatory", "impulsive"])
def test_transients_close_on_either_side_of_a_sag_stay_apart(second):
    t = clock(2.5)
    after = ring(t, 1.6) if second == "oscillatory" else 0.5 * during(t, 1.605, 3e-4)
    events, _ = sense(codes_of(sine(t) * (1 - 0.6 * during(t, 1, 0.3)) + ring(t, 0.86) + after))
    assert types(events) == ["oscillatory", "sag", second]


@pytest.mark.parametrize("lag_s", [0.03, 0.1, 0.5])
def test_a_slow_recovery_is_not_flicker(lag_s):
    t = clock(3)
    level = 1 - 0.5 * (t > 0.3) * np.exp(-np.maximum(t - 0.4, 0) / lag_s)
    assert types(sense(codes_of(level * sine(t), snr_db=40))[0]) == ["sag"]


@pytest.mark.parametrize("depth", [0.03, 0.05, 0.08, -0.04, -0.08])
def test_a_dip_inside_the_thresholds_raises_nothing_however_long_it_is(depth):
    t = clock(1.2)
    for cycles in np.arange(0.5, 12, 0.7):
        wave = sine(t) * (1 - depth * during(t, 0.4037, cycles / 50))
        assert sense(codes_of(wave, snr_db=45))[0] == [], cycles


def test_only_what_is_still_going_on_at_the_end_is_open():
    t = clock(1)
    (over,), _ = sense(codes_of(sine(t) + ring(t, 0.9)))
    (running,), _ = sense(codes_of(sine(t) + notches(t) * (t > 0.84)))
    assert (over.flags, running.flags) == ((), ("open",))
    assert running.start_s + running.duration_s == approx(1)


def test_pitfall_13_a_wave_that_is_near_no_neuron_is_unknown_and_an_event():
    t = clock(1)
    (event,), windows = sense(codes_of(0.6 * sine(t) + 0.8 * sine(t, 2030)))
    assert {event.type, *(window.label for window in windows)} == {"unknown"}


@pytest.mark.parametrize(
    ("seconds", "category"),
    [
        (0.002, "transient"),
        (0.01, "instantaneous"),
        (0.6, "instantaneous"),
        (0.7, "momentary"),
        (4, "temporary"),
        (61, "long"),
    ],
)
def test_ieee_1159_duration_categories(seconds, category):
    assert duration_category(seconds, 50) == category
