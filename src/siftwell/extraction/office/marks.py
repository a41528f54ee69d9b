"""Private characters that carry a style through the conversion."""

import re
import string
from functools import lru_cache
from typing import Literal

from siftwell.extraction.notation import lowered, raised
from siftwell.extraction.symbols import symbol_table

Style = Literal["raised", "lowered", "unseen", "symbol", "wingdings", "padded"]

OPENING: dict[Style, str] = {
    "raised": "\ueff0",
    "lowered": "\ueff1",
    "unseen": "\ueff2",
    "symbol": "\ueff3",
    "wingdings": "\ueff4",
    "padded": "\ueff5",  # a clause's number of two digits
}
CLOSING = "\ueff7"
CODE_LINE, NEW_SLIDE, SLICE_END, INSERT = "\ueff8", "\ueff9", "\ueffa", "\ueffb"

_MARKED = re.compile("([\ueff0-\ueff5])([^\ueff0-\ueff7]*)\ueff7")
_RUN = re.compile("([\ueff0\ueff1])[^\ueff0-\ueff7]*\ueff7(?:\\1[^\ueff0-\ueff7]*\ueff7)+")
_PRIVATE = re.compile("[\ueff0-\uf0ff]")
_ESCAPE = re.compile("_x(00[01][0-9A-Fa-f]|0020|005[Ff])_")  # how Office writes what XML cannot hold
_SYMBOL, _WINGDINGS = symbol_table("Symbol"), symbol_table("Wingdings")
# With no font known, the codes of Symbol's bracket pieces are taken for the ticks and boxes of Wingdings.
_UNMARKED: dict[int, str] = {
    **dict.fromkeys(range(0xEFF0, 0xF000), ""),
    **{code: sign for code, sign in _SYMBOL.items() if code > 0xF000},
    **{code: sign for code, sign in _WINGDINGS.items() if code > 0xF0E5},
}


@lru_cache(maxsize=256)
def font_style(font: str | None) -> Style | None:
    name = (font or "").strip("'\" ").lower().rstrip(string.digits)  # LibreOffice numbers a font that it declares twice
    return "symbol" if name == "symbol" else "wingdings" if name == "wingdings" else None


def marked(text: str, *styles: Style | None) -> str:
    """The innermost style first."""
    for style in filter(None, styles):
        text = OPENING[style] + text + CLOSING
    return text


def resolved(text: str) -> str:
    """Marked text as a reader sees it."""
    if "_x" in text:
        text = _ESCAPE.sub(lambda code: chr(int(code[1], 16)), text.replace("_x005F_x000D_", " "))
    if not _PRIVATE.search(text):
        return text
    for _ in range(3):
        text = _RUN.sub(lambda run: run[0].replace(CLOSING + run[1], ""), text)  # editors split runs at will
        text = _MARKED.sub(_shown, text)
    return text.translate(_UNMARKED)


def _shown(found: re.Match[str]) -> str:
    mark, text = found.groups()
    if mark in (OPENING["symbol"], OPENING["wingdings"]):
        return text.translate(_SYMBOL if mark == OPENING["symbol"] else _WINGDINGS)
    if mark in (OPENING["unseen"], OPENING["padded"]):
        return text.zfill(2) if mark == OPENING["padded"] else ""
    if not found.string[: found.start()].strip() or found.string[found.end() :].startswith(("/", "⁄")):
        return f" {text}" if found.start() else f"{text} "  # the top of a fraction, or the number of a note
    if mark == OPENING["lowered"] and found.string[found.start() - 1].isspace():
        return text
    return (raised if mark == OPENING["raised"] else lowered)(text.translate(_UNMARKED))
