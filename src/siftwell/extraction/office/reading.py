"""From an office file to its draft."""

import re
import struct
from collections.abc import Iterator
from functools import partial
from itertools import groupby

import anydoc

from siftwell.errors import ReadError
from siftwell.extraction.draft import Draft, Piece, first_heading, tidy, tidy_code, title_heading
from siftwell.extraction.names import is_junk_title
from siftwell.extraction.office.blocks import Walk
from siftwell.extraction.office.excel import mark_workbook
from siftwell.extraction.office.findings import Findings
from siftwell.extraction.office.odf import mark_odf
from siftwell.extraction.office.rtf import marked_rtf
from siftwell.extraction.office.slices import Slices
from siftwell.extraction.office.slides import mark_slides
from siftwell.extraction.office.word import mark_word
from siftwell.extraction.outline import promote_bold_lines
from siftwell.extraction.package import markup_parts, packed, xml_tree
from siftwell.extraction.tables import with_captions
from siftwell.text.dates import stated_date

_PASSWORD = "it is protected by a password; save a copy without one"
_DEFAULT_SHEET = re.compile(r"(?i)(?:sheet|tabelle|feuill?e?|hoja|foglio|blad|planilha|лист|工作表|シート) ?\d*")
_PROGRAMS = {"", "python-docx", "openpyxl", "unknown", "user", "admin", "administrator", "microsoft office user"}
_OBJECTS = (
    ("equations", re.compile(rb"Equation\.(?:3|DSMT)")),
    ("files", re.compile(rb'rogI[Dd]="(?:Excel|Word|PowerPoint|MSGraph|Acro|Visio)')),
)
_PPT_OBJECTS = (("files", re.compile(rb"\xcd\x0f\x08\0\0\0")),)  # the head of an ExOleEmbedAtom
_PLAIN_ONLY = "in this old format, raised, struck and hidden characters read as plain ones; save it in the newer format"


def read_office(data: bytes) -> Draft:
    draft = Draft([])
    findings = Findings(draft.notes)
    slices = Slices({})
    if is_package := data.startswith(b"PK"):
        parts = markup_parts(data)
        _add_properties(draft, parts)
        _mark(parts, findings, data)
        slices = Slices(parts)
        data = packed(parts)
    kind = anydoc.format_from_bytes(data)
    signs = _PPT_OBJECTS if kind == "ppt" else _OBJECTS
    draft.notes += [f"{what} that are embedded as objects are not read" for what, sign in signs if sign.search(data)]
    if kind == "rtf":
        data = marked_rtf(data)
    elif kind == "doc":
        from siftwell.extraction.office.word97 import marked_doc

        data = marked_doc(data)
    elif kind is None:
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise ReadError(_PASSWORD)
        raise ReadError("it is an archive, a damaged file, or an office file of a kind that is not read")
    elif not is_package or b"xl/workbook.bin" in data[-100_000:]:
        draft.notes.append(_PLAIN_ONLY)
        data = data if is_package else _prepared_97(data, kind, findings)
    document = _converted(data, kind)
    is_workbook, is_slides = kind in ("xlsx", "ods"), kind in ("pptx", "ppt", "odp")
    walk = Walk(
        is_workbook,
        is_slides,
        struck="raised" if kind == "doc" else "unseen",
        later_slices=partial(_later_tables, slices),
        inserts=findings.inserts,
    )
    pieces = list(walk.pieces(document.blocks))
    if is_workbook:
        draft.pieces = _named_sheets(pieces, findings.sheets)
    elif is_slides:
        draft.pieces = _titled_slides(pieces)
        draft.title = draft.title or first_heading(pieces)
    else:
        draft.pieces = promote_bold_lines(with_captions(_joined_code(pieces)))
        draft.title = draft.title or title_heading(draft.pieces)
    if notes := [piece for note in document.notes for piece in walk.pieces(note.blocks)]:
        levels = [piece.level for piece in draft.pieces if piece.kind == "heading"]
        # Or they would read as part of the last section.
        draft.pieces += [Piece("heading", "Notes", min(levels)), *notes] if levels else notes
    return draft


