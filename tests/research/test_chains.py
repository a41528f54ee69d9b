import pytest
from hypothesis import given
from hypothesis import strategies as st

from siftwell.records.documents import Passage
from siftwell.research.embedded.clues import Clue
from siftwell.research.embedded.descriptions import split_question
from siftwell.research.embedded.names import identifiers, proper_names
from siftwell.research.embedded.quotes import pieces_of, standing_alone
from siftwell.text.words import terms


def split(question, title, text):
    passage = Passage("doc", title, text)
    return split_question(question, Clue(passage, False, frozenset(terms(passage.labelled_text))), {}, "en")


@pytest.mark.parametrize(
    ("question", "next_question"),
    [
        ("Where was the founder of Harlow Mill born?", "Where was X born?"),
        ("When did Harlow Mill's owner die?", "When did X die?"),
        ("What is the capital of the county where Harlow Mill is located?", "What is the capital of X?"),
        ("Who is the paternal grandfather of Harlow Mill?", "Who is the father of X?"),
        ("What nationality is the owner of Harlow Mill (Esk)?", "What nationality is X?"),
    ],
)
def test_a_name_takes_the_place_of_what_a_passage_settles(question, next_question):
    before, _, after = split(
        question, "Harlow Mill", "Harlow Mill stands in Esk County. Ann Reed founded and owned it."
    )
    assert f"{before}X{after}" == next_question


fragments = st.sampled_from(
    ["the", "of", "who", "He", "It", "Ann", "Mill", "'s", '"', "  ", "(", ")", "?", ".", ":", "a_b"]
)
texts = st.lists(fragments | st.text(max_size=3), min_size=1, max_size=14).map(" ".join)


@given(texts, texts, texts)
def test_a_split_loses_no_part_of_the_question(question, title, text):
    assert "".join(split(question, title, text)) == question


@given(texts)
def test_names_stand_where_they_are_said_to_and_are_never_blank(text):
    for name in (*proper_names(text), *identifiers(text)):
        assert text[name.start : name.end] == name.text == name.text.strip() != ""


@given(texts)
def test_a_quote_with_its_context_keeps_the_order_of_the_passage(text):
    pieces = pieces_of(Passage("doc", "Ann", text), "en")
    for piece in pieces:
        run = standing_alone(piece, pieces)
        assert piece in run and [one.place for one in run] == sorted({one.place for one in run})
