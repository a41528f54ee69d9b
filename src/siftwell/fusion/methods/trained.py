"""Methods that learn from judged queries how likely each run is to be right at each rank."""

import numpy as np

from siftwell.fusion.arrays import Floats, Ints, ratio, spread
from siftwell.fusion.methods.ballot import Ballot, Training
from siftwell.fusion.pool import Column

_BAYES_BANDS = np.array([5, 10, 15, 20, 30, 100, 200, 500, 1000])
_SEGMENT_SIZES = 10 * 2 ** np.arange(40) - 5


def bayesfuse(ballot: Ballot) -> Floats:
    """Aslam and Montague (SIGIR 2001): the sum of log P(band of ranks | relevant) / P(band | not relevant).

    Not being retrieved is a band too. The candidates stand in for the collection, whose size is unknown, and half a
    document is added to each count, so that an empty band has a finite logarithm.
    """
    training, pool = _training(ballot), ballot.pool
    irrelevant = training.queries[pool.query_of] & ~training.relevant
    absent = len(_BAYES_BANDS) + 1
    total = np.zeros(pool.size)
    for column, weight, _ in ballot.voters():
        band = np.full(pool.size, absent)
        band[column.candidate] = np.searchsorted(_BAYES_BANDS, column.rank)
        right, wrong = (np.bincount(band[rows], minlength=absent + 1) + 0.5 for rows in (training.relevant, irrelevant))
        total += weight * np.log(right / right.sum() / (wrong / wrong.sum()))[band]
    return total


def mapfuse(ballot: Ballot) -> Floats:
    """Lillis and others (SIGIR 2010): the run's MAP over the rank."""
    training = _training(ballot)

    def value(column: Column) -> Floats:
        rows = np.flatnonzero(training.relevant[column.candidate])
        query = ballot.pool.query_of[column.candidate[rows]]
        found = np.arange(1, len(rows) + 1) - np.searchsorted(query, query)
        mean = (found / column.rank[rows] / training.relevant_counts[query]).sum() / training.queries.sum()
        return np.asarray(mean / column.rank)

    return ballot.total(value)


def posfuse(ballot: Ballot) -> Floats:
    """Lillis and others (SIGIR 2010): the share of relevant documents at this rank."""
    return slidefuse(ballot, window=0)


def slidefuse(ballot: Ballot, window: int) -> Floats:
    """Lillis, Toolan, Collier and Dunnion (ECIR 2008): PosFuse's shares, averaged over the neighbouring ranks."""
    training = _training(ballot)

    def value(column: Column) -> Floats:
        seen = spread(training.queries, column.offsets)
        shares = ratio(np.bincount(column.rank, training.relevant[column.candidate]), np.bincount(column.rank, seen))
        if not window:
            return shares[column.rank]
        first = np.maximum(column.rank - window, 1)
        last = np.minimum(column.rank + window, spread(column.sizes, column.offsets))
        running = np.cumsum(shares)
        return np.asarray((running[last] - running[first - 1]) / (last - first + 1))

    return ballot.total(value)


def probfuse(ballot: Ballot, segments: int) -> Floats:
    """Lillis, Toolan, Collier and Dunnion (SIGIR 2006), ProbFuseAll: the segment's share over its number."""

    def value(column: Column) -> Floats:
        segment = (column.rank - 1) // spread(-(-column.sizes // segments), column.offsets)
        return np.asarray(_segment_shares(ballot, column, segment) / (segment + 1))

    return ballot.total(value)


def segfuse(ballot: Ballot) -> Floats:
    """Shokouhi (ECIR 2007): segments of 5, 15, 35, ... ranks; the segment's share times 1 + the normalised score."""

    def value(column: Column) -> Floats:
        candidates, scores = ballot.scores(column)
        own = scores if candidates is column.candidate else scores[column.candidate]
        return _segment_shares(ballot, column, np.searchsorted(np.cumsum(_SEGMENT_SIZES), column.rank)) * (1 + own)

    return ballot.total(value)


def _segment_shares(ballot: Ballot, column: Column, segment: Ints) -> Floats:
    """For each row, the share of relevant documents in its segment, averaged over the training queries."""
    training = _training(ballot)
    cell = column.offsets[ballot.pool.query_of[column.candidate]] + segment
    shares = np.bincount(segment, training.relevant[column.candidate] / np.bincount(cell)[cell])
    return np.asarray(shares[segment] / training.queries.sum())


def _training(ballot: Ballot) -> Training:
    assert ballot.training is not None
    return ballot.training
