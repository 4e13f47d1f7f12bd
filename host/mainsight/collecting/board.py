"""Collects from one boot of one board over one connection.

The board keeps each event until it is acknowledged, and that is done only after the commit. So
whenever the link or this process dies, every event is in the store, on the board, or counted.
"""

import time
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from mainsight.collecting import convert
from mainsight.collecting.clock import Timestamp
from mainsight.collecting.intervals import Intervals
from mainsight.collecting.job import Job
from mainsight.collecting.journal import (
    COMPLETION_WINDOWS,
    count_lost,
    save_boot,
    save_earlier_boots,
)
from mainsight.collecting.snapshots import Snapshots
from mainsight.collecting.waveforms import Fetched, fetch
from mainsight.device.journal import Journal, read_journal
from mainsight.device.link import Link, LinkError, RestartedError
from mainsight.device.port import is_socket
from mainsight.device.protocol import Begun, Event, EventLine, Gap, Message, Status, Window
from mainsight.device.rate import RateCheck
from mainsight.device.waveforms import read_waveform
from mainsight.sensor.results import flag_names
from mainsight.store.boots import distinct_boot
from mainsight.store.recent import save_recent
from mainsight.store.records import CAUSES
from mainsight.store.silences import note_sensing
from mainsight.store.store import Store
from mainsight.store.writer import BootWriter
from mainsight.wording import NOT_MEASURING

_POLL_S = 0.5
_HASTY_POLL_S = 0.1  # while the board holds the start of a running event
_QUIET_COMMIT_S = 5.0  # with only the trend to save, spare the disk
_REGREET_S = 2.0
_GAPS_HELD = 16
_WARNINGS = {
    "clipped": "the input is clipped. Reduce the front end's gain.",
    "uncalibrated": "sizes rest on a level that the board chose. Run mainsight calibrate.",
    "wrong_line": "the line frequency is not the model's. Flash again with the right --line-hz.",
}


