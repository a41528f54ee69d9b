"""Every request goes through here: `call` for services that the user named, `fetch` for strangers' pages."""

import asyncio
import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from typing import Any, Literal

import httpx2

from siftwell.net import guard, robots
from siftwell.net.budget import Budget
from siftwell.net.failures import Disallowed, NetError, Refused, Resting, TimedOut, TooManyRedirects, Unreachable
from siftwell.net.limits import NO_LIMIT, CircuitBreaker, Rate, RateLimiter
from siftwell.net.wire import Response, Wire, server_of
from siftwell.settings.cache import MEGABYTE
from siftwell.settings.net import NetSettings
from siftwell.store.cache import Cache
from siftwell.store.database import Store

_BUSY = (429, 503, 529)
_STUB_BYTES = 10_000
_ACCEPT_PAGES = "text/html,application/xhtml+xml,application/pdf;q=0.9,*/*;q=0.8"


@dataclass(frozen=True, slots=True)
class _Terms:
    """How one request is made."""

    budget: Budget
    max_bytes: int
    guarded: bool = False
    allow_private: bool = False
    retries: int = 0
    crawl_delay: float = 0.0
    truncate: bool = False
    limited: bool = True  # by the host's rate limiter and circuit breaker
    on_chunk: Callable[[bytes], None] | None = None


