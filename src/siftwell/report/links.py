"""Addresses that lead to a cited place. Only web pages and local files get one, so a script link stays text."""

import re
from collections.abc import Iterable
from urllib.parse import quote, unquote

from siftwell.records.report import Citation, JudgedSource, Place

_WEB = re.compile(r"https?://[^\s/?#]", re.IGNORECASE)
_FILE = re.compile(r"file:///(?![/\\]|%2f|%5c)", re.IGNORECASE)  # a host, or one more slash, names another machine
_KEPT_IN_URL = "%/:?@!$&'()*+,;=~[]"
_EDGE_WORDS = 5
# A term of a text fragment matches only within one block, and a table's cells are blocks.
_BLOCK_BREAK = re.compile(r"\n|\t|(?<!\S)\|(?!\S)")


def is_web(url: str) -> bool:
    return bool(_WEB.match(url))


def is_file(url: str) -> bool:
    return bool(_FILE.match(url))


def is_record(url: str) -> bool:
    """One line of a corpus."""
    return is_file(url) and "?id=" in url


def address_of(source: JudgedSource, citation: Citation | Place | None = None) -> str:
    """The page and its section, for a person to read or copy. A file goes by its path as the user wrote it."""
    if is_web(source.url):
        place = _place(citation) if citation else ""
        return f"{source.url.partition('#')[0]}#{place}" if place else source.url
    if is_record(source.url):
        file, _, record = source.url.partition("?id=")
        return f"{unquote(file.rpartition('/')[2])}, id {unquote(record)}"
    return f"{source.doc_id}#{citation.anchor}" if citation and citation.anchor else source.doc_id


def link_to(url: str, citation: Citation | Place | None = None, quotes: Iterable[str] = ()) -> str | None:
    """A link to the section or PDF page. On a web page, it also makes a browser highlight the quotes."""
    fragment = _escaped(_place(citation)) if citation else ""
    if is_web(url):
        base, _, own_fragment = url.partition("#")
        base = _escaped(base)
        fragment = fragment or _escaped(own_fragment.partition(":~:")[0])
        directives = [directive for text in quotes if (directive := _text_directive(text))]
        if directives and not (citation and citation.page):
            fragment += ":~:" + "&".join(directives)
    elif is_file(url) and not is_record(url):
        base = _escaped(url)
    else:
        return None
    return f"{base}#{fragment}" if fragment else base


def _place(citation: Citation | Place) -> str:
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
