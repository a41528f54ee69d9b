"""The values of k at which two documents change places under reciprocal rank fusion, found in exact arithmetic."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from itertools import accumulate, pairwise
from typing import Any

from siftwell.errors import InputError
from siftwell.fusion.lists import Id, fuse
from siftwell.fusion.weights import Families, Weights

_PRECISION = Fraction(1, 2**44)


def crossings(
    lists: Iterable[Iterable[Id]] | Mapping[Any, Iterable[Id]],
    first: Id,
    second: Id,
    *,
    depth: int | None = None,
    weights: Weights | None = None,
    families: Families | None = None,
) -> list[tuple[float, Id]]:
    """Which of two documents leads, as `(from this k, leader)`. The first entry has k = 0; each later one is a swap."""
    fused = fuse(lists, depth=depth, weights=weights, families=families)
    if first == second:
        raise InputError("Name two different documents.")
    lead: dict[int, Fraction] = defaultdict(Fraction)  # the first one's lead is the sum of lead[rank] / (k + rank)
    for document, sign in ((first, 1), (second, -1)):
        if document not in fused.scores:
            raise InputError(f"The document {document} is in none of the lists{' at this depth' if depth else ''}.")
        for name, rank in fused.ranks(document).items():
            lead[rank] += sign * fused.weights[name]
    numerator = _numerator({rank: weight for rank, weight in lead.items() if weight})
    if not numerator:
        return [(0.0, next(document for document in fused.order if document in (first, second)))]

    # No root lies beyond Cauchy's bound.
    bound = 2 ** (max(map(abs, numerator)) // abs(numerator[-1]) + 2).bit_length()
    scaled = [coefficient * bound**power for power, coefficient in enumerate(numerator)]
    leaders: list[tuple[float, Id]] = []
    for start, end in pairwise([Fraction(0), *_roots(scaled, Fraction(bound)), Fraction(bound)]):
        ahead = sum(weight / ((start + end) / 2 + rank) for rank, weight in lead.items()) > 0
        leader = first if ahead else second
        if not leaders or leaders[-1][1] != leader:  # at a double root the two only touch
            leaders.append((round(float(start), 12), leader))
    return leaders


def _numerator(terms: dict[int, Fraction]) -> list[int]:
    """The sum of weight / (k + rank) over a common denominator: whole coefficients, the constant first."""
    scale = math.lcm(*(weight.denominator for weight in terms.values()))
    top: list[int] = []
    bottom = [1]
    for rank, weight in terms.items():
        top = [a + int(weight * scale) * b for a, b in zip(_times(top, rank), bottom, strict=True)]
        bottom = _times(bottom, rank)
    while top and not top[-1]:
        top.pop()
    return top


def _times(polynomial: list[int], rank: int) -> list[int]:
    return [rank * a + b for a, b in zip([*polynomial, 0], [0, *polynomial], strict=True)]


def _roots(polynomial: list[int], bound: Fraction) -> Iterator[Fraction]:
    """Every root in (0, bound), rising, by bisection with Descartes' rule of signs. x = 1 stands for the bound."""
    waiting = [(polynomial, Fraction(0), bound)]
    while waiting:
        part, start, width = waiting.pop()
        if start and not part[0] and start / width % 2:
            yield start  # a bisection fell on the root itself
        if len({coefficient > 0 for coefficient in _shifted(part[::-1]) if coefficient}) < 2:
            continue
        if width < _PRECISION:
            yield start + width / 2
            continue
        left = [coefficient << (len(part) - 1 - power) for power, coefficient in enumerate(part)]
        waiting += [(_shifted(left), start + width / 2, width / 2), (left, start, width / 2)]


def _shifted(polynomial: list[int]) -> list[int]:
    """p(x + 1), by Horner's scheme."""
    remaining, shifted = polynomial[::-1], []
    while remaining:
        remaining = list(accumulate(remaining))
        shifted.append(remaining.pop())
    return shifted
