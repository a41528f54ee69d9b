"""Readers by a file's ending: the built-in ones, and those that other packages register."""

from collections.abc import Callable
from functools import cache
from pkgutil import resolve_name
from typing import Any

from siftwell.errors import ReadError

ENTRY_POINT_GROUP = "siftwell.readers"


@cache
def registered() -> dict[str, list[str]]:
    """For each ending, the functions that other packages offer for it, as `module:function`."""
    from importlib.metadata import entry_points

    readers: dict[str, list[str]] = {}
    for entry in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda entry: (entry.name, entry.value)):
        readers.setdefault(entry.name.lower().lstrip("."), []).append(f"{entry.module}:{entry.attr}")
    return readers


def load_reader(targets: list[str]) -> Callable[..., Any]:
    if len(set(targets)) > 1:
        raise ReadError(f"several installed readers claim its format ({', '.join(targets)}); uninstall all but one")
    try:
        reader: Callable[..., Any] = resolve_name(targets[0])
    except (ImportError, AttributeError, ValueError) as error:
        raise ReadError(f"its reader {targets[0]} cannot be loaded ({error}); reinstall or remove it") from error
    return reader
