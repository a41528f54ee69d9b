"""A report's states and figures, in plain words."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

from siftwell.records.report import (
    CellStatus,
    Citation,
    JudgedSource,
    ModelUse,
    Place,
    Quality,
    Report,
    Statement,
    StopReason,
)
from siftwell.records.results import Failure, Problem
from siftwell.text.safe import one_line

Tone = Literal["high", "medium", "low", "none", "stopped", "failed", "plain"]
"""A confidence; or nothing was found, the run was stopped or failed first, or it has no confidence."""

Standing = Literal["confirmed", "inference", "gap", "unconfirmed", "contradicted", "unchecked"]
"""How a sentence that a language model wrote is shown."""

_STOPS: dict[StopReason, str] = {
    "target_reached": "coverage reached its target",
    "criteria_met": "the strict stop rule was met",
    "all_asked": "every document was asked",
    "max_rounds": "the limit on rounds was reached",
    "time_budget": "the time budget ran out",
    "exhausted": "there was nothing new to search for or read",
    "interrupted": "the run was interrupted",
    "sources_failed": "every source, or every page that they listed, failed",
    "failed": "an error ended the run",
    "handed_in": "an agent handed its answer in",
    "computed": "a query went through all the rows",
    "needs_query": "the question takes a model or a query",
}
CELL_STATES: dict[CellStatus, str] = {
    "found": "found",
    "unsure": "unsure",
    "not_stated": "not stated",
    "unread": "not read",
}
_REMARKS: dict[Standing, str] = {
    "confirmed": "",  # the usual case, which the line about the check counts
    "inference": "inference",
    "gap": "not in the sources",
    "unconfirmed": "not confirmed",
    "contradicted": "The sources contradict this",
    "unchecked": "not checked",
}
_FATES = {"kept": "confirmed", "repaired": "confirmed once mended", "gaps": "on gaps", "unconfirmed": "not confirmed"}
WITH_A_MODEL = "A language model would search further and write a checked answer. Connect one with `siftwell setup`."
_FAILURES = tuple(f"{failure.replace('_', ' ')}: " for failure in get_args(Failure))
_WORDS_NAMED = 5
_LONG_SENTENCE = 120
_FEW_PROBLEMS = 5
_MOST_CAUSES = 8
_PLACES_A_CAUSE = 2


@dataclass(frozen=True)
class Headline:
    """What the reader must know before the answer."""

    tone: Tone
    label: str
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.label}. {self.detail}" if self.detail else self.label


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def headline(report: Report) -> Headline:
    """With a language model's failure, or what one would add."""
    shown = _outcome(report)
    if report.llm and (failures := model_failures(report)):
        again = f"Try again with `siftwell resume {report.run_id}`."
        failed = f"The model {one_line(report.llm.model)} failed: {one_line(failures[-1].cause).rstrip('.')}."
        return replace(shown, detail=" ".join(filter(None, (failed, shown.detail, again))))
    if shown.tone == "low" and not report.llm:
        return replace(shown, detail=f"{shown.detail} {WITH_A_MODEL}")
    return shown


def model_failures(report: Report) -> list[Problem]:
    """Their place is the model's name, with the step in brackets."""
    name = report.llm and report.llm.model
    return [problem for problem in report.problems if problem.where.partition(" (")[0] == name]


def source_failures(report: Report) -> list[Problem]:
    """A source's problem may also be a mere warning, which does not begin with a kind of failure."""
    failures = (problem for problem in report.problems if problem.cause.startswith(_FAILURES))
    pages = (problem for problem in report.problems if "://" in problem.where)
    others = {*model_failures(report), *(page for page in pages if page.cause.startswith("timed out"))}
    return [problem for problem in failures if problem not in others]


