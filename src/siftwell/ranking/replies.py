"""The libraries' replies to a search, put in the ranker's order."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from siftwell.ranking.keywords import TermCounts
from siftwell.ranking.ranker import Ranker
from siftwell.records.documents import Passage
from siftwell.records.results import Hit, Outcome, Problem, Query
from siftwell.text.safe import one_line
from siftwell.text.shortening import cut_at_a_word

if TYPE_CHECKING:
    from siftwell.models.registry import Models

_SNIPPET = 300


def reranked(query: Query, outcomes: Sequence[Outcome], models: "Models", depth: int) -> list[Outcome]:
    """Blocks. `Match.rank` then orders the passages of all the libraries as one list."""
    problems: list[Problem] = []
    ranker, replies = Ranker(models, problems.append), [outcome.reply for outcome in outcomes]
    corrections = {typed: meant for reply in replies for typed, meant in reply.corrections.items()}
    query = replace(query, text=" ".join(corrections.get(word, word) for word in query.text.split()))
    matches, counts = (
        [match for reply in replies for hit in reply.hits for match in hit.matches],
        TermCounts.of(replies),
    )
    if len(matches) < 2 or query.browse:
        return list(outcomes)
    shortlist = ranker.shortlist(query, matches, counts, depth)
    ordered = [*(ranked.match for ranked in ranker.rank(query, shortlist[:depth], counts)), *shortlist[depth:]]
    ranks = {match.passage: rank for rank, match in enumerate(ordered, 1)}

    def in_order(hit: Hit) -> Hit:
        held = sorted(
            (replace(match, rank=ranks[match.passage]) for match in hit.matches), key=lambda match: match.rank
        )
        return replace(hit, matches=tuple(held), snippet=snippet_of(held[0].passage)) if held else hit

    reordered = []
    for outcome in outcomes:
        reply = outcome.reply
        if any(hit.matches for hit in reply.hits):
            hits = sorted(map(in_order, reply.hits), key=lambda hit: hit.matches[0].rank if hit.matches else len(ranks))
            warnings = (*reply.warnings, *dict.fromkeys(problem.cause for problem in problems))
            reply = replace(reply, hits=tuple(hits), warnings=warnings)
            problems.clear()
        reordered.append(replace(outcome, reply=reply))
    return reordered


def snippet_of(passage: Passage) -> str:
    snippet = cut_at_a_word(passage.text, _SNIPPET)
    return snippet if snippet.isprintable() else one_line(snippet)
