import re

import pytest

from siftwell.errors import InputError
from siftwell.fusion import evaluate

SUPPORTED = re.compile(
    r"map|Rprec|bpref|recip_rank|ndcg|rbp|num_rel_ret|set_(P|recall|F)|(P|recall|ndcg_cut|map_cut|success)_\d+"
)


@pytest.mark.parametrize(
    ("output", "qrels", "run", "level"),
    [
        ("out.test.aq", "qrels.test", "results.test", 1),
        ("out.test.aqc", "qrels.test", "results.trunc", 1),
        ("out.test.aql", "qrels.rel_level", "results.test", 2),
    ],
)
def test_trec_eval_by_query_to_four_decimals(shared_data, output, qrels, run, level):
    folder = shared_data / "trec_eval-test"
    lines = [line.split() for line in (folder / output).read_text().splitlines()]
    expected = {(name, query): float(value) for name, query, value in lines if SUPPORTED.fullmatch(name)}
    del expected["num_rel_ret", "all"]  # a sum there, a mean here
    result = evaluate(folder / qrels, folder / run, [name for name, _ in expected], level=level, per_query=True)
    by_query, means = result["per_query"]["results"], result["runs"]["results"]
    found = {(name, query): means[name] if query == "all" else by_query[name][query] for name, query in expected}
    assert len(expected) > 190
    assert found == pytest.approx(expected, abs=0.0000501)


def test_tied_scores_go_by_id_descending():
    assert evaluate(["c"], [{"a": 1, "c": 1, "b": 1}], "mrr")["runs"] == {"run1": {"mrr": 1}}


def test_missing_and_empty_queries_score_zero_and_are_counted():
    result = evaluate(
        {"p": ["a"], "q": ["a"], "r": ["a"]}, {"mine": {"p": ["a"], "q": [], "s": ["a"]}, "none": {}}, "map"
    )
    assert result["runs"] == {"mine": {"map": pytest.approx(1 / 3)}, "none": {"map": 0}}
    assert result["missing_queries"] == {"mine": 2, "none": 3}
    assert "no results for 2 of 3" in result["warnings"][0]
    assert "1 queries without judgments" in result["warnings"][1]


def test_no_shared_query_is_an_error_and_no_shared_document_a_warning():
    with pytest.raises(InputError, match=r"shares no query.*q1.*judged ones 1"):
        evaluate({"1": ["a"]}, [{"q1": ["a"]}])
    assert "spell ids alike" in evaluate({"1": ["a"]}, [{"1": ["A"]}])["warnings"][0]


def test_candidates_and_the_token_budget_are_separate_questions():
    lengths = {"a": 600, "b": 400, "c": 900, "d": 1}
    metrics = ["candidate_recall", "recall@999t", "recall@1000t", "recall@1899t", "recall@1901t"]
    values = evaluate(["b", "d", "x", "y"], [list("abcd")], metrics, lengths=lengths)["runs"]["run1"]
    assert list(values.values()) == [0.5, 0, 0.25, 0.25, 0.5]


@pytest.mark.parametrize(
    ("metric", "options", "message"),
    [
        ("ndgc", {}, "no metric 'ndgc'"),
        ("map@0", {}, "1 or more"),
        ("map", {"level": 0}, "relevance level"),
        ("recall@9t", {}, "--lengths"),
        ("recall@9t", {"lengths": {"a": 1}}, "document b is not in"),
        ("recall@9t", {"lengths": {"a": -1}}, "negative"),
        ("map", {"lengths": {"a": 1}}, "No metric uses"),
    ],
)
def test_wrong_calls_are_refused(metric, options, message):
    with pytest.raises(InputError, match=message):
        evaluate(["a"], [["a", "b"]], metric, **options)
