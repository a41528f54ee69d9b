"""Spans into phrases, which only a wide gap ends, and phrases into lines."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import groupby, pairwise, repeat, takewhile
from operator import attrgetter, itemgetter

from siftwell.extraction.notation import lowered, raised
from siftwell.extraction.pdf.characters import RIGHT_TO_LEFT, in_reading_order, is_in_reading_order
from siftwell.extraction.pdf.fractions import with_fractions
from siftwell.extraction.pdf.layout import Box, Line, PdfPage, Span

BULLETS = "•◦▪▫‣●○■□◆◇♦►▶➢➤❖⁃∙·\ufffd"
NUMBERING = r"\(?(?:\d{1,3}|[a-zA-Z]|[ivx]{2,5}|[IVX]{2,5})[.)]|\d{1,2}(?:\.\d{1,2})+\.?|\[\d{1,3}\]"
NOTE_MARK = r"(?: ?\^[\w(), ]{1,9}|[¹²³*†])?"
FIGURE = re.compile(r"[-−–+(~<>≤≥±$€£¥₹₩ ]*(?:\.?\d[\d.,' ]*|[—–-]+)[)%$€£¥×x* ]*(?:[kKMB]|bps|pts)?" + NOTE_MARK)

_MARKER = re.compile(f"[{BULLETS}*–—o-]|{NUMBERING}")
_COMMENT = re.compile(r"(?<!\S)(?:#+|//)(?!\S)")
_LEADER = re.compile(r" ?(?:[.·…] ?){4,}|…{2,} ?")
_WIDE_GAP = 0.85  # of the type size
_SPACE = 0.14
_NARROW_SPACE = 0.11  # in Arabic, whose last letters reach into it
# Of justified prose, in type sizes:
_PROTRUSION = 0.3  # of a hyphen or a comma into the margin
_DEEPEST_INDENT = 4
_WIDEST_LEADING = 2.2
_WIDEST_SPACE = 5  # unless the next word is wider still
_UNEVEN = 1.3  # the widest of a line's spaces to its narrowest
_IN_COLUMN = 0.3  # points
_LEFT = attrgetter("left")


class Typesetter:
    """Joins the spans of one page. A page that is read from the right is mirrored, so that all else can ignore it."""

    def __init__(self, page: PdfPage) -> None:
        self._page = page
        text = "".join([span.text for span in page.spans])
        self._is_plain = is_in_reading_order(text)
        self._has_leaders = has_leaders(text)
        turned = 0 if self._is_plain else len(RIGHT_TO_LEFT.findall(text))
        self._is_mirrored = turned > 0 and turned > sum(map(str.isalpha, text)) / 2
        self._posts = sorted(rule for rule in page.rules if rule.bottom - rule.top > rule.right - rule.left)
        self._post_places = [post.left for post in self._posts]
        self._space = _NARROW_SPACE if turned else _SPACE
        self.rules = page.rules
        if self._is_mirrored:
            self.rules = [Box(-rule.right, rule.top, -rule.left, rule.bottom) for rule in page.rules]

    def phrases(self) -> list[Span]:
        """In the order in which they were drawn."""
        groups: list[list[Span]] = []
        spans = self._page.spans if self._is_mirrored else with_fractions(self._page.spans, self.rules, self.joined)
        for span in spans:
            if groups and self._follows(groups[-1], span):
                groups[-1].append(span)
            else:
                groups.append([span])
        if self._is_mirrored:
            for span in self._page.spans:
                span.left, span.right = -span.right, -span.left
        return [self.joined(group) for group in groups]

    def _follows(self, group: list[Span], span: Span) -> bool:
        last = group[-1]
        small, size = (last.size, span.size) if last.size < span.size else (span.size, last.size)
        gap = span.left - last.right
        if gap > _WIDE_GAP * size:
            return False
        if gap < -size and not (last.size < 0.9 * group[0].size and abs(span.left - last.left) < 0.3 * size):
            return False  # unless a power stands over an index
        if span.baseline != last.baseline:
            if len(group) == len(last.text) == 1 and last.size > 1.9 * span.size and last.baseline > span.baseline + 2:
                last.baseline, last.size = span.baseline, span.size  # a drop capital
                last.right = span.left if span.text[0].isalpha() and not span.after_space else last.right
                return True
            if abs(span.baseline - last.baseline) > (0.75 if small < 0.9 * size or len(group) > 1 else 0.45) * size:
                return False
        if gap > 0.45 * size and FIGURE.fullmatch(last.text) and FIGURE.fullmatch(span.text):
            return False
        return gap < 1 or not self._posts or not self._is_fenced(last, span)

    def _is_fenced(self, before: Span, after: Span) -> bool:
        first, last = bisect_left(self._post_places, before.right - 1.5), bisect_right(self._post_places, after.left)
        return any(post.top < after.baseline - 2 < post.bottom for post in self._posts[first:last])

    def joined(self, parts: list[Span]) -> Span:
        first = main = parts[0]
        if len(parts) == 1 and self._is_plain:
            return first
        left, right, is_level, is_code = first.left, first.right, True, True
        for part in parts:
            left = part.left if part.left < left else left
            right = part.right if part.right > right else right
            is_level = is_level and part.baseline == first.baseline
            is_code = is_code and part.is_code
            if len(part.text) > len(main.text):
                main = part
        if not is_level:
            largest = max(
                [part.size for part in parts if any(map(str.isalnum, part.text))] or [part.size for part in parts]
            )
            main = max(parts, key=lambda part: len(part.text) * (part.size > 0.87 * largest))
        shown = sorted(parts, key=lambda part: -part.right) if self._is_mirrored else parts
        texts = self._spaced(shown, main.size)
        text = "".join(texts if is_level else self._with_shifts(shown, texts, main))
        text = text if self._is_plain else in_reading_order(text, self._is_mirrored)
        span = Span(text, left, right, main.baseline, main.size, first.order, False, is_code, first.after_space)
        if main.is_bold or main.is_italic:
            worded = [part for part in parts if part.size > 0.87 * main.size and part.text not in BULLETS] or parts
            span.is_bold, span.is_italic = all(part.is_bold for part in worded), all(part.is_italic for part in worded)
        span.parts = tuple(parts)
        return span

    def _spaced(self, parts: list[Span], size: float) -> list[str]:
        """Their texts, each with the space that shows before it."""
        texts = [parts[0].text]
        for last, part in pairwise(parts):
            gap = last.left - part.right if self._is_mirrored else part.left - last.right
            if part.after_space:
                is_spaced = gap > -1
            else:
                is_padding = part.text[0] in ",.;:)" and gap < 0.4 * size and not self._is_mirrored  # of a boxed word
                is_spaced = gap > self._space * size and not is_padding
            texts.append(" " + part.text if is_spaced else part.text)
        return texts

    def _with_shifts(self, parts: list[Span], texts: list[str], main: Span) -> Iterator[str]:
        """With raised and lowered characters marked."""
        before, is_marked = "", False
        shifts = map(_shift, parts, [parts[0], *parts], repeat(main))
        for direction, group in groupby(zip(shifts, texts, strict=True), itemgetter(0)):
            text = "".join([text for _, text in group])
            if direction and (bare := text.lstrip()):
                marked = raised(bare) if direction > 0 else lowered(bare)
                if marked == bare and bare.islower() and not before[-1:].isdigit():
                    marked = f"^{bare}"  # a note's letter, and no ordinal's ending
                if self._is_mirrored and marked[0] == "^" and not (before and text == bare and before[-1].isascii()):
                    marked = marked[1:] + "^"  # it follows the word on its right
                text = text[: -len(bare)] + marked
            # What follows a note's mark or a power must not read as more of it.
            yield " " + text if is_marked and text[0].isalnum() else text
            before, is_marked = text, bool(direction) and text.lstrip().startswith(("^", "_"))

    def lines(self, rows: list[list[Span]]) -> list[Line]:
        lines = [self._line(row) for row in rows]
        for at, hanging in list(_justified(lines)) if sum(map(len, rows)) > len(rows) else ():
            label, rest = lines[at].spans[:hanging], lines[at].spans[hanging:]
            lines[at] = self._line([*label, self.joined([part for span in rest for part in span.parts or (span,)])])
        edge = max((line.right for line in lines), default=0.0)
        for line in lines:
            line.room = edge - line.right
        return lines

    def _line(self, row: list[Span]) -> Line:
        spans = row if len(row) == 1 else self._closed_up(row)
        if self._has_leaders:
            spans = [part for span in spans for part in _without_leaders(span)] or spans
        main = spans[0]
        text, is_bold, is_code = main.text, main.is_bold, main.is_code
        for span in spans[1:]:
            text, is_bold, is_code = f"{text} {span.text}", is_bold and span.is_bold, is_code and span.is_code
            main = span if len(span.text) > len(main.text) else main
        if not is_code and ("#" in text or "//" in text):  # a comment may be set in another font than its code
            code = list(
                takewhile(lambda part: not _COMMENT.search(part.text), (p for s in spans for p in s.parts or (s,)))
            )
            is_code = bool(code) and all(part.is_code for part in code) and bool(_COMMENT.search(text))
        left, right = spans[0].left, spans[-1].right
        return Line(spans, text, left, right, main.baseline, main.size, is_bold, is_code, self._page.number)

    def _closed_up(self, row: list[Span]) -> list[Span]:
        """Join what belongs together although it was drawn apart or stands apart."""
        gaps = [after.left - before.right for before, after in pairwise(row)]
        is_justified = len(gaps) > 2 and max(gaps) < min(2.5 * row[0].size, 1.03 * min(gaps))
        if is_justified and sum(span.text.islower() for span in row) > len(row) / 2:
            return [self.joined([part for span in row for part in span.parts or (span,)])]
        spans = [row[0]]
        for span in row[1:]:
            last = spans[-1]
            gap = (span.left - last.right) / max(last.size, span.size)
            is_marked = len(spans) == 1 and gap < 4 and _MARKER.fullmatch(last.text) and not FIGURE.fullmatch(span.text)
            if span.text == last.text and abs(span.left - last.left) < 0.2 * span.size:
                continue  # drawn twice, for weight or as a shadow
            is_close = gap < 0.3 and (gap > -1 or span.size < 0.87 * last.size) and not self._is_fenced(last, span)
            if is_close or (is_marked and (len(row) == 2 or last.text in BULLETS)):
                spans[-1] = self.joined(sorted([*(last.parts or (last,)), *(span.parts or (span,))], key=_LEFT))
            else:
                spans.append(span)
        return spans


def _justified(lines: list[Line]) -> Iterator[tuple[int, int]]:
    """The lines whose gaps are only spaces, stretched to the margins that a line without gaps beside them has too.

    Each comes with the number of its phrases that hang in the margin, as a list's label does.
    """
    end = 0
    for seed, gapped in enumerate(lines):
        spans = gapped.spans
        if seed < end or len(spans) < 2 or spans[-1].left - spans[-2].right > _widest_space(lines, seed):
            continue
        start, end = seed, seed + 1
        while start and _is_flush(lines[start - 1], lines[start]):
            start -= 1
        while end < len(lines) and _is_flush(lines[end - 1], lines[end]):
            end += 1
        for at in range(start, end) if any(len(one.spans) == 1 and " " in one.text for one in lines[start:end]) else ():
            line, around = lines[at], lines[max(start, at - 1) : min(end, at + 2)]
            hanging = int(line.spans[0].right < around[-1].left)
            spans = line.spans[hanging:]
            if len(spans) > 1 and _is_stretched(line, spans, around, _widest_space(lines, at)):
                yield at, hanging


def _widest_space(lines: list[Line], at: int) -> float:
    """A line is stretched by as much as the word that had no room on it."""
    size, below = lines[at].size, lines[min(at + 1, len(lines) - 1)].spans[0]
    word = below.text.partition(" ")[0]
    width = (below.right - below.left) * len(word) / len(below.text) if word.islower() else 0
    return max(_WIDEST_SPACE * size, width + size)


def _is_flush(above: Line, line: Line) -> bool:
    size = line.size
    shorter = above if above.right < line.right else line  # one word alone cannot be stretched
    is_ragged = abs(above.right - line.right) > _PROTRUSION * size
    if above.size != size or (is_ragged and not (shorter.text.isalpha() and shorter.text.islower())):
        return False
    is_level = any(-_PROTRUSION * size < span.left - line.left < _DEEPEST_INDENT * size for span in above.spans[:2])
    return is_level and line.baseline - above.baseline < _WIDEST_LEADING * size


def _is_stretched(line: Line, spans: list[Span], around: list[Line], widest: float) -> bool:
    """Spaces stretch alike, and further after punctuation. A table's gaps are wider than the spaces in its cells."""
    gaps = [(after.left - before.right, before.text) for before, after in pairwise(spans)]
    if line.is_code or max(gaps)[0] > widest:
        return False
    if 2 * sum(bool(FIGURE.fullmatch(span.text)) and span.text[-1] not in ".," for span in spans) >= len(spans):
        return False
    plain = [gap for gap, text in gaps if text.rstrip(")\"'”’")[-1:] not in ".,;:?!"]
    inner = [after.left - before.right for span in spans for before, after in pairwise(span.parts)]
    spaces = [gap for gap in inner if gap > _SPACE * line.size] + plain
    has_tight_spaces = any(" " in part.text for span in spans for part in span.parts or (span,))
    if plain and (has_tight_spaces or max(plain) > _UNEVEN * min(spaces)):
        return False
    starts = [span.left for other in around if other is not line for span in other.spans[1:]]
    return not all(any(abs(span.left - start) < _IN_COLUMN for start in starts) for span in spans[1:])


