"""One process of `Extractors`: jobs arrive on standard input, and results leave on standard output."""

import os
import pickle
import queue
import signal
import sys
import threading
from collections.abc import Callable
from functools import partial
from typing import BinaryIO

from siftwell.errors import SiftwellError
from siftwell.extraction import allowance

Job = tuple[Callable[[], object], float, bool]
"""What to call, the seconds allowed, and whether progress renews them."""

_GRACE_SECONDS = 5


def _listen(jobs: queue.SimpleQueue[Job]) -> None:
    """The pipe closes when the parent ends, however it ends, and the worker goes with it."""
    try:
        while True:
            jobs.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def _end_after(seconds: float) -> None:
    """Ends an orphan that is stuck in C code, where no Python thread gets to run.

    It counts processor time, since a sound worker may wait any time for a parent that is suspended.
    """
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, (max(0, seconds) + _GRACE_SECONDS) * (os.cpu_count() or 1))


def _renew(answers: BinaryIO, seconds: float) -> None:
    _end_after(seconds)
    pickle.dump(allowance.Progress(), answers)
    answers.flush()


def main() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a parser prints must not mix with the answers
    jobs: queue.SimpleQueue[Job] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(jobs,), daemon=True).start()
    while True:
        job, seconds, is_renewable = jobs.get()
        _end_after(seconds)
        allowance.begin(seconds, partial(_renew, answers, seconds) if is_renewable else None)
        try:
            pickle.dump(job(), answers)
        except SiftwellError as error:
            pickle.dump(error, answers)
        answers.flush()


if __name__ == "__main__":
    main()
