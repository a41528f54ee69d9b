"""A saved page as blocks of plain and quoted stretches, so that the browser needs no offsets and no markup."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from siftwell.records.documents import TABLE_KINDS, Block, BlockKind, Document, split_cells
from siftwell.records.report import Citation
from siftwell.saved.anchoring import blocks_of, start_of
from siftwell.text.safe import printable

_BLOCKS_AROUND = 150
_ROWS_IN_VIEW = 4

Stretches = list[tuple[str, bool]]
"""Pieces of text, and whether each is quoted."""


@dataclass(frozen=True)
class MarkedBlock:
    kind: BlockKind
    level: int
    depth: int
    page: int | None
    stretches: Stretches
    cells: list[Stretches]  # of a header or row
    opens_table: bool
    header: Sequence[str] = ()  # repeated above a quoted row that stands far below it


@dataclass(frozen=True)
class MarkedPage:
    blocks: list[MarkedBlock]
    left_before: int  # blocks of a long page that are not given
    left_after: int
    focus: int | None  # the block to show first, counted from the page's start
    lost_quotes: list[str]


def highlighted(
    document: Document, citations: Sequence[Citation], whole: bool = False, offset: int | None = None
) -> MarkedPage:
    """The focus is at `offset`, or else at the first citation."""
    text, blocks = document.text, blocks_of(document)
    starts = {citation: start_of(citation, document) for citation in citations if citation.quote}
    spans = [(start, start + len(citation.quote)) for citation, start in starts.items() if start >= 0]
    places = [start for start, _ in spans] if offset is None else [offset]
    taken = (row for citation in citations if citation.computed for row in citation.computed.first_rows)
    spans += [(at + 1, at + 1 + len(row)) for row in taken if (at := text.find(f"\n{row}")) >= 0]
    held = [next((at for at, block in enumerate(blocks) if block.end > place), 0) for place in places]
    first = 0 if whole else max(0, min(held, default=0) - _BLOCKS_AROUND)
    last = len(blocks) if whole else min(len(blocks), max(held, default=_BLOCKS_AROUND) + _BLOCKS_AROUND)
    spans.sort()
    shown = [_marked(text, blocks[at], blocks[at - 1] if at > first else None, spans) for at in range(first, last)]
    for at in {at for at in held if blocks and at - 1 not in held and blocks[at].kind == "row"}:
        top = next((above for above in range(at, -1, -1) if blocks[above].kind != "row"), at)
        if blocks[top].kind == "header" and at - top > _ROWS_IN_VIEW:
            header = split_cells(printable(text[blocks[top].start : blocks[top].end]))
            shown[at - first] = replace(shown[at - first], header=header)
    lost = [printable(citation.quote) for citation, start in starts.items() if start < 0]
    return MarkedPage(shown, first, len(blocks) - last, held[0] if held else None, lost)


def _marked(text: str, block: Block, before: Block | None, spans: Sequence[tuple[int, int]]) -> MarkedBlock:
    cells, at, own = [], 0, text[block.start : block.end].replace("\xa0", " ")
    for cell in split_cells(text[block.start : block.end]) if block.kind in ("header", "row") else ():
        start = own.find(cell, at)
        at = start + len(cell)
        cells.append(_stretches(text, block.start + start, block.start + at, spans))
    goes_on = before is not None and before.kind in TABLE_KINDS and block.start - before.end == 1
    stretches = _stretches(text, block.start, block.end, spans)
    return MarkedBlock(
        block.kind, block.level, block.depth, block.page, stretches, cells, block.kind in TABLE_KINDS and not goes_on
    )


def _stretches(text: str, at: int, until: int, spans: Sequence[tuple[int, int]]) -> Stretches:
    stretches = []
    for start, end in spans:
        start, end = max(start, at), min(end, until)
        if start < end:
            stretches += [(text[at:start], False), (text[start:end], True)]
            at = end
    return [(printable(part), quoted) for part, quoted in (*stretches, (text[at:until], False)) if part]
