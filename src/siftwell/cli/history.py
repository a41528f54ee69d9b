"""Commands for saved research."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Argument, Option

from siftwell.cli import options
from siftwell.text.safe import one_line

if TYPE_CHECKING:
    from siftwell.saved.verifying import Verification
    from siftwell.store.history import RunSummary

commands = typer.Typer()

_PANEL = "Saved research"

Run = Annotated[str, Argument(metavar="RUN", help="A run's id, the start of one, or `last`.")]
TextOrJson = Annotated[Literal["text", "json"], Option("--format", case_sensitive=False, help="How to print it.")]
Readable = Annotated[
    Literal["text", "markdown", "json", "html"], Option("--format", case_sensitive=False, help="How to print it.")
]
MaxRounds = Annotated[int | None, Option("--max-rounds", metavar="N", help="Rounds at most, in all.")]
TimeBudget = Annotated[float | None, Option("--time-budget", metavar="SECONDS", help="Time at most.")]


@commands.command(rich_help_panel=_PANEL)
def history(
    words: Annotated[list[str] | None, Argument(help="Keep the runs that have all of these words.")] = None,
    limit: Annotated[int, Option(min=0, max=10**9, metavar="N", help="Runs to list; 0 for all.")] = 20,
    format: TextOrJson = "text",
) -> None:
    """List or search the saved runs, newest first."""
    from dataclasses import asdict

    from siftwell.api.history import history

    found = history(" ".join(words or ()), limit + 1 if limit else None)
    shown = found[: limit or None]
    if format == "json":
        from siftwell.report.formats import json_text

        sys.stdout.write(json_text([asdict(run) | {"created": run.created.isoformat()} for run in shown]))
    else:
        sys.stdout.writelines(map(_history_line, shown))
    if not found:
        print("No saved run has those words." if words else "No runs yet: `siftwell ask` makes one.", file=sys.stderr)
    elif len(found) > len(shown):
        print("There are more; `--limit 0` lists all.", file=sys.stderr)


@commands.command(rich_help_panel=_PANEL)
def show(
    run: Run,
    format: Annotated[
        Literal["text", "markdown", "json", "html", "docx", "csv", "xlsx", "bibtex", "csl-json"] | None,
        Option(case_sensitive=False, help="By default text, or what the name of --output says."),
    ] = None,
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Write to this file.")] = None,
) -> None:
    """Show a saved report, or write it to a file."""
    from rich.console import Console

    from siftwell.api.history import load_report
    from siftwell.report.formats import format_for, render, render_bytes
    from siftwell.report.terminal import print_report
    from siftwell.text.files import write_file

    report = load_report(run)
    if output:
        write_file(output, render_bytes(report, format or format_for(output)))
    elif format in ("docx", "csv", "xlsx") and not sys.stdout.isatty():
        sys.stdout.buffer.write(render_bytes(report, format))
    elif format in (None, "text") and sys.stdout.isatty():
        print_report(report, Console())
    else:
        sys.stdout.write(render(report, format or "text"))


@commands.command(rich_help_panel=_PANEL)
def delete(names: Annotated[list[str], Argument(metavar="RUN...", help="Ids, their starts, or `last`.")]) -> None:
    """Delete runs, with the pages that only they used."""
    from siftwell.api.history import saved_runs

    with saved_runs() as runs:
        for run_id in dict.fromkeys([runs.resolve(name) for name in names]):  # one wrong name, and none is deleted
            print(f"Deleted {runs.delete(run_id)}.")


@commands.command(rich_help_panel=_PANEL)
def resume(
    run: Run,
    within: options.Within = None,
    sources: options.Sources = None,
    max_rounds: MaxRounds = None,
    time_budget: TimeBudget = None,
    allow_private: options.AllowPrivate = None,
    format: Readable = "text",
    quiet: options.Quiet = False,
) -> None:
    """Go on with a run that was cut short, after its last finished round."""
    from siftwell.api.history import saved_runs
    from siftwell.api.revisiting import resume_request
    from siftwell.cli.ask import run_and_print
    from siftwell.saved.setups import settings_to_search

    limits = {"max_rounds": max_rounds, "time_budget": time_budget}
    with saved_runs() as runs:
        settings = settings_to_search(runs, run, within=within, sources=sources, allow_private=allow_private, **limits)
        request = resume_request(runs, run, settings)
    run_and_print(settings, request, format, quiet)


@commands.command(rich_help_panel=_PANEL)
def verify(
    run: Run,
    live: Annotated[bool, Option("--live", help="Also read each page or file again.")] = False,
    within: options.Within = None,
    sources: options.Sources = None,
    allow_private: options.AllowPrivate = None,
    format: TextOrJson = "text",
) -> None:
    """Check that every quote stands in its saved page. Exits with 1 if one does not."""
    from siftwell.api import saved_runs
    from siftwell.report.formats import json_text

    result = saved_runs.verify(run, live=live, within=within, sources=sources, allow_private=allow_private)
    sys.stdout.write(json_text(result.to_dict()) if format == "json" else _verification_text(result))
    raise typer.Exit(0 if result.ok else 1)


@commands.command(rich_help_panel=_PANEL)
def export(
    run: Run,
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="By default ID.siftwell.")] = None,
    whole: Annotated[bool, Option("--whole", help="Put in all the text of your cited documents.")] = False,
) -> None:
    """Write a run, with the sections that it cites, to one file that another person can import."""
    from siftwell.api.history import load_report
    from siftwell.api.saved_runs import export_run
    from siftwell.errors import InputError
    from siftwell.report.formats import FILE_TYPES
    from siftwell.report.wording import counted
    from siftwell.saved.exports import SUFFIX

    report = load_report(run)
    output = output or Path(report.run_id + SUFFIX)
    if output.suffix.lower() in {suffix for suffix, _ in FILE_TYPES.values()}:
        raise InputError(f"An export is for `siftwell import`. For a document, run `siftwell show {run} -o {output}`.")
    export_run(report.run_id, output, whole=whole)
    print(one_line(str(output)))
    if own := sum(source.cited and source.via == "file" for source in report.sources):
        held = "the whole text" if whole else "the cited sections"
        print(f"It holds {held} of {counted(own, 'document')} of yours.", file=sys.stderr)


@commands.command("import", rich_help_panel=_PANEL)
def import_(file: Annotated[Path, Argument(metavar="FILE", help="Made by `siftwell export`.")]) -> None:
    """Add an exported run to the history. One that is damaged or fails `verify` is refused."""
    from siftwell.api.saved_runs import import_run

    report = import_run(file)
    print(f"Imported {report.run_id}: {one_line(report.question)}")


@commands.command(rich_help_panel=_PANEL)
def watch(
    run: Run,
    within: options.Within = None,
    sources: options.Sources = None,
    time_budget: TimeBudget = None,
    allow_private: options.AllowPrivate = None,
    format: Readable = "text",
    quiet: options.Quiet = False,
) -> None:
    """Ask a saved question again, and print only what is new, changed or gone. Fit for cron."""
    from rich.console import Console

    from siftwell.api import saved_runs
    from siftwell.api.history import load_report
    from siftwell.cli.progress import progress_bars
    from siftwell.report.formats import json_text, render_layout
    from siftwell.report.terminal import print_layout
    from siftwell.report.wording import problem_lines
    from siftwell.saved.changes import layout_of_changes

    attended = sys.stderr.isatty() and not quiet
    where: dict[str, Any] = {"within": within, "sources": sources, "allow_private": allow_private}
    with progress_bars(quiet=not attended) as on_progress:
        changes = saved_runs.watch(run, on_progress=on_progress, time_budget=time_budget, **where)
    for line in problem_lines(changes.problems):
        print(f"siftwell: {one_line(line)}", file=sys.stderr)
    if changes.quiet:
        if attended:
            print(f"Nothing is new, changed or gone since run {changes.compared_with}.", file=sys.stderr)
        return
    layout = layout_of_changes(changes, load_report(changes.run_id))
    if format == "text" and sys.stdout.isatty():
        print_layout(layout, Console())
    else:
        sys.stdout.write(json_text(changes.to_dict()) if format == "json" else render_layout(layout, format))


def _history_line(run: "RunSummary") -> str:
    state = {"interrupted": "interrupted", "sources_failed": "failed", "failed": "failed"}.get(
        run.stop_reason, run.status
    )
    origin = " (imported)" if run.imported else f" (watch of {run.watch})" if run.watch else ""
    when = f"{run.created.astimezone():%Y-%m-%d %H:%M}"
    return f"{run.run_id}  {when}  {state.replace('_', ' '):<11}  {one_line(run.question)[:200]}{origin}\n"


def _in_context(text: str, spans: tuple[tuple[int, int], ...], mark: str) -> list[str]:
    return [
        one_line(f"…{text[max(0, start - 25) : start]}{mark.format(text[start:end])}{text[end : end + 25]}…")
        for start, end in spans
    ]


def _verification_text(result: "Verification") -> str:
    from siftwell.report.wording import counted

    lines = []
    for fault in result.faults:
        lines += [f"{fault.kind}: {one_line(fault.where)}: {one_line(fault.cause)}", f"    “{one_line(fault.text)}”"]
        if fault.now:
            edits = [*_in_context(fault.text, fault.removed, "[-{}-]"), *_in_context(fault.now, fault.added, "[+{}+]")]
            lines += [f"    now “{one_line(fault.now)}”", *(f"    {edit}" for edit in edits if len(edits) <= 4)]
        lines.append("")
    checked = f"{counted(result.quotes, 'quote')} from {counted(result.pages, 'source')}"
    against = "the saved pages and the originals" if result.live else "the saved pages"
    outcome = counted(len(result.faults), "fault") if result.faults else "all stand"
    summary = (
        f"checked {checked} against {against}: {outcome}" if result.quotes or result.faults else "it cites nothing"
    )
    lines.append(f"Run {result.run_id}: {summary}.")
    if result.queries:
        lines.append(f"{result.queries:,} cited {'query was' if result.queries == 1 else 'queries were'} run again.")
    if result.queries_left:
        lines.append("The run keeps only a part of a table, so only --live runs its query again.")
    if result.uploads:
        lines.append(f"Only siftwell's copy of {counted(result.uploads, 'upload')} could be checked, not the original.")
    if result.reworded:
        lines.append(
            f"A language model worded {counted(result.reworded, 'statement')}: only their quotes were checked."
        )
    return "\n".join(lines) + "\n"
