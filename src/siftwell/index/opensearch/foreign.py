"""Searching an index that another tool made, given the names of its fields."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from siftwell.errors import ReadError
from siftwell.extraction.documents import from_text
from siftwell.extraction.passages import split_passages
from siftwell.index.analysis import plain_name
from siftwell.index.candidates import grouped
from siftwell.index.entries import Entry, digest_of
from siftwell.index.opensearch.client import Client, Json, among
from siftwell.records.documents import Document
from siftwell.records.results import Match, Query, Reply
from siftwell.text.safe import one_line, printable
from siftwell.text.words import terms

_MATCHES = 5  # for each document
_LONGEST_QUERY = 1000  # characters, which keeps within a server's limit on clauses


@dataclass(frozen=True)
class ForeignIndex:
    client: Client
    title_field: str
    text_field: str
    url_field: str

    async def search(self, source: str, query: Query) -> Reply:
        text, names = (printable(text)[:_LONGEST_QUERY] for text in (query.text, " ".join(query.names)))
        anywhere = {"query": text, "fields": [self.title_field, self.text_field], "tie_breaker": 0.3, "lenient": True}
        in_title = {"query": names, "fields": [self.title_field], "lenient": True}
        should = [{"multi_match": anywhere}, {"multi_match": in_title}]
        chosen = None if query.documents is None else {"ids": {"values": sorted(query.documents)}}
        results = await self.client.search(self.request(among({"bool": {"should": should}}, chosen), query.limit))
        found = await asyncio.to_thread(lambda: [pair for hit in results.hits for pair in self._matches(hit, query)])
        wanted = set(filter(None, map(plain_name, query.names)))
        named = [entry.passage.doc_id for entry, _ in found if plain_name(entry.passage.title) in wanted]
        return Reply(grouped(source, found, named, query.limit), warnings=tuple(results.warnings))

    async def document(self, doc_id: str) -> Document:
        results = await self.client.search(self.request({"ids": {"values": [doc_id]}}, 1))
        if not results.hits:
            raise ReadError("it is no longer in the index")
        return self.document_in(results.hits[0])

    def request(self, query: Json, size: int) -> Json:
        return {"query": query, "size": size, "_source": [self.title_field, self.text_field, self.url_field]}

    def document_in(self, hit: Json) -> Document:
        title, text, url = (
            "\n\n".join(_values(hit.get("_source", {}), name))
            for name in (self.title_field, self.text_field, self.url_field)
        )
        url = one_line(url) or f"{self.client.address}/_doc/{quote(hit['_id'], safe='')}"
        return from_text(text, doc_id=hit["_id"], url=url, title=one_line(title), via="source")

    def _matches(self, hit: Json, query: Query) -> list[tuple[Entry, Match]]:
        """The server scores whole documents. A passage gets that score by its share of the query's terms."""
        document = self.document_in(hit)
        wanted, digest = set(terms(query.text, query.language)), digest_of(document.text)
        counted = [(len(wanted.intersection(terms(p.text, query.language))), p) for p in split_passages(document)]
        best = sorted(counted, key=lambda pair: -pair[0])[:_MATCHES]
        return [
            (Entry(passage, document.url, digest, None), Match(passage, hit["_score"] * (1 + count) / (1 + best[0][0])))
            for count, passage in best
        ]


def _values(value: Any, path: str) -> Iterator[str]:
    """A field may be a list, and `a.b` may be one key or two."""
    if isinstance(value, list):
        for item in value:
            yield from _values(item, path)
    elif isinstance(value, dict):
        for key, inner in value.items():
            if path == key or path.startswith(f"{key}."):
                yield from _values(inner, path[len(key) + 1 :])
    elif value is not None and not path:
        yield str(value)
