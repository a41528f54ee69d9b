"""A site's pages and the crawl's frontier, in SQLite. Any process may read it, or ask for a page to come first."""

import json
import sqlite3
import threading
import time
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from siftwell.errors import ReadError, SiftwellError

FORMAT = 1

State = Literal["queued", "kept", "alias", "skipped", "failed"]
"""An `alias` is another address of a page. A `failed` page is tried again sooner than a `skipped` one."""

_MOST_PHRASES = 200

_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS pages (
    key TEXT PRIMARY KEY,
    url TEXT NOT NULL,
    depth INTEGER NOT NULL,          -- links from the start, a sitemap or llms.txt
    rank INTEGER NOT NULL,           -- the lowest is fetched first
    state TEXT NOT NULL DEFAULT 'queued',
    cause TEXT NOT NULL DEFAULT '',
    checked REAL NOT NULL DEFAULT 0, -- when it was last asked for
    wanted REAL NOT NULL DEFAULT 0,  -- above 0 while a question waits for it
    etag TEXT,
    modified TEXT,
    digest TEXT,
    size INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX IF NOT EXISTS pages_by_digest ON pages (digest);
CREATE TABLE IF NOT EXISTS labels (key TEXT PRIMARY KEY, terms TEXT NOT NULL);  -- of the links that lead to a page
CREATE TABLE IF NOT EXISTS inlinks (key TEXT PRIMARY KEY, count INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS bodies (url TEXT PRIMARY KEY, content_type TEXT, data BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
"""


@dataclass(frozen=True, slots=True)
class SitePage:
    key: str
    url: str
    depth: int
    rank: int
    state: State = "queued"
    cause: str = ""
    checked: float = 0.0
    wanted: float = 0.0
    etag: str | None = None
    modified: str | None = None
    digest: str | None = None
    size: int = 0


class Label(NamedTuple):
    """What the links to a page say of it."""

    phrases: list[str]  # the terms of each distinct link text, joined by spaces
    links: int


class Totals(NamedTuple):
    tried: int
    kept: int
    size: int


class Mirror:
    def __init__(self, folder: Path) -> None:
        self.path = folder / f"pages-{FORMAT}.db"
        self._lock = threading.RLock()
        self._db: sqlite3.Connection | None = None

    def close(self) -> None:
        with self._lock:
            if self._db:
                self._db.close()
            self._db = None

    def pages(self) -> list[SitePage]:
        return self._select("1")

    def find(self, key: str) -> SitePage | None:
        return next(iter(self._select("key = ?", key)), None)

    def with_digest(self, digest: str) -> SitePage | None:
        return next(iter(self._select("digest = ? AND state = 'kept'", digest)), None)

    def due(self, stale_before: float, retry_before: float, take_new: bool, limit: int) -> list[SitePage]:
        """Those that a question wants, then new pages, then those to check again."""
        return self._select(
            "CASE state WHEN 'queued' THEN ? WHEN 'failed' THEN checked < ? ELSE checked BETWEEN 1 AND ? END"
            " ORDER BY wanted DESC, state != 'queued', rank, rowid LIMIT ?",
            *(take_new, retry_before, stale_before, limit),
        )

    def totals(self) -> Totals:
        with self._open() as db:
            query = "SELECT total(checked > 0), total(state = 'kept'), total(size) FROM pages"
            return Totals(*map(int, db.execute(query).fetchone()))

    def progress(self, since: float) -> tuple[int, int]:
        """The pages that were asked for since then, and all that are to be."""
        with self._open() as db:
            query = "SELECT total(checked >= ?), total(checked > 0 OR state = 'queued') FROM pages"
            done, total = db.execute(query, (since,)).fetchone()
        return int(done), int(total)

    def add(self, pages: Iterable[SitePage], labels: Mapping[str, Label]) -> None:
        """A page that is known stays as it is, and gains the label."""
        with self._open() as db:
            rows = [(page.key, page.url, page.depth, page.rank, page.state, page.cause) for page in pages]
            db.executemany(
                "INSERT OR IGNORE INTO pages (key, url, depth, rank, state, cause) VALUES (?,?,?,?,?,?)", rows
            )
            query = "SELECT terms FROM pages LEFT JOIN labels USING (key) WHERE key = ? AND state = 'queued'"
            for key, (phrases, links) in labels.items():
                if row := db.execute(query, (key,)).fetchone():
                    merged = list(dict.fromkeys(filter(None, [*(row[0] or "").split("|"), *phrases])))[:_MOST_PHRASES]
                    db.execute("INSERT OR REPLACE INTO labels VALUES (?, ?)", (key, "|".join(merged)))
                    db.execute(
                        "INSERT INTO inlinks VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET count = count + ?",
                        (key, links, links),
                    )

    def labels(self) -> dict[str, Label]:
        """By key, for the pages that are yet to be fetched."""
        with self._open() as db:
            rows = db.execute("SELECT key, terms, coalesce(count, 1) FROM labels LEFT JOIN inlinks USING (key)")
            return {key: Label(terms.split("|"), links) for key, terms, links in rows}

    def want(self, keys: Sequence[str]) -> None:
        """These come first, in this order, before whatever was wanted earlier."""
        now = time.time()
        with self._open() as db:
            db.executemany(
                "UPDATE pages SET wanted = ? WHERE key = ?", [(now - at / 1e4, key) for at, key in enumerate(keys)]
            )

    def requeue(self, cause: str) -> None:
        """The pages that were skipped for this cause."""
        with self._open() as db:
            db.execute("UPDATE pages SET state = 'queued', checked = 0 WHERE state = 'skipped' AND cause = ?", (cause,))

    def save(self, page: SitePage, body: tuple[bytes, str | None] | None = None) -> None:
        """With `body`, its bytes and their type. A page that is not `kept` loses them."""
        with self._open() as db:
            if body or page.state != "kept":
                db.execute("DELETE FROM bodies WHERE url IN (SELECT url FROM pages WHERE key = ?)", (page.key,))
            if body:
                db.execute(
                    "INSERT OR REPLACE INTO bodies VALUES (?, ?, ?)", (page.url, body[1], zlib.compress(body[0], 3))
                )
            db.execute("DELETE FROM labels WHERE key = ?", (page.key,))
            row = page.key, page.url, page.depth, page.rank, page.state, page.cause, page.checked
            held = (page.etag, page.modified, page.digest, page.size) if page.state == "kept" else (None, None, None, 0)
            db.execute("INSERT OR REPLACE INTO pages VALUES (?,?,?,?,?,?,?,0,?,?,?,?)", (*row, *held))

    def checkpoint(self) -> None:
        """Empty the write-ahead log, which still holds the pages that have left."""
        with self._open() as db:
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def body(self, url: str) -> tuple[bytes, str | None]:
        with self._open() as db:
            row = db.execute("SELECT data, content_type FROM bodies WHERE url = ?", (url,)).fetchone()
        if row is None:
            raise ReadError("it has left the site")
        return zlib.decompress(row[0]), row[1]

    def fact(self, name: str, default: Any) -> Any:
        with self._open() as db:
            row = db.execute("SELECT value FROM facts WHERE name = ?", (name,)).fetchone()
        return json.loads(row[0]) if row else default

    def set_fact(self, name: str, value: object) -> None:
        with self._open() as db:
            db.execute("INSERT OR REPLACE INTO facts VALUES (?, ?)", (name, json.dumps(value)))

    def _select(self, where: str, *values: object) -> list[SitePage]:
        with self._open() as db:
            return [SitePage(*row) for row in db.execute(f"SELECT * FROM pages WHERE {where}", values)]

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                if self._db is None:
                    self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                    self._db = sqlite3.connect(
                        self.path, timeout=60, isolation_level="IMMEDIATE", check_same_thread=False
                    )
                    self._db.executescript(_SCHEMA)
                with self._db:
                    yield self._db
            except sqlite3.DatabaseError as error:
                self.close()
                advice = f"If the disk has room, delete {self.path.parent}, and the site is fetched again."
                raise SiftwellError(f"Cannot use the copy of the site: {error}. {advice}") from error
