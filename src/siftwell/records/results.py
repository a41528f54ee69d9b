"""What is asked of a source, what it returns, and the merged results."""

import datetime as dt
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from siftwell.records.documents import Passage
from siftwell.records.works import Work

TargetType = Literal["document", "paper", "news", "code", "discussion"]
TimeRange = Literal["day", "week", "month", "year"]
Failure = Literal["blocked", "over_quota", "bad_key", "timed_out", "unreachable", "bad_reply"]

TRUST_PARTS = ("source_count", "authority", "recency", "consistency", "completeness")
TRUST_WEIGHTS = (0.30, 0.25, 0.20, 0.15, 0.10)


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    limit: int = 10  # results wanted from each source
    language: str = "en"
    time_range: TimeRange | None = None
    types: tuple[TargetType, ...] = ()  # sources of these types join the general ones
    names: tuple[str, ...] = ()  # what the query is about: an index favours titles and headings that name it
    private: bool = False  # built from the user's files, so it must not reach a public source
    browse: bool = False  # it has no subject: an index gives its documents' openings
    documents: frozenset[str] | None = None  # a library searches only those with these ids


@dataclass(frozen=True, slots=True)
class Match:
    """A passage that an index found."""

    passage: Passage
    keyword_score: float = 0.0  # BM25, or 0 if only the embedding found it
    similarity: float | None = None  # to the query, on the common scale, or None while the passage has no embedding
    rank: int = 0  # among all the passages of its reply, from 1
    date: dt.date | None = None  # of its document


@dataclass(frozen=True, slots=True)
class Hit:
    """One entry of one source's list."""

    source: str
    url: str  # as given, never normalised; for a local document, its path or id
    title: str = ""
    snippet: str = ""
    text: str = ""  # the source's own quotable abstract or text, which saves a fetch
    published: dt.date | None = None
    score: float | None = None
    retracted: bool = False
    doc_id: str | None = None  # set by a library, which can then hand over the document
    digest: str | None = None  # of a library document's full text: copies share it
    matches: tuple[Match, ...] = ()  # a library's matching passages, best first
    families: tuple[str, ...] = ()  # the indexes that found it, where the source is a front for several
    quotable: bool = True  # the snippet is the page's own words, not a summary that the source wrote
    work: Work | None = None
    full_text_urls: tuple[str, ...] = ()  # open-access copies of a paper, best first


@dataclass(frozen=True, slots=True)
class Reply:
    """A source's answer to one query."""

    hits: tuple[Hit, ...] = ()
    corrections: Mapping[str, str] = field(default_factory=dict)  # a query word as typed -> the word searched for
    warnings: tuple[str, ...] = ()  # why the list may be incomplete
    frequencies: Mapping[str, int] = field(default_factory=dict)  # of an index: the passages that hold each query word
    passages: int = 0  # all that the index holds
    query: str = ""  # what the source was sent, if that is not the query as given


@dataclass(frozen=True, slots=True)
class Outcome:
    """How one source fared with one query."""

    source: str
    family: str
    status: Literal["ok", "empty"] | Failure
    reply: Reply = Reply()
    cause: str = ""  # of a failure, with the next step
    cached: bool = False
    seconds: float = 0.0

    @property
    def failed(self) -> bool:
        return self.status not in ("ok", "empty")


@dataclass(frozen=True, slots=True)
class Trust:
    """The five parts of trust, each from 0 to 1."""

    source_count: float
    authority: float
    recency: float
    consistency: float
    completeness: float
    weights: tuple[float, ...] = TRUST_WEIGHTS  # of the parts, in the order above

    @property
    def parts(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in TRUST_PARTS}

    @property
    def score(self) -> float:
        return sum(weight * part for weight, part in zip(self.weights, self.parts.values(), strict=True))


@dataclass(frozen=True, slots=True)
class Placement:
    """Where one hit of a result stood in its source's list, and what it did for the result."""

    rank: int
    share: float  # of the result's fused score
    merged_by: str = ""  # why it is one with the result's first hit


@dataclass(frozen=True, slots=True)
class Result:
    """Hits that are one thing, merged."""

    url: str
    title: str
    best_snippet: str
    hits: tuple[Hit, ...]  # best first
    relevance: float  # 0 to 1, from the fused score
    trust: Trust
    published: dt.date | None = None
    placements: tuple[Placement, ...] = ()  # one for each hit
    families: tuple[str, ...] = ()  # the independent indexes that found it, on the site where most did
    fused_score: float = 0.0

    @property
    def source_count(self) -> int:
        return len({hit.source for hit in self.hits})


@dataclass(frozen=True, slots=True)
class Dropped:
    url: str
    title: str
    reason: str


@dataclass(frozen=True, slots=True)
class Problem:
    where: str
    cause: str


@dataclass(frozen=True, slots=True)
class SkippedFile:
    """A file or folder that is not searched, though nothing is wrong with it."""

    path: str
    reason: str


@dataclass(frozen=True, slots=True)
class Found:
    """The outcome of one query over all sources."""

    query: Query
    results: tuple[Result, ...]  # by relevance
    dropped: tuple[Dropped, ...] = ()
    problems: tuple[Problem, ...] = ()
    corrections: Mapping[str, str] = field(default_factory=dict)
    all_failed: bool = False  # sources were asked, and none answered
    outcomes: tuple[Outcome, ...] = ()  # one for each source that was asked
    after_dedup: int = 0  # results before the filters


def qualified_id(library: str, doc_id: str) -> str:
    """For a document whose id another library in the same run has used."""
    return f"{library}#{doc_id}"


def own_id(doc_id: str, libraries: Iterable[str]) -> str:
    """The id by which its library knows a document."""
    for library in libraries:
        doc_id = doc_id.removeprefix(qualified_id(library, ""))
    return doc_id
