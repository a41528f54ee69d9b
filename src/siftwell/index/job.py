"""Slow work on an index, in a thread: its progress, its locks, and its early end."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout

from siftwell.errors import SiftwellError
from siftwell.records.events import OnProgress, Progress

T = TypeVar("T")

Advance = Callable[[int], None]
"""Reports a further amount as done. It raises if the work is to stop."""


class StoppedError(SiftwellError):
    """The caller no longer waits, or the index is being deleted."""


class Job:
    def __init__(self, subject: str, on_progress: OnProgress) -> None:
        self._subject = subject
        self._on_progress = on_progress
        self._stop = threading.Event()

    async def run(self, work: Callable[[], T]) -> T:
        """If the caller is cancelled, the work ends at its next report of progress."""
        try:
            return await asyncio.to_thread(work)
        finally:
            self.stop()

    def stop(self) -> None:
        self._stop.set()

    def meter(self, verb: str, total: int, unit: str = "") -> Advance:
        """With a total of 0 nothing is shown."""
        task, done = f"{verb} {self._subject}" + (f" ({unit})" if unit else ""), 0

        def advance(step: int) -> None:
            nonlocal done
            done += step
            if total:
                self._on_progress(Progress(task, done, total))
            if self._stop.is_set():
                raise StoppedError(f"The indexing of {self._subject} was stopped.")

        advance(0)
        return advance

    @contextmanager
    def locked(self, path: Path, wait: bool = True) -> Iterator[bool]:
        """Yields whether the lock is held. The system frees it when its process dies."""
        lock = FileLock(f"{path}.lock")
        try:
            if not _acquired(lock, 0.5 if wait else 0) and wait:
                advance = self.meter("Waiting for another process that indexes", 1)
                while not _acquired(lock, 0.2):
                    advance(0)
                advance(1)
            yield lock.is_locked
        finally:
            lock.release()


def _acquired(lock: FileLock, seconds: float) -> bool:
    try:
        lock.acquire(timeout=seconds)
    except Timeout:
        return False
    return True
