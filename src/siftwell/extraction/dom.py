"""An HTML tree as pieces of text, in one pass."""

import re
from dataclasses import dataclass, field
from itertools import islice
from urllib.parse import unquote

from lxml import etree

from siftwell.extraction.draft import FIRST_TERM, Mention, Piece, tidy, tidy_code
from siftwell.extraction.notation import lowered, mathml_text, numeral, raised
from siftwell.extraction.passages import ADMONITION
from siftwell.extraction.tables import Cell, cell_text, table_pieces, with_captions
from siftwell.extraction.tree import Element, classes, letters, text_of
from siftwell.records.documents import DEEPEST_SECTION, BlockKind
from siftwell.text.shortening import cut_at_a_word

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = {
    *_HEADINGS,
    *"""address article aside blockquote body caption center dd details div dl dt fieldset figcaption figure footer form
    header hgroup hr legend li main nav ol p pre section summary table tbody td tfoot th thead tr ul""".split(),  # noqa: SIM905
}
_UNREAD = {
    *"""annotation annotation-xml audio button canvas datalist del embed head iframe input map noscript object rp rt
    s script select strike style svg template textarea title video""".split()  # noqa: SIM905
}
_ADMONITIONS = {
    "admonition",
    "note",
    "tip",
    "warning",
    "caution",
    "important",
    "callout",
    "markdown-alert",
    "admonitionblock",
}
_PERMALINK_MARKS = {"¶", "#", "§", "🔗", ""}
_ASIDE_MARK = re.compile(r"\[\s*(\d{1,3}|[a-z]|edit|citation needed)\s*\]")
_NOTE_LINK = re.compile("footnote-ref|noteref")
_UNSEEN = re.compile(r"line-through|display\s*:\s*none|visibility\s*:\s*hidden")
_LIST_STYLES = {
    "loweralpha": "a",
    "lowerlatin": "a",
    "upperalpha": "A",
    "upperlatin": "A",
    "lowerroman": "i",
    "upperroman": "I",
}
_LIST_STYLE = re.compile(r"list-style(?:-type)?\s*:\s*([\w-]+)")
_TYPED_IN = (None, "text", "number", "date", "email", "tel", "url", "time")
_PLAIN = {"span", "code", "tt", "acronym", "abbr", "kbd", "samp", "var"}
LINE = "data-siftwell-line"
"""The attribute that gives a block's line in the Markdown that it was made from."""

_REPLACED = {"math", "m:math", "mml:math", "input", "select", "img"}
_LONGEST_SCRIPT = 30
_LONGEST_TERM = 400
_LONGEST_CELL = 3000
_CELL_PARAGRAPH = "\0"  # parsed text never holds one


def read_pieces(root: Element, has_lines: bool = False) -> list[Piece]:
    return with_captions(_Walk(has_lines).over(root))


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
    if element.tag == "th" or (element.tag == "td" and element.get("class") == "icon"):
        return any(not _ADMONITIONS.isdisjoint(classes(box)) for box in list(element.iterancestors("div"))[:1])
    names = classes(element)
    return (
        "admonition-title" in names
        or "markdown-alert-title" in names
        or ("title" in names and not _ADMONITIONS.isdisjoint(classes(element.getparent())))
    )


def _cell_text(text: str) -> str:
    return cell_text(text.split(_CELL_PARAGRAPH))


def _is_caption(element: Element, parent: Element) -> bool:
    if element.tag == "figcaption":
        return (following := element.getnext()) is not None and following.tag == "table"
    return element.tag == "caption" or ("title" in classes(element) and "table" in classes(parent))


def _labels_a_figure(element: Element) -> bool:
    """The caption of a picture or an example is often bold, but does not head the text after its box."""
    boxes = [element, *islice(element.iterancestors(), 1)]
    is_title = "title" in classes(element) and not {"figure", "example"}.isdisjoint(classes(boxes[-1]))
    return is_title or any(box.tag == "figcaption" for box in boxes)


def _scope_of_term(element: Element, parent: Element) -> Element | None:
    """If the element is a term or the title of a box, the element that holds what it heads."""
    if element.tag == "dt":
        is_label = not {"field-list", "footnote", "citation"}.isdisjoint(classes(parent))
        return parent if not is_label and next(element.iterdescendants("dd", "pre"), None) is None else None
    if element.get("class") in ("title", "sidebar-title"):
        boxes = (box for box in islice(element.iterancestors(), 4) if {"sidebar", "sidebarblock"} & {*classes(box)})
        return next(boxes, None)
    return None


def _count(element: Element, attribute: str, default: int) -> int:
    value = element.get(attribute, "").strip()
    return int(value) if len(value) < 10 and value.removeprefix("-").isdecimal() else default


