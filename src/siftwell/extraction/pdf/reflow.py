"""Pages of spans into a document's pieces."""

import re
from typing import NamedTuple

from siftwell.extraction.draft import Piece, tidy
from siftwell.extraction.passages import ADMONITION
from siftwell.extraction.pdf.columns import regions
from siftwell.extraction.pdf.continuations import join_tables
from siftwell.extraction.pdf.furniture import remove_furniture
from siftwell.extraction.pdf.headings import heading_levels, is_heading, is_labelled, title_of
from siftwell.extraction.pdf.layout import Line, PdfPage, Table
from siftwell.extraction.pdf.lines import Typesetter
from siftwell.extraction.pdf.paragraphs import (
    BULLET,
    NUMBER,
    Block,
    Paragraph,
    Style,
    code_text,
    ends_sentence,
    paragraphs,
    runs_over,
)
from siftwell.extraction.pdf.table_finding import with_tables
from siftwell.extraction.tables import CAPTION
from siftwell.records.documents import join_cells
from siftwell.text.sentences import sentence_spans

_SPACED_AMOUNT = re.compile(r"[$€£¥] [\d(—.-][\d.,)]*")
_LONGEST_CAPTION = 300


class Reflowed(NamedTuple):
    pieces: list[Piece]
    title: str
    printed: dict[int, str]  # the numbers on the pages, by their index


def reflow(pages: list[PdfPage]) -> Reflowed:
    setters = [Typesetter(page) for page in pages]
    phrases = [setter.phrases() for setter in setters]
    printed = remove_furniture(phrases, [page.height for page in pages])
    is_code = [span.is_code for page in phrases for span in page]
    is_typewritten = sum(is_code) > 0.8 * len(is_code)
    lines = [
        [setter.lines(region) for region in regions(spans, not page.is_ocr)]
        for page, setter, spans in zip(pages, setters, phrases, strict=True)
    ]
    style = Style([line for page in lines for region in page for line in region], is_typewritten)
    blocks = [
        paragraphs([item for region in page for item in with_tables(region, setter, style.size, is_typewritten)], style)
        for page, setter in zip(lines, setters, strict=True)
    ]
    join_tables(blocks, style)
    writer = _Writer(style, [block for page in blocks for block in page if isinstance(block, list)])
    for page, on_page in zip(pages, blocks, strict=True):
        writer.add_page(page, on_page)
    scanned = {page.number for page in pages if page.is_ocr}
    for piece in writer.pieces:
        piece.ocr = piece.page in scanned
    return Reflowed(
        [piece for piece in writer.pieces if piece.text], title_of(next(filter(None, blocks), []), style), printed
    )


