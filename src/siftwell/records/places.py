"""What `--in` names: a path, a site's URL, or a collection."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

Place = Path | str
"""A `Path` is a file or folder. A `str` is a site's URL, `@NAME`, or `@NAME:DOC_ID` for one of its documents."""
Paths = Sequence[str | Path] | str | Path  # one place or several, as a caller writes them

MAX_NAME_CHARACTERS = 80

_SITE = re.compile(r"\s*https?://", re.IGNORECASE)
_COLLECTION = re.compile(r"@([^/\\:]+)(?::(.*))?", re.DOTALL)


def parse_place(value: Place) -> Place:
    if isinstance(value, Path):
        return value
    return value.strip() if is_site(value) else value if collection_of(value) else Path(value)


def spelled(place: Place) -> str:
    """The text from which `parse_place` gives the place back."""
    if isinstance(place, str):
        return place
    text = str(place.expanduser())
    return f"./{text}" if collection_of(text) else text


def is_site(place: Place) -> bool:
    return isinstance(place, str) and bool(_SITE.match(place))


def file_path(url: str) -> Path:
    """The file at a `file://` address."""
    from urllib.parse import urlsplit
    from urllib.request import url2pathname  # slow to import

    return Path(url2pathname(urlsplit(url).path))


def collection_of(place: Place) -> tuple[str, str] | None:
    """The collection's name, and the chosen document or ""."""
    found = _COLLECTION.fullmatch(place) if isinstance(place, str) else None
    return (found[1], found[2] or "") if found else None


def name_key(name: str) -> str:
    """Names that differ only in case, spacing or the encoding of an accent are one name."""
    return unicodedata.normalize("NFKC", " ".join(name.removeprefix("@").split())).casefold()
