"""COMTRADE records: a .cfg with its .dat, or one .cff.

The `comtrade` package is not used. It holds a whole record in memory, pads a short one with zeros
that read as an interruption, and stops at bad dates, blank lines and legacy encodings.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mainsight.errors import InputError
from mainsight.progress import Progress
from mainsight.recordings.formats.comtrade_config import (
    SAMPLE_TYPES,
    Analogue,
    Config,
    parse_config,
)
from mainsight.recordings.formats.lines import Rows, encoding_of
from mainsight.recordings.formats.table import Spill, Table
from mainsight.recordings.formats.timeline import fit_timeline
from mainsight.recordings.formats.uneven import uneven_timeline
from mainsight.recordings.recording import (
    MIN_RATE_HZ,
    Channel,
    Fetch,
    Recording,
    Samples,
    check_length,
    runs,
)
from mainsight.recordings.units import volts_in

_MAX_CONFIG_BYTES = 1 << 23
_SECTION = re.compile(rb"(?i)-+ ?file type\W+(CFG|INF|HDR|DAT)([^\r\n]*)(?:\r\n|\n|\r)")
_MISSING = {"ASCII": (99999, 999999), "BINARY": (-(2**15),), "BINARY32": (-(2**31),)}
_TRACKING = 0.01  # rates that differ by less only follow the line frequency


@dataclass(frozen=True)
class _Data:
    path: Path
    start: int
    size: int


def partner(path: Path, suffix: str) -> Path | None:
    """The other file of a pair, in any letter case."""
    likely = (path.with_suffix(form) for form in (suffix, suffix.upper()))
    if found := next(filter(Path.is_file, likely), None):
        return found
    name = path.with_suffix(suffix).name.lower()
    return next((other for other in path.parent.iterdir() if other.name.lower() == name), None)


def read(path: Path, rate: float | None, progress: Progress) -> Recording:
    text, data = _single_file(path) if path.suffix.lower() == ".cff" else _pair(path)
    config = parse_config(text.decode(encoding_of(text), errors="replace"))
    if not config.analogue:
        raise InputError("it has no analogue channels.")
    declared = config.rates[-1][1] if config.rates else None
    if config.form == "ASCII":
        fetches, length, warnings = _ascii(data, config, declared, progress)
    else:
        fetches, length, warnings = _binary(data, config, declared)
    if not length:
        raise InputError("its data file has no samples.")
    warnings += check_length(declared, length)
    numbers, stamps = (Channel("", "", length, fetch) for fetch in fetches[:2])
    channels = [
        _scaled(Channel(a.name, a.unit, length, fetch, a.phase), a, config)
        for a, fetch in zip(config.analogue, fetches[2:], strict=True)
    ]
    recording = Recording(path, None, channels, config.line_hz, config.start, tuple(warnings))
    if len({a.nominal for a in config.analogue}) == 1:
        recording = replace(recording, nominal=config.analogue[0].nominal)
    if config.rates and all(rate for rate, _ in config.rates):
        return _at_declared_rates(recording, config, numbers, stamps)
    try:
        timeline = fit_timeline(stamps, config.stamp_s)
    except InputError as error:
        if not rate:
            raise InputError(f"it declares no rate, and {error} Give --rate.") from None
        return recording
    return _retimed(recording, timeline.settled_rate(None), timeline.place, *timeline.warnings)


def _pair(path: Path) -> tuple[bytes, _Data]:
    config, data = partner(path, ".cfg"), partner(path, ".dat")
    if config is None or data is None:
        absent = path.with_suffix(".dat" if config else ".cfg").name
        raise InputError(f"{absent} is missing. A COMTRADE record needs both files in one folder.")
    if config.stat().st_size > _MAX_CONFIG_BYTES:
        raise InputError(f"{config.name} is over 8 MB, so it is not a COMTRADE configuration.")
    return config.read_bytes(), _Data(data, 0, data.stat().st_size)


def _single_file(path: Path) -> tuple[bytes, _Data]:
    with path.open("rb") as file:
        head = file.read(_MAX_CONFIG_BYTES)
    marks = []
    for mark in _SECTION.finditer(head):
        marks.append(mark)
        if mark[1].upper() == b"DAT":
            break
    bodies = {a[1].upper(): head[a.end() : b.start()] for a, b in pairwise(marks)}
    if b"CFG" not in bodies or marks[-1][1].upper() != b"DAT":
        raise InputError("it lacks the '--- file type: CFG ---' or the DAT section of a .cff file.")
    start = marks[-1].end()
    return bodies[b"CFG"], _Data(path, start, path.stat().st_size - start)


def _ascii(
    data: _Data, config: Config, declared: int | None, progress: Progress
) -> tuple[list[Fetch], int, list[str]]:
    width = 2 + len(config.analogue)
    check_length(declared, data.size // width)  # refuses a wild claim before any parsing
    with data.path.open("rb") as file:
        file.seek(data.start)
        head = file.read(1 << 16)
    encoding = encoding_of(head)
    first = next(iter(head.decode(encoding, errors="replace").strip().splitlines()), "")
    delimiter = max(",;\t", key=first.count)  # a spreadsheet may have saved it again
    if first and (first.count(delimiter) + 1 < width or "\0" in first):
        raise InputError(
            f"its data do not have the {width - 2} ASCII channels that its configuration declares. "
            "Check that the two files belong together."
        )
    rows = Rows(delimiter, range(width))
    blocks = rows.blocks(data.path, encoding, progress, start=data.start)
    spill = Spill((block[~np.isnan(block).all(axis=1)] for block in blocks), width)
    return spill.columns(), spill.length, rows.warnings()


def _binary(
    data: _Data, config: Config, declared: int | None
) -> tuple[list[Fetch], int, list[str]]:
    dtype = np.dtype(SAMPLE_TYPES[config.form])
    offsets = [8 + dtype.itemsize * index for index in range(len(config.analogue))]
    row_bytes = offsets[-1] + dtype.itemsize + 2 * -(-config.status_count // 16)
    table = Table(data.path.absolute(), data.start, row_bytes)
    numbers, length = table.column("<u4", 0), data.size // row_bytes
    steps = np.diff(numbers(0, min(length, 16)))
    if len(steps) > 2 and np.median(steps) not in (0, 1):
        raise InputError(
            f"its data are not the {config.form} rows that its configuration declares. "
            "Check that the two files belong together."
        )
    if declared and declared < length:
        # Rows past the declared end count only while their numbers go on; the rest is padding.
        extra = np.diff(numbers(declared - 1, min(length, declared + 4096))) == 1
        length = length if extra.all() else declared + int(extra.argmin())
    fetches = [numbers, table.column("<u4", 4), *(table.column(dtype, at) for at in offsets)]
    return fetches, length, []


def _scaled(raw: Channel, analogue: Analogue, config: Config) -> Channel:
    form = config.form
    is_value = cache(partial(_is_value, raw, analogue))
    lost = cache(partial(_lost_in_1991, raw))

    def fetch(start: int, stop: int) -> Samples:
        samples = raw.fetch(start, stop)
        if form == "FLOAT32":
            samples[np.abs(samples) == np.finfo(np.float32).max] = np.nan
        for marker in _MISSING.get(form, ()):
            if (marked := samples == marker).any() and not is_value(marker):
                samples[marked] = np.nan
        if form == "BINARY" and config.is_1991 and (samples == -1).any():
            for run in lost():
                samples[max(0, run.start - start) : max(0, run.stop - start)] = np.nan
        return samples * analogue.gain + analogue.offset

    # No transformer gives half a volt, a twentieth of its rating or a few steps of the converter.
    step = 0 if form == "FLOAT32" or (form == "ASCII" and analogue.gain == 1) else analogue.gain
    half_volt = 0.5 / (volts_in(raw.unit) or np.inf)
    idle = max(half_volt, (analogue.rated or 0) / 20, 20 * abs(step))
    return replace(
        raw, fetch=fetch, secondary=analogue.secondary, rated=analogue.rated, idle_rms=idle
    )


def _lost_in_1991(raw: Channel) -> list[range]:
    """The 1991 revision marks a missing sample as FFFF, which is also the ordinary value -1.

    It is a mark where the wave is far from it on both sides, and does not merely pass through.
    """
    codes = np.concatenate([block.astype(np.int16) for block in raw.blocks()])
    edges = np.flatnonzero(np.diff(codes == -1, prepend=False, append=False))
    starts, stops = edges[::2], edges[1::2]
    before = codes.take(starts[:, None] - np.arange(1, 4), mode="clip") + 1.0
    after = codes.take(stops[:, None] + np.arange(3), mode="clip") + 1.0
    far = max(16, 0.015 * (float(codes.max()) - float(codes.min())))
    live_before = (np.abs(before).max(axis=1) > far) | (starts == 0)
    live_after = (np.abs(after).max(axis=1) > far) | (stops == len(codes))
    turns_back = (before[:, 0] * after[:, 0] > 0) & (np.abs(before[:, 0] + after[:, 0]) > 2 * far)
    lost = np.where(stops - starts > 1, live_before & live_after, turns_back)
    lost &= stops - starts < len(codes)
    return list(map(range, starts[lost].tolist(), stops[lost].tolist()))


def _is_value(raw: Channel, analogue: Analogue, marker: int) -> bool:
    """Whether the mark for a missing sample is within range, and the wave runs up to it."""
    if not analogue.least <= marker <= analogue.most:
        return False
    block = next(block for block in raw.blocks() if marker in block) / marker
    padded = np.pad(block, 2, mode="edge")
    reached = []
    for run in runs(block == 1)[:100]:
        before, after = padded[run.start : run.start + 2], padded[run.stop + 2 : run.stop + 4]
        near = np.array([before[1], after[0]])
        heading = np.maximum(near, 2 * near - [before[0], after[1]])[near != 1]
        reached.append(len(heading) > 0 and heading.max() > 0.95 and near.min() < 1.2)
    return bool(np.mean(reached) > 0.5)


def _at_declared_rates(
    recording: Recording, config: Config, numbers: Channel, stamps: Channel
) -> Recording:
    length = numbers.length
    rates = np.array([rate for rate, _ in config.rates])
    ends = np.array([end for _, end in config.rates])
    if np.any(np.diff(ends) < 0) or (len(ends) > 1 and ends.sum() == length):
        ends = ends.cumsum()  # some writers give each rate's own count
    rows = np.array([1, *ends[:-1].clip(1, length), length]) - 1
    times = np.concatenate([[0], np.cumsum(np.diff(rows) / rates)])
    used = rates[np.diff(rows) > 0] if length > 1 else rates[:1]
    if np.ptp(used) > _TRACKING * used.max():
        rows[1:-1] += _begins_late(stamps, rows[1:-1], rates, config.stamp_s)
        times = np.concatenate([[0], np.cumsum(np.diff(rows) / rates)])
        clock = replace(stamps, fetch=lambda a, b: np.interp(np.arange(a, b), rows, times))
        uneven = uneven_timeline(clock, 1.0, used.max())
        return _retimed(recording, uneven.rate, uneven.place, *uneven.warnings)
    rate = float((length - 1) / times[-1] if np.ptp(used) else used[0])
    joins = [row + 1 for row in rows[1:-1].tolist() if _jumps(stamps, row, rate * config.stamp_s)]
    if joins:
        pauses = tuple(range(row, row) for row in joins)
        warning = f"it joins {len(joins) + 1} captures; times leave out the pauses between them."
        return _retimed(recording, rate, lambda channel: replace(channel, pauses=pauses), warning)
    if length < numbers.fetch(length - 1, length)[0] - numbers.fetch(0, 1)[0] + 1 <= ends[-1] + 1:
        return _retimed(recording, rate, fit_timeline(numbers, 1 / rate).place)  # rows were lost
    return replace(recording, rate=rate)


def _begins_late(
    stamps: Channel, rows: NDArray[np.intp], rates: Samples, stamp_s: float
) -> list[bool]:
    """For each change of rate, whether the step after its row is still one of the old rate.

    By the standard it is one of the new rate, but writers differ, and their timestamps show it.
    """
    late = []
    for row, old, new in zip(rows.tolist(), 1 / rates, 1 / rates[1:], strict=False):
        step = np.diff(stamps.fetch(row, min(row + 2, stamps.length))).sum() * stamp_s
        both_show = max(old, new) * MIN_RATE_HZ <= 1  # beside a gap, the step joins no wave
        late.append(bool(both_show and step > 0 and abs(step - old) < abs(new - old) / 4))
    return late


def _jumps(stamps: Channel, row: int, samples_per_stamp: float) -> bool:
    """Whether the timestamps keep to the rate up to `row`, and then leap."""
    if not 0 < row < stamps.length - 1:
        return False
    before, after = np.diff(stamps.fetch(row - 1, row + 2)) * samples_per_stamp
    return bool(abs(before - 1) < 0.25 and abs(after - 1) > 1.5)


def _retimed(
    recording: Recording, rate: float, place: Callable[[Channel], Channel], *warnings: str
) -> Recording:
    channels = list(map(place, recording.channels))
    return replace(recording, rate=rate, channels=channels, warnings=recording.warnings + warnings)
