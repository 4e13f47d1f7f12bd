"""An uncalibrated sensor finds mains of any level that it can serve, and not a dead line's."""

import time

import numpy as np
import pytest
from pytest import approx
from scipy.signal import lfilter

import mainsight
from mainsight.collecting.board import BoardCollector
from mainsight.collecting.job import Job
from mainsight.device.link import Link
from mainsight.device.protocol import Begun
from mainsight.model.thresholds import PU
from mainsight.sensor.host import Sensor
from mainsight.sensor.results import WINDOW_FIELDS
from mainsight.sensor.supply import Supply
from mainsight.signals.tour import TOUR, tour
from tests.adc import test_zoom
from tests.adc.test_zoom import sense
from tests.adc.wide import codes_of, level_of, model_of
from tests.device.native import drain, native_board
from tests.sensor.mains import clock, during, sine, types

FRONT_ENDS = [*test_zoom.FRONT_ENDS[:-1], (24, 5000, -0.01)]
# The lowest level of each width, the lowest that size alone would find, and one that zooms a step.
SMALL = [(10, 28.3, 0), (12, 56.6, 0.1), (12, 90.5, 0), (13, 56.6, 0), (16, 4000, 0)]
EVERY = [*FRONT_ENDS, *SMALL, (20, 113.2, 0), (24, 1811, 0.3)]


def dipping(time_s, hz=50, phase=0.0):
    return sine(time_s, hz, phase) * (1 - 0.4 * during(time_s, 2, 0.2))


@pytest.mark.parametrize(("bits", "peak", "bias"), EVERY)
def test_it_finds_the_level_before_it_reports_anything(bits, peak, bias):
    for phase, hz in enumerate([48.6, 50, 50.1, 51.4]):
        codes = codes_of(dipping(clock(3), hz, phase), bits, peak, bias)
        (event,), windows = sense(bits, codes, None)
        assert (event.type, event.flags) == ("sag", ("uncalibrated",))
        assert event.magnitude_pu == approx(0.6, abs=0.015)
        found = dict(zip(WINDOW_FIELDS, windows.T, strict=False))
        assert found["level"] == approx(level_of(peak), rel=0.005)
        assert found["start"][0] <= 0.2 * 12_800


@pytest.mark.parametrize(("bits", "peak", "bias"), FRONT_ENDS)
def test_every_type_is_found(bits, peak, bias):
    wave = np.append(tour(12_800, 50)[:2560], tour(12_800, 50))
    assert types(sense(bits, codes_of(wave, bits, peak, bias), None)[0]) == list(TOUR)


@pytest.mark.parametrize("hz", [42.6, 57.4])
def test_a_supply_far_from_its_frequency_is_mains(hz):
    for phase in range(6):
        events, _ = sense(16, codes_of(sine(clock(2), hz, phase), 16, 327), None)
        assert types(events) == ["frequency"]


def dead_lines():
    time_s, rng = clock(30), np.random.default_rng(0)
    noise = rng.normal(0, 1, time_s.size)
    return {
        "DC": np.full(time_s.size, 5000.0),
        "charge that leaks away": 3000 * np.exp(-time_s),
        "noise": 600 * noise,
        "noise under 100 Hz": 100 * lfilter([1], [1, -0.95], noise),
        "hum under the lowest level": 80 * sine(time_s) + 10 * noise,
        "hum under the noise": 200 * sine(time_s) + 600 * noise,
    }


@pytest.mark.parametrize("name", dead_lines())
def test_a_dead_line_is_one_interruption_until_mains_comes(name):
    time_s = clock(30)
    wave = dead_lines()[name] + 40_000 * dipping(time_s - 27) * (time_s > 27)
    (outage, sag), _ = sense(24, codes_of(wave, 24, 16, 0.01), None)
    assert (outage.type, outage.duration_s) == ("interruption", approx(27.125, abs=0.125))
    assert (sag.type, sag.magnitude_pu) == ("sag", approx(0.6, abs=0.015))


