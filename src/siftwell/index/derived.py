"""Caches that others make of a library's files. They hold its text, so each goes when its file changes or is gone."""

import hashlib
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

TABLES = "tables"  # a folder in the library's home


def derived_name(path: str, stamp: str) -> str:
    """How the names of this file's caches begin. A dot and anything may follow."""
    return hashlib.sha256(os.fsencode(f"{path}\0{stamp}")).hexdigest()[:24]


def drop_stale(home: Path, stamps: Mapping[str, str]) -> None:
    if not (home / TABLES).is_dir():
        return
    current = {derived_name(path, stamp) for path, stamp in stamps.items()}
    for file in (home / TABLES).iterdir():
        if file.name.partition(".")[0] not in current:
            with suppress(FileNotFoundError, PermissionError):  # another process has removed it, or still reads it
                file.unlink()
