"""Chooses the channels to classify, from their names and units."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from mainsight.recordings.recording import Channel, Recording
from mainsight.recordings.units import is_other_quantity, is_unitless, is_volts, volts_in

# Names are matched in lower case, as words between spaces.
_VOLTAGE = re.compile(
    r" (volt|spannung|tensi|tens[aã]o|napi|напряж|mains )|电压|電圧|전압"
    r"| [uv](in|out|ac|line|grid|load|bus|gen)? "
)
_CURRENT = re.compile(
    r" (curr|amp(s|ere|eres)? |ct |strom|courant|corr[ie]+nte|prąd|ток |токи )|电流|電流|전류"
    r"| i ?([abcrstgeo]|in|out|line|grid|load|l? ?\d+)? |^ in $"
)
# The symbol of the quantity, run on into a name: VGENA, UAC_L1, IVY_L1, 010BIA.
_RUN_ON_VOLTAGE = re.compile(r" (?!valu|valv|var|vib|unit|unn|unk|untit|usb|us |user)[uv]")
_RUN_ON_CURRENT = re.compile(r" (?!in[a-z]{2}|in \d|id |idx|ied|item|i+ [uv])i|\d [a-z]i[abc] ")
_NEUTRAL = re.compile(
    r" ([uv]|voltage) ?(0|o|n|g|e|x|ng|ne|en|pe|rsd|res|s[iy]nc?) (?!\d\d)| 3 [uv] ?[0o] |[uv] 0 "
    r"| (neutr|residual|zero|earth|ground)|零序"
)
_TO_NEUTRAL = re.compile(r" (to|phase|line|ph) (neutral|earth|ground) ")
_COMPUTED = re.compile(
    r" [uvi]?(rms|angle|ang|mag|magnitude|phasor|freq|frequency|hz|thd|avg|mean|math|calc|seq"
    r"|mem|dc|batt?|battery|power|pf|temp|temperature|trig|trigger) |^ [pq] |直流"
)
_FOURTH_INPUT = re.compile(r" [uv] 4 $")
_LINE_TO_LINE = re.compile(
    r" [uv]? ?(ab|bc|ca|rs|st|tr|ry|yb|br) "
    r"| [uv] ?(l )?(12|23|31|21|32|13) | [uv]?l [123] l [123] "
)
_PHASE = re.compile(r"( | \d+ [a-z])[uv] ?([abcrsty]|l? ?[123]) ?[neg]? ")
_PHASE_WORD = re.compile(r" l [123] | (phase|voltage) ?[abcrsty123] ")
_PHASE_FIELD = re.compile(r"[uv]?([abcrsty]|l?[123])-?[neg]?")
_NEUTRAL_FIELD = re.compile(r"n|g|e|x|ng|ne|res")
_LINE_FIELD = re.compile(r"ab|bc|ca|l?[123]-?l?[123]")
_LETTERS = ("abc", "rst", "ryb", "uvw")
# Russian recorders mix these Cyrillic letters with the Latin ones that they resemble.
_LOOKALIKES = str.maketrans("\u0430\u0432\u0441", "abc")


def choose_channels(recording: Recording, names: Sequence[str] = ()) -> list[Channel]:
    """The named channels or, without names, those that may be phase voltages.

    This reads no samples. `survey` goes on to leave out the ones that carry no mains.
    """
    if names:
        return list(dict.fromkeys(channel for name in names for channel in _named(recording, name)))
    if recording.path is None and len(recording.channels) == 1:
        return recording.channels  # whoever passes one array means it, whatever it is called
    chosen = phase_voltages(recording)
    if not chosen:
        raise recording.refusal(
            f"it has no phase voltage. Its channels are {_listing(recording)}. "
            "Name one with --channel to use it anyway."
        )
    return chosen


def phase_voltages(recording: Recording) -> list[Channel]:
    """The channels that the file's names and units mark best as phase voltages."""
    channels = [channel for channel in recording.channels if _may_be_voltage(channel)]
    numbered = {c.name.lower().replace("u", "v"): c for c in recording.channels}
    if {"v0", "v1", "v2"} <= numbered.keys() and "v3" not in numbered:
        # Beside other voltages these are the symmetrical components; alone, they count from zero.
        zero_to_two = [numbered[name] for name in ("v0", "v1", "v2")]
        channels = [c for c in channels if c not in zero_to_two] or zero_to_two
    if len(channels) < 2:
        return channels
    names = {channel.name.lower() for channel in channels}
    sets = _lettered_sets(channels)
    has_phases = any(is_phase(c) and not is_line_to_line(c) for c in channels)
    # Each test narrows the choice only if some channel passes it.
    for test in (
        lambda c: not _is_run_on_current(c) or (is_volts(c.unit) and not _has_twin(c, names)),
        lambda c: any(map(is_voltage, sets.get(c, [c]))),
        lambda c: not _says(_FOURTH_INPUT, c),
        lambda c: not (has_phases and is_line_to_line(c)),
        lambda c: c.phase != "_",  # relays mark their phasor channels so
    ):
        channels = list(filter(test, channels)) or channels
    if all(_is_run_on_current(c) and c in sets and not is_volts(c.unit) for c in channels):
        return []
    named = [c for c in channels if c in sets or _says(_PHASE, c)]
    phases = [c for c in channels if c in sets or is_phase(c)]
    if len(named) >= 3 and len(phases) % 3:
        return named  # some recorders fill in the phase of every input
    return phases if len(phases) >= 3 else channels


def is_phase(channel: Channel) -> bool:
    """Whether the file names the channel as one phase of a set."""
    named = _says(_PHASE, channel) or _says(_PHASE_WORD, channel)
    return named or bool(_PHASE_FIELD.fullmatch(channel.phase.lower()))


