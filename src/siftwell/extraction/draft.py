"""What every format's reader produces: pieces of clean text, not yet laid end to end."""

import datetime as dt
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from siftwell.records.documents import DEEPEST_SECTION, Block, BlockKind, Link
from siftwell.text.safe import printable

FIRST_TERM = DEEPEST_SECTION + 1

_INVISIBLE = re.compile("[\u00ad\u200b\u2060\ufeff\ufffe\uffff]")


_NEXT_LINE = {
    *(("item", "item"), ("field", "field")),
    *(("caption", "header"), ("caption", "row"), ("header", "row"), ("row", "row")),
}


class Mention(NamedTuple):
    """The words of a piece that are a link."""

    words: str
    target: str
    after: int = 0  # they begin no sooner than this


@dataclass(slots=True)
class Piece:
    kind: BlockKind
    text: str
    level: int = 0
    anchor: str | None = None
    page: int | None = None
    linked: float = 0.0  # the share of its letters that lie inside links
    depth: int = 0
    line: int | None = None
    ocr: bool = False
    quoted: bool = False
    mark: str = ""  # what is shown before the text: an item's number, or the label of a warning
    links: Sequence[Mention] = ()
    is_bold: bool = False
    opens_table: bool = False
    line_breaks: int = 0  # between it and the piece before, where a file's own lines are kept


@dataclass(slots=True)
class Draft:
    pieces: list[Piece]
    title: str = ""
    author: str | None = None
    date: dt.date | None = None
    notes: list[str] = field(default_factory=list)
    confidence: float = 1.0
    page_labels: list[str] = field(default_factory=list)
    aliases: list[str] = field(default_factory=list)


def tidy(text: str) -> str:
    """Prose on one line, with single spaces, composed accents and nothing invisible."""
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    return text if text.isprintable() else " ".join(_INVISIBLE.sub("", printable(text)).split())


def tidy_code(text: str) -> str:
    """Code with its lines and indentation."""
    lines = _INVISIBLE.sub("", printable(text)).replace("\xa0", " ").split("\n")
    return "\n".join(line.rstrip() for line in lines).strip("\n")


def first_heading(pieces: list[Piece]) -> str:
    """The heading that opens the text, if one does."""
    return next((piece.text for piece in pieces[:3] if piece.kind == "heading" and piece.level < FIRST_TERM), "")


def title_heading(pieces: list[Piece]) -> str:
    """The opening heading, unless it is only the first of several sections."""
    levels = [piece.level for piece in pieces if piece.kind == "heading"]
    return "" if levels and 1 < levels[0] >= min(levels[1:], default=FIRST_TERM) else first_heading(pieces)


def lay_out(pieces: list[Piece]) -> tuple[str, tuple[Block, ...]]:
    """The text, with a line to each item, field or row, and a blank line between other blocks."""
    parts: list[str] = []
    blocks: list[Block] = []
    end = 0
    for piece in pieces:
        if not piece.text:
            continue
        last = blocks[-1].kind if blocks else None
        is_next_line = (last, piece.kind) in _NEXT_LINE and not (piece.opens_table and last == "row")
        gap = "" if not last else "\n" * (piece.line_breaks or (1 if is_next_line else 2))
        text = f"{piece.mark} {piece.text}" if piece.mark else piece.text
        start = end + len(gap)
        end = start + len(text)
        parts += gap, text
        place = piece.level, piece.anchor, piece.page, piece.depth, piece.line
        blocks.append(Block(piece.kind, start, end, *place, piece.ocr, piece.quoted))
    return "".join(parts), tuple(blocks)


def links_in(pieces: list[Piece], blocks: Sequence[Block]) -> Iterator[Link]:
    """The links of pieces that were laid out as these blocks."""
    for piece, block in zip((piece for piece in pieces if piece.text), blocks, strict=True):
        start, end = block.end - len(piece.text), 0
        for words, target, after in piece.links:
            if (at := piece.text.find(words, max(end, after))) >= 0 or (at := piece.text.find(words, end)) >= 0:
                end = at + len(words)
                yield Link(start + at, start + end, target)
