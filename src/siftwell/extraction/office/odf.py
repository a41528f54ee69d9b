"""Marking the text of OpenDocument files: ODT, ODS and ODP."""

import re

from lxml import etree

from siftwell.errors import ReadError
from siftwell.extraction.draft import Piece, tidy
from siftwell.extraction.office.charts import odf_chart_pieces
from siftwell.extraction.office.excel import HIDDEN_CELLS
from siftwell.extraction.office.findings import Findings
from siftwell.extraction.office.marks import CLOSING, NEW_SLIDE, OPENING, Style, font_style, resolved
from siftwell.extraction.office.odf_numbering import spell_numbers
from siftwell.extraction.office.overlays import comment_piece
from siftwell.extraction.office.reading_order import Box, in_reading_order
from siftwell.extraction.package import attribute, local_name, remove, xml_tree
from siftwell.extraction.tree import Element, text_of

_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_DRAW = "{urn:oasis:names:tc:opendocument:xmlns:drawing:1.0}"
_UNSHOWN = ("table-of-content", "alphabetical-index", "illustration-index", "table-index", "page-number")
_STRUCK = ("text-line-through-style", "text-line-through-type")
_PROPERTIES = ("text-position", "display", "font-name", "visibility", *_STRUCK)
_LENGTH = re.compile(r"(-?\d*\.?\d+)(cm|mm|in|pt|pc|px)")
_POINTS = {"cm": 28.35, "mm": 2.835, "in": 72, "pt": 1, "pc": 12, "px": 0.75}


def mark_odf(parts: dict[str, bytes], findings: Findings) -> None:
    if b"encryption-data" in parts.get("META-INF/manifest.xml", b""):
        raise ReadError("it is protected by a password; save a copy without one")
    root = xml_tree(parts.get("content.xml"))
    styles = _styles([shared := xml_tree(parts.get("styles.xml")), root])
    for element in list(root.iter(*(f"{{*}}{name}" for name in _UNSHOWN), f"{_TEXT}section")):
        if local_name(element) != "section" or element.get(f"{_TEXT}display") == "none":
            remove(element)
    for block in root.iter(f"{_TEXT}p", f"{_TEXT}h"):
        cell = block.getparent()
        _mark(block, styles, styles.get(cell.get(f"{_TABLE}style-name", ""), {}) if cell is not None else {})
    spell_numbers(root, shared)
    for embedded in list(root.iter(f"{_DRAW}object")) if root.find("{*}body/{*}spreadsheet") is None else ():
        name = (attribute(embedded, "href") or "").removeprefix("./").rstrip("/")
        if (pieces := odf_chart_pieces(xml_tree(parts.get(f"{name}/content.xml")))) and (
            frame := embedded.getparent()
        ) is not None:
            del frame[:]
            etree.SubElement(etree.SubElement(frame, f"{_DRAW}text-box"), f"{_TEXT}p").text = findings.mark_for(pieces)
    hidden = []
    for number, page in enumerate(root.iter(f"{_DRAW}page"), 1):
        if styles.get(page.get(f"{_DRAW}style-name", ""), {}).get("visibility") == "hidden":
            hidden.append(str(number))
            del page[:]
        _mark_slide(page)
    findings.note_hidden("slides", hidden)
    hidden, hides = [], False
    for sheet in root.findall("{*}body/{*}spreadsheet/{*}table"):
        if styles.get(sheet.get(f"{_TABLE}style-name", ""), {}).get("display") == "false":
            hidden.append(attribute(sheet, "name") or "")
            remove(sheet)
            continue
        for row in sheet.findall(f"{_TABLE}table-row[@{_TABLE}visibility='collapse']"):
            hides = True
            remove(row)
        findings.sheets[attribute(sheet, "name") or ""] = _take_overlays(sheet)
    findings.note_hidden("sheets", hidden)
    findings.notes += [HIDDEN_CELLS] if hides else []
    etree.strip_elements(root, "{*}annotation", with_tail=False)
    parts["content.xml"] = etree.tostring(root)


