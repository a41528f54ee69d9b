"""Methods that add up a falling function of the rank."""

import numpy as np

from siftwell.fusion.arrays import Floats
from siftwell.fusion.methods.ballot import Ballot


def rrf(ballot: Ballot, k: float) -> Floats:
    """Cormack, Clarke and Büttcher (SIGIR 2009)."""
    return ballot.total(lambda column: 1 / (k + column.rank))


def isr(ballot: Ballot) -> Floats:
    """Inverse square rank, like the two below: Mourão, Martins and Magalhães (2015)."""
    return ballot.count() * _inverse_squares(ballot)


def log_isr(ballot: Ballot) -> Floats:
    return logn_isr(ballot, sigma=0)


def logn_isr(ballot: Ballot, sigma: float) -> Floats:
    # Part of a family counts as less than one run, and the logarithm of that would turn the order round.
    return np.log(np.maximum(ballot.count(), 1) + sigma) * _inverse_squares(ballot)


def rbc(ballot: Ballot, phi: float) -> Floats:
    """Rank-biased centroids: Bailey, Moffat, Scholer and Thomas (SIGIR 2017)."""
    return ballot.total(lambda column: (1 - phi) * phi ** (column.rank - 1.0))


def _inverse_squares(ballot: Ballot) -> Floats:
    return ballot.total(lambda column: 1 / column.rank**2)
