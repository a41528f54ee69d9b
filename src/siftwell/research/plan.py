"""From a question to its strategy, its aspects and the first round's queries."""

import datetime as dt
import re
from collections.abc import Callable, Sequence
from typing import cast

from siftwell.records.report import Mode, Modifiers, Parsed, QualityFilters, Strategy
from siftwell.records.request import MAX_ASPECTS
from siftwell.records.results import Problem, Query, TargetType, TimeRange
from siftwell.research import lexicon
from siftwell.research.evidence import Aspect
from siftwell.research.names import is_identifier, proper_names
from siftwell.research.question import QueryAnalysis, subject_words, summary_subject
from siftwell.research.state import Subquery
from siftwell.research.steps import Plan
from siftwell.text.stopwords import STOPWORDS

# Other ways to put a broad question, by what it is after. They widen the search; they are not its aspects.
_ANGLES = {
    "en": {"compare": "{} comparison", "choose": "{} pros and cons", "do": "{} guide", "survey": "{} overview"},
    "it": {"compare": "{} confronto", "choose": "{} pro e contro", "do": "{} guida", "survey": "{} panoramica"},
    "ko": {"compare": "{} 비교", "choose": "{} 장단점", "do": "{} 방법", "survey": "{} 개요"},
    "zh": {"compare": "{} 比较", "choose": "{} 优缺点", "do": "{} 指南", "survey": "{} 概述"},
}
_MOST_TERMS, _MOST_ANGLES = 5, 3


class ExtractivePlanner:
    """Plans from the question's own parts. Reading adds the hops of a chain and the topics of a broad question."""

    def __init__(self, clock: Callable[[], dt.datetime]) -> None:
        self._clock = clock

    async def plan(self, analysis: QueryAnalysis, given_aspects: tuple[str, ...], mode: Mode) -> Plan:
        question, parsed = analysis.standalone, _parsed(analysis, mode)
        wanted = _given(given_aspects, analysis) or _own_aspects(analysis)
        aspects, left_out = wanted[:MAX_ASPECTS], ", ".join(aspect.name for aspect in wanted[MAX_ASPECTS:])
        angles = _angles(parsed, question) if parsed.broad and not analysis.is_summary else ()
        types = [kind for kind, cue in lexicon.SOURCE_TYPES.items() if cue.search(question)] or ["document"]
        strategy = Strategy(
            primary_terms=parsed.concepts[:_MOST_TERMS],
            secondary_angles=angles,
            aspects=tuple(aspect.name for aspect in aspects),
            quality_filters=_filters(analysis, parsed, self._clock().year),
            expected_types=tuple(cast(list[TargetType], types)),
            parsed=parsed,
        )
        names = tuple(name.text for name in proper_names(question))
        first = Query(
            question, names=names, browse=analysis.is_summary and not summary_subject(question, analysis.language)
        )
        subqueries = [Subquery(first, aspects[0].name if aspects[0].kind == "whole" else None)]
        subqueries += [
            Subquery(Query(aspect.query, names=(aspect.name,) if aspect.kind == "side" else ()), aspect.name)
            for aspect in aspects
            if aspect.kind != "whole"
        ]
        if len(subqueries) == 1:
            wordings = [analysis.text, f"{question} {analysis.details}".strip()]
            wordings += [*(_in_context(clause, analysis) for clause in analysis.clauses), *angles]
            subqueries += [Subquery(Query(text)) for text in wordings if text != question][:2]
        too_many = Problem("question", f"a run covers {MAX_ASPECTS} aspects; ask again for {left_out}")
        return Plan(strategy, aspects, tuple(subqueries), (too_many,) if left_out else ())


def side_aspects(analysis: QueryAnalysis, sides: Sequence[str]) -> tuple[Aspect, ...]:
    """Each side, with what the question asks of it."""
    rest = analysis.standalone
    for side in sorted(sides, key=len, reverse=True):
        rest = re.sub(re.escape(side), " ", rest, count=1, flags=re.IGNORECASE)
    context = subject_words(rest, analysis.language)[:6] if analysis.language not in ("zh", "ja") else []
    # In "red vs white wine", the last side's last word belongs to all.
    shared = sides[-1].split()[1:][-1:] if analysis.is_broad and " " not in sides[0] else []
    return tuple(
        Aspect(side, " ".join([side, *(word for word in shared if word not in side), *context]), "side")
        for side in sides
    )


