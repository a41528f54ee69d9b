"""EPUB books: the pages of the spine, each read as HTML."""

import posixpath
import re
from urllib.parse import unquote

from siftwell.errors import ReadError
from siftwell.extraction.draft import Draft, Piece, tidy
from siftwell.extraction.html import whole_page
from siftwell.extraction.package import check_nodes, markup_parts, xml_tree
from siftwell.extraction.reading import decode_page
from siftwell.text.dates import stated_date

# In XHTML any element may close itself, where HTML would leave it open.
_SELF_CLOSED = re.compile(r"<(?!(?:br|hr|img|meta|link|input|col)\b)(\w+)((?:\s[^<>]*)?)/>")


def read_epub(data: bytes) -> Draft:
    parts = markup_parts(data)
    roots = xml_tree(parts.get("META-INF/container.xml")).iter("{*}rootfile")
    path = next((root.get("full-path", "") for root in roots), "")
    if path not in parts:
        raise ReadError("it is not a whole EPUB file: its list of pages is missing")
    book = xml_tree(parts[path])
    locked = {cipher.get("URI") for cipher in xml_tree(parts.get("META-INF/encryption.xml")).iter("{*}CipherReference")}
    items = {item.get("id"): item for item in book.iter("{*}item") if "nav" not in item.get("properties", "").split()}
    spine = (items[key] for itemref in book.iter("{*}itemref") if (key := itemref.get("idref")) in items)
    files = (unquote(item.get("href", "").partition("#")[0]) for item in spine if "html" in item.get("media-type", ""))
    pieces: list[Piece] = []
    missing = []
    for name in dict.fromkeys(posixpath.normpath(posixpath.join(posixpath.dirname(path), file)) for file in files):
        if name in locked:
            raise ReadError("it is locked by DRM")
        if name in parts:
            check_nodes(parts[name])
            pieces += whole_page(_SELF_CLOSED.sub(r"<\1\2></\1>", decode_page(parts[name])))
        else:
            missing.append(name)
    for piece in pieces:
        piece.anchor = None  # nothing opens a book at a fragment
    return Draft(
        pieces,
        title=tidy(book.findtext(".//{*}title") or ""),
        author=tidy("; ".join(creator.text or "" for creator in book.iter("{*}creator"))) or None,
        date=stated_date((book.findtext(".//{*}date") or "")[:10]),
        notes=[f"some of its pages are missing ({', '.join(missing[:5])})"] if missing else [],
    )
