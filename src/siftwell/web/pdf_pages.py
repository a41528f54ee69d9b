"""A page of a PDF as a picture, with the boxes in which quotes stand. Runs in a worker, as the file is a stranger's."""

import base64
import io
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

from siftwell.errors import ReadError

_LONGER_SIDE = 1900  # pixels
_SHORTEST_RUN = 12  # letters in a row, of a quote that is not on the page in one piece
_MOST_LETTERS = 3000  # of such a quote
_MOST_FURNITURE = 100  # letters above a page's own text

Box = tuple[float, float, float, float]
"""Left, top, width and height, as shares of the page."""

Edges = tuple[float, float, float, float]
"""Left, top, right and bottom, in pixels."""

BoxesOf = Callable[[int, int], Iterable[Edges]]
"""Where the page's characters from one number to another stand."""


@dataclass(frozen=True)
class Quote:
    text: str
    copy: int = 0  # how often the same words stand earlier on the page
    is_rest: bool = False  # it begins on the page before, and may end on this one


@dataclass(frozen=True)
class PdfPage:
    number: int
    pages: int
    image: str  # in base64
    boxes: list[list[Box]]  # for each quote; none if it was not found


def render_page(data: bytes, number: int, quotes: Sequence[Quote], is_scan: bool = False) -> PdfPage:
    import pypdfium2

    try:
        with pypdfium2.PdfDocument(data) as document:
            if not 1 <= number <= len(document):
                raise ReadError(f"the file has no page {number}")
            document.init_forms()
            page = document[number - 1]
            bitmap = page.render(scale=_LONGER_SIDE / max(*page.get_size(), 1))
            picture = io.BytesIO()
            bitmap.to_pil().save(picture, "PNG", compress_level=2)
            placed = _in_scan(bitmap) if is_scan and quotes else _in_text_layer(page, bitmap)
            boxes = _boxes(*placed, quotes, bitmap)
            return PdfPage(number, len(document), base64.b64encode(picture.getvalue()).decode(), boxes)
    except pypdfium2.PdfiumError as error:
        raise ReadError(f"its page cannot be drawn: {error}") from None


def _in_text_layer(page: Any, bitmap: Any) -> tuple[list[str], BoxesOf]:
    from pypdfium2.raw import FPDFText_GetUnicode

    text, positions = page.get_textpage(), bitmap.get_posconv(page)

    def boxes_of(first: int, last: int) -> Iterator[Edges]:
        for rectangle in range(text.count_rects(first, last - first + 1)):
            left, bottom, right, top = text.get_rect(rectangle)
            xs, ys = zip(positions.to_bitmap(left, top), positions.to_bitmap(right, bottom), strict=True)
            yield min(xs), min(ys), max(xs), max(ys)

    return [chr(min(FPDFText_GetUnicode(text, at), 0x10FFFF)) for at in range(text.count_chars())], boxes_of


def _in_scan(bitmap: Any) -> tuple[list[str], BoxesOf]:
    """OCR places whole lines, so each character gets an equal share of its line."""
    from siftwell.extraction.pdf import scans

    characters: list[str] = []
    edges: list[Edges] = []
    for text, corners in scans.placed_lines(bitmap.to_numpy()[..., :3]) if scans.is_installed() else ():
        (left, top), (right, bottom) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
        step, margin = (right - left) / len(text), (bottom - top) / 8
        characters += text
        edges += [(left + at * step, top + margin, left + (at + 1) * step, bottom - margin) for at in range(len(text))]
    return characters, lambda first, last: edges[first : last + 1]


def _boxes(characters: Sequence[str], boxes_of: BoxesOf, quotes: Sequence[Quote], bitmap: Any) -> list[list[Box]]:
    letters = [(at, letter) for at, character in enumerate(characters) for letter in _letters(character)]
    printed, width, height = "".join(letter for _, letter in letters), bitmap.width, bitmap.height
    boxes = []
    for quote in quotes:
        found = (
            box for start, end in _spans(quote, printed) for box in boxes_of(letters[start][0], letters[end - 1][0])
        )
        boxes.append(
            [(x / width, y / height, (to_x - x) / width, (to_y - y) / height) for x, y, to_x, to_y in _joined(found)]
        )
    return boxes


def _spans(quote: Quote, printed: str) -> list[tuple[int, int]]:
    """A quote is in pieces if it runs over the page's edge or a column's, or is a table's row."""
    wanted = _letters(quote.text)
    if quote.is_rest:
        top = printed[: len(wanted) + _MOST_FURNITURE]
        end = top.find(wanted[-_SHORTEST_RUN:]) + _SHORTEST_RUN
        if end < _SHORTEST_RUN or len(wanted) < _SHORTEST_RUN:
            return []
        return [(next(start for start in range(end) if wanted.endswith(top[start:end])), end)]
    start = printed.find(wanted) if wanted else -1
    for _ in range(quote.copy if start >= 0 else 0):
        start = max(start, printed.find(wanted, start + 1))
    if start >= 0:
        return [(start, start + len(wanted))]
    runs = SequenceMatcher(None, wanted[:_MOST_LETTERS], printed, autojunk=False).get_matching_blocks()
    return [(run.b, run.b + run.size) for run in runs if run.size >= _SHORTEST_RUN]


def _joined(pieces: Iterable[Edges]) -> list[Edges]:
    """One box for each line, where a change of font has made several."""
    lines: list[Edges] = []
    for left, top, right, bottom in pieces:
        if lines and left >= lines[-1][0] and _share_a_line(lines[-1], top, bottom):
            left, above, _, below = lines.pop()
            top, bottom = min(top, above), max(bottom, below)
        lines.append((left, top, right, bottom))
    return lines


def _share_a_line(line: Edges, top: float, bottom: float) -> bool:
    return min(bottom, line[3]) - max(top, line[1]) > min(bottom - top, line[3] - line[1]) / 3


def _letters(text: str) -> str:
    """Spacing, hyphens, ligatures and accents are all laid out in ways of their own."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))
