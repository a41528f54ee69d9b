"""The lines drawn on a page, as evidence of where a table's cells end."""

from bisect import bisect_left
from collections.abc import Iterable
from itertools import pairwise

from siftwell.extraction.pdf.layout import Box, Column, Span

_LONG_PHRASE = 30  # characters: a line under fewer may mark a column's name or a sum
_UNDERLINE_DEPTH = 0.3  # in type sizes
_OVERHANG = 2  # points


def _joined(strokes: list[Box]) -> list[Box]:
    """Strokes across the page that go on from each other, as the borders of neighbouring cells do."""
    rules: list[Box] = []
    for stroke in sorted(strokes, key=lambda stroke: (round(stroke.top + stroke.bottom), stroke.left)):
        last = rules[-1] if rules else None
        if last and abs(last.top - stroke.top) < 0.6 and last.left <= stroke.left < last.right + 1.2:
            rules[-1] = Box(last.left, last.top, max(last.right, stroke.right), last.bottom)
        else:
            rules.append(stroke)
    return rules


def _transposed(boxes: list[Box]) -> list[Box]:
    return [Box(top, left, bottom, right) for left, top, right, bottom in boxes]


class Rules:
    """The lines drawn on a page."""

    def __init__(self, rules: list[Box], phrases: Iterable[Span]) -> None:
        self._across = _joined([rule for rule in rules if rule.bottom - rule.top <= rule.right - rule.left])
        down = [rule for rule in rules if rule.bottom - rule.top > rule.right - rule.left]
        self._down = _transposed(_joined(_transposed(down)))
        self._posts: dict[float, list[float]] = {}
        self._levels = [round(rule.top + rule.bottom) / 2 for rule in self._across]
        if underlines := {rule for span in phrases if len(span.text) > _LONG_PHRASE for rule in self._underlines(span)}:
            self._across = [rule for rule in self._across if rule not in underlines]
            self._levels = [round(rule.top + rule.bottom) / 2 for rule in self._across]

    def _underlines(self, span: Span) -> list[Box]:
        """That of a link may fill its column, and yet parts no rows."""
        close = self.between(span.baseline, span.baseline + _UNDERLINE_DEPTH * span.size)
        return [rule for rule in close if span.left - _OVERHANG < rule.left and rule.right < span.right + _OVERHANG]

    def between(self, upper: float, lower: float) -> list[Box]:
        return self._across[bisect_left(self._levels, upper) : bisect_left(self._levels, lower)]

    def crossed(self, upper: float, lower: float, columns: list[Column]) -> list[bool]:
        """For each column, whether a rule runs right across it. One that underlines some words does not."""
        found = [False] * len(columns)
        for rule in self.between(upper, lower):
            for at in range(bisect_left(columns, (rule.left - 2,)), bisect_left(columns, (rule.right,))):
                found[at] = found[at] or rule.right > columns[at][1] - 2
        return found

    def share_ruled(self, upper: float, lower: float, stretch: Column) -> float:
        """How much of a stretch has a rule between these heights."""
        ruled, reached = 0.0, stretch[0]
        for rule in sorted(self.between(upper, lower)):
            ruled += max(0, min(rule.right, stretch[1]) - max(rule.left, reached))
            reached = max(reached, rule.right)
        return ruled / max(1, stretch[1] - stretch[0])

    def under(self, span: Span, lower: float, start: float) -> Box | None:
        """The rule beneath a header that shows which columns it is for. It begins after `start`."""
        found = self.between(span.baseline, min(lower, span.baseline + 1.1 * span.size))
        return next(
            (rule for rule in found if start + 5 < rule.left < span.left + 2 < span.right < rule.right + 4), None
        )

    def posts(self, level: float) -> list[float]:
        """Where lines run down past a height, from left to right."""
        if level not in self._posts:
            self._posts[level] = [
                (rule.left + rule.right) / 2 for rule in self._down if rule.top <= level <= rule.bottom
            ]
        return self._posts[level]

    def sides(self, span: Span) -> Column | None:
        """The nearest lines down on both sides of it."""
        posts = self.posts(span.baseline - 2)
        before, after = bisect_left(posts, span.left + 1), bisect_left(posts, span.right - 1)
        return (posts[before - 1], posts[after]) if before and after < len(posts) else None

    def part_all(self, columns: list[Column]) -> bool:
        """Whether a line runs down between each column and the next, in some row."""
        gaps = pairwise(columns)
        return all(any(one[1] - 2 < rule.left < other[0] + 2 for rule in self._down) for one, other in gaps)

    def is_framed(self, upper: float, lower: float) -> bool:
        """Whether the lines of a grid run down past both baselines: at least two sides and one between."""
        if len(self._down) < 3:
            return False
        above, below = ({round(x / 3) for x in self.posts(level - 2)} for level in (upper, lower))
        return len(above & below) > 2 and len(self.posts((upper + lower) / 2 - 2)) > 1
