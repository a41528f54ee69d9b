"""A PDF file as a whole: its pages, what it says of itself, and what could not be taken from it."""

import datetime as dt
import gc
import re
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from siftwell.errors import ReadError
from siftwell.extraction.draft import Draft, tidy
from siftwell.extraction.names import is_junk_title
from siftwell.extraction.pdf.characters import UNKNOWN
from siftwell.extraction.pdf.forms import add_typed
from siftwell.extraction.pdf.layout import PdfPage
from siftwell.extraction.pdf.notes import Notes
from siftwell.extraction.pdf.pages import Sight, read_page
from siftwell.extraction.pdf.reflow import reflow
from siftwell.extraction.pdf.scans import LONGEST_SIDE, Pixels, Scanner

MOST_PAGES = 5000

_LARGE_PICTURE = 0.5  # of its page
_PATHS_OF_A_SENTENCE = 60
_PICTURES_UNREAD = "any words within the pictures on {} are not read"
_PDFIUM = threading.Lock()  # it is not thread-safe, even across documents
_FILE_NAME = re.compile(r"\.(?:docx?|pdf|indd|rtf|od[tsp]|xlsx?|pptx?|html?|txt|md|e?ps)$|^[\W\d]{9,}$", re.IGNORECASE)
_LARGE_OPERATOR = re.compile("[∑∏∫]")
_NO_AUTHOR = re.compile(r"\(?(?:anonymous|unknown|unspecified|admin\w*|owner|user|.*office user|windows user)\)?", re.I)


@contextmanager
def _without_collection() -> Iterator[None]:
    """Spans are many and form no cycles, so looking for garbage among them is a tenth of the time, wasted."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_without_collection()
def read_pdf(data: bytes) -> Draft:
    with _PDFIUM, closing(_open(data)) as pdf:
        count = len(pdf)
        if count > MOST_PAGES:
            raise ReadError(f"it has {count:,} pages, over the limit of {MOST_PAGES:,}; split it into parts")
        if pdf.get_formtype() != raw.FORMTYPE_NONE:
            pdf.init_forms()
        notes = Notes()
        pages = _pages(pdf, notes)
        title, author, created, revised = (_fact(pdf, name) for name in ("Title", "Author", "CreationDate", "ModDate"))
        labels = [_label(pdf, at) for at in range(count)]
        if pdf.get_formtype() == raw.FORMTYPE_XFA_FULL:
            notes.add("it is an XFA form, whose content is not read; print it to a new PDF", 1)
        if attached := pdf.count_attachments():
            notes.add(f"the files attached to it ({attached}) are not read", 1)
    pieces, heading, printed = reflow(pages)
    if not pieces:
        raise ReadError(
            "; ".join(notes.texts()) or "it has no text: its pages are blank, or scans with nothing legible"
        )
    for piece in pieces:
        if piece.page and not piece.text.isascii() and _LARGE_OPERATOR.search(piece.text):
            notes.add("the parts of formulas on {} may be out of order", piece.page)
        if UNKNOWN in piece.text and piece.page:
            notes.add(f"the fonts do not say what some characters on {{}} are; they stand as {UNKNOWN}", piece.page)
    blank = [page.number for page in pages if not page.spans and not notes.mention(page.number)]
    for number in blank if len(blank) > count / 5 else ():
        notes.add("no text on {}: blank, or scanned with nothing legible", number)
    return Draft(
        pieces,
        title=heading if is_junk_title(title) or _FILE_NAME.search(title) else title,
        author=author if author and not _NO_AUTHOR.fullmatch(author) else None,
        date=_day(revised) or _day(created),
        notes=notes.texts(),
        page_labels=_page_labels(labels, printed),
    )


def _open(data: bytes) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code == raw.FPDF_ERR_PASSWORD:
            raise ReadError("it is protected by a password; save a copy without one") from None
        raise ReadError("it is not a PDF that can be opened: damaged, cut short or of another format") from None


def _pages(pdf: pdfium.PdfDocument, notes: Notes) -> list[PdfPage]:
    """In a long typed document, a page with only a small picture is a logo or a figure, and not worth OCR."""
    scanner = Scanner(notes)
    found = [_page(pdf, number, scanner, notes, is_thorough=False) for number in range(1, len(pdf) + 1)]
    is_typed = sum(bool(page and page.spans and not page.is_ocr) for page in found) > max(10, len(pdf) / 2)
    pages = []
    for number, page in enumerate(found, 1):
        if not page and is_typed:
            notes.add(_PICTURES_UNREAD, number)
        elif not page:
            page = _page(pdf, number, scanner, notes, is_thorough=True)
        pages.append(page or PdfPage(number))
    return pages


def _page(pdf: pdfium.PdfDocument, number: int, scanner: Scanner, notes: Notes, *, is_thorough: bool) -> PdfPage | None:
    """None if it has only a small picture or a drawing, and is not read thoroughly."""
    try:
        with closing(pdf[number - 1]) as page, closing(page.get_textpage()) as chars:
            sight = read_page(page, chars, number)
            if _is_scan(sight):
                if not (is_thorough or sight.page.spans or sight.pictured > _LARGE_PICTURE):
                    return None
                if (scanned := scanner.read(partial(_picture, page), number)) and scanned.spans:
                    return scanned
            elif sight.page.is_ocr:
                notes.add("the text of {} is its scanner's OCR, and may have errors", number)
            elif sight.pictured > _LARGE_PICTURE:
                notes.add(_PICTURES_UNREAD, number)
            add_typed(sight.page.spans, page, sight.view)
    except pdfium.PdfiumError:
        notes.add("{} could not be read", number)
        return PdfPage(number)
    if sight.has_struck:
        notes.add("struck-out text on {} is left out", number)
    if sight.has_hidden:
        notes.add("text that does not show on {} is left out", number)
    return sight.page


def _is_scan(sight: Sight) -> bool:
    """Its words are in a picture, with at most a stamp in the margin; or are outlines; or are in a font with no key."""
    page = sight.page
    if not page.spans:
        return sight.pictured > 0.02 or sight.paths > _PATHS_OF_A_SENTENCE
    if sight.pictured > _LARGE_PICTURE and all(abs(span.baseline / page.height - 0.5) > 0.41 for span in page.spans):
        return True
    text = "".join([span.text for span in page.spans])
    return text.count(UNKNOWN) > 20 + len(text) / 5


def _picture(page: pdfium.PdfPage) -> Pixels:
    with closing(page.render(scale=min(4, LONGEST_SIDE / max(1, *page.get_size())))) as bitmap:
        return np.array(bitmap.to_numpy()[:, :, :3])


def _fact(pdf: pdfium.PdfDocument, name: str) -> str:
    try:
        return tidy(pdf.get_metadata_value(name))
    except UnicodeError:
        return ""


def _label(pdf: pdfium.PdfDocument, at: int) -> str:
    try:
        return tidy(pdf.get_page_label(at))[:20]
    except UnicodeError:
        return ""


def _page_labels(declared: list[str], printed: dict[int, str]) -> list[str]:
    """Those that the file declares, or else the numbers seen on its pages. Empty if they only count the pages."""
    for labels in declared, [printed.get(at, "") for at in range(len(declared))]:
        if any(label not in ("", str(number)) for number, label in enumerate(labels, 1)):
            return labels
    return []


def _day(stamp: str) -> dt.date | None:
    try:
        return dt.date.fromisoformat(stamp.removeprefix("D:")[:8])
    except ValueError:
        return None