def says_voltage(channel: Channel) -> bool:
    """By its name or phase. A unit of volts is not enough, for a current clamp gives volts too."""
    return is_phase(channel) or _says(_VOLTAGE, channel) or _says(_RUN_ON_VOLTAGE, channel)


def is_voltage(channel: Channel) -> bool:
    return is_volts(channel.unit) or says_voltage(channel)


def phase_sets(recording: Recording) -> dict[Channel, list[Channel]]:
    """For each voltage that the file names as one of a set of phases, all of that set."""
    if len(recording.channels) < 2:
        return {}
    voltages = phase_voltages(recording)
    sets = _lettered_sets(voltages)
    others = [c for c in voltages if c not in sets and (is_phase(c) or is_line_to_line(c))]
    if len(others) % 3 == 0 or len(others) == len(voltages) == 2:
        for first in range(0, len(others), 3):
            phases = others[first : first + 3]
            # The same phase of several buses is no set.
            marks = {(p.phase, *_PHASE.findall(_words(p.name, p.unit))) for p in phases}
            differ = len(marks) == len(phases) or not any(_says(_PHASE, p) for p in phases)
            if differ and len({(phase.shown_unit, phase.rated) for phase in phases}) == 1:
                sets |= dict.fromkeys(phases, phases)
    return sets


def _lettered_sets(channels: Sequence[Channel]) -> dict[Channel, list[Channel]]:
    """Sets of three whose names differ only in the letter of the phase, wherever that stands."""
    if len(channels) < 3:
        return {}
    alike: dict[tuple[object, ...], dict[str, Channel]] = {}
    seen: Counter[str] = Counter()
    for channel in channels:
        name = channel.name.lower().translate(_LOOKALIKES)
        seen[name] += 1  # a recorder may give the same names to each of its sets
        for at, letter in enumerate(name):
            # Digits count only in the name of a phase, or CH1 to CH3 would be a set.
            if letter.isalpha() or (letter in "123" and is_phase(channel)):
                key = name[:at], name[at + 1 :], seen[name], channel.shown_unit
                alike.setdefault(key, {})[letter] = channel
    sets: dict[Channel, list[Channel]] = {}
    complete = [found for found in alike.values() if len(found) >= 3]
    for letters in (*_LETTERS, "123"):
        for found in complete:
            phases = [found[letter] for letter in letters if letter in found]
            # An oscilloscope may call its inputs Channel A to Channel D.
            is_input = re.match(r"ch|kanal|canal|voie|input", phases[0].name, re.I) if phases else 1
            if len(phases) == 3 and not is_input and not any(p in sets for p in phases):
                sets |= dict.fromkeys(phases, phases)
    return sets


def is_line_to_line(channel: Channel) -> bool:
    return _says(_LINE_TO_LINE, channel) or bool(_LINE_FIELD.fullmatch(channel.phase.lower()))


def _has_twin(channel: Channel, names: set[str]) -> bool:
    """Whether another channel has the same name with V or U for its I."""
    return any(channel.name.lower().replace("i", symbol, 1) in names for symbol in "uv")


def _is_run_on_current(channel: Channel) -> bool:
    return _says(_RUN_ON_CURRENT, channel) and not (
        _says(_RUN_ON_VOLTAGE, channel) or _says(_VOLTAGE, channel)
    )


def _may_be_voltage(channel: Channel) -> bool:
    if not (is_volts(channel.unit) or is_unitless(channel.unit)):
        named = _says(_PHASE, channel) or _says(_VOLTAGE, channel)
        if is_other_quantity(channel.unit) or not named:
            return False
    if _NEUTRAL_FIELD.fullmatch(channel.phase.lower()) or _says(_COMPUTED, channel):
        return False
    if _says(_NEUTRAL, channel) and not (_says(_PHASE, channel) or _says(_TO_NEUTRAL, channel)):
        return False
    # A current clamp on an oscilloscope is in volts too, while "Bus I Ua" is a voltage.
    surely_volts = volts_in(channel.unit) > 1 or (_says(_PHASE, channel) and is_volts(channel.unit))
    return surely_volts or not _says(_CURRENT, channel)


def _says(pattern: re.Pattern[str], channel: Channel) -> bool:
    return _matches(pattern, channel.name, channel.unit)


@lru_cache(4096)
def _matches(pattern: re.Pattern[str], name: str, unit: str) -> bool:
    return bool(pattern.search(_words(name, unit)))


@lru_cache
def _words(name: str, unit: str) -> str:
    name = name.lower().removesuffix(f"({unit.lower()})").removesuffix(f"[{unit.lower()}]")
    words = re.findall(r"[0-9]+|[a-z\xe0-\u017f\u0430-\u044f]+|[\u4e00-\ud7af]+", name)
    # A word of one or two letters is a symbol, such as Ua with a Cyrillic a.
    return f" {' '.join(w.translate(_LOOKALIKES) if len(w) < 3 else w for w in words)} "


def _named(recording: Recording, name: str) -> list[Channel]:
    for form in (str, _folded, _without_unit):
        found = [channel for channel in recording.channels if form(channel.name) == form(name)]
        if found:
            return found
    raise recording.refusal(f"it has no channel {name!r}. Its channels are {_listing(recording)}.")


def _folded(name: str) -> str:
    return "".join(name.casefold().split())


def _without_unit(name: str) -> str:
    return re.split(r"(?<=.)[(\[]", _folded(name))[0]


def _listing(recording: Recording) -> str:
    return ", ".join(repr(channel.name) for channel in recording.channels)
