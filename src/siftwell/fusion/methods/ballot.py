"""What a fusion method is given."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from siftwell.fusion.arrays import Flags, Floats, Ints
from siftwell.fusion.norms import normalised
from siftwell.fusion.pool import Column, Pool


@dataclass(frozen=True)
class Training:
    """What a trained method may learn from. The candidates of other queries are never marked relevant."""

    queries: Flags
    relevant: Flags  # by candidate
    relevant_counts: Floats  # by query, found or not


@dataclass(frozen=True)
class Ballot:
    pool: Pool
    weights: list[float]  # with each family's division in them
    shares: list[float]  # 1/n for each of a family of n
    norm: str
    training: Training | None

    def voters(self) -> Iterator[tuple[Column, float, float]]:
        """The runs that have any say, each with its weight and share."""
        return (voter for voter in zip(self.pool.columns, self.weights, self.shares, strict=True) if voter[1])

    def scores(self, column: Column) -> tuple[Ints, Floats]:
        return normalised(self.pool, column, self.norm)

    def total(self, value: Callable[[Column], Floats]) -> Floats:
        """For each candidate, the weighted sum of a value over the runs that hold it."""
        total = np.zeros(self.pool.size)
        for column, weight, _ in self.voters():
            np.add.at(total, column.candidate, weight * value(column))
        return total

    def count(self, *, weighted: bool = False) -> Floats:
        """For each candidate, how many runs hold it, a family counting as one."""
        count = np.zeros(self.pool.size)
        for column, weight, share in self.voters():
            np.add.at(count, column.candidate, weight if weighted else share)
        return count
