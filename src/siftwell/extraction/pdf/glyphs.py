"""A page's characters with their places, and the blanks that truly stand between them."""

import ctypes
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat
from unicodedata import combining

import numpy as np
import pypdfium2 as pdfium
from numpy.typing import NDArray

from siftwell.extraction.pdf.calls import pointer, returned, written
from siftwell.extraction.pdf.characters import RIGHT_TO_LEFT
from siftwell.extraction.pdf.drawings import Boxes, transformed

Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

SLIGHT_GAP = 0.13  # of a glyph's height: the narrowest that parts two words

_MARK_REACH = 0.5  # points: a vowel sign that is further from any letter stands alone
_FIRST_RIGHT_TO_LEFT = 0x590
_LAM_AND_ALEF = re.compile("ل(?=[اأإآٱ])|[اأإآٱ](?=ل)")
_BLANKS = np.zeros(0x3002, bool)
_BLANKS[[0x09, 0x0A, 0x0D, 0x20, 0xA0, *range(0x2000, 0x200C), 0x202F, 0x3000]] = True


@dataclass(slots=True)
class Glyphs:
    """Those that leave ink."""

    text: str  # with the blanks
    at: Indices  # where each stands in `text`
    index: Indices  # PDFium's number for each
    boxes: Boxes
    gaps: NDArray[np.float32]  # before each, as a share of its height
    is_spaced: Mask  # a space was typed before it
    is_sorted: bool = False  # by place, and not as drawn


def read_glyphs(chars: pdfium.PdfTextPage, view: pdfium.PdfMatrix) -> Glyphs | None:
    text = _text(chars, chars.count_chars())
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    is_blank = _BLANKS.take(codes, mode="clip")
    if is_blank.all():
        return None
    handle = pointer(chars.raw)

    def boxes_of(index: Sequence[int]) -> Boxes:
        return transformed(written("FPDFText_GetLooseCharBox", handle, index, "f4", 4, is_struct=True), view)

    if ((codes >= _FIRST_RIGHT_TO_LEFT) & (codes < 0x900) | (codes > 0xFB1C)).any() and RIGHT_TO_LEFT.search(text):
        boxes = boxes_of(range(len(text)))
        x, y = written("FPDFText_GetCharOrigin", handle, range(len(text)), "f8", 2).T
        return _by_place(text, codes, boxes, view.a * x + view.c * y + view.e, is_blank)
    index = (~is_blank).nonzero()[0]
    spaces = (is_blank & (codes != 0x0A) & (codes != 0x0D)).nonzero()[0]
    is_typed_space = np.zeros(len(codes), bool)
    is_guessed = bytes(returned("FPDFText_IsGenerated", ctypes.c_ubyte, repeat(handle), spaces.tolist()))
    is_typed_space[spaces] = np.frombuffer(is_guessed, np.uint8) == 0
    return _as_drawn(text, codes, boxes_of(index.tolist()), index, is_typed_space)


def _text(chars: pdfium.PdfTextPage, count: int) -> str:
    """Exactly one character for each glyph, since places are looked up by glyph."""
    text: str = chars.get_text_range(errors="ignore") if count else ""
    if len(text) != count:
        codes = returned("FPDFText_GetUnicode", ctypes.c_uint, repeat(pointer(chars.raw)), range(count))
        text = "".join(chr(min(code, 0x10FFFF)) for code in codes)
    return text


def _gaps(boxes: Boxes) -> NDArray[np.float32]:
    left, top, right, bottom = boxes.T
    heights = np.maximum(bottom - top, 0.1)
    gaps = np.zeros(len(boxes), np.float32)
    gaps[1:] = (left[1:] - right[:-1]) / np.maximum(heights[1:], heights[:-1])
    return gaps


