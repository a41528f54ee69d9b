"""The `ask` command."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, cast

import typer
from typer import Argument, Option

from siftwell.cli import options
from siftwell.cli.draft import live_draft
from siftwell.cli.progress import announce_sources, describe, progress_bars
from siftwell.errors import InputError, SiftwellError
from siftwell.text.safe import printable

if TYPE_CHECKING:
    from siftwell.api.engine import Engine
    from siftwell.batches import BadQuestion
    from siftwell.records.report import Mode, Report
    from siftwell.records.request import Request
    from siftwell.settings.loading import Settings

commands = typer.Typer()

_LOOP = "Steering the loop"
_INTERRUPTED = 130  # the shell's status for Ctrl-C


@commands.command()
def ask(
    question: Annotated[list[str] | None, Argument(metavar="QUESTION", help="In your own words.")] = None,
    within: options.Within = None,
    sources: options.Sources = None,
    include: options.Include = None,
    exclude: options.Exclude = None,
    questions: options.Questions = None,
    format: Annotated[
        Literal["text", "markdown", "json", "html", "csv", "xlsx"],
        Option(case_sensitive=False, help="How to print the report; as csv or xlsx, its table."),
    ] = "text",
    mode: Annotated[
        Literal["answer", "briefing", "each"] | None,
        Option(case_sensitive=False, help="A direct answer, an overview, or a row for each document."),
    ] = None,
    aspects: Annotated[
        list[str] | None,
        Option("--aspect", metavar="TEXT", help="Something the report must cover. Repeatable.", rich_help_panel=_LOOP),
    ] = None,
    follow: Annotated[
        str | None, Option(metavar="RUN", help="Build on a saved run's evidence.", rich_help_panel=_LOOP)
    ] = None,
    max_rounds: Annotated[int | None, Option(metavar="N", help="Rounds at most (5).", rich_help_panel=_LOOP)] = None,
    time_budget: Annotated[
        float | None, Option(metavar="SECONDS", help="Time at most (180; 600 with --llm).", rich_help_panel=_LOOP)
    ] = None,
    stop: Annotated[
        Literal["target", "strict"] | None, Option(case_sensitive=False, help="The stop rule.", rich_help_panel=_LOOP)
    ] = None,
    share_private_terms: Annotated[
        bool | None,
        Option("--share-private-terms", help="Let words from your files into web queries.", rich_help_panel=_LOOP),
    ] = None,
    llm: options.Llm = None,
    llm_url: options.LlmUrl = None,
    llm_mode: options.LlmMode = None,
    refresh: options.Refresh = None,
    archive: options.Archive = None,
    allow_private: options.AllowPrivate = None,
    quiet: options.Quiet = False,
) -> None:
    """Research a question in your files or on the web, and print a cited report."""
    from siftwell.api.earlier import starting_point
    from siftwell.models.registry import load_ahead
    from siftwell.records.request import Request
    from siftwell.text.language import language_of

    if question and questions:
        raise InputError("Give a question or --questions, not both.")
    if format in ("csv", "xlsx") and questions:
        raise InputError(f"--format {format} writes the table of one question, so it does not go with --questions.")
    if format == "xlsx" and sys.stdout.isatty():
        raise InputError("XLSX is not text. Send it to a file: add `> table.xlsx`.")
    flags = {
        "within": within,
        "sources": sources,
        "include": include,
        "exclude": exclude,
        "max_rounds": max_rounds,
        "time_budget": time_budget,
        "stop": stop,
        "share_private_terms": share_private_terms,
        "llm": llm,
        "llm_url": llm_url,
        "llm_mode": llm_mode,
        "refresh": refresh,
        "archive": archive,
        "allow_private": allow_private,
    }
    settings, earlier = starting_point(follow, **flags)
    request = Request(" ".join(question or ()), tuple(aspects or ()), follows=earlier, mode=mode)
    if questions:
        _run_all(settings, _batch(questions, request), format, quiet, batch=True)
    else:
        load_ahead(settings, language_of(request.question))
        run_and_print(settings, request, format, quiet)


def run_and_print(settings: "Settings", request: "Request", format: str, quiet: bool) -> None:
    from siftwell.api.asking import checked

    _run_all(settings, [checked(request)], format, quiet, batch=False)


def _batch(path: Path, common: "Request") -> list["Request | BadQuestion"]:
    """A request for each row of the file, with the options of `common` unless the row has its own."""
    from dataclasses import replace

    from siftwell.api.asking import checked
    from siftwell.batches import BadQuestion, Question, read_batch

    def request(row: Question) -> "Request | BadQuestion":
        mode = cast("Mode | None", row.mode) or common.mode
        try:
            return checked(replace(common, question=row.text, id=row.id, history=row.history, mode=mode))
        except InputError as error:
            return BadQuestion(row.id, f"{path}, question {row.id}: {error}")

    return [request(row) if isinstance(row, Question) else row for row in read_batch(path)]


def _run_all(
    settings: "Settings", requests: Sequence["Request | BadQuestion"], format: str, quiet: bool, batch: bool
) -> None:
    import asyncio

    from siftwell.api.engine import Engine
    from siftwell.batches import BadQuestion
    from siftwell.records.events import Progress

    async def run() -> list[str]:
        reasons: list[str] = []
        with progress_bars(quiet) as on_progress:
            async with Engine(settings, on_progress) as engine:
                announce_sources(engine)
                for request in requests:
                    if isinstance(request, BadQuestion):
                        _print_skipped(request, format)
                        reasons.append("bad_question")
                        continue
                    report = await _research(engine, request, show_rounds=not quiet and not batch)
                    _print(report, format, one_line=batch)
                    reasons.append(report.stop_reason)
                    if report.stop_reason == "interrupted":
                        break
                    if batch:
                        on_progress(Progress("Questions", len(reasons), len(requests)))
        return reasons

    reasons = asyncio.run(run())
    if "interrupted" in reasons:
        raise typer.Exit(_INTERRUPTED)
    if "sources_failed" in reasons:
        raise SiftwellError(
            "Not one page could be read; the report gives each cause. `siftwell doctor` says what to do about them, "
            "and `--in PATH` searches your own files without a network."
        )
    if skipped := reasons.count("bad_question"):
        raise InputError(f"{skipped} of {len(requests)} questions could not be asked.")


def _print_skipped(bad: "BadQuestion", format: str) -> None:
    from siftwell.report.formats import json_text

    print(f"siftwell: {printable(bad.error)}", file=sys.stderr)
    if format == "json":  # so that each row of the file has its line
        print(json_text({"id": bad.id, "error": bad.error}, indent=None), end="", flush=True)


async def _research(engine: "Engine", request: "Request", show_rounds: bool) -> "Report":
    import asyncio
    from contextlib import ExitStack, aclosing

    from siftwell.api.asking import research

    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    with ExitStack() as handlers, live_draft(show_rounds) as show_draft:
        async with aclosing(research(engine, request, stop)) as events:
            async for event in events:
                if event.type == "planned":  # before this, there is nothing to report
                    handlers.enter_context(_on_first_interrupt(lambda: loop.call_soon_threadsafe(stop.set)))
                if event.type == "finished":
                    report = event.report
                show_draft(event)
                for line in describe(event) if show_rounds else ():
                    print(line, file=sys.stderr)
    return report


@contextmanager
def _on_first_interrupt(action: Callable[[], object]) -> Iterator[None]:
    import signal

    def handle(*_: object) -> None:
        signal.signal(signal.SIGINT, usual)
        print("\nStopping with what was found so far. Ctrl-C again quits at once.", file=sys.stderr)
        action()

    usual = signal.signal(signal.SIGINT, handle)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)


def _print(report: "Report", format: str, one_line: bool) -> None:
    from siftwell.report.formats import json_text, render, render_bytes

    if format == "text" and sys.stdout.isatty():
        from rich.console import Console

        from siftwell.report.terminal import print_report

        print_report(report, Console())
    elif format in ("csv", "xlsx"):
        sys.stdout.buffer.write(render_bytes(report, format))
    elif format == "json" and one_line:
        sys.stdout.write(json_text(report.to_dict(), indent=None))
    else:
        sys.stdout.write(render(report, format) + "\n" * one_line)
    sys.stdout.flush()
