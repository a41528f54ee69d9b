"""A sheet as people fill it: titles and remarks above a header, empty rows, tables stacked and side by side."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress, pairwise, zip_longest

from siftwell.errors import ReadError
from siftwell.extraction.draft import Piece
from siftwell.extraction.tables import YEAR, Cell, cell_text, is_figure, is_wording, table_pieces
from siftwell.records.documents import join_cells

MOST_CELLS = 6_000_000
_MOST_ROWS_ABOVE = 15
_MOST_GAPS = 20
_SAMPLE = 200  # rows that tell what a table is like
_LONGEST_CAPTION = 300
_DATE = re.compile(r"\d{4}-\d\d(?:-\d\d)?|\d\d[./]\d\d[./]\d{4}")
_UNIT = re.compile(r"[(\[][^\d()\[\]]+[)\]]|[$€£%-]")
_DIGITS = re.compile(r"\d+")

Row = list[str]


class Merged(str):
    """The text of a cell that covers others, which are empty."""

    across = down = 1


def check_cells(count: int) -> None:
    if count > MOST_CELLS:
        raise ReadError(f"it has more cells than the limit of {MOST_CELLS:,} to a sheet; split it into parts")


def sheet_pieces(rows: list[Row], lines: Sequence[int] = ()) -> list[Piece]:
    """`lines` gives each row's line in its file."""
    check_cells(sum(map(len, rows)))
    places: Sequence[int | None] = lines or [None] * len(rows)
    pieces: list[Piece] = []
    for column in _side_by_side(rows):
        stack = _Stack()
        for band in _bands(column):
            # A wider table above or below may fill the gap between two others.
            numbers = places[band]
            for part in _side_by_side(column[band]) if len(numbers) < len(rows) else [column]:
                for table in _stacked(part):
                    stack.add(part[table], numbers[table])
        pieces += stack.pieces
    return pieces


def _values(row: Row) -> Row:
    return row if all(row) else list(filter(None, row))


def _width(row: Row) -> int:
    return len(row) - row.count("")


def _used_columns(rows: list[Row]) -> list[int]:
    if rows and all(rows[0]) and max(map(len, rows)) == len(rows[0]):
        return list(range(len(rows[0])))
    return sorted({column for row in rows for column in compress(range(len(row)), row)})


def _side_by_side(rows: list[Row]) -> list[list[Row]]:
    """Tables are parted by an empty column, or where a header begins again. A title above them all goes to each."""
    used = _used_columns(rows)
    if len(used) < 4:
        return [rows]
    cuts = [column for before, column in pairwise(used) if column > before + 1]
    names = next((row for row in rows[:_MOST_ROWS_ABOVE] if _width(row) == len(used)), [])[used[0] :]
    if names and all(names) and names[0] in names[2:] and is_wording(names):
        period = names.index(names[0], 2)
        cuts += range(used[0] + period, used[-1], period) if names[period:] == names[:-period] else ()
    parts: list[list[Row]] = []
    start, titles = 0, list[Row]()
    for cut, end in pairwise([*sorted(cuts)[:_MOST_GAPS], used[-1] + 1]):
        left, right = ([row[first:last] for row in rows[: 5 * _SAMPLE]] for first, last in ((start, cut), (cut, end)))
        if _are_two_tables(left, right):
            parts.append(titles + [row[start:cut] for row in rows[len(titles) :]])
            above = parts[-1][: next(at for at, row in enumerate(right) if any(row))]
            is_title = all(_width(row) < 2 for row in above)
            start, titles = cut, [_values(row) for row in above] if is_title else []
    return [*parts, titles + [row[start:] for row in rows[len(titles) :]]] if parts else [rows]