def _mark_slide(page: Element) -> None:
    """A title is read first, wherever it lies."""
    titles, boxes = [], []
    for shape in page.iterchildren(f"{_DRAW}*"):
        if attribute(shape, "class") == "title":
            titles.append(shape)
        elif (text := text_of(shape).strip()) and (extent := _extent(shape)):
            boxes.append(Box(shape, text, *extent))
    for shape in reversed([*titles, *in_reading_order(boxes)]):
        page.insert(0, shape)
    if (first := next((line for shape in titles for line in shape.iter(f"{_TEXT}p")), None)) is None:
        page.insert(0, frame := etree.Element(f"{_DRAW}frame"))
        first = etree.SubElement(etree.SubElement(frame, f"{_DRAW}text-box"), f"{_TEXT}p")
    first.text = NEW_SLIDE + (first.text or "")


def _extent(shape: Element) -> tuple[float, ...] | None:
    """A group has that of its shapes."""
    corners = []
    for part in shape.iter(f"{_DRAW}*"):
        stated = [_LENGTH.fullmatch(attribute(part, key) or "") for key in ("x", "y", "width", "height")]
        if len(lengths := [float(found[1]) * _POINTS[found[2]] for found in stated if found]) == 4:
            corners += [(lengths[0], lengths[1]), (lengths[0] + lengths[2], lengths[1] + lengths[3])]
    across, down = [x for x, _ in corners], [y for _, y in corners]
    return (min(across), min(down), max(across) - min(across), max(down) - min(down)) if corners else None


def _take_overlays(sheet: Element) -> list[Piece]:
    """Takes a sheet's text boxes and comments out of their cells."""
    pieces = []
    for overlay in list(sheet.iter("{*}annotation", f"{_DRAW}text-box", f"{_DRAW}custom-shape", f"{_DRAW}rect")):
        lines = list(filter(None, map(_line, overlay.iter(f"{_TEXT}p"))))
        if local_name(overlay) != "annotation":
            pieces += [Piece("paragraph", line) for line in lines]
        elif lines:
            row = next(overlay.iterancestors(f"{_TABLE}table-row"), overlay)
            pieces.append(comment_piece(" ".join(lines), next(map(_line, row.iterfind(f"*/{_TEXT}p")), "")))
        remove(overlay)
    return pieces


def _line(paragraph: Element) -> str:
    for gap in paragraph.iter(f"{_TEXT}s", f"{_TEXT}tab", f"{_TEXT}line-break"):
        gap.text = " "
    return tidy(resolved(text_of(paragraph)))


def _styles(roots: list[Element]) -> dict[str, dict[str, str]]:
    """For each style, those of its properties that change what a text says, its parents' included."""
    own, parents = {}, {}
    for style in (style for root in roots for style in root.iter("{*}style")):
        name = attribute(style, "name") or ""
        parents[name] = attribute(style, "parent-style-name") or ""
        own[name] = {key: value for child in style for key in _PROPERTIES if (value := attribute(child, key))}
    styles = {}
    for name in own:
        line = [name]
        while parents[line[-1]] in own and len(line) < 20:
            line.append(parents[line[-1]])
        styles[name] = {key: value for each in reversed(line) for key, value in own[each].items()}
    return styles


def _mark(element: Element, styles: dict[str, dict[str, str]], inherited: dict[str, str]) -> None:
    look = inherited | styles.get(element.get(f"{_TEXT}style-name", ""), {})
    shift = look.get("text-position", "0").split()[0].rstrip("%")
    position: Style | None = None if shift == "0" else "lowered" if shift.startswith(("sub", "-")) else "raised"
    is_unseen = look.get("display") == "none" or any(look.get(key, "none") != "none" for key in _STRUCK)
    found = list(filter(None, ("unseen" if is_unseen else position, font_style(look.get("font-name")))))
    before, after = "".join(OPENING[style] for style in found), CLOSING * len(found)
    if found and element.text:
        element.text = before + element.text + after
    for child in element:
        if child.tag in (f"{_TEXT}span", f"{_TEXT}a"):
            _mark(child, styles, look)
        if found and child.tail:
            child.tail = before + child.tail + after
