"""What each feature adds. `python -m tests.acceptance.ablation` retrains without each in turn."""

import numpy as np

from mainsight.model.design import Design
from mainsight.model.features import FEATURES, PAPER_FEATURES
from mainsight.sensor.host import Sensor
from mainsight.training.builtin import NEURONS
from mainsight.training.fit import Recipe, fit_model
from mainsight.training.measure import Examples, untrained_model
from mainsight.training.synthetic import synthetic_examples


def print_errors(blank, examples):
    """The last fifth of the signals is held out, and classified by the generated C."""
    split = len(examples.labels) * 4 // 5
    known = Examples(examples.features[:split], examples.labels[:split])
    choices = {"all": list(FEATURES), "only the paper's": PAPER_FEATURES}
    choices |= {f"no {name}": [f for f in FEATURES if f != name] for name in FEATURES}
    for title, features in choices.items():
        fit = fit_model(blank, known, Recipe(), NEURONS, features=features, weights=np.ones(split))
        labels = Sensor(fit.model).probe_classifier(examples.features[split:])[:, -1]
        wrong = np.array(fit.model.classes)[labels] != examples.labels[split:]
        print(f"{title}: {wrong.mean():.2%} of windows wrong", flush=True)


if __name__ == "__main__":
    model = untrained_model(Design())
    print_errors(model, synthetic_examples(model, seed=0))
