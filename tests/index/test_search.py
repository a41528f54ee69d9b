import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from siftwell.index import vectors as vectors_module
from siftwell.index.analysis import document_language, plain_name, query_terms
from siftwell.index.candidates import fused
from siftwell.index.vectors import VectorFile, Vectors
from siftwell.models.registry import Models
from siftwell.settings.models import ModelSettings

SETTING = "The default configuration of this house limits each query, and it is in the {} manual."
CORPUS = [
    {"id": "car", "title": "Servicing", "text": "An automobile needs fresh engine oil every year."},
    {"id": "town", "title": "Orléans (city)", "text": "It lies on the Loire. " * 60 + "\n\nIts vinegar is famous."},
    {"id": "maid", "title": "Joan of Arc", "text": "She freed Orleans, and Orleans sends vinegar to honour her."},
    {"id": "copy", "title": "Jeanne", "text": "She freed Orleans, and Orleans sends vinegar to honour her."},
    {
        "id": "it",
        "title": "Gatti",
        "text": "I gatti dormono per molte ore nella casa, perché sono degli animali notturni.",
    },
    {"id": "zh", "title": "长城", "text": "长城是中国古代的军事防御工程，全长两万多公里。"},
    {"id": "ko", "title": "수도", "text": "서울은 대한민국의 수도이며 가장 큰 도시입니다."},
    *({"id": word, "text": SETTING.format(word)} for word in ("red", "green", "blue")),
]


@pytest.fixture
def corpus(opened, write):
    write({"c.jsonl": CORPUS})
    return opened("c.jsonl")


def test_both_keywords_and_meaning_find_passages(corpus):
    [match] = corpus.search("car maintenance").hits[0].matches
    assert (match.passage.doc_id, match.keyword_score) == ("car", 0)
    assert match.similarity > 0.3
    first, second = corpus.search("Who freed the town?", limit=2).hits
    assert {first.doc_id, second.doc_id} == {"maid", "copy"}
    assert first.digest == second.digest
    assert first.matches[0].keyword_score > 0 and first.matches[0].similarity > 0
    assert corpus.ids("servicing") == ["car"]


def test_a_passage_that_only_its_embedding_brought_has_its_keyword_score(opened, corpus):
    narrow = opened("c.jsonl", index_depth=1).search("Loire automobile engine on the river in France", limit=2)
    wide = corpus.search("Loire automobile engine on the river in France")
    scores = {match.passage: match.keyword_score for hit in wide.hits for match in hit.matches}
    matches = [match for hit in narrow.hits for match in hit.matches]
    assert len(matches) > 2
    assert [match.keyword_score for match in matches] == pytest.approx([scores[match.passage] for match in matches])


def test_a_named_document_comes_first_with_its_opening(opened, corpus):
    hit = opened("c.jsonl", index_depth=1).search("who freed and sends vinegar", 1, names=("ORLEANS",)).hits[0]
    assert hit.doc_id == "town"
    assert 0 in [match.passage.start for match in hit.matches]
    assert corpus.ids("honour", names=("Joan",))[0] == "maid"
    by_keyword = {
        hit.doc_id: hit.matches[0].keyword_score for hit in corpus.search("honour", names=("Jeanne Darc",)).hits
    }
    assert by_keyword["copy"] > by_keyword["maid"]


def test_each_document_is_stemmed_in_its_language(corpus):
    assert corpus.ids("Quanto dorme il gatto?", language="it") == ["it"]
    assert corpus.ids("长城有多长", language="zh") == ["zh"]
    assert corpus.ids("서울", language="ko") == ["ko"]
    assert corpus.ids("animale notturno") == ["it"]


def test_typing_slips(corpus):
    reply = corpus.search("What is the defualt configuratoin (qeury limts)?")
    assert reply.corrections == {
        "defualt": "default",
        "configuratoin": "configuration",
        "qeury": "query",
        "limts": "limits",
    }
    assert sorted(corpus.ids("cnfiguraton")) == ["blue", "green", "red"]
    for text in (
        "Defualt",
        "defualt_size",
        "x.defualt",
        "defualt()",
        "--defualt",
        "`a defualt b`",
        "defualt2",
        "dekault",
        "horse",
    ):
        assert corpus.search(text).corrections == {}, text
    assert corpus.search("automobiel").corrections == {}  # one passage does not make a word common
    assert corpus.search("defualt", names=("defualt",)).corrections == {}


