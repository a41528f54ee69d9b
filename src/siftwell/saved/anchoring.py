"""Anchoring a quote: where it stands in its saved page, and whether it still stands so in the original.

A quote that is merely found proves little: "is 45" is found in "is 450", and in "No fee is 45". So the whole block that
holds it must be found, and must begin and end where it did.
"""

import datetime as dt
import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter

from siftwell.records.documents import EXTRACTION, Block, Document
from siftwell.records.report import Citation

_EDGE = 32  # characters kept from either side, as in a text quote selector
_START, _END = attrgetter("start"), attrgetter("end")
_NUMBERING = re.compile(r"^(?:\d+\.)+\d*\s+|^\d+\)\s+")


@dataclass(frozen=True)
class Anchor:
    text: str  # the blocks that hold the quote
    before: str = ""
    after: str = ""
    heading: str | None = None  # set if the page has this text more than once
    copies: int = 1  # under that heading
    frame: tuple[str, ...] | None = None  # what it is read under, outermost first: see `frame_of`


@dataclass(frozen=True)
class Original:
    """A page or file as it is today."""

    document: Document
    written_at: dt.datetime | None = None

    def is_only_read_anew(self, saved: Document | None, read_at: dt.datetime | None) -> bool:
        """Whether these are the bytes that an earlier release made `saved` of, perhaps in other words.

        The first release kept no digest of a file, so there it must not have been written since `read_at`.
        """
        if saved is None or saved.extraction >= EXTRACTION:
            return False
        if saved.raw_digest:
            return saved.raw_digest == self.document.raw_digest
        return bool(self.written_at and read_at and self.written_at < read_at)


def folded(text: str) -> str:
    return " ".join(text.split())


def blocks_of(page: Document) -> Sequence[Block]:
    return page.blocks or [Block("paragraph", *line.span()) for line in re.finditer(r"[^\n]+", page.text)]


def start_of(citation: Citation, page: Document) -> int:
    """Where the cited copy of the quote begins, or -1."""
    text, blocks = page.text, page.blocks
    if citation.offset is not None and citation.offset >= 0 and text.startswith(citation.quote, citation.offset):
        return citation.offset
    start = 0
    for places in (
        (block for block in blocks if citation.page and block.page == citation.page),
        (block for block in blocks if citation.anchor and block.anchor == citation.anchor),
        (block for block in blocks if block.kind == "heading" and text[block.start : block.end] == citation.section),
    ):
        place = next((block.start for block in places if block.start >= start), start)
        if text.find(citation.quote, place) >= 0:
            start = place
    return text.find(citation.quote, start)


def holding(page: Document, start: int, end: int) -> range:
    """The places of the blocks that hold this stretch of text."""
    blocks = blocks_of(page)
    return range(bisect_right(blocks, start, key=_END), bisect_left(blocks, end, key=_START))


def frame_of(page: Document, place: int) -> list[int]:
    """The blocks that say what this one is about: the headings above, what leads into its list, its table's head."""
    blocks, frame = blocks_of(page), []
    own, above = blocks[place], place - 1
    if own.kind == "row":
        while above >= 0 and blocks[above].kind == "row":
            above -= 1
        while above >= 0 and blocks[above].kind in ("header", "caption"):
            frame.append(above)
            above -= 1
    depth = own.depth + (own.kind != "item") if own.depth else 0
    while depth and above >= 0 and blocks[above].kind != "heading":
        block = blocks[above]
        if block.depth < depth and (block.kind == "item" or not block.depth):
            frame += [above] if block.depth or page.text[block.start : block.end].endswith((":", "：")) else []
            depth = block.depth
        above -= 1
    level = own.level if own.kind == "heading" else math.inf
    for earlier in range(above, -1, -1):
        if blocks[earlier].kind == "heading" and blocks[earlier].level < level:
            frame.append(earlier)
            level = blocks[earlier].level
    return frame[::-1]


def anchor_of(citation: Citation, page: Document | None) -> Anchor:
    if page is None or (start := start_of(citation, page)) < 0:
        return Anchor(folded(citation.quote))
    end, blocks = start + len(citation.quote), blocks_of(page)
    if held := holding(page, start, end):
        start, end = min(start, blocks[held[0]].start), max(end, blocks[held[-1]].end)
    anchor = Anchor(folded(page.text[start:end]), *_sides(page.text, start, end), frame=_frame_at(start, page))
    places = list(_places(anchor, page))
    if len(places) < 2:
        return anchor
    heading = _heading_at(start, page)
    return replace(anchor, heading=heading, copies=sum(_heading_at(place, page) == heading for place in places))


def frames_today(anchor: Anchor, page: Document) -> list[tuple[str, ...]]:
    """What each place where the anchor's text still stands is read under. Empty if the cited one is not there."""
    here = [place for place in _places(anchor, page) if anchor.heading in (None, _heading_at(place, page))]
    return [_frame_at(place, page) for place in here] if len(here) >= anchor.copies else []


def _frame_at(offset: int, page: Document) -> tuple[str, ...]:
    """Without the headings' numbers, which change whenever a section is added."""
    blocks, held = blocks_of(page), holding(page, offset, offset + 1)
    frame = (blocks[place] for place in (frame_of(page, held[0]) if held else ()))
    return tuple(_NUMBERING.sub("", folded(page.text[block.start : block.end])) for block in frame)


def _places(anchor: Anchor, page: Document) -> Iterator[int]:
    """Paragraphs may be split or joined: then the same words stand beside it as before."""
    blocks = blocks_of(page)
    starts, ends = set(map(_START, blocks)), set(map(_END, blocks))
    pattern, start = re.compile(r"\s+".join(map(re.escape, anchor.text.split())) or "(?!)"), -1
    while found := pattern.search(page.text, start + 1):
        start, end = found.span()
        before, after = _sides(page.text, start, end)
        begins = start in starts or before == anchor.before or not before
        if begins and (end in ends or after == anchor.after or not after):
            yield start


def _sides(text: str, start: int, end: int) -> tuple[str, str]:
    reach = 8 * _EDGE
    return folded(text[max(0, start - reach) : start])[-_EDGE:], folded(text[end : end + reach])[:_EDGE]


def _heading_at(place: int, page: Document) -> str:
    above = reversed(page.blocks[: bisect_right(page.blocks, place, key=_START)])
    return next((page.text[block.start : block.end] for block in above if block.kind == "heading"), "")
