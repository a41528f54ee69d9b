"""Grouping the hits that are one thing."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from siftwell.records.results import Hit
from siftwell.results.cards import Card
from siftwell.results.likeness import Judge, Verdict
from siftwell.results.urls import url_key
from siftwell.settings.search import SearchSettings

# A hit is compared only with a few earlier ones that share its rarest words, which keeps the work linear.
_RARE_WORDS = 6
_HITS_A_WORD = 40
_COMPARISONS = 8
_MEMBERS_CHECKED = 10
_VIEWS_OF_A_PAGE = 3
_COPY = 1.95  # the strength of a match in which title and snippet are both all but the same


@dataclass(frozen=True, slots=True)
class Member:
    position: int  # in the hits that were given
    merged_by: str  # empty for the first of a group


def group_duplicates(hits: Sequence[Hit], query: str, settings: SearchSettings) -> list[list[Member]]:
    """Every hit in exactly one group. Give the better hits first, as the first of a group is what others must match."""
    pages = _group_identical(hits)
    on_the_web = [page for page in pages if hits[page[0].position].doc_id is None]
    if len(on_the_web) > 1:
        _join_alike(on_the_web, hits, query, settings)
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


def _join_alike(pages: list[list[Member]], hits: Sequence[Hit], query: str, settings: SearchSettings) -> None:
    """Move each page's members to the earlier group that it matches best.

    So that no chain of near matches forms, a page must match a group's first page, or be a copy of a later one, and
    must be at odds with none of them.
    """
    cards = [[Card(hits[member.position]) for member in page[:_VIEWS_OF_A_PAGE]] for page in pages]
    pages_using = Counter(chain.from_iterable(frozenset().union(*(card.content for card in own)) for own in cards))
    judge = Judge(query, pages_using, settings)
    earlier: dict[str, list[int]] = defaultdict(list)
    leader_of: dict[int, int] = {}
    groups: dict[int, list[int]] = {}
    for number, own in enumerate(cards):
        rare = _rare_words(own, pages_using)
        votes = Counter(chain.from_iterable(earlier[word][-_HITS_A_WORD:] for word in rare if word in earlier))
        candidates = [other for other, _ in votes.most_common(_COMPARISONS)]
        verdicts: dict[int, Verdict] = {}
        for other in dict.fromkeys(candidates + [leader_of[other] for other in candidates]):
            verdict = max((judge.compare(one, two) for one in cards[other] for two in own), key=_strength)
            if verdict.reason and (other in groups or verdict.strength >= _COPY):
                verdicts[other] = verdict
                if verdict.strength >= _COPY:
                    break
        leader = number
        for other, verdict in sorted(verdicts.items(), key=lambda pair: -pair[1].strength):
            members = [member for member in groups[leader_of[other]][:_MEMBERS_CHECKED] if member != other]
            if not any(judge.compare(cards[member][0], own[0]).at_odds for member in members):
                leader = leader_of[other]
                first, *rest = pages[number]
                pages[leader] += [Member(first.position, verdict.reason), *rest]
                pages[number].clear()
                break
        leader_of[number] = leader
        groups.setdefault(leader, []).append(number)
        if leader == number or verdict.strength < _COPY:
            for word in rare:
                earlier[word].append(number)


def _strength(verdict: Verdict) -> float:
    return verdict.strength


def _rare_words(cards: list[Card], frequency: Counter[str]) -> list[str]:
    """Of each title and snippet, the rarest words that some other hit has too."""
    rare: dict[str, None] = {}
    for card in cards:
        for field in (card.readings[-1].text, card.title, card.snippet):
            shared = sorted((frequency[word], word) for word in field.content if frequency[word] > 1)
            rare.update(dict.fromkeys(word for _, word in shared[:_RARE_WORDS]))
    return list(rare)
