"""`siftwell search`, `collect` and `doctor`."""

import sys
from collections.abc import Awaitable, Callable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

import typer
from typer import Argument, Option

from siftwell.cli import options
from siftwell.cli.listings import Data, listing_lines, remarks
from siftwell.cli.options import Exclude, Include, Llm, LlmUrl, Questions, Quiet, Refresh, Sources, Within
from siftwell.cli.progress import announce_sources, progress_bars
from siftwell.cli.search_batches import RUNS_FOLDER, BatchOutput, checked_rows
from siftwell.errors import InputError, SiftwellError
from siftwell.text.safe import one_line, printable

if TYPE_CHECKING:
    from siftwell.api.engine import Engine
    from siftwell.toolbox.rendering import ToolResult

commands = typer.Typer()

T = TypeVar("T")
Kind = StrEnum("Kind", ["document", "paper", "news", "code", "discussion"])  # a repeated option cannot be a Literal

_FILTERS = "Filters"
_MOST_RESULTS = 100

Limit = Annotated[
    int | None, Option("--limit", "-n", metavar="N", min=1, max=100, help="Results from each source; 10 by default.")
]
Period = Annotated[
    Literal["day", "week", "month", "year"] | None,
    Option("--time-range", case_sensitive=False, help="Ask for recent results.", rich_help_panel=_FILTERS),
]
Language = Annotated[
    str | None, Option("--language", metavar="CODE", help="Such as ko; else detected.", rich_help_panel=_FILTERS)
]
Allow = Annotated[
    list[str] | None,
    Option("--allow-domain", metavar="DOMAIN", help="Keep only these. Repeatable.", rich_help_panel=_FILTERS),
]
Block = Annotated[
    list[str] | None,
    Option("--block-domain", metavar="DOMAIN", help="Drop these too. Repeatable.", rich_help_panel=_FILTERS),
]
Explain = Annotated[bool, Option("--explain", help="Show ranks, merges, the parts of trust, and what was dropped.")]


@commands.command()
def search(
    query: Annotated[str | None, Argument(metavar="QUERY", help="What to search for.")] = None,
    within: Within = None,
    sources: Sources = None,
    include: Include = None,
    exclude: Exclude = None,
    documents: Annotated[
        list[str] | None,
        Option("--document", metavar="NAME", help="Keep to this name, folder or glob.", rich_help_panel=_FILTERS),
    ] = None,
    since: options.Since = None,
    until: options.Until = None,
    exact: Annotated[bool, Option("--exact", help="Every line that has these very characters, or none.")] = False,
    regex: Annotated[bool, Option("--regex", help="The same, for a regular expression.")] = False,
    ignore_case: Annotated[bool, Option("--ignore-case", "-i", help="With --exact or --regex.")] = False,
    offset: options.Offset = 0,
    questions: Questions = None,
    types: Annotated[
        list[Kind] | None, Option("--type", case_sensitive=False, help="Add the default sources of this type.")
    ] = None,
    limit: Annotated[
        int | None,
        Option("--limit", "-n", metavar="N", min=1, help="Results from each source (10), or matching lines (100)."),
    ] = None,
    time_range: Period = None,
    language: Language = None,
    allow: Allow = None,
    block: Block = None,
    rerank: Annotated[
        int | None, Option(metavar="N", min=0, help="Passages of your files to rerank; 12 by default, 0 for none.")
    ] = None,
    explain: Explain = False,
    format: Annotated[
        Literal["text", "brief", "json", "csv", "trec"], Option(case_sensitive=False, help="brief is for agents.")
    ] = "text",
    runs: Annotated[
        Path | None, Option("--runs", metavar="FOLDER", help=f"For each source's TREC run; else {RUNS_FOLDER}.")
    ] = None,
    refresh: Refresh = None,
    quiet: Quiet = False,
) -> None:
    """Search all sources at once, and print one list without duplicates, by relevance."""
    from siftwell.api.searching import answered, search_each, search_with
    from siftwell.batches import Question
    from siftwell.toolbox.fitting import with_glimpses
    from siftwell.toolbox.records import Selection
    from siftwell.toolbox.toolbox import Toolbox

    if (query is None) == (questions is None):
        raise InputError("Give a query or --questions FILE, but not both.")
    if runs and format != "trec":
        raise InputError("--runs goes with --format trec.")
    if format == "trec" and (folder := runs or RUNS_FOLDER).is_file():
        raise InputError(f"{folder} is a file. Name a folder for the sources' runs with --runs.")
    if questions and format == "csv":
        raise InputError("CSV holds one query. With --questions, use --format json or trec.")
    is_exact = exact or regex
    if (is_exact and format in ("csv", "trec")) or (questions and (is_exact or format == "brief")):
        raise InputError("--exact, --regex and --format brief take one query, and give text or JSON.")
    if offset and not (is_exact or format == "brief"):
        raise InputError("--offset goes with --exact, --regex or --format brief. Otherwise raise --limit.")
    if not is_exact and (limit or 0) > _MOST_RESULTS:
        raise InputError(f"--limit is at most {_MOST_RESULTS}, except with --exact or --regex.")
    rows = checked_rows(questions) if questions else [Question("1", query or "")]
    batch = [row for row in rows if isinstance(row, Question)]
    asked: dict[str, Any] = {"types": [kind.value for kind in types or ()], "time_range": time_range}
    asked["selection"] = selection = Selection.of(documents or (), since, until)

    async def work(engine: "Engine") -> None:
        if is_exact:
            how: dict[str, Any] = {"regex": regex, "ignore_case": ignore_case, "offset": offset}
            lines = await Toolbox(engine).grep(query or "", selection, limit=limit or 100, **how)
            print_result(lines, format)
            if not lines.is_complete:
                raise SiftwellError("Not every document was searched.")
            return
        announce_sources(engine)
        if format == "brief":
            found = await Toolbox(engine).search(query or "", offset=offset, limit=limit or 8, **asked)
            print_result(with_glimpses(found), format)
            if found.all_failed:
                raise SiftwellError("Every source failed.")
        elif questions or format == "trec":
            output = BatchOutput(engine, len(rows), format, explain, runs)
            listings = search_each(engine, (question.text for question in batch), **asked)
            for row in rows:
                if isinstance(row, Question):
                    output.add(row, await anext(listings))
                else:
                    output.skip(row)
            output.finish()
        else:
            listing = await search_with(engine, batch[0].text, **asked)
            _show(listing, format, explain)
            answered(listing)

    where = {"within": within, "sources": sources, "include": include, "exclude": exclude, "refresh": refresh}
    chosen = {"results_per_query": None if is_exact else limit, "search_language": language, "rerank_passages": rerank}
    run_on_engine(work, quiet, block, allow_domains=allow, **chosen, **where)


