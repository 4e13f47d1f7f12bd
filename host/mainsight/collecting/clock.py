"""Maps a board's sample count to UTC.

The count gives the spacing, and the host's clock anchors it. A status can only arrive late, so
the earliest of each ten seconds is the anchor, and times between anchors are interpolated. That
also covers a host that slept. A board that does not run at real time gives no anchors.
"""

import time
from dataclasses import dataclass, replace

from mainsight.store.writer import BootWriter, Stretch

_WINDOW_S = 10
_TOLERANCE_S = 0.02  # a smaller error is not worth a row in the store
_BASELINE_S = 300  # over less, delays on the link hide a crystal's error
_BOARD_DRIFT = 0.02  # an RC oscillator's
_HOST_DRIFT = 200e-6
_STEP_S = 1.0


@dataclass(frozen=True)
class Sighting:
    """The board was at `sample` no later than these readings of the host's clocks."""

    sample: int
    wall_s: float
    monotonic_s: float

    @classmethod
    def now(cls, sample: int) -> "Sighting":
        return cls(sample, time.time(), time.monotonic())

    def jump_since(self, earlier: "Sighting") -> float:
        """How far the host's clock was stepped, or how long the host slept."""
        return self.wall_s - earlier.wall_s - (self.monotonic_s - earlier.monotonic_s)


class Clock:
    """One board's time, through all its boots and connections in one run of the collector."""

    def __init__(self) -> None:
        self._boot: _BootClock | None = None
        self._timed: dict[int, int] = {}  # the first sample that this run timed, by boot
        self._set_s: float | None = None  # when the host's clock was last set, as far as is known

    def observe(self, writer: BootWriter, seen: Sighting) -> float:
        """Corrects the store. Returns the step of the host's clock that it followed, or 0."""
        if self._set_s is None:
            self._set_s = seen.monotonic_s
        if self._boot is None or writer.id not in self._timed:
            self._timed[writer.id] = writer.clock_end().sample
            self._boot = _BootClock(writer, seen)
            return 0
        step_s = self._boot.host_step(seen)
        # A step that the host's own drift explains says nothing against earlier times.
        drifted_s = _STEP_S + _HOST_DRIFT * (seen.monotonic_s - self._set_s)
        if step_s:
            self._set_s = seen.monotonic_s
        if followed := abs(step_s) > drifted_s:
            writer.shift_clocks(self._timed, step_s)
            self._boot.shift(step_s)
        self._boot.observe(writer, seen)
        return step_s if followed else 0


class _BootClock:
    def __init__(self, writer: BootWriter, seen: Sighting) -> None:
        self._nominal_s = 1 / writer.boot.rate_hz
        self._first = self._last = seen
        self._window = seen.sample
        self._best: Sighting | None = None  # in this window
        self._previous = seen  # the best of the window before
        self._origin = seen  # where the unbroken run of anchors began
        self._line = writer.clock_end()  # from the last anchor on
        # With no anchor from an earlier run, the time of the boot rests on the rate alone.
        self._booted = None if self._line.sample else _project(seen, 0, self._nominal_s)
        self._line = self._booted or self._line
        self._join(writer, seen, self._line.period_s)

    def host_step(self, seen: Sighting) -> float:
        """A jump of the host's clock that the board did not live through, as it does a sleep."""
        jump_s = seen.jump_since(self._last)
        board_s = (seen.sample - self._last.sample) * self._nominal_s
        slept_s = board_s - (seen.monotonic_s - self._last.monotonic_s)
        return jump_s if abs(jump_s) > _STEP_S and abs(slept_s) < abs(slept_s - jump_s) else 0

    def shift(self, seconds: float) -> None:
        self._first, self._previous, self._origin = (
            replace(seen, wall_s=seen.wall_s + seconds)
            for seen in (self._first, self._previous, self._origin)
        )
        self._best = None
        self._line = replace(self._line, time=self._line.time + seconds)
        if self._booted:
            self._booted = replace(self._booted, time=self._booted.time + seconds)

    def observe(self, writer: BootWriter, seen: Sighting) -> None:
        self._last = seen
        self._best = min(seen, self._best or seen, key=self._lateness)
        if (seen.sample - self._window) * self._nominal_s >= _WINDOW_S:
            self._anchor(writer, self._best)
            self._window, self._best = seen.sample, None

    def _anchor(self, writer: BootWriter, seen: Sighting) -> None:
        previous, self._previous = self._previous, seen
        if not self._period(previous.sample, previous.wall_s, seen):
            self._origin = seen
            return
        period_s = self._line.period_s
        if seen.wall_s - self._origin.wall_s >= _BASELINE_S:
            period_s = self._period(self._origin.sample, self._origin.wall_s, seen) or period_s
            booted = _project(self._first, 0, period_s)
            if self._booted and abs(booted.time - self._booted.time) > _TOLERANCE_S:
                self._booted = booted
                writer.set_clock(booted)
        if abs(self._line.at(seen.sample) - seen.wall_s) > _TOLERANCE_S:
            self._join(writer, seen, period_s)
        else:
            self._line = Stretch(seen.sample, self._line.at(seen.sample), self._line.period_s)

    def _join(self, writer: BootWriter, seen: Sighting, period_s: float) -> None:
        """Bends the clock since the last anchor to meet this one, or breaks it if it must."""
        since = self._line
        if bent_s := self._period(since.sample, since.time, seen):
            since = replace(since, period_s=bent_s)
        else:
            since = _project(seen, since.sample, period_s)
        self._line = Stretch(seen.sample, seen.wall_s, period_s)
        writer.set_clock(since, self._line)

    def _period(self, sample: int, wall_s: float, seen: Sighting) -> float | None:
        """The sample period between two points, if an oscillator could have it."""
        period_s = (seen.wall_s - wall_s) / max(seen.sample - sample, 1)
        return period_s if abs(period_s / self._nominal_s - 1) <= _BOARD_DRIFT else None

    def _lateness(self, seen: Sighting) -> float:
        return seen.wall_s - self._line.at(seen.sample)


def _project(seen: Sighting, sample: int, period_s: float) -> Stretch:
    return Stretch(sample, seen.wall_s - (seen.sample - sample) * period_s, period_s)
