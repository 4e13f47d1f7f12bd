"""Builds, saves what the board holds, flashes, and checks what then runs."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from mainsight.collecting.held import save_held_events
from mainsight.collecting.job import ignore
from mainsight.device.link import Link, LinkError, SilenceError
from mainsight.device.protocol import Hello
from mainsight.errors import InputError, MainsightError
from mainsight.flashing.calibration import keep_calibration, restore_calibration
from mainsight.flashing.install import install
from mainsight.flashing.target import Target
from mainsight.model.bounds import prove
from mainsight.model.file import choose_model
from mainsight.model.model import Model
from mainsight.model.thresholds import PU, STANDARD, Thresholds
from mainsight.toolchain.compiler import Compiler
from mainsight.toolchain.firmware import Image
from mainsight.toolchain.image import build_image
from mainsight.workflows.verify import verify


@dataclass(frozen=True)
class Request:
    """What is left out stays as it is on a running board, and is the default on a new one."""

    model: Model | None = None
    """Without one, the shipped model: a board cannot give its own back."""
    line_hz: int | None = None
    phases: int | None = None
    thresholds: Mapping[str, float] = field(default_factory=dict)
    """By the field names of Thresholds."""
    compiler: Compiler = Compiler.ZIG

    def settle(self, old: Hello | None) -> tuple[Model, int, Thresholds]:
        kept = Thresholds(*(value / PU for value in old.thresholds)) if old else STANDARD
        return (
            self.model or choose_model(None, self.line_hz or (old.line_hz if old else None)),
            self.phases if self.phases is not None else old.phases if old else 1,
            replace(kept, **self.thresholds),
        )


@dataclass(frozen=True)
class Flashed:
    image: Image
    port: str
    before: Hello | None
    hello: Hello
    verified_values: int


def flash(
    target: Target,
    request: Request,
    store: Path,
    *,
    force: bool = False,
    on_note: Callable[[str], None] = ignore,
) -> Flashed:
    """Events that the board holds go to `store`. With `force`, it need not answer first."""
    with ExitStack() as stack:
        link = _greet(target, force, on_note)
        old = stack.enter_context(link).hello if link else None
        if old and old.board != target.board.name:
            raise InputError(f"{target.port} is a {old.board} board, and not the {target}.")
        model, phases, thresholds = request.settle(old)
        on_note(f"Building for the {target}.")
        prove(model)
        image = build_image(target.board, model, phases, thresholds, request.compiler)
        if link:
            keep_calibration(link.hello)
            if saved := save_held_events(link, store).events:
                on_note(f"Events that the board still held, now in {store}: {saved:,}.")
            old = link.hello

    with install(target, image, old, on_note) as link:
        restore_calibration(link)
        hello = link.hello
        if hello.model != model.hash:
            raise MainsightError(
                f"After flashing, {link.port} holds model {hello.model}, not {model.hash}. "
                "Unplug any other boards, replug this one, and flash it again."
            )
        if (hello.phases, hello.thresholds) != (phases, thresholds.fixed()):
            raise MainsightError(
                f"After flashing, {link.port} still has other phases or thresholds. Replug it, and "
                "flash it again."
            )
        on_note(f"Verifying on {link.port}.")
        proof = verify(model, [link], short=True)
        proof.require()
        return Flashed(image, link.port, old, hello, proof.targets[0].values)


def _greet(target: Target, force: bool, on_note: Callable[[str], None]) -> Link | None:
    if not (target.port and target.running):
        return None
    try:
        return Link(target.port)
    except MainsightError as error:
        if isinstance(error, LinkError) and not isinstance(error, SilenceError):
            raise  # the port itself cannot be had
        if not force:
            raise MainsightError(
                f"{error}\nNothing was flashed, because the events that the board holds could not "
                "be saved. Add --force to flash it anyway."
            ) from error
        on_note(f"{target.port} does not answer, so any events that it holds are lost.")
        return None
