import pytest
from hypothesis import given
from hypothesis import strategies as st

from siftwell.extraction.documents import extract, from_text
from siftwell.extraction.draft import Piece, lay_out
from siftwell.extraction.passages import split_passages, word_count
from siftwell.index.entries import pack_passages, unpack_passage
from siftwell.records.documents import Document

TEN_WORDS = "The old kiln by the river is fired every week."


def prose(words):
    return " ".join([TEN_WORDS] * (words // 10))


def document_of(pieces):
    return Document("id", "url", "Title", *lay_out(pieces))


def sizes(*lengths):
    return [len(p.text.split()) for p in split_passages(document_of([Piece("paragraph", prose(n)) for n in lengths]))]


def test_paragraphs_are_packed_to_about_a_hundred_words():
    assert sizes(50, 50, 50, 50) == [100, 100]
    assert sizes(180) == [180]
    assert sizes(300) == [100, 100, 100]


def test_no_tiny_passage_is_left_at_either_end():
    assert sizes(10, 150, 100, 10) == [160, 110]


@pytest.mark.parametrize("sentence", [TEN_WORDS + " ", "这座老窑每个星期都要在河边烧一次。"])
def test_a_long_paragraph_is_cut_at_sentence_ends(sentence):
    passages = split_passages(from_text(sentence * 800, doc_id="1", url="u"))
    assert all(passage.text.startswith(sentence.strip()) for passage in passages)
    assert all(passage.text.endswith(sentence.strip()) for passage in passages)
    assert all(35 <= word_count(passage.text) <= 135 for passage in passages)


def test_a_lead_in_stays_with_its_code():
    code = "\n".join(["fire(kiln, cone)"] * 40)
    pieces = [Piece("paragraph", prose(90)), Piece("paragraph", "For example:"), Piece("code", code)]
    assert split_passages(document_of(pieces))[1].text == f"For example:\n\n{code}"


def test_the_title_is_not_repeated_among_the_headings():
    pieces = [Piece("heading", "Title", 1, "top"), Piece("heading", "Part", 2), Piece("paragraph", "Text.")]
    (passage,) = split_passages(document_of(pieces))
    assert (passage.headings, passage.anchor, passage.labelled_text) == (("Part",), "top", "Title > Part: Text.")


RUNS = st.tuples(st.sampled_from([TEN_WORDS + " ", "word ", "窑", "x", "a b\n", "é. ", "😀 "]), st.integers(1, 1500))
TEXTS = st.lists(RUNS, min_size=1, max_size=3).map(lambda runs: "".join(text * n for text, n in runs).strip())
PIECES = st.builds(
    Piece,
    kind=st.sampled_from(["heading", "paragraph", "item", "code", "row"]),
    text=TEXTS,
    level=st.integers(0, 8),
    page=st.sampled_from([None, 1]),
)


@given(st.lists(PIECES, max_size=6).map(document_of) | st.text().map(lambda text: from_text(text, doc_id="1", url="u")))
def test_passages_are_slices_that_hold_all_the_body_and_no_heading(document):
    passages = split_passages(document)
    for passage in passages:
        assert passage.text.strip() and word_count(passage.text) < 450
        assert document.text[passage.start : passage.start + len(passage.text)] == passage.text
        assert (passage.blocks[0].start, passage.blocks[-1].end) == (0, len(passage.text))
        assert {block.page for block in passage.blocks} == {passage.page}
    body = "".join(document.text[block.start : block.end] for block in document.blocks if block.kind != "heading")
    assert "".join("".join(passage.text for passage in passages).split()) == "".join(body.split())


def test_quoted_mail_has_passages_of_its_own_that_keep_their_mark_in_an_index():
    document = extract(b"Subject: Re: Fee\n\nMake it 30.\n\n> The fee is 20.\n\nThanks.", url="a.eml")
    packed = pack_passages(document, split_passages(document))
    passages = [unpack_passage(entry, "a", "a").passage for entry in packed]
    assert [passage.quoted for passage in passages] == [False, True, False]
    assert passages[1].text == "> The fee is 20."
