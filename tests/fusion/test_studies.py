"""compare, sweep and tune, with their statistics."""

import random

import numpy as np
import pytest

from siftwell.errors import InputError
from siftwell.fusion import compare, evaluate, fuse_runs, read_run, sweep, tune
from siftwell.fusion.significance import PairedTest, holm, randomisation, t_critical, t_tails

L1, L2, RELEVANT = list("ABCDE"), list("BCDEA"), ["B", "C"]


def noisy(noises, queries=30):
    """Judgments, and runs that score a document by its relevance plus their own amount of noise."""
    chance = random.Random(1)
    judgments = {f"q{q}": {f"d{d}": int(chance.random() < 0.2) for d in range(40)} for q in range(queries)}
    return judgments, {
        name: {q: {doc: chance.gauss(grade, noise) for doc, grade in graded.items()} for q, graded in judgments.items()}
        for name, noise in noises.items()
    }


@pytest.mark.parametrize(("freedom", "t"), [(1, 12.7062), (2, 4.3027), (3, 3.1824), (10, 2.2281), (99, 1.9842)])
def test_students_t_against_the_tables(freedom, t):
    assert t_tails(t, freedom) == pytest.approx(0.05, abs=2e-5)
    assert t_critical(0.05, freedom) == pytest.approx(t, abs=1e-4)


def test_students_own_sleep_data():
    gaps = np.array([1.2, 2.4, 1.3, 1.3, 0, 1, 1.8, 0.8, 4.6, 1.4])
    result = PairedTest().between(gaps, np.zeros(10))
    assert [result["p"], *result["interval"]] == pytest.approx([0.002833, 0.700114, 2.459886], abs=1e-6)
    assert (result["wins"], result["ties"], result["losses"]) == (9, 1, 0)
    assert PairedTest("randomisation").between(gaps, np.zeros(10))["p"] == 2 / 2**9


def test_sampled_randomisation_nears_the_binomial():
    assert randomisation(np.array([1.0] * 15 + [-1.0] * 5), seed=0) == pytest.approx(0.0414, abs=0.005)


def test_holm():
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


def test_the_worked_example_only_equals_its_best_input():
    result = compare(RELEVANT, {"L1": L1, "L2": L2})
    assert result["verdict"] == "The fusion rrf k=60 is no better than its best input: it only equals L2."
    assert (result["runs"]["L1"]["map"], result["fusions"]["rrf k=60"]["map"]) == (pytest.approx(7 / 12), 1)
    assert result["near_copies"] == []


@pytest.mark.parametrize(
    ("noises", "sure", "unsure"), [([1, 1, 1], "better", "ahead"), ([0.5, 3, 3], "worse", "behind")]
)
def test_verdicts(noises, sure, unsure):
    judgments, runs = noisy(dict(zip("abc", noises, strict=True)))
    assert compare(judgments, runs)["outcome"] == sure
    assert compare(judgments, runs, alpha=1e-14)["outcome"] == unsure


def test_copies_are_found_and_a_family_mends_them():
    runs = {"a": L1, "b": L1, "c": L1, "d": L1, "L2": L2}
    warned = compare(RELEVANT, runs)
    assert warned["proposed_families"] == {"copies1": list("abcd")}
    assert "--family copies1=a,b,c,d" in warned["warnings"][0]
    mended = compare(RELEVANT, runs, families=warned["proposed_families"])
    assert (warned["outcome"], mended["outcome"], mended["warnings"]) == ("behind", "equal", [])


def test_a_near_copy_is_told_from_an_independent_run():
    judgments, runs = noisy({"a": 1, "b": 1})
    chance = random.Random(2)
    runs["c"] = {q: {doc: chance.gauss(score, 0.1) for doc, score in held.items()} for q, held in runs["a"].items()}
    assert compare(judgments, runs)["proposed_families"] == {"copies1": ["a", "c"]}


def test_depth_cuts_the_fusion_but_not_what_it_is_set_against():
    result = compare(RELEVANT, {"L1": L1, "L2": L2}, depth=1)
    assert (result["runs"]["L2"]["map"], result["fusions"]["rrf k=60"]["candidate_recall"]) == (1, 0.5)


def test_many_fusions_have_their_p_corrected():
    result = compare(*noisy({"a": 1, "b": 1.5}), methods="all")
    contrasts = [result["against_best"][name] for name in result["fusions"]]
    assert len(contrasts) == 22
    assert min(c["p"] for c in contrasts) == pytest.approx(22 * min(c["p_uncorrected"] for c in contrasts))


