"""From text to search terms.

tantivy's English analyser does the last step for all text, since it is many times faster than Python. Text in
another language is first cut and stemmed by `siftwell.text.words`. Queries take the same two steps.
"""

import unicodedata
from collections.abc import Iterable, Sequence

import regex
from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

from siftwell.records.documents import Passage
from siftwell.text.folding import fold_name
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

# The function words that belong to one language alone.
_TELLING = {
    language: STOPWORDS[language].difference(*(found for other, found in STOPWORDS.items() if other != language))
    for language in STOPWORDS
}
_OTHER_SCRIPT = regex.compile(r"[\p{L}--\p{Latin}]", regex.V1)
_LETTER = regex.compile(r"\p{L}")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")
_QUALIFIER = regex.compile(r"(?<=\S)\s*\([^()]*\)\s*$")
MOST_QUERY_WORDS = 256
_MOST_LANGUAGES = 6


def document_language(text: str) -> str:
    """Like `language_of`, but quick on plain prose, and slow to take a list of foreign names for a foreign text."""
    sample = text if len(text) < 2000 else text[len(text) // 2 - 1000 : len(text) // 2 + 1000]
    if sample.isascii() or not _UNSPACED.search(sample):
        if len(_TELLING["en"].intersection(sample[:200].split())) >= 3:
            return "en"
        distinct = set(sample.lower().split())
        (second, _), (most, language) = sorted((len(distinct & found), code) for code, found in _TELLING.items())[-2:]
        if most > 2 * second + (0 if language == "en" and sample.isascii() else 3):
            return language
    language = language_of(sample)
    if language == "en" or len(_OTHER_SCRIPT.findall(sample)) * 20 > len(_LETTER.findall(sample)):
        return language
    found = words(sample)
    english = sum(word in STOPWORDS["en"] for word in found)
    if language in STOPWORDS:
        return language if sum(word in STOPWORDS[language] for word in found) > english else "en"
    return language if len(found) >= 12 and sum(word in _TELLING["en"] for word in found) * 20 < len(found) else "en"


def prepared(text: str, language: str) -> str:
    """The text as `ANALYSER` should see it."""
    if language != "en":
        return " ".join(terms(text, language))
    if text.isascii():
        return text
    return " ".join(words(text)) if _UNSPACED.search(text) else unicodedata.normalize("NFKC", text)


def label_of(passage: Passage, names: Sequence[str] = ()) -> str:
    """With `names`, all those of its document are searched, and not only those that its label shows."""
    return " ".join((*(names or passage.names), passage.title, *passage.headings))


def body_of(passage: Passage) -> str:
    return f"{passage.table_head}\n{passage.text}" if passage.table_head else passage.text


def languages_for(language: str, held: Sequence[str]) -> list[str]:
    """Those of an index's languages, given commonest first, that a query in `language` is stemmed for."""
    return [code for rank, code in enumerate(held) if rank < _MOST_LANGUAGES or code == language]


def model_suits(language: str, held: Sequence[str]) -> bool:
    """The English embedder makes nothing of the few documents in another language, nor of a query for them."""
    return held[0] != "en" or language not in held[1:]


def word_terms(word: str, languages: Iterable[str]) -> list[str]:
    """The terms under which documents in these languages hold the word."""
    return list(dict.fromkeys(term for language in languages for term in ANALYSER.analyze(prepared(word, language))))


def query_terms(text: str, language: str, languages: Iterable[str]) -> list[str]:
    """The distinct terms of a query in `language`, for an index of documents in `languages`."""
    found = list(dict.fromkeys(content_words(text, language)))[:MOST_QUERY_WORDS]
    return word_terms(" ".join(found), languages)


def plain_name(name: str) -> str:
    """A title or name without case, accents, punctuation or a trailing parenthesis."""
    if name.rstrip().endswith(")"):
        name = _QUALIFIER.sub("", name[-500:])
    return fold_name(name)
