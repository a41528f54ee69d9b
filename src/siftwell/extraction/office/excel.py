"""Marking the cells of XLSX files. Sheets can be huge, so they are rewritten as bytes, without a tree."""

import html
import re
from functools import partial

from siftwell.errors import ReadError
from siftwell.extraction.office.findings import Findings
from siftwell.extraction.office.marks import CLOSING, OPENING, Style
from siftwell.extraction.office.number_formats import is_date_format, moment_of, shown_date
from siftwell.extraction.office.overlays import overlay_pieces
from siftwell.extraction.package import linked_part, related, xml_tree
from siftwell.extraction.reading import MOST_UNPACKED_MEGABYTES

HIDDEN_CELLS = "hidden rows or columns are left out"
SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
_RICH_RUN = re.compile(rb"(<rPr>((?:<[^<>]*/>\s*)*+)</rPr>\s*<t(?: [^<>]*)?>)([^<]*)")
_STRUCK = re.compile(rb'<strike(?: val="(?:1|true)")? ?/>')
_STYLED_CELL = rb'<c ((?:[^<>]* )?s="(%s)"[^<>]*)(?<!/)>((?:[^<]|<(?!/?c[ >]))*+)</c>'
_NUMBER = re.compile(rb"<v>(\d{1,7}(?:\.\d+)?)</v>")
_HIDDEN_ROW = re.compile(rb'(<row [^<>]*?) hidden="(?:1|true)"')
_HIDDEN_COLUMN = re.compile(rb'<col [^<>]*hidden="(?:1|true)"')
_UNCALCULATED = re.compile(rb"</f>\s*(?:<v ?/>|<v></v>)?</c>")
_TEXT_FORMULA = re.compile(rb't="str"><f[^<]*</f>\s*(?:<v ?/>|<v></v>)</c>')
_NAMED_MONTHS = {"15": "d-mmm-yy", "16": "d-mmm", "17": "mmm-yy"}  # the other built-in dates follow the reader's locale
_ZERO_RESULT = re.compile(rb"(</f>|<f [^<>]*/>)\s*<v>0(?:\.0)?</v>")
_SHARED_TEXT = re.compile(rb't="s"[^<>]*>\s*<(?:\w+:)?v>(\d{1,9})<')
_ARRAY = re.compile(rb'<f t="array" ref="([A-Z]+)(\d+):([A-Z]+)(\d+)"')
_ZERO = re.compile(rb'(<c r="([A-Z]+)(\d+)"[^<>]*>)<v>0</v>')


def mark_workbook(parts: dict[str, bytes], findings: Findings) -> None:
    _check_repeats(parts)
    book = xml_tree(parts.get("xl/workbook.xml"))
    is_1904 = any(each.get("date1904") in ("1", "true") for each in book.iter("{*}workbookPr"))
    styles = _styles(parts.get("xl/styles.xml"))
    rewrite = partial(_cell, styles, is_1904)
    has_placeholders = _has_placeholders(parts)
    hides = uncalculated = False
    for name, part in parts.items():
        if SHEET.fullmatch(name):
            if b"<filterColumn" in part or re.search(rb'outlineLevel="[1-9]', part):
                part = _HIDDEN_ROW.sub(rb"\1", part)  # a filter or a fold is only a view
            if has_placeholders:
                part = _without_placeholders(part)
            if styles:
                part = re.sub(_STYLED_CELL % b"|".join(styles), rewrite, part)
            hides |= b'hidden="' in part and bool(_HIDDEN_ROW.search(part) or _HIDDEN_COLUMN.search(part))
            uncalculated |= len(_UNCALCULATED.findall(part)) > len(_TEXT_FORMULA.findall(part))
        parts[name] = _RICH_RUN.sub(_rich_run, part) if b"<rPr>" in part else part
    links, hidden = related(parts, "xl/workbook.xml"), []
    for sheet in book.iter("{*}sheet"):
        if sheet.get("state", "visible") == "visible":
            findings.sheets[sheet.get("name", "")] = overlay_pieces(parts, linked_part(sheet, links))
        else:
            hidden.append(sheet.get("name", ""))
    for name in [name for name in parts if name.startswith("xl/drawings/")]:
        del parts[name]
    findings.note_hidden("sheets", hidden)
    findings.notes += [HIDDEN_CELLS] if hides else []
    if uncalculated:
        findings.notes.append(
            "some formulas were saved without their values; open the file in a spreadsheet and save it again"
        )


