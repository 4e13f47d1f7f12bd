"""The lines that cross the link, as docs/protocol.md specifies them.

Values are the board's own integers. Positions and lengths count samples since the boot.
"""

import base64
import zlib
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from mainsight.arrays import Codes
from mainsight.model.thresholds import STANDARD
from mainsight.sensor.results import CHANNELS, PHASES

VERSION = 2
OLDEST_VERSION = 1
OWN_FIRMWARE = "own firmware"  # as BOARD_NAME in codegen/link
BAUD = 921_600
MAX_LINE_BYTES = 1 << 16

TRACE_PU = 16_384

Phase = Annotated[int, msgspec.Meta(ge=0, lt=len(PHASES))]
Channel = Annotated[int, msgspec.Meta(ge=0, lt=len(CHANNELS))]
Count = Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]
PieceLength = Annotated[int, msgspec.Meta(gt=0, le=1 << 20)]
Positive = Annotated[int, msgspec.Meta(gt=0, lt=2**32)]


class Line(msgspec.Struct, frozen=True, kw_only=True, tag_field="is"):
    boot: Count
    seq: Count


class Hello(Line, frozen=True, tag="hello"):
    protocol: int
    serial: str
    board: str
    firmware: str
    model: str
    reset: str
    rate_hz: Positive
    line_hz: Positive
    phases: Annotated[int, msgspec.Meta(ge=1, le=len(PHASES))]
    warmup: Count
    window: Positive
    classes: tuple[str, ...]
    features: tuple[str, ...]
    thresholds: tuple[int, int, int, int]  # sag, interruption, swell, hysteresis
    nominal_mv: Count  # 0 where no voltage was declared
    levels: tuple[int, ...]  # 0 for a phase that is not calibrated
    crystal: bool  # without one, frequencies and durations may be 1 % out
    step_threshold: int = STANDARD.fixed()[4]
    frequency_threshold: int = STANDARD.fixed()[5]
    unbalance_threshold: int = STANDARD.fixed()[6]
    adc_bits: Annotated[int, msgspec.Meta(ge=8, le=24)] = 12
    measures: bool = False
    journal_bytes: Count = 0

    @property
    def all_thresholds(self) -> tuple[int, ...]:
        """The fields of `mainsight_thresholds_t`."""
        others = self.step_threshold, self.frequency_threshold, self.unbalance_threshold
        return (*self.thresholds, *others)

    @property
    def is_own_firmware(self) -> bool:
        """A user's, from `generate --with-link`. Its ADC and front end are not ours."""
        return self.board == OWN_FIRMWARE

    @property
    def cycle_samples(self) -> int:
        return self.window * 5 // self.line_hz

    @property
    def hash(self) -> str:
        return self.model

    @property
    def warmup_samples(self) -> int:
        return self.warmup


class Status(Line, frozen=True, tag="status"):
    samples: Count
    sensing: bool
    resumed: Count
    load_permille: Count
    events: Count  # the board holds the events from `oldest` to `events`
    oldest: Count
    gaps: Count
    lost_events: Count
    lost_waveforms: Count
    lost_blocks: Count
    lost_lines: Count
    bad_commands: Count
    intervals: Count = 0  # the board holds those from `oldest_interval` to this
    oldest_interval: Count = 1
    ended: Count = 0  # those after `events` wait for the end of their waveform
    acknowledged: Count | None = None
    journal_sectors: Count = 0


class Window(Line, frozen=True, tag="window"):
    phase: Phase
    start: Count
    label: str
    neuron: int
    flags: Count
    rms: int
    rms_min: int
    rms_max: int
    distortion: int
    frequency_mhz: int
    level: int
    bias: int
    kurtosis_max: int
    kurtosis_min: int
    features: tuple[int, ...]
    labels: tuple[str, ...] = ()  # firmware 0.1.0 sends only `label`


class EventLine(Line, frozen=True, kw_only=True):
    phase: Channel
    id: Count
    type: str
    label: str
    start: Count
    length: Count
    magnitude: int
    kurtosis_max: int
    kurtosis_min: int
    flags: Count
    # Firmware 0.1.0 does not send these.
    peak: int | None = None
    frequency_mhz: int | None = None
    jump: int | None = None
    count: Count = 1
    levels: tuple[Positive, ...] = ()  # of every phase
    reversed: int = 0
    # It sends these only with an event that has ended, and only of its own phase.
    level: int = 0
    pieces: tuple[tuple[Count, PieceLength], ...] = ()  # the start and length of each waveform held


class Begun(EventLine, frozen=True, tag="begun"):
    """What is known of an event that is still running."""


class Event(EventLine, frozen=True, kw_only=True, tag="event"):
    number: Positive


class Harmonics(Line, frozen=True, tag="harmonics"):
    """Of one window."""

    phase: Phase
    end: Count
    thd: Count
    harmonics: tuple[Count, ...]


class Balance(Line, frozen=True, tag="balance"):
    """Of one window. `lines` is the latest Urms(1/2) between the phases."""

    end: Count
    negative: Count
    zero: Count
    rotation: int
    reversed: int
    lines: tuple[Count, Count, Count]


