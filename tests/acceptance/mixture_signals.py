"""Several disturbances at once, drawn so that the right answer is exactly one event for each.

Forms and sizes follow Igual, Medrano, Arcega and Mantescu (2018), "Integral mathematical model of
power quality disturbances", clipped to what must be reported. Nothing is shared with the training
synthesiser. Samples are in per-unit of the nominal peak, and RMS values of the nominal RMS.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import signal

from tests.acceptance.exam_signals import Supply

MIXTURES = tuple(
    steady + level + transient
    for steady, level, transient in product(
        [(), ("harmonics",), ("notch",), ("flicker",), ("harmonics", "flicker")],
        [(), ("sag",), ("swell",)],
        [(), ("oscillatory",), ("impulsive",)],
    )
)
STEADY_KINDS = ("harmonics", "notch", "flicker")
TRANSIENT_KINDS = ("oscillatory", "impulsive")
LEVEL_RANGES = {"sag": (0.1, 0.9), "swell": (1.1, 1.8), "interruption": (0.0, 0.1)}
EVEN_NOTCHES = (1, 2, 4, 6)

# A six-pulse bridge commutates every 60 degrees. For each voltage: the degrees from its zero
# crossing to the first commutation when the firing is not delayed, and the step of each.
BRIDGES = {
    "bridge, line to line": (0, (-1, -0.5, 0.5, 1, 0.5, -0.5)),
    "bridge, line to neutral": (30, (-1, 0, 1, 1, 0, -1)),
}

TURN = 2 * np.pi
PERIOD = 256  # samples in a nominal cycle
HEADROOM_PU = 1.93
MARGIN_PU = 0.01  # every size keeps this far from its limit
CLEAR_S = 0.3  # nothing starts or ends this near an end of the signal, unless it runs to that end
APART_CYCLES = 2.5  # from any of a transient to any edge of another part
SHORTEST_STEADY_S = 0.6  # three periods of the slowest flicker
LONGEST_LEVEL_S = 0.9  # after a second, a further step would be an event of its own
ALIGNMENTS = 8  # ways of cutting the half cycles that are tried
TRIES = 2000
GRID = np.linspace(0, 1, 1025)  # one cycle, in turns, with both ends


@dataclass(frozen=True)
class Part:
    """Times are those of the waveform's own edges, and a size that varies is given at its extreme.

    A sag's or swell's magnitude is that of Urms(1/2), cut at the zero crossings, with every other
    part in it.
    """

    start_s: float
    duration_s: float
    magnitude_pu: float
    frequency_hz: float | None = None  # of a ring
    jump_deg: float | None = None  # of a sag or swell


@dataclass(frozen=True)
class Mixture:
    samples: np.ndarray
    parts: tuple[str, ...]
    truth: dict[str, Part]
    text: str


@dataclass(frozen=True)
class Carrier:
    """A supply split into its mean cycle, which disturbances reshape, and all the rest."""

    supply: Supply
    times: np.ndarray
    turns: np.ndarray  # the supply's phase
    level: np.ndarray
    cycle: np.ndarray  # on GRID, at 1 pu
    rest: np.ndarray  # glitches, and a recording's own noise

    @classmethod
    def of(cls, supply, band_pu):
        """The level is drawn to within `band_pu` of nominal, to leave room for disturbances."""
        turns, mains = supply.phase / TURN, supply.mains
        within = turns - np.floor(turns)
        bins = (within * (PERIOD // 2)).astype(int)
        counts = np.bincount(bins)
        places, means = (np.bincount(bins, x) / counts for x in (within, mains / supply.level))
        cycle = np.interp(GRID, places, means, period=1)
        rest = mains - supply.level * around(cycle, turns)
        level = np.clip(supply.level, 1 - band_pu, 1 + band_pu)
        return cls(supply, supply.times, turns, level, cycle, rest)

    def during(self, start_s, duration_s):
        return slice(*np.searchsorted(self.times, (start_s, start_s + duration_s)))

    def urms(self, samples):
        """Start and end times, and Urms(1/2), with a column for each alignment.

        The first column is cut at the zero crossings.
        """
        steps = 2 * ALIGNMENTS
        first, last = np.ceil(self.turns[0] * steps), np.floor(self.turns[-1] * steps)
        marks, index = np.arange(first, last + 1), np.arange(len(samples))
        edges = np.interp(marks / steps, self.turns, index)
        energy = np.interp(edges, index, np.cumsum((samples - self.supply.bias) ** 2))
        starts, ends = edges[:-steps], edges[steps:]
        urms = np.sqrt(2 * (energy[steps:] - energy[:-steps]) / (ends - starts))
        rows = np.arange(len(urms) // ALIGNMENTS * ALIGNMENTS).reshape(-1, ALIGNMENTS)
        rows = np.roll(rows, int(first), axis=1)
        return starts[rows] / self.supply.rate_hz, ends[rows] / self.supply.rate_hz, urms[rows]


class DoubtError(Exception):
    """The definitions allow a draw more than one answer."""


def quiet_supply(rng, line_hz, seconds, snr_db):
    """Steady mains within 2 % of nominal, with THD up to 5 % and a frequency off by up to 1 %."""
    rate_hz = PERIOD * line_hz
    count = round(seconds * rate_hz)
    turns = rng.random() + np.arange(count) * (rng.uniform(0.99, 1.01) / PERIOD)
    orders, thd = np.arange(3, 15, 2), rng.uniform(0, 0.05)
    sizes = rng.uniform(0.1, 1, len(orders)) / orders
    distortion = _tones(orders, sizes * thd / np.linalg.norm(sizes), rng.random(len(orders)))
    level = rng.uniform(0.98, 1.02)
    mains = around(level * (np.sin(TURN * GRID) + distortion) / np.hypot(1, thd), turns)
    noise = level * white_noise(rng, count, snr_db)
    levels, bias = np.full(count, level), np.zeros(count)
    return Supply(mains + noise, rate_hz, line_hz, TURN * turns, levels, noise, bias)


def mixture(rng, supply, parts):
    """Add `parts`, one of MIXTURES, to a healthy supply of about 2.5 s."""
    # Flicker needs nearly all the room that there is between the thresholds.
    carrier = Carrier.of(supply, band_pu=0.0 if "flicker" in parts else 0.03)
    # These are drawn once, so that redrawing cannot favour the choices that are easy to fit.
    where = pick(rng, "before", "inside", "after")
    jump_deg = pick(rng, 0, 0, -1, 1) * rng.uniform(5, 40) if "sag" in parts else 0.0
    notches = pick(rng, *EVEN_NOTCHES, *BRIDGES)
    return redraw(
        lambda: overlay(rng, carrier, _spans(rng, supply, parts, where), jump_deg, notches), parts
    )


def redraw(draw, wanted):
    """The first result of `draw` that is in no doubt."""
    for _ in range(TRIES):
        try:
            return draw()
        except DoubtError:
            continue
    raise ValueError(f"found no room for {wanted}: is the supply healthy, quiet and long enough?")


def require(condition):
    if not condition:
        raise DoubtError


def overlay(rng, carrier, spans, jump_deg, notches):
    """Draw a disturbance for each type in `spans`, which gives its start and duration."""
    level, turns, truth, texts = carrier.level.copy(), carrier.turns.copy(), {}, {}
    level_kind = next((kind for kind in spans if kind in LEVEL_RANGES), None)
    # Near 0.2 pu the other groups are no longer judged.
    floor_pu = 0.0 if level_kind == "interruption" else 0.25 if len(spans) > 1 else 0.1 + MARGIN_PU
    if level_kind:
        inside, (low, high) = carrier.during(*spans[level_kind]), LEVEL_RANGES[level_kind]
        level[inside] = target = rng.uniform(max(low, floor_pu), high)
        turns[inside] += jump_deg / 360
        texts[level_kind] = f"to {target:.3f} pu, with a jump of {jump_deg:.1f} degrees"
    if "flicker" in spans:
        truth["flicker"], texts["flicker"] = _flicker(rng, carrier, spans["flicker"], level)

    mains = level * around(carrier.cycle, turns)
    if "harmonics" in spans:
        added = _harmonics(rng, carrier, spans["harmonics"], mains, level, turns)
        truth["harmonics"], texts["harmonics"] = added
    if "notch" in spans:
        added = _notch(rng, carrier, spans["notch"], mains, level, turns, notches)
        truth["notch"], texts["notch"] = added
    for kind, add in (("oscillatory", _ring), ("impulsive", _spike)):
        if kind in spans:
            truth[kind], texts[kind] = add(rng, carrier, spans[kind], mains)

    # A swell must not grow the supply's glitches past what is healthy.
    rest = carrier.rest * np.minimum(level / carrier.level, 1)
    samples = mains + rest + carrier.supply.noise + carrier.supply.bias
    require(np.abs(samples).max() < HEADROOM_PU)
    starts, ends, urms = carrier.urms(samples)
    require(urms.min() >= floor_pu)
    if level_kind:
        extreme = _one_level_event(level_kind, spans[level_kind], starts, ends, urms)
        truth[level_kind] = Part(*spans[level_kind], extreme, jump_deg=jump_deg)
    else:
        require(np.abs(urms - 1).max() < 0.1 - MARGIN_PU)
    text = "; ".join(
        f"{kind} from {truth[kind].start_s:.4f} s for {truth[kind].duration_s:.4f} s: {texts[kind]}"
        for kind in spans
    )
    return Mixture(samples, tuple(spans), truth, text or "healthy")


def _spans(rng, supply, parts, where):
    """When each part starts and how long it lasts. The transient falls `where` the level event."""
    seconds, cycle_s = len(supply.samples) / supply.rate_hz, 1 / supply.line_hz
    apart_s, spans = APART_CYCLES * cycle_s, {}
    first_s, last_s = CLEAR_S, seconds - CLEAR_S
    require(last_s - first_s > LONGEST_LEVEL_S)
    for kind in parts:
        if kind in STEADY_KINDS:
            start_s, end_s = np.sort(rng.uniform(CLEAR_S, seconds - CLEAR_S, 2))
            start_s, end_s = pick(rng, 0.0, start_s), pick(rng, seconds, end_s)
            require(end_s - start_s >= SHORTEST_STEADY_S)
            spans[kind] = start_s, end_s - start_s
        elif kind in LEVEL_RANGES:
            duration_s = pick(rng, rng.uniform(1, 9) * cycle_s, rng.uniform(0.15, LONGEST_LEVEL_S))
            start_s = rng.uniform(first_s, last_s - duration_s)
            spans[kind] = start_s, duration_s
            first_s, last_s = {
                "before": (first_s, start_s),
                "inside": (start_s, start_s + duration_s),
                "after": (start_s + duration_s, last_s),
            }[where]
        else:
            duration_s = transient_duration_s(rng, kind, supply.line_hz)
            start_s = rng.uniform(first_s, last_s)
            end_s, edges = start_s + duration_s, np.cumsum([(0, 0), *spans.values()], axis=1)
            require(end_s < last_s)
            require(np.all((edges < start_s - apart_s) | (edges > end_s + apart_s)))
            spans[kind] = start_s, duration_s
    return spans


def transient_duration_s(rng, kind, line_hz):
    if kind == "oscillatory":
        return rng.uniform(0.5, 3) / line_hz
    return pick(rng, 1e-3, rng.uniform(0.2e-3, 1e-3))


def _one_level_event(kind, span, starts, ends, urms):
    """The event's extreme. Every alignment must give one event, which fills the span."""
    start_s, end_s = np.cumsum(span)
    away = urms - 1 if kind == "swell" else 1 - urms
    limit = (0.9 if kind == "interruption" else 0.1) + MARGIN_PU
    require(away.min() > MARGIN_PU - 0.1)  # no event of the other sign
    require(away.max(axis=0).min() > limit)
    require(np.all(away[(starts >= start_s) & (ends <= end_s)] > limit))
    require(np.all(away[(ends <= start_s) | (starts >= end_s)] < 0.08 - MARGIN_PU))
    # A phase jump makes Urms(1/2) swing at an edge, which could end the event and start another.
    may_start = away > 0.1 - MARGIN_PU
    between = np.maximum.accumulate(may_start) & np.maximum.accumulate(may_start[::-1])[::-1]
    require(away[between].min() > 0.08 + MARGIN_PU)
    return urms[away[:, 0].argmax(), 0]


