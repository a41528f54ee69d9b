"""Wires the parts together. Each is made when first needed, and shared by all that the engine then does."""

import datetime as dt
from collections.abc import Callable
from contextlib import AsyncExitStack
from functools import cached_property
from typing import TYPE_CHECKING, Self

from siftwell.records.events import OnProgress, ignore_progress
from siftwell.settings.loading import Settings
from siftwell.sources.base import Source

if TYPE_CHECKING:
    from siftwell.index.libraries import Libraries
    from siftwell.models.registry import Models
    from siftwell.net.client import HttpClient
    from siftwell.reading.reader import Reader
    from siftwell.searching import Searcher
    from siftwell.store.database import Store


def utc_now() -> dt.datetime:
    return dt.datetime.now(dt.UTC)


class Engine:
    """Use as `async with Engine(settings) as engine`. Imports wait too: most commands need only some parts."""

    def __init__(
        self, settings: Settings, on_progress: OnProgress = ignore_progress, clock: Callable[[], dt.datetime] = utc_now
    ) -> None:
        self.settings = settings
        self.on_progress = on_progress
        self.clock = clock
        self._opened = AsyncExitStack()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *failure: object) -> None:
        async with self._opened:
            if "libraries" in vars(self):  # their crawls use all else
                await self.libraries.aclose()

    def reset_breakers(self) -> None:
        """For "try again": sources and hosts that failed get a new request at once, unless they asked for a pause."""
        self.searcher.reset_breakers()
        self.http.reset_breakers()

    @cached_property
    def store(self) -> "Store":
        from siftwell.store.database import Store

        store = Store(self.settings.store_file)
        self._opened.callback(store.close)
        return store

    @cached_property
    def http(self) -> "HttpClient":
        from siftwell.net.client import HttpClient

        http = HttpClient(self.settings, self.store)
        self._opened.push_async_callback(http.aclose)
        return http

    @cached_property
    def local_http(self) -> "HttpClient":
        """For a site that the user named on this machine or its network."""
        from siftwell.net.client import HttpClient

        http = HttpClient(self.settings.model_copy(update={"allow_private": True}), self.store)
        self._opened.push_async_callback(http.aclose)
        return http

    @cached_property
    def reader(self) -> "Reader":
        from siftwell.reading.reader import Reader
        from siftwell.sources.registry import open_site_apis

        reader = Reader(self.settings, self.http, self.store, open_site_apis(self.settings, self.http))
        self._opened.push_async_callback(reader.aclose)
        return reader

    @cached_property
    def models(self) -> "Models":
        from siftwell.models.registry import Models

        return Models(self.settings, self.on_progress)

    @cached_property
    def libraries(self) -> "Libraries":
        from siftwell.index.libraries import Libraries

        return Libraries(self)

    @cached_property
    def sources(self) -> list[Source]:
        """The folders and sources that the settings name, or else the public defaults."""
        sources: list[Source] = []
        if self.settings.within:
            sources += self.libraries.open(self.settings.within)
        if self.settings.sources or not self.settings.within:
            from siftwell.sources.registry import open_sources

            sources += open_sources(self.settings, self.http)
        return sources

    @cached_property
    def searcher(self) -> "Searcher":
        from siftwell.searching import Searcher

        return Searcher(self.sources, self.settings, self.store, self.clock)
