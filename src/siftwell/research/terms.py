"""The words of a question, weighed by rarity, and whether a text holds them."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from siftwell.ranking.keywords import TermCounts, stems_of
from siftwell.research import lexicon
from siftwell.research.names import is_identifier, proper_names
from siftwell.research.question import subject_words
from siftwell.text.rarity import rarity
from siftwell.text.words import content_words, terms, words

_KIND_ASKED = 0.4  # of its weight
_AGENT = re.compile(r"(?<=[a-z]{3})[eo]r$")  # "director" and "directed" have other stems, and one root
_SIGNS = re.compile(r"(?<=\b[A-Za-z])(\+\+|#)")
_LETTERS_OR_DIGITS = re.compile(r"[a-z]+|\d+")
_PUNCTUATION = re.compile(r"(?<=\w)[-_.](?=\w)")
_COMPOUND = re.compile(r"[A-Za-z\d]+(?:[-_.][A-Za-z\d]+)+")


@dataclass(frozen=True, slots=True)
class Term:
    typed: str  # the token that it is a part of
    word: str
    forms: frozenset[str]  # a text holds the term if its `bag` has any of these
    weight: float  # from 0 to 1: its IDF in what was searched, and its rarity in the language at large
    is_absent: bool  # no passage that was searched holds it
    is_particular: bool  # a name, a figure or an identifier, for which no other word can stand

    @property
    def is_code(self) -> bool:
        """An option, a function or an error's code, which a text holds whole or not at all."""
        return is_identifier(self.typed) and bool(re.search(r"_|\(|^--|[A-Za-z]-?\d|[+#]$", self.typed))

    def is_in(self, held: frozenset[str]) -> bool:
        return not self.forms.isdisjoint(held)


def weighed_terms(text: str, language: str, counts: TermCounts) -> tuple[Term, ...]:
    found: dict[str, Term] = {}
    names = set(words(" ".join(name.text for name in proper_names(text)))) if not text.istitle() else set()
    kind = words(" ".join(lexicon.KIND_ASKED.findall(text)))
    for token in subject_words(lexicon.MEASURE.sub(" ", text), language):
        joined = set(terms(_joined(token), language)) if _PUNCTUATION.search(token) else set()
        for word in content_words(_spelt_out(token), language):
            holding, most = counts.holding.get(word), math.log(counts.passages + 2)
            idf = 0.6 if holding is None else 1 - math.log(holding + 1) / most
            weight = (idf + (idf if word.isdigit() else rarity(word, language))) / 2 + 0.05
            weight *= _KIND_ASKED if word in kind else 1
            forms = bag(word, language) - {part for part in _parts(word) if part.isalpha()} | joined
            is_particular = word in names or is_identifier(token) or any(map(str.isdigit, word))
            if word not in lexicon.FRAMING:
                found.setdefault(word, Term(token, word, forms, weight, holding == 0, is_particular))
    return tuple(found.values())


@lru_cache(maxsize=4096)
def bag(text: str, language: str) -> frozenset[str]:
    """A text's stems, roots and close synonyms, and each identifier joined and in parts: E-4012 is also E4012."""
    text = _spelt_out(text)
    stems = set(stems_of(" ".join([text, *map(_joined, _COMPOUND.findall(text))]), language))
    stems.update(*(lexicon.SYNONYMS.get(stem, ()) for stem in tuple(stems) if language == "en"))
    roots = {_AGENT.sub("", stem) for stem in stems}
    return frozenset(stems.union(roots, *(_parts(stem) for stem in stems if not stem.isalpha())))


def coverage(wanted: Iterable[Term], held: frozenset[str]) -> float:
    """The share of the terms' weight that a text holds."""
    weights = [(term.weight, term.is_in(held)) for term in wanted]
    return sum(weight for weight, is_held in weights if is_held) / (sum(weight for weight, _ in weights) or 1)


def as_typed(wanted: Iterable[Term]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(term.typed for term in wanted))


def holds_identifier(text: str, identifier: str) -> bool:
    """Whole, in any letter case, with or without the marks between its parts."""
    parts = _LETTERS_OR_DIGITS.findall(_spelt_out(identifier.partition("(")[0]).lower())
    return bool(parts and re.search(rf"(?<![a-z\d_]){'[-_. ]?'.join(parts)}(?![a-z\d_])", _spelt_out(text).lower()))


def _parts(word: str) -> list[str]:
    parts = _LETTERS_OR_DIGITS.findall(word)
    return [part for part in parts if len(part) > 2] if len(parts) > 1 else []


def _joined(token: str) -> str:
    return _PUNCTUATION.sub("", token)


def _spelt_out(text: str) -> str:
    """C, C++ and C# are three words."""
    return _SIGNS.sub(lambda sign: "sharp" if sign[0] == "#" else "pp", text)
