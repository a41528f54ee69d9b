"""What stands on a page. Distances are in points from the top and from the side at which lines begin."""

from dataclasses import dataclass, field
from typing import NamedTuple

Column = tuple[float, float]
"""Its left and right edges."""


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float


@dataclass(slots=True)
class Span:
    """Glyphs of one style that follow each other closely, or several such `parts` joined."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    order: int = 0  # when it was drawn
    is_bold: bool = False
    is_code: bool = False
    after_space: bool = False
    is_italic: bool = False
    parts: tuple["Span", ...] = ()

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2

    def reading(self, text: str) -> "Span":
        """Other text in its place and style."""
        style = self.is_bold, self.is_code, self.after_space, self.is_italic
        return Span(text, self.left, self.right, self.baseline, self.size, self.order, *style)

    def is_aligned(self, other: "Span", slack: float) -> bool:
        return min(abs(self.left - other.left), abs(self.right - other.right), abs(self.middle - other.middle)) < slack


@dataclass(slots=True)
class Line:
    """Spans on one baseline, with wide gaps between them."""

    spans: list[Span]
    text: str
    left: float
    right: float
    baseline: float
    size: float
    is_bold: bool
    is_code: bool
    page: int = 0
    room: float = 0.0  # from its end to the edge of its column


@dataclass(slots=True)
class PdfPage:
    number: int
    height: float = 0.0
    spans: list[Span] = field(default_factory=list)
    asides: list[str] = field(default_factory=list)  # text that runs in another direction than the rest
    rules: list[Box] = field(default_factory=list)  # drawn lines, across and down
    is_ocr: bool = False


@dataclass(slots=True)
class Row:
    cells: list[str]
    page: int


@dataclass(slots=True)
class Table:
    header: list[str]
    rows: list[Row]
    columns: list[Column]
    page: int
    top: float
    bottom: float
    is_header_sure: bool  # it differs from the rows in style or in kind
    title: str = ""  # from a first row that is one cell
