"""On a troubled supply, no disturbance hides another."""

import numpy as np
import pytest
from pytest import approx

import mainsight
from mainsight.model.thresholds import Thresholds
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

T = clock(5)
SINE = sine(T)


def events_of(wave, **options):
    return sense(codes_of(wave), **options)[0]


def stepped(*steps):
    """A sine whose level becomes each (start, level) in turn."""
    starts_s, levels = zip((-1, 1), *steps, strict=True)
    return SINE * np.array(levels)[np.searchsorted(starts_s, T, "right") - 1]


def spans(events):
    return [(e.type, e.start_s, e.start_s + e.duration_s) for e in events]


def near(kind, start_s, end_s):
    return kind, approx(start_s, abs=0.025), approx(end_s, abs=0.025)


@pytest.mark.parametrize(
    ("kind", "supply"),
    [
        ("harmonics", SINE + distortion(T)),
        ("notch", SINE + notches(T, 0.35)),
        ("swell", 1.12 * SINE),
        ("sag", 0.8 * SINE),
        ("flicker", SINE * (1 + 0.03 * sine(T, 7))),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_rings_are_found_and_timed_on_any_condition(kind, supply):
    starts_s = 0.8037, 2.1112, 3.7168
    condition, *rings = events_of(supply + sum(ring(T, at, 0.4, 730) for at in starts_s))
    assert (condition.type, types(rings)) == (kind, ["oscillatory"] * 3)
    assert [one.start_s for one in rings] == approx(starts_s, abs=0.002)
    assert [one.frequency_hz for one in rings] == approx([730] * 3, rel=0.1)


def test_noise_seldom_makes_an_event_of_a_long_glitch_at_the_limit():
    time_s = clock(200)
    since_s = time_s % 0.31
    glitches = (
        0.049 * np.exp(-since_s / 0.015) * sine(since_s, 900 + 2000 * (time_s // 0.31 % 7) / 7)
    )
    wave = sine(time_s, 50.7) + glitches
    events = [sense(codes_of(wave, snr_db=31, seed=seed))[0] for seed in range(4)]
    assert sum(map(len, events)) < 0.003 * 4 * 200 / 0.31


def test_a_window_has_the_label_of_each_group():
    events, windows = sense(codes_of(0.8 * (SINE + distortion(T)) * (1 + 0.03 * sine(T, 11))))
    assert sorted(types(events)) == ["flicker", "harmonics", "sag"]
    assert (windows[10].label, windows[10].labels) == ("sag", ("sag", "harmonics", "flicker"))


def test_a_lower_sag_threshold_does_not_hide_harmonics():
    wave = 0.85 * (SINE + 0.2 * sine(T, 250))
    (event,) = events_of(wave, thresholds=Thresholds(sag=0.8))
    assert (event.type, event.magnitude_pu) == ("harmonics", approx(0.2, abs=0.01))


def test_a_ring_just_after_a_sag_has_its_own_event_and_peak():
    wave = stepped((1, 0.8), (1.4, 1)) + ring(T, 1.4652, 0.9)
    sag, after = events_of(wave)
    assert types([sag, after]) == ["sag", "oscillatory"]
    assert after.peak_pu == approx(np.abs(wave).max(), abs=0.01)
    assert sag.peak_pu < 1.02


def test_transients_in_quick_succession_are_one_event_with_their_count():
    (event,) = events_of(SINE + sum(ring(T, 0.7031 + 0.131 * k) for k in range(14)))
    assert (event.type, event.count) == ("oscillatory", 14)


@pytest.mark.parametrize("kind", ["impulsive", "oscillatory"])
@pytest.mark.parametrize(("cycles", "count"), [(1, 2), (1, 3), (1, 4), (2, 2), (2, 3), (3, 3)])
def test_transients_at_the_same_phase_of_later_cycles_are_counted(kind, cycles, count):
    starts_s = 1.0033 + 0.02 * cycles * np.arange(count)
    (event,) = events_of(SINE + train(kind, starts_s))
    assert (event.type, event.count, event.start_s) == (kind, count, approx(1.0033, abs=0.001))


def train(kind, starts_s, signs=1):
    ones = [0.5 * during(T, at, 5e-4) if kind == "impulsive" else ring(T, at) for at in starts_s]
    return np.broadcast_to(signs, len(ones)) @ np.array(ones)


@pytest.mark.parametrize("kind", ["impulsive", "oscillatory"])
@pytest.mark.parametrize(("cycles", "count"), [(1, 3), (2, 3), (2, 20)])
def test_a_train_is_counted_once_at_any_phase_and_is_no_flicker_or_shape(kind, cycles, count):
    for first_s in 1 + np.array([0, 2, 5, 8, 9.3, 9.8, 13.6, 15, 19.6, 19.8]) / 1000:
        events = events_of(SINE + train(kind, first_s + 0.02 * cycles * np.arange(count)))
        assert [(event.type, event.count) for event in events] == [(kind, count)], first_s


@pytest.mark.parametrize("first_s", [1.0033, 1.0066, 1.0082])
def test_a_train_in_both_halves_of_the_cycle_is_counted(first_s):
    (event,) = events_of(SINE + train("impulsive", first_s + 0.01 * np.arange(4), [1, -1, 1, -1]))
    assert (event.count, event.start_s) == (4, approx(first_s, abs=0.001))


def test_flicker_is_found_beside_spikes_that_sway_the_rms():
    flutter = 1 + 0.06 * sine(T, 8) * (T > 2)
    events = events_of(SINE * flutter + train("impulsive", 1.003 + 0.04 * np.arange(70)))
    assert types(events) == ["impulsive", "flicker"]
    assert events[1].start_s == approx(2, abs=0.15)


@pytest.mark.parametrize("width", [4, 5, 6])
@pytest.mark.parametrize("seed", range(4, 14))
def test_a_notch_whose_edge_slips_by_a_slow_sample_is_no_spike(width, seed):
    index = np.arange(3 * 6400)
    slips = np.random.default_rng(seed).random(index.size // 64)[index // 64] < 0.15
    cut = (index % 64 >= 16 + slips) & (index % 64 < 16 + width)
    wave = np.sin(np.pi * index / 64) * (1 - 0.5 * cut)
    assert types(mainsight.classify(wave, 6400, nominal=0.5**0.5, line_hz=50)) == ["notch"]


@pytest.mark.parametrize("size", [1.6, 2.4, 3])
@pytest.mark.parametrize("width_s", [2e-4, 5e-4])
def test_a_huge_spike_through_zero_is_reported(size, width_s):
    for at_s in 1 + np.arange(1, 10) / 1000:
        assert len(events_of(SINE - size * during(T, at_s, width_s))) == 1, at_s


def test_two_spikes_in_one_half_cycle_are_one_impulsive_event():
    wave = SINE - 0.35 * during(T, 1.0011, 3e-4) + 0.4 * during(T, 1.0043, 3e-4)
    assert types(events_of(wave)) == ["impulsive"]


@pytest.mark.parametrize("end_s", [1.3, 1.303, 1.307])
def test_a_ring_under_two_cycles_after_a_sag_is_reported(end_s):
    wave = SINE * (1 - 0.4 * during(T, 1, end_s - 1)) + ring(T, end_s + 0.038)
    assert types(events_of(wave)) == ["sag", "oscillatory"]


@pytest.mark.parametrize("level", [0.3, 0.6, 0.85, 1.3])
@pytest.mark.parametrize(("cycles", "apart"), [(-1.35, True), (-0.8, False), (0.8, False)])
def test_a_cycle_from_the_step_itself_decides_whether_a_spike_is_part_of_it(level, cycles, apart):
    for step_s in 1 + np.arange(10) / 1000:
        wave = SINE * np.where(during(T, step_s, 0.3), level, 1)
        events = events_of(wave + 0.3 * during(T, step_s + cycles / 50, 4e-4))
        assert ("impulsive" in types(events)) == apart, step_s


def test_a_sag_carries_its_phase_jump():
    inside = during(T, 1.003, 0.3)
    (event,) = events_of(np.where(inside, 0.6 * sine(T, 50, np.radians(-18)), SINE))
    assert (event.type, event.jump_deg) == ("sag", approx(-18, abs=1))


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (
            [(1, 0.87), (2.5, 0), (2.54, 0.87), (4, 1)],
            [near("sag", 1, 4), near("interruption", 2.5, 2.54)],
        ),
        ([(1, 0), (1.2, 0.8), (4, 1)], [near("sag", 1, 4), near("interruption", 1, 1.2)]),
        (
            [(0.5, 0.85), (2.5, 0.5), (2.7, 0.85), (4.5, 1)],
            [near("sag", 0.5, 4.5), near("sag", 2.5, 2.7)],
        ),
        (
            [(-0.5, 0.912), (1.5, 0.7), (1.6, 0.912), (3.5, 0.7), (3.6, 0.912)],
            [near("sag", 1.5, 1.6), near("sag", 3.5, 3.6)],
        ),
    ],
    ids=["dropout in a brownout", "outage, then low", "dip in a brownout", "dips at the limit"],
)
def test_a_level_event_inside_another_keeps_its_own_time(steps, expected):
    found = spans(events_of(stepped(*steps)))
    assert sorted(found, key=lambda span: (span[0] != "sag", span[1])) == expected


def test_a_short_interruption_is_momentary():
    (event,) = events_of(stepped((1, 0), (1.1, 1)))
    assert (event.type, event.category) == ("interruption", "momentary")


@pytest.mark.parametrize("far_hz", [43, 47, 54])
def test_a_generator_that_wanders_gives_one_frequency_event(far_hz):
    hz = np.interp(T, [0.5, 1.5, 3.3, 4.3], [50, far_hz, far_hz, 50])
    (event,) = events_of(np.sin(2 * np.pi * np.cumsum(hz) / 12_800))
    assert (event.type, event.frequency_hz) == ("frequency", approx(far_hz, abs=0.1))


@pytest.mark.parametrize("hz", [39, 44, 46.5, 48, 54])
def test_a_line_that_rings_down_at_its_own_frequency_has_no_shape_or_flicker(hz):
    age = np.maximum(T - 1, 0)
    wave = np.where(T < 1, 1, 0.85 * np.exp(-age)) * sine(T + age * (hz / 50 - 1))
    assert [kind for kind in types(events_of(wave)) if kind != "frequency"] == [
        "sag",
        "interruption",
    ]


def test_trapped_charge_is_one_interruption_wherever_the_wave_is_cut():
    for start_s, end_s in np.random.default_rng(0).uniform([1, 1.2], [1.02, 2], (150, 2)):
        events = events_of(np.where(during(T, start_s, end_s - start_s), sine(start_s), SINE))
        assert spans(events) == [near("interruption", start_s, end_s)]


@pytest.mark.parametrize("offset", [0.4 * np.exp(-(T + 0.1) / 0.2), -0.3 * (T < 1)])
def test_an_offset_that_has_gone_leaves_no_event(offset):
    assert all(end_s < 1.2 for *_, end_s in spans(events_of(SINE + offset)))


@pytest.mark.parametrize("phase", [0, 0.8, 1.6, 2.4])
def test_the_tracker_holds_with_a_large_second_harmonic(phase):
    events, windows = sense(codes_of(SINE + 0.3 * sine(T, 100, phase) * (T > 1)))
    assert types(events) == ["harmonics"]
    assert [w.frequency_hz for w in windows[8:]] == approx([50] * 17, abs=0.02)


def test_harmonics_in_a_capture_of_ten_cycles_have_their_start():
    t = clock(0.2)
    (event,) = events_of(sine(t) + 1.6 * distortion(t) * during(t, 0.045, 0.14))
    assert (event.type, event.start_s) == ("harmonics", approx(0.045, abs=0.012))


@pytest.mark.parametrize(("first", "cycles"), [(1.2, 3), (2.3, 4), (3.1, 4.5), (4.3, 2), (6, 2.5)])
@pytest.mark.parametrize("thd", [0.04, 0.15])
def test_an_interruption_in_ten_cycles_neither_hides_harmonics_nor_adds_them(first, cycles, thd):
    t = clock(0.2)
    wave = sine(t) + thd * (0.8 * sine(t, 150) + 0.6 * sine(t, 250))
    events = events_of(wave * (1 - 0.96 * during(t, first / 50, cycles / 50)))
    assert types(events) == ["harmonics"] * (thd > 0.1) + ["interruption"]


def test_distortion_that_hovers_at_its_limit_does_not_chatter():
    t = clock(40)
    thd = 0.08 + 0.005 * np.interp(t, np.arange(41), np.random.default_rng(1).normal(size=41))
    assert len(events_of(sine(t) + thd * (0.6 * sine(t, 150) + 0.8 * sine(t, 250)))) <= 1


def test_an_uncalibrated_board_does_not_follow_a_long_swell_with_a_sag():
    t = clock(100)
    events = events_of(sine(t) * (1 + 0.2 * during(t, 5, 70)), level=None)
    assert types(events) == ["swell"]
