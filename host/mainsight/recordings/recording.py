"""A recording and its channels, whatever file they came from."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mainsight.errors import InputError
from mainsight.recordings.units import shown_unit, unit_in_name

Samples = NDArray[np.float64]
Fetch = Callable[[int, int], Samples]

BLOCK_SAMPLES = 1 << 17  # 1 MB, which stays in the processor's cache between passes
MAX_CHANNELS = 4096
MAX_GAPS = 100_000
MIN_RATE_HZ = 380  # 400 samples/s, and relays that follow a low line frequency at 8 a cycle
_MAX_SPAN = 1e13  # samples with the gaps between them: 20 years at the default rate
_MAX_IN_MEMORY = 1 << 31


@dataclass(frozen=True, eq=False)
class Channel:
    """Evenly spaced samples in the file's own unit. NaN is a missing sample or a gap in time."""

    name: str
    unit: str
    length: int
    fetch: Fetch = field(repr=False)
    """Gives the samples from `start` up to `stop`, both within the channel. Do not change them."""
    phase: str = ""
    """The phase as the file declares it, such as `A` or `N`."""
    pauses: tuple[range, ...] = field(default=(), repr=False)
    """The gaps in time, in order. They may be days long, so a scan should step over them. An empty
    one marks where a recorder joined two captures."""
    secondary: bool = False
    """Whether the file says that the values are those behind an instrument transformer."""
    rated: float | None = None
    """The rating of that transformer on the side of the values, from line to line or to earth."""
    idle_rms: float = 0.0
    """Under this, what the file says of the input makes hum likelier than a supply."""

    @property
    def shown_unit(self) -> str:
        return shown_unit(self.unit, secondary=self.secondary)

    @cached_property
    def samples(self) -> Samples:
        """The whole channel in memory."""
        if self.length > _MAX_IN_MEMORY:
            raise InputError(f"{self.length:,} samples are too many to load at once. Use blocks().")
        return self.fetch(0, self.length)

    def blocks(self, start: int = 0, stop: int | None = None) -> Iterator[Samples]:
        """The channel, or a part of it, in bounded memory."""
        stop = self.length if stop is None else min(stop, self.length)
        for first in range(start, stop, BLOCK_SAMPLES):
            yield self.fetch(first, min(first + BLOCK_SAMPLES, stop))

    def places(self, step: int) -> Iterator[range]:
        """Pieces of up to `step` samples that cover all but the pauses."""
        for piece in between(self.pauses, self.length):
            for start in piece[::step]:
                yield range(start, min(start + step, piece.stop))


@dataclass(frozen=True, eq=False)
class Recording:
    """The analogue channels of one file, in file order."""

    path: Path | None
    rate: float | None
    """Samples a second, or None if neither the file nor the caller gave it."""
    channels: list[Channel]
    line_hz: float | None = None
    """The line frequency that the file declares."""
    start: datetime | None = None
    warnings: tuple[str, ...] = ()
    nominal: float | None = None
    """The nominal RMS that the file declares, in its own unit."""

    @property
    def rate_hz(self) -> float:
        """The rate, for work that cannot do without it."""
        if self.rate is None:
            raise self.refusal("it does not give its sample rate. Give it with --rate.")
        return self.rate

    def refusal(self, reason: str) -> InputError:
        return InputError(f"{self.path or 'the recording'}: {reason}")


def between(pieces: Sequence[range], length: int) -> list[range]:
    """What ordered `pieces` leave of `range(length)`."""
    starts = [0, *(piece.stop for piece in pieces)]
    stops = [*(piece.start for piece in pieces), length]
    return [range(start, stop) for start, stop in zip(starts, stops, strict=True) if start < stop]


def runs(marks: NDArray[np.bool_], start: int = 0) -> list[range]:
    """Each run of true values, counted from `start`."""
    padded = np.concatenate([[False], marks, [False]])
    edges = (padded[1:] != padded[:-1]).nonzero()[0] + start
    return [range(*pair) for pair in edges.reshape(-1, 2).tolist()]


def check_rate(rate: float | None) -> None:
    if rate is not None and not 0 < rate < math.inf:
        raise InputError(f"The sample rate must be a number above 0, not {rate}.")


def check_channels(count: int) -> None:
    if not 0 <= count <= MAX_CHANNELS:
        raise InputError(f"it claims {count:,} channels, and the limit is {MAX_CHANNELS:,}.")


def check_length(declared: float | None, held: int) -> list[str]:
    """The warning for a file that declares another length than it has. A wild one is refused."""
    if not declared or declared == held:
        return []
    if declared > max(1e9 - 1, 2 * held):
        raise InputError(
            f"it claims {declared:,.0f} samples, far more than it holds. It is damaged."
        )
    return [f"it declares {declared:.0f} samples and holds {held}; those it holds are used."]


def check_span(samples: float) -> None:
    if not samples < _MAX_SPAN:
        raise InputError("its times leap by many years.")


def array_channel(samples: NDArray[np.generic], name: str = "ch1", unit: str = "") -> Channel:
    """A channel over a vector of real numbers, which is not copied."""
    return Channel(
        name, unit, len(samples), lambda start, stop: np.asarray(samples[start:stop], np.float64)
    )


def from_array(samples: ArrayLike, rate: float) -> Recording:
    """A recording of a vector, or of a matrix whose shorter side is the channels ch1, ch2...

    The columns of a pandas DataFrame keep their names, and so does a Series.
    """
    check_rate(rate)
    if hasattr(samples, "select_dtypes"):
        samples = _numbers_of(samples)
    try:
        array = np.asarray(samples)
        if array.dtype.kind == "O":
            array = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"The samples must be an array of real numbers: {error}") from error
    if array.dtype.kind not in "iuf" or array.ndim not in (1, 2):
        raise InputError(
            "The samples must be a vector or a matrix of real numbers, "
            f"not {array.dtype} of shape {array.shape}."
        )
    if isinstance(samples, np.ma.MaskedArray):
        array = np.where(np.ma.getmaskarray(samples), np.nan, array)
    rows = np.atleast_2d(array.T if array.shape[0] >= array.shape[-1] else array)
    labels = list(getattr(samples, "columns", [getattr(samples, "name", None)]))
    if len(labels) != len(rows) or labels == list(range(len(rows))):  # how pandas says unnamed
        labels = [None] * len(rows)
    labels = [f"ch{at}" if name in (None, "") else str(name) for at, name in enumerate(labels, 1)]
    channels = list(map(array_channel, rows, labels, map(unit_in_name, labels)))
    return Recording(None, float(rate), channels)


def _numbers_of(frame: Any) -> Any:
    """A pandas DataFrame without its columns of times, and with NaN for what is missing."""
    frame = frame.select_dtypes(exclude=["datetime", "datetimetz", "timedelta"])
    if not len(frame.columns):
        raise InputError("The DataFrame has no column of samples.")
    for at, (name, column) in enumerate(frame.items()):
        if not (isinstance(column.dtype, np.dtype) and column.dtype.kind in "iufc"):
            try:
                frame.isetitem(at, column.to_numpy(np.float64, na_value=np.nan))
            except (TypeError, ValueError) as error:
                raise InputError(f"Column {name!r} must hold numbers: {error}") from error
    return frame
