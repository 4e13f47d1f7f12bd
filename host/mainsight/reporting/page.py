"""Lays the report out as one HTML file that needs nothing else. Every list in it has a limit."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from heapq import nlargest
from importlib.metadata import version
from itertools import islice
from operator import attrgetter
from pathlib import Path

import jinja2

from mainsight.plots.style import styled
from mainsight.reporting import charts, standards
from mainsight.reporting import summary as words
from mainsight.reporting.disturbances import Disturbance
from mainsight.reporting.site import Site
from mainsight.wording import counted

MOST_ROWS = 300
_MOST_OTHERS = 60
_MOST_TYPES = 20
_MOST_GAPS = 15
_MOST_SOURCES = 200
_MOST_WAVEFORMS = 8
_MOST_DIP_WAVEFORMS = 3
_TRIED = 200  # of each kind, for one whose waveform was kept


@styled()
def page(
    site: Site, disturbances: Sequence[Disturbance], summary: words.Summary, title: str
) -> str:
    kinds: dict[str, list[Disturbance]] = defaultdict(list)
    for one in sorted(disturbances, key=Disturbance.severity, reverse=True):
        kinds[one.kind].append(one)
    judged = [one for one in disturbances if one.is_rms]
    others = sorted((g for g in kinds.values() if not g[0].is_rms), key=len, reverse=True)
    # Sizes of different types cannot be compared, so the types take turns.
    in_turn = sorted(((i, one) for g in others for i, one in enumerate(g)), key=lambda p: p[0])
    gaps = [(lane, gap) for lane, listed in site.gaps.items() for gap in listed]
    longest = nlargest(_MOST_GAPS, gaps, key=lambda pair: pair[1].end - pair[1].start)

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters |= {
        "counted": counted,
        "duration": words.duration_text,
        "minute": lambda at: f"{datetime.fromtimestamp(at).astimezone():%Y-%m-%d %H:%M %Z}",
        "number": "{:,}".format,
        "share": words.share_text,
        "size": words.size_text,
    }
    return environment.get_template("report.html.j2").render(
        title=title,
        site=site,
        summary=summary,
        standards=standards,
        flags=words.FLAGS,
        timeline=site.end > site.start and charts.timeline(site, disturbances),
        trends=site.trends and charts.trends(site),
        curves=[(c.name, charts.curve_chart(c, judged)) for c in standards.CURVES if judged],
        waveforms=_waveforms(site, kinds),
        judged=len(judged),
        worst=max(judged, key=Disturbance.severity, default=None),
        rows=_in_order(nlargest(MOST_ROWS, judged, key=Disturbance.severity)),
        others=len(in_turn),
        other_types=others[:_MOST_TYPES],
        other_rows=_in_order(one for _, one in in_turn[:_MOST_OTHERS]),
        gap_count=len(gaps),
        gaps=sorted(longest, key=lambda pair: pair[1].start),
        sources=site.sources[:_MOST_SOURCES],
        version=version("mainsight"),
        made=datetime.now().timestamp(),
    )


def _in_order(disturbances: Iterable[Disturbance]) -> list[Disturbance]:
    return sorted(disturbances, key=attrgetter("at"))


def _waveforms(site: Site, kinds: dict[str, list[Disturbance]]) -> list[tuple[Disturbance, str]]:
    """The worst of each kind, and more than one dip. `kinds` has each kind's worst first."""
    first = [kind for kind in ("interruption", "dip", "swell") if kind in kinds]
    drawn: list[tuple[Disturbance, str]] = []
    for kind in dict.fromkeys([*first, *kinds]):
        room = min(_MOST_DIP_WAVEFORMS if kind == "dip" else 1, _MOST_WAVEFORMS - len(drawn))
        tried = ((one, charts.waveform(site, one)) for one in kinds[kind][:_TRIED])
        drawn += islice(((one, image) for one, image in tried if image), room)
    return drawn
