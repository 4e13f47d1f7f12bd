"""Draws what training did."""

from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from mainsight.errors import InputError
from mainsight.learning.som import Map
from mainsight.plots.networks import feature_space, u_matrix
from mainsight.training.fit import Fit

KURTOSIS_AXES = ("Kurtosis maximum", "Kurtosis minimum")
_MOST_POINTS = 4000


def plot_features(fit: Fit) -> Figure:
    """The paper's two features as they are; more features along their two main axes."""
    main = fit.main
    points, layer, axis_names = main.points, main.layer, KURTOSIS_AXES
    if points.shape[1] > 2:
        plane = np.linalg.eigh(np.cov(points.T))[1][:, :-3:-1]
        points = points @ plane
        layer = replace(layer, initial=layer.initial @ plane, final=layer.final @ plane)
        axis_names = ("First principal component", "Second principal component")
    names, labels = np.unique(main.labels, return_inverse=True)
    shown = slice(None, None, 1 + len(points) // _MOST_POINTS)
    layers = {
        f"{len(layer.final)} {main.network.group} neurons among {len(points):,} examples": layer
    }
    return feature_space(points[shown], labels[shown], names.tolist(), layers, axis_names)


def plot_map(fit: Fit) -> Figure:
    """The U-matrix of a fit by `Method.SOM`."""
    main = fit.main
    if not isinstance(main.layer, Map):
        raise InputError("Only a self-organising map has a U-matrix. Train with --method som.")
    return u_matrix(main.layer, main.points)
