"""A document's tables on disk: an SQLite file of rows, and a JSON file of schemas, which is written last."""

import secrets
import sqlite3
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from siftwell.errors import SiftwellError
from siftwell.extraction.documents import extract
from siftwell.records.documents import EXTRACTION, Document
from siftwell.tabular.grids import Grid, grids_of
from siftwell.tabular.schema import Schema
from siftwell.text.folding import without_accents

FORMAT = 3
MOST_ROWS_SAVED = 20_000  # a run keeps a document of more rows only in part
_ABRIDGED = "Only the first rows of its tables are kept with the run."
_ROWS_OF_ABRIDGED = 200


@dataclass(frozen=True)
class Stored:
    schemas: tuple[Schema, ...]
    notes: tuple[str, ...] = ()  # what was lost in reading the document
    is_abridged: bool = False


_STORED = TypeAdapter(Stored)
_DOCUMENT = TypeAdapter(Document)


def rows_file(stem: Path) -> Path:
    return stem.with_name(f"{stem.name}.{FORMAT}-{EXTRACTION}.db")


def read_stored(stem: Path) -> Stored | None:
    try:
        stored = _STORED.validate_json(rows_file(stem).with_suffix(".json").read_bytes())
    except (OSError, ValidationError):
        return None
    return stored if not stored.schemas or rows_file(stem).exists() else None


def dropped(stems: Iterable[Path], cause: str) -> SiftwellError:
    for stem in stems:
        rows_file(stem).with_suffix(".json").unlink(missing_ok=True)
    return SiftwellError(f"The cached tables were damaged ({cause[:200]}), and have been dropped. Ask again.")


def store_file(data: bytes, url: str, doc_id: str, stem: Path) -> Stored:
    return store_tables(extract(data, url=url, doc_id=doc_id), stem)


def store_tables(document: Document, stem: Path) -> Stored:
    file, schemas = rows_file(stem), []
    draft = file.with_suffix(f".{secrets.token_hex(4)}")
    is_abridged = sum(block.kind == "row" for block in document.blocks) > MOST_ROWS_SAVED
    try:
        if any(block.kind == "row" for block in document.blocks):
            with closing(sqlite3.connect(draft)) as database, database:
                database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
                for grid in grids_of(document):
                    _write(database, grid, document)
                    schemas.append(grid.schema)
                packed = zlib.compress(_DOCUMENT.dump_json(_abridged(document) if is_abridged else document), 1)
                database.execute("CREATE TABLE document AS SELECT ? AS data", (packed,))
            draft.replace(file)
        stored = Stored(tuple(schemas), document.notes, is_abridged)
        draft.write_bytes(_STORED.dump_json(stored))
        draft.replace(file.with_suffix(".json"))
    finally:
        draft.unlink(missing_ok=True)
    return stored


@contextmanager
def connect(stem: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(address(stem), uri=True)) as database:
            yield database
    except (sqlite3.Error, zlib.error, ValidationError) as error:
        raise dropped([stem], str(error)) from error


def address(stem: Path) -> str:
    return f"{rows_file(stem).absolute().as_uri()}?mode=ro&immutable=1"


def stored_document(stem: Path) -> Document:
    with connect(stem) as database:
        return _DOCUMENT.validate_json(zlib.decompress(database.execute("SELECT data FROM document").fetchone()[0]))


def _write(database: sqlite3.Connection, grid: Grid, document: Document) -> None:
    """`tN` has the values, `written_N` the rows as they stand, under the same rowids, and `texts_N` each text once."""
    at, columns, fields = grid.schema.position, [], []
    for number, column in enumerate(grid.schema.columns):
        kind = "TEXT COLLATE NOCASE" if column.kind != "number" else "REAL" if column.decimals else "INTEGER"
        fields.append(f"c{number} {kind}")
        columns.append(grid.values[number])
        if column.twin:
            fields.append(f"c{number}_text TEXT COLLATE NOCASE")
            columns.append(grid.texts[number])
    database.execute(f"CREATE TABLE t{at} ({', '.join(fields)})")
    database.executemany(f"INSERT INTO t{at} VALUES ({', '.join('?' * len(fields))})", zip(*columns, strict=True))
    database.execute(f"CREATE TABLE written_{at} (text, offset, line, page)")
    written = ((document.text[block.start : block.end], block.start, block.line, block.page) for block in grid.blocks)
    database.executemany(f"INSERT INTO written_{at} VALUES (?, ?, ?, ?)", written)
    database.execute(f"CREATE TABLE texts_{at} (field, text, folded, count)")
    texts = (
        (number, text, without_accents(text).casefold(), count)
        for number, column in enumerate(grid.schema.columns)
        if column.kind == "text"
        for text, count in Counter(map(str, filter(None, grid.values[number]))).items()
    )
    database.executemany(f"INSERT INTO texts_{at} VALUES (?, ?, ?, ?)", texts)


def _abridged(document: Document) -> Document:
    parts, blocks, end, rows = [], [], 0, 0
    for block in document.blocks:
        rows = rows + 1 if block.kind == "row" else 0
        if rows <= _ROWS_OF_ABRIDGED:
            parts.append(document.text[block.start : block.end])
            blocks.append(replace(block, start=end, end=end + len(parts[-1])))
            end += len(parts[-1]) + 1
    return replace(document, text="\n".join(parts), blocks=tuple(blocks), links=(), notes=(_ABRIDGED,), abridged=True)
