"""One page as a reader sees it: upright, and without the text that is hidden or struck out."""

import ctypes
import math
from collections import Counter
from dataclasses import dataclass
from itertools import repeat

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from siftwell.extraction.pdf.calls import annotations, pointer, returned, written
from siftwell.extraction.pdf.drawings import Boxes, read_drawings, stacked, transformed
from siftwell.extraction.pdf.glyph_runs import Runs
from siftwell.extraction.pdf.glyphs import Mask, read_glyphs
from siftwell.extraction.pdf.layout import Box, PdfPage

_SLANT = math.radians(8)
_WATERMARK_POINTS = 20
_SQUARE_SCRIPTS = range(0x3040, 0xA000)
_GLANCE_PIXELS = 300  # along a page that is drawn only to see its colours
_PALEST = 235
_FILLER = 3  # so few unseen characters only pad a figure


@dataclass(slots=True)
class Sight:
    """A page, and what else was seen in reading it."""

    page: PdfPage
    view: pdfium.PdfMatrix  # from the page's own coordinates to those of `page`
    pictured: float = 0.0  # the share of it that pictures cover
    paths: int = 0
    has_hidden: bool = False  # text that is white on white, invisible, or clipped away
    has_struck: bool = False


def read_page(page: pdfium.PdfPage, chars: pdfium.PdfTextPage, number: int) -> Sight:
    turn, is_vertical = _direction(chars) if chars.count_chars() else (page.get_rotation() // 90, False)
    view, width, height = _view(page, turn)
    drawings = read_drawings(page, view)
    sight = Sight(PdfPage(number, height), view, paths=drawings.paths)
    pictures = stacked(drawings.pictures)
    if len(pictures):
        shown = np.clip(pictures, 0, [width, height] * 2)
        sight.pictured = float(np.prod(shown[:, 2:] - shown[:, :2], axis=1).sum()) / max(1, width * height)
    glyphs = read_glyphs(chars, view)
    if not glyphs:
        return sight
    rules = stacked(drawings.rules)
    runs = Runs(glyphs, chars, view, drawings.windows)
    if (is_struck := runs.struck_glyphs(stacked([rules, transformed(_struck_by_annotation(page), view)]))) is not None:
        runs = Runs(glyphs, chars, view, drawings.windows, is_struck)
        runs.close_up()
    is_shown = (runs.right > 0) & (runs.left < width) & (runs.baseline > 0) & (runs.baseline - runs.size < height)
    if (runs.is_white | runs.is_invisible | runs.is_struck | runs.is_clipped).any():
        is_layer = _over(runs, runs.is_invisible, pictures)  # a scanner's own OCR lies unseen over its picture
        is_lost = runs.is_white ^ _over(runs, runs.is_white, drawings.grounds())
        # PDFium calls an area white if a gradient fills it, so only the drawn page can tell.
        unsure = _over(runs, is_lost & is_shown & (runs.lengths > _FILLER), stacked([b for _, b in drawings.areas]))
        is_lost ^= _on_colour(runs, unsure, page, turn) if unsure.any() else False
        is_hidden = is_lost | (runs.is_invisible ^ is_layer) | runs.is_clipped
        sight.page.is_ocr = bool(runs.lengths[is_layer].sum() > runs.lengths.sum() / 2)
        sight.has_hidden, sight.has_struck = bool(runs.lengths[is_hidden].sum() > _FILLER), bool(runs.is_struck.any())
        is_shown &= ~(is_hidden | runs.is_struck)
    is_level = (np.abs(runs.angle) < _SLANT) | is_vertical
    sight.page.spans = runs.spans(is_shown & is_level)
    if not is_level.all():
        # Large type on a slant is a watermark.
        is_kept = (np.abs(np.sin(2 * runs.angle)) < _SLANT) | (runs.size < _WATERMARK_POINTS)
        sight.page.asides = runs.sideways(is_shown & ~is_level & is_kept)
    sight.page.rules = list(map(Box._make, rules.tolist()))
    return sight


def _direction(chars: pdfium.PdfTextPage) -> tuple[int, bool]:
    """The quarter turns at which most text runs, and whether it is upright glyphs set downwards, as Japanese may be."""
    handle, count = pointer(chars.raw), chars.count_chars()
    sample = range(0, count, count // 11 + 1)
    matrices = written("FPDFText_GetMatrix", handle, sample, "f4", 2, is_struct=True).tolist()
    turn = Counter(round(math.atan2(b, a) / (math.pi / 2)) % 4 for a, b in matrices).most_common(1)[0][0]
    codes = returned("FPDFText_GetUnicode", ctypes.c_uint, repeat(handle), sample)
    square = [at for at, code in zip(sample, codes, strict=True) if code in _SQUARE_SCRIPTS and at + 3 < count]
    if turn or len(square) < 3:
        return turn, False
    starts, ends = (written("FPDFText_GetCharOrigin", handle, [at + step for at in square], "f8", 2) for step in (0, 3))
    is_vertical = np.mean((np.abs(ends - starts)[:, 0] < 1) & (ends[:, 1] < starts[:, 1])) > 0.6
    return (3, True) if is_vertical else (0, False)


def _view(page: pdfium.PdfPage, turn: int) -> tuple[pdfium.PdfMatrix, float, float]:
    """From the page's own coordinates, with so many quarter turns undone, and its size after that."""
    cos, sin = ((1, 0), (0, 1), (-1, 0), (0, -1))[turn]
    view = pdfium.PdfMatrix(cos, sin, sin, -cos)
    left, top, right, bottom = view.on_rect(*page.get_bbox())
    return view.translate(-left, -top), right - left, bottom - top


def _struck_by_annotation(page: pdfium.PdfPage) -> Boxes:
    strikes = []
    for annotation in annotations(page, [raw.FPDF_ANNOT_STRIKEOUT]):
        quad = raw.FS_QUADPOINTSF()
        for each in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
            raw.FPDFAnnot_GetAttachmentPoints(annotation, each, quad)
            strikes.append([quad.x1, (quad.y1 + quad.y3) / 2, quad.x2, (quad.y2 + quad.y4) / 2])
    return np.array(strikes).reshape(-1, 4)


def _on_colour(runs: Runs, chosen: Mask, page: pdfium.PdfPage, turn: int) -> Mask:
    scale = _GLANCE_PIXELS / max(page.get_size())
    bitmap = page.render(scale=scale, rotation=(90 * turn - page.get_rotation()) % 360, grayscale=True)
    pixels, found = bitmap.to_numpy(), np.zeros(len(chosen), bool)
    for at in np.flatnonzero(chosen):
        place = runs.left[at], runs.right[at], runs.baseline[at] - 0.3 * runs.size[at]
        left, right, y = (max(0, int(scale * value)) for value in place)
        found[at] = (pixels[y : y + 1, left : right + 1] < _PALEST).sum() > 0.8 * (right - left + 1)
    return found


def _over(runs: Runs, chosen: Mask, areas: Boxes) -> Mask:
    """Which of the chosen runs lie on one of the areas."""
    found = np.zeros(len(chosen), bool)
    for at in np.flatnonzero(chosen):
        x, y = (runs.left[at] + runs.right[at]) / 2, runs.baseline[at] - 0.3 * runs.size[at]
        found[at] = ((areas[:, 0] <= x) & (x <= areas[:, 2]) & (areas[:, 1] <= y) & (y <= areas[:, 3])).any()
    return found
