"""An HTML tree as pieces of text, in one pass."""

import re
from urllib.parse import unquote

from lxml import etree

from siftwell.extraction.draft import FIRST_TERM, Piece, row_text, tidy, tidy_code
from siftwell.extraction.tree import Element, classes, letters, text_of
from siftwell.records.documents import DEEPEST_SECTION, BlockKind

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = {
    *_HEADINGS,
    *"""address article aside blockquote body caption center dd details div dl dt fieldset figcaption figure footer form
    header hgroup hr legend li main nav ol p pre section summary table tbody td tfoot th thead tr ul""".split(),  # noqa: SIM905
}
_UNREAD = {
    *"""annotation annotation-xml audio button canvas datalist del embed head iframe input map noscript object rp rt
    script select style svg template textarea title video""".split()  # noqa: SIM905
}
_ADMONITIONS = {"admonition", "note", "tip", "warning", "caution", "important", "callout", "markdown-alert"}
_PERMALINK_MARKS = {"¶", "#", "§", "🔗", ""}
_ASIDE_MARK = re.compile(r"\[\s*(\d{1,3}|[a-z]|edit|citation needed)\s*\]")
_LONGEST_TERM = 400
_LONGEST_CELL = 3000
_CELL_PARAGRAPH = "\0"  # parsed text never holds one


def read_pieces(root: Element) -> list[Piece]:
    return _Walk().over(root)


def _lays_out(table: Element) -> bool:
    """Whether a table arranges the page, where others hold data."""
    if table.get("role") == "presentation" or not _ADMONITIONS.isdisjoint(classes(table.getparent())):
        return table.get("role") == "presentation" or table.find(".//img") is not None
    if next(table.iterdescendants("h1", "h2", "h3"), None) is not None:
        return True
    if next(table.iterdescendants("th"), None) is not None and table.find(".//table") is None:
        return False
    cells = list(table.iterdescendants("td", "th"))
    return (
        len(cells) < 2
        or (len(cells) == 2 and table.find(".//pre") is not None)
        or any(len(text_of(cell)) > _LONGEST_CELL for cell in cells)
    )


def _is_admonition_title(element: Element) -> bool:
    if element.tag == "th":
        return any(not _ADMONITIONS.isdisjoint(classes(box)) for box in list(element.iterancestors("div"))[:1])
    names = classes(element)
    return (
        "admonition-title" in names
        or "markdown-alert-title" in names
        or ("title" in names and not _ADMONITIONS.isdisjoint(classes(element.getparent())))
    )


def _cell_text(text: str) -> str:
    """A cell's paragraphs on one line, with a semicolon after any that would run into the next."""
    paragraphs = list(filter(None, map(tidy, text.split(_CELL_PARAGRAPH))))
    return " ".join([each if each[-1] in ".,:;!?。" else f"{each};" for each in paragraphs[:-1]] + paragraphs[-1:])


