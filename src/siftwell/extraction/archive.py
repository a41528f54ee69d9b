"""A ZIP file as one document, with a section for each file in it."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress

from siftwell.errors import ReadError
from siftwell.extraction.allowance import has_time
from siftwell.extraction.confidence import LOW_CONFIDENCE
from siftwell.extraction.draft import Draft, Piece, tidy
from siftwell.extraction.embedded import OTHER_TYPE, few_notes, read_embedded, refusal
from siftwell.extraction.formats import ARCHIVE, format_named, without_ending
from siftwell.extraction.names import without_export_ids
from siftwell.extraction.outline import nested
from siftwell.extraction.package import is_bounded
from siftwell.extraction.reading import MOST_UNPACKED_MEGABYTES, NotTextError

MOST_FILES = 50_000
_MOST_NESTING = 2  # Notion packs the parts of a large export once more
_UNLISTED = re.compile(
    r"(?:^|/)(?:\.[^./]|~\$|(?:__MACOSX|node_modules|__pycache__|site-packages|logseq)/|styles/site\.css$)"
)
_MEDIA = re.compile(r"(?i)\.(?:png|jpe?g|gif|svg|webp|ico|woff2?|ttf)$")
_UTF8_NAME, _ENCRYPTED = 0x800, 0x1
_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError)


def read_archive(data: bytes) -> Draft:
    reading = _Reading()
    pieces = list(reading.sections(data, 0))
    if reading.other_types:
        endings = ", ".join(sorted({name.rpartition(".")[2].lower() for name in reading.other_types})[:10])
        reading.notes.append(f"{len(reading.other_types):,} of its files are of types that are not read ({endings})")
    if not pieces:
        raise ReadError(f"nothing in this archive can be read: {(reading.notes or ['it holds no documents'])[0]}")
    return Draft(pieces, notes=reading.late + few_notes(reading.notes))


class _Reading:
    """The limits hold for an archive together with those within it."""

    def __init__(self) -> None:
        self.notes: list[str] = []
        self.late: list[str] = []
        self.other_types: list[str] = []
        self._files = self._bytes = 0

    def sections(self, data: bytes, depth: int) -> Iterator[Piece]:
        try:
            archive = zipfile.ZipFile(io.BytesIO(data))
        except _FAULTS:
            raise ReadError("it cannot be opened: it is damaged or cut short") from None
        members = self._members(archive, depth)
        self._charge(len(members), sum(member.file_size for member in members.values()))
        for done, (path, member) in enumerate(members.items()):
            if not has_time(3):
                self.late.append(
                    f"time ran out with {len(members) - done:,} of its files unread; index it, or unpack it"
                )
                return
            try:
                content = archive.read(member)
            except _FAULTS:
                self.notes.append(f"{path} is not read: it is damaged")
                continue
            if format_named(path.rpartition("/")[2]) is ARCHIVE and zipfile.is_zipfile(io.BytesIO(content)):
                yield from self.sections(content, depth + 1)
            elif pieces := self._section(content, path, zipfile.Path(archive, member.filename)):
                self._charge(0, max(0, sum(len(piece.text) for piece in pieces) - len(content)))
                yield from pieces

    def _members(self, archive: zipfile.ZipFile, depth: int) -> dict[str, zipfile.ZipInfo]:
        members = {}
        for member in archive.infolist():
            path = member.filename.replace("\\", "/")
            if not member.flag_bits & _UTF8_NAME:
                with suppress(UnicodeError):  # macOS writes UTF-8 without saying so
                    path = path.encode("cp437").decode()
            name = path.rpartition("/")[2]
            if not name or _UNLISTED.search(path) or _MEDIA.search(name):
                continue
            reason = None if format_named(name) is ARCHIVE and depth < _MOST_NESTING else refusal(name)
            if member.flag_bits & _ENCRYPTED:
                reason = reason or "it is protected by a password"
            if reason == OTHER_TYPE:
                self.other_types.append(name)
            elif reason or not is_bounded(member):
                self.notes.append(f"{tidy(path)} is not read: {reason or 'it is not packed by Deflate; unpack it'}")
            else:
                members[tidy(path)] = member
        return dict(sorted(members.items()))

    def _charge(self, files: int, size: int) -> None:
        self._files, self._bytes = self._files + files, self._bytes + size
        if self._files > MOST_FILES or self._bytes > MOST_UNPACKED_MEGABYTES * 10**6:
            limits = f"{MOST_FILES:,} documents or {MOST_UNPACKED_MEGABYTES} MB of them"
            raise ReadError(f"it holds more than the limit of {limits}; unpack it into a folder")

    def _section(self, content: bytes, path: str, place: zipfile.Path) -> list[Piece]:
        name = path.rpartition("/")[2]
        try:
            draft = read_embedded(content, name, place=place)
        except ReadError as error:
            if "." in name or not isinstance(error, NotTextError):
                self.notes.append(f"{path} is not read: {error}")
            return []
        if not draft.pieces or draft.confidence < LOW_CONFIDENCE:
            return []
        self.notes += [f"{note} ({path})" for note in draft.notes]
        heading = without_export_ids(path)
        is_title_repeated = (
            draft.pieces[0].kind == "heading" and draft.pieces[0].text == without_ending(heading).rpartition("/")[2]
        )
        return [Piece("heading", heading, 1), *nested(draft.pieces[is_title_repeated:], 1)]
