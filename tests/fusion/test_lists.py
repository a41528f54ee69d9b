import math
import subprocess
import sys
from fractions import Fraction as F
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from siftwell.errors import InputError
from siftwell.fusion import average_precision, crossings, fuse, fuse_runs
from siftwell.fusion.bounds import percentile_bounds

L1, L2, RELEVANT = list("ABCDE"), list("BCDEA"), {"B", "C"}
AT_60 = {"A": 0.031778058, "B": 0.032522475, "C": 0.032002048, "D": 0.031498016, "E": 0.031009615}

rankings = st.lists(st.lists(st.sampled_from("abcdefghijkl"), unique=True, min_size=1), min_size=1, max_size=6)
ks = st.sampled_from([0, 1, 2, 60, 0.5, F(1, 3), 10**9, 1e17])
weighings = st.lists(st.sampled_from([1, 1, 2, 0.1, 0.2, 0.3, F(1, 3), 1 + 2**-52, 1e-30]), min_size=6, max_size=6)


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize(
    ("lists", "options", "order", "scores", "precision"),
    [
        ([L1], {}, "ABCDE", {}, F(7, 12)),
        ([L2], {}, "BCDEA", {}, 1),
        ([L1, L2], {"k": 0}, "BACDE", {"A": 6 / 5, "B": 3 / 2, "C": 5 / 6, "D": 7 / 12, "E": 9 / 20}, F(5, 6)),
        ([L1, L2], {}, "BCADE", AT_60, 1),
        ([L1, L2], {"depth": 2}, "BAC", {"A": 1 / 61, "C": 1 / 62}, F(5, 6)),
        ([L1] * 4 + [L2], {}, "ABCDE", {"A": 0.080958386, "B": 0.080909572}, F(7, 12)),
        ([L1] * 4 + [L2], {"families": [range(4)]}, "BCADE", AT_60, 1),
    ],
)
def test_the_worked_example(lists, options, order, scores, precision, exact):
    fused = fuse(lists, exact=exact, **options)
    assert fused.order == list(order) == list(fused.scores)
    assert {doc: float(fused.scores[doc]) for doc in scores} == pytest.approx(scores, abs=5e-10)
    assert average_precision(fused.order, RELEVANT, exact=exact) == (precision if exact else float(precision))


def test_contributions_are_by_list_and_add_up():
    fused = fuse({"one": L1, "two": L2, "three": ["Z"]}, k=0, weights={"two": 2}, exact=True)
    assert fused.contributions("A") == {"one": 1, "two": F(2, 5)}
    assert fused.ranks("A") == {"one": 1, "two": 5}
    assert fused.scores["A"] == F(7, 5)


def test_a_tie_that_floats_miss_goes_by_id():
    assert 0.1 + 0.2 > 0.3
    assert fuse([["b"], ["b"], ["a"]], k=0, weights=[0.1, 0.2, 0.3]).order == ["a", "b"]


def test_a_lead_that_floats_miss_is_kept():
    lists, options = [["b"], ["b"], ["a"]], {"weights": [1, 1e-30, 1]}
    assert fuse(lists, **options).order == list(fuse_runs(lists, **options)["1"]) == ["b", "a"]


@given(rankings, ks, weighings, st.none() | st.integers(1, 5))
def test_both_fast_orders_are_the_exact_one(lists, k, weights, depth):
    options = {"k": k, "weights": weights[: len(lists)], "depth": depth}
    exact, fast = fuse(lists, exact=True, **options), fuse(lists, **options)
    assert exact.order == sorted(exact.scores, key=lambda doc: (-exact.scores[doc], doc))
    assert fast.order == exact.order
    assert all(one >= other for one, other in pairwise(fast.scores.values()))
    as_runs = fuse_runs([{"p": ids[::-1], "q": ids} for ids in lists], **options)
    assert list(as_runs["q"]) == exact.order
    assert as_runs["q"] == pytest.approx({doc: float(score) for doc, score in exact.scores.items()}, rel=1e-12)


