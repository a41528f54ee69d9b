"""Whether two sources' sentences are about one thing: two people's birth dates are no disagreement."""

from dataclasses import dataclass
from functools import cached_property

import regex

from siftwell.checking.wording import Token, Wording, keys_of
from siftwell.records.report import JudgedSource, Statement

_LEANS_ON_CONTEXT = regex.compile(r"\W*(?:he|she|it|they|his|her|its|their|this|these|that|those)\b", regex.I)
_IDENTIFIER = regex.compile(r"\w+(?:_\w+)+|\w+(?:\.\w+)*(?=\()")
_CONDITION = regex.compile(r"\b(?:if|when|unless|except)\b[^,.;]*", regex.I)
_ROMAN = regex.compile(r"x{0,2}(?:ix|iv|v?i{1,3}|v)")
_UNSPECIFIC = frozenset({"default", "valu", "set", "use", "number", "mani", "much", "long", "year"})


@dataclass(frozen=True)
class Said:
    statement: Statement
    source: JudgedSource
    wording: Wording

    @property
    def section(self) -> str:
        return self.statement.citations[0].section or ""

    @cached_property
    def title(self) -> frozenset[str]:
        return keys_of(self.source.title, self.wording.language)

    @cached_property
    def label(self) -> frozenset[str]:
        return self.title | keys_of(self.section, self.wording.language)

    @cached_property
    def known(self) -> frozenset[str]:
        return self.label | self.wording.keys

    def names_unknown_to(self, other: "Said") -> list[Token]:
        return [name for name in self.wording.names if not other.known.issuperset(name.key.split())]


def same_subject(first: Said, second: Said, asked: frozenset[str]) -> bool:
    pair = ((first, second), (second, first))
    unshared = [one.label - other.known for one, other in pair]
    if all(asked & keys for keys in unshared):
        return False  # each page is about another thing that the question names
    if all({word.lower() for word in _IDENTIFIER.findall(one.section)} - other.known for one, other in pair):
        return False  # two settings or functions
    numbers = [{key for key in one.title if key[0].isdigit() or _ROMAN.fullmatch(key)} for one, _ in pair]
    if all(numbers) and numbers[0] != numbers[1] and first.title & second.title & asked:
        return False  # two seasons, editions or kings
    mine, theirs = (keys_of(" ".join(_CONDITION.findall(one.wording.text)), one.wording.language) for one, _ in pair)
    if 2 * len(mine & theirs) < max(len(mine), len(theirs)):
        return False
    common = asked & first.known & second.known
    sections = [keys_of(one.section, one.wording.language) for one, _ in pair]
    if common & first.label & second.label and (not all(unshared) or asked & sections[0] & sections[1]):
        return 2 * len(common) >= len(asked) or first.label == second.label
    if any(_LEANS_ON_CONTEXT.match(one.wording.text) for one, _ in pair):
        return False
    named = {part for one, _ in pair for name in one.wording.names for part in name.key.split()}
    on_topic = (asked & first.wording.frame & second.wording.frame) - _UNSPECIFIC
    if named & on_topic and len(named & on_topic) * 3 >= len(named):
        return True
    return len(on_topic) >= 2 and 2 * len(on_topic) >= len(asked - _UNSPECIFIC)


def narrows(name: Token, claim: Said) -> bool:
    """Whether a name that only one side has may change what is meant: "on Windows", "Henry II"."""
    before = claim.wording.text[: name.start].lower().split()[-1:]
    return name.key in claim.label or "_" in name.key or before in ([], ["on"], ["for"], ["of"], ["in"])
