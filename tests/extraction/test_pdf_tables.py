"""A PDF's tables have each figure in its row and column."""

from pathlib import Path

import pypdfium2 as pdfium
import pytest

from siftwell.extraction.passages import split_passages
from tests.support.extracted import blocks, read
from tests.support.pdfs import Face, Sheet, pdf_of

STOCK = [["Part", "Name", "Stock"], ["P1", "Brass bolt", "11"], ["P2", "Nut", "18"], ["P3", "Hinge", "7"]]
FILINGS = Path(__file__).parents[3] / "shared/data/filings/docs"


def pieces(*sheets):
    return blocks(read(pdf_of(*sheets), "file.pdf"))


def table(rows):
    return [("row" if at else "header", " | ".join(row)) for at, row in enumerate(rows)]


def test_an_income_statement():
    sheet = Sheet().text(230, 100, "Statement of Income", font="bold").text(250, 114, "(in millions)")
    sheet.text(390, 140, "Year ended", font="bold").rule(330, 143, 510, 143)
    sheet.rows([350, 450], 155, [["June 30,\n2024", "June 30,\n2023"]], font="bold")
    rows = [
        ["Revenue", "$", "1,200", "$", "1,100"],
        ["Costs:"],
        ["Materials, and the wages of those who"],
        ["work on them", "", "(700)", "", "(650)"],
        ["Write-offs", "", "", "", "(5)"],
        ["Net income", "$", "500", "$", "445"],
    ]
    sheet.rows([72, 330, 365, 430, 465], 185, rows).text(72, 300, "See the notes.")
    assert pieces(sheet) == [
        ("heading", "Statement of Income"),
        ("caption", "(in millions)"),
        ("header", "| Year ended June 30, 2024 | Year ended June 30, 2023"),
        ("row", "Revenue | $1,200 | $1,100"),
        ("row", "Costs:"),
        ("row", "Materials, and the wages of those who work on them | (700) | (650)"),
        ("row", "Write-offs | | (5)"),
        ("row", "Net income | $500 | $445"),
        ("paragraph", "See the notes."),
    ]


def test_merged_cells_are_filled_in():
    sheet = Sheet().rows([76, 176, 276, 376], 200, [["Zone", "Size", "Day", "Night"]], font="bold")
    sheet.text(76, 230, "North").rows([176, 276, 376], 220, [["Small", "4", "5"], ["Large", "8", "9"]], step=20)
    sheet.rows([76, 176, 276], 260, [["South", "Any", "free"]])
    for y in range(186, 267, 20):
        sheet.rule(172 if y == 226 else 72, y, 472, y)
    for x in range(72, 473, 100):
        sheet.rule(x, 186, x, 246 if x == 372 else 266)
    rows = ["Zone Size Day Night", "North Small 4 5", "North Large 8 9", "South Any free free"]
    assert pieces(sheet) == table([row.split() for row in rows])


def test_cells_of_several_lines():
    rows = [
        ["Role", "Duty", "Holder"],
        ["Warden", "Locks the gate and keeps\nthe list of members", "Ann Reed"],
        ["Deputy\nwarden", "Mows the paths", "Hugh Voss"],
        ["Clerk", "Takes the minutes", "Odile\nMarsh"],
    ]
    sheet = Sheet().rows([72, 172, 372], 200, rows[:1]).rows([72, 172, 372], 218, rows[1:], step=30)
    assert pieces(sheet) == table([[cell.replace("\n", " ") for cell in row] for row in rows])


def test_a_table_that_is_drawn_column_by_column():
    sheet = Sheet()
    for x, column in zip([72, 172, 372], zip(*STOCK, strict=True), strict=True):
        sheet.lines(x, 200, column, step=14)
    assert pieces(sheet) == table(STOCK)


@pytest.mark.parametrize("repeats_header", [False, True])
@pytest.mark.parametrize("last_cell", ["{}", "shelf {}"])
def test_a_table_over_pages_has_one_header_and_all_its_rows(repeats_header, last_cell):
    rows = [[f"P{n}", "Brass bolt", last_cell.format(n)] for n in range(160)]
    sheets = [
        Sheet().rows([72, 172, 372], 40, STOCK[: repeats_header or not at] + rows[at : at + 40], step=18)
        for at in range(0, 160, 40)
    ]
    document = read(pdf_of(*sheets), "file.pdf")
    assert blocks(document) == table(STOCK[:1] + rows)
    last = split_passages(document)[-1]
    assert (last.page, last.table_head) == (4, "Part | Name | Stock")


@pytest.mark.parametrize(
    ("y", "line", "expected"),
    [
        (180, "Table 2. Parts in stock", [("caption", "Table 2. Parts in stock")]),
        (265, "Table 2: Parts in stock.", [("caption", "Table 2: Parts in stock.")]),
        (
            180,
            "We counted in May. These were left:",
            [("paragraph", "We counted in May."), ("caption", "These were left:")],
        ),
        (180, "Table 2 lists what we have.", [("paragraph", "Table 2 lists what we have.")]),
    ],
)
def test_captions(y, line, expected):
    assert pieces(Sheet().rows([72, 172, 372], 200, STOCK).text(72, y, line)) == expected + table(STOCK)


