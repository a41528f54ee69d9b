"""What floats over the cells of an XLSX sheet: text boxes and comments."""

import html
import re
from collections.abc import Iterator

from siftwell.extraction.draft import Piece, tidy
from siftwell.extraction.office.marks import resolved
from siftwell.extraction.package import related, xml_tree

_STRING = re.compile(rb"<si>(.*?)</si>|<si ?/>", re.DOTALL)
_TEXT_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^<>]* t="(s|inlineStr)"[^<>/]*>(.*?)</c>', re.DOTALL)
_TAG = re.compile(rb"<rPh.*?</rPh>|<[^<>]*>", re.DOTALL)
_REFERENCE = re.compile(r"([A-Z]+)(\d+)")


def overlay_pieces(parts: dict[str, bytes], sheet: str) -> list[Piece]:
    texts = [text for name in related(parts, sheet, "drawing").values() for text in _text_boxes(parts.get(name, b""))]
    pieces = [Piece("paragraph", text) for text in texts]
    if comments := list(_comments(parts, sheet)):
        rows, columns = _labels(parts, sheet)
        for reference, text in comments:
            cell = _REFERENCE.fullmatch(reference)
            labels = (rows.get(cell[2], ""), columns.get(cell[1], "")) if cell else ()
            pieces.append(comment_piece(text, *labels))
    return pieces


def comment_piece(text: str, *labels: str) -> Piece:
    """Apart from its cell, a comment needs the names of the cell's row and column."""
    subject = ", ".join(dict.fromkeys(label[:100] for label in labels if label))
    return Piece("paragraph", text, mark=f"Comment on {subject}:" if subject else "Comment:")


def _text_boxes(drawing: bytes) -> Iterator[str]:
    if b"txBody" not in drawing:
        return
    anchors = sorted(xml_tree(drawing), key=lambda anchor: (anchor.findtext("{*}from/{*}row") or "").zfill(8))
    for shape in (shape for anchor in anchors for shape in anchor.iter("{*}sp")):
        # A fallback only says that some feature needs a newer Excel.
        is_shown = next(shape.iterancestors("{*}Fallback"), shape.find("*/{*}cNvPr[@hidden='1']")) is None
        for line in shape.iterfind("{*}txBody/{*}p") if is_shown else ():
            runs = (run for run in line if run.find("{*}rPr[@strike='sngStrike']") is None)
            if text := tidy(resolved("".join(run.findtext("{*}t", " ") for run in runs))):
                yield text


def _comments(parts: dict[str, bytes], sheet: str) -> Iterator[tuple[str, str]]:
    """A thread is stored a second time as a plain comment, for older programs."""
    threads = set()
    for kind in ("threadedComment", "comments"):
        for name in related(parts, sheet, kind).values():
            for comment in xml_tree(parts.get(name)).iter("{*}threadedComment", "{*}comment"):
                reference = comment.get("ref", "")
                if kind == "threadedComment":
                    threads.add(reference)
                elif reference in threads:
                    continue
                if text := tidy(resolved("".join(part.text or "" for part in comment.iter("{*}text", "{*}t")))):
                    yield reference, text


def _labels(parts: dict[str, bytes], sheet: str) -> tuple[dict[str, str], dict[str, str]]:
    """The first text of each row, and of each column in a row that has several."""
    strings = _STRING.findall(parts.get("xl/sharedStrings.xml", b""))

    def text_of(cell: re.Match[bytes]) -> str:
        content = _TAG.sub(b"", cell[4]).strip()
        if cell[3] == b"s":
            content = _TAG.sub(b"", strings[int(content)]) if content.isdigit() and int(content) < len(strings) else b""
        return tidy(resolved(html.unescape(content.decode(errors="replace"))))

    rows: dict[str, re.Match[bytes]] = {}
    columns: dict[str, re.Match[bytes]] = {}
    for cell in _TEXT_CELL.finditer(parts.get(sheet, b"")):
        if (first := rows.setdefault(cell[2].decode(), cell)) is not cell:
            columns.setdefault(first[1].decode(), first)
            columns.setdefault(cell[1].decode(), cell)
    return {key: text_of(cell) for key, cell in rows.items()}, {key: text_of(cell) for key, cell in columns.items()}
