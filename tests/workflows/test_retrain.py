from collections import Counter
from itertools import product

import numpy as np
import pytest

from mainsight import classify
from mainsight.codegen.library import library_sources
from mainsight.model.design import Design
from mainsight.model.file import choose_model, load_model, save_model
from mainsight.sensor.host import Sensor
from mainsight.sensor.library import load_library
from mainsight.signals.adc import ideal_codes
from mainsight.signals.tour import tour
from mainsight.training import kept
from mainsight.training.elsewhere import moved, original
from mainsight.training.labelled import Plan, Take, observe, plan, showing
from mainsight.training.measure import Meter, with_every_feature
from mainsight.training.synthetic import synthetic_examples
from mainsight.workflows.cases import Case, find_cases
from mainsight.workflows.evaluate import evaluate
from mainsight.workflows.retrain import add_classes, hold_out
from tests.acceptance.capture_signals import CAPTURE_KINDS, capture
from tests.acceptance.exam_signals import KINDS, disturb, healthy_supply
from tests.labelled import RATE_HZ, in_process, labelled_folder, labelled_store, novel, write

LEVEL = round(256_000 / np.sqrt(2))


def case(label, samples):
    codes = ideal_codes(samples)
    return Case(label, label, label, lambda: 50, lambda model: ([Take([codes], LEVEL)], []))


@pytest.fixture(scope="module")
def added(tmp_path_factory):
    """A waveform class from a store and a kind of sag from a folder, twenty of each."""
    folder = tmp_path_factory.mktemp("data")
    store = labelled_store(folder / "site.db", ["arcing"] * 20, seed=0)
    recordings = labelled_folder(folder / "recordings", {"motor start": 20}, seed=1)
    return add_classes(find_cases([store, recordings]), Design())


@pytest.mark.parametrize(("kind", "least"), [("arcing", 0.98), ("motor start", 0.95)])
def test_a_class_is_learned_from_twenty_examples(added, kind, least):
    rng = np.random.default_rng(2)
    unseen = [case(kind, novel(rng, kind)) for _ in range(200)]
    assert evaluate(unseen, added.fit.model).accuracy >= least


def test_classes_of_the_level_and_the_modulation_leave_the_plain_kinds_alone(tmp_path):
    folder = labelled_folder(tmp_path, {"pump": 16, "welder": 16}, seed=3)
    model = add_classes(find_cases([folder]), Design()).fit.model
    rng, time_s = np.random.default_rng(0), np.arange(RATE_HZ) / RATE_HZ
    waves = [(kind, novel(rng, kind)) for kind in ("pump", "welder") for _ in range(30)]
    for _ in range(60):
        mains = np.sin(100 * np.pi * time_s + rng.uniform(0, 7))
        inside = (time_s > 0.4) & (time_s < rng.uniform(0.43, 0.7))
        flutter = 0.03 * np.sin(2 * np.pi * rng.uniform(12, 22) * time_s + rng.uniform(0, 7))
        waves.append(("sag", mains * (1 - rng.uniform(0.15, 0.3) * inside)))
        waves.append(("flicker", mains * (1 + flutter)))
    found = (classify(wave, RATE_HZ, nominal=0.5**0.5, model=model) for _, wave in waves)
    right = [
        [e.label for e in events] == [kind] for (kind, _), events in zip(waves, found, strict=True)
    ]
    assert np.mean(right) >= 0.98


def test_a_new_input_moves_no_border_between_old_classes(tmp_path):
    folder = labelled_folder(tmp_path, {"faint tick": 16, "healthy": 16}, seed=3)
    model = add_classes(find_cases([folder]), Design()).fit.model
    network, old = model.network("transient"), choose_model(None, 50).network("transient")
    assert len(network.inputs) > len(old.inputs)
    others = [neuron for neuron in network.neurons if neuron.label != "faint tick"]
    assert {weight for n in others for weight in n.weights[len(old.inputs) :]} == {0}
    time_s = np.arange(RATE_HZ) / RATE_HZ
    jumps = [
        case("phase_jump", np.sin(100 * np.pi * time_s + k + np.radians(11 + k) * (time_s > 0.5)))
        for k in range(20)
    ]
    assert evaluate(jumps, model).accuracy == 1


