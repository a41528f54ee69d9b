"""`siftwell read`."""

import json
from contextlib import aclosing
from typing import TYPE_CHECKING, Annotated

import typer

from siftwell.cli.options import AllowPrivate, Archive, Refresh

if TYPE_CHECKING:
    from siftwell.records.documents import Document

commands = typer.Typer()


@commands.command()
def read(
    targets: Annotated[list[str], typer.Argument(metavar="URL_OR_FILE...", help="Web pages, PDF, DOCX or text files.")],
    archive: Archive = None,
    allow_private: AllowPrivate = None,
    refresh: Refresh = None,
) -> None:
    """Print the main text of pages and files, one JSON line each."""
    import asyncio

    from siftwell.api.engine import Engine
    from siftwell.api.reading import read_each
    from siftwell.errors import ReadError
    from siftwell.settings.loading import load_settings

    settings = load_settings(archive=archive, allow_private=allow_private, refresh=refresh)

    async def print_all() -> list[str]:
        failures = []
        async with Engine(settings) as engine, aclosing(read_each(engine, targets)) as outcomes:
            async for target, outcome in outcomes:
                if isinstance(outcome, str):
                    failures.append(f"{target}: {outcome}")
                print(_line(target, outcome), flush=True)
        return failures

    failures = asyncio.run(print_all())
    if len(failures) == len(targets):
        raise ReadError(f"Nothing could be read. {failures[0]}")


def _line(target: str, outcome: "Document | str") -> str:
    fields: dict[str, object] = {"url": target}
    if isinstance(outcome, str):
        fields["error"] = outcome
    else:
        fields |= {
            "title": outcome.title,
            "author": outcome.author,
            "date": outcome.date,
            "text": outcome.text,
            "confidence": outcome.confidence,
            "via": outcome.via,
            "archived_on": outcome.archived_on,
            "cited_as": outcome.url,
            "notes": outcome.notes,
        }
    return json.dumps(fields, ensure_ascii=False, default=str).translate(_ESCAPES)


# JSON leaves these as they are, but a terminal would obey them, or a reader of lines would break at them.
_ESCAPES = {code: f"\\u{code:04x}" for code in (*range(0x7F, 0xA0), *range(0x2028, 0x202F), *range(0x2066, 0x206A))}
