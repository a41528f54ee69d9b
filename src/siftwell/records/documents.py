"""A page or file once it has been read, and the passages that it is cut into."""

import datetime as dt
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from siftwell.records.works import Work

Via = Literal["file", "http", "browser", "archive", "source", "snippet"]
"""How the text was obtained. `source` is an API's own abstract or text; `snippet` is the last resort."""

BlockKind = Literal["heading", "paragraph", "item", "code", "row", "header", "caption", "field"]
"""A table is its `caption`, its `header` and each `row`. A `field` is a property, such as "From: Ann".

A numbered `item` begins with its number as shown; a bulleted one has no mark.
"""

CELL_BREAK = " | "
"""Stands between the cells of a header or row."""

EXTRACTION = 3
"""Raised whenever the same file comes out in other words, so that an unchanged file is not then said to differ."""

DEEPEST_SECTION = 6
"""Headings of a greater level are terms: a function's signature, an option, the title of a box."""

TABLE_KINDS = ("caption", "header", "row")
"""The blocks of one table stand on consecutive lines, and a blank line parts it from the next."""

LONE_BAR = re.compile(r"(?<![^ ])\|(?![^ ])")


Span = tuple[int, int]
"""The start and end of a stretch of text."""


def text_of_pieces(pieces: Iterable[tuple[int, str]]) -> str:
    """Each piece, in order, at its offset. Blanks fill the rest."""
    parts, end = [], 0
    for start, piece in pieces:
        parts += [" " * (start - end), piece]
        end = start + len(piece)
    return "".join(parts)


def join_cells(cells: Iterable[str]) -> str:
    """A row's text. An empty cell keeps its place, and a bar within a cell is followed by a no-break space."""
    kept = list(cells)
    if "|" in "".join(kept):
        kept = [re.sub(r"(?<![^ ])\|(?: |$)", "|\xa0", cell.replace("| |", "|\xa0|")) for cell in kept]
    while kept and not kept[-1]:
        kept.pop()
    return CELL_BREAK.join(kept) if all(kept) else " ".join(filter(None, CELL_BREAK.join(kept).split(" ")))


def split_cells(row: str) -> list[str]:
    """The cells of a header or row. It may have fewer than its header, since empty ones at its end are left out."""
    return [cell.replace("\xa0", " ").strip() for cell in LONE_BAR.split(row)]


@dataclass(frozen=True, slots=True)
class Block:
    """One unit of layout, as offsets into the text of the document or passage that holds it."""

    kind: BlockKind
    start: int
    end: int
    level: int = 0  # a heading's depth; for other blocks, that of the term which they define, or 0
    anchor: str | None = None  # the fragment that leads here, without "#"; in source code, the name that is defined
    page: int | None = None
    depth: int = 0  # the lists that hold it: 1 for a plain item, and for a paragraph or code within that item
    line: int | None = None  # where it begins in a file that is read by lines
    ocr: bool = False
    quoted: bool = False  # an earlier message that a mail repeats, and that its own words may overrule


@dataclass(frozen=True, slots=True)
class Link:
    """The words `text[start:end]` of a document lead to `target`: a URL, a relative path or a note's name."""

    start: int
    end: int
    target: str


@dataclass(frozen=True, slots=True)
class Document:
    """Extracted text. Every quote in a report is a slice of `text`."""

    doc_id: str  # the corpus id, the file's path, or the URL
    url: str
    title: str
    text: str
    blocks: tuple[Block, ...] = ()
    author: str | None = None
    date: dt.date | None = None
    confidence: float = 1.0
    via: Via = "file"
    archived_on: dt.date | None = None
    raw_digest: str | None = None  # SHA-256 of its bytes. The store keeps those of a web page
    notes: tuple[str, ...] = ()  # what was lost or doubtful in reading it
    names: tuple[str, ...] = ()  # what else it is known by: its folders, its file's name, its aliases
    page_labels: tuple[str, ...] = ()  # as printed on each page of a PDF, if they differ from the pages' numbers
    links: tuple[Link, ...] = ()
    extraction: int = EXTRACTION
    work: Work | None = None  # if it is a paper, or a post whose authors must be credited
    private: bool = True  # unless it was known to be public when it was read
    abridged: bool = False  # a saved copy of only the parts that a run cites
    has_blanks: bool = False  # abridged with every offset kept: spaces stand for what is left out


@dataclass(frozen=True, slots=True)
class Passage:
    """About a hundred words under one heading: `text` is `document.text[start : start + len(text)]`."""

    doc_id: str
    title: str
    text: str
    start: int = 0
    blocks: tuple[Block, ...] = ()  # offsets into this passage's text
    headings: tuple[str, ...] = ()  # outermost first, without the title
    anchor: str | None = None
    page: int | None = None
    names: tuple[str, ...] = ()  # those of its document that the title does not give
    table_head: str = ""  # the caption and header of a table that began in an earlier passage

    @property
    def quoted(self) -> bool:
        """Whether it is a mail's quoted history, which never shares a passage with the sender's own words."""
        return bool(self.blocks) and self.blocks[0].quoted

    @property
    def label(self) -> str:
        """The title and the nearest headings, which say what the text is about."""
        return " > ".join(part[:120] for part in (" ".join(self.names), self.title, *self.headings[-2:]) if part)

    @property
    def labelled_text(self) -> str:
        """What the models read."""
        text = f"{self.table_head}\n{self.text}" if self.table_head else self.text
        return f"{self.label}: {text}" if self.label else text