def _are_two_tables(left: list[Row], right: list[Row]) -> bool:
    """Or one table with a column for a spacer, whose rows must stay whole."""
    wide = [[at for at, row in enumerate(side) if _width(row) > 1] for side in (left, right)]
    if min(map(len, wide)) < 2:
        return False
    ours, theirs = _header(left), _header(right)
    if not theirs:
        return False
    if ours.stop != theirs.stop:
        return True
    our_names, their_names = _values(left[ours.stop - 1]), _values(right[theirs.stop - 1])
    if our_names[:1] == their_names[:1]:
        return True
    our_columns, their_columns = (
        [values for column in zip_longest(*side[ours.stop :], fillvalue="") if (values := _values(list(column)))]
        for side in (left, right)
    )
    if not their_columns or _are_figures(their_columns[0]) or len(set(their_columns[0])) < 0.8 * len(their_columns[0]):
        return False  # its rows have no labels of their own
    is_titled = any(map(any, right[: theirs.start]))
    are_alike = all(map(_are_figures, our_columns[1:] + their_columns[1:])) or bool({*our_names} & {*their_names})
    return is_titled or are_alike or wide[1][-1] > wide[0][-1] or len(wide[1]) < 0.7 * len(wide[0])


def _are_figures(values: Row) -> bool:
    return sum(map(is_figure, values)) > 0.6 * len(values)


def _bands(rows: list[Row]) -> Iterator[slice]:
    """An empty row or a title ends a table only if a header follows, which is unlike the rows around it."""
    widths = list(map(_width, rows))
    start, count = 0, 0
    last: Row = []  # the latest row of several cells
    for at, width in enumerate(widths):
        if width and count > 1 and (not widths[at - 1] or width == 1):
            coming = [_values(row) for row in rows[at : at + 6] if _width(row) > 1]
            follows_gap = not widths[at - 1]
            # Tables of words alone are told apart by a title, and by other columns beneath it.
            is_other = follows_gap and width == 1 and _is_other_table(widths[start:at][-_SAMPLE:], coming)
            if is_other or (len(coming) > 1 and _opens_table(_values(last), coming[0], coming[1], follows_gap)):
                is_remark = width == 1 and widths[at - 1] and 0 in widths[at + 1 : at + 3]  # beneath the table above
                if not is_remark:
                    yield slice(start, at)
                    start, count = at, 0
        if width > 1:
            last, count = rows[at], count + 1
    yield slice(start, len(rows))


def _is_other_table(widths: list[int], coming: list[Row]) -> bool:
    return len(coming) > 1 and len(coming[0]) == len(coming[1]) not in widths and is_wording(coming[0])


def _opens_table(before: Row, row: Row, after: Row, follows_gap: bool) -> bool:
    if not is_wording(row) or len(row) < min(len(before), len(after)) - 1:
        return False
    among_figures = [not is_wording(before), not is_wording(after)]
    is_stopgap = len(set(row)) < len(row) == len(before) == len(after) and len(set(row[1:])) == 1  # as "n/a, n/a"
    return not is_stopgap and (any(among_figures) if follows_gap else all(among_figures) and len(row) >= len(after) - 1)


def _stacked(rows: list[Row]) -> Iterator[slice]:
    """Where the header comes again, a table begins, with as many titles as the first has."""
    head = _header(rows)
    names = _values(rows[head.stop - 1]) if head else []
    start = 0
    if len(names) > 1:
        above = [[*map(bool, row)] for row in rows[: head.stop - 1] if any(row)]
        first, last = names[0], names[-1]
        floor = head.stop
        for at in range(head.stop + 1, len(rows) - 1):
            if (last in rows[at] or first in rows[at]) and _repeats(_values(rows[at]), names):
                top, taken = at, 0
                while top > floor + 1 and taken < max(1, len(above)):
                    row = rows[top - 1]
                    if (_width(row) > 1 and [*map(bool, row)] not in above) or (taken and not any(row)):
                        break
                    top, taken = top - 1, taken + any(row)
                yield slice(start, top)
                start, floor = top, at + 1
    yield slice(start, len(rows))


