"""A site as a library. The crawl runs beside the questions, and each question steers it."""

import asyncio
import math
import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import httpx2
from filelock import FileLock, Timeout

from siftwell.errors import ReadError, SiftwellError
from siftwell.index.analysis import query_terms
from siftwell.index.files import Listing, matches_glob
from siftwell.index.folder import FolderLibrary, file_name, home_of
from siftwell.index.site.account import account_of
from siftwell.index.site.crawler import Crawler, Due, HaltedError, limit_reached
from siftwell.index.site.frontier import likeliest
from siftwell.index.site.mirror import Mirror, SitePage
from siftwell.index.site.scope import Scope, page_key
from siftwell.index.snapshot import Snapshot
from siftwell.index.updating import Loaded
from siftwell.net.client import HttpClient
from siftwell.records.documents import Document, Span
from siftwell.records.events import OnProgress, Progress
from siftwell.records.results import Query, Reply
from siftwell.settings.loading import Settings
from siftwell.sources.base import Readiness

if TYPE_CHECKING:
    from siftwell.models.registry import Models

_STEERED_PAGES = 4  # at a step; their links inform the next
_STEERING_STEPS = 5
_RECHECKED_HITS = 5
_HUBS = "index contents sitemap"  # pages that are called so name many others, and are fetched early
_SECONDS_BETWEEN_UPDATES = 10.0  # of the index, while the crawl goes on and nobody asks
_RETRY_SECONDS = 3600.0  # before a page that failed is asked for again
_FIRST_PAUSE, _LONGEST_PAUSE = 2.0, 60.0  # seconds between attempts at a site of which nothing is held
_POLL_SECONDS = 0.1


