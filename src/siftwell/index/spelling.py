"""Mends typing slips in a query, from the words that the index holds."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import combinations, pairwise

from rapidfuzz.distance import OSA

from siftwell.index.analysis import word_terms
from siftwell.index.entries import unpack_passage
from siftwell.index.keywords import KeywordReader, any_of
from siftwell.records.results import Query
from siftwell.text.words import content_words, words

# A lower-case word of five letters or more, with only a sentence's punctuation around it.
_PLAIN_WORD = re.compile(r"(?<!\S)\(?([^\W\d_]{5,30})(?=[.,;:?!)]*(?!\S))")
_QUOTED = re.compile(r"`[^`]*`|\"[^\"]*\"|“[^”]*”")
_TWO_SLIPS_FROM = 9  # letters
_COMMON = 3  # passages that must hold the word
_MOST_WORDS = 8
_STEMS_TRIED = 6
_PASSAGES_READ = 30
_KEYBOARD = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_ALIKE = ("aeiouy", "csz", "ckq", "dt", "fv")
_CONFUSED = {
    *(frozenset(pair) for row in _KEYBOARD for pair in pairwise(row)),
    *(frozenset(pair) for sounds in _ALIKE for pair in combinations(sounds, 2)),
}


def corrections(
    query: Query, index: KeywordReader, languages: Sequence[str], is_word: Callable[[str], bool]
) -> dict[str, str]:
    """For each word that no passage holds and that `is_word` does not know, a common word that is a slip away."""
    names = set(words(" ".join(query.names)))
    unknown = [
        word
        for word in dict.fromkeys(_PLAIN_WORD.findall(_QUOTED.sub(" ", query.text)))
        if word.islower() and word not in names and content_words(word, query.language)
        if (terms := word_terms(word, languages)) and not any(map(index.frequency, terms)) and not is_word(word)
    ]
    return {word: meant for word in unknown[:_MOST_WORDS] if (meant := _meant(word, index))}


def corrected(text: str, mended: dict[str, str]) -> str:
    return _PLAIN_WORD.sub(lambda found: found[0].replace(found[1], mended.get(found[1], found[1])), text)


def _meant(word: str, index: KeywordReader) -> str | None:
    """The index knows only stems. So find those that begin as the word does, then read how passages spell them."""
    allowed = 2 if len(word) >= _TWO_SLIPS_FROM else 1
    stems = sorted(
        (len(word) - len(stem) + 3 * slips, -frequency, stem)
        for start in {word[0], word[1] + word[0]}  # people seldom miss the first letter, and real words differ there
        for stem, frequency in index.terms_from(start)
        if frequency >= _COMMON and len(word) // 2 <= len(stem) <= len(word) + allowed
        if (slips := _slips_in_start(word, stem)) <= allowed + stem.endswith("i")  # "query" has the stem "queri"
    )
    spellings: Counter[str] = Counter()
    for *_, stem in stems[:_STEMS_TRIED]:
        for stored in index.best(any_of([stem]), _PASSAGES_READ).values():
            spellings.update(set(words(unpack_passage(stored.passage, "", "").passage.labelled_text)))
    near = [
        (slips, sorted(spelling) != sorted(word), -count, spelling)
        for spelling, count in spellings.items()
        if spelling.isalpha() and spelling[0] in word[:2] and 0 < (slips := OSA.distance(word, spelling)) <= allowed
        if _is_likely(word, spelling) and any(spelling.startswith(stem[:-1]) for *_, stem in stems[:_STEMS_TRIED])
    ]
    return min(near)[-1] if near else None


def _slips_in_start(word: str, stem: str) -> int:
    return min(OSA.distance(word[: len(stem) + shift], stem) for shift in (-1, 0, 1))


def _is_likely(typed: str, meant: str) -> bool:
    """A letter is mistaken for its neighbour or for one that sounds like it. Any other makes a different word."""
    extra, lacking = Counter(typed) - Counter(meant), Counter(meant) - Counter(typed)
    return not extra or all(any({letter, other} in _CONFUSED for other in extra) for letter in lacking)
