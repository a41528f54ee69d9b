"""Long regular expressions take milliseconds each to compile, and most commands use few of them."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

Pattern = TypeVar("Pattern")


class _Deferred:
    def __init__(self, compiled: Callable[[], object]) -> None:
        self._compiled = cache(compiled)

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, value := getattr(self._compiled(), name))  # so that it is not asked for again
        return value


def deferred(compile: Callable[..., Pattern], pattern: str, flags: int = 0) -> Pattern:
    """As `compile(pattern, flags)`, but done when a method of the pattern is first used."""
    return cast(Pattern, _Deferred(lambda: compile(pattern, flags)))
