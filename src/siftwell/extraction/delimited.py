"""CSV and TSV."""

import csv
import io
import re
from collections import Counter
from itertools import islice

from siftwell.extraction.draft import Draft, tidy
from siftwell.extraction.sheets import check_cells, sheet_pieces

_SEPARATORS = "\t;,|"  # in a tie the first wins, since commas also stand within numbers
_STATED = re.compile(r'"?sep=(.)"?[,;]*\n')
_UNTIDY = re.compile('  |="|_x000D_')

csv.field_size_limit(2**30)


def read_delimited(text: str) -> Draft:
    stated = _STATED.match(text)
    text = "\n" + text[stated.end() :] if stated else text
    separator = stated[1] if stated else max(_SEPARATORS, key=lambda mark: _evenness(text[:50_000], mark))
    check_cells(text.count(separator) // 2)  # some may be within cells
    try:
        rows, lines = _rows(text, separator)
    except csv.Error:  # a quote that is never closed would swallow the rows after it
        rows = [_lone_row(line, separator) for line in text.split("\n")]
        lines = list(range(1, len(rows) + 1))
    return Draft(sheet_pieces(rows, lines))


def _rows(text: str, separator: str) -> tuple[list[list[str]], list[int]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=separator != " ", strict=True)
    rows, lines = [], [1]
    for row in reader:
        joined = f" {' '.join(filter(None, row))} "
        is_tidy = joined.isascii() and joined.isprintable() and not _UNTIDY.search(joined)
        rows.append(row if is_tidy else [_value(cell) for cell in row])
        lines.append(reader.line_num + 1)
    return rows, lines[:-1]


def _lone_row(line: str, separator: str) -> list[str]:
    is_open = line.count('"') % 2 or separator == "\t"
    cells = line.split(separator) if is_open else next(csv.reader([line], delimiter=separator), [])
    return [_value(cell) for cell in cells]


def _value(cell: str) -> str:
    """`="0042"` is how an export keeps a spreadsheet from dropping the zeros."""
    cell = cell.replace("_x000D_", " ")  # a line break that came from a workbook
    return tidy(cell[2:-1] if cell.startswith('="') and cell.endswith('"') else cell)


def _evenness(sample: str, separator: str) -> int:
    """How many rows have the commonest number of cells, if that is several."""
    rows = islice(csv.reader(io.StringIO(sample), delimiter=separator, skipinitialspace=True), 200)
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
