"""The report's pictures, as SVG. Call them inside `styled()`.

Crowded layers become pixels, so that a picture's size does not grow with the events.
"""

import base64
import io
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from dateutil import tz
from matplotlib import dates, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator

from mainsight.arrays import Floats
from mainsight.plots.style import COLOURS, FAINT, INK, WIDTH_IN
from mainsight.reporting.disturbances import OUTSIDE, RMS_KINDS, Disturbance
from mainsight.reporting.site import Site, Wave
from mainsight.reporting.standards import CURVES, Curve, Steps

Style = dict[str, Any]

_BLUE, _ORANGE, _, _RED = COLOURS[:4]
_KINDS = {"dip": _BLUE, "interruption": _RED, "swell": _ORANGE, "other": "#aab2bd"}
_WATCHED, _UNWATCHED = "#8fd0b8", "#4a4f57"
_CROWD = 500  # marks in a layer, from which it is drawn as pixels
_BINS = 120
_MOST_NAMES = 8
_DAY_S = 86_400
_LEGEND: Style = {"loc": "lower right", "bbox_to_anchor": (1, 0.98), "borderaxespad": 0, "ncols": 4}
_SMALL: Style = {"fontsize": 8, "handlelength": 1.2, "columnspacing": 1.2, "handletextpad": 0.5}


def timeline(site: Site, disturbances: Sequence[Disturbance]) -> str:
    """How many disturbances began when, over when each sensor was watching."""
    heights = [1.0, min(0.24 * len(site.gaps), 5)] if disturbances else [0.3 * len(site.gaps)]
    figure = Figure((WIDTH_IN, sum(heights) + 0.5 * len(heights) + 0.2))
    axes = figure.subplots(len(heights), sharex=True, height_ratios=heights, squeeze=False)[:, 0]
    if disturbances:
        _histogram(axes[0], site, disturbances)
    lanes, least = axes[-1], (site.end - site.start) / 700
    crowded = sum(map(len, site.gaps.values())) > _CROWD
    for row, gaps in enumerate(site.gaps.values()):
        whole = [(site.start, site.end - site.start)]
        # Even a moment is drawn wide enough to see.
        holes = [(min(g.start, site.end - least), max(g.end - g.start, least)) for g in gaps]
        for spans, colour in (whole, _WATCHED), (holes, _UNWATCHED):
            bars = _axis_units(site, np.array(spans).reshape(-1, 2)).tolist()
            lanes.broken_barh(bars, (row - 0.4, 0.8), facecolors=colour, rasterized=crowded)
    lanes.set_yticks(range(len(site.gaps)), list(site.gaps) if site.dated else [""])
    lanes.set_ylim(len(site.gaps) - 0.5, -0.5)
    lanes.tick_params(axis="y", length=0, labelsize=7)
    lanes.spines["left"].set_visible(False)
    keys = [Patch(color=_WATCHED, label="watching"), Patch(color=_UNWATCHED, label="not watching")]
    lanes.legend(handles=keys, **_LEGEND, **_SMALL)
    lanes.set_title("Coverage")
    _time_axis(lanes, site)
    return _image(figure)


def _histogram(axes: Axes, site: Site, disturbances: Sequence[Disturbance]) -> None:
    times: dict[str, list[float]] = {kind: [] for kind in _KINDS}
    for one in disturbances:
        times[one.kind if one.kind in RMS_KINDS else "other"].append(one.at)
    edges, below = np.linspace(site.start, site.end, _BINS + 1), np.zeros(_BINS)
    for kind, found in times.items():
        if found:
            above = below + np.histogram(np.clip(found, site.start, site.end), edges)[0]
            style: Style = {"color": _KINDS[kind], "label": kind, "linewidth": 0}
            axes.stairs(above, _axis_units(site, edges), baseline=below, fill=True, **style)
            below = above
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    axes.set_title("Disturbances")
    axes.legend(**_LEGEND, **_SMALL)


