"""Plans from the question's own parts. Reading adds the steps of a chain and the topics of a broad question."""

import datetime as dt
import re
from collections.abc import Callable

from siftwell.records.report import QualityFilters, Strategy
from siftwell.records.request import MAX_ASPECTS
from siftwell.records.results import Problem, Query, TargetType, TimeRange
from siftwell.research.embedded import cues
from siftwell.research.embedded.names import proper_names
from siftwell.research.embedded.parsing import Shape, shape_of, subject_words
from siftwell.research.embedded.parts import is_parallel
from siftwell.research.notebook import Aspect, Probe
from siftwell.research.steps import Plan

_TYPE_CUES: dict[TargetType, re.Pattern[str]] = {
    "paper": cues.PAPERS,
    "news": cues.NEWS,
    "code": cues.CODE,
    "discussion": cues.DISCUSSION,
}
# Other ways to put a broad question, by what it is after. They widen the search; they are not its aspects.
_ANGLES = {
    "en": {"compare": "{} comparison", "choose": "{} pros and cons", "do": "{} guide", "survey": "{} overview"},
    "it": {"compare": "{} confronto", "choose": "{} pro e contro", "do": "{} guida", "survey": "{} panoramica"},
    "ko": {"compare": "{} 비교", "choose": "{} 장단점", "do": "{} 방법", "survey": "{} 개요"},
    "zh": {"compare": "{} 比较", "choose": "{} 优缺点", "do": "{} 指南", "survey": "{} 概述"},
}
_MOST_TERMS, _MOST_ANGLES = 5, 3


class EmbeddedPlanner:
    def __init__(self, clock: Callable[[], dt.datetime]) -> None:
        self._clock = clock

    async def plan(self, question: str, given_aspects: tuple[str, ...]) -> Plan:
        shape = shape_of(question)
        parsed = shape.parsed
        wanted = _given(given_aspects, question, shape) or own_aspects(question, shape)
        aspects, left_out = wanted[:MAX_ASPECTS], ", ".join(aspect.name for aspect in wanted[MAX_ASPECTS:])
        terms = parsed.concepts[:_MOST_TERMS]
        angles = _angles(shape, " ".join(subject_words(question, parsed.language)[:8])) if parsed.broad else ()
        strategy = Strategy(
            primary_terms=terms,
            secondary_angles=angles,
            aspects=tuple(aspect.name for aspect in aspects),
            quality_filters=self._filters(question, shape),
            expected_types=tuple(kind for kind, cue in _TYPE_CUES.items() if cue.search(question)) or ("document",),
            parsed=parsed,
        )
        probes = [Probe(Query(question, names=shape.names), aspects[0].name if aspects[0].kind == "whole" else None)]
        for aspect in aspects:
            if aspect.kind != "whole":
                names = (aspect.name,) if aspect.kind == "side" else ()
                probes.append(Probe(Query(aspect.query, names=names), aspect.name))
        if len(probes) == 1:
            probes += [Probe(Query(text)) for text in (*_keywords(shape, terms), *angles)][:2]
        too_many = Problem("question", f"a run covers {MAX_ASPECTS} aspects; ask again for {left_out}")
        return Plan(strategy, aspects, tuple(probes), (too_many,) if left_out else ())

    def _filters(self, question: str, shape: Shape) -> QualityFilters:
        year = self._clock().year
        # Another year is the subject of a question, not a wish for fresh pages. So is "today" in a how-to.
        is_task = bool(cues.HOW_TO.search(question))
        recent = " ".join(
            cue
            for cue in shape.parsed.modifiers.temporal
            if (0 <= int(cue) - year <= 1 if cue.isdigit() else not is_task)
        )
        time_range: TimeRange | None = "year" if recent else None
        if cues.TODAY.search(recent):
            time_range = "day"
        elif cues.THIS_WEEK.search(recent):
            time_range = "week"
        elif cues.THIS_MONTH.search(recent):
            time_range = "month"
        if not re.search(r"\d|today|week|month|year|latest|newest|recent|news|[^\x00-\x7f]|oggi|anno|notizie", recent):
            time_range = None  # "current" is too common a word to shut out older pages for
        timeless = not recent and "rank" not in shape.parsed.intentions
        return QualityFilters(time_range, timeless, 0.75 if cues.HIGH_STAKES.search(question) else 0.5)


def own_aspects(question: str, shape: Shape) -> tuple[Aspect, ...]:
    language = shape.parsed.language
    if shape.sides:
        rest = question
        for side in sorted(shape.sides, key=len, reverse=True):
            rest = rest.replace(side, " ")
        context = " ".join(subject_words(rest, language)[:6]) if language not in ("zh", "ja") else ""
        # In "red vs white wine", the last side's last word may belong to all.
        shared = (
            shape.sides[-1].split()[-1]
            if shape.parsed.broad and " " in shape.sides[-1] and " " not in shape.sides[0]
            else ""
        )
        queries = (f"{side} {shared * (shared not in side)} {context}" for side in shape.sides)
        return tuple(
            Aspect(side, " ".join(query.split()), "side") for side, query in zip(shape.sides, queries, strict=True)
        )
    if shape.clauses:
        return tuple(
            Aspect(f"{clause[0].upper()}{clause[1:]}?", _in_context(clause, question, shape))
            for clause in shape.clauses
        )
    return (Aspect(question, question, "whole"),)


def _given(names: tuple[str, ...], question: str, shape: Shape) -> tuple[Aspect, ...]:
    subject = " ".join(subject_words(question, shape.parsed.language)[:8])
    return tuple(Aspect(name, f"{subject}: {name}" if subject else name) for name in dict.fromkeys(names))


def _in_context(clause: str, question: str, shape: Shape) -> str:
    """ "What does it cost" cannot be searched for without the subject that the question set before it."""
    language = shape.parsed.language
    first = shape.clauses[0]
    if not shape.parsed.broad and (proper_names(clause) or (shape.factual and is_parallel(clause, first, language))):
        return f"{clause}?"
    opening = question[: question.find(first) + len(first)]
    subject = shape.names[:2] if shape.names and not shape.parsed.broad else subject_words(opening, language)[:6]
    lacking = [word for word in subject if word.lower() not in clause.lower()]
    # Documents weigh a thing under these words, whichever the asker chose.
    usual = " advantages" * bool(cues.BENEFITS.search(clause)) + " disadvantages" * bool(cues.DRAWBACKS.search(clause))
    return f"{' '.join(lacking)}{usual}: {clause}?".strip(" :")


def _keywords(shape: Shape, terms: tuple[str, ...]) -> list[str]:
    """Engines do poorly on a long, chatty question, and well on its terms."""
    return [" ".join(terms)] if not shape.factual and len(terms) > 1 else []


def _angles(shape: Shape, subject: str) -> tuple[str, ...]:
    forms = _ANGLES.get(shape.parsed.language, {})
    wanted = dict.fromkeys((*shape.parsed.intentions, "survey", "do"))
    return tuple(forms[intention].format(subject) for intention in wanted if intention in forms)[:_MOST_ANGLES]
