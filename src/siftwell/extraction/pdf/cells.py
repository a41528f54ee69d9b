"""A table's lines into its header and rows, with wrapped cells joined and merged cells filled in."""

from itertools import pairwise
from statistics import median

from siftwell.extraction.pdf.grid import (
    Cells,
    cell_text,
    columns_of,
    is_amount,
    is_formula,
    is_regular,
    placed,
    touched,
)
from siftwell.extraction.pdf.headers import column_names, header_depth
from siftwell.extraction.pdf.layout import Column, Row, Span, Table
from siftwell.extraction.pdf.lines import FIGURE, is_field_name
from siftwell.extraction.pdf.rules import Rules

_LEAST_ROWS = 3  # fewer lines that are drawn column by column may be one row that wraps
_MOST_CELL_PHRASES = 12
_LONGEST_MERGED = 200  # characters: without a full grid, more are the cells of several rows
_TALLEST_CELL = 12  # lines


def build_table(lines: list[list[Span]], rules: Rules, page: int) -> Table | None:
    title, top = "", lines[0][0].baseline
    if _is_banner(lines, rules):
        title, lines = lines[0][0].text, lines[1:]
    depth, is_sure = header_depth(lines, rules)
    columns = columns_of(lines[depth:], lines[:depth])
    is_framed = rules.is_framed(lines[0][0].baseline, lines[-1][0].baseline)
    if len(columns) < 2 or not (is_framed or (is_regular(lines[depth:], columns) and not is_formula(lines))):
        return None
    rows = _rows([placed(line, columns) for line in lines[depth:]], columns, rules)
    header = column_names(lines[:depth], columns, rules, lines[depth][0].baseline)
    texts = _filled(rows, columns, rules)
    if not header and len(texts) > 1 and _is_header(rows, texts):
        is_sure = _is_bold(rows[0]) and not _is_bold(rows[1])
        header = texts.pop(0)
    bottom = lines[-1][0].baseline
    return Table(header, [Row(cells, page) for cells in texts], columns, page, top, bottom, is_sure, title)


def _is_banner(lines: list[list[Span]], rules: Rules) -> bool:
    """Whether the first line is one cell as wide as the table."""
    first, below = lines[0][0], lines[1]
    sides = rules.sides(first) if len(lines[0]) == 1 < len(below) else None
    if not sides or not all(sides[0] < span.middle < sides[1] for line in lines[1:] for span in line):
        return False
    is_centred = abs(sum(sides) / 2 - first.middle) < first.size
    is_closed = rules.crossed(first.baseline, below[0].baseline, [sides])[0]
    return is_centred or is_closed or rules.sides(below[0]) != sides


def _is_bold(cells: Cells) -> bool:
    return all(span.is_bold for cell in cells for span in cell)


def _is_header(rows: list[Cells], texts: list[list[str]]) -> bool:
    """Of a table that has only words. Two plain columns are terms with their meanings."""
    if any(map(is_amount, texts[0][1:])) or any(text.endswith(":") for text in texts[0]) or not all(texts[0][1:]):
        return False
    is_brief = max(map(len, texts[0])) < 40 and not any(span.is_code for cell in rows[0] for span in cell)
    return (_is_bold(rows[0]) and not _is_bold(rows[1])) or (is_brief and len(texts[0]) > 2)


def _baselines(cells: Cells) -> list[float]:
    return [span.baseline for cell in cells for span in cell]


def _rows(lines: list[Cells], columns: list[Column], rules: Rules) -> list[Cells]:
    levels = [min(_baselines(line)) for line in lines]
    is_ruled = [any(rules.crossed(upper, lower - 2, columns)) for upper, lower in pairwise(levels)]
    starts = sum(bool(line[0]) and sum(map(bool, line)) > 1 for line in lines[1:])
    is_grid = sum(is_ruled) >= max(1, 0.7 * starts)
    labels, values = ([span.order for line in lines if line[0] and line[1] for span in line[at]] for at in (0, 1))
    is_by_column = len(labels) >= _LEAST_ROWS and max(labels) < min(values)
    rows = [lines[0]]
    for at, line in enumerate(lines[1:], 1):
        step = levels[at] - levels[at - 1]
        is_parted = is_ruled[at - 1] or (not is_by_column and _opens_row(rows[-1], lines[at : at + _TALLEST_CELL]))
        if not is_parted and _goes_on(rows[-1], line, step, columns, is_grid, is_by_column):
            rows[-1] = [above + below for above, below in zip(rows[-1], line, strict=True)]
        else:
            rows.append(line)
    return rows


def _opens_row(row: Cells, lines: list[Cells]) -> bool:
    """Whether the first line was drawn after a label that stands lower, in the middle or at the foot of its row."""
    if lines[0][0] or not (any(row[1:]) or is_field_name(row[0][-1])):
        return False
    label = next((line[0][0] for line in lines if line[0]), None)
    first = min(cell[0].order for cell in lines[0] if cell)
    return label is not None and max(span.order for cell in row for span in cell) < label.order < first


