"""Finding the tables among a region's lines: stretches whose gaps line up."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, takewhile
from operator import attrgetter

from siftwell.extraction.notation import raised
from siftwell.extraction.pdf.cells import build_table
from siftwell.extraction.pdf.grid import is_amount, touched
from siftwell.extraction.pdf.layout import Column, Line, Span, Table
from siftwell.extraction.pdf.lines import FIGURE, Typesetter
from siftwell.extraction.pdf.rules import Rules
from siftwell.extraction.tables import CAPTION

_CURRENCY = re.compile(r"(?:[A-Z]{0,2}\$|[€£¥₹₩]) ?\(?|\(")
_CLOSING = re.compile(r"[)%]{1,2}|% ?\)|\) ?%")
_FIGURES = re.compile(r"[$£¥ ]*[\d(—][\d.,()%— ]* [$£¥][\d.,()%—$£¥ ]*")
_MARK = re.compile(r"\(\w{1,2}\)|[*†‡]+")
_WIDEST_STEP = 3.6  # between rows, in type sizes
_MOST_COLUMNS = 60


def with_tables(
    lines: list[Line], setter: Typesetter, body_size: float, is_typewritten: bool
) -> Iterator[Line | Table]:
    done = at = 0
    rules = None
    while at < len(lines):
        line = lines[at]
        if len(line.spans) < 2 or (line.is_code and not is_typewritten) or _is_justified(line):
            at += 1
            continue
        rules = rules or Rules(setter.rules, _indented(lines))
        finder = _Finder(lines, setter, rules, body_size)
        first, last = finder.extent(at, done)
        table = finder.table(first, last)
        if table:
            yield from lines[done:first]
            yield table
            done = last
        at = last if table or last - at > 8 else at + 1
    yield from lines[done:]


def _indented(lines: list[Line]) -> Iterator[Span]:
    """The phrases that may be cells beside a label. An underlined label heads the rows beneath it."""
    margin = min(line.left for line in lines)
    return (span for line in lines for span in line.spans if span.left > margin + span.size)


def _is_justified(line: Line) -> bool:
    """Whether its gaps are only the spaces of prose, stretched to fill the line."""
    if line.room > 1.5 or any(after.left - before.right > 1.8 * line.size for before, after in pairwise(line.spans)):
        return False
    return sum(word.isalpha() and word.islower() for word in line.text.split()) > 3 and not _has_amounts(line)


def _figures_apart(span: Span) -> list[Span]:
    """In narrow columns, a currency sign may stand closer to the figure before it than to its own."""
    if not _FIGURES.fullmatch(span.text):
        return [span]
    width = (span.right - span.left) / len(span.text)
    return [
        replace(
            span, text=found[0], left=span.left + width * found.start(), right=span.left + width * found.end(), parts=()
        )
        for found in re.finditer(r"[$£¥]|[^ $£¥]+(?: ?%)?", span.text)
    ]


def _figures_whole(spans: list[Span]) -> list[Span]:
    """A currency sign goes with the figure after it, and a closing bracket or per cent sign with the one before."""
    parted = [part for span in spans for part in (_figures_apart(span) if " " in span.text else (span,))]
    whole = parted[:1]
    for span in parted[1:]:
        last = whole[-1]
        if _CURRENCY.fullmatch(last.text) and FIGURE.fullmatch(span.text):
            whole[-1] = span.reading(last.text + span.text)
        elif _CLOSING.fullmatch(span.text) and FIGURE.fullmatch(last.text) and span.left - last.right < 2 * span.size:
            whole[-1] = last.reading(last.text + span.text)
        elif span.size < 0.85 * last.size and _MARK.fullmatch(span.text) and span.left - last.right < 2.5 * last.size:
            whole[-1] = last.reading(last.text + raised(span.text))
        else:
            whole.append(span)
    return whole


class _Finder:
    """Grows one table from a line with gaps in it, downwards and then upwards."""

    def __init__(self, lines: list[Line], setter: Typesetter, rules: Rules, body_size: float) -> None:
        self._lines, self._setter, self._rules, self._body_size = lines, setter, rules, body_size
        self._columns: list[Column] = []
        self._rows: list[Line] = []  # the lines with gaps

    def extent(self, seed: int, floor: int) -> tuple[int, int]:
        """The lines that may form a table with the one at `seed`, none of them before `floor`."""
        lines = self._lines
        self._add(lines[seed], lines[seed].spans)
        last, last_row = seed + 1, seed
        for at in range(seed + 1, len(lines)):
            above, line = lines[at - 1], lines[at]
            is_framed = self._rules.is_framed(above.baseline, line.baseline)
            if not is_framed and self._is_parted(above, line):
                break
            if len(spans := self._cut(line)) > 1:
                if self._heads_again(line):
                    last = last_row + 1  # what hangs beneath that row is the top of this header
                    break
                if not is_framed and self._restarts(line, lines[last - 1]):
                    break
                self._add(line, spans)
                last, last_row = at + 1, at
            elif not is_framed and self._is_outside(line, above, at - last):
                break
            elif last == at and self._hangs(line, above, is_framed):
                last = at + 1
        first = seed
        while first > floor and self._heads(first - 1):
            first -= 1
        return first, last

    def _add(self, line: Line, spans: list[Span]) -> None:
        self._rows.append(line)
        if len(spans) > len(self._columns):
            self._columns = [(span.left, span.right) for span in spans]
        elif len(spans) == len(self._columns):
            pairs = zip(self._columns, spans, strict=True)
            wider = [(min(left, span.left), max(right, span.right)) for (left, right), span in pairs]
            is_apart = all(one[1] < other[0] for one, other in pairwise(wider))
            self._columns = wider if is_apart else [(span.left, span.right) for span in spans]

    def _with_labels(self) -> list[Column]:
        """The columns. Their fullest line may be a header, which has nothing above the labels."""
        label = self._rows[-1].spans[0]
        return [(label.left, label.right)] * (label.right < self._columns[0][0]) + self._columns

    def _is_parted(self, above: Line, line: Line) -> bool:
        """By the end of a frame, by a heading, or by a space. Rows of figures may have a wider one between them."""
        if len(self._rows) > 1 and self._rules.is_framed(self._rows[0].baseline, self._rows[-1].baseline):
            return len(self._rules.posts(line.baseline - 2)) < 3 or _step(above, line) > 1.9
        if len(line.spans) == 1 and line.size > 1.14 * max(self._body_size, self._rows[-1].size):
            return True
        if (step := _step(above, line)) <= _WIDEST_STEP:
            return False
        is_alike = _has_amounts(line) and _has_amounts(above) and abs(line.right - above.right) < line.size
        return step > 1.6 * _WIDEST_STEP or not is_alike

    def _heads_again(self, line: Line) -> bool:
        """Whether a header follows the figures directly, as that of six months may follow those of three."""
        if is_amount(line.spans[-1].text) or _has_amounts(line) or not _has_amounts(self._rows[-1]):
            return False
        header = list(takewhile(lambda row: not _has_amounts(row), self._rows))
        is_unlabelled = line.left > self._with_labels()[0][1]
        return bool(header) and (any(row.text == line.text for row in header) or (is_unlabelled and _has_years(line)))

    def _restarts(self, line: Line, above: Line) -> bool:
        """After a space, another table opens with a header of its own, or with other columns."""
        rows = self._rows
        if len(rows) < 2 or _step(above, line) < 1.7:
            return False
        usual = _step(*rows[-2:]) if rows[-1].is_bold and _has_amounts(rows[-1]) else _step(*rows[:2])  # after a total
        if _step(above, line) < 1.2 * usual < 3:
            return False
        if not _has_amounts(line) and (line.is_bold or _has_years(line)):
            return _has_amounts(above) or not rows[-1].is_bold
        if (rows[-1].is_bold or _has_amounts(line)) and not _has_amounts(rows[-1]):
            return False  # so far there is only a header
        later = [span for span in line.spans[1:] if not _CURRENCY.fullmatch(span.text)]
        known = [span for row in rows[-6:] for span in row.spans[1:]]
        return 2 * sum(any(span.is_aligned(other, span.size) for other in known) for span in later) < len(later)

    def _is_outside(self, line: Line, above: Line, since: int) -> bool:
        """Whether a line without gaps ends the table, `since` lines after its last row."""
        columns = self._columns
        is_at_start = line.left < columns[0][1]
        if CAPTION.match(line.text) or (
            is_at_start and (since > 4 or (line.text[-1] == "." and _step(above, line) > 1.7))
        ):
            return True
        is_label = len(columns) > 2 and line.right < columns[-1][0] and (line.text[-1] == ":" or line.is_bold)
        reaches_over = is_at_start and line.right > columns[1][0] + line.size
        return reaches_over and not (is_label and since == 0 and len(line.text) < 70)

    def _hangs(self, line: Line, above: Line, is_framed: bool) -> bool:
        """Whether it is the end of a cell of the row above."""
        step = _step(above, line)
        if is_framed or step < 0.9:
            return True
        if line.left > self._columns[0][1]:
            return step < 1.6 or (step < 2.6 and abs(line.left - above.spans[-1].left) < 1)
        is_level = line.left > above.left - 1 and abs(line.size - above.size) < 0.3
        return is_level and line.text[0].islower() and step < 1.35

    def _heads(self, at: int) -> bool:
        """Whether a line above the table belongs to its header, or to a cell of its first row."""
        line, below, columns = self._lines[at], self._lines[at + 1], self._with_labels()
        step = _step(line, below)
        if step > 2.4 or CAPTION.match(line.text) or (line.is_code and not below.is_code):
            return False
        if self._rules.is_framed(below.baseline, below.baseline):
            return self._rules.is_framed(line.baseline, below.baseline)
        if step < 0.9 or len(self._cut(line)) > 1:
            return True
        start = min(columns[0][0], self._rows[-1].left)
        if line.left < columns[0][1] or line.right > max(row.right for row in self._rows) + 4 * line.size:
            return False
        if self._rules.under(line.spans[0], below.baseline, start):
            return True
        # A title stands in the middle of the table or of the page, and a paragraph ends where it began.
        ends = (columns[-1][1], line.right + line.room)
        is_centred = any(abs((line.left - start) - (end - line.right)) < 2 * line.size for end in ends)
        is_prose = line.text[-1] in ".:" or (
            at > 0
            and self._lines[at - 1].right > columns[-1][1] + 4 * line.size
            and abs(self._lines[at - 1].left - line.left) < 1
        )
        is_alike = line.is_bold == below.spans[-1].is_bold and line.size < 1.2 * below.size
        return line.left > columns[1][0] - 6 * line.size and is_alike and not (is_centred or is_prose)

    def _cut(self, line: Line) -> list[Span]:
        """Its phrases, parted at their slight gaps if that gives each part a column of its own."""
        columns = self._columns
        if len(line.spans) >= len(columns) or not any(span.parts for span in line.spans):
            return line.spans
        groups: list[list[Span]] = []
        for span in line.spans:
            is_across = span.parts and len(touched(columns, span)) > 1
            parts = sorted(span.parts, key=attrgetter("left")) if is_across else [span]
            groups.append(parts[:1])
            for before, part in pairwise(parts):
                if part.left - before.right > (0.5 if part.after_space else 0.13) * part.size:
                    groups.append([])
                groups[-1].append(part)
        if len(groups) != len(columns):
            return line.spans
        spans = list(map(self._setter.joined, groups))
        return spans if all(at in touched(columns, span) for at, span in enumerate(spans)) else line.spans

    def table(self, first: int, last: int) -> Table | None:
        lines = self._lines[first:last]
        rows = [_figures_whole(self._cut(line)) for line in lines]
        if sum(len(row) > 1 for row in rows) < 2 or max(map(len, rows)) > _MOST_COLUMNS:
            return None
        return build_table(rows, self._rules, lines[0].page)


def _step(above: Line, below: Line) -> float:
    return (below.baseline - above.baseline) / max(above.size, below.size)


def _has_years(line: Line) -> bool:
    return sum(bool(re.search(r"\b(?:19|20)\d\d\b", span.text)) for span in line.spans) > 1


def _has_amounts(line: Line) -> bool:
    return any(is_amount(span.text) for span in line.spans[:0:-1])
