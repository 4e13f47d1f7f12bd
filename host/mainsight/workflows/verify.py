"""Checks that a model's C computes what Python does, on the host, on chips and on live boards."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain
from os import PathLike
from pathlib import Path

from mainsight.arguments import Names, StrPath
from mainsight.device.link import Link
from mainsight.errors import InputError
from mainsight.files import new_file
from mainsight.model.file import choose_model
from mainsight.model.model import Model
from mainsight.progress import Progress, silent
from mainsight.recordings.reader import read
from mainsight.recordings.recording import Recording
from mainsight.toolchain.compiler import CPUS, Cpu, Sources
from mainsight.verification.board import LiveBoard
from mainsight.verification.builds import build_target
from mainsight.verification.export import vector_folder
from mainsight.verification.library import Library, read_library
from mainsight.verification.programme import Programme
from mainsight.verification.results import Verification
from mainsight.verification.target import Target
from mainsight.verification.ties import tie_vectors
from mainsight.verification.toolchains import Toolchain
from mainsight.verification.traps import Traps
from mainsight.verification.vectors import Vector, recorded
from mainsight.workflows.classify import Analysis, Settings

_PORT = re.compile(r"(?i)COM\d+|.*[/\\].*")


def verify(
    model: Model | StrPath | None = None,
    on: str | Iterable[str | Link] = "host",
    input: StrPath | Iterable[StrPath | Recording] = (),
    *,
    channel: Names = (),
    rate: float | None = None,
    nominal: float | None = None,
    line_hz: int | None = None,
    short: bool = False,
    traps: bool = True,
    compiler: str = "zig",
    library: StrPath | None = None,
    cc: str | None = None,
    cflags: str | None = None,
    vectors: StrPath | None = None,
    report: StrPath | None = None,
    force: bool = False,
    sources: Sources | None = None,
    progress: Progress = silent,
) -> Verification:
    """Plays the built-in vectors, or a `short` set of them, and then the recordings in `input`.

    Each of `on` is a processor's name, "all" for all of those, a serial port, or an open link,
    which is left open. Without a model, the shipped one for `line_hz`, or else for the first
    board or recording, is used.

    `library` is a generated folder, which is checked in place of the model's own C; or `sources`
    stand in for some of that. `cc` and `cflags` are the user's compiler and flags, as typed in a
    shell. `vectors` is a new folder for all that was played, with its answers.

    A check that fails is in the result. A model that could wrap raises InputError.
    """
    given = [input] if isinstance(input, str | PathLike) else list(input)
    files = [Path(one) for one in (model, *given) if isinstance(one, str | PathLike)]
    toolchain, settings = (
        Toolchain.of(compiler, cc, cflags),
        Settings.of(model, channel, nominal, line_hz),
    )
    checked = None
    if library is not None:
        checked, own = read_library(Path(library), settings.model)
        settings = replace(settings, model=choose_model(own, line_hz))
    with ExitStack() as stack:
        page = stack.enter_context(new_file(report, force=force, inputs=files)) if report else None
        folder = stack.enter_context(vector_folder(Path(vectors))) if vectors else None
        recordings = [one if isinstance(one, Recording) else read(one, rate) for one in given]
        places = _open([on] if isinstance(on, str) else list(on), stack)
        if toolchain.is_users:
            _check_processors(places, toolchain)
        model, analyses = _choose_model(settings, places, recordings)
        programme = Programme(model, short=short)
        if sources:
            checked = Library({**Library.of(model).sources, **sources})
        targets: list[Target] = [
            stack.enter_context(LiveBoard(model, place))
            if isinstance(place, Link)
            else build_target(model, checked, place, toolchain, stack)
            for place in places
        ]
        if not short and any(isinstance(t, LiveBoard) and t.passed for t in targets):
            programme.vectors += tie_vectors(model)
        if traps and not short:
            targets.append(Traps(model, checked or Library.of(model), toolchain, stack))
        more = chain(*map(_recorded, analyses))
        result = programme.run(targets, more, sum(map(_length, analyses)), folder, progress)
        if checked and library is not None:
            edited, link = checked.edited(model), checked.has_link
            result = replace(result, library=str(library), edited=edited, link_unchecked=link)
        if page:
            from mainsight.verification.report import report_html

            page.write_text(report_html(result), encoding="utf-8")
    return result


def _check_processors(places: Sequence[Cpu | Link], toolchain: Toolchain) -> None:
    cpus = [place for place in places if isinstance(place, Cpu)]
    if not cpus or (toolchain.cc and len(cpus) > 1):
        raise InputError(
            "--cc and --cflags are for one processor. Name it with --on: host, cortex-m0plus, "
            "cortex-m4 or rv32."
        )
    toolchain.check_builds_for(cpus[0])


def _choose_model(
    settings: Settings, places: Sequence[Cpu | Link], recordings: Sequence[Recording]
) -> tuple[Model, list[Analysis]]:
    model, links = settings.model, [place for place in places if isinstance(place, Link)]
    if model is None and links:
        model = choose_model(None, settings.line_hz or links[0].hello.line_hz)
    analyses = []
    for recording in recordings:
        analyses.append(Analysis(recording, replace(settings, model=model)))
        model = analyses[0].model
    return model or choose_model(None, settings.line_hz), analyses


def _open(on: Sequence[str | Link], stack: ExitStack) -> list[Cpu | Link]:
    places: list[Cpu | Link] = []
    for place in dict.fromkeys(chain(*(CPUS if given == "all" else [given] for given in on))):
        if isinstance(place, Link):
            places.append(place)
        elif place.lower() in CPUS:
            places.append(CPUS[place.lower()])
        elif _PORT.fullmatch(place):
            places.append(stack.enter_context(Link(place)))
        else:
            raise InputError(
                f"There is no target {place!r}. Choose {', '.join(CPUS)} or all, or give a serial "
                "port such as /dev/ttyACM0 or COM3."
            )
    return places


def _length(analysis: Analysis) -> float:
    """In samples at the model's rate."""
    samples = sum(len(stretch) for feed in analysis.feeds for stretch in feed.stretches)
    return samples * analysis.model.rate_hz / analysis.recording.rate_hz


def _recorded(analysis: Analysis) -> Iterator[Vector]:
    path = analysis.recording.path
    for feed in map(analysis.at_the_adc, analysis.feeds):
        name = f"{path.name if path else 'array'} {feed.survey.channel.name}"
        yield from recorded(name, feed)
