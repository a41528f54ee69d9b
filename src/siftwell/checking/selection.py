"""Choosing the sentences that bear on a claim, and the passage around them."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from siftwell.checking.evidence import Evidence, Quote
from siftwell.checking.sentence import Sentence, keys_of
from siftwell.extraction.passages import word_count

if TYPE_CHECKING:
    from siftwell.models.registry import Models

_SHORTLIST = 40
_MOST_QUOTES = 4
_PREMISE_WORDS = 180
_MOST_EMBEDDED = 400  # sentences, for a claim in another language
_NEARLY_AS_NEAR = 0.07  # in similarity


class Selection(NamedTuple):
    nearest: list[Quote]  # best first
    quotes: list[Quote]  # the nearest, then the few that complete it
    passage: list[Quote]  # those, with the text around them


def select(claim: Sentence, evidence: Evidence, among: Sequence[Quote], models: "Models") -> Selection:
    nearest = _by_terms(claim, evidence, among)
    if among and claim.language != evidence.language:
        nearest = quotes = _by_meaning(claim, list(dict.fromkeys([*nearest, *among]))[:_MOST_EMBEDDED], models)
    elif nearest:
        quotes = _covering(claim, nearest)
    else:
        return Selection([], [], [])
    # "It" must not come to mean the subject of another quote.
    antecedents = [quote.antecedent for quote in quotes if quote.antecedent and quote.antecedent in among]
    quotes = list(dict.fromkeys([*quotes, *antecedents]))
    return Selection(nearest, quotes, _in_context(quotes, among))


def _by_terms(claim: Sentence, evidence: Evidence, among: Sequence[Quote]) -> list[Quote]:
    """Rare terms count for more."""
    scores: dict[Quote, float] = defaultdict(float)
    for key in sorted(keys_of(claim.text, evidence.language)):
        holders = evidence.holders.get(key, [])
        for quote in holders:
            scores[quote] += 1 + math.log(len(evidence.quotes) / len(holders)) / 4
    sharing = (quote for quote in among if quote in scores)
    return sorted(sharing, key=lambda quote: -scores[quote] / (1 + len(quote.sentence.keys) / 100))[:_SHORTLIST]


def _by_meaning(claim: Sentence, among: Sequence[Quote], models: "Models") -> list[Quote]:
    language = claim.language if claim.language != "en" else among[0].sentence.language
    embedder = models.embedder(language)
    vectors = embedder.embed([quote.sentence.text for quote in among])
    cosines = dict(zip(among, embedder.similarities(embedder.embed_queries([claim.text])[0], vectors), strict=True))
    ranked = sorted(among, key=lambda quote: -cosines[quote])[: _MOST_QUOTES - 1]
    return [quote for quote in ranked if cosines[quote] >= cosines[ranked[0]] - _NEARLY_AS_NEAR]


def _covering(claim: Sentence, nearest: Sequence[Quote]) -> list[Quote]:
    """The nearest quote, then the few that add most of what it leaves out."""
    chosen = [nearest[0]]
    while len(chosen) < _MOST_QUOTES:
        keys = claim.topic.difference(*(quote.sentence.keys | quote.frame.keys for quote in chosen))
        values = [
            value
            for value in claim.values
            if not any(taken.gives(value) or taken.frame.gives(value) for taken in chosen)
        ]
        gains = {
            other: len(keys & other.sentence.keys)
            + 2 * sum(map(other.gives, values))
            + 0.5 * any(abs(other.place - taken.place) == 1 for taken in chosen)
            for other in nearest
        }
        best = max(gains, key=gains.__getitem__)
        if gains[best] < 1:
            break
        chosen.append(best)
    return chosen


def _in_context(chosen: Sequence[Quote], among: Sequence[Quote]) -> list[Quote]:
    """The chosen quotes with the text around them, the first one's above all, up to the length of a long passage."""

    def distance(quote: Quote) -> float:
        gaps = (
            (quote.place - taken.place, rank) for rank, taken in enumerate(chosen) if taken.section == quote.section
        )
        return min(((abs(gap) + 0.4 * (gap > 0)) * (2 if rank else 1) for gap, rank in gaps), default=math.inf)

    found, words = list(chosen), sum(word_count(quote.text) for quote in chosen)
    for quote in sorted((quote for quote in among if quote not in chosen), key=distance):
        words += word_count(quote.text)
        if words > _PREMISE_WORDS or distance(quote) == math.inf:
            break
        found.append(quote)
    return found
