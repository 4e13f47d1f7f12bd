"""What the writers take: a piece of one channel, with all that a file says about it."""

from dataclasses import dataclass
from datetime import datetime

from mainsight.arrays import Codes


@dataclass(frozen=True, kw_only=True)
class Clip:
    """12-bit ADC codes, whose voltage in `unit` is `code * gain + offset`."""

    codes: Codes
    gain: float
    offset: float
    unit: str
    nominal: float
    """The nominal RMS, which a piece that begins inside a sag could not otherwise show."""
    channel: str
    device: str
    rate_hz: int
    line_hz: int
    start: datetime
    trigger: datetime
    start_s: float
    """From the start of the event that it shows."""
    notes: dict[str, object]
