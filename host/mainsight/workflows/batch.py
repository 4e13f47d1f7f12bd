"""Classifies many files on every core. One bad file does not stop the rest."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from pathlib import Path

from mainsight.errors import InputError, explained
from mainsight.parallel import on_every_core
from mainsight.progress import Progress, part, silent
from mainsight.recordings.reader import read
from mainsight.recordings.survey import OnlyHumError
from mainsight.recordings.units import volts_in
from mainsight.reporting.located import Located, Supply, located, nominal_volts
from mainsight.sensor.feed import Feed
from mainsight.sensor.results import Event, Window
from mainsight.workflows.classify import Analysis, Settings

_LONG_BYTES = 2 << 20


@dataclass(frozen=True)
class Outcome:
    """What was found in one file, or else the error that stopped it."""

    path: Path
    levels: str = ""
    warnings: Sequence[str] = ()
    events: Sequence[Event] = ()
    windows: Iterable[Window] = ()
    analysis: Analysis | None = None
    error: str | None = None
    idle: bool = False
    """Whether the error is only that the inputs hold hum, which leaves no events to miss."""
    in_doubt: bool = False
    """Whether a channel's nominal level is."""
    supplies: Sequence[tuple[Sequence[Event], Supply]] = ()
    """Each with its events."""

    @cached_property
    def disturbances(self) -> list[Located]:
        found = (one for events, supply in self.supplies for one in located(events, supply))
        return sorted(found, key=lambda one: one.worst.disturbance or 0)


def classify_files(
    paths: Sequence[Path],
    settings: Settings,
    *,
    rate: float | None = None,
    find_events: bool = True,
    find_windows: bool = False,
    keep_analysis: bool = True,
    progress: Progress = silent,
) -> Iterator[Outcome]:
    """One outcome for each file, in order.

    An analysis cannot leave its process, so many short files are quicker without `keep_analysis`.
    """

    def work(path: Path, progress: Progress, *, stream: bool = True) -> Outcome:
        try:
            recording = read(path, rate, progress=part(progress, 0, 0.2))
            analysis = Analysis(recording, settings, part(progress, 0.2, 0.4))
            windows = analysis.windows() if find_windows else iter(())
            warnings = analysis.warnings()
            supplies = analysis.supplies(part(progress, 0.4, 1)) if find_events else []
            return Outcome(
                path,
                analysis.levels(),
                warnings,
                sorted(
                    (e for supply in supplies for e in supply.events), key=attrgetter("start_s")
                ),
                windows if stream else list(windows),
                analysis if keep_analysis else None,
                in_doubt=any(found.doubt for found in analysis.survey.channels),
                supplies=[(one.events, _described(analysis, one.feeds)) for one in supplies],
            )
        except OnlyHumError as error:
            return Outcome(path, error=str(error), idle=True)
        except InputError as error:
            # Damage that shows only while samples are played is raised without the file's name.
            return Outcome(path, error=f"{path}: {str(error).removeprefix(f'{path}: ')}")
        except OSError as error:
            return Outcome(path, error=explained(error, path))

    def in_process(path: Path) -> Outcome:
        return work(path, silent, stream=False)

    # A process returns a file's windows all at once, which suits only short files.
    portable = not keep_analysis and not (
        find_windows and any(_is_long(path) for path in paths if path.name)
    )
    return on_every_core(paths, work, in_process if portable else None, progress)


def _described(analysis: Analysis, feeds: Sequence[Feed]) -> Supply:
    surveys = [feed.survey for feed in feeds]
    three = analysis.three_phase.get(surveys[0].number)
    names = three.names if three else [found.channel.name for found in surveys]
    volts = [found.nominal * volts_in(found.channel.unit) for found in surveys]
    return Supply(
        str(analysis.recording.path),
        len(surveys),
        analysis.model.line_hz,
        lines_watched_s=three.lines_watched_s() if three else (),
        volts=dict(nominal_volts(names, volts)),
        secondary=any(found.channel.secondary for found in surveys),
        inputs=tuple(found.number for found in surveys),
    )


def _is_long(path: Path) -> bool:
    """A COMTRADE recording's samples are in the .dat file beside it."""
    files = path, path.with_suffix(".dat"), path.with_suffix(".DAT")
    return any(file.is_file() and file.stat().st_size > _LONG_BYTES for file in files)