def _own_aspects(analysis: QueryAnalysis) -> tuple[Aspect, ...]:
    if analysis.sides:
        return side_aspects(analysis, analysis.sides)
    if analysis.clauses and not analysis.is_broad:
        return tuple(
            Aspect(f"{clause[0].upper()}{clause[1:]}?", _in_context(clause, analysis)) for clause in analysis.clauses
        )
    return (Aspect(analysis.standalone, analysis.standalone, "whole"),)


def _given(names: tuple[str, ...], analysis: QueryAnalysis) -> tuple[Aspect, ...]:
    of = summary_subject if analysis.is_summary else subject_words
    subject = " ".join(of(analysis.standalone, analysis.language)[:8])
    return tuple(Aspect(name, f"{subject}: {name}" if subject else name) for name in dict.fromkeys(names))


def _in_context(clause: str, analysis: QueryAnalysis) -> str:
    """ "What does it cost" cannot be searched for without the subject that the question set before it."""
    own, first = subject_words(clause, analysis.language), analysis.clauses[0]
    stands_alone = not lexicon.ANAPHOR.search(clause) and len(own) > 2
    if clause == first or stands_alone:
        return f"{clause}?"
    subject = [name.text for name in proper_names(first)] or subject_words(first, analysis.language)[:6]
    return f"{' '.join(word for word in subject if word.lower() not in clause.lower())}: {clause}?".strip(" :")


def _parsed(analysis: QueryAnalysis, mode: Mode) -> Parsed:
    question, language = analysis.standalone, analysis.language
    temporal = tuple(dict.fromkeys(lexicon.TEMPORAL.findall(question)))
    qualitative = tuple(dict.fromkeys(word.lower() for word in lexicon.QUALITATIVE.findall(question)))
    spatial = tuple(place or near for place, near in lexicon.SPATIAL.findall(question))
    names = [*(name.text for name in proper_names(question)), *filter(is_identifier, subject_words(question, language))]
    rest = question
    for name in sorted(names, key=len, reverse=True):
        rest = rest.replace(name, "|")
    phrases = _phrases(lexicon.QUALITATIVE.sub("|", lexicon.TEMPORAL.sub("|", rest)), language)
    domain = (max(phrases, key=lambda phrase: len(phrase.split())),) if phrases else ()
    ranks = analysis.is_broad and bool(lexicon.RANKING.search(question))
    intentions = {
        "compare": bool(analysis.sides) or ranks,
        "rank": ranks,
        "choose": ranks or (bool(analysis.sides) and analysis.wants_account),
        "survey": mode == "briefing" and not (analysis.sides or ranks),
        "do": bool(lexicon.HOW_OR_WHY.search(question) and lexicon.FIRST_PERSON.search(question)),
        "look up": not analysis.wants_account,
        "verify": bool(analysis.polar),
    }
    return Parsed(
        language,
        tuple(dict.fromkeys((*names, *phrases, *temporal, *qualitative))),
        Modifiers(temporal, spatial, qualitative, domain),
        tuple(name for name, holds in intentions.items() if holds) or ("explain",),
        mode == "briefing",
    )


def _phrases(text: str, language: str) -> list[str]:
    """Runs of words between function words and punctuation."""
    if language == "zh":
        text = re.sub("|".join(sorted(STOPWORDS["zh"], key=lambda word: (-len(word), word))), "|", text)
    marked = [word if subject_words(word, language) else "|" for word in re.findall(r"\w[\w'’+#-]*|[^\w\s]", text)]
    return [phrase.strip() for phrase in " ".join(marked).split("|") if phrase.strip()]


def _filters(analysis: QueryAnalysis, parsed: Parsed, year: int) -> QualityFilters:
    # Another year is the subject of a question, not a wish for fresh pages. So is "today" in a how-to.
    is_task = bool(lexicon.HOW_OR_WHY.search(analysis.text))
    cues = parsed.modifiers.temporal
    recent = " ".join(cue for cue in cues if (0 <= int(cue) - year <= 1 if cue.isdigit() else not is_task))
    time_range = next((name for name, cue in lexicon.TIME_RANGES.items() if cue.search(recent)), None)
    timeless = not recent and "rank" not in parsed.intentions
    authority = 0.75 if lexicon.HIGH_STAKES.search(analysis.text) else 0.5
    return QualityFilters(cast(TimeRange | None, time_range), timeless, authority)


def _angles(parsed: Parsed, question: str) -> tuple[str, ...]:
    forms, subject = _ANGLES.get(parsed.language, {}), " ".join(subject_words(question, parsed.language)[:8])
    wanted = dict.fromkeys((*parsed.intentions, "survey", "do"))
    return tuple(forms[intention].format(subject) for intention in wanted if intention in forms)[:_MOST_ANGLES]
