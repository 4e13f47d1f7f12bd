"""The circuits' waveforms have the figures that circuit theory gives."""

import numpy as np
import pytest
from pytest import approx

from mainsight.signals.circuits import (
    arc,
    capacitor_switching,
    front_end,
    motor_start,
    six_pulse_bridge,
    stepped_inverter,
    transformer_inrush,
)
from mainsight.signals.supply import CYCLE_POINTS, SINE, Supply, rms

RATE_HZ = 12_800
CREST_S = 0.105
SWITCHED = [capacitor_switching, transformer_inrush, motor_start]


def draws(circuit, *arguments, count=100):
    return np.array([circuit(np.random.default_rng(seed), *arguments) for seed in range(count)])


def clean_supply(seconds=0.6, rate_hz=RATE_HZ, line_hz=50):
    turns = np.arange(round(seconds * rate_hz)) * line_hz / rate_hz
    return Supply(rate_hz, line_hz, turns, np.ones(turns.size), SINE, np.zeros(turns.size))


def cycles(waves):
    return waves.reshape(len(waves), -1, 256)


def phasors(waves, order=1):
    """One for each cycle; that of a 1 pu sine is 1."""
    return np.fft.rfft(cycles(waves))[..., order] * 1j / 128


@pytest.mark.parametrize("line_hz", [50, 60])
@pytest.mark.parametrize("depth", [0.12, 0.5, 0.9])
def test_a_bridge_cuts_toward_zero_by_the_depth_asked_for(line_hz, depth):
    added = draws(six_pulse_bridge, line_hz, depth)
    assert (np.abs(SINE) - np.abs(SINE + added)).max(axis=1) == approx(depth)
    assert np.abs(added).max() < 1.3 * depth


def test_a_bridge_may_commutate_across_the_zero_of_a_voltage_to_neutral():
    """That is so from a firing angle of about 15 degrees to 30, where drives run at full speed."""
    at_zero = draws(six_pulse_bridge, 50, 0.3)[:, 0]
    assert np.mean(np.abs(at_zero) > 0.2) > 0.03


@pytest.mark.parametrize("depth", [0, 1.2, np.nan])
def test_a_depth_that_no_bridge_makes_is_refused(depth):
    with pytest.raises(ValueError, match="depth"):
        six_pulse_bridge(np.random.default_rng(0), 50, depth)


@pytest.mark.parametrize("line_hz", [50, 60])
def test_a_bridge_makes_six_notches_between_lines_and_four_to_neutral(line_hz):
    notched = np.abs(draws(six_pulse_bridge, line_hz, 0.3)) > 1e-9
    plain = notched[notched.mean(axis=1) < 0.5]
    counts = (plain & ~np.roll(plain, 1, axis=1)).sum(axis=1)
    widths_ms = plain.sum(axis=1) / counts * 1000 / (CYCLE_POINTS * line_hz)
    assert 35 < len(plain) < 65
    assert set(counts) == {4, 6}
    assert 0.09 < widths_ms.min() < 0.2
    assert 0.9 < widths_ms.max() < 1.11


def test_a_bridge_has_only_the_orders_next_to_multiples_of_six():
    power = np.abs(np.fft.rfft(draws(six_pulse_bridge, 50, 0.3))[:, :50]) ** 2
    characteristic = np.isin(np.arange(50) % 6, (1, 5))
    assert (power[:, characteristic].sum(axis=1) > 0.99 * power.sum(axis=1)).all()


def test_an_inverter_has_the_rms_and_phase_of_the_sine():
    waves = draws(stepped_inverter)
    assert [rms(wave) for wave in waves] == approx([0.5**0.5] * len(waves))
    assert np.angle(1j * np.fft.rfft(waves)[:, 1]) == approx(0, abs=1e-9)
    assert {3, 5, 7, 9} < {np.unique(wave).size for wave in waves}


def test_a_square_wave_has_four_over_pi_of_its_height_as_fundamental():
    squares = [wave for wave in draws(stepped_inverter) if wave[1] == wave.max()]
    assert 2 * np.mean(squares * SINE, axis=1) == approx(4 / np.pi * 0.5**0.5, rel=1e-3)
    assert squares


@pytest.mark.parametrize("rate_hz", [3200, RATE_HZ, 51_200])
def test_a_bank_rings_from_300_hz_to_a_quarter_of_the_rate_and_dies_away(rate_hz):
    added = draws(capacitor_switching, clean_supply(0.4, rate_hz), CREST_S)
    ring_hz = np.abs(np.fft.rfft(added)).argmax(axis=1) / 0.4
    assert 290 < ring_hz.min() < 360
    assert 0.2 * rate_hz < ring_hz.max() < 0.26 * rate_hz
    assert np.abs(added[:, -100:]).max() < 1e-4


def test_an_empty_bank_pulls_the_crest_to_zero_and_overshoots_to_under_twice():
    supply = clean_supply()
    waves = supply.samples + draws(capacitor_switching, supply, CREST_S)
    assert np.median(waves[:, round(CREST_S * RATE_HZ)]) == approx(0, abs=1e-9)
    assert np.exp(-0.5) < np.median(waves.max(axis=1)) - 1 < 1


def test_a_bank_closed_at_a_zero_rings_by_the_ratio_of_the_frequencies_at_most():
    assert np.median(np.abs(draws(capacitor_switching, clean_supply(), 0.1)).max(axis=1)) < 50 / 300


