"""What the built-in sources share: an address, one request, and telling its failures apart."""

import asyncio
import datetime as dt
import re
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, urlsplit, urlunsplit

from pydantic import SecretStr

from siftwell.errors import InputError, ReadError
from siftwell.extraction.works import is_marked_retracted
from siftwell.net.budget import Budget
from siftwell.net.failures import NetError, TimedOut, Unreachable
from siftwell.net.keys import is_trusted
from siftwell.net.limits import RateLimiter
from siftwell.records.results import Hit, Query, Reply, TargetType
from siftwell.records.works import Work
from siftwell.results.convert import finite_number
from siftwell.results.markup import plain_line, plain_paragraphs
from siftwell.settings.search import SearchSettings
from siftwell.sources.base import Rate, SourceError, SourceSpec, rate_of
from siftwell.sources.keywords import shortened
from siftwell.sources.secrets import without_secrets
from siftwell.text.dates import parse_date
from siftwell.text.safe import one_line, printable

if TYPE_CHECKING:
    from siftwell.net.client import HttpClient
    from siftwell.net.wire import Response

_CHALLENGE = re.compile(
    r"captcha|challenge-(?:form|platform)|anomaly-modal|cf-chl|just a moment|unusual traffic|automated queries"
    r"|are you (?:a )?(?:human|robot)|not a (?:ro)?bot|verify(?:ing)? (?:that )?you are (?:a )?human",
    re.I,
)
_MARKDOWN = re.compile(r"!?\[([^\[\]]*)\]\([^()]*\)|^#{1,6} |\*\*", re.MULTILINE)
_SNIPPET_LENGTH = 400  # of one made from the text
_MESSAGE_FIELDS = ("error_message", "errorMessage", "message", "detail", "error", "info")


