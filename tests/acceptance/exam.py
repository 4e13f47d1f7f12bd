"""Examines the sensor on signals that were written apart from its training set.

An answer is right only if it is exactly one event for each part of the signal.
`python -m tests.acceptance.exam` prints the scores.
"""

import sys
import warnings
from collections import Counter
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import soundfile
import soxr
from joblib import Parallel, delayed

import mainsight
from tests.acceptance import textbook_signals
from tests.acceptance.capture_signals import CAPTURE_KINDS, capture, phase_jump
from tests.acceptance.exam_signals import KINDS, adc_codes, disturb, healthy_supply, supply_from
from tests.acceptance.mixture_signals import MIXTURES, mixture, quiet_supply
from tests.acceptance.site_signals import SITES, Site, is_right

SINGLES = [(kind,) for kind in KINDS]
CAPTURES = [() if kind == "healthy" else (kind,) for kind in CAPTURE_KINDS]


def synthetic(rng, line_hz, seconds):
    return healthy_supply(rng, 256 * line_hz, line_hz, seconds)


def quiet(rng, line_hz, seconds):
    return quiet_supply(rng, line_hz, seconds, rng.uniform(36, 55))


@cache
def _recording(path):
    samples, rate = soundfile.read(path, frames=40_000)
    return soxr.resample(samples - samples.mean(), rate, 12_800)


def real(shared):
    """The shared healthy recordings, which are 50 Hz."""
    paths = sorted((shared / "recordings" / "healthy").glob("*.wav"))

    def supply(rng, line_hz, seconds):
        samples = _recording(paths[rng.integers(len(paths))])
        piece = samples[rng.integers(1000, 5000) :][: round(seconds * 12_800)]
        return supply_from(piece / (np.sqrt(2) * piece.std()), 12_800, line_hz)

    return supply


def with_noise(rng, supply, snr_db):
    if snr_db is None:
        return supply
    noise = rng.normal(0, 10 ** (-snr_db / 20) / np.sqrt(2), supply.samples.size)
    return replace(supply, samples=supply.samples - supply.noise + noise, noise=noise)


def demanding(rng, parts, line_hz, supply=synthetic, snr_db=None):
    case = disturb(rng, with_noise(rng, supply(rng, line_hz, 2.0), snr_db), *parts)
    return case.samples, case.text


def textbook(rng, parts, line_hz, snr_db=None):
    samples, *_, text = textbook_signals.case(rng, *parts, line_hz, snr_db)
    return samples, text


def mixed(rng, parts, line_hz, supply=quiet, snr_db=None):
    drawn = mixture(rng, with_noise(rng, supply(rng, line_hz, 2.5), snr_db), parts)
    return drawn.samples, drawn.text


def captured(rng, parts, line_hz):
    snr_db = rng.uniform(30, 55)
    return capture(rng, *parts or ["healthy"], line_hz, snr_db), f"{snr_db:.0f} dB"


def jumped(rng, parts, line_hz):
    samples, at_s, degrees = phase_jump(rng, synthetic(rng, line_hz, 2.0))
    return samples, f"{degrees:.1f} degrees at {at_s:.4f} s"


def found(rng, samples, line_hz, model=None):
    with warnings.catch_warnings(action="ignore"):
        codes = adc_codes(rng, samples)
        return mainsight.classify(
            codes, 256 * line_hz, nominal=1000 / np.sqrt(2), line_hz=line_hz, model=model
        )


def sit(draw, questions, line_hz, count, seed, model=None):
    """For each set of parts, how often each set of event types was the answer."""
    answers = {}
    for index, parts in enumerate(questions):
        given = answers[tuple(sorted(parts))] = Counter()
        for number in range(count):
            rng = np.random.default_rng([seed, line_hz, index, number])
            events = found(rng, draw(rng, parts, line_hz)[0], line_hz, model)
            given[tuple(sorted(event.type for event in events))] += 1
    return answers


def scores(answers):
    return {parts: given[parts] / given.total() for parts, given in answers.items()}


def score(answers):
    return np.mean(list(scores(answers).values()))


def visit(site, line_hz, count, seed):
    """The share of right answers at one of the unsteady sites."""
    right = 0
    for number in range(count):
        rng = np.random.default_rng([seed, line_hz, SITES.index(site), number])
        samples, allowed = site(Site(rng, line_hz))
        right += is_right([event.type for event in found(rng, samples, line_hz)], allowed)
    return right / count


def sittings(shared):
    """Each has a title, a generator, its questions and its line frequencies."""
    both = (50, 60)
    yield "Mixtures", mixed, MIXTURES, both
    yield "Mixtures at 30 dB", partial(mixed, snr_db=30), MIXTURES, both
    for name, draw in ("Textbook", textbook), ("Demanding", demanding):
        yield f"{name} shapes", draw, SINGLES, both
        for snr_db in 30, 25:
            yield f"{name} shapes at {snr_db} dB", partial(draw, snr_db=snr_db), SINGLES, both
    yield "Phase jumps", jumped, [("phase_jump",)], both
    yield "Captures of ten cycles", captured, CAPTURES, both
    if shared.is_dir():
        yield "Mixtures on real supplies", partial(mixed, supply=real(shared)), MIXTURES, (50,)
        yield "Demanding shapes on those", partial(demanding, supply=real(shared)), SINGLES, (50,)


def summary(title, draw, questions, hz, count):
    marks = scores(sit(draw, questions, hz, count, seed=3))
    weakest, mean = min(marks, key=marks.get), np.mean(list(marks.values()))
    return f"{title}, {hz} Hz: {mean:.2%}; {' + '.join(weakest)} {marks[weakest]:.1%}"


def site_summary(site, count):
    shares = ", ".join(f"{visit(site, hz, count, seed=3):.1%} at {hz} Hz" for hz in (50, 60))
    return f"{site.__name__.replace('_', ' ').capitalize()}: {shares}"


if __name__ == "__main__":
    from tests.acceptance.exam import (
        site_summary,
        sittings,
        summary,
    )  # as the workers will find them

    signals = int(sys.argv[1]) if sys.argv[1:] else 2700
    jobs = [
        delayed(summary)(title, draw, questions, hz, signals // max(len(questions), 5))
        for title, draw, questions, frequencies in sittings(Path("../shared"))
        for hz in frequencies
    ]
    jobs += [delayed(site_summary)(site, signals // 9) for site in SITES]
    for line in Parallel(n_jobs=-1, return_as="generator")(jobs):
        print(line, flush=True)
