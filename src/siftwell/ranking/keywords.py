"""BM25 on passages at hand, so that those of several indexes and of pages just read are on one scale."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from statistics import fmean

from siftwell.records.documents import Passage
from siftwell.records.results import Reply
from siftwell.text.folding import without_accents
from siftwell.text.words import content_words, terms

_K1, _B = 1.2, 0.75  # as tantivy has them
_MOST_WORDS = 256


@dataclass(frozen=True)
class TermCounts:
    """For IDF: the passages that were searched, and how many of them hold each word of the queries."""

    passages: int = 0
    holding: Mapping[str, int] = field(default_factory=dict)

    @staticmethod
    def of(replies: Iterable[Reply]) -> "TermCounts":
        return sum((TermCounts(reply.passages, reply.frequencies) for reply in replies), TermCounts())

    def __add__(self, other: "TermCounts") -> "TermCounts":
        words = self.holding.keys() | other.holding.keys()
        holding = {word: self.holding.get(word, 0) + other.holding.get(word, 0) for word in words}
        return TermCounts(self.passages + other.passages, holding)


def stems_of(text: str, language: str) -> list[str]:
    return terms(without_accents(text), language)


@lru_cache(maxsize=2048)
def _counted(text: str, language: str) -> Counter[str]:
    return Counter(stems_of(text, language))


def bm25(query: str, language: str, passages: Sequence[Passage], counts: TermCounts) -> list[float]:
    """For a word that `counts` lacks, these passages stand in for the collection."""
    counted = [_counted(passage.labelled_text, language) for passage in passages]
    idf = {}
    for word in content_words(query, language)[:_MOST_WORDS]:
        for stem in stems_of(word, language):
            total, holding = counts.passages, counts.holding.get(word)
            if holding is None:
                total, holding = len(counted), sum(stem in held for held in counted)
            idf[stem] = math.log(1 + (max(0, total - holding) + 0.5) / (holding + 0.5))
    usual_length = fmean([held.total() for held in counted] or [0]) or 1
    dampings = [_K1 * (1 - _B + _B * held.total() / usual_length) for held in counted]
    return [
        sum(idf[stem] * held[stem] * (_K1 + 1) / (held[stem] + damping) for stem in idf.keys() & held.keys())
        for held, damping in zip(counted, dampings, strict=True)
    ]
