"""One page in the browser. Each request that it makes is answered by HttpClient, or not at all."""

import asyncio
import html
import time
from contextlib import suppress

import httpx2
from playwright.async_api import Browser, BrowserContext, Page, Request, Route
from playwright.async_api import Error as PlaywrightError

from siftwell.errors import ReadError
from siftwell.net.budget import Budget
from siftwell.net.client import HttpClient
from siftwell.net.failures import NetError, Refused, TooLarge
from siftwell.net.wire import Response
from siftwell.reading.signals import is_html
from siftwell.settings.cache import MEGABYTE
from siftwell.settings.reading import ReadingSettings

_CAN_BRING_TEXT = ("document", "script", "xhr", "fetch")
_METHODS = ("GET", "HEAD", "POST", "OPTIONS")
_NOT_PASSED_ON = {
    *("host", "connection", "cookie", "user-agent", "accept-encoding"),
    *("content-length", "content-encoding", "transfer-encoding", "set-cookie"),
}

_UTF8_HTML = "text/html; charset=utf-8"

_POLL_SECONDS = 0.1
_SETTLED_SECONDS = 0.4  # without a request or a change of text: worth a look
_BUSY_SECONDS = 4.0  # a page that never settles gets a look this often
_FINISHED_SECONDS = 3.0  # without a request or a change of text: nothing more is coming

_TEXT_LENGTH = "document.body ? document.body.textContent.length : 0"
_MARKUP = """limit => {
    const copy = document.documentElement.cloneNode(true);
    copy.querySelectorAll("noscript").forEach(element => element.remove());
    return copy.outerHTML.slice(0, limit + 1);
}"""