def test_a_class_joins_one_group_and_is_found_beside_the_others(added):
    model, rng = added.fit.model, np.random.default_rng(6)
    groups = {net.group: {neuron.label for neuron in net.neurons} for net in model.networks}
    assert [group for group in groups if "arcing" in groups[group]] == ["shape"]
    assert [group for group in groups if "motor start" in groups[group]] == ["level"]
    time_s = np.arange(round(1.6 * RATE_HZ)) / RATE_HZ
    flutter = 1 + 0.03 * np.sin(2 * np.pi * 9 * time_s)
    ring = 0.8 * np.exp(-abs(time_s - 0.7) / 0.004) * np.sin(2 * np.pi * 700 * (time_s - 0.7))
    mixed = [
        case("arcing+flicker+oscillatory", novel(rng, "arcing") * flutter + ring * (time_s > 0.7))
        for _ in range(30)
    ]
    assert min(score.recall for score in evaluate(mixed, model).classes.values()) >= 0.9


def test_a_hiss_is_found_on_strong_harmonics(added):
    rng = np.random.default_rng(9)
    cases = []
    for _ in range(30):
        take = Take([ideal_codes(novel(rng, "arcing"))], LEVEL)
        take = moved(rng, original(take, added.fit.model), added.fit.model, Plan("shape"), "shape")
        cases.append(Case("", "arcing", "", lambda: 50, lambda _, take=take: ([take], [])))
    assert evaluate(cases, added.fit.model).classes["arcing"].recall >= 0.7


@pytest.mark.soak
def test_a_faint_shape_is_learned_and_train_says_that_harmonics_hide_it(tmp_path):
    kind, rng = "half-wave load", np.random.default_rng(2)
    result = add_classes(find_cases([labelled_folder(tmp_path, {kind: 20}, seed=0)]), Design())
    unseen = [case(kind, novel(rng, kind)) for _ in range(100)]
    assert evaluate(unseen, result.fit.model).accuracy >= 0.8
    assert any(text.startswith(f"strong harmonics hide {kind}:") for text in result.warnings)


@pytest.mark.soak
def test_captures_of_ten_cycles_reach_99_percent_after_retraining_on_their_kind(tmp_path):
    rng = np.random.default_rng(7)
    for folder, count in ("taught", 40), ("unseen", 200):
        for kind, number in product(CAPTURE_KINDS, range(count)):
            samples = capture(rng, kind, 50, rng.uniform(30, 55))
            write(tmp_path / folder / kind / f"{number}.wav", samples)
    model = add_classes(find_cases([tmp_path / "taught"]), Design()).fit.model
    accuracy = evaluate(tmp_path / "unseen", model).accuracy
    print(f"{accuracy:.2%}")
    assert accuracy >= 0.99


@pytest.mark.parametrize(
    ("kind", "group"),
    [("capacitor", "transient"), ("ripple control", "shape"), ("half-wave load", "shape")],
)
def test_a_long_ring_a_tone_and_even_harmonics_each_show_in_their_group(kind, group):
    rng, meter = np.random.default_rng(8), Meter(choose_model(None, 50))
    seen = [observe([Take([ideal_codes(novel(rng, kind))], LEVEL)], meter) for _ in range(10)]
    how = plan(kind, seen)
    assert how == Plan(group, unsteady=kind == "ripple control")
    assert all(showing(one[group], how).any() for one in seen)


def test_the_built_in_types_are_not_forgotten(added):
    rng, exam = np.random.default_rng(3), []
    for kind in ("healthy", *KINDS) * 15:
        supply = healthy_supply(rng, RATE_HZ, 50, 2)
        exam.append(
            case(kind, (supply if kind == "healthy" else disturb(rng, supply, kind)).samples)
        )
    before, after = (evaluate(exam, model) for model in (choose_model(None, 50), added.fit.model))
    assert after.accuracy >= before.accuracy - 0.01
    assert after.classes["healthy"].recall == 1


