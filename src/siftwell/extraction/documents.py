"""Making a Document of a page, a file or a text."""

import hashlib
import re
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from siftwell.extraction.confidence import judge_plain
from siftwell.extraction.draft import lay_out, links_in, title_heading
from siftwell.extraction.formats import ARCHIVE, HTML, MAIL, MARKDOWN, OFFICE, PDF, RST, TEXT, without_ending
from siftwell.extraction.names import date_in, is_junk_title, names_of, without_export_ids
from siftwell.extraction.outline import demote_lone_headings
from siftwell.extraction.private_keys import draft_without_keys, without_keys
from siftwell.extraction.reading import read_draft
from siftwell.extraction.revision import revision_date
from siftwell.records.documents import Block, Document, Via
from siftwell.records.places import file_path

_PARAGRAPH_BREAK = re.compile(r"\n\s*\n|(?<=[.!?。！？])\r?\n")
_SURROGATE = re.compile("[\ud800-\udfff]")


def extract(data: bytes, *, url: str, doc_id: str | None = None, content_type: str | None = None) -> Document:
    """Read a page or file of any supported format. Raises ReadError with the cause.

    `url` may be a path. A `doc_id` that is a relative path gives the document the names of its folders.
    """
    path = unquote(re.split("[?#]", url)[0]) if "://" in url else url.replace("\\", "/")
    name = PurePosixPath(path).name
    is_host = "://" in url and path.rstrip("/").count("/") == 2  # or example.org would be an Org file
    kind, draft = read_draft(data, "" if is_host else name, url, content_type, _place_of(url))
    name = without_export_ids(name)
    draft = draft_without_keys(draft)
    is_served = url.lower().startswith(("http://", "https://"))
    if is_served and kind in (TEXT, MARKDOWN, RST):
        draft.confidence, doubts = judge_plain(draft.pieces)
        draft.notes[:0] = doubts
    is_outline_clean = kind in (HTML, RST)  # their empty sections held only links
    pieces = draft.pieces if is_outline_clean else demote_lone_headings(draft.pieces)
    text, blocks = lay_out(pieces)
    title = title_heading(draft.pieces) if draft.title and is_junk_title(draft.title) else draft.title
    is_within_folder = doc_id and doc_id != url and not PurePosixPath(doc_id).is_absolute()
    known_as = "" if is_served else without_ending(without_export_ids(doc_id) if doc_id and is_within_folder else name)
    dated = (date_in(known_as) or draft.date) if kind in (OFFICE, PDF) else (draft.date or date_in(known_as))
    return Document(
        doc_id=doc_id or url,
        url=url,
        title=_SURROGATE.sub("\ufffd", title or (name if is_host else without_ending(name)))[:300],
        text=text,
        blocks=blocks,
        author=draft.author,
        date=dated if kind in (MAIL, ARCHIVE) else revision_date(draft.pieces) or dated,
        confidence=draft.confidence,
        via="http" if is_served else "file",
        raw_digest=None if is_served else hashlib.sha256(data).hexdigest(),
        notes=tuple(draft.notes),
        names=names_of(known_as, draft.aliases),
        page_labels=tuple(draft.page_labels),
        links=tuple(links_in(pieces, blocks)),
    )


def _place_of(url: str) -> Path | None:
    if url.startswith("file://"):
        return file_path(url)
    return None if "://" in url else Path(url).absolute()


def from_text(text: str, *, doc_id: str, url: str, title: str = "", via: Via = "file") -> Document:
    """A document of text that is already clean. It is kept as given, but for private keys and lone surrogates."""
    text, title = without_keys(text), without_keys(title)
    if not text.isascii():
        text = _SURROGATE.sub("\ufffd", text)
    blocks = []
    start = 0
    for end in [*(gap.end() for gap in _PARAGRAPH_BREAK.finditer(text)), len(text)] if "\n" in text else [len(text)]:
        part = text[start:end]
        if trimmed := part.rstrip():
            blocks.append(Block("paragraph", end - len(part.lstrip()), start + len(trimmed)))
        start = end
    return Document(doc_id, url, title, text, tuple(blocks), via=via)
