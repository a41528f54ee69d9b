"""From a file's bytes to its draft, by the reader of its format."""

import gzip
import io
import re
import zlib
from collections.abc import Iterable
from dataclasses import replace

from siftwell.errors import ReadError
from siftwell.extraction.draft import Draft, title_heading
from siftwell.extraction.formats import ARCHIVE, HTML, MARKDOWN, SLACK, Format, ending_of, format_of
from siftwell.extraction.neighbours import Place
from siftwell.extraction.registry import load_reader, registered
from siftwell.text.files import encoding_of

MOST_UNPACKED_MEGABYTES = 200

_CONTROL = re.compile(r"[\0-\x08\x0e-\x1a\x1c-\x1f]")
_TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")
_COLOUR_BYTES = re.compile(_TERMINAL_COLOUR.pattern.encode())


class NotTextError(ReadError):
    """The bytes are of no format that is read."""


def read_draft(
    data: bytes, name: str, url: str = "", content_type: str | None = None, place: Place | None = None
) -> tuple[Format, Draft]:
    """Raises ReadError with the cause."""
    data = unpacked(data)
    kind = format_of(data, name, (content_type or "").partition(";")[0].strip().lower())
    if kind is ARCHIVE and url.lower().startswith(("http://", "https://")):
        raise ReadError("it is an archive; download it to have it read")
    plugged_in = registered().get(ending_of(kind, name))
    reader = load_reader(plugged_in or [kind.target])
    try:
        if plugged_in:
            return kind, _draft_of_markdown(reader(data))
        if kind is HTML:
            return kind, reader(decode_page(data, content_type), url)
        if kind in (MARKDOWN, SLACK):
            return kind, reader(decode_text(data, content_type), place=place)
        return kind, reader(decode_text(data, content_type) if kind.is_text else data)
    except ReadError:
        raise
    except Exception as error:  # parsers meet strangers' files, and each fails in ways of its own
        raise ReadError(f"it could not be read as {kind.name} ({type(error).__name__}: {str(error)[:200]})") from error


def _draft_of_markdown(markdown: str | Iterable[str]) -> Draft:
    """Another package's reader gives one text, or one for each page."""
    from siftwell.extraction.markdown import markdown_draft

    if isinstance(markdown, str):
        return markdown_draft(_clean(markdown))
    draft = Draft([])
    for number, text in enumerate(markdown, 1):
        page = markdown_draft(_clean(text))
        draft.pieces += (replace(piece, page=number, anchor=None) for piece in page.pieces)
        draft.notes += page.notes
    draft.title = title_heading(draft.pieces)
    return draft


def unpacked(data: bytes) -> bytes:
    """The content of a gzip file; other bytes as they are."""
    if not data.startswith(b"\x1f\x8b\x08"):
        return data
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MOST_UNPACKED_MEGABYTES * 10**6 + 1)
    except (OSError, EOFError, zlib.error):
        raise ReadError("it is a gzip file that is damaged or cut short") from None
    if len(data) > MOST_UNPACKED_MEGABYTES * 10**6:
        raise ReadError(f"it unpacks to more than the limit of {MOST_UNPACKED_MEGABYTES} MB; split it into parts")
    return data


def decode_page(data: bytes, content_type: str | None = None) -> str:
    """As browsers do: by the byte order mark, the header or the page's declaration, else by detection."""
    from w3lib.encoding import html_to_unicode

    text = html_to_unicode(content_type, data)[1]
    if len(_CONTROL.findall(text[:2048])) > 2 + len(text[:2048]) / 20:
        raise NotTextError("it is not text in a known encoding; save it as UTF-8")
    return _clean(text)


def decode_text(data: bytes, content_type: str | None = None) -> str:
    """By the encoding that a server or a mail declares, else as chardet detects it."""
    from w3lib.encoding import http_content_type_encoding

    data = _COLOUR_BYTES.sub(b"", data)  # they would pass for signs of binary data
    encoding = http_content_type_encoding(content_type) or encoding_of(data)
    if not encoding:
        raise NotTextError("it is not text, nor of another format that is read")
    return _clean(data.decode(encoding, "replace").removeprefix("\ufeff"))


def without_colours(text: str) -> str:
    return _TERMINAL_COLOUR.sub("", text)


def _clean(text: str) -> str:
    return without_colours(text).replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")
