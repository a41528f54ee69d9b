"""Where a table's header ends, and the name that its lines give each column."""

from itertools import pairwise

from siftwell.extraction.pdf.characters import is_in_reading_order
from siftwell.extraction.pdf.grid import YEAR, Cells, cell_text, is_amount, nearest, touched
from siftwell.extraction.pdf.layout import Column, Span
from siftwell.extraction.pdf.rules import Rules

_MOST_HEADER_LINES = 12
_STUB = 6  # in type sizes: the narrowest column of labels
_DEEPEST_INDENT = 4  # of a label
_NUMERIC = 0.3  # of a table's rows hold amounts, if it is one of figures
_RIGHT_ACROSS = 0.85  # of a table's width: such a rule may break between the columns
_NAME_GAP = 0.6  # in type sizes: wider than a space
_LEAST_LEADING = 0.9  # in type sizes: phrases that are closer in height are not one above the other


def header_depth(lines: list[list[Span]], rules: Rules) -> tuple[int, bool]:
    """How many lines stand above the first row of a table of figures, or are bold above rows that are not."""
    start = min(line[0].left for line in lines)
    has_amounts = [_has_amounts(line, start) for line in lines]
    bold = next((at for at, line in enumerate(lines) if not all(span.is_bold for span in line[len(line) > 2 :])), 0)
    names = sum(
        line[0].left > start + _STUB * line[0].size
        for line in lines[: [*has_amounts, True].index(True)]
        if len(line) > 1
    )
    rows = sum(len(line) > 1 for line in lines) - names * (sum(has_amounts) > 1)
    is_numeric = sum(has_amounts) > _NUMERIC * rows
    depth = has_amounts.index(True) if is_numeric else bold
    if (depth == 0 or is_numeric) and _is_headed_by_figures(lines, depth, start):
        depth += 1
    if 0 < bold < depth and any(len(line) > 1 for line in lines[:bold]) and lines[bold][0].left < start + 1:
        depth = bold
    # A rule right across ends a header, and so does a line with nothing but the label of a row.
    whole = (start, max(line[-1].right for line in lines))
    for at in range(1, min(depth, _MOST_HEADER_LINES + 1)):
        is_headed = any(len(line) > 1 and line[0].left < start + 2 * line[0].size for line in lines[:at])
        is_headed = is_headed and not (len(lines[at]) > 2 and all(YEAR.fullmatch(span.text) for span in lines[at][1:]))
        if is_headed and rules.share_ruled(lines[at - 1][0].baseline, lines[at][0].baseline, whole) > _RIGHT_ACROSS:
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


def _has_amounts(line: list[Span], start: float) -> bool:
    """One among the names of columns is only the end of one, as of "Level 3"."""
    amounts = (span for span in reversed(line) if is_amount(span.text) and span.left > start + span.size)
    is_among_names = line[0].left > start + _STUB * line[0].size and len(line) > 3
    return any(amounts) and (not is_among_names or any(amounts))


def _is_headed_by_figures(lines: list[list[Span]], at: int, start: float) -> bool:
    """Whether the first line with gaps has no label, unlike the one below it."""
    if at + 2 >= len(lines) or len(lines[at]) < 2 or any(len(line) > 1 for line in lines[:at]):
        return False
    first = lines[at][0]
    return first.left > start + _STUB * first.size and lines[at + 1][0].left < first.left - _DEEPEST_INDENT * first.size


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
    lines = [[name for span in line for name in _names_apart(span, columns)] for line in lines]
    for line in reversed(lines):
        for span, covered in zip(line, _spread(line, lines, columns, rules, floor, names), strict=True):
            for at in covered:
                names[at].append(span)
    return (
        [cell_text(sorted(name, key=lambda span: (round(span.baseline / 3), span.left))) for name in names]
        if lines
        else []
    )


def _names_apart(span: Span, columns: list[Column]) -> list[Span]:
    """The names of narrow columns may stand as close as the words of one phrase."""
    homes = [touched(columns, part) for part in span.parts]
    is_each_alone = all(len(home) == 1 for home in homes) and len({home[0] for home in homes}) == len(homes) > 1
    is_apart = all(after.left - before.right > _NAME_GAP * span.size for before, after in pairwise(span.parts))
    return list(span.parts) if is_each_alone and is_apart and is_in_reading_order(span.text) else [span]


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
        near = (each for each in lines if each is not line and abs(each[0].baseline - span.baseline) < span.size)
        beside = line + [other for each in near for other in each if _is_beside(other, span)]
        sides = rules.sides(span)
        if sides and sum(sides[0] < other.middle < sides[1] for other in beside) > 1:
            sides = None  # they are the frame's
        bounds = sides or ((rule.left, rule.right) if rule else None)
        covered = [at for at, middle in enumerate(middles) if bounds and bounds[0] < middle < bounds[1]]
        covered = covered or (_even_share(span, line, columns) if is_ruled else [])
        covered = covered or _centred_over(span, home, beside, extents, names, is_ruled)
        # A rule may be broken between the columns, and still stop where the heading's columns do.
        close = rules.between(span.baseline, span.baseline + _LEAST_LEADING * span.size)
        ruled = [at for at in covered if any(each.left < middles[at] < each.right for each in close)]
        spread.append(ruled if len(ruled) > 1 and not bounds else covered)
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
    is_alike = len(touched(columns, span)) < 2 or sum(below in name for name in names) > 1
    if below and not is_ruled and is_alike and abs(below.middle - span.middle) < 1:
        return [at for at in own if below in names[at]]  # the line above it in the same cell
    stretches = [(first, last) for first in own for last in own if first <= home <= last]
    misses = {(a, b): abs((columns[a][0] + columns[b][1]) / 2 - span.middle) for a, b in stretches}
    is_flush = min(abs(span.left - columns[home][0]), abs(span.right - columns[home][1])) < 1.5
    is_within = not below and columns[home][0] - span.size < span.left and span.right < columns[home][1] + span.size
    if (is_flush or is_within) and not (is_ruled and len(line) == 1) and len(touched(columns, span)) < 2:
        return [home]
    slack = min(misses.values()) + 1.5 * span.size
    first, last = max((each for each in stretches if misses[each] <= slack), key=lambda each: each[1] - each[0])
    return sorted({*range(first, last + 1), *(at for at in touched(columns, span) if at in own)})
