"""Reads one search result by any means: the cache, the fallbacks, its other URLs, and last its snippet."""

import asyncio
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from siftwell.errors import ReadError
from siftwell.extraction.documents import from_text
from siftwell.extraction.workers import TooSlow
from siftwell.extraction.works import with_work
from siftwell.net.budget import Budget
from siftwell.net.client import HttpClient
from siftwell.net.guard import web_url
from siftwell.reading.citation_tags import work_described_by
from siftwell.reading.fallbacks import STEP_SHARE, Attempt, FallbackChain
from siftwell.reading.pages import PageCache, Parser
from siftwell.reading.site_apis import SiteApi
from siftwell.records.documents import Document
from siftwell.settings.cache import MEGABYTE
from siftwell.settings.reading import ReadingSettings
from siftwell.store.cache import Cache
from siftwell.store.database import Store
from siftwell.text.safe import one_line

_SNIPPET_CONFIDENCE = 0.5  # just enough to be quoted


class DoubtfulPage(ReadError):
    """Something was read, but it is not evidence: a login wall, say. `document` is there to be looked at."""

    def __init__(self, cause: str, document: Document) -> None:
        super().__init__(cause)
        self.document = document


class Reader:
    def __init__(self, settings: ReadingSettings, http: HttpClient, store: Store, apis: Sequence[SiteApi] = ()) -> None:
        self._apis = apis
        self._http = http
        self._settings = settings
        self._parser = Parser(settings.url_seconds)
        self._fallbacks = FallbackChain(settings, http, self._parser)
        self._pages = PageCache(Cache(store, settings), http.cache_scope)

    async def aclose(self) -> None:
        try:
            await self._fallbacks.aclose()
        finally:
            self._parser.close()

    async def read(
        self,
        url: str,
        *,
        alternatives: Sequence[str] = (),
        title: str = "",
        snippet: str = "",
        seconds: float | None = None,
        published: bool = False,
    ) -> Document:
        """A document that may be quoted, or ReadError with every cause. `seconds` is a hard limit, queues included.

        Only an address that is `published`, as by a search engine, goes to the archive.
        """
        budget = Budget(self._settings.url_seconds, at_most=seconds)
        others = [other for other in dict.fromkeys(alternatives) if other != url][: self._settings.max_alternatives]
        attempts: list[Attempt] = []
        causes: list[str] = []
        for number, address in enumerate([url, *others]):
            share = budget.share(STEP_SHARE) if number < len(others) else budget
            attempt = await self._attempt(address, share, published)
            if attempt.document and attempt.succeeded:
                found = attempt.document
                earlier = (f"read in place of {url}: {'; '.join(causes)}",) if causes else ()
                return replace(found, title=found.title or title, notes=(*earlier, *found.notes))
            attempts.append(attempt)
            causes.append(one_line((f"{address}: " if number else "") + "; ".join(attempt.causes)))
        first, cause = attempts[0], "; ".join(causes)
        if snippet.strip() and not first.refused:
            last_resort = from_text(snippet.strip(), doc_id=first.url, url=first.url, title=title, via="snippet")
            return replace(last_resort, confidence=_SNIPPET_CONFIDENCE, notes=(cause,))
        if first.document and first.document.text.strip() and not first.refused:
            raise DoubtfulPage(cause, replace(first.document, notes=(cause,)))
        raise ReadError(cause)

    async def read_file(self, path: Path, max_megabytes: float) -> Document:
        """A file of the user's, whatever the confidence in its text. It is not copied into the store."""
        data = await asyncio.to_thread(_file_bytes, path, max_megabytes)
        if not data:
            raise ReadError("the file is empty")
        try:
            return await self._parser.parse_file(data, str(path))
        except TooSlow as error:
            raise ReadError(f"{error}; raise `url_seconds` to allow more") from None

    async def extract(self, data: bytes, url: str, content_type: str | None) -> Document:
        """Of a page that was fetched elsewhere."""
        return await self._parser.parse(data, url, content_type, Budget(self._settings.url_seconds))

    async def _attempt(self, url: str, budget: Budget, published: bool) -> Attempt:
        api = next((api for api in self._apis if api.serves(url)), None)
        key = f"api {url}" if api else url  # a private wiki's page is not for a run that does not name the wiki
        cached = await self._pages.get(key)
        if cached and not (cached.via == "archive" and self._settings.archive == "off"):
            return Attempt(cached.url, cached)
        attempt = await self._fallbacks.read(url, budget, api, published)
        if attempt.document and attempt.succeeded:
            why = (f"read from the archive: {one_line('; '.join(attempt.causes))}",) if attempt.causes else ()
            private = getattr(api, "is_internal", False) or await self._is_private(url, attempt.url)
            document = replace(attempt.document, notes=(*why, *attempt.document.notes), private=private)
            document = with_work(document, document.work or await asyncio.to_thread(work_described_by, attempt.raw))
            attempt.document = await self._pages.put(key, document, attempt.raw)
        return attempt

    async def _is_private(self, *addresses: str) -> bool:
        """Behind a password or on the user's network, which only `allow_private` lets a page be read from."""
        if any(web_url(address).userinfo for address in addresses):
            return True
        return self._settings.allow_private and any([await self._http.is_private(url) for url in set(addresses)])


def _file_bytes(path: Path, max_megabytes: float) -> bytes:
    try:
        with path.expanduser().open("rb") as file:
            limit = int(max_megabytes * MEGABYTE)
            # A pipe has no size to go by.
            if os.fstat(file.fileno()).st_size > limit or len(data := file.read(limit + 1)) > limit:
                raise ReadError(f"larger than the limit of {max_megabytes:g} MB")
            return data
    except IsADirectoryError:
        raise ReadError("it is a folder; name its files, or search it with `siftwell ask --in`") from None
    except FileNotFoundError:
        raise ReadError("no such file; a web address starts with https:// or http://") from None
    except (OSError, ValueError, RuntimeError) as error:
        raise ReadError(str(getattr(error, "strerror", error)).lower()) from None