@commands.command()
def collect(
    query: Annotated[str, Argument(metavar="QUERY", help="What to collect results on.")],
    type: Annotated[
        Literal["document", "paper", "news", "code", "discussion"],
        Option(case_sensitive=False, help="Adds the default sources of this type to the general ones."),
    ] = "document",
    results: Annotated[
        Path | None, Option(metavar="FILE", help="A JSON list of results already gathered, in place of a search.")
    ] = None,
    day_first: Annotated[
        bool | None, Option("--day-first/--month-first", help="How that file writes dates such as 01/02/2024.")
    ] = None,
    within: Within = None,
    sources: Sources = None,
    include: Include = None,
    exclude: Exclude = None,
    limit: Limit = None,
    time_range: Period = None,
    language: Language = None,
    allow: Allow = None,
    block: Block = None,
    explain: Explain = False,
    format: Annotated[Literal["text", "json", "csv"], Option(case_sensitive=False)] = "text",
    refresh: Refresh = None,
    quiet: Quiet = False,
) -> None:
    """Gather, merge and filter results, and print them by trust."""
    from siftwell.api.searching import answered, collect_with

    if results and (within or sources or time_range):
        raise InputError("With --results nothing is searched. Leave out --source, --in and --time-range.")

    async def work(engine: "Engine") -> None:
        if not results:
            announce_sources(engine)
        collection = await collect_with(engine, query, type=type, results=results, time_range=time_range)
        _show(collection, format, explain)
        answered(collection)

    where = {"within": within, "sources": sources, "include": include, "exclude": exclude, "refresh": refresh}
    asked = {"results_per_query": limit, "search_language": language, "day_first": day_first}
    run_on_engine(work, quiet, block, allow_domains=allow, **asked, **where)


@commands.command()
def doctor(
    within: Within = None,
    sources: Sources = None,
    llm: Llm = None,
    llm_url: LlmUrl = None,
    models: Annotated[bool, Option(help="Try the local models, which downloads those that are missing.")] = True,
    format: Annotated[Literal["text", "json"], Option(case_sensitive=False)] = "text",
    quiet: Quiet = False,
) -> None:
    """Try the sources, keys, folders and models, and say what to do about each failure."""
    from dataclasses import asdict

    from siftwell.api.doctor import examine
    from siftwell.report.formats import json_text

    chosen = {"within": within, "sources": sources, "llm": llm, "llm_url": llm_url}
    checks = run_on_engine(lambda engine: examine(engine, models=models), quiet, None, refresh=True, **chosen)
    if format == "json":
        sys.stdout.write(json_text({"checks": [asdict(check) for check in checks]}))
    else:
        for check in checks:
            colour = {"ok": "green", "warning": "yellow", "failed": "red"}[check.status]
            detail = printable(check.detail).replace("\n", "\n" + " " * 9)
            typer.echo(f"{typer.style(check.status.ljust(8), fg=colour)} {one_line(check.name)}: {detail}")
    if failed := [check.name for check in checks if check.status == "failed"]:
        raise SiftwellError(f"{len(failed)} of {len(checks)} checks failed: {', '.join(failed)}.")


def run_on_engine(work: Callable[["Engine"], Awaitable[T]], quiet: bool, block: list[str] | None, **flags: Any) -> T:
    import asyncio

    from siftwell.api.engine import Engine
    from siftwell.settings.loading import load_settings

    settings = load_settings(**flags)
    # Blocking one more domain must not lift the saved blocks.
    settings = settings.model_copy(update={"block_domains": (*settings.block_domains, *(block or ()))})

    async def main() -> T:
        with progress_bars(quiet) as on_progress:
            async with Engine(settings, on_progress) as engine:
                return await work(engine)

    return asyncio.run(main())


def print_result(result: "ToolResult", format: str) -> None:
    from siftwell.report.formats import json_text
    from siftwell.toolbox.rendering import rendered
    from siftwell.toolbox.shapes import as_json

    sys.stdout.write(json_text(as_json(result), indent=None) if format == "json" else f"{rendered(result)}\n")


def _show(listing: Data, format: str, explain: bool) -> None:
    from siftwell.report.formats import json_text
    from siftwell.results.exporting import csv_text

    if format == "json":
        sys.stdout.write(json_text(listing, indent=2 if sys.stdout.isatty() else None))
    if listing["all_failed"]:
        return  # the error gives the causes
    if format == "csv":
        text = csv_text(listing)
        sys.stdout.write(text if text.isascii() else f"\ufeff{text}")  # without the mark, Excel garbles UTF-8
    elif format == "text":
        typer.echo("\n".join(listing_lines(listing, explain)))
    sys.stdout.flush()
    sys.stderr.writelines(f"{remark}\n" for remark in remarks(listing))
