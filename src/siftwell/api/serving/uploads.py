"""Files that clients send, written whole or not at all into a collection's own folder."""

import asyncio
import errno
import filecmp
import os
import re
import secrets
import time
import unicodedata
from collections.abc import AsyncIterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout

from siftwell.errors import InputError, SiftwellError
from siftwell.settings.cache import MEGABYTE
from siftwell.settings.server import ServerSettings
from siftwell.text.safe import printable

MOST_FILES = 20_000  # in one collection
_DEEPEST = 32
_LONGEST_NAME = 255  # bytes, on most file systems
_PARTIAL = ".partial-"
_SECONDS_BETWEEN_COUNTS = 30

IfExists = Literal["refuse", "keep_both", "replace"]


class NameTaken(InputError):
    """The collection has another file of that name."""


class TooLarge(InputError):
    """A file or a collection would pass its limit."""


@dataclass(frozen=True)
class Upload:
    path: str
    size: int
    replaced: bool  # the collection had a file of this name


@dataclass
class _Usage:
    files: int
    size: int
    counted_at: float


class Uploads:
    def __init__(self, settings: ServerSettings) -> None:
        self._settings = settings
        self.folder = settings.data_folder.resolve() / "uploads"
        _sweep_partial_files(self.folder)
        self._usage: dict[Path, _Usage] = {}  # or a folder of many files would be walked once for each

    def recount(self) -> None:
        self._usage.clear()

    async def save(self, folder: Path, name: str, content: AsyncIterable[bytes], if_exists: IfExists) -> Upload:
        parts, size = parts_of(name), 0
        target, most = folder.joinpath(*parts), self._settings.upload_megabytes
        if not target.is_relative_to(folder):  # a drive's letter
            raise InputError("Give the file's name, after its folders within the collection.")
        try:
            usage = await self._usage_of(folder)
            with _partial_in(folder.parent) as temporary:
                with temporary.open("wb") as file:
                    async for piece in content:
                        if (size := size + len(piece)) > most * MEGABYTE:
                            raise TooLarge(f"A file may be at most {most:g} MB (`upload_megabytes`).")
                        file.write(piece)
                    file.flush()
                    await asyncio.to_thread(os.fsync, file.fileno())
                # Nothing is awaited from here on, so two uploads cannot both find a name free.
                target = _place_for(temporary, target, if_exists)
                replaced = self._move_in(temporary, folder, target, usage)
        except (FileExistsError, NotADirectoryError, IsADirectoryError):
            raise InputError("The collection has a file where this needs a folder, or the reverse.") from None
        except OSError as error:
            cause = "the disk is full" if error.errno == errno.ENOSPC else error.strerror
            raise SiftwellError(f"The file could not be saved: {cause}.") from None
        return Upload("/".join([*parts[:-1], target.name]), size, replaced)

    def _move_in(self, temporary: Path, folder: Path, target: Path, usage: _Usage) -> bool:
        replaced, most = target.is_file(), self._settings.collection_megabytes
        growth = temporary.stat().st_size - (target.stat().st_size if replaced else 0)
        if usage.size + growth > most * MEGABYTE or usage.files + (not replaced) > MOST_FILES:
            raise TooLarge(
                f"A collection takes {MOST_FILES:,} uploads, of {most:g} MB in all (`collection_megabytes`)."
            )
        if not folder.is_dir():
            raise InputError("The collection was deleted in the meantime.")
        target.parent.mkdir(parents=True, exist_ok=True)
        temporary.replace(target)
        usage.files, usage.size = usage.files + (not replaced), usage.size + growth
        return replaced

    async def _usage_of(self, folder: Path) -> _Usage:
        known = self._usage.get(folder)
        if known is None or time.monotonic() - known.counted_at > _SECONDS_BETWEEN_COUNTS:
            counted = await asyncio.to_thread(_count, folder)
            if self._usage.get(folder) is known:
                self._usage[folder] = counted
        return self._usage.get(folder) or counted


def parts_of(name: str) -> list[str]:
    """The folders and the name of an upload, which cannot lead out of the collection."""
    parts = re.split(r"[/\\]", unicodedata.normalize("NFC", name))
    if name != printable(name) or re.search(r"[\n\t]", name) or not all(part.strip(". ") for part in parts):
        raise InputError("Give the file's name, after its folders within the collection, as in notes/june.md.")
    if any(part.startswith(".") for part in parts):
        raise InputError("It is hidden, as its name begins with a dot, and hidden files are not searched.")
    if len(parts) > _DEEPEST or len(name.encode()) > 2000 or any(len(part.encode()) > _LONGEST_NAME for part in parts):
        raise InputError(f"A name has at most {_LONGEST_NAME} bytes, and a path {_DEEPEST} parts and 2,000 bytes.")
    return parts


def _sweep_partial_files(uploads: Path) -> None:
    """Those that a process left when it was killed."""
    for left in uploads.glob(f"{_PARTIAL}*"):
        lock = left.with_suffix(".lock")
        with suppress(Timeout, OSError):
            with FileLock(lock, timeout=0):
                left.with_suffix("").unlink(missing_ok=True)
            lock.unlink(missing_ok=True)


@contextmanager
def _partial_in(uploads: Path) -> Iterator[Path]:
    """Its lock tells other servers that it is still being written."""
    partial = uploads / f"{_PARTIAL}{secrets.token_hex(8)}"
    try:
        with FileLock(partial.with_suffix(".lock")):
            yield partial
    finally:
        partial.unlink(missing_ok=True)
        partial.with_suffix(".lock").unlink(missing_ok=True)


def _place_for(new: Path, target: Path, if_exists: IfExists) -> Path:
    """A file that is sent again as it was loses nothing, so it needs no consent."""

    def is_taken(path: Path) -> bool:
        return path.is_file() and not filecmp.cmp(new, path, shallow=False)

    if if_exists == "replace" or not is_taken(target):
        return target
    if if_exists == "refuse":
        raise NameTaken("The collection has another file of this name. Set `if_exists` to `keep_both` or `replace`.")
    endings = "".join(target.suffixes[-2:]) if target.suffix.lower() == ".gz" else target.suffix
    others = (target.with_name(f"{target.name.removesuffix(endings)} ({number}){endings}") for number in count(2))
    return next(other for other in others if not is_taken(other))


def _count(folder: Path) -> _Usage:
    sizes = []
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                sizes.append(Path(parent, name).stat().st_size)
    return _Usage(len(sizes), sum(sizes), time.monotonic())
