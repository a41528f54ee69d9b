"""Results for an agent: short, cited, and the same as text and as data."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from siftwell.checking.claims import Check
from siftwell.records.documents import Document
from siftwell.records.report import Report, Status, Verdict
from siftwell.records.results import Problem
from siftwell.report import wording
from siftwell.report.links import is_web
from siftwell.report.outline import Line, outline_of
from siftwell.text.safe import one_line, printable

_SNIPPET_CHARACTERS = 400


class Cited(BaseModel):
    text: str
    cites: list[int]
    remark: str | None = None


class Section(BaseModel):
    heading: str
    statements: list[Cited]


class Reference(BaseModel):
    number: int
    title: str
    read: str  # what to pass to the `read` tool
    section_link: str | None = None
    details: str | None = None
    quotes: list[str] | None = None  # where a statement is not the quote itself


class Findings(BaseModel):
    run_id: str
    status: Status
    notice: str | None = None
    answer: list[Cited]
    sections: list[Section]
    not_found: list[str]
    references: list[Reference]
    problems: list[str]

    @staticmethod
    def of(report: Report) -> "Findings":
        outline, doc_ids = outline_of(report), {source.source_id: source.doc_id for source in report.sources}
        return Findings(
            run_id=report.run_id,
            status=report.status,
            notice=outline.notice or None,
            answer=[_cited(line) for line in outline.answer],
            sections=[
                Section(heading=part.heading, statements=[_cited(line) for line in part.lines])
                for part in outline.parts
                if part.kind != "plain"
            ],
            not_found=[line.text for part in outline.parts if part.kind == "plain" for line in part.lines],
            references=[
                Reference(
                    number=one.number,
                    title=one.label,
                    read=one_line(doc_ids[one.source_id]),
                    section_link=one.address if is_web(one.address) and "#" in one.address else None,
                    details=one.details or None,
                    quotes=list(one.quotes) or None,
                )
                for one in outline.references
            ],
            problems=_lines(report.problems),
        )

    def as_text(self) -> str:
        parts = [self.notice, *map(_statement, self.answer)]
        parts += [_listed(section.heading, [*map(_statement, section.statements)]) for section in self.sections]
        references = [
            f"[{one.number}] {one.title}{_aside(one.details)}: {one.section_link or one.read}"
            + "".join(f'\n  "{quote}"' for quote in one.quotes or ())
            for one in self.references
        ]
        parts += [_listed("Not found", self.not_found), "\n".join(references), _listed("Problems", self.problems)]
        return _joined([*parts, f"Run {self.run_id}, {self.status.replace('_', ' ')}."])


class Hit(BaseModel):
    title: str
    read: str
    snippet: str
    date: str | None = None
    trust: float


class Hits(BaseModel):
    results: list[Hit]
    problems: list[str]

    @staticmethod
    def of(listing: Mapping[str, Any], limit: int) -> "Hits":
        hits = [
            Hit(
                title=one_line(result["title"]),
                read=one_line(result["doc_id"]),
                snippet=_shortened(one_line(result["snippet"])),
                date=result["published_date"],
                trust=round(result["trust_score"], 2),
            )
            for result in listing["results"][:limit]
        ]
        return Hits(results=hits, problems=_lines([Problem(**problem) for problem in listing["problems"]]))

    def as_text(self) -> str:
        hits = [
            f"{rank}. {hit.title}{_aside(hit.date)}\n{hit.read}\n{hit.snippet}".rstrip()
            for rank, hit in enumerate(self.results, 1)
        ]
        return _joined([*(hits or ["No results."]), _listed("Problems", self.problems)])


class Excerpt(BaseModel):
    title: str
    url: str
    date: str | None = None
    text: str
    characters: int
    next_offset: int | None = None
    warnings: list[str]

    @staticmethod
    def of(document: Document, offset: int, length: int) -> "Excerpt":
        end = offset + length
        return Excerpt(
            title=one_line(document.title),
            url=one_line(document.url),
            date=document.date.isoformat() if document.date else None,
            text=printable(document.text[offset:end]),
            characters=len(document.text),
            next_offset=end if end < len(document.text) else None,
            warnings=[one_line(note) for note in document.notes],
        )

    def as_text(self) -> str:
        more = self.next_offset and f"[{self.characters:,} characters in all. Go on with offset={self.next_offset}.]"
        head = f"{self.title}{_aside(self.date)}\n{self.url}".strip()
        return _joined([head, _listed("Warnings", self.warnings), self.text, more or None])


class Quote(BaseModel):
    text: str
    url: str | None = None


class Ruling(BaseModel):
    verdict: Verdict
    support: float
    reasons: list[str]
    quotes: list[Quote]
    problems: list[str]

    @staticmethod
    def of(check: Check) -> "Ruling":
        pages = {quote: one_line(page.url) for page in reversed(check.sources) for quote in page.quotes}
        return Ruling(
            verdict=check.verdict,
            support=round(check.support, 2),
            reasons=[one_line(reason) for reason in check.reasons],
            quotes=[Quote(text=one_line(quote), url=pages.get(quote)) for quote in check.quotes],
            problems=_lines(check.problems),
        )

    def as_text(self) -> str:
        head = "; ".join([f"{self.verdict} (support {self.support})", *self.reasons])
        quotes = [f'"{quote.text}"{_aside(quote.url)}' for quote in self.quotes]
        return _joined([head, _listed("Quotes", quotes), _listed("Problems", self.problems)])


def _cited(line: Line) -> Cited:
    return Cited(text=line.text, cites=[mark.number for mark in line.marks], remark=line.remark or None)


def _statement(cited: Cited) -> str:
    return f"{cited.text} {''.join(f'[{number}]' for number in cited.cites)}{_aside(cited.remark)}"


def _lines(problems: Sequence[Problem]) -> list[str]:
    return [one_line(line) for line in wording.problem_lines(problems)]


def _shortened(text: str) -> str:
    return text if len(text) <= _SNIPPET_CHARACTERS else text[:_SNIPPET_CHARACTERS] + "…"


def _aside(text: str | None) -> str:
    return f" ({text})" if text else ""


def _listed(heading: str, lines: list[str]) -> str:
    return "\n- ".join([f"## {heading}", *lines]) if lines else ""


def _joined(parts: list[str | None]) -> str:
    return "\n\n".join(filter(None, parts))
