"""Printed lines back into headings, paragraphs, items and code."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from siftwell.extraction.draft import Piece
from siftwell.extraction.plain import BULLET, join_lines
from siftwell.records.documents import DEEPEST_SECTION

_LEADERS = re.compile(r"(?:\. ?){6}\s*[\divx]{1,5}$")
_PAGE_NUMBER = re.compile(r"\W{0,2}(page )?(\d{1,4}|[ivx]{1,5})( ?(/|of) ?\d+)?\W{0,2}", re.IGNORECASE)
_WORD = re.compile(r"\w+(?:-\w+)*")
_SENTENCE_ENDS = (".", "!", "?", ":", "。", "！", "？", "：")


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    page: int
    left: float
    right: float
    baseline: float  # in points from the foot of the page
    size: float
    is_bold: bool = False
    is_code: bool = False
    is_hyphenated: bool = False  # it ended in a hyphen, which `text` lacks


def reflow(pages: list[list[Line]]) -> list[Piece]:
    lines = _without_margins([_without_contents(page) for page in pages])
    if not lines:
        return []
    sizes: Counter[float] = Counter()
    for line in lines:
        sizes[line.size] += len(line.text)
    body = sizes.most_common(1)[0][0]
    typewritten = sum(line.is_code for line in lines) > 0.8 * len(lines)
    groups = _paragraphs(lines, _leading(lines, body), typewritten)
    ranks = sorted({round(group[0].size) for group in groups if _is_heading(group, body)}, reverse=True)
    vocabulary = {word for line in lines for word in _WORD.findall(line.text.lower())}
    pieces = []
    for group in groups:
        first = group[0]
        text = _join(group, vocabulary)
        if _is_heading(group, body):
            level = min(DEEPEST_SECTION, ranks.index(round(first.size)) + 1)
            pieces.append(Piece("heading", text, level, page=first.page))
        elif not typewritten and all(line.is_code for line in group):
            pieces.append(Piece("code", _code(group), page=first.page))
        elif bullet := BULLET.match(text):
            pieces.append(Piece("item", text[bullet.end() :], page=first.page))
        else:
            pieces.append(Piece("paragraph", text, page=first.page))
    return pieces


def _without_contents(lines: list[Line]) -> list[Line]:
    """Drop a table of contents, known by the dots that lead to page numbers, from its first entry to its last."""
    entries = [at for at, line in enumerate(lines) if _LEADERS.search(line.text[-40:])]
    if len(entries) < 5 or len(entries) < (entries[-1] - entries[0]) / 3:
        return lines
    return lines[: entries[0]] + lines[entries[-1] + 1 :]


def _without_margins(pages: list[list[Line]]) -> list[Line]:
    """Drop page numbers, and the running heads and feet: outermost lines that recur at the same height."""

    def mark(line: Line) -> tuple[str, int]:
        return re.sub(r"\d+", "", line.text), round(line.baseline)

    edges = []
    for lines in pages:
        heights = [line.baseline for line in lines]
        outermost = (min(heights), max(heights)) if len(lines) > 2 else ()
        edges.append({line for line in lines if any(abs(line.baseline - height) < 2 for height in outermost)})
    seen = Counter(mark(line) for edge in edges for line in edge)
    usual_heights = {height for (_, height), count in seen.items() if count >= 3}

    def is_running(line: Line) -> bool:
        # The head of a short chapter does not recur, but it stands where others do and has its page number.
        is_numbered = line.text[0].isdigit() or line.text[-1].isdigit()
        in_place = is_numbered and round(line.baseline) in usual_heights
        return in_place or seen[mark(line)] >= 3 or bool(_PAGE_NUMBER.fullmatch(line.text))

    kept = zip(pages, edges, strict=True)
    return [line for lines, edge in kept for line in lines if not (line in edge and is_running(line))]


def _leading(lines: list[Line], body: float) -> float:
    """The usual step from a line of body text to the next, as a multiple of its size."""
    steps = Counter(
        round((above.baseline - below.baseline) / body, 1)
        for above, below in pairwise(lines)
        if body and above.size == below.size == body and not above.text.endswith(_SENTENCE_ENDS)
    )
    return next((step for step, _ in steps.most_common() if 0.9 <= step <= 2.6), 1.2)


def _paragraphs(lines: list[Line], leading: float, typewritten: bool) -> list[list[Line]]:
    groups = [[lines[0]]]
    for line in lines[1:]:
        if _goes_on(groups[-1], line, leading, typewritten):
            groups[-1].append(line)
        else:
            groups.append([line])
    return groups


def _goes_on(group: list[Line], line: Line, leading: float, typewritten: bool) -> bool:
    above = group[-1]
    if line.page != above.page:
        return False
    step = above.baseline - line.baseline
    if above.is_hyphenated or (abs(step) < 0.6 * above.size and line.left >= above.right - above.size):
        return True  # the rest of a word, or of a line that a raised or lowered sign broke
    if abs(line.size - above.size) > 0.08 * above.size or BULLET.match(line.text):
        return False
    ended = above.text.endswith(_SENTENCE_ENDS)
    runs_on = not ended and line.text[0].islower()
    if step < 0:
        return runs_on  # the top of the next column
    if not typewritten and group[0].is_code and above.is_code:
        return line.is_code and step < 2.5 * leading * line.size
    if step > 1.25 * leading * max(line.size, above.size):
        return False
    if runs_on or (above.is_bold and line.is_bold):
        return True
    # A line that had room for the next word ended on purpose; an indent after a full stop opens a paragraph.
    room = max(line.right, *(each.right for each in group[-3:])) - above.right
    next_word = (line.right - line.left) * min(20, len(line.text.split()[0]) + 1) / len(line.text)
    indented = ended and line.left > above.left + 0.8 * line.size and not BULLET.match(above.text)
    is_long = above.right - above.left > 12 * above.size
    return is_long and room < next_word + 2 * line.size and not indented and not (above.is_bold and len(group) == 1)


def _is_heading(group: list[Line], body: float) -> bool:
    text = " ".join(line.text for line in group[:4])
    if len(group) > 3 or len(text) > 160 or sum(map(str.isalpha, text)) < 2 or text.endswith((".", ",", "。")):
        return False
    numbered = re.match(r"\d+(\.\d+)*\.? +\D", text) and group[0].size >= body
    return group[0].size > 1.12 * body or bool(numbered and all(line.is_bold for line in group))


def _join(group: list[Line], vocabulary: set[str]) -> str:
    """A hyphen at a line's end stays only if the document spells the word with one elsewhere."""
    texts = [group[0].text]
    for above, line in pairwise(group):
        if above.is_hyphenated:
            compound = "-".join(_WORD.findall(above.text)[-1:] + _WORD.findall(line.text)[:1]).lower()
            texts[-1] += ("-" if compound in vocabulary or not line.text[0].islower() else "") + line.text
        else:
            texts.append(line.text)
    return join_lines(texts) + "-" * group[-1].is_hyphenated


def _code(group: list[Line]) -> str:
    margin = min(line.left for line in group)
    indents = (min(60, round((line.left - margin) / max(1, 0.6 * line.size))) for line in group)
    return "\n".join(" " * n + line.text + "-" * line.is_hyphenated for n, line in zip(indents, group, strict=True))
