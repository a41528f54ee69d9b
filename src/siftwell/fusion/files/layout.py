"""Working out how a table of runs, judgments or lengths is laid out, from its first lines."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice

from siftwell.errors import InputError

# A spreadsheet would run such a cell, so CSV is written with an apostrophe before it, and read without.
FORMULA = re.compile(r"'*[=+\-@\t\r]")

_COMMENT = re.compile(r"#+(\s|$)")
_SAMPLE_BYTES = 50_000
_SAMPLE_LINES = 40
_DELIMITERS = ("\t", ",", ";", "|", None)  # None is any white space
QUERY = ("qid", "queryid", "topicid", "questionid", "query", "topic", "question", "q")
DOCUMENT = ("docid", "docno", "documentid", "corpusid", "passageid", "pid", "did", "doc", "document", "id", "url")
RANK = ("rank", "position", "pos")


@dataclass(frozen=True)
class Kind:
    """One sort of table: what its number is called, and the shapes that it has without a header."""

    value: str
    headings: tuple[str, ...]
    line: str
    # The columns of query, document and value, by the number of fields in a line.
    shapes: dict[int, tuple[int | None, int, int | None]]


RUN = Kind(
    "score",
    ("score", "similarity", "sim", "relevancescore", "rsv", "relevance"),
    "query Q0 document rank score tag",
    {1: (None, 0, None), 3: (0, 1, 2), 6: (0, 2, 4)},
)
JUDGMENTS = Kind(
    "grade",
    ("relevance", "rel", "grade", "label", "judgment", "judgement", "relevant", "rating", "score"),
    "query 0 document grade",
    {1: (None, 0, None), 3: (0, 1, 2), 4: (0, 2, 3)},
)
LENGTHS = Kind("length", ("tokens", "length", "tokencount", "len"), "document tokens", {2: (None, 0, 1)})


@dataclass(frozen=True)
class Layout:
    delimiter: str | None
    width: int
    query: int | None
    document: int
    value: int | None
    rank: int | None = None
    skip: int = 0  # lines up to and including the header
    heading: str | None = None  # of the document's column, to know the header if it comes again

    @property
    def needed(self) -> int:
        """The cells that a row must have. Under a header, empty cells at its end are no fault."""
        number = self.rank if self.value is None else self.value
        return max(self.query or 0, self.document, number or 0) + 1 if self.heading else self.width

    @property
    def is_trec_run(self) -> bool:
        return self.width == 6 and not self.heading


def fields(line: str, delimiter: str | None) -> list[str]:
    """A line's fields. A comment or an empty row has none."""
    if _COMMENT.match(line):
        return []
    if delimiter is None:
        return line.split()
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) if '"' in line else None
    except csv.Error:
        cells = None
    cells = [cell.strip() for cell in cells or line.split(delimiter)]
    if "'" in line and delimiter == ",":
        cells = [cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def find_layout(text: bytes, kind: Kind, name: str) -> Layout:
    sample = text[: len(text) - len(text.lstrip()) + _SAMPLE_BYTES].decode(errors="ignore").split("\n")
    lines = list(islice(((number, line) for number, line in enumerate(sample, 1) if fields(line, None)), _SAMPLE_LINES))
    for number, line in lines:
        for delimiter in _DELIMITERS:
            if layout := _from_header(fields(line, delimiter), delimiter, number, kind, name):
                _refuse_rows_above(layout, lines, name)
                return layout
    if not lines:
        return Layout(None, 1, None, 0, None)

    readings = [_usual_width(lines, delimiter) for delimiter in _DELIMITERS]
    # A delimiter is believed if it gives a known shape. Otherwise it is part of an id, as a comma in a URL is.
    for delimiter, (width, _, cells) in zip(_DELIMITERS, readings, strict=True):
        if kind is RUN and width > 6 and (delimiter is None or readings[-1][0] != 6):
            width = 6  # trec_eval lets anything follow the tag
        if width > 1 and width in kind.shapes and not (width == 3 and cells[1].upper() == "Q0"):
            query, document, value = kind.shapes[width]
            if width == 3 and kind is RUN:
                _refuse_whole_numbers(lines, delimiter, name)
            if width == 3 and delimiter and readings[-1][0] in (4, 6) and not is_number(cells[2]):
                continue
            return Layout(delimiter, width, query, document, value, rank=3 if width == 6 else None)

    width, number, cells = max(readings, key=lambda reading: reading[0])
    if 1 in kind.shapes and readings[-1][0] == 1 and (width == 1 or not any(map(is_number, cells))):
        heading = re.sub(r"[\W_]", "", lines[0][1].lower())
        titled = heading in DOCUMENT and heading not in ("did", "pid")
        return Layout(None, 1, None, 0, None, skip=lines[0][0] if titled else 0)
    swapped = (kind is RUN and width == 4) or (kind is JUDGMENTS and width == 6)
    advice = "Give the judgments first, then the runs." if swapped else "Mend it, or name the columns in a header."
    raise InputError(f"{name}, line {number}: expected `{kind.line}`, but found {width} field(s). {advice}")


def is_number(text: str) -> bool:
    try:
        float(text.replace(",", "."))
    except ValueError:
        return False
    return True


def _from_header(cells: list[str], delimiter: str | None, number: int, kind: Kind, name: str) -> Layout | None:
    if len(cells) < 2 or any(map(is_number, cells)):
        return None
    headings = [re.sub(r"[\W_]", "", cell.lower()) for cell in cells]

    def column(names: tuple[str, ...]) -> int | None:
        return next((headings.index(known) for known in names if known in headings), None)

    query, document, value = column(QUERY), column(DOCUMENT), column(kind.headings)
    rank = column(RANK) if kind is RUN else None
    if document is None and query is not None and (value, rank) != (None, None) and delimiter:
        raise InputError(f"{name}, line {number}: no column holds the document. Call it doc_id.")
    if document is None or (query, value, rank) == (None, None, None):
        return None
    if value is None and rank is None:
        if delimiter is None and len(cells) > 2:
            return None  # a title that happens to hold these words
        if len(cells) > 2 or kind is LENGTHS:
            raise InputError(f"{name}, line {number}: no column holds the {kind.value}. Call it {kind.headings[0]}.")
    if query is None and kind is not LENGTHS and len(cells) > 1 + (value is not None) + (rank is not None):
        raise InputError(f"{name}, line {number}: no column holds the query. Call it query_id.")
    query = None if kind is LENGTHS else query
    return Layout(delimiter, len(cells), query, document, value, rank, number, cells[document])


def _refuse_rows_above(layout: Layout, lines: list[tuple[int, str]], name: str) -> None:
    """What stands above the header is passed over as a title, unless it looks like data."""
    for number, line in lines:
        cells = fields(line, layout.delimiter)
        if number < layout.skip and len(cells) == layout.width and is_number(cells[layout.value or layout.rank or 0]):
            raise InputError(
                f"{name}, line {number}: a row above the header on line {layout.skip}. Move the header up."
            )


def _usual_width(lines: list[tuple[int, str]], delimiter: str | None) -> tuple[int, int, list[str]]:
    """The commonest number of fields (the larger on a tie), with the first line that has it."""
    rows = [(number, fields(line, delimiter)) for number, line in lines]
    counts = Counter(len(cells) for _, cells in rows if cells) or Counter([0])
    width = max(counts, key=lambda width: (counts[width], width))
    return next((width, number, cells) for number, cells in rows if len(cells) == width)


def _refuse_whole_numbers(lines: list[tuple[int, str]], delimiter: str | None, name: str) -> None:
    if all(cell.isdigit() for _, line in lines for cell in fields(line, delimiter)[2:3]):
        raise InputError(
            f"{name}, line {lines[0][0]}: the third field may be a rank or a score, which run opposite ways. "
            "Add a header: query, document, and either rank or score."
        )