def _repeats(row: Row, names: Row) -> bool:
    """Whether it is that header again, but for its corner or its years."""
    if row == names or len(row) != len(names):
        return row == names
    if [_DIGITS.sub("", text) for text in row[1:]] != [_DIGITS.sub("", text) for text in names[1:]]:
        return False
    has_words = not all(map(is_figure, names[1:]))
    is_corner_alike = _DIGITS.sub("", row[0]) == _DIGITS.sub("", names[0])
    return is_corner_alike or (len(row) > 2 and row[1:] == names[1:]) if has_words else row[0] == names[0]


class _Stack:
    """Tables down a page. One with the header of the last keeps its upper titles or, if it has none, continues it."""

    def __init__(self) -> None:
        self.pieces: list[Piece] = []
        self._titles: list[Piece] = []
        self._header = ""

    def add(self, rows: list[Row], lines: Sequence[int | None]) -> None:
        head = _header(rows)
        above = zip(rows[: head.start], lines, strict=False)
        titles = [Piece("paragraph", _line(_values(row)), line=line) for row, line in above if any(row)]
        table = _table(rows[head.start :], len(head), lines[head.start :])
        header = table[0].text if head else ""
        if header and header == self._header:
            if not titles:
                self.pieces += table[1:]
                return
            titles[:0] = self._titles[: -len(titles)]
        self._titles, self._header = titles, header
        for label, part in _periods(table, rows[head.stop :]) if head else [([], table)]:
            # The lines beneath a title stay with it, since they often give the units.
            caption = cell_text(piece.text for piece in titles + label)
            if part and 0 < len(caption) < _LONGEST_CAPTION:
                self.pieces += [Piece("caption", caption, line=(label or titles)[0].line), *part]
            else:
                self.pieces += titles + [Piece("caption", piece.text, line=piece.line) for piece in label] + part
                titles = []


def _periods(table: list[Piece], body: list[Row]) -> list[tuple[list[Piece], list[Piece]]]:
    """Under one header, the same rows may come again for each period, which a row of one cell names."""
    filled = (row for row in body if any(row))
    if _width(next(filled, [])) != 1:
        return [([], table)]
    rows = [_values(row) for row in body if any(row)]
    starts = [at for at, row in enumerate(rows[:-1]) if len(row) == 1 and len(rows[at + 1]) > 1]
    if starts[:1] != [0] or len(starts) < 2 or len({rows[at + 1][0] for at in starts}) > len(starts) / 2:
        return [([], table)]
    return [
        ([Piece("caption", rows[start][0], line=table[start + 1].line)], [table[0], *table[start + 2 : end + 1]])
        for start, end in pairwise([*starts, len(rows)])
    ]


def _line(values: Row) -> str:
    return f"{values[0].rstrip(':')}: {values[1]}" if len(values) == 2 else " ".join(values)


def _table(rows: list[Row], header_rows: int, lines: Sequence[int | None]) -> list[Piece]:
    if header_rows > 1 or any(Merged in map(type, row) for row in rows):
        return table_pieces(_cells(rows), header_rows=header_rows, like=[Piece("row", "", line=line) for line in lines])
    used = _used_columns(rows)  # the usual case, and the one that can be very long
    if used and used[-1] >= len(used):
        rows = [[row[column] for column in used if column < len(row)] for row in rows]
    pieces = [Piece("row", join_cells(row), line=line) for row, line in zip(rows, lines, strict=True) if any(row)]
    for piece in pieces[:1]:
        piece.kind, piece.opens_table = "header" if header_rows else "row", True
    return pieces


def _cells(rows: list[Row]) -> list[list[Cell | str]]:
    covered: dict[int, int] = {}  # by column: the row at which it is free again
    table: list[list[Cell | str]] = []
    for at, row in enumerate(rows):
        table.append([])
        for column, text in enumerate(row):
            if isinstance(text, Merged):
                table[-1].append(Cell(str(text), min(text.across, len(row) - column), text.down))
                covered |= dict.fromkeys(range(column, min(column + text.across, len(row))), at + text.down)
            elif covered.get(column, 0) <= at:
                table[-1].append(text)
    return table


