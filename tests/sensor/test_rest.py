"""A sensor that rests on a steady supply finds what one that never rests does."""

import numpy as np
import pytest
from pytest import approx

from mainsight.model.file import choose_model
from mainsight.model.rest import Rest, rest_of
from mainsight.model.stages import stages_of
from mainsight.sensor.host import Sensor
from mainsight.sensor.results import Source, to_event
from mainsight.training.measure import untrained_model
from tests.sensor.mains import LEVEL, clock, codes_of, distortion, during, ring, sine

MODEL = choose_model(None, 50)
T = clock(8)


def events_of(codes, *, resting):
    """Asking for the verdicts, as training does, keeps the sensor awake."""
    rows = Sensor(MODEL, LEVEL).process(codes, finish=True, verdicts=not resting).events
    return sorted((to_event(r, MODEL, Source()) for r in rows.tolist()), key=lambda e: e.start_s)


def late_trouble(rng):
    """Seconds of quiet mains, a condition that may creep in and out, and a small transient."""
    t = T * rng.uniform(0.995, 1.005)
    start_s, length_s = rng.uniform(1.5, 2.5), rng.uniform(0.15, 2)
    ramp_s = rng.choice([1e-3, 0.3, 1.5])
    rise, fall = (T - start_s) / ramp_s, (start_s + length_s + 2 * ramp_s - T) / ramp_s
    share = np.clip(np.minimum(rise, fall), 0, 1)
    cut = np.exp(-(((t % 0.01 - 0.004) / 2e-4) ** 2)) * np.sign(sine(t))
    conditions = [
        rng.uniform(0.85, 2) * distortion(t),
        -rng.uniform(0.17, 0.4) * cut,
        rng.uniform(0.021, 0.06) * sine(t, rng.uniform(5, 24)) * sine(t),
    ]
    wave = sine(t) + rng.uniform(0, 0.04) * sine(t, 250, 1) + share * conditions[rng.integers(3)]
    at_s = rng.uniform(1, 7.5)
    transients = [ring(T, at_s, 0.2, rng.uniform(400, 2000)), 0.21 * during(T, at_s, 3e-4)]
    return codes_of(wave + transients[rng.integers(2)], snr_db=rng.uniform(40, 60))


@pytest.mark.parametrize("seed", range(40))
def test_resting_changes_no_event(seed):
    codes = late_trouble(np.random.default_rng(seed))
    rested, awake = (events_of(codes, resting=resting) for resting in (True, False))
    assert [event.type for event in rested] == [event.type for event in awake] != []
    for one, other in zip(rested, awake, strict=True):
        assert one.start_s == approx(other.start_s, abs=0.15)
        assert one.duration_s == approx(other.duration_s, abs=0.25)
        assert one.magnitude_pu == approx(other.magnitude_pu, rel=0.05)


def measured_share(codes):
    """Of the half cycles after the first two seconds, by whether their edges are new."""
    rows = Sensor(MODEL, LEVEL).probe(codes[64:], 128)[200:]
    edges = rows[:, [stage.name.startswith("edge.") for stage in stages_of(MODEL)]]
    return (edges[2:] != edges[:-2]).any(axis=1).mean()


@pytest.mark.parametrize("wave", [sine(T), sine(T) + distortion(T)], ids=["healthy", "harmonics"])
def test_a_steady_supply_is_measured_in_one_cycle_of_each_window(wave):
    assert measured_share(codes_of(wave, snr_db=50)) == approx(0.1, abs=0.01)


def test_a_noise_that_could_hide_a_transient_allows_no_rest():
    assert measured_share(codes_of(sine(T), snr_db=30)) == 1


def test_a_model_whose_features_span_the_window_never_rests():
    assert rest_of(untrained_model(MODEL.design)) == Rest()
