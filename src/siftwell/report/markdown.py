"""The report as Markdown with footnotes, as GitHub, Obsidian and Pandoc read it."""

import re
from collections.abc import Iterator

from siftwell.report.outline import Line, Outline, Part, Reference

# Only what could be read as markup is escaped, since Markdown is also read raw: `max_connections` stays as it is.
_MARKUP = re.compile(
    r"""[\\`*\[\]<~^${]
    | (?<![^\W_])_ | _(?![^\W_])
    | &(?=\#?\w+;)
    | ^[-+>#=|:] | (?<=\s)\#(?=\#*$) | !$""",
    re.VERBOSE,
)
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?=\s|$)")


def markdown_text(outline: Outline) -> str:
    return "\n\n".join(_blocks(outline)) + "\n"


def escaped(text: str) -> str:
    return _LIST_NUMBER.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", text))


def _blocks(outline: Outline) -> Iterator[str]:
    yield f"# {escaped(outline.question)}"
    if outline.notice:
        yield f"> {escaped(outline.notice)}"
    yield from map(_line, outline.answer)
    for part in (*outline.parts, *outline.caveats):
        yield from _part(part)
    if outline.facts:
        yield "## About this report"
        yield "\n".join(f"- **{name}:** {escaped(text)}" for name, text in outline.facts)
    if outline.references:
        yield "## Sources"
        yield "\n".join(map(_footnote, outline.references))


def _part(part: Part) -> Iterator[str]:
    yield f"## {escaped(part.heading)}"
    yield "\n".join(map(_item, part.lines))


def _item(line: Line) -> str:
    return "- " + _line(line).replace("\n", "\n  ")


def _line(line: Line) -> str:
    tail = "".join(f"[^{mark.number}]" for mark in line.marks) + (f" *({escaped(line.remark)})*" if line.remark else "")
    if not line.code:
        about = f"*{escaped(line.about)}:* " if line.about else ""
        under = (_line(item) if item.code else _item(item) for item in line.under)
        return "\n".join([about + escaped(line.text) + tail, *under])
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", line.text))])
    return f"{fence}\n{line.text}\n{fence}\n{tail}".rstrip()


def _footnote(reference: Reference) -> str:
    label = escaped(reference.label)
    if reference.link:
        note = f"[{label}](<{reference.link}>)"
    else:
        note = label if reference.address == reference.label else f"{label}, {escaped(reference.address)}"
    if reference.details:
        note += f" ({escaped(reference.details)})"
    return f"[^{reference.number}]: {note}" + "".join(f" “{escaped(quote)}”" for quote in reference.quotes)