class BoardCollector:
    """With `leave_journal`, it reads the journal once, and the board keeps it for another store."""

    def __init__(self, link: Link, store: Store, job: Job, *, leave_journal: bool = False) -> None:
        self._link, self._store, self._job = link, store, job
        self._empties_journal = bool(link.hello.journal_bytes) and not leave_journal
        self._hello = hello = link.hello
        status = link.status()
        stamp = Timestamp.now(status.samples)
        started = stamp.wall_s - stamp.sample / hello.rate_hz
        self._sensor = job.meet(hello)
        # A store keeps a board's boots in the order in which it meets them.
        journal = read_journal(link)
        earlier = [found for found in journal.boots if found.hello.boot != hello.boot]
        save_earlier_boots(store, job, earlier, started)
        ended = max(status.events, status.ended)
        boot = distinct_boot(store, convert.boot(hello), status.samples, ended)
        self._writer = BootWriter(store, boot, started)
        convert.set_thresholds(self._writer, hello)
        self._clock = job.clocks[hello.serial]
        self._rate = RateCheck(link)
        self._snapshots = Snapshots(link, job.snapshot_every_s)
        self._intervals = Intervals(link, self._writer, self._save, job.note)
        # An emulator begins to sample when it is connected to, and may outrun the host's clock.
        fresh_emulator = is_socket(link.port) and not self._writer.last_sample
        run_samples = (stamp.monotonic_s - job.began_s) * hello.rate_hz
        self._run_start = 0 if fresh_emulator else stamp.sample - run_samples
        self._unsaved: list[Message] = []
        self._heard: dict[int, Event] = {}  # by number, until settled
        self._running: dict[tuple[int, int], Begun] = {}
        self._released: set[tuple[int, int]] = set()  # running events whose start is stored
        self._warned: set[str] = set()
        self._sensing = True
        self._gaps_settled = self._windows_end = 0
        self._missed_lines = 0
        if not hello.measures:
            self._note(NOT_MEASURING)
        self._saved_s = self._greeted_s = time.monotonic()
        self._take_journal(journal, status)

    def run(self, deadline_s: float) -> None:
        """Collects until time.monotonic() passes the deadline, then takes what the board holds.

        If the job is stopped, the board keeps what is left.
        """
        try:
            while time.monotonic() < deadline_s and not self._job.stop.is_set():
                self._step(last=False)
                poll_s = _HASTY_POLL_S if self._unreleased() and self._sensing else _POLL_S
                self._listen(min(poll_s, deadline_s - time.monotonic()))
            self._step(last=True)
        except LinkError:
            # The board may never come back, so keep the records that it did get out.
            with suppress(LinkError):
                self._listen(0)
            self._save()
            raise

    def _step(self, *, last: bool) -> None:
        before = Timestamp.now(0)
        status = self._link.status()
        stamp = Timestamp.now(status.samples)
        # The timestamp cannot set the clock if the host slept meanwhile, or the board has stopped.
        usable = status.sensing and abs(stamp.jump_since(before)) < _POLL_S
        if usable and (step_s := self._clock.observe(self._writer, stamp)):
            self._note(f"the host's clock was moved by {step_s:+.1f} s, and this run's times too.")
        if fault := self._rate.observe(status, before.monotonic_s, stamp.monotonic_s):
            self._note(fault)
        if status.samples and status.sensing != self._sensing:
            self._sensing = status.sensing
            self._note("sensing again." if status.sensing else "the board has stopped sensing.")
        self._listen(0)
        due = status.journal_sectors and (last or not self._ram_comes_first(status))
        if self._empties_journal and due:
            self._take_journal(read_journal(self._link), status)
        if self._empties_journal:  # so the board knows that it need not write to its flash
            self._link.acknowledge(min(self._writer.settled, status.events))
        if (
            last
            or status.events >= status.oldest
            or status.events > self._writer.settled
            or status.gaps > self._gaps_settled
            or self._snapshots.waiting
            or any(isinstance(message, EventLine) for message in self._unsaved)
            or time.monotonic() - self._saved_s > _QUIET_COMMIT_S
        ):
            self._save()
            self._settle_gaps(status)
            if self._settle_events(status) and status.gaps <= self._gaps_settled:
                self._mark_watched(status)
        self._fetch_starts(status)
        self._intervals.collect(status, last=last)
        if last:
            return
        self._snapshots.take_if_due(status)
        # A line that was lost may have been the only announcement of a running event.
        missed = self._link.missed_lines != self._missed_lines
        if missed and time.monotonic() - self._greeted_s > _REGREET_S:
            self._greet()

    def _listen(self, wait_s: float) -> None:
        """Takes in what has arrived, and waits this long for more, unless an event comes."""
        deadline_s = time.monotonic() + wait_s
        while message := self._link.read(deadline_s - time.monotonic()):
            self._unsaved.append(message)
            if isinstance(message, EventLine):
                deadline_s = min(deadline_s, time.monotonic())
            if self._link.arrived_s > deadline_s + _POLL_S:  # a board that never pauses
                return

    def _save(self) -> None:
        messages, self._unsaved = self._unsaved, []
        with self._store.database.transaction():
            for message in messages:
                match message:
                    case Window():
                        self._save_window(message)
                    case Begun():
                        self._running[message.phase, message.id] = message
                        self._add(message)
                    case Event():
                        self._heard[message.number] = message
                        self._add(message)
                    case Gap(number=number, start=start, length=length, cause=cause):
                        if self._writer.add_gap(cause, start, start + length, number=number):
                            seconds = length / self._hello.rate_hz
                            self._note(f"a gap of {seconds:.2f} s: {CAUSES.get(cause, cause)}.")
                    case Status():
                        self._writer.advance(heard=message.events)
            if any(isinstance(message, Window) for message in messages):
                note_sensing(self._store, self._hello.serial)
            save_recent(self._store, self._link.port, self._hello, messages)
        self._sensor.hear(messages)
        self._job.keep_under_limit(self._store)
        self._saved_s = time.monotonic()

    def _ram_comes_first(self, status: Status) -> bool:
        """Waveforms wait in the board's RAM, and nothing in its journal is due before them."""
        settled = self._writer.settled
        return (
            (status.ended > settled or bool(self._unreleased()))
            and status.oldest <= settled + 1
            and status.oldest_interval <= self._writer.settled_intervals + 1
        )

    def _take_journal(self, journal: Journal, status: Status) -> None:
        """`status` came first, so the journal has whatever had left the board's RAM by then."""
        for found in journal.boots:
            if found.hello.boot == self._hello.boot:
                self._save()
                found.acknowledged = status.acknowledged or 0
                save_boot(
                    self._store, self._job, self._writer, found, self._label_of, status.oldest
                )
                for key, line in found.events.items():
                    if isinstance(line, Event):
                        self._running.pop(key, None)
        if self._empties_journal:
            self._link.acknowledge_journal(journal.sealed)

    def _save_window(self, window: Window) -> None:
        self._windows_end = window.start + self._hello.window
        self._writer.add_reading(convert.reading(window, self._hello.window))
        for flag in set(flag_names(window.flags)) & set(_WARNINGS) - self._warned:
            self._warned.add(flag)
            self._note(_WARNINGS[flag])
        if complete := self._snapshots.hear(window):
            event_id = self._writer.add_event(convert.snapshot(*complete), self._job.label)
            convert.add_waveform(self._writer, event_id, complete[0], window.level)
            self._job.count(snapshots=1)

    def _add(self, line: EventLine) -> int:
        if isinstance(line, Event):
            self._running.pop((line.phase, line.id), None)
            self._released.discard((line.phase, line.id))
        return self._writer.add_event(convert.measured(line), self._label_of(line))

    def _label_of(self, line: EventLine) -> str | None:
        before_run = isinstance(line, Event) and line.start + line.length < self._run_start
        return None if before_run else self._job.label

    def _waveforms_of(self, event_id: int, line: EventLine) -> Fetched:
        return fetch(partial(read_waveform, self._link), self._hello, self._store, event_id, line)

    def _settle_gaps(self, status: Status) -> None:
        if status.gaps <= self._gaps_settled:
            return
        forgotten = max(status.gaps - _GAPS_HELD, 0)
        starts = self._writer.gap_starts(forgotten)
        if any(number not in starts for number in range(forgotten + 1, status.gaps + 1)):
            self._greet()
            return
        if forgotten and forgotten not in starts:
            span = self._writer.last_sample, starts[forgotten + 1]
            self._writer.add_gap("forgotten", *span, number=forgotten)
        self._gaps_settled = status.gaps

    def _settle_events(self, status: Status) -> bool:
        """Stores or counts each event up to this status. False if it did not get through them."""
        settled = self._writer.settled
        if status.oldest <= settled:
            self._link.acknowledge(settled)
        if status.oldest > settled + 1:
            self._count_lost(status)
        numbers = range(max(settled + 1, status.oldest), status.events + 1)
        self._heard = {n: event for n, event in self._heard.items() if n >= numbers.start}
        for number in numbers:
            event = self._heard.pop(number, None) or self._link.event(number)
            if event is None or self._job.stop.is_set():
                return False
            self._fetch(event, status)
        return True

    def _fetch(self, event: Event, status: Status) -> None:
        event_id = self._add(event)
        waveforms = self._waveforms_of(event_id, event)
        trace = self._link.trace(event.number)
        if self._empties_journal and (waveforms.partial or not waveforms.any_kept):
            # What the RAM has given up may be in the journal.
            self._take_journal(read_journal(self._link), status)
            waveforms = self._waveforms_of(event_id, event)
        with self._store.database.transaction():
            waveforms.save(self._writer, event_id)
            if trace:
                convert.add_trace(self._writer, event_id, trace)
            end = event.start + event.length if status.gaps <= self._gaps_settled else 0
            self._writer.advance(settled=event.number, last_sample=end)
        self._job.event(self._store.event(event_id), has_waveform=waveforms.any_kept)
        self._link.acknowledge(event.number)
        self._job.keep_under_limit(self._store)

    def _unreleased(self) -> list[Begun]:
        running = self._running.items()
        return [begun for key, begun in running if begun.pieces and key not in self._released]

    def _fetch_starts(self, status: Status) -> None:
        """A board has little room, and an event may run for days or end in a power cut."""
        for begun in self._unreleased():
            if sum(begun.pieces[0]) <= status.samples and not self._job.stop.is_set():
                event_id = self._add(begun)
                waveforms = self._waveforms_of(event_id, replace(begun, pieces=begun.pieces[:1]))
                with self._store.database.transaction():
                    waveforms.save(self._writer, event_id)
                self._link.release(begun)
                self._released.add((begun.phase, begun.id))

    def _count_lost(self, status: Status) -> None:
        # Events are numbered as they end, so the lost ones ended before the oldest that is held.
        oldest = self._heard.get(status.oldest) or self._link.event(status.oldest)
        end = oldest.start + oldest.length if oldest else status.samples
        through = status.oldest - 1
        if status.acknowledged is None:  # firmware 0.1.0
            elsewhere = status.lost_events <= self._writer.overflowed
        else:
            elsewhere = status.acknowledged >= through
        if count_lost(self._job, self._writer, through, end, elsewhere=elsewhere):
            # Any of them may be one that was thought to be running, so ask again which are.
            self._running.clear()
            self._missed_lines = -1

    def _mark_watched(self, status: Status) -> None:
        # The sample count rises even while the board does not sense, so then windows decide.
        watched = status.samples if status.sensing else min(status.samples, self._windows_end)
        running_at = watched - COMPLETION_WINDOWS * self._hello.window
        with self._store.database.transaction():
            self._writer.advance(last_sample=watched)
            for begun in list(self._running.values()):
                self._add(replace(begun, length=max(begun.length, running_at - begun.start)))

    def _greet(self) -> None:
        self._missed_lines, self._greeted_s = self._link.missed_lines, time.monotonic()
        if self._link.greet().boot != self._hello.boot:
            raise RestartedError(f"{self._link.port}: the board restarted.")

    def _note(self, message: str) -> None:
        self._job.note(f"{self._hello.serial}: {message}")
