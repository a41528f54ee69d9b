"""The pages that runs read. Each distinct one is stored once, and goes with the last run that used it."""

import hashlib
import json
import sqlite3
import zlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache

from pydantic import TypeAdapter
from pydantic_core import PydanticSerializationError

from siftwell.records.documents import Document, text_of_pieces
from siftwell.store.database import StoreError, storable

_JOINT = 16  # characters between two blocks: line breaks


@cache
def _adapter() -> TypeAdapter[Document]:
    return TypeAdapter(Document)


def keep_page(db: sqlite3.Connection, run_id: str, document: Document) -> None:
    """Save the document as the run's copy of that page, in place of any earlier one."""
    data = _packed(document)
    digest, doc_id = hashlib.sha256(data).hexdigest(), storable(document.doc_id)
    db.execute("DELETE FROM run_pages WHERE run_id = ? AND doc_id = ? AND digest != ?", (run_id, doc_id, digest))
    if not db.execute("SELECT 1 FROM snapshots WHERE digest = ?", (digest,)).fetchone():
        is_only_cited = document.abridged and not document.has_blanks
        row = (digest, document.raw_digest, zlib.compress(data, 1), "" if is_only_cited else storable(document.url))
        db.execute("INSERT INTO snapshots VALUES (?, ?, ?, ?)", row)
    db.execute("INSERT OR IGNORE INTO run_pages VALUES (?, ?, ?)", (run_id, doc_id, digest))


def _packed(document: Document) -> bytes:
    if document.has_blanks:  # each block, and what parts it from the next, without the long blanks
        text, ends = document.text, [*(block.start for block in document.blocks[1:]), len(document.text)]
        spans = zip(document.blocks, ends, strict=False)
        pieces = [(b.start, text[b.start : b.end] + text[b.end : min(end, b.end + _JOINT)]) for b, end in spans]
        return json.dumps(_adapter().dump_python(replace(document, text=""), mode="json") | {"text": pieces}).encode()
    try:
        return _adapter().dump_json(document)
    except PydanticSerializationError:  # a file's name that is not UTF-8, which the slower writer can escape
        return json.dumps(_adapter().dump_python(document, mode="json")).encode()


def load_pages(db: sqlite3.Connection, run_id: str, doc_ids: Iterable[str] | None) -> dict[str, Document]:
    documents = {}
    for row in _rows(db, "doc_id, digest, data", run_id, doc_ids):
        try:
            data = zlib.decompress(row["data"])
        except zlib.error:
            data = b""
        if hashlib.sha256(data).hexdigest() != row["digest"]:
            raise StoreError(f"The saved copy of {row['doc_id']} in run {run_id} is damaged or was altered.")
        fields = {"extraction": 1} | json.loads(data)  # the first release wrote none
        if fields.get("has_blanks"):
            fields["text"] = text_of_pieces(fields["text"])
        document = _adapter().validate_python(fields)
        documents[document.doc_id] = document
    return documents


def raw_digests(db: sqlite3.Connection, run_id: str, doc_ids: Iterable[str] | None) -> list[str]:
    return [row["raw_digest"] for row in _rows(db, "raw_digest", run_id, doc_ids) if row["raw_digest"]]


def page_urls(db: sqlite3.Connection, start: str) -> list[str]:
    """Of the pages that are saved with more than what is cited, the addresses that begin so."""
    for (digest,) in db.execute("SELECT digest FROM snapshots WHERE url IS NULL").fetchall():
        url = ""
        with suppress(zlib.error, ValueError, KeyError):  # a damaged page is never shown
            (data,) = db.execute("SELECT data FROM snapshots WHERE digest = ?", (digest,)).fetchone()
            url = storable(json.loads(zlib.decompress(data))["url"])
        db.execute("UPDATE snapshots SET url = ? WHERE digest = ?", (url, digest))
    rows = db.execute("SELECT DISTINCT url FROM snapshots WHERE url >= ?1 AND url < ?1 || x'ff'", (start,))
    return [url for (url,) in rows]


def runs_with(db: sqlite3.Connection, urls: Iterable[str]) -> dict[str, set[str]]:
    """The runs that hold these pages, each with the ids that it knows them by."""
    query = "SELECT run_id, doc_id FROM snapshots JOIN run_pages USING (digest)"
    holders: dict[str, set[str]] = {}
    for url in urls:
        for run_id, doc_id in db.execute(f"{query} WHERE url = ?", (url,)):
            holders.setdefault(run_id, set()).add(doc_id)
    return holders


def _rows(db: sqlite3.Connection, columns: str, run_id: str, doc_ids: Iterable[str] | None) -> list[sqlite3.Row]:
    query = f"SELECT {columns} FROM run_pages JOIN snapshots USING (digest) WHERE run_id = ?"
    if doc_ids is None:
        return db.execute(query, (run_id,)).fetchall()
    return [row for doc_id in doc_ids for row in db.execute(f"{query} AND doc_id = ?", (run_id, storable(doc_id)))]
