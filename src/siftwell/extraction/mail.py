"""E-mail, one message or an mbox of many, with the attachments."""

import email.policy
import re
from collections.abc import Iterator
from contextlib import suppress
from contextvars import ContextVar
from email import message_from_bytes
from email.message import EmailMessage
from email.utils import parsedate_to_datetime
from itertools import groupby

from siftwell.errors import ReadError
from siftwell.extraction.draft import Draft, Piece, tidy
from siftwell.extraction.formats import IMAGE, format_named
from siftwell.extraction.outline import nested
from siftwell.extraction.plain import read_plain
from siftwell.extraction.reading import decode_page, decode_text, read_draft
from siftwell.extraction.unwanted import unwanted_name

_NEXT_MESSAGE = re.compile(rb"(?m)^From .{0,200} (?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? .{5,15}\d:\d\d.*\r?\n(?=[!-9;-~]+:)")
_ESCAPED_FROM = re.compile(rb"(?m)^>(>*From )")
_QUOTE_MARKS = re.compile(r"(?:> ?)+")
_MOST_NESTING = 5

_nesting = ContextVar("nesting", default=0)  # an attachment may be mail again


def read_mail(data: bytes) -> Draft:
    if _nesting.get() > _MOST_NESTING:
        raise ReadError(f"messages are attached more than {_MOST_NESTING} deep")
    token = _nesting.set(_nesting.get() + 1)
    try:
        data = data.removeprefix(b"\xef\xbb\xbf").lstrip()
        sources = [_ESCAPED_FROM.sub(rb"\1", one) for one in _NEXT_MESSAGE.split(data)[1:]]
        drafts = [_message(one) for one in (sources if _NEXT_MESSAGE.match(data) else [data])]
    finally:
        _nesting.reset(token)
    if len(drafts) == 1:
        return drafts[0]
    notes = list(dict.fromkeys(note for draft in drafts for note in draft.notes))
    if len(notes) > 10:
        notes[10:] = [f"{len(notes) - 10:,} more attachments are not read"]
    return Draft([piece for draft in drafts for piece in draft.pieces], notes=notes)


def _header(message: EmailMessage, name: str) -> str:
    try:
        return tidy(str(message.get(name, "")))
    except (ValueError, IndexError, AttributeError, TypeError):  # the standard parser fails on some odd addresses
        return tidy(next(value for key, value in message.raw_items() if key.lower() == name.lower()))


def _message(source: bytes) -> Draft:
    message = message_from_bytes(source, policy=email.policy.default)
    headers = {name: _header(message, name) for name in ("From", "To", "Cc", "Date", "Subject")}
    draft = Draft([Piece("heading", headers["Subject"] or "(no subject)", 1)], title=headers["Subject"])
    draft.pieces += [Piece("field", f"{name}: {value}") for name, value in headers.items() if value]
    if sender := headers["From"].partition(" <")[0].strip('"'):
        draft.author, draft.aliases = sender, [sender]
    with suppress(ValueError, TypeError, OverflowError):
        draft.date = parsedate_to_datetime(headers["Date"]).date()
    attached: list[Piece] = []
    for part in _shown_parts(message):
        kind, name = part.get_content_type(), tidy(part.get_filename() or "")
        try:
            if kind in ("text/plain", "text/html") and not name:
                draft.pieces += nested(_body(part), 1)
            elif not (kind.startswith("image/") and not part.is_attachment()) and not kind.endswith("-signature"):
                name = name or ("message.eml" if kind == "message/rfc822" else kind)
                inner = _attachment(part, name)
                attached += [Piece("heading", f"Attachment: {name}", 2), *nested(inner.pieces, 2)]
                draft.notes += [f"{note} (the attachment {name})" for note in inner.notes]
        except ReadError as error:
            draft.notes.append(f"{f'the attachment {name}' if name else 'a part'} is not read: {error}")
    draft.pieces += attached
    return draft


def _shown_parts(part: EmailMessage) -> Iterator[EmailMessage]:
    """Of alternatives, the one that a mail program shows."""
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        yield part
        return
    inner: list[EmailMessage] = list(part.iter_parts())  # type: ignore[arg-type]
    if part.get_content_subtype() == "alternative":
        inner = [one for one in inner if one.is_multipart() or one.get_content_subtype() in ("plain", "html")][-1:]
    for one in inner:
        yield from _shown_parts(one)


def _content(part: EmailMessage) -> tuple[bytes, str]:
    """Its bytes and their type. Many programs say ASCII of whatever they send."""
    data, charset = part.get_payload(decode=True), part.get_content_charset("us-ascii")
    stated = "" if charset == "us-ascii" else f"; charset={charset}"
    return data if isinstance(data, bytes) else b"", part.get_content_type() + stated


def _body(part: EmailMessage) -> list[Piece]:
    if part.get_content_subtype() == "html":
        from siftwell.extraction.html import whole_page

        return whole_page(decode_page(*_content(part)), is_mail=True)
    text = decode_text(*_content(part))
    if str(part.get_param("format", "")).lower() == "flowed":
        joint = "" if str(part.get_param("delsp", "")).lower() == "yes" else " "
        text = re.sub(r"(?<!^--) \n(?:>+ ?)?(?=[^\n])", joint, text, flags=re.MULTILINE)
    pieces = []
    for is_quoted, lines in groupby(text.split("\n"), lambda line: line.startswith(">")):
        plain = read_plain("\n".join(_QUOTE_MARKS.sub("", line, count=1) if is_quoted else line for line in lines))
        for piece in plain.pieces:
            piece.mark = ">" if is_quoted and piece.kind == "paragraph" else piece.mark  # they are another's words
            piece.line, piece.quoted = None, is_quoted
        pieces += plain.pieces
    return pieces


def _attachment(part: EmailMessage, name: str) -> Draft:
    if part.get_content_type() == "message/rfc822":
        return read_mail(b"".join(inner.as_bytes() for inner in part.iter_parts()))
    if reason := unwanted_name(name):
        raise ReadError(reason)
    if part.get_content_maintype() in ("image", "audio", "video") or format_named(name) in (None, IMAGE):
        raise ReadError("its type is not read")
    data, content_type = _content(part)
    draft = read_draft(data, name, content_type=content_type)[1]
    for piece in draft.pieces:
        piece.line = piece.page = piece.anchor = None  # they would be taken for places in the mail
    return draft
