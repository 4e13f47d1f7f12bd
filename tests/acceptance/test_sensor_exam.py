"""The shipped models on signals that they were not trained on, and on real recordings."""

import csv
from functools import partial

import numpy as np
import pytest

import mainsight
from mainsight.model.design import Design
from mainsight.model.file import choose_model
from mainsight.training.builtin import train_sensor
from mainsight.training.measure import untrained_model
from mainsight.workflows.classify import Analysis, Settings
from tests.acceptance import exam
from tests.acceptance.exam_signals import healthy_supply
from tests.acceptance.mixture_signals import MIXTURES, quiet_supply
from tests.acceptance.site_signals import SITES

SITTINGS = {
    "mixtures": (exam.mixed, MIXTURES, 0.98),
    "textbook": (exam.textbook, exam.SINGLES, 0.99),
    "textbook at 30 dB": (partial(exam.textbook, snr_db=30), exam.SINGLES, 0.99),
    "textbook at 25 dB": (partial(exam.textbook, snr_db=25), exam.SINGLES, 0.95),
    "demanding": (exam.demanding, exam.SINGLES, 0.99),
    "demanding at 25 dB": (partial(exam.demanding, snr_db=25), exam.SINGLES, 0.95),
    "phase jumps": (exam.jumped, [("phase_jump",)], 0.99),
    "captures": (exam.captured, exam.CAPTURES, 0.95),
}
SIGNALS = [225, pytest.param(2700, marks=pytest.mark.soak)]


def check(draw, questions, target, line_hz, signals):
    """A sample is noisy, so the pass mark is two standard errors under the target."""
    answers = exam.sit(draw, questions, line_hz, signals // len(questions), seed=2)
    assert exam.score(answers) >= target - 2 * np.sqrt(target * (1 - target) / signals), answers


@pytest.mark.parametrize("sitting", SITTINGS)
@pytest.mark.parametrize("line_hz", [50, 60])
@pytest.mark.parametrize("signals", SIGNALS)
def test_each_part_of_a_signal_gives_one_event_of_its_type(sitting, line_hz, signals):
    check(*SITTINGS[sitting], line_hz, signals)


@pytest.mark.parametrize("sitting", ["mixtures", "demanding"])
@pytest.mark.parametrize("signals", SIGNALS)
def test_and_does_so_on_real_supplies(shared, sitting, signals):
    draw, questions, target = SITTINGS[sitting]
    check(partial(draw, supply=exam.real(shared)), questions, target, 50, signals)


@pytest.mark.parametrize("site", SITES)
@pytest.mark.parametrize("line_hz", [50, 60])
def test_an_unsteady_site_gives_the_events_of_its_parts(site, line_hz):
    assert exam.visit(site, line_hz, count=15, seed=2) >= 0.8


def noisy_minute(rng, line_hz):
    return quiet_supply(rng, line_hz, 60, rng.choice([20, rng.uniform(20, 35)]))


def restless_minute(rng, line_hz):
    return healthy_supply(rng, 256 * line_hz, line_hz, 60)


@pytest.mark.parametrize("draw", [restless_minute, noisy_minute])
@pytest.mark.parametrize("line_hz", [50, 60])
@pytest.mark.parametrize("minutes", [8, pytest.param(720, marks=pytest.mark.soak)])
def test_a_healthy_supply_raises_no_event(draw, line_hz, minutes):
    events = []
    for minute in range(minutes):
        rng = np.random.default_rng([5, line_hz, minute])
        events += [(minute, e) for e in exam.found(rng, draw(rng, line_hz).samples, line_hz)]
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


def test_the_phase_that_settles_after_a_real_fault_begins_is_no_jump(shared):
    for name in "event036.wav", "event038.wav":
        events = events_in(shared / "recordings" / "distribution" / name)
        own = [event for event in events if event.channel == "ch3"]
        (sag,) = (event for event in own if event.type == "sag")
        assert all(e.start_s > sag.start_s + 0.044 for e in own if e.type == "phase_jump")


def test_the_recovery_from_a_transmission_fault_is_not_flicker(shared):
    paths = (shared / "recordings" / "transmission").glob("*.wav")
    types = {event.type for path in paths for event in events_in(path)}
    assert "sag" in types
    assert "flicker" not in types


@pytest.mark.parametrize("line_hz", [50, 60])
def test_a_shipped_model_has_the_signal_chain_that_training_designs(line_hz):
    shipped, designed = choose_model(None, line_hz), untrained_model(Design.for_line(line_hz))
    assert (shipped.filter, shipped.cumulant) == (designed.filter, designed.cumulant)
    assert not any(network.collapsed() for network in shipped.networks)


@pytest.mark.soak
@pytest.mark.parametrize("line_hz", [50, 60])
def test_training_rebuilds_a_shipped_model(line_hz):
    """Holds with the libraries and the kind of processor that built them: sines may round apart."""
    assert train_sensor(Design.for_line(line_hz)).hash == choose_model(None, line_hz).hash
