"""Boxes, ticks and rupee signs, told by their outlines: the fonts that hold them call them by any letter."""

import ctypes
from itertools import repeat
from typing import Any

import numpy as np
import pypdfium2.raw as raw
from numpy.typing import NDArray

from siftwell.extraction.pdf.calls import Handle, pointer, returned, written

_GRID = 25  # cells along each side of a glyph
_LEAST_SIDE = 0.35  # of the type size: smaller signs are bullets and punctuation
_MOST_OBLONG = 1.45
_MOST_SEGMENTS = 200
_SOLID, _FAINT = 0.85, 0.04  # shares of an area that are inked


def sign_shown(font_address: int, character: str, is_pictorial: bool) -> str | None:
    """Ticks, crosses and discs resemble letters, so they are looked for only in a font of pictures."""
    font = ctypes.cast(font_address, raw.FPDF_FONT)
    path = raw.FPDFFont_GetGlyphPath(font, ord(character), 1.0)
    count = raw.FPDFGlyphPath_CountGlyphSegments(path) if path else 0
    if not 2 < count <= _MOST_SEGMENTS:
        return None
    segments = returned("FPDFGlyphPath_GetGlyphPathSegment", Handle, repeat(pointer(path)), range(count))
    points = written("FPDFPathSegment_GetPoint", None, segments, "f4", 2)
    width, height = np.ptp(points, axis=0)
    if min(width, height) < _LEAST_SIDE:
        return None
    if character == "`" and not is_pictorial:
        return "₹"  # fonts from before Unicode had the sign put it on this key, whose own mark is far smaller
    if max(width, height) > _MOST_OBLONG * min(width, height):
        return None
    is_move = np.array(returned("FPDFPathSegment_GetType", ctypes.c_int, segments)) == raw.FPDF_SEGMENT_MOVETO
    ink = _ink((points - points.min(axis=0)) / [width, height], is_move)
    return _box(ink) or (_mark(ink) if is_pictorial else None)


def _ink(points: NDArray[Any], is_move: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Rows from the top, of an outline within the unit square. A curve is taken for the lines between its controls."""
    contours = np.split(points, np.flatnonzero(is_move)[1:])
    (x0, y0), (x1, y1) = points.T, np.concatenate([np.roll(contour, -1, axis=0) for contour in contours]).T
    steps = (np.arange(_GRID) + 0.5) / _GRID
    x, y = steps[None, :, None], steps[::-1, None, None]
    side = (x1 - x0) * (y - y0) - (x - x0) * (y1 - y0)
    winding = ((y0 <= y) & (y < y1) & (side > 0)).sum(axis=2) - ((y1 <= y) & (y < y0) & (side < 0)).sum(axis=2)
    return np.asarray(winding != 0)


def _box(ink: NDArray[np.bool_]) -> str | None:
    edge = _GRID // 5
    sides = ink[:edge], ink[-edge:], ink.T[:edge], ink.T[-edge:]
    if not all(side.any(axis=0).mean() > _SOLID and side.mean(axis=1).max() > _SOLID for side in sides):
        return None
    core = ink[edge + 1 : -edge - 1, edge + 1 : -edge - 1].mean()
    return "☐" if core < _FAINT else "■" if core > _SOLID else "☒"


def _mark(ink: NDArray[np.bool_]) -> str | None:
    """By the inked shares of its fifths across and down."""
    zones = ink.reshape(5, _GRID // 5, 5, _GRID // 5).mean(axis=(1, 3))
    corners, sides = zones[::4, ::4], zones[[0, 2, 2, 4], [2, 0, 4, 2]]
    if zones[1:4, 1:4].min() > _SOLID and sides.min() > _SOLID:
        return "•"
    if zones[2, 2] < _FAINT < sides.min() and corners.max() < sides.min():
        return "○"
    if zones[2, 2] > _SOLID / 2 and sides.max() < corners.min() and sides.mean() < 1 - _SOLID:
        return "✗"
    is_tick = max(zones[0, :2].max(), zones[4, 3:].max()) < _FAINT < min(zones[0, 4], zones[4, :3].max())
    return "✓" if is_tick and zones[1:4, 0].max() > _FAINT else None
