"""Builds the firmware image of a board."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from msgspec import structs

from mainsight.codegen.meter import core_sources, replay_sources
from mainsight.errors import MainsightError
from mainsight.folders import data_folder, read_folder
from mainsight.model.model import Model
from mainsight.model.thresholds import STANDARD, Thresholds
from mainsight.toolchain.boards import Board
from mainsight.toolchain.compiler import Compiler
from mainsight.toolchain.firmware import Image, TooLargeError, board_sources, link_image
from mainsight.toolchain.limits import check_limits, has_time_to_measure

_HISTORY_ASSERTION = "buffer_bytes_must_hold_the_history"  # in link_pages.c
_SPARE_PARTS = 6  # the buffer can give up one of so many
_ROUNDING_BYTES = 2048  # it is spent on whole pages and intervals


def build_image(
    board: Board,
    model: Model,
    phases: int = 1,
    thresholds: Thresholds = STANDARD,
    compiler: Compiler = Compiler.ZIG,
) -> Image:
    """The sensors, the meters, the link and the main loop on `board`. It leaves the meters out if
    it must, and refuses what it cannot sustain even then."""
    check_limits(board, model.rate_hz, model.adc_bits, phases)
    link = partial(_link, model, phases, thresholds, compiler)
    lacking = "time"
    if has_time_to_measure(board, model.rate_hz, phases):
        lacking = "memory"
        with suppress(TooLargeError):
            return _fitted(board, partial(link, measures=True))
    left_out = (
        f"The {board.title} lacks the {lacking} to measure {phases} × {model.rate_hz:,} samples/s. "
        "It finds every event, but gives no harmonics, flicker or intervals."
    )
    image = _fitted(board, partial(link, measures=False))
    return replace(image, left_out=left_out)


def _fitted(board: Board, link: Callable[[Board], Image]) -> Image:
    """A model with more neurons takes their room from the buffer for waveforms, up to a point."""
    try:
        return link(board)
    except TooLargeError as error:
        if not 0 < error.lacking_ram_bytes <= board.buffer_bytes // _SPARE_PARTS:
            raise
        smaller = board.buffer_bytes - error.lacking_ram_bytes - _ROUNDING_BYTES
        return replace(link(structs.replace(board, buffer_bytes=smaller)), board=board)


def _link(
    model: Model,
    phases: int,
    thresholds: Thresholds,
    compiler: Compiler,
    board: Board,
    *,
    measures: bool,
) -> Image:
    sources = {
        **core_sources(model),
        **replay_sources(),
        **read_folder(data_folder("c_core") / "link"),
        **(read_folder(data_folder("c_core") / "journal") if board.journal_bytes else {}),
        **read_folder(data_folder("firmware_templates")),
        **board_sources(board, model.rate_hz, phases, thresholds.fixed(), measures, model.adc_bits),
    }
    try:
        return link_image(board, sources, compiler)
    except MainsightError as error:
        if _HISTORY_ASSERTION not in str(error):
            raise
        fewer = " or use fewer phases" if phases > 1 else ""
        raise TooLargeError(
            f"The {board.title} has too little RAM to keep waveforms of {phases} × "
            f"{model.rate_hz:,} samples/s. Train a model with a lower --rate{fewer}."
        ) from error
