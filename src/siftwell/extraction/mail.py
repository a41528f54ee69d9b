"""E-mail, one message or an mbox of many, with the attachments; and web pages that are packed as mail is."""

import email.policy
import re
from collections.abc import Iterator
from contextlib import suppress
from email import message_from_bytes
from email.message import EmailMessage
from email.utils import parsedate_to_datetime

from siftwell.errors import ReadError
from siftwell.extraction.draft import Draft, Piece, tidy
from siftwell.extraction.embedded import MOST_NESTING, OTHER_TYPE, few_notes, read_embedded, refusal
from siftwell.extraction.formats import COMPOUND_FILE
from siftwell.extraction.history import html_body, plain_body
from siftwell.extraction.outline import nested
from siftwell.extraction.reading import decode_page, decode_text

_NEXT_MESSAGE = re.compile(rb"(?m)^From .{0,200} (?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? .{5,15}\d:\d\d.*\r?\n(?=[!-9;-~]+:)")
_ESCAPED_FROM = re.compile(rb"(?m)^>(>*From )")
_PADDED_BREAK = re.compile(rb"=[ \t]+(?=\r?\n)")
_FORWARD = re.compile(r"(?i)(?:\[[^]]*\] *)*(?:fwd?|wg|tr|rv|enc|i|doorst|vb|pd|转发|転送) ?[:：]")
_REPLY = re.compile(r"(?i)(?:\[[^]]*\] *)*(?:re|aw|sv|antw|odp|res?|r|回复|答复) ?[:：]")
_ARMOUR = re.compile(
    r"-----BEGIN PGP (MESSAGE|SIGNATURE)-----[^-]*(?:-[^-]+)*+-----END PGP \1-----"
    r"|-----BEGIN PGP SIGNED MESSAGE-----\s+Hash:.*"
)
_SEALED_TYPES = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
_SEALED_NAMES = ("smime.p7m", "message.rpmsg", "message_v2.rpmsg", "encrypted.asc")
_ENCRYPTED = "the message is encrypted, so its text is not read; save a decrypted copy"
_WRAPPED = "the message is sealed within its S/MIME signature, so its text is not read; save a copy without one"


def read_mail(data: bytes) -> Draft:
    if data.startswith(COMPOUND_FILE):
        from siftwell.extraction.outlook import outlook_message

        return _message(outlook_message(data))
    if is_recoded := b"\0" in data[:100]:  # as when Notepad or PowerShell has saved it in UTF-16
        data = decode_text(data).encode()
    data = _as_sent(data)
    sources = [_ESCAPED_FROM.sub(rb"\1", source) for source in _NEXT_MESSAGE.split(data)[1:]]
    drafts = [_message(_parsed(source, is_recoded)) for source in (sources if _NEXT_MESSAGE.match(data) else [data])]
    if len(drafts) == 1:
        return drafts[0]
    notes = few_notes([note for draft in drafts for note in draft.notes])
    return Draft([piece for draft in drafts for piece in draft.pieces], notes=notes)


def read_web_archive(data: bytes) -> Draft:
    """MHTML, as browsers save a page, and as Confluence exports one "to Word"."""
    from siftwell.extraction.html import read_html

    for part in _parsed(_as_sent(data)).walk():
        if part.get_content_type() == "text/html":
            return read_html(decode_page(*_content(part)), "")
    raise ReadError("it is a web archive with no page in it")


def _as_sent(data: bytes) -> bytes:
    """Without what editors and gateways do to it, such as padding the soft line breaks of quoted-printable."""
    data = data.removeprefix(b"\xef\xbb\xbf").lstrip()
    return _PADDED_BREAK.sub(b"=", data if b"\n" in data[:5000] else data.replace(b"\r", b"\n"))


def _parsed(source: bytes, is_recoded: bool = False) -> EmailMessage:
    message = message_from_bytes(source, policy=email.policy.default)
    for part in message.walk() if is_recoded else ():
        if str(part.get("Content-Transfer-Encoding", "")).lower() not in ("base64", "quoted-printable"):
            part.set_param("charset", "utf-8")
    return message


def _header(message: EmailMessage, name: str) -> str:
    raw: str = next((value for key, value in message.raw_items() if key.lower() == name.lower()), "")
    if not raw.isascii():  # against the standard, and so in no stated encoding
        data = raw.encode(errors="surrogateescape")
        with suppress(ReadError):
            raw = raw if raw.isprintable() else decode_text(data, _content_type(message))
    if "=?" in raw:
        with suppress(ValueError, IndexError, AttributeError, TypeError):  # the standard parser fails on odd addresses
            raw = str(email.policy.default.header_fetch_parse(name, raw))
    return tidy(raw)


