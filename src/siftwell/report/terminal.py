"""The report in a terminal. Everything is built as `Text`, so nothing in it is read as markup."""

import io
from collections.abc import Iterable, Iterator

from rich.console import Console
from rich.style import Style
from rich.text import Text

from siftwell.records.report import Report
from siftwell.report.outline import Line, Outline, Part, Reference, outline_of

_WIDEST = 100
_NARROWEST = 20


def print_report(report: Report, console: Console) -> None:
    print_outline(outline_of(report), console)


def print_outline(outline: Outline, console: Console) -> None:
    console.print(Text("\n").join(_Layout(console).rows(outline)), soft_wrap=True)


def plain_text(outline: Outline) -> str:
    console = Console(file=io.StringIO(), width=_WIDEST)
    return "".join(f"{row.plain}\n" for row in _Layout(console).rows(outline))


class _Layout:
    """Prose is wrapped under a hanging indent. Code and addresses are not, so that they can be copied."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._width = min(console.width, _WIDEST)

    def rows(self, outline: Outline) -> Iterator[Text]:
        yield from self._wrapped(Text(outline.question, "bold"))
        for paragraph in self._paragraphs(outline):
            yield Text()
            yield from paragraph

    def _paragraphs(self, outline: Outline) -> Iterator[Iterable[Text]]:
        if outline.notice:
            yield self._wrapped(Text(outline.notice, "yellow"))
        for line in outline.answer:
            yield self._line(line, "")
        yield from map(self._part, outline.parts)
        if outline.references:
            yield self._references(outline.references)
        yield from map(self._part, outline.caveats)
        if outline.facts:
            yield self._facts(outline.facts)

    def _part(self, part: Part) -> Iterator[Text]:
        yield from self._wrapped(Text(part.heading, "bold"))
        for line in part.lines:
            yield from self._line(line, "  • ")

    def _line(self, line: Line, lead: str) -> Iterator[Text]:
        tail = Text(" " if line.marks else "")
        for mark in line.marks:
            tail.append(f"[{mark.number}]", Style(color="cyan", link=mark.link))
        if line.remark:
            tail.append(f" ({line.remark})", "dim")
        if not line.code:
            about = Text(f"{line.about}: " if line.about else "", "dim")
            yield from self._wrapped(Text.assemble(about, line.text, tail), Text(lead, "dim"))
            for item in line.under:
                yield from self._line(item, " " * len(lead) + ("" if item.code else "  – "))
            return
        for row in line.text.expandtabs(4).split("\n"):
            yield Text.assemble(" " * (len(lead) + 2) if row else "", (row, "green"))
        if tail:
            yield Text(" " * (len(lead) + 1)) + tail

    def _references(self, references: tuple[Reference, ...]) -> Iterator[Text]:
        yield Text("Sources", "bold")
        indent = " " * len(f"  [{len(references)}] ")
        for reference in references:
            label = Text(reference.label)
            if reference.details:
                label.append(f" ({reference.details})", "dim")
            yield from self._wrapped(label, Text(f"[{reference.number}] ".rjust(len(indent)), "cyan"))
            if reference.address != reference.label:
                yield Text.assemble(indent, (reference.address, Style(dim=True, link=reference.link)))
            for quote in reference.quotes:
                yield from self._wrapped(Text(f"“{quote}”", "italic"), Text(indent))

    def _facts(self, facts: tuple[tuple[str, str], ...]) -> Iterator[Text]:
        column = max(len(name) for name, _ in facts) + 2
        for name, text in facts:
            yield from self._wrapped(Text(text, "dim"), Text(name.ljust(column), "dim"))

    def _wrapped(self, text: Text, lead: Text | None = None) -> Iterator[Text]:
        lead = lead or Text()
        for row in text.wrap(self._console, max(self._width - len(lead), _NARROWEST), overflow="fold"):
            row.rstrip()
            yield Text.assemble(lead, row)
            lead = Text(" " * len(lead))
