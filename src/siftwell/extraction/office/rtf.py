"""Marking the text of RTF files."""

import re
from dataclasses import dataclass, replace

from siftwell.extraction.office.marks import CLOSING, OPENING, Style, font_style

_TOKEN = re.compile(
    rb"(?P<text>(?:\\u-?\d+ ?|\\'[\da-fA-F]{2}|\\[{}\\~_]|[^\\{}]+)++)"
    rb"|\\(?P<word>[a-z]+)(?P<number>-?\d{1,9})? ?|\\.|.",
    re.DOTALL,
)
_FONT = re.compile(rb"\\f(\d+)(?:\\[a-z]+-?\d* ?|\{\\\*[^{}]*\}| ){0,20}+(Symbol|Wingdings)\s*(?:\{[^{}]*\})?;")
_NOT_TEXT = {b"fonttbl", b"colortbl", b"stylesheet", b"info", b"pict", b"fldinst", b"listtable", b"listtext", b"pntext"}
_POSITIONS: dict[bytes, Style | None] = {b"super": "raised", b"sub": "lowered", b"nosupersub": None}


@dataclass(slots=True)
class _Group:
    is_text: bool = True
    position: Style | None = None
    is_unseen: bool = False
    is_deleted: bool = False
    font: Style | None = None


def marked_rtf(data: bytes) -> bytes:
    fonts = {number: font_style(name.decode()) for number, name in _FONT.findall(data)}
    parts: list[bytes] = []
    groups, copied, at = [_Group()], 0, 0
    while token := _TOKEN.match(data, at):
        at, group, word = token.end(), groups[-1], token["word"]
        if token[0] == b"{":
            groups.append(replace(group))
        elif token[0] == b"}":
            del groups[max(1, len(groups) - 1) :]
        elif word == b"bin":
            at += max(0, int(token["number"] or 0))
        elif word in _NOT_TEXT:
            group.is_text = False
        elif word in _POSITIONS:
            group.position = _POSITIONS[word]
        elif word == b"up":  # raised by hand, by so many half points
            group.position = "raised" if int(token["number"] or 6) >= 5 else None
        elif word in (b"v", b"striked", b"deleted"):
            group.is_unseen = token["number"] != b"0"
            group.is_deleted = group.is_unseen and word == b"deleted"
        elif word == b"par" and group.is_deleted:  # or the paragraph would keep its number
            parts += data[copied : token.start()], b"{}"
            copied = at
        elif word == b"f":
            group.font = fonts.get(token["number"])
        elif word == b"plain":
            groups[-1] = _Group(group.is_text)
        elif token["text"] and group.is_text and token["text"].strip(b"\r\n"):
            styles: list[Style] = [*filter(None, ("unseen" if group.is_unseen else group.position, group.font))]
            if styles:
                opening = "".join(OPENING[style] for style in styles)
                parts += data[copied : token.start()], _escaped(opening), token[0], _escaped(CLOSING * len(styles))
                copied = at
    return b"".join([*parts, data[copied:]])


def _escaped(marks: str) -> bytes:
    return b"{\\uc0%s}" % b"".join(b"\\u%d " % (ord(mark) - 0x10000) for mark in marks)
