"""A PDF's text is what a reader sees on its pages."""

import random
import re
import textwrap
from collections import Counter

import pytest

from tests.support.extracted import blocks, read
from tests.support.pdfs import Sheet, pdf_of

UP, DOWN, SYMBOL = {"size": 7, "rise": 4}, {"size": 7, "rise": -2}, {"font": "symbol"}
HEDGE = (
    "The hedge was planted in the autumn, with fine roots set in a flat trench and firmed by foot, "
    "and it was watered on each of the dry days that followed until the first frost came."
)
POND = (
    "The pond was dug in the spring, lined with clay from the lower field and left to fill with rain, "
    "and the newts had found it well before the end of its second summer."
)


def document(*sheets, **entries):
    return read(pdf_of(*sheets, **entries), "file.pdf")


def texts(*sheets, **entries):
    return [text for _, text in blocks(document(*sheets, **entries))]


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        (["It holds 10", ("6", UP), " litres."], "It holds 10^6 litres."),
        (["A dose of 10", ("-3", UP), " g."], "A dose of 10^-3 g."),
        (["It costs $40", ("2", UP), " a year."], "It costs $40^2 a year."),
        (["Add H", ("2", DOWN), "O on the 3", ("rd", UP), " day."], "Add H₂O on the 3rd day."),
        ([("1", UP), "500 were asked."], "^1 500 were asked."),
        (["So x", ("12", UP), " is in tin", ("a", UP), "."], "So x^12 is in tin^a."),
        (["Take 50 ", ("m", SYMBOL), "g at ", ("-", SYMBOL), "5 ", ("°", SYMBOL), "C."], "Take 50 µg at −5 °C."),
        (["Keep it ", ("£", SYMBOL), " 8 bar."], "Keep it ≤ 8 bar."),
        ([("WIDELY", {"before": "1.6 Tc"}), (" set words.", {"before": "0 Tc"})], "WIDELY set words."),
        (["Ask Mr M¨uller."], "Ask Mr Müller."),
    ],
)
def test_characters_read_as_they_show(runs, expected):
    assert texts(Sheet().text(72, 200, *runs)) == [expected]


def test_a_fraction_is_not_one_number():
    sheet = (
        Sheet()
        .text(72, 200, "Add 3")
        .text(100, 195, "1", size=7)
        .rule(99.5, 197, 104.5, 197)
        .text(100, 204, "2", size=7)
    )
    assert texts(sheet.text(108, 200, "cups.")) == ["Add 3 1/2 cups."]


def test_the_numbers_of_a_manuscripts_lines_go():
    lines = textwrap.wrap(f"{HEDGE} {POND}", 50)
    assert texts(Sheet().rows([40, 72], 200, [[str(n), line] for n, line in enumerate(lines, 7)])) == [
        f"{HEDGE} {POND}"
    ]


def test_characters_that_a_font_does_not_name_are_marked_and_noted():
    found = document(Sheet().text(72, 200, "It fell by ", ("-", {"font": "keyless"}), "5."))
    assert found.text == "It fell by \ufffd5."
    assert "what some characters on page 1 are" in found.notes[0]


@pytest.mark.parametrize("by_annotation", [False, True])
def test_struck_text_goes_and_underlined_text_stays(by_annotation):
    sheet = Sheet().text(72, 200, "Pay").text(100, 200, "2035 euros").rule(72, 202, 90, 202)
    if by_annotation:
        sheet.annotate(100, 200, 11, "/Subtype /StrikeOut /QuadPoints [100 601 111 601 100 589 111 589]")
    else:
        sheet.rule(100, 197, 111, 197)
    found = document(sheet)
    assert (found.text, found.notes) == ("Pay 35 euros", ("struck-out text on page 1 is left out",))


