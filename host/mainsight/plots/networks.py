"""A network among its points, and a self-organising map's U-matrix."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection

from mainsight.arrays import Floats
from mainsight.learning.competitive import Layer
from mainsight.learning.neurons import Integers, winners
from mainsight.learning.som import Map
from mainsight.plots.style import COLOURS, FAINT, INK, MARKERS, WIDTH_IN, Figure, styled


@styled()
def feature_space(
    points: Floats,
    labels: Integers,
    names: Sequence[str],
    layers: Mapping[str, Layer],
    axis_names: tuple[str, str],
    borders: Sequence[float] = (),
) -> Figure:
    """A panel for each titled layer, in the first two features. `borders` are vertical lines."""
    figure = Figure((WIDTH_IN, max(4.5, 0.9 + 2.3 * len(layers))))
    panels = figure.subplots(len(layers), sharex=True, sharey=True, squeeze=False)[:, 0]
    for axes, (title, layer) in zip(panels, layers.items(), strict=True):
        for label, (name, colour, marker) in enumerate(zip(names, cycle(COLOURS), cycle(MARKERS))):
            x, y = points[labels == label, :2].T
            axes.plot(x, y, marker, color=colour, markersize=4, alpha=0.7, mew=0, label=name)
        for border in borders:
            axes.axvline(border, color=FAINT, linestyle=":", zorder=0)
        _draw_neurons(axes, layer)
        axes.set(title=title, ylabel=axis_names[1])
    panels[-1].set_xlabel(axis_names[0])
    # Naming the entries keeps a label that starts with an underscore, which Matplotlib would drop.
    shown = [*panels[0].lines[: len(names)], *panels[0].lines[-2:]]
    entries = [*names, "initial neuron", "final neuron"]
    figure.legend(shown, entries, loc="outside lower center", ncols=min(4, len(entries)))
    return figure


def _draw_neurons(axes: Axes, layer: Layer) -> None:
    if isinstance(layer, Map):
        for pair in np.argwhere(np.triu(layer.adjacent)):
            axes.plot(*layer.final[pair, :2].T, color=INK, linewidth=0.5)
    size = 9 if len(layer.final) <= 16 else 5
    axes.plot(*layer.initial[:, :2].T, "x", color=INK, markersize=size * 2 / 3, mew=size / 9)
    axes.plot(
        *layer.final[:, :2].T, "o", color=INK, markersize=size, fillstyle="none", mew=size / 6
    )


@styled()
def u_matrix(som: Map, points: Floats) -> Figure:
    """Each neuron's distance to its neighbours, with the number of points that it wins."""
    figure = Figure((WIDTH_IN, 4.2))
    axes = figure.subplots()
    cells = EllipseCollection(
        0.96, 0.96, 0, units="xy", offsets=som.positions, offset_transform=axes.transData
    )
    heights = som.u_matrix()
    cells.set(array=heights, clim=(0, heights.max()), cmap="Blues", edgecolor=FAINT, linewidth=0.5)
    axes.add_collection(cells)
    wins = np.bincount(winners(points, som.final), minlength=len(som.final))
    for (x, y), count, height in zip(som.positions, wins, heights, strict=True):
        colour = "white" if height > 0.6 * heights.max() else INK
        axes.text(x, y, str(count or ""), color=colour, ha="center", va="center")
    (left, low), (right, high) = som.positions.min(axis=0) - 0.6, som.positions.max(axis=0) + 0.6
    title = "U-matrix, with the number of points that each neuron wins"
    axes.set(xlim=(left, right), ylim=(low, high), aspect="equal", title=title)
    axes.set_axis_off()
    figure.colorbar(cells, label="Mean distance to neighbours", shrink=0.8)
    return figure
