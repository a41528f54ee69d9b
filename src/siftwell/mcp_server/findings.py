"""The result of `research`: the report's brief Markdown, and the same as data."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from pydantic import BaseModel

from siftwell.api.serving.agent_tools import MOST_TOKENS
from siftwell.llm.prompts import estimate_tokens
from siftwell.records.report import Confidence, Report, Status
from siftwell.report.blocks import Node, Span, text_of
from siftwell.report.layout import Excerpt, Layout, layout_of
from siftwell.report.links import is_web
from siftwell.report.markdown import brief_markdown, excerpt_markdown
from siftwell.report.wording import WITH_A_MODEL
from siftwell.text.safe import one_line


class Cited(BaseModel):
    text: str  # Markdown, where there is a `kind`
    cites: list[int]
    kind: str | None = None  # heading, field, item, code or table; none for a paragraph
    remark: str | None = None


class Section(BaseModel):
    heading: str
    statements: list[Cited]


class Pointer(BaseModel):
    title: str
    read: str  # what to pass to the `read` tool, with the offset
    offset: int | None = None


class Nearby(Pointer):
    preview: str | None = None


class Reference(Pointer):
    number: int
    section_link: str | None = None
    details: str | None = None
    quotes: list[str] | None = None  # where a statement is not the quote itself


class Findings(BaseModel):
    run_id: str
    status: Status
    confidence: Confidence | None = None
    short_answer: Cited | None = None
    notice: str | None = None
    answer: list[Cited]
    sections: list[Section]
    not_found: list[str]
    see_also: list[Nearby]
    references: list[Reference]
    problems: list[str]
    notes: list[str] | None = None  # of a figure or a table: what it leaves out


def findings_of(report: Report) -> tuple[str, Findings]:
    """A long table loses its quotes, and then its last rows, until a client takes it."""
    text, findings = _findings_of(report)
    if not (table := report.table) or estimate_tokens(findings.model_dump_json()) <= MOST_TOKENS:
        return text, findings
    rows = tuple(replace(row, cells=tuple(replace(cell, citations=()) for cell in row.cells)) for row in table.rows)
    while True:
        note = f"Here are {len(rows):,} of the table's {len(table.rows):,} rows, without their quotes. "
        note += f"`siftwell show {report.run_id} --format csv` gives all."
        text, findings = _findings_of(replace(report, table=replace(table, rows=rows), notes=(*report.notes, note)))
        if (size := estimate_tokens(findings.model_dump_json())) <= MOST_TOKENS or not rows:
            return text, findings
        rows = rows[: int(0.9 * len(rows) * MOST_TOKENS / size)]


def _findings_of(report: Report) -> tuple[str, Findings]:
    layout = layout_of(report)
    doc_ids = {source.source_id: one_line(source.doc_id) for source in report.sources}
    offsets = _offsets(layout)
    findings = Findings(
        run_id=report.run_id,
        status=report.status,
        confidence=report.confidence,
        short_answer=_cited(Node("paragraph", layout.short_answer), []) if layout.short_answer else None,
        notice=str(layout.headline).removesuffix(f" {WITH_A_MODEL}") if layout.headline.detail else None,
        answer=_statements(layout.answer),
        sections=[Section(heading=part.heading, statements=_statements(part.excerpts)) for part in layout.parts],
        not_found=list(layout.missing),
        see_also=[
            Nearby(
                title=pointer.label,
                read=doc_ids[pointer.source_id],
                offset=pointer.place.offset,
                preview=pointer.preview or None,
            )
            for pointer in layout.see_also
        ],
        references=[
            Reference(
                number=reference.number,
                title=reference.label,
                read=doc_ids[reference.source_id],
                offset=offsets.get(reference.number),
                section_link=reference.address if is_web(reference.address) and "#" in reference.address else None,
                details=reference.details or None,
                quotes=list(reference.quotes) or None,
            )
            for reference in layout.references
        ],
        problems=list(layout.problems),
        notes=list(layout.notes) if layout.notes and (report.table or report.stop_reason == "computed") else None,
    )
    return f"{brief_markdown(layout)}\nRun {report.run_id}, {report.status.replace('_', ' ')}.", findings


def _statements(excerpts: Iterable[Excerpt]) -> list[Cited]:
    return [
        _cited(node, [mark.number for mark in excerpt.origin.marks] if excerpt.origin else [])
        for excerpt in excerpts
        for node in excerpt.nodes
        if node.kind != "cut"
    ]


def _cited(node: Node, of_excerpt: list[int]) -> Cited:
    cites = list(dict.fromkeys([*of_excerpt, *(span.mark.number for span in _spans(node) if span.mark)]))
    if node.kind != "paragraph":
        return Cited(text=excerpt_markdown(Excerpt((node,))), cites=cites, kind=node.kind)
    warnings = [span for span in node.spans if span.style == "warning"]
    words = text_of(span for span in node.spans if not span.mark and span not in warnings)
    return Cited(text=words.strip(), cites=cites, remark=text_of(warnings).strip(" ():") or None)


def _offsets(layout: Layout) -> dict[int, int | None]:
    """Of each reference's first quote."""
    excerpts = [*layout.answer, *(excerpt for part in layout.parts for excerpt in part.excerpts)]
    marks = [mark for excerpt in excerpts if excerpt.origin for mark in excerpt.origin.marks]
    marks += [span.mark for excerpt in excerpts for node in excerpt.nodes for span in _spans(node) if span.mark]
    return {mark.number: mark.citations[0].offset for mark in reversed(marks)}


def _spans(node: Node) -> Iterator[Span]:
    yield from (*node.spans, *node.tail, *(span for row in node.rows for cell in row.cells for span in cell))
    for child in node.children:
        yield from _spans(child)
