"""What each kind of feature adds. `python -m tests.acceptance.ablation` retrains without it.

The models sit the examination's mixtures and demanding shapes, in fixed point.
"""

import tempfile
from functools import partial
from pathlib import Path

from mainsight.model.design import Design
from mainsight.model.file import save_model
from mainsight.training.builtin import INPUTS, fit_groups
from mainsight.training.fit import Recipe
from mainsight.training.measure import Meter, untrained_model
from mainsight.training.synthetic import synthetic_examples
from tests.acceptance.exam import MIXTURES, SINGLES, demanding, mixed, score, sit

LEFT_OUT = {
    "nothing": (),
    "the biquads": ("filtered_", "residual_"),
    "the third cumulant": ("_skewness",),
    "the fourth cumulant": ("_kurtosis",),
    "the third and fourth": ("_skewness", "_kurtosis"),
}
SITTINGS = {
    "mixtures": (mixed, MIXTURES),
    "single shapes": (demanding, SINGLES),
    "those at 25 dB": (partial(demanding, snr_db=25), SINGLES),
}


def print_scores(path):
    meter = Meter(untrained_model(Design()), blank=True)
    examples = synthetic_examples(meter, seed=0)
    for title, words in LEFT_OUT.items():
        inputs = {
            group: tuple(name for name in names if not any(word in name for word in words))
            for group, names in INPUTS.items()
        }
        save_model(fit_groups(meter.model, examples, Recipe(), inputs=inputs).model, path)
        marks = [
            f"{name} {score(sit(draw, questions, 50, 1350 // len(questions), 2, path)):.1%}"
            for name, (draw, questions) in SITTINGS.items()
        ]
        print(f"Without {title}: {', '.join(marks)}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print_scores(Path(folder, "model.json"))
