"""The candidates that keywords, embeddings and names found, as one list of documents for the ranker."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from siftwell.fusion import fuse
from siftwell.index.entries import Entry
from siftwell.ranking.replies import snippet_of
from siftwell.records.results import Hit, Match, Query
from siftwell.settings.index import IndexSettings

Id = TypeVar("Id", int, str)

MOST_NAMESAKES = 10  # of the many documents titled "Introduction", those that suit the query best
_K = 10  # with only two lists, the top of either should stay near the top


def fused(by_keyword: Sequence[Id], by_meaning: Sequence[Id], embedded_share: float, weight: float = 1.0) -> list[Id]:
    """Reciprocal rank fusion, once every passage can have both votes.

    Until then a second vote would favour whatever was embedded first. So the keyword order stands, and a passage that
    only its embedding found joins at the rank that it could expect among all: the best of a tenth comes tenth.
    """
    if embedded_share >= 1:
        return fuse([by_keyword, by_meaning], _K, weights=[1, weight]).order
    ranks = {found: rank / embedded_share for rank, found in enumerate(by_meaning, 1)}
    ranks |= {found: rank for rank, found in enumerate(by_keyword, 1)}
    return sorted(ranks, key=ranks.__getitem__)


def meaning_weight(settings: IndexSettings, query: Query, language: str) -> float:
    """Within one language the multilingual embedder ranks far worse than keywords. Across two it is all there is."""
    return settings.multilingual_weight if query.language == language != "en" else 1.0


def grouped(source: str, found: Iterable[tuple[Entry, Match]], named: Iterable[str], limit: int) -> tuple[Hit, ...]:
    """A hit for each document, in the order of their best passages. Documents with the `named` ids come first."""
    documents: dict[str, list[tuple[Entry, Match]]] = {}
    for rank, (entry, match) in enumerate(found, 1):
        ranked = Match(match.passage, match.keyword_score, match.similarity, rank, entry.date)
        documents.setdefault(entry.passage.doc_id, []).append((entry, ranked))
    first = set(named)
    order = sorted(documents, key=lambda doc_id: doc_id not in first)[:limit]
    return tuple(_hit(source, documents[doc_id][0][0], [match for _, match in documents[doc_id]]) for doc_id in order)


def _hit(source: str, best: Entry, matches: Sequence[Match]) -> Hit:
    return Hit(
        source,
        best.url,
        best.passage.title,
        snippet_of(best.passage),
        published=best.date,
        doc_id=best.passage.doc_id,
        digest=best.digest,
        matches=tuple(matches),
    )
