"""Every place that has some very characters, or matches a pattern."""

import math
import time
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from operator import attrgetter

import regex

from siftwell.errors import InputError
from siftwell.extraction.locating import HEADING_BREAK, Extent
from siftwell.extraction.sections import section_around
from siftwell.index.entries import hidden_links
from siftwell.records.documents import Block
from siftwell.toolbox.records import MatchedLine, NamedDocument

_LONGEST_PATTERN = 2000
_MOST_REPEATS = 100_000  # the compiler writes out what `{n}` repeats
_CONTEXT = 100  # characters on each side, in a long line
_LONGEST_SHOWN = 500
_WORD = regex.compile(r"[^\W_]+")
_COUNTED = regex.compile(r"([)}])?\{(\d{1,12})")


def compiled(pattern: str, is_regex: bool, ignore_case: bool) -> regex.Pattern[str]:
    """In exact words any white space stands for any other, since reading a document rewraps its lines."""
    if not pattern.strip() or len(pattern) > _LONGEST_PATTERN:
        raise InputError(f"Give from 1 to {_LONGEST_PATTERN:,} characters to look for.")
    if not is_regex:
        words = regex.split(r"\s+", unicodedata.normalize("NFC", pattern))
        pattern = r"\s+".join(regex.escape(word) for word in words)
    else:
        counts = [(bool(outer), int(count) or 1) for outer, count in _COUNTED.findall(pattern)]
        innermost = max((count for is_outer, count in counts if not is_outer), default=1)
        if innermost * math.prod(count for is_outer, count in counts if is_outer) > _MOST_REPEATS:
            raise InputError(f"The pattern repeats something more than {_MOST_REPEATS:,} times. Use + or *.")
    try:
        return regex.compile(pattern, regex.MULTILINE | (regex.IGNORECASE if ignore_case else 0))
    except (regex.error, RecursionError, OverflowError, ValueError, KeyError) as error:
        raise InputError(f"That is not a regular expression: {error}.") from None


def spans(pattern: regex.Pattern[str], text: str, deadline: float) -> Iterator[tuple[int, int]]:
    """Matches that are shown in one line count once. Raises TimeoutError at the deadline."""
    position = 0
    while position <= len(text):
        if (seconds := deadline - time.monotonic()) <= 0:
            raise TimeoutError
        if not (found := pattern.search(text, position, timeout=seconds, concurrent=len(text) > 10_000)):
            return
        yield found.span()
        line_end = text.find("\n", found.end(), found.end() + _CONTEXT)
        if line_end >= 0 or found.end() + _CONTEXT >= len(text):
            position = (line_end if line_end >= 0 else len(text)) + 1
            position = found.end() if found[0].endswith("\n") else position
        else:
            position = max(found.end() + 1, found.start() + _CONTEXT)  # a match from here on may not be shown whole


def matched_line(source: NamedDocument, start: int, end: int, written: Sequence[str] = ()) -> MatchedLine:
    """`written` are the lines of its file."""
    document, text = source.document, source.document.text
    if start <= len(text):
        end = min(end, len(text))
        shown = _line_around(text, start, end)
    else:
        links = hidden_links(text, document.links)
        ends = accumulate((len(link.target) + 1 for link in links), initial=len(text))
        link = links[bisect_left(list(ends), start) - 1]
        start, end = link.start, link.end
        shown = f"[{text[start:end]}]({link.target})"[:_LONGEST_SHOWN]

    blocks = document.blocks or (Block("paragraph", 0, len(text)),)
    at = max(0, bisect_right(blocks, start, key=attrgetter("start")) - 1)
    block, following = blocks[at], blocks[at + 1].line if at + 1 < len(blocks) else None
    section = section_around(document, start)
    headings = [heading for heading in section.headings(document) if heading != document.title]
    line = block.line and block.line + text.count("\n", block.start, start)
    if block.line and (word := _WORD.search(text, start, min(block.end, start + _CONTEXT))):
        own = written[block.line - 1 : following if following and following >= block.line else None]
        found = _line_with(word[0], text.count(word[0], block.start, word.start()), own)
        line = line if found is None else block.line + found
    anchor = (block.anchor if block.kind == "code" else None) or section.anchor
    place = Extent(block.start, block.end, HEADING_BREAK.join(headings) or None, anchor, block.page, line)
    return MatchedLine(source, start, end, shown, place)


def _line_around(text: str, start: int, end: int) -> str:
    first, last = max(0, start - _CONTEXT), min(len(text), end + _CONTEXT, start + _LONGEST_SHOWN)
    line_start, line_end = text.rfind("\n", first, start) + 1, text.find("\n", max(start, end - 1), last)
    before = "…" if not line_start and first else ""
    after = "…" if line_end < 0 and last < len(text) else ""
    return f"{before}{text[line_start or first : last if line_end < 0 else line_end]}{after}"


def _line_with(word: str, before: int, lines: Sequence[str]) -> int | None:
    """The line in which the word stands after so many others. Reading a paragraph joins the lines that it had."""
    counts = accumulate(line.count(word) for line in lines)
    return next((at for at, count in enumerate(counts) if count > before), None)
