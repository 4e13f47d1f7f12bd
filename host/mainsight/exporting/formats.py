"""One piece of waveform as a recording. Each declares its nominal level, which a piece that begins
inside a sag could not otherwise show."""

import json
import re
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal

import numpy as np

from mainsight.exporting.entries import Entry, nominal_of, scale_of
from mainsight.store.records import Waveform

Format = Literal["comtrade", "csv"]

_PHASES = {"L1": "A", "L2": "B", "L3": "C"}
_TOP_CODE = 4095
_ROW = np.dtype([("number", "<u4"), ("microseconds", "<u4"), ("code", "<i2")])


def write_comtrade(stem: Path, entry: Entry, piece: Waveform) -> list[Path]:
    """IEEE C37.111-1999, binary, with the board's own codes. The trigger is the event's start."""
    event, count = entry.event, piece.codes.size
    nominal, unit = nominal_of(event)
    gain, offset = scale_of(piece, nominal)
    began = event.time + timedelta(seconds=piece.start_s - event.start_s)
    # A piece that holds only the end of an event is triggered by that.
    trigger = event.time + timedelta(seconds=event.duration_s * (began > event.time))
    device = re.sub(r"[^\w.-]", "_", event.device, flags=re.ASCII)
    lines = [
        f"mainsight,{device},1999",
        "1,1A,0D",
        f"1,{event.channel},{_PHASES[event.channel]},nominal_rms={nominal:.10g},{unit},"
        f"{gain:.10f},{offset:.8f},0,0,{_TOP_CODE},1,1,P",
        str(piece.line_hz),
        "1",
        f"{piece.rate_hz},{count}",
        *map(_comtrade_time, (began, max(began, trigger))),
        "BINARY",
        "1",
    ]
    rows = np.empty(count, _ROW)
    rows["number"] = np.arange(1, count + 1)
    rows["microseconds"] = np.rint(np.arange(count) * 1e6 / piece.rate_hz)
    rows["code"] = piece.codes
    header = json.dumps(entry.fields() | {"time_zone": "UTC"}, indent=1).splitlines()
    contents = {".cfg": _text(lines), ".dat": rows.tobytes(), ".hdr": _text(header)}
    for suffix, content in contents.items():
        stem.with_suffix(suffix).write_bytes(content)
    return [stem.with_suffix(suffix) for suffix in contents]


def write_csv(stem: Path, entry: Entry, piece: Waveform) -> list[Path]:
    """Time is 0 at the event's start. Settings share the heading line, to suit any reader."""
    event, path = entry.event, stem.with_suffix(".csv")
    nominal, unit = nominal_of(event)
    gain, offset = scale_of(piece, nominal)
    first = round((piece.start_s - event.start_s) * piece.rate_hz)
    times_s = (first + np.arange(piece.codes.size)) / piece.rate_hz
    values = np.column_stack([times_s, piece.codes * gain + offset])
    heading = f"time_s,{event.channel} ({unit}),nominal_rms={nominal:.10g},line_hz={piece.line_hz}"
    # One format call for the whole piece, where np.savetxt would make one for each row.
    body = "%.9f,%.6g\r\n" * len(values) % tuple(values.ravel().tolist())
    path.write_bytes(_text([heading]) + body.encode())
    return [path]


WRITERS: dict[Format, Callable[[Path, Entry, Waveform], list[Path]]] = {
    "comtrade": write_comtrade,
    "csv": write_csv,
}


def _comtrade_time(time: datetime) -> str:
    return f"{time:%d/%m/%Y,%H:%M:%S.%f}"


def _text(lines: list[str]) -> bytes:
    return "".join(f"{line}\r\n" for line in lines).encode("ascii")