class HttpClient:
    """Belongs to one event loop. Every failure is a NetError."""

    def __init__(self, settings: NetSettings, store: Store, resolver: guard.Resolver = guard.resolve) -> None:
        self.user_agent = f"{robots.AGENT}/{version('siftwell')} ({settings.contact or 'a personal research tool'})"
        self.cache_scope = "private" if settings.allow_private else "public"
        self._settings = settings
        self._resolver = resolver
        self._rate = Rate(1, 1 / settings.requests_per_second)
        self._max_bytes = int(settings.page_megabytes * MEGABYTE)
        self._wire = Wire(settings)
        self._robots = robots.Robots(self._download_robots, Cache(store, settings), self.cache_scope)
        self._limiters: dict[str, RateLimiter] = {}
        self._breakers: dict[str, CircuitBreaker[str]] = {}

    async def aclose(self) -> None:
        await self._robots.aclose()
        await self._wire.aclose()

    async def call(
        self,
        method: str,
        url: str,
        *,
        params: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        json: Any = None,
        data: Mapping[str, Any] | None = None,
        content: bytes | None = None,
        seconds: float | Budget | None = None,
        interval: Literal[0] | None = None,
        retries: int = 0,
        max_bytes: int | None = None,
        on_chunk: Callable[[bytes], None] | None = None,
    ) -> Response:
        """Ask an API: no address guard, robots.txt, cache or redirects, and a reply of any status is returned.

        `interval=0` passes by the host's rate limiter and circuit breaker: for the user's own server, or a caller with
        its own. `retries` are made only when a busy host's Retry-After fits in `seconds`. `on_chunk` is given the body
        of a successful reply as it arrives.
        """
        address = guard.web_url(url)
        address = address.copy_merge_params(params) if params else address
        request = self._request(method, address, headers, json=json, data=data, content=content)
        if address.userinfo and "authorization" not in request.headers:
            request = next(httpx2.BasicAuth(address.username, address.password).auth_flow(request))
        seconds = self._settings.url_seconds if seconds is None else seconds
        budget = seconds if isinstance(seconds, Budget) else Budget(seconds)
        terms = _Terms(budget, max_bytes or self._max_bytes, retries=retries, limited=interval is None)
        return await self._send(request, replace(terms, on_chunk=on_chunk))

    async def fetch(
        self,
        url: str,
        budget: Budget,
        *,
        method: str = "GET",
        headers: Mapping[str, str] | None = None,
        content: bytes | None = None,
        cookies: httpx2.Cookies | None = None,
        public_only: bool = False,
        within: Callable[[httpx2.URL], bool] | None = None,
    ) -> Response:
        """Get a stranger's page. It and each redirect pass the address guard and robots.txt.

        A redirect to an address that is not `within` is not followed, but returned.
        """
        allow_private = self._settings.allow_private and not public_only
        terms = _Terms(budget, self._max_bytes, guarded=True, allow_private=allow_private, retries=2)
        headers = {"accept": _ACCEPT_PAGES, **(headers or {})}
        request = self._request(method, guard.web_url(url), headers, content=content)
        return await self._follow(request, terms, cookies, obey_robots=True, within=within)

    async def sitemaps(self, url: str) -> list[str]:
        """Those that the host's robots.txt names."""
        return (await self._robots.rules(guard.web_url(url))).sitemaps

    async def redirect_target(self, url: str, budget: Budget) -> str:
        """Where a stranger's address leads, without going there."""
        terms = _Terms(budget, _STUB_BYTES, guarded=True, allow_private=self._settings.allow_private, truncate=True)
        address = guard.web_url(url)
        terms = replace(terms, crawl_delay=await self._permission(address, terms))
        reply = await self._send(self._request("GET", address, None), terms)
        if not reply.location:
            raise NetError(f"it does not redirect ({reply.status_line})")
        return str(guard.web_url(reply.location, address))

    def pause(self, url: str, seconds: float) -> None:
        """Leave a host alone for a while, as an API may ask in the body of a reply."""
        self._limiter(guard.web_url(url)).pause(seconds)

    def reset_breakers(self, url: str | None = None) -> None:
        """Try this host, or all that failed, again at once. A pause that one has asked for still holds."""
        for breaker in [self._breaker(guard.web_url(url))] if url else self._breakers.values():
            breaker.reset()

    def proxy_for(self, url: str) -> str | None:
        """For a library that makes its own connections."""
        return self._proxy(guard.web_url(url), guarded=False)

    def transport_for(self, url: str) -> httpx2.AsyncBaseTransport:
        """For a library that takes one. It goes through the proxy, and is closed with this client."""
        return self._wire.transport(self.proxy_for(url), pinned=False)

    async def is_private(self, url: str) -> bool:
        """Whether the host is off the public web, by its spelling or by any address that it resolves to."""
        host = guard.host_of(guard.web_url(url))
        return guard.is_private_host(host) or not all(map(guard.is_public, await self._resolve(host)))

    def _request(self, method: str, url: httpx2.URL, headers: Mapping[str, str] | None, **body: Any) -> httpx2.Request:
        try:
            merged = httpx2.Headers({"user-agent": self.user_agent, "accept": "*/*", "accept-encoding": "gzip"})
            merged.update(headers)
            return httpx2.Request(method, url, headers=merged, **body)
        except UnicodeError:
            raise NetError("a header or the body holds characters that cannot be sent") from None

    async def _download_robots(self, url: httpx2.URL) -> Response:
        terms = _Terms(
            Budget(self._settings.url_seconds / 2),
            robots.MAX_BYTES,
            guarded=True,
            allow_private=self._settings.allow_private,
            retries=1,
            truncate=True,
        )
        return await self._follow(self._request("GET", url, None), terms, None, obey_robots=False)

    async def _follow(
        self,
        request: httpx2.Request,
        terms: _Terms,
        cookies: httpx2.Cookies | None,
        obey_robots: bool,
        within: Callable[[httpx2.URL], bool] | None = None,
    ) -> Response:
        # Some sites redirect until a cookie comes back. The jar lasts for this one page.
        cookies = httpx2.Cookies() if cookies is None else cookies
        limit = self._settings.max_redirects if obey_robots else max(5, self._settings.max_redirects)
        visits: set[tuple[str, str, str]] = set()
        for hop in range(limit + 1):
            cookies.set_cookie_header(request)
            visit = request.method, str(request.url), request.headers.get("cookie", "")
            if visit in visits:
                raise TooManyRedirects("redirects in a loop")
            visits.add(visit)
            try:
                if obey_robots:
                    terms = replace(terms, crawl_delay=await self._permission(request.url, terms))
                reply = await self._send(request, terms)
            except Refused as error:
                raise type(error)(f"after a redirect: {error}") if hop else error from None
            sendable = [("set-cookie", value) for value in reply.headers.get_list("set-cookie") if value.isascii()]
            cookies.extract_cookies(httpx2.Response(reply.status, headers=sendable, request=request))
            if not reply.location:
                return reply
            request = self._redirected(request, reply.status, reply.location)
            if within and not within(request.url):
                return reply
        raise TooManyRedirects(f"more than {limit} redirects")

    def _redirected(self, request: httpx2.Request, status: int, location: str) -> httpx2.Request:
        try:
            target = guard.web_url(location, request.url)
        except Refused as error:
            raise Refused(f"after a redirect: {error}") from None
        headers = {name: request.headers[name] for name in ("accept", "content-type") if name in request.headers}
        if status in (307, 308):
            return self._request(request.method, target, headers, content=request.content)
        return self._request("GET", target, {"accept": headers["accept"]})

    async def _permission(self, url: httpx2.URL, terms: _Terms) -> float:
        """The crawl delay, if the page may be fetched."""
        async with terms.budget.limit(f"timed out: the name {url.host} was not resolved in time"):
            await self._checked_addresses(url, terms.allow_private)
        async with terms.budget.limit(f"not fetched, as the robots.txt of {server_of(url)} did not come in time"):
            rules = await self._robots.rules(url)
        if not rules.allow(str(url)):
            raise Disallowed(f"disallowed by the robots.txt of {server_of(url)}")
        return rules.crawl_delay

    async def _send(self, request: httpx2.Request, terms: _Terms) -> Response:
        if terms.limited:
            limiter, breaker = self._limiter(request.url), self._breaker(request.url)
        else:
            limiter, breaker = RateLimiter(request.url.host, NO_LIMIT), self._new_breaker()
        for _ in range(terms.retries + 1):
            await limiter.acquire(terms.budget, partial(_check, breaker, request.url), terms.crawl_delay)
            reply = await self._exchange(request, terms, limiter, breaker)
            wait = reply.retry_after if reply.status in _BUSY else None
            if wait is not None:
                limiter.pause(wait)
            if wait is None or max(wait, limiter.rate.seconds, terms.crawl_delay) >= terms.budget.left:
                break
        if reply.status >= 500 or reply.status == 429:
            breaker.failed(reply.status_line)
        else:
            breaker.succeeded()
        return reply

    async def _exchange(
        self, request: httpx2.Request, terms: _Terms, limiter: RateLimiter, breaker: CircuitBreaker[str]
    ) -> Response:
        started = time.monotonic()
        proxy = self._proxy(request.url, terms.guarded)
        try:
            async with asyncio.timeout(terms.budget.left):
                addresses = await self._checked_addresses(request.url, terms.allow_private) if terms.guarded else []
                return await self._wire.exchange(
                    request,
                    proxy=proxy,
                    addresses=() if proxy else addresses,
                    max_bytes=terms.max_bytes,
                    truncate=terms.truncate,
                    on_sent=limiter.sent,
                    on_chunk=terms.on_chunk,
                )
        except TimeoutError:
            waited = time.monotonic() - started
            if waited > self._settings.url_seconds / 6:  # a shorter wait says more about our haste than the host
                breaker.failed("timed out")
            raise TimedOut(f"timed out: no complete reply from {server_of(request.url)} in {waited:.1f} s") from None
        except Unreachable as error:
            breaker.failed(str(error))
            raise

    async def _checked_addresses(self, url: httpx2.URL, allowed: bool) -> list[guard.Address]:
        host = guard.host_of(url)
        refusal = Refused(f"{host} is a private or local address; --allow-private would let it be read")
        if not allowed and guard.is_private_host(host):
            raise refusal
        addresses = await self._resolve(host)
        if not allowed and not all(map(guard.is_public, addresses)):
            raise refusal
        if not addresses and not self._wire.proxy_for(url):  # behind a proxy, only the proxy may know the name
            raise Unreachable(f"the name {host} was not found; is the network up?")
        # A few of each family, IPv4 first: a broken IPv6 route is the commoner fault.
        return [
            address for kind in (4, 6) for address in [address for address in addresses if address.version == kind][:2]
        ]

    async def _resolve(self, host: str) -> list[guard.Address]:
        literal = guard.literal_address(host)
        return [literal] if literal else await self._resolver(host)

    def _proxy(self, url: httpx2.URL, guarded: bool) -> str | None:
        """A service on this machine, such as a model server, is out of a proxy's reach."""
        return None if not guarded and guard.is_loopback_host(guard.host_of(url)) else self._wire.proxy_for(url)

    def _limiter(self, url: httpx2.URL) -> RateLimiter:
        host = guard.host_of(url).rstrip(".")
        return self._limiters.setdefault(host, RateLimiter(host, self._rate))

    def _breaker(self, url: httpx2.URL) -> CircuitBreaker[str]:
        return self._breakers.setdefault(server_of(url), self._new_breaker())

    def _new_breaker(self) -> CircuitBreaker[str]:
        return CircuitBreaker(self._settings.failures_before_rest, self._settings.rest_seconds)


def _check(breaker: CircuitBreaker[str], url: httpx2.URL) -> None:
    if seconds := math.ceil(breaker.open_for):
        failures = f"{breaker.failures} failures in a row (the last: {breaker.cause})"
        raise Resting(f"{server_of(url)} is rested for {seconds} s after {failures}")
