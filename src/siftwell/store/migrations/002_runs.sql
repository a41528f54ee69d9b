-- A run holds its latest report. Later rowids are later runs.
CREATE TABLE runs (
    run_id TEXT PRIMARY KEY,
    question TEXT NOT NULL,
    created TEXT NOT NULL,
    status TEXT NOT NULL,
    stop_reason TEXT NOT NULL,
    quality REAL NOT NULL,
    imported INTEGER NOT NULL DEFAULT 0,
    setup TEXT,           -- JSON; an imported run has none
    words TEXT NOT NULL,  -- what the history's search looks in, case-folded
    report BLOB NOT NULL  -- compressed JSON
);

-- Documents as compressed JSON, under the SHA-256 of that JSON. Runs share them.
CREATE TABLE snapshots (
    digest TEXT PRIMARY KEY,
    raw_digest TEXT,
    data BLOB NOT NULL
);

CREATE TABLE run_pages (
    run_id TEXT NOT NULL REFERENCES runs (run_id) ON DELETE CASCADE,
    doc_id TEXT NOT NULL,
    digest TEXT NOT NULL REFERENCES snapshots (digest),
    PRIMARY KEY (run_id, doc_id)
) WITHOUT ROWID;
CREATE INDEX run_pages_by_digest ON run_pages (digest);

CREATE TRIGGER release_snapshot AFTER DELETE ON run_pages BEGIN
    DELETE FROM snapshots
    WHERE digest = old.digest AND NOT EXISTS (SELECT 1 FROM run_pages WHERE digest = old.digest);
END;

-- The runs that `watch` made. A watch is named by the run that it began from, and outlives it.
CREATE TABLE watch_runs (
    run_id TEXT PRIMARY KEY REFERENCES runs (run_id) ON DELETE CASCADE,
    watch TEXT NOT NULL,
    quiet INTEGER NOT NULL,  -- it found no difference
    standing TEXT NOT NULL   -- JSON: the findings that have been reported and are not known to be gone
);
CREATE INDEX watch_runs_by_watch ON watch_runs (watch);
