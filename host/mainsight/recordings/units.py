"""Units as files spell them."""

import re
from functools import lru_cache
from unicodedata import normalize

# In a legacy encoding, the micro sign may be read as any one or two other letters.
_SECONDS = {
    r"s|secs?|seconds?|sek|sekunden?|\N{CYRILLIC SMALL LETTER ES}|秒": 1.0,
    r"ms|msecs?|millis|milliseconds?|мс": 1e-3,
    r"(u|[^ -~]{1,2})(s|secs?)|micros|microseconds?|мкс": 1e-6,
    r"ns|nsecs?|nanos|nanoseconds?": 1e-9,
    r"min|minutes?": 60.0,
}
_ONE_VOLT = (
    r"([mkµuмк]?[vв]|(kilo|milli)?volts?|千?伏特?)"
    r"[ _.,-]?[(\[]?(ac|~|p|pk|peak|s|prim?|primary|sec|secondary|перв|втор)?\.?[)\]]?"
)
_VOLTS = rf"{_ONE_VOLT}(/{_ONE_VOLT})?"  # some recorders give the secondary and the primary unit
_OTHERS = (
    r"[mkµu]?(a|w|va|var|hz)|amps?|amperes?|к?\N{CYRILLIC SMALL LETTER A}|安"
    r"|[mk]?[va] ?rms|deg|.c|°|%|db\w*"
)
_NONE = r"|-|none|p\.?u\.?|counts?|codes?|raw|lsb|adc|fs"


def seconds_in(unit: str) -> float | None:
    """The length of a unit of time; None for any other unit."""
    found = (size for form, size in _SECONDS.items() if re.fullmatch(form, unit, re.I))
    return next(found, None)


def rate_of(step_s: float) -> float:
    """The rate for a step, without the error of the division: 50000 for 2e-5."""
    return float(f"{1 / step_s:.12g}")


@lru_cache
def is_volts(unit: str) -> bool:
    return bool(re.fullmatch(_VOLTS, unit, re.I))


@lru_cache
def volts_in(unit: str) -> float:
    """0 if the unit is not plainly volts or kilovolts."""
    if not re.fullmatch(_ONE_VOLT, unit, re.I) or re.match("[mµuм]", unit, re.I):
        return 0
    return 1000 if re.match("[kк千]", unit, re.I) else 1


def is_secondary(unit: str) -> bool:
    """Whether the unit itself says so, as `V(sec)` does."""
    return is_volts(unit) and bool(re.search("sec|втор", unit, re.I))


def shown_unit(unit: str, *, secondary: bool) -> str:
    """The unit for people, who must not take secondary volts for those of the line."""
    return f"{unit} secondary".lstrip() if secondary and not is_secondary(unit) else unit


@lru_cache
def is_unitless(unit: str) -> bool:
    return bool(re.fullmatch(_NONE, unit, re.I))


def is_other_quantity(unit: str) -> bool:
    """Whether the unit is known, and is not one of voltage. A misspelt one is not known."""
    return is_unit(unit) and not (is_volts(unit) or is_unitless(unit))


def is_unit(text: str) -> bool:
    return bool(seconds_in(text) or re.fullmatch(f"{_VOLTS}|{_OTHERS}|{_NONE}", text, re.I))


@lru_cache
def unit_in_name(name: str) -> str:
    """The unit of `Voltage (kV)`, `U [V]`, `t/ms`, `time_us` or `Seconds`."""
    name = normalize("NFKC", name)
    bracketed = re.search(r"[(\[]\s*(?:in )?([^()\[\]]+?)\s*[)\]]$", name)
    if bracketed:
        is_phase = bracketed[1].upper() == "A" and re.match(r"volt|[uv]\b|phase", name, re.I)
        return bracketed[1] if is_unit(bracketed[1]) and not is_phase else ""
    *words, last = re.split(r"[\s_/,]+", name)
    # A lone A or S at the end may be a phase, as in V_A and U_S.
    if seconds_in(last) and not re.match(r"[uvi]\b|[uvi]_|volt|phase|curr", name, re.I):
        return last if words or len(last) > 1 else ""
    return last if words and is_volts(last) else ""