@given(
    st.lists(st.lists(st.text("aé字𝄞", min_size=1, max_size=3), unique=True, min_size=1), min_size=1),
    st.integers(0, 42),
)
def test_ties_go_by_id_whatever_its_length_and_script(lists, length):
    lists = [[word if word[0] == "é" else "a" * length + word for word in words] for words in lists]
    assert list(fuse_runs(lists)["1"]) == fuse(lists, exact=True).order


@pytest.mark.parametrize("k", [0, 60])
def test_rotated_lists_tie_throughout(k):
    ids = [f"d{number:02}" for number in range(40)]
    lists = [ids[start:] + ids[:start] for start in range(40)]
    assert fuse(lists, k).order == list(fuse_runs(lists, k=k)["1"]) == ids


def test_unretrieved_relevant_documents_count_against_precision():
    assert average_precision(["B"], ["B", "Z"]) == 0.5
    assert average_precision(L1, []) == 0


@pytest.mark.parametrize(
    ("lists", "options", "message"),
    [
        ([["A", "B", "A"]], {"depth": 1}, "'A' stands twice in list 0"),
        ([L1], {"k": -1}, "k must be a number, 0 or more"),
        ([L1], {"k": math.nan}, "k must be"),
        ([L1], {"k": 1e200}, "1e\\+100"),
        ([L1, L2], {"weights": [1, -1]}, "weight of 1"),
        ([L1, L2], {"weights": [1]}, "1 weights for 2 inputs"),
        ([L1], {"depth": 0}, "depth"),
        ([L1], {"families": [[0, 7]]}, "not among the inputs"),
        ([L1, L2], {"families": [[0, 1], [1]]}, "twice in the families"),
        (L1, {}, "is a str"),
        ([["A"], [1]], {}, "one sortable type"),
    ],
)
def test_bad_calls_are_refused(lists, options, message):
    with pytest.raises(InputError, match=message):
        fuse(lists, **options)


def test_a_and_c_change_places_at_one_plus_root_twelve():
    assert crossings([L1, L2], "A", "C") == [(0, "A"), (pytest.approx(1 + math.sqrt(12), abs=1e-11), "C")]
    assert [fuse([L1, L2], k).order[1] for k in (4, 5)] == ["A", "C"]


def test_crossings_at_whole_numbers_and_none_at_all():
    assert crossings([["a"], ["x", "y", "b"]], "a", "b", weights=[1, 2]) == [(0, "a"), (1, "b")]
    assert crossings([L1, L2], "C", "B") == [(0, "B")]
    assert crossings([["b", "a"], ["a", "b"]], "b", "a") == [(0, "a")]


def test_documents_that_only_touch_do_not_cross():
    # 2/(k+1) - 9/(k+2) + 8/(k+3) has the numerator (k - 1) squared.
    lists = [["a"], ["x", "b"], ["x", "y", "a"]]
    assert crossings(lists, "a", "b", weights=[2, 9, 8]) == [(0, "a")]


@given(rankings, st.lists(st.integers(1, 4), min_size=6, max_size=6))
def test_crossings_name_the_leader_at_every_k(lists, weights):
    lists, weights = [*lists[:5], ["a", "b"]], weights[: len(lists[:5]) + 1]
    leaders = crossings(lists, "a", "b", weights=weights)
    for k in (F(1, 101) + F(step * step, 7) for step in range(25)):
        order = fuse(lists, k, weights=weights, exact=True).order
        assert [leader for start, leader in leaders if start < k][-1] == min("ab", key=order.index)


def test_percentile_bounds():
    assert percentile_bounds([*range(20), 1000]) == (1, 19)
    assert percentile_bounds([1, 2, 900]) == (1, 900)
    assert percentile_bounds([0, *[5] * 40, 9]) == (0, 9)


def test_plain_lists_load_nothing_heavy():
    code = "import sys; from siftwell.fusion import fuse; fuse([['a']]); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "siftwell.fusion.lists" in loaded
    assert not {"numpy", "pydantic", "onnxruntime", "httpx2", "matplotlib", "typer"} & set(loaded)


def test_every_public_name_exists():
    import siftwell.fusion

    assert all(getattr(siftwell.fusion, name).__name__ == name for name in siftwell.fusion.__all__)