class Interval(Line, frozen=True, tag="interval"):
    """From `rms` to `harmonics`, each has a value for each phase."""

    number: Positive
    complete: bool
    start: Count
    length: Count
    negative: Count
    zero: Count
    rotation: int
    rms: tuple[Count, ...]
    rms_min: tuple[Count, ...]
    rms_max: tuple[Count, ...]
    frequency_uhz: tuple[Count, ...]
    frequency_min_uhz: tuple[Count, ...]
    frequency_max_uhz: tuple[Count, ...]
    pst: tuple[Count, ...]
    pst_seconds: tuple[Count, ...]
    plt: tuple[Count, ...]
    changes: tuple[Count, ...]
    largest_change: tuple[Count, ...]
    flags: tuple[Count, ...]
    thd: tuple[Count, ...]
    interharmonics: tuple[Count, ...]
    harmonics: tuple[tuple[Count, ...], ...]
    frequencies_mhz: tuple[Count, ...]


class Trace(Line, frozen=True, tag="trace"):
    """The lowest and highest Urms(1/2) in each `step` samples of an event, in TRACE_PU."""

    number: Positive
    start: Count
    step: Count
    low: tuple[int, ...]
    high: tuple[int, ...]


class Samples(Line, frozen=True, tag="samples"):
    phase: Phase
    start: Count
    count: Positive
    data: bytes
    bits: Literal[12, 24] = 12

    def __post_init__(self) -> None:
        if len(self.data) != (self.count * self.bits + 23) // 24 * 3:
            raise ValueError("the data does not match the count")

    @property
    def codes(self) -> Codes:
        first, middle, last = np.frombuffer(self.data, np.uint8).reshape(-1, 3).T.astype(np.uint32)
        triples = first << 16 | middle << 8 | last
        if self.bits == 24:
            return triples.astype(np.uint32)
        return np.column_stack(np.divmod(triples, 4096)).ravel()[: self.count].astype(np.uint16)


class Gap(Line, frozen=True, tag="gap"):
    """Samples that the sensor did not watch."""

    number: Positive
    start: Count
    length: Count
    cause: str


class Sealed(Line, frozen=True, tag="journal"):
    """The journal's sectors up to this number can be read, and will not change."""

    sealed: Count


class Sector(Line, frozen=True, tag="sector"):
    """Part of a sector of the journal. Its number is 0 if there is none."""

    number: Count
    offset: Count
    data: bytes


class Replayed(Line, frozen=True, tag="replayed"):
    start: Count
    count: Count
    checksum: int
    rows: bytes
    results: bytes = b""


class Reply(Line, frozen=True, tag="reply"):
    tag: int
    error: str = ""


Message = (
    Hello
    | Status
    | Window
    | Begun
    | Event
    | Harmonics
    | Balance
    | Interval
    | Trace
    | Samples
    | Gap
    | Sealed
    | Sector
    | Replayed
    | Reply
)

_DECODER: msgspec.json.Decoder[Message] = msgspec.json.Decoder(Message)
_ENDING = b',"crc":"%08x"}'
_ENDING_BYTES = len(_ENDING % 0)


class ForeignHello(msgspec.Struct, frozen=True):
    """The greeting of a board that speaks another version of the protocol."""

    protocol: int


def decode_line(line: bytes) -> Message | ForeignHello | None:
    """The message in a line without its ending, or None if it is damaged."""
    if line[-_ENDING_BYTES:] != _ENDING % zlib.crc32(line[:-_ENDING_BYTES]):
        return None
    if line.startswith(b'{"is":"hello"'):
        greeting = _parse(line, msgspec.json.Decoder(ForeignHello))
        if greeting and not OLDEST_VERSION <= greeting.protocol <= VERSION:
            return ForeignHello(greeting.protocol)
    message: Message | None = _parse(line, _DECODER)
    return message


def _parse(line: bytes, decoder: "msgspec.json.Decoder[Any]") -> Any:
    try:
        return decoder.decode(line)
    except (ValueError, msgspec.DecodeError, RecursionError):
        return None


class LineSplitter:
    """Cuts a byte stream into lines, in bounded memory. An overlong line comes out cut short."""

    def __init__(self) -> None:
        self._partial = b""

    def split(self, data: bytes) -> list[bytes]:
        *lines, partial = (self._partial + data.replace(b"\r", b"")).split(b"\n")
        self._partial = partial[:MAX_LINE_BYTES]
        return [line[:MAX_LINE_BYTES] for line in lines if line]


def encode_command(tag: int, verb: str, *arguments: int | str) -> bytes:
    """The leading newline ends whatever noise the board has heard."""
    body = " ".join(map(str, [f"${tag}", verb, *arguments])).encode("ascii")
    return b"\n%s*%08x\n" % (body, zlib.crc32(body))


def encode_codes(codes: Codes, adc_bits: int = 12) -> str:
    """Two base64 characters for each code, or four if the ADC has over 12 bits."""
    if codes.max(initial=0) >> (24 if adc_bits > 12 else 12):
        raise ValueError(f"the link cannot carry a code of {codes.max()}")
    words = np.column_stack(np.divmod(codes, 4096)).ravel() if adc_bits > 12 else codes
    first, second = np.pad(words, (0, len(words) % 2)).reshape(-1, 2).T
    packed = np.column_stack([first >> 4, first << 4 | second >> 8, second]).astype(np.uint8)
    return base64.b64encode(packed.tobytes()).decode()[: 2 * len(words)]
