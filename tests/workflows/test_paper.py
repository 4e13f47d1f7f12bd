import json

import numpy as np
import pytest
from scipy import signal

import mainsight
from mainsight.errors import InputError
from mainsight.model.design import Design
from mainsight.model.file import load_model
from mainsight.sensor.host import Sensor
from mainsight.sensor.results import WINDOW_FIELDS
from mainsight.signals.adc import ideal_codes
from mainsight.signals.paper import class_names, four_noises, paper_signals
from mainsight.signals.tour import tour
from mainsight.training.fit import Recipe
from mainsight.workflows.cases import unlabelled_cases
from mainsight.workflows.paper import (
    EXPERIMENTS,
    recorded_signals,
    run_experiments,
)
from mainsight.workflows.train import train_builtin
from tests.labelled import in_process, write

LEVEL = round(256_000 / np.sqrt(2))
REFINED = EXPERIMENTS[-1:]


def test_figure_2s_noises_give_their_theoretical_cumulants():
    noises = four_noises(np.random.default_rng(0), 2_000_000).values()
    found = [mainsight.cumulant(samples, 0, 0, 0) for samples, _ in noises]
    assert found == pytest.approx([0, -1.2, 6, 12], rel=0.03, abs=0.02)
    assert [theory for _, theory in noises] == [0, -1.2, 6, 12]


@pytest.mark.parametrize("seeds", [2, pytest.param(10, marks=pytest.mark.soak)])
def test_the_refined_model_in_c_puts_unseen_signals_in_their_interval(seeds):
    signals, _ = paper_signals(np.random.default_rng(99), 12_800, 50, 400)
    codes = ideal_codes(signals)
    residuals = signal.sosfilt(
        signal.butter(5, 150, "high", fs=12_800, output="sos"), codes - 2048.0
    )
    maxima = [mainsight.sliding_cumulant(x[1280 - 49 :], 4, 50).max() for x in residuals]
    expected = np.array(class_names())[np.digitize(maxima, [7, 12, 20])]
    shares = []
    for seed in range(seeds):
        model = train_builtin(Design(), Recipe(seed=seed, paper=True)).model
        windows = np.vstack([Sensor(model, LEVEL).process(x, finish=True).windows for x in codes])
        labels = np.array(model.classes)[windows[:, WINDOW_FIELDS.index("label")]]
        shares.append(np.mean(labels == expected))
    print(f"mean {np.mean(shares):.1%}, lowest {min(shares):.1%}")
    assert min(shares) >= 0.95


def test_the_refined_model_holds_on_real_recordings(shared):
    cases = unlabelled_cases([shared / "recordings" / "distribution"])
    signals = recorded_signals(cases, Design(), seed=0)
    assert run_experiments(signals, Design(), 0, REFINED)[0].accuracy >= 0.95


def test_one_command_draws_every_figure_and_saves_every_network(tmp_path, capsys):
    in_process("paper", "-o", tmp_path, "--json")
    records = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    models = [load_model(tmp_path / f"{record['network']}.json") for record in records]
    assert [len(model.network("shape").neurons) for model in models] == [4, 4, 6, 6, 6, 8]
    assert all(record["taught"] == 90 and record["accuracy"] > 0.6 for record in records)
    for name in "figure1", "figure2", "figure3", "figure4", "refined", "u-matrix":
        assert (tmp_path / f"{name}.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(InputError, match="--force"):
        in_process("paper", "-o", tmp_path)


def test_a_single_recording_is_drawn_around_its_highest_kurtosis(tmp_path):
    path = write(tmp_path / "a.wav", tour(12_800, 50, ("harmonics", "impulsive")))
    signals = recorded_signals(unlabelled_cases([path]), Design(), seed=0)
    times_s, residual = signals.example.axes[1].lines[0].get_data()
    assert times_s[np.abs(residual).argmax()] == pytest.approx(1.005, abs=0.001)
    assert run_experiments(signals, Design(), seed=0) == []
