"""A saved page as blocks of plain and quoted stretches, so that the browser needs no offsets and no markup."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from siftwell.records.documents import Block, BlockKind, Document
from siftwell.records.report import Citation
from siftwell.text.safe import printable

_BLOCKS_AROUND = 150


@dataclass(frozen=True)
class MarkedBlock:
    kind: BlockKind
    level: int
    page: int | None
    stretches: list[tuple[str, bool]]  # the text, and whether it is quoted


@dataclass(frozen=True)
class MarkedPage:
    blocks: list[MarkedBlock]
    left_before: int  # blocks of a long page that are not given
    left_after: int
    lost_quotes: list[str]


def highlighted(document: Document, citations: Sequence[Citation], whole: bool = False) -> MarkedPage:
    text = document.text
    blocks = document.blocks or tuple(Block("paragraph", *line.span()) for line in re.finditer(r"[^\n]+", text))
    starts = {citation: _start_of(citation, text, blocks) for citation in citations if citation.quote}
    spans = sorted((start, start + len(citation.quote)) for citation, start in starts.items() if start >= 0)
    quoted = [
        at for at, block in enumerate(blocks) if any(block.start < end and start < block.end for start, end in spans)
    ]
    first = 0 if whole else max(0, min(quoted, default=0) - _BLOCKS_AROUND)
    last = len(blocks) if whole else min(len(blocks), max(quoted, default=_BLOCKS_AROUND) + _BLOCKS_AROUND)
    shown = [MarkedBlock(one.kind, one.level, one.page, _stretches(text, one, spans)) for one in blocks[first:last]]
    lost = [printable(citation.quote) for citation, start in starts.items() if start < 0]
    return MarkedPage(shown, first, len(blocks) - last, lost)


def _start_of(citation: Citation, text: str, blocks: Sequence[Block]) -> int:
    """Manuals repeat themselves, so look from the cited page, anchor and section onwards."""
    start = 0
    for places in (
        (one for one in blocks if citation.page and one.page == citation.page),
        (one for one in blocks if citation.anchor and one.anchor == citation.anchor),
        (one for one in blocks if one.kind == "heading" and text[one.start : one.end] == citation.section),
    ):
        place = next((one.start for one in places if one.start >= start), start)
        if text.find(citation.quote, place) >= 0:
            start = place
    return text.find(citation.quote, start)


def _stretches(text: str, block: Block, spans: Sequence[tuple[int, int]]) -> list[tuple[str, bool]]:
    stretches, at = [], block.start
    for start, end in spans:
        start, end = max(start, at), min(end, block.end)
        if start < end:
            stretches += [(text[at:start], False), (text[start:end], True)]
            at = end
    return [(printable(part), quoted) for part, quoted in (*stretches, (text[at : block.end], False)) if part]
