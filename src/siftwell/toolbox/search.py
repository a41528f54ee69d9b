"""From a query to ranked results, for every front."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Protocol, get_args

from siftwell.errors import InputError
from siftwell.records.results import Found, Outcome, Query, Result, TargetType, TimeRange
from siftwell.settings.loading import Settings
from siftwell.sources.base import Library, ListableLibrary, Readiness, Source
from siftwell.text.language import language_of
from siftwell.text.safe import one_line

if TYPE_CHECKING:
    import datetime as dt
    from collections.abc import Callable

    from siftwell.models.registry import Models
    from siftwell.reading.reader import Reader
    from siftwell.searching import Searcher

MAX_QUERY_CHARACTERS = 10_000


class Parts(Protocol):
    """What the toolbox needs of an engine, which makes each when it is first asked for."""

    settings: Settings
    clock: "Callable[[], dt.datetime]"

    @property
    def sources(self) -> Sequence[Source]: ...
    @property
    def searcher(self) -> "Searcher": ...
    @property
    def models(self) -> "Models": ...
    @property
    def reader(self) -> "Reader": ...


def checked_query(text: str) -> str:
    if len(text) > MAX_QUERY_CHARACTERS:
        raise InputError(f"The query is longer than {MAX_QUERY_CHARACTERS:,} characters. Shorten it.")
    if not (text := one_line(text).strip()):
        raise InputError("The query is empty. Give some words to search for.")
    return text


def query_of(text: str, settings: Settings, types: Sequence[TargetType], time_range: TimeRange | None) -> Query:
    text = checked_query(text)
    kinds: tuple[TargetType, ...] = (types,) if isinstance(types, str) else tuple(types)  # type: ignore[assignment]
    for value, choices in (*((kind, TargetType) for kind in kinds), (time_range or "year", TimeRange)):
        if value not in get_args(choices):
            raise InputError(f"`{value}` is not one of {', '.join(get_args(choices))}.")
    return Query(text, settings.results_per_query, settings.search_language or language_of(text), time_range, kinds)


async def ranked(parts: Parts, searcher: "Searcher", query: Query, patient: bool = False) -> Found:
    """The results by relevance. `Match.rank` orders the passages of all the libraries."""

    async def rerank(outcomes: Sequence[Outcome]) -> Sequence[Outcome]:
        has_passages = any(hit.matches for outcome in outcomes for hit in outcome.reply.hits)
        if not parts.settings.rerank_passages or not has_passages:
            return outcomes
        from siftwell.ranking.replies import reranked

        return await asyncio.to_thread(reranked, query, outcomes, parts.models, parts.settings.rerank_passages)

    found = await searcher.search(query, patient=patient, rerank=rerank)
    return replace(found, results=_in_the_rankers_order(found.results)) if parts.settings.rerank_passages else found


def _in_the_rankers_order(results: Sequence[Result]) -> tuple[Result, ...]:
    """Fusion lets several libraries take turns. Their documents change places, and web results keep theirs."""
    own = (result for result in results if result.hits[0].matches)
    best = iter(sorted(own, key=lambda result: result.hits[0].matches[0].rank))
    return tuple(replace(next(best), relevance=slot.relevance) if slot.hits[0].matches else slot for slot in results)


async def prepared(libraries: Sequence[Library], embed: bool = True) -> Readiness:
    states = [
        await (library.prepare(embed) if isinstance(library, ListableLibrary) else library.prepare())
        for library in libraries
    ]
    return Readiness(
        tuple(note for state in states for note in state.notes),
        tuple(problem for state in states for problem in state.problems),
    )
