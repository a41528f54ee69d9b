"""The ways to read one URL, in order: its site's API or plain HTTP, a browser that runs its scripts, the archive."""

from dataclasses import dataclass, field, replace

import httpx2

from siftwell.errors import ReadError
from siftwell.extraction.confidence import LOW_CONFIDENCE, needs_scripts
from siftwell.extraction.works import with_work
from siftwell.net.budget import Budget
from siftwell.net.client import HttpClient
from siftwell.net.failures import NetError, Refused, TooLarge
from siftwell.net.guard import web_url
from siftwell.net.wire import Response
from siftwell.reading import signals
from siftwell.reading.archive import Archive
from siftwell.reading.browser import Browser
from siftwell.reading.pages import Parser
from siftwell.reading.site_apis import SiteApi
from siftwell.records.documents import Document
from siftwell.settings.reading import ReadingSettings

STEP_SHARE = 2 / 3
"""Of the time left, for a step with others after it: a host that hangs must not use up their time too."""

_MAX_REFRESHES = 2
_CONTACT_ADVICE = "; the site wants to know who is asking, so set `contact` to your e-mail address"


@dataclass(slots=True)
class Attempt:
    """How far the reading of one URL got."""

    url: str  # the address to cite
    document: Document | None = None  # the most trusted so far
    raw: bytes = b""
    causes: list[str] = field(default_factory=list)
    cookies: httpx2.Cookies = field(default_factory=httpx2.Cookies)
    refused: bool = False  # by robots.txt or the address guard
    archive: Archive | None = None  # if it may be asked

    def step(self, budget: Budget) -> Budget:
        return budget.share(STEP_SHARE) if self.archive else budget

    @property
    def succeeded(self) -> bool:
        return self.document is not None and self.document.confidence >= LOW_CONFIDENCE

    def offer(self, document: Document, raw: bytes) -> None:
        if self.document is None or document.confidence > self.document.confidence:
            self.document, self.raw = replace(document, doc_id=self.url, url=self.url), raw


class FallbackChain:
    def __init__(self, settings: ReadingSettings, http: HttpClient, parser: Parser) -> None:
        self._http = http
        self._parser = parser
        self._archives_unlisted = settings.archive_unlisted
        self._anonymous = not settings.contact
        self._browser = Browser(settings, http)
        self._archive = None if settings.archive == "off" else Archive(settings, http)

    async def aclose(self) -> None:
        await self._browser.aclose()

    async def read(self, url: str, budget: Budget, api: SiteApi | None, published: bool) -> Attempt:
        may_be_told = published or (self._archives_unlisted and "?" not in url)  # a query may hold a secret
        attempt = Attempt(url, archive=self._archive if may_be_told else None)
        try:
            if not (api and await self._from_api(api, attempt, budget)):
                await self._from_site(attempt, budget)
        except (NetError, ReadError) as error:
            attempt.causes.append(str(error))
            attempt.refused = isinstance(error, Refused)
            if isinstance(error, Refused | TooLarge | _Unreadable):
                return attempt
        if attempt.archive and not attempt.succeeded:
            try:
                await self._from_archive(attempt.archive, attempt, budget)
            except (NetError, ReadError) as error:
                attempt.causes.append(f"archive: {error}")
        return attempt

    async def _from_api(self, api: SiteApi, attempt: Attempt, budget: Budget) -> bool:
        page = await api.page(attempt.url, attempt.step(budget))
        if page is None:
            return False
        document = await self._parser.parse(page.markup, attempt.url, "text/html", budget)
        if not document.text.strip():
            raise _Unreadable("the page has no text")
        # What an API hands over is the text itself, however short: never a wall or a notice.
        sure = replace(document, title=page.title, date=page.date, confidence=1.0, notes=())
        attempt.offer(with_work(sure, page.work), page.markup)
        return True

    async def _from_site(self, attempt: Attempt, budget: Budget) -> None:
        asked = target = attempt.url
        for _ in range(_MAX_REFRESHES + 1):
            reply = await self._http.fetch(target, attempt.step(budget), cookies=attempt.cookies)
            attempt.url = signals.address_to_cite(asked, reply.url)
            document = await self._document_of(reply, asked, budget)
            onward = signals.refresh_target(reply, document.text)
            if not onward:
                break
            target = str(web_url(onward, web_url(reply.url)))
        else:
            raise ReadError(f"more than {_MAX_REFRESHES} pages in a row only lead on to another")
        attempt.offer(document, reply.content)
        if attempt.succeeded:
            return
        attempt.causes.append(_doubt(document))
        if needs_scripts(document) or (signals.has_scripts(reply) and not document.text.strip()):
            try:
                await self._from_browser(attempt, reply, attempt.step(budget))
            except Refused:
                raise
            except (NetError, ReadError) as error:
                attempt.causes.append(f"browser: {error}")

    async def _document_of(self, reply: Response, asked: str, budget: Budget) -> Document:
        if not reply.ok or reply.status == 206:
            pause = f", asking for a pause of {reply.retry_after:.0f} s" if reply.retry_after else ""
            wants_contact = reply.status in (403, 429) and b"user-agent" in reply.content[:5000].lower()
            raise ReadError(reply.status_line + pause + (_CONTACT_ADVICE if wants_contact and self._anonymous else ""))
        if not reply.content.strip():
            raise ReadError("the reply is empty")
        if signals.is_soft_404(asked, reply.url):
            raise ReadError("the page is gone: it redirects to the site's front page")
        try:
            return await self._parser.parse(reply.content, reply.url, reply.headers.get("content-type"), budget)
        except ReadError as error:
            raise _Unreadable(str(error)) from None

    async def _from_browser(self, attempt: Attempt, reply: Response, budget: Budget) -> None:
        asked, cause = attempt.url, "the page shows no text"
        async with self._browser.open(reply, attempt.cookies, budget) as tab:
            while look := await tab.next_look():
                document = await self._document_of(look, asked, budget)
                attempt.url = signals.address_to_cite(asked, look.url)
                attempt.offer(replace(document, via="browser"), look.content)
                if attempt.succeeded:
                    attempt.causes.clear()  # nothing was lost, and `via` says how it was read
                    return
                cause = cause if needs_scripts(document) else _doubt(document)
            raise ReadError(f"{cause} (a request of its scripts failed: {tab.refusals[0]})" if tab.refusals else cause)

    async def _from_archive(self, archive: Archive, attempt: Attempt, budget: Budget) -> None:
        reply, captured = await archive.copy_of(attempt.url, budget)
        document = await self._parser.parse(reply.content, attempt.url, reply.headers.get("content-type"), budget)
        attempt.offer(replace(document, via="archive", archived_on=captured), reply.content)
        if not attempt.succeeded:
            raise ReadError(_doubt(document))


class _Unreadable(ReadError):
    """The file came, and is of no use: an image, say, or a scan. Its archived copy would be the same."""


def _doubt(document: Document) -> str:
    return document.notes[0] if document.notes else "no main text was found"
