"""Public sources' replies in the cache."""

import datetime as dt
import json
from dataclasses import asdict

from siftwell.records.results import Hit, Query, Reply
from siftwell.settings.search import SearchSettings
from siftwell.sources.base import Source
from siftwell.store.cache import Cache
from siftwell.store.database import Store


class ReplyCache:
    def __init__(self, store: Store, settings: SearchSettings) -> None:
        self._cache = Cache(store, settings)
        self._safe_search = settings.safe_search

    def get(self, source: Source, query: Query) -> Reply | None:
        stored = self._cache.get(self._key(source, query))
        if stored is None:
            return None
        reply = json.loads(stored)
        for hit in reply["hits"]:
            published = hit["published"] and dt.date.fromisoformat(hit["published"])
            hit.update(source=source.name, published=published, families=tuple(hit["families"]), matches=())
        return Reply(tuple(Hit(**hit) for hit in reply["hits"]), reply["corrections"])

    def put(self, source: Source, query: Query, reply: Reply) -> None:
        """An empty or incomplete list may be an outage that the source did not own up to, so it is not kept."""
        if reply.hits and not reply.warnings:
            stored = {"hits": [asdict(hit) for hit in reply.hits], "corrections": dict(reply.corrections)}
            self._cache.put(self._key(source, query), json.dumps(stored, default=str).encode())

    def _key(self, source: Source, query: Query) -> str:
        asked = (" ".join(query.text.split()), query.limit, query.language, query.time_range, self._safe_search)
        # Sources change what they ask by type, as SearXNG does its categories.
        return json.dumps(["search 1", source.name, getattr(source, "address", ""), *asked, sorted(query.types)])
