"""What the operations take and give."""

import calendar
import datetime as dt
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from siftwell.errors import InputError
from siftwell.extraction.locating import Extent
from siftwell.extraction.passages import split_passages
from siftwell.records.documents import Document, Passage
from siftwell.records.results import Problem, Result
from siftwell.sources.base import DocumentEntry

GIVEN_WHOLE = 40_000  # characters; a model is shown so little at once, with no search


@dataclass(frozen=True)
class Selection:
    """Which documents to keep to. Both days are included."""

    documents: tuple[str, ...] = ()  # names, folders or globs
    since: dt.date | None = None
    until: dt.date | None = None

    @staticmethod
    def of(documents: Iterable[str] = (), since: str | None = None, until: str | None = None) -> "Selection":
        """A date is a year, a month such as 2024-03, or a day."""
        first, last = _period(since)[0] if since else None, _period(until)[1] if until else None
        if first and last and first > last:
            raise InputError(f"No day is both since {first} and until {last}.")
        return Selection(tuple(filter(str.strip, documents)), first, last)

    @property
    def has_dates(self) -> bool:
        return bool(self.since or self.until)

    def spans(self, date: dt.date) -> bool:
        return (self.since or date) <= date <= (self.until or date)


EVERYTHING = Selection()


@dataclass(frozen=True, kw_only=True)
class Remarked:
    problems: tuple[Problem, ...] = ()  # what could not be read or asked, and so is missing from the result
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class NamedDocument:
    name: str  # what every operation takes
    document: Document

    @cached_property
    def passages(self) -> list[Passage]:
        return split_passages(self.document)

    def passages_in(self, start: int, end: int) -> list[Passage]:
        """Those that overlap this stretch of the text."""
        return [
            passage for passage in self.passages if passage.start < end and passage.start + len(passage.text) > start
        ]


@dataclass(frozen=True)
class ListedDocument:
    name: str
    entry: DocumentEntry


@dataclass(frozen=True)
class Overview(Remarked):
    """What the libraries hold."""

    documents: int
    characters: int  # estimated, where a place has more than 1,000 documents
    is_whole: bool  # every library could be listed
    places: tuple[str, ...]
    kinds: Mapping[str, int]  # the commonest endings of files
    folders: Mapping[str, int]  # the largest
    examples: tuple[ListedDocument, ...]  # all, if there are few
    web: tuple[str, ...]  # the public sources that `search` asks as well


@dataclass(frozen=True)
class DocumentList(Remarked):
    documents: tuple[ListedDocument, ...]
    total: int
    next_offset: int | None
    overview: Overview | None = None  # on the first page of all
    texts: tuple["Excerpt", ...] = ()  # each document whole, in place of the list


@dataclass(frozen=True)
class FoundPassage:
    name: str
    passage: Passage
    result: Result  # the document or web page that it is from
    is_snippet: bool = False  # what a search engine shows of a page, which must be read before it is cited


@dataclass(frozen=True)
class SearchResults(Remarked):
    passages: tuple[FoundPassage, ...]  # best first
    total: int  # that were ranked
    next_offset: int | None
    frequencies: Mapping[str, int] = field(default_factory=dict)  # the libraries' passages with each word of the query
    all_failed: bool = False


@dataclass(frozen=True)
class MatchedLine:
    """`text[start:end]` matched, or is a link whose address did. `text` is its line, cut if long."""

    source: NamedDocument
    start: int
    end: int
    text: str
    place: Extent  # its section, page and line; `offset` is where its block begins

    @property
    def passage(self) -> Passage:
        """For a match in a heading, the passage that follows."""
        return (self.source.passages_in(self.start, len(self.source.document.text)) or self.source.passages[-1:])[0]


@dataclass(frozen=True)
class GrepResults(Remarked):
    lines: tuple[MatchedLine, ...]
    total: int
    counts: Mapping[str, int]  # of the lines in each document that has any, by name
    searched: int  # documents
    is_complete: bool  # false if the time ran out or a library failed, so that `total` is only a least number
    next_offset: int | None


@dataclass(frozen=True)
class Excerpt:
    """`text[start:end]` of a document."""

    source: NamedDocument
    start: int
    end: int
    place: Extent | None = None  # the section, definition or page that was asked for

    @property
    def passages(self) -> list[Passage]:
        return self.source.passages_in(self.start, self.end)

    @property
    def next_offset(self) -> int | None:
        return self.end if self.end < len(self.source.document.text) else None


@dataclass(frozen=True)
class Outline:
    source: NamedDocument
    headings: tuple[Extent, ...]  # or definitions, or pages
    left_out: int


@dataclass(frozen=True)
class Calculation:
    expression: str
    value: str


def _period(text: str) -> tuple[dt.date, dt.date]:
    try:
        parts = re.fullmatch(r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?)(?:[T ].*)?)?)?", text.strip())
        year, month, day = (int(part) if part else None for part in parts.groups()) if parts else (None,) * 3
        first = dt.date(year or 0, 1 if month is None else month, 1 if day is None else day)
    except ValueError:
        raise InputError(f"{text[:40]!r} is not a date. Write it as 2024, 2024-03 or 2024-03-31.") from None
    return first, dt.date(first.year, month or 12, day or calendar.monthrange(first.year, month or 12)[1])
