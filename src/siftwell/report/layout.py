"""What every format shows, in order. The text is free of control characters; each format escapes its own markup."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal

from siftwell.records.report import Citation, Disagreement, Report, Statement
from siftwell.report import wording
from siftwell.report.blocks import Annotated, Mark, Node, Span, Spans, citation_spans, nodes_of
from siftwell.report.references import Numbering, Pointer, Reference, label_of, pointer_to
from siftwell.report.tabulation import table_node, with_the_cell_marked
from siftwell.text.safe import one_line

# A heading that opens with a setting, a function or an option: `max_connections (integer)`, `os.stat(path)`, `--force`.
_TERM = re.compile(r"[\w.]*[^\W_]_[\w.]+|[\w.]+(?=\()|(?:-\w,? )?--\w[\w-]*")
_QUERIES_NAMED = 4


@dataclass(frozen=True)
class Origin:
    """Where an excerpt comes from."""

    label: str  # the title, the section, and the page or line
    details: str  # its date, how it was read, and how many sources agree
    marks: tuple[Mark, ...]  # its own, then those of other sources that say the same


@dataclass(frozen=True)
class Excerpt:
    """Blocks of one section under their origin; or, with no origin, statements that carry their own citations."""

    nodes: tuple[Node, ...]
    origin: Origin | None = None


@dataclass(frozen=True)
class Part:
    heading: str
    excerpts: tuple[Excerpt, ...]
    kind: Literal["evidence", "disagreement"] = "evidence"


@dataclass(frozen=True)
class Layout:
    question: str
    language: str
    headline: wording.Headline
    short_answer: Spans
    answer: tuple[Excerpt, ...]
    parts: tuple[Part, ...]
    missing: tuple[str, ...]
    see_also: tuple[Pointer, ...]
    references: tuple[Reference, ...]
    problems: tuple[str, ...]
    notes: tuple[str, ...]
    facts: tuple[tuple[str, str], ...]

    @property
    def see_also_heading(self) -> str:
        return "The nearest places" if self.headline.tone in ("none", "stopped") else "See also"

    @property
    def caveats(self) -> tuple[tuple[str, tuple[str, ...]], ...]:
        return tuple(pair for pair in (("Problems", self.problems), ("Notes", self.notes)) if pair[1])


def layout_of(report: Report) -> Layout:
    numbering = Numbering(report)
    found = report.status != "not_found"
    explained = any(statement.basis for statement in report.answer)  # a model says what it did not find
    answer = _excerpts(with_the_cell_marked(report.answer, report.question), numbering) if found or explained else ()
    short_answer = _short_answer(report, numbering) if found else ()
    answer += (Excerpt((table_node(report.table, numbering),)),) if report.table else ()
    parts = _parts(report, numbering) if found else []
    named = {words.casefold() for words in report.not_found if not found}  # the headline has these
    missing = [aspect for aspect in report.missing_aspects if found or not _is_the_question(aspect, report)]
    return Layout(
        question=one_line(report.question),
        language=one_line(report.strategy.parsed.language),
        headline=wording.headline(report),
        short_answer=short_answer,
        answer=answer,
        parts=tuple(part for part in parts if part.excerpts),
        missing=tuple(one_line(aspect) for aspect in missing if aspect.casefold() not in named),
        see_also=tuple(pointer_to(numbering.sources[place.source_id], place) for place in report.see_also),
        references=numbering.references(),
        problems=tuple(map(one_line, wording.problem_lines(report.problems))),
        notes=tuple(
            map(one_line, report.notes[report.stop_reason == "needs_query" :])
        ),  # there the headline has the first
        facts=tuple((name, one_line(text)) for name, text in _facts(report) if text),
    )


def _short_answer(report: Report, numbering: Numbering) -> Spans:
    if not (short := report.short_answer):
        return ()
    text, warning = one_line(short.text), _retraction(short.citations, numbering)
    text = text if short.kind == "value" else text[:1].upper() + text[1:]
    label = [Span(f" ({one_line(short.label)})", "aside")] if short.label else []
    return (Span(text, "strong"), *label, *citation_spans(numbering.marks(short.citations)), *warning)


def _retraction(citations: Iterable[Citation], numbering: Numbering) -> Spans:
    """For text that stands without its source's title, which says so otherwise."""
    works = (numbering.sources[citation.source_id].work for citation in citations)
    return (Span(" (cites a retracted paper)", "warning"),) if any(work and work.retracted for work in works) else ()


def _parts(report: Report, numbering: Numbering) -> list[Part]:
    disputed = {side.statement.text for disagreement in report.disagreements for side in disagreement.sides}
    parts = []
    for section in report.sections:
        groups = [group for group in _grouped(section.statements) if not _only_quotes(group, disputed)]
        heading = "More evidence" if _is_the_question(section.aspect, report) else one_line(section.aspect)
        parts.append(Part(heading, tuple(_excerpt(group, numbering) for group in groups)))
    shown = [statement for statement in report.answer if not statement.verdict]
    return parts + [_disagreement(dispute, shown, numbering) for dispute in report.disagreements]


