"""The voltages between three phases, their unbalance, and the disturbances that they share."""

import warnings

import numpy as np
import pandas as pd
import pytest

import mainsight
from mainsight.model.file import choose_model
from mainsight.model.thresholds import PU
from mainsight.sensor.supply import Supply
from tests.supply.phases import BALANCED, TURN, line_levels, negative_sequence, supply, unbalanced

LINES = ["Va-Vb", "Vb-Vc", "Vc-Va"]


def classify(volts, rate=12_800, names=("Va", "Vb", "Vc"), **options):
    return mainsight.classify(pd.DataFrame(volts, columns=names), rate, nominal=230, **options)


def of_type(events, name):
    return [event for event in events if event.type == name]


def codes_of(volts, peaks=(1000, 1000, 1000)):
    return np.rint(2048 + volts * np.array(peaks) / (230 * 2**0.5)).astype(np.uint16).T


@pytest.mark.parametrize("seed", range(8))
def test_line_to_line_rms_is_within_0_2_per_cent_whatever_the_gains(seed):
    rng = np.random.default_rng(seed)
    model = choose_model(None, (50, 60)[seed % 2])
    phasors = BALANCED * rng.uniform(0.5, 1.3, 3) * np.exp(1j * rng.uniform(-0.3, 0.3, 3))
    hz, peaks = model.line_hz * rng.uniform(0.97, 1.03), rng.uniform(700, 1100, 3)
    volts = supply(1, hz=hz, rate=model.rate_hz, usual=phasors, fifth=0.06, snr_db=65)
    levels = [round(256 * peak / 2**0.5) for peak in peaks]
    rows = Supply(model, levels).process(codes_of(volts, peaks)).rms
    for channel, expected in enumerate(np.hypot(line_levels(phasors), 0.06), 3):
        assert rows[rows[:, 0] == channel, 2][10:] / PU == pytest.approx(expected, rel=0.002)


def test_results_do_not_depend_on_how_the_codes_are_cut():
    model, levels = choose_model(None, 50), [181_019] * 3
    codes = codes_of(supply(2.5, [(0.5, 2, [1, TURN, 0.3])]))
    whole = Supply(model, levels).process(codes, finish=True)
    cut, edges = Supply(model, levels), np.sort(np.random.default_rng(0).integers(0, 32_000, 300))
    parts = [cut.process(part) for part in np.split(codes, edges, axis=1)]
    parts.append(cut.process(codes[:, :0], finish=True))
    assert len(whole.events) == 3
    assert sorted(whole.events.tolist()) == sorted(row for p in parts for row in p.events.tolist())


@pytest.mark.parametrize(("hz", "rate"), [(50, 12_800), (60, 7680), (49.2, 1600)])
def test_a_dip_between_two_lines_is_seen_though_no_phase_sags(hz, rate):
    during = np.array([1, -0.5 - 0.75j, -0.5 + 0.75j]) * 1.01
    (event,) = classify(supply(1.5, [(0.5, 0.8, during)], hz=hz, rate=rate), rate)
    assert (event.channel, event.type, event.line_to_line) == ("Vb-Vc", "sag", True)
    assert event.magnitude_pu == pytest.approx(line_levels(during)[1], rel=0.002)
    assert (event.start_s, event.duration_s) == pytest.approx((0.5, 0.3), abs=0.025)


def test_an_earth_fault_on_an_isolated_network_leaves_the_lines_alone():
    events = classify(supply(3, [(0.5, 2.5, BALANCED - 0.97)]))
    assert [(e.channel, e.type) for e in sorted(events, key=lambda e: e.channel)] == [
        *(("Va", "interruption"), ("Vb", "swell"), ("Vc", "swell"))
    ]
    assert {event.disturbance for event in events} == {1}


def test_a_blown_fuse_is_a_dead_line_and_unbalance_in_one_disturbance():
    events = classify(supply(4, [(1, 3, [1, 0.98, TURN**2])]))
    (dead,), (unbalance,) = of_type(events, "interruption"), of_type(events, "unbalance")
    assert (dead.channel, unbalance.channel) == ("Va-Vb", "Va-Vb-Vc")
    assert (dead.duration_s, unbalance.duration_s) == pytest.approx((2, 2), abs=0.05)
    assert {event.disturbance for event in events} == {1}


@pytest.mark.parametrize("seed", range(8))
def test_an_unbalance_is_one_event_of_its_size_and_length(seed):
    rng = np.random.default_rng(seed)
    during = unbalanced(rng.uniform(0.033, 0.08), rng.uniform(0, 6))
    hz, length_s = (50, 60)[seed % 2] * rng.uniform(0.98, 1.02), rng.uniform(1, 2)
    volts = supply(3.5, [(0.7, 0.7 + length_s, during)], hz=hz, fifth=0.04, snr_db=45)
    (event,) = of_type(classify(volts[:, :: rng.choice([1, -1])]), "unbalance")
    assert event.magnitude_pu == pytest.approx(negative_sequence(during), abs=0.0015)
    assert (event.start_s, event.duration_s) == pytest.approx((0.7, length_s), abs=0.05)
    assert event.peak_pu == pytest.approx(abs(during).max(), abs=0.07)


