"""What an excerpt shows around its deciding words. No model is involved."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from siftwell.research.openings import own_opening

from siftwell.extraction.documents import extract
from siftwell.extraction.passages import split_passages
from siftwell.records.report import JudgedSource
from siftwell.research import selection
from siftwell.research.evidence import Evidence, Finding, Need, ScoredPassage
from siftwell.research.quoting import Quoter
from siftwell.research.state import Aspect, Page, TermCounts
from siftwell.research.terms import weighed_terms
from siftwell.research.units import units_of

PROCEDURE = """# Kiln

## Firing

To fire the kiln:

1. Open the gas valve.
2. Start the burner:
   ```
   kiln start --hot
   ```
3. Close the damper after an hour.

Never leave it alone at night.

## Cleaning

Sweep it out.
"""
TABLE = "# Glazes\n\n| Glaze | Cone |\n|---|---|\n| Ash | 10 |\n| Celadon | 9 |\n| Tin | 4 |\n"


def units(document):
    return [unit for passage in split_passages(document) for unit in units_of(passage, "en")]


def quoter_of(document):
    source = JudgedSource(1, document.doc_id, document.url, document.title, 90, 1, True)
    return Quoter({document.doc_id: Page(document, None, 1)}, {document.doc_id: source})


def quoted(document, unit, question, size=400, profile="account", is_answer=True, quoter=None):
    need = Need(question, weighed_terms(question, "en", TermCounts(), None), (), "en", profile)
    quoter = quoter or quoter_of(document)
    return quoter.excerpt(document.doc_id, [(unit, size)], need, is_answer=is_answer)


def excerpt(markdown, deciding, question, **options):
    document = extract(markdown.encode(), url="notes.md")
    return quoted(document, next(one for one in units(document) if deciding in one.text), question, **options)


@pytest.mark.parametrize("deciding", ["To fire", "Start the burner", "kiln start", "Close the damper"])
def test_a_procedure_is_whole_and_in_order_whichever_part_decides(deciding):
    statements = excerpt(PROCEDURE, deciding, "how do I fire the kiln", size=50)
    assert [one.text for one in statements] == [
        "To fire the kiln:",
        "1. Open the gas valve.",
        "2. Start the burner:",
        "kiln start --hot",
        "3. Close the damper after an hour.",
        "Never leave it alone at night.",
    ]
    assert [deciding in one.text[slice(*one.marked)] for one in statements if one.marked] == [True]
    assert not any(one.cut_before or one.cut_after for one in statements)
    assert statements[0].citations[0].section == "Firing"


def test_a_row_comes_with_its_header_and_the_cuts_show():
    header, row = excerpt(TABLE, "Celadon", "which cone for celadon")
    assert (header.kind, header.text, row.text) == ("header", "Glaze | Cone", "Celadon | 9")
    assert (header.cut_before, row.cut_before, row.cut_after) == (False, True, True)


def test_a_question_that_picks_no_row_gets_the_whole_table():
    assert len(excerpt(TABLE, "Ash", "which glazes are there")) == 4


def test_a_word_of_the_heading_singles_out_no_row():
    table = (
        "# Kilns\n\n## Glaze prices\n\n| Item | Euros |\n|---|---|\n| Ash glaze | 10 |\n| Celadon | 9 |\n| Tin | 4 |\n"
    )
    assert len(excerpt(table, "Ash", "glaze prices")) == 4


def test_a_second_excerpt_begins_where_the_first_ended():
    document = extract(b"Ann built the kiln. She fired it in 1990. It cracked that winter.", url="notes.md")
    quoter, (_, fired, cracked) = quoter_of(document), units(document)
    shown = [quoted(document, unit, "the kiln", size=10, quoter=quoter) for unit in (fired, cracked)]
    assert [one.text for (one,) in shown] == ["Ann built the kiln. She fired it in 1990.", "It cracked that winter."]


def test_a_second_excerpt_ends_where_the_first_began():
    document = extract(b"Ann built the kiln. Bob fired it in 1990. Frost cracked the door.", url="notes.md")
    quoter, (built, fired, _) = quoter_of(document), units(document)
    shown = [quoted(document, unit, "the kiln", size=size, quoter=quoter) for unit, size in ((fired, 10), (built, 400))]
    assert [one.text for (one,) in shown] == ["Bob fired it in 1990.", "Ann built the kiln."]


def test_a_line_deep_in_a_transcript_comes_with_its_command():
    log = "\n".join(f"{minute} minutes: the temperature is rising as planned" for minute in range(150))
    shown = excerpt(f"```\n$ kiln fire --cone 6\n{log}\nDone: the cone has bent\n```", "has bent", "when is it done")
    assert shown[0].text.startswith("$ kiln fire") and shown[-1].cut_before and "has bent" in shown[-1].text


def test_a_section_opens_before_the_sidebar_that_interrupts_it():
    sidebar = "<div class=sidebar><p class=title>Old kilns</p><p>They had no names.</p></div>"
    page = f"<h1>Kiln</h1><h2>Names</h2><p>The name is on the door.</p>{sidebar}<p>The model is on the back.</p>"
    document = extract(page.encode(), url="kiln.html")
    assert own_opening(document, units(document)[-1]).text == "The name is on the door."


def test_a_long_paragraph_is_cut_at_sentences_and_keeps_what_it_points_back_to():
    filler = "The clay is wedged on the bench before it is used. " * 20
    text = f"{filler}Ann built the kiln. She fired it in 1990. {filler}"
    (statement,) = excerpt(text, "1990", "when was it fired", size=30)
    assert statement.text == "Ann built the kiln. She fired it in 1990."
    assert statement.cut_before and statement.cut_after


def test_a_warning_stays_with_what_it_warns_of():
    text = "Copy the folder with tar.\n\n> [!warning]\n> Stop the server first.\n\nOther matters follow here."
    assert "Stop the server first" in excerpt(text, "tar", "how do I copy it", size=30)[-1].text


def test_a_line_of_a_form_comes_with_the_line_that_says_whose_it_is():
    text = "Order 7\n\nBuyer: Elm Cafe\n\nSum: 40 pounds"
    assert [one.text for one in excerpt(text, "Sum", "sum for Elm Cafe")] == ["Buyer: Elm Cafe", "Sum: 40 pounds"]


BLOCKS = st.sampled_from(
    [
        "## Heading",
        "A plain sentence. It has a second one.",
        "As follows:",
        "- one\n- two\n  - nested. Twice.",
        "1. first\n\n   ```\n   code\n   ```\n2. second",
        "```\nrun it\nagain\n```",
        "| a | b |\n|---|---|\n| 1 | two |\n| 3 | |",
        "- item\n\n  | a | b |\n  |---|---|\n  | 1 | two |",
        "Word " * 300,
        "汉字。" * 40,
    ]
)


@given(st.lists(BLOCKS, min_size=1, max_size=6), st.sampled_from([0, 60, 900]), st.booleans(), st.data())
def test_any_excerpt_is_verbatim_in_order_marked_and_shows_its_cuts(blocks, size, is_answer, data):
    document = extract("\n\n".join([*blocks, "The end."]).encode(), url="notes.md")
    unit = data.draw(st.sampled_from(units(document)))
    statements = quoted(document, unit, "two second", size, is_answer=is_answer)
    end = None
    for one in statements:
        start = one.citations[0].offset
        assert one.text.strip() and document.text[start : start + len(one.text)] == one.text
        assert end is None or (start >= end and one.cut_before == bool(document.text[end:start].strip()))
        end = start + len(one.text)
    assert any(one.marked for one in statements)


REMEDY = "Open the valve behind the shed before you try again, and wait until the hissing has stopped. " * 3


@pytest.mark.parametrize(
    "text",
    [
        f"```\nburner: no gas pressure\n```\n\n{REMEDY}\n",
        f"1. Is the kiln heavy?\n\n   Yes.\n\n2. Why has the burner no gas pressure?\n\n   {REMEDY}\n\n   {REMEDY}\n",
    ],
    ids=["error", "faq"],
)
def test_a_problem_that_matches_comes_with_its_remedy(text):
    document = extract(f"# Kiln\n\n{text}".encode(), url="notes.md")
    unit = next(one for one in units(document) if "pressure" in one.text)
    statements = quoted(document, unit, "burner: no gas pressure", size=100, is_answer=False)
    assert "Open the valve" in statements[-1].text


def test_an_entry_is_shown_with_its_short_first_lines():
    text = "# Settings\n\n## soak\n\nNew in 3.1.\n\nDefault: 40 minutes\n\nHow long the peak is held."
    shown = excerpt(text, "How long the peak", "how long is the peak held", size=100, profile="fact")
    assert [one.text for one in shown] == ["New in 3.1.", "Default: 40 minutes", "How long the peak is held."]
    assert not shown[0].cut_before


def test_an_item_that_was_passed_over_stays_out_however_short():
    text = "# Rates\n\n## Allowance\n\n- London: 45 euros\n- Berlin: 28 euros\n"
    shown = excerpt(text, "Berlin", "rate for berlin", size=10, profile="fact")
    assert [one.text for one in shown] == ["Berlin: 28 euros"] and shown[0].cut_before


FILLER = "The clay is wedged on the bench before it is used. " * 8


@pytest.mark.parametrize(
    ("before", "deciding"),
    [("```\nsoak(minutes)\n```", "Holds the peak."), ("Then run\n\n```\nkiln hold\n```", "which holds the peak.")],
)
def test_a_sentence_comes_with_the_code_that_it_explains_or_runs_on_from(before, deciding):
    shown = excerpt(f"# Kiln\n\n{FILLER}\n\n{before}\n\n{deciding}", deciding, "how do I soak at the peak", size=30)
    assert [one.text for one in shown] == [*filter(None, before.replace("```", "").split("\n")), deciding]


@pytest.mark.parametrize("deciding", ["To fire the kiln, press Start.", "kiln fire starts the burner."])
def test_a_sentence_does_not_come_with_the_command_of_the_paragraph_before(deciding):
    text = f"# Kiln\n\n{FILLER}\n\nThe next command wipes every program.\n\n```\nkiln reset\n```\n\n{deciding}"
    assert [one.text for one in excerpt(text, deciding, "how do I fire the kiln")] == [deciding]


def test_short_code_is_never_cut():
    code = "\n".join(f"kiln ramp --to {degrees}" for degrees in range(100, 1100, 100))
    assert excerpt(f"Fire it so:\n\n```\n{code}\n```", "Fire", "fire it", size=30, is_answer=False)[-1].text == code


def test_an_excerpt_does_not_end_by_announcing_what_it_leaves_out():
    text = "The kiln is fired weekly.\n\nThe kiln is old. Its parts are:\n\n## Burner\n\nIt burns gas."
    assert excerpt(text, "weekly", "when is the kiln fired")[-1].text == "The kiln is old."


def test_a_point_of_a_briefing_says_what_its_section_is_about():
    text = f"# Kiln\n\n## Vent\n\nThe vent lets steam out. {FILLER}\n\nIt stays open up to 600 degrees."
    document = extract(text.encode(), url="notes.md")
    unit, passage = units(document)[-1], split_passages(document)[-1]
    lead = Evidence(ScoredPassage(passage, {}, 1.0), unit, {})
    finding = Finding(Aspect("Vent", "Vent"), Need("kiln overview", (), (), "en", "survey"), evidence=(lead,))
    first, *_, last = selection.quoted(lead, finding, 30, quoter_of(document))
    assert (first.text, last.text) == ("The vent lets steam out.", "It stays open up to 600 degrees.")
