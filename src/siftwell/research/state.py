"""What a run knows so far. The loop and its retriever write here; the steps only read, and add problems."""

import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from siftwell.records.documents import Document
from siftwell.records.report import Mode, Strategy
from siftwell.records.results import Dropped, Match, Problem, Query, Result
from siftwell.research.question import QueryAnalysis

if TYPE_CHECKING:
    from siftwell.research.evidence import Hop

AspectKind = Literal["whole", "side", "part", "step", "topic"]
"""The question itself; one thing compared; a clause or given aspect; a hop of a chain; a subject found in reading."""


@dataclass(frozen=True)
class Aspect:
    """Something that the asker needs, whether or not it has been found."""

    name: str  # a heading for the report; its own words must be supported for it to count as covered
    query: str  # the same need, in words that stand alone
    kind: AspectKind = "part"
    private: bool = False  # worded from the user's files


@dataclass(frozen=True)
class Subquery:
    query: Query
    aspect: str | None = None  # the name of the aspect that it aims at
    hops: tuple["Hop", ...] = ()  # the mentions that it follows up, the likeliest first
    depth: int = 0  # an agent's search has its own language, and so many passages, whether or not they came up before
    opens: Literal["library", "anywhere"] | None = None  # the query is a link's target, to be read and not searched for


@dataclass(frozen=True)
class Page:
    document: Document
    result: Result
    round: int

    @property
    def private(self) -> bool:
        return self.document.private


@dataclass(frozen=True)
class Retrieved:
    """The passages that one subquery brought up in the pages that were read, best first."""

    subquery: Subquery
    round: int
    matches: tuple[Match, ...]


@dataclass(frozen=True)
class TermCounts:
    """For IDF: the passages that were searched, and how many of them hold each word of the queries."""

    passages: int = 0
    holding: Mapping[str, int] = field(default_factory=dict)

    def __add__(self, other: "TermCounts") -> "TermCounts":
        words = self.holding.keys() | other.holding.keys()
        holding = {word: self.holding.get(word, 0) + other.holding.get(word, 0) for word in words}
        return TermCounts(self.passages + other.passages, holding)


@dataclass
class RunState:
    analysis: QueryAnalysis
    strategy: Strategy
    aspects: tuple[Aspect, ...]  # as planned
    mode: Mode
    deadline: float  # for searching and reading, on the monotonic clock
    grace: float = 0.0  # seconds after it that are kept for judging
    round: int = 0
    pages: dict[str, Page] = field(default_factory=dict)  # by doc_id
    asked: list[Subquery] = field(default_factory=list)
    retrieved: list[Retrieved] = field(default_factory=list)
    counts: TermCounts = field(default_factory=TermCounts)
    corrections: dict[str, str] = field(default_factory=dict)  # may hold words from the user's files
    dropped: dict[str, Dropped] = field(default_factory=dict)  # by URL
    problems: list[Problem] = field(default_factory=list)

    @property
    def question(self) -> str:
        """In words that stand alone: a follow-up has its subject."""
        return self.analysis.standalone

    @property
    def language(self) -> str:
        return self.analysis.language

    @property
    def seconds_left(self) -> float:
        return max(0.0, self.deadline - time.monotonic())

    @property
    def is_overdue(self) -> bool:
        return time.monotonic() > self.deadline + self.grace

    def add_problem(self, problem: Problem) -> None:
        if problem not in self.problems:
            self.problems.append(problem)

    def corrected(self, text: str) -> str:
        return re.sub(r"\w+", lambda word: self.corrections.get(word[0], word[0]), text)

    def as_typed(self, text: str) -> str:
        own = _tokens(self.question)
        typed = {meant.casefold(): word for word, meant in self.corrections.items() if meant.casefold() not in own}
        return re.sub(r"\w+", lambda word: typed.get(word[0].casefold(), word[0]), text)

    def retrieved_for(self, text: str) -> Retrieved | None:
        return next((one for one in self.retrieved if _tokens(one.subquery.query.text) == _tokens(text)), None)

    def has_asked(self, text: str) -> bool:
        return any(_tokens(subquery.query.text) == _tokens(text) for subquery in self.asked)


def _tokens(text: str) -> list[str]:
    """C, C++ and C# are three things."""
    return re.findall(r"\w+[+#]*", text.casefold())