class SiteLibrary(FolderLibrary):
    """In its index a page's path is its URL. Belongs to one event loop, and must be closed."""

    def __init__(
        self, scope: Scope, settings: Settings, models: "Models", http: HttpClient, on_progress: OnProgress
    ) -> None:
        root = scope.root
        identity = f"{root} {settings.exclude}"
        folder = settings.cache_folder / "sites" / file_name(root.host + root.path.rstrip("/"), identity)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        super().__init__(folder, settings, models, on_progress)
        self.name = self.family = scope.address
        self.scope = scope
        self._settings: Settings = settings
        self._http = http
        self._mirror = Mirror(folder)
        self._asked_fresh_at = time.time() if settings.refresh else 0.0
        self._stale_before = 0.0  # the crawl in hand checks the pages that were last asked for before then
        self._crawl: asyncio.Task[None] | None = None
        self._pause = _FIRST_PAUSE
        self._halt: tuple[float, str] | None = None  # when and why the last crawl ended early
        self._allowance = 0.0  # the seconds that the question in hand may still wait, from its first search on
        self._deadline: float | None = None  # which all its queries share
        self._indexing = asyncio.Lock()
        self._last: tuple[float, Readiness] | None = None

    async def aclose(self) -> None:
        self.has_more_to_fetch = self._is_crawling
        if self._crawl:
            self._crawl.cancel()
            await asyncio.wait([self._crawl])
        self._mirror.close()

    async def prepare(self, embed: bool = True) -> Readiness:
        """Waits only for a site's first pages, or when a refresh was asked for."""
        self._allowance, self._deadline = self._settings.site_seconds, None
        if self._settings.time_budget:
            self._allowance = min(self._allowance, self._settings.time_budget / 2)
        self._keep_crawling()
        if self._is_crawling and self._last and time.monotonic() - self._last[0] < _SECONDS_BETWEEN_UPDATES:
            return self._last[1]
        if not self._mirror.totals().kept or (self._settings.refresh and not self._last):
            await self._wait_until(lambda: bool(self._mirror.totals().kept), 2 * self._settings.url_seconds)
            self._mirror.want(self._likeliest(_HUBS, "en"))
            self._allowance /= 2
            await self._wait_until(lambda: False, self._allowance)
        return await self._indexed()

    async def complete(self, *, embed: bool = True, rebuild: bool = False) -> Readiness:
        await self.take_in()
        await asyncio.to_thread(self._delete_wider_copies)
        return self.account(await super().complete(embed=embed, rebuild=rebuild))

    async def delete_index(self, keep_vectors: bool = False) -> None:
        """With the copy of the site."""
        await self.aclose()
        await super().delete_index(keep_vectors)
        self._mirror.close()
        self._last = self._halt = None
        await asyncio.to_thread(shutil.rmtree, self.path, ignore_errors=True)

    async def examine(self) -> Readiness:
        await self.prepare()
        return self.account(await super().examine())

    async def take_in(self) -> None:
        """Fetch all that is new, due or failed, however long that takes."""
        self._halt = None
        self._keep_crawling(retry_seconds=0)
        await self._wait_until(lambda: False, math.inf)

    def try_anew(self) -> None:
        """Whatever failed before, the next `prepare` asks the site."""
        self._halt, self._pause = None, _FIRST_PAUSE
        self._http.reset_breakers(self.scope.address)

    def account(self, of_index: Readiness | None = None) -> Readiness:
        halt = self._halt[1] if self._halt else ""
        return account_of(self.name, self._mirror, self._settings, halt, of_index or Readiness())

    async def search(self, query: Query, paths: frozenset[str] | None = None) -> Reply:
        await self.current()
        # The pages that are asked for would tell the site of a private query.
        if self._is_crawling and paths is None and query.documents is None and not (query.private or query.browse):
            await self._steer(query)
        reply = await super().search(query, paths)
        if self._halt and self._last and self._halt[0] > self._last[0]:  # since `prepare` last told how things stand
            return replace(reply, warnings=(*reply.warnings, f"{self._halt[1]}; the pages taken in earlier are used"))
        return reply

    async def document(
        self, doc_id: str, paths: frozenset[str] | None = None, around: Sequence[Span] | None = None
    ) -> Document:
        """By any address of the page. The text of a site that is not on the public web counts as the user's own."""
        page = self._page_at(doc_id)
        document = await super().document(page.url if page else doc_id, paths, around)
        private = self.scope.is_local or bool(self._mirror.fact("private", False))
        return replace(document, via="file" if private else "http", private=private)

    async def fetch_again(self, url: str) -> Loaded:
        """The page as the site has it today. Raises ReadError with the cause."""
        address = httpx2.URL(url)
        page = self._page_at(url) or SitePage(page_key(address), url, depth=1, rank=1)
        try:
            cause = await self._crawler().visit(page)
        except HaltedError as halt:
            cause = str(halt)
        if cause or not (now := self._page_at(url)):
            raise ReadError(cause)
        return self.load(now.url)

    def holds(self, url: str) -> bool:
        address = self.scope.resolve(url)
        return bool(address and self.scope.holds(address))

    @property
    def root(self) -> str:
        return str(self.scope.root).rpartition("/")[0] + "/"

    def doc_id(self, path: str) -> str:
        return path

    def listing(self) -> Listing:
        listing, include = Listing(), self._settings.include
        is_full = limit_reached(self._mirror, self._settings)
        for page in self._mirror.pages():
            if include and not matches_glob(include, self.scope.path_of(httpx2.URL(page.url))):
                continue
            if page.state == "kept":
                listing.stamps[page.url] = _stamp(page)
            elif page.state in ("skipped", "failed"):
                listing.skipped[page.url] = page.cause
            elif page.state == "queued" and is_full:
                listing.skipped[page.url] = f"the limit {is_full} is reached"
            elif page.state == "queued":
                listing.waiting.append(page.url)
        return listing

    def load(self, path: str) -> Loaded:
        data, content_type = self._mirror.body(path)
        return Loaded(data, path, content_type)

    def _listing_to_index(self) -> Listing:
        """`account` tells of the pages that are left out."""
        listing = Listing(self.listing().stamps)
        if not self._is_crawling:
            self._mirror.checkpoint()
        return listing

    def _emptiness(self, listing: Listing) -> SiftwellError:
        if self._mirror.totals().kept:
            return super()._emptiness(listing)
        start = self._mirror.find(page_key(self.scope.start))
        cause = self._halt[1] if self._halt else start.cause if start and start.cause else "none came in time"
        return SiftwellError(f"No page could be taken in from {self.scope.start}: {cause}. {_advice(cause)}".strip())

    def _delete_wider_copies(self) -> None:
        """Each choice of `exclude` has its own copy. Those that hold a page which is now excluded go."""
        alike = self.path.parent.glob(f"{self.path.name.rpartition('-')[0]}-{'?' * 12}")
        for folder in set(alike) - {self.path} if self._settings.exclude else ():
            with closing(Mirror(folder)) as mirror:
                held = [httpx2.URL(page.url) for page in mirror.pages() if page.state == "kept"]
            paths = (self.scope.path_of(url) for url in held if self.scope.holds(url))
            if any(matches_glob(self._settings.exclude, path) for path in paths):
                shutil.rmtree(home_of(folder, self._settings), ignore_errors=True)
                shutil.rmtree(folder, ignore_errors=True)

    async def _indexed(self) -> Readiness:
        readiness = self.account(await super().prepare())
        self._last = time.monotonic(), readiness
        return readiness

    @property
    def _is_crawling(self) -> bool:
        return bool(self._crawl and not self._crawl.done())

    def _keep_crawling(self, retry_seconds: float = _RETRY_SECONDS) -> None:
        """A site that stopped answering is left alone for a while, unless nothing of it is held."""
        is_held = self._mirror.totals().kept
        rest = self._settings.rest_seconds if is_held else self._pause
        if self._is_crawling or (self._halt and time.monotonic() - self._halt[0] < rest):
            return
        if self._crawl and not self._crawl.cancelled():
            finished, self._crawl = self._crawl, None
            finished.result()
        if self._halt and not is_held:  # it keeps its own pace, so that a site which comes up is soon noticed
            self._pause = min(_LONGEST_PAUSE, 1.5 * self._pause)
            self._http.reset_breakers(self.scope.address)
        self._halt = None
        self._stale_before = max(self._asked_fresh_at, time.time() - self._settings.site_hours * 3600)
        retry_before = max(self._stale_before, time.time() - retry_seconds)
        due = partial(self._mirror.due, self._stale_before, retry_before)
        is_full = limit_reached(self._mirror, self._settings)
        if self._needs_discovery() or due(not is_full, 1) or not self._page_at(self.scope.address):
            self._crawl = asyncio.create_task(self._run_crawl(due))

    async def _run_crawl(self, due: Due) -> None:
        lock = FileLock(self.path / "crawl.lock", thread_local=False)
        while not lock.is_locked:  # another process is at it, and follows this one's wishes too
            with suppress(Timeout):
                lock.acquire(timeout=0)
            await asyncio.sleep(0 if lock.is_locked else 5 * _POLL_SECONDS)
        try:
            if self._settings.allow_private and await self._http.is_private(str(self.scope.start)):
                self._mirror.set_fact("private", True)
            await self._crawler().run(due, self._needs_discovery())
        except HaltedError as halt:
            self._halt = time.monotonic(), str(halt)
        finally:
            lock.release()

    def _crawler(self) -> Crawler:
        exclude = self._settings.exclude
        return Crawler(self.scope, self._mirror, self._http, self._settings, lambda path: matches_glob(exclude, path))

    def _needs_discovery(self) -> bool:
        """With nothing held, as behind a wall, every question tries afresh."""
        return bool(self._mirror.fact("discovered", 0) < self._stale_before) or not self._mirror.totals().kept

    def _is_due(self, key: str) -> bool:
        page = self._mirror.find(key)
        return bool(page and page.checked < self._stale_before)

    def _page_at(self, url: str) -> SitePage | None:
        address = self.scope.resolve(url)
        return self._mirror.find(page_key(address)) if address else None

    def _likeliest(self, text: str, language: str) -> list[str]:
        if limit_reached(self._mirror, self._settings):
            return []
        return likeliest(query_terms(text, language, [language, "en"]), self._mirror.labels(), _STEERED_PAGES)

    async def _steer(self, query: Query) -> None:
        """Check the query's best hits if they are due, fetch the pages that it points to, and index what came."""
        deadline = self._deadline = self._deadline or time.monotonic() + self._allowance
        hits = (await super().search(query)).hits if (await self.current())[0].contents.parts else ()
        best = [page_key(httpx2.URL(hit.url)) for hit in hits[:_RECHECKED_HITS]]
        wanted = await self._fetch_first([key for key in best if self._is_due(key)], deadline)
        for _ in range(_STEERING_STEPS):
            if time.monotonic() < deadline:
                wanted += await self._fetch_first(self._likeliest(query.text, query.language), deadline)
        async with self._indexing:
            indexed = (await self.current())[0].contents.stamps
            pages = filter(None, map(self._mirror.find, wanted))
            if any(indexed.get(page.url) != (_stamp(page) if page.state == "kept" else None) for page in pages):
                await self._indexed()

    async def _fetch_first(self, keys: list[str], deadline: float) -> list[str]:
        self._mirror.want(keys)
        await self._wait_until(lambda: not any(map(self._is_due, keys)), deadline - time.monotonic())
        return keys

    def _embeds_at_once(self, snapshot: Snapshot) -> bool:
        """A site that is still growing would keep each question waiting."""
        return not self._is_crawling and super()._embeds_at_once(snapshot)

    async def _wait_until(self, is_done: Callable[[], bool], seconds: float) -> None:
        """Or until the crawl ends."""
        started, task = time.monotonic(), f"Taking in {self.name} (pages)"
        shown = None
        while self._crawl and not self._crawl.done() and not is_done() and time.monotonic() - started < seconds:
            if (counts := self._mirror.progress(self._stale_before)) != shown:
                shown = counts
                self._on_progress(
                    Progress(task, counts[0], max(counts[0] + 1, min(counts[1], self._settings.site_pages)))
                )
            await asyncio.wait([self._crawl], timeout=_POLL_SECONDS)
        if shown:
            done = self._mirror.progress(self._stale_before)[0]
            self._on_progress(Progress(task, done, done))
        if self._crawl and self._crawl.done() and not self._crawl.cancelled():
            self._crawl.result()


def _stamp(page: SitePage) -> str:
    return f"{page.size} {page.digest}"


def _advice(cause: str) -> str:
    if "redirects out" in cause:
        return "If that is the site that you mean, name that address."
    return "Pages behind a login cannot be fetched: download them, and name the folder." if "refuses" in cause else ""
