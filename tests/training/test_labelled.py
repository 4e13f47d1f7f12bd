import numpy as np
import pytest

from mainsight.model.file import choose_model
from mainsight.signals.adc import ideal_codes
from mainsight.training.labelled import Take, lessons, observe, plan
from mainsight.training.measure import Meter

LEVEL = round(256_000 / np.sqrt(2))
TIME_S = np.arange(2 * 12_800) / 12_800
SINE = np.sin(2 * np.pi * 50 * TIME_S)
FIFTH = np.sin(2 * np.pi * 250 * TIME_S)
NOISE = np.random.default_rng(0).normal(0, 0.002, TIME_S.size)


def during(start_s, length_s):
    return (start_s <= TIME_S) & (start_s + length_s > TIME_S)


SPIKE, DIP = during(1.005, 4e-4), 0.3 * SINE * during(0.4, 0.1)


@pytest.fixture(scope="module")
def guide():
    return Meter(choose_model(None, 50))


@pytest.fixture
def teach(guide):
    """For each recording, how many verdicts of each group it teaches under `label`."""

    def count(label, *recordings, **options):
        seen = [
            observe([Take([ideal_codes(x + NOISE)], LEVEL, **options)], guide) for x in recordings
        ]
        plans = {label: plan(label, seen)}
        taught = [lessons([label], one, plans).items() for one in seen]
        return [{g: n for g, v in one if (n := (v.labels == label).sum())} for one in taught]

    return count


@pytest.mark.parametrize(
    ("supply", "size"),
    [(SINE, 0.5), (SINE, 0.08), (SINE + 0.15 * FIFTH, 0.5)],
    ids=["plain", "too small for the shipped model", "on a distorted supply"],
)
def test_a_spike_teaches_one_transient(teach, supply, size):
    assert teach("relay", supply + size * SPIKE) == [{"transient": 1}]


def test_a_steady_condition_teaches_the_shape_throughout(teach):
    (found,) = teach("drive", SINE + 0.15 * FIFTH)
    assert set(found) == {"shape"}
    assert found["shape"] > 85


def test_a_condition_that_comes_and_goes_teaches_only_its_own_cycles(teach):
    (found,) = teach("drive", SINE + 0.15 * FIFTH * during(0.8, 0.6))
    assert set(found) == {"shape"}
    assert 25 <= found["shape"] <= 32


def test_a_flutter_teaches_the_modulation(teach):
    (found,) = teach("furnace", SINE * (1 + 0.04 * np.sin(2 * np.pi * 9 * TIME_S)))
    assert set(found) == {"modulation"}


def test_a_users_class_may_be_a_kind_of_sag(teach):
    (found,) = teach("motor start", SINE - DIP)
    assert set(found) == {"level"}


def test_a_chance_sag_does_not_make_a_class_a_kind_of_sag(teach):
    spike = SINE + 0.5 * SPIKE
    assert teach("relay", spike, spike, spike - DIP) == [{"transient": 1}] * 3


def test_a_recording_that_does_not_show_its_label_teaches_nothing(teach):
    spike = SINE + 0.5 * SPIKE
    assert teach("sag", SINE) == [{}]
    assert teach("relay", SINE, spike, spike) == [{}, {"transient": 1}, {"transient": 1}]


def test_another_event_in_a_stored_waveform_does_not_take_its_label(teach):
    both = SINE + 0.5 * SPIKE + 0.5 * during(0.405, 4e-4)
    assert teach("relay", both, span_s=(1.0, 1.01)) == [{"transient": 1}]


def test_features_do_not_depend_on_how_the_codes_are_cut(guide):
    codes = ideal_codes(SINE + SPIKE / 2 + NOISE)
    whole, cut = (guide.verdicts(np.array_split(codes, n), LEVEL) for n in (1, 137))
    for group in whole:
        np.testing.assert_array_equal(whole[group].features, cut[group].features)
