import datetime as dt
import io
import struct
import zipfile
from pathlib import Path

import docx
import openpyxl
import pptx
import pytest
import xlsxwriter
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font
from pptx.chart.data import CategoryChartData, XyChartData
from pptx.enum.chart import XL_CHART_TYPE

from siftwell.errors import ReadError
from siftwell.extraction.office.number_formats import shown_date, shown_number
from siftwell.extraction.passages import split_passages
from tests.support.extracted import blocks, places, read
from tests.support.samples import odf, zipped

FIXTURES = Path(__file__).parents[1] / "fixtures"


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def word_text(*runs):
    word = docx.Document()
    word.styles.add_style("Hint", WD_STYLE_TYPE.CHARACTER).font.hidden = True
    word.styles.add_style("Small", WD_STYLE_TYPE.CHARACTER).base_style = word.styles["Hint"]
    paragraph = word.add_paragraph()._p
    for run in runs:
        paragraph.extend(parse_xml(f"<w:p {nsdecls('w', 'm')}>{run if run[0] == '<' else styled('', run)}</w:p>"))
    return read(saved(word), "a.docx").text


def styled(properties, text):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def formula(inner):
    return "<m:oMath>" + inner.replace("[", "<m:r><m:t>").replace("]", "</m:t></m:r>") + "</m:oMath>"


UP, DOWN = '<w:vertAlign w:val="superscript"/>', '<w:vertAlign w:val="subscript"/>'


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        (["10", styled(UP, "-"), styled(UP, "12"), " m", styled(UP, "2")], "10^-12 m^2"),
        (["5", "<w:r><w:noBreakHyphen/></w:r>", "10", styled('<w:position w:val="8"/>', "6")], "5-10^6"),
        (
            [f"<w:r><w:ruby><w:rt/><w:rubyBase>{styled('', '窯')}</w:rubyBase></w:ruby></w:r>"],
            "窯",
        ),
        (["the 2", styled(UP, "nd"), " CO", styled(DOWN, "2")], "the 2nd CO₂"),
        ([styled("<w:strike/>", "20"), styled("<w:dstrike/>", "25"), styled('<w:strike w:val="0"/>', "35")], "35"),
        (["Sign.", styled("<w:vanish/>", " Hint."), styled('<w:rStyle w:val="Small"/>', " Other.")], "Sign."),
        ([styled('<w:rStyle w:val="Hint"/><w:vanish w:val="0"/>', "Shown.")], "Shown."),
        (["5 ", '<w:r><w:sym w:font="Symbol" w:char="F06D"/></w:r>', "g"], "5 µg"),
        (
            [styled('<w:rFonts w:ascii="Symbol"/>', "-"), "8 ", '<w:r><w:sym w:font="Wingdings" w:char="F0FC"/></w:r>'],
            "−8 ✓",
        ),
        (["<w:del><w:r><w:delText>4</w:delText></w:r></w:del>", f"<w:ins>{styled('', '6')}</w:ins>"], "6"),
        ([formula("<m:f><m:num>[a+b]</m:num><m:den>[2]</m:den></m:f>")], "(a+b)/2"),
        ([formula("<m:sSup><m:e>[2]</m:e><m:sup>[n+1]</m:sup></m:sSup>")], "2^(n+1)"),
    ],
)
def test_a_word_file_reads_as_it_is_shown(runs, expected):
    assert word_text(*runs) == expected


def test_the_choices_made_in_a_word_form_are_read():
    def field(data):
        marks = [f'<w:fldChar w:fldCharType="begin"><w:ffData>{data}</w:ffData></w:fldChar>']
        marks += ["<w:instrText>FORMDROPDOWN</w:instrText>", '<w:fldChar w:fldCharType="end"/>']
        return "".join(f"<w:r>{mark}</w:r>" for mark in marks)

    choices = '<w:ddList><w:result w:val="1"/><w:listEntry w:val="red"/><w:listEntry w:val="blue"/></w:ddList>'
    assert word_text(field("<w:checkBox><w:checked/></w:checkBox>"), " Glaze: ", field(choices)) == "☒ Glaze: blue"


