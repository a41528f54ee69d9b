"""Names in running text: people, places and works by their capitals, and identifiers by their shape."""

import unicodedata
from dataclasses import dataclass
from functools import lru_cache

import regex

from siftwell.text.stopwords import STOPWORDS

_ABBREVIATION = r"\p{Lu}\.(?=\s?\p{Lu})|(?:St|Dr|Mt|Jr|Sr|Mr|Mrs)\."
_CAPITALISED = rf"(?:{_ABBREVIATION}|(?:[ad]l-|d['’])?\p{{Lu}}[\p{{L}}\p{{M}}\d]*(?:[-&'’](?!s\b)[\p{{L}}\d]+)*)"
_JOINER = r"(?:of|the|de|del|della|di|da|du|des|la|le|van|von|der|den|bin|ibn|y|&)"
_PROPER = regex.compile(
    rf"(?<![\p{{L}}\d_]){_CAPITALISED}(?:(?:\ (?:{_JOINER}\ ){{0,2}}|(?<=\.)){_CAPITALISED})*(?![\d_])"
)
_QUOTED = regex.compile(r"(?<!\w)[\"“«] ?([\w(][^\"“”«»\n]{1,80})[\"”»]")
_IDENTIFIER = regex.compile(
    r"""(?<![A-Za-z\d_.-])(?:
      --[a-z][a-z\d-]+                                          # an option
    | [A-Za-z_][A-Za-z\d_]+(?:\.[A-Za-z_][A-Za-z\d_]+)*(?=\(\)) # a call
    | [A-Za-z\d.]*[A-Za-z\d]_[A-Za-z\d_]+                       # snake_case
    | [A-Za-z][A-Za-z\d_]+(?=\([^\s)])                          # a call with arguments
    | __[a-z]+__
    | [a-z]{2,}(?:\.[a-z]{3,})+                                 # a dotted path
    | [A-Z]?[a-z]+(?:[A-Z][a-z\d]+)+                            # camelCase
    | [A-Z]{3,}(?:\ [A-Z]{2,})*(?![a-z_])                       # KEY WORDS
    )""",
    regex.VERBOSE,
)
CODE_WORD = regex.compile(r"[A-Za-z]_[A-Za-z]|[a-z]\(\)|\s--[a-z]|\b\d+\.\d+\.\ |\b[A-Z]{4,}\ [A-Z]{2,}\b")
"""What marks technical writing: an identifier, an option, a numbered section, key words."""
_QUALIFIER = regex.compile(r"\s*\([^()]*\)\s*$")
_FUNCTION_WORDS = STOPWORDS["en"] | STOPWORDS["it"]
_MONTHS = "january february march april may june july august september october november december"


@dataclass(frozen=True, slots=True)
class Name:
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def proper_names(text: str) -> list[Name]:
    """In order. A lone capitalised word that opens a sentence is no evidence of a name."""
    quoted = [Name(regex.sub(r"[.,\s]+$", "", found[1]), found.start(1)) for found in _QUOTED.finditer(text)]
    names = list(quoted)
    for found in _PROPER.finditer(text):
        name = Name(found[0], found.start())
        if _opens_sentence(text, name.start):
            first, _, rest = name.text.partition(" ")
            if not rest and text[name.end : name.end + 2] not in ("'s", "’s"):
                continue
            if first.lower() in _FUNCTION_WORDS and first != "The":
                remainder = _PROPER.search(text, name.start + len(first), name.end)
                name = Name(remainder[0], remainder.start()) if remainder else Name("", 0)
        plain = name.text.lower()
        is_word = len(plain) < 2 or plain in _FUNCTION_WORDS or plain in _MONTHS.split()
        if not is_word and not any(other.start <= name.start < other.end for other in quoted):
            names.append(name)
    return sorted(names, key=lambda name: name.start)


def identifiers(text: str) -> list[Name]:
    return [Name(found[0], found.start()) for found in _IDENTIFIER.finditer(text)]


def bare_title(title: str) -> str:
    """ "Mercury (planet)" is called "Mercury" in text."""
    return _QUALIFIER.sub("", title) or title


@lru_cache(maxsize=4096)
def folded(text: str) -> str:
    """Without case, accents or punctuation, and with a space at each end, so that `in` finds whole words."""
    plain = regex.sub(r"\p{M}", "", unicodedata.normalize("NFKD", text.casefold()))
    plain = regex.sub(r"([\p{Han}\p{Hangul}\p{Hiragana}\p{Katakana}])", r" \1 ", plain)
    return f" {regex.sub(r'[^[:alnum:]]+', ' ', plain).strip()} "


def mentions(text: str, name: str) -> bool:
    return len(folded(name)) > 3 and folded(name) in folded(text)


def _opens_sentence(text: str, at: int) -> bool:
    before = text[max(0, at - 3) : at].rstrip(" ")
    return not before or before[-1] in ".?!\n"
