"""The report's counts, and the plain sentences that say them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from mainsight.reporting.disturbances import OUTSIDE, RMS_KINDS, Disturbance
from mainsight.reporting.site import Site
from mainsight.reporting.standards import CURVES, dip_cell
from mainsight.wording import counted

# Each flag's short name, and what it means for a reader who does not know the sensor.
FLAGS = {
    "open": ("open", "began or ended unseen, so the duration is a minimum"),
    "uncalibrated": (
        "uncalibrated",
        "came from an uncalibrated sensor, so the size is relative to the voltage just before, "
        "not to the nominal voltage",
    ),
    "clipped": ("clipped", "overloaded the input, so the true peak was higher than shown"),
    "doubtful_level": ("level in doubt", "came from a recording whose nominal level is in doubt"),
    "wrong_line": ("wrong frequency", "came at a line frequency that the sensor is not set for"),
}

_MOST_WARNINGS = 8


@dataclass(frozen=True)
class Summary:
    kinds: Counter[str]
    """Disturbances by kind."""
    outside: dict[str, int]
    """By the curve's name, borderline ones included."""
    undecided: dict[str, int]
    dip_table: Counter[tuple[int, int] | None]
    watched_s: float
    """The mean over the sensors."""
    headline: str
    cautions: list[str]


def summarise(site: Site, disturbances: Sequence[Disturbance]) -> Summary:
    kinds = Counter(one.kind for one in disturbances)
    tallies = {c.name: Counter(d.verdicts[i] for d in disturbances) for i, c in enumerate(CURVES)}
    watched_s = sum(map(site.watched_s, site.gaps)) / max(len(site.gaps), 1)
    return Summary(
        kinds,
        {name: sum(tally[verdict] for verdict in OUTSIDE) for name, tally in tallies.items()},
        {name: tally["undecided"] for name, tally in tallies.items()},
        Counter(
            dip_cell(one.duration_s, one.worst.magnitude_pu)
            for one in disturbances
            if one.kind in ("dip", "interruption")
        ),
        watched_s,
        _headline(kinds, watched_s),
        _cautions(site, disturbances),
    )


def duration_text(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.{1 if seconds < 0.01 else 0}f} ms"
    if seconds < 120:
        return f"{seconds:.{2 if seconds < 20 else 1}f} s"
    if seconds < 7200:
        return f"{seconds / 60:.1f} min"
    return f"{seconds / 3600:.1f} h" if seconds < 3 * 86_400 else f"{seconds / 86_400:,.1f} days"


def share_text(part: float, whole: float) -> str:
    """Rounded down, so that 100 % means all."""
    return f"{int(1000 * round(part / whole, 12)) / 10 if whole else 0:g} %"


def size_text(disturbance: Disturbance) -> str:
    worst = disturbance.worst
    text = f"{100 * worst.magnitude_pu:.1f} %"
    if not (disturbance.is_rms and worst.nominal_volts):
        return text
    volts = worst.magnitude_pu * worst.nominal_volts
    side = " secondary" * worst.secondary
    if worst.nominal_volts >= 2000:
        return f"{text} ({volts / 1000:.3g} kV{side})"
    return f"{text} ({volts:.{0 if worst.nominal_volts >= 100 else 2}f} V{side})"


def _headline(kinds: Counter[str], watched_s: float) -> str:
    found = [counted(kinds[kind], kind) for kind in RMS_KINDS if kinds[kind]]
    if others := kinds.total() - sum(kinds[kind] for kind in RMS_KINDS):
        which = "other " if found else "" if kinds["frequency"] else "waveform "
        found.append(counted(others, f"{which}disturbance"))
    if not found and not watched_s:
        return "Nothing was measured in this period, so this report says nothing of the supply."
    within = f" in {duration_text(watched_s)} of watching" if watched_s else ""
    if not found:
        return f"No disturbance was recorded{within}."
    listed = " and ".join(filter(None, [", ".join(found[:-1]), found[-1]]))
    return f"{listed} {'was' if kinds.total() == 1 else 'were'} recorded{within}."


def _cautions(site: Site, disturbances: Sequence[Disturbance]) -> list[str]:
    period_s, notes = site.end - site.start, []
    for lane, gaps in site.gaps.items():
        if any(gap.end > gap.start for gap in gaps):
            missed = duration_text(period_s - site.watched_s(lane))
            who = f"Sensor {lane} was not watching" if site.dated else "Samples are missing"
            notes.append(f"{who} for {missed}. Disturbances in that time may be missing here.")
    notes = _first_few(notes)
    if lost := sum(gap.lost_events for gaps in site.gaps.values() for gap in gaps):
        notes.append(f"The counts leave out {counted(lost, 'event')} seen but not stored.")
    flags = Counter(flag for one in disturbances for flag in one.flags)
    notes += [
        f"{counted(flags[flag], 'disturbance')} {meaning} (marked “{name}”)."
        for flag, (name, meaning) in FLAGS.items()
        if flags[flag]
    ]
    if site.dated and len(site.gaps) > 1:
        notes.append("A disturbance that reached several sensors counts once for each.")
    if site.unread:
        notes.append(f"{counted(len(site.unread), 'file')} could not be used.")
    return notes + _first_few(site.warnings)


def _first_few(notes: list[str]) -> list[str]:
    more = len(notes) - _MOST_WARNINGS
    return notes[:_MOST_WARNINGS] + [f"{counted(more, 'more note')} of this kind."] * (more > 0)
