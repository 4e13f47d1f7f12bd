"""The whole journey on an emulated Pico: train, generate, verify, build, boot and listen."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mainsight.device import protocol
from mainsight.device.emulators.emulator import Emulator
from mainsight.device.link import Link
from mainsight.device.results import event_of, window_of
from mainsight.errors import InputError, MainsightError
from mainsight.model.design import Design
from mainsight.model.file import save_model
from mainsight.progress import Progress
from mainsight.sensor.replay import Job
from mainsight.sensor.results import (
    EVENT_FIELDS,
    PHASES,
    Event,
    Source,
    Window,
    to_event,
)
from mainsight.toolchain.boards import load_board
from mainsight.training.fit import Recipe
from mainsight.training.synthetic import SIGNALS
from mainsight.verification.library import own_replayer
from mainsight.workflows.build import build
from mainsight.workflows.emulate import Playback, emulate, tour_playback
from mainsight.workflows.generate import generate
from mainsight.workflows.train import train_builtin
from mainsight.workflows.verify import verify

DEMO_SIGNALS = 1000
STOPS = ("sag", "impulsive", "interruption", "oscillatory", "harmonics")
_SOURCE = Source(channel=PHASES[0])


@dataclass(frozen=True)
class DemoDisplay:
    """Is shown the demo as it goes."""

    step: Callable[[str], AbstractContextManager[Progress]]
    """Is given a step's name, and lasts as long as the step does."""
    say: Callable[[str], None]
    see: Callable[[Window | Event], None]


def demo(folder: Path, line_hz: int, display: DemoDisplay) -> list[Event]:
    """Leaves the model, library and image in `folder`, and returns the board's events."""
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} is not an empty folder. Choose a new one.")
    folder.mkdir(parents=True, exist_ok=True)
    say, board = display.say, load_board("pico")

    with display.step("Training") as progress:
        model = train_builtin(Design.for_line(line_hz), Recipe(), progress, DEMO_SIGNALS).model
        save_model(model, folder / "model.json")
    say(f"Trained    model {model.hash}, on {DEMO_SIGNALS:,} synthetic signals to save time")
    say(f"           (the shipped models have {SIGNALS:,}, and are more accurate)")

    with display.step("Generating C"):
        files = generate(model, folder / "library")
    say(f"Generated  a fixed-point C library of {len(files)} files")

    with display.step("Verifying") as progress:
        proof = verify(model, ["host", board.cpu], short=True, progress=progress)
    proof.require()
    values = sum(target.values for target in proof.targets)
    say(f"Verified   {values:,} values: C equals Python, here and on a Cortex-M0+")

    with display.step("Building the image"):
        image = build(board, model, folder / "firmware")
    say(f"Built      {image.path.name}, with {image.flash_bytes:,} bytes of flash")

    playback = tour_playback(model, kinds=STOPS)
    with emulate(board, playback, real_time=True) as emulator:
        with display.step("Booting"):
            link = Link(emulator.port)
        say(f"Booted     that image on an emulated {board.title}")
        say(f"\nIts ADC gets {playback.duration_s:.1f} s of disturbed mains. Its USB port says:\n")
        events = []
        with link:
            for result in _results(link, emulator):
                display.see(result)
                if isinstance(result, Event):
                    events.append(result)
    check_events(events, playback)
    say(f"\nThe board's {len(events)} events are exactly those that this computer finds.")
    return events


def check_events(events: list[Event], playback: Playback) -> None:
    """Raises unless the host finds the same events in the playback, and finds some."""
    model = playback.model
    codes = np.concatenate([block[:1] for block in playback.blocks()], axis=1)
    job = Job(playback.levels[0], length=codes.size)
    table = own_replayer(model).results(job, codes)["event"]  # the build that `verify` checked
    rows = np.transpose([table[name] for name in EVENT_FIELDS]).tolist()
    expected = [to_event(row, model, _SOURCE) for row in rows]
    differences = [f"only the board gave {event}" for event in events if event not in expected]
    differences += [f"only the host gave {event}" for event in expected if event not in events]
    if differences:
        raise MainsightError("\n  ".join(["the board and the host disagree:", *differences]))
    if not events:
        raise MainsightError("the sensor found none of the disturbances.")


def _results(link: Link, emulator: Emulator) -> Iterator[Window | Event]:
    """Until the input has ended, and the board has noticed."""
    numbers = set()
    while True:
        match link.read():
            case protocol.Window() as line:
                yield window_of(line, link.hello)
            case protocol.Event() as line if line.number not in numbers:
                numbers.add(line.number)
                yield event_of(line, link.hello)
            case protocol.Status(sensing=False) if emulator.input_ended:
                return
