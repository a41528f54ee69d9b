"""Follows the files that were taken out of a collection, so that they stay out when they or their folders move."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from siftwell.index.files import size_in


class _Mark(NamedTuple):
    inode: int
    folder_inode: int
    size: int
    modified: int
    digest: str


def mark_of(doc_id: str) -> str:
    """What a file is known by apart from its path. Empty for a site's page, and for a file that is not there."""
    path = Path(doc_id)
    with suppress(OSError):
        if path.is_absolute() and path.is_file():
            status, folder = path.stat(), path.parent.stat()
            return json.dumps(_Mark(status.st_ino, folder.st_ino, status.st_size, status.st_mtime_ns, _digest(path)))
    return ""


def followed(removed: Mapping[str, str], stamps: Mapping[str, str]) -> dict[str, str]:
    """The removals, each a `doc_id` with its mark, as they are now. `stamps` are those of the collection's files."""
    now = {}
    for doc_id, text in removed.items():
        path, mark = Path(doc_id), _Mark(*json.loads(text)) if text else None
        if mark is None or _is_unchanged(path, mark):
            now[doc_id] = text or mark_of(doc_id)
            continue
        is_there = doc_id in stamps
        moved = [other for other, stamp in stamps.items() if _is_same(other, size_in(stamp), path, mark, is_there)]
        now |= {other: mark_of(other) for other in moved or [doc_id] * is_there}
        # With only a copy in sight, the file itself may be on a drive that is unplugged.
        if not is_there and not any(_has_moved(mark, now[other]) for other in moved):
            now[doc_id] = text
    return now


def _has_moved(mark: _Mark, later: str) -> bool:
    now = _Mark(*json.loads(later)) if later else mark
    return mark.inode == now.inode or mark.folder_inode == now.folder_inode


def _is_unchanged(path: Path, mark: _Mark) -> bool:
    try:
        status = path.stat()
    except OSError:
        return False
    return (status.st_ino, status.st_size, status.st_mtime_ns) == (mark.inode, mark.size, mark.modified)


def _is_same(doc_id: str, size: int, former: Path, mark: _Mark, is_former_there: bool) -> bool:
    """While a file stands at the former path, only the very file counts as moved, and no copy of it."""
    if size != mark.size and not doc_id.endswith(former.name):
        return False
    path = Path(doc_id)
    try:
        is_same_file = path.stat().st_ino == mark.inode
        if path.name == former.name and path.parent.stat().st_ino == mark.folder_inode:
            return True
        if path.name == former.name and is_same_file:
            return True
        return size == mark.size and (is_same_file or not is_former_there) and _digest(path) == mark.digest
    except OSError:
        return False


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