def test_inrush_comes_once_a_cycle_with_a_second_harmonic_and_decays():
    supply = clean_supply()
    added = draws(transformer_inrush, supply, 0.1)
    sizes = np.linalg.norm(cycles(added), axis=2)[:, 5:]
    assert (np.diff(sizes) < 0).all()
    assert (np.abs(phasors(added, 2)) > 0.5 * np.abs(phasors(added)))[:, -1].all()
    assert not cycles(added)[:, :, :10].any()  # the flux is at its lowest here
    assert (added.sum(axis=1) < 0).all()  # a one-sided current through the source's R
    lowest = np.sqrt(2 * np.mean(cycles(supply.samples + added) ** 2, axis=2)).min(axis=1)
    assert 0.55 < lowest.min() < 0.75
    assert lowest.max() > 0.97


def test_a_transformer_saturates_at_any_point_on_the_wave():
    for at_s in np.linspace(0.1, 0.12, 9):
        added = draws(transformer_inrush, clean_supply(0.2), at_s, count=20)
        assert np.abs(added).max(axis=1).min() > 0.005


def test_a_motor_dips_by_3_to_30_percent_with_a_few_degrees_and_recovers():
    supply = clean_supply(2.6)
    voltage = phasors(supply.samples + draws(motor_start, supply, 0.1))
    dips = 1 - np.abs(voltage).min(axis=1)
    assert 0.025 < dips.min() < 0.04
    assert 0.25 < dips.max() < 0.32
    assert 2 < np.abs(np.angle(voltage[:, 6], deg=True)).max() < 10
    assert voltage[:, -1] == approx(1, abs=0.002)
    seconds = (1 - np.abs(voltage) > 0.1 * dips[:, None]).sum(axis=1) / 50
    assert 0.07 < seconds.min() < 0.15
    assert 1.6 < seconds.max() < 2.1


def test_an_arc_flutters_by_1_to_8_percent_mostly_at_5_to_25_hz():
    supply = clean_supply(2)
    added = draws(arc, supply, (0, 2))
    levels = np.sqrt(2 * np.mean((supply.samples + added).reshape(100, -1, 128) ** 2, axis=2))
    flutter = np.sqrt(2) * levels.std(axis=1)
    assert 0.006 < flutter.min() < 0.015
    assert 0.06 < flutter.max() < 0.1
    assert levels.mean(axis=1) == approx(1, abs=0.02)
    power = np.abs(np.fft.rfft(levels)) ** 2  # in steps of 0.5 Hz
    assert (power[:, 10:51].sum(axis=1) > 0.6 * power[:, 1:].sum(axis=1)).all()
    second, third = (np.abs(phasors(added, order)).mean(axis=1) for order in (2, 3))
    assert (third > second).all()


@pytest.mark.parametrize("line_hz", [50, 60])
@pytest.mark.parametrize("per_cycle", [64, 1024])
@pytest.mark.parametrize("at_s", [-0.05, 0, 0.1013, 0.1999, 0.3])
def test_a_load_adds_nothing_outside_its_time_at_any_rate(line_hz, per_cycle, at_s):
    supply = clean_supply(0.2, per_cycle * line_hz, line_hz)
    arcs = draws(arc, supply, (at_s, at_s + 0.07), count=5)
    assert not arcs[:, supply.time_s > at_s + 0.07].any()
    for added in [arcs, *(draws(circuit, supply, at_s, count=5) for circuit in SWITCHED)]:
        assert added.shape == (5, supply.turns.size)
        assert not added[:, supply.time_s < at_s].any()
        assert np.abs(added).max() < 4


@pytest.mark.parametrize(
    ("rate_hz", "tone_hz", "loss_db"),
    [(12_800, 1000, 0.2), (12_800, 3200, 2.2), (15_360, 3840, 3.1), (25_600, 6400, 2.2)],
)
def test_the_front_end_has_the_documented_loss_and_an_adapter_adds_to_it(rate_hz, tone_hz, loss_db):
    tone = np.sin(2 * np.pi * tone_hz * np.arange(rate_hz // 5) / rate_hz)
    losses_db = [20 * np.log10(rms(tone) / rms(out)) for out in draws(front_end, tone, rate_hz)]
    assert np.quantile(losses_db, 0.25) == approx(loss_db, abs=0.1)
    assert max(losses_db) > loss_db + 0.3


@pytest.mark.parametrize("line_hz", [50, 60])
@pytest.mark.parametrize("per_cycle", [64, 256, 1024])
@pytest.mark.parametrize("phase", [0, 1, np.pi / 2])
def test_mains_passes_the_front_end_at_unity_gain_from_the_first_sample(line_hz, per_cycle, phase):
    sine = np.sin(2 * np.pi * np.arange(30 * per_cycle) / per_cycle + phase)
    passed = draws(front_end, sine, per_cycle * line_hz, count=10)
    assert np.sqrt(2 * np.mean(passed**2, axis=1)) == approx(1, abs=0.002)
    bend = (2 * np.pi / per_cycle) ** 2  # how far a sine leaves its mirror image in one sample
    assert np.abs(passed[:, :per_cycle] - passed[:, -per_cycle:]).max() < bend + 0.001
