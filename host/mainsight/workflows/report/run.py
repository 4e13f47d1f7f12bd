"""Writes a report of a store or of recordings."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from mainsight.errors import InputError
from mainsight.files import new_file
from mainsight.progress import Progress, silent
from mainsight.reporting.disturbances import Disturbance, combine
from mainsight.reporting.from_store import site_of_store
from mainsight.reporting.page import page
from mainsight.reporting.site import Site
from mainsight.reporting.summary import Summary, summarise
from mainsight.spreadsheet import write_table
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
        disturbances = combine(site.findings)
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
