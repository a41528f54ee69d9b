"""Tuning a fusion by cross-validation, reporting only queries that were held out."""

import shlex
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from siftwell.errors import InputError
from siftwell.fusion.bench import Bench, means
from siftwell.fusion.choosing import Chooser
from siftwell.fusion.comparing import best_input
from siftwell.fusion.evaluating import by_query
from siftwell.fusion.files.reading import Runs, Source
from siftwell.fusion.recipe import Recipe, make_recipes, split_names
from siftwell.fusion.significance import PairedTest, verdict
from siftwell.fusion.weights import Families, named_families

DEFAULT_METHODS = ("rrf", "sum", "mnz")


def tune(
    judgments: Source,
    runs: Runs,
    metrics: str | Iterable[str] = "map",
    *,
    methods: str | Iterable[str] = DEFAULT_METHODS,
    depth: int | None = None,
    families: Families | None = None,
    level: int = 1,
    lengths: Source | None = None,
    test: str = "t",
    alpha: float = 0.05,
    folds: int = 5,
    seed: int = 0,
    per_query: bool = False,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
    **parameters: Any,
) -> dict[str, Any]:
    """Choose the method, its parameter and the weights for the first metric. Given `parameters` stay fixed.

    Each query is scored by a fusion chosen without it. `recommended` is then chosen on all queries, and has no score.
    """
    paired = PairedTest(test, alpha, seed)
    bench = Bench(judgments, runs, [*(split_names(metrics) or ["map"]), "candidate_recall"], level, lengths)
    if len(bench.runs) < 2:
        raise InputError("Tuning needs two or more runs to fuse.")
    groups = named_families(families)
    starts = make_recipes(methods, bench.names, None, groups, parameters)
    held_outs = bench.folds(folds, seed)
    pool, labels = bench.pool(depth)
    fixed = {name: value for name, value in parameters.items() if value is not None}
    chooser = Chooser(bench, pool, labels, starts, set(fixed), list(groups.values()))
    inputs = bench.measure_inputs(pool, labels, depth)
    metric = bench.metrics[0].name
    best = best_input(inputs, metric)

    choices, measured = [], []
    for done, held_out in enumerate(held_outs):
        on_progress(done, len(held_outs) + 1)
        choices.append(chooser.choose(~held_out))
        measured.append(chooser.measure(choices[-1], ~held_out))
    on_progress(len(held_outs), len(held_outs) + 1)
    recommended = chooser.choose(np.ones(len(bench.queries), bool))
    on_progress(len(held_outs) + 1, len(held_outs) + 1)

    (untuned,) = make_recipes("rrf", bench.names, None, groups, {})
    tuned, plain = bench.unused_name("tuned, held out"), bench.unused_name(untuned.label)
    fusions = {
        tuned: bench.cross_validate(held_outs, measured),
        plain: bench.measure(labels.ordered(untuned.apply(pool).order)),
    }
    contrasts = {name: paired.between(row[metric], inputs[best][metric]) for name, row in (inputs | fusions).items()}
    del contrasts[best]
    return {
        **verdict("On held-out queries, the tuned fusion", best, contrasts[tuned], alpha),
        "metric": metric,
        "best_input": best,
        "runs": {name: means(values) for name, values in inputs.items()},
        "fusions": {name: means(values) for name, values in fusions.items()},
        "against_best": contrasts,
        "against_untuned": paired.between(fusions[tuned][metric], fusions[plain][metric]),
        "folds": [
            {
                "held_out": [query for query, held in zip(bench.queries, held_out, strict=True) if held],
                "chosen": choice.record(bench.names),
                "tuned": float(fusions[tuned][metric][held_out].mean()),
                "best_input": float(inputs[best][metric][held_out].mean()),
            }
            for held_out, choice in zip(held_outs, choices, strict=True)
        ],
        "recommended": recommended.record(bench.names),
        "command": _command(recommended, bench, depth, groups),
        **(by_query(bench, inputs | fusions) if per_query else {}),
        **bench.record(
            methods=[start.method for start in starts],
            fixed={name: value for start in starts for name, value in start.parameters.items() if name in fixed},
            depth=depth,
            families=groups,
            folds=len(held_outs),
            seed=seed,
            test=test,
            alpha=alpha,
        ),
    }


def _command(recipe: Recipe, bench: Bench, depth: int | None, families: dict[str, list[str]]) -> str:
    """The call that makes this fusion, from the inputs that it uses."""
    used = [(run, level) for run, level in zip(bench.runs, recipe.levels, strict=True) if level]
    paths = {run.name: run.origin.path or run.name for run, _ in used}
    words = ["siftwell", "fuse", *paths.values(), "--method", recipe.method]
    words += [word for name, value in recipe.parameters.items() for word in (f"--{name}", str(value))]
    if any(level != 1 for _, level in used):
        words += ["--weights", ",".join(f"{float(level):.15g}" for _, level in used)]
    for name, members in families.items():
        if len(kept := [paths[member] for member in members if member in paths]) > 1:
            words += ["--family", f"{name}={','.join(kept)}"]
    if depth:
        words += ["--depth", str(depth)]
    if recipe.kind.trained:
        words += ["--train", bench.judgments.origin.path or "JUDGMENTS", "--level", str(bench.truth.level)]
    return shlex.join(words)
