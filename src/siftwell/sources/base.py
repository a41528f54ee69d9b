"""What every source offers, and how it fails."""

import datetime as dt
from collections.abc import AsyncIterator, Collection, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from siftwell.errors import SiftwellError
from siftwell.net.limits import NO_LIMIT
from siftwell.net.limits import Rate as Rate  # for other packages' sources
from siftwell.records.documents import Document, Span
from siftwell.records.results import Failure, Problem, Query, Reply, SkippedFile, TargetType
from siftwell.settings.search import SearchSettings, by_source


class SourceError(SiftwellError):
    """A source did not answer. An empty list is an answer, and is never reported this way."""

    def __init__(self, failure: Failure, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.failure = failure
        self.retry_after = retry_after  # seconds, if the service named them


@dataclass(frozen=True)
class SourceSpec:
    """What `--source NAME[=URL]` asked for."""

    name: str  # unique in a search: a second `searxng` is `searxng.2`
    url: str | None = None

    @property
    def kind(self) -> str:
        return self.name.partition(".")[0]


class Source(Protocol):
    """A source may also have a `rate: Rate`, and an `address: str` that keeps its cached replies apart."""

    name: str  # unique among the sources of a search
    family: str  # sources that draw on one index share a family, and so one vote
    public: bool  # queries leave the user's hands; a public source's replies are cached
    types: tuple[TargetType, ...]  # empty for a general source

    async def search(self, query: Query) -> Reply:
        """Return hits in rank order, or raise `SourceError`."""


def rate_of(source: Source, settings: SearchSettings, own: Rate | None = None) -> Rate:
    if given := by_source(settings.source_rates).get(source.name.lower()):
        requests, seconds = given.split("/")
        return Rate(int(requests), float(seconds))
    usual = Rate(1, 1 / settings.requests_per_second) if source.public else NO_LIMIT
    return own or getattr(source, "rate", None) or usual


@dataclass(frozen=True)
class Readiness:
    notes: tuple[str, ...] = ()  # how far the embeddings are, what was repaired, and some of the skipped files
    problems: tuple[Problem, ...] = ()  # files that could not be read
    skipped: tuple[SkippedFile, ...] = ()


@runtime_checkable
class Library(Source, Protocol):
    """A source that holds the user's own documents. Its hits carry `doc_id`, `digest` and `matches`."""

    async def prepare(self) -> Readiness:
        """Bring the index up to date, and advance its embeddings, before a question."""

    async def document(self, doc_id: str) -> Document:
        """Return the whole document, or raise `ReadError`."""


@runtime_checkable
class _StretchLibrary(Protocol):
    opens_stretches: bool

    async def document(self, doc_id: str, *, around: Sequence[Span]) -> Document: ...


async def document_around(library: Library, doc_id: str, spans: Sequence[Span] | None) -> Document:
    """A very long one may come with blanks in place of all that is far from these spans. None asks for it whole."""
    if spans is not None and isinstance(library, _StretchLibrary):
        return await library.document(doc_id, around=spans)
    return await library.document(doc_id)


@dataclass(frozen=True, slots=True)
class DocumentEntry:
    doc_id: str
    title: str
    date: dt.date | None
    characters: int


class Shelf(Protocol):
    """The documents of one folder, corpus, site or index, in a fixed order. Any call may raise `SourceError`."""

    place: str
    root: str  # what the ids of its files or pages begin with

    async def size(self) -> tuple[int, int]:
        """Documents, and characters. Quick at any size, so on a large shelf the characters are an estimate."""

    async def entries(self, start: int = 0, stop: int | None = None) -> list[DocumentEntry]: ...

    async def sample(self, count: int) -> list[DocumentEntry]:
        """From all over it, where that is quick."""

    async def paths(self) -> list[str]:
        """The ids that may be typed in part. The records of a corpus are not among them."""

    async def holds(self, doc_id: str) -> bool: ...

    async def document(self, doc_id: str) -> Document:
        """Or raise `ReadError`."""

    async def lines(self, doc_id: str) -> list[str]:
        """Of the file as it was written, where that is at hand."""

    def texts(self, doc_ids: Collection[str] | None = None) -> AsyncIterator[dict[str, str]]:
        """The text of these documents, or of all, by id and some at a time. A line follows for each hidden link."""


@runtime_checkable
class ListableLibrary(Library, Protocol):
    """Its documents can be gone through, and its search keeps to `Query.documents`."""

    async def prepare(self, embed: bool = True) -> Readiness:
        """Listing, reading and exact search need no embeddings."""

    async def shelves(self) -> Sequence[Shelf]:
        """As it was last prepared."""
