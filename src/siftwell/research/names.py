"""Names in running text: people, places and works by their capitals, and identifiers by their shape."""

from dataclasses import dataclass

import regex

from siftwell.records.documents import Passage
from siftwell.text.folding import fold_name
from siftwell.text.stopwords import STOPWORDS

_ABBREVIATION = r"\p{Lu}\.(?=\s?\p{Lu})|(?:St|Dr|Mt|Jr|Sr|Mr|Mrs)\."
_CAPITALISED = rf"(?:{_ABBREVIATION}|(?:[ad]l-|d['’])?\p{{Lu}}[\p{{L}}\p{{M}}\d]*(?:[-&'’](?!s\b)[\p{{L}}\d]+)*)"
_JOINER = r"(?:of|the|de|del|della|di|da|du|des|la|le|van|von|der|den|bin|ibn|y|&)"
_PROPER = regex.compile(
    rf"(?<![\p{{L}}\d_]){_CAPITALISED}(?:(?:\ (?:{_JOINER}\ ){{0,2}}|(?<=\.)){_CAPITALISED})*(?![\d_])"
)
_QUOTED = regex.compile(r"(?<!\w)[\"“«] ?([\w(][^\"“”«»\n]{1,80})[\"”»]")
_IDENTIFIER = regex.compile(r"^--?\w|\w_\w|__|\w\(|[a-z]\.[a-z]{2}|[a-z][A-Z]|[A-Za-z]-?\d|\d\.\d|^\w[+#]+$")
_PERIOD = regex.compile(r"[A-Za-z]{1,2}\d?'?(?:19|20)\d\d")  # FY2022
_SECTION_NUMBER = regex.compile(r"^(?:(?:Chapter|Part|Appendix) )?[A-Z\d]{1,3}(?:\.\d+)*\.\s+")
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


def is_identifier(token: str) -> bool:
    """Whether it is shaped like an option, a function, a setting or an error code."""
    return bool(_IDENTIFIER.search(token)) and not _PERIOD.fullmatch(token)


def bare_title(title: str) -> str:
    """ "Mercury (planet)" is called "Mercury" in text."""
    return _QUALIFIER.sub("", title) or title


def heading_of(passage: Passage) -> str:
    """The nearest heading, without its number."""
    return _SECTION_NUMBER.sub("", passage.headings[-1] if passage.headings else passage.title)


def mentions(text: str, name: str) -> bool:
    """As whole words, whatever the case, accents or punctuation."""
    wanted = fold_name(name)
    return bool(wanted) and (f" {wanted} " in f" {fold_name(text)} " if wanted.isascii() else wanted in fold_name(text))


def _opens_sentence(text: str, at: int) -> bool:
    before = text[max(0, at - 3) : at].rstrip(" ")
    return not before or before[-1] in ".?!\n"
