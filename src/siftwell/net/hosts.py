"""Manners towards one host: the pace of requests, and a rest after failures."""

import asyncio
import math
import time

from siftwell.net.budget import Budget
from siftwell.net.failures import Resting, TimedOut

# Requests arrive less evenly than they are sent; this keeps the rate that the host sees under the limit.
_PACE_MARGIN = 1.02


class Pace:
    """Lets requests to one host through in order of arrival, spaced out."""

    def __init__(self, host: str) -> None:
        self._host = host
        self._queue = asyncio.Lock()
        self._last_request = self._last_delayed = self._paused_until = -math.inf

    def pause(self, seconds: float) -> None:
        self._paused_until = max(self._paused_until, time.monotonic() + seconds)

    def sent(self) -> None:
        """Connecting takes a varying time, so the interval starts again when the request is on the wire."""
        self._last_request = time.monotonic()

    async def turn(self, budget: Budget, interval: float, crawl_delay: float, breaker: "Breaker") -> None:
        async with budget.queue(self._queue, f"a turn at {self._host}"):
            breaker.check()
            # Asked again after each sleep: a reply that came in the meantime may have asked for a pause.
            while (wait := self._wait(interval, crawl_delay, budget)) > 0:  # noqa: ASYNC110
                await asyncio.sleep(wait)
            breaker.check()
            self.sent()
            if crawl_delay:
                self._last_delayed = self._last_request

    def _wait(self, interval: float, crawl_delay: float, budget: Budget) -> float:
        now = time.monotonic()
        asked = self._paused_until - now
        delayed = self._last_delayed + crawl_delay * _PACE_MARGIN - now
        paced = self._last_request + interval * _PACE_MARGIN - now
        if asked > budget.left:
            raise Resting(f"{self._host} asked for a pause of {asked:.0f} s, more than the time left")
        if delayed > budget.left:
            raise Resting(f"{self._host} has a crawl delay of {crawl_delay:g} s, more than the time left")
        if paced > budget.left:
            raise TimedOut(f"time ran out while waiting for a turn at {self._host}")
        return max(asked, delayed, paced)


class Breaker:
    """Rests a server that keeps failing. After the rest, one more failure starts another."""

    def __init__(self, server: str, failures_before_rest: int, rest_seconds: float) -> None:
        self._server = server
        self._allowed = failures_before_rest
        self._rest_seconds = rest_seconds
        self._failures = 0
        self._resting_until = -math.inf
        self._reason = ""

    def check(self) -> None:
        if (left := self._resting_until - time.monotonic()) > 0:
            raise Resting(f"{self._server} is rested for {math.ceil(left)} s after {self._reason}")

    def succeeded(self) -> None:
        self._failures = 0

    def failed(self, cause: str) -> None:
        self._failures += 1
        if self._failures >= self._allowed:
            self._resting_until = time.monotonic() + self._rest_seconds
            self._reason = f"{self._failures} failures in a row (the last: {cause})"
