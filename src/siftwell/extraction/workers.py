"""Extraction in other processes, so that a parser that hangs or crashes costs one document.

The workers are fresh interpreters running `siftwell.extraction.worker`. A fork is unsafe beside threads and
ONNX Runtime, multiprocessing would run the user's script again, and pool libraries lose every job in
progress when one worker is killed.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Self, TypeVar, cast

from siftwell.errors import ReadError, SiftwellError
from siftwell.extraction.allowance import Progress
from siftwell.extraction.documents import extract
from siftwell.records.documents import Document
from siftwell.text.secret_names import is_secret

T = TypeVar("T")

_TICK = 0.1


class TooSlow(ReadError):
    """The time limit ended the worker."""


class _Worker:
    def __init__(self) -> None:
        environment = {name: value for name, value in os.environ.items() if not is_secret(name)}
        try:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "siftwell.extraction.worker"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env={**environment, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                start_new_session=True,  # Ctrl-C is for the parent to handle
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # the same, on Windows
            )
        except OSError as error:
            raise ReadError(f"no process could be started to read it ({error.strerror})") from error
        self.timed_out = False

    def ask(self, job: Callable[[], T], seconds: float, is_renewable: bool) -> T | SiftwellError:
        """Raises ReadError if the worker is lost; an error that the worker survived is returned."""
        answer = self._exchange((job, seconds, is_renewable), seconds)
        while isinstance(answer, Progress):
            answer = self._exchange(None, seconds)
        return cast("T | SiftwellError", answer)

    def _exchange(self, request: object, seconds: float) -> object:
        assert self.process.stdin and self.process.stdout
        answered = threading.Event()
        threading.Thread(target=self._watch, args=(answered, seconds), daemon=True).start()
        try:
            if request:
                pickle.dump(request, self.process.stdin)
                self.process.stdin.flush()
            return pickle.load(self.process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self.process.kill()
            if self.timed_out:
                raise TooSlow(f"extracting its text took longer than the limit of {seconds:g} seconds") from None
            raise ReadError(f"the parser crashed on it (exit status {self.process.wait()})") from None
        finally:
            answered.set()

    def _watch(self, answered: threading.Event, seconds: float) -> None:
        """Counts its own ticks and not the clock's, so that time spent suspended is not held against the document."""
        while not answered.wait(_TICK):
            seconds -= _TICK / 100 if self._is_stopped() else _TICK
            if seconds < 0:
                self.timed_out = True
                self.process.kill()
                return

    def _is_stopped(self) -> bool:
        if sys.platform == "linux" or (sys.platform == "darwin" and sys.version_info >= (3, 13)):  # others cannot tell
            with suppress(OSError):
                return os.waitid(os.P_PID, self.process.pid, os.WSTOPPED | os.WNOHANG | os.WNOWAIT) is not None
        return False

    def stop(self) -> None:
        with suppress(OSError), self.process:  # leaving the block closes the pipes and waits
            self.process.kill()


class Extractors:
    """Up to `workers` processes, each started when it is first needed. Safe to share between threads."""

    def __init__(self, workers: int | None = None, seconds: float = 60.0) -> None:
        self.workers = workers or min(8, os.cpu_count() or 1)
        self._seconds = seconds
        self._slots = threading.Semaphore(self.workers)
        self._lock = threading.Lock()
        self._idle: list[_Worker] = []
        self._busy: set[_Worker] = set()
        self._closed = False

    def extract(
        self,
        data: bytes,
        *,
        url: str,
        doc_id: str | None = None,
        content_type: str | None = None,
        seconds: float | None = None,
    ) -> Document:
        """As `documents.extract`, within a time limit that starts once a worker is free."""
        return self.run(partial(extract, data, url=url, doc_id=doc_id, content_type=content_type), seconds=seconds)

    def run(self, function: Callable[..., T], *args: object, seconds: float | None = None) -> T:
        """Call a module-level function in a worker. Its SiftwellError is raised here; any other counts as a crash.

        `seconds` is a deadline. Without it, each page that OCR begins starts the usual limit again.
        """
        limit = self._seconds if seconds is None else seconds
        with self._slots:
            worker = self._take()
            answered = False
            try:
                answer = worker.ask(partial(function, *args), limit, is_renewable=seconds is None)
                answered = True
            except ReadError:
                if self._closed:
                    raise ReadError("reading was stopped") from None
                raise
            finally:
                self._release(worker, is_sound=answered and not worker.timed_out)
        if isinstance(answer, SiftwellError):
            raise answer
        return answer

    def _take(self) -> _Worker:
        with self._lock:
            if self._closed:
                raise ReadError("reading was stopped")
            while self._idle and self._idle[-1].process.poll() is not None:
                self._idle.pop().stop()
            worker = self._idle.pop() if self._idle else _Worker()
            self._busy.add(worker)
            return worker

    def _release(self, worker: _Worker, is_sound: bool) -> None:
        with self._lock:
            self._busy.remove(worker)
            if is_sound and not self._closed:
                self._idle.append(worker)
            else:
                worker.stop()

    def close(self) -> None:
        """End every worker. Calls in progress raise ReadError."""
        with self._lock:
            self._closed = True
            for worker in self._busy:
                worker.process.kill()
            while self._idle:
                self._idle.pop().stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
