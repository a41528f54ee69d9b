"""Mends typing slips in a query, from the words that the index holds.

An index knows only stems. So it is asked for those near a word, and then for passages that show how they are spelt.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, islice, pairwise

from rapidfuzz.distance import OSA

from siftwell.index.analysis import word_terms
from siftwell.records.documents import Passage
from siftwell.records.results import Query
from siftwell.text.rarity import is_known
from siftwell.text.words import content_words, words

PASSAGES_READ = 30  # for each stem

# A lower-case word of five letters or more, with only a sentence's punctuation around it.
_PLAIN_WORD = re.compile(r"(?<!\S)\(?([^\W\d_]{5,30})(?=[.,;:?!)]*(?!\S))")
_QUOTED = re.compile(r"`[^`]*`|\"[^\"]*\"|“[^”]*”")
_TWO_SLIPS_FROM = 9  # letters
_COMMON = 3  # passages that must hold the word
_MOST_WORDS = 16
_STEMS_TRIED = 6
_KEYBOARD = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_ALIKE = ("aeiouy", "csz", "ckq", "dt", "fv")
_CONFUSED = {
    *(frozenset(pair) for row in _KEYBOARD for pair in pairwise(row)),
    *(frozenset(pair) for sounds in _ALIKE for pair in combinations(sounds, 2)),
}


def suspects(query: Query, languages: Sequence[str]) -> dict[str, list[str]]:
    """The plain words that are slips if no passage holds them, each with its terms."""
    if query.language not in languages:  # no foreign word is a misspelling of the index's
        return {}
    names = set(words(" ".join(query.names)))
    found = {
        word: terms
        for word in dict.fromkeys(_PLAIN_WORD.findall(_QUOTED.sub(" ", query.text)))
        if word.islower() and word not in names and not is_known(word, query.language)
        if content_words(word, query.language) and (terms := word_terms(word, languages))
    }
    return dict(islice(found.items(), _MOST_WORDS))


def likely_stems(word: str, frequencies: Iterable[tuple[str, int]]) -> list[str]:
    """The common stems that begin much as the word does."""
    allowed = _slips_allowed(word)
    ranked = sorted(
        (len(word) - len(stem) + 3 * slips, -frequency, stem)
        for stem, frequency in frequencies
        if frequency >= _COMMON and len(word) // 2 <= len(stem) <= len(word) + allowed
        if (slips := _slips_in_start(word, stem)) <= allowed + stem.endswith("i")  # "query" has the stem "queri"
    )
    return [stem for *_, stem in ranked[:_STEMS_TRIED]]


def best_spelling(word: str, stems: Sequence[str], passages: Iterable[Passage]) -> str | None:
    """The word that was meant, among the spellings that the passages give these stems."""
    spellings = Counter(spelling for passage in passages for spelling in set(words(passage.labelled_text)))
    near = [
        (slips, sorted(spelling) != sorted(word), -count, spelling)
        for spelling, count in spellings.items()
        if spelling.isalpha() and spelling.startswith(tuple(stem[:-1] for stem in stems))
        if 0 < (slips := OSA.distance(word, spelling)) <= _slips_allowed(word) and _is_likely(word, spelling)
    ]
    return min(near)[-1] if near else None


def corrected(query: Query, mended: Mapping[str, str]) -> Query:
    text = _PLAIN_WORD.sub(lambda found: found[0].replace(found[1], mended.get(found[1], found[1])), query.text)
    return replace(query, text=text)


def _slips_allowed(word: str) -> int:
    return 2 if len(word) >= _TWO_SLIPS_FROM else 1


def _slips_in_start(word: str, stem: str) -> int:
    return min(OSA.distance(word[: len(stem) + shift], stem) for shift in (-1, 0, 1))


def _is_likely(typed: str, meant: str) -> bool:
    """A letter is mistaken for its neighbour or for one that sounds like it. Any other makes a different word."""
    extra, lacking = Counter(typed) - Counter(meant), Counter(meant) - Counter(typed)
    return not extra or all(any({letter, other} in _CONFUSED for other in extra) for letter in lacking)
