"""How reciprocal rank fusion answers to k and to the depth."""

from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction
from typing import Any

from siftwell.errors import InputError
from siftwell.fusion.bench import Bench, means
from siftwell.fusion.comparing import best_input
from siftwell.fusion.files.reading import Runs, Source
from siftwell.fusion.lists import DEFAULT_K, fuse
from siftwell.fusion.recipe import Recipe, make_recipes, plain, split_names
from siftwell.fusion.significance import TIE
from siftwell.fusion.swaps import crossings
from siftwell.fusion.weights import Families, Number, Weights, check_count, exact_number, named_families

_DEPTHS = (1, 2, 3, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000)


def sweep(
    judgments: Source,
    runs: Runs,
    metrics: str | Iterable[str] = "map",
    *,
    ks: Iterable[Number] = range(101),
    depths: Iterable[int] | None = None,
    k: Number = DEFAULT_K,
    depth: int | None = None,
    weights: Weights | None = None,
    families: Families | None = None,
    level: int = 1,
    lengths: Source | None = None,
    pair: tuple[str, str] | None = None,
    query: str | None = None,
) -> dict[str, Any]:
    """Score RRF at each of `ks` (cut at `depth`) and at each of `depths` (with `k`), beside the inputs.

    With a `pair` of documents, also find the values of k at which they change places for `query`.
    """
    bench = Bench(judgments, runs, [*(split_names(metrics) or ["map"]), "candidate_recall"], level, lengths)
    groups = named_families(families)
    (recipe,) = make_recipes("rrf", bench.names, weights, groups, {"k": k})
    offsets = sorted({exact_number(value, "k") for value in ks})
    pool, labels = bench.pool()
    deepest = max(int(column.sizes.max()) for column in pool.columns) or 1
    cuts = sorted({*depths} if depths is not None else {*(cut for cut in _DEPTHS if cut < deepest), deepest})
    for cut in (*cuts, depth):
        check_count(cut, "The depth")
    if not offsets or not cuts:
        raise InputError("Give at least one k and one depth to sweep.")
    if query is not None and pair is None:
        raise InputError("A query is only needed with a pair of documents. Name them with --pair.")
    swaps = {"pair": _swaps(bench, recipe, depth, pair, query, offsets)} if pair else {}

    def curve(values: list[Fraction], cut: int | None) -> list[dict[str, Any]]:
        top, kept = pool.cut([cut] * len(pool.columns))
        graded = labels.part(kept, top.offsets)
        orders = (replace(recipe, value=value).apply(top).order for value in values)
        return [means(bench.measure(graded.ordered(order))) for order in orders]

    by_k = [{"k": plain(value), **point} for value, point in zip(offsets, curve(offsets, depth), strict=True)]
    by_depth = [{"depth": cut, **curve([exact_number(k, "k")], cut)[0]} for cut in cuts]
    inputs = bench.measure_inputs(pool, labels, None)
    metric = bench.metrics[0].name
    best = best_input(inputs, metric)
    return {
        "verdict": _verdict(by_k, metric, best, float(inputs[best][metric].mean())),
        "metric": metric,
        "best_input": best,
        "runs": {name: means(values) for name, values in inputs.items()},
        "by_k": by_k,
        "by_depth": by_depth,
        **swaps,
        **bench.record(**recipe.record(bench.names), depth=depth, families=groups),
    }


def _verdict(by_k: list[dict[str, Any]], metric: str, best: str, bar: float) -> str:
    peak = max(by_k, key=lambda point: point[metric])
    above = sum(point[metric] > bar + TIE for point in by_k)
    found = f"The highest {metric} is {peak[metric]:.4f}, first reached at k = {peak['k']}."
    if not above:
        return f"{found} At every k the fusion is no better than its best input, {best} ({bar:.4f})."
    where = "every k" if above == len(by_k) else f"{above} of {len(by_k)} values of k"
    return (
        f"{found} The fusion is ahead of its best input, {best} ({bar:.4f}), at {where}. "
        "A k picked from this curve has seen these queries; `tune` tests the choice on others."
    )


def _swaps(
    bench: Bench, recipe: Recipe, depth: int | None, pair: tuple[str, str], query: str | None, ks: list[Fraction]
) -> dict[str, Any]:
    known = list(dict.fromkeys(name for run in bench.runs for name in run))
    if query is None and len(known) == 1:
        query = known[0]
    if query is None or query not in known:
        raise InputError(f"Say with --query which of the runs' queries the pair is for, such as {known[:3]}.")
    lists = [run.ranking(query).ids(depth) for run in bench.runs]
    leaders = crossings(lists, *pair, depth=depth, weights=recipe.weights)
    fused = fuse(lists, weights=recipe.weights)
    votes = {doc: [(recipe.weights[run], rank) for run, rank in fused.ranks(doc).items()] for doc in pair}
    return {
        "query": query,
        "leaders": [{"from_k": start, "leader": leader} for start, leader in leaders],
        "scores": {doc: [float(sum(w / (k + rank) for w, rank in votes[doc])) for k in ks] for doc in pair},
    }