def trends(site: Site) -> str:
    """A line for each mean, in a band from lowest to highest. Lines break at gaps."""
    figure = Figure((WIDTH_IN, 3.9))
    panels = figure.subplots(3, sharex=True, height_ratios=[3, 2, 2])
    voltage, frequency, distortion = panels
    crowded = sum(map(len, site.trends.values())) > 6 * _CROWD
    means: list[float] = []
    for index, (name, listed) in enumerate(site.trends.items()):
        rows = np.array(listed, float)
        apart = np.abs(rows[1:, 0] - rows[:-1, 1])
        ends = np.flatnonzero(apart > (rows[:-1, 1] - rows[:-1, 0]) / 2) + 1
        times = np.insert(_axis_units(site, rows[:, :2]).ravel(), 2 * ends, np.nan)
        values = np.insert(rows[:, 2:].repeat(2, axis=0), 2 * ends, np.nan, axis=0).T
        values = values.reshape(3, 3, -1) * np.reshape([100, 1, 100], (3, 1, 1))
        style = {"color": COLOURS[index % len(COLOURS)], "rasterized": crowded}
        for axes, (mean, lowest, highest) in zip(panels, values, strict=True):
            axes.fill_between(times, lowest, highest, alpha=0.2, linewidth=0, **style)
            axes.plot(times, mean, label=name, linewidth=0.9, solid_capstyle="round", **style)
        means += values[0, 0][np.isfinite(values[0, 0])].tolist()
    for limit in 90, 110:
        voltage.axhline(limit, color=FAINT, linestyle="--", linewidth=0.7)
    voltage.set_ylim(min([88, *means]) - 2, max([112, *means]) + 2)
    voltage.set_title("Voltage, % of nominal" + ": not known without calibration" * (not means))
    if len(site.trends) <= _MOST_NAMES:
        voltage.legend(frequency.lines, list(site.trends), **_LEGEND, **_SMALL)
    lowest_hz, highest_hz = frequency.get_ylim()
    frequency.set(title="Frequency, Hz", ylim=(lowest_hz - 0.03, highest_hz + 0.03))
    frequency.ticklabel_format(axis="y", useOffset=False)
    distortion.set(title="Distortion, % of the fundamental", ylim=(0, None))
    _time_axis(distortion, site)
    return _image(figure)


def curve_chart(curve: Curve, disturbances: Sequence[Disturbance]) -> str:
    index = CURVES.index(curve)
    judged = [one for one in disturbances if one.verdicts[index]]
    shortest_s = 0.005
    longest_s = max(100, 1.5 * max((one.duration_s for one in judged), default=0))
    top = max([150 if curve.upper else 100, *(100 * d.worst.magnitude_pu + 8 for d in judged)])
    figure = Figure((WIDTH_IN / 2, 2.9))
    axes = figure.subplots()
    for steps, beyond in (curve.lower, -4), (curve.upper, top):
        if steps:
            corners = _corners(steps, longest_s)
            axes.fill_between(*corners, beyond, color="#fbe9df", linewidth=0)
            axes.plot(*corners, color=INK, linewidth=1.1, zorder=3)
    marks: dict[str, tuple[tuple[str, ...], Style]] = {
        "inside": (("inside",), {"marker": "o", "color": _BLUE}),
        "outside": (OUTSIDE, {"marker": "D", "color": _RED}),
        "undecided": (("undecided",), {"marker": ">", "color": "#555555"}),
    }
    size = float(np.clip(6 - np.log10(len(judged) + 1) * 1.1, 1.2, 4.5))
    look: Style = {"markersize": size, "markeredgewidth": 0, "alpha": 0.8, "linestyle": ""}
    for name, (verdicts, style) in marks.items():
        if chosen := [one for one in judged if one.verdicts[index] in verdicts]:
            points = [(max(d.duration_s, shortest_s), 100 * d.worst.magnitude_pu) for d in chosen]
            crowded = len(chosen) > _CROWD
            axes.plot(*np.array(points).T, label=name, rasterized=crowded, **look, **style)
    axes.set(xscale="log", xlim=(shortest_s, longest_s), ylim=(-4, top), title=curve.name)
    axes.set(xlabel="Duration, s", ylabel="Voltage, % of nominal")
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.minorticks_off()
    axes.grid(color="#0000000f")
    if judged:
        tight: Style = _SMALL | {"handletextpad": 0.1, "columnspacing": 0.5}
        axes.legend(markerscale=4.5 / size, **_LEGEND, **tight)
    return _image(figure)


def _corners(steps: Steps, longest_s: float) -> tuple[Floats, Floats]:
    until_s, limits_pu = np.array(steps).T
    durations_s = np.minimum([1e-3, *until_s], longest_s).repeat(2)[1:-1]
    return durations_s, 100 * limits_pu.repeat(2)


