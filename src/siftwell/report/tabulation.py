"""A report's table, as the node that every format draws; and the cell that answers, in a quoted one."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from siftwell.records.documents import LONE_BAR, split_cells
from siftwell.records.report import ReportTable, Statement, TableCell, TableRow
from siftwell.report import wording
from siftwell.report.blocks import Mark, Node, Row, Span, Spans, citation_spans
from siftwell.report.references import Numbering, title_of
from siftwell.text.safe import one_line

_MOST_BARS = 40
_FEW_COLUMNS = 5  # a row of so few is taken in at a glance


def table_node(table: ReportTable, numbering: Numbering) -> Node:
    if table.per == "document":
        header = _plain(("Document", *table.columns))
        rows = [
            Row("row", (_name(row, numbering), *(_cell(cell, numbering) for cell in row.cells))) for row in table.rows
        ]
    else:
        header, shares = _plain(table.columns), _shares(table)
        texts = (_plain([cell.text for cell in row.cells]) for row in table.rows)
        marks = (_mark(row, numbering) for row in table.rows)
        rows = [Row("row", cells, mark, share) for cells, mark, share in zip(texts, marks, shares, strict=True)]
    return Node("table", rows=[Row("header", header), *rows], is_result=True)


def with_the_cell_marked(statements: Sequence[Statement], question: str) -> list[Statement]:
    """Where a long row decides, and the question names one of its columns in full, only that cell is marked."""
    if not any(statement.kind == "header" for statement in statements):
        return list(statements)
    from siftwell.text.words import terms  # slow to import

    asked, header, narrowed = set(terms(question)), list[set[str]](), []
    for statement in statements:
        if statement.kind == "header":
            header = [set(terms(name)) for name in split_cells(statement.text)]
        elif statement.kind == "row" and statement.marked == (0, len(statement.text)) and len(header) > _FEW_COLUMNS:
            edges = [-1, *(bar.start() for bar in LONE_BAR.finditer(statement.text)), len(statement.text)]
            cells = [(name, start + 1, end) for name, (start, end) in zip(header, pairwise(edges), strict=False)]
            named = [cell for cell in cells if cell[0] and cell[0] <= asked]
            named = [(name, a, b) for name, a, b in named if not set(terms(statement.text[a:b])) <= asked]
            fullest = [(start, end) for name, start, end in named if not any(name < other for other, _, _ in named)]
            statement = replace(statement, marked=fullest[0]) if len(fullest) == 1 else statement
        narrowed.append(statement)
    return narrowed


def plain_node(columns: Sequence[str], rows: Sequence[Sequence[str]]) -> Node:
    return Node(
        "table", rows=[Row("header", _plain(columns)), *(Row("row", _plain(row)) for row in rows)], is_result=True
    )


def _plain(texts: Sequence[str]) -> tuple[Spans, ...]:
    return tuple((Span(one_line(text)),) if text else () for text in texts)


def _name(row: TableRow, numbering: Numbering) -> Spans:
    source = numbering.sources.get(row.source_id)
    return (Span(title_of(source) if source else one_line(row.doc_id)),)


def _cell(cell: TableCell, numbering: Numbering) -> Spans:
    text, state = one_line(cell.text), wording.CELL_STATES[cell.status]
    lead = Span(f"{state}: " if text else state, "aside" if cell.status == "not_stated" else "warning")
    marks = citation_spans(numbering.marks(cell.citations, text))
    return (*[lead] * (cell.status != "found"), *[Span(text)] * bool(text), *marks)


def _mark(row: TableRow, numbering: Numbering) -> Mark | None:
    """The answer above cites the query once for all rows, so only the web app, where a row opens, uses this."""
    citations = row.cells[-1].citations if row.cells else ()
    return numbering.mark_within(citations) if citations else None


def _shares(table: ReportTable) -> Sequence[float | None]:
    """The lengths of bars, for a breakdown that is short enough and has no figure below zero."""
    texts = [row.cells[-1].text if row.cells else "" for row in table.rows]
    if (
        table.per == "group"
        and 1 < len(texts) <= _MOST_BARS
        and all(re.fullmatch(r"(\d[\d,]*(\.\d+)?)?", t) for t in texts)
    ):
        figures = [float(text.replace(",", "") or 0) for text in texts]
        if len(set(figures)) > 1:
            return [round(figure / max(figures), 4) for figure in figures]
    return [None] * len(texts)
