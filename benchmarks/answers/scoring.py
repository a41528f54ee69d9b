"""Scores reports against what a question says of its right answer. docs/measurements.md explains the figures.

A question may have `answers` (any of these texts), `points` (patterns), a `reference` (most of whose words are wanted),
`documents` with perhaps `pages`, `yes_no`, or the `kind` "absent". `relevant` holds graded documents.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from statistics import fmean

from siftwell.records.report import Report

SCREEN, BRIEFING = 1500, 2500  # bytes


def screen_of(report: Report, size: int) -> str:
    if report.status == "not_found":
        return ""
    texts = dict.fromkeys(" ".join(statement.text.split()) for statement in report.statements)
    return " ".join(texts).encode()[:size].decode(errors="ignore")


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.replace(",", "").lower()))


def _share_shown(question: dict, text: str) -> float | None:
    if points := question.get("points"):
        return fmean(bool(re.search(point["match"], text, re.IGNORECASE)) for point in points)
    if wanted := _words(question.get("reference", "")):
        return float(len(wanted & _words(text)) / len(wanted) >= 0.75)
    answers = {" ".join(answer.lower().split()) for answer in question.get("answers", ())} - {"yes", "no"}
    if answers and not any(answer in question["text"].lower() for answer in answers):
        return float(any(answer in text.lower() for answer in answers))
    return None


def _right_places(question: dict, report: Report) -> list[bool]:
    paths = {source.source_id: f"/{source.doc_id}" for source in report.sources}
    endings = tuple(f"/{name}" for name in question["documents"])
    return [
        paths[citation.source_id].endswith(endings) and citation.page in question.get("pages", [citation.page])
        for statement in report.statements
        for citation in statement.citations
    ]


def _gain(grades: Iterable[int]) -> float:
    return sum(grade / math.log2(place) for place, grade in zip(range(2, 12), grades, strict=False))


def measures(question: dict, report: Report) -> Iterator[tuple[str, float]]:
    kind, right = question.get("kind"), None
    yield "declined_absent" if kind == "absent" else "declined_present", report.status == "not_found"
    if kind == "broad":
        yield "points", _share_shown(question, screen_of(report, BRIEFING))
    elif (right := _share_shown(question, screen_of(report, SCREEN))) is not None:
        yield "shown", right
    if "documents" in question:
        places = _right_places(question, report)
        yield from (("first_source", any(places[:1])), ("found", any(places)))
        right = any(places[:1]) if right is None else right
    if grades := question.get("relevant"):
        order = [source.doc_id for source in report.sources]
        yield "recall@5", len(grades.keys() & order[:5]) / len(grades)
        yield "ndcg@10", _gain(grades.get(doc_id, 0) for doc_id in order) / _gain(sorted(grades.values())[::-1])
    if kind == "absent":
        yield "unsure_absent", report.confidence == "low"
    is_scored = kind == "absent" or right is not None
    for name, levels in (("sure", {"high"}), ("fair", {"high", "medium"})) if is_scored else ():
        if kind != "absent":
            yield f"{name}_share", report.confidence in levels
        if report.confidence in levels:
            yield f"{name}_right", 0.0 if kind == "absent" else right
    short = report.short_answer
    if "yes_no" in question:
        yield "yes_no", bool(short) and short.kind == question["yes_no"]
        yield "yes_no_wrong", bool(short) and short.kind not in (question["yes_no"], "value")
    if short and short.kind == "value" and (kind == "absent" or question.get("answers")):
        said, golds = _words(short.text), map(_words, question.get("answers", ()))
        yield "value_right", any(said <= gold or gold <= said for gold in golds)


def score(asked: Iterable[tuple[dict, Report]]) -> dict[str, tuple[float, int]]:
    """Each figure's mean, and the number of questions that it is taken over."""
    values = defaultdict(list)
    for question, report in asked:
        for name, value in measures(question, report):
            values[name].append(float(value))
    return {name: (fmean(found), len(found)) for name, found in sorted(values.items())}
