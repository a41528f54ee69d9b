"""`siftwell read`."""

import json
import sys
from contextlib import aclosing
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Option

from siftwell.cli.options import AllowPrivate, Archive, Refresh, Within
from siftwell.text.safe import one_line, printable

if TYPE_CHECKING:
    from siftwell.api.reading import Reading

commands = typer.Typer()

_PLACE = "One part of it"


@commands.command()
def read(
    targets: Annotated[
        list[str], typer.Argument(metavar="URL_OR_FILE...", help="Pages and files, or with --in, any `doc_id`.")
    ],
    offset: Annotated[
        int | None, Option(metavar="N", min=0, help="The section at an offset from `search`.", rich_help_panel=_PLACE)
    ] = None,
    anchor: Annotated[
        str | None, Option(metavar="NAME", help="The section with this anchor.", rich_help_panel=_PLACE)
    ] = None,
    section: Annotated[
        str | None, Option(metavar="HEADING", help="The section with this heading.", rich_help_panel=_PLACE)
    ] = None,
    page: Annotated[int | None, Option(metavar="N", min=1, help="This page.", rich_help_panel=_PLACE)] = None,
    line: Annotated[
        int | None, Option(metavar="N", min=1, help="The section at this line.", rich_help_panel=_PLACE)
    ] = None,
    outline: Annotated[
        bool, Option("--outline", help="The headings, in place of the text.", rich_help_panel=_PLACE)
    ] = False,
    format: Annotated[
        Literal["json", "text", "markdown"], Option(case_sensitive=False, help="With json, one line for each.")
    ] = "json",
    within: Within = None,
    archive: Archive = None,
    allow_private: AllowPrivate = None,
    refresh: Refresh = None,
) -> None:
    """Print the main text of pages and files, one section of it, or its outline."""
    import asyncio

    from siftwell.api.engine import Engine
    from siftwell.api.reading import read_each
    from siftwell.errors import ReadError
    from siftwell.extraction.locating import Locator
    from siftwell.settings.loading import load_settings

    locator = Locator(offset, anchor, page, line, section)
    settings = load_settings(
        within=within,
        archive=archive,
        archive_unlisted=True if archive else None,
        allow_private=allow_private,
        refresh=refresh,
    )

    async def print_all() -> list[str]:
        failures = []
        async with (
            Engine(settings) as engine,
            aclosing(read_each(engine, targets, locator, indexed=bool(within))) as outcomes,
        ):
            async for target, outcome in outcomes:
                if isinstance(outcome, str):
                    failures.append(f"{target}: {outcome}")
                if format == "json":
                    print(_line(target, outcome, outline), flush=True)
                elif len(targets) > 1:
                    _print_among_others(target, outcome, outline, format)
                elif not isinstance(outcome, str):
                    _print(target, outcome, outline, format)
        return failures

    failures = asyncio.run(print_all())
    if len(failures) == len(targets):
        raise ReadError(f"Nothing could be read. {failures[0]}")


def _print_among_others(target: str, outcome: "Reading | str", outline: bool, format: str) -> None:
    if isinstance(outcome, str):
        print(one_line(f"siftwell: {target}: {outcome}"), file=sys.stderr)
    else:
        print(f"==> {one_line(target)} <==\n")
        _print(target, outcome, outline, format)
        print(flush=True)


def _print(target: str, reading: "Reading", outline: bool, format: str) -> None:
    from siftwell.report.documents import document_markdown, outline_text

    document, extent = reading.document, reading.extent
    if outline:
        print(outline_text(reading.outline))
    else:
        print(printable(reading.text) if format == "text" else document_markdown(document, extent.offset, extent.end))
    sys.stderr.writelines(one_line(f"{target}: {note}") + "\n" for note in document.notes)


def _line(target: str, outcome: "Reading | str", outline: bool) -> str:
    fields: dict[str, object] = {"url": target}
    if isinstance(outcome, str):
        fields["error"] = outcome
    else:
        document = outcome.document
        fields |= {
            "title": document.title,
            "author": document.author,
            "date": document.date,
            **({"outline": list(map(asdict, outcome.outline))} if outline else {"text": outcome.text}),
            **({} if outcome.is_whole else {"place": asdict(outcome.extent)}),
            "confidence": document.confidence,
            "via": document.via,
            "archived_on": document.archived_on,
            "cited_as": document.url,
            "notes": document.notes,
        }
    return json.dumps(fields, ensure_ascii=False, default=str).translate(_ESCAPES)


# JSON leaves these as they are, but a terminal would obey them, or a reader of lines would break at them.
_ESCAPES = {code: f"\\u{code:04x}" for code in (*range(0x7F, 0xA0), *range(0x2028, 0x202F), *range(0x2066, 0x206A))}
