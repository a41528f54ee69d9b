"""Going through the documents of an index on a server."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from contextlib import suppress

from siftwell.errors import ReadError
from siftwell.index.entries import unpack_text
from siftwell.index.opensearch import layout
from siftwell.index.opensearch.client import Client, Json
from siftwell.index.opensearch.foreign import ForeignIndex
from siftwell.records.documents import Document
from siftwell.sources.base import DocumentEntry, SourceError

_PAGE = 500
_OPENINGS = {"term": {"ordinal": 0}}


class _ServerShelf:
    root = ""

    def __init__(self, place: str, client: Client, read: Callable[[str], Awaitable[Document]], each: Json) -> None:
        """`each` finds one hit for each document."""
        self.place = place
        self._client = client
        self._read = read
        self._each = each

    async def size(self) -> tuple[int, int]:
        documents, sample = await asyncio.gather(self._client.count(self._each), self.entries(0, _PAGE))
        return documents, sum(entry.characters for entry in sample) * documents // max(1, len(sample))

    async def entries(self, start: int = 0, stop: int | None = None) -> list[DocumentEntry]:
        found: list[DocumentEntry] = []
        async for page in self._listed():
            found += page
            if stop is not None and len(found) >= stop:
                break
        return found[start:stop]

    async def sample(self, count: int) -> list[DocumentEntry]:
        return await self.entries(0, count)

    async def paths(self) -> list[str]:
        return []

    async def holds(self, doc_id: str) -> bool:
        with suppress(ReadError):
            return bool(await self._read(doc_id))
        return False

    async def document(self, doc_id: str) -> Document:
        return await self._read(doc_id)

    async def lines(self, doc_id: str) -> list[str]:
        return []

    def _listed(self) -> AsyncIterator[list[DocumentEntry]]:
        raise NotImplementedError


class OwnShelf(_ServerShelf):
    def __init__(self, place: str, client: Client, read: Callable[[str], Awaitable[Document]]) -> None:
        super().__init__(place, client, read, _OPENINGS)

    async def paths(self) -> list[str]:
        body = {"query": _OPENINGS, "sort": ["doc_id"], "size": 10 * _PAGE, "_source": False}
        return [hit["sort"][0] async for page in self._client.pages(body) for hit in page]

    async def texts(self, doc_ids: Collection[str] | None = None) -> AsyncIterator[dict[str, str]]:
        query: Json = {"match_all": {}} if doc_ids is None else {"terms": {"doc_id": sorted(doc_ids)}}
        body = {"query": query, "sort": ["doc_id", "ordinal"], "size": 4 * _PAGE, "_source": ["passage", "rest"]}
        passages: list[bytes] = []
        async for page in self._client.pages(body):
            texts = {}
            for hit in page:
                doc_id, ordinal = hit["sort"]
                if ordinal != len(passages):
                    raise SourceError("bad_reply", f"It holds only a part of a document at {doc_id}; index it again.")
                passages.append(hit["_source"]["passage"].encode())
                if rest := hit["_source"].get("rest"):
                    texts[doc_id], passages = unpack_text(passages, rest.encode()), []
            yield texts

    async def _listed(self) -> AsyncIterator[list[DocumentEntry]]:
        """A document's last passage tells all that is listed."""
        async for page in self._client.pages({"query": _OPENINGS, "sort": ["doc_id"], "size": _PAGE, "_source": False}):
            body = {"query": {"terms": {"doc_id": [hit["sort"][0] for hit in page]}}, "size": _PAGE}
            body |= {"collapse": {"field": "doc_id"}, "sort": [{"ordinal": "desc"}], "_source": layout.ENTRY_FIELDS}
            lasts = sorted(map(layout.entry_in, (await self._client.search(body)).hits), key=lambda e: e.passage.doc_id)
            yield [
                DocumentEntry(last.doc_id, last.title, entry.date, last.start + len(last.text))
                for entry in lasts
                for last in [entry.passage]
            ]


class ForeignShelf(_ServerShelf):
    def __init__(self, place: str, index: ForeignIndex, read: Callable[[str], Awaitable[Document]]) -> None:
        super().__init__(place, index.client, read, {"exists": {"field": index.text_field}})
        self._index = index

    async def texts(self, doc_ids: Collection[str] | None = None) -> AsyncIterator[dict[str, str]]:
        async for page in self._documents(self._each if doc_ids is None else {"ids": {"values": sorted(doc_ids)}}):
            yield {document.doc_id: document.text for document in page}

    async def _listed(self) -> AsyncIterator[list[DocumentEntry]]:
        async for page in self._documents(self._each):
            yield [DocumentEntry(document.doc_id, document.title, None, len(document.text)) for document in page]

    async def _documents(self, query: Json) -> AsyncIterator[list[Document]]:
        async for page in self._client.pages(self._index.request(query, _PAGE) | {"sort": ["_id"]}):
            yield await asyncio.to_thread(list, map(self._index.document_in, page))
