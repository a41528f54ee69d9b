"""The place of each name, value and term in its sentence, told from the words around it."""

from dataclasses import dataclass
from typing import Literal

import regex

from siftwell.checking.values import Value
from siftwell.checking.wording import Wording

_PASSIVE_BEFORE = regex.compile(r"\b(?:is|are|was|were|be|been|being|gets?|got)\s+(?:(?:\w+ly|not|now|also)\s+)*$")
_PASSIVE_AFTER = regex.compile(r"\s+by\b")
_PARTICIPLE = regex.compile(r"(?:ed|en|wn|lt|ght|made|won|held|led|sold|paid|found|run|set)$")
_MARKER = regex.compile(
    r"\b(than|from|to|into|for|of|as|with|before|after|under|against|in|on)\s+(?:(?:the|an?)\s+)?\W?$"
)
_CLAUSE_END = regex.compile(r"[;:]|[,.]\s")
_WITHIN_NAME = regex.compile(r"[ ./-]")
_NEIGHBOURS = (1.0, 0.5)


@dataclass(frozen=True)
class Part:
    """A whole name, a value or one other term."""

    kind: Literal["name", "value", "term"]
    start: int
    end: int
    keys: frozenset[str]
    value: Value | None = None

    def matches(self, other: "Part") -> bool:
        if self.value and other.value:
            return self.value.follows_from(other.value)
        return self.keys <= other.keys or other.keys <= self.keys


class Roles:
    def __init__(self, wording: Wording) -> None:
        self.text = wording.text
        self.parts = _parts(wording)
        self._contexts = {part: self._context(at) for at, part in enumerate(self.parts)}

    def words_of(self, part: Part) -> str:
        return self.text[part.start : part.end]

    def likeness(self, part: Part, other: "Roles", counterpart: Part, without: frozenset[str] = frozenset()) -> float:
        """How alike the places of two parts are, in their sentences."""
        mine, theirs = self._contexts[part], other._contexts[counterpart]
        return sum(min(mine[mark], theirs[mark]) for mark in mine.keys() & theirs.keys() if mark[1] not in without)

    def _context(self, at: int) -> dict[tuple[str, str], float]:
        part = self.parts[at]
        context: dict[tuple[str, str], float] = {}
        for side, neighbours in (("after", self.parts[:at][:-3:-1]), ("before", self.parts[at + 1 : at + 3])):
            for weight, neighbour in zip(_NEIGHBOURS, neighbours, strict=False):
                between = self.text[min(part.end, neighbour.end) : max(part.start, neighbour.start)]
                if _CLAUSE_END.search(between):
                    weight /= 2
                turned = {"after": "before", "before": "after"}[side] if self.is_passive(neighbour) else side
                for key in neighbour.keys:
                    context.setdefault((turned, key), weight / len(neighbour.keys))
        if marker := _MARKER.search(self.text, max(0, part.start - 16), part.start):
            context["marked", marker[1]] = 0.5
        return context

    def is_passive(self, part: Part) -> bool:
        return part.kind == "term" and bool(
            _PARTICIPLE.search(self.words_of(part))
            and (
                _PASSIVE_AFTER.match(self.text, part.end)
                or _PASSIVE_BEFORE.search(self.text, max(0, part.start - 40), part.start)
            )
        )


def _parts(wording: Wording) -> list[Part]:
    names = set(wording.names)
    parts = [
        Part("value", value.start, value.end, frozenset({f"{value.date or value.amount or value.version}"}), value)
        for value in wording.values
    ]
    last: Part | None = None
    for token in wording.tokens:
        if not token.key:
            continue
        if (
            token in names
            and last
            and last.kind == "name"
            and _WITHIN_NAME.fullmatch(wording.text, last.end, token.start)
        ):
            last = parts[-1] = Part("name", last.start, token.end, last.keys | {token.key})
        else:
            last = Part("name" if token in names else "term", token.start, token.end, frozenset({token.key}))
            parts.append(last)
    return sorted(parts, key=lambda part: part.start)
