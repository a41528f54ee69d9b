"""Printed lines back into paragraphs."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise
from string import ascii_letters, digits

from siftwell.extraction.draft import tidy, tidy_code
from siftwell.extraction.pdf.hangul import HANGUL, Spacing
from siftwell.extraction.pdf.layout import Line, Table
from siftwell.extraction.pdf.lines import BULLETS, NOTE_MARK, NUMBERING
from siftwell.extraction.tables import CAPTION

Paragraph = list[Line]
Block = Paragraph | Table

BULLET = re.compile(f"[{BULLETS}] ?(?=\\S)|\\* |[–-] (?!\\d)")
NUMBER = re.compile(f"(?:{NUMBERING}) +(?=\\S)")
_SENTENCE_END = re.compile(rf"[.!?:。！？：؟][\"'”’)\]]*{NOTE_MARK}$")
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
_LABEL = re.compile(r"[A-Z][\w /-]{0,24}: ")
_LAST_WORD = re.compile(r"(?:[^\W\d_]+-)+$")
_FIRST_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_ADDRESS = re.compile(r"(?:https?:|www\.)\S*[/_=?&#:-]$|https?:$")
_DOTTED = re.compile(r"(?:www|[a-z]{2}\.[a-z]{2,})\.$")
_DOTTED_REST = re.compile(r"[a-z\d-]+[./]\w|(?:com|org|net|gov|html?)\b")
_OPEN_WORDS = frozenset("a an and are at be by for from in is of on or than the to was were with".split())  # noqa: SIM905
_PLAIN_ENDS = frozenset(ascii_letters + digits + ",)")
_PUNCTUATION = ".,;:!?()[]\"'“”‘’"


def ends_sentence(text: str) -> bool:
    end = text[-14:]
    return not (end[-1:].isalpha() and "^" not in end) and bool(_SENTENCE_END.search(end))


class Style:
    """How a document sets its body text, and how it spells."""

    def __init__(self, lines: list[Line], is_typewritten: bool) -> None:
        self._lines = lines
        self.is_typewritten = is_typewritten
        sizes: Counter[float] = Counter()
        for line in lines:
            sizes[line.size] += len(line.text) * (is_typewritten or not line.is_code)
        self.size = max(sizes, key=sizes.__getitem__, default=10.0)
        steps = Counter(
            round((below.baseline - above.baseline) / self.size, 1)
            for above, below in pairwise(lines)
            if above.size == below.size == self.size and not above.is_code and not ends_sentence(above.text)
            if above.room < 8 * self.size < above.right - above.left
        )
        self.leading = next((step for step, _ in steps.most_common() if 0.9 <= step <= 2.6), 1.2)

    @cached_property
    def _words(self) -> set[str]:
        words = set(" ".join([line.text for line in self._lines]).lower().split())
        return {word.strip(_PUNCTUATION) for word in words}

    @cached_property
    def _compounds(self) -> tuple[set[str], set[str]]:
        """The words that it writes before a hyphen, and after one."""
        parts = [word.split("-") for word in self._words if "-" in word.strip("-")]
        return {each[0] for each in parts}, {each[-1] for each in parts}

    @cached_property
    def _breaks_words(self) -> bool:
        """Whether it splits words at the ends of lines. If not, each hyphen there belongs to its word."""
        whole = compound = 0
        for above, below in pairwise(self._lines):
            if above.text[-1] == "-" and (halves := _halves(above.text, below.text)):
                whole += "".join(halves) in self._words
                compound += "-".join(halves) in self._words
        return whole >= compound / 3

    @cached_property
    def _spacing(self) -> Spacing:
        return Spacing([line.text for line in self._lines])

    def joined(self, texts: Iterable[str]) -> str:
        parts: list[str] = []
        for text in texts:
            if parts and text:
                parts[-1] = self._before(parts[-1], text)
            parts += [text] if text else []
        return tidy("".join(parts))

    def _before(self, above: str, below: str) -> str:
        """A line's text with what stands between it and the next."""
        end = above[-1]
        if end in _PLAIN_ENDS:
            return above + " "
        if end in "-‐" and above[-2:-1].strip():
            halves = _halves(above, below)
            if not halves or below.startswith(("and ", "or ", "und ", "oder ")):
                return above + " " * bool(halves)
            return above[:-1] if self._is_one_word(*halves, above[-2], below[0]) else above
        if end > "~" and HANGUL.match(end) and HANGUL.match(below):
            return above if self._spacing.is_within_word(above, below) else above + " "
        is_closed = (end in "—–/" and above[-2:-1].strip()) or (end == "_" and above[-2:-1].isalnum())
        is_address = end in "/_=?&#:" and _ADDRESS.search(above[-120:]) and not below[0].isupper()
        if end == "." and _DOTTED.search(above[-40:]) and _DOTTED_REST.match(below):
            return above
        is_unspaced = not end.isascii() and _UNSPACED.match(end) and _UNSPACED.match(below)
        return above if is_address or is_unspaced or (is_closed and "://" not in above[-80:]) else above + " "

    def _is_one_word(self, start: str, rest: str, last: str, first: str) -> bool:
        if f"{start}-{rest}" in self._words:
            return False
        if start + rest in self._words:
            return True
        if last.isupper() != first.isupper() or "-" in start + rest or not self._breaks_words:
            return False
        heads, tails = self._compounds
        return not (
            len(start) > 2 < len(rest)
            and rest in self._words
            and (start in heads or (rest in tails and start in self._words))
        )


