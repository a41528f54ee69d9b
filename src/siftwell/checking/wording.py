"""What a sentence says, as far as its words tell: terms, names, values and negation."""

import unicodedata
from dataclasses import dataclass
from functools import cached_property

import regex

from siftwell.checking.values import Value, values_in
from siftwell.text.words import terms

_SIGNED = regex.compile(r"\b(\p{Latin})(?:(\+\+)|#)")  # C++ is not C
_TOKEN = regex.compile(r"\p{Latin}(?:\+\+|#)|[\p{L}\p{N}_][\p{L}\p{N}\p{M}_]*(?:['’]t\b)?")
_CODE_LIKE = regex.compile(r"_|\p{Ll}\p{Lu}|\p{Lu}{2}|\p{Latin}\d")
_LITERAL = regex.compile(r"`[^`]{1,80}`|(?<!\S)--\w+|\b\w{2,40}(?:\.[a-z]\w+)+")  # code, an option, a file's name
_OPENING = regex.compile(r"(?:^|[.!?:]\s|\n)[\W_]*$")
_NEGATIONS = {
    "en": r"\b(?:not(?! only| just)|no(?!\.? ?\d| (?:more|less|fewer|later) than)|never|none|neither|nothing|nobody"
    r"|cannot|without|unable|lack(?:s|ed|ing)?|fail(?:s|ed)? to|impossible)\b|n['’]t\b",
    "it": r"\b(?:non|mai|nessun\w?|senza)\b",
    "es": r"\b(?:no|nunca|ning[uú]n\w?|sin)\b",
    "fr": r"\b(?:pas|jamais|aucune?|sans)\b",
    "de": r"\b(?:nicht|nie|kein\w*|ohne)\b",
    "pt": r"\b(?:não|nunca|nenhuma?|sem)\b",
    "nl": r"\b(?:niet|nooit|geen|zonder)\b",
    "zh": r"[不没未]|无法",
    "ja": r"ない|ません|なかった",
    "ko": r"않|없|아니|못",
}
_NEGATION = {language: regex.compile(words, regex.I) for language, words in _NEGATIONS.items()}
_OPPOSITES = [
    (frozenset(terms(one)), frozenset(terms(other)))
    for one, other in (
        ("increase raise rise rose grow grew higher boost", "decrease reduce lower fall fell decline drop"),
        ("enable allow permit", "disable forbid forbidden prohibit prevent disallow"),
        ("faster quicker", "slower"),
        ("larger bigger largest biggest maximum", "smaller smallest minimum"),
        ("longer longest", "shorter shortest"),
        ("better best improve", "worse worst worsen"),
        ("win won", "lose lost"),
        ("accept approve", "reject refuse"),
        ("include", "exclude"),
        ("required mandatory", "optional"),
        ("safe", "unsafe dangerous"),
        ("effective", "ineffective"),
        ("true", "false"),
    )
]


@dataclass(frozen=True)
class Token:
    text: str
    start: int
    end: int
    key: str  # the stem without accents; empty for a function word
    name: bool  # a proper name or an identifier


def fold(text: str) -> str:
    text = _SIGNED.sub(lambda name: name[1] + ("plusplus" if name[2] else "sharp"), text)
    return regex.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFD", text))


def keys_of(text: str, language: str) -> frozenset[str]:
    """The terms of a text, and each identifier as a whole."""
    text = fold(text)
    return frozenset(terms(text, language)) | {word.lower() for word in _TOKEN.findall(text) if "_" in word}


@dataclass(frozen=True)
class Wording:
    text: str
    language: str = "en"

    @cached_property
    def values(self) -> list[Value]:
        return values_in(self.text, self.language)

    def gives(self, value: Value) -> bool:
        return any(map(value.follows_from, self.values))

    @cached_property
    def keys(self) -> frozenset[str]:
        return keys_of(self.text, self.language)

    @cached_property
    def tokens(self) -> list[Token]:
        """The words that are no part of a value."""
        taken = {at for value in self.values for at in range(value.start, value.end)}
        literals = [match.span() for match in _LITERAL.finditer(self.text)]
        found = []
        for match in _TOKEN.finditer(self.text):
            word, (start, end) = match[0], match.span()
            if start in taken:
                continue
            key = fold(word).lower() if "_" in word else " ".join(terms(fold(word), self.language))
            if regex.search(r"['’]t$", word):
                key = ""
            opens = bool(_OPENING.search(self.text[max(0, start - 8) : start]))
            code = _CODE_LIKE.search(word) or any(first <= start < last for first, last in literals)
            found.append(Token(word, start, end, key, bool(key and (code or (word[0].isupper() and not opens)))))
        return found

    @cached_property
    def names(self) -> list[Token]:
        """With a first word that a name follows, as in "Ada Lovelace wrote"."""
        pairs = zip(self.tokens, [*self.tokens[1:], None], strict=False)
        return [
            token
            for token, after in pairs
            if token.name
            or (
                token.key
                and token.text[0].isupper()
                and not token.text.endswith(("ing", "ed", "ly"))
                and after is not None
                and after.text.istitle()
                and after.start == token.end + 1
            )
        ]

    @cached_property
    def frame(self) -> frozenset[str]:
        """The terms without values and negations: what the sentence is about."""
        negating = {at for start, end in self.negations for at in range(start, end)}
        return frozenset(part for token in self.tokens if token.start not in negating for part in token.key.split())

    @cached_property
    def negations(self) -> list[tuple[int, int]]:
        pattern = _NEGATION.get(self.language)
        return [match.span() for match in pattern.finditer(self.text)] if pattern else []


def opposed(one: frozenset[str], other: frozenset[str]) -> frozenset[str]:
    """The terms by which two texts take opposite sides, such as "rose" in one and "fell" in the other."""
    for first, second in _OPPOSITES:
        for mine, theirs in ((first, second), (second, first)):
            if one & mine and other & theirs and not one & theirs and not other & mine:
                return (one & mine) | (other & theirs)
    return frozenset()
