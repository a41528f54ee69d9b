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

IDLE_SECONDS, IDLE_SECONDS_IF_SELDOM_USED = 900.0, 30.0
_SWEEP_SECONDS = 2.0

_alive: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()  # also what only a caller still holds
_kept: dict[Hashable, tuple[float, object]] = {}  # until when
_lock = threading.Lock()
_is_used = threading.Event()
_sweeper: threading.Thread | None = None


def loaded(key: Hashable, load: Callable[[], Model], is_seldom_used: bool = False) -> Model:
    global _sweeper
    with _lock:
        model: Model = _alive.get(key) or load()
        _alive[key] = model
        _kept[key] = time.monotonic() + (IDLE_SECONDS_IF_SELDOM_USED if is_seldom_used else IDLE_SECONDS), model
        _is_used.set()
        if not (_sweeper and _sweeper.is_alive()):
            _sweeper = threading.Thread(target=_sweep_now_and_then, name="siftwell-sweeper", daemon=True)
            _sweeper.start()
        return model


def sweep() -> None:
    with _lock:
        for key in [key for key, (until, _) in _kept.items() if until <= time.monotonic()]:
            del _kept[key]
    if sys.platform == "linux":
        with suppress(AttributeError):  # only glibc keeps freed memory so, and only it has this call
            ctypes.CDLL(None).malloc_trim(0)


def _sweep_now_and_then() -> None:
    while True:
        with _lock:
            first_due = min((until for until, _ in _kept.values()), default=None)
        _is_used.wait(None if first_due is None else first_due - time.monotonic())
        _is_used.clear()
        time.sleep(_SWEEP_SECONDS)
        sweep()


def _unlock_after_fork() -> None:
    """The sweeper may have held these, and does not live on in the child."""
    global _lock, _is_used
    _lock, _is_used = threading.Lock(), threading.Event()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_unlock_after_fork)
