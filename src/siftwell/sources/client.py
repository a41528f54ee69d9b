"""Asking one source: a query that fits it, its cache, its rate limiter and its circuit breaker."""

import asyncio
import math
import time
from dataclasses import dataclass, field, replace

from siftwell.errors import SiftwellError
from siftwell.net.budget import Budget
from siftwell.net.failures import NetError
from siftwell.net.limits import CircuitBreaker, RateLimiter
from siftwell.records.results import Outcome, Query, Reply
from siftwell.settings.search import SearchSettings, by_source
from siftwell.sources.base import Library, Source, SourceError, rate_of
from siftwell.sources.queries import fitted
from siftwell.sources.replies import ReplyCache
from siftwell.sources.secrets import without_secrets
from siftwell.sources.short_links import with_links_resolved
from siftwell.sources.web import WebSource

RESTING = ". It is resting, and is not asked again until "

_QUOTA_REST = 60  # seconds, where a service does not say how long to wait
_LONGEST_WAIT_TO_RETRY = 3.1  # just over the slowest pace that a service sets


@dataclass
class Call:
    """How far one query to one source has got."""

    started: float = field(default_factory=time.monotonic)
    turn: float = 0.0  # when its latest request expects to pass the rate limiter
    sent: bool = False
    was_empty: bool = False  # it has answered, and is being asked with fewer words
    timeout: SourceError | None = None  # how much silence counts against it depends on whether others answered


class SourceClient:
    def __init__(self, source: Source, settings: SearchSettings, cache: ReplyCache) -> None:
        self.source = source
        self.breaker = CircuitBreaker[SourceError](settings.failures_before_rest, settings.rest_seconds)
        self.answered = -math.inf  # when it last did, by `time.monotonic`
        self.place = ""  # starts each cause, where another source has the same name
        self._settings = settings
        self._is_library = isinstance(source, Library)
        self._cache = cache if source.public and not self._is_library else None
        # A library may have a model to load first, and nothing else would find the user's files.
        self._usual_seconds = math.inf if self._is_library else settings.search_seconds
        self._family = by_source(settings.source_families).get(source.name.lower(), source.family)
        self._limiter = getattr(source, "limiter", None) or RateLimiter(source.name, rate_of(source, settings))

    async def ask(self, query: Query, call: Call, seconds: float | None, patient: bool) -> Outcome:
        queries = fitted(query, self.source)
        if not queries:
            return self.outcome(call, Reply())
        if self._cache and (cached := self._cache.get(self.source, queries[0])):
            return replace(self.outcome(call, cached), cached=True)
        allowed = min(self._usual_seconds, math.inf if seconds is None else max(0.0, seconds))
        reply = Reply()
        for asked in queries:
            left = allowed if patient else max(0.0, allowed - (time.monotonic() - call.started))
            longest_wait = math.inf if patient else left / 2
            if call.was_empty and not patient and self._limiter.expected_wait() > min(left / 2, _LONGEST_WAIT_TO_RETRY):
                break
            try:
                waited = await self._turn(call, longest_wait)
                reply = await self._reply(asked, call, left if patient else left - waited)
            except SourceError as error:
                if not call.was_empty:
                    return self.outcome(call, error)
                reply = Reply(warnings=(f"it had nothing, and then failed with fewer words: {self._cause(error)}",))
            if reply.hits or reply.warnings:
                reply = replace(reply, query=asked.text) if asked.text != query.text else reply
                break
            call.was_empty = True
        if self._cache and not getattr(self.source, "is_internal", False):  # or a deleted page would still be listed
            self._cache.put(self.source, queries[0], reply)
        return self.outcome(call, reply)

    def outcome(self, call: Call, result: Reply | SourceError) -> Outcome:
        name, seconds = self.source.name, time.monotonic() - call.started
        if isinstance(result, SourceError):
            cause = self._cause(result)
            if rest := self.breaker.open_for:
                until = time.strftime("%H:%M", time.localtime(math.ceil((time.time() + rest) / 60) * 60))
                cause = f"{cause.rstrip('.')}{RESTING}{until}."
            return Outcome(name, self._family, result.failure, cause=cause, seconds=seconds)
        return Outcome(name, self._family, "ok" if result.hits else "empty", result, seconds=seconds)

    def _cause(self, error: SourceError) -> str:
        return self.place + without_secrets(str(error), self._settings, getattr(self.source, "address", ""))

    async def _turn(self, call: Call, longest_wait: float) -> float:
        """Returns the seconds waited. Not even a patient caller sits out a long pause: a quota's may last a day."""
        arrived, expected = time.monotonic(), self._limiter.expected_wait()
        longest_pause = self._usual_seconds / 2
        self._check_breaker()
        if expected > longest_wait or self._limiter.pause_left > longest_pause:
            raise self.not_asked()
        call.turn = arrived + expected
        try:
            await self._limiter.acquire(Budget(min(longest_wait, expected + longest_pause) + 0.1), self._check_breaker)
        except NetError:
            raise self.not_asked() from None
        call.sent = True
        return time.monotonic() - arrived

    def _check_breaker(self) -> None:
        if self.breaker.open_for and self.breaker.cause:
            raise self.breaker.cause.with_traceback(None)

    def not_asked(self) -> SourceError:
        """A source that is failing keeps its cause, so that a report names it once."""
        if self.breaker.failures and self.breaker.cause:
            return self.breaker.cause.with_traceback(None)
        if self._limiter.pause_left:
            return SourceError("over_quota", "not asked, as it wants a pause")
        rate = self._limiter.rate
        return SourceError("over_quota", f"not asked, to keep to its limit of {rate.requests} in {rate.seconds:g} s")

    async def _reply(self, query: Query, call: Call, seconds: float) -> Reply:
        started = time.monotonic()
        try:
            reply = await _search(self.source, query, seconds)
        except SourceError as error:
            if self._is_library:
                raise
            if error.failure != "timed_out":
                self._failed(error)
            elif seconds >= self._usual_seconds / 3:  # a shorter wait says more about our haste than the source
                call.timeout = error
            raise
        self.breaker.succeeded()
        self.answered = time.monotonic()
        if isinstance(self.source, WebSource):
            return await with_links_resolved(reply, self.source.http, seconds - (time.monotonic() - started))
        return reply

    def _failed(self, error: SourceError) -> None:
        """A refusal opens the breaker at once. Anything else may pass."""
        refused = error.failure in ("blocked", "over_quota", "bad_key")
        if error.retry_after is not None:
            self._limiter.pause(error.retry_after)
            self.breaker.failed(error, seconds=error.retry_after)
        elif error.failure == "over_quota":
            self.breaker.failed(error, at_once=True, seconds=min(self._settings.rest_seconds, _QUOTA_REST))
        else:
            self.breaker.failed(error, at_once=refused)


async def _search(source: Source, query: Query, seconds: float) -> Reply:
    try:
        async with asyncio.timeout(None if math.isinf(seconds) else seconds):
            return await source.search(query)
    except SourceError:
        raise
    except TimeoutError:
        raise SourceError("timed_out", f"no reply in {round(seconds, 0 if seconds > 3 else 1):g} s") from None
    except SiftwellError as error:
        raise SourceError("bad_reply", str(error)) from error
    except Exception as error:  # a fault in one source, which may be another package's, must not end the search
        raise SourceError("bad_reply", f"the source broke ({type(error).__name__}: {error})") from error
