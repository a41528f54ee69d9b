"""Statements as their author laid them out: paragraphs, nested lists, code and tables."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import Literal

from siftwell.records.documents import LONE_BAR
from siftwell.records.report import Citation, Statement
from siftwell.report import wording
from siftwell.text.safe import printable

Style = Literal["plain", "marked", "code", "strong", "emphasis", "aside", "warning", "citation"]

CUT = "[…]"

_DEEPEST = 8
_FIGURE = re.compile(r"[^\w]{0,4}\d[\d\s.,'’]*[^\d\s]{0,4}")
_ITEM_NUMBER = re.compile(r"\s*(\(?(?:\d{1,4}(?:\.\d{1,3})*|[a-zA-Z]|[ivxIVX]{2,5})[.)])(?:\s+|$)")


@dataclass(frozen=True)
class Mark:
    """A citation's number where it stands in the text, with a link to that statement's own quotes."""

    number: int
    link: str | None
    citations: tuple[Citation, ...]


@dataclass(frozen=True)
class Span:
    text: str
    style: Style = "plain"
    mark: Mark | None = None  # of a citation
    standing: wording.Standing | None = None  # of the words of a model's sentence


Spans = tuple[Span, ...]


@dataclass(frozen=True)
class Row:
    kind: Literal["caption", "header", "row", "cut"]
    cells: tuple[Spans, ...]  # a caption or a cut has one, across the table
    mark: Mark | None = None  # what the whole row rests on
    share: float | None = None  # the length of its bar in a chart, from 0 to 1


@dataclass
class Node:
    kind: Literal["paragraph", "heading", "field", "item", "code", "table", "cut"]
    spans: Spans = ()
    number: str = ""  # of a numbered item, as its author wrote it
    children: list["Node"] = field(default_factory=list)  # of an item
    rows: list[Row] = field(default_factory=list)  # of a table
    tail: Spans = ()  # the citations and remarks that follow code
    is_result: bool = False  # the report's own table, and not a quoted one


@dataclass(frozen=True)
class Annotated:
    """A statement, with what stands before and after its own words."""

    statement: Statement
    lead: Spans = ()
    tail: Spans = ()


def nodes_of(statements: Iterable[Annotated]) -> tuple[Node, ...]:
    top: list[Node] = []
    open_items: list[tuple[int, Node]] = []
    for annotated in statements:
        statement = annotated.statement
        depth = min(max(statement.depth, statement.kind == "item"), _DEEPEST)
        holder = open_items[-1][1] if open_items else None
        if statement.runs_on and (last := _last_prose(holder.children or [holder] if holder else top)):
            last.spans += (*_joint(last.spans), *_prose(annotated))
            continue
        while open_items and open_items[-1][0] > depth - (statement.kind == "item"):
            open_items.pop()
        siblings = open_items[-1][1].children if open_items else top
        _place(annotated, siblings)
        if statement.kind == "item":
            open_items.append((depth, siblings[-1]))
        if statement.cut_after and statement.kind != "paragraph":
            _cut(siblings, within_table=statement.kind in ("header", "row"))
    return tuple(top)


def runs_of(nodes: Iterable[Node]) -> Iterator[list[Node]]:
    """Each list's items together, and every other node alone."""
    for (is_item, _), run in groupby(nodes, lambda node: (node.kind == "item", bool(node.number))):
        if is_item:
            yield list(run)
        else:
            yield from ([node] for node in run)


def citation_spans(marks: Iterable[Mark]) -> Spans:
    return tuple(Span(f"[{mark.number}]", "citation", mark) for mark in marks)


def text_of(spans: Iterable[Span]) -> str:
    return "".join(span.text for span in spans)


def columns_in(table: Node) -> int:
    return max(len(row.cells) for row in table.rows)


def figure_columns(table: Node) -> set[int]:
    """Those of a result that are set flush right. A quoted table keeps its plain look."""
    rows = [row.cells for row in table.rows if row.kind == "row" and table.is_result]
    columns = ([text_of(cell) for cell in column if cell] for column in zip(*rows, strict=False))
    return {at for at, texts in enumerate(columns) if at and texts and all(map(is_figure, texts))}


def is_figure(text: str) -> bool:
    """Short enough never to be broken across lines."""
    return len(text) < 30 and bool(_FIGURE.fullmatch(text))


