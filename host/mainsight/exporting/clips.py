"""Stored waveforms in volts: a piece of one event, or a whole disturbance on every phase."""

import math
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta

import numpy as np
from numpy.typing import NDArray

from mainsight.recordings.formats.clip import MISSING, Clip, ClipChannel
from mainsight.store.records import StoredEvent, Waveform

_MOST_PLACES = 2**32 - 1  # that a COMTRADE timestamp can count: three days


def clip_of(
    event: StoredEvent, channels: Mapping[str, Sequence[Waveform]], notes: dict[str, object]
) -> Clip:
    """The trigger is the event's start or, for a clip that holds only later samples, its end."""
    pieces = [piece for own in channels.values() for piece in own]
    first = min(pieces, key=lambda piece: piece.first_sample)
    nominal, unit = 1.0, "pu"
    if event.nominal_volts and "uncalibrated" not in event.flags:
        between = event.line_to_line and event.channel in channels
        nominal, unit = event.nominal_volts * math.sqrt(3 if between else 1), "V"
    samples = _covered(pieces)
    start_s = first.start_s - event.start_s
    start = event.time + timedelta(seconds=start_s)
    end_s = min(event.duration_s, start_s + (samples[-1] - samples[0]) / first.rate_hz)
    trigger = event.time + timedelta(seconds=end_s * (start > event.time))
    columns = []
    for name, own in channels.items():
        codes = np.full(samples.size, MISSING, np.int32)
        for piece in own:
            place = np.searchsorted(samples, piece.first_sample)
            codes[place : place + piece.codes.size] = piece.codes
        columns.append(ClipChannel(name, codes, *scale_of(own[0], nominal)))
    return Clip(
        channels=columns,
        places=samples - samples[0],
        adc_bits=first.adc_bits,
        unit=unit,
        nominal=nominal,
        device=event.device,
        rate_hz=first.rate_hz,
        line_hz=first.line_hz,
        start=start,
        trigger=max(start, trigger),
        start_s=start_s,
        notes=notes | {"time_zone": "UTC"},
    )


def in_parts(channels: Mapping[str, Sequence[Waveform]]) -> Iterator[dict[str, list[Waveform]]]:
    """All in one, unless the disturbance lasted longer than a record can."""
    pieces = sorted(
        ((name, piece) for name, own in channels.items() for piece in own),
        key=lambda pair: (pair[1].first_sample, pair[0]),
    )
    part: dict[str, list[Waveform]] = {}
    first = pieces[0][1].first_sample
    for name, piece in pieces:
        if piece.first_sample + piece.codes.size - first >= _MOST_PLACES:
            yield dict(sorted(part.items()))
            part, first = {}, piece.first_sample
        part.setdefault(name, []).append(piece)
    yield dict(sorted(part.items()))


def _covered(pieces: Sequence[Waveform]) -> NDArray[np.int64]:
    """The number of each sample that any piece holds, once and in order."""
    spans = sorted((piece.first_sample, piece.first_sample + piece.codes.size) for piece in pieces)
    parts, reached = [], spans[0][0]
    for start, stop in spans:
        parts.append(np.arange(max(start, reached), stop, dtype=np.int64))
        reached = max(reached, stop)
    return np.concatenate(parts)


def scale_of(piece: Waveform, nominal: float) -> tuple[float, float]:
    """The gain and offset that turn codes into a voltage with this nominal RMS."""
    gain = nominal / piece.level
    return gain, -gain * piece.bias
