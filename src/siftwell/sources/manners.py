"""When a source may be asked: its rate limit, and a rest after failures."""

import math
import time
from collections import deque

from siftwell.settings.search import SearchSettings
from siftwell.sources.base import Rate, SourceError

_MARGIN = 1.02  # requests arrive less evenly than they are sent
_QUOTA_REST = 60  # seconds, where a service does not say how long to wait


class Turns:
    """Hands out the times at which requests may start."""

    def __init__(self, rate: Rate) -> None:
        self._rate = rate
        self._starts: deque[float] = deque(maxlen=rate.requests)

    def take(self, longest_wait: float) -> float:
        """The seconds to wait for the turn. One that is further off is not taken."""
        now = time.monotonic()
        full = len(self._starts) == self._rate.requests
        wait = max(0.0, self._starts[0] + self._rate.seconds * _MARGIN - now) if full else 0.0
        if wait > longest_wait:
            limit = f"{self._rate.requests} in {self._rate.seconds:g} s"
            raise SourceError("over_quota", f"not asked, to keep to its limit of {limit}")
        self._starts.append(now + wait)
        return wait


class Rest:
    def __init__(self, settings: SearchSettings) -> None:
        self._settings = settings
        self._failures = 0
        self._until = -math.inf
        self._last: SourceError | None = None

    def check(self) -> None:
        if self._last and (left := self._until - time.monotonic()) > 0:
            cause = f"{str(self._last).rstrip('.')}. It is left alone for a while."
            raise SourceError(self._last.failure, cause, left)

    def succeeded(self) -> None:
        self._failures = 0

    def failed(self, error: SourceError, others_answered: bool) -> None:
        """A refusal rests the source at once, and so does silence while others answer. Anything else may pass."""
        self._failures += 1
        refused = error.failure in ("blocked", "over_quota", "bad_key")
        silent = error.failure == "timed_out" and others_answered
        if refused or silent or self._failures >= self._settings.failures_before_rest:
            seconds = self._settings.rest_seconds
            if error.retry_after is not None:
                seconds = error.retry_after
            elif error.failure == "over_quota":
                seconds = min(seconds, _QUOTA_REST)
            self._last, self._until = error, time.monotonic() + seconds
