"""All commands as one program. Their modules import their work inside the command, so that `--help` stays instant."""

import io
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from siftwell.cli import ask, check, collection, history, index, lab, read, search, serve, setup, sql, tools
from siftwell.cli.resident import command as resident
from siftwell.errors import InputError, SiftwellError
from siftwell.text.files import explained
from siftwell.text.safe import printable

_MODULES = (ask, search, read, sql, check, index, collection, history, serve, setup, tools, resident, lab)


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


def _program(called: str = "") -> typer.Typer:
    """With only the command that is called, if there is one of that name: Typer takes long over all their options."""
    program = typer.Typer(
        callback=_options,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    program.registered_commands = [
        command
        for module in _MODULES
        for command in module.commands.registered_commands
        if called == (command.name or getattr(command.callback, "__name__", None))
    ]
    for module in () if program.registered_commands else _MODULES:
        program.add_typer(module.commands)
    return program


app = _program()


def run(arguments: list[str]) -> int:
    """Run a command in this process, and give its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        try:
            _program(*arguments[:1])(arguments, prog_name="siftwell")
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
