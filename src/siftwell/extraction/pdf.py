"""PDF files: each page's lines, with their place and type size."""

import ctypes
import datetime as dt
import math
import re
import threading
from contextlib import closing

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from siftwell.errors import ReadError
from siftwell.extraction.draft import Draft, first_heading, tidy
from siftwell.extraction.reflow import Line, reflow

MOST_PAGES = 5000

_PDFIUM = threading.Lock()  # it is not thread-safe, even across documents
_LINE = re.compile(r"[^\r\n\x02\ufffe]+[\x02\ufffe]?")  # these two stand for a hyphen that ends a line
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\uf0b7": "•"})
_FIXED_WIDTH = re.compile(rb"mono|courier|consol|menlo|cmtt|sftt|typewriter", re.IGNORECASE)
_BOLD = re.compile(rb"bold|cmbx|sfbx|-medi\b", re.IGNORECASE)
_NO_TITLE = re.compile(r"untitled|\.(docx?|dvi|pdf|tex|indd|qxd|rtf|odt)$|^microsoft word", re.IGNORECASE)


def read_pdf(data: bytes) -> Draft:
    with _PDFIUM, closing(_open(data)) as pdf:
        count = len(pdf)
        if count > MOST_PAGES:
            raise ReadError(f"it has {count:,} pages, over the limit of {MOST_PAGES:,}; split it into parts")
        pages: list[list[Line]] = []
        broken = []
        for number in range(1, count + 1):
            try:
                with closing(pdf[number - 1]) as page:
                    pages.append(_lines(page, number))
            except pdfium.PdfiumError:
                broken.append(number)
                pages.append([])
        title, author, created = (_fact(pdf, name) for name in ("Title", "Author", "CreationDate"))
    blank = [number for number, lines in enumerate(pages, 1) if not lines and number not in broken]
    if not any(pages):
        raise ReadError("it has no text: it is probably a scan, and needs OCR" if blank else "all its pages are broken")
    draft = Draft(reflow(pages), author=author or None, date=_day(created))
    draft.title = first_heading(draft.pieces) if not title or _NO_TITLE.search(title) else title
    if broken:
        draft.notes.append(f"{_name_pages(broken)} could not be read")
    if len(blank) > count / 5:
        draft.notes.append(f"no text on {_name_pages(blank)}: blank, or scanned and in need of OCR")
    return draft


def _open(data: bytes) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code == raw.FPDF_ERR_PASSWORD:
            raise ReadError("it is protected by a password; save a copy without one") from None
        raise ReadError("it is not a PDF that can be opened: damaged, cut short or of another format") from None


def _fact(pdf: pdfium.PdfDocument, name: str) -> str:
    try:
        return tidy(pdf.get_metadata_value(name))
    except UnicodeError:
        return ""


def _day(stamp: str) -> dt.date | None:
    try:
        return dt.date.fromisoformat(stamp.removeprefix("D:")[:8])
    except ValueError:
        return None


def _name_pages(numbers: list[int]) -> str:
    more = f" and {len(numbers) - 8} more" if len(numbers) > 8 else ""
    return f"page{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:8]))}{more}"


def _lines(page: pdfium.PdfPage, number: int) -> list[Line]:
    lines = []
    with closing(page.get_textpage()) as chars:
        text = chars.get_text_range(errors="ignore")
        count = chars.count_chars()
        if len(text) != count:
            # Positions are looked up by character, so the text must have exactly one for each.
            text = "".join(chr(min(raw.FPDFText_GetUnicode(chars, at), 0x10FFFF)) for at in range(count))
        for found in _LINE.finditer(text):
            line = found[0]
            words = tidy(line.encode("utf-16", "surrogatepass").decode("utf-16", "ignore").translate(_LIGATURES))
            if not words:
                continue
            first = found.end() - len(line.lstrip())
            last = found.start() + len(line.rstrip()) - 1
            samples = (first, (first + last) // 2 + text[(first + last) // 2].isspace(), last)
            fonts = [_font(chars, at) for at in samples]
            x, y = ctypes.c_double(), ctypes.c_double()
            raw.FPDFText_GetCharOrigin(chars, first, x, y)
            lines.append(
                Line(
                    words,
                    number,
                    left=x.value,
                    right=chars.get_charbox(last)[2],
                    baseline=y.value,
                    size=sorted(_size(chars, at) for at in samples)[1],
                    is_bold=all(_BOLD.search(font) for font in fonts),
                    is_code=all(_FIXED_WIDTH.search(font) for font in fonts),
                    is_hyphenated=line[-1] in "\x02\ufffe",
                )
            )
    return lines


def _font(chars: pdfium.PdfTextPage, at: int) -> bytes:
    name = ctypes.create_string_buffer(128)
    raw.FPDFText_GetFontInfo(chars, at, name, len(name), None)
    return name.value


def _size(chars: pdfium.PdfTextPage, at: int) -> float:
    """As it shows: many makers set every font at size 1 and scale it."""
    matrix = raw.FS_MATRIX()
    scale = math.hypot(matrix.c, matrix.d) if raw.FPDFText_GetMatrix(chars, at, matrix) else 1.0
    return round(float(raw.FPDFText_GetFontSize(chars, at)) * scale, 1)
