"""Where a table's header ends, and the name that its lines give each column."""

from itertools import pairwise

from siftwell.extraction.pdf.grid import Cells, cell_text, is_amount, nearest, touched
from siftwell.extraction.pdf.layout import Column, Span
from siftwell.extraction.pdf.rules import Rules

_MOST_HEADER_LINES = 12
_LEAST_LEADING = 0.9  # in type sizes: phrases that are closer in height are not one above the other


def header_depth(lines: list[list[Span]], rules: Rules) -> tuple[int, bool]:
    """How many lines stand above the first row of a table of figures, or are bold above rows that are not."""
    start = min(line[0].left for line in lines)
    has_amounts = [any(is_amount(span.text) and span.left > start + span.size for span in line) for line in lines]
    bold = next((at for at, line in enumerate(lines) if not all(span.is_bold for span in line[len(line) > 2 :])), 0)
    is_numeric = sum(has_amounts) > 0.3 * sum(len(line) > 1 for line in lines)
    depth = has_amounts.index(True) if is_numeric else bold
    if depth == 0 and len(lines) > 2 and len(lines[0]) > 1 and lines[0][0].left > start + 6 * lines[0][0].size:
        depth = int(lines[1][0].left < lines[0][0].left - 4 * lines[0][0].size)  # columns that are headed by figures
    if 0 < bold < depth and any(len(line) > 1 for line in lines[:bold]) and lines[bold][0].left < start + 1:
        depth = bold
    # A rule right across ends a header, and so does a line with nothing but the label of a row.
    whole = (start, max(line[-1].right for line in lines))
    for at in range(1, min(depth, _MOST_HEADER_LINES + 1)):
        is_headed = any(len(line) > 1 and line[0].left < start + 2 * line[0].size for line in lines[:at])
        if is_headed and rules.crossed(lines[at - 1][0].baseline, lines[at][0].baseline, [whole])[0]:
            depth = at if lines[at][0].left < start + 2 * lines[at][0].size else depth
            break
    if depth > 1 and not bold and _are_rows(lines[: depth + 2], depth, start):
        depth = 1
    if any(len(span.text) > 70 for line in lines[1:depth] for span in line):
        depth = bold if bold < depth else 0  # rows of prose came before the first figure
    while depth > 0 and _is_label(lines, depth - 1, start):
        depth -= 1
    if depth > _MOST_HEADER_LINES or depth == len(lines):
        return 0, False
    if depth and len(lines[0]) == 2 and lines[0][0].text.endswith(":"):
        return 0, False  # names with their values
    return depth, depth > 0


def _are_rows(lines: list[list[Span]], depth: int, start: float) -> bool:
    """Whether the first two lines are whole rows, as far apart as those below, and not a header that wraps."""
    steps = [below[0].baseline - above[0].baseline for above, below in pairwise(lines)]
    is_whole = all(len(line) >= len(lines[depth]) and line[0].left < start + line[0].size for line in lines[:2])
    return is_whole and not lines[1][-1].is_bold and steps[0] > 0.95 * steps[-1]


def _is_label(lines: list[list[Span]], at: int, start: float) -> bool:
    line = lines[at]
    if len(line) > 1 or not any(len(above) > 1 for above in lines[:at]):
        return False
    is_wrapped = (
        lines[at - 1][0].left < line[0].right and line[0].baseline - lines[at - 1][0].baseline < 0.9 * line[0].size
    )
    others = min(span.left for other in lines[: at + 3] if len(other) > 1 for span in other[1:])
    stub = min((other[0].left for other in lines[:at] if other[0].left > start + 8 * other[0].size), default=others)
    edge = min(others, stub)
    return (line[0].left < (start + edge) / 2 or line[0].right < edge - 2 * line[0].size) and not is_wrapped


def column_names(lines: list[list[Span]], columns: list[Column], rules: Rules, floor: float) -> list[str]:
    """Each column's name, from all that stands above it."""
    names: Cells = [[] for _ in columns]
    for line in reversed(lines):
        for span, covered in zip(line, _spread(line, lines, columns, rules, floor, names), strict=True):
            for at in covered:
                names[at].append(span)
    return (
        [cell_text(sorted(name, key=lambda span: (round(span.baseline / 3), span.left))) for name in names]
        if lines
        else []
    )