def _header(rows: list[Row]) -> range:
    """The header's rows: where there is none, an empty range at the first row. One column alone is no table."""
    first_wide = next((at for at, row in enumerate(rows) if _width(row) > 1), None)
    if first_wide is None:
        return range(len(rows), len(rows))
    values = {at: _values(row) for at, row in enumerate(rows[: first_wide + _SAMPLE]) if any(row)}
    used = list(values)
    wide = [at for at in used[:_MOST_ROWS_ABOVE] if len(values[at]) > 1]
    widths = Counter(len(row) for row in values.values() if len(row) > 1)
    usual = max(widths, key=lambda width: (widths[width], width))
    data = next((at for at in wide if len(values[at]) > 0.6 * usual and not _could_head(rows[at])), len(rows))
    candidates = [at for at in wide if at < data and at != used[-1] and _could_head(rows[at])]
    if data < used[-1] and _has_a_year_for_a_name(rows[data], rows[used[used.index(data) + 1]]):
        candidates = candidates if any(len(values[at]) > 0.6 * usual for at in candidates) else [data]
    if not candidates:
        return range(first := data if data < len(rows) else used[0], first)
    # Remarks above it are sparse, and a header lacks at most the name of its corner.
    first = last = max(candidates, key=lambda at: min(usual, len(values[at]) + (not rows[at][0])))
    if first > used[0] and _groups(rows[first - 1]):
        first -= 1
    elif _groups(rows[first]) and last + 1 < used[-1] and last + 1 in values and is_wording(values[last + 1]):
        last += 1
    last += _further_lines(rows[last : last + 4])
    if last + 1 < used[-1] and last + 1 in values and all(map(_UNIT.fullmatch, values[last + 1])):
        last += 1
    return range(first, last + 1)


def _further_lines(rows: list[Row]) -> int:
    """Long names may run on in the rows beneath, with nothing under the corner, and figures under them."""
    count = next((at for at, row in enumerate(rows[1:]) if _width(row) < 2 or not is_wording(_values(row))), 0)
    corner = next((at for at, text in enumerate(rows[count + 1]) if text), 0) if count else 0
    if not count or any(any(row[: corner + 1]) for row in rows[1 : count + 1]):
        return 0
    beneath = [
        value for name, value in zip(rows[count][corner + 1 :], rows[count + 1][corner + 1 :], strict=False) if name
    ]
    return count if _are_figures(_values(beneath)) and not is_figure(rows[count + 1][corner]) else 0


def _could_head(row: Row) -> bool:
    """Figures may head columns too, if they rise, and are dates or have an empty corner beside them."""
    values = _values(row)
    if is_wording([value[:50] for value in values]):  # a survey's columns are headed by whole questions
        return True
    figures = values[1:] if row[0] and not is_figure(values[0]) else values
    is_series = len(figures) > 2 and all(map(is_figure, figures)) and len(set(figures)) == len(figures)
    return is_series and figures == sorted(figures) and (not row[0] or all(map(_DATE.fullmatch, figures)))


def _has_a_year_for_a_name(row: Row, below: Row) -> bool:
    """As in "item, 2024, change": its only figure is a year, and what stands beneath that is not."""
    pairs = [(name, value) for name, value in zip(row, below, strict=False) if is_figure(name)]
    return len(pairs) == 1 and bool(YEAR.fullmatch(pairs[0][0])) and not YEAR.fullmatch(pairs[0][1])


def _groups(row: Row) -> bool:
    """Whether it has a name for several columns, and is not a title across all."""
    is_merged = any(isinstance(text, Merged) and text.across > 1 and text for text in row)
    return is_merged and (_width(row) > 1 or not row[0])
