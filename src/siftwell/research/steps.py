"""The four steps that take judgement. Each has an embedded form, and one that asks a language model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

from siftwell.records.documents import Passage
from siftwell.records.report import JudgedSource, ModelUse, Section, Statement, Strategy
from siftwell.records.results import Problem
from siftwell.research.notebook import Aspect, Notebook, Probe

COVERS = 0.5
"""A passage covers an aspect from this support upward."""


@dataclass(frozen=True)
class Plan:
    strategy: Strategy
    aspects: tuple[Aspect, ...]
    probes: tuple[Probe, ...]  # for round one
    problems: tuple[Problem, ...] = ()


@dataclass(frozen=True)
class JudgedPage:
    doc_id: str
    addresses: float  # 0 to 1: how well it addresses the question, or the aspect or step that it serves
    supports: Mapping[str, float]  # 0 to 1 for each aspect, by name: how well a quotable passage settles it
    passages: tuple[Passage, ...]  # best first
    reason: str


@dataclass(frozen=True)
class Judgement:
    aspects: tuple[Aspect, ...]  # as they now stand: reading reveals steps and topics
    pages: tuple[JudgedPage, ...]  # all that are judged so far, best first
    notes: tuple[str, ...] = ()  # what the reader should know about it


@dataclass(frozen=True)
class Draft:
    answer: tuple[Statement, ...] = ()
    sections: tuple[Section, ...] = ()
    rivals: tuple[Statement, ...] = ()  # other sources' words on the same points, searched for disagreements


class Planner(Protocol):
    async def plan(self, question: str, given_aspects: tuple[str, ...]) -> Plan: ...


class Judge(Protocol):
    async def judge(self, notebook: Notebook) -> Judgement: ...


class Refiner(Protocol):
    async def refine(self, notebook: Notebook, judgement: Judgement, missing: tuple[Aspect, ...]) -> tuple[Probe, ...]:
        """The next round's queries. The loop drops those asked before, and gives each the strategy's filters."""


class Writer(Protocol):
    async def write(self, notebook: Notebook, judgement: Judgement, sources: Mapping[str, JudgedSource]) -> Draft:
        """Called only if an aspect is covered. `sources` gives each page's number and relevance, by doc_id."""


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