def test_text_that_does_not_show_goes():
    sheet = Sheet().text(72, 200, "Hire ", ("nobody but ", {"before": "1 g"}), ("only ", {"before": "3 Tr"}), "Ann.")
    sheet.draw("0 g 70 485 200 20 re f").text(72, 300, ("White on black.", {"before": "1 g"})).text(700, 400, "Off.")
    sheet.draw("q 0.7 0.7 -0.7 0.7 100 100 cm").text(0, 792, "DRAFT", size=60).draw("Q")
    found = document(sheet)
    assert found.text == "Hire Ann.\n\nWhite on black."
    assert found.notes == ("text that does not show on page 1 is left out",)


def test_white_text_on_a_gradient_stays():
    shading = "/ShadingType 2 /ColorSpace /DeviceGray /Coords [0 0 612 0] /Function << /FunctionType 2 /Domain [0 1] "
    shading += "/C0 [0] /C1 [0.5] /N 1 >>"
    sheet = Sheet().draw("/Pattern cs /Fade scn 70 485 200 20 re f 1 g 70 385 200 20 re f")
    sheet.text(72, 300, ("Not for sale.", {"before": "1 g"})).text(72, 400, ("Unseen words.", {"before": "1 g"}))
    data = pdf_of(sheet).replace(
        b"/Font <<", f"/Pattern <</Fade <</PatternType 2 /Shading <<{shading}>>>>>> /Font <<".encode()
    )
    assert read(data, "a.pdf").text == "Not for sale."


def test_a_page_on_its_side_is_read_upright():
    sheet = Sheet().draw("0 1 -1 0 792 0 cm").rows([72, 200], 300, [["Depot", "Vans"], ["North", "12"], ["South", "7"]])
    assert texts(sheet, page="/Rotate 90") == ["Depot | Vans", "North | 12", "South | 7"]


def test_what_was_typed_into_a_form_stands_beside_its_label():
    sheet = Sheet().lines(72, 200, ["Club:", "Room:", "Insured:", "Code:"], step=24)
    sheet.annotate(200, 200, 150, "/Subtype /Widget /FT /Tx /T (club) /V (Otter Chess Club)")
    sheet.annotate(
        200, 224, 150, "/Subtype /Widget /FT /Ch /Ff 131072 /T (room) /V (b) /Opt [[(a) (Attic)] [(b) (Barn)]]"
    )
    sheet.annotate(
        200, 248, 12, "/Subtype /Widget /FT /Btn /T (insured) /V /Yes /AS /Yes /AP << /N << /Yes 4 0 R >> >>"
    )
    sheet.annotate(200, 272, 150, "/Subtype /Widget /FT /Tx /Ff 8192 /T (code) /V (hunter2)")
    sheet.annotate(72, 400, 150, "/Subtype /FreeText /Contents (Paid in cash.)")
    sheet.annotate(72, 500, 20, "/Subtype /Text /Contents (Is this right?)")
    assert texts(sheet) == ["Club: | Otter Chess Club", "Room: | Barn", "Insured: | ☒", "Code:", "Paid in cash."]


def test_right_to_left_text_keeps_its_numbers_and_latin_words():
    def shown(*words):
        return " ".join(word if word.isascii() else word[::-1] for word in reversed(words))

    sheet = Sheet().text(300, 200, shown("המחיר", "הוא", "1,250", "עבור", "Linux Mint", "בלבד"), font="hebrew")
    rows = [["כמות", "שם"], ["12", "תפוח"], ["7", "אגס"]]
    sheet.rows([300, 400], 260, [list(map(shown, row)) for row in rows], font="hebrew")
    assert texts(sheet) == ["המחיר הוא 1,250 עבור Linux Mint בלבד", "שם | כמות", "תפוח | 12", "אגס | 7"]


@pytest.mark.parametrize("line_by_line", [False, True])
def test_columns_are_read_one_after_the_other(line_by_line):
    left, right = textwrap.wrap(HEDGE, 40), textwrap.wrap(POND, 40)
    sheet = Sheet().text(72, 150, "Notes on the garden and on all that grows there", size=18)
    if line_by_line:
        sheet.rows([72, 300], 200, zip(left, right, strict=True), step=12)
    else:
        sheet.lines(72, 200, left).lines(300, 200, right)
    assert texts(sheet)[1:] == [HEDGE, POND]


