"""The four steps that take judgement. Each has an extractive form, and one that asks a language model."""

from collections.abc import Callable, Coroutine, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from siftwell.records.documents import Passage
from siftwell.records.report import (
    Confidence,
    Covered,
    Disagreement,
    JudgedSource,
    Mode,
    ModelUse,
    Place,
    Section,
    ShortAnswer,
    Statement,
    Strategy,
)
from siftwell.records.results import Problem
from siftwell.research.evidence import Aspect, Finding
from siftwell.research.question import QueryAnalysis
from siftwell.research.state import RunState, Subquery

COVERS = 0.5
"""A passage covers an aspect from this support upward."""


@dataclass(frozen=True)
class Plan:
    strategy: Strategy
    aspects: tuple[Aspect, ...]
    subqueries: tuple[Subquery, ...]  # for round one
    problems: tuple[Problem, ...] = ()


@dataclass(frozen=True)
class JudgedPage:
    doc_id: str
    addresses: float  # 0 to 1: how well it addresses the question, or the aspect or hop that it serves
    supports: Mapping[str, float]  # 0 to 1 for each aspect, by name: how well a quotable passage settles it
    passages: tuple[Passage, ...]  # best first
    reason: str


@dataclass(frozen=True)
class Judgement:
    aspects: tuple[Aspect, ...]  # as they now stand: reading reveals sides, hops and topics
    pages: tuple[JudgedPage, ...]  # all that are judged so far, best first
    notes: tuple[str, ...] = ()  # what the reader should know about it
    whole: Finding | None = None  # the extractive judge's, for the question itself
    findings: tuple[Finding, ...] = ()  # and for each of its other aspects


@dataclass(frozen=True)
class Draft:
    """With no statements, the question is declined."""

    answer: tuple[Statement, ...] = ()
    sections: tuple[Section, ...] = ()
    confidence: Confidence = "low"
    short_answer: ShortAnswer | None = None
    see_also: tuple[Place, ...] = ()
    not_found: tuple[str, ...] = ()
    disagreements: tuple[Disagreement, ...] = ()
    rivals: tuple[Statement, ...] = ()  # other sources' words on the same point, which may confirm a statement
    notes: tuple[str, ...] = ()
    covered: tuple[Covered, ...] = ()
    mode: Mode | None = None  # where the writer chose it

    @property
    def statements(self) -> tuple[Statement, ...]:
        return self.answer + tuple(statement for section in self.sections for statement in section.statements)


class Planner(Protocol):
    async def plan(self, analysis: QueryAnalysis, given_aspects: tuple[str, ...], mode: Mode) -> Plan: ...


class Judge(Protocol):
    async def judge(self, state: RunState) -> Judgement: ...


class Refiner(Protocol):
    async def refine(self, state: RunState, judgement: Judgement, missing: tuple[Aspect, ...]) -> tuple[Subquery, ...]:
        """The next round's queries. The loop drops those asked before, and gives each the strategy's filters."""


class Writer(Protocol):
    async def write(self, state: RunState, judgement: Judgement, sources: Mapping[str, JudgedSource]) -> Draft:
        """`sources` gives each page's number and relevance, by doc_id. An irrelevant one is never cited."""


def no_model_use() -> ModelUse | None:
    return None


@dataclass(frozen=True)
class Steps:
    """The steps of one run."""

    planner: Planner
    judge: Judge
    refiner: Refiner
    writer: Writer  # writes the final report
    quoter: Writer  # writes the report that is saved after each round, and after Ctrl-C, so it must be quick
    model_use: Callable[[], ModelUse | None] = no_model_use
    # After the last round, a model drafts the report. What was confirmed of it then decides the coverage.
    review: Callable[[RunState, Judgement], Coroutine[Any, Any, Judgement]] | None = None
    refiner_decides: bool = False  # an agent says itself when it has read enough; the limits still hold
