import io
import zipfile

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from siftwell.errors import ReadError
from tests.support.extracted import blocks, places, read


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def zipped(name, content):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as package:
        package.writestr(name, content)
    return file.getvalue()


def test_headings_lists_and_tables_come_in_order():
    word = docx.Document()
    word.core_properties.author = "Ada Marsh"
    word.add_heading("Firing", 0)
    word.add_heading("Clays", 1)
    table = word.add_table(2, 3)
    table.cell(0, 0).merge(table.cell(0, 1)).text = "Clay"
    table.cell(0, 2).text = "Cone"
    for cell, text in zip(table.rows[1].cells, ("Stone", "grey", "6"), strict=True):
        cell.text = text
    word.add_heading("Care", 2)
    word.add_paragraph("Wear gloves.", style="List Bullet")
    document = read(saved(word), "https://example.org/download")
    assert (document.title, document.author) == ("Firing", "Ada Marsh")
    assert [kind for kind, _ in blocks(document)] == ["heading", "heading", "row", "row", "heading", "item"]
    assert places(document) == [
        (("Clays",), None, "Clay | Cone\nStone | grey | 6"),
        (("Clays", "Care"), None, "Wear gloves."),
    ]


def test_tracked_changes_read_as_accepted():
    word = docx.Document()
    paragraph = word.add_paragraph("Fire to cone ")._p
    paragraph.append(parse_xml(f"<w:del {nsdecls('w')}><w:r><w:delText>4</w:delText></w:r></w:del>"))
    paragraph.append(parse_xml(f"<w:ins {nsdecls('w')}><w:r><w:t>6</w:t></w:r></w:ins>"))
    assert read(saved(word), "a.docx").text == "Fire to cone 6"


def test_a_zip_bomb_is_refused_unopened():
    with pytest.raises(ReadError, match="unpacks to 101 MB"):
        read(zipped("word/document.xml", bytes(101_000_000)), "a.docx")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (zipped("xl/workbook.xml", "<a/>"), "other than DOCX"),
        (zipped("word/document.xml", "<a"), "could not be read as DOCX"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"\xd0\xcf\x11\xe0" + bytes(100), "old or password-protected"),
    ],
    ids=["spreadsheet", "incomplete", "cut", "old"],
)
def test_other_files_are_refused_with_the_cause(data, cause):
    with pytest.raises(ReadError, match=cause):
        read(data, "a.docx")
