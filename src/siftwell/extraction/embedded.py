"""Files within files: a mail's attachments, an archive's members, a Word file's embedded bodies."""

from contextvars import ContextVar

from siftwell.errors import ReadError
from siftwell.extraction.draft import Draft
from siftwell.extraction.formats import ARCHIVE, CODE, IMAGE, format_named
from siftwell.extraction.neighbours import Place
from siftwell.extraction.reading import read_draft, unpacked
from siftwell.extraction.unwanted import MINIFIED, is_generated, unwanted_name

MOST_NESTING = 5
OTHER_TYPE = "its type is not read"

_nesting = ContextVar("nesting", default=0)


def refusal(name: str) -> str | None:
    """Why a file of this name is not read, as in a folder."""
    return unwanted_name(name) or (OTHER_TYPE if format_named(name) in (None, IMAGE, ARCHIVE) else None)


def few_notes(notes: list[str]) -> list[str]:
    distinct = list(dict.fromkeys(notes))
    return distinct if len(distinct) <= 10 else [*distinct[:10], f"and {len(distinct) - 10:,} more such notes"]


def read_embedded(data: bytes, name: str, content_type: str | None = None, place: Place | None = None) -> Draft:
    if _nesting.get() >= MOST_NESTING:
        raise ReadError(f"files lie within files more than {MOST_NESTING} deep")
    kind = format_named(name)
    if kind is ARCHIVE:
        raise ReadError(OTHER_TYPE)
    if kind is CODE and is_generated(unpacked(data)):
        raise ReadError(MINIFIED)
    token = _nesting.set(_nesting.get() + 1)
    try:
        draft = read_draft(data, name, content_type=content_type, place=place)[1]
    finally:
        _nesting.reset(token)
    for piece in draft.pieces:
        piece.line = piece.page = piece.anchor = None  # they would be taken for places in the outer file
    return draft