class _Walk:
    def __init__(self) -> None:
        self.pieces: list[Piece] = []
        self.parts: list[str] = []  # the text of the piece being gathered
        self.linked = 0
        self.has_text = self.bold = False
        self.unstyled = 0  # characters in neither bold nor italics
        self.anchor: str | None = None  # the latest id that no text has followed yet
        self.own_anchor: str | None = None
        self.whole: Element | None = None  # the heading, code or row being gathered, which nothing inside may split
        self.cells: list[str] = []
        self.open = dict.fromkeys(("a", "li", "b", "strong", "i", "em"), 0)
        self.data_tables: list[bool] = []
        self.terms: list[Element] = []  # the elements whose end closes a term's definition
        self.breaks = 0

    def over(self, root: Element) -> list[Piece]:
        walker = etree.iterwalk(root, events=("start", "end"))
        skipped = None
        for event, element in walker:
            if event == "end":
                if element is not skipped:
                    self._leave(element)
                if element.tail and element is not root:
                    self._add(element.tail)
            elif self._is_skipped(element):
                skipped = element
                walker.skip_subtree()
            else:
                self._enter(element)
                if element.text:
                    self._add(element.text)
        self._flush()
        return self.pieces

    def _is_skipped(self, element: Element) -> bool:
        tag = element.tag
        if tag == "a" and "#" in (href := element.get("href", "")):
            if href.startswith("#") and tidy(text_of(element)) in _PERMALINK_MARKS:
                if self.whole is not None:
                    self.own_anchor = unquote(href[1:]) or self.own_anchor
                return True
            return len(element) > 0 and bool(_ASIDE_MARK.fullmatch(text_of(element)))
        if tag == "sup":
            return bool(_ASIDE_MARK.fullmatch(text_of(element)))
        if self.whole is None and tag in _BLOCKS and _is_admonition_title(element):
            return len(text_of(element).split()) <= 2  # a longer one says something, and is read as a paragraph
        return tag in _UNREAD and not (tag == "button" and self.whole is not None and self.whole.tag in _HEADINGS)

    def _add(self, text: str) -> None:
        self.parts.append(text)
        if text.isspace():
            return
        self.breaks = 0
        if not self.has_text:
            self.own_anchor = self.own_anchor or self.anchor
        self.has_text = True
        self.anchor = None
        if self.open["a"]:
            self.linked += len(letters(text))
        if self.open["b"] or self.open["strong"]:
            self.bold = True
        elif not (self.open["i"] or self.open["em"]):
            self.unstyled += len(text.strip())

    def _enter(self, element: Element) -> None:
        tag = str(element.tag)
        if tag in _BLOCKS:
            if self.whole is None:
                self._flush()
                self._open_block(element, tag)
            elif self.whole.tag != "pre":
                self.parts.append(" ")
        elif tag == "br":
            self._break_line()
        elif tag == "sup" and self.parts and self.parts[-1][-1:].isdigit() and (element.text or "")[-1:].isdigit():
            self.parts.append("^")  # or 2 to the 31st would read as 231
        if tag in self.open and (tag != "a" or self._leads_away(element)):
            self.open[tag] += 1
        name = element.get("id") or (element.get("name") if tag == "a" else None)
        if name and element is self.whole:
            self.own_anchor = name
        elif name and "indexterm" not in classes(element):
            self.anchor = name

    def _leads_away(self, link: Element) -> bool:
        """Many sites make each heading a link to itself."""
        href = link.get("href")
        if href and href.startswith("#") and self.whole is not None:
            return self.whole.tag not in _HEADINGS and self.whole.get("id") is None
        return href is not None

    def _break_line(self) -> None:
        self.breaks += 1
        if self.whole is None and self.breaks > 1:
            self._flush()
        else:
            self.parts.append("\n")

    def _open_block(self, element: Element, tag: str) -> None:
        parent = element.getparent()
        if tag == "table":
            self.data_tables.append(not _lays_out(element))
        elif tag == "pre" or (tag == "tr" and self.data_tables and self.data_tables[-1]):
            self.whole = element
        elif tag in _HEADINGS:
            # A heading that was never closed holds the rest of the page.
            if not _is_admonition_title(element) and len(text_of(element)) < 2 * _LONGEST_TERM:
                self.whole = element
        elif parent is not None and self._is_term(element, parent):
            self.whole = element
            if not self.terms or self.terms[-1] is not parent:
                self.terms.append(parent)

    @staticmethod
    def _is_term(element: Element, parent: Element) -> bool:
        if element.tag == "dt":
            is_label = not {"field-list", "footnote", "citation"}.isdisjoint(classes(parent))
            return not is_label and next(element.iterdescendants("dd", "pre"), None) is None
        return element.tag == "caption" or ("title" in classes(element) and "table" in classes(parent))

    def _leave(self, element: Element) -> None:
        tag = str(element.tag)
        if element is self.whole:
            self._close_whole(tag)
        elif tag in _BLOCKS:
            if self.whole is None:
                self._flush()
                if tag == "table":
                    self.data_tables.pop()
            elif tag in ("td", "th") and element.getparent() is self.whole:
                self.cells.append(_cell_text("".join(self.parts)))
                self.parts.clear()
            elif self.whole.tag != "pre":
                self.parts.append(_CELL_PARAGRAPH if self.whole.tag == "tr" else " ")
            elif self.parts and not self.parts[-1].endswith("\n"):
                self.parts.append("\n")
        if self.anchor and len(element) and self.anchor == element.get("id") and tag != "a":
            self.anchor = None  # it named a picture, not the text that follows
        if self.terms and element is self.terms[-1]:
            self.terms.pop()
        if tag in self.open and (tag != "a" or self._leads_away(element)):
            self.open[tag] -= 1

    def _close_whole(self, tag: str) -> None:
        self.whole = None
        self.own_anchor, self.anchor = self.own_anchor or self.anchor, self.anchor if tag in ("tr", "pre") else None
        text = "".join(self.parts)
        if tag == "pre":
            self._emit("code", tidy_code(text))
        elif tag == "tr":
            self._emit("row", row_text([*self.cells, _cell_text(text)] if _cell_text(text) else self.cells))
        elif tag in _HEADINGS:
            self._emit("heading", tidy(text).rstrip("¶ "), _HEADINGS[tag])
        elif len(text := tidy(text).rstrip("¶ ")) > _LONGEST_TERM:
            self._emit("heading", text[:_LONGEST_TERM].rsplit(" ", 1)[0] + " …", self._depth())
            self._emit("code", text)
        else:
            self._emit("heading", text, self._depth())

    def _depth(self) -> int:
        return FIRST_TERM + len(self.terms) - 1 if self.terms else 0

    def _flush(self) -> None:
        if not self.parts:
            return
        text = tidy("".join(self.parts))
        if _ASIDE_MARK.fullmatch(text):
            text = ""  # a footnote's number
        if self.own_anchor and self.bold and self.unstyled < 6 and len(text) < _LONGEST_TERM and text[-1:] not in ":.":
            # A bold line that can be linked to is a heading in all but name.
            self._emit("heading", text, self._depth() + 1 if self.terms else DEEPEST_SECTION)
        else:
            self._emit("item" if self.open["li"] else "paragraph", text)

    def _emit(self, kind: BlockKind, text: str, level: int | None = None) -> None:
        if text:
            linked = self.linked and min(1.0, self.linked / max(1, len(letters(text))))
            anchor = tidy(self.own_anchor) if self.own_anchor and kind == "heading" else None
            self.pieces.append(Piece(kind, text, self._depth() if level is None else level, anchor, None, linked))
        elif self.own_anchor:
            self.anchor = self.own_anchor
        self.parts.clear()
        self.cells = []
        self.linked = self.unstyled = self.breaks = 0
        self.has_text = self.bold = False
        self.own_anchor = None