def _goes_on(row: Cells, line: Cells, step: float, columns: list[Column], is_grid: bool, is_by_column: bool) -> bool:
    """Whether a line holds more of the row's cells."""
    shared = [(above[-1], below[0]) for above, below in zip(row, line, strict=True) if above and below]
    if any(FIGURE.fullmatch(above.text) and FIGURE.fullmatch(below.text) for above, below in reversed(shared)):
        return False
    spans = [span for cell in line for span in cell]
    size = median(span.size for span in spans)
    is_label = not any(row[1:])
    if is_label and line[0]:
        above, below = row[0][-1], line[0][0]
        if above.text.endswith(":") or above.is_bold != below.is_bold or step > 1.5 * size:
            return False
        if below.left < above.left - 3 * size:
            return False
        is_full = above.right + 0.5 * size * len(below.text.split()[0]) > columns[0][1] and len(above.text) > 25
        is_drawn_with = spans[-1].order < above.order
        return below.text[0].islower() or is_full or is_drawn_with or above.text.endswith((",", " and", " of", "-"))
    if row[0] and line[0] and any(line[1:]) and is_field_name(row[0][-1]):
        return False
    is_interleaved = not is_by_column and _is_interleaved(row, line)
    is_whole = len(shared) == len(columns)
    if step < 0.9 * size or is_grid or (is_interleaved and (not is_whole or spans[0].text[0].islower())):
        return True
    if step > 1.5 * size:
        return len(spans) == 1 and bool(line[-1] and row[-1]) and not any(FIGURE.fullmatch(s.text) for s in shared[0])
    if line[0]:
        return (
            len(spans) == 1 and spans[0].text[0].islower() and not spans[0].is_code and not spans[0].text.endswith(":")
        )
    if is_label:
        return True
    has_figures = any(FIGURE.fullmatch(span.text) for span in spans)
    return not has_figures and (
        len(spans) == 1 or any(below.text[0].islower() and " " in above.text for above, below in shared)
    )


def _is_interleaved(row: Cells, line: Cells) -> bool:
    """Cells are drawn one after the other, so more of a cell comes before the cells beside it."""
    drawn = [span.order for cell in row for span in cell]
    first, at = min((cell[0].order, at) for at, cell in enumerate(line) if cell)
    is_next = not row[at] or not any(row[at][-1].order < order < first for order in drawn)
    return is_next and first < max(drawn) < first + _MOST_CELL_PHRASES * len(row)


def _filled(rows: list[Cells], columns: list[Column], rules: Rules) -> list[list[str]]:
    """The rows' texts. A cell that is merged over several rows or columns stands in each."""
    texts = [[cell_text(cell) for cell in row] for row in rows]
    is_fenced = rules.part_all(columns)
    for row, cells in zip(rows, texts, strict=True):
        for at, cell in enumerate(row if 1 < sum(map(bool, row)) < len(row) else ()):
            if cell:
                for other in _merged_across(cell[0], columns, rules, is_fenced):
                    cells[other] = cells[other] or cells[at]
    bounds = [(max(_baselines(above)), min(_baselines(below)) - 2) for above, below in pairwise(rows)]
    crossed = [rules.crossed(upper, lower, columns) for upper, lower in bounds]
    for at in range(len(columns)):
        # Where the rules between rows leave a column out, its cell goes on. Rules under figures alone mark sums.
        is_open = [any(line) and not line[at] for line in crossed]
        if any(line[at] for line in crossed) and sum(map(any, crossed)) > 0.8 * len(crossed):
            _fill_down(texts, at, is_open, is_fenced)
    if len(columns) > 2 and not any(map(any, crossed)):
        _fill_groups(texts)
    return texts


def _merged_across(span: Span, columns: list[Column], rules: Rules, is_fenced: bool) -> list[int]:
    if is_fenced and (sides := rules.sides(span)):
        return [at for at, (left, right) in enumerate(columns) if sides[0] < (left + right) / 2 < sides[1]]
    hit = touched(columns, span)
    return hit if 0 not in hit and not FIGURE.fullmatch(span.text) else []


def _fill_down(texts: list[list[str]], column: int, is_open: list[bool], is_fenced: bool) -> None:
    """A figure is repeated only where a full grid leaves no doubt."""
    start = 0
    for end, goes_on in enumerate([*is_open, False], 1):
        if not goes_on:
            said = [cells[column] for cells in texts[start:end] if cells[column]]
            is_brief = is_fenced or len(said) == 1 or sum(map(len, said)) < _LONGEST_MERGED
            if (is_fenced and len(said) == 1) or (is_brief and not any(map(FIGURE.fullmatch, said))):
                for cells in texts[start:end]:
                    cells[column] = "\n".join(said)
            start = end


def _fill_groups(texts: list[list[str]]) -> None:
    """Without rules, a label in the first column holds for the rows beneath it, if it is one of several such."""
    has_groups = any(cells[0] and not above[0] for above, cells in pairwise(texts))
    if has_groups and all(cells[1] and not is_amount(cells[1]) for cells in texts):
        for above, cells in pairwise(texts):
            cells[0] = cells[0] or ("" if "total" in cells[1].lower() else above[0])
