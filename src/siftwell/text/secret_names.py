"""Telling by its name that an environment variable holds a secret."""

_WORDS = frozenset(("KEY", "APIKEY", "TOKEN", "SECRET", "PASSWORD", "PASS", "CREDENTIALS"))


def is_secret(name: str) -> bool:
    return not _WORDS.isdisjoint(name.upper().split("_"))