def _outcome(report: Report) -> Headline:
    if report.status == "not_found":
        return _no_answer(report)
    written = any(statement.verdict for statement in report.answer)
    details = [extent(report)] if report.covered else []
    if report.confidence == "low":
        doubt = "Check this answer against its sources."
        details.append(
            doubt if written or report.covered else "No clear answer was found: these are the closest passages."
        )
    if report.not_found:
        details.append(_nothing_on(report.not_found))
    elif report.status == "partial" and report.missing_aspects and report.confidence in ("high", "medium"):
        details.append("Part of the question is not answered.")
    if report.stop_reason in ("interrupted", "time_budget"):
        details.append(f"This is the best that was found before {_STOPS[report.stop_reason]}.")
    if report.stop_reason == "failed":
        details.append(f"This is the best that was found before the run failed. {_cause_of_failure(report)}".strip())
    if report.confidence:
        return Headline(report.confidence, f"{report.confidence.capitalize()} confidence", " ".join(details))
    return Headline("plain", "Partial answer" if report.status == "partial" else "Answered", " ".join(details))


def extent(report: Report) -> str:
    parts = [f"{part.seen:,} of {counted(part.total, part.unit)}" for part in report.covered]
    is_whole = all(part.seen >= part.total for part in report.covered)
    return f"It covers {'only ' * (not is_whole)}{' and '.join(parts)}." if parts else ""


def _no_answer(report: Report) -> Headline:
    if report.stop_reason == "needs_query":
        return Headline("stopped", "This needs a model or SQL", one_line("".join(report.notes[:1])))
    if report.stop_reason == "failed":
        return Headline("failed", "The run failed", _cause_of_failure(report))
    if report.stop_reason == "sources_failed":
        return Headline("failed", "The search failed", "Not one page could be read. The causes are listed below.")
    if report.stop_reason in ("interrupted", "time_budget"):
        return Headline("stopped", "Stopped early", f"No answer was found before {_STOPS[report.stop_reason]}.")
    if failed := list(dict.fromkeys(one_line(problem.where) for problem in source_failures(report))):
        unasked = f"{some_of(failed, _WORDS_NAMED)} could not be searched"
        return Headline("stopped", "Search incomplete", f"No answer was found, but {unasked}.")
    unnamed = "No answer was found in the sources that were searched."
    detail = _nothing_on(report.not_found) if report.not_found else unnamed
    return Headline("none", "Not found", f"{detail} {extent(report)}".strip())


def _cause_of_failure(report: Report) -> str:
    cause = one_line(report.problems[-1].cause) if report.problems else ""
    return cause if cause.endswith(".") or not cause else f"{cause}."


def _nothing_on(words: Sequence[str]) -> str:
    return f"Nothing was found on {some_of([f'“{one_line(word)}”' for word in words], _WORDS_NAMED)}."


def standing(statement: Statement) -> Standing | None:
    """None for a quote, and for a heading or a table's header, which claim nothing."""
    if statement.basis == "gap":
        return "gap"
    match statement.verdict:
        case "supported":
            return "inference" if statement.basis == "derived" else "confirmed"
        case "partial" if statement.basis == "derived":
            return "inference"
        case "partial" | "unsupported":
            return "unconfirmed"
        case "contradicted":
            return "contradicted"
        case "unchecked" if statement.basis or statement.citations:
            return "unchecked"
    return None


def remark(statement: Statement) -> str:
    shown = standing(statement)
    names_something = any(
        mark in (statement.doubt or "") for mark in '"`='
    )  # the others only say "not confirmed" again
    doubt = f": {statement.doubt}" if names_something and shown == "unconfirmed" else ""
    return "; ".join(filter(None, [_REMARKS[shown] + doubt if shown else "", agreement(statement.confirmed_by)]))


def agreement(sources: int) -> str:
    return f"confirmed by {sources} sources" if sources > 1 else ""


