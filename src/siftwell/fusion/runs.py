"""Runs, judgments and lengths in memory."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from siftwell.fusion.arrays import Floats

SEPARATOR = "\0"  # no id holds it, as a file with one is refused as not being text
UNNAMED = ""  # the query of a plain list


@dataclass(frozen=True)
class Origin:
    path: str | None
    sha256: str

    def record(self) -> dict[str, Any]:
        return {"path": self.path, "sha256": self.sha256}


@dataclass(frozen=True)
class Ranking:
    """One query's documents, best first. The ids are kept as one string, which takes far less memory than a list."""

    packed: str
    scores: Floats

    @classmethod
    def by_score(cls, ids: list[str], scores: Floats) -> "Ranking":
        """Order as trec_eval does: by score, and equal scores by id, descending. `ids` is used up."""
        if (scores[1:] > scores[:-1]).any():
            order = np.argsort(-scores)
            ids, scores = list(map(ids.__getitem__, order.tolist())), scores[order]
        tied = np.zeros(len(scores) + 1, bool)
        tied[1:-1] = scores[1:] == scores[:-1]
        edges = np.flatnonzero(tied[1:] != tied[:-1])
        for first, last in edges.reshape(-1, 2).tolist():
            ids[first : last + 1] = sorted(ids[first : last + 1], reverse=True)
        return cls(SEPARATOR.join(ids), scores)

    def top(self, depth: int | None) -> "Ranking":
        return self if depth is None else Ranking(SEPARATOR.join(self.ids(depth)), self.scores[:depth])

    def ids(self, depth: int | None = None) -> list[str]:
        return self.packed.split(SEPARATOR)[:depth] if self.packed else []


EMPTY = Ranking("", np.empty(0))


class Run(Mapping[str, dict[str, float]]):
    """A ranking for each query: `run[query]` is `{document: score}`, best first."""

    def __init__(self, name: str, rankings: dict[str, Ranking], origin: Origin) -> None:
        self.name = name
        self.rankings = rankings
        self.origin = origin

    def __getitem__(self, query: str) -> dict[str, float]:
        ranking = self.rankings[query]
        return dict(zip(ranking.ids(), ranking.scores.tolist(), strict=True))

    def __contains__(self, query: object) -> bool:
        return query in self.rankings

    def __iter__(self) -> Iterator[str]:
        return iter(self.rankings)

    def __len__(self) -> int:
        return len(self.rankings)

    def __repr__(self) -> str:
        return f"<Run {self.name}: {len(self)} queries>"

    def ranking(self, query: str) -> Ranking:
        return self.rankings.get(query, EMPTY)

    def renamed(self, name: str) -> "Run":
        return Run(name, self.rankings, self.origin)

    def for_query(self, query: str) -> "Run":
        return Run(self.name, {query: self.rankings[UNNAMED]}, self.origin)


@dataclass(frozen=True)
class Judgments:
    grades: dict[str, dict[str, float]]
    origin: Origin

    def for_query(self, query: str) -> "Judgments":
        return Judgments({query: self.grades[UNNAMED]}, self.origin) if UNNAMED in self.grades else self


@dataclass(frozen=True)
class Lengths:
    tokens: dict[str, float]
    origin: Origin


def first_repeat(ids: list[str]) -> str | None:
    if len(set(ids)) < len(ids):
        seen = set()
        for document in ids:
            if document in seen:
                return document
            seen.add(document)
    return None
