"""Follows a board's results as they come. It acknowledges nothing, so events stay on the board."""

import math
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass

from mainsight.device import protocol
from mainsight.device.link import Link, RestartedError
from mainsight.device.protocol import Hello, Message
from mainsight.device.results import event_of, window_of
from mainsight.sensor.results import Event, Window

_QUIET_S = 0.25


@dataclass(frozen=True, slots=True, kw_only=True)
class BoardEvent(Event):
    device: str


@dataclass(frozen=True, slots=True, kw_only=True)
class BoardWindow(Window):
    device: str


def monitor(link: Link, seconds: float | None = None) -> Iterator[BoardWindow | BoardEvent]:
    """Windows and events as `classify` gives them, starting with the events that the board holds.

    Times count from the end of the warm-up that followed the boot.
    """
    for message in follow(link, seconds):
        if isinstance(message, protocol.Window):
            yield board_window(message, link.hello)
        elif isinstance(message, protocol.Event):
            yield board_event(message, link.hello)


def follow(link: Link, seconds: float | None = None) -> Iterator[Message]:
    """The board's messages, through restarts. Each boot begins with one greeting, and each of its
    events comes once and in order, even if its line was damaged."""
    deadline = time.monotonic() + (seconds or math.inf)
    restarted = False
    while time.monotonic() < deadline:
        try:
            yield link.greet() if restarted else link.hello
            yield from _follow_boot(link, deadline)
        except RestartedError:
            restarted = True


def _follow_boot(link: Link, deadline: float) -> Iterator[Message]:
    wanted = link.status().oldest
    while (left_s := deadline - time.monotonic()) > 0:
        message = link.read(min(left_s, _QUIET_S))
        if isinstance(message, protocol.Event):
            yield from filter(None, map(link.event, range(wanted, message.number)))
            if message.number >= wanted:
                yield message
            wanted = max(wanted, message.number + 1)
        elif isinstance(message, protocol.Status):
            wanted = max(wanted, message.oldest)
            yield from filter(None, map(link.event, range(wanted, message.events + 1)))
            wanted = max(wanted, message.events + 1)
            yield message
        elif message and not isinstance(message, Hello):
            yield message


def board_event(line: protocol.EventLine, hello: Hello) -> BoardEvent:
    return BoardEvent(**asdict(event_of(line, hello)), device=hello.serial)


def board_window(line: protocol.Window, hello: Hello) -> BoardWindow:
    return BoardWindow(**asdict(window_of(line, hello)), device=hello.serial)
