"""`train` and `evaluate` take only the channel that is named."""

import numpy as np
import pytest

from tests.recordings.saved import mains, sound
from tests.tools import run, run_json


@pytest.fixture
def folder(tmp_path):
    """The labels are those of ch2, and ch1 swells in every file."""
    for label, steps in {"healthy": (), "sag": ((0.4, 0.6), (0.7, 1))}.items():
        (tmp_path / "data" / label).mkdir(parents=True)
        both = np.c_[mains(1.2, (0.3, 1.7), (0.9, 1)), mains(1.2, *steps)]
        sound(tmp_path / "data" / label / "a.wav", both)
    return tmp_path / "data"


def test_evaluate_scores_the_named_channel(folder):
    assert run_json("evaluate", folder)[0]["accuracy"] == 0.5
    assert run_json("evaluate", folder, "--channel", "ch2")[0]["accuracy"] == 1


def test_train_looks_for_the_named_channel(folder):
    done = run("train", folder, "--channel", "Va", "-o", folder / "model.json", exit_code=2)
    assert "no channel 'Va'" in done.stderr
