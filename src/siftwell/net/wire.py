"""One request and its reply: proxies, the size limit, and plain words for what went wrong."""

import datetime as dt
import json
import ssl
import string
from collections.abc import Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any
from urllib.parse import quote
from urllib.request import getproxies, proxy_bypass

import httpx2
from socksio import SOCKSError

from siftwell.net.failures import NetError, TooLarge, Unreachable
from siftwell.net.guard import Address, host_of
from siftwell.settings.cache import MEGABYTE
from siftwell.settings.net import NetSettings

_CONNECT_SECONDS = 10


@dataclass(frozen=True, slots=True)
class Response:
    url: str = field(repr=False)
    status: int
    headers: httpx2.Headers = field(repr=False)
    content: bytes = field(repr=False)

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def status_line(self) -> str:
        return f"HTTP {self.status} {httpx2.codes.get_reason_phrase(self.status)}".strip()

    @property
    def text(self) -> str:
        """For APIs, which speak UTF-8."""
        return self.content.decode("utf-8-sig", "replace")

    def json_or_none(self) -> Any:
        try:
            return self.json()
        except ValueError:
            return None

    def json(self) -> Any:
        """Raises ValueError if the content is not JSON."""
        try:
            return json.loads(self.text)
        except RecursionError:
            raise ValueError("JSON nested too deeply") from None

    @property
    def location(self) -> str | None:
        """Where a redirect leads, with bytes outside ASCII escaped as they came, as browsers do."""
        targets = [value for name, value in self.headers.raw if name.lower() == b"location"]
        redirects = self.status in (301, 302, 303, 307, 308)
        return quote(targets[0], safe=string.punctuation) if redirects and targets else None

    @property
    def retry_after(self) -> float | None:
        """Seconds, whether the header gives seconds or a date."""
        value = self.headers.get("retry-after", "").strip()
        try:
            if value.replace(".", "", 1).isdecimal():
                return float(value)
            when = parsedate_to_datetime(value)
            return max(
                0.0, when.replace(tzinfo=when.tzinfo or dt.UTC).timestamp() - dt.datetime.now(dt.UTC).timestamp()
            )
        except (ValueError, OverflowError):
            return None


@cache
def _tls() -> ssl.SSLContext:
    return httpx2.create_ssl_context()


def server_of(url: httpx2.URL) -> str:
    return url.netloc.decode("ascii")


class Wire:
    """Uses transports, not `httpx2.AsyncClient`, which logs whole URLs and shares cookies between requests."""

    def __init__(self, settings: NetSettings) -> None:
        self._proxy = settings.proxy.get_secret_value() if settings.proxy else None
        self._environment = getproxies()
        self._transports: dict[tuple[str | None, bool], httpx2.AsyncHTTPTransport] = {}

    async def aclose(self) -> None:
        while self._transports:
            await self._transports.popitem()[1].aclose()

    def proxy_for(self, url: httpx2.URL) -> str | None:
        proxy = self._proxy or self._environment.get(url.scheme) or self._environment.get("all")
        if not proxy or proxy_bypass(server_of(url)):
            return None
        return proxy if "://" in proxy else f"http://{proxy}"

    async def exchange(
        self,
        request: httpx2.Request,
        *,
        proxy: str | None,
        addresses: Sequence[Address],
        max_bytes: int,
        truncate: bool,
        on_sent: Callable[[], None],
        on_chunk: Callable[[bytes], None] | None = None,
    ) -> Response:
        """If `addresses` are given, the connection goes to one of them, and the name is not looked up again."""

        async def trace(event: str, _: object) -> None:
            if event.endswith("send_request_headers.complete"):
                on_sent()

        request.extensions.update(trace=trace, timeout={"connect": _CONNECT_SECONDS / max(1, len(addresses))})
        try:
            async with aclosing(await self._open(request, proxy, addresses)) as response:
                content = await _read(response, max_bytes, truncate, request.method, on_chunk)
        except httpx2.DecodingError:
            raise NetError("the reply is not compressed as it claims to be") from None
        except httpx2.LocalProtocolError:  # its message would quote the header
            raise NetError("a header, such as a key, holds characters that HTTP does not allow") from None
        except (httpx2.TransportError, SOCKSError, OSError) as error:
            raise Unreachable(cause_of(error, server_of(request.url), proxied=bool(proxy))) from None
        return Response(str(request.url), response.status_code, response.headers, content)

    async def _open(self, request: httpx2.Request, proxy: str | None, addresses: Sequence[Address]) -> httpx2.Response:
        transport = self.transport(proxy, pinned=bool(addresses))
        if not addresses:
            return await transport.handle_async_request(request)
        pinned = httpx2.Request(
            request.method,
            request.url.copy_with(host=str(addresses[0])),
            headers=request.headers,
            content=request.content,
            extensions={**request.extensions, "sni_hostname": host_of(request.url)},
        )
        try:
            return await transport.handle_async_request(pinned)
        except (httpx2.ConnectError, httpx2.ConnectTimeout):
            if len(addresses) == 1:
                raise
            return await self._open(request, proxy, addresses[1:])

    def transport(self, proxy: str | None, pinned: bool) -> httpx2.AsyncHTTPTransport:
        if (proxy, pinned) not in self._transports:
            # The pool knows a pinned connection only by its address, and would reuse it for another name
            # without checking that name's certificate.
            limits = httpx2.Limits(max_connections=None, max_keepalive_connections=0 if pinned else 20)
            try:
                self._transports[proxy, pinned] = httpx2.AsyncHTTPTransport(_tls(), proxy=proxy, limits=limits)
            except (ValueError, httpx2.InvalidURL):
                raise Unreachable("the proxy's address is not a valid http, https or socks5 address") from None
        return self._transports[proxy, pinned]


async def _read(
    response: httpx2.Response, max_bytes: int, truncate: bool, method: str, on_chunk: Callable[[bytes], None] | None
) -> bytes:
    too_large = TooLarge(f"larger than the limit of {max_bytes / MEGABYTE:g} MB")
    declared = response.headers.get("content-length", "")
    if declared.isdecimal() and int(declared) > max_bytes and not truncate and method != "HEAD":
        raise too_large
    content = bytearray()
    async for chunk in response.aiter_bytes():  # decompressed a megabyte at a time
        content += chunk
        if on_chunk and response.is_success:
            on_chunk(chunk)
        if max(len(content), response.num_bytes_downloaded) > max_bytes:
            if truncate:
                break
            raise too_large
    return bytes(content[:max_bytes])


def cause_of(error: Exception, server: str, proxied: bool) -> str:
    detail = str(error).lower()
    if "certificate" in detail:
        return f"the TLS certificate of {server} is not trusted, has expired or is for another name"
    if "ssl" in detail:
        return f"no secure connection could be made to {server}"
    if isinstance(error, httpx2.ProxyError | SOCKSError):
        return f"the proxy would not connect to {server}"
    if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout):
        return "cannot connect to the proxy" if proxied else f"cannot connect to {server}"
    server = f"{server} or the proxy" if proxied else server
    if isinstance(error, httpx2.RemoteProtocolError) and not ("closed" in detail or "disconnected" in detail):
        return f"{server} did not answer in valid HTTP"
    return f"{server} broke the connection before the reply was complete"
