"""What a run knows so far. The loop writes here; the steps only read, and add problems."""

import re
import time
from dataclasses import dataclass, field
from typing import Literal

from siftwell.records.documents import Document
from siftwell.records.report import Strategy
from siftwell.records.results import Dropped, Match, Problem, Query, Result

AspectKind = Literal["whole", "side", "part", "step", "topic"]
"""The question itself; one thing compared; a clause or given aspect; a link of a chain; a subject found in reading."""


@dataclass(frozen=True)
class Aspect:
    """Something that the asker needs, whether or not it has been found."""

    name: str  # a heading for the report
    query: str  # the same need, in words that stand alone
    kind: AspectKind = "part"
    private: bool = False  # worded from the user's files


@dataclass(frozen=True)
class Probe:
    """A query, and the name of the aspect that it aims at."""

    query: Query
    aspect: str | None = None


@dataclass(frozen=True)
class Page:
    document: Document
    result: Result
    round: int
    private: bool  # one of the user's own


@dataclass(frozen=True)
class Catch:
    """The passages that one probe brought up in the pages that were read, best first."""

    probe: Probe
    round: int
    matches: tuple[Match, ...]


@dataclass
class Notebook:
    question: str
    strategy: Strategy
    aspects: tuple[Aspect, ...]
    deadline: float  # for searching and reading, on the monotonic clock
    grace: float = 0.0  # seconds after it that are kept for judging
    round: int = 0
    pages: dict[str, Page] = field(default_factory=dict)  # by doc_id
    asked: list[Probe] = field(default_factory=list)
    catches: list[Catch] = field(default_factory=list)
    corrections: dict[str, str] = field(default_factory=dict)  # may hold words from the user's files
    dropped: dict[str, Dropped] = field(default_factory=dict)  # by URL
    problems: list[Problem] = field(default_factory=list)

    @property
    def language(self) -> str:
        return self.strategy.parsed.language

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

    def has_asked(self, text: str) -> bool:
        return any(_tokens(probe.query.text) == _tokens(text) for probe in self.asked)


def _tokens(text: str) -> list[str]:
    """C, C++ and C# are three things."""
    return re.findall(r"\w+[+#]*", text.casefold())
