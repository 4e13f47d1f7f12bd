"""A wider ADC measures a smaller signal, wherever its bias lies."""

import numpy as np
import pytest
from pytest import approx

import mainsight
from mainsight.model.meter_rows import ORDERS, MeterSetup
from mainsight.model.thresholds import PU
from mainsight.reference.zoom import Zoom
from mainsight.sensor.host import Sensor
from mainsight.sensor.meter import Meter
from mainsight.sensor.results import WINDOW_FIELDS, Source, to_event, to_window
from mainsight.sensor.supply import Supply
from mainsight.signals.tour import TOUR, tour
from tests.acceptance.exam_signals import healthy_supply
from tests.adc.wide import codes_of, level_of, model_of
from tests.meter.supplies import interval, mains
from tests.sensor.mains import clock, during, sine
from tests.supply.phases import line_levels, supply

FRONT_ENDS = [
    (16, 16_000, 0),
    (16, 1638, 0.02),
    (16, 327, -0.2),
    (24, 2_000_000, 0),
    (24, 40_000, 0.001),
    (24, 500, -0.01),
]


def sense(bits, codes, level):
    model = model_of(bits)
    reports = Sensor(model, level).process(codes, finish=True)
    events = [to_event(row, model, Source()) for row in reports.events.tolist()]
    return sorted(events, key=lambda event: event.start_s), reports.windows


@pytest.mark.parametrize(("bits", "peak", "bias"), FRONT_ENDS)
def test_healthy_mains_raises_no_event_and_reads_its_level_and_bias(bits, peak, bias):
    for seed in range(40):
        wave = healthy_supply(np.random.default_rng([bits, seed]), 12_800, 50, 2).samples
        assert sense(bits, codes_of(wave, bits, peak, bias), level_of(peak))[0] == []
    _, windows = sense(bits, codes_of(sine(clock(1)), bits, peak, bias), level_of(peak))
    found = dict(zip(WINDOW_FIELDS, windows.T, strict=False))
    assert found["rms"] / PU == approx(1, abs=0.001)
    assert found["level"] == approx(level_of(peak), rel=1e-6)
    assert found["bias"] / 256 == approx((0.5 + bias) * 2**bits, abs=0.003 * peak)
    assert not found["flags"].any()


@pytest.mark.parametrize(("bits", "peak", "bias"), FRONT_ENDS)
def test_every_type_is_found(bits, peak, bias):
    events, _ = sense(bits, codes_of(tour(12_800, 50), bits, peak, bias), level_of(peak))
    assert [event.type for event in events] == list(TOUR)


@pytest.mark.parametrize(("bits", "peak", "bias"), FRONT_ENDS)
def test_the_meter_reads_the_level_and_the_harmonics(bits, peak, bias):
    design, wave = model_of(bits).design, mains(clock(3), 50.3, {5: 0.04, 25: 0.01})
    meter = Meter(design).start(MeterSetup.usual(design)._replace(level=level_of(peak)))
    found = interval(meter.process(codes_of(wave, bits, peak, bias), finish=True))
    assert found["fundamental"] / PU == approx(1, abs=0.001)
    assert (found[ORDERS[5]] / PU, found[ORDERS[25]] / PU) == approx((0.04, 0.01), rel=0.02)
    assert found["bias"] / 256 == approx((0.5 + bias) * 2**bits, abs=0.003 * peak)


@pytest.mark.parametrize(("bits", "peak", "bias"), FRONT_ENDS)
def test_the_lines_read_their_level(bits, peak, bias):
    fault = np.array([0.4, np.exp(-2.2j), np.exp(2j)])
    waves, peaks = supply(1, [(0.4, 2, fault)]).T / (230 * 2**0.5), [peak, 0.9 * peak, peak]
    codes = [codes_of(waves[n], bits, peaks[n], bias * (1 - n / 2)) for n in range(3)]
    rms = Supply(model_of(bits), list(map(level_of, peaks))).process(np.stack(codes)).rms
    assert [rms[rms[:, 0] == 3 + n][-1, 2] / PU for n in range(3)] == approx(
        line_levels(fault), abs=0.003
    )


