"""What need not be asked for again today, and the raw bytes of pages, which pins keep for longer."""

import hashlib
import json
import time
import zlib
from collections.abc import Callable, Collection, Iterable

from siftwell.settings.cache import MEGABYTE, CacheSettings
from siftwell.store.database import Store

# A run in progress, here or in another process, has not yet pinned the pages that it will cite.
_IN_USE_SECONDS = 15 * 60

_UNPINNED = "digest NOT IN (SELECT digest FROM pins)"


class Cache:
    """Keys to bytes. Put only successes in it. With `refresh` set it finds nothing, but still keeps what is put."""

    def __init__(self, store: Store, settings: CacheSettings, clock: Callable[[], float] = time.time) -> None:
        self._store = store
        self._refresh = settings.refresh
        self._lifetime = settings.cache_hours * 3600
        self._limit = settings.cache_megabytes * MEGABYTE
        self._clock = clock

    def get(self, key: str) -> bytes | None:
        if self._refresh:
            return None
        now = self._clock()
        with self._store.transaction(write=False) as db:
            row = db.execute(
                "SELECT value, raw_digest, used_at FROM cache LEFT JOIN raw ON digest = raw_digest"
                " WHERE key_hash = ? AND stored_at > ?",
                (_hash(key), now - self._lifetime),
            ).fetchone()
        if row is None:
            return None
        if row["raw_digest"] and now - row["used_at"] > 60:
            with self._store.transaction() as db:
                db.execute("UPDATE raw SET used_at = ? WHERE digest = ?", (now, row["raw_digest"]))
        return zlib.decompress(row["value"])

    def put(self, key: str, value: bytes, *, raw_digest: str | None = None) -> None:
        """An entry that names raw bytes, as given by `keep_raw`, goes when they go."""
        packed = zlib.compress(value, 1)
        with self._store.transaction() as db:
            db.execute(
                "INSERT OR REPLACE INTO cache VALUES (?, ?, ?, ?, ?)",
                (_hash(key), self._clock(), len(packed), raw_digest, packed),
            )
            self._evict()

    def keep_raw(self, data: bytes) -> str:
        """Keep a page's bytes, and return their SHA-256."""
        digest, packed = hashlib.sha256(data).hexdigest(), zlib.compress(data, 1)
        with self._store.transaction() as db:
            db.execute(
                "INSERT INTO raw VALUES (?, ?, ?, ?) ON CONFLICT (digest) DO UPDATE SET used_at = excluded.used_at",
                (digest, self._clock(), len(packed), packed),
            )
            self._evict()
        return digest

    def _evict(self) -> None:
        """Drop what has expired, then the oldest of the rest until it fits. Pinned bytes are not counted."""
        now = self._clock()
        with self._store.transaction() as db:
            db.execute("DELETE FROM cache WHERE stored_at <= ?", (now - self._lifetime,))
            (size,) = db.execute(
                f"SELECT (SELECT total(size) FROM cache) + (SELECT total(size) FROM raw WHERE {_UNPINNED})"
            ).fetchone()
            if size <= self._limit:
                return
            oldest_first = db.execute(
                "SELECT stored_at AS age, 'cache', rowid, size FROM cache UNION ALL"
                f" SELECT used_at, 'raw', rowid, size FROM raw WHERE {_UNPINNED} AND used_at < ? ORDER BY age",
                (now - _IN_USE_SECONDS,),
            ).fetchall()
            for _, table, rowid, freed in oldest_first:
                # A little more than is needed goes, so that the next few pages fit without another search.
                if size <= 0.9 * self._limit:
                    break
                size -= freed * db.execute(f"DELETE FROM {table} WHERE rowid = ?", (rowid,)).rowcount


def raw_bytes(store: Store, digest: str) -> bytes | None:
    with store.transaction(write=False) as db:
        row = db.execute("SELECT data FROM raw WHERE digest = ?", (digest,)).fetchone()
    return zlib.decompress(row["data"]) if row else None


def pin(store: Store, owner: str, digests: Iterable[str]) -> None:
    """Keep these raw bytes, whatever the cache's size and age, until `unpin` is called for the owner."""
    with store.transaction() as db:
        db.executemany("INSERT OR IGNORE INTO pins VALUES (?, ?)", ((owner, digest) for digest in digests))


def unpin(store: Store, owner: str) -> None:
    with store.transaction() as db:
        db.execute("DELETE FROM pins WHERE owner = ?", (owner,))


def forget(store: Store, digests: Iterable[str], urls: Collection[str]) -> None:
    """Drop these raw bytes, unless pinned, with the text made of them, and the result lists that quote those pages."""
    named = [json.dumps(url.partition("://")[2].rstrip("/"))[1:-1].encode() for url in urls]
    with store.transaction() as db:
        db.executemany(f"DELETE FROM raw WHERE digest = ? AND {_UNPINNED}", ((digest,) for digest in digests))
        lists = db.execute("SELECT rowid, value FROM cache WHERE raw_digest IS NULL") if named else ()
        quoting = [(rowid,) for rowid, value in lists if any(map(zlib.decompress(value).__contains__, named))]
        db.executemany("DELETE FROM cache WHERE rowid = ?", quoting)


def _hash(key: str) -> str:
    return hashlib.sha256(key.encode("utf-8", "surrogatepass")).hexdigest()
