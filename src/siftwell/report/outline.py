"""What every format shows, in order. The text is free of control characters; each format escapes its own markup."""

import re
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from siftwell.records.report import Citation, JudgedSource, Report, Side, Statement
from siftwell.report import wording
from siftwell.report.links import address_of, link_to
from siftwell.text.safe import one_line, printable

# A heading that opens with a setting, a function or an option: `max_connections (integer)`, `os.stat(path)`, `--force`.
_TERM = re.compile(r"[\w.]*[^\W_]_[\w.]+|[\w.]+(?=\()|(?:-\w,? )?--\w[\w-]*")
_QUERIES_NAMED = 4


@dataclass(frozen=True)
class Mark:
    """A citation's number where it stands in the text, with a link to that statement's own quotes."""

    number: int
    link: str | None
    citations: tuple[Citation, ...]


@dataclass(frozen=True)
class Line:
    text: str
    marks: tuple[Mark, ...] = ()
    remark: str = ""
    code: bool = False
    about: str = ""  # the term that it stands under in its source, if it does not name it
    under: tuple["Line", ...] = ()  # the list or code that it introduces


@dataclass(frozen=True)
class Part:
    heading: str
    lines: tuple[Line, ...]
    kind: Literal["evidence", "disagreement", "plain"] = "evidence"


@dataclass(frozen=True)
class Reference:
    """One cited place: a section or page of a source."""

    number: int
    source_id: int
    label: str  # the title, then the section or page
    details: str  # author, date, and how it was read
    address: str
    link: str | None
    quotes: tuple[str, ...]  # those that the statements do not already show word for word


@dataclass(frozen=True)
class Outline:
    question: str
    language: str
    notice: str
    answer: tuple[Line, ...]
    parts: tuple[Part, ...]  # the evidence by aspect, the disagreements, and what was not found
    references: tuple[Reference, ...]
    caveats: tuple[Part, ...]  # problems and notes
    facts: tuple[tuple[str, str], ...]


def outline_of(report: Report) -> Outline:
    numbering = _Numbering(report)
    answer: tuple[Line, ...] = ()
    parts = []
    if report.status != "not_found":
        answer = numbering.lines(report.answer)
        for section in report.sections:
            parts.append(Part(_heading(section.aspect, report), numbering.lines(section.statements)))
        for disagreement in report.disagreements:
            sides = tuple(numbering.line(side.statement, _standing(side)) for side in disagreement.sides)
            parts.append(Part(f"Sources disagree: {one_line(disagreement.point)}", sides, "disagreement"))
    missing = [aspect for aspect in report.missing_aspects if answer or not _is_the_question(aspect, report)]
    parts.append(_plain_part("Not found", missing))
    caveats = [_plain_part("Problems", wording.problem_lines(report.problems)), _plain_part("Notes", [*report.notes])]
    return Outline(
        question=one_line(report.question),
        language=one_line(report.strategy.parsed.language),
        notice=wording.notice(report),
        answer=answer,
        parts=tuple(part for part in parts if part.lines),
        references=numbering.references(),
        caveats=tuple(part for part in caveats if part.lines),
        facts=tuple((name, one_line(text)) for name, text in _facts(report) if text),
    )


def _facts(report: Report) -> list[tuple[str, str]]:
    follows = f", following {report.follows}" if report.follows else ""
    found = report.status != "not_found"
    queries = [query for finished in report.rounds for query in finished.queries]
    return [
        ("Quality", wording.quality(report.quality) if found else ""),
        ("Tried", "" if found else wording.some_of([f"“{query}”" for query in queries], _QUERIES_NAMED)),
        ("Searched", wording.effort(report)),
        ("Stopped", wording.why_stopped(report)),
        ("Model", wording.model_use(report.llm) if report.llm else ""),
        ("Run", f"{report.run_id}, {report.created:%Y-%m-%d %H:%M %Z}".strip() + follows),
    ]


def _is_the_question(aspect: str, report: Report) -> bool:
    return aspect.casefold().strip(" ?？.") == report.question.casefold().strip(" ?？.")


def _heading(aspect: str, report: Report) -> str:
    return "More evidence" if _is_the_question(aspect, report) else one_line(aspect)