def test_headings_lists_and_tables_come_in_order():
    word = docx.Document()
    word.core_properties.author, word.core_properties.title = "Ada Marsh", "Microsoft Word - draft3.doc"
    word.add_heading("Firing", 0)
    word.styles.add_style("toc 1", WD_STYLE_TYPE.PARAGRAPH)
    word.add_paragraph("Clays\t1", style="toc 1")
    word.add_heading("Clays", 1)
    word.add_paragraph("Table 1: Cones")
    table = word.add_table(3, 3)
    for at, text in enumerate(["Clay", "Colour", "Cone", "Stone", "grey", "6", "", "white", "9"]):
        table.cell(at // 3, at % 3).text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    word.add_paragraph().add_run("Care").bold = True
    for text, style in [("Cool it.", "List Number"), ("Open it.", "List Number"), ("a:", "macro"), ("  b", "macro")]:
        word.add_paragraph(text, style=style)
    document = read(saved(word), "https://example.org/download")
    assert (document.title, document.author) == ("Firing", "Ada Marsh")
    assert " ".join(kind for kind, _ in blocks(document)[2:]) == "caption header row row heading item item code"
    assert places(document) == [
        (("Clays",), None, "Table 1: Cones\nClay | Colour | Cone\nStone | grey | 6\nStone | white | 9"),
        (("Clays", "Care"), None, "1. Cool it.\n2. Open it.\n\na:\n  b"),
    ]


def test_a_table_of_labels_and_values_has_no_header():
    word = docx.Document()
    table = word.add_table(2, 2)
    for at, text in enumerate(["Name:", "Ann", "City:", "Oslo"]):
        table.cell(at // 2, at % 2).text = text
    assert blocks(read(saved(word), "a.docx")) == [("row", "Name: | Ann"), ("row", "City: | Oslo")]


def test_a_word_file_with_a_lost_picture_is_read():
    with zipfile.ZipFile(io.BytesIO(saved(docx.Document()))) as package:
        parts = {name: package.read(name) for name in package.namelist()}
    lost = b'<Relationship Id="x" Type="http://a/image" Target="media/gone.png"/></Relationships>'
    parts["word/_rels/document.xml.rels"] = parts["word/_rels/document.xml.rels"].replace(b"</Relationships>", lost)
    parts["word/document.xml"] = parts["word/document.xml"].replace(
        b"<w:body>", b"<w:body><w:p><w:r><w:t>Hi</w:t></w:r></w:p>"
    )
    assert read(zipped(parts), "a.docx").text == "Hi"


def test_an_old_word_file_reads_as_it_is_shown():
    assert read((FIXTURES / "typography.doc").read_bytes(), "a.doc").text.split("\n\n") == [
        "The fee is 35 euros.",
        "The tank holds 10^6 litres.",
    ]


def test_rtf_reads_as_it_is_shown():
    source = rb"""{\rtf1\ansi{\fonttbl{\f0 Times;}{\f1\fcharset2 Symbol;}}
    {\b Doses}\par
Caf\'e9: {\strike 20}{\deleted 25}35 {\f1 m}g in 10\super 6\nosupersub  l{\v  hint}, \u8364?5.\par}"""
    assert [text for _, text in blocks(read(source, "a.doc"))] == ["Doses", "Café: 35 µg in 10^6 l, €5."]


def test_odt_reads_as_it_is_shown():
    styles = {"up": 'style:text-position="33% 80%"', "off": 'text:display="none"', "sym": 'style:font-name="Symbol1"'}
    body = """<office:text><text:h text:outline-level="1">Doses</text:h><text:p>10<text:span text:style-name="up">6
    </text:span> at 5 <text:span text:style-name="sym">m</text:span>g<text:span text:style-name="off"> hint</text:span
    ><office:annotation><text:p>Is that so?</text:p></office:annotation>.</text:p></office:text>"""
    assert read(odf("text", body, styles), "a.odt").text == "Doses\n\n10^6 at 5 µg."


def test_a_workbook_reads_as_it_is_shown():
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "Costs"
    power = CellRichText("10", TextBlock(InlineFont(vertAlign="superscript"), "6"))
    for row in [
        ["Cost report"],
        [],
        ["Item", "Month", "Share", "Cost"],
        ["Clay", dt.date(2025, 3, 1), 0.256, 1234.5],
        [],
        ["Glaze", dt.date(2025, 4, 2), 0.5, power],
        ["Hidden", None, 1, 2],
        ["Total", None, 99, "=1+1"],
        [],
        ["Kiln", "Firings"],
        ["Bertha", 4],
    ]:
        sheet.append(row)
    for name, code in {"B4": "mmm yyyy", "B6": "mm-dd-yy", "C4": "0.0%", "C6": "0%", "D4": '"$"#,##0.00'}.items():
        sheet[name].number_format = code
    sheet["C8"].font = Font(strike=True)
    sheet.row_dimensions[7].hidden = True
    book.create_sheet("Workings").sheet_state = "hidden"
    document = read(saved(book), "a.xlsx")
    assert blocks(document) == [
        ("heading", "Costs"),
        ("caption", "Cost report"),
        ("header", "Item | Month | Share | Cost"),
        ("row", "Clay | Mar 2025 | 25.6% | $1,234.50"),
        ("row", "Glaze | 2025-04-02 | 50% | 10^6"),
        ("row", "Total"),
        ("header", "Kiln | Firings"),
        ("row", "Bertha | 4"),
    ]
    assert [note.split()[1] for note in document.notes] == ["sheets", "rows", "formulas"]


def test_a_long_sheet_reads_the_same_in_slices(monkeypatch):
    book = openpyxl.Workbook()
    book.active.append(["Group", "Kiln", "Heat"])
    for number in range(60):
        book.active.append(["east" if number == 50 else None, f"kiln {number}", number])
    book.active.merge_cells("A52:A53")
    book.create_sheet("Other").append(["Last", "words"])
    whole = read(data := saved(book), "a.xlsx")
    monkeypatch.setattr("siftwell.extraction.office.slices._SLICE_BYTES", 1000)
    assert read(data, "a.xlsx") == whole
    assert "\n| kiln 49 | 49\neast | kiln 50 | 50\neast | kiln 51 | 51\n" in whole.text


def test_rows_that_a_filter_hides_are_read():
    book = openpyxl.Workbook()
    for row in [["Clay", "Cone"], ["Stone", 6], ["China", 10]]:
        book.active.append(row)
    book.active.auto_filter.ref = "A1:B3"
    book.active.auto_filter.add_filter_column(0, ["Stone"])
    book.active.row_dimensions[3].hidden = True
    assert read(saved(book), "a.xlsx").text == "Clay | Cone\nStone | 6\nChina | 10"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("dd/mm/yyyy hh:mm:ss", "04/03/2025 15:07:09"),
        ("[$-409]dddd\\, mmmm d\\, yy", "Tuesday, March 4, 25"),
        ('m"月"d"日" h:mm AM/PM', "3月4日 3:07 PM"),
    ],
)
def test_a_date_is_shown_in_its_format(code, expected):
    assert shown_date(dt.datetime(2025, 3, 4, 15, 7, 9, tzinfo=dt.UTC), code) == expected