def _flicker(rng, carrier, span, level):
    """Modulate `level`. The swing is a share of the level, or keeps its size in a sag or swell."""
    depth, hertz = rng.uniform(0.05, 0.1), rng.uniform(*pick(rng, (8, 25), (8, 25), (5, 20)))
    form, inside = pick(rng, "multiplied", "added"), carrier.during(*span)
    if inside.stop < len(level):  # a whole number of half periods leaves no step at the end
        hertz = max(np.floor(2 * hertz * span[1]), np.ceil(2 * 5 * span[1])) / (2 * span[1])
    size = depth * (level if form == "multiplied" else carrier.level)[inside]
    part = Part(*span, (size / level[inside]).max())
    level[inside] += size * np.sin(TURN * hertz * (carrier.times[inside] - span[0]))
    return part, f"{depth:.3f} at {hertz:.2f} Hz, {form}"


def _harmonics(rng, carrier, span, mains, level, turns):
    """Add to `mains`. The supply's own harmonics may add or cancel, so the ratio is measured."""
    orders, inside = pick(rng, (3, 5), (3, 5, 7), (3, 5, 7)), carrier.during(*span)
    sizes, leads = rng.uniform(0.05, 0.15, len(orders)), rng.random(len(orders))
    added = _tones(orders, sizes, leads)
    lines = np.abs(np.fft.rfft((carrier.cycle + added)[:-1]))
    thd = np.linalg.norm(lines[2:41]) / lines[1]
    require(thd > 0.1 + MARGIN_PU)
    mains[inside] += level[inside] * around(added, turns[inside])
    text = f"orders {orders} of {sizes.round(3)} at {(360 * leads).round()} degrees"
    return Part(*span, thd), text