def _only_quotes(group: Sequence[Statement], texts: set[str]) -> bool:
    return all(statement.text in texts and not statement.verdict for statement in group)


def _disagreement(disagreement: Disagreement, shown: Sequence[Statement], numbering: Numbering) -> Part:
    """A side that the answer quotes is named, and not quoted again."""
    sides = []
    for side in {side.statement.text: side for side in disagreement.sides}.values():
        statement = replace(side.statement, depth=0)
        excerpt = _quoted([statement], numbering, str(side.date or "undated"))
        cited = statement.citations[0].source_id
        if any(statement.text in longer.text and cited in (c.source_id for c in longer.citations) for longer in shown):
            excerpt = replace(excerpt, nodes=(Node("paragraph", (Span("Quoted above.", "aside"),)),))
        sides.append(excerpt)
    return Part(f"Sources disagree: {one_line(disagreement.point)}", tuple(sides), "disagreement")


def _grouped(statements: Iterable[Statement]) -> list[list[Statement]]:
    return [list(group) for _, group in groupby(statements, lambda statement: statement.excerpt)]


def _excerpts(statements: Iterable[Statement], numbering: Numbering) -> tuple[Excerpt, ...]:
    return tuple(_excerpt(group, numbering) for group in _grouped(statements))


def _excerpt(statements: Sequence[Statement], numbering: Numbering) -> Excerpt:
    if statements[0].excerpt is not None and all(statement.citations for statement in statements):
        return _quoted(statements, numbering)
    return Excerpt(nodes_of([_annotated(statement, numbering) for statement in statements]))


def _quoted(statements: Sequence[Statement], numbering: Numbering, date: str = "") -> Excerpt:
    source = numbering.sources[statements[0].citations[0].source_id]
    cited = [citation for statement in statements for citation in statement.citations]
    own = [citation for citation in cited if citation.source_id == source.source_id]
    deciding = [
        citation for statement in statements if statement.marked for citation in statement.citations if citation in own
    ]
    marks = (
        numbering.mark_of_excerpt(own, deciding),
        *numbering.marks(citation for citation in cited if citation not in own),
    )
    agreement = wording.agreement(max(statement.confirmed_by for statement in statements))
    details = [date or str(source.date or ""), wording.how_read(source), wording.ocr(own), agreement]
    origin = Origin(label_of(source, own), ", ".join(filter(None, details)), marks)
    return Excerpt(nodes_of(map(Annotated, statements)), origin)


def _annotated(statement: Statement, numbering: Numbering) -> Annotated:
    tail = citation_spans(numbering.marks(statement.citations, statement.text))
    tail += _retraction(statement.citations, numbering)
    standing, remark = wording.standing(statement), one_line(wording.remark(statement))
    if standing == "contradicted":  # the warning comes first, so that the sentence is never read as a fact
        return Annotated(statement, (Span(f"({remark}:) ", "warning"),), tail)
    if remark:
        tail += (Span(f" ({remark})", "warning" if standing == "unconfirmed" else "aside"),)
    return Annotated(statement, _term_above(statement), tail)


def _term_above(statement: Statement) -> Spans:
    """Out of its place, a sentence such as "The default is 3." would be read as being about the question."""
    quoted = statement.citations and not statement.verdict and statement.kind != "code"
    term = _TERM.match(one_line(statement.citations[0].section or "")) if quoted else None
    if not term or term[0].split()[-1].casefold() in statement.text.casefold():
        return ()
    return (Span(f"{term[0]}: ", "aside"),)


def _facts(report: Report) -> list[tuple[str, str]]:
    follows = f", following {report.follows}" if report.follows else ""
    run = ("Run", f"{report.run_id}, {report.created:%Y-%m-%d %H:%M %Z}".strip() + follows)
    if report.stop_reason in ("computed", "needs_query"):  # nothing was searched for
        return [run]
    found = report.status != "not_found"
    queries = [query for finished in report.rounds for query in finished.queries]
    if report.stop_reason == "handed_in" and report.llm:
        return [("Written", f"by {report.llm.model}"), ("Checked", wording.checks(report.llm)), run]
    return [
        ("Tried", "" if found else wording.some_of([f"“{query}”" for query in queries], _QUERIES_NAMED)),
        ("Searched", wording.effort(report)),
        ("Stopped", wording.why_stopped(report)),
        ("Model", wording.model_use(report.llm) if report.llm else ""),
        ("Checked", wording.checks(report.llm) if report.llm else ""),
        ("Quality", wording.quality(report.quality) if found else ""),
        run,
    ]


def _is_the_question(aspect: str, report: Report) -> bool:
    return aspect.casefold().strip(" ?？.") == report.question.casefold().strip(" ?？.")
