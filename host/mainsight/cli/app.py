"""Assembles the commands, and turns failures into messages and exit codes."""

import atexit
import gc
import io
import os
import pkgutil
import sys
from importlib import import_module
from typing import Annotated

import typer

from mainsight.cli import commands
from mainsight.cli.help import Command, Commands
from mainsight.cli.output import print_error
from mainsight.errors import InputError, MainsightError, explained

PANELS = ("Start", "Recordings", "Models", "Boards", "Events")

_CTRL_C = 130


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("mainsight"))
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Turn a cheap microcontroller into a mains-voltage sensor. Start with: mainsight demo"""


def build_app() -> typer.Typer:
    app = typer.Typer(
        cls=Commands,
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    modules = {name: import_module(f"{commands.__name__}.{name}") for name in names}
    for name in sorted(names, key=lambda name: PANELS.index(modules[name].PANEL)):
        module = modules[name]
        app.command(name, cls=Command, rich_help_panel=module.PANEL)(getattr(module, name))
    return app


def _run() -> None:
    try:
        build_app()(prog_name="mainsight")
    finally:
        sys.stdout.flush()  # here, where a full disk or a closed pipe can still be handled


def main() -> None:
    # Python's last search for cycles would be a tenth of a short command's time.
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for names that the console lacks
    try:
        _run()
    except KeyboardInterrupt:
        sys.exit(_CTRL_C)
    except BrokenPipeError:
        # The reader has had enough, as `head` does. Python would flush again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(MainsightError.exit_code)
    except MainsightError as error:
        print_error(str(error))
        sys.exit(error.exit_code)
    except OSError as error:
        print_error(explained(error))
        sys.exit(InputError.exit_code if error.filename else MainsightError.exit_code)
