"""The numbered places that a report cites."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from siftwell.records.report import Citation, JudgedSource, Place, Report
from siftwell.report import wording
from siftwell.report.blocks import Mark
from siftwell.report.links import address_of, link_to
from siftwell.text.safe import one_line

_AUTHORS_NAMED = 3


@dataclass(frozen=True)
class Reference:
    """One cited place: a section or page of a source."""

    number: int
    source_id: int
    label: str  # the title, the section, and the page or line
    details: str  # author, date, and how it was read
    address: str
    link: str | None
    quotes: tuple[str, ...]  # those that the statements do not already show word for word
    licensed: bool = False  # its licence asks for `details` to be shown
    query: str = ""  # the SQL that it rests on


@dataclass(frozen=True)
class Pointer:
    """A place that is worth a look, and is not cited."""

    source_id: int
    label: str
    address: str
    link: str | None
    place: Place
    preview: str


def title_of(source: JudgedSource) -> str:
    return one_line(source.title) or one_line(source.doc_id).rstrip("/").rpartition("/")[2] or "Untitled"


def label_of(source: JudgedSource, places: Sequence[Citation | Place]) -> str:
    """Names the place of blocks that follow one another."""
    label = title_of(source)
    section = one_line(places[0].section or "")
    if section and section not in label:
        label += f" › {section}"
    return ", ".join(filter(None, [label, one_line(wording.position(places[0], places[-1]))]))


def credit(source: JudgedSource, section: str | None = None) -> str:
    """Who wrote it and where it appeared. A licence that asks for credit gets each author's address too."""
    work = source.work
    if work is None:
        return source.author or ""
    if work.license:
        authors = [author for author in work.authors if f"by {author.name}" in (section or "")] or work.authors
        names = "; ".join(f"{author.name} ({author.url})" if author.url else author.name for author in authors)
    else:
        names = "; ".join(author.name for author in work.authors[:_AUTHORS_NAMED]) or source.author or ""
        names += " et al." * (len(work.authors) > _AUTHORS_NAMED)
    return ", ".join(filter(None, [names, work.venue, work.license, work.doi and f"doi:{work.doi}"]))


def _distinct(quotes: Iterable[str]) -> tuple[str, ...]:
    """A whole passage gives way to the sentences that are quoted from it."""
    every = list(dict.fromkeys(quotes))
    return tuple(quote for quote in every if not any(other != quote and other in quote for other in every))


def pointer_to(source: JudgedSource, place: Place) -> Pointer:
    address = one_line(address_of(source, place))
    label, preview = label_of(source, [place]), one_line(place.preview or "")
    return Pointer(source.source_id, label, address, link_to(source.url, place), place, preview)


class Numbering:
    """Gives each cited place a number when it is first used."""

    def __init__(self, report: Report) -> None:
        self.sources = {source.source_id: source for source in report.sources}
        self._numbers: dict[tuple[object, ...], int] = {}
        self._uses: dict[int, list[Citation]] = {}
        self._unshown: dict[int, list[str]] = {}

    def marks(self, citations: Iterable[Citation], shown: str | None = None) -> tuple[Mark, ...]:
        """A mark for each place. A quote that is not part of `shown` is listed under its source."""
        own: dict[int, list[Citation]] = {}
        for citation in citations:
            number = (not citation.computed and self._number_of_quote(citation)) or self._number_of_place(citation)
            own.setdefault(number, []).append(citation)
            if shown is not None and not citation.computed and one_line(citation.quote) not in one_line(shown):
                self._unshown.setdefault(number, []).append(one_line(citation.quote))
        return tuple(self._mark(number, own[number], own[number]) for number in sorted(own))

    def mark_of_excerpt(self, citations: Sequence[Citation], deciding: Sequence[Citation]) -> Mark:
        """One mark for neighbouring blocks, though they run over a page. Its link leads to the deciding ones."""
        return self._mark(self._number_of_place(citations[0]), citations, deciding or citations[:1])

    def mark_within(self, citations: Sequence[Citation]) -> Mark:
        """Under the first number that the source has, however many rows are cited."""
        first = citations[0]
        number = next((number for number, uses in self._uses.items() if uses[0].source_id == first.source_id), None)
        return Mark(number, self._link(citations), tuple(citations)) if number else self.marks(citations)[0]

    def references(self) -> tuple[Reference, ...]:
        return tuple(self._reference(number, self._uses[number]) for number in sorted(self._uses))

    def _number_of_place(self, citation: Citation) -> int:
        place = (citation.source_id, citation.section, citation.anchor, citation.page)
        query = citation.computed and (citation.computed.query, citation.computed.table)
        return self._numbers.setdefault((*place, query), len(self._numbers) + 1)

    def _number_of_quote(self, citation: Citation) -> int | None:
        for number, uses in self._uses.items():
            place = (citation.source_id, citation.section, citation.page)
            quoted = (use for use in uses if (use.source_id, use.section, use.page) == place and not use.computed)
            if uses[0].source_id == citation.source_id and any(citation.quote in use.quote for use in quoted):
                return number
        return None

    def _mark(self, number: int, citations: Sequence[Citation], linked: Sequence[Citation]) -> Mark:
        self._uses.setdefault(number, []).extend(citations)
        return Mark(number, self._link(linked), tuple(citations))

    def _link(self, citations: Sequence[Citation]) -> str | None:
        quotes = dict.fromkeys(citation.quote for citation in citations)
        return link_to(self.sources[citations[0].source_id].url, citations[0], quotes)

    def _reference(self, number: int, uses: list[Citation]) -> Reference:
        source = self.sources[uses[0].source_id]
        details = [credit(source, uses[0].section), str(source.date or ""), wording.how_read(source), wording.ocr(uses)]
        return Reference(
            number=number,
            source_id=source.source_id,
            label=label_of(source, uses[:1]),
            details=one_line(", ".join(filter(None, details))),
            address=one_line(address_of(source, uses[0])),
            link=self._link(uses),
            quotes=_distinct(self._unshown.get(number, ())),
            licensed=bool(source.work and source.work.license),
            query=one_line(uses[0].computed.query) if uses[0].computed else "",
        )
