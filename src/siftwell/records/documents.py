"""A page or file once it has been read, and the passages that it is cut into."""

import datetime as dt
from dataclasses import dataclass
from typing import Literal

Via = Literal["file", "http", "browser", "archive", "source", "snippet"]
"""How the text was obtained. `source` is an API's own abstract or text; `snippet` is the last resort."""

BlockKind = Literal["heading", "paragraph", "item", "code", "row"]

DEEPEST_SECTION = 6
"""Headings of a greater level are terms: a function's signature, an option, a table's caption."""


@dataclass(frozen=True, slots=True)
class Block:
    """One unit of layout, as offsets into the text of the document or passage that holds it."""

    kind: BlockKind
    start: int
    end: int
    level: int = 0  # a heading's depth; for other blocks, that of the term which they define, or 0
    anchor: str | None = None  # the fragment that leads here, without "#"
    page: int | None = None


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
    raw_digest: str | None = None  # SHA-256 of the bytes that the store keeps
    notes: tuple[str, ...] = ()  # what was lost or doubtful in reading it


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

    @property
    def label(self) -> str:
        """The title and the nearest headings, which say what the text is about."""
        return " > ".join(part[:120] for part in (self.title, *self.headings[-2:]) if part)

    @property
    def labelled_text(self) -> str:
        """What the models read."""
        return f"{self.label}: {self.text}" if self.label else self.text