def _halves(above: str, below: str) -> tuple[str, str] | None:
    start, rest = _LAST_WORD.search(above[-40:].replace("‐", "-")), _FIRST_WORD.match(below)
    return (start[0][:-1].lower(), rest[0].lower()) if start and rest else None


def paragraphs(flow: list[Line | Table], style: Style) -> list[Block]:
    """Of one page."""
    blocks: list[Block] = []
    for item in flow:
        last = blocks[-1] if blocks else None
        if isinstance(item, Table):
            blocks.append(item)
        elif len(item.text) > 4 and not item.is_code and not item.text.strip("_-–—= "):
            continue  # a rule that was typed
        elif isinstance(last, list) and _goes_on(last, item, style):
            last.append(item)
        else:
            blocks.append([item])
    return blocks


def _is_full(above: Line, line: Line, edge: float) -> bool:
    """Whether the next word had no room on it. If it had, the line ended on purpose."""
    word = 1 if _UNSPACED.match(line.text) else min(24, len(line.text.partition(" ")[0]) + 1)
    return edge - above.right < (line.right - line.left) * word / len(line.text) + 2 * line.size


def runs_over(above: Line, line: Line) -> bool:
    """Whether a sentence goes on from the foot of a column or page at the head of the next."""
    if ends_sentence(above.text) or abs(line.size - above.size) > 0.08 * above.size or BULLET.match(line.text):
        return False
    if above.is_bold != line.is_bold or (above.is_code and line.is_code) or NUMBER.match(line.text):
        return False
    is_prose = above.right - above.left > 12 * above.size and len(above.spans) == 1 and not _LABEL.match(line.text)
    return _is_mid_sentence(above, line) or (
        is_prose and _is_full(above, line, above.right + above.room) and _is_wordy(above)
    )


def _is_mid_sentence(above: Line, line: Line) -> bool:
    return line.text[0].islower() or (not line.is_code and above.text.rpartition(" ")[2] in _OPEN_WORDS)


def _is_wordy(line: Line) -> bool:
    return not line.text.isascii() or (line.text.count(" ") > 4 and not _LABEL.match(line.text))


