"""Bringing keyword scores, which have no upper bound, to a scale that other scores share."""

import math
from collections.abc import Callable, Iterable
from typing import TypeVar

from siftwell.errors import InputError
from siftwell.fusion.bounds import percentile_bounds

Item = TypeVar("Item")


def normalize_keyword_scores(
    items: Iterable[Item],
    is_keyword: Callable[[Item], bool],
    get_score: Callable[[Item], float],
    set_score: Callable[[Item, float], object],
    *,
    on_no_variance: Callable[[int, float], object] | None = None,
    on_normalized: Callable[[int, float, float, float, float], object] | None = None,
    lower: int = 5,
    upper: int = 95,
    min_count: int = 10,
) -> None:
    """Bring the scores of the keyword items to [0, 1], in place, and leave the other items alone.

    From `min_count` items on, the bounds are the `lower` and `upper` percentile, so that one outlier cannot flatten
    the rest. If all scores are equal, each becomes 1 and `on_no_variance(count, score)` is called. Otherwise
    `on_normalized(count, raw_min, raw_max, norm_min, norm_max)` is, whose last two are the bounds that were used.
    """
    scored = [(item, get_score(item)) for item in items if is_keyword(item)]
    if not scored:
        return
    if not all(math.isfinite(score) for _, score in scored):
        raise InputError("A keyword score is not a finite number.")
    ascending = sorted(score for _, score in scored)
    low, high = percentile_bounds(ascending, lower=lower, upper=upper, min_count=min_count)
    for item, score in scored:
        set_score(item, 1.0 if low == high else (min(max(score, low), high) - low) / (high - low))
    if low == high and on_no_variance:
        on_no_variance(len(scored), low)
    elif low != high and on_normalized:
        on_normalized(len(scored), ascending[0], ascending[-1], low, high)
