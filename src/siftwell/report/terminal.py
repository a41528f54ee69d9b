"""The report in a terminal. Everything is built as `Text`, so nothing in it is read as markup."""

import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from rich.cells import cell_len
from rich.console import Console
from rich.style import Style
from rich.text import Text

from siftwell.records.report import Report
from siftwell.report.blocks import Node, Row, Span, citation_spans, columns_in, figure_columns, is_figure, runs_of
from siftwell.report.layout import Excerpt, Layout, layout_of
from siftwell.report.references import Pointer, Reference

_WIDEST = 100
_WIDEST_TABLE = 1000
_NARROWEST = 20
_NARROWEST_COLUMN = 14
_LONGEST_BAR = 24
_COLUMN_GAP = "   "
_MARKED = Style(bold=True, meta={"marked": True})
_STYLES: dict[str, Style | str] = {
    "marked": _MARKED,
    "code": "green",
    "strong": "bold",
    "emphasis": "italic",
    "aside": "dim",
    "warning": "yellow",
}
_TONES = {"high": "green", "medium": "cyan", "failed": "red", "plain": "dim"}


def print_report(report: Report, console: Console) -> None:
    print_layout(layout_of(report), console)


def print_layout(layout: Layout, console: Console) -> None:
    console.print(Text("\n").join(_Screen(console).rows(layout)), soft_wrap=True)


def plain_text(layout: Layout) -> str:
    console = Console(file=io.StringIO(), width=_WIDEST)
    return "".join(f"{row.plain}\n" for row in _Screen(console).rows(layout))


def table_text(table: Node) -> str:
    """As wide as the terminal, or without one, as wide as it needs to be."""
    console = Console()
    screen = _Screen(console, console.width if console.is_terminal else _WIDEST_TABLE)
    return "".join(f"{row.plain}\n" for row in screen.table(table, ""))


