"""A report's own table in each format, and one cell of a wide quoted row."""

import csv
import io
from dataclasses import replace

import docx
import lxml.html
import openpyxl

from siftwell import ask, render
from siftwell.records.report import Citation, Covered, Report, ReportTable, Statement, TableCell, TableRow
from siftwell.report.formats import render_bytes

FEE = "The fee is =SUM(A1) euros, <b>whatever</b> | else is agreed. " + "It is due each year. " * 30 + "No more."


def breakdown(tmp_path):
    (sheet := tmp_path / "costs.csv").write_text(
        "Item,Kind,Cost\na,=roof,1000.5\nb,=roof,200\nc,0042,300.25\nd,door,1\n"
    )
    return ask("total cost by kind", within=sheet)


def by_document(tmp_path):
    report = breakdown(tmp_path)
    sources = [replace(report.sources[0], source_id=at, doc_id=f"{at}.md", title=f"Deal {at}") for at in range(1, 10)]
    cells = [TableCell("found", "=SUM(A1)", (Citation(at, f"{FEE} {at}", "Fees"),)) for at in range(1, 8)]
    cells += [TableCell("not_stated"), TableCell("unread")]
    rows = tuple(TableRow(at, f"{at}.md", (cell,)) for at, cell in enumerate(cells, 1))
    table, covered = ReportTable(("Fee",), rows), (Covered("document", 8, 9),)
    return replace(report, answer=(), sources=tuple(sources), table=table, covered=covered)


def test_a_breakdown(tmp_path):
    report = breakdown(tmp_path)
    assert Report.from_dict(report.to_dict()) == report
    assert f"=roof        1,200.50   {'█' * 24}\n0042           300.25   {'█' * 6}\n" in render(report)
    assert "| --- | ---: |\n| =roof | 1,200.50 |" in render(report, "markdown")
    bars = lxml.html.fromstring(render(report, "html")).xpath("//td[@class='chart']/span/@style")
    assert bars == ["width: 100.0%", "width: 25.0%", "width: 0.1%"]
    word = docx.Document(io.BytesIO(render_bytes(report, "docx")))
    assert [cell.text for cell in word.tables[0].rows[1].cells] == ["=roof", "1,200.50"]
    query = report.answer[0].citations[0].computed.query
    assert any(query in paragraph.text for paragraph in word.paragraphs)
    sheet = openpyxl.load_workbook(io.BytesIO(render_bytes(report, "xlsx")))["Table"]
    assert [(cell.value, cell.data_type) for cell in sheet[2][:3]] == [("=roof", "s"), (1200.5, "n"), (query, "s")]
    assert sheet["A3"].value == "0042"


def test_a_row_for_each_document_shows_every_quote_whole_and_how_much_was_covered(tmp_path):
    report = by_document(tmp_path)
    text = " ".join(render(report).split())
    assert "It covers only 8 of 9 documents." in text
    assert "Deal 7 =SUM(A1) [7] Deal 8 not stated Deal 9 not read" in text
    assert all(f"{FEE} {at}”" in text for at in range(1, 8))
    assert not lxml.html.fromstring(render(report, "html")).xpath("//main//b[.='whatever']")
    header, first, *_, last = csv.reader(io.StringIO(render(report, "csv")))
    assert header == ["Document", "Address", "Fee", "Fee (status)", "Fee (quote)", "Fee (place)"]
    assert first == ["Deal 1", "1.md", "'=SUM(A1)", "found", f"{FEE} 1", "Deal 1 › Fees"]
    assert last[2:] == ["", "not read", "", ""]


def test_the_cell_that_a_question_names_is_marked_under_its_header(tmp_path):
    names = [f"{month} {year}" for year in (2023, 2024) for month in ("March", "June", "September", "December")]
    head, row = " | ".join(["Branch", *names]), " | ".join(["Selby", *(f"{12 + at} 000" for at in range(8))])
    answer = (
        Statement(head, (Citation(1, head),), "header", excerpt=0),
        Statement(row, (Citation(1, row),), "row", excerpt=0, marked=(0, len(row))),
    )
    report = replace(breakdown(tmp_path), question="Sales of the Selby branch in June 2024?", answer=answer, table=None)
    (cell,) = lxml.html.fromstring(render(report, "html")).xpath("//td[mark]")
    assert (cell.text_content(), cell.get("data-head"), cell.get("class")) == ("17 000", "June 2024", "figure")
    assert "▌ June 2024: 17 000" in render(report)
    assert list(csv.reader(io.StringIO(render(report, "csv"))))[2][:2] == ["Answer", row]
