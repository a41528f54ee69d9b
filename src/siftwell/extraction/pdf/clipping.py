"""The windows through which text shows. A cropped figure or a narrow cell keeps the rest of its words out of sight."""

import ctypes
import math
from itertools import repeat
from typing import Any

import pypdfium2 as pdfium

from siftwell.extraction.pdf.calls import Handle, returned, written
from siftwell.extraction.pdf.layout import Box

EVERYWHERE = Box(-math.inf, -math.inf, math.inf, math.inf)

_MOST_CORNERS = 64  # a longer outline is a drawing's, and is taken to hide nothing


class Windows:
    """Of use only while their page is open."""

    def __init__(self, view: pdfium.PdfMatrix) -> None:
        self._page = view, EVERYWHERE
        self._forms: dict[int, tuple[pdfium.PdfMatrix, Box]] = {}  # by the address of each object inside one
        self._outlines: dict[int, Box] = {}  # by the address of their first corner, which objects share

    def enter(self, form: Handle, objects: list[Handle], matrix: pdfium.PdfMatrix) -> None:
        """A form's objects have coordinates of their own, and show only through its window."""
        frame = matrix, self.of([form]).get(0, EVERYWHERE)
        self._forms.update((inner.value or 0, frame) for inner in objects)

    def of(self, objects: list[Any]) -> dict[int, Box]:
        """By their place in the list, for those that have one. PDFium drops a lone window that hides nothing."""
        clips = returned("FPDFPageObj_GetClipPath", Handle, objects)
        counts = returned("FPDFClipPath_CountPaths", ctypes.c_int, clips)
        windows: dict[int, Box] = {}
        if not self._forms and max(counts) < 1:
            return windows
        for at in range(len(objects)) if self._forms else [at for at, count in enumerate(counts) if count > 0]:
            matrix, window = self._forms.get(objects[at].value, self._page)
            for path in range(counts[at]):
                left, top, right, bottom = self._outline(clips[at], path, matrix)
                window = Box(max(left, window[0]), max(top, window[1]), min(right, window[2]), min(bottom, window[3]))
            if window is not EVERYWHERE:
                windows[at] = window
        return windows

    def _outline(self, clip: Handle, path: int, matrix: pdfium.PdfMatrix) -> Box:
        (first,) = returned("FPDFClipPath_GetPathSegment", ctypes.c_size_t, [clip], [path], [0])
        if first not in self._outlines:
            (count,) = returned("FPDFClipPath_CountPathSegments", ctypes.c_int, [clip], [path])
            if not 0 < count <= _MOST_CORNERS:
                return EVERYWHERE
            corners = returned("FPDFClipPath_GetPathSegment", Handle, repeat(clip), repeat(path), range(count))
            xs, ys = written("FPDFPathSegment_GetPoint", None, corners, "f4", 2).T.tolist()
            self._outlines[first] = Box(*matrix.on_rect(min(xs), min(ys), max(xs), max(ys)))
        return self._outlines[first]
