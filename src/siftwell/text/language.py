"""Which language a text is in."""

from functools import cache
from typing import Any

import regex

from siftwell.text.rarity import rarity
from siftwell.text.stopwords import STOPWORDS
from siftwell.text.words import words

_SAMPLE = 2000
_ONLY_ENGLISH = STOPWORDS["en"].difference(*(found for language, found in STOPWORDS.items() if language != "en"))
_ONLY_FOREIGN = frozenset().union(*STOPWORDS.values()) - STOPWORDS["en"]
_EVERYDAY = 0.8  # as a rarity
# Names and identifiers belong to no language: "Leonardo da Vinci" is not Italian, nor "apache 安装" English.
_LATIN_WORD = regex.compile(r"(?<![\w'’.-])[\p{Ll}&&\p{Latin}][\p{Ll}\p{M}'’-]*+(?![\w(]|\.\w)", regex.V1)
_OTHER_SCRIPT = regex.compile(r"[[\p{L}\p{M}]--[\p{Latin}\p{Inherited}\p{Common}]]+", regex.V1)
# The prior for English, as a log likelihood ratio.
_ENGLISH_PRIOR = 15
# py3langid also knows dialects and small relatives of these, which a short text cannot be told from.
_LANGUAGES = """am ar az bg bn ca cs cy da de el en es et eu fa fi fr ga gu he hi hr hu hy id is it ja ka kk km kn ko
    lo lt lv ml mn mr my ne nl no pa pl pt ro ru si sk sl sq sr sv sw ta te th tl tr uk ur vi zh"""


def language_of(text: str) -> str:
    """An ISO 639-1 code: English, unless the text shows otherwise. A long text is judged by its middle."""
    start = max(0, len(text) - _SAMPLE) // 2
    sample = text[start : start + _SAMPLE]
    found = words(sample)
    english = sum(word in _ONLY_ENGLISH for word in found)
    if english * 7 >= len(found):  # plain English needs no model, which takes half a second to load
        return "en"
    if sample.isascii() and _has_only_english_words(found):
        return "en"
    sample = sample.lower() if sample.isupper() else sample
    telling, prior = _OTHER_SCRIPT.findall(sample), 0
    if len("".join(telling)) <= max(1, 3 * english, len(sample) / 30):  # a symbol, or a name in its own letters
        telling, prior = _LATIN_WORD.findall(sample), _ENGLISH_PRIOR
    scores = dict(_identifier().rank(f" {' '.join(telling)} "))
    scores["en"] += prior
    return str(max(scores, key=lambda language: (scores[language], language == "en")))


def _has_only_english_words(found: list[str]) -> bool:
    """As a terse question, a table or a log has."""
    spelt = [word for word in found if word.isalpha()]
    is_foreign = len(spelt) < 50 * sum(word in _ONLY_FOREIGN for word in spelt)
    return not is_foreign and sum(rarity(word) < _EVERYDAY for word in spelt) >= 0.8 * len(spelt)


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    full = LanguageIdentifier.from_model_file(MODEL_FILE)
    full.set_languages(_LANGUAGES.split())
    # A copy, which does not also hold the weights of the languages that were left out.
    tables = full.nb_ptc, full.nb_pc, full.nb_classes, full.tk_nextmove, full.tk_output
    return LanguageIdentifier(*tables, tk_row=full.tk_row)
