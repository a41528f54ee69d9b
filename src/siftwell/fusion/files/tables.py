"""Reading the rows of a table, grouped by query."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import NoReturn

import numpy as np

from siftwell.errors import InputError
from siftwell.fusion.arrays import Floats
from siftwell.fusion.files.layout import JUDGMENTS, RUN, Kind, Layout, fields, find_layout, is_number
from siftwell.fusion.files.regular import Stretch, read_regular
from siftwell.fusion.runs import SEPARATOR, UNNAMED, first_repeat

_BLOCK_CHARACTERS = 1 << 18  # small enough for a block's arrays to stay in the processor's cache
_TRUTHS = {"true": "1", "yes": "1", "false": "0", "no": "0"}


class Table:
    def __init__(self, text: str, kind: Kind, name: str) -> None:
        self.text, self.kind, self.name = text, kind, name
        self.layout: Layout = find_layout(text, kind, name)

    def by_query(self) -> Iterator[tuple[str, list[str], Floats]]:
        """Each query's documents and numbers, in the order of the file."""
        # Bytes, so that a file whose queries take turns line by line needs no more memory than a tidy one.
        gathered: dict[str, tuple[bytearray, bytearray]] = defaultdict(lambda: (bytearray(), bytearray()))
        for number, block in self._blocks():
            regular = read_regular(block, self.layout, whole=self.kind is not RUN)
            for query, packed, values in regular or self._read_rows(number, block):
                ids, numbers = gathered[query]
                ids += packed
                numbers += values.tobytes()
        for query in list(gathered):
            ids, numbers = gathered.pop(query)
            documents, values = ids[:-1].decode().split(SEPARATOR), np.frombuffer(numbers)
            if (twice := first_repeat(documents)) is not None:
                self._refuse_repeat(query, twice)
            if self.kind is RUN and self.layout.value is None:
                values = self._scores_from_ranks(values)
            yield query, documents, values

    def _scores_from_ranks(self, ranks: Floats) -> Floats:
        if self.layout.rank is None:
            return np.arange(len(ranks), 0, -1, dtype=float)
        return np.asarray(ranks.max() + 1 - ranks)

    def _blocks(self) -> Iterator[tuple[int, str]]:
        """Stretches of whole lines below the header, each with the number of its first line."""
        start, number = 0, self.layout.skip + 1
        for _ in range(self.layout.skip):
            start = self.text.find("\n", start) + 1 or len(self.text)
        while start < len(self.text):
            end = self.text.find("\n", start + _BLOCK_CHARACTERS) + 1 or len(self.text)
            block = self.text[start:end]
            yield number, block
            start, number = end, number + block.count("\n")

    def _read_rows(self, number: int, block: str) -> Iterator[Stretch]:
        for query, rows in groupby(self._rows(number, block), key=itemgetter(1)):
            _, _, documents, values = zip(*rows, strict=True)
            yield query, (SEPARATOR.join(documents) + SEPARATOR).encode(), np.array(values)

    def _rows(self, first: int, block: str) -> Iterator[tuple[int, str, str, float]]:
        layout = self.layout
        column = layout.rank if layout.value is None else layout.value
        # Under a header, empty cells at the end of a row are no fault.
        needed = max(layout.query or 0, layout.document, column or 0) + 1 if layout.heading else layout.width
        open_ended = layout.width == 6 and not layout.heading
        for number, line in enumerate(block.split("\n"), first):
            cells = fields(line, layout.delimiter)
            if len(cells) < needed and layout.delimiter == "\t" and len(line.split()) == layout.width:
                cells = fields(line, None)
            if not cells or cells[layout.document : layout.document + 1] == [layout.heading]:
                continue
            if len(cells) < needed or (len(cells) > layout.width and not open_ended):
                self._refuse(number, f"expected {layout.width} field(s), but found {len(cells)}: {line.strip():.80}")
            query, document = UNNAMED if layout.query is None else cells[layout.query], cells[layout.document]
            if not document or (not query and layout.query is not None):
                self._refuse(number, f"the {'query' if document else 'document'} is empty.")
            if open_ended and not is_number(cells[3]):
                self._refuse(number, f"the rank {cells[3]!r:.40} is not a number. Ids with spaces need tabs or CSV.")
            yield number, query, document, 1.0 if column is None else self._number(cells[column], number)

    def _number(self, text: str, number: int) -> float:
        what = "rank" if self.layout.value is None else self.kind.value
        spelled = _TRUTHS.get(text.lower(), text) if self.kind is JUDGMENTS else text
        if self.layout.delimiter == ";" and what == "score":  # how spreadsheets save where the decimal mark is a comma
            spelled = spelled.replace(",", ".")
        try:
            value = float(spelled)
        except ValueError:
            advice = " Write it without commas; the decimal mark is a point." if "," in text else ""
            self._refuse(number, f"the {what} {text!r:.40} is not a number.{advice}")
        if not math.isfinite(value) or (what != "score" and value % 1):
            self._refuse(number, f"the {what} must be a {'finite' if what == 'score' else 'whole'} number, not {text}.")
        return value

    def _refuse_repeat(self, query: str, document: str) -> NoReturn:
        rows = (row for first, block in self._blocks() if document in block for row in self._rows(first, block))
        lines = [number for number, *pair, _ in rows if pair == [query, document]] or [1, 1]
        where = f" for query {query}" if query else ""
        self._refuse(lines[1], f"the document {document} stands twice{where}, first on line {lines[0]}.")

    def _refuse(self, number: int, fault: str) -> NoReturn:
        raise InputError(f"{self.name}, line {number}: {fault}") from None
