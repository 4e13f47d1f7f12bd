"""WAV and FLAC files, with full scale as 1.0."""

import os
import re
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

from mainsight.errors import InputError
from mainsight.progress import Progress
from mainsight.recordings.recording import (
    BLOCK_SAMPLES,
    Channel,
    Recording,
    Samples,
    array_channel,
    check_length,
)

# What ffmpeg, SoX and arecord write as the size when they cannot go back to correct it.
_UNKNOWN_SIZES = (0xFFFFFFFF, 0x7FFFF000, 0x80000000)

_SOUND_CARD_HZ = 16000  # and over; fault recorders are slower
_LONGEST_BUFFER_S = 0.1

# libsndfile converts a few kilobytes at a time, several times slower than NumPy does.
_READ_AS = {
    "PCM_16": ("int16", 2**-15),
    "PCM_24": ("int32", 2**-31),
    "PCM_32": ("int32", 2**-31),
    "FLOAT": ("float32", 1),
}


def read(path: Path, rate: float | None, progress: Progress) -> Recording:
    try:
        with _open(path) as file:
            length, warnings = file.frames, _check_size(file, path.stat().st_size)
            rate_hz, count = float(file.samplerate), file.channels
            # Opening a short file again costs more than reading it.
            short = _read(file, slice(None), 0, length) if length * count <= BLOCK_SAMPLES else None
    except soundfile.LibsndfileError as error:
        path.open("rb").close()  # the system's own reason is plainer, if it has one
        raise InputError(f"it cannot be read as a sound file. {error.error_string}") from None
    if not length:
        raise InputError("it has no samples.")
    if short is not None:
        channels = [array_channel(row, f"ch{at}") for at, row in enumerate(short, 1)]
    else:
        fetches = [partial(_fetch, path.absolute(), index) for index in range(count)]
        fetches[0](length - 1, length)  # a FLAC header's claim is not checked until it is sought
        channels = [Channel(f"ch{at}", "", length, fetch) for at, fetch in enumerate(fetches, 1)]
    if rate_hz >= _SOUND_CARD_HZ and (pauses := _empty_buffers(channels, rate_hz)):
        channels = [replace(channel, pauses=pauses) for channel in channels]
    return Recording(path, rate_hz, channels, warnings=tuple(warnings))


def _empty_buffers(channels: list[Channel], rate_hz: float) -> tuple[range, ...]:
    """The zeros before the first sound and after the last. A longer silence is an outage."""
    length = channels[0].length
    size = min(length, int(_LONGEST_BUFFER_S * rate_hz))

    def sounding(start: int) -> NDArray[np.intp]:
        parts = [channel.fetch(start, start + size) for channel in channels]
        return start + np.flatnonzero(np.any(parts, axis=0))

    pauses = []
    # The lead-in bridges a short silence at the start. At the end it must be no zero crossing.
    if len(head := sounding(0)) and head[0] > rate_hz / 150:
        pauses.append(range(head[0]))
    if len(tail := sounding(length - size)) and length - tail[-1] > rate_hz / 2000:
        pauses.append(range(tail[-1] + 1, length))
    return tuple(pauses)


def _check_size(file: soundfile.SoundFile, size: int) -> list[str]:
    """libsndfile quietly trusts the smaller of a WAV header and the file, and only logs it."""
    log = file.extra_info
    if claim := re.search(r"^  Frames +: (\d+)", log, re.M):  # of RF64
        return check_length(int(claim[1]), file.frames)
    if file.format == "W64":
        lost = re.search(r"^riff : (\d+) \(should be (\d+)", log, re.M)
        width = re.search(r"Block Align +: ([1-9]\d*)", log)
        missing = -((int(lost[2]) - int(lost[1])) // int(width[1])) if lost and width else 0
        return check_length(file.frames + max(0, missing), file.frames)
    claim = re.search(r"^data : (\d+)(?: \(should be (\d+)\))?", log, re.M)
    if not claim or not file.frames or int(claim[1]) in _UNKNOWN_SIZES:
        return []
    if claim[2]:
        return check_length(int(claim[1]) * file.frames // max(1, int(claim[2])), file.frames)
    if size > max(2 * int(claim[1]), int(claim[1]) + (1 << 20)):
        raise InputError(
            f"its header covers {int(claim[1]):,} of its {size:,} bytes. Repair it, for example "
            "with: sox --ignore-length IN.wav OUT.flac"
        )
    return []


def _open(path: Path) -> soundfile.SoundFile:
    """Outside Windows a name is bytes, which need not be UTF-8."""
    return soundfile.SoundFile(str(path) if os.name == "nt" else os.fsencode(path))


def _fetch(path: Path, index: int, start: int, stop: int) -> Samples:
    try:
        with _open(path) as file:
            return _read(file, slice(index, index + 1), start, stop).reshape(-1)
    except soundfile.LibsndfileError:
        raise InputError("it could not be opened again while it was being read.") from None


def _read(file: soundfile.SoundFile, channels: slice, start: int, stop: int) -> Samples:
    """A row for each channel."""
    rows = np.empty((len(range(file.channels)[channels]), stop - start))
    dtype, scale = _READ_AS.get(file.subtype, ("float64", 1))
    step = BLOCK_SAMPLES // file.channels
    try:
        with np.errstate(invalid="ignore"):
            file.seek(start)
            for first in range(0, stop - start, step):
                part = rows[:, first : first + step]
                frames = file.read(part.shape[1], dtype, always_2d=True)
                np.multiply(frames.T[channels].reshape(part.shape), scale, out=part, dtype=float)
    except (soundfile.LibsndfileError, ValueError):
        raise InputError(
            f"it is damaged or cut short: its header claims {stop:,} samples or more, "
            "and they cannot be read."
        ) from None
    return rows
