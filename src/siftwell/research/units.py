"""The smallest parts of a passage that can decide a question."""

from functools import lru_cache

from siftwell.records.documents import Block, Passage, split_cells
from siftwell.research.evidence import Unit
from siftwell.text.sentences import sentence_spans

_SHORTEST = 12  # characters; a list's number, or "See below.", goes with the next sentence


@lru_cache(maxsize=512)
def units_of(passage: Passage, language: str) -> tuple[Unit, ...]:
    units: list[Unit] = []
    header = passage.table_head.rpartition("\n")[2]
    blocks = passage.blocks or (Block("paragraph", 0, len(passage.text)),)
    for block in blocks:
        text = passage.text[block.start : block.end]
        if block.kind in ("caption", "header"):  # these are read with each row
            header = text if block.kind == "header" else ""
            continue
        spans = _sentences(text, language) if block.kind in ("paragraph", "item") else [(0, len(text))]
        for start, end in spans:
            said, at = text[start:end], passage.start + block.start
            read_as = "; ".join(map(": ".join, named_cells(header, said))) if block.kind == "row" and header else said
            units.append(Unit(block.kind, at + start, at + end, said, read_as))
    whole = Unit("paragraph", passage.start, passage.start + len(passage.text), passage.text, passage.text)
    return tuple(units) or (whole,)


def header_over(passage: Passage, row: Unit) -> str:
    headers = [block for block in passage.blocks if block.kind == "header" and passage.start + block.end < row.start]
    return passage.text[headers[-1].start : headers[-1].end] if headers else passage.table_head.rpartition("\n")[2]


def named_cells(header: str, row: str) -> list[tuple[str, str]]:
    """Each filled cell after the name of its column."""
    cells = split_cells(row)
    names = [*split_cells(header), *[""] * len(cells)]
    return [(name, cell) for name, cell in zip(names, cells, strict=False) if cell]


def _sentences(text: str, language: str) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    for start, end in sentence_spans(text, language):
        is_stub = spans and spans[-1][1] - spans[-1][0] < _SHORTEST and text[: spans[-1][1]].isascii()
        spans.append((spans.pop()[0] if is_stub else start, end))
    return spans or [(0, len(text))]