def test_noise_that_looked_like_mains_for_a_few_cycles_is_still_a_dead_line():
    time_s = clock(1)
    wave = np.where(time_s < 0, 400 * sine(time_s), dead_lines()["noise"][: time_s.size])
    assert types(sense(24, codes_of(wave, 24, 16), None)[0]) == ["interruption"]


@pytest.mark.parametrize("hum", [150, 1500])
def test_hum_in_the_last_bits_of_24_is_a_dead_line(hum):
    wave = hum * sine(clock(5)) + np.random.default_rng(0).normal(0, 60, clock(5).size)
    assert types(sense(24, codes_of(wave, 24, 1), None)[0]) == ["interruption"]


@pytest.mark.parametrize(("bits", "hum", "peak"), [(12, 70, 600), (16, 200, 1638), (24, 9e3, 4e4)])
def test_mains_after_a_hum_that_passed_for_it_is_no_swell(bits, hum, peak):
    time_s = clock(3)
    for start_s in 1 + np.arange(8) / 400:
        wave = dipping(time_s) * np.where(time_s < start_s, hum, peak)
        (event,), _ = sense(bits, codes_of(wave, bits, 1), None)
        assert (event.type, event.magnitude_pu) == ("sag", approx(0.6, abs=0.005))


@pytest.mark.parametrize(("bits", "hum", "peak"), [(12, 70, 1000), (16, 320, 16e3), (24, 6e3, 3e6)])
def test_a_start_on_hum_is_an_interruption_once_mains_has_shown_it(bits, hum, peak):
    time_s = clock(3)
    for start_s in 1 + np.arange(8) / 400:
        wave = dipping(time_s) * np.where(time_s < start_s, hum, peak)
        (outage, sag), _ = sense(bits, codes_of(wave, bits, 1), None)
        assert types([outage, sag]) == ["interruption", "sag"]
        assert outage.flags == ("uncalibrated", "open") and outage.start_s < 0.1
        assert outage.start_s + outage.duration_s == approx(start_s, abs=0.025)
        assert outage.magnitude_pu == approx(hum / peak, rel=0.25)


def test_hum_that_ended_before_mains_came_is_not_two_interruptions():
    time_s = clock(3)
    wave = sine(time_s) * np.select([time_s < 1, time_s < 2], [320, 0], 16_000)
    assert types(sense(16, codes_of(wave, 16, 1), None)[0]) == ["interruption"]


@pytest.mark.parametrize("rise_s", [1, 2, 5])
@pytest.mark.parametrize(("bits", "peak"), [(12, 100), (12, 1000), (16, 16_000), (24, 3e6)])
def test_a_generator_that_builds_up_is_no_swell(bits, peak, rise_s):
    time_s = clock(rise_s + 2)
    wave = np.clip((time_s - 0.5) / rise_s, 0, 1) * dipping(time_s - rise_s + 0.5)
    (*outage, sag), _ = sense(bits, codes_of(wave, bits, peak), None)
    assert {event.start_s for event in outage} == {0}
    assert (sag.type, sag.magnitude_pu) == ("sag", approx(0.6, abs=0.01))


def test_a_sag_just_after_the_warm_up_is_not_taken_for_the_level():
    time_s = clock(1)
    for phase in range(6):
        wave = dipping(time_s + 1.99) * (1 + 0.01 * sine(time_s, 8.8, phase))
        assert types(sense(12, codes_of(wave, 12, 1000), None)[0]) == ["sag"]


def test_the_zoom_follows_a_level_that_is_mended():
    time_s = clock(66)
    sizes = np.where(time_s < 1, 0.55, 1 + 0.8 * during(time_s, 64, 0.2))
    (_, swell), _ = sense(16, codes_of(sizes * sine(time_s), 16, 2800), None)
    assert (swell.magnitude_pu, swell.flags) == (approx(1.8, abs=0.005), ("uncalibrated",))


def test_a_long_swell_that_needed_another_zoom_is_followed_by_no_sag():
    time_s = clock(66)
    wave = sine(time_s) * (1 + 0.5 * during(time_s, 1, 63))
    assert types(sense(16, codes_of(wave, 16, 1560), None)[0]) == ["swell"]