class _Writer:
    def __init__(self, style: Style, groups: list[Paragraph]) -> None:
        self.pieces: list[Piece] = []
        self._style = style
        self._levels = heading_levels([group for group in groups if is_heading(group, style)])
        self._indents: list[float] = []  # of the lists that are open
        self._unfinished: tuple[Piece, Line] | None = None  # the last body text of the page before

    def add_page(self, page: PdfPage, blocks: list[Block]) -> None:
        waiting, self._unfinished = self._unfinished, None
        taken = None
        for at, block in enumerate(blocks):
            above = blocks[at - 1] if at else None
            if isinstance(block, Table):
                taken = _caption_below(block, blocks[at + 1 : at + 2], above)
                caption = self._text(taken) if taken else self._take_caption(block, blocks[max(0, at - 4) : at])
                self._add_table(block, caption)
                self._unfinished = None
            elif block is not taken:
                is_top = not above or (isinstance(above, list) and block[0].baseline < above[-1].baseline)
                waiting = self._unfinished if above and is_top else waiting
                piece = self._piece(block)
                # A table or a figure may stand between a sentence and its end.
                if (
                    waiting
                    and (is_top or piece.text[:1].islower())
                    and piece.kind == "paragraph"
                    and runs_over(waiting[1], block[0])
                ):
                    self._finish(waiting[0], piece)
                    waiting = None
                elif piece.kind == "heading" or (len(block) > 1 and not is_labelled(piece.text)):
                    waiting = None
                if above and piece.kind == "paragraph" and _is_admonition(self.pieces[-1]):
                    piece.text = f"{self.pieces.pop().text.rstrip(':')}: {piece.text}"
                self.pieces.append(piece)
                if block[0].size > 0.93 * self._style.size or not self._unfinished:  # footnotes come between
                    is_prose = piece.kind in ("paragraph", "item") and piece.text
                    self._unfinished = (piece, block[-1]) if is_prose else None
        self.pieces += [Piece("paragraph", tidy(text), page=page.number) for text in page.asides]

    def _finish(self, before: Piece, piece: Piece) -> None:
        """A sentence belongs to the page on which it begins. The rest of its paragraph keeps its own page."""
        end = next((end for _, end in sentence_spans(piece.text[:1500])), len(piece.text))
        end = len(piece.text) if end == 1500 else end
        before.text = self._style.joined([before.text, piece.text[:end]])
        piece.text, piece.depth = piece.text[end:].lstrip(), before.depth

    def _piece(self, group: Paragraph) -> Piece:
        first = group[0]
        if level := self._levels.get(id(group)):
            self._indents.clear()
            return Piece("heading", self._text(group), level, page=first.page)
        if not self._style.is_typewritten and all(line.is_code for line in group):
            return Piece("code", code_text(group), page=first.page, depth=self._depth(first))
        text = self._text(group)
        bullet = BULLET.match(text)
        if not (bullet or NUMBER.match(text)):
            return Piece("paragraph", text, page=first.page, depth=self._depth(first))
        depth = self._depth(first) + 1
        self._indents.append(first.left)
        return Piece("item", text[bullet.end() :] if bullet else text, page=first.page, depth=depth)

    def _text(self, group: Paragraph) -> str:
        return self._style.joined(line.text for line in group)

    def _depth(self, line: Line) -> int:
        """Closes the lists that the line is not indented beneath."""
        while self._indents and not 0.7 * line.size < line.left - self._indents[-1] < 8 * line.size:
            self._indents.pop()
        return len(self._indents)

    def _add_table(self, table: Table, caption: str) -> None:
        self._indents.clear()
        pieces = [
            Piece("caption", tidy(f"{caption} {table.title}"), page=table.page),
            Piece("header", self._cells(table.header), page=table.page),
            *(Piece("row", self._cells(row.cells), page=row.page) for row in table.rows),
        ]
        next((piece for piece in pieces if piece.text), pieces[0]).opens_table = True
        self.pieces += pieces

    def _cells(self, cells: list[str]) -> str:
        texts = [self._style.joined(cell.split("\n")) if "\n" in cell else tidy(cell) for cell in cells]
        return join_cells([text.replace(" ", "") if _SPACED_AMOUNT.fullmatch(text) else text for text in texts])

    def _take_caption(self, table: Table, above: list[Block]) -> str:
        """The lines that name a table and its units, or else the sentence that leads to it."""
        taken: list[str] = []
        below: Line | None = None
        for group in reversed(above):
            if isinstance(group, Table) or (last := self.pieces[-1]).kind != "paragraph" or not last.text:
                break
            line = group[-1]
            if (below.baseline if below else table.top) - line.baseline > 4.5 * line.size:
                break
            if CAPTION.match(last.text) and len(last.text) < 2 * _LONGEST_CAPTION and not last.text.endswith(":"):
                taken.append(self.pieces.pop().text)
                break
            if (
                last.text.endswith(":")
                and len(last.text) - (start := sentence_spans(last.text)[-1][0]) < _LONGEST_CAPTION
            ):
                taken.append(last.text[start:])
                last.text = last.text[:start].rstrip()
                break
            is_title = len(last.text) < 120 and not (ends_sentence(last.text) or ": " in last.text)
            if not is_title or (below and not line.spans[0].is_aligned(below.spans[0], line.size)):
                break
            taken.append(self.pieces.pop().text)
            below = group[0]
        return " ".join(reversed(taken))


def _is_admonition(piece: Piece) -> bool:
    """Whether it is only the word that opens a note or a warning."""
    return (
        piece.kind == "paragraph" and len(piece.text) < 12 and bool(ADMONITION.fullmatch(piece.text.rstrip(":") + ": "))
    )


def _caption_below(table: Table, after: list[Block], before: Block | None) -> Paragraph | None:
    if not after or isinstance(after[0], Table) or (isinstance(before, list) and CAPTION.match(before[0].text)):
        return None
    first = after[0][0]
    return after[0] if CAPTION.match(first.text) and 0 < first.baseline - table.bottom < 4.2 * first.size else None
