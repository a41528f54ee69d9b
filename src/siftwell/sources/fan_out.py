"""One query to many sources at once. Reserves step in for defaults that fail, and stragglers are left behind."""

import asyncio
import math
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from siftwell.records.results import Outcome, Query, Reply
from siftwell.settings.search import SearchSettings
from siftwell.sources.base import SourceError
from siftwell.sources.client import Call, SourceClient
from siftwell.sources.registry import RESERVES
from siftwell.sources.replies import Stragglers

_SLACK = 1.1  # of the time that the slowest answer took, for sources that are about as quick


@dataclass
class _Request:
    client: SourceClient
    call: Call
    task: "asyncio.Task[Outcome]"
    outcome: Outcome | None = None

    @property
    def has_hits(self) -> bool:
        return bool(self.outcome and self.outcome.reply.hits)


class FanOut:
    """`defaults` are the sources that the user did not name. The others are always asked, and waited for."""

    def __init__(
        self,
        query: Query,
        seconds: float | None,
        patient: bool,
        defaults: Collection[str],
        stragglers: Stragglers,
        settings: SearchSettings,
    ) -> None:
        self._query = query
        self._patient = patient
        self._defaults = defaults
        self._stragglers = stragglers
        self._grace = settings.straggler_seconds
        self._started = time.monotonic()
        self._end = None if seconds is None else self._started + seconds
        self._requests: list[_Request] = []
        self._reserves: list[SourceClient] = []

    async def run(self, clients: Sequence[SourceClient]) -> list[Outcome]:
        for client in clients:
            if client.source.name in self._defaults and client.source.name in RESERVES:
                self._reserves.append(client)
            else:
                self._start(client)
        try:
            while await self._step():
                pass
        finally:
            for request in self._requests:
                request.task.cancel()
            await asyncio.gather(*(request.task for request in self._requests), return_exceptions=True)
        outcomes = [request.outcome for request in self._requests if request.outcome]
        others_answered = any(not outcome.failed for outcome in outcomes)
        for request in self._requests:
            if request.call.timeout:
                request.client.breaker.failed(request.call.timeout, at_once=others_answered)
        return outcomes

    def _start(self, client: SourceClient) -> None:
        call = Call()
        seconds = None if self._end is None else self._end - call.started
        task = asyncio.create_task(client.ask(self._query, call, seconds, self._patient))
        self._requests.append(_Request(client, call, task))

    async def _step(self) -> bool:
        """Act on what has happened, then wait for the next thing. False when nothing is left to wait for."""
        for request in self._pending():
            if request.task.done():
                request.outcome = request.task.result()
                if not request.outcome.failed and not request.outcome.cached and self._is_default(request):
                    self._stragglers.remove(request.client.source)
        for request in self._pending():
            if self._patience_ends(request) <= time.monotonic():
                self._leave_behind(request)
        for reserve in list(self._reserves):
            if self._needed_from(reserve) <= time.monotonic():
                self._reserves.remove(reserve)
                self._start(reserve)
        if not (pending := self._pending()):
            return False
        due = min(*map(self._patience_ends, pending), *map(self._needed_from, self._reserves), math.inf)
        timeout = None if math.isinf(due) else max(0.0, due - time.monotonic())
        await asyncio.wait([request.task for request in pending], timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
        return True

    def _pending(self) -> list[_Request]:
        return [request for request in self._requests if request.outcome is None]

    def _is_default(self, request: _Request) -> bool:
        return request.client.source.name in self._defaults

    def _needed_from(self, reserve: SourceClient) -> float:
        """When a reserve is to be asked: once a default of its type has failed, or none has had anything in time."""
        types = reserve.source.types
        peers = [
            request for request in self._requests if self._is_default(request) and request.client.source.types == types
        ]
        if any(peer.outcome and peer.outcome.failed and not self._was_left(peer) for peer in peers):
            return 0
        broad = [peer for peer in peers if _is_broad(peer)]
        if any(peer.has_hits for peer in broad):
            return math.inf
        if all(peer.outcome or self._stragglers.holds(peer.client.source) for peer in broad):
            return 0
        return self._started + self._grace

    def _was_left(self, request: _Request) -> bool:
        """Others had answered, so starting a reserve this late would only hold the search up."""
        return request.task.cancelling() > 0

    def _patience_ends(self, request: _Request) -> float:
        """Never, until there are results from the web to go on with."""
        answers = [request for request in self._requests if request.has_hits and request.client.source.public]
        if self._patient or not answers:
            return math.inf
        slowest = max(request.call.started + request.outcome.seconds for request in answers if request.outcome)
        soonest = self._started + _SLACK * (slowest - self._started)
        client, call = request.client, request.call
        if not call.sent and client.breaker.failures:  # its turn is not worth the wait
            return slowest
        if not self._is_default(request):
            return math.inf
        if self._stragglers.holds(client.source):  # it has for as long as others are waited for
            return (
                soonest
                if all(self._stragglers.holds(request.client.source) for request in self._pending())
                else math.inf
            )
        # A web index can stand in for another. Catalogues are slower, and each has its own works.
        has_peer = not client.source.types and any(
            _is_broad(request) and not request.client.source.types for request in answers
        )
        end = max(soonest, self._started + self._grace * (1 if has_peer else 2))
        return end if call.turn < end else slowest

    def _leave_behind(self, request: _Request) -> None:
        request.task.cancel()
        client, call = request.client, request.call
        if call.was_empty:
            request.outcome = client.outcome(call, Reply())
        elif not call.sent:
            request.outcome = client.outcome(call, client.not_asked())
        else:
            had_time = time.monotonic() - call.started > self._grace / 2
            if had_time and client.answered < self._started:  # else this request merely began late
                self._stragglers.add(client.source)
            cause = "no reply by the time that other sources had answered. `straggler_seconds` allows more."
            request.outcome = client.outcome(call, SourceError("timed_out", cause))


def _is_broad(request: _Request) -> bool:
    """An encyclopedia cannot stand in for an index of the web."""
    return request.client.source.family != "wikipedia"
