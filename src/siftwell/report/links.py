"""Addresses that lead to a cited place. Only web pages and local files get one, so a script link stays text."""

import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

from siftwell.records.report import Citation

_WEB = re.compile(r"https?://[^\s/?#]", re.IGNORECASE)
_KEPT_IN_URL = "%/:?@!$&'()*+,;=~[]"
_EDGE_WORDS = 5
# A term of a text fragment matches only within one block, and a table's cells are blocks.
_BLOCK_BREAK = re.compile(r"\n|\t| \| ")


def is_web(url: str) -> bool:
    return bool(_WEB.match(url))


def address_of(url: str, citation: Citation) -> str:
    """The page and its section, for a person to read or copy."""
    place = _place(citation)
    if not place:
        return url
    if is_web(url):
        return f"{url.partition('#')[0]}#{place}"
    return f"{url}#{place}" if citation.anchor else url


def link_to(url: str, citation: Citation | None = None, quotes: Iterable[str] = ()) -> str | None:
    """A link to the section or PDF page. On a web page, it also makes a browser highlight the quotes."""
    fragment = _escaped(_place(citation)) if citation else ""
    if is_web(url):
        base, _, own_fragment = url.partition("#")
        base = _escaped(base)
        fragment = fragment or _escaped(own_fragment.partition(":~:")[0])
        directives = [directive for text in quotes if (directive := _text_directive(text))]
        if directives and not (citation and citation.page):
            fragment += ":~:" + "&".join(directives)
    elif Path(url).is_absolute() and not url.startswith(("//", "\\\\")):  # two slashes name another machine
        base = Path(url).as_uri()
    else:
        return None
    return f"{base}#{fragment}" if fragment else base


def _place(citation: Citation) -> str:
    return f"page={citation.page}" if citation.page else citation.anchor or ""


def _escaped(part: str) -> str:
    return quote(part, safe=_KEPT_IN_URL, errors="replace")


def _text_directive(text: str) -> str:
    blocks = [block.split() for block in _BLOCK_BREAK.split(text) if block.strip()]
    if not blocks:
        return ""
    whole = len(blocks) == 1 and len(blocks[0]) <= 2 * _EDGE_WORDS
    terms = blocks if whole else [blocks[0][:_EDGE_WORDS], blocks[-1][-_EDGE_WORDS:]]
    # A bare hyphen is syntax here, though `quote` leaves it alone.
    return "text=" + ",".join(quote(" ".join(term), safe="", errors="replace").replace("-", "%2D") for term in terms)
