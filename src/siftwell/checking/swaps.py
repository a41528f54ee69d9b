"""Two things that have changed places between a source and a claim.

An entailment model sees the same words in "A uses B" and "B uses A", and may call them the same claim.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, pairwise

import regex

from siftwell.checking.roles import Part, Roles
from siftwell.text.words import terms

_LISTED = regex.compile(r"(?:, \S+)*\W*(?:(?:and|or|nor)\W+)?(?:(?:the|an?)\s+)?")
_CLAUSE_END = regex.compile(r"[;:]|,\s|\b(?:and|but|while|whereas|because|so|if|when|though|although)\b")
_REACH_END = regex.compile(r"[;:]|\b(?:but|while|whereas|because|so|if|when|though|although|which|that)\b")
_OBJECT_FOLLOWS = regex.compile(r"\s+(?:by|the|an?|its|their|this|these|all|every|\p{Lu}\w*)\b")
_RELATES = regex.compile(r"(?<=\b(?:is|are|was|were)\s(?:an?|the)\s\w+)\sof\b")
_SYMMETRIC = frozenset(
    terms("marry meet met border equal resemble match join adjoin neighbour sibling cousin name call")
)
_RELATIONS = [
    regex.compile(words)
    for words in (
        r"\b(?:instead of|in place of|rather than)\b",
        r"(?<!rather )\bthan\b",
        r"\bbefore\b",
        r"\bafter\b",
        r"(?<=\bfrom\b[^,;]{1,60})\b(?:to|into)\b",
    )
]
_MOST_PARTS, _MOST_PLACES = 60, 4  # bound the pairs; a word that is everywhere has no place of its own
_REACH = 4  # parts on each side of a verb that may be its subject or object

Sides = tuple[list[Part], list[Part]]


@dataclass(frozen=True)
class Swap:
    first: str
    second: str
    undone: str  # the claim with the two changed back
    weight: float  # what the word order says for it, on the scale of the model's log odds


def suspected_swaps(claim: Roles, source: Roles) -> list[Swap]:
    """The likeliest first."""
    suspects: dict[tuple[Part, Part], float] = {}
    for one, other, weight in (*_turned(claim, source), *_crossed(claim, source), *_displaced(claim, source)):
        one, other = sorted((one, other), key=lambda part: part.start)
        if not one.matches(other) and not _LISTED.fullmatch(claim.text, one.end, other.start):  # lists have no order
            suspects[one, other] = max(weight, suspects.get((one, other), 0))
    found = []
    for (one, other), weight in sorted(suspects.items(), key=lambda suspect: -suspect[1]):
        text, first, second = claim.text, claim.words_of(one), claim.words_of(other)
        undone = text[: one.start] + second + text[one.end : other.start] + first + text[other.end :]
        found.append(Swap(first, second, undone, weight))
    return found


def _among(parts: list[Part], others: list[Part]) -> list[Part]:
    return [part for part in parts if any(map(part.matches, others))]


def _turned(claim: Roles, source: Roles) -> Iterator[tuple[Part, Part, float]]:
    """Each stands on the other side of the same verb or relation."""
    theirs = list(_relations(source))
    for name, (left, right) in _relations(claim):
        kept, moved = False, []
        for their_left, their_right in (sides for relation, sides in theirs if relation == name):
            shared = their_left + their_right
            for one, other in zip(_among(left, shared)[:1], _among(right, shared)[:1], strict=False):
                kept |= bool(_among([one], their_left) and _among([other], their_right))
                if _among([one], their_right) and _among([other], their_left):
                    moved.append((one, other, 3.0))
        yield from () if kept else moved


def _relations(roles: Roles) -> Iterator[tuple[object, Sides]]:
    for relation in _RELATIONS:
        for match in relation.finditer(roles.text):
            yield relation, _sides(roles, *match.span())
    for part in roles.parts:
        takes_object = _OBJECT_FOLLOWS.match(roles.text, part.end) or _RELATES.match(roles.text, part.end)
        if part.kind == "term" and takes_object and not part.keys & _SYMMETRIC:
            left, right = _sides(roles, part.start, part.end)
            yield part.keys, (right, left) if roles.is_passive(part) else (left, right)


def _sides(roles: Roles, start: int, end: int) -> Sides:
    """The parts to the left and to the right, nearest first."""
    stops = [match.start() for match in _REACH_END.finditer(roles.text)]
    first = max((stop for stop in stops if stop < start), default=0)
    last = min((stop for stop in stops if stop >= end), default=len(roles.text))
    left = [part for part in reversed(roles.parts) if first <= part.start and part.end <= start]
    return left[:_REACH], [part for part in roles.parts if end <= part.start < last][:_REACH]


def _crossed(claim: Roles, source: Roles) -> Iterator[tuple[Part, Part, float]]:
    """Two clauses have traded halves: "A has x and B has y" became "A has y and B has x"."""
    for one, other in pairwise(_clauses(claim)):
        for first, second in pairwise(_clauses(source)):
            if all(_among(mine, theirs) for mine in (one, other) for theirs in (first, second)):
                yield _among(one, second)[0], _among(other, first)[0], 1.2
                yield _among(one, first)[0], _among(other, second)[0], 1.2


def _clauses(roles: Roles) -> list[list[Part]]:
    """The parts that occur only once, by clause."""
    stops = [0, *(match.start() for match in _CLAUSE_END.finditer(roles.text)), len(roles.text)]
    single = [part for part in roles.parts if sum(map(part.matches, roles.parts)) == 1]
    clauses = ([part for part in single if start <= part.start < end] for start, end in pairwise(stops))
    return [clause for clause in clauses if len(clause) > 1]


def _displaced(claim: Roles, source: Roles) -> Iterator[tuple[Part, Part, float]]:
    """Each has the neighbours that the other has in the source."""
    everywhere = {part: _among(source.parts, [part]) for part in claim.parts[:_MOST_PARTS]}
    places = {part: found for part, found in everywhere.items() if 0 < len(found) <= _MOST_PLACES}
    for one, other in combinations(places, 2):
        if (one.kind == "value") != (other.kind == "value"):
            continue
        both = one.keys | other.keys
        own, traded = (
            [max(claim.likeness(part, source, place, both) for place in places[key]) for part, key in pairing]
            for pairing in (((one, one), (other, other)), ((one, other), (other, one)))
        )
        if (gain := sum(traded) - sum(own)) > 0:
            clear = min(traded) > 0 and "term" not in (one.kind, other.kind)
            yield one, other, gain if clear else min(gain / 4, 0.3)
