"""The order in which a person reads the boxes of a slide. Files have them in the order in which they were drawn."""

import re
from collections.abc import Callable
from typing import NamedTuple

from siftwell.extraction.tables import is_figure
from siftwell.extraction.tree import Element

_OVERLAP = 0.15  # boxes are often drawn larger than their text
_MOST_BOXES = 300
_STEP = re.compile(r"(?:\w+ )?(\d{1,2})\b")


class Box(NamedTuple):
    shape: Element
    text: str
    left: float
    top: float
    width: float
    height: float


def in_reading_order(boxes: list[Box], is_right_to_left: bool = False) -> list[Element]:
    if is_right_to_left:
        boxes = [box._replace(left=-box.left - box.width) for box in boxes]
    return [box.shape for box in (_ordered(boxes) if len(boxes) <= _MOST_BOXES else boxes)]


def _ordered(boxes: list[Box]) -> list[Box]:
    """Down each column, unless the rows belong together; what spans the columns parts those above from those below."""
    columns, bands = _columns(boxes), _split(boxes, lambda box: (box.top, box.height))
    if len(columns) > 1:
        groups = bands if _read_across(bands) else columns
    else:
        groups = bands[:1]
        for band in bands[1:]:
            if 1 < len(_columns(groups[-1])) <= len(_columns(groups[-1] + band)) >= len(_columns(band)):
                groups[-1] = groups[-1] + band
            else:
                groups.append(band)
    if len(groups) < 2:
        return sorted(boxes, key=lambda box: (box.top, box.left))
    return [box for group in groups for box in _ordered(group)]


def _columns(boxes: list[Box]) -> list[list[Box]]:
    return _split(boxes, lambda box: (box.left, box.width))


def _split(boxes: list[Box], extent: Callable[[Box], tuple[float, float]]) -> list[list[Box]]:
    groups: list[list[Box]] = []
    reach = 0.0
    for box in sorted(boxes, key=lambda box: extent(box)[0] + _OVERLAP * extent(box)[1]):
        start, length = extent(box)
        if not groups or start + _OVERLAP * length > reach:
            groups.append([])
            reach = start
        groups[-1].append(box)
        reach = max(reach, start + (1 - _OVERLAP) * length)
    return groups


def _is_bold(box: Box) -> bool:
    return box.shape.find(".//{*}rPr[@b='1']") is not None


def _read_across(bands: list[list[Box]]) -> bool:
    """Whether the rows are labels with their values, or steps that are numbered from left to right."""
    rows = [sorted(band, key=lambda box: box.left) for band in bands if len(band) > 1]
    if len(rows) < 2:
        return False
    steps = [int(step[1]) if (step := _STEP.match(box.text)) else 0 for row in rows for box in row]
    return steps == list(range(1, len(steps) + 1)) or all(
        first.text.endswith(":") != second.text.endswith(":")
        or first.width < 0.6 * second.width
        or _is_bold(first) > _is_bold(second)
        or is_figure(first.text) != is_figure(second.text)
        for first, second, *_ in rows[len(rows) > 2 :]  # the first of several may be their header
    )
