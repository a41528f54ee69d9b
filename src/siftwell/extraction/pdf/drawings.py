"""What is drawn on a page besides text: rules, shaded areas and pictures."""

import ctypes
from dataclasses import dataclass, field
from itertools import compress, pairwise, repeat
from typing import Any

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw
from numpy.typing import NDArray

from siftwell.extraction.pdf.calls import Handle, pointer, returned, written
from siftwell.extraction.pdf.clipping import Windows

Boxes = NDArray[np.float32]
"""A row for each box: its least x and y, then its greatest."""

_THICKEST_RULE = 3.2  # PDFium's bounds add a stroke's width on both sides
_MOST_SEGMENTS = 600  # a longer path is a drawing, not a table's grid
_MOST_FRAMES = 3000
_WHITE = 0xFFFFFF
_NO_BOXES = np.empty((0, 4), np.float32)


@dataclass(slots=True)
class Drawings:
    """Of use only while their page is open."""

    windows: Windows
    rules: list[Boxes] = field(default_factory=list)
    pictures: list[Boxes] = field(default_factory=list)
    paths: int = 0
    areas: list[tuple[list[Any], Boxes]] = field(default_factory=list)  # the paths that are filled
    gradients: list[Boxes] = field(default_factory=list)

    def grounds(self) -> Boxes:
        """Whatever white text would show against."""
        tinted = [boxes[_colours(paths).min(axis=1) < 250] for paths, boxes in self.areas]
        return stacked([*self.pictures, *self.gradients, *tinted])


def stacked(boxes: list[Boxes]) -> Boxes:
    return np.concatenate(boxes) if boxes else _NO_BOXES


def transformed(boxes: Boxes, matrix: pdfium.PdfMatrix) -> Boxes:
    if not len(boxes):
        return _NO_BOXES
    a, b, c, d, e, f = matrix.get()
    corners = np.array([[a, c], [b, d]], np.float32) @ boxes.T.reshape(2, 2, -1).astype(np.float32, copy=False)
    corners += np.array([[e], [f]], np.float32)
    return np.concatenate([np.minimum(*corners), np.maximum(*corners)]).T


def read_drawings(page: pdfium.PdfPage, view: pdfium.PdfMatrix) -> Drawings:
    drawings = Drawings(Windows(view))
    count = raw.FPDFPage_CountObjects(page)
    _gather(drawings, returned("FPDFPage_GetObject", Handle, repeat(pointer(page.raw)), range(count)), view)
    return drawings


def _gather(drawings: Drawings, objects: list[Any], matrix: pdfium.PdfMatrix) -> None:
    found = returned("FPDFPageObj_GetType", ctypes.c_int, objects)
    if found.count(raw.FPDF_PAGEOBJ_TEXT) == len(found):
        return
    kinds = np.frombuffer(bytes(found), np.uint8)
    is_drawn = kinds != raw.FPDF_PAGEOBJ_TEXT
    objects, kinds = _chosen(objects, is_drawn), kinds[is_drawn]
    boxes = transformed(written("FPDFPageObj_GetBounds", None, objects, "f4", 4), matrix)
    is_wide, is_tall = (boxes[:, 2:] - boxes[:, :2] > _THICKEST_RULE).T
    is_path = kinds == raw.FPDF_PAGEOBJ_PATH
    drawings.paths += found.count(raw.FPDF_PAGEOBJ_PATH)
    drawings.rules.append(boxes[is_path & is_wide & ~is_tall])
    drawings.pictures.append(boxes[kinds == raw.FPDF_PAGEOBJ_IMAGE])
    drawings.gradients.append(boxes[kinds == raw.FPDF_PAGEOBJ_SHADING])
    if (is_shape := is_path & is_tall).any():
        _add_shapes(drawings, _chosen(objects, is_shape), boxes[is_shape], is_wide[is_shape], matrix)
    for at in (kinds == raw.FPDF_PAGEOBJ_FORM).nonzero()[0]:
        form = ctypes.cast(objects[at], raw.FPDF_PAGEOBJECT)
        places = map(ctypes.c_ulong, range(raw.FPDFFormObj_CountObjects(form)))
        inner = returned("FPDFFormObj_GetObject", Handle, repeat(objects[at]), places)
        placed = _matrix(form).multiply(matrix)
        drawings.windows.enter(objects[at], inner, placed)
        _gather(drawings, inner, placed)


def _chosen(objects: list[Any], mask: NDArray[np.bool_]) -> list[Any]:
    return list(compress(objects, mask.tobytes()))


def _colours(paths: list[Any]) -> NDArray[np.uint32]:
    return written("FPDFPageObj_GetFillColor", None, paths, "u4", 4)[:, :3]


def _add_shapes(
    drawings: Drawings, paths: list[Any], boxes: Boxes, is_wide: NDArray[np.bool_], matrix: pdfium.PdfMatrix
) -> None:
    """Paths of some height: areas, frames, and the rules that run down."""
    is_filled, is_stroked = (written("FPDFPath_GetDrawMode", None, paths, "i4", 2) > 0).T
    is_area, is_rule = is_wide & is_filled, ~is_wide
    drawings.areas.append((_chosen(paths, is_area), boxes[is_area]))
    if (is_rule & ~is_stroked).any():
        # A narrow cell that is shaded like its row is no rule.
        colours = _colours(paths)
        shades = (colours @ np.array([1 << 16, 1 << 8, 1])).tolist()
        tints = {*compress(shades, is_area & (colours.min(axis=1) > 128)), _WHITE}
        is_rule &= is_stroked | np.array([shade not in tints for shade in shades])
    drawings.rules.append(boxes[is_rule])
    if frames := _chosen(paths, is_wide & is_stroked)[:_MOST_FRAMES]:
        drawings.rules.append(transformed(_straight_strokes(frames), matrix))


def _matrix(drawn: Any) -> pdfium.PdfMatrix:
    matrix = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(drawn, matrix)
    return pdfium.PdfMatrix.from_raw(matrix)


def _straight_strokes(paths: list[Any]) -> Boxes:
    """The sides of frames, and the lines of a grid that is drawn as one path."""
    counts = returned("FPDFPath_CountSegments", ctypes.c_int, paths)
    matrices = written("FPDFPageObj_GetMatrix", None, paths, "f4", 6, is_struct=True).tolist()
    strokes = []
    for path, count, (a, b, c, d, e, f) in zip(paths, counts, matrices, strict=True):
        segments = returned("FPDFPath_GetPathSegment", Handle, repeat(path), range(count * (count <= _MOST_SEGMENTS)))
        kinds = returned("FPDFPathSegment_GetType", ctypes.c_int, segments)
        if raw.FPDF_SEGMENT_BEZIERTO not in kinds:
            points = written("FPDFPathSegment_GetPoint", None, segments, "f4", 2).tolist()
            strokes += [
                [a * x0 + c * y0 + e, b * x0 + d * y0 + f, a * x1 + c * y1 + e, b * x1 + d * y1 + f]
                for ((x0, y0), (x1, y1)), kind in zip(pairwise(points), kinds[1:], strict=True)
                if kind == raw.FPDF_SEGMENT_LINETO and (x0 == x1) != (y0 == y1)
            ]
    return np.array(strokes).reshape(-1, 4)
