"""The addresses in a page, an `llms.txt` or a sitemap. These are strangers' files, so nothing here raises."""

import re
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from io import BytesIO
from itertools import islice

import lxml.etree
import lxml.html
from w3lib.encoding import html_to_unicode

from siftwell.net.wire import Response
from siftwell.reading import signals

MAX_SITEMAP_ADDRESSES = 50_000  # both as the protocol has them
MAX_SITEMAP_BYTES = 50 * 2**20

_MOST_LINKS = 20_000
_LONGEST_LABEL = 200
_MARKDOWN_LINK = re.compile(
    r"(?<!!)\[([^\[\]\n]{0,300})\]\(<?([^\s()<>]{1,2000})>?[^()\n]{0,300}\)(?::([^\[\n]{0,300}))?"
)


@dataclass
class PageLinks:
    links: list[tuple[str, str]] = field(default_factory=list)  # each address as written, with the words about it
    base: str = ""
    canonical: str = ""
    onward: str = ""  # where a page that only redirects leads
    may_index: bool = True


@dataclass
class Sitemap:
    pages: list[str] = field(default_factory=list)
    sitemaps: list[str] = field(default_factory=list)
    is_cut: bool = False  # it is over the protocol's limits


def page_links(reply: Response) -> PageLinks:
    content_type = reply.headers.get("content-type", "")
    rules = _robots_rules(reply.headers.get_list("x-robots-tag"))
    found = PageLinks()
    if (signals.is_html(reply) or "text/html" in content_type) and not reply.url.endswith((".md", ".txt")):
        with suppress(lxml.etree.LxmlError, ValueError):
            text = html_to_unicode(content_type, reply.content)[1]
            tree = lxml.html.document_fromstring(text.encode(), lxml.html.HTMLParser(encoding="utf-8"))
            found = _html_links(tree)
            found.onward = signals.refresh_target(reply, " ".join(tree.text_content().split())) or ""
            named = (meta for meta in tree.iter("meta") if meta.get("name", "").lower() in ("robots", "siftwell"))
            rules |= _robots_rules([meta.get("content", "") for meta in named])
    elif "markdown" in content_type or reply.url.endswith(".md"):
        found.links = markdown_links(reply.text)
    found.may_index = not rules & {"noindex", "none"}
    if rules & {"nofollow", "none"}:
        found.links = []
    return found


def markdown_links(text: str) -> list[tuple[str, str]]:
    return [(link[2], f"{link[1]} {link[3] or ''}") for link in islice(_MARKDOWN_LINK.finditer(text), _MOST_LINKS)]


def read_sitemap(content: bytes) -> Sitemap:
    """XML or one address a line, plain or gzipped. What stands before a fault is kept."""
    if content.startswith(b"\x1f\x8b"):
        try:
            content = zlib.decompressobj(16 + zlib.MAX_WBITS).decompress(content, MAX_SITEMAP_BYTES + 1)
        except zlib.error:
            return Sitemap()
    sitemap = Sitemap(is_cut=len(content) > MAX_SITEMAP_BYTES)
    content = content.removeprefix(b"\xef\xbb\xbf").lstrip()
    if not content.startswith(b"<"):
        lines = islice(re.finditer(rb"(?m)^[ \t]*(https?://\S+)", content), MAX_SITEMAP_ADDRESSES + 1)
        sitemap.pages = [line[1].decode("utf-8", "replace") for line in lines]
    else:
        entries = lxml.etree.iterparse(BytesIO(content), resolve_entities=False, recover=True)
        with suppress(lxml.etree.LxmlError):
            for _, element in entries:
                if len(sitemap.pages) + len(sitemap.sitemaps) > MAX_SITEMAP_ADDRESSES:
                    break
                _take_entry(element, sitemap)
    sitemap.is_cut |= len(sitemap.pages) + len(sitemap.sitemaps) > MAX_SITEMAP_ADDRESSES
    return sitemap


def _take_entry(element: lxml.etree._Element, sitemap: Sitemap) -> None:
    parent = element.getparent()
    if parent is None:
        return
    kind = str(parent.tag).rpartition("}")[2]
    if str(element.tag).rpartition("}")[2] == "loc" and element.text and kind in ("url", "sitemap"):
        (sitemap.pages if kind == "url" else sitemap.sitemaps).append(element.text.strip())
    if element.getprevious() is not None:  # so that the tree never grows
        del parent[0]


def _html_links(tree: lxml.html.HtmlElement) -> PageLinks:
    found = PageLinks()
    for element in islice(tree.iter("a", "area", "frame", "iframe", "link", "base"), _MOST_LINKS):
        target, relations = element.get("href") or element.get("src") or "", element.get("rel", "").lower().split()
        if element.tag == "base":
            found.base = found.base or target
        elif element.tag == "link":
            found.canonical = target if "canonical" in relations else found.canonical
        elif target and not target.startswith("#") and "nofollow" not in relations:
            found.links.append((target, _label(element)))
    return found


def _label(link: lxml.html.HtmlElement) -> str:
    """Its words, with those beside it in a list: an index or a table of contents says there what the page is on."""
    parent = link.getparent()
    beside = [parent.text, link.tail] if parent is not None and parent.tag in ("li", "dt", "dd", "td") else []
    if parent is not None and parent.tag == "span" and (following := link.getnext()) is not None:
        beside = [following.text_content()]
    words = (link.text_content(), link.get("title"), *beside)
    return " ".join(text[:_LONGEST_LABEL] for text in words if text)


def _robots_rules(values: list[str]) -> set[str]:
    """A header's rule for another robot, as in `googlebot: noindex`, is not one for us."""
    general = (value.lower().removeprefix("siftwell:") for value in values)
    return {rule.strip() for value in general if ":" not in value.partition(",")[0] for rule in value.split(",")}
