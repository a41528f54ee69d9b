"""Methods that treat the runs as voters."""

import numpy as np

from siftwell.fusion.arrays import Floats, ranks_within, spread
from siftwell.fusion.methods.ballot import Ballot
from siftwell.fusion.norms import borda_points


def bordafuse(ballot: Ballot) -> Floats:
    """Aslam and Montague (SIGIR 2001)."""
    points = (weight * borda_points(ballot.pool, column) for column, weight, _ in ballot.voters())
    return sum(points, np.zeros(ballot.pool.size))


def condorcet(ballot: Ballot) -> Floats:
    """Montague and Aslam (CIKM 2002): quicksort, with a majority vote as the comparison.

    Majorities can tie or run in a circle, and the paper leaves those cases open. Here the sort starts from the Borda
    order and keeps it on a tie. All parts of all queries are partitioned at once, one level of the sort a pass.
    """
    pool = ballot.pool
    last = np.iinfo(np.int32).max
    voters = [(pool.ranks_in(column, last).astype(np.int32), weight) for column, weight, _ in ballot.voters()]
    rounding = 1e-12 * sum(ballot.weights)
    order = np.lexsort((-bordafuse(ballot), pool.query_of))
    places, part = np.arange(pool.size), pool.query_of
    while len(places):
        _, firsts, sizes = np.unique(part, return_index=True, return_counts=True)
        pivots = firsts + sizes // 2
        members = order[places]
        lead = np.zeros(len(places))
        for ranks, weight in voters:
            held = ranks[members]
            lead += weight * np.sign(np.repeat(held[pivots], sizes) - held)
        as_before = np.sign(np.arange(len(places)) - np.repeat(pivots, sizes))
        part = 3 * np.repeat(firsts, sizes) + np.where(np.abs(lead) > rounding, -np.sign(lead), as_before).astype(int)
        moved = np.argsort(part, kind="stable")
        order[places], part = members[moved], part[moved]
        same = part[1:] == part[:-1]
        unsorted = np.append(same, False) | np.append(False, same)
        places, part = places[unsorted], part[unsorted]
    scores = np.empty(pool.size)
    scores[order] = spread(pool.sizes, pool.offsets) + 1 - ranks_within(pool.offsets)
    return scores
