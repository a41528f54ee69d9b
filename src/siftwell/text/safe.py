"""Keeping strangers' text as text."""

import re

# Control characters other than tab and newline, direction overrides, and lone surrogates.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Remove what a terminal would obey or UTF-8 cannot carry."""
    return _CONTROLS.sub("", text)


def visible(text: str) -> str:
    """Spell those characters out, where removing them could make two names look like one."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def inert(text: str) -> str:
    """For a CSV cell, which a spreadsheet must not take for a formula."""
    line = one_line(text).strip()
    # A locale that splits at semicolons ignores quotes that do not open a cell.
    line = re.sub(r";(?=[\s\"]*[=+@-])", ";'", line)
    return f"'{line}" if line.startswith(tuple("=+-@＝＋－＠")) else line
