"""`siftwell sql`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from siftwell.cli import options
from siftwell.errors import InputError
from siftwell.text.safe import one_line, printable

if TYPE_CHECKING:
    from siftwell.tabular.database import QueryResult, Tables

commands = typer.Typer()

_ROWS_ON_SCREEN = 200
_SUFFIXES = {".txt": "text", ".md": "markdown", ".json": "json", ".csv": "csv", ".xlsx": "xlsx"}


@commands.command()
def sql(
    query: Annotated[str | None, Argument(metavar="[QUERY]", help="One SELECT, in SQLite's dialect.")] = None,
    within: options.Within = None,
    include: options.Include = None,
    exclude: options.Exclude = None,
    limit: Annotated[int | None, Option(metavar="N", help="Rows at most (200 as text or Markdown, else all).")] = None,
    format: Annotated[
        Literal["text", "markdown", "json", "csv", "xlsx"] | None,
        Option(case_sensitive=False, help="By default text, or what the name of --output says."),
    ] = None,
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Write to this file.")] = None,
    quiet: options.Quiet = False,
) -> None:
    """Query the sheets and tables in your files. With no query, list them and their columns."""
    from siftwell.api import computing
    from siftwell.cli.progress import progress_bars
    from siftwell.text.files import write_file

    chosen = format or (_SUFFIXES.get(output.suffix.lower()) if output else "text")
    if not chosen:
        raise InputError(f"The name {output} does not say which format to write. Add --format.")
    if chosen == "xlsx" and not output and sys.stdout.isatty():
        raise InputError("XLSX is not text. Write it to a file with --output.")
    if limit is None:
        limit = _ROWS_ON_SCREEN if chosen in ("text", "markdown") else computing.MOST_ROWS
    with progress_bars(quiet) as on_progress:
        if query is None:
            found = computing.tables(within=within, include=include, exclude=exclude, on_progress=on_progress)
            data, remarks = _listing(found, chosen)
        else:
            result = computing.sql(
                query, within=within, limit=limit, include=include, exclude=exclude, on_progress=on_progress
            )
            data, remarks = _result(result, chosen)
    if output:
        write_file(output, data)
    else:
        sys.stdout.buffer.write(data)
        sys.stdout.flush()
    for remark in remarks:
        print(one_line(remark), file=sys.stderr)


def _listing(found: "Tables", format: str) -> tuple[bytes, list[str]]:
    from siftwell.report.formats import grid_bytes, json_text
    from siftwell.tabular.database import describe_column

    remarks = [f"{problem.where}: {problem.cause}" for problem in found.problems]
    remarks += ["These files hold no table."] * (not found.tables)
    if format == "json":
        return json_text(found.to_dict()).encode(), remarks
    if format == "text":
        return (printable(found.describe()) + "\n" * bool(found.tables)).encode(), remarks
    rows = [
        (table.name, column.name, describe_column(column)) for table in found.tables for column in table.schema.columns
    ]
    return grid_bytes(("Table", "Column", "What it holds"), rows, format), remarks


def _result(result: "QueryResult", format: str) -> tuple[bytes, list[str]]:
    from siftwell.report.formats import grid_bytes, json_text

    if format == "json":
        return json_text(result.to_dict()).encode(), []
    remarks = [f"It took in {result.extent}."] * bool(result.taken) + list(result.notes)
    remarks += [f"These are only the first {len(result.rows):,} rows; --limit allows more."] * result.is_cut
    return grid_bytes(result.columns, result.values if format in ("csv", "xlsx") else result.texts, format), remarks
