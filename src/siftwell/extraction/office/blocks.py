"""anydoc's blocks as pieces."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import anydoc

from siftwell.extraction.draft import Mention, Piece, tidy, tidy_code
from siftwell.extraction.notation import numeral
from siftwell.extraction.office.marks import CODE_LINE, INSERT, NEW_SLIDE, SLICE_END, Style, marked, resolved
from siftwell.extraction.sheets import Merged, Row, check_cells, sheet_pieces
from siftwell.extraction.tables import Cell, cell_text, is_figure, table_pieces
from siftwell.records.documents import DEEPEST_SECTION

_NUMERALS = {"decimal": "1", "lower_alpha": "a", "upper_alpha": "A", "lower_roman": "i", "upper_roman": "I"}
_LONGEST_CELL = 3000


class Walk:
    def __init__(
        self,
        is_workbook: bool,
        is_slides: bool,
        struck: Style,
        later_slices: Callable[[str], Iterator[anydoc.Table]],
        inserts: list[list[Piece]],
    ) -> None:
        self._inserts = {f"{INSERT}{number}": pieces for number, pieces in enumerate(inserts)}
        self._later_slices = later_slices
        self._is_workbook = is_workbook
        self._is_slides = is_slides
        self._struck = struck  # what text that is reported as struck out stands for
        self._slide: int | None = None

    def pieces(self, blocks: Sequence[anydoc.Block], depth: int = 0) -> Iterator[Piece]:
        for block in blocks:
            kind = block.kind
            if kind in ("heading", "paragraph"):
                yield from self._text(block, depth)
            elif kind == "list" and block.list:
                yield from self._list(block.list, depth + 1)
            elif kind == "table" and block.table:
                yield from self._table(block.table, depth)
            elif kind == "code_block":
                yield Piece("code", tidy_code(resolved(block.text or "")), page=self._slide, depth=depth)
            elif kind == "math":
                yield Piece("paragraph", tidy(_formula(block.text)), page=self._slide, depth=depth)
            elif kind == "block_quote":
                quoted = [piece for piece in self.pieces(block.blocks or (), depth) if piece.text != "*"]
                if self._is_slides and quoted:
                    quoted[0].mark = f"Speaker notes: {quoted[0].mark}".strip()
                yield from quoted

    def _text(self, block: anydoc.Block, depth: int) -> Iterator[Piece]:
        links: list[Mention] = []
        content = block.content or ()
        raw = self._inline(content, links)
        if NEW_SLIDE in raw:
            self._slide = (self._slide or 0) + 1
        if raw in self._inserts:
            yield from (replace(piece, page=self._slide) for piece in self._inserts.pop(raw))
        elif CODE_LINE in raw:
            yield Piece("code", resolved(raw).strip("\n"), depth=depth)
        elif block.kind == "heading":
            if text := tidy(resolved(raw)):
                yield Piece("heading", text, min(block.level or 1, DEEPEST_SECTION), page=self._slide)
        else:
            is_bold = _is_bold(content)
            for text in filter(None, map(tidy, resolved(raw).split("\n\n"))):
                yield Piece("paragraph", text, page=self._slide, depth=depth, links=links, is_bold=is_bold)

    def _inline(self, content: Sequence[anydoc.Inline], links: list[Mention]) -> str:
        parts = []
        for inline in content:
            kind = inline.kind
            if kind == "text":
                style = inline.style
                parts.append(marked(inline.text or "", self._struck) if style and style.strike else inline.text or "")
            elif kind == "link":
                parts.append(self._inline(inline.content or (), links))
                if inline.target and inline.target.kind != "anchor" and (words := tidy(resolved(parts[-1]))):
                    links.append(Mention(words, tidy(inline.target.value)))
            elif kind == "math":
                parts.append(_formula(inline.text))
            elif kind == "line_break":
                parts.append("\n")
            elif kind == "checkbox":
                parts.append("[x] " if inline.checked else "[ ] ")
        return "".join(parts)

    def _list(self, listing: anydoc.List, depth: int) -> Iterator[Piece]:
        style = _NUMERALS.get(listing.marker)
        for number, item in enumerate(listing.items, listing.start):
            pieces = list(self.pieces(item.blocks, depth))
            mark = (tidy(resolved(item.marker_label or "")) or f"{numeral(number, style)}.") if style else ""
            if pieces and pieces[0].depth <= depth and pieces[0].kind in ("paragraph", "heading"):
                pieces[0].mark = mark
                pieces[0].kind = "item" if pieces[0].kind == "paragraph" else "heading"
            yield from pieces

    def _table(self, table: anydoc.Table, depth: int) -> Iterator[Piece]:
        if self._is_workbook:
            yield from sheet_pieces(self._sheet(table))
            return
        grid = [[(slot.cell, list(self.pieces(slot.cell.blocks))) for slot in row if slot.cell] for row in table.grid]
        contents = [pieces for row in grid for _, pieces in row]
        is_layout = table.kind == "layout" or all(len(row) < 2 for row in grid)
        if is_layout or any(sum(len(piece.text) for piece in pieces) > _LONGEST_CELL for pieces in contents):
            yield from (piece for pieces in contents for piece in pieces)
            return
        header_rows = 0 if _lists_properties([[pieces for _, pieces in row] for row in grid]) else table.header_rows
        # In a form, boxes of many widths make a fine grid, whose columns mean nothing.
        is_form = 2 * max(map(len, grid)) < max(map(len, table.grid))
        rows = [
            [
                Cell(
                    cell_text(f"{piece.mark} {piece.text}" for piece in pieces),
                    1 if is_form else cell.col_span,
                    1 if is_form else cell.row_span,
                    number < header_rows or (bool(pieces) and all(piece.is_bold for piece in pieces)),
                )
                for cell, pieces in row
            ]
            for number, row in enumerate(grid)
        ]
        yield from table_pieces(rows, like=[Piece("row", "", page=self._slide, depth=depth)] * len(rows))

    def _sheet(self, table: anydoc.Table) -> list[Row]:
        rows, name = self._slice(table)
        for later in self._later_slices(name):
            rows += self._slice(later)[0]
            check_cells(sum(map(len, rows)))
        return rows

    def _slice(self, table: anydoc.Table) -> tuple[list[Row], str]:
        """Its rows and, if the sheet is in slices, the sheet's name."""
        grid = table.grid
        corner = grid[-1][0].cell if grid and grid[-1] else None
        last = "".join(self._inline(block.content or (), []) for block in corner.blocks) if corner else ""
        name = last[1:] if last.startswith(SLICE_END) else ""
        return [[self._value(slot.cell) for slot in row] for row in grid[: -1 if name else None]], name

    def _value(self, cell: anydoc.Cell | None) -> str:
        if not cell or not (blocks := cell.blocks):
            return ""
        text = tidy(resolved(" ".join([self._inline(block.content or (), []) for block in blocks])))
        if text and (cell.col_span > 1 or cell.row_span > 1):
            text = Merged(text)
            text.across, text.down = cell.col_span, cell.row_span
        return text


def _lists_properties(rows: list[list[list[Piece]]]) -> bool:
    """Whether each row is a label and its value. anydoc takes the first row of nearly any table for its header."""
    if any(len(row) != 2 or not row[0] for row in rows):
        return False
    value = rows[0][1][0] if rows[0][1] else Piece("paragraph", "")
    are_labels = all(label[0].is_bold or label[-1].text.endswith(":") for label, _ in rows)
    return not value.is_bold and (are_labels or is_figure(value.text))


def _is_bold(content: Sequence[anydoc.Inline]) -> bool:
    texts = [inline for inline in content if inline.kind == "link" or (inline.text or "").strip()]
    return bool(texts) and all(inline.style and inline.style.bold for inline in texts)


def _formula(source: str | None) -> str:
    from siftwell.extraction.tex import formula_text  # slow to load, and few files have formulas

    return formula_text(source or "")
