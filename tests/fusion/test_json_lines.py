"""Runs and judgments as JSON Lines."""

import json

import pytest

from siftwell.errors import InputError
from siftwell.fusion import evaluate, read_run

RANKED = {"1": ["b", "a", "c"], "q2": ["d"]}
ROWS = [(query, doc, rank) for query, docs in RANKED.items() for rank, doc in enumerate(docs, 1)]
SHAPES = {
    "scores": [{"qid": query, "docid": doc, "score": 1 / rank} for query, doc, rank in reversed(ROWS)],
    "ranks": [{"Query ID": query, "doc_id": doc, "rank": rank} for query, doc, rank in reversed(ROWS)],
    "lists": [{"id": query, "query": "Why?", "results": docs} for query, docs in RANKED.items()],
    "hits": [
        {"query": {"qid": query}, "candidates": [{"docid": doc, "score": -at} for at, doc in enumerate(docs)]}
        for query, docs in RANKED.items()
    ],
    "mappings": [{query: {doc: -at for at, doc in enumerate(docs)}} for query, docs in RANKED.items()],
}


def written(path, lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


@pytest.mark.parametrize("name", ["run.jsonl", "run.json", "run.txt"])
@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_is_the_same_run(tmp_path, shape, name):
    run = read_run(written(tmp_path / name, SHAPES[shape]))
    assert {query: list(run[query]) for query in run} == RANKED


def test_records_in_an_array(tmp_path):
    (tmp_path / "run.json").write_text(json.dumps(SHAPES["scores"], indent=2))
    assert list(read_run(tmp_path / "run.json")["1"]) == RANKED["1"]


def test_judgments(tmp_path):
    grades = [{"query-id": 1, "corpus-id": "a", "score": 1}, {"query-id": 1, "corpus-id": "b", "score": 0}]
    assert evaluate(written(tmp_path / "qrels.jsonl", grades), {"run": RANKED}, "map")["runs"]["run"]["map"] == 0.5


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ({"qid": "q", "docid": "a", "score": 2}, "line 2: the document a stands twice"),
        ({"qid": "q", "docid": "b", "rank": 2}, "line 2: b goes by rank"),
        ({"qid": "q", "docid": "b", "distance": 2}, "line 2: no field holds the score"),
        ({"qid": "q", "docid": "b", "score": None}, "line 2: the score of b"),
        ({"qid": "q", "score": 2}, "line 2: no field holds the document"),
        ({"docid": "b", "score": 2}, "name no query"),
        ([1], "line 2: expected an object"),
    ],
)
def test_a_bad_line_is_named(tmp_path, second, message):
    with pytest.raises(InputError, match=message):
        read_run(written(tmp_path / "run.jsonl", [{"qid": "q", "docid": "a", "score": 1}, second]))
