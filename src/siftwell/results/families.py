"""Which engines draw on one index."""

import re

_FRONT_ENDS = {
    "bing": ("aol", "ddg", "duckduckgo", "ecosia", "qwant", "swisscows", "yahoo"),
    "google": ("serpapi", "serper", "startpage"),
    "searxng": ("searx",),
}
_FAMILY = {name: family for family, names in _FRONT_ENDS.items() for name in (family, *names)}
_FAMILY |= {name: name for name in ("brave", "mojeek", "naver", "wikipedia", "yandex")}


def family_of(engine: str) -> str:
    """`bing` for `DuckDuckGo News`. An engine that is not known is a family of its own."""
    name = engine.strip().lower()
    return _FAMILY.get(re.split(r"[\s._-]", name)[0], name)
