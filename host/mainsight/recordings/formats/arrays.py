"""NumPy and MAT files."""

import math
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mainsight.errors import InputError
from mainsight.progress import Progress
from mainsight.recordings.formats.columns import find_time, from_columns
from mainsight.recordings.formats.table import Table
from mainsight.recordings.recording import Channel, Recording, array_channel, check_channels
from mainsight.recordings.units import rate_of, unit_in_name

_MAX_BYTES = 1 << 31  # .npz and .mat files are unpacked in memory
_WIDE_BYTES = 256  # so is a .npy with longer rows, which each channel would read all over again
_RATE = r"(sampl(e|ing)_?(rate|freq[a-z]*)|rate|fs|sr|srate|sfreq)(_?hz)?"
_STEP = r"(dt|ts|tinterval|xincrement|sampl(e|ing)_?(interval|period|time))(_s)?"
_DAMAGE = (ValueError, EOFError, TypeError, IndexError, zipfile.BadZipFile, zlib.error)


def read(path: Path, rate: float | None, progress: Progress) -> Recording:
    suffix = path.suffix.lower()
    try:
        if suffix == ".npy":
            variables, columns = {}, _npy_columns(path)
        else:
            variables = dict(_flatten(_mat(path) if suffix == ".mat" else _npz(path)))
            columns = _columns(variables)
    except InputError:
        raise
    except (*_DAMAGE, MemoryError, OverflowError) as error:
        raise InputError(f"it is damaged, or is not a {suffix} file of numbers: {error}") from None
    step = _scalar(variables, _STEP)
    declared = _scalar(variables, _RATE) or (rate_of(step) if step else None)
    recording = from_columns(path, columns, find_time(columns), declared, rate)
    channels = recording.channels
    for key, field in ((r"(channel_?)?names|channels", "name"), (r"(channel_?)?units?", "unit")):
        if len(labels := _labels(variables, key)) == len(channels):
            pairs = zip(channels, labels, strict=True)
            channels = [replace(channel, **{field: label}) for channel, label in pairs]
    line_hz, nominal = _scalar(variables, "line_hz"), _scalar(variables, "nominal_rms")
    return replace(recording, channels=channels, line_hz=line_hz, nominal=nominal)


def _npy_columns(path: Path) -> list[Channel]:
    """Mapping checks the header against the file's size; the samples are then read in blocks."""
    with path.open("rb") as file:
        np.lib.format.read_magic(file)
    mapped = np.lib.format.open_memmap(path, "r")
    if mapped.squeeze().ndim > 2:
        raise _too_many_axes(mapped)
    vectors = list(_vectors("", mapped))
    if vectors and vectors[0][1].strides[0] > _WIDE_BYTES:
        check_unpacked(mapped.nbytes)
        return _columns({"": np.array(mapped, order="F")})
    columns = []
    for name, vector in vectors:
        shift = vector.ctypes.data - mapped.ctypes.data
        stride = vector.strides[0]
        inside = shift % stride
        table = Table(path.absolute(), mapped.offset + shift - inside, stride)
        fetch = table.column(vector.dtype, inside)
        columns.append(Channel(name, unit_in_name(name), len(vector), fetch))
    return _checked(columns)


def _npz(path: Path) -> dict[str, Any]:
    with zipfile.ZipFile(path) as archive:
        check_unpacked(sum(member.file_size for member in archive.infolist()))
    with np.load(path) as file:
        return dict(file)


def _mat(path: Path) -> dict[str, Any]:
    from scipy.io import matlab

    try:
        check_unpacked(sum(8 * math.prod(shape) for _, shape, _ in matlab.whosmat(path)))
        return dict(matlab.loadmat(path, simplify_cells=True))
    except NotImplementedError:
        raise InputError("it is a MAT 7.3 file. Save it again with save(..., '-v7').") from None
    except InputError:
        raise
    except Exception as error:  # SciPy meets damage with errors of any kind
        raise ValueError(error) from error


def check_unpacked(size: int) -> None:
    if size > _MAX_BYTES:
        raise InputError(
            f"it unpacks to {size / 1e9:.1f} GB, and the limit is 2 GB. Save it as WAV, or as .npy "
            "with one row for each channel."
        )


def _flatten(variables: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, NDArray[Any]]]:
    """The fields of a struct are named `struct.field`."""
    for name, value in variables.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{name}.")
        elif isinstance(value, list):
            yield from _flatten({str(at): item for at, item in enumerate(value, 1)}, f"{name}.")
        elif not name.startswith("__"):
            yield prefix + name, np.asarray(value)


def _columns(variables: Mapping[str, NDArray[Any]]) -> list[Channel]:
    """The longest variables; shorter ones are settings."""
    vectors = [vector for name, array in variables.items() for vector in _vectors(name, array)]
    cubes = [array for array in variables.values() if array.squeeze().ndim > 2]
    if sum(cube.size for cube in cubes) > sum(len(vector) for _, vector in vectors):
        raise _too_many_axes(max(cubes, key=np.size))
    longest = max((len(vector) for _, vector in vectors), default=0)
    return _checked(
        [array_channel(v, name, unit_in_name(name)) for name, v in vectors if len(v) == longest]
    )


def _vectors(name: str, array: NDArray[Any]) -> Iterator[tuple[str, NDArray[Any]]]:
    """The shorter side of a matrix is its channels."""
    array = array.squeeze()
    if array.dtype.names:
        for field in array.dtype.names:
            yield from _vectors(field, array[field])
    elif array.dtype.kind in "iuf" and array.size and array.ndim == 1:
        yield name, array
    elif array.dtype.kind in "iuf" and array.size and array.ndim == 2:
        check_channels(min(array.shape))
        for vector in array.T if array.shape[0] >= array.shape[1] else array:
            yield "", vector


def _too_many_axes(array: NDArray[Any]) -> InputError:
    return InputError(
        f"its samples have the shape {array.shape}, and a recording is a vector or a matrix. "
        "Save each record in a file of its own."
    )


def _checked(columns: list[Channel]) -> list[Channel]:
    if not columns:
        raise InputError("it has no vector or matrix of real numbers.")
    check_channels(len(columns))
    return columns


def _find(variables: Mapping[str, NDArray[Any]], key: str) -> Iterator[NDArray[Any]]:
    return (v for name, v in variables.items() if re.fullmatch(rf"(.*\.)?({key})", name, re.I))


def _scalar(variables: Mapping[str, NDArray[Any]], key: str) -> float | None:
    numbers = (v.item() for v in _find(variables, key) if v.size == 1 and v.dtype.kind in "iuf")
    return next((float(value) for value in numbers if 0 < value < math.inf), None)


def _labels(variables: Mapping[str, NDArray[Any]], key: str) -> list[Any]:
    texts = (v for v in _find(variables, key) if v.dtype.kind in "UO")
    return [str(label).strip() for label in next(texts, np.empty(0)).ravel()]
