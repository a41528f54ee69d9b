"""Collections: their names, their places, and the documents taken out of them."""

import datetime as dt
import os
import secrets
import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from siftwell.errors import InputError
from siftwell.records.places import MAX_NAME_CHARACTERS, Place, name_key, parse_place
from siftwell.store.database import Store
from siftwell.text.safe import one_line

MAX_PLACES = 1000


@dataclass(frozen=True)
class Collection:
    name: str
    created: dt.datetime
    places: tuple[Place, ...]  # absolute paths and sites' URLs, as they were added
    uploads: Path  # the collection's own folder, which exists once a file has been put there
    removed: Mapping[str, str]  # the `doc_id`s that are left out, each with the mark by which a moved file is known


class UnknownCollectionError(InputError):
    """No collection has that name."""


def uploads_folder(store: Store) -> Path:
    return store.path.parent.resolve() / "uploads"


class CollectionStore:
    def __init__(self, store: Store) -> None:
        self._store = store

    def all(self) -> list[Collection]:
        with self._store.transaction(write=False) as db:
            return [self._loaded(db, row) for row in db.execute("SELECT * FROM collections ORDER BY key").fetchall()]

    def find(self, name: str) -> Collection | None:
        with self._store.transaction(write=False) as db:
            row = db.execute("SELECT * FROM collections WHERE key = ?", (_key(name),)).fetchone()
            return self._loaded(db, row) if row else None

    def get(self, name: str) -> Collection:
        if collection := self.find(name):
            return collection
        names = {name_key(collection.name): collection.name for collection in self.all()}
        similar = get_close_matches(_key(name), names, n=1)
        advice = f" Did you mean @{names[similar[0]]}?" if similar else ""
        raise UnknownCollectionError(f"There is no collection @{one_line(name).removeprefix('@')[:200]}.{advice}")

    def create(self, name: str, now: dt.datetime) -> Collection:
        name = " ".join(name.removeprefix("@").split())
        if not 0 < len(name) <= MAX_NAME_CHARACTERS or name != one_line(name) or set(name) & set("/\\:,@"):
            raise InputError(f"A collection's name has 1 to {MAX_NAME_CHARACTERS} characters, and none of / \\ : , @")
        with self._store.transaction() as db:
            if taken := self.find(name):
                raise InputError(f"There is a collection @{taken.name} already.")
            row = _key(name), name, now.isoformat(), secrets.token_hex(6)
            db.execute("INSERT INTO collections VALUES (?, ?, ?, ?)", row)
            return self.get(name)

    def delete(self, name: str) -> None:
        with self._store.transaction() as db:
            db.execute("DELETE FROM collections WHERE key = ?", (_key(name),))

    def add_places(self, name: str, places: Iterable[Place]) -> None:
        with self._store.transaction() as db:
            db.executemany("INSERT OR IGNORE INTO collection_places VALUES (?, ?)", _rows(name, places))
            if len(self.get(name).places) > MAX_PLACES:
                raise InputError(f"A collection has at most {MAX_PLACES:,} places. Add the files' folder instead.")

    def remove_places(self, name: str, places: Iterable[Place]) -> None:
        with self._store.transaction() as db:
            db.executemany("DELETE FROM collection_places WHERE key = ? AND place = ?", _rows(name, places))

    def change_removed(self, name: str, added: Mapping[str, str], dropped: Iterable[str] = ()) -> None:
        key = _key(name)
        with self._store.transaction() as db:
            rows = [(key, doc_id) for doc_id in dropped]
            db.executemany("DELETE FROM collection_removals WHERE key = ? AND doc_id = ?", rows)
            marks = [(key, doc_id, mark) for doc_id, mark in added.items()]
            db.executemany("INSERT OR REPLACE INTO collection_removals VALUES (?, ?, ?)", marks)

    def _loaded(self, db: sqlite3.Connection, row: sqlite3.Row) -> Collection:
        places = db.execute("SELECT place FROM collection_places WHERE key = ? ORDER BY rowid", (row["key"],))
        removed = db.execute("SELECT doc_id, mark FROM collection_removals WHERE key = ?", (row["key"],))
        return Collection(
            row["name"],
            dt.datetime.fromisoformat(row["created"]),
            tuple(parse_place(os.fsdecode(place)) for (place,) in places),
            uploads_folder(self._store) / row["folder"],
            {removal["doc_id"]: removal["mark"] for removal in removed},
        )


def _key(name: str) -> str:
    return name_key(one_line(name))


def _rows(name: str, places: Iterable[Place]) -> list[tuple[str, bytes]]:
    return [(_key(name), os.fsencode(place)) for place in places]
