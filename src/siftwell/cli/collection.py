"""`siftwell collection add`, `list` and `remove`."""

import sys
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from siftwell.cli.options import Quiet
from siftwell.text.safe import one_line

if TYPE_CHECKING:
    from siftwell.api.collections import Collections, Inventory

commands = typer.Typer()
_group = typer.Typer(help="Name a set of folders, files and sites, to search with --in @NAME.", no_args_is_help=True)
commands.add_typer(_group, name="collection")

Name = Annotated[str, Argument(metavar="NAME", help="The collection's name.")]


@_group.command()
def add(
    name: Name,
    places: Annotated[list[str], Argument(metavar="PATH_OR_URL...", help="Folders, files and sites.")],
    quiet: Quiet = False,
) -> None:
    """Add folders, files or sites to a collection, which is made if it is new, and index them."""

    async def work(collections: "Collections") -> None:
        collection = collections.add(name, places)
        readiness = await collections.update(name)
        print(f"@{collection.name}: {_summary(await collections.documents(name))}")
        for line in [*readiness.notes, *(f"{problem.where}: {problem.cause}" for problem in readiness.problems)]:
            print(f"  {one_line(line)}")

    _run(work, quiet)


@_group.command("list")
def list_command(
    name: Annotated[str | None, Argument(metavar="[NAME]", help="List this collection's documents.")] = None,
    format: Annotated[Literal["text", "json"], Option(case_sensitive=False, help="What to print.")] = "text",
    quiet: Quiet = False,
) -> None:
    """List the collections, or the documents of one with what was skipped and why."""
    from siftwell.report.formats import json_text

    async def list_all(collections: "Collections") -> None:
        listed = collections.described()
        if format == "json":
            sys.stdout.write(json_text(listed))
            return
        for collection in listed:
            print(f"@{collection['name']}")
            for line in [
                *collection["places"],
                *([f"uploaded files: {collection['uploads']:,}"] if collection["uploads"] else []),
            ]:
                print(f"  {one_line(line)}")
        if not listed:
            print("No collections yet: `siftwell collection add NAME PATH_OR_URL` makes one.", file=sys.stderr)

    async def list_one(collections: "Collections") -> None:
        assert name is not None
        await collections.update(name)
        held = await collections.documents(name)
        if format == "json":
            sys.stdout.write(json_text(asdict(held)))
            return
        for document in held.documents:
            cause = f" ({document.cause})" if document.cause else ""
            print(f"{document.state:8} {one_line(document.doc_id + cause)}")
        for problem in held.problems:
            print(f"failed   {one_line(f'{problem.where}: {problem.cause}')}")
        print(_summary(held))

    _run(list_all if name is None else list_one, quiet)


@_group.command()
def remove(
    name: Name,
    places: Annotated[
        list[str] | None, Argument(metavar="[PATH_OR_URL...]", help="Take out only these places or documents.")
    ] = None,
) -> None:
    """Take places or documents out of a collection, or delete it with its uploads. Your own files are not touched."""

    async def work(collections: "Collections") -> None:
        shown = f"@{collections.get(name).name}"
        await collections.remove(name, places or ())
        print(f"Removed {len(places)} from {shown}." if places else f"Removed {shown}.", file=sys.stderr)

    _run(work, quiet=True)


def _run(work: "Callable[[Collections], Awaitable[None]]", quiet: bool) -> None:
    import asyncio

    from siftwell.api.collections import Collections
    from siftwell.api.engine import Engine
    from siftwell.cli.progress import progress_bars
    from siftwell.settings.loading import load_settings

    async def with_engine() -> None:
        with progress_bars(quiet) as on_progress:
            async with Engine(load_settings(), on_progress) as engine:
                await work(Collections(engine))

    asyncio.run(with_engine())


def _summary(held: "Inventory") -> str:
    states = Counter(document.state for document in held.documents)
    counts = [
        f"{states['indexed']:,} indexed",
        *(f"{states[state]:,} {state}" for state in ("skipped", "waiting", "removed") if states[state]),
    ]
    return ", ".join(counts)
