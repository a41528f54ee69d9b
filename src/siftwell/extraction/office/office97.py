"""What anydoc passes over in XLS and PPT files. The numbers are those of Microsoft's [MS-XLS] and [MS-PPT]."""

import io
import re
import struct
from collections.abc import Iterator

import olefile

from siftwell.extraction.draft import Piece, tidy
from siftwell.extraction.office.findings import Findings
from siftwell.extraction.office.overlays import comment_piece

_SHEET, _OBJECT, _TEXT, _CONTINUED, _END = 0x85, 0x5D, 0x1B6, 0x3C, 0x0A
_COMMENT, _SHAPES = 0x19, (0x02, 0x03, 0x06, 0x1E)  # the other kinds of object are controls
_DOCUMENT, _NOTES, _NOTES_OWNER, _LISTED_SLIDE, _SHOW = 0x3E8, 0x3F0, 0x3F1, 0x3F3, 0x3F9
_LIST, _DIRECTORY, _BLANKS = 0xFF0, 0x1772, {0xFA0: b" \0", 0xFA8: b" "}  # texts are of wide or narrow characters
_SHOW_FLAGS = re.compile(rb"\xf9\x03\x10\0\0\0.{10}(.)", re.DOTALL)  # of a _SHOW record; 4 hides its slide


def add_overlays(data: bytes, findings: Findings) -> None:
    """The text boxes and comments of an XLS file."""
    with olefile.OleFileIO(io.BytesIO(data)) as file:
        book = file.openstream("Workbook").read() if file.exists("Workbook") else b""
    hidden = []
    for kind, body in _workbook_records(book, 0):
        if kind == _SHEET:
            start, state, _, length = struct.unpack_from("<IBBB", body)
            if state & 3:
                hidden.append(_characters(body[7:])[:length])
            else:
                has_texts = struct.pack("<HH", _TEXT, 18) in book
                findings.sheets[_characters(body[7:])[:length]] = list(_overlays(book, start)) if has_texts else []
    findings.note_hidden("sheets", hidden)


def _workbook_records(book: bytes, at: int) -> Iterator[tuple[int, bytes]]:
    """Up to the end of the sheet, or of the workbook's own part. A chart within a sheet has an end of its own."""
    depth = 0
    while at + 4 <= len(book):
        kind, length = struct.unpack_from("<HH", book, at)
        depth += (kind == 0x809) - (kind == _END)
        if depth <= 0 or kind == 0x2F:  # all after this one is encrypted
            return
        yield kind, book[at + 4 : (at := at + 4 + length)]


def _characters(flagged: bytes) -> str:
    return flagged[1:].decode("utf-16-le" if flagged[:1] == b"\1" else "latin-1", "replace")


def _overlays(book: bytes, start: int) -> Iterator[Piece]:
    shape, wanted, text = 0, 0, ""
    for kind, body in _workbook_records(book, start):
        if kind == _OBJECT:
            shape = int.from_bytes(body[4:6], "little")
        elif kind == _TEXT:
            wanted, text = int.from_bytes(body[10:12], "little"), ""
        elif kind == _CONTINUED and len(text) < wanted and len(text := text + _characters(body)) >= wanted:
            if shape == _COMMENT:
                yield comment_piece(tidy(text))
            elif shape in _SHAPES:
                yield from (Piece("paragraph", line) for line in map(tidy, text.split("\n")) if line)


def without_hidden_slides(data: bytes, findings: Findings) -> bytes:
    """Nothing in a PPT file can be moved, so their texts are overwritten with spaces."""
    if not any(flags[0] & 4 for flags in _SHOW_FLAGS.findall(data)):
        return data
    with olefile.OleFileIO(copy := io.BytesIO(data), write_mode=True) as file:
        deck = bytearray(file.openstream("PowerPoint Document").read())
        tops = {start - 8: (kind, start, end) for kind, _, start, end in _deck_records(deck, 0, len(deck), 0)}
        places: dict[int, int] = {}  # of each slide, by its key. Each save adds to the file, and the last counts
        for _, at, end in (top for top in tops.values() if top[0] == _DIRECTORY):
            while at < end:
                count, key = divmod(struct.unpack_from("<I", deck, at)[0], 1 << 20)
                places |= enumerate(struct.unpack_from(f"<{count}I", deck, at + 4), key)
                at += 4 + 4 * count
        current = [tops[place] for place in sorted(places.values()) if place in tops]
        hidden: dict[int, str] = {}  # by a slide's id, its number
        number, is_hidden = 0, False
        for _, start, end in [top for top in current if top[0] == _DOCUMENT][-1:]:
            lists = [found[2:] for found in _deck_records(deck, start, end, 0) if found[:2] == (_LIST, 0)]
            for kind, _, at, stop in (record for bounds in lists for record in _deck_records(deck, *bounds, 0)):
                if kind == _LISTED_SLIDE:
                    key, slide_id = struct.unpack_from("<I8xI", deck, at)
                    _, *slide = tops.get(places.get(key, -1), (0, 0, 0))
                    number += 1
                    if is_hidden := bool(_field(deck, slide, _SHOW, 10) & 4):
                        hidden[slide_id] = str(number)
                        _blank(deck, *slide)
                elif is_hidden:  # the texts of its placeholders follow it in the list
                    _blank(deck, at - 8, stop)
        for kind, *notes in current if hidden else ():
            if kind == _NOTES and _field(deck, notes, _NOTES_OWNER, 0) in hidden:
                _blank(deck, *notes)
        findings.note_hidden("slides", list(hidden.values()))
        if hidden:
            file.write_stream("PowerPoint Document", bytes(deck))
        return copy.getvalue()


def _deck_records(deck: bytearray, at: int, end: int, depth: int) -> Iterator[tuple[int, int, int, int]]:
    """The kind, instance, start and end of each, and of those within it to this depth."""
    while at + 8 <= end:
        version, kind, length = struct.unpack_from("<HHI", deck, at)
        start, at = at + 8, min(at + 8 + length, end)
        yield kind, version >> 4, start, at
        if depth and version & 15 == 15:
            yield from _deck_records(deck, start, at, depth - 1)


def _field(deck: bytearray, bounds: list[int], kind: int, offset: int) -> int:
    starts = (start for found, _, start, _ in _deck_records(deck, bounds[0], bounds[1], 0) if found == kind)
    return next((int.from_bytes(deck[start + offset : start + offset + 4], "little") for start in starts), 0)


def _blank(deck: bytearray, start: int, end: int) -> None:
    for kind, _, first, last in _deck_records(deck, start, end, 30):
        if kind in _BLANKS:
            deck[first:last] = (_BLANKS[kind] * (last - first))[: last - first]
