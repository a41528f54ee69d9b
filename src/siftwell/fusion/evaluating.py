"""Scoring runs against judgments."""

from collections.abc import Iterable
from typing import Any

from siftwell.fusion.bench import Bench, Values, means
from siftwell.fusion.files.reading import Runs, Source

DEFAULT_METRICS = ("map", "ndcg@10", "precision@10", "recall@100", "mrr")


def evaluate(
    judgments: Source,
    runs: Runs,
    metrics: str | Iterable[str] = DEFAULT_METRICS,
    *,
    level: int = 1,
    lengths: Source | None = None,
    per_query: bool = False,
) -> dict[str, Any]:
    """`{"runs": {name: {metric: mean}}, ...}` over all judged queries. Grades from `level` up are relevant."""
    bench = Bench(judgments, runs, metrics, level, lengths)
    values = {run.name: bench.measure_run(run) for run in bench.runs}
    result = {"runs": {name: means(measured) for name, measured in values.items()}}
    return result | (by_query(bench, values) if per_query else {}) | bench.record()


def by_query(bench: Bench, values: dict[str, Values]) -> dict[str, Any]:
    return {
        "per_query": {
            name: {metric: dict(zip(bench.queries, row.tolist(), strict=True)) for metric, row in measured.items()}
            for name, measured in values.items()
        }
    }
