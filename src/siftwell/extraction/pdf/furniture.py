"""What helps to find a page and says nothing itself: page numbers, running heads and feet, contents and indexes."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import pairwise

from siftwell.extraction.pdf.layout import Span
from siftwell.extraction.pdf.lines import FIGURE, has_leaders, rows_of

_MARGIN = 0.14  # of the page's height
_ROWS_AT_EDGE = 3
_NEARBY = 4  # pages
_NUMERAL = r"\d{1,4}|[ivxl]{1,7}"
_PAGE_WORD = r"(?:page|pg\.?|p\.|seite|p[aá]gina|side|sida|strona|стр\.?|страница|第)"
_OF = r"(?: ?(?:/|of|von|de|sur|di|van|av|из) ?\d{1,4})?"
_LONE_NUMBER = re.compile(rf"[-–—\[( ]*(?:{_PAGE_WORD} ?)?(?:[A-Z]-)?({_NUMERAL}){_OF}[-–—\]) 页頁]*", re.IGNORECASE)
_SET_OFF_NUMBER = re.compile(
    rf"(?:\b{_PAGE_WORD}|[|•·–—-] ) ?(\d{{1,4}}){_OF}(?:$| [|•·–—-])|^(\d{{1,4}}) [|•·–—-]", re.IGNORECASE
)
_END_NUMBER = re.compile(r"^(\d{1,4}) \D{16}|\D{16} (\d{1,4})$")
_AMOUNT = re.compile(r"[$€£¥₹] ?\d|\d ?[$€£%]|: \d[\d.,]*(?: \w+)?$|\btotal\b", re.IGNORECASE)
_VALUE = re.compile(r"\w: \w|(?<!\d)(?!(?:19|20)\d\d)\d[\d.,]*(?: [a-z]+)?$")
_ADDRESS = re.compile(r"(?:https?|file|about):\S")
_SERIAL = re.compile(r"\d{3}")
_PRINTED_ON = re.compile(r"\d{1,4}[./-]\d\d?[./-]\d{2,4},? \d\d?:\d\d")  # as browsers head a page
_LEADER = re.compile(r"(?:[.·] ?){5}|……")
_REFERENCES = re.compile(rf"(?:^|[. ·…])({_NUMERAL})(?:[,–-] ?\d{{1,4}})*$")
_DIGIT = re.compile(r"\d")
_WORD = re.compile(r"[^\W\d_]{2,}")
_ROMAN = {"i": 1, "v": 5, "x": 10, "l": 50}


@dataclass(slots=True)
class _EdgeRow:
    page: int  # from 0
    spans: list[Span]
    text: str
    place: int  # its height on the page, roughly
    is_foot: bool
    in_margin: bool
    gap: float  # to the next row inwards, in type sizes
    is_tabular: bool  # its cells line up with those of a row just inside it
    numeral: str | None  # what may be the page's number
    is_bare: bool  # it holds nothing else


def remove_furniture(pages: list[list[Span]], heights: list[float]) -> dict[int, str]:
    """Take it out of each page's phrases. Returns the numbers printed on the pages, by their index."""
    rows = [rows_of(phrases) for phrases in pages]
    edges = [_edge(at, rows[at], heights[at], is_top) for at in range(len(pages)) for is_top in (True, False)]
    sizes: Counter[float] = Counter()
    for phrases in pages[:: len(pages) // 50 + 1]:
        for span in phrases:
            sizes[span.size] += len(span.text)
    margins = _Margins(
        [row for edge in edges for row in edge], max(sizes, key=sizes.__getitem__, default=0), len(pages)
    )
    gone: set[int] = set()
    printed: dict[int, str] = {}
    for edge in edges:
        stack: list[Span] = []
        for row in edge:
            is_numbered = margins.is_numbered(row)
            if not (is_numbered or margins.is_running(row)):
                break
            stack += [span for span in row.spans if not (is_numbered and margins.is_particular(span))]
            if row.numeral and is_numbered:
                printed[row.page] = row.numeral
            if is_numbered or row.gap > 1.7:  # else it may be the first line of a title or paragraph
                gone.update(map(id, stack))
    indexes = {numeral: at for at, numeral in printed.items()}
    texts = ["".join([span.text for span in phrases]) for phrases in pages]
    for at, phrases in enumerate(pages):
        if has_leaders(texts[at]):
            gone.update(map(id, _contents(rows[at], at, indexes, texts)))
        gone.update(map(id, _line_numbers(rows[at])))
        phrases[:] = [span for span in phrases if id(span) not in gone]
    return printed


def _edge(page: int, rows: list[list[Span]], height: float, is_top: bool) -> list[_EdgeRow]:
    """The outermost rows, from the edge inwards."""
    rows = rows[: _ROWS_AT_EDGE + 1] if is_top else rows[: -_ROWS_AT_EDGE - 2 : -1]
    edge: list[_EdgeRow] = []
    for at, spans in enumerate(rows[:_ROWS_AT_EDGE]):
        first = spans[0]
        inner = rows[at + 1] if at + 1 < len(rows) else []
        gap = abs(inner[0].baseline - first.baseline) / first.size if inner else 99.0
        aligned = sum(any(span.is_aligned(other, 2) for other in inner) for span in spans)
        is_tabular = aligned > 1 and len(inner) > 1 and (gap < 2.6 or (aligned > 2 and gap < 4))
        in_margin = (first.baseline if is_top else height - first.baseline) < _MARGIN * height
        if at and not (in_margin or edge[-1].numeral):
            break
        text, place = " ".join([span.text for span in spans]), round(first.baseline / 3)
        edge.append(_EdgeRow(page, spans, text, place, not is_top, in_margin, gap, is_tabular, *_numeral(spans)))
    # A head or foot of two lines lines up with itself, but stands apart from the rest.
    if len(edge) > 1 and edge[1].in_margin and edge[1].gap > max(2.6, 1.5 * edge[0].gap) and not edge[1].is_tabular:
        edge[0].is_tabular = False
    return edge


def _numeral(spans: list[Span]) -> tuple[str | None, bool]:
    for span in (spans[-1], *spans[:2]):
        if found := _LONE_NUMBER.fullmatch(span.text):
            return found[1], len(spans) == 1
    for span in (spans[-1], *spans[:-1][:1]):
        if not _DIGIT.search(span.text):
            continue
        if found := _SET_OFF_NUMBER.search(span.text) or _END_NUMBER.search(span.text):
            return found[1] or found[2], False
    return None, False


def _value(numeral: str) -> int:
    if numeral.isdecimal():
        return int(numeral)
    values = [_ROMAN.get(letter, 0) for letter in numeral.lower()]
    return sum(-value if value < after else value for value, after in zip(values, [*values[1:], 0], strict=True))


class _Margins:
    """What recurs at the edges of a document's pages."""

    def __init__(self, rows: list[_EdgeRow], body_size: float, count: int) -> None:
        self._body_size, self._count = body_size, count
        self._offsets = {(row.page, _value(row.numeral) - row.page) for row in rows if row.numeral}
        self._pages: defaultdict[tuple[str, int], set[int]] = defaultdict(set)
        self._places: Counter[int] = Counter()
        for row in rows:
            for place in row.place - 1, row.place, row.place + 1:
                self._pages[row.text, place].add(row.page)
        self._places.update(row.place for row in rows if row.in_margin and self._recurs(row) and row.gap > 2)
        self._phrases = Counter(text for _, text in {(row.page, span.text) for row in rows for span in row.spans})
        self._occupied = Counter(row.place for row in rows)

    def _recurs(self, row: _EdgeRow) -> bool:
        pages = self._pages[row.text, row.place]
        if self._count < 4 and len(pages) == 2:
            return row.gap > 2.6 and (self._count == 2 or not _DIGIT.search(row.text))
        nearby = sum(row.page + step in pages for step in range(-_NEARBY, _NEARBY + 1))
        is_small = row.spans[0].size < 0.9 * self._body_size and row.gap > 2.6
        return nearby >= 3 - is_small or len(pages) > max(2, self._count / 2)

    def is_numbered(self, row: _EdgeRow) -> bool:
        """Its number goes up with the pages."""
        if not row.numeral:
            return False
        offset = _value(row.numeral) - row.page
        in_step = sum((row.page + step, offset) in self._offsets for step in range(-_NEARBY, _NEARBY + 1))
        if abs(offset) > self._count + 50 and in_step < (min(4, self._count) if row.is_bare else 4):
            return False  # a journal's pages begin high, but so do sums
        if row.is_bare:
            return (in_step > 1 or (offset == 1 and row.in_margin) or " " in row.text) and row.gap > 1.3
        is_worded = bool(_SET_OFF_NUMBER.search(row.text)) or row.text.endswith(f"{row.numeral}/{self._count}")
        needed = 1 if is_worded and offset == 1 else 2 if is_worded or len(row.spans) > 1 else 4
        is_modest = self._is_modest(row, 1.8 if len(row.spans) > 1 and in_step > 2 else 1.25)
        return in_step >= needed and is_modest and (row.in_margin or row.gap > 2.6)

    def is_particular(self, span: Span) -> bool:
        """Whether a phrase beside a page's number belongs to that page alone, as an invoice's number does."""
        if self._phrases[span.text] > 1 or _numeral([span])[0] or _ADDRESS.match(span.text):
            return False
        return self._count < 4 or bool(_SERIAL.search(span.text))

    def is_running(self, row: _EdgeRow) -> bool:
        if not row.in_margin or not self._is_modest(row) or FIGURE.fullmatch(row.text):
            return False
        if row.is_foot and row.spans[0].size >= self._body_size and _VALUE.search(row.text):
            return False
        # The head of a short chapter does not recur, but it stands where little else than heads does.
        in_place = self._places[row.place] >= max(4, 0.6 * self._occupied[row.place]) and row.gap > 2
        is_stamp = self._count == 1 and row.gap > 3 and bool(_PRINTED_ON.match(row.text))
        return self._recurs(row) or ((in_place or is_stamp) and row.spans[0].size < self._body_size)

    def _is_modest(self, row: _EdgeRow, largest: float = 1.25) -> bool:
        is_large = min(span.size for span in row.spans) > largest * self._body_size
        return not (is_large or row.is_tabular or _AMOUNT.search(row.text))


def _line_numbers(rows: list[list[Span]]) -> list[Span]:
    """Those of a pleading or a manuscript count up beside prose that runs on. A table's rows do not run on."""
    numbers = [row[0] for row in rows if row[0].text.isdecimal() and len(row[0].text) < 5]
    if len(numbers) < max(6, len(rows) / 6):
        return []
    edge = min(span.right for span in numbers) + numbers[0].size
    numbers = [span for span in numbers if span.left < edge]
    steps = Counter(int(below.text) - int(above.text) for above, below in pairwise(numbers))
    counted = set(map(id, numbers))
    lines = [spans for row in rows if (spans := [span for span in row if id(span) not in counted])]
    runs_on = sum(len(line) == 1 and line[0].text[0].islower() and len(line[0].text) > 30 for line in lines)
    is_outside = sum(line[0].left < edge - numbers[0].size for line in lines) < 3
    return numbers if is_outside and max(steps[1], steps[5]) > 0.8 * len(numbers) and runs_on > len(lines) / 4 else []


def _contents(rows: list[list[Span]], at: int, pages: dict[str, int], texts: list[str]) -> list[Span]:
    """Entries whose dots lead to the number of a page on which their words stand. A price list's do not."""
    entries = []
    for row in rows:
        text = " ".join([span.text for span in row])
        if (leader := _LEADER.search(text)) and (target := _REFERENCES.search(text[-40:])):
            entries.append((row, text[: leader.start()], text[leader.start() :], target[1]))
    found = 0
    sample = entries[:: len(entries) // 8 + 1]
    for _, name, rest, numeral in sample:
        if nearer := re.search(r"\d{1,4}", rest):
            numeral = nearer[0]  # an index in columns has several entries to a row
        page = pages.get(numeral, _value(numeral) - 1)
        word = max(_WORD.findall(name.lower()), key=len, default="")
        found += any(
            word in texts[near].lower() for near in range(max(0, page - 1), min(len(texts), page + 2)) if near != at
        )
    if len(entries) < 3 or found < 0.6 * len(sample):
        return []
    top, bottom = entries[0][0][0].baseline - 2, entries[-1][0][0].baseline + 2
    between = [row for row in rows if top <= row[0].baseline <= bottom]
    if 3 * len(entries) <= len(between):
        between = [entry[0] for entry in entries]
    # The entries of chapters often have no dots.
    beside = [
        row
        for row in rows
        if len(row) > 1 and _LONE_NUMBER.fullmatch(row[-1].text) and abs(row[-1].right - entries[0][0][-1].right) < 2
    ]
    return [span for row in between + beside for span in row]
