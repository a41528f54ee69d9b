"""What a run knows so far. The loop and its retriever write here; the steps only read, and add problems."""

import datetime as dt
import re
import time
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from siftwell.models.registry import Models
from siftwell.ranking.keywords import TermCounts
from siftwell.ranking.ranker import Ranker
from siftwell.records.documents import Document
from siftwell.records.report import Mode, Strategy
from siftwell.records.results import Dropped, Match, Problem, Query, Result
from siftwell.research.evidence import Aspect, Hop
from siftwell.research.question import QueryAnalysis


@dataclass(frozen=True)
class Subquery:
    query: Query
    aspect: str | None = None  # the name of the aspect that it aims at
    hops: tuple[Hop, ...] = ()  # the mentions that it follows up, the likeliest first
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

    @property
    def is_indexed(self) -> bool:
        """A library's pages are all searched at once. Any other had to be found and fetched."""
        return any(hit.doc_id for hit in self.result.hits)


@dataclass(frozen=True)
class Retrieved:
    """The passages that one subquery brought up in the pages that were read, best first."""

    subquery: Subquery
    round: int
    matches: tuple[Match, ...]


@dataclass
class RunState:
    analysis: QueryAnalysis
    strategy: Strategy
    aspects: tuple[Aspect, ...]  # as planned
    mode: Mode
    models: Models
    today: dt.date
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

    @cached_property
    def ranker(self) -> Ranker:
        return Ranker(self.models, self.add_problem)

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
        return next(
            (retrieved for retrieved in self.retrieved if _tokens(retrieved.subquery.query.text) == _tokens(text)), None
        )

    def has_asked(self, text: str) -> bool:
        return any(_tokens(subquery.query.text) == _tokens(text) for subquery in self.asked)


def _tokens(text: str) -> list[str]:
    """C, C++ and C# are three things."""
    return re.findall(r"\w+[+#]*", text.casefold())
