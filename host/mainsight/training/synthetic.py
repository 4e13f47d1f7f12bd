"""The built-in training set: synthetic scenes, and the verdicts in them that have a clear label."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from mainsight.interrupts import ignoring_interrupts
from mainsight.model.features import OCTAVE
from mainsight.model.model import Model
from mainsight.model.network import GROUPS, Group
from mainsight.model.sizes import SHAPE_CYCLES, sizes_of
from mainsight.progress import Progress, silent
from mainsight.sensor.host import library_of
from mainsight.signals.adc import draw_codes
from mainsight.signals.scenes.draw import draw_recording
from mainsight.signals.scenes.scene import Truth
from mainsight.training.measure import Examples, Labels, Meter, Verdicts

SIGNALS = 48_000
_BATCH = 250
_KEPT = {"level": 2, "transient": 8, "shape": 3, "modulation": 3}
"""Verdicts of one scene and label. More would only repeat each other."""
_LABEL = "U12"


def synthetic_examples(
    meter: Meter, seed: int, signals: int = SIGNALS, progress: Progress = silent
) -> dict[Group, Examples]:
    """The result depends on the seed alone, not on how many cores share the work."""
    from joblib import Parallel, delayed

    batches = [range(first, min(first + _BATCH, signals)) for first in range(0, signals, _BATCH)]
    library_of(meter.model)  # built once, before the workers ask for it
    workers = Parallel(n_jobs=-1 if len(batches) > 4 else 1, return_as="generator")
    with ignoring_interrupts():
        measured = workers(delayed(_measure)(meter, seed, batch) for batch in batches)
    parts = []
    for part in measured:
        parts.append(part)
        progress(len(parts) / len(batches))
    return by_group(parts)


def by_group(parts: Sequence[dict[Group, Examples]]) -> dict[Group, Examples]:
    return {group: Examples.joined([part[group] for part in parts]) for group in GROUPS}


def level_types(examples: Examples) -> Labels:
    """What the standard thresholds call each window that has a level event in it."""
    lowest, highest = 1.25 * 2 ** (examples.columns(["lowest", "highest"]).T / OCTAVE) - 0.25
    return np.select([lowest < 0.1, 1 - lowest > highest - 1], ["interruption", "sag"], "swell")


def _measure(meter: Meter, seed: int, numbers: range) -> dict[Group, Examples]:
    model, parts = meter.model, []
    for number in numbers:
        rng = np.random.default_rng([seed, number])
        samples, truths = draw_recording(rng, model.rate_hz, model.line_hz)
        codes = draw_codes(rng, samples, model.adc_bits)
        verdicts = meter.verdicts([codes], sizes_of(model.design).nominal_level)
        # With a generator each, a change to one group leaves the examples of the others alone.
        parts.append(
            {
                group: _thinned(own, found, _labels(model, group, found, truths), _KEPT[group])
                for (group, found), own in zip(
                    verdicts.items(), rng.spawn(len(GROUPS)), strict=True
                )
            }
        )
    return by_group(parts)


def _thinned(rng: Generator, verdicts: Verdicts, labels: Labels, most: int) -> Examples:
    counts, kept = {"": most}, []
    for row in rng.permutation(len(labels)).tolist():
        label = str(labels[row])
        counts[label] = counts.get(label, 0) + 1
        if counts[label] <= most:
            kept.append(row)
    return Examples(verdicts.features[kept], labels[kept])


def _labels(model: Model, group: Group, verdicts: Verdicts, truths: list[Truth]) -> Labels:
    """Empty where the verdict cannot be held to an answer."""
    cycle_s = 1 / model.line_hz
    if group == "level":
        return level_types(verdicts).astype(_LABEL)
    if group == "transient":
        return _of_transients(verdicts, truths, cycle_s)
    # The steady wave is itself a median of three cycles, and a verdict lags its half cycles.
    cycles = SHAPE_CYCLES + 0.5 if group == "shape" else model.design.window_frames + 0.5
    last_s = verdicts.time_s - cycle_s * (group == "shape")
    first_s = last_s - cycles * cycle_s
    labels = np.full(len(verdicts), "healthy", _LABEL)
    for truth in (truth for truth in truths if truth.group == group):
        seen_s = np.minimum(last_s, truth.end_s) - np.maximum(first_s, truth.start_s)
        labels[seen_s > 0] = ""
        labels[seen_s > (truth.view_s if group == "modulation" else 4 * cycle_s)] = truth.label
    # The first windows begin with copies of the warm-up's last cycle, which do not flutter.
    if group == "modulation":
        labels[
            (first_s < (model.design.window_frames / 2 - 2.5) * cycle_s) & (labels != "healthy")
        ] = ""
    return labels


def _of_transients(verdicts: Verdicts, truths: list[Truth], cycle_s: float) -> Labels:
    """Each transient names the strongest burst at its start, if nothing else happens there."""
    time_s, labels = verdicts.time_s, np.full(len(verdicts), "healthy", _LABEL)
    own = [truth for truth in truths if truth.group == "transient"]
    own = [replace(truth, start_s=truth.start_s - 0.7 * cycle_s) for truth in own]
    for truth in own:
        labels[(time_s > truth.start_s) & (time_s < truth.end_s + 1.2 * cycle_s)] = ""
    for truth in own:
        if truth.repeats:
            inside = (time_s > truth.start_s) & (time_s < truth.end_s)
            strong = verdicts.size_pu > 0.6 * verdicts.size_pu[inside].max(initial=0)
            labels[inside & strong] = truth.label
            continue
        edges_s = [
            t
            for other in truths
            for t in (other.start_s, other.end_s)
            if other.end_s != truth.end_s
        ]
        doubted = any(
            not o.label and o.start_s < truth.end_s and truth.start_s < o.end_s for o in own
        )
        near = np.flatnonzero((time_s > truth.start_s) & (time_s < truth.start_s + 1.7 * cycle_s))
        alone = all(abs(t - truth.start_s - 0.7 * cycle_s) > 2 * cycle_s for t in edges_s)
        if near.size and alone and not doubted:
            labels[near[verdicts.strength[near].argmax()]] = truth.label
    # A jump that the tracker could not measure, such as one in a dropout, would teach nothing true.
    labels[(labels == "phase_jump") & (verdicts.columns(["jump"])[:, 0] < 1.25 * OCTAVE)] = ""
    return labels
