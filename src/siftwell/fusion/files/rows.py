"""Reading the rows of a table. Whole columns are checked and converted at once, a block of lines at a time."""

import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple, NoReturn

import numpy as np
import orjson

from siftwell.errors import InputError
from siftwell.fusion.arrays import Floats, Ints, joined, offsets_of, ranks_within, side_by_side, spread
from siftwell.fusion.files.cells import Cells
from siftwell.fusion.files.layout import JUDGMENTS, RUN, Kind, Layout, find_layout, is_number
from siftwell.fusion.runs import UNNAMED, Rows
from siftwell.fusion.strings import Strings, chained, changes, decoded, representatives

_BLOCK_BYTES = 1 << 19  # small enough for a block's arrays to stay in the processor's cache
_TRUTHS = {"true": "1", "yes": "1", "false": "0", "no": "0"}


class _Block(NamedTuple):
    rows: Rows  # a query comes again wherever its rows are interrupted
    lines: Ints


class Table:
    def __init__(self, text: bytes, kind: Kind, name: str) -> None:
        """`text` is UTF-8, and its lines end in a newline alone."""
        self.text, self.kind, self.name = text, kind, name
        self.layout: Layout = find_layout(text, kind, name)

    def rows(self) -> Rows:
        """Each query's documents and numbers, in the order of the file."""
        blocks = side_by_side(self._read_block, self._spans())
        places: dict[str, int] = {}
        runs_of_rows = [places.setdefault(query, len(places)) for block in blocks for query in block.rows.queries]
        sizes = joined((np.diff(block.rows.offsets) for block in blocks), np.int64)
        query = np.repeat(np.array(runs_of_rows, np.int64), sizes)
        ids = chained(block.rows.documents for block in blocks)
        values = joined((block.rows.values for block in blocks), float)
        self._refuse_repeats(list(places), query, ids, blocks)
        if (query[1:] < query[:-1]).any():
            order = query.argsort(kind="stable")
            ids, values = ids[order], values[order]
        offsets = offsets_of(np.bincount(query).tolist())
        if self.kind is RUN and self.layout.value is None and places:
            ranks = ranks_within(offsets).astype(float) if self.layout.rank is None else values
            values = spread(np.maximum.reduceat(ranks, offsets[:-1]), offsets) + 1 - ranks
        return Rows(list(places), offsets, ids, values)

    def _spans(self) -> Iterator[tuple[int, int, int]]:
        """Stretches of whole lines below the header: the start, the end and the number of the first line."""
        start, line = 0, self.layout.skip + 1
        for _ in range(self.layout.skip):
            start = self.text.find(b"\n", start) + 1 or len(self.text)
        while start < len(self.text):
            end = self.text.find(b"\n", start + _BLOCK_BYTES) + 1 or len(self.text)
            yield start, end, line
            line += int(np.count_nonzero(np.frombuffer(self.text, np.uint8)[start:end] == ord("\n")))
            start = end

    def _read_block(self, span: tuple[int, int, int]) -> _Block:
        start, end, first_line = span
        cells = self._checked(Cells.of(self.text[start:end], self.layout, first_line))
        size = len(cells.lines)
        queries = np.full(size, UNNAMED, "S8") if self.layout.query is None else cells.column(self.layout.query)
        offsets = np.concatenate([[0], changes(queries), [size]]) if size else offsets_of(())
        documents = cells.column(self.layout.document)
        return _Block(Rows(decoded(queries[offsets[:-1]]), offsets, documents, self._values(cells)), cells.lines)

    def _checked(self, cells: Cells) -> Cells:
        layout = self.layout
        misshapen = cells.counts < layout.needed
        if not layout.is_trec_run:  # trec_eval lets anything follow the tag
            misshapen |= cells.counts > layout.width
        if misshapen.any():
            number, count = cells.lines[misshapen][0], cells.counts[misshapen][0]
            line = self.text.split(b"\n", number)[number - 1].decode().strip()
            self._refuse(number, f"expected {layout.width} field(s), but found {count}: {line:.80}")
        if layout.heading:
            cells = cells.only(cells.column(layout.document) != layout.heading.encode())
        for what, place in (("document", layout.document), ("query", layout.query)):
            if place is not None and (empty := cells.is_empty(place)).any():
                self._refuse(cells.lines[empty][0], f"the {what} is empty.")
        if layout.is_trec_run and layout.rank is not None and not _only_digits(ranks := cells.column(layout.rank)):
            for number, rank in zip(cells.lines.tolist(), decoded(ranks), strict=True):
                if not is_number(rank):
                    self._refuse(number, f"the rank {rank!r:.40} is not a number. Ids with spaces need tabs or CSV.")
        return cells

    def _values(self, cells: Cells) -> Floats:
        what, place = ("rank", self.layout.rank) if self.layout.value is None else (self.kind.value, self.layout.value)
        if place is None or not len(cells.lines):
            return np.ones(len(cells.lines))
        texts = cells.column(place, spare=1)
        values = _json_numbers(texts)
        if values is None:
            numbered = zip(decoded(texts), cells.lines.tolist(), strict=True)
            values = np.array([self._spelled_number(text, what, line) for text, line in numbered])
        wrong = ~np.isfinite(values)
        if what != "score":
            wrong |= values != np.floor(values)
        if wrong.any():
            sort, text = "finite" if what == "score" else "whole", texts[wrong][0].decode()
            self._refuse(cells.lines[wrong][0], f"the {what} must be a {sort} number, not {text:.40}.")
        return values

    def _spelled_number(self, text: str, what: str, line: int) -> float:
        spelled = _TRUTHS.get(text.lower(), text) if self.kind is JUDGMENTS else text
        if self.layout.delimiter == ";" and what == "score":  # how spreadsheets save where the decimal mark is a comma
            spelled = spelled.replace(",", ".")
        try:
            return float(spelled)
        except ValueError:
            advice = " Write it without commas; the decimal mark is a point." if "," in text else ""
            self._refuse(line, f"the {what} {text!r:.40} is not a number.{advice}")

    def _refuse_repeats(self, queries: list[str], query: Ints, ids: Strings, blocks: list[_Block]) -> None:
        standing_for = representatives(ids, query)
        if (repeated := standing_for != np.arange(len(ids))).any():
            row = standing_for[repeated.argmax()]
            first, second, *_ = joined((block.lines for block in blocks), np.int64)[standing_for == row]
            where = f" for query {queries[query[row]]}" if queries[query[row]] else ""
            self._refuse(second, f"the document {ids[row].decode()} stands twice{where}, first on line {first}.")

    def _refuse(self, line: int, fault: str) -> NoReturn:
        raise InputError(f"{self.name}, line {line}: {fault}") from None


def _only_digits(texts: Strings) -> bool:
    if texts.dtype == object:
        return False
    letters = texts.view(np.uint8)
    return bool(letters[:: texts.itemsize].all() and ((letters - ord("0") < 10) | (letters == 0)).all())


def _json_numbers(texts: Strings) -> Floats | None:
    """The numbers, if JSON spells them alike: its parser rounds as `float` does, and takes a whole column at once."""
    if texts.dtype == object:
        return None
    letters = np.maximum(texts.view(np.uint8), ord(" ")).reshape(len(texts), -1)
    letters[:-1, -1] = ord(",")
    if ((letters[:, 0] - ord("0") < 10) | (letters[:, 0] == ord("-"))).all():
        with suppress(ValueError, struct.error):
            return np.frombuffer(struct.pack(f"{len(texts)}d", *orjson.loads(b"[%b]" % letters.tobytes())))
    return None