def _by_place(
    text: str, codes: NDArray[np.uint32], boxes: Boxes, origins: NDArray[np.float64], is_blank: Mask
) -> Glyphs:
    """PDFium turns some right-to-left words and not others, so each line's glyphs are put as they stand."""
    kept = np.flatnonzero(~is_blank | (boxes[:, 2] > boxes[:, 0]))  # a space that it guessed has no width
    middles, heights = (boxes[kept, 1] + boxes[kept, 3]) / 2, boxes[kept, 3] - boxes[kept, 1]
    steps = np.abs(np.diff(middles, prepend=middles[0])) / np.maximum(np.maximum(heights, np.roll(heights, 1)), 0.1)
    lines = np.cumsum((np.diff(np.cumsum(codes == 0x0A)[kept], prepend=0) > 0) & (steps > 0.5))
    is_letter = np.array([text[at].isalpha() for at in kept.tolist()]) & (codes[kept] >= _FIRST_RIGHT_TO_LEFT)
    ties = np.where(is_letter & _are_ligatures_turned(text, boxes), kept, -kept)
    places = 2 * origins + boxes[:, 2]  # near their start, since a letter's tail may reach under the one before
    bearers = _bearers(text, boxes, origins, kept, is_letter)
    is_letter_itself = bearers == np.arange(len(kept))
    ranks = np.lexsort((-kept, is_letter_itself, ties[bearers], places[kept[bearers]].round(1), lines[bearers]))
    order = kept[ranks]
    boxes[:, 0] = np.minimum(boxes[:, 0], origins)  # of a browser's joined letters, the box holds only the ink
    is_inked = ~is_blank[order]
    index = order[is_inked]
    is_spaced = np.roll(~is_inked, 1)[is_inked]
    text = "".join(" " * gap + text[at] for at, gap in zip(index.tolist(), is_spaced.tolist(), strict=True))
    index = kept[bearers[ranks]][is_inked]
    return Glyphs(
        text, np.cumsum(is_spaced + 1) - 1, index, boxes[index], _gaps(boxes[index]), is_spaced, is_sorted=True
    )


def _bearers(text: str, boxes: Boxes, origins: NDArray[np.float64], kept: Indices, is_letter: Mask) -> Indices:
    """For a vowel sign, the nearest letter, whose place it takes; for any other glyph, itself. Both count in `kept`."""
    bearers, letters = np.arange(len(kept)), is_letter.nonzero()[0]
    left, top, right, bottom = boxes[kept[letters]].T
    for at, glyph in enumerate(kept.tolist() if len(letters) else ()):
        if combining(text[glyph]) and RIGHT_TO_LEFT.match(text[glyph]):
            x, y = (boxes[glyph, :2] + boxes[glyph, 2:]) / 2
            distances = np.maximum(left - x, x - right) + np.maximum(np.maximum(top - y, y - bottom), 0)
            # A browser draws both as one, and PDFium shares out one box between them.
            if (shared := (origins[kept[letters]] == origins[glyph]) & (np.abs(kept[letters] - glyph) < 5)).any():
                bearers[at] = letters[np.where(shared, left, np.inf).argmin()]
                boxes[kept[bearers[at]], 2] = boxes[[kept[bearers[at]], glyph], 2].max()
            elif distances.min() < _MARK_REACH:
                bearers[at] = letters[distances.argmin()]
    return bearers


def _are_ligatures_turned(text: str, boxes: Boxes) -> bool:
    """Whether the letters of one glyph come last first. Lam-alef tells, since alef never joins the letter after it."""
    votes = [
        found[0] != "ل"
        for found in _LAM_AND_ALEF.finditer(text)
        if (boxes[found.start()] == boxes[found.start() + 1]).all()
    ]
    return 2 * sum(votes) >= len(votes)


def _as_drawn(text: str, codes: NDArray[np.uint32], boxes: Boxes, index: Indices, is_typed_space: Mask) -> Glyphs:
    """Without the blanks that PDFium wrongly guessed in a word that is spaced out, or that it took for a column."""
    gaps = _gaps(boxes)
    is_spaced = is_typed_space[index - 1]
    glyphs = Glyphs(text, index, index, boxes, gaps, is_spaced)
    guessed = ((index[1:] - index[:-1] > 1) & ~is_spaced[1:]).nonzero()[0] + 1
    narrow = guessed[np.abs(gaps[guessed]) < 0.4]
    is_wrong = (codes[index[narrow] - 1] == 0x0A) & (gaps[narrow] < 0.1)
    if len(narrow) - is_wrong.sum() > 8 + is_spaced.sum() / 8:
        is_spaced[guessed] = codes[index[guessed] - 1] == 0x20  # this maker leaves gaps instead of typing spaces
    elif len(narrow):
        is_loose = ~is_spaced & (gaps > SLIGHT_GAP / 2) & (gaps < 0.4)
        is_amid = is_loose & np.roll(is_loose, 1) & np.roll(is_loose, -1)
        is_wrong |= (is_amid | np.roll(is_amid, 1) | np.roll(is_amid, -1))[narrow]
    if is_wrong.any():
        is_kept = np.ones(len(codes), bool)
        for at in narrow[is_wrong]:
            is_kept[index[at - 1] + 1 : index[at]] = False
        glyphs.text, glyphs.at = (
            codes[is_kept].tobytes().decode("utf-32-le", "surrogatepass"),
            np.cumsum(is_kept)[index] - 1,
        )
    return glyphs
