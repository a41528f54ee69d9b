"""From text to search terms.

tantivy's English analyser does the last step for all text, since it is many times faster than Python. Text in
another language is first cut and stemmed by `siftwell.text.words`. Queries take the same two steps.
"""

import unicodedata
from collections.abc import Iterable

import regex
from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

from siftwell.text.language import language_of
from siftwell.text.stopwords import STOPWORDS
from siftwell.text.words import content_words, terms, words

ANALYSER = (
    TextAnalyzerBuilder(Tokenizer.simple())
    .filter(Filter.remove_long(80))
    .filter(Filter.lowercase())
    .filter(Filter.custom_stopword(sorted(STOPWORDS["en"])))
    .filter(Filter.ascii_fold())
    .filter(Filter.stemmer("english"))
    .build()
)

_ONLY_ENGLISH = STOPWORDS["en"].difference(*(found for language, found in STOPWORDS.items() if language != "en"))
_OTHER_SCRIPT = regex.compile(r"[\p{L}--\p{Latin}]", regex.V1)
_LETTER = regex.compile(r"\p{L}")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")
_QUALIFIER = regex.compile(r"(?<=\S)\s*\([^()]*\)\s*$")
_ACCENT = regex.compile(r"[\u0300-\u036f]")
_WORD = regex.compile(r"[\p{L}\p{N}\p{M}]+[+#]*")  # C, C++ and C# are three names
_MOST_QUERY_WORDS = 256


def document_language(text: str) -> str:
    """Like `language_of`, but quick on English, and slow to take a list of foreign names for a foreign text."""
    sample = text[:300] if len(text) < 3000 else text[len(text) // 2 :][:300]
    if len(_ONLY_ENGLISH.intersection(sample.split())) >= 3 and (sample.isascii() or not _UNSPACED.search(sample)):
        return "en"
    sample = text[max(0, len(text) // 2 - 1000) :][:2000]
    language = language_of(sample)
    if language == "en" or len(_OTHER_SCRIPT.findall(sample)) * 20 > len(_LETTER.findall(sample)):
        return language
    found = words(sample)
    english = sum(word in STOPWORDS["en"] for word in found)
    if language in STOPWORDS:
        return language if sum(word in STOPWORDS[language] for word in found) > english else "en"
    return language if len(found) >= 12 and sum(word in _ONLY_ENGLISH for word in found) * 20 < len(found) else "en"


def prepared(text: str, language: str) -> str:
    """The text as `ANALYSER` should see it."""
    if language != "en":
        return " ".join(terms(text, language))
    if text.isascii():
        return text
    return " ".join(words(text)) if _UNSPACED.search(text) else unicodedata.normalize("NFKC", text)


def word_terms(word: str, languages: Iterable[str]) -> list[str]:
    """The terms under which documents in these languages hold the word."""
    return list(dict.fromkeys(term for language in languages for term in ANALYSER.analyze(prepared(word, language))))


def query_terms(text: str, language: str, languages: Iterable[str]) -> list[str]:
    """The distinct terms of a query in `language`, for an index of documents in `languages`."""
    found = list(dict.fromkeys(content_words(text, language)))[:_MOST_QUERY_WORDS]
    return word_terms(" ".join(found), languages)


def plain_name(name: str) -> str:
    """A title or name without case, accents, punctuation or a trailing parenthesis."""
    if name.rstrip().endswith(")"):
        name = _QUALIFIER.sub("", name[-500:])
    if not name.isascii():
        name = _ACCENT.sub("", unicodedata.normalize("NFKD", name))
    return " ".join(_WORD.findall(name.casefold()))
