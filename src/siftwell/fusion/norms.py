"""Putting the scores of different runs on one scale, query by query.

Min-max is from Lee (1997); sum and ZMUV from Montague and Aslam (2001); rank and Borda from Renda and Straccia (2003).
"""

from collections.abc import Callable

import numpy as np

from siftwell.fusion.arrays import Floats, Ints, joined, ratio, spread, stretches
from siftwell.fusion.bounds import percentile_bounds
from siftwell.fusion.pool import Column, Pool


def _between(scores: Floats, low: float, high: float) -> Floats:
    return np.clip((scores - low) / (high - low), 0, 1) if high > low else np.ones(len(scores))


def _share_of_sum(scores: Floats) -> Floats:
    shifted = scores - scores[-1]
    return ratio(shifted, shifted.sum(), otherwise=1 / len(scores))


def _standard(scores: Floats) -> Floats:
    return ratio(scores - scores.mean(), scores.std() if scores[0] > scores[-1] else 0)


# Each takes one query's scores, highest first.
_BY_QUERY: dict[str, Callable[[Floats], Floats]] = {
    "min-max": lambda scores: _between(scores, scores[-1], scores[0]),
    "min-max-inverted": lambda scores: _between(-scores, -scores[0], -scores[-1]),
    "percentile": lambda scores: _between(scores, *percentile_bounds(scores[::-1].tolist())),
    "max": lambda scores: scores / (abs(scores[0]) or 1),
    "sum": _share_of_sum,
    "zmuv": _standard,
    "rank": lambda scores: 1 - np.arange(len(scores)) / len(scores),
    "none": lambda scores: scores,
}
NORMS = (*_BY_QUERY, "borda")


def normalised(pool: Pool, column: Column, norm: str) -> tuple[Ints, Floats]:
    """The candidates that a run scores, and their scores. Only Borda also scores those that the run lacks."""
    if norm == "borda":
        return np.arange(pool.size), borda_points(pool, column) / spread(pool.sizes, pool.offsets)
    if norm not in column.normalised:
        parts = (_BY_QUERY[norm](column.score[start:end]) for start, end in stretches(column.offsets) if end > start)
        column.normalised[norm] = joined(parts, float)
    return column.candidate, column.normalised[norm]


def borda_points(pool: Pool, column: Column) -> Floats:
    """Of c candidates the first gets c points, the next c - 1; those that the run lacks share what is left."""
    points = spread((pool.sizes - column.sizes + 1) / 2, pool.offsets)
    points[column.candidate] = spread(pool.sizes, column.offsets) + 1 - column.rank
    return points
