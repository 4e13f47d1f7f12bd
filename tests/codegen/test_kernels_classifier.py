"""The generated classifier, and the names that it carries."""

import numpy as np
import pytest
from msgspec.structs import replace

from mainsight.codegen.library import library_sources
from mainsight.device.emulators.emulator import Emulator
from mainsight.device.link import Link
from mainsight.errors import InputError
from mainsight.model.features import PAPER_FEATURES
from mainsight.model.file import load_model, save_model
from mainsight.model.network import Input, Neuron
from mainsight.model.rules import network_of
from mainsight.reference.arithmetic import Integer
from mainsight.reference.classifier import classify
from mainsight.sensor.host import Sensor
from mainsight.toolchain.boards import load_board
from mainsight.toolchain.compiler import RV32
from mainsight.toolchain.image import build_image
from mainsight.toolchain.unicorn_runner import Chip, link_bare
from mainsight.training.fit import quantise
from tests.verification.models import SMALL, column

AS_THEY_ARE = tuple(Input(name, 0, 1024) for name in PAPER_FEATURES)
LABELS = (
    "zebra",
    'a "quote"',
    "ends */ a comment",
    "back\\slash\\",
    "Überspannung 電圧",
    "??/",
    "%s",
)
NEURONS = [Neuron(LABELS[n % 7], 5000, (n // 17 * 100, n % 17 * 100)) for n in range(17 * 17)]
MAP = replace(SMALL, networks=(network_of("shape", AS_THEY_ARE, NEURONS),))


def winners(model, *points):
    """The neuron and the class of each point, on which Python and C must agree."""
    features = np.array(points, np.int64)
    python = classify(model, model.network("shape"), features, Integer())
    rows = Sensor(model).probe_classifier(features)
    neurons, labels = (column(model, rows, f"shape.{name}") for name in ("neuron", "label"))
    assert np.array_equal(neurons, python["shape.neuron"])
    assert np.array_equal(labels, python["shape.label"])
    return [(neuron, model.classes[label]) for neuron, label in zip(neurons, labels, strict=True)]


def quantised(*neurons):
    neurons = 128 * np.array(neurons)
    return quantise("shape", PAPER_FEATURES, neurons, neurons, LABELS[: len(neurons)], np.ones(2))


def test_pitfall_8_fractional_weights_keep_their_neurons_apart():
    model = replace(SMALL, networks=(quantised((0.2, -0.3), (0.4, -0.3)),))
    assert winners(model, np.rint(128 * np.array([0.39, -0.3]))) == [(1, LABELS[1])]
    assert model.network("shape").collapsed() == []


def test_pitfall_8_neurons_that_collapse_when_quantised_are_reported():
    assert quantised((0.2, -0.3), (40, 0), (0.20001, -0.3)).collapsed() == [2]


def test_pitfall_9_a_17_by_17_map_has_winners_past_255():
    found = winners(MAP, *(neuron.weights for neuron in NEURONS))
    assert found == [(n, neuron.label) for n, neuron in enumerate(NEURONS)]


def test_pitfall_9_a_weight_too_large_for_its_type_is_refused():
    with pytest.raises(InputError, match="Neuron 0 has a weight beyond"):
        network_of("shape", AS_THEY_ARE, (Neuron("healthy", 0, (0, 40_000)),))


def test_pitfall_10_a_tie_goes_to_the_lowest_neuron_whichever_won_last():
    found = winners(MAP, (0, 100), (0, 50), (0, 0), (0, 50), (100, 100), (50, 50))
    assert [neuron for neuron, _ in found] == [1, 0, 0, 0, 18, 0]


def test_a_point_is_unknown_from_just_past_its_neurons_reach():
    assert winners(MAP, (-50, -50), (-50, -51)) == [(0, "zebra"), (0, "unknown")]


def test_pitfall_10_and_11_names_are_the_same_text_in_the_file_in_c_and_in_the_stream(tmp_path):
    assert set(LABELS) < set(MAP.classes)
    save_model(MAP, tmp_path / "map.json")
    assert load_model(tmp_path / "map.json").classes == MAP.classes

    chip = Chip(link_bare(library_sources(MAP), RV32, flags=["-Wall", "-Werror"]), RV32)
    for index, name in enumerate(MAP.classes):
        text = name.encode() + b"\0"
        assert chip.read(chip.call("mainsight_class_name", index), len(text)) == text

    board = load_board("native")
    with Emulator(board, build_image(board, MAP).path) as emulator, Link(emulator.port) as link:
        assert link.hello.classes == MAP.classes


def test_pitfall_12_class_numbers_do_not_depend_on_the_order_of_the_neurons():
    assert MAP.with_networks(network_of("shape", AS_THEY_ARE, NEURONS[::-1])).classes == MAP.classes