@pytest.mark.parametrize("flicker_hz", [5, 8.8, 15, 21, 25])
def test_flicker_does_not_hide_an_unbalance_just_over_its_threshold(flicker_hz):
    volts = supply(3, usual=unbalanced(0.032), hz=49.9)
    swing = 1 + 0.07 * np.sin(2 * np.pi * flicker_hz * np.arange(len(volts)) / 12_800)
    (event,) = of_type(classify(volts * swing[:, None]), "unbalance")
    assert event.magnitude_pu == pytest.approx(0.032, abs=0.004)


@pytest.mark.parametrize(
    "volts",
    [
        supply(3, usual=unbalanced(0.02), snr_db=20),
        supply(3, [(1, 1.8, unbalanced(0.3))]),
        supply(4, [(1, 3, 0.5 * BALANCED)]),
        supply(4, [(1, 3, 0 * BALANCED)]),
        supply(3, hz=47),
    ],
    ids=["2 % in noise", "under a second", "a balanced dip", "an outage", "slow"],
)
def test_these_are_no_unbalance(volts):
    assert of_type(classify(volts), "unbalance") == []


def test_a_balanced_dip_does_not_split_or_swell_a_lasting_unbalance():
    usual = unbalanced(0.04)
    (event,) = of_type(classify(supply(3, [(1.5, 1.7, 0.5 * usual)], usual=usual)), "unbalance")
    assert (event.start_s, event.duration_s, event.flags) == (0, 3, ("open",))
    assert event.magnitude_pu == pytest.approx(0.04, abs=0.002)


def test_the_unbalance_s_threshold_is_a_setting():
    volts = supply(2, usual=unbalanced(0.022))
    assert classify(volts) == []
    assert len(classify(volts, thresholds=mainsight.Thresholds(unbalance=0.02))) == 1


@pytest.mark.parametrize("phase", range(3))
def test_a_reversed_input_is_named_and_changes_no_result(phase):
    volts = supply(2, [(0.05, 1.4, [0.5, TURN, TURN**2])])
    flipped = volts * np.where(np.arange(3) == phase, -1, 1)
    with pytest.warns(UserWarning, match=f"V{'abc'[phase]} is connected the other way round"):
        events = classify(flipped)
    assert sorted(e.channel for e in events) == ["Va", "Va-Vb", "Va-Vb-Vc", "Vc-Va"]
    assert sorted(e.magnitude_pu for e in events) == pytest.approx(
        sorted(e.magnitude_pu for e in classify(volts)), abs=0.002
    )


def test_measure_allows_for_a_reversed_input_too():
    volts = pd.DataFrame(supply(1, usual=unbalanced(0.02)) * [1, -1, 1], columns=["Va", "Vb", "Vc"])
    with pytest.warns(UserWarning, match="Vb is connected the other way round"):
        rows = mainsight.measure(volts, 12_800, nominal=230)
    assert [row.unbalance for row in rows] == pytest.approx([0.02] * 3, abs=0.0005)


def test_three_inputs_on_one_phase_are_not_a_dead_supply():
    with pytest.warns(UserWarning, match="begin on one phase"):
        events = classify(supply(2, [(0.5, 0.7, [1, 0.5, -1])], usual=[1, 1, -1]))
    assert [(event.channel, event.type) for event in events] == [("Vb", "sag")]


def test_recorded_line_voltages_give_unbalance_and_no_further_lines():
    volts = supply(2, usual=unbalanced(0.05))
    events = classify((volts - np.roll(volts, -1, 1)) / 3**0.5, names=["Vab", "Vbc", "Vca"])
    assert [(e.type, e.magnitude_pu) for e in events] == [("unbalance", pytest.approx(0.05, 0.02))]


def test_a_gap_in_one_phase_hides_only_that_time():
    volts = supply(3, [(2, 2.2, 0.5 * BALANCED)])
    volts[9000:12_000, 1] = np.nan
    with warnings.catch_warnings(action="ignore"):
        events = classify(volts)
    assert sorted(e.channel for e in events if e.line_to_line) == LINES
    assert [e.start_s for e in events] == pytest.approx([2] * 6, abs=0.015)


def test_separate_happenings_have_separate_numbers_in_order_of_time():
    changes = [(0.5, 0.6, 0.6 * BALANCED), (1.5, 1.6, [1, 1.4 * TURN, TURN**2])]
    events = classify(supply(2, changes))
    assert [(e.disturbance, e.type) for e in events] == [(1, "sag")] * 6 + [(2, "swell")] * 3