def test_a_trained_method_never_sees_the_query_that_it_is_scored_on():
    # Each query has its relevant document at another rank, which only its own judgment could give away.
    ids = list("abcdef")
    judgments, runs = {q: [q] for q in ids[3:]}, [dict.fromkeys(ids[3:], ids)]
    flattered = evaluate(judgments, fuse_runs(runs, "posfuse", train=judgments), "recall@3")["runs"]
    assert [*flattered.values()] == [{"recall@3": 1}]
    assert compare(judgments, runs, "recall@3", methods="posfuse")["fusions"]["posfuse"]["recall@3"] == 0


def test_sweep_of_the_worked_example():
    result = sweep(RELEVANT, {"L1": L1, "L2": L2}, pair=("A", "C"))
    assert [point["map"] for point in result["by_k"]] == pytest.approx([5 / 6] * 5 + [1] * 96)
    assert {p["depth"]: p["map"] for p in result["by_depth"]} == pytest.approx({1: 1 / 4, 2: 5 / 6, 3: 1, 5: 1})
    assert result["pair"]["leaders"][1] == {"from_k": pytest.approx(4.4641, abs=1e-4), "leader": "C"}
    assert "no better than its best input" in result["verdict"]


def test_sweep_agrees_with_fusing_and_scoring():
    judgments, runs = noisy({"a": 1, "b": 2})
    result = sweep(judgments, runs, ks=[3], depths=[7], k=3, depth=7, weights=[2, 1])
    (direct,) = evaluate(judgments, fuse_runs(runs, k=3, depth=7, weights=[2, 1]), "map")["runs"].values()
    assert result["by_k"][0]["map"] == result["by_depth"][0]["map"] == direct["map"]


def test_tune_leaves_out_noise_and_holds_each_query_out_once():
    judgments, runs = noisy({"a": 0.7, "b": 0.7, "junk": 50, "more junk": 50})
    result = tune(judgments, runs)
    assert result["outcome"] == "better"
    assert result["against_untuned"]["p"] < 0.01
    assert result["recommended"]["weights"]["junk"] < 0.2 * result["recommended"]["weights"]["a"]
    assert sorted(query for fold in result["folds"] for query in fold["held_out"]) == sorted(judgments)


def test_a_folds_choice_ignores_the_judgments_that_it_holds_out():
    judgments, runs = noisy({"a": 0.7, "b": 1.5, "c": 3})
    options = {"methods": ["rrf", "posfuse"], "folds": 2, "per_query": True}
    before = tune(judgments, runs, **options)
    first = before["folds"][0]
    flipped = {q: {doc: 1 - grade for doc, grade in judgments[q].items()} for q in first["held_out"]}
    after = tune(judgments | flipped, runs, **options)
    assert after["folds"][0]["chosen"] == first["chosen"]
    assert after["folds"][1]["chosen"] != before["folds"][1]["chosen"]


def test_tune_reports_what_the_chosen_fusion_scores_on_its_fold():
    judgments, runs = noisy({"a": 0.7, "b": 1.5})
    for fold in tune(judgments, runs, methods="rrf", k=5)["folds"]:
        assert fold["chosen"]["k"] == 5
        held_out = {query: judgments[query] for query in fold["held_out"]}
        (direct,) = evaluate(held_out, fuse_runs(runs, **fold["chosen"]), "map")["runs"].values()
        assert direct["map"] == pytest.approx(fold["tuned"])


def test_one_query_cannot_be_tuned_on():
    with pytest.raises(InputError, match="Judge more queries"):
        tune(RELEVANT, [L1, L2])


@pytest.mark.parametrize(
    ("level", "fused", "best", "outcome"), [(1, 0.580, 0.535, "better"), (2, 0.508, 0.530, "behind")]
)
def test_trec_dl19(shared_data, level, fused, best, outcome):
    folder = shared_data / "trec-dl19"
    result = compare(folder / "qrels.txt", sorted((folder / "runs").iterdir()), level=level)
    assert round(result["fusions"]["rrf k=60"]["map"], 3) == fused
    assert round(result["runs"][result["best_input"]]["map"], 3) == best
    assert result["outcome"] == outcome


def test_on_robust03_plain_fusion_loses_and_a_tuned_one_wins(shared_data):
    folder = shared_data / "trec-robust03"
    runs = [read_run(path) for path in sorted((folder / "runs").iterdir())]
    result = compare(folder / "qrels.txt", runs)
    assert round(result["fusions"]["rrf k=60"]["map"], 3) == 0.294
    assert round(result["runs"][result["best_input"]]["map"], 3) == 0.310
    assert "it lost to input.pircRBa1" in result["verdict"]
    assert tune(folder / "qrels.txt", runs)["outcome"] == "better"
