"""An excerpt: a whole passage, and as much around it as keeps a procedure or a table from being misread."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from siftwell.extraction.passages import ADMONITION
from siftwell.records.documents import TABLE_KINDS, Block, Passage, split_cells
from siftwell.research.evidence import Unit

_NUMBERED = re.compile(r"\(?(?:\d+|[a-z]|[ivx]+)[.)](?:\s|$)")
_LONGEST_STRUCTURE = 3500  # characters of a procedure, or of what a sentence announces
_LONGEST_TABLE = 1200
_ASIDE = 450  # a lead-in, a warning, or the sentence that closes a procedure


def excerpt_of(
    text: str, body: Sequence[Block], passage: Passage, unit: Unit, match: Callable[[str], float]
) -> list[Block]:
    """The blocks to show of a section's `body`, in order. `match` says how much of the question a text holds."""
    start, end = passage.start, passage.start + len(passage.text)
    structures = _structures(body)
    touched = [at for at, blocks in enumerate(structures) if blocks[0].start < end and start < blocks[-1].end]
    shown: list[Block] = []
    for at in touched:
        blocks = structures[at]
        within = [_clipped(block, start, end) for block in blocks if block.start < end and start < block.end]
        if blocks[-1].kind in TABLE_KINDS and not _is_listed(blocks[0]):
            shown += _rows(text, blocks, within, unit, match)
        elif _is_procedure(text, blocks):
            shown += _up_to(blocks, _LONGEST_STRUCTURE) if end - blocks[0].start <= _LONGEST_STRUCTURE else within
        else:
            shown += [block for block in within if block.kind != "field" or unit.kind == "field"]
    if not shown:
        return [Block(unit.kind, unit.start, unit.end)]
    return [*_lead_in(text, structures, touched[0], shown), *shown, *_sequel(text, structures, touched[-1], shown)]


def _structures(blocks: Sequence[Block]) -> list[list[Block]]:
    """A list with all that its items hold is one structure, and so is a table."""
    structures: list[list[Block]] = []
    for block in blocks:
        last = structures[-1][-1] if structures else None
        in_list = last and _is_listed(last) and _is_listed(block)
        in_table = last and last.kind in TABLE_KINDS and block.kind in TABLE_KINDS[1:] and block.start == last.end + 1
        if in_list or in_table or (last and last.kind == "caption" and block.kind in TABLE_KINDS[1:]):
            structures[-1].append(block)
        else:
            structures.append([block])
    return structures


def _is_listed(block: Block) -> bool:
    return block.kind == "item" or block.depth > 0


def _is_procedure(text: str, blocks: Sequence[Block]) -> bool:
    return blocks[0].kind == "item" and bool(_NUMBERED.match(text, blocks[0].start))


def _clipped(block: Block, start: int, end: int) -> Block:
    return replace(block, start=max(block.start, start), end=min(block.end, end))


def _up_to(blocks: Sequence[Block], size: int) -> list[Block]:
    return [block for block in blocks if block.end - blocks[0].start <= size]


def _rows(
    text: str, table: Sequence[Block], within: Sequence[Block], unit: Unit, match: Callable[[str], float]
) -> list[Block]:
    """The rows that the question singles out, under their header. Where it singles out none, the passage's."""
    head = [block for block in table[:3] if block.kind != "row"]
    rows = [block for block in within if block.kind == "row"]
    if table[-1].end - table[0].start <= _LONGEST_TABLE:
        rows = [block for block in table if block.kind == "row"]
    matches = {row: match(text[row.start : row.end]) for row in rows}
    best = max(matches.values(), default=0)
    if best > min(matches.values(), default=0) and any(row.start == unit.start for row in rows):
        kept = [row for row in rows if matches[row] >= best - 1e-9 or row.start == unit.start]
        # A row of one cell heads those below it.
        above = [row for row in rows if row.end < kept[0].start and len(split_cells(text[row.start : row.end])) == 1]
        rows = [*above[-1:], *kept]
    return [*head, *rows]


def _announces(text: str, block: Block) -> bool:
    return block.kind == "paragraph" and text[block.end - 1] in ":：?？"


def _lead_in(text: str, structures: Sequence[Sequence[Block]], at: int, shown: Sequence[Block]) -> list[Block]:
    """The sentence that announces the list, table or code with which the excerpt begins."""
    before = structures[at - 1][-1] if at else None
    if before and shown[0] == structures[at][0] and _announces(text, before) and before.end - before.start <= _ASIDE:
        return [before]
    return []


def _sequel(text: str, structures: Sequence[Sequence[Block]], at: int, shown: Sequence[Block]) -> list[Block]:
    """What the excerpt's last sentence announces, or the warning or last word that goes with its steps."""
    if at + 1 == len(structures) or shown[-1].end < structures[at][-1].end:
        return []
    following = structures[at + 1]
    first = following[0]
    if _announces(text, shown[-1]) or (shown[-1].kind == "paragraph" and first.kind == "code"):
        return _up_to(following, _LONGEST_STRUCTURE if _is_procedure(text, following) else _LONGEST_TABLE)
    is_prose = all(block.kind == "paragraph" for block in (*shown, first))
    if is_prose and first.end - first.start <= _ASIDE and at + 2 < len(structures):
        example = structures[at + 2]  # which the next paragraph only introduces
        if example[0].kind == "code" and _announces(text, first):
            return _up_to([first, *example], _LONGEST_TABLE)
    closes = _is_procedure(text, structures[at]) and at + 2 == len(structures)
    is_aside = first.kind == "paragraph" and (closes or bool(ADMONITION.match(text, first.start)))
    return _up_to(following, _ASIDE) if is_aside else []
