"""Writes a report of a store or of recordings."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from mainsight.arguments import Names, Paths, StrPath, as_paths
from mainsight.errors import InputError
from mainsight.files import new_file
from mainsight.model.model import Model
from mainsight.progress import Progress, silent
from mainsight.recordings.reader import SUFFIXES, find_recordings, once_each
from mainsight.reporting.disturbances import Disturbance, combine
from mainsight.reporting.from_store import site_of_store
from mainsight.reporting.page import page
from mainsight.reporting.site import Site
from mainsight.reporting.summary import Summary, summarise
from mainsight.spreadsheet import write_table
from mainsight.store.database import is_sqlite
from mainsight.store.filter_options import parse_time
from mainsight.store.store import Store
from mainsight.workflows.classify import Settings
from mainsight.workflows.report.from_recordings import site_of_recordings

_COLUMNS = (
    *("start", "source", "phases", "kind", "duration_s", "magnitude_pu"),
    *("itic", "semi_f47", "labels", "flags"),
)


@dataclass(frozen=True)
class Output:
    path: Path
    title: str | None = None
    """Names the site."""
    table: Path | None = None
    """A CSV file for every disturbance with its verdicts."""
    force: bool = False


@dataclass(frozen=True)
class Report:
    disturbances: list[Disturbance]
    summary: Summary
    unread: list[str]
    """Why each recording that was left out could not be used."""


def report(
    source: Store | Paths,
    output: StrPath = "report.html",
    *,
    title: str | None = None,
    csv: StrPath | None = None,
    since: datetime | str | None = None,
    until: datetime | str | None = None,
    device: str | None = None,
    model: Model | StrPath | None = None,
    channel: Names = (),
    rate: float | None = None,
    nominal: float | None = None,
    line_hz: int | None = None,
    force: bool = False,
    progress: Progress = silent,
) -> Report:
    """Writes the printable report of one store, or of recordings and their folders."""
    paths = [source.path] if isinstance(source, Store) else as_paths(source)
    wanted = Output(Path(output), title, Path(csv) if csv else None, force)
    if not _is_store(paths):
        if since or until or device:
            raise InputError("--since, --until and --device are for a store.")
        files = [file for p in paths for file in (find_recordings(p) if p.is_dir() else [p])]
        settings = Settings.of(model, channel, nominal, line_hz)
        return report_recordings(once_each(files), wanted, settings, rate=rate, progress=progress)
    if len(paths) > 1:
        raise InputError("Give one store, or only recordings.")
    if model or channel or rate or nominal or line_hz:
        raise InputError(
            "--model, --channel, --rate, --nominal and --line-hz are for recordings. "
            "A store holds what its boards measured."
        )
    first, last = parse_time(since), parse_time(until)
    with Store(paths[0]) as store:
        return report_store(store, wanted, since=first, until=last, device=device)


def _is_store(paths: Sequence[Path]) -> bool:
    if missing := [path for path in paths if not path.exists()]:
        raise InputError(f"{missing[0]} does not exist.")
    files = [path for path in paths if path.is_file()]
    is_alone = len(paths) == len(files) == 1
    return any(map(is_sqlite, files)) or (is_alone and files[0].suffix.lower() not in SUFFIXES)


def report_store(
    store: Store,
    output: Output,
    *,
    since: datetime | None = None,
    until: datetime | None = None,
    device: str | None = None,
) -> Report:
    return _write(
        lambda: site_of_store(store, since=since, until=until, device=device), output, [store.path]
    )


def report_recordings(
    paths: Sequence[Path],
    output: Output,
    settings: Settings | None = None,
    *,
    rate: float | None = None,
    progress: Progress = silent,
) -> Report:
    """A file that is listed twice counts once."""
    paths = list({path.resolve(): path for path in paths}.values())
    if not paths:
        raise InputError("No recordings were found. Give a store, recordings or their folder.")
    return _write(
        lambda: site_of_recordings(paths, settings or Settings(), rate, progress), output, paths
    )


def _write(gather: Callable[[], Site], output: Output, inputs: Sequence[Path]) -> Report:
    if output.path.suffix.lower() not in (".html", ".htm"):
        raise InputError(
            f"{output.path}: give the report a name that ends in .html. "
            "For a PDF, print it from a browser."
        )
    if output.table and output.table.suffix.lower() != ".csv":
        raise InputError(f"{output.table}: give the table a name that ends in .csv.")
    for path in filter(None, (output.path, output.table)):
        if path.resolve() in map(Path.resolve, inputs):
            raise InputError(f"{path} is what the report is made from. Choose another name.")
    with ExitStack() as stack:
        html = stack.enter_context(new_file(output.path, force=output.force))
        table = output.table and stack.enter_context(new_file(output.table, force=output.force))
        site = gather()
        disturbances = combine(site.phase_events)
        summary = summarise(site, disturbances)
        text = page(site, disturbances, summary, output.title or "")
        html.write_text(text, encoding="utf-8", errors="replace")
        if table:
            write_table(table, _COLUMNS, _rows(site, disturbances))
    return Report(disturbances, summary, site.unread)


def _rows(site: Site, disturbances: list[Disturbance]) -> Iterator[dict[str, object]]:
    for one in disturbances:
        cells = (
            *(site.when(one.at), one.worst.supply.name, one.channels, one.kind, one.duration_s),
            *(one.worst.magnitude_pu, *one.verdicts, ", ".join(one.labels), " ".join(one.flags)),
        )
        yield dict(zip(_COLUMNS, cells, strict=True))
