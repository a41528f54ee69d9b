"""Finding inputs that are near copies of each other, and so would vote twice."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from siftwell.fusion.arrays import Floats, ratio
from siftwell.fusion.pool import Pool

NEAR_COPY = 0.7
_PERSISTENCE = 0.9
_DEPTH = 100  # the ranks below it carry next to no weight


def overlaps(pool: Pool) -> Floats:
    """Rank-biased overlap (Webber, Moffat and Zobel, 2010) of each pair of runs: 1 for a copy, 0 for chance.

    Chance is what random rankings of the candidates would share. Without allowing for it, any two orders of the same
    few documents would pass for copies.
    """
    depths = np.arange(_DEPTH + 1)
    # A shared document counts at every depth from the lower of its two places onwards.
    worth = np.concatenate([[0], np.cumsum((_PERSISTENCE ** depths[1:] / depths[1:])[::-1])[::-1], [0]])
    every_pairing = (worth[np.maximum.outer(depths, depths)] * np.outer(depths > 0, depths > 0)).cumsum(0).cumsum(1)
    tops = [(c.candidate[c.rank <= _DEPTH], c.rank[c.rank <= _DEPTH]) for c in pool.columns]
    sizes = np.array([column.sizes for column in pool.columns]).clip(max=_DEPTH)
    shared, chance = np.zeros((2, len(tops), len(tops)))
    for row, (candidates, ranks) in enumerate(tops):
        rank_of = np.full(pool.size, _DEPTH + 1, np.uint8)
        rank_of[candidates] = ranks
        shared[row] = [worth[np.maximum(rank_of[others], other_ranks)].sum() for others, other_ranks in tops]
        chance[row] = (every_pairing[sizes[row], sizes] / pool.sizes.clip(min=1)).sum(axis=1)
    most = np.sqrt(np.outer(shared.diagonal(), shared.diagonal()))
    return ratio(shared - chance, (most - chance).round(12))


def near_copies(pool: Pool, names: Sequence[str], threshold: float) -> list[dict[str, Any]]:
    """Groups in which every two runs overlap by the threshold or more, joined from the closest pair onwards."""
    overlap = overlaps(pool).round(9)
    group_of = {place: [place] for place in range(len(names))}
    for one, other in sorted(combinations(range(len(names)), 2), key=lambda pair: -overlap[pair]):
        if group_of[one] is not group_of[other] and overlap[np.ix_(group_of[one], group_of[other])].min() >= threshold:
            group = sorted(group_of[one] + group_of[other])
            group_of.update(dict.fromkeys(group, group))
    return [
        {"runs": [names[member] for member in group], "overlap": float(overlap[np.ix_(group, group)].min())}
        for place, group in group_of.items()
        if len(group) > 1 and place == group[0]
    ]