def test_an_open_document_spreadsheet():
    rows = "".join(
        "<table:table-row>"
        + "".join(f"<table:table-cell><text:p>{text}</text:p></table:table-cell>" for text in row)
        + '<table:table-cell table:number-columns-repeated="16000"/></table:table-row>'
        for row in (["Clay", "Share"], ["Stone", "25%"])
    )
    body = f'<office:spreadsheet><table:table table:name="Sheet1">{rows}</table:table></office:spreadsheet>'
    assert blocks(read(odf("spreadsheet", body), "a.ods")) == [("header", "Clay | Share"), ("row", "Stone | 25%")]


def test_slides_have_their_numbers_and_notes():
    deck = pptx.Presentation()
    first = deck.slides.add_slide(deck.slide_layouts[1])
    first.shapes.title.text, first.placeholders[1].text = "Goals", "Fire 10"
    power = first.placeholders[1].text_frame.paragraphs[0].add_run()
    power.text = "3"
    power.font._element.set("baseline", "30000")
    first.notes_slide.notes_text_frame.text = "Say it twice."
    deck.slides.add_slide(deck.slide_layouts[6])
    deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_textbox(0, 0, 9, 9).text = "Thank you."
    assert [(one.page, one.label, one.text) for one in split_passages(read(saved(deck), "goals.pptx"))] == [
        (1, "Goals", "Fire 10^3\n\nSpeaker notes: Say it twice."),
        (3, "Goals > Slide 3", "Thank you."),
    ]