class WebSource(ABC):
    """A subclass names its `endpoint` and `family`, and writes `search` with `request` and `hit`."""

    endpoint: str
    family: str
    public = True
    types: tuple[TargetType, ...] = ()
    rate: Rate | None = None  # None is `requests_per_second`
    connections = 8  # the most requests under way at once
    max_words: int | None = None  # for a service that needs every word to match: it is sent so many keywords
    max_characters = 399  # for one that takes sentences
    may_train = False  # its terms let it train models on queries, which the user is told
    key_settings: tuple[str, ...] = ()  # the settings that hold its keys
    required_keys: tuple[str, ...] = ()
    quota_advice = "Wait, or choose another source."

    def __init__(self, spec: SourceSpec, settings: SearchSettings, http: "HttpClient") -> None:
        self.name = spec.name
        self.address = spec.url or ""
        self.settings = settings
        self.http = http
        self._connections = asyncio.Semaphore(self.connections)
        for setting in self.required_keys:
            if not self.key(setting):
                raise self.needs_key(f"Set SIFTWELL_{setting.upper()}, or `{setting}`.")

    @abstractmethod
    async def search(self, query: Query) -> Reply: ...

    def own_rate(self) -> Rate | None:
        """Override it where the rate depends on a key."""
        return self.rate

    @cached_property
    def limiter(self) -> RateLimiter:
        return RateLimiter(self.name, rate_of(self, self.settings, self.own_rate()))

    @asynccontextmanager
    async def reading(self, budget: Budget) -> AsyncIterator[None]:
        """Around a request for a page, which keeps to the source's rate as a search does."""
        await self.limiter.acquire(budget)
        try:
            async with budget.limit(f"timed out: no reply from the API of {self.name}"):
                yield
        except SourceError as error:
            self.limiter.pause(error.retry_after or 0)
            raise ReadError(
                f"the API of {self.name}: {without_secrets(str(error), self.settings, self.address)}"
            ) from None

    def locate(self, endpoint: str) -> tuple[str, dict[str, str]]:
        """The endpoint at the address that the user gave, be that a host, a folder or the endpoint itself; and the
        parameters in that address, which go with every request."""
        if not self.address:
            return endpoint, {}
        given = urlsplit(self.address)
        base, main = given.path.rstrip("/"), urlsplit(self.endpoint).path.rstrip("/")
        path = urlsplit(endpoint).path
        starts = (main[:end] for end in range(len(main), 0, -1) if main[end : end + 1] in ("", "/"))
        if overlap := next((start for start in starts if base.endswith(start)), None):
            path = base.removesuffix(overlap) + path
        elif base.rpartition("/")[2] == path.rpartition("/")[2] != "":  # such as /api.php for /w/api.php
            path = base
        else:
            path = base + path
        return urlunsplit((given.scheme, given.netloc, path, "", "")), dict(parse_qsl(given.query))

    def key(self, setting: str) -> str | None:
        """A key goes to its vendor. One given to siftwell itself may also go to a relay that the user trusts."""
        secret: SecretStr | None = getattr(self.settings, setting)
        given = urlsplit(self.address)
        is_vendors = not self.address or (given.scheme, given.hostname) == ("https", urlsplit(self.endpoint).hostname)
        is_relay = setting in self.settings.model_fields_set and is_trusted(self.address, self.settings)
        return (secret.get_secret_value().strip() or None) if secret and (is_vendors or is_relay) else None

    def needs_key(self, advice: str) -> InputError:
        if self.address and not is_trusted(self.address, self.settings):
            advice += (
                f" A key goes only to its vendor, unless SIFTWELL_KEY_HOSTS names {urlsplit(self.address).hostname}."
            )
        return InputError(f"The source {self.name} needs a key. {advice}")

    async def request(
        self,
        params: Mapping[str, Any] | None = None,
        *,
        json: Mapping[str, Any] | None = None,
        headers: Mapping[str, str | None] | None = None,
        endpoint: str | None = None,
        success: tuple[int, ...] = (200,),
        in_body: bool = True,
    ) -> "Response":
        """GET, or POST if there is `json`. Values of None are left out. Anything but a success raises.

        The parameters in the source's address join the JSON, unless `in_body` is false.
        """
        url, extra = self.locate(endpoint or self.endpoint)
        in_body = in_body and json is not None
        try:
            async with self._connections:
                response = await self.http.call(
                    "GET" if json is None else "POST",
                    url,
                    params=_given(params) | ({} if in_body else extra),
                    json=None if json is None else _given(json) | (extra if in_body else {}),
                    headers=_given(headers),
                    seconds=self.settings.search_seconds + 1,
                    interval=0,  # the source has a rate limiter and a circuit breaker of its own
                )
        except TimedOut as error:
            raise SourceError("timed_out", str(error)) from None
        except Unreachable as error:
            raise SourceError("unreachable", f"{error}. Check the address and the network.") from None
        except NetError as error:
            raise SourceError("bad_reply", str(error)) from None
        if response.status not in success:
            raise self.failure(response)
        return response

    async def request_json(self, params: Mapping[str, Any] | None = None, **options: Any) -> dict[str, Any]:
        response = await self.request(params, **options)
        body = response.json_or_none()
        if not isinstance(body, dict):
            raise unexpected(response.text, "a JSON object")
        return body

    async def paged(self, page: Callable[[int], Awaitable[tuple[list[Hit], bool]]], most: int, query: Query) -> Reply:
        """`page(0)` gives the first hits and whether there are more. If a later page fails, the earlier ones stand."""
        hits, more = await page(0)
        for number in range(1, most):
            if not more:
                break
            try:
                await self.limiter.acquire(Budget(self.settings.search_seconds / 2))
                further, more = await page(number)
            except (SourceError, NetError) as error:
                return reply_of(hits, query, [f"page {number + 1} failed: {error}"])
            hits += further
        return reply_of(hits, query)

    def failure(self, response: "Response") -> SourceError:
        """What a status other than 200 means. Override it for a service with ways of its own."""
        said = self.said(response)
        if response.status in (402, 429):
            return self.over_quota(response)
        if response.status in (401, 403) and any(map(self.key, self.key_settings)):
            return self.bad_key(response)
        if response.status == 401:
            return SourceError("bad_key", f"{said}. It wants a key, or USER:PASSWORD@ in its address.")
        if response.status in (202, 403, 418, 451) or is_challenge(response.text):
            return SourceError("blocked", f"{said}. Try later, or choose another source.", response.retry_after)
        if response.status >= 500:
            return SourceError("unreachable", f"{said}. Try later.", response.retry_after)
        moved = " It redirects: give the address that it leads to." if response.location else ""
        return SourceError("bad_reply", f"{said}.{moved or (' Check the address.' if self.address else '')}")

    def over_quota(self, response: "Response", retry_after: float | None = None) -> SourceError:
        wait = response.retry_after if retry_after is None else retry_after
        return SourceError("over_quota", f"{self.said(response)}. {self.quota_advice}", wait)

    def bad_key(self, response: "Response") -> SourceError:
        names = " and ".join(f"`{setting}`" for setting in self.key_settings if self.key(setting))
        return SourceError("bad_key", f"{self.said(response)}. Check {names}.")

    def said(self, response: "Response") -> str:
        """The status with the service's own message, from which any key is removed."""
        message = response.json_or_none()
        while isinstance(message, dict):
            message = next((message[name] for name in _MESSAGE_FIELDS if message.get(name)), None)
        if not isinstance(message, str):
            return response.status_line
        return f"{response.status_line} ({self.quoted(message)})"

    def quoted(self, message: str) -> str:
        """A service's words, fit to be shown."""
        message = without_secrets(message, self.settings, self.address)  # before a key is cut in two
        return shortened(one_line(message.strip().partition("\n\n")[0]), 200).rstrip(".")

    def hit(
        self,
        url: object,
        title: object,
        snippet: object = None,
        *,
        text: object = None,
        published: object = None,
        score: object = None,
        **more: Any,
    ) -> Hit:
        """From a reply's raw values, any of which may be missing or hold markup. `text` must be quotable."""
        full_text = plain_paragraphs(text_of(text))
        return Hit(
            self.name,
            printable(text_of(url)).strip(),
            plain_line(text_of(title)),
            plain_line(text_of(snippet)) or shortened(full_text[: 2 * _SNIPPET_LENGTH], _SNIPPET_LENGTH),
            full_text,
            parse_date(published, dt.datetime.now(dt.UTC).date()),
            finite_number(score),
            **more,
        )

    def excerpt_hit(self, url: object, title: object, excerpt: object, published: object = None, **more: Any) -> Hit:
        """For an excerpt that may be generated or stitched together. It is shown, but only its page is quoted."""
        text = _MARKDOWN.sub(r"\1", text_of(excerpt)[: 4 * _SNIPPET_LENGTH])
        return self.hit(url, title, shortened(text, _SNIPPET_LENGTH), published=published, quotable=False, **more)

    def paper_hit(
        self,
        url: object,
        title: object,
        abstract: object,
        published: object,
        work: Work,
        full_text_urls: tuple[str, ...] = (),
        score: object = None,
    ) -> Hit:
        hit = self.hit(url, title, text=abstract, published=published, score=score, full_text_urls=full_text_urls)
        retracted = work.retracted or is_marked_retracted(hit.title)
        return replace(hit, work=replace(work, retracted=retracted), retracted=retracted)


