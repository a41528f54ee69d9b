"""From evidence to a report's statements, with nothing shown twice."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from siftwell.extraction.sections import section_around
from siftwell.records.documents import Block, Document
from siftwell.records.report import Citation, JudgedSource, Place, Statement
from siftwell.research.evidence import Evidence, Need
from siftwell.research.excerpts import excerpt_of
from siftwell.research.formulas import RELEVANT
from siftwell.research.state import Page
from siftwell.research.terms import bag, coverage
from siftwell.research.values import value_in
from siftwell.text.shortening import cut_at_a_word

_PREVIEW = 240  # characters
_TELLING = 40  # characters; a shorter text, such as a table's header, may stand in many places


class Quoter:
    """Numbers the excerpts of one report, and remembers what they show."""

    def __init__(self, pages: Mapping[str, Page], sources: Mapping[str, JudgedSource]) -> None:
        self._pages = pages
        self._sources = sources
        self._shown: list[tuple[str, int, int]] = []
        self._said: list[str] = []
        self._places: set[tuple[int, str | None, int | None]] = set()
        self._excerpts = 0

    def may_cite(self, evidence: Evidence) -> bool:
        chain = (evidence, evidence.hop.bridge) if evidence.hop else (evidence,)
        return all(self._sources[link.passage.doc_id].relevance >= RELEVANT for link in chain)

    def is_new(self, evidence: Evidence) -> bool:
        """Manuals repeat a section on many pages, and news sites a story."""
        unit = evidence.unit
        is_said = len(unit.text) >= _TELLING and any(unit.text in said for said in self._said)
        return not is_said and not self._is_shown(evidence.passage.doc_id, unit.start, unit.end)

    def excerpt(self, evidence: Evidence, need: Need) -> list[Statement]:
        """Its passage, and then the sentence by which that was reached."""
        document = self._document(evidence)
        section = section_around(document, evidence.unit.start)
        # A word of the headings is true of every row, and so singles out none.
        label = bag(evidence.passage.label, need.language)
        wanted = [term for term in need.terms if not term.is_in(label)]
        blocks = excerpt_of(
            document.text,
            section.body,
            evidence.passage,
            evidence.unit,
            lambda text: coverage(wanted, bag(text, need.language)),
        )
        if evidence.unit.kind == "heading":
            blocks = [section.above[-1], *(block for block in blocks if block.kind != "heading")]
        if evidence.unit.kind == "row" and (cell := value_in(evidence, need)):  # only that cell is marked
            start = evidence.unit.start + cell.start
            evidence = replace(evidence, unit=replace(evidence.unit, start=start, end=start + len(cell.text)))
        statements = self._statements(evidence, blocks)
        return statements + (self.sentence(evidence.hop.bridge) if evidence.hop else [])

    def sentence(self, evidence: Evidence) -> list[Statement]:
        """Its unit alone; a row comes with its header."""
        unit, body = evidence.unit, section_around(self._document(evidence), evidence.unit.start).body
        headers = [block for block in body if unit.kind == "row" and block.kind == "header" and block.end < unit.start]
        return self._statements(evidence, [*headers[-1:], Block(unit.kind, unit.start, unit.end)])

    def statement(self, evidence: Evidence) -> Statement:
        """Its unit, outside any excerpt."""
        unit = evidence.unit
        return Statement(unit.text, (self._citation(self._document(evidence), unit.start, unit.text),), unit.kind)

    def further_places(self, leads: Iterable[Evidence], most: int) -> tuple[Place, ...]:
        """The first few of these that lie in sections not yet shown.

        Where nothing was quoted, each has a preview: the reader may know a synonym that the models do not.
        """
        places: list[Place] = []
        for lead in filter(self.is_new, leads):
            document, unit = self._document(lead), lead.unit
            preview = None if self._shown else cut_at_a_word(unit.read_as, _PREVIEW, "[…]")
            source_id = self._sources[document.doc_id].source_id
            place = Place(**_whereabouts(document, source_id, unit.start), preview=preview)
            if (key := (place.source_id, place.section, place.page)) not in self._places and len(places) < most:
                self._places.add(key)
                self._said.append(unit.text)
                places.append(place)
        return tuple(places)

    def _statements(self, evidence: Evidence, blocks: list[Block]) -> list[Statement]:
        document, unit = self._document(evidence), evidence.unit
        blocks = [
            block
            for block in blocks
            if block.kind in ("header", "caption") or not self._is_shown(document.doc_id, block.start, block.end)
        ]
        if all(block.kind in ("header", "caption") for block in blocks) and unit.kind == "row":
            return []
        body = section_around(document, unit.start).body
        reached = next((block.start for block in body if block.kind != "field" or unit.kind == "field"), unit.start)
        self._excerpts += 1
        statements = []
        for block in blocks:
            text = document.text[block.start : block.end]
            marked = max(unit.start, block.start) - block.start, min(unit.end, block.end) - block.start
            citation = self._citation(document, block.start, text)
            statements.append(
                Statement(
                    text,
                    (citation,),
                    block.kind,
                    excerpt=self._excerpts,
                    marked=marked if marked[0] < marked[1] else None,
                    cut_before=block.start > reached and not document.text[reached : block.start].isspace(),
                    cut_after=block is blocks[-1] and bool(body) and block.end < body[-1].end,
                    depth=block.depth,
                )
            )
            reached = block.end
            self._shown.append((document.doc_id, block.start, block.end))
            self._said.append(text)
            self._places.add((citation.source_id, citation.section, citation.page))
        return statements

    def _is_shown(self, doc_id: str, start: int, end: int) -> bool:
        return any(where == doc_id and first <= start and end <= last for where, first, last in self._shown)

    def _citation(self, document: Document, offset: int, quote: str) -> Citation:
        return citation_at(document, self._sources[document.doc_id].source_id, offset, quote)

    def _document(self, evidence: Evidence) -> Document:
        return self._pages[evidence.passage.doc_id].document


def citation_at(document: Document, source_id: int, offset: int, quote: str) -> Citation:
    return Citation(quote=quote, ocr=_block_at(document, offset).ocr, **_whereabouts(document, source_id, offset))


def _whereabouts(document: Document, source_id: int, offset: int) -> dict[str, Any]:
    section, block = section_around(document, offset), _block_at(document, offset)
    headings = [heading for heading in section.headings(document) if heading != document.title]
    headings += ["Quoted from an earlier message"] * block.quoted
    labels = document.page_labels[block.page - 1 : block.page] if block.page else ()
    return {
        "source_id": source_id,
        "section": headings[-1] if headings else None,
        "anchor": section.anchor,
        "page": block.page,
        "page_label": next((label for label in labels if label and label != str(block.page)), None),
        "line": block.line and block.line + document.text.count("\n", block.start, offset),
        "offset": offset,
    }


def _block_at(document: Document, offset: int) -> Block:
    at = bisect_right(document.blocks, offset, key=lambda block: block.end)
    return document.blocks[at] if at < len(document.blocks) else Block("paragraph", 0, len(document.text))
