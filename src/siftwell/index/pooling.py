"""One ranking from the replies of several indexes.

BM25 scores from two indexes do not compare: in an index of one file no word is rare. So the passages found are scored
again with the document frequencies of all the indexes together, as a distributed search does.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

from siftwell.index.analysis import languages_for, query_terms
from siftwell.index.candidates import fused, meaning_weight
from siftwell.index.snapshot import Snapshot
from siftwell.index.vectors import Vectors
from siftwell.ranking.keywords import TermCounts, bm25
from siftwell.records.results import Match, Query, Reply
from siftwell.settings.index import IndexSettings


def pooled(
    query: Query,
    replies: Sequence[Reply],
    indexes: Sequence[tuple[Snapshot, Vectors | None]],
    settings: IndexSettings,
) -> Reply:
    if query.browse:
        return _in_turns(replies, query.limit)
    snapshots = [snapshot for snapshot, _ in indexes]
    hits = [(hit, snapshot) for reply, snapshot in zip(replies, snapshots, strict=True) for hit in reply.hits]
    found = [(at, match, snapshot) for at, (hit, snapshot) in enumerate(hits) for match in hit.matches]
    # A word that one index lacks is no typo if another has it.
    corrections = {
        typed: meant
        for reply in replies
        for typed, meant in reply.corrections.items()
        if not any(_frequency(term, snapshots) for term in _terms(replace(query, text=typed), snapshots))
    }
    counts, text = TermCounts.of(replies), " ".join((query.text, *corrections.values()))
    scores = bm25(text, query.language, [match.passage for _, match, _ in found], counts)
    similarities = {at: match.similarity for at, (_, match, _) in enumerate(found) if match.similarity is not None}

    by_keyword = sorted((at for at, score in enumerate(scores) if score), key=lambda at: -scores[at])
    by_meaning = sorted(similarities, key=lambda at: -similarities[at])
    embedded = sum(len(snapshot.contents) * vectors.share for snapshot, vectors in indexes if vectors)
    share = embedded / sum(len(snapshot.contents) for snapshot in snapshots)
    weight = meaning_weight(settings, query, max(snapshots, key=lambda snapshot: len(snapshot.contents)).languages[0])
    order = fused(by_keyword, by_meaning, share, weight) if share else by_keyword

    matches: dict[int, list[Match]] = {}
    for rank, at in enumerate(order, 1):
        matches.setdefault(found[at][0], []).append(replace(found[at][1], keyword_score=scores[at], rank=rank))
    best = tuple(replace(hits[at][0], matches=tuple(held)) for at, held in list(matches.items())[: query.limit])
    warnings = tuple(dict.fromkeys(warning for reply in replies for warning in reply.warnings))
    return Reply(best, corrections, warnings, counts.holding, counts.passages)


def _in_turns(replies: Sequence[Reply], limit: int) -> Reply:
    hits = [hit for turn in zip_longest(*(reply.hits for reply in replies)) for hit in turn if hit]
    return Reply(tuple(hits[:limit]), passages=sum(reply.passages for reply in replies))


def _terms(query: Query, snapshots: Sequence[Snapshot]) -> list[str]:
    languages = dict.fromkeys(
        language for snapshot in snapshots for language in languages_for(query.language, snapshot.languages)
    )
    return query_terms(query.text, query.language, languages)


def _frequency(term: str, snapshots: Sequence[Snapshot]) -> int:
    return sum(snapshot.keywords.frequency(term) for snapshot in snapshots)
