import datetime as dt
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from siftwell import ask, verify, watch
from siftwell.extraction.documents import extract, from_text
from siftwell.records.report import Citation, JudgedSource
from siftwell.saved.anchoring import Original, anchor_of, frames_today
from siftwell.saved.verifying import fault_today, once_each

FEES = "# Fees\n\n## Adults\n\n- Parking fee is 45\n- Dogs are free\n\nPay at the gate. Cards are taken.\n"


def read(text, name="fees.md"):
    return Original(extract(text.encode(), url=name))


def stands(anchor, today):
    return anchor.frame in frames_today(anchor, today.document)


def anchored_in(text, quote, nth=0):
    page = read(text).document
    offset = [at for at in range(len(page.text)) if page.text.startswith(quote, at)][nth]
    return anchor_of(Citation(1, quote, offset=offset), page)


@pytest.mark.parametrize(
    ("quote", "old", "new", "holds"),
    [
        ("Parking fee is 45", "45", "450", False),
        ("Parking fee is 45", "45", "45.5", False),
        ("Parking fee is 45", "45", "45 until May", False),
        ("Parking fee is 45", "- Parking", "- No Parking", False),
        ("Parking fee is 45", "free", "not let in", True),
        ("Parking fee is 45", "- Parking", "- Bicycles are free\n- Parking", True),
        ("Parking fee is 45", "Adults", "NOT adults", False),
        ("Parking fee is 45", "## Adults", "## 2.1 Adults", True),
        ("Parking fee is 45", "- Parking", "Until May:\n\n- Parking", False),
        ("Pay at the gate.", "Cards are taken.", "That was until May.", False),
        ("Pay at the gate.", "gate. Cards", "gate.\n\nCards", True),
        ("Pay at the gate.", "at the gate", "at\nthe  gate", True),
    ],
)
def test_a_quote_stands_only_within_its_unchanged_block(quote, old, new, holds):
    assert stands(anchored_in(FEES, quote), read(FEES.replace(old, new))) is holds


def test_a_copy_elsewhere_does_not_stand_in_for_the_cited_one():
    twice = FEES + "\n## Children\n\n- Parking fee is 45\n"
    edited = read(twice.replace("45", "50", 1))
    assert [stands(anchored_in(twice, "Parking fee is 45", nth), edited) for nth in (0, 1)] == [False, True]


@given(st.text("ab .\n|1-", min_size=1), st.data())
def test_any_quote_stands_in_its_own_page(text, data):
    start = data.draw(st.integers(0, len(text) - 1))
    quote = text[start : data.draw(st.integers(start + 1, len(text)))].strip()
    page = from_text(text, doc_id="a", url="a")
    assert not quote or stands(anchor_of(Citation(1, quote), page), Original(page))


def test_an_older_page_is_only_read_anew_if_its_bytes_are_unchanged():
    then, today = dt.datetime(2026, 1, 1, tzinfo=dt.UTC), read("Take 50 µg a day.")
    saved = replace(today.document, text="Take 50 g a day.", extraction=1)
    assert today.is_only_read_anew(saved, None) and not read("Take 60 µg a day.").is_only_read_anew(saved, None)
    for days, untouched in ((-1, True), (1, False)):  # the first release kept no digest
        written = replace(today, written_at=then + dt.timedelta(days))
        assert written.is_only_read_anew(replace(saved, raw_digest=None), then) is untouched


def test_sentences_cut_from_a_long_paragraph_are_changed_and_not_gone():
    told = [f"Rule {number} lets {word} boats pay {number * 7} euros." for number, word in enumerate("abcdefghijkl")]
    page, today = read(" ".join(told)).document, read(" ".join(told).replace("pay 14 ", "pay 140 "))
    source, found = JudgedSource(1, "fees.md", page.url, "", 0, 0, True), []
    for citation in (Citation(1, " ".join(told[:4])), Citation(1, told[8])):
        anchor = anchor_of(citation, page)
        found.append((fault_today(citation, source, anchor, today, page), anchor, today))
    (fault,) = once_each(found)
    assert (fault.kind, [fault.now[start:end] for start, end in fault.added]) == ("changed", ["0"])


def test_an_edit_is_one_fault_with_its_characters_marked_and_is_watched_once(tmp_path):
    filler = "Boats are checked by the harbour master before they may use the slip. " * 6
    text = "# Harbour\n\n## Allowed on board\n\n- Dogs\n- Bicycles\n\n## Fees\n\n"
    text += f"The mooring fee is 45 euros. The mooring fee is paid monthly. {filler}"
    (file := tmp_path / "harbour.md").write_text(text)
    fee, listed = (
        ask(question, within=[tmp_path]).run_id
        for question in ("What is the mooring fee?", "What is allowed on board?")
    )

    file.write_text(text.replace("45", "450"))
    (fault,) = verify(fee, live=True).faults
    assert (fault.kind, fault.removed, [fault.now[start:end] for start, end in fault.added]) == ("changed", (), ["0"])

    file.write_text(text.replace("Allowed", "NOT allowed"))
    assert [(fault.kind, fault.now) for fault in verify(listed, live=True).faults] == [
        ("changed", "NOT allowed on board")
    ]
    assert [pair.now.words for pair in watch(listed).changed] == ["NOT allowed on board"]
    assert watch(listed).quiet
