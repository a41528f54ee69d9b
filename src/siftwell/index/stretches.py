"""Of a very long document, only the stretches that a question needs, so that its cost does not follow the length."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from operator import itemgetter
from typing import Any

from siftwell.index.entries import Entry, Rest
from siftwell.records.documents import TABLE_KINDS, Block, Document, Span, text_of_pieces

LONG_DOCUMENT = 4000  # passages: some 800 printed pages
_OPENING = 12_000  # characters
_NOTE = "This document is very long, so only its opening and the text around the passages that were found are kept."


def document_around(spans: Iterable[Span], rest: Rest, entry_at: Callable[[int], Entry]) -> Document:
    """Its opening and the blocks in these spans, with their headings and table heads. All else is blank."""
    kept: set[int] = set()
    for start, end in ((0, _OPENING), *spans):
        first = bisect_right(rest.blocks, start, key=itemgetter(2))
        kept.update(range(first, bisect_left(rest.blocks, end, key=itemgetter(1))))
    places = sorted(kept | _frames(rest.blocks, kept))
    blocks = tuple(Block(*rest.blocks[place]) for place in places)
    runs: list[Span] = []
    for before, place, block in zip([-2, *places], places, blocks, strict=False):
        runs.append((runs.pop()[0] if place == before + 1 else block.start, block.end))
    text = text_of_pieces((start, _text_between(start, end, rest.gaps, entry_at)) for start, end in runs)
    document = rest.document(entry_at(0), text, blocks)
    links = tuple(link for link in document.links if text[link.start : link.end].strip())
    return replace(document, links=links, notes=(*document.notes, _NOTE), abridged=True, has_blanks=True)


def _frames(blocks: Sequence[list[Any]], kept: set[int]) -> set[int]:
    """The blocks that the kept ones are read under: headings, what leads into a list, and a table's head."""
    frames: set[int] = set()
    level = depth = math.inf
    is_in_table = False
    for place in range(max(kept, default=-1), -1, -1):
        fields = blocks[place]
        kind, own_depth = fields[0], fields[6] if len(fields) > 6 else 0
        if place in kept:
            level, depth, is_in_table = math.inf, math.inf, True
        if is_in_table and kind != "row":
            # With the blocks on either side of it, a table's head cannot be taken for that of another.
            is_in_table = kind in TABLE_KINDS
            frames.update(range(place, min(len(blocks), place + 3)) if is_in_table else [place])
        if kind == "heading":
            if (own_level := fields[3] if len(fields) > 3 else 0) < level:
                frames.add(place)
                level = own_level
            depth = 0
        elif own_depth < depth and (kind == "item" or not own_depth):
            frames.add(place)
            depth = own_depth
    return frames


def _text_between(start: int, end: int, gaps: Sequence[str], entry_at: Callable[[int], Entry]) -> str:
    """Gap number N stands before passage N, and one more follows the last."""
    count = len(gaps) - 1
    at = max(0, bisect_right(range(count), start, key=lambda place: entry_at(place).passage.start) - 1)
    origin = reached = entry_at(at).passage.start - len(gaps[at])
    pieces = []
    while reached < end and at <= count:
        pieces.append(gaps[at])
        reached += len(gaps[at])
        if at < count:
            passage = entry_at(at).passage
            pieces.append(passage.text[reached - passage.start :])  # passages may overlap
            reached += len(pieces[-1])
        at += 1
    return "".join(pieces)[start - origin : end - origin]