def test_a_bias_that_settles_late_is_followed():
    time_s = clock(6)
    codes = codes_of(sine(time_s) - 20 * np.exp(-(time_s + 0.1) / 0.3), 16, 800)
    _, windows = sense(16, codes, level_of(800))
    last = to_window(windows[-1].tolist(), model_of(16), Source())
    assert (last.label, last.rms_pu, last.flags) == ("healthy", approx(1, abs=0.002), ())


@pytest.mark.parametrize("direction", [1, -1])
def test_a_bias_that_drifts_raises_no_event_and_is_followed(direction):
    time_s = clock(40)
    codes = codes_of(sine(time_s) + direction * time_s / 20, 16, 3160)
    events, windows = sense(16, codes, level_of(3160))
    found = dict(zip(WINDOW_FIELDS, windows.T, strict=False))
    assert events == [] and found["rms"] / PU == approx(1, abs=0.002)
    assert found["bias"][-1] / 256 == approx(2**15 + direction * 2 * 3160, abs=100)


@pytest.mark.parametrize("charge", [1, -1.3])
def test_trapped_charge_is_one_interruption(charge):
    time_s = clock(3)
    wave = np.where(during(time_s, 1.005, 1), charge, sine(time_s))
    events, _ = sense(24, codes_of(wave, 24, 790 * 64), level_of(790 * 64))
    assert [event.type for event in events] == ["interruption"]


def test_the_reference_moves_the_span_as_the_c_does():
    rng, model, level = np.random.default_rng(0), model_of(16), level_of(1500)
    stretches = np.repeat(rng.normal(0, 1.2, (2, 30)), 12 * 256 + 7, axis=1)
    wave = stretches[0] + (stretches[1] > -0.5) * sine(np.arange(stretches.shape[1]) / 12_800)
    codes = codes_of(wave, 16, 1500)
    zoom = Zoom(model.design, 12, codes, level)
    narrow = Sensor(model.narrowed, level >> zoom.shift).probe(zoom.codes.astype(np.uint16))
    assert np.array_equal(Sensor(model, level).probe(codes), narrow)


@pytest.mark.parametrize(("bits", "level"), [(12, 39), (12, 2049), (16, 79), (24, 79), (8, 19)])
def test_a_level_that_cannot_be_served_is_flagged(bits, level):
    _, windows = sense(bits, codes_of(sine(clock(1)), bits, level * 2**0.5), level * 256)
    flags = [to_window(row, model_of(bits), Source()).flags for row in windows.tolist()]
    assert flags and all("uncalibrated" in own for own in flags)


@pytest.mark.parametrize("bits", [8, 10, 12, 16])
def test_healthy_mains_at_the_lowest_level_that_is_served_raises_no_event(bits):
    rng, level = np.random.default_rng(bits), model_of(bits).design.levels[0]
    for _ in range(10):
        time_s = clock(2) * rng.uniform(0.995, 1.005)
        wave = (sine(time_s) + 0.018 * sine(5 * time_s)) * level / 256 * 2**0.5
        codes = np.rint(2 ** (bits - 1) + wave + rng.normal(0, 0.3, wave.size)).astype(np.uint16)
        assert sense(bits, codes, level)[0] == []


def test_a_recording_keeps_room_for_its_peaks():
    time_s = clock(1)
    wave = sine(time_s) + 7 * during(time_s, 0.505, 2e-4)
    (event,) = (e for e in mainsight.classify(wave, 12_800, model=model_of(24)) if e.peak_pu > 2)
    assert (event.peak_pu, event.flags) == (approx(8, rel=0.02), ())
    assert event.model == model_of(24).hash