def test_a_sentence_over_two_pages_is_whole_and_cited_where_it_begins():
    lines = textwrap.wrap(HEDGE + " Finches nest in it.", 70)
    first = Sheet().lines(72, 660, lines[:2]).text(72, 700, ("1", UP), " See the plan.", size=8).text(300, 760, "1")
    found = document(first, Sheet().lines(72, 72, lines[2:]).text(300, 760, "2"))
    assert [text for _, text in blocks(found)] == [HEDGE, "^1 See the plan.", "Finches nest in it."]
    assert [block.page for block in found.blocks] == [1, 1, 2]


def test_a_hyphen_at_the_end_of_a_line_stays_in_a_compound():
    lines = [
        "The temperature of a well-made kiln is even, and that tem-",
        "perature is held in each of the many other kilns by a well-",
        "known method that was worked out in the years from 1990-",
        "1995 by the potters of the valley, who were mostly Anglo-",
        "Saxon.",
    ]
    (text,) = texts(Sheet().lines(72, 200, lines))
    assert all(word in text for word in ("that temperature is", "well-known", "1990-1995", "Anglo-Saxon"))


def test_an_identifier_that_is_split_after_an_underscore_is_whole():
    lines = [
        "The heat of the kiln is set in its control file by firing_",
        "temperature, and the potter who set it signs here: ______",
        "before the door is closed for the night.",
    ]
    (text,) = texts(Sheet().lines(72, 200, lines))
    assert "firing_temperature" in text and "______ before" in text


def test_headings_lists_and_code():
    sheet = (
        Sheet()
        .text(72, 100, "Kilns", size=20)
        .text(72, 130, "1.1 Firing", font="bold")
        .lines(72, 150, textwrap.wrap(HEDGE))
    )
    sheet.rows([72, 95], 200, [["1.", "Stack the shelves."]]).rows([95, 118], 214, [["(a)", "Leave a gap."]])
    sheet.rows([72, 95], 228, [["2.", "Shut the door."]]).text(72, 260, "- 5 is the lowest setting.")
    sheet.lines(72, 290, ["if hot:", "    vent(2)    # wide"], font="code")
    found = document(sheet)
    assert [(block.kind, block.level or block.depth) for block in found.blocks] == [
        *[("heading", 1), ("heading", 2), ("paragraph", 0)],
        *[("item", 1), ("item", 2), ("item", 1), ("paragraph", 0), ("code", 0)],
    ]
    assert [text for _, text in blocks(found)][3:] == [
        *["1. Stack the shelves.", "(a) Leave a gap.", "2. Shut the door.", "- 5 is the lowest setting."],
        "if hot:\n    vent(2)    # wide",
    ]


def test_furniture_goes_and_gives_the_pages_their_labels():
    sheets = [
        Sheet()
        .rows([72, 500], 40, [[f"Chapter {n // 2}: Clay", str(n)]])
        .text(72, 300, f"Fact {n}.")
        .text(72, 760, "Kiln Press")
        for n in range(11, 16)
    ]
    found = document(*sheets)
    assert found.text == "\n\n".join(f"Fact {n}." for n in range(11, 16))
    assert found.page_labels == ("11", "12", "13", "14", "15")


@pytest.mark.parametrize("totals", [("350", "920", "185"), ("50", "50", "60"), ("1", "2", "3")])
@pytest.mark.parametrize("wording", ["Total due: {} euros", "Balance £{}", "Pallets delivered {}"])
def test_what_only_looks_like_furniture_stays(wording, totals):
    pages = [
        [f"Invoice {n}", f"Customer: {name}", wording.format(total)]
        for n, name, total in zip((1, 2, 3), "ABC", totals, strict=True)
    ]
    sheets = [Sheet().text(72, 50, top).text(72, 300, middle).text(72, 750, foot) for top, middle, foot in pages]
    assert texts(*sheets) == [line for page in pages for line in page]