def reply_of(hits: Iterable[Hit], query: Query, warnings: Iterable[str] = ()) -> Reply:
    return Reply(tuple(hits)[: query.limit], warnings=tuple(warnings))


def entries(body: Any, *path: str) -> list[dict[str, Any]]:
    """The objects in the list at this path. A reply without that list is not an empty one."""
    found = field(body, *path)
    if not isinstance(found, list):
        raise SourceError("bad_reply", f"the reply has no list `{'.'.join(path)}`. Check the address.")
    return [entry for entry in found if isinstance(entry, dict)]


def listed(value: Any, *path: str) -> list[Any]:
    """The list at this path, which may be absent."""
    found = field(value, *path)
    return found if isinstance(found, list) else []


def field(value: Any, *path: str | int) -> Any:
    """The value at this path, or None."""
    for step in path:
        try:
            value = None if isinstance(value, str) else value[step]
        except (LookupError, TypeError):
            return None
    return value


def text_of(value: object) -> str:
    return str(value) if isinstance(value, str | int | float) else ""


def is_challenge(page: str) -> bool:
    """Ordinary pages mention captchas in their scripts too, so those are not looked at."""
    before, *scripts = page[:500_000].split("<script")
    shown = before + "".join(script.partition("</script>")[2] for script in scripts)
    return page.lstrip().startswith("<") and bool(_CHALLENGE.search(shown))


def unexpected(page: str, expected: str) -> SourceError:
    if is_challenge(page):
        return SourceError("blocked", "it sent a challenge page. Try later, or choose another source.")
    return SourceError("bad_reply", f"the reply is not {expected}. Check the address.")


def _given(values: Mapping[str, Any] | None) -> dict[str, Any]:
    return {name: value for name, value in (values or {}).items() if value is not None}
