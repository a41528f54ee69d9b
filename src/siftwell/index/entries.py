"""A document as an index keeps it: one entry for each passage, with no text stored twice."""

import datetime as dt
import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import starmap
from typing import Any, NamedTuple

from pydantic_core import from_json, to_json

from siftwell.records.documents import Block, Document, Link, Passage


def hashed(text: str) -> int:
    """A 64-bit key that is the same in every process."""
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), "little", signed=True)


@dataclass(frozen=True, slots=True)
class Entry:
    """A passage, with what a hit says of its document."""

    passage: Passage
    url: str
    digest: str
    date: dt.date | None


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def pack_passages(document: Document, passages: Sequence[Passage]) -> list[bytes]:
    shared = (digest_of(document.text), document.date)
    return [
        to_json(
            [p.title, p.text, p.start, _pack_blocks(p.blocks), p.headings, p.anchor, p.page, *shared]
            + ([p.names, p.table_head] if p.names or p.table_head else [])
        )
        for p in passages
    ]


def unpack_passage(packed: bytes | str, doc_id: str, url: str) -> Entry:
    """Entries on an OpenSearch server may be of format 1, whose fields are the first of these."""
    title, text, start, blocks, headings, anchor, page, digest, date, *more = from_json(packed)
    names, head = more or ((), "")
    layout = _unpack_blocks(blocks)
    passage = Passage(doc_id, title, text, start, layout, tuple(headings), anchor, page, tuple(names), head)
    return Entry(passage, url, digest, dt.date.fromisoformat(date) if date else None)


def pack_rest(document: Document, passages: Sequence[Passage]) -> bytes:
    """All that the passages leave out, such as the text between them."""
    gaps, end = [], 0
    for passage in passages:
        gaps.append(document.text[end : passage.start])
        end = max(end, passage.start + len(passage.text))
    gaps.append(document.text[end:])
    fields = [document.title, gaps, _pack_blocks(document.blocks), document.author, document.confidence, document.notes]
    links = [(link.start, link.end, link.target) for link in document.links]
    return to_json([*fields, document.names, document.page_labels, links, document.raw_digest, document.extraction])


class Rest(NamedTuple):
    """As `pack_rest` wrote it. Format 1 ends with the notes."""

    title: str
    gaps: list[str]
    blocks: list[list[Any]]
    author: str | None
    confidence: float
    notes: Sequence[str]
    names: Sequence[str] = ()
    page_labels: Sequence[str] = ()
    links: Sequence[list[Any]] = ()
    raw_digest: str | None = None
    extraction: int = 1

    def document(self, first: Entry, text: str, blocks: tuple[Block, ...]) -> Document:
        return Document(
            first.passage.doc_id,
            first.url,
            self.title,
            text,
            blocks,
            self.author,
            first.date,
            self.confidence,
            raw_digest=self.raw_digest,
            notes=tuple(self.notes),
            names=tuple(self.names),
            page_labels=tuple(self.page_labels),
            links=tuple(starmap(Link, self.links)),
            extraction=self.extraction,
        )


def unpack_rest(packed: bytes | str) -> Rest:
    return Rest(*from_json(packed))


def unpack_document(first: Entry, passages: Iterable[bytes | str], packed_rest: bytes | str) -> Document:
    rest = unpack_rest(packed_rest)
    return rest.document(first, _joined(rest.gaps, passages), _unpack_blocks(rest.blocks))


def unpack_text(passages: Iterable[bytes], packed_rest: bytes) -> str:
    """A document's text, and a line for each hidden link. It is quicker than the document."""
    rest = unpack_rest(packed_rest)
    text = _joined(rest.gaps, passages)
    return "\n".join([text, *(link.target for link in hidden_links(text, starmap(Link, rest.links)))])


def hidden_links(text: str, links: Iterable[Link]) -> list[Link]:
    """Those that lead out of the document, to an address that their words do not show."""
    return [link for link in links if link.target[:1] != "#" and link.target not in text[link.start : link.end]]


def _joined(gaps: Sequence[str], passages: Iterable[bytes | str]) -> str:
    pieces, end = [], 0
    for gap, packed in zip(gaps[:-1], passages, strict=True):
        text, start = from_json(packed)[1:3]
        unseen = text[end + len(gap) - start :]  # passages may overlap
        pieces += [gap, unseen]
        end += len(gap) + len(unseen)
    return "".join([*pieces, gaps[-1]])


def _pack_blocks(blocks: Iterable[Block]) -> list[list[Any]]:
    """Without the fields at the end that have their defaults."""
    packed = []
    for b in blocks:
        fields = [b.kind, b.start, b.end, b.level, b.anchor, b.page, b.depth, b.line, b.ocr, b.quoted]
        while len(fields) > 3 and not fields[-1]:
            fields.pop()
        packed.append(fields)
    return packed


def _unpack_blocks(blocks: Iterable[list[Any]]) -> tuple[Block, ...]:
    return tuple(starmap(Block, blocks))