@pytest.mark.parametrize("count", [1, 6])
def test_an_invoices_number_stays_beside_that_of_its_page(count):
    heads = [[f"Invoice {1040 + n}", f"Page {n + 1} of {count}"] for n in range(count)]
    sheets = [Sheet().rows([72, 480], 40, [head]).text(72, 300, "Paid.") for head in heads]
    assert texts(*sheets) == [text for name, _ in heads for text in (name, "Paid.")]


def test_japanese_that_runs_down_the_page():
    lines = ["あいうえおかきくけこさしすせそたちつてと", "なにぬねのはひふへほ"]
    sheet = Sheet()
    for across, line in enumerate(lines):
        for down, letter in enumerate(line):
            sheet.text(500 - 14 * across, 200 + 10 * down, chr(ord(letter) - 0x3000), font="kana")
    assert texts(sheet) == ["".join(lines)]


def test_contents_go_and_a_price_list_stays():
    def dotted(entries):
        return Sheet().lines(72, 200, [f"{name} {'.' * 40} {figure}" for name, figure in entries])

    chapters = [("Shaving", 3), ("Cutting", 4), ("Washing", 5)]
    prices = [("Fringe", 1), ("Rinse", 2), ("Wax", 2), ("Parting", 4), ("Tonic", 5)]
    found = texts(
        dotted(chapters), dotted(prices), *(Sheet().text(72, 200, f"{name} comes next.") for name, _ in chapters)
    )
    assert found == [f"{name} | {price}" for name, price in prices] + [f"{name} comes next." for name, _ in chapters]


@pytest.mark.parametrize(
    ("declared", "title"),
    [
        ("Kiln report", "Kiln report"),
        *((junk, "Firing") for junk in ("about:blank", "Microsoft Word - a.doc", "0001-18-0005")),
    ],
)
def test_what_a_file_says_of_itself(declared, title):
    sheets = Sheet().text(72, 100, "Firing", size=20).text(72, 200, "It is hot."), Sheet().text(72, 200, "It cools.")
    labels = "/PageLabels << /Nums [0 << /S /r >> 1 << /S /D /P (A-) >>] >>"
    found = document(*sheets, info=f"/Title ({declared}) /Author (Ada Marsh)", catalog=labels)
    assert (found.title, found.author, found.page_labels) == (title, "Ada Marsh", ("i", "A-1"))


@pytest.mark.parametrize("seed", range(40))
def test_no_word_is_lost_wherever_it_stands(seed):
    chance = random.Random(seed)
    sheet, words = Sheet(), (f"{first}{number}x" for number in range(999) for first in "wW")
    written = []
    for y in sorted(chance.sample(range(130, 660, 12), chance.randint(1, 30))):
        for x in sorted(chance.sample(range(40, 520, 120), chance.randint(1, 4))):
            phrase = [next(words) for _ in range(chance.randint(1, 2))] + chance.choice(
                [[], [], ["12"], ["$"], ["(3)"]]
            )
            written += phrase
            font, size = chance.choice(["plain"] * 4 + ["bold", "code"]), chance.choice([10, 10, 10, 8, 11])
            sheet.text(x + chance.choice([0, 0, 9]), y, " ".join(phrase), font=font, size=size)
        if chance.random() < 0.3:
            sheet.rule(chance.choice([30, 150]), y + 3, 560, y + 3)
    for x in chance.sample(range(35, 560, 120), chance.choice([0, 0, 2, 5])):
        sheet.rule(x, 120, x, chance.choice([400, 670]))
    for x in range(40, 560, 130) if seed % 4 == 0 else ():
        sheet.text(x, 680, "7")
    found = Counter(re.findall(r"[wW]\d+x", document(sheet).text))
    assert not Counter(word for word in written if word[-1] == "x") - found
