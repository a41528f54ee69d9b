"""Asking all sources at once, under one deadline, and reading what they found."""

import copy
import datetime as dt
from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Sequence
from functools import partial
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from siftwell.records.documents import Document
from siftwell.records.results import Found, Outcome, Problem, Query, Result
from siftwell.results.filters import SiteRules
from siftwell.results.pipeline import Pipeline
from siftwell.results.retractions import Retractions
from siftwell.results.urls import host_of
from siftwell.settings.search import SearchSettings
from siftwell.sources.base import Source
from siftwell.sources.client import SourceClient
from siftwell.sources.crossref import Crossref
from siftwell.sources.doi_lookup import DoiLookup
from siftwell.sources.fan_out import FanOut
from siftwell.sources.gate import Gate
from siftwell.sources.notice import notice_once
from siftwell.sources.registry import DEFAULTS
from siftwell.sources.replies import ReplyCache, Stragglers
from siftwell.sources.result_reader import ResultReader
from siftwell.sources.secrets import without_secrets
from siftwell.store.cache import Cache
from siftwell.store.database import Store

if TYPE_CHECKING:
    from siftwell.reading.reader import Reader

Rerank = Callable[[Sequence[Outcome]], Awaitable[Sequence[Outcome]]]
"""May reorder each source's list before the lists are fused."""


class Searcher:
    """Belongs to one event loop, and remembers each source's rate and failures for as long as it lives."""

    def __init__(
        self, sources: Sequence[Source], settings: SearchSettings, store: Store, clock: Callable[[], dt.datetime]
    ) -> None:
        self.retractions = Retractions()
        self._settings = settings
        self._clock = clock
        self._pipeline = Pipeline(settings)
        self._rules = SiteRules(settings)
        self._named = {choice.partition("=")[0].strip().lower() for choice in settings.sources}
        self._defaults = frozenset(source.name for source in sources if source.public) & set(DEFAULTS) - self._named
        cache = Cache(store, settings)
        self._stragglers = Stragglers(cache, settings.rest_seconds)
        self._client_for = partial(SourceClient, settings=settings, cache=ReplyCache(cache, settings))
        self._clients = list(map(self._client_for, sources))
        self._lookups: dict[SourceClient, DoiLookup] = {}
        for client in self._clients:
            if isinstance(client.source, Crossref):
                self._lookups[client] = DoiLookup(client.source, client.breaker, cache)
        places = _places(sources, settings)
        self.labels = {source.name: source.name for source in sources}
        """For showing to people: a source that has a namesake is given with its address."""
        for client in self._clients:
            if place := places.get(client.source.name):
                client.place = f"at {place}: "
                self.labels[client.source.name] = f"{_kind(client.source)} ({place})"

    @property
    def gate(self) -> Gate:
        return Gate([client.source for client in self._clients], self._settings.share_private_terms)

    async def search(
        self, query: Query, seconds: float | None = None, *, patient: bool = False, rerank: Rerank | None = None
    ) -> Found:
        """A source that fails becomes a problem in the result, and the others go on.

        `seconds` shortens the deadline. A source whose rate limit would use up half of it is passed over, unless the
        caller is `patient`: then the source's time starts when its turn comes, and no straggler is left behind.
        """
        wanted = (client for client in self._clients if self._is_wanted(client.source, query))
        clients = [client for client in wanted if self.gate.admits(client.source, query)]
        outcomes = await FanOut(query, seconds, patient, self._defaults, self._stragglers, self._settings).run(clients)
        self.retractions.note(hit for outcome in outcomes for hit in outcome.reply.hits)
        return self._pipeline.run(query, await rerank(outcomes) if rerank else outcomes, self._clock().date())

    async def read(
        self, result: Result, reader: Callable[[], "Reader"], seconds: float, on_problem: Callable[[Problem], None]
    ) -> Document:
        """The best text of a result from the web, or ReadError. `on_problem` hears what else could not be had."""
        lookup = next((self._lookups[client] for client in self._clients if client in self._lookups), None)
        reading = ResultReader(reader, self._rules, lookup, on_problem, self.gate.is_published(result))
        return self.retractions.marked(self.gate.marked(await reading.read(result, seconds), result))

    def notice(self) -> str:
        """Who receives the queries, if this user has yet to be told. The caller must show it."""
        return notice_once([client.source for client in self._clients], self._defaults, self._settings.data_folder)

    def reset_breakers(self) -> None:
        """Ask the sources that failed again at once, and wait for those that were slow."""
        for client in self._clients:
            client.breaker.reset()
            if client.source.name in self._defaults:
                self._stragglers.remove(client.source)

    def among(self, names: Collection[str]) -> "Searcher":
        """Asks just these sources. Their limiters and breakers stay shared with this searcher."""
        narrowed = copy.copy(self)
        narrowed._clients = [client for client in self._clients if client.source.name in names]
        if not any(client.source.public and not client.source.types for client in narrowed._clients):
            narrowed._named = {name.partition(".")[0] for name in names}  # picked alone, so asked whatever the type
        return narrowed

    def beside(self, libraries: Sequence[Source]) -> "Searcher":
        """Asks these libraries as well."""
        widened = copy.copy(self)
        widened._clients = [*map(self._client_for, libraries), *self._clients]
        return widened

    def _is_wanted(self, source: Source, query: Query) -> bool:
        return _kind(source) in self._named or not source.types or not set(source.types).isdisjoint(query.types)


def _kind(source: Source) -> str:
    return source.name.partition(".")[0]


def _places(sources: Sequence[Source], settings: SearchSettings) -> dict[str, str]:
    """The addresses, without credentials, of the sources that are there twice."""
    addresses = {source.name: getattr(source, "address", "") for source in sources}
    kinds = Counter(map(_kind, sources))
    places = {}
    for source in sources:
        if kinds[_kind(source)] > 1 and host_of(address := addresses[source.name]):
            parts = urlsplit(address)
            place = parts.netloc.rpartition("@")[2] + parts.path.rstrip("/") + (parts.query and f"?{parts.query}")
            places[source.name] = without_secrets(place, settings, address)
    return places