def _mark(parts: dict[str, bytes], findings: Findings, package: bytes) -> None:
    if "content.xml" in parts:
        mark_odf(parts, findings)
    elif "xl/workbook.xml" in parts:
        mark_workbook(parts, findings)
    elif "ppt/presentation.xml" in parts:
        mark_slides(parts, findings)
    else:
        mark_word(parts, findings, package)


def _prepared_97(data: bytes, kind: anydoc.Format, findings: Findings) -> bytes:
    from siftwell.extraction.office import office97

    try:
        if kind == "ppt":
            return office97.without_hidden_slides(data, findings)
        office97.add_overlays(data, findings)
    except (OSError, ValueError, struct.error):  # anydoc may still make sense of it
        findings.notes.append("it is damaged, so text boxes may be missing, and hidden slides read")
    return data


def _converted(data: bytes, kind: anydoc.Format) -> anydoc.Document:
    try:
        return anydoc.to_document(data, kind)  # unlike its `to_markdown`, this has no way to upload a file
    except anydoc.EncryptedError:
        raise ReadError(_PASSWORD) from None
    except anydoc.ResourceLimitError as error:
        raise ReadError(f"it is too large or too deeply nested ({error}); split it into parts") from None
    except anydoc.ConvertError as error:
        raise ReadError(f"it could not be read as {kind.upper()} ({str(error)[:200]})") from None


def _later_tables(slices: Slices, sheet: str) -> Iterator[anydoc.Table]:
    for package in slices.later(sheet):
        yield from (block.table for block in _converted(package, "xlsx").blocks if block.table)


def _add_properties(draft: Draft, parts: dict[str, bytes]) -> None:
    root = xml_tree(parts.get("docProps/core.xml") or parts.get("meta.xml"))

    def first(*names: str) -> str:
        return next(filter(None, (tidy(root.findtext(f".//{{*}}{name}") or "") for name in names)), "")

    draft.title = "" if is_junk_title(title := first("title")) else title
    draft.author = None if (author := first("initial-creator", "creator")).lower() in _PROGRAMS else author
    created, revised = first("created", "creation-date")[:10], first("modified", "date")[:10]
    # A generated file has the dates of its program's template, until someone saves it.
    if not first("description").startswith("generated ") or revised != created:
        draft.date = stated_date(max(created, revised))


def _joined_code(pieces: list[Piece]) -> list[Piece]:
    """A word processor makes each line of code a paragraph."""
    joined: list[Piece] = []
    for is_code, run in groupby(pieces, lambda piece: piece.kind == "code"):
        lines = list(run)
        if is_code:
            lines[0].text = tidy_code("\n".join(line.text for line in lines))
        joined += lines[:1] if is_code else lines
    return joined


def _named_sheets(pieces: list[Piece], sheets: dict[str, list[Piece]]) -> list[Piece]:
    """Each with its text boxes and comments. anydoc names sheets only where there are several, and skips empty ones."""
    if not sheets:
        return pieces
    section: list[Piece] = []
    cells = {tidy(next(iter(sheets))): section}
    for piece in pieces:
        if piece.kind == "heading":
            section = cells.setdefault(piece.text, [])
        else:
            section.append(piece)
    overlays = {tidy(name): found for name, found in sheets.items()}
    named: list[Piece] = []
    for name in overlays | cells:
        if content := cells.get(name, []) + overlays.get(name, []):
            named += [Piece("heading", name, 2)] if len(sheets) > 1 or not _DEFAULT_SHEET.fullmatch(name) else []
            named += content
    return named


def _titled_slides(pieces: list[Piece]) -> list[Piece]:
    """A slide with no title must not read as part of the one before, and one with only a title still says it."""
    titled: list[Piece] = []
    for number, run in groupby(pieces, lambda piece: piece.page):
        slide = list(run)
        if number and slide[0].kind != "heading":
            titled.append(Piece("heading", f"Slide {number}", 2, page=number))
        titled += slide
    return titled
