"""Plain text: hard wraps undone, and lists, tables, code and underlined headings told from prose."""

import re
import textwrap
import unicodedata
from collections.abc import Iterator

from siftwell.extraction.draft import Draft, Piece, first_heading, row_text, tidy, tidy_code

BULLET = re.compile(r"\s*(?:[-*+•◦▪‣●○■–]\s+|(?=\(?\d{1,2}[.)]\s+\S))")
_RULE = re.compile(r"\s*([-=~*_+|#^─━═])[-=~*_+|#^─━═: ]{2,}")
_MARKED_HEADING = re.compile(r"(#{1,6}) +(\S.{0,100})")
_NUMBERED_HEADING = re.compile(r"(\d{1,2}(?:\.\d{1,2})+)\.?\s+[^\s\d].{0,100}")
_CODE_SIGNS = re.compile(r"^\s*(?:[$#>]|>>>) |[{};]\s*$|\w\(.*\):?\s*$|\s=\s|\w=\S|\s--?[a-z]")
_UNSPACED = re.compile("[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
_WIDEST_WRAP = 135


def join_lines(lines: list[str]) -> str:
    """Wrapped lines as one. Chinese and Japanese put no space where a line broke, nor does a hyphenated word."""
    parts: list[str] = []
    for line in filter(None, map(str.strip, lines)):
        if parts:
            before = parts[-1]
            hyphenated = before[-1] == "-" and before[-2:-1].isalpha()
            if not hyphenated and not (_UNSPACED.match(before[-1]) and _UNSPACED.match(line)):
                parts.append(" ")
        parts.append(line)
    return tidy("".join(parts))


def read_plain(text: str) -> Draft:
    pieces = [piece for lines in _chunks(text) for piece in _read_chunk(lines)]
    return Draft(pieces, title=first_heading(pieces[:1]))


def _chunks(text: str) -> Iterator[list[str]]:
    lines: list[str] = []
    for line in [*text.splitlines(), ""]:
        if line.strip():
            lines.append(line.rstrip())
        elif lines:
            yield lines
            lines = []


def _read_chunk(lines: list[str]) -> Iterator[Piece]:
    if len(lines) > 2 and _RULE.fullmatch(lines[0]) and lines[0] == lines[2] and "|" not in lines[1]:
        lines = lines[1:]
    if len(lines) > 1 and (rule := _RULE.fullmatch(lines[1])) and len(lines[0]) < 100 and "|" not in lines[0]:
        yield Piece("heading", tidy(lines[0]), 1 if rule[1] == "=" else 2)
        lines = lines[2:]
    lines = [line for line in lines if not _RULE.fullmatch(line)]
    if not lines:
        return
    if len(lines) == 1 and (heading := _heading(lines[0])):
        yield heading
    elif all(line.startswith(("  ", "\t")) for line in lines) and _is_code(lines):
        yield Piece("code", tidy_code(textwrap.dedent("\n".join(lines))))
    elif len(lines) > 1 and all(line.lstrip().startswith("|") or "\t" in line.strip() for line in lines):
        for line in lines:
            yield Piece("row", row_text([tidy(cell) for cell in re.split(r"[|\t]", line.strip(" |"))]))
    else:
        yield from _prose(lines)


def _heading(line: str) -> Piece | None:
    if marked := _MARKED_HEADING.fullmatch(line):
        return Piece("heading", tidy(marked[2]), len(marked[1]))
    if (numbered := _NUMBERED_HEADING.fullmatch(line)) and line[-1] not in ".,;:" and not line.split()[1][0].islower():
        return Piece("heading", tidy(line), min(6, numbered[1].count(".") + 1))
    return None


def _is_code(lines: list[str]) -> bool:
    signs = sum(bool(_CODE_SIGNS.search(line[:200])) for line in lines)
    return not BULLET.match(lines[0]) and (2 * signs > len(lines) or lines[0].lstrip().startswith(("$ ", "# ", ">>> ")))


def _columns(line: str) -> int:
    return len(line) if line.isascii() else sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in line)


def _prose(lines: list[str]) -> Iterator[Piece]:
    """A line goes on where the one before it was full, or stopped in the middle of a sentence."""
    widths = [_columns(line) for line in lines]
    width = max(widths)
    groups = [[lines[0]]]
    for before, used, line in zip(lines, widths, lines[1:], strict=False):
        full = 45 <= width <= _WIDEST_WRAP and used + _columns(line.split()[0][:30]) >= 0.85 * width
        runs_on = used >= 30 and line.lstrip()[0].islower() and before[-1] not in ".!?:"
        if (full or runs_on) and not BULLET.match(line) and not (before[-1].isalnum() and _is_record(before, line)):
            groups[-1].append(line)
        else:
            groups.append([line])
    for group in groups:
        bullet = BULLET.match(group[0])
        group[0] = group[0][bullet.end() if bullet else 0 :]
        yield Piece("item" if bullet else "paragraph", join_lines(group))


def _is_record(before: str, line: str) -> bool:
    """Lines of a log, or of names with their values, each stand alone however long they are."""
    return all(re.match(r"\W?\d{2,4}[-/:]\d\d|[A-Z][\w -]{0,20}: ", each) for each in (before, line))
