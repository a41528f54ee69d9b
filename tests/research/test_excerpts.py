"""What an excerpt shows around its deciding words. No model is involved."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from siftwell.extraction.documents import extract
from siftwell.extraction.passages import split_passages
from siftwell.ranking.keywords import TermCounts
from siftwell.records.report import JudgedSource
from siftwell.research.evidence import Evidence, Need
from siftwell.research.quoting import Quoter
from siftwell.research.state import Page
from siftwell.research.terms import weighed_terms
from siftwell.research.units import units_of

FILLER = "Take your time over this, and look twice at the gauge before you go on to the next thing. " * 4
PROCEDURE = f"""# Kiln

## Firing

To fire the kiln:

1. Open the gas valve. {FILLER}
2. Start the burner:
   ```
   kiln start --hot
   ```
3. Wait for the glow. {FILLER}
4. Close the damper after an hour. {FILLER}

Never leave it alone at night.

## Cleaning

Sweep it out.
"""
TABLE = "# Glazes\n\n| Glaze | Cone |\n|---|---|\n| Ash | 10 |\n| Celadon | 9 |\n| Tin | 4 |\n"


def evidence_in(document):
    return [Evidence(passage, unit) for passage in split_passages(document) for unit in units_of(passage, "en")]


def quoter_of(document):
    source = JudgedSource(1, document.doc_id, document.url, document.title, 90, 1, True)
    return Quoter({document.doc_id: Page(document, None, 1)}, {document.doc_id: source})


def need_of(question):
    return Need(question, weighed_terms(question, "en", TermCounts()), "en", "en")


def excerpt(markdown, deciding, question):
    document = extract(markdown.encode(), url="notes.md")
    evidence = next(found for found in evidence_in(document) if deciding in found.unit.text)
    return quoter_of(document).excerpt(evidence, need_of(question))


@pytest.mark.parametrize("deciding", ["To fire", "Start the burner", "kiln start", "Close the damper"])
def test_a_procedure_is_whole_and_in_order_whichever_part_decides(deciding):
    assert len(split_passages(extract(PROCEDURE.encode(), url="notes.md"))) > 2
    statements = excerpt(PROCEDURE, deciding, "how do I fire the kiln")
    openings = ["To fire t", "1. Open t", "2. Start ", "kiln star", "3. Wait f", "4. Close ", "Never lea"]
    assert [statement.text[:9] for statement in statements] == openings
    assert [deciding in said.text[slice(*said.marked)] for said in statements if said.marked] == [True]
    assert not any(statement.cut_before or statement.cut_after for statement in statements)
    assert statements[0].citations[0].section == "Firing"


def test_a_row_comes_with_its_header_and_the_cuts_show():
    header, row = excerpt(TABLE, "Celadon", "which cone for celadon")
    assert (header.kind, header.text, row.text) == ("header", "Glaze | Cone", "Celadon | 9")
    assert (header.cut_before, row.cut_before, row.cut_after) == (False, True, True)
    assert row.text[slice(*row.marked)] == "9"


def test_a_row_deep_in_a_long_table_has_its_header():
    rows = "".join(f"| Glaze number {number} | {number + 500} |\n" for number in range(300))
    header, row = excerpt(f"| Glaze | Cone |\n|---|---|\n{rows}", "number 250 ", "cone of glaze 250")
    assert (header.text, row.text) == ("Glaze | Cone", "Glaze number 250 | 750")


def test_a_question_that_picks_no_row_gets_the_whole_table():
    assert len(excerpt(TABLE, "Ash", "which glazes are there")) == 4


def test_a_word_of_the_heading_singles_out_no_row():
    table = "# Kilns\n\n## Glaze prices\n\n| Item | Euros |\n|---|---|\n| Ash glaze | 10 |\n| Tin | 4 |\n"
    assert len(excerpt(table, "Ash", "glaze prices")) == 3


def test_a_warning_comes_with_what_it_follows():
    page = f"# Kiln\n\nLight the pilot. {FILLER * 2}\n\nWarning: {FILLER}\n\nThe shelves are oak. {FILLER}\n"
    assert [said.text[:5] for said in excerpt(page, "pilot", "light the pilot")] == ["Light", "Warni"]


BLOCKS = ["Ann built it.", f"Do this: {FILLER}", "As follows:", "1. One\n2. Two", "- Left\n- Right", "## Part"]
BLOCKS += ["```\nkiln on\n```", TABLE.partition("\n\n")[2], "Note: it is hot."]


@given(st.lists(st.sampled_from(BLOCKS), min_size=1, max_size=12), st.randoms())
def test_excerpts_are_verbatim_show_their_unit_and_repeat_nothing(blocks, chance):
    document = extract("\n\n".join(["Start here.", *blocks]).encode(), url="notes.md")
    quoter, every, shown = quoter_of(document), evidence_in(document), []
    for evidence in chance.sample(every, min(3, len(every))):
        statements = quoter.excerpt(evidence, need_of("ash kiln"))
        offsets = [statement.citations[0].offset for statement in statements]
        assert offsets == sorted(offsets)
        assert all(document.text.startswith(said.text, at) for said, at in zip(statements, offsets, strict=True))
        shown += [(at, said.text) for said, at in zip(statements, offsets, strict=True) if said.kind != "header"]
        assert any(at <= evidence.unit.start < at + len(text) for at, text in shown)
    assert len(shown) == len(set(shown))