def test_the_copy_that_is_scored_finds_the_same_events_as_the_model(added):
    rng, model = np.random.default_rng(4), added.fit.model
    waves = [tour(RATE_HZ, 50), *(novel(rng, kind) for kind in ("arcing", "motor start", "tick"))]
    codes = ideal_codes(np.concatenate(waves))
    whole = load_library(library_sources(model))
    expected = Sensor(model, LEVEL, library=whole).process(codes, finish=True).events
    found = Sensor(with_every_feature(model), LEVEL).process(codes, finish=True).events
    assert len(expected) >= 10 and np.array_equal(found, expected)


def test_built_in_examples_are_drawn_once_for_a_signal_chain(added, monkeypatch):
    shipped = choose_model(None, 50)
    expected = synthetic_examples(Meter(shipped), 5, 20)
    kept.built_in_examples(shipped, 5, 20)
    monkeypatch.setattr(kept, "synthetic_examples", None)
    for group, found in kept.built_in_examples(added.fit.model, 5, 20).items():
        assert np.array_equal(found.features, expected[group].features)
        assert np.array_equal(found.labels, expected[group].labels)


def test_the_report_compares_both_models_on_held_out_events(added):
    assert added.held_out.count == added.previous.count == 10
    assert added.held_out.model != added.fit.model.hash
    assert added.held_out.accuracy >= 0.8
    assert added.elsewhere.count == 80
    assert added.elsewhere.accuracy >= 0.8
    assert (added.previous.model, added.previous.accuracy) == (choose_model(None, 50).hash, 0)
    assert ("sag", "motor start") in [(change.old, change.new) for change in added.changes]


def test_phases_of_one_event_are_held_out_together_and_a_lone_example_never(tmp_path):
    path = labelled_store(tmp_path / "a.db", ["tick"] * 8 + ["arcing"], 0, ("L1", "L2", "L3"))
    cases = find_cases([path])
    for seed in range(20):
        held = hold_out(cases, seed)
        numbers = [index for index, one in enumerate(cases) if one.group in held]
        assert list(Counter(number // 3 for number in numbers).values()) == [3, 3]
        assert max(numbers) < 24


@pytest.mark.soak
def test_pitfall_11_a_fresh_model_has_the_users_names_even_for_a_rare_class(tmp_path, capsys):
    name = "Öl-Pumpe $1 [red] '2'"
    for folder, counts, seed in [
        ("taught", {"arcing": 24, "capacitor": 3}, 0),
        ("unseen", {"arcing": 8, "capacitor": 8, "healthy": 8}, 1),
    ]:
        (labelled_folder(tmp_path / folder, counts, seed) / "capacitor").rename(
            tmp_path / folder / name
        )
    model, image = tmp_path / "a.json", tmp_path / "a.svg"
    in_process("train", tmp_path / "taught", "-o", model, "--fresh", "--plot", image)
    assert "Held-out accuracy: 100.0% (7 of 7)" in capsys.readouterr().out
    assert name in image.read_text(encoding="utf-8")
    fresh = load_model(model)
    assert {n.label for net in fresh.networks for n in net.neurons} == {"arcing", "healthy", name}
    assert evaluate(find_cases([tmp_path / "unseen"]), fresh).accuracy >= 0.9


@pytest.mark.soak
def test_a_second_addition_keeps_the_first(added, tmp_path):
    first, second = tmp_path / "first.json", tmp_path / "second.json"
    save_model(added.fit.model, first)
    more = labelled_folder(tmp_path / "more", {"ripple control": 10}, seed=4)
    in_process("train", more, "--model", first, "-o", second)
    rng = np.random.default_rng(5)
    unseen = [case(kind, novel(rng, kind)) for kind in ("arcing", "ripple control") * 30]
    assert evaluate(unseen, load_model(second)).accuracy >= 0.95