@pytest.mark.parametrize(("hz", "cycles"), [(50, 6), (48.6, 100), (61, 20)])
def test_a_harmonics_event_names_its_largest_orders(hz, cycles):
    turns = hz * np.arange(3 * 12_800) / 12_800
    sizes = {3: 0.04, 5: 0.12, 7: 0.03, 11: 0.07}
    extra = sum(size * np.sin(2 * np.pi * order * turns) for order, size in sizes.items())
    wave = np.sin(2 * np.pi * turns) + extra * ((turns > 20) & (turns < 20 + cycles))
    (event,) = mainsight.classify(wave, 12_800)
    assert (event.type, event.orders) == ("harmonics", (5, 11, 3))


def test_the_plot_has_a_panel_for_the_lines():
    volts = pd.DataFrame(supply(1, [(0.4, 0.6, [1, TURN, 0.5 * TURN])]), columns=["Va", "Vb", "Vc"])
    panel = mainsight.plot(volts, 12_800, nominal=230).axes[-1]
    lowest = np.nanmin(panel.lines[1].get_ydata())
    assert (panel.get_ylabel(), lowest) == ("Line to line (pu)", pytest.approx(0.289, abs=0.005))


@pytest.mark.parametrize(
    ("usual", "ratios"),
    [
        (unbalanced(0.05), [0.05]),
        (BALANCED + 0.08j, []),  # the neutral has moved
        (BALANCED - 0.8, []),  # an earth fault that was there before the recording
        (BALANCED * [1, 0.88, 1.07], []),  # a sound card's gains
    ],
)
def test_without_a_unit_or_nominal_the_supply_s_unbalance_is_told_from_gains(usual, ratios):
    with warnings.catch_warnings(action="ignore"):
        events = mainsight.classify(supply(2, usual=usual) / 1000, 12_800)
    assert [e.magnitude_pu for e in events if "-" in e.channel] == pytest.approx(ratios, abs=0.002)


def test_a_dip_between_lines_does_not_give_its_size_to_a_lasting_unbalance():
    fault = np.array([1, -0.5 - 0.4j, -0.5 + 0.4j])
    usual, lasting = unbalanced(0.035), negative_sequence(fault)
    for end_s, expected in (2.3, 0.035), (3.8, lasting):
        (event,) = of_type(classify(supply(5, [(2, end_s, fault)], usual=usual)), "unbalance")
        assert event.magnitude_pu == pytest.approx(expected, abs=0.002)


def test_a_phase_that_turns_over_without_an_outage_is_a_fault_and_not_an_adapter():
    during = BALANCED * [1, 1, -0.9]
    events = classify(supply(4, [(1, 3, during)]))
    lines = [e.magnitude_pu for e in events if e.line_to_line and e.duration_s > 1.9]
    assert lines == pytest.approx([line_levels(during).min()] * 2, abs=0.01)


def test_an_adapter_that_is_turned_round_leaves_nothing_after_its_outage():
    events = classify(supply(5, [(1, 2, BALANCED * [1, 0, 1]), (2, 5, BALANCED * [1, -1, 1])]))
    assert max(event.start_s + event.duration_s for event in events) < 2.3


def test_the_wiring_of_later_sound_cycles_holds_from_the_start():
    during = BALANCED * [0.7, 1, 1]
    with pytest.warns(UserWarning, match="Vb is connected the other way round"):
        events = classify(supply(1.5, [(0, 0.5, during)]) * [1, -1, 1])
    lines = [event.magnitude_pu for event in events if event.line_to_line]
    assert lines == pytest.approx([line_levels(during)[0]] * 2, abs=0.003)


@pytest.mark.parametrize("during", [[1, TURN, 0.5 * TURN**2], [1, -0.5 - 0.76j, -0.5 + 0.76j]])
def test_a_sag_on_any_phase_or_line_flags_the_interval_on_every_phase(during):
    volts = pd.DataFrame(supply(3, [(1.2, 1.6, np.array(during))]), columns=["Va", "Vb", "Vc"])
    rows = mainsight.measure(volts, 12_800, nominal=230, every=1)
    assert [row.flagged for row in rows] == [False] * 3 + [True] * 3 + [False] * 3
    assert rows[3].flags == ("other_channel",)


def test_the_orders_are_those_of_the_event_at_its_worst():
    turns = 50 * np.arange(6 * 12_800) / 12_800
    third, fifth, seventh = (np.sin(2 * np.pi * order * turns) for order in (3, 5, 7))
    extra = np.where(turns < 100, 0.11 * third, 0.2 * fifth + 0.12 * seventh)
    events = mainsight.classify(np.sin(2 * np.pi * turns) + extra, 12_800)
    assert [event.orders for event in of_type(events, "harmonics")] == [(5, 7)]
