"""The bounds of the percentile normalisation, which keeps one outlying score from flattening all the others."""

from collections.abc import Sequence


def percentile_bounds(
    ascending: Sequence[float], *, lower: int = 5, upper: int = 95, min_count: int = 10
) -> tuple[float, float]:
    """The scores that become 0 and 1, given one or more sorted scores. Equal bounds mean that all scores are equal."""
    count = len(ascending)
    if count >= min_count:
        low, high = ascending[count * lower // 100], ascending[min(count * upper // 100, count - 1)]
        if low < high:
            return low, high
    return ascending[0], ascending[-1]
