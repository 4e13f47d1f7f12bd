"""Maps a board's sample count to UTC.

The count gives the spacing, and the host's clock anchors it. A status can only arrive late, so
the earliest of each ten seconds is the anchor, and times between anchors are interpolated. That
also covers a host that slept. A board that does not run at real time gives no anchors.
"""

import time
from dataclasses import dataclass, replace

from mainsight.store.writer import BootWriter, ClockSegment

_WINDOW_S = 10
_TOLERANCE_S = 0.02  # a smaller error is not worth a row in the store
_BASELINE_S = 300  # over less, delays on the link hide a crystal's error
_BOARD_DRIFT = 0.02  # an RC oscillator's
_HOST_DRIFT = 200e-6
_STEP_S = 1.0


@dataclass(frozen=True)
class Timestamp:
    """The board was at `sample` no later than these readings of the host's clocks."""

    sample: int
    wall_s: float
    monotonic_s: float

    @classmethod
    def now(cls, sample: int) -> "Timestamp":
        return cls(sample, time.time(), time.monotonic())

    def jump_since(self, earlier: "Timestamp") -> float:
        """How far the host's clock was stepped, or how long the host slept."""
        return self.wall_s - earlier.wall_s - (self.monotonic_s - earlier.monotonic_s)


class Clock:
    """One board's time, through all its boots and connections in one run of the collector."""

    def __init__(self) -> None:
        self._boot: _BootClock | None = None
        self._timed: dict[int, int] = {}  # the first sample that this run timed, by boot
        self._set_s: float | None = None  # when the host's clock was last set, as far as is known

    def observe(self, writer: BootWriter, stamp: Timestamp) -> float:
        """Corrects the store. Returns the step of the host's clock that it followed, or 0."""
        if self._set_s is None:
            self._set_s = stamp.monotonic_s
        if self._boot is None or writer.id not in self._timed:
            self._timed[writer.id] = writer.clock_end().sample
            self._boot = _BootClock(writer, stamp)
            return 0
        step_s = self._boot.host_step(stamp)
        # A step that the host's own drift explains says nothing against earlier times.
        drifted_s = _STEP_S + _HOST_DRIFT * (stamp.monotonic_s - self._set_s)
        if step_s:
            self._set_s = stamp.monotonic_s
        if followed := abs(step_s) > drifted_s:
            writer.shift_clocks(self._timed, step_s)
            self._boot.shift(step_s)
        self._boot.observe(writer, stamp)
        return step_s if followed else 0


class _BootClock:
    def __init__(self, writer: BootWriter, stamp: Timestamp) -> None:
        self._nominal_s = 1 / writer.boot.rate_hz
        self._first = self._last = stamp
        self._window = stamp.sample
        self._best: Timestamp | None = None  # in this window
        self._previous = stamp  # the best of the window before
        self._origin = stamp  # where the unbroken run of anchors began
        self._line = writer.clock_end()  # from the last anchor on
        # With no anchor from an earlier run, the time of the boot rests on the rate alone.
        self._booted = None if self._line.sample else _project(stamp, 0, self._nominal_s)
        self._line = self._booted or self._line
        self._join(writer, stamp, self._line.period_s)

    def host_step(self, stamp: Timestamp) -> float:
        """A jump of the host's clock that the board did not live through, as it does a sleep."""
        jump_s = stamp.jump_since(self._last)
        board_s = (stamp.sample - self._last.sample) * self._nominal_s
        slept_s = board_s - (stamp.monotonic_s - self._last.monotonic_s)
        return jump_s if abs(jump_s) > _STEP_S and abs(slept_s) < abs(slept_s - jump_s) else 0

    def shift(self, seconds: float) -> None:
        self._first, self._previous, self._origin = (
            replace(stamp, wall_s=stamp.wall_s + seconds)
            for stamp in (self._first, self._previous, self._origin)
        )
        self._best = None
        self._line = replace(self._line, time=self._line.time + seconds)
        if self._booted:
            self._booted = replace(self._booted, time=self._booted.time + seconds)

    def observe(self, writer: BootWriter, stamp: Timestamp) -> None:
        self._last = stamp
        self._best = min(stamp, self._best or stamp, key=self._lateness)
        if (stamp.sample - self._window) * self._nominal_s >= _WINDOW_S:
            self._anchor(writer, self._best)
            self._window, self._best = stamp.sample, None

    def _anchor(self, writer: BootWriter, stamp: Timestamp) -> None:
        previous, self._previous = self._previous, stamp
        if not self._period(previous.sample, previous.wall_s, stamp):
            self._origin = stamp
            return
        period_s = self._line.period_s
        if stamp.wall_s - self._origin.wall_s >= _BASELINE_S:
            period_s = self._period(self._origin.sample, self._origin.wall_s, stamp) or period_s
            booted = _project(self._first, 0, period_s)
            if self._booted and abs(booted.time - self._booted.time) > _TOLERANCE_S:
                self._booted = booted
                writer.set_clock(booted)
        if abs(self._line.at(stamp.sample) - stamp.wall_s) > _TOLERANCE_S:
            self._join(writer, stamp, period_s)
        else:
            self._line = ClockSegment(
                stamp.sample, self._line.at(stamp.sample), self._line.period_s
            )

    def _join(self, writer: BootWriter, stamp: Timestamp, period_s: float) -> None:
        """Bends the clock since the last anchor to meet this one, or breaks it if it must."""
        since = self._line
        if bent_s := self._period(since.sample, since.time, stamp):
            since = replace(since, period_s=bent_s)
        else:
            since = _project(stamp, since.sample, period_s)
        self._line = ClockSegment(stamp.sample, stamp.wall_s, period_s)
        writer.set_clock(since, self._line)

    def _period(self, sample: int, wall_s: float, stamp: Timestamp) -> float | None:
        """The sample period between two points, if an oscillator could have it."""
        period_s = (stamp.wall_s - wall_s) / max(stamp.sample - sample, 1)
        return period_s if abs(period_s / self._nominal_s - 1) <= _BOARD_DRIFT else None

    def _lateness(self, stamp: Timestamp) -> float:
        return stamp.wall_s - self._line.at(stamp.sample)


def _project(stamp: Timestamp, sample: int, period_s: float) -> ClockSegment:
    return ClockSegment(sample, stamp.wall_s - (stamp.sample - sample) * period_s, period_s)
