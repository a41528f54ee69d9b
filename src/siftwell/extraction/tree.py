"""Parsing HTML, and asking its elements simple things."""

import re

from lxml import etree
from lxml.html import HTMLParser

from siftwell.errors import ReadError

Element = etree._Element

_NOT_LETTERS = re.compile(r"[\W_]+")
_STYLING = re.compile(r"</?(?:font|span|b|i|u|em|strong|small|big|tt)\b[^<>]*>", re.IGNORECASE)
_WRAPPERS = re.compile(r"</?(?:div|center|blockquote|section)\b[^<>]*>", re.IGNORECASE)


def parse(markup: str) -> Element:
    # Browsers read on after these end tags, and libxml2 does not.
    markup = re.sub(r"</(?:html|body)\s*>|\x00", "", markup, flags=re.IGNORECASE)
    for _ in range(2):
        parser = HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
        root = etree.fromstring(markup.encode(errors="ignore") or b" ", parser)
        if not any("depth" in fault.message for fault in parser.error_log):
            return _with_body(root) if root is not None else parser.makeelement("html")
        # Tags that are never closed nest until libxml2 gives up, so the rest is read without them.
        markup = _WRAPPERS.sub("<p>", _STYLING.sub("", markup))
    raise ReadError("its tags nest more than 2,048 deep")


def _with_body(root: Element) -> Element:
    """Where `<body>` is left out, libxml2 keeps HTML5's elements in the head, and a browser does not."""
    if strays := root.xpath("head/*[self::article or self::main or self::section or self::header or self::figure]"):
        body = next(root.iterchildren("body"), None)
        (etree.SubElement(root, "body") if body is None else body)[:0] = strays
    return root


def text_of(element: Element) -> str:
    return etree.tostring(element, method="text", encoding="unicode", with_tail=False)


def classes(element: Element | None) -> list[str]:
    return element.get("class", "").split() if element is not None else []


def letters(text: str) -> str:
    return _NOT_LETTERS.sub("", text)
