"""What a sentence's words tell of it: its terms, names, values, literals and negation."""

from dataclasses import dataclass
from functools import cached_property

import regex

from siftwell.checking.literals import Literal, literals_in
from siftwell.checking.values import Value, values_in
from siftwell.text.folding import without_accents
from siftwell.text.negation import negations_in
from siftwell.text.rarity import rarity
from siftwell.text.words import terms

_SIGNED = regex.compile(r"\b(\p{Latin})(?:(\+\+)|#)")  # C++ is not C
_FISCAL = regex.compile(r"\bFY(?= ?\d)")
_WORD = regex.compile(r"\p{Latin}(?:\+\+|#)|[\p{L}\p{N}_][\p{L}\p{N}\p{M}_]*(?:['’]t\b)?")
_CODE_LIKE = regex.compile(r"_|\p{Ll}\p{Lu}|\p{Lu}{2}|\p{Latin}[\d+#]|^[B-HJ-Z]$")
_OPENING = regex.compile(r"(?:^|[.!?:|]\s|\n)[\W_]*$")
_PRONOUN = regex.compile(r"(?:It|Its|This|That|These|They|Their|He|His|She|Her)\b")
_OWNS = regex.compile(r"['’]s\b")
_RARE = 0.6


@dataclass(frozen=True)
class Term:
    text: str
    start: int
    end: int
    key: str  # the stem without accents, or an identifier as a whole
    is_name: bool  # a proper name or an identifier


def keys_of(text: str, language: str) -> frozenset[str]:
    """The stems of a text's content words, and each identifier as a whole."""
    text = _fold(text)
    return frozenset(terms(text, language)) | {word.lower() for word in _WORD.findall(text) if "_" in word}


def marks_of(text: str, language: str) -> frozenset[str]:
    return Sentence(text, language).marks


def name_marks(name: str, language: str) -> frozenset[str]:
    """Of the name of a row or column, without its unit or footnote."""
    return marks_of(regex.sub(r"(?<=\S) \(.*\)$", "", name), language)


def _mark(value: Value) -> str:
    if not value.date:
        return value.version or str(value.amount)
    year, month, day = value.date
    # A fiscal year that ends before April may bear the number of the year before.
    return f"{year}-{month}-{day}" if day and month and month < 4 else str(year or "")


def _fold(text: str) -> str:
    text = _SIGNED.sub(lambda name: name[1] + ("plusplus" if name[2] else "sharp"), text)
    return without_accents(_FISCAL.sub("fiscal year ", text))


@dataclass(frozen=True)
class Sentence:
    text: str
    language: str = "en"

    @cached_property
    def keys(self) -> frozenset[str]:
        return keys_of(self.text, self.language)

    @cached_property
    def values(self) -> list[Value]:
        return values_in(self.text, self.language)

    @cached_property
    def literals(self) -> list[Literal]:
        return literals_in(self.text)

    @cached_property
    def negations(self) -> list[tuple[int, int]]:
        return negations_in(self.text, self.language)

    @cached_property
    def terms(self) -> list[Term]:
        """The content words in order, without values and negations: what the sentence is about."""
        spans = [*((value.start, value.end) for value in self.values), *self.negations]
        taken = {at for start, end in spans for at in range(start, end)}
        found = []
        for match in _WORD.finditer(self.text):
            word, (start, end) = match[0], match.span()
            if end - 1 in taken and word.isascii():
                continue
            opens = _OPENING.search(self.text[max(0, start - 8) : start])
            capital = word[0].isupper() and not opens and self.language != "de"  # German nouns all have one
            keys = [_fold(word).lower()] if "_" in word else terms(_fold(word), self.language)
            found += [Term(word, start, end, key, capital or bool(_CODE_LIKE.search(word))) for key in keys]
        return found

    @cached_property
    def topic(self) -> frozenset[str]:
        return frozenset(term.key for term in self.terms if not term.key[0].isdigit())

    @cached_property
    def names(self) -> list[Term]:
        return [term for term in self.terms if term.is_name]

    @cached_property
    def marks(self) -> frozenset[str]:
        """What tells one heading, row or column from the next: its terms, and each number or year as a whole."""
        return self.topic | {_mark(value) for value in self.values if not value.weak} - {""}

    @cached_property
    def particulars(self) -> frozenset[str]:
        """The marks of its names, years and versions."""
        values = (value for value in self.values if value.date or value.numbers_a_thing)
        return frozenset({*(name.key for name in self.names_from(_RARE)), *map(_mark, values)} - {""})

    def names_from(self, least_rarity: float) -> list[Term]:
        """With the first word, if it owns something or is so rare."""
        first = next((term for term in self.terms if term.start == 0 and term.text.istitle()), None)
        if first and (_OWNS.match(self.text, first.end) or rarity(first.text, self.language) >= least_rarity):
            return list(dict.fromkeys([first, *self.names]))
        return self.names

    @property
    def refers_back(self) -> bool:
        return bool(_PRONOUN.match(self.text))

    def gives(self, value: Value) -> bool:
        return any(map(value.follows_from, self.values))
