"""Fetches a site into its mirror: within its path, at the host's pace, and under the limits."""

import asyncio
import hashlib
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace

import httpx2

from siftwell.index.site.frontier import Frontier
from siftwell.index.site.links import MAX_SITEMAP_ADDRESSES, markdown_links, page_links, read_sitemap
from siftwell.index.site.mirror import Mirror, SitePage, State
from siftwell.index.site.scope import Scope, page_key
from siftwell.net.budget import Budget
from siftwell.net.client import HttpClient
from siftwell.net.failures import Disallowed, NetError, Resting, TooLarge, TooManyRedirects
from siftwell.net.wire import Response
from siftwell.reading import signals
from siftwell.settings.cache import MEGABYTE
from siftwell.settings.loading import Settings

MAX_SITEMAPS = 50
CONNECTIONS = 2

_WALL = 20  # refusals in a row
_REFUSALS = (401, 402, 403, 407, 451)
_GONE = (404, 410)
_COPY = "a copy of another page: "
_NOT_TEXT = ("image/", "audio/", "video/", "font/")

Due = Callable[[bool, int], list[SitePage]]
"""Gives so many of the next pages, with or without new ones."""


class HaltedError(Exception):
    """The site cannot be asked for now. What is left stays queued."""


class Crawler:
    """One pass: until nothing is due, or the site stops answering."""

    def __init__(
        self, scope: Scope, mirror: Mirror, http: HttpClient, settings: Settings, is_excluded: Callable[[str], bool]
    ) -> None:
        self._scope = scope
        self._mirror = mirror
        self._http = http
        self._settings = settings
        self._frontier = Frontier(scope, mirror, settings.site_pages, is_excluded)
        self._adding = asyncio.Lock()
        self._has_news = asyncio.Event()
        self._in_flight: set[str] = set()
        self._refusals = self._failures = 0
        self._last_arrival = ""

    async def run(self, due: Due, discover: bool) -> None:
        """Raises HaltedError."""
        start = SitePage(page_key(self._scope.start), str(self._scope.start), depth=0, rank=0)
        self._mirror.add([start], {})
        if self._mirror.fact("site_pages", 0) < self._settings.site_pages:
            self._mirror.set_fact("site_pages", self._settings.site_pages)
            self._mirror.set_fact("limits", [])
            discover = True
        # The first page goes alone: if it fails, the site is asked nothing more.
        first = self._mirror.find(start.key) or start
        if discover or first.state in ("queued", "failed"):
            await self.visit(first, is_first=True)
        discovery = asyncio.create_task(self._discover() if discover else asyncio.sleep(0))
        discovery.add_done_callback(lambda _: self._has_news.set())
        tasks = [discovery, *(asyncio.create_task(self._work(due, discovery)) for _ in range(CONNECTIONS))]
        try:
            await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    async def visit(self, page: SitePage, is_first: bool = False) -> str:
        """Ask for the page, conditionally if it is held. Gives the cause if it was not confirmed."""
        validators = {"if-none-match": page.etag, "if-modified-since": page.modified}
        headers = {name: value for name, value in validators.items() if value and value.isascii()}
        try:
            reply = await self._fetch(page.url, self._scope.holds, headers)
        except Resting as error:
            raise HaltedError(str(error)) from None
        except (Disallowed, TooLarge) as error:
            return self._leave_out(page, "skipped", str(error))
        except TooManyRedirects as error:
            return self._keep_or_fail(page, str(error))
        except NetError as error:
            return self._failed(page, str(error), is_first)
        if reply.status >= 500 or reply.status in (408, 429):
            return self._failed(page, reply.status_line, is_first)
        self._failures = 0
        if reply.status in _REFUSALS or reply.location:
            return self._turned_away(page, reply)
        self._note_arrival(page, reply)
        if reply.status == 304 and page.state == "kept":
            self._mirror.save(replace(page, checked=time.time(), cause=""))
            return ""
        if reply.status in _GONE:
            return self._leave_out(page, "skipped", reply.status_line)
        return await self._take(page, reply) if reply.status == 200 else self._keep_or_fail(page, reply.status_line)

    async def _work(self, due: Due, discovery: asyncio.Task[None]) -> None:
        while True:
            is_full = limit_reached(self._mirror, self._settings, len(self._in_flight))
            page = next((page for page in due(not is_full, CONNECTIONS) if page.key not in self._in_flight), None)
            if page:
                self._in_flight.add(page.key)
                await self.visit(page)
                self._in_flight.discard(page.key)
                self._has_news.set()
            elif self._in_flight or not discovery.done():
                self._has_news.clear()
                await self._has_news.wait()
            else:
                return

    async def _take(self, asked: SitePage, reply: Response) -> str:
        url = httpx2.URL(reply.url).copy_with(fragment=None)
        page = replace(asked, key=page_key(url), url=str(url))
        if page.key != asked.key:
            self._leave_out(asked, "alias", f"it has moved to {url}")
        if (content_type := reply.headers.get("content-type", "")).lower().startswith(_NOT_TEXT):
            return self._leave_out(page, "skipped", "not a page or a document")
        digest = hashlib.sha256(reply.content).hexdigest()[:32]
        found = await asyncio.to_thread(page_links, reply)
        base = self._scope.resolve(found.base, url) or url
        if self._twin_of(page, digest) is None:  # a copy's links would only lead to more copies
            await self._add([*found.links, (found.onward, ""), (found.canonical, "")], base, page.depth + 1)
        if found.onward:
            return self._redirected(page, found.onward, base)
        # Only a query is taken for a variant: sites also name their newest edition, or by mistake their front page.
        canonical = self._scope.resolve(found.canonical, base) if found.canonical and url.query else None
        if canonical and canonical.path == url.path and page_key(canonical) != page.key:
            return self._leave_out(page, "alias", f"its address is {canonical}")
        if not found.may_index:
            return self._leave_out(page, "skipped", "it asks not to be indexed")
        if twin := self._twin_of(page, digest):
            # A page that turns into another's copy has met a login page or a notice, and its own text is kept.
            return self._leave_out(
                page, "kept" if asked.state == "kept" and page.key == asked.key else "skipped", _COPY + twin.url
            )
        etag, modified = reply.headers.get("etag"), reply.headers.get("last-modified")
        kept = replace(page, state="kept", cause="", checked=time.time(), etag=etag, modified=modified)
        self._mirror.save(replace(kept, digest=digest, size=len(reply.content)), (reply.content, content_type or None))
        return ""

    def _twin_of(self, page: SitePage, digest: str) -> SitePage | None:
        twin = self._mirror.with_digest(digest)
        return twin if twin and twin.key != page.key else None

    def _redirected(self, page: SitePage, location: str, base: httpx2.URL) -> str:
        if (target := self._scope.resolve(location, base)) and self._scope.holds(target):
            return self._leave_out(page, "alias", f"it has moved to {target}")
        with suppress(httpx2.InvalidURL, ValueError):
            location = str(base.join(location).copy_with(query=None, fragment=None, userinfo=b""))
        return self._leave_out(page, "skipped", f"it redirects out of the site's path: {location[:300]}")

    def _turned_away(self, page: SitePage, reply: Response) -> str:
        """A page that is held stays so behind a wall, which may be passing."""
        if reply.location and (page.state != "kept" or reply.status in (301, 308)):
            cause = self._redirected(page, reply.location, httpx2.URL(reply.url))
        else:
            cause = self._keep_or_fail(page, f"the site refuses it ({reply.status_line})")
        self._count_refusal(reply.status_line)
        return cause

    def _note_arrival(self, page: SitePage, reply: Response) -> None:
        """Redirects that keep ending on one page of the site are a wall too."""
        path = httpx2.URL(reply.url).path
        if path == self._last_arrival != httpx2.URL(page.url).path:
            self._count_refusal(f"each was sent to {path[:200]}")
        else:
            self._refusals, self._last_arrival = 0, path

    def _count_refusal(self, how: str) -> None:
        self._refusals += 1
        if self._refusals >= _WALL:
            raise HaltedError(f"it turned away {_WALL} requests in a row ({how})")

    def _failed(self, page: SitePage, cause: str, is_first: bool) -> str:
        self._failures += 1
        if is_first or self._failures >= self._settings.failures_before_rest:
            if not is_first:
                self._keep_or_fail(page, cause)
            raise HaltedError(cause)
        return self._keep_or_fail(page, cause)

    def _keep_or_fail(self, page: SitePage, cause: str) -> str:
        return self._leave_out(page, "kept" if page.state == "kept" else "failed", cause)

    def _leave_out(self, page: SitePage, state: State, cause: str) -> str:
        self._mirror.save(replace(page, state=state, cause=cause, checked=time.time()))
        if page.state == "kept" != state:  # as when it was renamed, and its new address was found first
            self._mirror.requeue(_COPY + page.url)
        return cause

    async def _discover(self) -> None:
        """Most sites have only some of these files, so one that is missing is no fault."""
        root = self._scope.root
        if not self._scope.is_one_file:
            with suppress(NetError):
                named = await self._http.sitemaps(str(root))
                await self._read_sitemaps([*named, "sitemap.xml", *([] if named else ["/sitemap.xml"])])
            for address in dict.fromkeys((root.join("llms.txt"), root.join("/llms.txt"))):
                if (reply := await self._optional(address)) and not signals.is_html(reply):
                    await self._add(await asyncio.to_thread(markdown_links, reply.text), httpx2.URL(reply.url), 1)
        self._mirror.set_fact("discovered", time.time())

    async def _read_sitemaps(self, links: Iterable[str]) -> None:
        root = self._scope.root
        pending, seen = deque((link, root) for link in links), set[httpx2.URL]()
        while pending:
            address = self._scope.resolve(*pending.popleft())
            if address is None or address in seen:
                continue
            if len(seen) == MAX_SITEMAPS:
                self._note_limits([f"sitemaps after the first {MAX_SITEMAPS}"])
                return
            seen.add(address)
            if reply := await self._optional(address):
                sitemap = await asyncio.to_thread(read_sitemap, reply.content)
                if sitemap.is_cut:
                    self._note_limits([f"what a sitemap lists beyond 50 MB or {MAX_SITEMAP_ADDRESSES:,} addresses"])
                await self._add([(page, "") for page in sitemap.pages], address, 1)
                # Those that lie in the site's path come first: a host may have thousands of others.
                nested = sorted(sitemap.sitemaps, key=lambda link: root.path not in link)[: MAX_SITEMAPS + 1]
                pending.extend((link, address) for link in nested)

    async def _optional(self, address: httpx2.URL) -> Response | None:
        try:
            reply = await self._fetch(str(address), self._scope.same_host)
        except TooLarge as error:
            self._note_limits([f"what {address} lists ({error})"])
            return None
        except NetError:
            return None
        return reply if reply.status == 200 else None

    async def _fetch(
        self, url: str, within: Callable[[httpx2.URL], bool], headers: dict[str, str] | None = None
    ) -> Response:
        return await self._http.fetch(url, Budget(self._settings.url_seconds), headers=headers, within=within)

    async def _add(self, links: list[tuple[str, str]], base: httpx2.URL, depth: int) -> None:
        async with self._adding:
            self._note_limits(await asyncio.to_thread(self._frontier.add, links, base, depth))
        self._has_news.set()

    def _note_limits(self, limits: list[str]) -> None:
        if limits:
            self._mirror.set_fact("limits", list(dict.fromkeys([*self._mirror.fact("limits", []), *limits])))


def limit_reached(mirror: Mirror, settings: Settings, under_way: int = 0) -> str:
    """The setting that keeps further pages from being fetched, if one does."""
    totals = mirror.totals()
    if totals.tried + under_way >= settings.site_pages:
        return f"`site_pages` ({settings.site_pages:,})"
    return (
        f"`site_megabytes` ({settings.site_megabytes:g})" if totals.size >= settings.site_megabytes * MEGABYTE else ""
    )