@pytest.mark.parametrize("count", [1, 2])
def test_the_last_rows_may_leave_a_column_empty(count):
    first, second = Sheet().rows([72, 172, 372], 660, STOCK), Sheet().rows([72, 372], 130, [["Loose", "36"]] * count)
    assert pieces(first, second) == table(STOCK) + [("row", "Loose | | 36")] * count


def test_an_empty_cell_is_not_filled_without_evidence():
    rows = [["Item", "Kind", "Price"], ["Pen", "Steel", "4"], ["Ink", "Blue", "2"], ["", "Postage", "3"]]
    assert pieces(Sheet().rows([72, 172, 372], 200, rows))[-1] == ("row", "| Postage | 3")
    sheet = Sheet().rows(
        [72, 172, 372], 200, [["Item", "Net", "Tax"], ["Pen", "4", "1"], ["Ink", "2"], ["Nib", "3", "2"]]
    )
    sheet.rule(72, 203, 400, 203).rule(170, 217, 200, 217).rule(170, 231, 400, 231)
    assert ("row", "Ink | 2") in pieces(sheet)


def test_two_tables_stay_apart():
    other = [["Depot", "Vans"], ["North", "12"], ["South", "7"]]
    assert pieces(Sheet().rows([72, 172, 372], 200, STOCK).rows([72, 260], 272, other)) == table(STOCK) + table(other)


@pytest.mark.skipif(not FILINGS.exists(), reason="the companies' reports are not here")
@pytest.mark.parametrize(
    ("name", "page", "header", "row"),
    [
        ("ADOBE_2022_10K", 54, "| Years Ended December 2, 2022 |", "Net income | $4,756 | $4,822 | $5,260"),
        ("AMAZON_2017_10K", 38, "| Year Ended December 31, 2015 |", "Interest expense | (459) | (484) | (848)"),
        ("BESTBUY_2023_10K", 40, "Fiscal Years Ended | January 28, 2023 |", "Restructuring charges | 147 | (34) | 254"),
        (
            "BOEING_2022_10K",
            55,
            "Years ended December 31, | 2022 |",
            "Basic loss per share | ($8.30) | ($7.15) | ($20.88)",
        ),
        (
            "Pfizer_2023Q2_10Q",
            8,
            "| Three Months Ended July 3, 2022 |",
            "Revenues | $12,734 | $27,742 | $31,015 | $53,402",
        ),
        ("ULTABEAUTY_2023Q4_EARNINGS", 6, "| 13 Weeks Ended January 28, 2023", "Basic | $6.73 | | $5.44"),
    ],
)
def test_real_income_statements(name, page, header, row, tmp_path):
    with pdfium.PdfDocument(FILINGS / f"{name}.pdf") as whole, pdfium.PdfDocument.new() as part:
        part.import_pages(whole, [page - 1])
        part.save(tmp_path / "page.pdf")
    found = blocks(read((tmp_path / "page.pdf").read_bytes(), "page.pdf"))
    assert header in next(text for kind, text in found if kind == "header")
    assert ("row", row) in found


def justified(sheet, y, lines, width=240):
    """In Courier, whose letters are 6 points wide. A space after a full stop stretches twice as far."""
    for at, line in enumerate(lines):
        words, x = line.split(), 72
        shares = [2 if word.endswith(".") else 1 for word in words[:-1]]
        space = (width - 6 * len("".join(words))) / sum(shares)
        for word, share in zip(words, [*shares, 0], strict=True):
            sheet.text(x, y + 12 * at, word, font=Face("Even", "".join(sorted(set("".join(lines)) - {" "}))))
            x += 6 * len(word) + share * space
    return sheet


@pytest.mark.parametrize(
    "loose",
    [
        ["Carts came daily. The miller was", "paid in grain. Nobody thought"],
        ["Northumberland, Westmorland and", "Cumberland contributed equally"],
        [
            "uncharacteristically too",
            "counterrevolutionaries of",
            "uncharacteristically vague ideas came by",
        ],
    ],
)
def test_justified_prose_is_no_table(loose):
    lines = ["The mill stood by the ford for some ages", *loose, "and so it went on until the river dried."]
    assert pieces(justified(Sheet(), 200, lines)) == [("paragraph", " ".join(lines))]


ORDER = [["Client", "Moss Farm"], ["Van", "Luton"], ["Deposit", "90 euros"], ["Dates", "2 to 5 May"], ["Slot", "Noon"]]


@pytest.mark.parametrize("colon", ["", ":"])
def test_labels_keep_their_values_beside_a_shorter_list(colon):
    rows = [[label + colon, value] for label, value in ORDER]
    beside = [["Depot" + colon, "Leith"], ["Bay" + colon, "West"], ["Desk" + colon, "Two"]]
    found = [text for _, text in pieces(Sheet().rows([72, 170], 200, rows).rows([340, 440], 200, beside))]
    assert all(any(text.startswith(" | ".join(row)) for text in found) for row in rows)