def _notch(rng, carrier, span, mains, level, turns, notches):
    """Cut `mains`, with a number of even notches in each cycle or with one of BRIDGES."""
    depth, width = rng.uniform(0.15 + MARGIN_PU, 0.4), rng.uniform(0.01, 0.05)
    if notches in BRIDGES:
        count, degrees = 6, BRIDGES[notches][0] + rng.uniform(15, 90)
    else:
        count, degrees = notches, rng.uniform(0, 360 / notches)
    inside, scaled = carrier.during(*span), pick(rng, True, False)
    position = (turns[inside] - degrees / 360) * count
    slots = np.floor(position)
    at = np.flatnonzero(position - slots < width * count)
    slots, before = slots[at].astype(int), mains[inside][at]
    steps = np.take(BRIDGES[notches][1], slots % 6) if notches in BRIDGES else -np.sign(before)
    cut = np.zeros(len(position))
    cut[at] = steps * depth * (level[inside][at] if scaled else 1)
    deepest = np.abs(cut).max()
    text = f"{notches}, {depth:.3f} deep, {width:.3f} cycles wide, from {degrees:.0f} degrees"
    text += ", scaled by the level" * scaled
    if notches in BRIDGES and pick(rng, True, False):  # the snubbers ring with the line
        hertz, decay = rng.uniform(0.12, 0.25) * carrier.supply.rate_hz, rng.uniform(0.5, 0.75)
        poles = [1, -2 * decay * np.cos(TURN * hertz / carrier.supply.rate_hz), decay**2]
        cut = signal.lfilter([sum(poles)], poles, cut)
        text += f", ringing at {hertz:.0f} Hz that falls to {decay:.2f} each sample"

    # Each whole cycle needs one notch that, over its width, brings the voltage nearer to zero.
    slots -= slots.min()
    inward = np.bincount(slots, np.abs(before) - np.abs(before + cut[at]))
    inward /= np.maximum(np.bincount(slots), 1)
    cycles = inward[1 : 1 + (len(inward) - 2) // count * count].reshape(-1, count)
    require(cycles.max(axis=1).min() > 0.15 + MARGIN_PU)
    mains[inside] += cut
    return Part(*span, deepest), text


def _ring(rng, carrier, span, mains):
    """Add to `mains` a damped sine, which is cut off at the end of the span."""
    size, hertz = rng.uniform(0.15, 0.8), rng.uniform(300, 900)
    tau_s, lead, inside = rng.uniform(0.008, 0.04), rng.random(), carrier.during(*span)
    since = carrier.times[inside] - span[0]
    added = size * np.exp(-since / tau_s) * np.sin(TURN * (hertz * since + lead))
    require(min(added.max(), -added.min()) > 0.15 + MARGIN_PU)
    mains[inside] += added
    text = f"{size:.3f} at {hertz:.0f} Hz from {360 * lead:.0f} degrees, tau {tau_s * 1e3:.1f} ms"
    return Part(*span, np.abs(added).max(), frequency_hz=hertz), text


def _spike(rng, carrier, span, mains):
    """Add to `mains` a pulse of either sign.

    Igual's double exponential is cut off while it still rises, at under a quarter of its
    coefficient of 0.222 to 1.11. It comes at that size, and also with the coefficient as its peak.
    """
    inside = carrier.during(*span)
    since = carrier.times[inside] - span[0]
    rising = np.exp(-344 * since) - np.exp(-750 * since)
    shapes = {
        "double exponential": (rising / rising.max(), 0.2 + MARGIN_PU, 0.263),
        "tall double exponential": (rising / rising.max(), 0.222, 1.11),
        "rectangle": (np.ones(len(since)), 0.222, 1.11),
    }
    shape = pick(rng, *shapes)
    pulse, least, most = shapes[shape]
    peak = pick(rng, -1, 1) * rng.uniform(least, most)
    mains[inside] += peak * pulse
    return Part(*span, abs(peak)), f"{shape} of {peak:.3f}"


def _tones(orders, sizes, leads):
    return sizes @ np.sin(TURN * (np.outer(orders, GRID) + leads[:, None]))


def around(cycle, turns):
    """A cycle given on GRID, at each phase."""
    return np.interp(turns - np.floor(turns), GRID, cycle)


def white_noise(rng, count, snr_db):
    """Noise that is `snr_db` under a sine of 1 pu."""
    return rng.standard_normal(count) * (10 ** (-snr_db / 20) / np.sqrt(2))


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]
