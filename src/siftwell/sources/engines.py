"""Web engines without an API, reached through `ddgs`.

Its engine classes are used one by one. Its front door would hide which engine found what, reorder the hits, and
report a block as no results.
"""

import asyncio
import json
import math
import threading
from concurrent.futures import Future
from http import HTTPStatus
from importlib import import_module
from types import SimpleNamespace
from typing import Any, ClassVar

from siftwell.records.results import Query, Reply
from siftwell.sources.base import Rate, SourceError
from siftwell.sources.queries import country_of, period_letter
from siftwell.sources.web import WebSource, entries, is_challenge, reply_of, unexpected

_ADVICE = "Try later, or choose another source."


class _Unaltered(SimpleNamespace):
    """In place of ddgs's result classes, which percent-decode addresses and so break those with `%26`."""


class _Engine(WebSource):
    engine: ClassVar[tuple[str, str]]  # its module and class in ddgs
    rate = Rate(1, 1)

    async def search(self, query: Query) -> Reply:
        # ddgs blocks. A daemon thread can be left behind at the deadline without holding up the program's exit.
        done: Future[Reply] = Future()
        threading.Thread(target=self._work, args=(query, done), daemon=True).start()
        return await asyncio.wrap_future(done)

    def region(self, query: Query) -> str:
        country = country_of(query)
        return f"{country}-{query.language}" if country else "us-en"

    def form(self, payload: dict[str, str]) -> dict[str, str]:
        return payload

    def overrides(self) -> dict[str, Any]:
        return {"result_type": _Unaltered}

    def _work(self, query: Query, done: "Future[Reply]") -> None:
        if done.set_running_or_notify_cancel():
            try:
                done.set_result(self._search(query))
            except Exception as error:  # noqa: BLE001 - raised again in the task that waits
                done.set_exception(error)

    def _search(self, query: Query) -> Reply:
        from ddgs.exceptions import DDGSException

        pages: list[str] = []
        engine = self._open(pages)
        text = query.text
        safety = "on" if self.settings.safe_search else "off"
        try:
            found = engine.search(text, region=self.region(query), safesearch=safety, timelimit=period_letter(query))
        except (DDGSException, SyntaxError, ValueError):  # lxml's errors are SyntaxErrors
            found = None
        page = pages[-1] if pages else ""
        if found is None or (not found and is_challenge(page.replace(text, ""))):
            raise unexpected(page, "a page of results")
        hits = (
            self.hit(row.get("href") or row.get("url"), row.get("title"), row.get("body"), published=row.get("date"))
            for row in map(vars, found)
        )
        return reply_of((hit for hit in hits if hit.url), query)

    def _open(self, pages: list[str]) -> Any:
        """An engine whose every request goes to this source's address, and has its status looked at."""
        module, name = self.engine
        engine_class = getattr(import_module(f"ddgs.engines.{module}"), name)
        proxy = self.http.proxy_for(self.address or self.endpoint)
        engine = type(name, (engine_class,), self.overrides())(
            proxy=proxy, timeout=math.ceil(self.settings.search_seconds) + 1
        )
        send = engine.http_client.request

        def request(method: str, url: str, **options: Any) -> Any:
            response = self._send(send, method, url, options)
            pages.append(response.text)
            return response

        engine.http_client.request = request
        return engine

    def _send(self, send: Any, method: str, url: str, options: dict[str, Any]) -> Any:
        from ddgs.exceptions import DDGSException, TimeoutException

        if self.address:
            url, extra = self.locate(url.partition(";")[0])
            options = options | {"params": options.get("params", {}) | extra, "follow_redirects": False}
        if "data" in options:
            options = options | {"data": self.form(options["data"])}
        try:
            response = send(method, url, **options)
        except TimeoutException:
            raise SourceError("timed_out", "no reply in time") from None
        except DDGSException:
            raise SourceError("unreachable", "the connection failed. Check the address and the network.") from None
        status = response.status_code
        if status == HTTPStatus.OK:
            return response
        if status == HTTPStatus.TOO_MANY_REQUESTS and not is_challenge(response.text):
            raise SourceError("over_quota", f"HTTP {status}. {_ADVICE}")
        if status >= 500 and not is_challenge(response.text):
            raise SourceError("unreachable", f"HTTP {status}. {_ADVICE}")
        if status in (HTTPStatus.BAD_REQUEST, HTTPStatus.NOT_FOUND):
            raise SourceError("bad_reply", f"HTTP {status}. Check the address.")
        raise SourceError("blocked", f"it took the request for a robot's (HTTP {status}). {_ADVICE}")


class DuckDuckGo(_Engine):
    engine = ("duckduckgo", "Duckduckgo")
    endpoint = "https://html.duckduckgo.com/html/"
    family = "bing"

    def region(self, query: Query) -> str:
        own_spelling = {"ko": "kr-kr", "ja": "jp-jp"}.get(query.language)
        return own_spelling or (super().region(query) if country_of(query) else "wt-wt")

    def form(self, payload: dict[str, str]) -> dict[str, str]:
        return payload | {"kp": "1" if self.settings.safe_search else "-2"}  # ddgs leaves safe search out


class DuckDuckGoNews(DuckDuckGo):
    engine = ("duckduckgo_news", "DuckduckgoNews")
    endpoint = "https://duckduckgo.com/news.js"
    types = ("news",)

    def overrides(self) -> dict[str, Any]:
        def extract_results(engine: Any, page: str) -> list[_Unaltered]:
            return [
                _Unaltered(**story | {"body": story.get("excerpt")}) for story in entries(json.loads(page), "results")
            ]

        return {"extract_results": extract_results}


class Yahoo(_Engine):
    engine = ("yahoo", "Yahoo")
    endpoint = "https://search.yahoo.com/search"
    family = "bing"


class BraveHtml(_Engine):
    engine = ("brave", "Brave")
    endpoint = "https://search.brave.com/search"
    family = "brave"
