"""One Chromium for a run, started when a page first needs it."""

import asyncio
import os
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import httpx2

from siftwell.errors import ReadError
from siftwell.net.budget import Budget
from siftwell.net.client import HttpClient
from siftwell.net.wire import Response
from siftwell.settings.reading import ReadingSettings

if TYPE_CHECKING:
    from playwright.async_api import Browser as Chromium
    from playwright.async_api import Playwright

    from siftwell.reading.tab import Tab

_PROGRAMS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
)
# Chromium gets no network of its own: no name or address resolves, and all that it might still try goes to a proxy
# that does not exist. What a page needs is fetched for it by HttpClient.
_OFFLINE = (
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--proxy-server=http://offline.invalid",
    "--proxy-bypass-list=<-loopback>",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-background-networking",
    "--disable-quic",
)
_MODEST = ("--js-flags=--max-old-space-size=512", "--disable-gpu", "--blink-settings=imagesEnabled=false")
_CLOSING_SECONDS = 5


def find_browser(settings: ReadingSettings) -> str:
    """The program's path. Raises ReadError with the next step if there is no browser to use."""
    if settings.browser == "off":
        raise ReadError("the `browser` setting is off")
    if not find_spec("playwright"):
        raise ReadError("Playwright is not installed (pip install 'siftwell[browser]')")
    if settings.browser != "auto":
        if named := shutil.which(str(Path(settings.browser).expanduser())):  # before 3.12, Windows takes no Path
            return named
        raise ReadError(f"the `browser` setting names {settings.browser}, which is not a program")
    if found := next(filter(None, map(shutil.which, _PROGRAMS)), None):
        return found
    raise ReadError("no Chromium or Chrome is on PATH (install one, or name it in the `browser` setting)")


class Browser:
    def __init__(self, settings: ReadingSettings, http: HttpClient) -> None:
        self._settings = settings
        self._http = http
        self._slots = asyncio.Semaphore(settings.browser_pages)
        self._playwright: Playwright | None = None
        self._launch: asyncio.Task[Chromium | str] | None = None
        self._closing: set[asyncio.Task[None]] = set()

    async def aclose(self) -> None:
        if self._launch:
            await asyncio.wait([self._launch, *self._closing], timeout=_CLOSING_SECONDS)
            self._launch.cancel()
        if self._playwright:
            await self._playwright.stop()  # which ends the browser too

    @asynccontextmanager
    async def open(self, page: Response, cookies: httpx2.Cookies, budget: Budget) -> AsyncIterator["Tab"]:
        """Run a page that has been fetched, with the cookies that came with it and storage of its own."""
        try:
            program = find_browser(self._settings)
        except ReadError as error:
            raise ReadError(f"needed for this page, but {error}") from None
        from playwright.async_api import Error as PlaywrightError

        from siftwell.reading.tab import Tab

        async with budget.queue(self._slots, "the browser"):
            async with budget.limit("timed out while starting"):
                chromium = await self._running(program)
            tab = Tab(self._settings, self._http, page, cookies, budget)
            try:
                await tab.load(chromium)
                yield tab
            except PlaywrightError as error:
                raise ReadError(f"failed on the page: {error.message.splitlines()[0][:200]}") from None
            finally:
                # Closing a page that is stuck can be slow, and the reader need not wait for it.
                closing = asyncio.create_task(tab.aclose())
                self._closing.add(closing)
                closing.add_done_callback(self._closing.discard)

    async def _running(self, program: str) -> "Chromium":
        if self._launch is None or self._has_crashed():
            self._launch = asyncio.create_task(self._start(program))
        outcome = await asyncio.shield(self._launch)
        if isinstance(outcome, str):
            raise ReadError(f"needed for this page, but {outcome}")
        return outcome

    def _has_crashed(self) -> bool:
        outcome = self._launch.result() if self._launch and self._launch.done() else ""
        return not isinstance(outcome, str) and not outcome.is_connected()

    async def _start(self, program: str) -> "Chromium | str":
        """The browser, or why it will not start."""
        from playwright.async_api import Error as PlaywrightError
        from playwright.async_api import async_playwright

        is_root = hasattr(os, "geteuid") and os.geteuid() == 0
        try:
            self._playwright = self._playwright or await async_playwright().start()
            return await self._playwright.chromium.launch(
                executable_path=program,
                args=[*_OFFLINE, *_MODEST],
                chromium_sandbox=self._settings.browser_sandbox and not is_root,
                handle_sigint=False,
            )
        except (PlaywrightError, OSError) as error:
            if "sandboxing failed" in str(error).lower() or "no usable sandbox" in str(error).lower():
                return f"{program} has no usable sandbox here (`browser_sandbox = false` runs it without one)"
            return f"{program} did not start: {str(error).splitlines()[0][:200]}"
