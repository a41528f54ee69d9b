"""Whether two sources' sentences are about one thing: two people's birth dates are no disagreement."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import regex

from siftwell.checking.literals import FLAG, IDENTIFIER
from siftwell.checking.sentence import Sentence, Term, keys_of
from siftwell.checking.values import Value, values_in
from siftwell.records.documents import split_cells
from siftwell.records.report import JudgedSource, Statement
from siftwell.text.rarity import rarity

_RESTRICTION = regex.compile(r"\b(?:if|when|unless|except|for|on|with|under|per)\b[^,.;]*", regex.I)
_NUMBERING = regex.compile(r"\d+|x{0,2}(?:ix|iv|v?i{1,3}|v)")
_YEAR = regex.compile(r"(?:19|20)\d\d")
_CALL = regex.compile(r"\w+(?=\()")
_OF_CHANGE = frozenset({"now", "new", "current", "still", "already"})  # these narrow nothing
_LIMIT = regex.compile(r"(?i)\b(?:up to|at (?:least|most)|not? (?:more|less|fewer) than) \W?$")
_BEFORE_A_VERB = regex.compile(r"(?i)\b(?:i|we|you|they|to|can|may|must|will|shall|should) $")
_RARE = 0.7
_MONEY = "price cost amount"
_IMPLIED = {"under": "maximum limit", "over": "minimum", "time": "duration period length", "length": "length size"}
_IMPLIED |= {"size": "size", "mass": "weight", "share": "percentage rate", "charact": "length long"}
_IMPLIED |= {"dollars": _MONEY, "euros": _MONEY, "sterling": _MONEY, "celsius": "temperature"}


def stated_values(text: str, language: str) -> list[Value]:
    """A limit is a figure in its own right: "up to 2 days" and "up to 3 days" are two rules, though both may hold."""
    return [
        replace(value, bound="exact") if _LIMIT.search(text, max(0, value.start - 16), value.start) else value
        for value in values_in(text, language)
    ]


def implied_words(values: Iterable[Value]) -> str:
    """What figures say without the words: "up to 5 MB" is a maximum, and a size."""
    kinds = (kind for value in values if not value.weak for kind in (value.bound, value.unit))
    return " ".join(f"value number {_IMPLIED.get(kind, '')}" for kind in kinds)


@dataclass(frozen=True)
class Said:
    """One source's deciding sentence, and where it stands."""

    statement: Statement
    source: JudgedSource
    sentence: Sentence

    @property
    def section(self) -> str:
        return self.statement.citations[0].section or ""

    @cached_property
    def headings(self) -> tuple[frozenset[str], frozenset[str]]:
        """The terms of the title, and of the section's heading."""
        return keys_of(self.source.title, self.sentence.language), keys_of(self.section, self.sentence.language)

    @cached_property
    def known(self) -> frozenset[str]:
        return self.sentence.keys.union(*self.headings, keys_of(implied_words(self.sentence.values), "en"))

    def names_unknown_to(self, other: "Said") -> list[Term]:
        """A sentence's first word may be a name too."""
        names = (term for term in self.sentence.terms if term.is_name or (term.start == 0 and term.text.istitle()))
        return [name for name in names if name.key not in other.known]


def same_subject(first: Said, second: Said, question: Sentence) -> bool:
    if len({said.source.reprint_of or said.source.source_id for said in (first, second)}) == 1:
        return False
    pair = ((first, second), (second, first))
    asked = question.keys
    if 2 * len(asked & first.known & second.known) < len(asked & (first.known | second.known)):
        return False
    names = {term.key for sentence in (question, first.sentence, second.sentence) for term in sentence.names}
    particular = {key for key in asked if key in names or key[0].isdigit()}
    if particular & (first.known ^ second.known):
        return False  # only one is about what the question names
    if all(asked & (one.known - one.sentence.keys - other.known) for one, other in pair):
        return False  # each page is about another thing that the question names
    if first.statement.kind == second.statement.kind == "row":
        mine, theirs = (split_cells(said.statement.text)[0].casefold() for said, _ in pair)
        if mine != theirs:
            return False
    named_in_both = bool(particular & first.sentence.keys & second.sentence.keys)
    return not _sibling_pages(first, second, asked, named_in_both) and not any(
        _narrower(one, other, asked) for one, other in pair
    )


def _sibling_pages(first: Said, second: Said, asked: frozenset[str], named_in_both: bool) -> bool:
    """Entries for two settings, products or seasons say the same things of different subjects. Editions do not."""
    pair = ((first, second), (second, first))
    if all(_entries(one) - _entries(other) - other.sentence.keys for one, other in pair):
        return True
    for mine, theirs in zip(first.headings, second.headings, strict=True):
        own = [keys - other.known for keys, other in ((mine, second), (theirs, first))]
        if not mine & theirs or not all(own) or all(any(map(_YEAR.fullmatch, keys)) for keys in own):
            continue
        if all(_NUMBERING.fullmatch(key) for keys in own for key in keys):
            if mine & theirs & asked:
                return True
        elif not named_in_both and not _may_be_renamed(first, second, own[0] | own[1] | mine & theirs):
            return True
    return False


def _may_be_renamed(first: Said, second: Said, keys: frozenset[str]) -> bool:
    """A "Remote work policy" becomes a "Hybrid work policy" some years on. Products and parties have names."""
    if None in (first.source.date, second.source.date) or first.source.date == second.source.date:
        return False
    labels = (label for said in (first, second) for label in (said.source.title, said.section))
    words = (term for label in labels for term in Sentence(label, first.sentence.language).terms if term.key in keys)
    return not any(term.is_name or rarity(term.text, first.sentence.language) >= _RARE for term in words)


def _entries(said: Said) -> set[str]:
    """The settings, options or functions that a reference entry is for."""
    label = f"{said.source.title} {said.section}"
    found = (name for pattern in (IDENTIFIER, FLAG, _CALL) for name in pattern.findall(label))
    return {name.lower() for name in found if not _YEAR.search(name)}


def _narrower(one: Said, other: Said, asked: frozenset[str]) -> bool:
    """Whether a sentence holds only for a case that the other does not name: "on Windows", "the minimum size"."""
    text, terms = one.sentence.text, one.sentence.terms
    restricted = [match.span() for match in _RESTRICTION.finditer(text)] if one.sentence.language == "en" else []
    for start, end in restricted:
        keys = [term.key for term in terms if start <= term.start < end]
        if 2 * sum(key in other.known for key in keys) < len(keys):
            return True
    if any(name.start == 0 for name in other.names_unknown_to(one)):
        terms = [term for term in terms if term.start]  # two first words may be rival answers
    return any(
        term.key not in other.known
        and text[term.end : head.start] in (" ", "-")
        and head.key in asked & other.sentence.keys
        and not head.is_name
        and not _BEFORE_A_VERB.search(text, 0, term.start)
        and not (term.is_name or term.text.endswith(("ing", "ed", "s", "ly")))
        and not head.text.endswith("ed")
        and term.text.lower() not in _OF_CHANGE
        for term, head in pairwise(terms)
    ) or any("_" in name.key for name in one.names_unknown_to(other))
