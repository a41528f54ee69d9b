"""Grouping the hits that are one thing."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from siftwell.records.results import Hit
from siftwell.results.likeness import Card, Judge
from siftwell.results.urls import url_key
from siftwell.settings.search import SearchSettings

# A hit is compared only with a few earlier ones that share its rarest words, which keeps the work linear.
_RARE_WORDS = 6
_HITS_A_WORD = 40
_COMPARISONS = 8
_MEMBERS_CHECKED = 10


@dataclass(frozen=True, slots=True)
class Member:
    position: int  # in the hits that were given
    merged_by: str  # empty for the first of a group


def group_duplicates(hits: Sequence[Hit], query: str, settings: SearchSettings) -> list[list[Member]]:
    """Every hit in exactly one group. Give the better hits first, as the first of a group is what others must match."""
    pages = _group_identical(hits)
    on_the_web = [page for page in pages if hits[page[0].position].doc_id is None]
    if len(on_the_web) > 1:
        judge = Judge(query, settings.title_similarity, settings.snippet_similarity)
        _join_alike(on_the_web, hits, judge)
    return [page for page in pages if page]


def _group_identical(hits: Sequence[Hit]) -> list[list[Member]]:
    groups: list[list[Member]] = []
    known: dict[tuple[str, ...], list[Member]] = {}
    for position, hit in enumerate(hits):
        keys = _identities(hit)
        key = next((key for key in keys if key in known), None)
        if key is None:
            groups.append([])
        group = groups[-1] if key is None else known[key]
        group.append(Member(position, "" if key is None else key[0]))
        for key in keys:
            known.setdefault(key, group)
    return groups


def _identities(hit: Hit) -> list[tuple[str, ...]]:
    if hit.doc_id is None:
        return [("same URL", url_key(hit.url))] if hit.url else []
    return [("same document", hit.source, hit.doc_id), *([("same text", hit.digest)] if hit.digest else [])]


def _join_alike(pages: list[list[Member]], hits: Sequence[Hit], judge: Judge) -> None:
    """Move each page's members to the earlier group that it matches. Only a group's first page attracts others, and
    a page must not be at odds with the later ones, so that no chain of near matches forms."""
    cards = [[Card(hits[member.position]) for member in page[:3]] for page in pages]
    frequency = Counter(chain.from_iterable(card.content for page in cards for card in page))
    leaders: dict[str, list[int]] = defaultdict(list)
    followers: dict[int, list[Card]] = defaultdict(list)
    for number, own in enumerate(cards):
        rare = _rare_words(own, frequency)
        votes = Counter(chain.from_iterable(leaders[word][-_HITS_A_WORD:] for word in rare if word in leaders))
        for leader, _ in votes.most_common(_COMPARISONS):
            reasons = (judge.why_one(first, second) for first in cards[leader] for second in own)
            reason = next(filter(None, reasons), None)
            if reason and not any(judge.differ(card, own[0]) for card in followers[leader][:_MEMBERS_CHECKED]):
                first, *rest = pages[number]
                pages[leader] += [Member(first.position, reason), *rest]
                pages[number].clear()
                followers[leader].append(own[0])
                break
        else:
            for word in rare:
                leaders[word].append(number)


def _rare_words(cards: list[Card], frequency: Counter[str]) -> list[str]:
    """Of each title and snippet, the rarest words that some other hit has too."""
    rare: dict[str, None] = {}
    for card in cards:
        for field in (card.titles[-1].text, card.title, card.snippet):
            shared = sorted((frequency[word], word) for word in field.content if frequency[word] > 1)
            rare.update(dict.fromkeys(word for _, word in shared[:_RARE_WORDS]))
    return list(rare)
