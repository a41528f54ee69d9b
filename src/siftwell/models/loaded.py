"""Keeps one copy of each model a process, however many engines there are, and gives back memory that lies idle."""

import ctypes
import os
import sys
import threading
import time
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Any, TypeVar
from weakref import WeakValueDictionary

Model = TypeVar("Model")

IDLE_SECONDS = 10.0
_SWEEP_SECONDS = 2.0

_alive: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()  # also what only a caller still holds
_recent: dict[Hashable, tuple[float, object]] = {}  # with the time of its last use
_standing: dict[str, object] = {}
_lock = threading.Lock()
_is_used = threading.Event()
_sweeper: threading.Thread | None = None


def loaded(key: Hashable, load: Callable[[], Model], role: str | None = None) -> Model:
    """The last model in each `role` stays. Any other is let go when idle, since it loads again in under a second."""
    global _sweeper
    with _lock:
        model: Model = _alive.get(key) or load()
        _alive[key], _recent[key] = model, (time.monotonic(), model)
        if role:
            _standing[role] = model
        _is_used.set()
        if not (_sweeper and _sweeper.is_alive()):
            _sweeper = threading.Thread(target=_sweep_while_used, name="siftwell-sweeper", daemon=True)
            _sweeper.start()
        return model


def sweep() -> None:
    with _lock:
        for key in [key for key, (used, _) in _recent.items() if time.monotonic() - used >= IDLE_SECONDS]:
            del _recent[key]
        if not _recent:
            _is_used.clear()
    if sys.platform == "linux":
        with suppress(AttributeError):  # only glibc keeps freed memory so, and only it has this call
            ctypes.CDLL(None).malloc_trim(0)


def _sweep_while_used() -> None:
    while _is_used.wait():
        time.sleep(_SWEEP_SECONDS)
        sweep()


def _unlock_after_fork() -> None:
    """The sweeper may have held these, and does not live on in the child."""
    global _lock, _is_used
    _lock, _is_used = threading.Lock(), threading.Event()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_unlock_after_fork)
