"""A document's tables, typed, and without the rows that are totals, headings or notes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain, pairwise

from siftwell.extraction.sections import section_around
from siftwell.records.documents import CELL_BREAK, Block, Document, split_cells
from siftwell.records.report import Citation
from siftwell.tabular.schema import Column, Schema, Value
from siftwell.tabular.values import decimal_mark, typed_column
from siftwell.text.patterns import deferred

_TOTAL = r"""(?:grand|sub|overall)?[ -]?totals?|sum|totale?s?|totaal|totaux|totalt|(?:gesamt|zwischen)?summe
    |(?:ins)?gesamt|somme|suma|summa|итого|всего|[合总總小][计計]|[합총소]계|average|mean|avg"""
_ONLY_TOTAL = deferred(re.compile, rf"(?ix)\W*(?:{_TOTAL})\W*(?:\(.*\))?")
_NAMES_A_TOTAL = deferred(re.compile, rf"(?ix)\W*(?:{_TOTAL}|all)\b.{{0,60}}|.{{1,60}}\b(?:{_TOTAL})\W*")
_HAS_TOTAL = deferred(re.compile, rf"(?ix)\b(?:{_TOTAL}|all)\b")
_NOTE_WORDS = 5
_LOOKED_AT = 50  # rows, for a running balance

Typed = list[tuple[Column, list[Value]]]


@dataclass(frozen=True)
class Grid:
    schema: Schema
    blocks: Sequence[Block]  # of its rows
    values: Sequence[Sequence[Value]]  # by column
    texts: Sequence[Sequence[str]]  # the same, as written


@dataclass
class _Run:
    caption: Block | None
    header: Block | None
    rows: list[Block]


def grids_of(document: Document) -> Iterator[Grid]:
    for position, run in enumerate(run for run in _runs(document) if run.rows):
        yield _grid(document, run, position)


def citation_of(document: Document, block: Block) -> Citation:
    """Its `source_id` is yet to be given."""
    section = section_around(document, block.start)
    headings = [heading for heading in section.headings(document) if heading != document.title]
    quote, heading = _text(document, block), headings[-1] if headings else None
    return Citation(0, quote, heading, section.anchor, block.page, line=block.line, offset=block.start, ocr=block.ocr)


def _text(document: Document, block: Block) -> str:
    return document.text[block.start : block.end]


def _runs(document: Document) -> list[_Run]:
    """A table goes on where its header is repeated, as on a new page."""
    runs: list[_Run] = []
    before = None
    for block in document.blocks:
        above = before.kind if before else None
        last = runs[-1] if runs else None
        if block.kind == "caption":
            runs.append(_Run(block, None, []))
        elif block.kind == "header":
            if last and above in ("caption", "header"):
                last.header = block
            elif not (
                above == "row" and last and last.header and _text(document, last.header) == _text(document, block)
            ):
                runs.append(_Run(None, block, []))
        elif block.kind == "row":
            if (
                last
                and before
                and (above in ("caption", "header") or (above == "row" and block.start - before.end < 2))
            ):
                last.rows.append(block)
            else:
                runs.append(_Run(None, None, [block]))
        before = block
    return runs


def _cells(row: str) -> list[str]:
    cells = row.split(CELL_BREAK)
    return cells if len(cells) == row.count("|") + 1 and "\xa0" not in row else split_cells(row)


def _grid(document: Document, run: _Run, position: int) -> Grid:
    head = _text(document, run.header) if run.header else ""
    blocks = [block for block in run.rows if _text(document, block) != head] or run.rows
    rows = [_cells(_text(document, block)) for block in blocks]
    names = _names(_cells(head), max(map(len, rows)))
    places = [block.line for block in blocks]

    def place(at: int) -> str:
        return f"line {places[at]}" if places[at] else f"row {at + 1}"

    remarks = _remarks(rows, len(names))
    for row in rows:
        row += [""] * (len(names) - len(row))

    def typed(kept: Sequence[int]) -> tuple[list[tuple[str, ...]], Typed]:
        texts = list(zip(*(rows[at] for at in kept), strict=True))
        mark = decimal_mark(chain.from_iterable(rows[:500]))
        pairs = zip(names, texts, strict=True)
        return texts, [typed_column(name, cells, lambda at: place(kept[at]), mark) for name, cells in pairs]

    kept = [at for at in range(len(rows)) if at not in remarks]
    texts, columns = typed(kept)
    totals = {kept[at] for at in _totals(texts, columns)}
    if totals and len(totals) < len(kept):
        kept = [at for at in kept if at not in totals]
        texts, columns = typed(kept)
    if is_filled_down := _names_groups_once(*columns[0]) and len(columns) > 1:
        first, labels = columns[0]
        for at in range(1, len(labels)):
            labels[at] = labels[at] or labels[at - 1]
        columns[0] = replace(first, empty=0), labels
    amounts = [values for column, values in columns if column.kind == "number" and not column.is_label]
    columns = [(replace(column, is_running=_runs_on(values, amounts)), values) for column, values in columns]
    summing = [f"“{rows[kept[at]][0][:80]}” ({place(kept[at])})" for at in _summing_rows(amounts)[:1]]
    header = citation_of(document, run.header or blocks[0])
    schema = Schema(
        position=position,
        title=header.section or "",
        caption=_text(document, run.caption) if run.caption else "",
        columns=tuple(column for column, _ in columns),
        rows=len(kept),
        header=header,
        totals=tuple(map(place, sorted(totals.difference(kept)))),
        remarks=tuple(map(place, sorted(remarks))),
        stated=tuple(dict.fromkeys(next(filter(None, rows[at]), "")[:80] for at in sorted(totals)[:200])),
        has_header=bool(run.header),
        summing_row=f"{summing[0]} equals the sum of other rows, and may be their total." if summing else "",
        is_filled_down=is_filled_down,
    )
    return Grid(schema, [blocks[at] for at in kept], [values for _, values in columns], texts)


def _names(header: list[str], width: int) -> list[str]:
    names: dict[str, str] = {}
    for at, given in enumerate(header + [""] * (width - len(header)), 1):
        name = given[:200].rstrip(": ") or f"column_{at}"
        while name.lower() in names or name.lower().endswith(" (text)"):
            name = f"{name}_{at}"
        names[name.lower()] = name
    return list(names.values())


def _remarks(rows: Sequence[list[str]], width: int) -> set[int]:
    """Rows of one cell, unless they are like the first cells of the others: a name whose details are not filled in."""
    lone = {at for at, row in enumerate(rows) if len(row) == 1}
    if not lone or len(lone) > len(rows) / 2 or width < 2:
        return set()
    shapes = {_shape(row[0]) for row in rows[:2000] if len(row) > 1}
    firsts = {row[0] for row in rows if len(row) > 1}

    def is_record(text: str) -> bool:
        is_code = any(map(str.isdigit, text)) and _shape(text) in shapes
        return is_code or (width < 4 and len(text.split()) < _NOTE_WORDS and _shape(text) in shapes) or text in firsts

    return {at for at in lone if not is_record(rows[at][0])}


def _shape(text: str) -> str:
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d]+(?: [^\W\d]+)*", "a", text))


def _names_groups_once(column: Column, values: Sequence[Value]) -> bool:
    """As a pivot table does, or merged cells that were saved as CSV."""
    is_once = 1 < column.distinct == len(values) - column.empty
    return column.kind == "text" and is_once and values[0] is not None and column.empty >= len(values) / 3


def _figures(values: Sequence[Value]) -> list[float]:
    return [0 if isinstance(value, str) else value or 0 for value in values]


def _runs_on(values: Sequence[Value], amounts: Sequence[Sequence[Value]]) -> bool:
    """Whether it changes from row to row by the figure of another column. The newest row may be first or last."""
    if len(amounts) > _LOOKED_AT or not any(values is other for other in amounts):
        return False
    others = [_figures(other[:_LOOKED_AT]) for other in amounts if other is not values]
    steps = [round(abs(after - before), 2) for before, after in pairwise(_figures(values[:_LOOKED_AT]))]
    fitting = (
        sum(any(step == abs(other[at]) > 0 for other in others) for at, step in enumerate(steps, first))
        for first in (0, 1)
    )
    return len(set(steps)) > 1 and max(fitting) >= max(3, 0.8 * len(steps))


def _summing_rows(amounts: Sequence[Sequence[Value]]) -> list[int]:
    """World among countries, or Revenue in accounts: in every column, the sum of the rest or of a stretch."""
    if not amounts or len(amounts[0]) > 1000:
        return []
    columns, count = [_figures(values) for values in amounts], len(amounts[0])
    sums = [[0, *accumulate(values)] for values in columns]

    def adds_up(at: int, start: int, end: int) -> bool:
        pairs = [(values[at], running[end] - running[start]) for values, running in zip(columns, sums, strict=True)]
        is_large = any(abs(value) >= 50 for value, _ in pairs)  # small counts add up by chance
        return is_large and all(abs(value - total) < 0.011 for value, total in pairs)

    stretches = [-1]
    for at in range(count):
        if at - stretches[-1] > 2 and adds_up(at, stretches[-1] + 1, at):
            stretches.append(at)
    ends = [at for at, *span in ((0, 1, count), (count - 1, 0, count - 1)) if count > 3 and adds_up(at, *span)]
    return stretches[1:] if len(stretches) > 2 else ends


def _totals(texts: Sequence[Sequence[str]], columns: Typed) -> set[int]:
    """A name is not enough, since Total is also a firm and a kind of eclipse. The row must add up, or be bare."""
    count = len(texts[0])
    labels: dict[int, str] = {}
    for cells, (column, _) in list(zip(texts, columns, strict=True))[:8]:
        if column.kind == "text" or column.stray:
            named = {text for text in set(cells) if _HAS_TOTAL.search(text) and _NAMES_A_TOTAL.fullmatch(text)}
            labels = {at: text for at, text in enumerate(cells) if text in named} | labels if named else labels
    wordy = [
        cells for cells, (column, _) in zip(texts, columns, strict=True) if column.kind != "number" or column.is_label
    ]
    if wordy and not any(cells[-1] for cells in wordy):
        labels.setdefault(count - 1, "")
    if not labels:
        return set()
    amounts = [values for column, values in columns if column.kind == "number" and not column.is_label]
    sums = [
        [0, *accumulate(0 if at in labels or isinstance(value, str) else value or 0 for at, value in enumerate(values))]
        for values in amounts
    ]

    parts = [0, *accumulate(at not in labels for at in range(count))]

    def adds_up(at: int, start: int, end: int) -> bool:
        agreeing = [
            abs(running[end] - running[start] - value) <= 1e-4 * abs(value) + 0.011 * isinstance(value, float)
            for values, running in zip(amounts, sums, strict=True)
            if (value := values[at]) and not isinstance(value, str)
        ]
        return parts[end] - parts[start] > 1 and any(agreeing) and sum(agreeing) >= len(agreeing) / 2

    totals = set()
    edges = [-1, *sorted(labels), count]
    for before, at, after in zip(edges, edges[1:], edges[2:], strict=False):
        label = labels[at]
        others = [cells[at] for cells in wordy if cells[at] != label]
        is_bare, is_last = not any(text.strip("-–—") for text in others), at >= count - 2
        is_plain = bool(_ONLY_TOTAL.fullmatch(label))
        is_sum = any(adds_up(at, *span) for span in ((before + 1, at), (0, at), (at + 1, after), (0, count)))
        is_set_apart = is_bare and (bool(others) or (is_plain and is_last)) and bool(label)
        if (is_sum and (is_plain or is_bare or is_last)) or (is_set_apart and not label.lower().startswith("all")):
            totals.add(at)
    return totals