def written(fill):
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([["Clay", "Kilos", "Cost"], ["Stone\r\nware", 0], ["China", 3]]):
            sheet.write_row(number, 0, row)
        fill(book, sheet)
    return read(file.getvalue(), "a.xlsx")


@pytest.mark.parametrize(
    ("fill", "expected"),
    [
        (lambda _, sheet: sheet.write_column("C2", ["=B2*2", "=B3*2"]), "| 0\nChina | 3"),
        (lambda _, sheet: sheet.write_array_formula("C2:C3", "{=B2:B3*2}"), "| 0\nChina | 3"),
        (lambda _, sheet: sheet.write_formula("C3", "=B3*2", value=6), "| 0\nChina | 3 | 6"),
    ],
)
def test_a_formulas_placeholder_is_not_its_value(fill, expected):
    document = written(fill)
    assert document.text == f"Clay | Kilos | Cost\nStone ware {expected}"
    assert bool(document.notes) != expected.endswith("6")


def test_text_boxes_and_comments_follow_their_own_sheet():
    def fill(book, sheet):
        sheet.write_comment("B3", "Weighed wet.")
        sheet.insert_textbox("E9", "Second.")
        sheet.insert_textbox("E1", "First.")
        book.add_worksheet("Terms").insert_textbox("A1", "Pay in a week.")
        (hidden := book.add_worksheet("Old")).insert_textbox("A1", "Pay in a year.")
        hidden.hide()

    (first, _, cells), terms = places(written(fill))
    assert first == ("Sheet1",) and cells.endswith("3\n\nFirst.\n\nSecond.\n\nComment on China, Kilos: Weighed wet.")
    assert terms == (("Terms",), None, "Pay in a week.")


def test_a_text_that_is_repeated_past_the_limit_is_refused():
    with pytest.raises(ReadError, match="more text than the limit"):
        written(lambda _, sheet: sheet.write_column("D1", ["x" * 32_000] * 6500))


def slide_text(*boxes):
    """Each box is its text, left, top, width and height. They are drawn in the opposite order."""
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    for text, *extent in reversed(boxes):
        slide.shapes.add_textbox(*(100_000 * length for length in extent)).text = text
    slide.shapes.title.text = "Plan"
    return [text for _, text in blocks(read(saved(deck), "a.pptx"))[1:]]


