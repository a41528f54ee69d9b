"""A run with only what it cites of some documents: for an export, and for when those documents are deleted."""

import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

from siftwell.records.documents import Block, Document
from siftwell.records.report import Citation, Report
from siftwell.records.request import Earlier
from siftwell.saved.anchoring import blocks_of, frame_of, holding, start_of
from siftwell.store.runs import all_citations, all_statements

_LONGEST_SECTION = 2000  # characters; of a longer one only the cited paragraphs are kept
_WORD = re.compile(r"\w+")
# The fields of a report that may be worded from a document that it does not cite.
_LEARNT = {"queries", "aspects", "covers", "misses", "covered_aspects", "missing_aspects"}

Keep = Callable[[Document, Sequence[Citation]], Collection[int]]
"""Chooses a page's blocks, by their places."""


def cited_blocks(page: Document, citations: Sequence[Citation]) -> set[int]:
    """With what verifying them takes: the headings above, a list's lead-in and a table's head."""
    kept: set[int] = set()
    for citation in citations:
        rows = citation.computed.first_rows if citation.computed else ()
        for quoted in (citation, *(replace(citation, quote=row) for row in rows)):
            if (start := start_of(quoted, page)) >= 0 and (held := holding(page, start, start + len(quoted.quote))):
                kept.update(held, frame_of(page, held[0]))
    return kept


def cited_sections(page: Document, citations: Sequence[Citation]) -> set[int]:
    """Also the rest of each short section, but for the rows of its tables."""
    blocks, kept = blocks_of(page), cited_blocks(page, citations)
    headings = [place for place, block in enumerate(blocks) if block.kind == "heading"]
    for after in {bisect_right(headings, place) for place in kept if blocks[place].kind != "heading"} - {0}:
        section = range(headings[after - 1], headings[after] if after < len(headings) else len(blocks))
        if blocks[section[-1]].end - blocks[section[0]].start <= _LONGEST_SECTION:
            kept.update(place for place in section if blocks[place].kind != "row")
    return kept


def abridged(run: Earlier, doc_ids: Collection[str], keep: Keep, typed: Sequence[str] = ()) -> Earlier:
    """Of these documents the uncited go, and `keep` cuts the cited. `typed` is what else the user wrote."""
    report, documents = run.report, dict(run.documents)
    sources = {source.source_id: source for source in report.sources if source.doc_id in doc_ids}
    citations: dict[int, list[Citation]] = {}
    for citation in all_citations(report):
        citations.setdefault(citation.source_id, []).append(citation)
    taken = [documents.pop(doc_id) for doc_id in doc_ids if doc_id in documents]
    withheld = {word for page in taken for word in _words(f"{page.title} {page.text}")}
    shown = [report.question, *report.history, *typed, *(statement.text for statement in all_statements(report))]
    offsets: dict[tuple[int, str, int | None], int] = {}
    for source_id, source in sources.items():
        if source_id in citations and (page := run.documents.get(source.doc_id)):
            documents[source.doc_id], moved = _cut(page, sorted(keep(page, citations[source_id])))
            shown += [page.title, documents[source.doc_id].text]
            offsets |= {(source_id, one.quote, one.offset): moved(start_of(one, page)) for one in citations[source_id]}
    withheld -= _words(" ".join([*shown, *(page.text for id, page in documents.items() if id not in doc_ids)]))

    fields = report.to_dict()
    fields["see_also"] = [place for place in fields["see_also"] if place["source_id"] not in sources]
    for record in records_in(fields):
        if "quote" in record:
            record["offset"] = offsets.get((record["source_id"], record["quote"], record["offset"]), record["offset"])
        record.update({name: _masked(record[name], withheld) for name in _LEARNT & record.keys()})
    for listed in fields["sources"]:
        if listed["source_id"] in sources.keys() - citations.keys():
            listed.update(title=re.split(r"[/\\]", listed["doc_id"])[-1], author=None, work=None, reason="")
        elif listed["source_id"] in sources and report.llm:
            listed["reason"] = _masked(listed["reason"], withheld)
    return replace(run, report=Report.from_dict(fields), documents=documents)


def records_in(value: Any) -> Iterator[dict[str, Any]]:
    """Every object within some JSON."""
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from records_in(inner)


def _cut(page: Document, places: Sequence[int]) -> tuple[Document, Callable[[int], int]]:
    """The page with just these blocks, and where an offset into one of them now lies."""
    blocks = blocks_of(page)
    if len(places) == len(blocks) and not page.has_blanks:
        return page, lambda offset: offset
    pieces: list[str] = []
    kept: list[Block] = []
    for last, place in zip([-2, *places], places, strict=False):
        block = blocks[place]
        joint = "\n" if block.kind == "row" else "\n\n"
        gap = "" if not kept else page.text[blocks[last].end : block.start] if place == last + 1 else joint
        start = (kept[-1].end if kept else 0) + len(gap)
        pieces += [gap, page.text[block.start : block.end]]
        kept.append(replace(block, start=start, end=start + block.end - block.start))
    starts = [blocks[place].start for place in places]

    def moved(offset: int) -> int:
        at = bisect_right(starts, offset) - 1
        return kept[at].start + offset - starts[at] if at >= 0 else 0

    cut = replace(page, text="".join(pieces), blocks=tuple(kept), links=(), abridged=True, has_blanks=False)
    return replace(cut, notes=("Only the cited parts of this document are kept with the run.",)), moved


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def _masked(value: Any, withheld: Collection[str]) -> Any:
    if isinstance(value, list):
        return [_masked(inner, withheld) for inner in value]
    if not isinstance(value, str):
        return value
    return _WORD.sub(lambda word: "…" if word[0].casefold() in withheld else word[0], value)
