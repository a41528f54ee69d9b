"""Indexing that clients set off, and how far it is."""

import asyncio
import logging
import time
from collections.abc import Iterable

from siftwell.api.collections import Collections
from siftwell.errors import SiftwellError
from siftwell.records.events import Progress

_SECONDS_TO_SETTLE = 0.3  # dropped files come in a burst
_STALE_SECONDS = 10

_log = logging.getLogger(__name__)


class BackgroundIndexer:
    def __init__(self, collections: Collections) -> None:
        self._collections = collections
        self._due: dict[str, float] = {}
        self._progress: dict[str, tuple[float, Progress]] = {}
        self.tasks: dict[str, asyncio.Task[None]] = {}
        self._replaced_in: set[str] = set()

    def update_soon(self, name: str, has_replaced: bool = False) -> None:
        if has_replaced:
            self._replaced_in.add(name)
        self._due[name] = time.monotonic() + _SECONDS_TO_SETTLE
        if name not in self.tasks:
            self.tasks[name] = asyncio.create_task(self._update(name))
            self.tasks[name].add_done_callback(lambda _: self.tasks.pop(name))

    async def cancel(self, name: str) -> None:
        self._due.pop(name, None)
        if task := self.tasks.get(name):
            task.cancel()
            await asyncio.wait([task])

    def note(self, progress: Progress) -> None:
        now = time.monotonic()
        self._progress = {
            task: stamped for task, stamped in self._progress.items() if now - stamped[0] < _STALE_SECONDS
        }
        self._progress[progress.task] = now, progress

    def progress_of(self, places: Iterable[str]) -> Progress | None:
        """The latest unfinished task that names one of the places."""
        names, now = [f" {place} " for place in places], time.monotonic()
        for at, progress in sorted(self._progress.values(), key=lambda stamped: -stamped[0]):
            is_under_way = now - at < _STALE_SECONDS and progress.done != progress.total
            if is_under_way and any(name in f"{progress.task} " for name in names):
                return progress
        return None

    async def _update(self, name: str) -> None:
        while name in self._due:
            while (wait := self._due.get(name, 0) - time.monotonic()) > 0:  # noqa: ASYNC110 - each upload moves the time
                await asyncio.sleep(wait)
            self._due.pop(name, None)
            try:
                if name in self._replaced_in:
                    self._replaced_in.remove(name)
                    await self._collections.purge_uploads(name)
                await self._collections.update(name)
            except (SiftwellError, OSError) as error:
                _log.warning("%s", error)
