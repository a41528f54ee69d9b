"""The columns of a table, and which of them a phrase stands in."""

import re
from bisect import bisect_left
from collections import Counter
from functools import lru_cache
from itertools import pairwise

from siftwell.extraction.pdf.layout import Column, Span
from siftwell.extraction.pdf.lines import FIGURE, NOTE_MARK

Cells = list[list[Span]]
"""The phrases of one line or row, by column."""

YEAR = re.compile(rf"(?:19|20)\d\d\.?{NOTE_MARK}")

_PART_OF_FORMULA = re.compile(r"^(?:[(){}\[\]=!\ufffd]+$|.{0,3}[∑∏∫])", re.MULTILINE)
_FORMULA = 0.15  # of its phrases are such parts


@lru_cache(maxsize=4096)
def is_amount(text: str) -> bool:
    """A figure that is no year or day, such as a header might hold."""
    return bool(FIGURE.fullmatch(text)) and not YEAR.fullmatch(text) and text[-1] != ","


def touched(columns: list[Column], span: Span) -> list[int]:
    """The columns, which are in order and apart, that it overlaps."""
    first, last = bisect_left(columns, (span.left,)), bisect_left(columns, (span.right,))
    first -= first > 0 and columns[first - 1][1] > span.left
    return [first] if last == first + 1 else list(range(first, last))


def nearest(columns: list[Column], span: Span) -> int:
    """The column that it overlaps most, or else is closest to."""
    if len(hit := touched(columns, span)) == 1:
        return hit[0]
    overlaps = [min(right, span.right) - max(left, span.left) for left, right in columns]
    return overlaps.index(max(overlaps))


def columns_of(body: list[list[Span]], header: list[list[Span]]) -> list[Column]:
    """The fullest lines lay the columns down, and others widen them unless they reach over two."""
    columns: list[Column] = []
    counts = Counter(map(len, body))
    usual = {length for length, count in counts.items() if length > 1 and count > len(body) / 8}
    for line in sorted(body, key=lambda line: (len(line) in usual, len(line)), reverse=True):
        for span in line:
            hit = touched(columns, span)
            if not hit:
                columns.insert(bisect_left(columns, (span.left, span.right)), (span.left, span.right))
            elif len(hit) == 1 and (len(line) > 1 or hit == [0] or len(columns) == 2):
                columns[hit[0]] = min(columns[hit[0]][0], span.left), max(columns[hit[0]][1], span.right)
    # Neighbours that no line fills both of, in the body or the header, are one column whose cells are set unevenly.
    fullest = [line for line in body if len(line) == len(columns)][:1]
    if not (fullest and all(touched(columns, span) == [at] for at, span in enumerate(fullest[0]))):
        fullest = body
    filled = [{hit[0] for span in line if len(hit := touched(columns, span)) == 1} for line in fullest]
    filled += [{nearest(columns, span) for span in line} for line in header]
    merged, members = columns[:1], {0}
    for at, column in enumerate(columns[1:], 1):
        if any(at in line and members & line for line in filled) or (
            header and at == 1 and column[0] - columns[0][1] > 40
        ):
            merged.append(column)
            members = {at}
        else:
            merged[-1] = merged[-1][0], column[1]
            members.add(at)
    # A column may have a header and nothing beneath it.
    lowest = header[-1] if header else []
    taken = {at for span in lowest for at in touched(merged, span)} - {0}
    return sorted(
        merged + [(s.left, s.right) for s in lowest if not touched(merged, s) and nearest(merged, s) in taken]
    )


def is_regular(body: list[list[Span]], columns: list[Column]) -> bool:
    """Gaps that fall beneath each other by chance, in prose or a formula, leave the phrases' edges ragged."""
    full = [line for line in body if len(line) > 1]
    spans = [span for line in full for span in line]
    if sum(len(touched(columns, span)) > 1 for span in spans) > 0.25 * len(spans):
        return False
    if len(full) < 2:
        return bool(full)
    later = [span for line in full for span in line[1:]]
    if len(columns) > 2 and sum(is_amount(span.text) for span in later) > 0.7 * len(later):
        return True
    aligned = 0
    for edges in ([s.left for s in later], [s.right for s in later], [s.middle for s in later]):
        edges.sort()
        aligned += sum(after - before < 1 + 0.25 * spans[0].size for before, after in pairwise(edges))
    return aligned >= 0.3 * len(later)


def is_formula(lines: list[list[Span]]) -> bool:
    """Its tall brackets and sums stand on lines of their own, beneath each other."""
    texts = [span.text for line in lines for span in line]
    return len(_PART_OF_FORMULA.findall("\n".join(texts))) > max(2, _FORMULA * len(texts))


def placed(line: list[Span], columns: list[Column]) -> Cells:
    cells: Cells = [[] for _ in columns]
    for span in line:
        hit = touched(columns, span)
        is_plain = len(hit) == 1 or (hit and not FIGURE.fullmatch(span.text))
        cells[hit[0] if is_plain else nearest(columns, span)].append(span)
    return cells


def cell_text(spans: list[Span]) -> str:
    """Lines are left apart, for the reader that knows the document's words to join."""
    if len(spans) < 2:
        return spans[0].text if spans else ""
    return "".join(
        ("\n" if span.baseline - before.baseline > 0.5 * span.size else " ") + span.text
        for before, span in zip([*spans[:1], *spans], spans, strict=False)
    ).strip()