def _shift(part: Span, before: Span, main: Span) -> int:
    """1 if it is raised, and -1 if it is lowered."""
    if part.text.isupper() and before.left < part.left < before.right - 0.25 * main.size:
        return 0  # tucked into its neighbour, as in a logo
    rise = (main.baseline - part.baseline) / main.size
    if part.size > 0.9 * main.size:
        return int(0.25 < rise < 0.6 and part.text.isdigit())
    return 1 if rise > 0.15 else -1 if rise < -0.07 else 0


def is_field_name(span: Span) -> bool:
    return span.text.endswith((":", "："))


def has_leaders(text: str) -> bool:
    return "...." in text or ". . . ." in text or "……" in text or "····" in text


def rows_of(phrases: list[Span]) -> list[list[Span]]:
    """Phrases that share a baseline, from the top down and from the start of the line."""
    rows: list[list[Span]] = []
    anchor = None
    for span in sorted(phrases, key=attrgetter("baseline")):
        if anchor:
            small, large = (span.size, anchor.size) if span.size < anchor.size else (anchor.size, span.size)
            if span.baseline - anchor.baseline <= (0.4 if small > 0.87 * large else 0.7) * small:
                rows[-1].append(span)
                anchor = span if span.size > anchor.size else anchor
                continue
        rows.append([span])
        anchor = span
    for row in rows:
        if len(row) > 1:
            row.sort(key=_LEFT)
    return rows


def _without_leaders(span: Span) -> list[Span]:
    """Dots that lead the eye from a name to its figure part the two as a gap does."""
    text = span.text
    if span.is_code or not has_leaders(text):
        return [span]
    leaders = list(_LEADER.finditer(text))
    leader = max(leaders, key=lambda found: len(found[0]))
    before, after = text[: leader.start()].rstrip(), text[leader.end() :]
    if len(leader[0].replace(" ", "")) < 6 and before and not FIGURE.fullmatch(after):
        return [span]  # an ellipsis
    width = min(0.5 * span.size, (span.right - span.left) / len(text))
    places = (before, span.left, span.left + width * len(before)), (after, span.right - width * len(after), span.right)
    return [
        Span(part, left, right, span.baseline, span.size, span.order, span.is_bold)
        for part, left, right in places
        if part
    ]
