"""What shows of a PDF's glyphs: lines through and under them, windows, signs, ligatures and syllables."""

import textwrap

import pytest

from tests.support.extracted import blocks, read
from tests.support.pdfs import Face, Sheet, pdf_of

FRAME = [[(50, 0), (50, 700), (750, 700), (750, 0)], [(110, 60), (690, 60), (690, 640), (110, 640)]]
TICK = [[(50, 300), (120, 360), (280, 180), (690, 700), (750, 650), (280, 0)]]
CROSS = [[(50, 60), (690, 700), (750, 640), (110, 0)], [(50, 640), (110, 700), (750, 60), (690, 0)]]
INNER_CROSS = [[(0.7 * x + 120, 0.7 * y + 105) for x, y in stroke] for stroke in CROSS]
NOTICE = (
    "우리 동네 수영장은 다음 주부터 새벽에도 문을 열며 "
    "어린이는 보호자와 함께 들어와야 하고 수영장 모자는 꼭 써야 합니다."
)


def document(sheet):
    return read(pdf_of(sheet), "file.pdf")


@pytest.mark.parametrize(("ascent", "descent"), [(760, -240), (1100, -700), (600, -600), (2400, -200)])
@pytest.mark.parametrize(
    ("rise", "expected"),
    [
        (-1.2, "Dogs are not allowed."),
        (0, "Dogs are not allowed."),
        (2.8, "Dogs are allowed."),
        (8, "Dogs are not allowed."),
    ],
)
def test_only_a_line_through_the_letters_strikes_them(ascent, descent, rise, expected):
    face = Face("Tall", "Dogsarentlwd.", ascent=ascent, descent=descent)
    sheet = Sheet().text(72, 200, "Dogs are not allowed.", font=face).rule(126, 200 - rise, 144, 200 - rise)
    assert document(sheet).text == expected


@pytest.mark.parametrize(
    "windows", ["60 560 300 60 re W n", "0 560 612 232 re W n 60 0 m 360 0 l 360 620 l 60 620 l W n"]
)
def test_text_outside_its_window_is_left_out(windows):
    sheet = Sheet().draw(f"q {windows}").text(72, 200, "The fee is 40 euros.").text(72, 300, "It was 25.").draw("Q")
    found = document(sheet.text(72, 400, "Pay at the desk."))
    assert found.text == "The fee is 40 euros.\n\nPay at the desk."
    assert found.notes == ("text that does not show on page 1 is left out",)


def test_a_cropped_figure_shows_only_its_part_of_another_page():
    other = Sheet().text(72, 200, "Ground floor").text(72, 300, "Draft, not agreed").text(300, 200, "Cellar")
    assert document(Sheet().place(other, "60 560 200 620", shift=250)).text == "Ground floor"
    clipped = Sheet().draw("q 540 0 72 792 re W n").place(other, "0 0 612 792", shift=250).draw("Q")
    assert document(clipped).text == "Cellar"


def test_a_word_that_a_narrow_cell_cuts_is_kept():
    sheet = Sheet().draw("q 70 588 60 14 re W n").text(72, 200, "Annual subscription for members").draw("Q")
    assert document(sheet).text == "Annual subscription"


@pytest.mark.parametrize(
    ("font", "code", "outline", "expected"),
    [
        ("OfficeDings", "q", FRAME, "☐"),
        ("OfficeDings", "r", FRAME + INNER_CROSS, "☒"),
        ("OfficeDings", "3", TICK, "✓"),
        ("OfficeDings", "7", CROSS, "✗"),
        ("OfficeDings", "h", [[(50, 0), (300, 700), (750, 0)]], "\ufffd"),
        ("F7", "*", FRAME, "☐"),
        ("F7", "\uf0a3", FRAME, "☐"),
        ("F7", "\uf00c", TICK, "✓"),
        ("F7", "x", CROSS, "x"),
        ("F7", "`", [[(50, 0), (50, 700), (500, 700)]], "₹"),
        ("F7", "`", [[(100, 700), (200, 700), (300, 550)]], "`"),
        ("Wingdings2", "\uf052", FRAME, "☑"),
        ("ITFRupee", "H", TICK, "₹"),
        ("EuroSans-Regular", "e", TICK, "€"),
    ],
)
def test_a_sign_reads_as_it_looks(font, code, outline, expected):
    sheet = Sheet().text(72, 200, "Lunch ", (code, {"font": Face(font, code, {code: outline})}), " 12")
    assert document(sheet).text == f"Lunch {expected} 12"


@pytest.mark.parametrize("lam_alef", ["لا", "\ufefb"])
def test_the_letters_of_an_arabic_ligature_keep_their_order(lam_alef):
    drawn = ["ة", "ث", lam_alef, "ث", " ", "م", lam_alef, "س"]
    face = Face("Naskh", tuple(dict.fromkeys(letter for letter in drawn if letter != " ")))
    assert document(Sheet().text(400, 200, (drawn, {"font": face}))).text == "سلام ثلاثة"


def test_other_ligatures_go_the_way_of_lam_alef():
    drawn = ["م", "لا", "س", " ", "في", " ", "ل", "ا"]
    face = Face("Naskh", tuple(letter for letter in drawn if letter != " "))
    assert document(Sheet().text(400, 200, (drawn, {"font": face}))).text == "ال في سلام"


def test_a_browsers_arabic_words_are_parted_only_at_their_spaces():
    """It names each glyph by ActualText, so PDFium gives the box of the ink, and it draws no space."""
    face = Face("Naskh", "عيبا", {letter: [[(0, 0), (300, 500), (600, 0)]] for letter in "عيبا"})
    sheet = Sheet().text(100, 300, "عيب " * 15, font=face)  # typed spaces elsewhere say nothing of these
    for x, letter in zip([400, 406, 412, 420.5, 426.5], "عيباب", strict=True):
        sheet.draw(f"/Span <</ActualText <feff{ord(letter):04x}>>> BDC").text(x, 200, letter, font=face).draw("EMC")
    assert document(sheet).text.startswith("با بيع")


def test_a_vowel_that_is_drawn_first_follows_its_letter():
    face = Face("Naskh", "عيبا\u064f")
    sheet = Sheet().text(412, 197, "\u064f", font=face).text(400, 200, "عيب اب", font=face)
    assert document(sheet).text == "با ب\u064fيع"


def korean(lines):
    face = Face("Gothic", "".join(sorted(set(NOTICE) - {" "})))
    return " ".join(text for _, text in blocks(document(Sheet().lines(72, 200, lines, font=face))))


@pytest.mark.parametrize(("width", "keeps_spaces"), [(22, True), (23, True), (21, False), (26, False)])
def test_korean_lines_may_break_within_a_word(width, keeps_spaces):
    lines, rest = [], " ".join([NOTICE] * 4)
    while rest:
        end = width + (rest[width : width + 1] == " ")
        lines, rest = [*lines, rest[:end]], rest[end:]
    assert korean(lines if keeps_spaces else [line.rstrip() for line in lines]) == " ".join([NOTICE] * 4)


def test_korean_lines_that_break_between_words_stay_apart():
    assert korean(textwrap.wrap(NOTICE, 24)) == NOTICE