def _check_repeats(parts: dict[str, bytes]) -> None:
    """A text is stored once however many cells have it, so a small file can stand for gigabytes."""
    lengths = [len(text) for text in parts.get("xl/sharedStrings.xml", b"").split(b"si>")[1::2]]
    sheets = [part for name, part in parts.items() if SHEET.fullmatch(name)]
    most = MOST_UNPACKED_MEGABYTES * 10**6
    if max(lengths, default=0) * sum(part.count(b't="s"') for part in sheets) > most:
        used = (int(number) for part in sheets for number in _SHARED_TEXT.findall(part))
        if sum(lengths[number] for number in used if number < len(lengths)) > most:
            raise ReadError(
                f"its cells hold more text than the limit of {MOST_UNPACKED_MEGABYTES} MB; split it into parts"
            )


def _has_placeholders(parts: dict[str, bytes]) -> bool:
    """A program that cannot calculate writes 0 for each formula, and mostly asks for all to be calculated anew."""
    book = parts["xl/workbook.xml"]
    is_stale = re.search(rb'fullCalcOnLoad="(?:1|true)"', book)
    if not is_stale and (b"calcChain" in parts.get("[Content_Types].xml", b"") or b'appName="Calc"' in book):
        return False
    sheets = [part for name, part in parts.items() if SHEET.fullmatch(name)]
    formulas = sum(part.count(b"<f>") + part.count(b"<f ") for part in sheets)
    zeros = formulas and sum(len(_ZERO_RESULT.findall(part)) for part in sheets)
    return zeros > 0 and (2 * zeros >= formulas if is_stale else zeros == formulas)


def _without_placeholders(sheet: bytes) -> bytes:
    """Of an array formula, only the first cell has the formula, but all have the 0."""
    arrays = [(a.rjust(3), int(top), b.rjust(3), int(end)) for a, top, b, end in _ARRAY.findall(sheet)[:100]]

    def blanked(cell: re.Match[bytes]) -> bytes:
        is_result = any(a <= cell[2].rjust(3) <= b and top <= int(cell[3]) <= end for a, top, b, end in arrays)
        return cell[1] if is_result else cell[0]

    return _ZERO_RESULT.sub(rb"\1", _ZERO.sub(blanked, sheet) if arrays else sheet)


def _styles(part: bytes | None) -> dict[bytes, str | None]:
    """By a cell style's number: its date format, or None if it is struck out."""
    root = xml_tree(part)
    codes = _NAMED_MONTHS | {own.get("numFmtId", ""): own.get("formatCode", "") for own in root.iter("{*}numFmt")}
    struck = {
        str(number)
        for number, font in enumerate(root.iterfind("{*}fonts/{*}font"))
        if any(strike.get("val", "1") in ("1", "true") for strike in font.iterfind("{*}strike"))
    }
    styles: dict[bytes, str | None] = {}
    for number, style in enumerate(root.iterfind("{*}cellXfs/{*}xf")):
        code = codes.get(style.get("numFmtId", ""), "").partition(";")[0]
        if style.get("fontId") in struck:
            styles[b"%d" % number] = None
        elif is_date_format(code):
            styles[b"%d" % number] = code
    return styles


def _cell(styles: dict[bytes, str | None], is_1904: bool, cell: re.Match[bytes]) -> bytes:
    attributes, code = re.sub(rb'\bt="\w+"', b"", cell[1]), styles[cell[2]]
    if code is None:
        return b"<c %s/>" % attributes
    number = _NUMBER.search(cell[3])
    if not number or re.search(rb'\bt="[^n]', cell[1]) or not (moment := moment_of(float(number[1]), is_1904)):
        return cell[0]
    return b'<c %s t="inlineStr"><is><t>%s</t></is></c>' % (attributes, html.escape(shown_date(moment, code)).encode())


def _rich_run(run: re.Match[bytes]) -> bytes:
    positions: dict[bytes, Style] = {b'"superscript"': "raised", b'"subscript"': "lowered"}
    style = "unseen" if _STRUCK.search(run[2]) else next((positions[key] for key in positions if key in run[2]), None)
    return run[1] + OPENING[style].encode() + run[3] + CLOSING.encode() if style else run[0]