def test_results_do_not_depend_on_the_blocks():
    codes = codes_of(dipping(clock(3)) * (clock(3) > 0.5), 16, 327)
    whole = Sensor(model_of(16)).process(codes, finish=True)
    parts = list(Sensor(model_of(16)).play(np.array_split(codes, 1071)))
    assert np.array_equal(np.vstack([part.rms for part in parts]), whole.rms)
    assert np.array_equal(np.vstack([part.events for part in parts]), whole.events)


def three_phases(before, start_s=0.5):
    """A sag of the second phase at 2 s. Until `start_s`, all have the size `before`."""
    time_s, turn = clock(3), 2 * np.pi / 3
    waves = np.array([sine(time_s), dipping(time_s, phase=-turn), sine(time_s, phase=turn)])
    return waves * np.where(time_s < start_s, before, 1)


@pytest.mark.parametrize("wiring", [0, None])
@pytest.mark.parametrize("before", [1, 0.28])
@pytest.mark.parametrize(("bits", "peak", "bias"), [(12, 250, 0.1), (16, 500, -0.2), (24, 4e4, 0)])
def test_the_lines_wait_for_the_phases_levels(bits, peak, bias, before, wiring):
    for start_s in 0.5, 0.507, 0.514:
        waves = three_phases(before, start_s) * [[1], [0.9], [1.1]]
        codes = np.stack([codes_of(waves[n], bits, peak, bias * (1 - n / 2)) for n in range(3)])
        reports = Supply(model_of(bits), [0] * 3, reversed_phase=wiring).process(codes, finish=True)
        assert sorted(reports.events[:, 0]) == [3, 4]
        assert reports.rms[-3:, 2] / PU == approx(1, abs=0.005)


@pytest.mark.parametrize("before", [1, 0])
def test_a_board_senses_and_measures_a_small_signal(before):
    with native_board(model_of(16), phases=3, levels=[0] * 3) as board, Link(board.port) as link:
        board.feed(codes_of(three_phases(before), 16, 327, 0.02))
        events = [link.event(number + 1) for number in range(link.status().events)]
        interval = link.interval(1)
    outages, sags = events[:-3], events[-3:]
    assert [event.type for event in events] == ["interruption"] * 3 * (not before) + ["sag"] * 3
    assert [event.level for event in outages] == [level_of(16_000)] * len(outages)
    assert sorted(event.phase for event in sags) == [1, 3, 4]
    assert [event.levels for event in sags] == [approx([level_of(327)] * 3, rel=0.005)] * 3
    assert np.array(interval.rms_max) / PU == approx(1, abs=0.02)


@pytest.mark.parametrize(("bits", "peak"), [(16, 16_000), (24, 200_000), (24, 3e6)])
def test_a_dead_phase_that_hums_with_the_others_is_an_interruption_at_once(bits, peak):
    waves = three_phases(1)[:, :12_800]
    waves[1] = 0.02 * waves[0]
    with native_board(model_of(bits), phases=3, levels=[0] * 3) as board, Link(board.port) as link:
        board.feed(codes_of(waves, bits, peak))
        [begun] = drain(link, Begun)
    assert (begun.phase, begun.type) == (1, "interruption") and begun.start < 0.35 * 12_800


def test_an_outage_that_mains_has_shown_reaches_the_store(tmp_path):
    with (
        native_board(model_of(16), phases=3, levels=[0] * 3) as board,
        Link(board.port) as link,
        mainsight.Store(tmp_path / "site.db", create=True) as store,
    ):
        board.feed(codes_of(three_phases(0.02, 1.5), 16, 16_000))
        BoardCollector(link, store, Job()).run(time.monotonic() + 0.05)
        outages = [event for event in store.events() if event.type == "interruption"]
        assert sorted(event.channel for event in outages) == ["L1", "L2", "L3"]
        assert [event.duration_s for event in outages] == approx([1.45] * 3, abs=0.06)
        assert {event.type for event in store.events()} == {"interruption", "sag"}
        mainsight.export(store, tmp_path / "csv", format="csv")
