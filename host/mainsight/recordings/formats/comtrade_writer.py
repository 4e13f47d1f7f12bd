"""Writes IEEE C37.111-1999, binary, with the ADC's own codes."""

import json
import re
from pathlib import Path

import numpy as np

from mainsight.recordings.formats.clip import Clip

_PHASES = {"L1": "A", "L2": "B", "L3": "C"}
_TOP_CODE = 4095
_ROW = np.dtype([("number", "<u4"), ("microseconds", "<u4"), ("code", "<i2")])


def write_comtrade(stem: Path, clip: Clip) -> list[Path]:
    """Returns the .cfg, the .dat, and the .hdr that has the notes as JSON."""
    count = clip.codes.size
    device = re.sub(r"[^\w.-]", "_", clip.device, flags=re.ASCII)
    lines = [
        f"mainsight,{device},1999",
        "1,1A,0D",
        f"1,{clip.channel},{_PHASES[clip.channel]},nominal_rms={clip.nominal:.10g},{clip.unit},"
        f"{clip.gain:.10f},{clip.offset:.8f},0,0,{_TOP_CODE},1,1,P",
        str(clip.line_hz),
        "1",
        f"{clip.rate_hz},{count}",
        *(f"{time:%d/%m/%Y,%H:%M:%S.%f}" for time in (clip.start, clip.trigger)),
        "BINARY",
        "1",
    ]
    rows = np.empty(count, _ROW)
    rows["number"] = np.arange(1, count + 1)
    rows["microseconds"] = np.rint(np.arange(count) * 1e6 / clip.rate_hz)
    rows["code"] = clip.codes
    header = json.dumps(clip.notes, indent=1).splitlines()
    contents = {".cfg": _text(lines), ".dat": rows.tobytes(), ".hdr": _text(header)}
    for suffix, content in contents.items():
        stem.with_suffix(suffix).write_bytes(content)
    return [stem.with_suffix(suffix) for suffix in contents]


def _text(lines: list[str]) -> bytes:
    return "".join(f"{line}\r\n" for line in lines).encode("ascii")
