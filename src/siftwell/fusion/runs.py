"""Runs, judgments and lengths in memory."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from siftwell.fusion.arrays import Floats, Ints, stretches, ties
from siftwell.fusion.strings import Strings, chained, decoded, encoded, representatives, sorting_order

UNNAMED = ""  # the query of a plain list
UNJUDGED = -1.0  # trec_eval, too, takes a negative grade for no judgment


@dataclass(frozen=True)
class Origin:
    path: str | None
    sha256: str

    def record(self) -> dict[str, Any]:
        return {"path": self.path, "sha256": self.sha256}


@dataclass(frozen=True)
class Ranking:
    """One query's documents, best first."""

    documents: Strings
    scores: Floats

    def ids(self, depth: int | None = None) -> list[str]:
        return decoded(self.documents[:depth])


EMPTY = Ranking(encoded(()), np.empty(0))


@dataclass(frozen=True)
class Rows:
    """What a file or mapping holds: documents with a number each, query after query. No query is empty."""

    queries: list[str]
    offsets: Ints
    documents: Strings
    values: Floats

    def as_mapping(self) -> dict[str, dict[str, float]]:
        return {
            query: dict(zip(decoded(self.documents[start:end]), self.values[start:end].tolist(), strict=True))
            for query, (start, end) in zip(self.queries, stretches(self.offsets), strict=True)
        }

    def ranked(self) -> dict[str, Ranking]:
        """Order as trec_eval does: by score, and equal scores by id, descending. The rows are sorted in place."""
        documents, scores = self.documents, self.values
        for start, end in stretches(self.offsets):
            if (scores[start + 1 : end] > scores[start : end - 1]).any():
                order = np.argsort(-scores[start:end]) + start
                documents[start:end], scores[start:end] = documents[order], scores[order]
        tied = scores[1:] == scores[:-1]
        tied[self.offsets[1:-1] - 1] = False
        rows, starts = ties(tied)
        falling = sorting_order(documents[rows])[::-1]
        documents[rows] = documents[rows[falling[np.cumsum(starts)[falling].argsort(kind="stable")]]]
        spans = zip(self.queries, stretches(self.offsets), strict=True)
        return {query: Ranking(documents[start:end], scores[start:end]) for query, (start, end) in spans}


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
    rows: Rows
    origin: Origin

    def for_query(self, query: str) -> "Judgments":
        return Judgments(replace(self.rows, queries=[query]), self.origin) if UNNAMED in self.rows.queries else self

    def grades_of(self, place: int, documents: Strings) -> Floats:
        """The grades that the query at this place gives these documents."""
        start, end = self.rows.offsets[place : place + 2]
        standing_for = representatives(chained([documents, self.rows.documents[start:end]]))
        grades = np.full(len(standing_for), UNJUDGED)
        grades[standing_for[len(documents) :]] = self.rows.values[start:end]
        return np.asarray(grades.take(standing_for[: len(documents)]), np.float64)


@dataclass(frozen=True)
class Lengths:
    tokens: dict[str, float]
    origin: Origin
