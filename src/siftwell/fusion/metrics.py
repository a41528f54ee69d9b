"""The metrics, with trec_eval's definitions. Each gives one value for each query."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from siftwell.errors import InputError
from siftwell.fusion.arrays import Flags, Floats, Ints, ratio


@dataclass(frozen=True)
class Hits:
    """The judged documents of a run, by query and then by rank."""

    query: Ints
    rank: Ints
    grade: Floats
    retrieved: Ints  # by query, judged or not

    def only(self, rows: Flags) -> "Hits":
        return Hits(self.query[rows], self.rank[rows], self.grade[rows], self.retrieved)

    def cut(self, depth: int | Ints | None) -> "Hits":
        """Keep the top, at one depth or at each query's own."""
        if depth is None:
            return self
        depths = np.broadcast_to(depth, self.retrieved.shape)
        return replace(self.only(self.rank <= depths[self.query]), retrieved=np.minimum(self.retrieved, depths))

    def total(self, values: Floats | None = None) -> Floats:
        return np.bincount(self.query, values, minlength=len(self.retrieved)).astype(float)

    def count_so_far(self) -> Ints:
        return np.arange(1, len(self.query) + 1) - np.searchsorted(self.query, self.query)


@dataclass(frozen=True)
class Truth:
    level: int
    relevant: Floats  # counts, by query
    irrelevant: Floats
    ideal: Hits


@dataclass(frozen=True)
class Metric:
    name: str  # as the caller wrote it
    family: str
    cut: int | None = None
    budget: int | None = None  # in tokens
    persistence: float = 0.9

    def measure(self, hits: Hits, truth: Truth) -> Floats:
        return _FAMILIES[self.family](_Case(self, hits.cut(self.cut), truth))


@dataclass(frozen=True)
class _Case:
    metric: Metric
    hits: Hits
    truth: Truth

    @property
    def right(self) -> Hits:
        return self.hits.only(self.hits.grade >= self.truth.level)


def _average_precision(case: _Case) -> Floats:
    right = case.right
    return ratio(right.total(right.count_so_far() / right.rank), case.truth.relevant)


def _precision(case: _Case) -> Floats:
    return ratio(case.right.total(), case.metric.cut or case.hits.retrieved)


def _recall(case: _Case) -> Floats:
    return ratio(case.right.total(), case.truth.relevant)


def _f1(case: _Case) -> Floats:
    precision, recall = _precision(case), _recall(case)
    return ratio(2 * precision * recall, precision + recall)


def _reciprocal_rank(case: _Case) -> Floats:
    right = case.right
    return right.total((right.count_so_far() == 1) / right.rank)


def _r_precision(case: _Case) -> Floats:
    return ratio(case.right.cut(case.truth.relevant.astype(np.int64)).total(), case.truth.relevant)


def _bpref(case: _Case) -> Floats:
    right, truth = case.right, case.truth
    wrong_above = case.hits.count_so_far()[case.hits.grade >= truth.level] - right.count_so_far()
    most = np.minimum(truth.relevant, truth.irrelevant)[right.query]
    return ratio(right.total(1 - ratio(np.minimum(wrong_above, most), most)), truth.relevant)


def _dcg(hits: Hits, *, exponential: bool) -> Floats:
    return hits.total((2**hits.grade - 1 if exponential else hits.grade) / np.log2(hits.rank + 1))


def _ndcg(case: _Case, *, exponential: bool) -> Floats:
    best = _dcg(case.truth.ideal.cut(case.metric.cut), exponential=exponential)
    return ratio(_dcg(case.hits, exponential=exponential), best)


def _rank_biased_precision(case: _Case) -> Floats:
    hits, top, persistence = case.hits, case.truth.ideal.cut(1), case.metric.persistence
    return ratio((1 - persistence) * hits.total(hits.grade * persistence ** (hits.rank - 1.0)), top.total(top.grade))


_FAMILIES: dict[str, Callable[[_Case], Floats]] = {
    "map": _average_precision,
    "ndcg": lambda case: _ndcg(case, exponential=False),
    "ndcg_burges": lambda case: _ndcg(case, exponential=True),
    "dcg": lambda case: _dcg(case.hits, exponential=False),
    "dcg_burges": lambda case: _dcg(case.hits, exponential=True),
    "precision": _precision,
    "recall": _recall,
    "candidate_recall": _recall,
    "f1": _f1,
    "mrr": _reciprocal_rank,
    "r-precision": _r_precision,
    "success": lambda case: np.minimum(case.right.total(), 1),
    "hits": lambda case: case.right.total(),
    "bpref": _bpref,
    "rbp": _rank_biased_precision,
    "judged": lambda case: ratio(case.hits.total(), case.hits.retrieved),
}
# trec_eval's, ranx's and ir_measures' names, in lower case and without punctuation.
_SPELLINGS = {re.sub("[-_]", "", name): name for name in _FAMILIES} | {
    **dict.fromkeys(["ap", "mapcut"], "map"),
    **dict.fromkeys(["p", "setp"], "precision"),
    **dict.fromkeys(["r", "setrecall"], "recall"),
    **dict.fromkeys(["rr", "reciprank", "reciprocalrank"], "mrr"),
    "ndcgcut": "ndcg",
    "setf": "f1",
    "rprec": "r-precision",
    "hitrate": "success",
    "numrelret": "hits",
}
_NAME = re.compile(
    r"(?:rbp\.(?P<digits>\d{1,9})|(?P<family>f1|[a-z_-]+?))(?:[@_.](?P<cut>\d{1,12})(?P<unit>t|tokens)?)?"
)


def parse_metric(name: str) -> Metric:
    """Read `map`, `ndcg@10`, `P_5`, `rbp.8`, or `recall@2000t` for a budget of 2,000 tokens."""
    match = _NAME.fullmatch(name.lower())
    family = match and _SPELLINGS.get(re.sub("[-_]", "", match["family"] or "rbp"))
    if not match or not family:
        raise InputError(f"There is no metric {name!r}. Choose from {', '.join(_FAMILIES)}, as in map or ndcg@10.")
    cut = int(match["cut"]) if match["cut"] else None
    if cut == 0:
        raise InputError(f"The cut-off of {name} must be 1 or more.")
    if match["unit"]:
        return Metric(name, family, budget=cut)
    return Metric(name, family, cut, persistence=float("0." + (match["digits"] or "9")))
