"""Writes columns of time and voltage as CSV."""

from pathlib import Path

import numpy as np

from mainsight.recordings.formats.clip import Clip


def write_csv(stem: Path, clip: Clip) -> list[Path]:
    """Time is 0 at the event's start. Settings share the heading line, to suit any reader."""
    path = stem.with_suffix(".csv")
    times_s = (round(clip.start_s * clip.rate_hz) + np.arange(clip.codes.size)) / clip.rate_hz
    values = np.column_stack([times_s, clip.codes * clip.gain + clip.offset])
    settings = f"nominal_rms={clip.nominal:.10g},line_hz={clip.line_hz}"
    # One format call for the whole piece, where np.savetxt would make one for each row.
    body = "%.9f,%.6g\r\n" * len(values) % tuple(values.ravel().tolist())
    path.write_bytes(f"time_s,{clip.channel} ({clip.unit}),{settings}\r\n{body}".encode("ascii"))
    return [path]