def _is_footnote_mark(element: Element) -> bool:
    """A raised number or sign that leads to a note."""
    text = text_of(element).strip()
    links = (*element.iter("a"), *element.iterancestors("a"))
    return bool(_ASIDE_MARK.fullmatch(text)) or (len(text) < 4 and any("#" in a.get("href", "") for a in links))


def _shown_instead(element: Element) -> str | None:
    """The text of a formula, or of a filled field of a form."""
    match element.tag:
        case "math" | "m:math" | "mml:math":
            return f" {mathml_text(element)} " if element.get("display") == "block" else mathml_text(element).strip()
        case "input" if element.get("type") in ("checkbox", "radio"):
            is_listed = next(element.iterancestors(), element).tag in ("li", "label", "td", "p")
            return "" if not is_listed else "[ ] " if element.get("checked") is None else "[x] "
        case "input" if element.get("type") in _TYPED_IN and element.get("value"):
            return f" {element.get('value')} "
        case "select":
            return "".join(f" {text_of(option)} " for option in element.iterfind(".//option[@selected]"))
        case "img" if "math" in element.get("class", "") or "latex" in element.get("class", ""):
            return element.get("alt", "")
    return None


@dataclass(slots=True)
class _List:
    style: str | None  # as HTML's `type`, or None for bullets
    number: int
    step: int

    @classmethod
    def of(cls, element: Element) -> "_List":
        names = [*_LIST_STYLE.findall(element.get("style", "")), *classes(element)]
        styles = (_LIST_STYLES.get(name.replace("-", "")) for name in names)
        style = next(filter(None, styles), element.get("type", "1"))
        step = 1 if element.get("reversed") is None else -1
        first = _count(element, "start", 1 if step > 0 else len(element.findall("li")))
        return cls(style if element.tag == "ol" and "none" not in names else None, first - step, step)

    def next_mark(self, item: Element) -> str:
        self.number = _count(item, "value", self.number + self.step)
        return f"{numeral(self.number, self.style)}." if self.style else ""


@dataclass(slots=True)
class _Table:
    holds_data: bool
    rows: list[list[Cell]] = field(default_factory=list)
    like: list[Piece] = field(default_factory=list)
    footer: list[tuple[list[Cell], Piece]] = field(default_factory=list)  # it may be written before the body


