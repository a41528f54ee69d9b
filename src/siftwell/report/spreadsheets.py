"""Rows as CSV and XLSX, in which text stays text; and a report's table as such rows, with its citations."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal

from siftwell.records.report import Citation, JudgedSource, Report, ReportTable, TableCell, TableRow
from siftwell.report import wording
from siftwell.report.links import address_of
from siftwell.report.references import label_of, title_of
from siftwell.text.safe import inert, one_line

Field = str | int | float | Decimal | None
Sheet = Sequence[Sequence[Field]]  # its first row is the header

_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d{1,2})?")
_OUR_NUMBER = re.compile(r"-?[\d,]{1,19}(?:\.\d+)?")
_LONGEST_CELL = 32_767  # Excel's limit
_WIDEST_COLUMN = 60


def csv_text(rows: Iterable[Sequence[Field]]) -> str:
    """All text is quoted, so that a spreadsheet which splits at semicolons cannot start a cell inside it."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerows([inert(field) if isinstance(field, str) else field for field in row] for row in rows)
    return text.getvalue()


def xlsx_bytes(sheets: Mapping[str, Sheet]) -> bytes:
    import xlsxwriter

    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True, "nan_inf_to_errors": True}) as book:
        head = book.add_format({"bold": True, "bottom": 1})
        words = book.add_format({"num_format": "@", "text_wrap": True, "valign": "top"})
        figures = book.add_format({"valign": "top"})
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                for column, field in enumerate(row):
                    if isinstance(field, str) or (isinstance(field, int) and abs(field) >= 10**15):
                        text = one_line(str(field))
                        text = text if len(text) <= _LONGEST_CELL else f"{text[: _LONGEST_CELL - 4]} […]"
                        sheet.write_string(at, column, text, words if at else head)
                    elif field is not None:
                        sheet.write_number(at, column, float(field), figures)
            for column, fields in enumerate(zip(*rows[:200], strict=True)):
                sheet.set_column(column, column, min(_WIDEST_COLUMN, 3 + max(len(str(field)) for field in fields)))
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, len(rows) - 1, len(rows[0]) - 1)
    return file.getvalue()


def table_rows(report: Report) -> Sheet:
    """Each document's cell has its status and evidence beside it. A row of a query has them once, at its end."""
    table, sources = _table_of(report), {source.source_id: source for source in report.sources}
    values = [_fields(table, at) for at in range(len(table.columns))]
    rows: list[list[Field]] = []
    if table.per != "document":
        for row, *fields in zip(table.rows, *values, strict=True):
            rows.append([*fields, *_evidence(row.cells[-1].citations if row.cells else (), sources, with_address=True)])
        return [[*table.columns, "Evidence", "Source"], *rows]
    for row, *fields in zip(table.rows, *values, strict=True):
        source = sources.get(row.source_id)
        rows.append([title_of(source) if source else row.doc_id, address_of(source) if source else row.doc_id])
        for cell, field in zip(_cells(row, table), fields, strict=True):
            rows[-1] += [field, wording.CELL_STATES[cell.status], *_evidence(cell.citations, sources)]
    names = [f"{name}{part}" for name in table.columns for part in ("", " (status)", " (quote)", " (place)")]
    return [["Document", "Address", *names], *rows]


def report_xlsx(report: Report) -> bytes:
    about: list[Sequence[Field]] = [("Question", report.question), ("Result", str(wording.headline(report)))]
    about += [("Answer", statement.text) for statement in report.answer]
    about += [("Problem", line) for line in wording.problem_lines(report.problems)]
    about += [
        *(("Note", note) for note in report.notes),
        ("Run", f"{report.run_id}, {report.created:%Y-%m-%d %H:%M %Z}"),
    ]
    return xlsx_bytes({"Table": table_rows(report), "About": about})


def _table_of(report: Report) -> ReportTable:
    """Without a table of its own, a report gives its figure, or else a row for each statement."""
    if report.table:
        return report.table
    if (short := report.short_answer) and short.query and short.citations:
        cells = (TableCell("found", report.question), TableCell("found", short.text, short.citations))
        return ReportTable(("Question", "Answer"), (TableRow(short.citations[0].source_id, "", cells),), "group")
    parts = [("Answer", report.answer), *((section.aspect, section.statements) for section in report.sections)]
    rows = [
        (part, statement.text, wording.remark(statement), statement.citations)
        for part, statements in parts
        for statement in statements
    ]
    listed = (TableRow(0, "", tuple(TableCell("found", text, cited) for text in texts)) for *texts, cited in rows)
    return ReportTable(("Part", "Statement", "Remark"), tuple(listed), "row")


def _cells(row: TableRow, table: ReportTable) -> Sequence[TableCell]:
    return (*row.cells, *[TableCell("unread")] * len(table.columns))[: len(table.columns)]


def _fields(table: ReportTable, column: int) -> Sequence[Field]:
    """A column becomes numbers only if no cell can be misread, as 0042, 1.234 and 1,234 could."""
    texts = [_cells(row, table)[column].text for row in table.rows]
    pattern = _OUR_NUMBER if table.per == "group" and column else _PLAIN_NUMBER
    if all(pattern.fullmatch(text) and text.strip(",-") for text in texts if text):
        return [Decimal(text.replace(",", "")) if text else None for text in texts]
    return texts


def _evidence(
    citations: Sequence[Citation], sources: Mapping[int, JudgedSource], with_address: bool = False
) -> list[str]:
    quotes = [citation.computed.query if citation.computed else citation.quote for citation in citations]
    places = [
        label_of(source, [citation]) + f" ({address_of(source, citation)})" * with_address
        for citation in citations
        if (source := sources.get(citation.source_id))
    ]
    return [" […] ".join(dict.fromkeys(quotes)), "; ".join(dict.fromkeys(places))]
