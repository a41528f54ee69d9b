import json
import math
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from siftwell.errors import InputError
from siftwell.fusion import evaluate, fuse_runs
from siftwell.fusion.methods import METHODS
from siftwell.fusion.norms import NORMS
from siftwell.fusion.recipe import method_names

# Made by `benchmarks/lab_peer.py expected`.
RANX = json.loads((Path(__file__).parent / "data" / "ranx.json").read_text())
RUNS, JUDGMENTS = RANX["runs"], RANX["judgments"]
DIFFERENT = ("bayesfuse", "segfuse", "condorcet", "w_condorcet")


def fused(method, runs=RUNS, norm=None, **options):
    kind = METHODS[method_names(method)[0]]
    train = {"train": JUDGMENTS} if kind.trained else {}
    return fuse_runs(runs, method, norm=norm if kind.normalises else None, **train | options)


@pytest.mark.parametrize(
    "case", [case for case in RANX["fusions"] if case["method"] not in DIFFERENT], ids="{0[method]}-{0[norm]}".format
)
def test_scores_match_ranx(case):
    assert fused(case["method"], norm=case["norm"], **case["options"])["q1"] == pytest.approx(case["q1"], abs=1e-8)


def test_metrics_match_ranx():
    expected = RANX["metrics"] | {"rbp.8": RANX["metrics"]["rbp.8"] / 2}  # ranx does not scale by the top grade
    assert evaluate(JUDGMENTS, RUNS[:1], list(expected))["runs"]["run1"] == pytest.approx(expected)


@given(
    st.lists(st.lists(st.sampled_from("abcdefghij"), unique=True, min_size=1), min_size=1, max_size=5),
    st.lists(st.integers(1, 3), min_size=5, max_size=5),
)
def test_condorcet_never_puts_a_document_just_above_one_that_beats_it(lists, weights):
    result = fuse_runs([{"p": ids[::-1], "q": ids} for ids in lists], "condorcet", weights=weights[: len(lists)])
    assert set(result["q"]) == set().union(*lists)
    places = [{doc: rank for rank, doc in enumerate(ids)} for ids in lists]
    for upper, lower in pairwise(result["q"]):
        gaps = [place.get(lower, 99) - place.get(upper, 99) for place in places]
        assert sum(weight * ((gap > 0) - (gap < 0)) for weight, gap in zip(weights, gaps, strict=False)) >= 0


def test_condorcet_matches_ranx_where_no_majority_ties_and_the_heaviest_run_holds_both():
    (case,) = (case for case in RANX["fusions"] if case["method"] == "w_condorcet")
    ours, theirs = fused("condorcet", **case["options"])["q1"], sorted(case["q1"], key=case["q1"].get, reverse=True)
    assert [doc for doc in ours if doc in RUNS[0]["q1"]] == [doc for doc in theirs if doc in RUNS[0]["q1"]]


def test_condorcet_follows_the_majority_where_borda_does_not():
    lists = [list("abcd"), list("abcd"), list("bcda")]
    assert next(iter(fuse_runs(lists, "borda")["1"])) == "b"
    assert list(fuse_runs(lists, "condorcet")["1"]) == list("abcd")


def test_bayesfuse_by_hand():
    # Both relevant documents and three others are in ranks 1 to 5; the sixth is in the next band. There are 11 bands.
    scores = fuse_runs([list("abcdef")], "bayesfuse", train=["a", "b"])["1"]
    assert scores["a"] == scores["e"] == pytest.approx(math.log((2.5 / 7.5) / (3.5 / 9.5)))
    assert scores["f"] == pytest.approx(math.log((0.5 / 7.5) / (1.5 / 9.5)))


def test_segfuse_by_hand():
    ids = [f"d{rank:02}" for rank in range(1, 22)]
    scores = fuse_runs([ids], "segfuse", train=["d01", "d02", "d20"])["1"]
    assert [scores[doc] for doc in ("d01", "d06", "d21")] == pytest.approx([2 / 5 * 2, 1 / 15 * 1.75, 0])


@pytest.mark.parametrize("method", [name for name, kind in METHODS.items() if kind.trained])
def test_trained_methods_fuse_queries_without_judgments(method):
    runs = [run | {"new": run["q1"]} for run in RUNS]
    result = fused(method, runs)
    assert result["new"] == pytest.approx(result["q1"])
    assert result["q1"] == pytest.approx(fused(method)["q1"])


@pytest.mark.parametrize("method", [name for name, kind in METHODS.items() if kind.weighted])
def test_a_family_of_copies_votes_as_one(method):
    copies = fused(method, [RUNS[0], RUNS[0], *RUNS], families=[["run1", "run2", "run3"]])
    assert list(copies["q2"]) == list(fused(method)["q2"])


@pytest.mark.parametrize("method", METHODS)
def test_the_order_of_the_inputs_has_no_say_and_gaps_are_borne(method):
    runs = [*RUNS, {"q1": {"d01": 1.0}, "only here": {"x": 2.0, "y": 2.0}}, {}]
    forwards, backwards = fused(method, runs), fused(method, runs[::-1])
    assert set(forwards["only here"]) == {"x", "y"}
    assert {query: list(forwards[query]) for query in forwards} == {q: list(backwards[q]) for q in backwards}


def test_the_percentile_norm_clamps_an_outlier():
    scores = fuse_runs([{f"d{score}": score for score in [*range(20), 1000]}], "sum", norm="percentile")["1"]
    assert [scores[doc] for doc in ("d0", "d10", "d19", "d1000")] == [0, 0.5, 1, 1]


@pytest.mark.parametrize("norm", [norm for norm in NORMS if norm != "min-max-inverted"])
def test_norms_keep_the_order_of_negative_scores_and_bear_equal_ones(norm):
    result = fuse_runs([{"q": {"c": -1, "b": -2, "a": -4}, "flat": {"x": 0.1, "y": 0.1, "z": 0.1}}], "sum", norm=norm)
    assert list(result["q"]) == ["c", "b", "a"]
    assert all(0 <= score <= 1 for score in result["flat"].values())


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("rff", {}, "no method 'rff'"),
        ("sum", {"k": 3}, "`k` is no parameter of sum. It belongs to rrf"),
        ("sum", {"norm": "big"}, "no norm"),
        ("rbc", {"phi": 1}, "below 1"),
        ("isr", {"exact": True}, "exact mode is for rrf"),
        ("posfuse", {}, "--train"),
        ("med", {"weights": [1, 2, 3]}, "takes no weights"),
        ("rrf", {"weights": [0, 0, 0]}, "Every weight is 0"),
    ],
)
def test_wrong_choices_are_refused(method, options, message):
    with pytest.raises(InputError, match=message):
        fuse_runs(RUNS, method, **options)


def test_overflowing_scores_are_refused():
    with pytest.raises(InputError, match="too large"):
        fuse_runs([{"a": 1e308}, {"a": 1e308}], "sum", norm="none")