def _spread(
    line: list[Span], lines: list[list[Span]], columns: list[Column], rules: Rules, floor: float, names: Cells
) -> list[list[int]]:
    """The columns that each phrase of a header's line is for, given the `names` from the lines below it."""
    if len(line) == len(columns):
        return [[at] for at in range(len(columns))]
    # A column reaches as far as the name that stands directly on it.
    extents = [
        (min(left, name[0].left), max(right, name[0].right))
        if name and sum(name[0] in n for n in names) == 1
        else (left, right)
        for (left, right), name in zip(columns, names, strict=True)
    ]
    middles = [(left + right) / 2 for left, right in columns]
    homes = [nearest(extents, span) for span in line]
    spread = []
    for span, home in zip(line, homes, strict=True):
        if home == 0 and span.left < middles[0]:
            spread.append([0])
            continue
        rule = rules.under(span, floor, columns[0][0])
        beneath = rules.between(span.baseline, names[home][-1].baseline - 2) if names[home] else []
        is_ruled = any(each.left < span.right and span.left < each.right for each in beneath)
        if rule and sum(rule.left < other.middle < rule.right for other in line) > 1:
            rule = None
        elif rule and len(rules.between(rule.top - 0.5, rule.bottom + 0.5)) > len(line) + 1:
            rule = None  # it is only the top of a cell below
        # Names that are centred in cells of several lines stand beside each other on no common baseline.
        beside = [other for each in lines for other in each if each is line or _is_beside(other, span)]
        sides = rules.sides(span)
        if sides and sum(sides[0] < other.middle < sides[1] for other in beside) > 1:
            sides = None  # they are the frame's
        bounds = sides or ((rule.left, rule.right) if rule else None)
        covered = [at for at, middle in enumerate(middles) if bounds and bounds[0] < middle < bounds[1]]
        covered = covered or (_even_share(span, line, columns) if is_ruled else [])
        spread.append(covered or _centred_over(span, home, beside, extents, names, is_ruled))
    return spread


def _is_beside(other: Span, span: Span) -> bool:
    is_apart = other.right < span.left or span.right < other.left
    return is_apart and abs(other.baseline - span.baseline) < _LEAST_LEADING * span.size


def _even_share(span: Span, line: list[Span], columns: list[Column]) -> list[int]:
    """Its part, if the line's phrases stand over equal parts of the columns of figures."""
    heads = [other for other in line if other.left > columns[0][1]]
    width, left_over = divmod(len(columns) - 1, max(1, len(heads)))
    if len(heads) < 2 or left_over or span not in heads:
        return []
    if not all(columns[at * width][1] < head.middle < columns[(at + 1) * width][1] for at, head in enumerate(heads)):
        return []
    first = 1 + heads.index(span) * width
    return list(range(first, first + width))


def _centred_over(
    span: Span, home: int, line: list[Span], columns: list[Column], names: Cells, is_ruled: bool
) -> list[int]:
    """The widest stretch of columns that it stands in the middle of, and that no other phrase is nearer to."""
    own = [
        at
        for at, (left, right) in enumerate(columns)
        if at == home or (at and min(line, key=lambda other: abs(other.middle - (left + right) / 2)) is span)
    ]
    below = names[home][-1] if names[home] else None
    if below and not is_ruled and len(touched(columns, span)) < 2 and abs(below.middle - span.middle) < 1:
        return [at for at in own if below in names[at]]  # the line above it in the same cell
    stretches = [(first, last) for first in own for last in own if first <= home <= last]
    misses = {(a, b): abs((columns[a][0] + columns[b][1]) / 2 - span.middle) for a, b in stretches}
    is_flush = min(abs(span.left - columns[home][0]), abs(span.right - columns[home][1])) < 1.5
    is_within = not below and columns[home][0] - span.size < span.left and span.right < columns[home][1] + span.size
    if (is_flush or is_within) and len(touched(columns, span)) < 2:
        return [home]
    slack = min(misses.values()) + 1.5 * span.size
    first, last = max((each for each in stretches if misses[each] <= slack), key=lambda each: each[1] - each[0])
    return sorted({*range(first, last + 1), *(at for at in touched(columns, span) if at in own)})