class Tab:
    def __init__(
        self, settings: ReadingSettings, http: HttpClient, page: Response, cookies: httpx2.Cookies, budget: Budget
    ) -> None:
        self.refusals: list[str] = []  # why requests of the page went unanswered
        self._http = http
        self._budget = budget
        self._url = page.url
        self._fetched: Response | None = page  # the answer to the next navigation
        self._requests_left = settings.browser_requests
        self._max_bytes = self._bytes_left = int(settings.page_megabytes * MEGABYTE)
        self._cookies = cookies
        self._public_only = True
        self._pending: set[asyncio.Task[Response]] = set()
        self._active_at = time.monotonic()
        self._length = self._length_shown = -1
        self._lost: Exception | None = None  # why the page that a script went on to could not be had
        self._file: Response | None = None  # what a script went on to, if that is not a page: a PDF, say
        self._opening: asyncio.Task[BrowserContext] | None = None
        self._page: Page

    async def load(self, browser: Browser) -> None:
        async with self._budget.limit("timed out while opening the page"):
            # Even with --allow-private, a public page's scripts must not reach into the user's network.
            self._public_only = not await self._http.is_private(self._url)
            self._opening = asyncio.create_task(
                browser.new_context(user_agent=self._http.user_agent, service_workers="block", accept_downloads=False)
            )
            context = await asyncio.shield(self._opening)
            self._page = await context.new_page()
            await context.route("**/*", self._answer)
            await self._page.goto(self._url, wait_until="commit", timeout=0)

    async def aclose(self) -> None:
        self._requests_left = 0
        for task in self._pending:
            task.cancel()
        if self._opening:
            with suppress(PlaywrightError):
                await (await self._opening).close()

    async def next_look(self) -> Response | None:
        """The page as it stands once its text has changed and settled, or None if it will change no more."""
        started = time.monotonic()
        async with self._budget.limit("timed out: the page's scripts did not finish"):
            while True:
                await asyncio.sleep(_POLL_SECONDS)
                if self._lost:
                    raise self._lost
                if self._file:
                    file, self._file = self._file, None
                    return file
                try:
                    quiet = await self._quiet_seconds()
                    due = quiet > _SETTLED_SECONDS or time.monotonic() - started > _BUSY_SECONDS
                    if due and self._length != self._length_shown:
                        return await self._look()
                except PlaywrightError as error:
                    if "navigat" not in error.message:  # a script is moving on to another page
                        raise
                else:
                    if quiet > _FINISHED_SECONDS:
                        return None

    async def _quiet_seconds(self) -> float:
        length = await self._page.evaluate(_TEXT_LENGTH)
        if length != self._length or self._pending:
            self._length, self._active_at = length, time.monotonic()
        return time.monotonic() - self._active_at

    async def _look(self) -> Response:
        markup = str(await self._page.evaluate(_MARKUP, self._max_bytes)).encode("utf-8", "replace")
        if len(markup) > self._max_bytes:
            raise ReadError(f"the page grew past the limit of {self._max_bytes / MEGABYTE:g} MB")
        self._length_shown = self._length
        return Response(self._url, 200, httpx2.Headers({"content-type": _UTF8_HTML}), b"<!doctype html>" + markup)

    async def _answer(self, route: Route) -> None:
        request = route.request
        with suppress(PlaywrightError):  # the page may be gone by the time that the answer is ready
            navigates = request.is_navigation_request()
            if request.resource_type == "stylesheet":  # some applications stop if one fails to load
                await route.fulfill(body="", content_type="text/css")
            elif request.resource_type not in _CAN_BRING_TEXT or (navigates and request.frame != self._page.main_frame):
                await route.abort()
            elif navigates:
                await self._navigate(route)
            else:
                try:
                    await _fulfil(route, await self._fetch(request))
                except NetError as error:
                    self.refusals.append(str(error))
                    await route.abort()

    async def _navigate(self, route: Route) -> None:
        reply, self._fetched = self._fetched, None
        if reply is None:
            try:
                reply = await self._fetch(route.request)
                if not reply.ok:
                    raise NetError(reply.status_line)
            except NetError as error:
                self._lost = type(error)(f"a script led to another page: {error}")
                return await route.abort("aborted")
            if not is_html(reply):
                self._file = reply
                return await route.abort("aborted")
            if reply.url != str(httpx2.URL(route.request.url)):
                # Chromium would follow a real redirect by itself, and it has no network.
                self._fetched = reply
                onward = f'<meta http-equiv="refresh" content="0;url={html.escape(reply.url)}">'
                return await route.fulfill(body=onward, content_type="text/html")
        self._url, self._active_at = reply.url, time.monotonic()
        return await _fulfil(route, reply)

    async def _fetch(self, request: Request) -> Response:
        if request.method not in _METHODS:
            raise Refused(f"a page may not send {request.method} requests")
        if self._requests_left <= 0 or self._bytes_left <= 0:
            raise TooLarge("the page asks for more than `browser_requests` and `page_megabytes` allow")
        self._requests_left -= 1
        task = asyncio.create_task(
            self._http.fetch(
                request.url,
                Budget(self._budget.left, at_most=self._budget.left),
                method=request.method,
                headers={name: value for name, value in request.headers.items() if name not in _NOT_PASSED_ON},
                content=request.post_data_buffer,
                cookies=self._cookies,
                public_only=self._public_only,
            )
        )
        self._pending.add(task)
        await asyncio.wait([task])
        self._pending.discard(task)
        self._active_at = time.monotonic()
        if task.cancelled():
            raise NetError("the page was closed")
        self._bytes_left -= len(task.result().content)
        return task.result()


async def _fulfil(route: Route, reply: Response) -> None:
    headers = {name: value for name, value in reply.headers.items() if name not in _NOT_PASSED_ON and value.isascii()}
    if route.request.is_navigation_request():  # it is known to be a page to show, whatever the server called it
        headers.pop("content-disposition", None)
        headers["content-type"] = "text/html;" + headers.get("content-type", "").partition(";")[2]
    await route.fulfill(status=reply.status, headers=headers, body=reply.content)
