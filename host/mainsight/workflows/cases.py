"""Labelled recordings and stored events, as `train` and `evaluate` both take them."""

import re
import statistics
import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from mainsight.adc import LEVEL_ONE
from mainsight.arguments import Names, as_names
from mainsight.arrays import Codes
from mainsight.errors import InputError
from mainsight.model.model import Model
from mainsight.model.network import FIXED_CLASSES, check_label
from mainsight.model.rules import BUILT_IN_CLASSES
from mainsight.parallel import on_every_core
from mainsight.progress import Progress, silent
from mainsight.recordings.exported import group_of, label_of, labelled_rows
from mainsight.recordings.reader import find_recordings, once_each, read
from mainsight.recordings.recording import Recording, from_array
from mainsight.recordings.survey import survey
from mainsight.sensor.feed import Feed
from mainsight.store.database import is_sqlite
from mainsight.store.filters import EVENTS_AND_SNAPSHOTS
from mainsight.store.moments import grouped
from mainsight.store.records import StoredEvent, training_label
from mainsight.store.store import Store
from mainsight.training.labelled import Take
from mainsight.workflows.classify import Analysis, Settings

T = TypeVar("T")

_SURVEYED = 48  # files from which a folder's level is taken
_OTHER_SCALE = 5  # a file whose level is this many times from the folder's is in another unit


@dataclass(frozen=True)
class Case:
    """One recording with all its channels, or one stored event."""

    name: str
    label: str
    group: str
    """Cases that saw the same disturbance, such as a dip's three phases, share it."""
    line_hz: Callable[[], int]
    open: Callable[[Model], tuple[list[Take], list[str]]]
    """Gives the codes that this model's sensor would see, and what limits trust in them."""


@dataclass(frozen=True)
class _Blocks:
    feed: Feed
    stretch: range

    def __iter__(self) -> Iterator[Codes]:
        return self.feed.blocks(self.stretch)


def find_cases(
    sources: Sequence[Path],
    *,
    nominal: float | None = None,
    rate: float | None = None,
    channel: Names = (),
) -> list[Case]:
    """Each source is a store, an exported data set, or a folder with a sub-folder for each label.

    `nominal` is the recordings' nominal RMS, and `rate` the sample rate of those that give none.
    `channel` names the channels to take from each, in place of its phase voltages.
    """
    cases: list[Case] = []
    for source in {path.resolve(): path for path in sources}.values():
        if source.is_dir():
            cases += _folder_cases(source, nominal, rate, as_names(channel))
        elif not source.exists():
            raise InputError(f"{source} does not exist.")
        elif is_sqlite(source):
            cases += _store_cases(source)
        elif source.suffix.lower() == ".npz":
            cases += [_row_case(*row) for row in labelled_rows(source)]
        else:
            raise InputError(
                f"{source} is not a store or a folder. Put recordings in a folder for each label, "
                "such as data/healthy and data/motor start, and give the folder that holds those."
            )
    return cases


def unlabelled_cases(
    sources: Sequence[Path], *, nominal: float | None = None, rate: float | None = None
) -> list[Case]:
    """Each source is a recording, or a folder of them."""
    paths = [path for s in sources for path in (find_recordings(s) if s.is_dir() else [s])]
    if not paths:
        raise InputError(f"{sources[0]} has no recordings in it.")
    return [_recording_case(path, "", nominal, rate) for path in once_each(paths)]


def parts_of(label: str, classes: Collection[str]) -> list[str]:
    """The classes of a mixture, such as `sag+harmonics` or `Sag with harmonics`; else the label."""
    by_case = {name.casefold(): name for name in classes}
    for joints in r"\s*[+&,]\s*|\s+(?:with|and)\s+", r"[-_ +&,]+(?:(?:with|and)[-_ ]+)?":
        names = [by_case.get(name.casefold(), "") for name in re.split(joints, label)]
        if label not in classes and all(names):
            return sorted(set(names) - {"healthy"}) or ["healthy"]
    return [label]


def line_hz_of(cases: Sequence[Case]) -> int:
    """That of the first case that can be read."""
    problems = []
    for case in cases:
        try:
            return case.line_hz()
        except InputError as error:
            problems.append(error)
    raise problems[0]


def play_cases(
    cases: Sequence[Case],
    model: Model,
    work: Callable[[Case, list[Take]], T],
    progress: Progress = silent,
) -> tuple[list[tuple[Case, T]], list[str]]:
    """Works on every core. A case that cannot be used is left out, with a warning."""

    def attempt(case: Case, _: Progress = silent) -> tuple[list[T], list[str]]:
        try:
            takes, notes = case.open(model)
            return [work(case, takes)], [f"{case.name}: {note}" for note in notes]
        except InputError as error:
            return [], [f"left out {error}"]

    done: list[tuple[Case, T]] = []
    left_out: list[str] = []
    doubts: list[str] = []
    attempts = on_every_core(cases, attempt, attempt, progress)
    for case, (results, notes) in zip(cases, attempts, strict=True):
        done += [(case, result) for result in results]
        (doubts if results else left_out).extend(notes)
    if not done:
        raise InputError(f"None of the data can be used: {left_out[0]}")
    return done, left_out + doubts


def _opened(path: Path, rate: float | None) -> Recording:
    recording = read(path)
    return recording if recording.rate or not rate else read(path, rate)