def _message(message: EmailMessage, depth: int = 0) -> Draft:
    headers = {name: _header(message, name) for name in ("From", "To", "Cc", "Date", "Subject")}
    draft = Draft([Piece("heading", headers["Subject"] or "(no subject)", 1)], title=headers["Subject"])
    draft.pieces += [Piece("field", f"{name}: {value}") for name, value in headers.items() if value]
    if sender := headers["From"].partition(" <")[0].strip('"'):
        draft.author, draft.aliases = sender, [sender]
    with suppress(ValueError, TypeError, OverflowError):
        draft.date = parsedate_to_datetime(headers["Date"]).date()
    is_forward = bool(_FORWARD.match(draft.title))
    is_reply = "In-Reply-To" in message or bool(_REPLY.match(draft.title))
    attached: list[Piece] = []
    for part in _shown_parts(message):
        kind, name = part.get_content_type(), tidy(part.get_filename() or "")
        try:
            if kind in _SEALED_TYPES or name.lower() in _SEALED_NAMES:
                draft.notes.append(_WRAPPED if part.get_param("smime-type") == "signed-data" else _ENCRYPTED)
            elif kind in ("text/plain", "text/html", "text/rtf") and not name:
                draft.pieces += nested(_body(part, is_forward, is_reply, draft.notes), 1)
            elif not (kind.startswith("image/") and not part.is_attachment()) and not kind.endswith("-signature"):
                name = name or ("message.eml" if kind == "message/rfc822" else kind)
                inner = _attachment(part, name, depth)
                attached += [Piece("heading", f"Attachment: {name}", 2), *nested(inner.pieces, 2)]
                draft.notes += [f"{note} (the attachment {name})" for note in inner.notes]
        except ReadError as error:
            draft.notes.append(f"{f'the attachment {name}' if name else 'a part'} is not read: {error}")
    draft.pieces += attached
    draft.notes = few_notes(draft.notes)
    return draft


def _shown_parts(part: EmailMessage) -> Iterator[EmailMessage]:
    """Of alternatives, the one that a mail program shows."""
    kind = part.get_content_type()
    if not kind.startswith("multipart/") or not part.is_multipart() or kind in _SEALED_TYPES:
        yield part
        return
    inner: list[EmailMessage] = list(part.iter_parts())  # type: ignore[arg-type]
    if kind == "multipart/alternative":
        inner = [form for form in inner if form.is_multipart() or form.get_content_subtype() in ("plain", "html")][-1:]
    for child in inner:
        yield from _shown_parts(child)


def _content_type(part: EmailMessage) -> str:
    """Many programs say ASCII of whatever they send."""
    charset = part.get_content_charset("us-ascii")
    return part.get_content_type() + ("" if charset == "us-ascii" else f"; charset={charset}")


def _content(part: EmailMessage) -> tuple[bytes, str]:
    if (coding := str(part.get("Content-Transfer-Encoding", ""))) != coding.strip():  # or it would not be decoded
        part.replace_header("Content-Transfer-Encoding", coding.strip())
    data = part.get_payload(decode=True)
    return data if isinstance(data, bytes) else b"", _content_type(part)


def _body(part: EmailMessage, is_forward: bool, is_reply: bool, notes: list[str]) -> list[Piece]:
    data, content_type = _content(part)
    is_html = content_type.startswith("text/html")
    if content_type.startswith("text/rtf"):
        text = "\n\n".join(f"{piece.mark} {piece.text}".strip() for piece in read_embedded(data, "body.rtf").pieces)
    else:
        text = (decode_page if is_html else decode_text)(data, content_type) if data.strip() else ""
    notes += [_ENCRYPTED] if "MESSAGE" in _ARMOUR.findall(text) else []
    text = _ARMOUR.sub("", text)
    if is_html:
        return html_body(text, is_forward, is_reply)
    if str(part.get_param("format", "")).lower() == "flowed":
        joint = "" if str(part.get_param("delsp", "")).lower() == "yes" else " "
        text = re.sub(r"(?<!^--) \n(?:>+ ?)?(?=[^\n])", joint, text, flags=re.MULTILINE)
    return plain_body(text, is_forward, is_reply)


def _attachment(part: EmailMessage, name: str, depth: int) -> Draft:
    if part.get_content_type() == "message/rfc822" and part.is_multipart():
        if depth >= MOST_NESTING:
            raise ReadError(f"messages are attached more than {MOST_NESTING} deep")
        return _message(part.get_payload(0), depth + 1)  # type: ignore[arg-type]
    if reason := OTHER_TYPE if part.get_content_maintype() in ("image", "audio", "video") else refusal(name):
        raise ReadError(reason)
    data, content_type = _content(part)
    return read_embedded(data, name, content_type)