def position(first: Citation | Place, last: Citation | Place) -> str:
    """The pages as they are printed, or else the line; or the rows that a query took in."""
    if isinstance(first, Citation) and first.computed:
        return f"{first.computed.rows:,} of {counted(first.computed.total, 'row')}"
    if not first.page:
        return f"line {first.line}" if first.line else ""
    if (last.page or 0) <= first.page:
        return f"p. {first.page_label} (PDF page {first.page})" if first.page_label else f"p. {first.page}"
    pages = f"{first.page}–{last.page}"
    if first.page_label and last.page_label:
        return f"pp. {first.page_label}–{last.page_label} (PDF pages {pages})"
    return f"pp. {pages}"


def ocr(citations: Iterable[Citation]) -> str:
    return "read by OCR" if any(citation.ocr for citation in citations) else ""


def how_read(source: JudgedSource) -> str:
    """Empty for a file or page that was read in the plain way."""
    if source.via == "archive":
        return f"archived copy of {source.archived_on}" if source.archived_on else "archived copy"
    if source.via == "source" and source.work and source.url.startswith("http"):
        return "abstract only"
    return {
        "browser": "read in a browser",
        "snippet": "search snippet only",
        "source": "text supplied by the search source",
    }.get(source.via, "")


def quality(measured: Quality) -> str:
    parts = ", ".join(f"{name} {value:.0f}" for name, value in measured.parts.items())
    return f"{measured.score:.1f} of 100, {measured.band}" + (f" ({parts})" if parts else "")


def effort(report: Report) -> str:
    if not report.rounds:
        return "no round was finished"
    queries = sum(len(finished.queries) for finished in report.rounds)
    return (
        f"{queries} {'query' if queries == 1 else 'queries'} in {counted(len(report.rounds), 'round')}, "
        f"{report.rounds[-1].seconds:.1f} s; {counted(len(report.sources), 'source')} judged"
        + (f", {len(report.dropped)} dropped" if report.dropped else "")
    )


def why_stopped(report: Report) -> str:
    return _STOPS[report.stop_reason]


def model_use(use: ModelUse) -> str:
    model = f"{use.model} as an agent" if use.mode == "agent" else use.model
    return f"{model}, {counted(use.calls, 'call')}, {use.input_tokens:,} tokens in and {use.output_tokens:,} out"


def checks(use: ModelUse) -> str:
    fates = ", ".join(f"{count} {_FATES.get(fate, fate)}" for fate, count in use.sentences.items() if count)
    by = f", by {use.checked_by}" if use.checked_by else ""
    return f"the model's sentences{by}: {fates}" if fates else ""


def problem_lines(problems: Sequence[Problem]) -> list[str]:
    """One line a problem, or one a cause when there are many."""
    distinct = _without_repeats(list(dict.fromkeys(problems)))
    if len(distinct) <= _FEW_PROBLEMS:
        return [f"{problem.where}: {problem.cause}" for problem in distinct]
    places: dict[str, list[str]] = {}
    for problem in distinct:
        places.setdefault(problem.cause, []).append(problem.where)
    lines = [f"{some_of(where, _PLACES_A_CAUSE)}: {cause}" for cause, where in list(places.items())[:_MOST_CAUSES]]
    if left := sum(len(where) for where in list(places.values())[_MOST_CAUSES:]):
        lines.append(f"and {left:,} more, which the JSON format lists")
    return lines


def _without_repeats(problems: Sequence[Problem]) -> list[Problem]:
    """A long sentence that differing problems share, such as one remedy for them all, is said by the first alone."""
    said: set[str] = set()
    shortened: dict[str, str] = {}
    for cause in dict.fromkeys(problem.cause for problem in problems):
        sentences = re.split(r"(?<=\.) (?=[A-Z])", cause)
        shortened[cause] = " ".join(sentence for sentence in sentences if sentence not in said) or cause
        said.update(sentence for sentence in sentences if len(sentence) > _LONG_SENTENCE)
    return [Problem(problem.where, shortened[problem.cause]) for problem in problems]


def some_of(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
