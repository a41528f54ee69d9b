"""A document as an index keeps it: one entry for each passage, with no text stored twice."""

import datetime as dt
import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic_core import from_json, to_json

from siftwell.records.documents import Block, Document, Passage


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
        to_json([p.title, p.text, p.start, _pack_blocks(p.blocks), p.headings, p.anchor, p.page, *shared])
        for p in passages
    ]


def unpack_passage(packed: bytes | str, doc_id: str, url: str) -> Entry:
    title, text, start, blocks, headings, anchor, page, digest, date = from_json(packed)
    passage = Passage(doc_id, title, text, start, _unpack_blocks(blocks), tuple(headings), anchor, page)
    return Entry(passage, url, digest, dt.date.fromisoformat(date) if date else None)


def pack_rest(document: Document, passages: Sequence[Passage]) -> bytes:
    """All that the passages leave out, such as the text between them."""
    gaps, end = [], 0
    for passage in passages:
        gaps.append(document.text[end : passage.start])
        end = max(end, passage.start + len(passage.text))
    gaps.append(document.text[end:])
    blocks = _pack_blocks(document.blocks)
    return to_json([document.title, gaps, blocks, document.author, document.confidence, document.notes])


def unpack_document(entries: Sequence[Entry], rest: bytes | str) -> Document:
    title, gaps, blocks, author, confidence, notes = from_json(rest)
    pieces, end = [], 0
    for gap, entry in zip(gaps[:-1], entries, strict=True):
        unseen = entry.passage.text[end + len(gap) - entry.passage.start :]  # passages may overlap
        pieces += [gap, unseen]
        end += len(gap) + len(unseen)
    first, text = entries[0], "".join([*pieces, gaps[-1]])
    layout = _unpack_blocks(blocks)
    return Document(
        first.passage.doc_id, first.url, title, text, layout, author, first.date, confidence, notes=tuple(notes)
    )


def _pack_blocks(blocks: Iterable[Block]) -> list[tuple[Any, ...]]:
    return [(block.kind, block.start, block.end, block.level, block.anchor, block.page) for block in blocks]


def _unpack_blocks(blocks: Iterable[list[Any]]) -> tuple[Block, ...]:
    return tuple(Block(*fields) for fields in blocks)
