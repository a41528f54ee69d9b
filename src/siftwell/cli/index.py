"""`siftwell index`."""

import json
from dataclasses import asdict
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from siftwell.cli.options import Exclude, Include, Quiet
from siftwell.errors import SiftwellError
from siftwell.text.safe import one_line

commands = typer.Typer()


@commands.command("index")
def index_command(
    paths: Annotated[
        list[str] | None, Argument(metavar="PATH|URL|@NAME...", help="Files, folders, corpora, sites or collections.")
    ] = None,
    to: Annotated[str | None, Option(metavar="opensearch=URL", help="Also send the index to this server.")] = None,
    include: Include = None,
    exclude: Exclude = None,
    embed: Annotated[bool, Option("--embed/--keywords-only", help="Embedding takes nearly all of the time.")] = True,
    rebuild: Annotated[bool, Option("--rebuild", help="Read every file again. Embeddings are kept.")] = False,
    skipped: Annotated[bool, Option("--list-skipped", help="Name every file that is left out, and why.")] = False,
    format: Annotated[Literal["text", "json"], Option(help="With json, one line for each path.")] = "text",
    quiet: Quiet = False,
) -> None:
    """Index and embed your files ahead of the questions. It can be stopped, and goes on where it was."""
    from siftwell.api.indexing import build_index
    from siftwell.cli.progress import progress_bars

    with progress_bars(quiet) as on_progress:
        done = build_index(
            *paths or (), to=to, embed=embed, rebuild=rebuild, on_progress=on_progress, include=include, exclude=exclude
        )
    for indexed in done:
        if format == "json":
            print(json.dumps(asdict(indexed)))
            continue
        counts = {"documents": indexed.documents, "passages": indexed.passages, "embedded": indexed.embedded}
        print(f"{indexed.path}:", ", ".join(f"{what} {count:,}" for what, count in counts.items() if count is not None))
        for line in [
            f"The index is at {indexed.location}",
            *indexed.notes,
            *(f"{p.where}: {p.cause}" for p in indexed.problems),
        ]:
            print(f"  {one_line(line)}")
        for file in indexed.skipped if skipped else ():
            print(f"  {one_line(f'skipped {file.path}: {file.reason}')}")
    if not any(result.passages for result in done):
        raise SiftwellError("No text could be read, so nothing was indexed.")
