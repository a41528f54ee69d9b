"""Remembers the reranker's scores and the embedder's vectors on disk, so that a repeat runs no model."""

import hashlib
import pickle
import sqlite3
from pathlib import Path

from siftwell.models.encoder import Encoder


def remember_model_outputs(path: Path) -> None:
    database = sqlite3.connect(path, timeout=60, check_same_thread=False, isolation_level=None)
    database.executescript(
        "PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF;"
        "CREATE TABLE IF NOT EXISTS outputs (key BLOB PRIMARY KEY, value BLOB)"
    )
    compute = Encoder.run

    def run(encoder, encodings):
        model = repr(sorted(encoder.config.items()))
        keys = [hashlib.sha256(f"{model}{encoding.ids}".encode()).digest()[:16] for encoding in encodings]
        rows = [database.execute("SELECT value FROM outputs WHERE key = ?", (key,)).fetchone() for key in keys]
        outputs = [pickle.loads(row[0]) if row else None for row in rows]
        new = [at for at, output in enumerate(outputs) if output is None]
        for at, output in zip(new, compute(encoder, [encodings[at] for at in new]), strict=True):
            outputs[at] = output[:1] if encoder.config.get("pooling") == "cls" else output
            database.execute("INSERT OR IGNORE INTO outputs VALUES (?, ?)", (keys[at], pickle.dumps(outputs[at])))
        return outputs

    Encoder.run = run
