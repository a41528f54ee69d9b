"""What an index holds, in SQLite. A passage counts only once the catalog lists it.

A file is indexed in parts, each known by a digest of its content: a document is one part, and a corpus has one for
every few hundred lines. A part's passages have consecutive numbers, which are never used again.
"""

import json
import os
import sqlite3
import zlib
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Keys = NDArray[np.int64]

# For each passage, the hashes of its labelled text, its document's id, and its document's title (0 after the first).
ROW = np.dtype([("text", "<i8"), ("document", "<i8"), ("name", "<i8")])

_SCHEMA = """
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS files (path BLOB PRIMARY KEY, stamp TEXT NOT NULL, problems TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS parts (
    first INTEGER PRIMARY KEY, path BLOB NOT NULL, digest TEXT NOT NULL, languages TEXT NOT NULL, rows BLOB NOT NULL
);
CREATE TABLE IF NOT EXISTS state (next INTEGER NOT NULL);
INSERT INTO state SELECT 0 WHERE NOT EXISTS (SELECT * FROM state);
COMMIT;
"""


@dataclass(frozen=True, slots=True)
class IndexedFile:
    stamp: str
    problems: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class IndexedPart:
    first: int
    path: str
    digest: str
    languages: Mapping[str, int]  # passages in each
    rows: bytes

    @property
    def numbers(self) -> range:
        return range(self.first, self.first + len(self.rows) // ROW.itemsize)


class Contents:
    """The catalog at one moment. A passage's place is its position in `numbers` and `rows`."""

    def __init__(self, next_number: int, files: dict[str, IndexedFile], parts: list[IndexedPart]) -> None:
        self.next_number = next_number
        self.files = files
        self.parts = parts
        self.stamps = {path: file.stamp for path, file in files.items()}
        self.rows = np.frombuffer(b"".join(part.rows for part in parts), ROW)
        firsts = np.array([part.first for part in parts], np.int64)
        sizes = np.array([len(part.numbers) for part in parts], np.int64)
        self.numbers: Keys = np.arange(len(self.rows)) + np.repeat(firsts - (sizes.cumsum() - sizes), sizes)
        self._ends: list[int] = sizes.cumsum().tolist()
        self.languages: Counter[str] = Counter()
        for part in parts:
            self.languages.update(part.languages)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def documents(self) -> int:
        return int(np.count_nonzero(self.rows["name"]))

    def places_of(self, numbers: list[int]) -> dict[int, int]:
        """The place of each number that is listed."""
        places = self.numbers.searchsorted(numbers).clip(max=len(self) - 1)
        found = zip(numbers, places.tolist(), self.numbers[places].tolist(), strict=True)
        return {number: place for number, place, listed in found if number == listed}

    def part_at(self, place: int) -> IndexedPart:
        return self.parts[bisect_right(self._ends, place)]

    def places_with(self, column: str, key: int) -> list[int]:
        places: list[int] = np.flatnonzero(self.rows[column] == key).tolist()
        return places


class Catalog:
    def __init__(self, path: Path) -> None:
        self._path = path
        with self._open() as database:
            database.executescript(_SCHEMA)

    def load(self) -> Contents:
        with self._open() as database:
            database.execute("BEGIN")
            if database.execute("PRAGMA user_version").fetchone()[0] not in (0, _checksum(database)):
                raise sqlite3.DatabaseError("the catalog does not match its checksum")
            (next_number,) = database.execute("SELECT next FROM state").fetchone()
            files = {
                os.fsdecode(path): IndexedFile(stamp, tuple(json.loads(problems)))
                for path, stamp, problems in database.execute("SELECT * FROM files")
            }
            parts = [
                IndexedPart(first, os.fsdecode(path), digest, json.loads(languages), rows)
                for first, path, digest, languages, rows in database.execute("SELECT * FROM parts ORDER BY first")
            ]
        return Contents(next_number, files, parts)

    def change(
        self,
        files: Mapping[str, IndexedFile | None],
        added: Iterable[IndexedPart],
        removed: Iterable[IndexedPart],
        next_number: int,
    ) -> None:
        """Make all these changes or none. A file that maps to None is forgotten."""
        with self._open() as database:
            database.executemany("DELETE FROM files WHERE path = ?", [(os.fsencode(path),) for path in files])
            database.executemany(
                "INSERT INTO files VALUES (?, ?, ?)",
                [(os.fsencode(path), file.stamp, json.dumps(file.problems)) for path, file in files.items() if file],
            )
            database.executemany(
                "INSERT INTO parts VALUES (?, ?, ?, ?, ?)",
                [
                    (part.first, os.fsencode(part.path), part.digest, json.dumps(part.languages), part.rows)
                    for part in added
                ],
            )
            database.executemany("DELETE FROM parts WHERE first = ?", [(part.first,) for part in removed])
            database.execute("UPDATE state SET next = ?", (next_number,))
            database.execute(f"PRAGMA user_version = {_checksum(database)}")

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self._path, timeout=60)) as database, database:
            database.execute("PRAGMA secure_delete = ON")  # or the names of deleted files stay in free pages
            yield database


def _checksum(database: sqlite3.Connection) -> int:
    """SQLite does not notice a change within a value."""
    checksum = 0
    for query in (
        "SELECT CAST(next AS BLOB) FROM state",
        "SELECT CAST(path || stamp || problems AS BLOB) FROM files ORDER BY path",
        "SELECT CAST(first || path || digest || languages AS BLOB) FROM parts ORDER BY first",
        "SELECT CAST(rows AS BLOB) FROM parts ORDER BY first",
    ):
        for (value,) in database.execute(query):
            checksum = zlib.crc32(value or b"", checksum)
    return checksum >> 1 or 1  # the field has 31 bits, and is 0 in a new catalog
