"""Fusing the sources' lists, in which sources of one family share one vote."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from siftwell.fusion import Fused, fuse
from siftwell.records.results import Hit, Outcome
from siftwell.results.scores import normalize_keyword_scores
from siftwell.settings.search import SearchSettings, by_source


@dataclass(slots=True)
class Entry:
    """A hit in its source's list."""

    hit: Hit
    outcome: Outcome
    rank: int
    merged_by: str = ""
    contribution: float = 0.0  # to the fused score of its group


def fuse_groups(groups: Sequence[Sequence[Entry]], outcomes: Sequence[Outcome], settings: SearchSettings) -> list[int]:
    """Set each entry's contribution, and return the groups' numbers, best first. Equal scores keep the given order.

    A source votes once for a group, with its best rank.
    """
    voters = [outcome for outcome in outcomes if outcome.reply.hits]
    given = by_source(settings.source_weights)
    weights = {outcome.source: float(given.get(outcome.source.lower(), 1)) for outcome in voters}
    votes = [
        (number, entry)
        for number, group in enumerate(groups)
        for entry in {entry.outcome.source: entry for entry in sorted(group, key=lambda entry: -entry.rank)}.values()
    ]
    if settings.search_fusion == "scores":
        _add_scores([entry for _, entry in votes], voters, weights, settings.default_score)
        return sorted(range(len(groups)), key=lambda number: -sum(entry.contribution for entry in groups[number]))

    # Negative ids hold the places of repeated and dropped hits, so that the others keep their ranks.
    lists: dict[str, list[int]] = {}
    families: dict[str, list[str]] = {}
    for outcome in voters:
        taken = sum(map(len, lists.values()))
        lists[outcome.source] = [-1 - taken - place for place in range(len(outcome.reply.hits))]
        families.setdefault(outcome.family, []).append(outcome.source)
    for number, entry in votes:
        lists[entry.outcome.source][entry.rank - 1] = number
    fused: Fused[int] = fuse(lists, settings.search_k, weights=weights, families=families)
    shares = {source: float(share) for source, share in fused.weights.items()}
    for _, entry in votes:
        entry.contribution = shares[entry.outcome.source] / (settings.search_k + entry.rank)
    return [number for number in fused.order if number >= 0]


def _add_scores(entries: list[Entry], voters: list[Outcome], weights: dict[str, float], default_score: float) -> None:
    family_sizes = Counter(outcome.family for outcome in voters)
    by_list: dict[str, list[Entry]] = {}
    for entry in entries:
        entry.contribution = default_score
        by_list.setdefault(entry.outcome.source, []).append(entry)
    for listed in by_list.values():
        normalize_keyword_scores(
            listed,
            is_keyword=lambda entry: entry.hit.score is not None,
            get_score=lambda entry: entry.hit.score or 0.0,
            set_score=lambda entry, score: setattr(entry, "contribution", score),
        )
    for entry in entries:
        entry.contribution *= weights[entry.outcome.source] / family_sizes[entry.outcome.family]
