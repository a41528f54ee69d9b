"""The model's strategy, laid over the extractive planner's reading of the question."""

from dataclasses import replace
from typing import Literal

from pydantic import BaseModel

from siftwell.assisted.assistant import Assistant, at_most, bears_on, phrase
from siftwell.llm.prompts import Prompt
from siftwell.records.report import Mode, QualityFilters, Strategy
from siftwell.records.results import Problem, Query, TargetType
from siftwell.research.evidence import Aspect
from siftwell.research.question import QueryAnalysis
from siftwell.research.state import Subquery
from siftwell.research.steps import Plan, Planner

_MOST_TERMS, _MOST_ANGLES, _MOST_ASPECTS = 5, 3, 6
_INSTRUCTIONS = """You plan the research for a question. Do not answer it. Write in the question's language.
primary_terms: 3 to 5 search terms.
secondary_angles: 2 or 3 other ways to search for it.
aspects: what the asker needs to know, each with a short name and a search query that stands alone. A broad question \
has 4 to 6. A question with one answer has one, or one for each step of its chain.
recent: "any", unless the question asks for material from the last day, week, month or year.
high_stakes: true for health, law, money and safety.
expected_types: the kinds of page that hold the answer."""


class _Aspect(BaseModel):
    name: str
    query: str


class _Strategy(BaseModel):
    primary_terms: list[str] = at_most(_MOST_TERMS)
    secondary_angles: list[str] = at_most(_MOST_ANGLES)
    aspects: list[_Aspect] = at_most(_MOST_ASPECTS)
    recent: Literal["any", "day", "week", "month", "year"] = "any"
    high_stakes: bool = False
    expected_types: list[TargetType] = at_most(3)


class AssistedPlanner:
    def __init__(self, assistant: Assistant, extractive: Planner, queries_per_round: int) -> None:
        self._assistant = assistant
        self._extractive = extractive
        self._queries = queries_per_round

    async def plan(self, analysis: QueryAnalysis, given_aspects: tuple[str, ...], mode: Mode) -> Plan:
        question = analysis.standalone
        plan = await self._extractive.plan(analysis, given_aspects, mode)
        problems: list[Problem] = [*plan.problems]
        prompt = Prompt(_INSTRUCTIONS, {"question": question}, reply_tokens=600)
        seconds = self._assistant.model.time_budget / 3  # a slow model must leave time to search
        answer = await self._assistant.ask("plan", prompt, _Strategy, problems.append, seconds)
        self._assistant.model.raise_if_misconfigured()
        if answer and (merged := self._merged(question, plan, answer.reply, bool(given_aspects))):
            return merged
        if answer:
            problems.append(self._assistant.failed("plan", "the model's plan had nothing to do with the question"))
        return replace(plan, problems=tuple(problems))

    def _merged(self, question: str, plan: Plan, reply: _Strategy, aspects_given: bool) -> Plan | None:
        language = plan.strategy.parsed.language
        terms = tuple(dict.fromkeys(filter(None, map(phrase, reply.primary_terms))))[:_MOST_TERMS]
        if not bears_on(" ".join(terms), question, language):
            return None
        subject = " ".join((question, *terms))
        angles = tuple(angle for angle in map(phrase, reply.secondary_angles) if bears_on(angle, subject, language))
        proposed = {
            name: Aspect(name, query)
            for aspect in reply.aspects
            if (name := phrase(aspect.name)) and bears_on(query := phrase(aspect.query), subject, language)
        }
        # One aspect is the question itself, which the extractive judge can follow along a chain.
        keep = aspects_given or len(proposed) < 2
        aspects = plan.aspects if keep else tuple(proposed.values())[:_MOST_ASPECTS]
        subqueries = [subquery for subquery in plan.subqueries if subquery.aspect or subquery.query.text == question]
        if not keep:
            subqueries = [
                replace(plan.subqueries[0], aspect=None),
                *(Subquery(Query(aspect.query), aspect.name) for aspect in aspects),
            ]
        further = [Subquery(Query(text)) for text in (" ".join(terms), *angles)]
        strategy = Strategy(
            primary_terms=terms,
            secondary_angles=angles[:_MOST_ANGLES],
            aspects=tuple(aspect.name for aspect in aspects),
            quality_filters=_filters(plan.strategy, reply),
            expected_types=tuple(dict.fromkeys(reply.expected_types)) or plan.strategy.expected_types,
            parsed=plan.strategy.parsed,
        )
        return Plan(
            strategy, aspects, (*subqueries, *further[: max(1, self._queries - len(subqueries))]), plan.problems
        )


def _filters(extractive: Strategy, reply: _Strategy) -> QualityFilters:
    filters = extractive.quality_filters
    if reply.high_stakes:
        filters = replace(filters, authority_weight=max(filters.authority_weight, 0.75))
    # A time range shuts pages out, so the model may set one only where the question speaks of time.
    if reply.recent != "any" and not filters.timeless:
        filters = replace(filters, time_range=filters.time_range or reply.recent)
    return filters
