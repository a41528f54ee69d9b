"""One SQLite file, shared by threads and processes, and brought up to date by numbered migrations."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path

from siftwell.errors import SiftwellError

_APPLICATION_ID = 0x53494654  # "SIFT"
_PATIENCE_SECONDS = 30


class StoreError(SiftwellError):
    """The store could not be opened, read or written."""


def migrations() -> list[str]:
    """The scripts in order. A store's version is the number of them that it has had."""
    scripts = (file for file in (files("siftwell.store") / "migrations").iterdir() if file.name.endswith(".sql"))
    return [file.read_text("utf-8") for file in sorted(scripts, key=lambda file: file.name)]


class Store:
    """Rows come as `sqlite3.Row`, and foreign keys are enforced."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.RLock()
        with self._explained():
            path.parent.mkdir(parents=True, exist_ok=True)
            if not path.exists():
                path.touch(mode=0o600)  # it will hold questions, and quotes from private files
            self._db = sqlite3.connect(path, timeout=_PATIENCE_SECONDS, isolation_level=None, check_same_thread=False)
            try:
                self._prepare()
            except BaseException:
                self._db.close()
                raise

    def close(self) -> None:
        with self._lock:
            self._db.close()

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[sqlite3.Connection]:
        """All of the block or none of it. A block inside another joins it. Never `await` inside one."""
        with self._lock, self._explained():
            if self._db.in_transaction:
                yield self._db
                return
            try:
                self._db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield self._db
                self._db.commit()
            finally:
                self._db.rollback()

    def checkpoint(self) -> None:
        """Empty the write-ahead log, which still holds what was deleted. A reader in another process may prevent it."""
        with self._lock, self._explained():
            if not self._db.in_transaction:
                self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _prepare(self) -> None:
        scripts = migrations()
        with self.transaction(write=False):
            version = self._version(len(scripts))
        self._db.row_factory = sqlite3.Row
        self._db.execute("PRAGMA foreign_keys = ON")
        self._db.execute("PRAGMA secure_delete = ON")  # or deleted text stays in the file's free pages
        self._use_write_ahead_log()
        if version == len(scripts):
            return
        with self.transaction() as db:
            # Asked again under the write lock: another process may have migrated in the meantime.
            for script in scripts[self._version(len(scripts)) :]:
                for statement in _statements(script):
                    db.execute(statement)
            db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
            db.execute(f"PRAGMA user_version = {len(scripts)}")

    def _version(self, newest: int) -> int:
        (application,) = self._db.execute("PRAGMA application_id").fetchone()
        if application != _APPLICATION_ID and self._db.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise StoreError(f"{self.path} is another program's database. Move it away, or set SIFTWELL_HOME.")
        version: int = self._db.execute("PRAGMA user_version").fetchone()[0]
        if version > newest:
            raise StoreError(
                f"{self.path} was written by a newer siftwell (store version {version}; this one knows {newest}). "
                "Upgrade siftwell, or set SIFTWELL_HOME to another folder."
            )
        return version

    def _use_write_ahead_log(self) -> None:
        # SQLite does not wait for the lock that this change of mode needs, so two first runs can collide.
        give_up = time.monotonic() + _PATIENCE_SECONDS
        while True:
            try:
                self._db.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > give_up:
                    raise
                time.sleep(0.02)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Faults of the file or the disk get a next step. Faults of a query stay as they are."""
        try:
            yield
        except (PermissionError, FileExistsError, NotADirectoryError) as error:
            raise StoreError(f"Cannot use the store {self.path}: {error.strerror}. {_ELSEWHERE}") from None
        except sqlite3.DatabaseError as error:
            advice = _ADVICE.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
            if advice is None:
                raise
            raise StoreError(f"Cannot use the store {self.path}: {error}. {advice}") from None


_ELSEWHERE = "Set SIFTWELL_HOME to a folder that you can write to."
_DAMAGED = "It is damaged, and was left as it is. Restore a copy, or move it away to start a new one."
_ADVICE = {
    sqlite3.SQLITE_NOTADB: _DAMAGED,
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_BUSY: "Another program is holding it: close that and try again.",
    sqlite3.SQLITE_FULL: "Free some space and try again.",
    sqlite3.SQLITE_IOERR: "Check the disk and its free space.",
    sqlite3.SQLITE_CANTOPEN: _ELSEWHERE,
    sqlite3.SQLITE_READONLY: _ELSEWHERE,
}


def storable(text: str) -> str:
    """SQLite takes no lone surrogates."""
    return text.encode("utf-8", "backslashreplace").decode()


def _statements(script: str) -> Iterator[str]:
    """One at a time, because `executescript` would commit the transaction around it."""
    statement = ""
    for piece in script.split(";"):
        statement += piece + ";"
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