def waveform(site: Site, disturbance: Disturbance) -> str | None:
    """Every phase that took part; a long one by its two edges. None if it has no samples."""
    length_s = disturbance.duration_s
    # A change of size shows over many cycles, and a change of shape only in a close-up.
    is_slow = disturbance.is_rms or disturbance.kind in ("flicker", "frequency")
    margin_s, inner_s = (0.05, 0.12) if is_slow else (0.012, 0.035)
    views = [(-margin_s, length_s + margin_s)]
    if length_s > 3.4 * inner_s:
        views = [(-margin_s, inner_s), (length_s - inner_s, length_s + margin_s)]
    channels = sorted({part.channel for part in disturbance.parts})
    panels = [(view, waves) for view in views if (waves := _waves(site, disturbance, *view))]
    if not panels:
        return None
    figure = Figure((WIDTH_IN / 2, 1.6))
    grid = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    unit, scale = ("s", 1) if len(views) > 1 else ("ms", 1000)
    crowded = sum(wave.times_s.size for _, waves in panels for _, wave in waves) > 10 * _CROWD
    lines = {}
    for axes, ((first_s, last_s), waves) in zip(grid, panels, strict=True):
        axes.axvspan(0, scale * length_s, color="#f2c230", alpha=0.12, linewidth=0)
        for level in -100, 100:
            axes.axhline(level, color=FAINT, linestyle="--", linewidth=0.5)
        for channel, (times_s, voltage_pu) in waves:
            colour = COLOURS[_colour_index(channel, channels) % len(COLOURS)]
            (lines[channel],) = axes.plot(
                scale * times_s, 100 * voltage_pu, color=colour, linewidth=0.7, rasterized=crowded
            )
        axes.set_xlim(scale * first_s, scale * last_s)
        axes.xaxis.set_major_locator(MaxNLocator(6 // len(panels), prune="both"))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{round(x, 3):.10g} {unit}"))
        axes.tick_params(labelsize=7)
    grid[0].set_ylabel("% of nominal peak", fontsize=7)
    names = sorted(lines)
    figure.legend([lines[n] for n in names], names, loc="outside upper right", ncols=3, **_SMALL)
    return _image(figure)


def _colour_index(channel: str, channels: list[str]) -> int:
    """A board's phases keep their colours from one picture to the next."""
    phases = ["L1", "L2", "L3"]
    return (phases if set(channels) <= set(phases) else channels).index(channel)


def _waves(
    site: Site, disturbance: Disturbance, first_s: float, last_s: float
) -> list[tuple[str, Wave]]:
    """Between two times from the disturbance's start, from each phase's event nearest to them."""
    began_s, nearest = disturbance.parts[0].start_s, {}
    for part in disturbance.parts:
        if part.channel not in nearest or (first_s > 0 and part.start_s - began_s < last_s):
            nearest[part.channel] = part
    found = []
    for channel, part in nearest.items():
        late_s = part.start_s - began_s
        for times_s, voltage_pu in site.waves(part, first_s - late_s, last_s - late_s):
            shown = (times_s + late_s >= first_s) & (times_s + late_s <= last_s)
            found.append((channel, Wave(times_s[shown] + late_s, voltage_pu[shown])))
    return found


def _axis_units(site: Site, seconds: Floats) -> Floats:
    """Matplotlib counts dates in days since 1970."""
    return seconds / _DAY_S if site.dated else seconds


def _time_axis(axes: Axes, site: Site) -> None:
    axes.set_xlim(*_axis_units(site, np.array([site.start, site.end])))
    if site.dated:
        zone = tz.tzlocal()
        locator = dates.AutoDateLocator(zone, 4, 10)  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_locator(locator)
        formats = ["%Y", "%b", "%d %b", "%H:%M", "%H:%M", "%H:%M:%S"]
        formatter = dates.ConciseDateFormatter(locator, zone, formats)  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_formatter(formatter)
    else:
        axes.set_xlabel("Seconds" + ", with the recordings end to end" * (len(site.sources) > 1))


def _image(figure: Figure) -> str:
    """As an address for an <img>, inside which nothing can run."""
    image = io.BytesIO()
    with rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the browser draws the text, in its own fonts
        figure.savefig(image, format="svg", dpi=220, metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"
