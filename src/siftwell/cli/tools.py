"""`siftwell documents`, `calculate`, `save` and `skill`: what an agent needs beside `search` and `read`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from siftwell.cli import options
from siftwell.cli.search import print_result, run_on_engine
from siftwell.errors import InputError

if TYPE_CHECKING:
    from siftwell.api.engine import Engine

commands = typer.Typer()

_PANEL = "For agents"
_SKILL_FOLDERS = (".claude/skills", ".agents/skills")  # Claude Code's, and the one that other agents share

Format = Annotated[Literal["text", "json"], Option(case_sensitive=False)]


@commands.command(rich_help_panel=_PANEL)
def documents(
    names: Annotated[list[str] | None, Argument(metavar="[NAME...]", help="Names, folders or globs.")] = None,
    within: options.Within = None,
    sources: options.Sources = None,
    include: options.Include = None,
    exclude: options.Exclude = None,
    since: options.Since = None,
    until: options.Until = None,
    whole: Annotated[bool, Option("--whole", help="Print all their text, up to a million characters.")] = False,
    offset: options.Offset = 0,
    limit: Annotated[int, Option("--limit", "-n", metavar="N", min=1, help="Documents on a page.")] = 50,
    format: Format = "text",
    quiet: options.Quiet = False,
) -> None:
    """Say what a folder, site or collection holds, and list its documents."""
    from siftwell.toolbox.records import Selection
    from siftwell.toolbox.toolbox import Toolbox

    selection = Selection.of(names or (), since, until)

    async def work(engine: "Engine") -> None:
        if not (engine.settings.within or engine.settings.sources):
            raise InputError("Name a folder, file, site or collection with --in.")
        listing = await Toolbox(engine).contents(selection, offset=offset, limit=limit, most_characters=10**6 * whole)
        print_result(listing, format)

    run_on_engine(work, quiet, None, within=within, sources=sources, include=include, exclude=exclude)


@commands.command(rich_help_panel=_PANEL, context_settings={"ignore_unknown_options": True})
def calculate(expression: Annotated[str, Argument(help='Such as "(1250 - 980) / 980 * 100".')]) -> None:
    """Do arithmetic exactly."""
    from siftwell.checking import arithmetic

    print(arithmetic.format_number(arithmetic.calculate(expression)))


@commands.command(rich_help_panel=_PANEL)
def save(
    file: Annotated[Path, Argument(metavar="FILE", help="Markdown that links to its sources; - for standard input.")],
    question: Annotated[str, Option(metavar="TEXT", help="What was asked; by default its `#` heading.")] = "",
    sql: Annotated[list[str] | None, Option(metavar="QUERY", help="A query behind its totals. Repeatable.")] = None,
    within: options.Within = None,
    sources: options.Sources = None,
    include: options.Include = None,
    exclude: options.Exclude = None,
    archive: options.Archive = None,
    allow_private: options.AllowPrivate = None,
    llm: options.Llm = None,
    llm_url: options.LlmUrl = None,
    format: Format = "text",
    quiet: options.Quiet = False,
) -> None:
    """Check each sentence of an agent's answer against what it cites, and save it as a run."""
    from siftwell.api.checking import link_opener
    from siftwell.api.saving import save_with, saved_text
    from siftwell.report.formats import json_text
    from siftwell.text.files import decode, read_text

    markdown = decode(sys.stdin.buffer.read(), "Standard input") if str(file) == "-" else read_text(file)

    async def work(engine: "Engine") -> None:
        report = await save_with(engine, question, markdown, link_opener(engine, file.parent), sql or ())
        sys.stdout.write(json_text(report.to_dict()) if format == "json" else f"{saved_text(report)}\n")

    where = {"within": within, "sources": sources, "include": include, "exclude": exclude}
    run_on_engine(work, quiet, None, archive=archive, allow_private=allow_private, llm=llm, llm_url=llm_url, **where)


@commands.command(rich_help_panel=_PANEL)
def skill(
    folders: Annotated[
        list[Path] | None,
        Option("--to", metavar="FOLDER", help="A folder of skills; else ~/.claude/skills and ~/.agents/skills."),
    ] = None,
    show: Annotated[bool, Option("--print", help="Print it, and install nothing.")] = False,
) -> None:
    """Install the skill that teaches Claude Code, Codex and other agents to use siftwell."""
    import shlex

    from siftwell.text.files import write_file

    command = shlex.join([sys.executable, "-m", "siftwell"])  # the agent's shell may have another PATH
    text = Path(__file__).with_name("SKILL.md").read_text("utf-8")
    text += f"\nIf `siftwell` is not found, run `{command}` in its place.\n"
    if show:
        sys.stdout.write(text)
        return
    for folder in folders or [Path.home() / name for name in _SKILL_FOLDERS]:
        path = folder.expanduser() / "siftwell" / "SKILL.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and (earlier := path.read_bytes()) != text.encode():
            write_file(path.with_suffix(".md.old"), earlier)  # the user may have changed it
        write_file(path, text.encode())
        print(f"Installed {path}")