def _recording_case(
    path: Path,
    label: str,
    nominal: float | None,
    rate: float | None,
    names: Sequence[str] = (),
    usual: float | None = None,
) -> Case:
    """`usual` is the level of the other files, which stands where this one declares none."""

    def play(model: Model) -> tuple[list[Take], list[str]]:
        recording = _opened(path, rate)
        analysis = Analysis(recording, Settings(model, names, nominal))
        own = [found.nominal for found in analysis.survey.channels]
        if (
            usual is None
            or recording.nominal
            or not 1 / _OTHER_SCALE < max(own) / usual < _OTHER_SCALE
        ):
            return _takes_of(analysis), analysis.warnings()
        notes = [note for note in analysis.warnings() if "--nominal" not in note]
        if far := [level for level in own if abs(level / usual - 1) > 0.1]:
            notes.append(
                f"it is judged at the data's usual level of {usual:.5g}, as a board would judge "
                f"it, though its own is {far[0]:.5g}. Give --nominal if that is wrong."
            )
        return _takes_of(analysis, usual), notes

    def line_hz() -> int:
        return survey(_opened(path, rate), names, nominal=nominal).line_hz

    return Case(str(path), label, group_of(path), line_hz, play)


def _usual_level(paths: Sequence[Path], rate: float | None, names: Sequence[str]) -> float | None:
    """The median of the levels that some of the files have on their own."""
    levels = []
    for path in paths[:: -(-len(paths) // _SURVEYED)]:
        with suppress(InputError):  # it is named when it is played
            levels += [found.nominal for found in survey(_opened(path, rate), names).channels]
    return statistics.median_low(levels) if levels else None


def _row_case(row: Recording, label: str, group: str) -> Case:
    def play(model: Model) -> tuple[list[Take], list[str]]:
        return _takes_of(Analysis(row, Settings(model))), []

    return Case(str(row.path), _label(label), group, lambda: survey(row).line_hz, play)


def _takes_of(analysis: Analysis, nominal: float | None = None) -> list[Take]:
    """As a board would see them: with its one gain, so that a tall peak is clipped."""
    surveys = [replace(one, nominal=nominal or one.nominal) for one in analysis.survey.channels]
    feeds = [Feed(one, analysis.recording.rate_hz, analysis.model, fitted=False) for one in surveys]
    return [
        Take(_Blocks(feed, stretch), feed.level, rms_only=analysis.rms_only)
        for feed in feeds
        for stretch in feed.stretches
    ]


def _label(text: str) -> str:
    """macOS writes a folder's accents as separate characters, and `Sag` means the built-in."""
    label = unicodedata.normalize("NFC", text).strip()
    check_label(label)
    return label.lower() if label.lower() in (*FIXED_CLASSES, *BUILT_IN_CLASSES) else label


def _folder_cases(
    folder: Path, nominal: float | None, rate: float | None, names: Sequence[str]
) -> list[Case]:
    labels = {
        path: _label(label_of(parts[0]))
        for path in find_recordings(folder)
        if len(parts := path.relative_to(folder).parts) > 1 and parts[0] != "__MACOSX"
    }
    if not labels:
        raise InputError(
            f"{folder} has no labelled recordings. Put them in a sub-folder for each label, "
            f"such as {folder / 'healthy'} and {folder / 'motor start'}."
        )
    healthy = [path for path, label in labels.items() if label == "healthy"]
    usual = None if nominal else _usual_level(healthy or list(labels), rate, names)
    return [_recording_case(p, label, nominal, rate, names, usual) for p, label in labels.items()]


def _store_cases(path: Path) -> list[Case]:
    with Store(path) as store:
        cases = [
            Case(
                f"{path} event {event.id}",
                _label(label),
                f"{path} event {first}",
                partial(int, event.line_hz),
                partial(_play_event, path, event),
            )
            for event, first in grouped(store.events(EVENTS_AND_SNAPSHOTS))
            if (label := training_label(event))
        ]
    if not cases:
        raise InputError(
            f"{path} has no labelled events. Label some with `mainsight review` or "
            "`mainsight label`, or collect them with `mainsight collect --label`."
        )
    return cases


def _play_event(path: Path, event: StoredEvent, model: Model) -> tuple[list[Take], list[str]]:
    name = f"{path} event {event.id}"
    if event.line_hz != model.line_hz:
        raise InputError(f"{name}: it is of {event.line_hz} Hz mains, not {model.line_hz} Hz.")
    with Store(path) as store:
        waveforms = store.waveforms(event.id)
    if not waveforms:
        raise InputError(f"{name}: its waveform was lost, or has not been collected yet.")
    takes = []
    for wave in waveforms:
        start_s = event.start_s - wave.start_s
        if (wave.rate_hz, wave.adc_bits) == (model.rate_hz, model.adc_bits):
            pieces = [Take([wave.codes], round(wave.level * LEVEL_ONE))]
        else:
            recording = replace(from_array(wave.codes, wave.rate_hz), path=Path(name))
            pieces = _takes_of(Analysis(recording, Settings(model, nominal=wave.level)))
            start_s += model.warmup_samples / model.rate_hz
        takes += [replace(take, span_s=(start_s, start_s + event.duration_s)) for take in pieces]
    return takes, []