class _Screen:
    """Prose is wrapped under a hanging indent. Code and addresses are not, so that they can be copied."""

    def __init__(self, console: Console, width: int = 0) -> None:
        self._console = console
        self._width = width or min(console.width, _WIDEST)

    def rows(self, layout: Layout) -> Iterator[Text]:
        yield from self._wrapped(Text(layout.question, "bold"))
        if (headline := layout.headline).label:
            label = Text(headline.label, _TONES.get(headline.tone, "yellow"))
            yield from self._wrapped(Text.assemble(label, str(headline).removeprefix(headline.label)))
        for paragraph in self._paragraphs(layout):
            yield Text()
            yield from paragraph

    def _paragraphs(self, layout: Layout) -> Iterator[Iterable[Text]]:
        if layout.short_answer:
            yield self._wrapped(_text(layout.short_answer))
        yield from map(self._excerpt, layout.answer)
        for part in layout.parts:
            yield self._wrapped(Text(part.heading, "bold underline"))
            yield from map(self._excerpt, part.excerpts)
        if layout.missing:
            yield self._listed("Not found", layout.missing)
        if layout.see_also:
            yield self._see_also(layout.see_also_heading, layout.see_also)
        if layout.references:
            yield self._references(layout)
        yield from (self._listed(heading, lines) for heading, lines in layout.caveats)
        if layout.facts:
            yield self._facts(layout.facts)

    def _excerpt(self, excerpt: Excerpt) -> Iterator[Text]:
        if not (origin := excerpt.origin):
            yield from self._nodes(excerpt.nodes, 0)
            return
        own, *others = citation_spans(origin.marks)
        details = [Span(f" ({origin.details})", "aside")] if origin.details else []
        lead = _text([own]) + Text(" ")
        yield from self._wrapped(Text.assemble((origin.label, "cyan"), _text([*details, *others])), lead)
        for row in self._nodes(excerpt.nodes, 4):
            # Without colour, only the margin can show the deciding words.
            marked = any(span.style == _MARKED for span in row.spans)
            yield Text.assemble(("  ▌ ", "cyan"), row[4:]) if marked else row

    def _nodes(self, nodes: Sequence[Node], indent: int, spaced: bool = True) -> Iterator[Text]:
        before = None
        for run in runs_of(nodes):
            kind = run[0].kind
            close = {before, kind} in ({"item", "cut"}, {"item"}, {"field"})
            if before and spaced and not close:
                yield Text()
            before = kind
            column = max(len(node.number) for node in run)
            for node in run:
                yield from self._node(node, indent, column)

    def _node(self, node: Node, indent: int, number_column: int) -> Iterator[Text]:
        margin = " " * indent
        if node.kind == "item":
            lead = f"{margin}{node.number.rjust(number_column) or '•'} "
            yield from self._wrapped(_text(node.spans), Text(lead)) if node.spans else [Text(lead.rstrip())]
            yield from self._nodes(node.children, len(lead), spaced=False)
        elif node.kind == "code":
            code = Text.assemble(*((span.text, _code_style(span)) for span in node.spans))
            code.expand_tabs(4)
            for row in code.split("\n", allow_blank=True):
                yield Text.assemble(f"{margin}  " if row.plain else "", row)
            if node.tail:
                yield from self._wrapped(_text(node.tail), Text(f"{margin}  "))
        elif node.kind == "table":
            yield from self.table(node, margin)
        else:
            text = _text(node.spans)
            text.stylize_before("bold" if node.kind == "heading" else "")
            yield from self._wrapped(text, Text(margin))

    def table(self, table: Node, margin: str) -> Iterator[Text]:
        grid = [row for row in table.rows if row.kind in ("header", "row")]
        room = self._width - len(margin) - len(_COLUMN_GAP) * (columns_in(table) - 1)
        widths = _column_widths(grid, room)
        header = next((row for row in grid if row.kind == "header"), None)
        records = widths is None and grid[-1].kind == "row"
        figures = figure_columns(table)
        for row, below in zip_longest(table.rows, table.rows[1:]):
            if row.kind in ("caption", "cut"):
                yield from self._wrapped(_text(row.cells[0]), Text(margin))
            elif widths:
                yield from self._table_row(row, widths, figures, margin)
                if row.kind == "header" and (not below or below.kind != "header"):
                    yield Text.assemble(margin, (_COLUMN_GAP.join("─" * width for width in widths), "dim"))
            elif row is not header or not records:
                yield from self._record(row, header if records else None, margin)
                if below:
                    yield Text()

    def _table_row(self, row: Row, widths: list[int], figures: set[int], margin: str) -> Iterator[Text]:
        cells = [_text(cell).wrap(self._console, max(width, 1)) for cell, width in zip(row.cells, widths, strict=False)]
        room = min(_LONGEST_BAR, self._width - len(margin) - sum(widths) - len(_COLUMN_GAP) * len(widths))
        bar = "█" * round((row.share or 0) * room)
        for pieces in zip_longest(*cells):
            line = Text(margin)
            for at, (piece, width) in enumerate(zip(pieces, widths, strict=False)):
                piece = piece or Text()
                piece.rstrip()
                padding = Text(" " * (width - piece.cell_len))
                line += (padding + piece if at in figures else piece + padding) + Text(_COLUMN_GAP)
            line.append(bar, "cyan")
            bar = ""
            line.rstrip()
            yield line

    def _record(self, row: Row, header: Row | None, margin: str) -> Iterator[Text]:
        """A row that is too wide for the screen, with each cell on a line under its column's name."""
        for cell, name in zip_longest(row.cells, header.cells[: len(row.cells)] if header else ()):
            if cell:
                label = Text(f"{_text(name).plain}: " if name else "", "dim")
                yield from self._wrapped(Text.assemble(label, _text(cell)), Text(margin))

    def _listed(self, heading: str, lines: Iterable[str]) -> Iterator[Text]:
        yield Text(heading, "bold")
        for line in lines:
            yield from self._wrapped(Text(line), Text("  • ", "dim"))

    def _see_also(self, heading: str, pointers: Iterable[Pointer]) -> Iterator[Text]:
        yield Text(heading, "bold")
        for pointer in pointers:
            yield from self._wrapped(Text(pointer.label), Text("  • ", "dim"))
            if pointer.preview:
                yield from self._wrapped(Text(pointer.preview, "italic"), Text("    "))
            if pointer.address != pointer.label:
                yield Text.assemble("    ", _address(pointer))

    def _references(self, layout: Layout) -> Iterator[Text]:
        """A place that an excerpt has named is listed by its address alone."""
        excerpts = (*layout.answer, *(excerpt for part in layout.parts for excerpt in part.excerpts))
        named = {excerpt.origin.marks[0].number for excerpt in excerpts if excerpt.origin}
        yield Text("Sources", "bold")
        indent = " " * len(f"  [{len(layout.references)}] ")
        for reference in layout.references:
            lead = Text(f"[{reference.number}] ".rjust(len(indent)), "cyan")
            if reference.number in named:
                yield Text.assemble(lead, _address(reference))
                if reference.licensed:
                    yield from self._wrapped(Text(reference.details, "dim"), Text(indent))
            else:
                details = f" ({reference.details})" if reference.details else ""
                yield from self._wrapped(Text.assemble(reference.label, (details, "dim")), lead)
                if reference.address != reference.label:
                    yield Text.assemble(indent, _address(reference))
            if reference.query:
                yield Text.assemble(indent, (reference.query, "green"))
            for quote in reference.quotes:
                yield from self._wrapped(Text(f"“{quote}”", "dim italic"), Text(indent))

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


def _text(spans: Sequence[Span]) -> Text:
    text = Text()
    for at, span in enumerate(spans):
        if span.mark:
            text.append(" " if at and not spans[at - 1].mark and not text.plain.endswith(" ") else "")
            text.append(span.text, Style(color="cyan", link=span.mark.link))
        else:
            shown = f"`{span.text}`" if span.style == "code" else span.text
            text.append(shown, "strike" if span.standing == "contradicted" else _STYLES.get(span.style))
    return text


def _code_style(span: Span) -> str:
    return "strike" if span.standing == "contradicted" else "bold green" if span.style == "marked" else "green"


def _address(place: Reference | Pointer) -> Text:
    return Text(place.address, Style(dim=True, link=place.link))


def _column_widths(rows: Sequence[Row], room: int) -> list[int] | None:
    """The widest columns give way first. None if the table cannot be read in that room."""
    columns = zip_longest(*([_text(cell).plain for cell in row.cells] for row in rows), fillvalue="")
    natural, least = [], []
    for column in columns:
        natural.append(max(map(cell_len, column)))
        unbroken = (word for cell in column for word in ([cell] if is_figure(cell) else cell.split()))
        longest_word = max((cell_len(word) for word in unbroken if word.isascii() or is_figure(word)), default=0)
        least.append(min(natural[-1], max(longest_word, _NARROWEST_COLUMN)))
    for most in range(room, 0, -1):
        widths = [max(floor, min(width, most)) for width, floor in zip(natural, least, strict=True)]
        if sum(widths) <= room:
            return widths
    return None if rows else []