class _Walk:
    def __init__(self, has_lines: bool) -> None:
        self.has_lines = has_lines
        self.line: int | None = None
        self.pieces: list[Piece] = []
        self.parts: list[str] = []  # the text of the piece being gathered
        self.linked = 0
        self.has_text = self.bold = False
        self.unstyled = 0  # characters in neither bold nor italics
        self.anchor: str | None = None  # the latest id that no text has followed yet
        self.own_anchor: str | None = None
        self.whole: Element | None = None  # the heading, code or row being gathered, which nothing inside may split
        self.cells: list[Cell] = []
        self.open = dict.fromkeys(("a", "li", "b", "strong", "i", "em"), 0)
        self.tables: list[_Table] = []
        self.lists: list[_List] = []
        self.number: str | None = None  # of an item that has no text yet; empty for a bullet
        self.label = ""  # of an admonition that has no text yet
        self.starts: dict[Element, int] = {}  # where in `parts` each open link, raised or lowered text begins
        self.links: list[Mention] = []
        self.measured = (0, 0)  # a number of parts, and the least length that they have once tidied
        self.terms: list[Element] = []  # the elements whose end closes a term's definition
        self.breaks = 0

    def over(self, root: Element) -> list[Piece]:
        walker = etree.iterwalk(root, events=("start", "end"))
        passed: list[Element] = []  # the open elements whose end needs no work
        for event, element in walker:
            if event == "end":
                if passed and element is passed[-1]:
                    passed.pop()
                else:
                    self._leave(element)
                if (tail := element.tail) and element is not root:
                    self._add(tail)
                continue
            if element.tag in _PLAIN and element.keys() in ([], ["class"]) and element.get("class") != "katex-html":
                passed.append(element)  # most of a manual's elements are such
            elif self._is_skipped(element):
                passed.append(element)
                walker.skip_subtree()
                continue
            else:
                self._enter(element)
            if text := element.text:
                self._add(text)
        self._flush()
        return self.pieces

    def _is_skipped(self, element: Element) -> bool:
        tag = element.tag
        if tag == "a" and "#" in (href := element.get("href", "")):
            text = tidy(text_of(element))
            if href.startswith("#") and text in _PERMALINK_MARKS:
                if self.whole is not None:
                    self.own_anchor = unquote(href[1:]) or self.own_anchor
                return True
            is_note_mark = len(text) < 6 and _NOTE_LINK.search(" ".join(element.values()).replace(href, ""))
            return bool(is_note_mark or (len(element) and _ASIDE_MARK.fullmatch(text)))
        if tag == "sup":
            return _is_footnote_mark(element)
        if tag in _BLOCKS:
            if self.whole is not None or not _is_admonition_title(element):
                return "line-through" in element.get("style", "") and tag not in ("td", "th")
            self._flush()
            label = tidy(text_of(element)).rstrip(":：")
            is_label = label.count(" ") < 2  # a longer one says something, and is read as a paragraph
            self.label = f"{label}:" if label and is_label else ""
            return is_label
        if tag in _REPLACED and (shown := _shown_instead(element)) is not None:
            self._add(shown)
            return True
        if tag in _UNREAD:
            return not (tag == "button" and self.whole is not None and self.whole.tag in _HEADINGS)
        if (style := element.get("style")) and _UNSEEN.search(style):
            return element.find(".//math") is None  # a formula that is shown as a picture
        return tag == "span" and (element.get("hidden") is not None or element.get("class") == "katex-html")

    def _add(self, text: str) -> None:
        self.parts.append(text)
        if not text or text.isspace():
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
        elif tag in ("sup", "sub"):
            self.starts[element] = len(self.parts)
        if tag in self.open and (tag != "a" or self._leads_away(element)):
            self.open[tag] += 1
            if tag == "a":
                self.starts[element] = len(self.parts)
        if self.has_lines and not self.has_text and (line := element.get(LINE, "")).isdecimal():
            self.line = int(line)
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
        is_bold_line = self.bold and not self.unstyled and not (self.open["b"] or self.open["strong"])
        if self.whole is None and (self.breaks > 1 or (is_bold_line and self.number is None)):
            self._flush()
        else:
            self.parts.append("\n")

    def _open_block(self, element: Element, tag: str) -> None:
        parent = element.getparent()
        if tag == "table":
            self.tables.append(_Table(not _lays_out(element)))
        elif tag in ("ol", "ul"):
            self._emit_number()
            self.lists.append(_List.of(element))
        elif tag == "li":
            self.number = self.lists[-1].next_mark(element) if self.lists else ""
        elif tag == "pre" or (tag == "tr" and self.tables and self.tables[-1].holds_data):
            self.whole = element
        elif tag in _HEADINGS:
            # A heading that was never closed holds the rest of the page.
            if not _is_admonition_title(element) and len(text_of(element)) < 2 * _LONGEST_TERM:
                self.whole = element
        elif parent is not None and _is_caption(element, parent):
            self.whole = element
        elif parent is not None and (scope := _scope_of_term(element, parent)) is not None:
            self.whole = element
            if not self.terms or self.terms[-1] is not scope:
                self.terms.append(scope)

    def _leave(self, element: Element) -> None:
        tag = str(element.tag)
        if element is self.whole:
            self._close_whole(element)
        elif tag in _BLOCKS:
            if self.whole is None:
                self.bold = self.bold and not _labels_a_figure(element)
                self._flush()
                self._close_block(tag)
            elif tag in ("td", "th") and element.getparent() is self.whole:
                self._close_cell(element)
            elif self.whole.tag != "pre":
                self.parts.append(_CELL_PARAGRAPH if self.whole.tag == "tr" else " ")
            elif self.parts and not self.parts[-1].endswith("\n"):
                self.parts.append("\n")
        elif self.starts and element in self.starts:
            self._close_inline(element, self.starts.pop(element))
        if self.anchor and len(element) and self.anchor == element.get("id") and tag != "a":
            self.anchor = None  # it named a picture, not the text that follows
        if self.terms and element is self.terms[-1]:
            self.terms.pop()
        if tag in self.open and (tag != "a" or self._leads_away(element)):
            self.open[tag] -= 1

    def _close_inline(self, element: Element, start: int) -> None:
        text = "".join(self.parts[start:])
        if element.tag == "a":
            counted, length = self.measured
            self.measured = start, length + len(tidy("".join(self.parts[counted:start])))
            target = tidy(element.get("href", ""))
            if (words := tidy(text)) and target and not target.startswith(("javascript:", "data:")):
                self.links.append(Mention(words, target[:2000], self.measured[1]))
        elif element.tag == "sup" and element.tail in ("/", "⁄"):
            self.parts[start:] = [f" {text}"]  # the top of a fraction
        elif not (element.tag == "sub" and self.parts[start - 1 : start] in (["/"], ["⁄"])):
            # Small print is often written so, with nothing before it to be raised above.
            is_small_print = len(text) > _LONGEST_SCRIPT or not any(part.strip() for part in self.parts[:start])
            self.parts[start:] = [f"{text} " if is_small_print else (raised if element.tag == "sup" else lowered)(text)]

    def _close_block(self, tag: str) -> None:
        if tag == "table" and self.tables:
            table = self.tables.pop()
            rows, like = table.rows + [row for row, _ in table.footer], table.like + [row for _, row in table.footer]
            self.pieces += table_pieces(rows, like=like)
        elif tag in ("ol", "ul") and self.lists:
            self.lists.pop()
        elif tag == "li":
            self.number = None

    def _close_cell(self, cell: Element) -> None:
        is_header = cell.tag == "th" or (self.bold and not self.unstyled)
        is_header = is_header or next(cell.iterancestors("thead", "table"), cell).tag == "thead"
        across, down = _count(cell, "colspan", 1), _count(cell, "rowspan", 1)
        text = "" if "line-through" in cell.get("style", "") else _cell_text("".join(self.parts))
        self.cells.append(Cell(text, max(1, across), max(1, down), is_header))
        self._clear_parts()

    def _close_whole(self, element: Element) -> None:
        self.whole, tag, parent = None, str(element.tag), element.getparent()
        self.own_anchor, self.anchor = self.own_anchor or self.anchor, self.anchor if tag in ("tr", "pre") else None
        text = "".join(self.parts)
        if tag == "pre":
            self._emit("code", tidy_code(text))
        elif tag == "tr":
            self._close_row(element, _cell_text(text))
        elif tag in _HEADINGS:
            self._emit("heading", tidy(text).rstrip("¶ "), _HEADINGS[tag])
        elif parent is not None and _is_caption(element, parent):
            self._emit("caption", tidy(text).rstrip("¶ "))
        elif len(text := tidy(text).rstrip("¶ ")) > _LONGEST_TERM:
            self._emit("heading", cut_at_a_word(text, _LONGEST_TERM), self._term_level())
            self._emit("code", text)
        else:
            self._emit("heading", text, self._term_level())

    def _close_row(self, row: Element, rest: str) -> None:
        self._emit_number()
        cells, table = [*self.cells, Cell(rest)] if rest else self.cells, self.tables[-1]
        piece = self._piece("row", " ".join(cell.text for cell in cells), None)
        if (parent := row.getparent()) is not None and parent.tag == "tfoot":
            table.footer.append((cells, piece))
        else:
            table.rows.append(cells)
            table.like.append(piece)
        self._clear()

    def _term_level(self) -> int:
        return FIRST_TERM + len(self.terms) - 1 if self.terms else 0

    def _flush(self) -> None:
        if not self.parts:
            return
        text = tidy("".join(self.parts))
        if _ASIDE_MARK.fullmatch(text):
            text = ""  # a footnote's number
        is_bold = self.bold and self.unstyled < 6 and len(text) < _LONGEST_TERM
        if len(text) < 12 and ADMONITION.fullmatch(label := f"{text.rstrip(':')}: ") and (is_bold or text[-1] == ":"):
            self.label = label.strip()
            self._clear()
        elif self.own_anchor and is_bold and text[-1:] not in ":.":
            # A bold line that can be linked to is a heading in all but name.
            self._emit("heading", text, self._term_level() + 1 if self.terms else DEEPEST_SECTION)
        else:
            self._emit("paragraph" if self.number is None else "item", text)

    def _emit_number(self) -> None:
        """Of an item that opens with code, a table or another list."""
        if self.number:
            self.pieces.append(Piece("item", self.number, self._term_level(), depth=self.open["li"]))
        self.number = None

    def _emit(self, kind: BlockKind, text: str, level: int | None = None) -> None:
        if text:
            if kind == "code":
                self._emit_number()
            piece = self._piece(kind, text, level)
            marks = (self.number, self.label if kind in ("paragraph", "item") else "")
            piece.mark, self.number, self.label = " ".join(filter(None, marks)), None, ""
            self.pieces.append(piece)
        elif self.own_anchor:
            self.anchor = self.own_anchor
        self._clear()

    def _piece(self, kind: BlockKind, text: str, level: int | None) -> Piece:
        return Piece(
            kind,
            text,
            self._term_level() if level is None else level,
            tidy(self.own_anchor) if self.own_anchor and kind in ("heading", "caption") else None,
            linked=self.linked and min(1.0, self.linked / max(1, len(letters(text)))),
            depth=self.open["li"],
            line=self.line,
            links=self.links,
            is_bold=self.bold and not self.unstyled,
        )

    def _clear_parts(self) -> None:
        self.parts.clear()
        self.starts = dict.fromkeys(self.starts, 0)
        self.measured = (0, 0)
        self.unstyled, self.bold = 0, False

    def _clear(self) -> None:
        self._clear_parts()
        self.cells, self.links = [], []
        self.linked = self.breaks = 0
        self.has_text = False
        self.own_anchor = None
