"""A board's lines, as the events and windows that `classify` gives."""

from msgspec.structs import asdict

from mainsight.device import protocol
from mainsight.device.protocol import CHANNELS, Hello
from mainsight.sensor.results import Event, Source, Window, event_from, window_from


def event_of(line: protocol.EventLine, hello: Hello) -> Event:
    return event_from(asdict(line), hello, Source(channel=CHANNELS[line.phase]))


def window_of(line: protocol.Window, hello: Hello) -> Window:
    fields = asdict(line) | {"labels": line.labels or [line.label]}
    return window_from(fields, hello, Source(channel=CHANNELS[line.phase]))