def test_a_query_is_never_syntax(corpus):
    assert corpus.ids('body:"engine -oil) AND NOT * [a TO') == ["car"]
    assert [corpus.ids(text) for text in ("", "the", "???", "\ud800\0", "x" * 10**5)] == [[]] * 5


def test_keywords_answer_when_the_embedder_cannot_load(opened, corpus, tmp_path):
    (tmp_path / "no-model").mkdir()
    broken = Models(ModelSettings(embedder=str(tmp_path / "no-model"), model_folder=tmp_path / "models"))
    reply = opened("c.jsonl", models=broken).search("engine")
    assert [hit.doc_id for hit in reply.hits] == ["car"]
    assert "keywords alone" in reply.warnings[0]


def test_a_large_folder_is_embedded_in_slices(opened, write, models):
    count = 3 * models.embedder("en").batch_size
    write({"c.jsonl": [{"id": n, "text": f"Entry {n}"} for n in range(count)]})
    corpus = opened("c.jsonl", embed_at_once=1, embed_seconds=1e-9)
    assert f"{count // 3:,} of {count:,} passages are embedded" in corpus.prepare().notes[0]
    assert f"{2 * count // 3:,} of" in corpus.prepare().notes[0]
    assert corpus.complete().notes == ()
    assert corpus.done("Embedding") == count // 3


@given(st.permutations(range(12)), st.permutations(range(20)), st.floats(0.01, 0.99))
def test_partial_embeddings_leave_the_keyword_order_alone(by_keyword, by_meaning, share):
    order = fused(by_keyword, by_meaning[:8], share)
    assert [found for found in order if found in by_keyword] == by_keyword
    assert set(order) == {*by_keyword, *by_meaning[:8]}


@given(st.text(), st.sampled_from(["en", "it", "zh", "xx"]))
def test_analysis_takes_any_text(text, language):
    assert all(query_terms(text, language, [document_language(text)]))
    assert plain_name(f"x {text} (film)") == plain_name(f"X {text} (book)")


def test_names_that_differ_stay_apart():
    assert len({plain_name(name) for name in ("C", "C++", "C#", "(C)", "Route 6", "Route 66")}) == 5


def random_vectors(count, dimensions=100):
    random = np.random.default_rng(0)
    topics = random.standard_normal((50, dimensions))
    vectors = 2 + topics[random.integers(0, 50, count)] + random.standard_normal((count, dimensions))
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def test_the_shortlist_finds_what_exact_search_does(tmp_path):
    count = vectors_module.EXACT_UP_TO + 5000
    vectors, keys = random_vectors(count), np.arange(count) * -7
    file = VectorFile(tmp_path / "v", "model", 100)
    file.append(keys[::-1], vectors[::-1])
    held = Vectors(file, keys)
    for query in vectors[:5]:
        exact = np.argsort(-(vectors @ query))[:20].tolist()
        assert set(exact) <= set(held.nearest(query, 30))
        assert list(held.similarities(query, exact).values()) == pytest.approx(vectors[exact] @ query, abs=0.005)


def test_a_torn_record_and_stale_vectors_are_dropped(tmp_path):
    vectors, file = random_vectors(6), VectorFile(tmp_path / "v", "model", 100)
    file.append([1, 2, 3, 4, 5], vectors[:5])
    file.path.write_bytes(file.path.read_bytes()[:-9])
    assert Vectors(file, np.array([4, 5])).missing.tolist() == [1]
    file.append([6], vectors[5:])
    file.keep(np.isin(file.records()["key"], [2, 6]))
    assert file.records()["key"].tolist() == [2, 6]
    assert Vectors(file, np.array([6, 2, 6])).nearest(vectors[5], 2) == [0, 2]
