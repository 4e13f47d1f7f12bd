"""Cumulants along a recording, and against lag."""

from collections.abc import Mapping

import numpy as np

from mainsight.arrays import Floats
from mainsight.plots.style import COLOURS, FAINT, WIDTH_IN, Figure, printable, styled
from mainsight.reference.cumulants import cumulant, sliding_cumulant


@styled()
def sliding_cumulants(
    samples: Floats,
    residual: Floats,
    rate_hz: float,
    window: int,
    title: str,
    start_s: float = 0,
    floor: float = 0,
) -> Figure:
    """A per-unit wave and its residual, then each window's cumulants at the window's middle.

    Where the residual's RMS is under `floor`, the normalised ones show only rounding, so are blank.
    """
    figure = Figure((WIDTH_IN, 7))
    times_s = start_s + np.arange(len(samples)) / rate_hz
    variance = sliding_cumulant(residual, 2, window, normalised=False)
    skewness, kurtosis = (
        np.where(variance < floor**2, np.nan, sliding_cumulant(residual, order, window))
        for order in (3, 4)
    )
    rows = [
        (printable(title), "pu", samples),
        ("Residual after the high-pass filter", "pu", residual),
        ("Second order: variance", "pu²", variance),
        ("Third order, normalised: skewness", "", skewness),
        ("Fourth order, normalised: kurtosis", "", kurtosis),
    ]
    panels = figure.subplots(len(rows), sharex=True)
    for axes, (name, unit, values) in zip(panels, rows, strict=True):
        delay_s = (len(samples) - len(values)) / 2 / rate_hz
        axes.plot(times_s[: len(values)] + delay_s, values, color=COLOURS[0])
        note = " (blank under the variance floor)" if np.isnan(values).any() else ""
        axes.set(title=name + note, ylabel=unit, xmargin=0)
    panels[-1].set_xlabel("Time (s)")
    figure.align_ylabels()
    return figure


@styled()
def lagged_cumulants(noises: Mapping[str, tuple[Floats, float]], reach: int = 20) -> Figure:
    """C4(lag, 0, 0) of each named signal, beside the value that theory gives it at lag 0."""
    figure = Figure((WIDTH_IN, 0.4 + 1.3 * len(noises)))
    lags = range(-reach, reach + 1)
    panels = figure.subplots(len(noises), sharex=True, squeeze=False)[:, 0]
    for axes, (name, (samples, theory)) in zip(panels, noises.items(), strict=True):
        values = [cumulant(samples, lag, 0, 0) for lag in lags]
        axes.axhline(theory, color=FAINT, linestyle=":")
        axes.plot(lags, values, ".-", color=COLOURS[0])
        axes.set_title(f"{name}: {values[reach]:.3g} at lag 0, {theory:g} in theory")
        axes.set_ylabel("C₄(τ, 0, 0)")
    panels[-1].set_xlabel("Lag τ (samples)")
    figure.align_ylabels()
    return figure