def test_labels_keep_their_values_beside_an_address_and_under_a_total():
    sheet = Sheet().lines(72, 200, ["Moss Farm", "4 Quay Street", "Leith", "Scotland"])
    sheet.rows([400, 490], 204, ORDER[:3], step=18)
    sheet.rows([72, 224, 313, 450], 267, [["Item", "Days", "Rate", "Sum"], ["Van", "2", "100", "200"]], step=24)
    sheet.rows([313, 450], 307, [["Total", "200"]], font="bold").rows([72, 150], 332, ORDER[3:], step=12)
    found = [text for _, text in pieces(sheet)]
    assert all(" | ".join(row) in found for row in ORDER)


def test_labels_keep_their_values_when_a_form_is_filled_in_afterwards():
    labels, values = [f"{label}:" for label, _ in ORDER], [value for _, value in ORDER]
    sheet = Sheet().lines(72, 200, labels, step=14, font="bold").lines(170, 200, values, step=14)
    assert [text for _, text in pieces(sheet)] == [f"{label}: | {value}" for label, value in ORDER]


@pytest.mark.parametrize(("x", "kind"), [(76, "heading"), (232, "caption")])
def test_column_names_under_a_banner(x, kind):
    sheet = (
        Sheet().draw("70 590 360 15 re S 70 528 360 77 re S 190 528 240 45 re S").text(x, 198, "Stores", font="bold")
    )
    sheet.rows([76, 200, 340], 214, STOCK[:1], font="bold").rows([76, 200, 340], 230, STOCK[1:])
    assert pieces(sheet) == [(kind, "Stores"), *table(STOCK)]


def test_names_that_are_centred_in_cells_of_several_lines():
    sheet = (
        Sheet()
        .lines(72, 206, ["Kind of", "tree"])
        .text(200, 212, "Rows")
        .lines(290, 200, ["Trees", "lost to", "frost"])
    )
    sheet.lines(380, 206, ["Trees", "sold"]).rows(
        [72, 206, 296, 386], 244, [["Ash", "4", "12", "30"], ["Elm", "6", "9", "41"]]
    )
    assert pieces(sheet)[0] == ("header", "Kind of tree | Rows | Trees lost to frost | Trees sold")


def test_a_second_period_beneath_the_first_has_its_own_header():
    sheet = Sheet()
    for top, period, sales in (200, "Three", ["120", "110"]), (256, "Six", ["250", "215"]):
        sheet.text(350, top, f"{period} Months Ended").rule(325, top + 3, 470, top + 3)
        sheet.rows(
            [72, 330, 420], top + 14, [["(millions)", "July 2023", "July 2022"], ["Sales", *sales], ["Tax", "9", "8"]]
        )
    assert [text for kind, text in pieces(sheet) if kind == "header" or "Sales" in text] == [
        "(millions) | Three Months Ended July 2023 | Three Months Ended July 2022",
        "Sales | 120 | 110",
        "(millions) | Six Months Ended July 2023 | Six Months Ended July 2022",
        "Sales | 250 | 215",
    ]


def test_a_label_at_the_foot_of_an_underlined_cell():
    rows = [
        ["A-1", ["Articles of the company, as they were restated"], "2020"],
        ["A-2", ["Lease of the warehouse and the yard beside it,", "Mill Lane"], "2011"],
        ["A-3", ["Loan from the Harbour Savings and Trust Bank", "Limited"], "2018"],
    ]
    sheet, y = Sheet().rows([72, 130, 420], 186, [["Item", "Paper", "Year"]], font="bold"), 200
    for label, lines, year in rows:
        foot = y + 12 * (len(lines) - 1)
        sheet.text(72, foot, label).lines(130, y, lines).rule(130, y + 1.5, 333, y + 1.5).text(420, foot, year)
        y = foot + 13
    assert [text for _, text in pieces(sheet)[1:]] == [f"{a} | {' '.join(b)} | {c}" for a, b, c in rows]


def test_a_cell_that_cuts_its_text_stays_apart_from_the_next():
    sheet = Sheet().rows([72, 130, 300], 200, STOCK[:3], step=14)
    sheet.draw("q 70 546 58 14 re W n").text(72, 242, "P3-galvanised").draw("Q").rows([130, 300], 242, [STOCK[3][1:]])
    assert pieces(sheet)[-1] == ("row", "P3-galvanised | Hinge | 7")


def test_struck_words_leave_no_columns_behind():
    sheet = Sheet()
    for y, start in (200, "Rent is due "), (212, "Gas is read "):
        sheet.text(72, y, start).text(127, y, "on the last day", font="code").rule(127, y - 3, 217, y - 3)
        sheet.text(220, y, "monthly.")
    assert " ".join(text for _, text in pieces(sheet)) == "Rent is due monthly. Gas is read monthly."