def _goes_on(group: Paragraph, line: Line, style: Style) -> bool:
    above = group[-1]
    step = line.baseline - above.baseline
    size = max(line.size, above.size)
    if step <= 0:
        return runs_over(above, line)
    if not style.is_typewritten and group[0].is_code and above.is_code and (line.is_code or len(group) > 1):
        return line.is_code and step < 2.5 * style.leading * size
    if step < 0.75 * min(line.size, above.size):
        return True  # the parts of a fraction
    if abs(line.size - above.size) > (0.08 if line.is_code == above.is_code else 0.2) * size:
        return False
    is_full = _is_full(above, line, max(line.right, *(each.right for each in group[-3:])))
    has_ended = ends_sentence(above.text)
    if BULLET.match(line.text) and not (line.text[0] in "–-" and is_full and not has_ended and _is_plain(group)):
        return False
    if NUMBER.match(line.text) and not _is_inline_number(group, line, is_full and not has_ended):
        return False
    runs_on = not has_ended and _is_mid_sentence(above, line)
    usual = min(style.leading * size, group[-1].baseline - group[-2].baseline if len(group) > 1 else 99)
    if step > 1.22 * max(usual, 1.1 * size) and not (runs_on and is_full and step < 2.5 * size and _is_wordy(above)):
        return False
    if above.is_bold and line.is_bold:
        is_centred = abs(above.left + above.right - line.left - line.right) < 4 and abs(above.left - line.left) > 1
        is_open = runs_on or above.text.endswith(("—", "–", ",", " and", " of"))
        return is_centred or is_open or _is_full(above, line, above.right + above.room) or size > 1.3 * style.size
    is_displayed = line.is_code and not _is_full(above, line, above.right + above.room)
    if len(line.spans) > 2 and len(above.spans) > 2:
        return False  # the rows of a table too uneven to be told
    if (above.is_bold and len(group) == 1 and not runs_on) or is_displayed:
        return False
    if runs_on and (is_full or above.room < 0.3 * (above.right - above.left)):
        return len(line.spans) == 1 or is_full
    if _LABEL.match(line.text) and _LABEL.match(above.text):
        return False
    is_indented = has_ended and line.left > above.left + 0.8 * size and (len(group) > 1 or _is_plain(group))
    is_outdented = has_ended and len(group) > 1 and line.left < above.left - 0.8 * size
    is_long = above.right - above.left > 12 * size and (len(group) > 1 or above.room < above.right - above.left)
    is_new = is_indented or is_outdented or (has_ended and (line.is_bold or CAPTION.match(line.text)))
    return is_full and (is_long or size > 1.3 * style.size) and not is_new


def _is_plain(group: Paragraph) -> bool:
    return not (BULLET.match(group[0].text) or NUMBER.match(group[0].text))


def _is_inline_number(group: Paragraph, line: Line, runs_on: bool) -> bool:
    """Whether a number that opens a line is part of the sentence above, and not a list's."""
    is_set_off = len(line.spans) > 1 or any(
        after.left - before.right > 0.5 * line.size for before, after in pairwise(line.spans[0].parts[:2])
    )
    is_sibling = not _is_plain(group) and line.left < group[0].left + 2
    return runs_on and not is_set_off and not is_sibling and not line.is_bold and _is_wordy(group[-1])


def code_text(group: Paragraph) -> str:
    """With the indents, gaps and empty lines that it shows."""
    margin = min(line.left for line in group)
    longest = max((span for line in group for span in line.spans), key=lambda span: len(span.text))
    pitch = max(1.0, (longest.right - longest.left) / len(longest.text))
    leading = min((below.baseline - above.baseline for above, below in pairwise(group)), default=0)
    texts = []
    for above, line in zip([group[0], *group], group, strict=False):
        text = ""
        for span in line.spans:
            text = (text + " " * bool(text)).ljust(min(200, round((span.left - margin) / pitch))) + span.text
        texts.append("\n" * (line.baseline - above.baseline > 1.7 * max(leading, line.size)) + text)
    return tidy_code("\n".join(texts))
