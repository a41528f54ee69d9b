"""The two lists that are kept in step with the code. `python -m tests.support.pinned` writes them anew."""

import inspect
import json
import textwrap
from pathlib import Path
from types import SimpleNamespace
from typing import Literal, get_args, get_origin

import typer

import siftwell
import siftwell.fusion
import siftwell.results
from siftwell.cli import app
from siftwell.records import results
from siftwell.settings.loading import Settings
from siftwell.sources import base, web
from siftwell.web.app import create_app

ROOT = Path(__file__).parents[2]
SURFACE = ROOT / "tests" / "public_surface.txt"
SETTINGS_PAGE = ROOT / "docs" / "settings.md"
REFERENCE = "## Settings\n"
# What another package needs to add a source, as CONTRIBUTING.md shows.
FOR_SOURCES = {
    results: ("Hit", "Query", "Reply"),
    base: ("Rate", "SourceError"),
    web: ("WebSource", "entries", "reply_of"),
}


def public_surface():
    """Each public name with its parameters, each command with its options, the settings, the routes and their JSON."""
    entries = []
    offered = {module: module.__all__ for module in (siftwell, siftwell.fusion, siftwell.results)} | FOR_SOURCES
    for module, names in offered.items():
        for name in names:
            value = getattr(module, name)
            parameters = () if name.endswith("Error") else inspect.signature(value).parameters
            entries.append([f"{module.__name__}.{name}:", *(each for each in parameters if not each.startswith("_"))])
    for name, command in _commands(typer.main.get_command(app)):
        flags = [flag for option in command.params for flag in option.opts if flag.startswith("-")]
        entries.append([f"siftwell {name}:", *flags])
    entries.append(["settings:", *sorted(Settings.model_fields)])
    spec = create_app(SimpleNamespace(settings=Settings())).openapi()
    for path, calls in spec["paths"].items():
        for method, call in calls.items():
            entries.append([f"{method.upper()} {path}:", *(field["name"] for field in call.get("parameters", ()))])
    entries += [
        [f"JSON {name}:", *shape.get("properties", ())] for name, shape in spec["components"]["schemas"].items()
    ]
    return "".join(
        textwrap.fill(" ".join(entry), 120, subsequent_indent="    ", break_on_hyphens=False) + "\n"
        for entry in entries
    )


def _commands(group, lead=""):
    for name, command in group.commands.items():
        yield from _commands(command, f"{name} ") if hasattr(command, "commands") else [(lead + name, command)]


def settings_page():
    """The page's own opening, then each group of settings, and each command."""
    page, listed = SETTINGS_PAGE.read_text(encoding="utf-8").partition(REFERENCE)[0] + REFERENCE, set()
    for group in reversed(Settings.__mro__[1:]):
        if names := [name for name in getattr(group, "model_fields", ()) if name not in listed]:
            page += f"\n### {inspect.getmodule(group).__doc__.partition('.')[0]}\n\n"
            page += "".join(_setting(name, group.model_fields[name]) for name in names)
            listed.update(names)
    page += "\n## Commands\n\n`siftwell COMMAND --help` explains each option.\n\n"
    return page + "".join(_command(name, command) for name, command in _commands(typer.main.get_command(app)))


def _setting(name, field):
    default = None if field.default_factory else field.default
    value = "" if default in (None, (), "") else f"={json.dumps(default, separators=(',', ':'))}"
    choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
    limits = [f"or `{choice}`" for choice in choices if choice != default]
    limits += [f"up to {rule.le:,.0f}" for rule in field.metadata if hasattr(rule, "le")]
    return f"- `{name}{value}`{''.join(f' ({limit})' for limit in limits)}: {field.description}\n"


def _command(name, command):
    arguments = [(part.metavar or part.name).upper() for part in command.params if part.param_type_name == "argument"]
    flags = [part.opts[0] for part in command.params if part.param_type_name == "option" and not part.hidden]
    options = f" `{' '.join(flags)}`" if flags else ""
    return f"- **`{' '.join([name, *arguments])}`** {command.help.splitlines()[0]}{options}\n"


if __name__ == "__main__":
    SURFACE.write_text(public_surface(), encoding="utf-8")
    SETTINGS_PAGE.write_text(settings_page(), encoding="utf-8")
