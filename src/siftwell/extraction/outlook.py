"""Outlook's .msg files as MIME messages. The numbers are those of Microsoft's [MS-OXMSG] and [MS-OXPROPS]."""

import codecs
import datetime as dt
import io
import re
import struct
from contextlib import suppress
from email import message_from_bytes, policy
from email.message import EmailMessage
from email.utils import format_datetime

import compressed_rtf
import olefile

from siftwell.errors import ReadError
from siftwell.extraction.draft import tidy
from siftwell.extraction.embedded import MOST_NESTING
from siftwell.extraction.reading import decode_text

_SUBJECT, _SENT, _DELIVERED = 0x0037, 0x0039, 0x0E06
_SENDER_NAMES, _SENDER_ADDRESSES = (0x0042, 0x0C1A), (0x5D02, 0x0065, 0x5D01, 0x0C1F)
_RECIPIENT_NAME, _RECIPIENT_ADDRESSES, _RECIPIENT_KIND = 0x3001, (0x39FE, 0x3003), 0x0C15
_SHOWN_RECIPIENTS = {"To": (1, 0x0E04), "Cc": (2, 0x0E03)}  # by header: the kind of recipient, and their names as text
_PLAIN, _RTF, _HTML = 0x1000, 0x1009, 0x1013
_CONTENT, _FILE_NAMES, _MEDIA_TYPE, _CONTENT_ID = 0x3701, (0x3707, 0x3704, 0x3001), 0x370E, 0x3712
_CODE_PAGE, _INTERNET_CODE_PAGE = 0x3FFD, 0x3FDE
_CHARSETS = {
    **{28590 + part: f"iso-8859-{part}" for part in range(1, 16)},
    20866: "koi8-r",
    50220: "iso-2022-jp",
    51932: "euc-jp",
    51949: "euc-kr",
    54936: "gb18030",
    65001: "utf-8",
}
_ROOT_HEAD, _EMBEDDED_HEAD, _OTHER_HEAD = 32, 24, 8  # bytes before the properties of fixed size
_ADDRESS = re.compile("[^/@]+@")  # Exchange's own begin with a slash
_MOST_RECIPIENTS = 200


class _Storage:
    """The properties of a message, a recipient or an attachment."""

    def __init__(self, file: olefile.OleFileIO, entry: olefile.olefile.OleDirectoryEntry, path: str, head: int) -> None:
        self._file, self._path, self._entries = file, path, entry.kids_dict
        table = self._stream("__properties_version1.0")[head:]
        fixed = struct.iter_unpack("<HH4xQ", table[: len(table) // 16 * 16])
        self.numbers: dict[int, int] = {
            key: value if kind == 0x40 else value & 0xFFFFFFFF for kind, key, value in fixed
        }

    def _stream(self, name: str) -> bytes:
        return bytes(self._file.openstream(self._path + name).read()) if name.lower() in self._entries else b""

    def binary(self, key: int) -> bytes:
        return self._stream(f"__substg1.0_{key:04X}0102")

    def text(self, *keys: int, charset: str = "") -> str:
        """Of the first that has any."""
        for key in keys:
            text = self._stream(f"__substg1.0_{key:04X}001F").decode("utf-16-le", "replace").strip("\0")
            if not text and (narrow := self._stream(f"__substg1.0_{key:04X}001E").strip(b"\0")):
                text = narrow.decode() if narrow.isascii() else decode_text(narrow, f"text/plain; charset={charset}")
            if text.strip():
                return text
        return ""

    def charset(self, key: int) -> str:
        number = self.numbers.get(key, 0)
        with suppress(LookupError):
            return codecs.lookup(_CHARSETS.get(number, f"cp{number}")).name
        return ""

    def inner(self, prefix: str, head: int = _OTHER_HEAD) -> list["_Storage"]:
        found = (entry for name, entry in sorted(self._entries.items()) if name.startswith(prefix) and entry.kids)
        return [_Storage(self._file, entry, f"{self._path}{entry.name}/", head) for entry in found]


def outlook_message(data: bytes) -> EmailMessage:
    with olefile.OleFileIO(io.BytesIO(data)) as file:
        if "__properties_version1.0" not in file.root.kids_dict:
            raise ReadError("it is not a message saved by Outlook")
        return _message(_Storage(file, file.root, "", _ROOT_HEAD), 0)


def _message(stored: _Storage, depth: int) -> EmailMessage:
    internet = stored.charset(_INTERNET_CODE_PAGE)
    charset = stored.charset(_CODE_PAGE) or (internet if internet.startswith("cp") else "")

    def person(owner: _Storage, names: tuple[int, ...], addresses: tuple[int, ...]) -> str:
        name = owner.text(*names, charset=charset).strip("'")
        address = next((text for key in addresses if _ADDRESS.match(text := owner.text(key))), name)
        return f"{name} <{address}>" if name and address != name else address

    headers = {
        "From": person(stored, _SENDER_NAMES, _SENDER_ADDRESSES),
        "Subject": stored.text(_SUBJECT, charset=charset),
    }
    recipients = stored.inner("__recip_")[:_MOST_RECIPIENTS]
    for header, (kind, shown) in _SHOWN_RECIPIENTS.items():
        chosen = (owner for owner in recipients if owner.numbers.get(_RECIPIENT_KIND) == kind)
        listed = ", ".join(person(owner, (_RECIPIENT_NAME,), _RECIPIENT_ADDRESSES) for owner in chosen)
        headers[header] = (len(recipients) < _MOST_RECIPIENTS and listed) or stored.text(shown, charset=charset)
    if ticks := stored.numbers.get(_SENT) or stored.numbers.get(_DELIVERED):
        with suppress(OverflowError):
            headers["Date"] = format_datetime(
                dt.datetime(1601, 1, 1, tzinfo=dt.UTC) + dt.timedelta(seconds=ticks // 10**7)
            )
    message = EmailMessage()
    _set_body(message, stored, charset, internet)
    message.make_mixed()
    for name, value in headers.items():
        message.set_raw(name, tidy(value))
    for attachment in stored.inner("__attach_"):
        name, content = tidy(attachment.text(*_FILE_NAMES, charset=charset)), attachment.binary(_CONTENT)
        if (inner := attachment.inner("__substg1.0_3701000d", _EMBEDDED_HEAD)) and inner[0].numbers:
            if depth >= MOST_NESTING:
                raise ReadError(f"messages are attached more than {MOST_NESTING} deep")
            message.add_attachment(_message(inner[0], depth + 1), filename=name or "message.msg")
        elif attachment.text(_MEDIA_TYPE).lower() == "multipart/signed":  # it holds the whole message
            message.set_payload([message_from_bytes(content, policy=policy.default)])
        elif not (attachment.text(_CONTENT_ID) and name.lower().endswith((".png", ".jpg", ".jpeg", ".gif"))):
            message.add_attachment(content, "application", "octet-stream", filename=name or "an object")
    return message


def _set_body(message: EmailMessage, stored: _Storage, charset: str, internet: str) -> None:
    """The richest that is stored. RTF that was made from HTML or text adds nothing to the plain copy."""
    if markup := stored.binary(_HTML):
        message.set_content(markup, "text", "html", params={"charset": internet} if internet else {})
    elif text := stored.text(_HTML, charset=charset):
        message.set_content(text, "html")
    elif (text := stored.text(_PLAIN, charset=charset)) or not (packed := stored.binary(_RTF)):
        message.set_content(text)
    else:
        message.set_content(compressed_rtf.decompress(packed), "text", "rtf")
