"""Titles and snippets as plain text."""

import html
import re
import unicodedata

from siftwell.text.safe import printable

# Only tags that engines and feeds really send: `vector<int>` and `a < b` are text.
_INLINE = "a|abbr|b|big|cite|code|del|em|font|i|img|ins|kbd|mark|s|small|span|strike|strong|sub|sup|time|tt|u|wbr"
_BLOCK = "article|blockquote|body|br|dd|div|dl|dt|h[1-6]|hr|html|li|ol|p|pre|section|table|tbody|td|th|thead|tr|ul"
_ATTRIBUTES = r"(?:\s+[\w:-]+\s*=[^<>]*|\s*/?)>"
_HIDDEN = re.compile(r"<(script|style)\b[^<>]*>[^<]*(?:<(?!/?\1)[^<]*)*</\1\s*>|<!--[^<>]*-->", re.I)
_BLOCK_TAG = re.compile(rf"</?(?:{_BLOCK}|jats:(?:p|title|sec|list-item)){_ATTRIBUTES}", re.I)
_INLINE_TAG = re.compile(rf"</?(?:{_INLINE}|(?:jats|mml):[\w-]+){_ATTRIBUTES}", re.I)
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
_ENTITY = re.compile(r"&(?:amp;)*(#?\w{1,31};)")  # with its semicolon, as `?a=1&copy=2` holds none


def _without_markup(markup: str) -> str:
    markup = _COLOUR_CODE.sub("", unicodedata.normalize("NFC", markup))
    if "<" in markup:
        markup = _INLINE_TAG.sub("", _BLOCK_TAG.sub("\n", _HIDDEN.sub(" ", markup)))
    return _ENTITY.sub(lambda entity: html.unescape(f"&{entity[1]}"), markup)


def plain_line(markup: str) -> str:
    return " ".join(printable(_without_markup(markup)).split())


def plain_paragraphs(markup: str) -> str:
    lines = (line.strip() for line in printable(_without_markup(markup)).split("\n"))
    return "\n\n".join(line for line in lines if line)
