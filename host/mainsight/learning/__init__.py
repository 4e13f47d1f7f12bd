"""Competitive layers, self-organising maps and supervised refinement."""

from mainsight.learning.competitive import Layer, train_competitive
from mainsight.learning.lvq import Classifier, train_lvq
from mainsight.learning.neurons import quantisation_error, winners
from mainsight.learning.som import Map, train_som

__all__ = [
    "Classifier",
    "Layer",
    "Map",
    "quantisation_error",
    "train_competitive",
    "train_lvq",
    "train_som",
    "winners",
]
