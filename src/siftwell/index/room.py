"""A full disk: one clear error, and no new attempt until something has changed."""

import re
import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from siftwell.errors import SiftwellError

_LITTLE = 1_000_000  # bytes
_SECONDS_BEFORE_RETRY = 600  # a quota may be raised, which the free space does not show
# tantivy raises ValueError for all that goes wrong, and may only say that a thread of its writer has failed.
_NO_ROOM = re.compile(r"(?i)no space left|enough space|disk is full|quota exceeded|file too large|writer was killed")


class DiskFullError(SiftwellError):
    """There is no room for an index."""


def is_out_of_room(error: BaseException, home: Path) -> bool:
    return bool(_NO_ROOM.search(str(error))) or _free_bytes(home) < _LITTLE


class Room:
    """That of the disk on which an index has its home."""

    def __init__(self, subject: str, home: Path) -> None:
        self._subject = subject
        self._home = home
        self._failures: dict[str, tuple[object, int, float]] = {}

    @contextmanager
    def writing(self, what: str, files: object) -> Iterator[None]:
        """What failed is tried again once the `files` differ, or space has been freed."""
        full = DiskFullError(f"The disk is full, so {self._subject} cannot be {what}. Free some space.")
        if what in self._failures:
            tried, free, at = self._failures[what]
            is_recent = time.monotonic() - at < _SECONDS_BEFORE_RETRY
            if is_recent and tried == files and _free_bytes(self._home) < free + _LITTLE:
                raise full
            del self._failures[what]
        try:
            yield
        except (sqlite3.Error, ValueError, OSError, DiskFullError) as error:
            if isinstance(error, DiskFullError) or is_out_of_room(error, self._home):
                self._failures[what] = files, _free_bytes(self._home), time.monotonic()
                raise full from error
            cause = getattr(error, "strerror", None) or error
            advice = f"Check that the disk has room, and that you may write to {self._home}; or set SIFTWELL_HOME."
            raise SiftwellError(f"Cannot build the index of {self._subject}: {cause}. {advice}") from error


def _free_bytes(path: Path) -> int:
    return shutil.disk_usage(next(folder for folder in (path, *path.absolute().parents) if folder.exists())).free
