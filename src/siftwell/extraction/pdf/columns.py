"""Reading order: a page's phrases as regions, each of which is read from the top down."""

import math
from collections.abc import Iterator
from itertools import groupby, pairwise, takewhile
from operator import attrgetter
from statistics import median

from siftwell.extraction.pdf.layout import Span
from siftwell.extraction.pdf.lines import FIGURE, is_field_name, rows_of

_DEEPEST = 12
_MOST_TRIALS = 40
_MANY_LINES = 8
_FAR = 6  # type sizes between two blocks
_BLOCK_PHRASES = 24


def regions(phrases: list[Span], is_ordered: bool = True, depth: int = 0) -> list[list[list[Span]]]:
    """The rows of each. `phrases` are in the order in which they were drawn, which is a hint only if `is_ordered`."""
    if is_ordered and depth < _DEEPEST and (blocks := _blocks_abreast(phrases)):
        return [region for block in blocks if block for region in regions(block, is_ordered, depth + 1)]
    rows = rows_of(phrases)
    row_of: dict[int, int] = {}
    tried: list[tuple[float, float, int, int]] = []
    for start, end in _gutters(phrases, rows) if depth < _DEEPEST else ():
        row_of = row_of or {id(span): at for at, row in enumerate(rows) for span in row}
        at = row_of[id(end)]
        if any(low <= end.left and start <= high and first <= at < last for low, high, first, last in tried):
            continue
        x = end.left - min(0.7 * end.size, (end.left - start) / 2)
        first, last = _band(rows, at, x)
        band = [span for row in rows[first:last] for span in row]
        before, after = [span for span in band if span.middle < x], [span for span in band if span.middle >= x]
        prose = min(sum(map(_is_prose, side)) for side in (before, after))
        is_free = prose > 4 or _cells_beside(rows, first, last) < (3 if prose > 1 else 2)
        is_free = is_free or (is_ordered and _are_unrelated(before, after))
        if before and after and is_free and _are_columns(before, after, is_ordered):
            top, bottom = _extent(before, after) if is_ordered else (-math.inf, math.inf)
            parts = (
                [span for row in rows[:first] for span in row] + [span for span in band if span.baseline < top],
                [span for span in before if top <= span.baseline <= bottom],
                [span for span in after if top <= span.baseline <= bottom],
                [span for span in band if span.baseline > bottom] + [span for row in rows[last:] for span in row],
            )
            drawn = (sorted(part, key=attrgetter("order")) for part in parts if part)
            return [region for part in drawn for region in regions(part, is_ordered, depth + 1)]
        tried.append((x, x + 0.7 * end.size, first, last))
        if len(tried) == _MOST_TRIALS:
            break
    return [rows]


def _blocks_abreast(phrases: list[Span]) -> list[list[Span]]:
    """As an address beside an invoice's labels and values: what is above them, each of the two, and what is below.

    Each is drawn whole, with its own spacing of lines, and only one has gaps in all its rows.
    """
    for at, (last, first) in enumerate(pairwise(phrases), 1):
        if last.baseline - first.baseline < 1.5 * first.size or first.left - last.right < _FAR * first.size:
            continue
        before: list[Span] = []
        for span in reversed(phrases[max(0, at - _BLOCK_PHRASES) : at]):
            if span.right > first.left or not first.baseline - 1.5 * first.size < span.baseline <= last.baseline:
                break
            before.insert(0, span)
        edge = max((span.right for span in before), default=math.inf)
        after = list(takewhile(lambda span: span.left > edge, phrases[at : at + _BLOCK_PHRASES]))  # noqa: B023
        sides = sorted(([len(row) for row in rows_of(side)] for side in (before, after)), key=lambda side: side[:1])
        if min(map(len, sides)) < 3 or max(sides[0]) > 1 or {*sides[1]} != {2}:
            continue
        top, bottom = (extreme(span.baseline for span in before + after) for extreme in (min, max))
        others = phrases[: at - len(before)] + phrases[at + len(after) :]
        above, below = [s for s in others if s.baseline < top - 1], [s for s in others if s.baseline > bottom + 1]
        level = {round(span.baseline) for span in before} & {round(span.baseline) for span in after}
        if len(above) + len(below) == len(others) and len(level) < min(map(len, sides)):
            return [above, before, after, below]
    return []


def _gutters(phrases: list[Span], rows: list[list[Span]]) -> Iterator[tuple[float, Span]]:
    """Where a gutter may begin, and a phrase after it: the drawing jumps up across it, or prose is on both sides."""
    for at, (before, after) in enumerate(pairwise(phrases), 1):
        if (rise := (before.baseline - after.baseline) / after.size) > 0.9:
            if after.left > before.right:
                yield before.right, after
                if rise > 2 * _MANY_LINES:  # the column may open with a heading that is centred
                    following = (span for span in phrases[at : at + 4 * _MANY_LINES] if span.left > before.right)
                    yield before.right, min(following, key=attrgetter("left"))
            elif before.left > after.right:
                yield after.right, before
    for row in rows:
        for before, after in pairwise(row) if len(row) > 1 else ():
            if after.left > before.right and _is_prose(before) and _is_prose(after):
                yield before.right, after


