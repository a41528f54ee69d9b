"""One process of `Extractors`: jobs arrive on standard input, and results leave on standard output."""

import faulthandler
import os
import pickle
import queue
import sys
import threading
from collections.abc import Callable

from siftwell.errors import SiftwellError

_GRACE_SECONDS = 5


def _listen(jobs: queue.SimpleQueue[tuple[Callable[[], object], float]]) -> None:
    """The pipe closes when the parent ends, however it ends, and the worker goes with it."""
    try:
        while True:
            jobs.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def main() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a parser prints must not mix with the answers
    jobs: queue.SimpleQueue[tuple[Callable[[], object], float]] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(jobs,), daemon=True).start()
    while True:
        job, seconds = jobs.get()
        # Ends an orphan that is stuck in C code, where no Python thread gets to run.
        faulthandler.dump_traceback_later(max(0, seconds) + _GRACE_SECONDS, exit=True)
        try:
            pickle.dump(job(), answers)
        except SiftwellError as error:
            pickle.dump(error, answers)
        answers.flush()
        faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    main()
