"""The ZIP packages of office files and books, opened within limits."""

import io
import posixpath
import re
import zipfile
from collections.abc import Collection
from urllib.parse import unquote

from lxml import etree

from siftwell.errors import ReadError
from siftwell.extraction.tree import Element

MOST_MARKUP_MEGABYTES = 100
# Of tags and attributes. Memory goes by these, at some 300 bytes each, and a few bytes make one.
MOST_NODES = 1_500_000

_UNREAD = re.compile(
    r"""customXml/ | docProps/(?:app|custom)
    | \w+/(?:theme/|diagrams/(?:layout|colors|quickStyle)|charts/(?:_rels|style|colors))
    | xl/(?:calcChain|pivot|externalLinks|charts) | ppt/(?:\w+Props|tableStyles|tags/|(?:notes|handout)Masters/)
    | word/(?:stylesWith|fontTable|\w*ettings\.|glossary/|(?:_rels/)?(?:head|foot)er\d)""",
    re.VERBOSE,
)
_MARKUP = re.compile(r"(?i)\.(?:xml|rels|x?html?|opf)$|^mimetype$|^xl/(?!vba|printer|embed|activex).*\.bin$")


def is_bounded(member: zipfile.ZipInfo) -> bool:
    """Whether zipfile will unpack no more than the member's stated size. With bzip2 and LZMA it may."""
    return member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def markup_parts(data: bytes, only: Collection[str] = ()) -> dict[str, bytes]:
    """By name. Pictures and other media are never unpacked, unless they are asked for."""
    is_wanted = only.__contains__ if only else _is_read
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as package:
            members = [member for member in package.infolist() if is_wanted(member.filename)]
            if any(member.flag_bits & 1 for member in members):
                raise ReadError("it is protected by a password; save a copy without one")
            if not all(map(is_bounded, members)):
                raise ReadError("it is packed by a method that office programs do not use; save it again")
            if (size := sum(member.file_size for member in members) / 1e6) > MOST_MARKUP_MEGABYTES:
                raise ReadError(
                    f"it unpacks to {size:,.0f} MB, over the limit of {MOST_MARKUP_MEGABYTES} MB; split it into parts"
                )
            return {member.filename: package.read(member) for member in members}
    except zipfile.BadZipFile:
        raise ReadError("it cannot be opened: it is damaged or cut short") from None


def _is_read(name: str) -> bool:
    return bool(_MARKUP.search(name)) and not _UNREAD.match(name)


def related(parts: dict[str, bytes], name: str, kind: str = "") -> dict[str, str]:
    """The names of the parts to which this one refers, by the references' ids."""
    folder, file = posixpath.split(name)
    listing = parts.get(f"{folder}/_rels/{file}.rels", b"")
    return {
        link.get("Id", ""): posixpath.normpath(posixpath.join("/", folder, unquote(link.get("Target", "")))).lstrip("/")
        for link in (xml_tree(listing) if kind.encode() in listing else ())
        if link.get("Type", "").endswith(kind)
    }


def linked_part(element: Element, links: dict[str, str]) -> str:
    return next((links.get(value, "") for key, value in element.items() if key.endswith("}id")), "")


def check_nodes(*parts: bytes, most: int = MOST_NODES) -> None:
    """Of parts that are held as trees at one time."""
    if sum(map(len, parts)) > most and (count := sum(part.count(b"<") + part.count(b"=") for part in parts)) > most:
        raise ReadError(f"it has {count:,} XML tags and attributes, over the limit of {most:,}; split it into parts")


def packed(parts: dict[str, bytes]) -> bytes:
    """Empties `parts`, so that their memory is free before the package is read."""
    for part in parts.values():
        check_nodes(part)
    check_nodes(*parts.values(), most=2 * MOST_NODES)
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_STORED) as package:
        for name in list(parts):
            package.writestr(name, parts.pop(name))
    return file.getvalue()


def xml_tree(part: bytes | None) -> Element:
    """No entity is expanded and nothing is fetched. A part that is missing or beyond repair has an empty tree."""
    check_nodes(part or b"")
    parser = etree.XMLParser(resolve_entities=False, recover=True, remove_comments=True, remove_pis=True)
    root = etree.fromstring(part, parser) if part and part.strip() else None
    return etree.Element("missing") if root is None else root


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def attribute(element: Element | None, name: str) -> str | None:
    """In whichever namespace: strict and transitional files use different ones."""
    found = (value for key, value in element.items() if key.rpartition("}")[2] == name) if element is not None else ()
    return next(iter(found), None)


def remove(element: Element) -> None:
    """The text that follows it stays."""
    parent, before = element.getparent(), element.getprevious()
    if parent is not None:
        if before is not None:
            before.tail = (before.tail or "") + (element.tail or "")
        else:
            parent.text = (parent.text or "") + (element.tail or "")
        parent.remove(element)
