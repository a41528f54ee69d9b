"""Word documents: headings, lists and tables in the order of the page, then the footnotes."""

import io
import re
import zipfile
from collections.abc import Iterator

import docx
from docx.document import Document as WordDocument
from docx.oxml import parse_xml
from docx.oxml.ns import qn

from siftwell.errors import ReadError
from siftwell.extraction.draft import Draft, Piece, first_heading, row_text, tidy, tidy_code
from siftwell.extraction.tree import Element
from siftwell.records.documents import DEEPEST_SECTION

MOST_UNPACKED_MEGABYTES = 400
MOST_XML_MEGABYTES = 100  # a parsed tree takes about ten times as much

_P, _ROW, _CELL, _TEXT, _VALUE = (qn(f"w:{name}") for name in ("p", "tr", "tc", "t", "val"))
_SIGNS = {qn("w:tab"): "\t", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-"}
_MATH_TEXT = qn("m:t")
_UNSHOWN = {
    *(qn(f"w:{name}") for name in ("del", "moveFrom", "pPr", "rt")),
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",
}
_HEADING_STYLE = re.compile(r"heading (\d)")
_CODE_STYLE = re.compile(r"\bcode\b|preformatted|^macro")


def read_docx(data: bytes) -> Draft:
    _check_package(data)
    document = docx.Document(io.BytesIO(data))
    styles = _styles(document)
    pieces = list(_pieces(document.element.body, styles))
    for part in document.part.package.iter_parts():
        if part.partname in ("/word/footnotes.xml", "/word/endnotes.xml"):
            pieces += _pieces(parse_xml(part.blob), styles)
    facts = document.core_properties
    return Draft(
        pieces,
        title=tidy(facts.title) or first_heading(pieces),
        author=tidy(facts.author) or None,
        date=facts.created.date() if facts.created else None,
    )


def _check_package(data: bytes) -> None:
    """zipfile never yields more than a member's stated size, so the stated sizes can be trusted as a bound."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as package:
            members = package.infolist()
    except zipfile.BadZipFile:
        raise ReadError("it is not a DOCX file that can be opened: damaged, cut short or of another format") from None
    if not any(member.filename.startswith("word/") for member in members):
        raise ReadError("it is a ZIP archive or an Office file other than DOCX; save it as DOCX or PDF")
    markup = [member for member in members if member.filename.endswith((".xml", ".rels"))]
    for counted, limit in ((markup, MOST_XML_MEGABYTES), (members, MOST_UNPACKED_MEGABYTES)):
        size = sum(member.file_size for member in counted) / 1e6
        if size > limit:
            raise ReadError(f"it unpacks to {size:,.0f} MB, over the limit of {limit} MB; split it into parts")


def _styles(document: WordDocument) -> dict[str | None, str]:
    """Each style's name by its id, which differs with Word's language. One with an outline level is a heading."""
    names: dict[str | None, str] = {}
    for style in document.styles.element.iter(qn("w:style")):
        name = (_setting(style, "name") or "").lower()
        if (level := _outline_level(style)) or (
            based := _HEADING_STYLE.fullmatch(names.get(_setting(style, "basedOn"), ""))
        ):
            name = name if name.startswith("toc") else f"heading {level or (based and based[1])}"
        names[style.get(qn("w:styleId"))] = name
    return names


def _setting(element: Element, *path: str) -> str | None:
    found = element.find("/".join(qn(f"w:{name}") for name in path))
    return None if found is None else found.get(_VALUE)


def _outline_level(element: Element) -> int:
    level = _setting(element, "pPr", "outlineLvl") or ""
    return int(level) + 1 if level.isdecimal() and int(level) < 9 else 0  # 9 means body text


def _pieces(parent: Element, styles: dict[str | None, str]) -> Iterator[Piece]:
    code: list[str] = []
    for piece in _blocks(parent, styles):
        if piece.kind == "code":
            code.append(piece.text)
        elif piece.text:
            if code:
                yield Piece("code", tidy_code("\n".join(code)))
                code = []
            yield piece
    if code:
        yield Piece("code", tidy_code("\n".join(code)))


def _blocks(parent: Element, styles: dict[str | None, str]) -> Iterator[Piece]:
    for child in parent:
        if child.tag == _P:
            yield _paragraph(child, styles.get(_setting(child, "pPr", "pStyle"), ""))
        elif child.tag == _ROW and len(cells := _cells(child)) > 1:
            yield Piece("row", row_text([tidy(_text(cell)) for cell in cells]))
        elif child.tag not in _UNSHOWN:
            yield from _blocks(child, styles)  # a table, a box of one cell, a content control or an insertion


def _cells(row: Element) -> list[Element]:
    return [cell for cell in row.iter(_CELL) if next(cell.iterancestors(_ROW)) is row]


def _paragraph(element: Element, style: str) -> Piece:
    text = "" if style.startswith("toc") else _text(element)
    heading = _HEADING_STYLE.fullmatch(style)
    level = _outline_level(element) or (int(heading[1]) if heading else style == "title")
    if level:
        return Piece("heading", tidy(text), min(int(level), DEEPEST_SECTION))
    if _CODE_STYLE.search(style):
        return Piece("code", text.strip("\n"))
    is_item = style.startswith("list") or _setting(element, "pPr", "numPr", "numId") not in (None, "0")
    return Piece("item" if is_item else "paragraph", tidy(text))


def _text(element: Element) -> str:
    """With tracked changes accepted. python-docx's own `text` leaves out insertions, fields and text boxes."""
    if element.tag in (_TEXT, _MATH_TEXT):
        return element.text or ""
    if element.tag in _UNSHOWN:
        return ""
    inner = _SIGNS.get(str(element.tag)) or "".join(map(_text, element))
    return f"\n{inner}\n" if element.tag == _P else inner
