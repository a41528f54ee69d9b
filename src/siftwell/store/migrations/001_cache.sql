-- The bytes of each page as they were read, compressed, under the SHA-256 of the uncompressed bytes.
CREATE TABLE raw (
    digest TEXT PRIMARY KEY,
    used_at REAL NOT NULL,
    size INTEGER NOT NULL,
    data BLOB NOT NULL
);
CREATE INDEX raw_by_age ON raw (used_at, size, digest);

-- Keys are stored only as hashes: one may hold a URL with an API key in it.
CREATE TABLE cache (
    key_hash TEXT PRIMARY KEY,
    stored_at REAL NOT NULL,
    size INTEGER NOT NULL,
    raw_digest TEXT REFERENCES raw (digest) ON DELETE CASCADE,
    value BLOB NOT NULL
);
CREATE INDEX cache_by_age ON cache (stored_at, size);
CREATE INDEX cache_by_raw ON cache (raw_digest);

-- Raw bytes that must outlive the cache, such as those that a saved report cites.
CREATE TABLE pins (
    owner TEXT NOT NULL,
    digest TEXT NOT NULL,
    PRIMARY KEY (owner, digest)
) WITHOUT ROWID;
CREATE INDEX pins_by_digest ON pins (digest);
