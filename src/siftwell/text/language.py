"""Which language a text is in."""

import regex

from siftwell.text.stopwords import STOPWORDS
from siftwell.text.words import words

_SAMPLE = 4000
_LATIN = regex.compile(r"\p{Latin}")
_LETTER = regex.compile(r"\p{L}")
_INITIAL = regex.compile(r"\b[B-HJ-Z]\b(?!['’])")  # C and R are names here, and function words elsewhere
_ENGLISH_QUESTION = regex.compile(r"(?:Who|What|When|Where|Which|Why|How) [^\n]{0,300}$")  # whatever titles it holds
_SCRIPTS = {
    "ko": regex.compile(r"\p{Hangul}"),
    "ja": regex.compile(r"[\p{Hiragana}\p{Katakana}]"),
    "zh": regex.compile(r"\p{Han}"),
}


def language_of(text: str) -> str:
    """An ISO 639-1 code. A few bare keywords in Latin letters count as English."""
    text = text[:_SAMPLE]
    letters = len(_LETTER.findall(text))
    found = words(_INITIAL.sub(" ", text))
    counts = {language: sum(word in stopwords for word in found) for language, stopwords in STOPWORDS.items()}
    for language, script in _SCRIPTS.items():
        # One such character says about as much as a word, and technical text mixes in Latin names.
        if len(script.findall(text)) > max(3 * counts["en"], letters / 20):
            return language
    mostly_latin = len(_LATIN.findall(text)) * 2 >= letters
    best = max(counts, key=counts.__getitem__)
    if mostly_latin and (counts["en"] >= max(counts[best], len(found) / 6) or _ENGLISH_QUESTION.match(text)):
        return "en"
    if mostly_latin and len(found) < 30 and text.isascii() and counts[best] < 2:
        return "en"  # statistical models are little better than a guess here
    import py3langid  # its model takes half a second to load

    guess = str(py3langid.classify(text)[0])
    if mostly_latin and guess != "en" and counts[best] >= 2 and counts[best] > counts.get(guess, 0) + 1:
        return best
    return guess
