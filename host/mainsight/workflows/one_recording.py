"""The events, windows or picture of one array or file, each in one call."""

import warnings
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from mainsight.arguments import Names, StrPath
from mainsight.errors import InputError
from mainsight.model.model import Model
from mainsight.model.thresholds import STANDARD, Thresholds
from mainsight.recordings.reader import read
from mainsight.recordings.recording import Recording, check_rate, from_array
from mainsight.recordings.survey import OnlyHumError
from mainsight.sensor.results import Event, Window
from mainsight.tables import Table
from mainsight.workflows.classify import Analysis, Settings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Samples = ArrayLike | StrPath | Recording


def classify(
    samples: Samples,
    rate: float | None = None,
    *,
    model: Model | StrPath | None = None,
    channel: Names = (),
    nominal: float | None = None,
    line_hz: int | None = None,
    thresholds: Thresholds = STANDARD,
) -> Table[Event]:
    """The events in a file, or in a voltage sampled at `rate` a second, in order of time.

    A matrix or DataFrame holds one phase a column. `nominal` is the nominal RMS in the samples' own
    unit. It and the line frequency are estimated if they are left out. NaN marks a missing sample:
    a warning says where, and the samples on either side are judged apart.
    """
    settings = Settings.of(model, channel, nominal, line_hz, thresholds)
    try:
        return Table(Event, _analyse(samples, rate, settings).events())
    except OnlyHumError as error:
        warnings.warn(str(error), stacklevel=2)
        return Table(Event, [])


def windows(
    samples: Samples,
    rate: float | None = None,
    *,
    model: Model | StrPath | None = None,
    channel: Names = (),
    nominal: float | None = None,
    line_hz: int | None = None,
    thresholds: Thresholds = STANDARD,
) -> Table[Window]:
    """The classes, measurements and features of every 0.2 s, one channel after another."""
    analysis = _analyse(samples, rate, Settings.of(model, channel, nominal, line_hz, thresholds))
    return Table(Window, analysis.windows(), analysis.model.features)


def plot(
    samples: Samples,
    rate: float | None = None,
    *,
    model: Model | StrPath | None = None,
    channel: Names = (),
    nominal: float | None = None,
    line_hz: int | None = None,
    thresholds: Thresholds = STANDARD,
) -> "Figure":
    """Each channel's waveform and Urms(1/2), with its events marked."""
    from mainsight.workflows.plot_events import figure_of

    analysis = _analyse(samples, rate, Settings.of(model, channel, nominal, line_hz, thresholds))
    return figure_of(analysis, analysis.events())


def as_recording(samples: Samples, rate: float | None) -> Recording:
    if isinstance(samples, str | PathLike):
        return read(samples, rate)
    if isinstance(samples, Recording):
        check_rate(rate)
        return replace(samples, rate=samples.rate or rate)
    if rate is None:
        raise InputError("An array has no sample rate of its own. Give `rate`.")
    return from_array(samples, rate)


def _analyse(samples: Samples, rate: float | None, settings: Settings) -> Analysis:
    analysis = Analysis(as_recording(samples, rate), settings)
    for note in analysis.warnings():
        warnings.warn(note, stacklevel=3)
    return analysis