def _plain_part(heading: str, texts: list[str]) -> Part:
    return Part(heading, tuple(Line(one_line(text)) for text in texts), "plain")


def _numbers(line: Line) -> list[int]:
    return [mark.number for mark in line.marks]


def _about(statement: Statement) -> str:
    """Out of its place, a sentence such as "The default is 3." would be read as being about the question."""
    section = statement.citations[0].section if statement.citations and not statement.verdict else None
    term = _TERM.match(one_line(section or ""))
    return term[0] if term and term[0].split()[-1].casefold() not in statement.text.casefold() else ""


def _standing(side: Side) -> str:
    return f"{side.date or 'undated'}, trust {side.trust_score:.2f}"


class _Numbering:
    """Gives each cited place a number when it is first used."""

    def __init__(self, report: Report) -> None:
        self._sources = {source.source_id: source for source in report.sources}
        self._numbers: dict[tuple[object, ...], int] = {}
        self._uses: dict[int, list[tuple[Citation, str]]] = {}

    def lines(self, statements: Iterable[Statement]) -> tuple[Line, ...]:
        """A list or code goes under the sentence that introduces it, and shares its citation."""
        lines: list[Line] = []
        for statement in statements:
            line = self.line(statement)
            introduced = lines and not lines[-1].code and lines[-1].text.endswith((":", "："))
            if introduced and statement.kind in ("item", "row", "code") and _numbers(line) == _numbers(lines[-1]):
                head = lines[-1]
                pairs = zip(head.marks, line.marks, strict=True)
                marks = tuple(self._mark(own.number, [*own.citations, *more.citations]) for own, more in pairs)
                lines[-1] = replace(head, marks=marks, under=(*head.under, replace(line, marks=(), about="")))
            else:
                lines.append(line)
        return tuple(lines)

    def line(self, statement: Statement, standing: str = "") -> Line:
        shown = one_line(statement.text)
        own: dict[int, list[Citation]] = {}
        for citation in statement.citations:
            place = (citation.source_id, citation.section, citation.anchor, citation.page)
            number = self._numbers.setdefault(place, len(self._numbers) + 1)
            self._uses.setdefault(number, []).append((citation, shown))
            own.setdefault(number, []).append(citation)
        marks = tuple(self._mark(number, own[number]) for number in sorted(own))
        remark = "; ".join(filter(None, [standing, wording.remark(statement)]))
        if statement.kind == "code":
            return Line(textwrap.dedent(printable(statement.text)).strip("\n"), marks, remark, code=True)
        return Line(shown, marks, remark, about=_about(statement))

    def references(self) -> tuple[Reference, ...]:
        return tuple(self._reference(number, uses) for number, uses in self._uses.items())

    def _mark(self, number: int, citations: list[Citation]) -> Mark:
        return Mark(number, self._link(citations), tuple(citations))

    def _link(self, citations: list[Citation]) -> str | None:
        quotes = dict.fromkeys(citation.quote for citation in citations)
        return link_to(self._sources[citations[0].source_id].url, citations[0], quotes)

    def _reference(self, number: int, uses: list[tuple[Citation, str]]) -> Reference:
        first = uses[0][0]
        source = self._sources[first.source_id]
        details = [source.author, str(source.date or ""), wording.how_read(source)]
        unshown = (one_line(citation.quote) for citation, shown in uses if one_line(citation.quote) not in shown)
        return Reference(
            number=number,
            source_id=source.source_id,
            label=_label(source, first),
            details=one_line(", ".join(filter(None, details))),
            address=one_line(address_of(source, first)),
            link=self._link([citation for citation, _ in uses]),
            quotes=tuple(dict.fromkeys(unshown)),
        )


def title_of(source: JudgedSource) -> str:
    return one_line(source.title) or one_line(source.doc_id).rstrip("/").rpartition("/")[2] or "Untitled"


def _label(source: JudgedSource, citation: Citation) -> str:
    label = title_of(source)
    section = one_line(citation.section or "")
    if section and section not in label:
        label += f" › {section}"
    return f"{label}, p. {citation.page}" if citation.page else label
