"""The time that one URL may take."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from siftwell.net.failures import TimedOut


class Budget:
    """Waiting in a queue behind other URLs does not count against `seconds`, but nothing goes past `at_most`."""

    def __init__(self, seconds: float, at_most: float | None = None) -> None:
        now = time.monotonic()
        self._end = now + seconds
        self._hard_end = math.inf if at_most is None else now + at_most
        self._whole: Budget | None = None

    @property
    def left(self) -> float:
        return max(0.0, min(self._end, self._hard_end) - time.monotonic())

    def share(self, fraction: float) -> "Budget":
        """A part of what is left, for a step that must leave time for others."""
        part = Budget(self.left * fraction)
        part._hard_end, part._whole = self._hard_end, self
        return part

    @asynccontextmanager
    async def queue(self, gate: asyncio.Lock | asyncio.Semaphore, what: str) -> AsyncIterator[None]:
        arrived = time.monotonic()
        try:
            async with asyncio.timeout(None if self._hard_end == math.inf else self._hard_end - arrived):
                await gate.acquire()
        except TimeoutError:
            raise TimedOut(f"time ran out while waiting for {what}") from None
        try:
            self._give_back(time.monotonic() - arrived)
            yield
        finally:
            gate.release()

    @asynccontextmanager
    async def limit(self, cause: str) -> AsyncIterator[None]:
        """Cut the block short when the time that is left now has passed."""
        try:
            async with asyncio.timeout(self.left):
                yield
        except TimeoutError:
            raise TimedOut(cause) from None

    def _give_back(self, seconds: float) -> None:
        self._end += seconds
        if self._whole:
            self._whole._give_back(seconds)
