"""Methods that combine normalised scores: the Comb family of Fox and Shaw (TREC-2, 1993) and its weighted forms."""

import numpy as np

from siftwell.fusion.arrays import Floats, offsets_of, ratio
from siftwell.fusion.methods.ballot import Ballot


def comb_sum(ballot: Ballot) -> Floats:
    return _sum(ballot, weighted=True)


def comb_mnz(ballot: Ballot) -> Floats:
    return comb_sum(ballot) * ballot.count()


def comb_anz(ballot: Ballot) -> Floats:
    return ratio(comb_sum(ballot), ballot.count())


def comb_gmnz(ballot: Ballot, gamma: float) -> Floats:
    """Lee (SIGIR 1997)."""
    return comb_sum(ballot) * ballot.count() ** gamma


def wmnz(ballot: Ballot) -> Floats:
    """Wu and Crestani (CIKM 2002), like `mixed`: the plain sum, times the weights of the runs that agree."""
    return _sum(ballot, weighted=False) * ballot.count(weighted=True)


def mixed(ballot: Ballot) -> Floats:
    return comb_gmnz(ballot, gamma=0.5)


def comb_min(ballot: Ballot) -> Floats:
    return _quantile(ballot, 0)


def comb_med(ballot: Ballot) -> Floats:
    return _quantile(ballot, 0.5)


def comb_max(ballot: Ballot) -> Floats:
    return _quantile(ballot, 1)


def _sum(ballot: Ballot, *, weighted: bool) -> Floats:
    total = np.zeros(ballot.pool.size)
    for column, weight, share in ballot.voters():
        candidates, scores = ballot.scores(column)
        np.add.at(total, candidates, scores * (weight if weighted else share))
    return total


def _quantile(ballot: Ballot, quantile: float) -> Floats:
    """Of the scores that a candidate has; a run that lacks it has no say."""
    candidates, scores = map(np.concatenate, zip(*map(ballot.scores, ballot.pool.columns), strict=True))
    counts = np.bincount(candidates, minlength=ballot.pool.size)
    rising = scores[np.lexsort((scores, candidates))]
    place = offsets_of(counts.tolist())[:-1] + (counts - 1) * quantile
    return np.asarray(rising[np.floor(place).astype(int)] / 2 + rising[np.ceil(place).astype(int)] / 2)
