"""A sheet of sentences and tables, as text, Markdown, LaTeX or CSV."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from siftwell.fusion.files.writing import csv_text
from siftwell.text.safe import one_line

_LATEX = {
    **{mark: "\\" + mark for mark in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "|": r"\textbar{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "`": "'",
    "--": "-{}-",
}


@dataclass(frozen=True)
class Figure:
    """A number as it is shown, with its full value for CSV."""

    text: str
    value: float | None = None
    best: bool = False


@dataclass(frozen=True)
class Table:
    headings: list[str]
    groups: list[list[list[str | Figure]]]  # rows, in groups with a rule between them

    @property
    def rows(self) -> list[list[str | Figure]]:
        return [row for group in self.groups for row in group]

    @property
    def parts(self) -> list[list[list[str | Figure]]]:
        """The headings and each group that has rows."""
        return [[[*self.headings]], *filter(None, self.groups)]

    @property
    def numeric(self) -> list[bool]:
        return [any(isinstance(row[place], Figure) for row in self.rows) for place in range(len(self.headings))]


@dataclass(frozen=True)
class Verbatim:
    """Lines to be shown as they are, such as a command or a hash."""

    lines: list[str]


Sheet = list[str | Table | Verbatim]


def render(sheet: Sheet, format: str) -> str:
    if format == "csv":
        table = next(block for block in sheet if isinstance(block, Table))
        return csv_text([table.headings, *([_raw(cell) for cell in row] for row in table.rows)])
    draw = {"text": _text, "markdown": _markdown, "latex": _latex}[format]
    return "\n\n".join("\n".join(draw(block)) for block in sheet if block) + "\n"


def _raw(cell: str | Figure) -> str | float:
    if isinstance(cell, str):
        return one_line(cell)
    return cell.text if cell.value is None else cell.value


def _cells(row: list[str | Figure], escape: Callable[[str], str], bold: str) -> list[str]:
    return [
        escape(one_line(cell)) if isinstance(cell, str) else (bold if cell.best else "{}").format(escape(cell.text))
        for cell in row
    ]


def _text(block: str | Table | Verbatim) -> Iterator[str]:
    if isinstance(block, str):
        yield one_line(block)  # the terminal wraps it, and a search for a phrase still finds it
    elif isinstance(block, Verbatim):
        yield from (f"  {one_line(line)}" for line in block.lines)
    else:
        groups = [[_cells(row, str, "{}") for row in group] for group in block.parts]
        widths = [max(map(len, column)) for column in zip(*(row for group in groups for row in group), strict=True)]
        pads = [str.rjust if numeric else str.ljust for numeric in block.numeric]
        for place, group in enumerate(groups):
            if place:
                yield "  ".join("-" * width for width in widths)
            for row in group:
                yield "  ".join(pad(cell, width) for pad, cell, width in zip(pads, row, widths, strict=True)).rstrip()


def _markdown(block: str | Table | Verbatim) -> Iterator[str]:
    def escape(text: str) -> str:
        return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])|^#", r"\\\g<0>", text)

    if isinstance(block, str):
        yield escape(one_line(block))
    elif isinstance(block, Verbatim):
        yield from (f"    {one_line(line)}" for line in block.lines)
    else:
        rows = [_cells(row, escape, "**{}**") for group in block.parts for row in group]
        rows.insert(1, ["--:" if numeric else ":--" for numeric in block.numeric])
        yield from (f"| {' | '.join(row)} |" for row in rows)


def _latex(block: str | Table | Verbatim) -> Iterator[str]:
    def escape(text: str) -> str:
        return re.sub("|".join(map(re.escape, _LATEX)), lambda mark: _LATEX[mark[0]], text)

    if isinstance(block, str):
        yield escape(one_line(block))
    elif isinstance(block, Verbatim):
        yield from (f"% {one_line(line)}" for line in block.lines)
    else:
        yield r"\begin{tabular}{" + "".join("r" if numeric else "l" for numeric in block.numeric) + "}"
        for group in block.parts:
            yield r"\hline"
            yield from (" & ".join(_cells(row, escape, r"\textbf{{{}}}")) + r" \\" for row in group)
        yield from (r"\hline", r"\end{tabular}")
