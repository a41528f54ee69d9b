import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from siftwell.extraction.documents import extract
from siftwell.extraction.passages import split_passages
from siftwell.index.corpus import read_corpus
from siftwell.index.entries import pack_passages, pack_rest, unpack_document, unpack_passage

LINES = '{"id": 0, "title": "Café", "text": "One\u2028line"}\n\n{"_ID": "b", "Title": null, "TEXT": "Two", "n": [1]}'


def read(path, longest=1000):
    bad = []
    records = [(r.doc_id, r.title, r.text) for r in read_corpus(path, longest, lambda *fault: bad.append(fault))]
    return records, bad


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_as_people_save_it(tmp_path, encoding, ending):
    (tmp_path / "c").write_bytes(LINES.replace("\n", ending).encode(encoding))
    assert read(tmp_path / "c") == ([("0", "Café", "One\u2028line"), ("b", "", "Two")], [])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"text": "cut', "not JSON"),
        (b"[" * 990, "not JSON"),
        (b"[1]", "not an object"),
        (b'{"body": "x"}', "no field `text`"),
        (b'{"text": " "}', "empty"),
        (b'{"text": {"a": 1}}', "a string belongs"),
        (b'{"text": "caf\xe9"}', "not UTF-8"),
        (b'{"text": "' + b"x" * 2500 + b'"}', "too long"),
    ],
)
def test_a_bad_line_is_named_and_the_rest_is_read(tmp_path, line, cause):
    (tmp_path / "c").write_bytes(b'{"text": "first"}\n' + line + b'\n{"text": "last"}\n')
    records, [(number, said)] = read(tmp_path / "c")
    assert [text for *_, text in records] == ["first", "last"]
    assert number == 2
    assert cause in said


@given(st.lists(st.text(min_size=1).map(str.strip).filter(bool)), st.booleans())
def test_any_text_comes_back(tmp_path_factory, texts, escaped):
    path = tmp_path_factory.getbasetemp() / "any.jsonl"
    path.write_text("".join(json.dumps({"text": text}, ensure_ascii=escaped) + "\n" for text in texts), "utf-8")
    assert read(path, 10**6) == ([(None, "", text) for text in texts], [])


@given(
    st.lists(st.sampled_from(["# Top", "## Under 서울", "Short.", "A long sentence here. " * 70, "- item", "    code"]))
)
def test_a_stored_document_comes_back_whole(pieces):
    document = extract("\n\n".join(["---\ndate: 2024-03-01\n---", "Start.", *pieces]).encode(), url="a.md")
    passages = split_passages(document)
    entries = [unpack_passage(packed, "a.md", "a.md") for packed in pack_passages(document, passages)]
    assert [entry.passage for entry in entries] == passages
    assert unpack_document(entries[0], pack_passages(document, passages), pack_rest(document, passages)) == document
