"""Cutting a document into passages of about a hundred words."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from operator import itemgetter

from siftwell.extraction.names import telling_names
from siftwell.records.documents import DEEPEST_SECTION, TABLE_KINDS, Block, Document, Passage
from siftwell.text.sentences import sentence_spans

_TARGET = 100
_FULL = 135  # a passage takes no further block that would bring it past this
_TINY = 35
# A longer block is cut.
_WHOLE = {"paragraph": 180, "item": 180, "field": 180, "caption": 180, "header": 240, "row": 240, "code": 280}
_WITH_ADMONITION = 220
_LONGEST_TABLE_HEAD = 800  # characters, which leaves a model room for the rows
_MOST = 320
_WINDOW = 6000  # characters

ADMONITION = re.compile(r"(?i)(?:note|warning|caution|important|tip|danger|attention|hint|info): ")
"""How a note or a warning begins."""

_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff]+")
_HANGUL = re.compile("[\uac00-\ud7af]+")
_LINE = re.compile(r"[^\n]*\S")
_WORD_RUN = re.compile(r"\S{1,60}(?:\s+\S{1,60}){0,15}")

_Unit = tuple[Block, int]  # with its number of words


def word_count(text: str) -> int:
    """The length in English words of the same content, roughly, whatever the script."""
    count = len(text.split())
    if not text.isascii():
        count += int(0.6 * sum(map(len, _UNSPACED.findall(text))) + 0.15 * sum(map(len, _HANGUL.findall(text))))
    return max(count, len(text) // 12)


def split_passages(document: Document) -> list[Passage]:
    """Passages in order. None crosses a heading or a page, and all of the body text is in exactly one."""
    text = document.text
    blocks = document.blocks or ((Block("paragraph", 0, len(text)),) if text.strip() else ())
    names = telling_names(document) if document.names else ()
    if (
        len(blocks) == 1
        and not (blocks[0].start or blocks[0].anchor)
        and word_count(text) <= _WHOLE.get(blocks[0].kind, 0)
    ):
        # Most documents of a corpus are one short paragraph.
        only = blocks[0]
        return [Passage(document.doc_id, document.title, text[: only.end], 0, blocks, page=only.page, names=names)]
    passages = []
    heads = _table_heads(blocks)
    for above, section in _sections(blocks):
        if len(section) == 1 and above and _is_bare_lead_in(text, section[0]):
            continue
        titles = (text[heading.start : heading.end] for heading in above)
        headings = tuple(title for title in titles if title != document.title)
        anchor = next((heading.anchor for heading in reversed(above) if heading.anchor), None)
        for group in _pack(text, section):
            start, end = group[0].start, group[-1].end
            inner = tuple(
                Block(
                    b.kind, b.start - start, b.end - start, b.level, b.anchor, b.page, b.depth, b.line, b.ocr, b.quoted
                )
                for b in group
            )
            head = heads[bisect_right(heads, start, key=itemgetter(0)) - 1][1]
            passages.append(
                Passage(
                    document.doc_id,
                    document.title,
                    text[start:end],
                    start,
                    inner,
                    (*headings, *_defined(group)),
                    (head[0].anchor if head else None) or anchor,
                    group[0].page,
                    names,
                    "\n".join(text[b.start : min(b.end, b.start + _LONGEST_TABLE_HEAD)] for b in head if b.end < start),
                )
            )
    return passages


def _defined(blocks: list[Block]) -> tuple[str, ...]:
    """The definitions in a passage of source code serve as its heading."""
    names = dict.fromkeys(block.anchor for block in blocks if block.kind == "code" and block.anchor)
    return (", ".join(names),) if names else ()


def _table_heads(blocks: tuple[Block, ...]) -> list[tuple[int, list[Block]]]:
    """From each of these offsets on, the caption and header that apply."""
    heads: list[tuple[int, list[Block]]] = [(0, [])]
    end = 0
    for block in blocks:
        if heads[-1][1] and (block.kind not in TABLE_KINDS or block.start > end + 1):
            heads.append((block.start, []))
        if block.kind in ("caption", "header"):
            heads.append((block.start, [*heads[-1][1][-1:], block]))
        end = block.end
    return heads


def _is_bare_lead_in(text: str, block: Block) -> bool:
    """As in "It has these methods:", which leads only to further headings."""
    return block.kind == "paragraph" and block.end - block.start < 80 and text[block.end - 1] in ":："


def _sections(blocks: tuple[Block, ...]) -> Iterator[tuple[list[Block], list[Block]]]:
    """Each run of blocks on one page and by one writer, with the headings above it."""
    above: list[Block] = []
    run: list[Block] = []
    for block in blocks:
        # A table under a label of its own begins anew, or its rows would be read under the label of the one before.
        if block.kind == "caption" and run and run[-1].kind == "row":
            yield above, run
            run = []
        elif block.kind == "header" and [before.kind for before in run[-2:]] == ["row", "paragraph"]:
            yield above, run[:-1]
            run = run[-1:]
        deepest = block.level - 1 if block.kind == "heading" else max(block.level, DEEPEST_SECTION)
        leaves_term = bool(above) and above[-1].level > deepest
        if run and (
            block.kind == "heading" or leaves_term or block.page != run[-1].page or block.quoted != run[-1].quoted
        ):
            yield above, run
            run = []
        if leaves_term:
            above = [heading for heading in above if heading.level <= deepest]
        if block.kind == "heading":
            above = [*above, block]
        else:
            run.append(block)
    if run:
        yield above, run


def _pack(text: str, section: list[Block]) -> list[list[Block]]:
    groups: list[list[Block]] = []
    sizes: list[int] = []
    for blocks, size in _bound_units(text, section):
        room = _MOST if groups and sizes[-1] < _TINY else 0 if blocks[0].kind == "caption" else _FULL
        if groups and sizes[-1] + size <= room and sizes[-1] < _TARGET:
            groups[-1] += blocks
            sizes[-1] += size
        else:
            groups.append(blocks)
            sizes.append(size)
    if len(groups) > 1 and sizes[-1] < _TINY and sizes[-2] + sizes[-1] <= _MOST:
        groups[-2:] = [groups[-2] + groups[-1]]
    return groups


def _bound_units(text: str, section: list[Block]) -> list[tuple[list[Block], int]]:
    """Blocks, each lead-in bound to what it introduces, and each warning to what it follows."""
    bound: list[tuple[list[Block], int]] = []
    for whole in section:
        for block, size in _cut(text, whole):
            if bound and bound[-1][1] + size <= _MOST and _belong_together(text, bound[-1], (block, size)):
                bound[-1] = ([*bound[-1][0], block], bound[-1][1] + size)
            else:
                bound.append(([block], size))
    return bound


def _belong_together(text: str, unit: tuple[list[Block], int], following: _Unit) -> bool:
    (blocks, size), (block, added) = unit, following
    last = blocks[-1]
    if last.kind in ("caption", "header"):
        return block.kind in TABLE_KINDS
    if block.kind == "paragraph" and ADMONITION.match(text, block.start):
        return size + added <= _WITH_ADMONITION
    if last.kind == "code":
        # "Use <code> to do this" is one sentence.
        return block.kind == "paragraph" and size < _TARGET and text[block.start].islower()
    if last.kind in ("row", "field") or (len(blocks) > 1 and size > _FULL):
        return False
    ending = text[last.end - 1]
    is_label = last.kind == "paragraph" and block.depth > last.depth and last.end - last.start < 120
    return ending in ":：" or ((block.kind == "code" or is_label) and ending not in ".。!?")


def _cut(text: str, block: Block) -> list[_Unit]:
    """The block whole or, if it is too long, in even parts that end where its sentences or lines do."""
    body = text[block.start : block.end]
    total = word_count(body)
    if total <= _WHOLE[block.kind]:
        return [(block, total)]
    share = total / round(total / _TARGET)
    parts: list[list[int]] = []
    for start, end, size in _atoms(body, block.kind == "code"):
        if parts and parts[-1][2] + size / 2 <= share:
            parts[-1][1:] = end, parts[-1][2] + size
        else:
            parts.append([start, end, size])
    cut = []
    line, counted = block.line, 0
    for start, end, size in parts:
        line, counted = line and line + body.count("\n", counted, start), start
        cut.append((replace(block, start=block.start + start, end=block.start + end, line=line), size))
    return cut


def _sentences(body: str) -> Iterator[tuple[int, int]]:
    """A window at a time: outside ASCII, the splitter's time grows with the square of the length."""
    start = 0
    while start < len(body):
        end = start + _WINDOW
        spans = [(start + first, start + last) for first, last in sentence_spans(body[start:end])]
        if end < len(body) and len(spans) > 1:
            end = spans.pop()[0]
        elif end < len(body) and spans and (space := body.rfind(" ", spans[0][0], end)) > 0:
            spans, end = [(spans[0][0], start + len(body[start:space].rstrip()))], space
        yield from spans
        start = end


def _atoms(body: str, is_code: bool) -> Iterator[tuple[int, int, int]]:
    """Lines or sentences with their sizes; one that has no end in sight is cut between words."""
    for start, end in (line.span() for line in _LINE.finditer(body)) if is_code else _sentences(body):
        size = word_count(body[start:end])
        if size <= _WHOLE["paragraph"]:
            yield start, end, size
        else:
            yield from ((*run.span(), word_count(run[0])) for run in _WORD_RUN.finditer(body, start, end))
