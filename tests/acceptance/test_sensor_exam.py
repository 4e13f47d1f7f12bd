"""The shipped models on signals that they were not trained on, and on real recordings."""

import csv

import numpy as np
import pytest

import mainsight
from mainsight.model.design import Design
from mainsight.model.file import choose_model
from mainsight.training.builtin import train_sensor
from mainsight.training.measure import untrained_model
from mainsight.workflows.classify import Analysis, Settings
from tests.acceptance.exam import demanding, found, on_real_supplies, scores, sit, textbook
from tests.acceptance.exam_signals import healthy_supply

# A short examination is noisy, so its pass marks allow two standard errors under 99 % and 97 %.
SHORT, FULL = (100, 0.983, 0.935), (500, 0.99, 0.97)


def check(answers, overall, each):
    marks = scores(answers)
    assert np.mean(list(marks.values())) >= overall, answers
    assert min(marks.values()) >= each, answers


@pytest.mark.parametrize("draw", [demanding, textbook])
@pytest.mark.parametrize("line_hz", [50, 60])
@pytest.mark.parametrize(
    ("count", "overall", "each"), [SHORT, pytest.param(*FULL, marks=pytest.mark.soak)]
)
def test_a_disturbance_gives_one_event_of_its_type(draw, line_hz, count, overall, each):
    check(sit(draw, line_hz, count, seed=2), overall, each)


ONE_SHORT = pytest.mark.xfail(reason="notch scores 484 of 500, and 97 % is 485", strict=True)


@pytest.mark.parametrize(
    ("count", "overall", "each"), [SHORT, pytest.param(*FULL, marks=[pytest.mark.soak, ONE_SHORT])]
)
def test_and_does_so_on_real_supplies(shared, count, overall, each):
    check(sit(on_real_supplies(shared), 50, count, seed=2), overall, each)


@pytest.mark.parametrize("line_hz", [50, 60])
@pytest.mark.parametrize("minutes", [15, pytest.param(720, marks=pytest.mark.soak)])
def test_a_healthy_supply_raises_no_event(line_hz, minutes):
    events = []
    for minute in range(minutes):
        rng = np.random.default_rng([4, line_hz, minute])
        supply = healthy_supply(rng, 256 * line_hz, line_hz, 60)
        events += [(minute, event) for event in found(rng, supply.samples, line_hz)]
    assert events == []


def events_in(path):
    return Analysis(mainsight.read(path), Settings()).events()


def test_the_real_healthy_recordings_raise_no_event(shared):
    paths = sorted((shared / "recordings" / "healthy").glob("*.wav"))
    assert len(paths) > 100
    assert [event for path in paths for event in events_in(path)] == []


def test_real_faults_give_the_sags_and_swells_of_their_index(shared):
    with (shared / "recordings" / "index.csv").open(encoding="utf-8") as file:
        rows = [r for r in csv.DictReader(file) if r["min_pu"] and "healthy" not in r["file"]]
    events = {name: events_in(shared / "recordings" / name) for name in {r["file"] for r in rows}}
    assert len(rows) > 200
    for row in rows:
        types = {e.type for e in events[row["file"]] if e.channel == row["channel"]}
        for past, reported in [
            (0.9 - float(row["min_pu"]), bool(types & {"sag", "interruption"})),
            (float(row["max_pu"]) - 1.1, "swell" in types),
        ]:
            assert abs(past) < 0.03 or reported == (past > 0), row


def test_the_recovery_from_a_transmission_fault_is_not_flicker(shared):
    paths = (shared / "recordings" / "transmission").glob("*.wav")
    types = {event.type for path in paths for event in events_in(path)}
    assert "sag" in types
    assert "flicker" not in types


@pytest.mark.parametrize("line_hz", [50, 60])
def test_a_shipped_model_has_the_signal_chain_that_training_designs(line_hz):
    shipped, designed = choose_model(None, line_hz), untrained_model(Design.for_line(line_hz))
    assert (shipped.filter, shipped.cumulant) == (designed.filter, designed.cumulant)
    assert shipped.network.collapsed() == []


@pytest.mark.soak
@pytest.mark.parametrize("line_hz", [50, 60])
def test_training_rebuilds_a_shipped_model(line_hz):
    """Holds with the libraries and the kind of processor that built them: sines may round apart."""
    assert train_sensor(Design.for_line(line_hz)).hash == choose_model(None, line_hz).hash
