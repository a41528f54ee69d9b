"""All commands as one program. Their modules import their work inside the command, so that `--help` stays instant."""

import io
import os
import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from siftwell.errors import InputError, SiftwellError
from siftwell.text.files import explained
from siftwell.text.safe import printable

_MODULES = "ask search read sql check index collection history serve setup tools resident.command lab"
# Where to look first for a command that is not in a module of its name.
_HOMES = {"show": "history", "fuse": "lab", "eval": "lab"}


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"siftwell {version('siftwell')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Ask a question; get a report in which every sentence rests on a quote."""


def program_for(called: str = "") -> typer.Typer:
    """With only the command that is called, if there is one of that name: Typer takes long over all their options."""
    program = typer.Typer(
        callback=_options,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for group in _groups(_HOMES.get(called, called)):
        for command in group.registered_commands:
            if called == (command.name or getattr(command.callback, "__name__", None)):
                program.registered_commands = [command]
                return program
    for group in _groups():
        program.add_typer(group)
    return program


def _groups(first: str = "") -> Iterator[typer.Typer]:
    for name in sorted(_MODULES.split(), key=lambda name: name != first):
        yield import_module(f"siftwell.cli.{name}").commands


def run(arguments: list[str]) -> int:
    """Run a command in this process, and give its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        try:
            program_for(*arguments[:1])(arguments, prog_name="siftwell")
        finally:
            sys.stdout.flush()
    except SystemExit as ending:
        return int(ending.code or 0)
    except SiftwellError as error:
        print(f"siftwell: {printable(str(error))}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except OSError as error:
        # What could not be written is still in the buffer, and Python would complain of it again as it ends.
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):  # there the reader, such as `head`, has had enough
            print(f"siftwell: {printable(explained(error))}", file=sys.stderr)
            return 1
    return 0