@pytest.mark.parametrize(
    "boxes",
    [
        [("Keep", 0, 0, 9, 2), ("pots", 0, 2, 9, 9), ("Drop", 10, 0, 9, 2), ("tiles", 10, 2, 9, 9)],
        [("Top", 0, 0, 20, 2), ("a", 0, 3, 9, 2), ("b", 0, 6, 9, 2), ("c", 10, 3, 9, 2), ("End", 0, 9, 20, 2)],
        [("Owner", 0, 0, 4, 2), ("Ann", 5, 0, 14, 2), ("Due", 0, 3, 4, 2), ("May", 5, 3, 14, 2)],
        [("1 Dig", 0, 0, 9, 4), ("2 Mix", 10, 0, 9, 4), ("3 Dry", 0, 5, 9, 4), ("4 Fire", 10, 5, 9, 4)],
    ],
    ids=["columns", "between banners", "labels", "steps"],
)
def test_boxes_are_read_in_the_order_in_which_they_lie(boxes):
    assert slide_text(*boxes) == [box[0] for box in boxes]


def test_bold_labels_are_read_with_the_boxes_beside_them():
    deck = pptx.Presentation()
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    texts = ["Chair", "Ann", "Clerk", "Bo", "Cook", "Cy"]
    for at, text in enumerate(texts):
        run = shapes.add_textbox(at % 2 * 400, at // 2 * 100, 300, 50).text_frame.paragraphs[0].add_run()
        run.text, run.font.bold = text, not at % 2
    assert read(saved(deck), "a.pptx").text.split("\n\n")[1:] == texts


def test_a_hidden_slide_is_left_out_with_its_notes_and_the_next_keeps_its_number():
    deck = pptx.Presentation()
    for price in ("31", "48"):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = "Hire", price
        slide.notes_slide.notes_text_frame.text = f"Say {price}."
    deck.slides[0].element.set("show", "0")
    document = read(saved(deck), "a.pptx")
    assert "31" not in document.text and {block.page for block in document.blocks} == {2}
    assert document.notes == ("hidden slides are left out (1)",)


def test_a_chart_is_the_table_of_its_points_as_they_are_shown():
    deck = pptx.Presentation()
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    months, points, shares = CategoryChartData("0.0%"), XyChartData(), CategoryChartData()
    months.categories, shares.categories = [dt.date(2025, 1, 1), dt.date(2025, 2, 1)], ["pots", "tiles"]
    months.add_series("Late", [None, 0.125])
    points.add_series("Cracks").add_data_point(1180, 27)
    shares.add_series("Sold", [30, 10])
    kinds = [(XL_CHART_TYPE.LINE, months), (XL_CHART_TYPE.XY_SCATTER, points), (XL_CHART_TYPE.PIE, shares)]
    line, scatter, pie = (shapes.add_chart(kind, 0, 9 * at, 8, 8, data).chart for at, (kind, data) in enumerate(kinds))
    line.chart_title.text_frame.text, scatter.category_axis.axis_title.text_frame.text = "Trains", "Heat"
    pie.plots[0].has_data_labels = pie.plots[0].data_labels.show_percentage = True
    assert read(saved(deck), "a.pptx").text.split("\n\n")[1:] == [
        "Trains\n| Late\n2025-02-01 | 12.5%",
        "Heat | Cracks\n1180 | 27",
        "| Sold | Sold (share)\npots | 30 | 75%\ntiles | 10 | 25%",
    ]


@pytest.mark.parametrize(
    ("value", "code", "expected"),
    [
        (-1234.5, '"$"#,##0.00_);("$"#,##0.00)', "-$1,234.50"),
        (1234.4, "#,##0\\ [$€-407]", "1,234 €"),
        (2_500_000, '0.0,,"M"', "2.5M"),
        (0.1 + 0.2, "General", "0.3"),
        (45689, "m/d/yyyy", "2025-02-01"),
    ],
)
def test_a_number_is_shown_in_its_format(value, code, expected):
    assert shown_number(value, code) == expected


def word_file(body, styles="", inner="decimal", **others):
    """With one list, whose levels read 1. and 1.1."""
    levels = "".join(
        f'<w:lvl w:ilvl="{at}"><w:start w:val="1"/><w:numFmt w:val="{kind}"/><w:lvlText w:val="{text}"/></w:lvl>'
        for at, kind, text in [(0, "decimal", "%1."), (1, inner, "%1.%2")]
    )
    numbering = f'<w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum>'
    numbering += '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    contents = {"document": f"<w:body>{body}</w:body>", "styles": styles, "numbering": numbering}
    parts = {f"{name}.xml": f"<w:{name} {nsdecls('w', 'r')}>{xml}</w:{name}>" for name, xml in contents.items()}
    parts |= {name.replace("_", "."): content for name, content in others.items()}
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/"
    links = "".join(f'<Relationship Id="{name}" Type="{kind}{name.split(".")[0]}" Target="{name}"/>' for name in parts)
    space = "http://schemas.openxmlformats.org/package/2006/relationships"
    parts["_rels/document.xml.rels"] = f'<Relationships xmlns="{space}">{links}</Relationships>'
    return zipped({f"word/{name}": content for name, content in parts.items()})


def numbered(level):
    return f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="1"/></w:numPr>'


def test_headings_are_numbered_by_the_level_of_their_style():
    styles = "".join(
        f'<w:style w:type="paragraph" w:styleId="H{at}"><w:name w:val="heading {at + 1}"/><w:pPr>{numbered(at)}</w:pPr>'
        "</w:style>"
        for at in (0, 1)
    )
    body = "".join(f'<w:p><w:pPr><w:pStyle w:val="H{at}"/></w:pPr>{styled("", "A")}</w:p>' for at in (0, 1, 1, 0, 1))
    assert read(word_file(body, styles), "a.docx").text.split("\n\n") == ["1. A", "1.1 A", "1.2 A", "2. A", "2.1 A"]
    assert read(word_file(body, styles, "decimalZero"), "a.docx").text.endswith("1.02 A\n\n2. A\n\n2.01 A")


@pytest.mark.parametrize("change", ["del", "moveFrom"])
def test_a_deleted_paragraph_takes_no_number(change):
    def item(content, is_deleted=False):
        end = f'<w:rPr><w:{change} w:id="1"/></w:rPr>' if is_deleted else ""
        return f"<w:p><w:pPr>{numbered(0)}{end}</w:pPr>{content}</w:p>"

    gone = f'<w:{change} w:id="2"><w:r><w:delText>Sing.</w:delText></w:r></w:{change}>'
    body = item(styled("", "Open.")) + item(gone, True) + item(styled("", "Pay "), True) + item(styled("", "now."))
    assert read(word_file(body), "a.docx").text == "1. Open.\n2. Pay now."


def test_a_paragraph_deleted_in_rtf_takes_no_number():
    lists = (
        r"{\*\listtable{\list{\listlevel\levelnfc0\levelstartat1{\leveltext\'02\'00.;}{\levelnumbers\'01;}}\listid1}}"
    )
    lists += r"{\*\listoverridetable{\listoverride\listid1\listoverridecount0\ls1}}"
    body = r"\pard\ls1 Open.\par{\deleted Sing.\par}Pay.\par"
    assert read(r"{\rtf1" + lists + body + "}", "a.rtf").text == "1. Open.\n2. Pay."


def test_an_odt_list_goes_on_at_an_inner_level():
    levels = '<text:list-level-style-number text:level="1" style:num-format="1" style:num-suffix="."/>'
    levels += '<text:list-level-style-number text:level="2" style:num-format="a" text:display-levels="2"/>'
    outer = (
        '<text:list text:style-name="L" text:continue-numbering="true"><text:list-item>{}</text:list-item></text:list>'
    )
    line = "<text:p>A</text:p>"
    inner = f"<text:list><text:list-item>{line}</text:list-item></text:list>"
    body = "".join(outer.format(content) for content in (line, inner, inner, line))
    body = f"<text:tracked-changes>{outer.format('<text:p/>')}</text:tracked-changes>{body}"
    style = f'<text:list-style style:name="L">{levels}</text:list-style>'
    text = read(odf("text", f"{style}<office:text>{body}</office:text>"), "a.odt").text
    assert text.split("\n") == ["1. A", "1.a A", "1.b A", "2. A"]


def test_a_forms_boxes_are_not_repeated_across_its_fine_grid():
    word = docx.Document()
    table = word.add_table(2, 6)
    for row, first, last, text in [(0, 0, 1, "Name"), (0, 2, 5, "Town"), (1, 0, 3, "Street"), (1, 4, 5, "Code")]:
        table.cell(row, first).merge(table.cell(row, last)).text = text
    assert read(saved(word), "a.docx").text == "Name | Town\nStreet | Code"


@pytest.mark.parametrize("name", ["overlays.xls", "overlays.ods"])
def test_other_workbooks_have_their_text_boxes_and_comments(name):
    text = read((FIXTURES / name).read_bytes(), name).text
    assert text.startswith("Clays\n\nClay | Kilos\nChina | 3\n")
    assert "Delivery costs 35 €." in text and ": Weighed wet." in text


@pytest.mark.parametrize("name", ["hidden.ppt.gz", "slides.odp"])
def test_other_decks_leave_out_their_hidden_slides(name):
    document = read((FIXTURES / name).read_bytes(), name)
    assert "costs 48" in document.text and "Say 48" in document.text and "31" not in document.text
    assert "hidden slides are left out (1)" in document.notes


def test_an_open_document_deck_has_its_charts_in_order():
    text = read((FIXTURES / "slides.odp").read_bytes(), "a.odp").text
    assert text.index("2025-02-01 | 0.12") < text.index("| Cracks\n1180 | 27")


def test_embedded_bodies_are_read_in_their_places():
    bodies = {
        "a_html": "<p>One.",
        "b_rtf": r"{\rtf1 Two.\par}",
        "c_docx": word_file(f"<w:p>{styled('', 'Three.')}</w:p>"),
        "d_mht": "Content-Type: text/html\n\n<p>Four.",
    }
    body = "".join(f'<w:altChunk r:id="{name.replace("_", ".")}"/>' for name in [*bodies, "lost"])
    document = read(word_file(f"{body}<w:p>{styled('', 'End.')}</w:p>", **bodies), "a.docx")
    assert document.text.split() == ["One.", "Two.", "Three.", "Four.", "End."]
    assert document.notes == ("an embedded body is not read: it is missing",)


def test_an_office_file_is_dated_by_its_last_revision_unless_its_text_says_otherwise():
    word = docx.Document()
    word.core_properties.modified = dt.datetime(2024, 5, 6, tzinfo=dt.UTC)
    assert read(saved(word), "a.docx").date == dt.date(2024, 5, 6)
    word.add_paragraph("Version 2 · Last updated by Ann on 3rd March 2021")
    assert read(saved(word), "a.docx").date == dt.date(2021, 3, 3)


def test_a_package_that_would_take_too_much_memory_is_refused_before_it_is_parsed():
    small = bytearray(zipped({"word/document.xml": "<a/>"}))
    struct.pack_into("<I", small, small.rindex(b"PK\x01\x02") + 24, 101_000_000)  # its stated size
    with pytest.raises(ReadError, match="unpacks to 101 MB"):
        read(bytes(small), "a.docx")
    with pytest.raises(ReadError, match="XML tags and attributes, over the limit"):
        read(zipped({"word/document.xml": '<w:p a="" b=""/>' * 700_000}), "a.docx")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (zipped({"photos/a.jpg": "x"}), "an archive"),
        (zipped({"word/document.xml": "<a"}), "could not be read as DOCX"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "password"),
    ],
    ids=["archive", "incomplete", "cut", "locked"],
)
def test_other_files_are_refused_with_the_cause(data, cause):
    with pytest.raises(ReadError, match=cause):
        read(data, "a.docx")
