"""Reciprocal rank fusion of plain lists (Cormack, Clarke and Büttcher, SIGIR 2009), in pure Python."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Generic, TypeVar

from siftwell.errors import InputError
from siftwell.fusion.weights import Families, Number, Weights, check_count, exact_number, resolve_weights

Id = TypeVar("Id", bound=Hashable)

DEFAULT_K = 60
# Floats nearer than this, relatively, may be in the wrong order. It covers the rounding of a million additions.
NEAR = 1e-10


@dataclass(frozen=True)
class Fused(Generic[Id]):
    """A fused list with the parameters that made it. In the exact mode, scores and contributions are fractions."""

    order: list[Id]
    scores: dict[Id, float]
    k: Fraction
    depth: int | None
    weights: dict[Any, Fraction]
    exact: bool
    _ranks: dict[Any, dict[Id, int]] = field(repr=False)

    def ranks(self, document: Id) -> dict[Any, int]:
        """The document's rank in each list that holds it, by the list's name or position."""
        return {name: ranks[document] for name, ranks in self._ranks.items() if document in ranks}

    def contributions(self, document: Id) -> dict[Any, float]:
        """What each list that holds the document adds to its score."""
        parts: dict[Any, Any] = {
            name: self.weights[name] / (self.k + rank) for name, rank in self.ranks(document).items()
        }
        return parts if self.exact else {name: float(part) for name, part in parts.items()}


def fuse(
    lists: Iterable[Iterable[Id]] | Mapping[Any, Iterable[Id]],
    k: Number = DEFAULT_K,
    *,
    depth: int | None = None,
    weights: Weights | None = None,
    families: Families | None = None,
    exact: bool = False,
) -> Fused[Id]:
    """Fuse ranked lists of ids: a document scores the sum of weight / (k + rank) over the lists that hold it.

    Equal scores go by id, ascending. `depth` keeps the top of each list. `weights` and `families` call the
    lists by name if `lists` is a mapping, and by position otherwise. The order is the same with and without `exact`.
    """
    offset = exact_number(k, "k")
    check_count(depth, "The depth")
    named = lists.items() if isinstance(lists, Mapping) else enumerate(lists)
    ranks = {name: _rank(ids, f"list {name!r}", depth) for name, ids in named}
    shares = resolve_weights(list(ranks), weights, families)

    number: Any = Fraction if exact else float
    scores: dict[Any, Any] = {}
    start = number(offset)
    for share, ranked in zip(map(number, shares), ranks.values(), strict=True):
        for document, rank in ranked.items():
            scores[document] = scores.get(document, 0) + share / (start + rank)
    order = sorted(_by_id(scores), key=scores.__getitem__, reverse=True)
    if not exact:
        voters = list(zip(shares, ranks.values(), strict=True))
        for first, end in list(_near_ties([scores[document] for document in order])):
            settled = settle(
                {doc: [(share, held[doc]) for share, held in voters if doc in held] for doc in order[first:end]}, offset
            )
            order[first:end] = settled
            scores.update(settled)
    in_order = {document: scores[document] for document in order}
    return Fused(order, in_order, offset, depth, dict(zip(ranks, shares, strict=True)), exact, ranks)


def settle(votes: Mapping[Any, Iterable[tuple[Fraction, int]]], k: Fraction) -> dict[Any, float]:
    """Order documents exactly by their (weight, rank) votes, and give each its correctly rounded score."""
    sums = {document: _exact_sum(cast, k) for document, cast in votes.items()}
    top, bottom = next(iter(sums.values()))
    if all(numerator * bottom == top * denominator for numerator, denominator in sums.values()):
        return dict.fromkeys(sorted(sums), top / bottom)
    order = sorted(sorted(sums), key=lambda document: Fraction(*sums[document]), reverse=True)
    return {document: sums[document][0] / sums[document][1] for document in order}


def average_precision(ranking: Iterable[Id] | Fused[Id], relevant: Iterable[Id], *, exact: bool = False) -> float:
    """The sum of the precisions at each relevant document, over the number of all relevant ones; exact, a fraction."""
    wanted = set(relevant)
    ranks = _rank(ranking.order if isinstance(ranking, Fused) else ranking, "the ranking", None)
    hits = sorted(ranks[document] for document in wanted if document in ranks)
    total: Any = sum((Fraction(found, rank) for found, rank in enumerate(hits, 1)), Fraction(0)) / (len(wanted) or 1)
    return total if exact else float(total)


def _exact_sum(votes: Iterable[tuple[Fraction, int]], k: Fraction) -> tuple[int, int]:
    # Plain integers, since Fraction reduces after every step.
    k_top, k_bottom = k.as_integer_ratio()
    top, bottom = 0, 1
    for weight, rank in votes:
        below = weight.denominator * (k_top + rank * k_bottom)
        top, bottom = top * below + weight.numerator * k_bottom * bottom, bottom * below
    return top, bottom


def _rank(ids: Iterable[Id], name: str, depth: int | None) -> dict[Id, int]:
    if isinstance(ids, str | set | frozenset):
        raise InputError(f"Expected ids in rank order, but {name} is a {type(ids).__name__}. Pass a list of ids.")
    listed = list(ids)
    ranks = dict(zip(listed, range(1, len(listed) + 1), strict=True))
    if len(ranks) < len(listed):
        raise InputError(f"The id {Counter(listed).most_common(1)[0][0]!r} stands twice in {name}.")
    return ranks if depth is None else {document: ranks[document] for document in listed[:depth]}


def _by_id(ids: Iterable[Any]) -> list[Any]:
    try:
        return sorted(ids)
    except TypeError:
        raise InputError("Equal scores go by id, so the ids must be of one sortable type, such as text.") from None


def _near_ties(scores: Sequence[float]) -> Iterator[tuple[int, int]]:
    """The stretches of falling scores that rounding may have put out of order."""
    first = 0
    for end in range(1, len(scores) + 1):
        if end == len(scores) or scores[end] < scores[end - 1] * (1 - NEAR):
            if end - first > 1:
                yield first, end
            first = end