def _is_prose(span: Span) -> bool:
    return span.right - span.left > 9 * span.size and not span.is_code


def _band(rows: list[list[Span]], at: int, x: float) -> tuple[int, int]:
    """The rows around one that leave `x` clear."""

    def is_clear(row: list[Span]) -> bool:
        return not any(span.left < x < span.right for span in row)

    first, last = at, at + 1
    while first > 0 and is_clear(rows[first - 1]):
        first -= 1
    while last < len(rows) and is_clear(rows[last]):
        last += 1
    return first, last


def _cells_beside(rows: list[list[Span]], first: int, last: int) -> int:
    """The most phrases in a row close above or below a band. Several suggest that the band is part of a table."""
    top, bottom = rows[first][0].baseline, rows[last - 1][0].baseline
    size = rows[first][0].size
    beside = [*rows[max(0, first - 1) : first], *takewhile(lambda row: row[0].size < 1.5 * size, rows[last : last + 3])]
    return max(
        (len(row) for row in beside if top - 2.6 * row[0].size < row[0].baseline < bottom + 5 * row[0].size), default=0
    )


def _are_unrelated(before: list[Span], after: list[Span]) -> bool:
    """Whether both sides have many lines, few of which stand level with one of the other side."""
    fewer, more = sorted(({round(span.baseline) for span in side} for side in (before, after)), key=len)
    return len(fewer) >= _MANY_LINES and len(fewer & more) < len(fewer) / 2


def _are_columns(before: list[Span], after: list[Span], is_ordered: bool) -> bool:
    """Columns are full of prose, or are drawn one after the other. A table's cells are drawn row by row."""
    narrow, wide = sorted((_text_width(before, is_ordered), _text_width(after, is_ordered)))
    if narrow > 0.75 * wide and not _break_together(before, after):
        return True
    if not is_ordered:
        return False
    sides = sorted([(span.order, False) for span in before] + [(span.order, True) for span in after])
    crossings = sum(one[1] != other[1] for one, other in pairwise(sides))
    if crossings > 1 + min(len({round(span.baseline) for span in side}) for side in (before, after)) // 6:
        return False
    earlier, later = (after, before) if sides[0][1] else (before, after)
    if max(span.baseline for span in earlier) < min(span.baseline + 0.9 * span.size for span in later):
        return False
    # A table may be drawn column by column too: then figures and values stand level with their labels.
    levels = {round(span.baseline) for span in before}
    level = [span for span in after if round(span.baseline) in levels]
    starts = {round(span.baseline): span for span in reversed(level)}
    ends = {round(span.baseline): span for span in before}
    values = sum(
        bool(FIGURE.fullmatch(span.text)) or is_field_name(ends[at]) > is_field_name(span)
        for at, span in starts.items()
    )
    is_tabular = values >= len(starts) / 2
    is_grid = len(level) == len(after) and len(after) + len(before) > 2.7 * len(levels) and len(levels) > 2
    is_grid = is_grid and not any(map(_is_prose, before))
    return not (len(level) > 0.8 * len(after) and (is_tabular or is_grid))


def _extent(before: list[Span], after: list[Span]) -> tuple[float, float]:
    """The top and bottom of the two columns. What is drawn before or after them may leave the gutter clear too."""
    is_after = set(map(id, after))
    drawn = sorted(before + after, key=attrgetter("order"))
    turns = [list(spans) for _, spans in groupby(drawn, key=lambda span: id(span) in is_after)]
    columns = max((one + other for one, other in pairwise(turns)), key=len)
    if len(columns) < 0.6 * len(drawn):
        return -math.inf, math.inf
    return min(span.baseline - 0.5 * span.size for span in columns), max(
        span.baseline + 0.5 * span.size for span in columns
    )


def _text_width(spans: list[Span], is_strict: bool) -> float:
    """The width of their lines if they are running text, in which most lines go on from the one before. Else 0."""
    wide = [span for span in spans if _is_prose(span)]
    runs_on = sum(not (span.text[0].isupper() or span.text[0].isdigit()) for span in wide)
    is_running = len(wide) >= max(3, (0.6 if is_strict else 0.3) * len(rows_of(spans))) and runs_on >= 0.4 * len(wide)
    return sorted(span.right - span.left for span in wide)[3 * len(wide) // 4] if is_running else 0.0


def _break_together(before: list[Span], after: list[Span]) -> bool:
    """In a table of prose, the paragraphs of both sides begin on the same lines."""

    def openings(spans: list[Span]) -> set[int]:
        steps = [(below[0].baseline - above[0].baseline, below[0]) for above, below in pairwise(rows_of(spans))]
        usual = median(step for step, _ in steps)
        return {round(span.baseline) for step, span in steps if step > 1.15 * usual}

    one, other = sorted((openings(before), openings(after)), key=len)
    return len(one & other) > 0.7 * max(len(one), len(other) / 2) and len(other) > 1
