"""A summary by extraction: the most central sentence of each main part."""

import math
from collections import Counter
from collections.abc import Sequence

from siftwell.extraction.passages import split_passages
from siftwell.records.documents import TABLE_KINDS, Document, Passage
from siftwell.research.evidence import Evidence, Unit
from siftwell.research.units import units_of
from siftwell.text.words import terms

_MOST_IN_A_SUMMARY, _MOST_POINTS = 10, 6
_MINOR_PART = 4  # times shorter than the mean
_SENTENCE = 40  # characters; less is a caption or a label


def summary_of(documents: Sequence[Document], language: str) -> list[Evidence]:
    """Of one document, the most central sentence of each main part. Of several, that of each one's opening."""
    if len(documents) > 1:
        openings = [split_passages(document) for document in documents[:_MOST_IN_A_SUMMARY]]
        return [_most_central(passages[:2], _centroid(passages, language), language) for passages in openings]
    passages = split_passages(documents[0])
    centroid = _centroid(passages, language)
    if not any(
        passage.headings or any(block.kind not in TABLE_KINDS for block in passage.blocks) for passage in passages
    ):
        return [_most_central(passages[:1], {}, language)]  # one table has no parts: its opening shows what it holds
    return [_most_central(part[:3], centroid, language) for part in _main_parts(passages)]


def _main_parts(passages: Sequence[Passage]) -> list[Sequence[Passage]]:
    """By the outermost headings that divide it, the longest kept; or in equal stretches where none does."""
    for depth in (1, 2, 3):
        parts: dict[tuple[str, ...], list[Passage]] = {}
        for passage in passages:
            parts.setdefault(passage.headings[:depth], []).append(passage)
        if len(parts) >= min(3, len(passages)):
            # Beside long chapters, a part of a few lines is a title page or thanks.
            first, *others = (part for part in parts.values() if len(part) * _MINOR_PART >= len(passages) / len(parts))
            longest = sorted(others, key=len, reverse=True)[: _MOST_IN_A_SUMMARY - 1]
            return [first, *(part for part in others if part in longest)]
    step = math.ceil(len(passages) / _MOST_POINTS)
    return [passages[start : start + step] for start in range(0, len(passages), step)]


def _centroid(passages: Sequence[Passage], language: str) -> dict[str, float]:
    """Terms that recur, but not everywhere, say what a document is about."""
    sample = passages[:: len(passages) // 200 + 1]
    holding = Counter(term for passage in sample for term in set(terms(passage.labelled_text, language)))
    return {term: math.log1p(count) * math.log(1 + len(sample) / count) for term, count in holding.items() if count > 1}


def _most_central(passages: Sequence[Passage], centroid: dict[str, float], language: str) -> Evidence:
    units = [(passage, unit) for passage in passages for unit in units_of(passage, language)]

    def centrality(at: int) -> tuple[bool, float]:
        unit: Unit = units[at][1]
        said = set(terms(unit.text, language))
        is_sentence = unit.kind in ("paragraph", "item") and len(unit.text) >= _SENTENCE
        return is_sentence, (1 + sum(centroid.get(term, 0) for term in said) / (len(said) + 5)) / (1 + at / 2)

    passage, unit = units[max(range(len(units)), key=centrality)]
    return Evidence(passage, unit)
