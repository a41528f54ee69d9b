"""Leaves nothing of deleted text in an index's files.

An index's home holds a keyword index for each choice of globs, and the vectors, which they all share.
"""

import json
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path

import numpy as np

from siftwell.index.analysis import document_language
from siftwell.index.catalog import ROW, Catalog, Contents, Keys
from siftwell.index.derived import TABLES
from siftwell.index.drafts import searched_texts
from siftwell.index.entries import unpack_document, unpack_passage
from siftwell.index.files import Listing
from siftwell.index.job import Job
from siftwell.index.keywords import KeywordIndex, Stored
from siftwell.index.vectors import vector_files


def purge_passages(folder: Path, contents: Contents, job: Job) -> None:
    """Write the listed passages anew, without reading any file again. The caller holds the lock.

    tantivy only marks deleted passages, until it happens to merge their segment.
    """
    keywords = KeywordIndex(folder)
    reader, segments = keywords.reader(), json.loads((folder / "meta.json").read_bytes())["segments"]
    if len(reader) == len(contents) and not any(segment["deletes"] for segment in segments):
        return
    advance = job.meter("Clearing deleted text from", len(contents), "passages")
    with closing(keywords.writer()) as writer:
        writer.delete_all()
        for part in contents.parts:
            held: dict[int, Stored] = {}
            for number, stored in sorted(reader.fetch(part.numbers).items()):
                held[number] = stored
                if stored.rest:  # the last passage of its document
                    entries = [unpack_passage(fields.passage, "", "") for fields in held.values()]
                    document = unpack_document(entries[0], (fields.passage for fields in held.values()), stored.rest)
                    passages = (entry.passage for entry in entries)
                    searched = searched_texts(document, passages, document_language(document.text))
                    for (at, fields), (label, text) in zip(held.items(), searched, strict=True):
                        writer.add(at, fields.doc_id.decode(), label, text, fields.passage, fields.rest)
                    held = {}
            advance(len(part.numbers))
        writer.commit()


def purge_other_indexes(own: Path, is_stale: Callable[[str, str], bool], job: Job) -> Keys:
    """Take files, told by path and stamp, out of the indexes of other globs. Gives the keys of their passages."""
    dropped = [np.empty(0, np.int64)]
    for folder in set(_keyword_folders(own.parent)) - {own}:
        with job.locked(folder):
            try:
                catalog = Catalog(folder / "catalog.db")
                before = catalog.load()
                if stale := {path for path, stamp in before.stamps.items() if is_stale(path, stamp)}:
                    parts = [part for part in before.parts if part.path in stale]
                    catalog.change(dict.fromkeys(stale), [], parts, before.next_number)
                    dropped += [np.frombuffer(part.rows, ROW)["text"] for part in parts]
                purge_passages(folder, catalog.load(), job)
            except (sqlite3.Error, ValueError, OSError):  # it is built again when it is next used
                shutil.rmtree(folder, ignore_errors=True)
    return np.concatenate(dropped)


def purge_vectors(home: Path, listing: Listing, suspects: Keys | None, job: Job, wait: bool) -> None:
    """Drop the `suspects`, or all vectors, that neither a keyword index nor an unplugged drive has a use for."""
    for file in vector_files(home):
        with job.locked(file.path, wait) as held:
            if held and len(keys := np.array(file.records()["key"])):
                is_spared = False if suspects is None else ~np.isin(keys, suspects)
                file.keep(is_spared | np.isin(keys, np.concatenate([*_keys_in_use(home, listing)])))


def note_drives(folder: Path, listing: Listing, contents: Contents) -> None:
    """Remember which vectors belong to each place that can be unplugged, so that they outlast its absence."""
    record = folder.with_suffix(".drives")
    noted = {drive: keys for drive, keys in _drives_in(record).items() if drive in listing.vacant}
    rows: dict[str, list[bytes]] = {drive: [] for drive in listing.drives - listing.vacant}
    for part in contents.parts if rows else ():
        steps = part.path.split("/")
        for drive in rows.keys() & {"/".join(steps[:length]) for length in range(len(steps) + 1)}:
            rows[drive].append(part.rows)
    noted |= {drive: np.frombuffer(b"".join(held), ROW)["text"].tobytes().hex() for drive, held in rows.items()}
    if noted or record.exists():
        record.write_text(json.dumps(noted), "ascii")


def forget_text(home: Path, job: Job) -> None:
    """Delete all but the vectors, which take long to make again."""
    for folder in _keyword_folders(home):
        with job.locked(folder):
            shutil.rmtree(folder, ignore_errors=True)
    shutil.rmtree(home / TABLES, ignore_errors=True)


def _keyword_folders(home: Path) -> list[Path]:
    return sorted(filter(Path.is_dir, home.glob("keywords-*")))


def _keys_in_use(home: Path, listing: Listing) -> Iterator[Keys]:
    yield np.empty(0, np.int64)
    for folder in _keyword_folders(home):
        with suppress(sqlite3.Error):
            yield Catalog(folder / "catalog.db").load().rows["text"]
    for record in home.glob("*.drives"):
        for drive, keys in _drives_in(record).items():
            if drive in listing.vacant:
                yield np.frombuffer(bytes.fromhex(keys), "<i8")


def _drives_in(record: Path) -> dict[str, str]:
    try:
        return dict(json.loads(record.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}
