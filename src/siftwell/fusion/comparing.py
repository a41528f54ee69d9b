"""Fusions beside their inputs, with a verdict."""

import shlex
from collections.abc import Iterable
from typing import Any

from siftwell.errors import InputError
from siftwell.fusion.bench import Bench, Labels, Values, means
from siftwell.fusion.copies import NEAR_COPY, near_copies
from siftwell.fusion.evaluating import by_query
from siftwell.fusion.files.reading import Runs, Source
from siftwell.fusion.pool import Pool
from siftwell.fusion.recipe import Recipe, make_recipes, split_names
from siftwell.fusion.significance import PairedTest, holm, verdict
from siftwell.fusion.weights import Families, Weights, named_families

DEFAULT_METRICS = ("map", "ndcg@10")


def compare(
    judgments: Source,
    runs: Runs,
    metrics: str | Iterable[str] = DEFAULT_METRICS,
    *,
    methods: str | Iterable[str] = "rrf",
    depth: int | None = None,
    weights: Weights | None = None,
    families: Families | None = None,
    level: int = 1,
    lengths: Source | None = None,
    test: str = "t",
    alpha: float = 0.05,
    folds: int = 5,
    seed: int = 0,
    near_copy: float = NEAR_COPY,
    per_query: bool = False,
    **parameters: Any,
) -> dict[str, Any]:
    """Test each fusion, and each other input, against the best input. The first metric decides.

    Trained methods are cross-validated, so that no query is scored by a fusion that has seen its judgments.
    """
    paired = PairedTest(test, alpha, seed)
    if not 0 < near_copy <= 1:
        raise InputError(f"The overlap of near copies must be above 0 and at most 1, not {near_copy}.")
    bench = Bench(judgments, runs, [*(split_names(metrics) or DEFAULT_METRICS), "candidate_recall"], level, lengths)
    groups = named_families(families)
    recipes = make_recipes(methods, bench.names, weights, groups, parameters)
    pool, labels = bench.pool(depth)
    inputs = bench.measure_inputs(pool, labels, depth)
    fusions = {
        bench.unused_name(recipe.label): _measure(recipe, bench, pool, labels, folds, seed) for recipe in recipes
    }

    metric = bench.metrics[0].name
    best = best_input(inputs, metric)
    contrasts = {name: paired.between(row[metric], inputs[best][metric]) for name, row in (inputs | fusions).items()}
    del contrasts[best]
    if len(bench.queries) > 1:
        for name, p in zip(fusions, holm([contrasts[name]["p"] for name in fusions]), strict=True):
            contrasts[name] |= {"p": p, "p_uncorrected": contrasts[name]["p"]}
    for name in fusions:
        contrasts[name] |= verdict(f"The fusion {name}", best, contrasts[name], alpha)
    leader = best_input(fusions, metric)

    copies = near_copies(pool, bench.names, near_copy)
    proposed = _propose(copies, groups, bench)
    if len(bench.runs) == 1:
        bench.warnings.append("There is only one run, so there is nothing to fuse it with.")
    return {
        "verdict": contrasts[leader]["verdict"],
        "outcome": contrasts[leader]["outcome"],
        "metric": metric,
        "best_input": best,
        "best_fusion": leader,
        "runs": {name: means(values) for name, values in inputs.items()},
        "fusions": {name: means(values) for name, values in fusions.items()},
        "against_best": contrasts,
        "near_copies": copies,
        "proposed_families": proposed,
        **(by_query(bench, inputs | fusions) if per_query else {}),
        **bench.record(
            fusions={name: recipe.record(bench.names) for name, recipe in zip(fusions, recipes, strict=True)},
            depth=depth,
            families=groups,
            test=test,
            alpha=alpha,
            seed=seed,
            near_copy=near_copy,
            **({"folds": folds} if any(recipe.kind.trained for recipe in recipes) else {}),
        ),
    }


def best_input(values: dict[str, Values], metric: str) -> str:
    return max(values, key=lambda name: values[name][metric].mean())


def _measure(recipe: Recipe, bench: Bench, pool: Pool, labels: Labels, folds: int, seed: int) -> Values:
    if not recipe.kind.trained:
        return bench.measure(labels.ordered(recipe.apply(pool).order))
    held_outs = bench.folds(folds, seed)
    orders = (recipe.apply(pool, bench.training(pool, labels, ~held_out)).order for held_out in held_outs)
    return bench.cross_validate(held_outs, (bench.measure(labels.ordered(order)) for order in orders))


def _propose(copies: list[dict[str, Any]], families: dict[str, list[str]], bench: Bench) -> dict[str, list[str]]:
    """Warn of near copies that no family holds yet, and name a family for each group."""
    proposed: dict[str, list[str]] = {}
    for group in copies:
        members = group["runs"]
        if any(set(members) <= set(family) for family in families.values()):
            continue
        found = f"{', '.join(members[:-1])} and {members[-1]} are near copies (overlap {group['overlap']:.2f})"
        if len(members) == len(bench.runs):
            bench.warnings.append(f"{found}, so fusing them can change little.")
            continue
        name = next(name for n in range(1, len(bench.runs) + 2) if (name := f"copies{n}") not in families | proposed)
        proposed[name] = members
        option = shlex.quote(f"{name}={','.join(members)}")
        bench.warnings.append(f"{found}, so one view gets {len(members)} votes. Try --family {option}")
    return proposed