def _place(annotated: Annotated, siblings: list[Node]) -> None:
    statement = annotated.statement
    kind = statement.kind
    if kind == "caption" or kind == "header" or kind == "row":
        _place_row(Row(kind, _cells(annotated)), statement.cut_before, siblings)
        return
    if statement.cut_before and kind != "paragraph":
        _cut(siblings, within_table=False)
    if kind == "code":
        siblings += [Node("paragraph", _stripped(annotated.lead))] if annotated.lead else []
        siblings.append(Node("code", _code(statement), tail=_stripped(annotated.tail)))
    elif kind == "item" and (number := _ITEM_NUMBER.match(statement.text)):
        siblings.append(Node("item", _prose(annotated, number.end()), number[1]))
    else:
        siblings.append(Node(kind, _prose(annotated)))


def _place_row(row: Row, cut_before: bool, siblings: list[Node]) -> None:
    above = {row.kind for row in siblings[-1].rows} if siblings else set()
    goes_on = bool(above) and (row.kind == "row" or (row.kind == "header" and "row" not in above))
    if cut_before:
        _cut(siblings, within_table=goes_on)
    if not goes_on:
        siblings.append(Node("table"))
    siblings[-1].rows.append(row)


def _cut(siblings: list[Node], within_table: bool) -> None:
    spans = (Span(CUT, "aside"),)
    if within_table:
        siblings[-1].rows.append(Row("cut", (spans,)))
    elif not siblings or siblings[-1].kind != "cut":
        siblings.append(Node("cut", spans))


def _last_prose(nodes: Sequence[Node]) -> Node | None:
    return nodes[-1] if nodes and nodes[-1].kind in ("paragraph", "item") else None


def _joint(before: Spans) -> Spans:
    return () if text_of(before).endswith(("。", "！", "？")) else (Span(" "),)


def _prose(annotated: Annotated, start: int = 0) -> Spans:
    statement = annotated.statement
    inline = statement.kind == "paragraph"
    before = [Span(f"{CUT} ", "aside")] if inline and statement.cut_before else []
    after = [Span(f" {CUT}", "aside")] if inline and statement.cut_after else []
    return (*before, *annotated.lead, *_folded(_styled(statement, start, len(statement.text))), *after, *annotated.tail)


def _cells(annotated: Annotated) -> tuple[Spans, ...]:
    statement = annotated.statement
    breaks = [] if statement.kind == "caption" else list(LONE_BAR.finditer(statement.text))
    starts, ends = [0, *(found.end() for found in breaks)], [*(found.start() for found in breaks), len(statement.text)]
    cells = [_folded(_styled(statement, start, end)) for start, end in zip(starts, ends, strict=True)]
    cells[0] = (*annotated.lead, *cells[0])
    cells[-1] = (*cells[-1], *annotated.tail)
    return tuple(cells)


def _code(statement: Statement) -> Spans:
    if statement.marked and statement.marked != (0, len(statement.text)):
        return tuple(_styled(statement, 0, len(statement.text.rstrip())))
    code = textwrap.dedent(printable(statement.text)).strip("\n")
    return (Span(code, "marked" if statement.marked else "plain", standing=wording.standing(statement)),)


def _styled(statement: Statement, start: int, end: int) -> Iterator[Span]:
    """`text[start:end]`, divided wherever its style changes."""
    ranges: list[tuple[Style, int, int]] = [(styled.style, styled.start, styled.end) for styled in statement.styled]
    if statement.marked:
        ranges.append(("marked", *statement.marked))
    ranges.sort(key=lambda span: span[0] != "code")  # code within bold type is still code
    edges = sorted({start, end, *(edge for _, *pair in ranges for edge in pair if start < edge < end)})
    for left, right in pairwise(edges):
        style: Style = next((name for name, first, last in ranges if first <= left < last), "plain")
        text = statement.text[left:right]
        text = text if statement.kind == "code" else re.sub(r"\s", " ", text)
        yield Span(printable(text), style, standing=wording.standing(statement))


def _folded(spans: Iterable[Span]) -> Spans:
    """With single spaces, and none at either end."""
    kept: list[Span] = []
    for span in spans:
        text = re.sub(" +", " ", span.text)
        if text := text.lstrip(" ") if kept and kept[-1].text.endswith(" ") else text:
            kept.append(Span(text, span.style, standing=span.standing))
    return _stripped(kept)


def _stripped(spans: Sequence[Span]) -> Spans:
    kept = list(spans)
    for at, strip in ((0, str.lstrip), (-1, str.rstrip)):
        while kept and not kept[at].text.strip():
            del kept[at]
        if kept:
            kept[at] = Span(strip(kept[at].text), kept[at].style, kept[at].mark, kept[at].standing)
    return tuple(kept)
