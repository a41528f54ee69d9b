"""Words and search terms. Chinese, Japanese and Korean are cut into overlapping pairs of characters."""

import threading
import unicodedata

import regex
import Stemmer

from siftwell.text.patterns import deferred
from siftwell.text.stopwords import STOPWORDS

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}"
_WORD = deferred(regex.compile, rf"([{_UNSPACED}]+)|([[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]+)", regex.V1)
_stemmers = threading.local()  # a stemmer keeps state, so each thread has its own


def words(text: str) -> list[str]:
    """Lower-case words in order."""
    found: list[str] = []
    for unspaced, word in _WORD.findall(unicodedata.normalize("NFKC", text).lower()):
        if word:
            found.append(word)
        else:
            found.extend(unspaced[at : at + 2] for at in range(max(1, len(unspaced) - 1)))
    return found


def content_words(text: str, language: str = "en") -> list[str]:
    stopwords = STOPWORDS.get(language, frozenset())
    return [word for word in words(text) if word not in stopwords]


def terms(text: str, language: str = "en") -> list[str]:
    """The stems of the content words, in order."""
    stemmers = _stemmers.__dict__
    if language not in stemmers:
        try:
            stemmers[language] = Stemmer.Stemmer(language)
        except KeyError:  # Snowball has none for this language; its borrowed words are mostly English
            stemmers[language] = Stemmer.Stemmer("en")
    stems: list[str] = stemmers[language].stemWords(content_words(text, language))
    return stems
