"""OCR: the picture of a page as spans. The models come inside RapidOCR's package, and run on this machine."""

import math
import os
import time
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from statistics import median
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from siftwell.extraction.allowance import has_time
from siftwell.extraction.pdf.layout import PdfPage, Span
from siftwell.extraction.pdf.notes import Notes

LONGEST_SIDE = 2000  # pixels: 170 to the inch on A4
MOST_PAGES = 500
NOT_INSTALLED = "OCR is not installed (pip install 'siftwell[ocr]')"

_LEGIBLE = 0.8  # the model's confidence in a line
_PAGE_POINTS = 800
_USUAL_SECONDS = 6.0

Pixels = NDArray[np.uint8]
"""Rows of blue, green and red."""


class _Line(NamedTuple):
    text: str
    score: float
    corners: NDArray[np.float32]  # clockwise from the top left

    @property
    def width(self) -> float:
        return math.dist(self.corners[0], self.corners[1])

    @property
    def height(self) -> float:
        return math.dist(self.corners[0], self.corners[3])

    @property
    def is_legible(self) -> bool:
        """In a script that it lacks, the model is sure of the few signs that it knows, and skips the rest."""
        is_whole = len(self.text) + 1 > 0.6 * self.width / self.height or "..." in self.text
        return self.score >= _LEGIBLE and is_whole


def is_installed() -> bool:
    return find_spec("rapidocr") is not None


class Scanner:
    """Reads the scanned pages of one document, as far as the limits allow, and keeps the notes on them."""

    def __init__(self, notes: Notes) -> None:
        self._notes = notes
        self._count = 0
        self._slowest = _USUAL_SECONDS

    def read(self, picture: Callable[[], Pixels], number: int) -> PdfPage | None:
        if refusal := self._refusal():
            self._notes.add(f"no text was taken from the scan on {{}}: {refusal}", number)
            return None
        started = time.monotonic()
        page, illegible = _recognised(picture(), number)
        self._count += 1
        self._slowest = max(self._slowest, time.monotonic() - started)
        if page.spans:
            self._notes.add("the text of {} was read by OCR, and may have errors", number)
        elif not illegible:
            self._notes.add("OCR found no text in the picture on {}", number)
        if illegible:
            self._notes.add("text that OCR could not make out on {} is left out", number)
        return page

    def _refusal(self) -> str | None:
        if not is_installed():
            return NOT_INSTALLED
        if self._count >= MOST_PAGES:
            return f"OCR reads at most {MOST_PAGES} pages of a file; split it into parts"
        if not has_time(1.5 * self._slowest):
            return "there was no time left for OCR; save the file and read it from your disk"
        return None


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    return RapidOCR(
        params={
            "Global.log_level": "critical",
            "Global.text_score": 0.0,
            "Global.use_cls": False,  # it turns some long lines upside down; whole pages are turned here instead
            "Global.max_side_len": 4 * LONGEST_SIDE,
            "Det.limit_side_len": 256,
            "Rec.rec_batch_num": 1,  # a batch is padded to its longest line
            "EngineConfig.onnxruntime.intra_op_num_threads": min(4, max(1, (os.cpu_count() or 1) // 2)),
        }
    )


def _recognised(pixels: Pixels, number: int) -> tuple[PdfPage, int]:
    """The page, and how many of its lines were illegible."""
    lines, pixels = _upright(pixels)
    scale = _PAGE_POINTS / max(pixels.shape)
    legible = [line for line in lines if line.is_legible]
    page = PdfPage(number, pixels.shape[0] * scale, is_ocr=True)
    illegible = sum(not line.is_legible and line.width > 3 * line.height for line in lines)
    if len(legible) > illegible:  # else the few that pass are chance likenesses, as in a script that it lacks
        page.spans = _spans(legible, scale)
    return page, illegible


def _lines(pixels: Pixels) -> list[_Line]:
    found = _engine()(np.ascontiguousarray(pixels))
    texts = getattr(found, "txts", None)
    return list(map(_Line, map(str.strip, texts), found.scores, found.boxes)) if texts else []


def placed_lines(pixels: Pixels) -> list[tuple[str, NDArray[np.float32]]]:
    """The text of each line of an upright picture, with its corners in pixels, clockwise from the top left."""
    return [(line.text, line.corners) for line in _lines(pixels) if line.text]


def _confidence(lines: list[_Line]) -> float:
    lengths = [max(line.width, line.height) for line in lines]
    return float(np.average([line.score for line in lines], weights=lengths)) if lines else 0.0


def _upright(pixels: Pixels) -> tuple[list[_Line], Pixels]:
    """The lines of a page that may have been scanned on its side or upside down, and the page as it is read."""
    lines = _lines(pixels)
    is_sure = _confidence(lines) > 0.9
    if sum(line.height for line in lines) > sum(line.width for line in lines):
        pixels = np.rot90(pixels, 1 if is_sure else -1)  # RapidOCR has read each tall line turned to the left
        return _lines(pixels), pixels
    if lines and not is_sure and _confidence(turned := _lines(np.rot90(pixels, 2))) > _confidence(lines):
        return turned, np.rot90(pixels, 2)
    return lines, pixels


def _spans(lines: list[_Line], scale: float) -> list[Span]:
    """Straightened, and with one size for the body text, whose boxes differ with the letters in them."""
    longest = sorted(lines, key=lambda line: -line.width)[: len(lines) // 3 + 1]
    skew = median(math.atan2(*(line.corners[1] - line.corners[0])[::-1]) for line in longest)
    straighten = scale * np.array([[math.cos(skew), -math.sin(skew)], [math.sin(skew), math.cos(skew)]])
    height = median(line.height for line in lines)
    pitch = median(line.width / len(line.text) for line in longest)
    spans = []
    for order, line in enumerate(lines):
        corners = line.corners @ straighten
        ratio = min(line.height / height, line.width / len(line.text) / pitch)
        size = round(0.8 * scale * height * (ratio if ratio > 1.25 and len(line.text) > 3 else 1), 1)
        left, right = float(corners[:, 0].min()) + 0.2 * size, float(corners[:, 0].max()) - 0.2 * size
        baseline = float(corners[:, 1].mean()) + 0.3 * size
        spans.append(Span(line.text, left, max(right, left + 1), baseline, size, order, after_space=True))
    return spans
