"""The tables of libraries. A sheet is read straight from its file, so a long one waits for no index."""

import asyncio
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from siftwell.errors import InputError, ReadError, SiftwellError
from siftwell.extraction.formats import CODE, CSV, LOG, format_named
from siftwell.extraction.workers import Extractors
from siftwell.index.collection import CollectionLibrary
from siftwell.index.corpus import is_corpus
from siftwell.index.derived import TABLES, derived_name, drop_stale
from siftwell.index.files import size_in
from siftwell.index.folder import FolderLibrary
from siftwell.records.events import OnProgress, Progress, ignore_progress
from siftwell.records.places import is_site
from siftwell.records.results import Problem
from siftwell.tabular import storing
from siftwell.tabular.database import QueryResult, Table, Tables, with_names
from siftwell.text.safe import printable

_SHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", *(f".{ending}" for ending in CSV.endings.split()))
_SECONDS_A_SHEET = 600
_SMALL_DOCUMENT = 200_000  # bytes
_SMALL_CSV = 500_000  # bytes; so little is done before another process could start


@dataclass(frozen=True)
class _File:
    library: FolderLibrary
    holder: str  # the name of the library, or of its collection
    path: str
    stamp: str

    @property
    def stem(self) -> Path:
        return self.library.home / TABLES / derived_name(self.path, self.stamp)

    @property
    def is_sheet(self) -> bool:
        return self.path.lower().removesuffix(".gz").endswith(_SHEETS) and not is_site(self.path)


async def open_tables(
    sources: Iterable[object], most_documents: int | None = None, on_progress: OnProgress = ignore_progress
) -> Tables:
    """Those of all sheets, and those within the other documents if they are at most `most_documents` small ones."""
    problems: list[Problem] = []
    files: dict[str, _File] = {}
    for source in sources:
        if isinstance(source, FolderLibrary | CollectionLibrary):
            files = await _files_of(source, problems, crawl=most_documents is None) | files
    ordered = [files[doc_id] for doc_id in sorted(files)]
    sheets = [file for file in ordered if file.is_sheet]
    others = [file for file in ordered if not file.is_sheet]
    has_unopened = most_documents is not None and (
        len(others) > most_documents or sum(size_in(file.stamp) for file in others) > most_documents * _SMALL_DOCUMENT
    )
    wanted = sheets + ([] if has_unopened else list(filter(_may_hold_tables, others)))
    stored = await asyncio.to_thread(lambda: {file: storing.read_stored(file.stem) for file in wanted})
    missing = [file for file in wanted if not stored[file]]
    for library in dict.fromkeys(file.library for file in missing if not file.is_sheet):
        stamps = library.state[0].contents.stamps if library.state else {}
        if any(file.library is library and stamps.get(file.path) != file.stamp for file in missing):
            await library.prepare(embed=False)
    with Extractors() as workers:
        for done, file in enumerate(missing):
            on_progress(Progress("Loading tables", done, len(missing)))
            try:
                stored[file] = await _store(file, workers)
            except (ReadError, OSError, sqlite3.Error) as error:
                problems.append(Problem(file.library.doc_id(file.path), str(getattr(error, "strerror", None) or error)))
    if missing:
        on_progress(Progress("Loading tables", len(missing), len(missing)))
    tables = (table for file in wanted if (held := stored[file]) for table in _tables(file, held))
    return Tables(with_names(tables), tuple(problems), len(others))


async def run_query(
    sources: Sequence[object], query: str, most_rows: int, on_progress: OnProgress = ignore_progress
) -> QueryResult:
    """Other documents are looked into only if the query names a table that no sheet has."""
    tables = await open_tables(sources, 0, on_progress)
    try:
        return await asyncio.to_thread(tables.query, query, most_rows)
    except InputError as error:
        if "no such table" not in str(error):
            raise
    tables = await open_tables(sources, None, on_progress)
    try:
        return await asyncio.to_thread(tables.query, query, most_rows)
    except InputError as error:
        unread = [f"{problem.where} could not be read: {problem.cause}." for problem in tables.problems[:3]]
        raise InputError(" ".join([str(error), *unread])) from None


async def _files_of(
    source: FolderLibrary | CollectionLibrary, problems: list[Problem], crawl: bool
) -> dict[str, _File]:
    members, gone = source.open_members() if isinstance(source, CollectionLibrary) else ([source], [])
    problems += gone
    files: dict[str, _File] = {}
    for member in members:
        try:
            if crawl and type(member) is not FolderLibrary:  # a site has no pages until it is fetched
                await member.prepare(embed=False)
            listing = await asyncio.to_thread(member.listing)
        except SiftwellError as error:
            if member is source:
                raise
            problems.append(Problem(member.name, str(error)))
            continue
        await asyncio.to_thread(drop_stale, member.home, listing.stamps)
        files |= {
            member.doc_id(path): _File(member, source.name, path, stamp) for path, stamp in listing.stamps.items()
        }
        problems += [Problem(member.doc_id(path), cause) for path, cause in listing.unreadable.items()]
    if isinstance(source, FolderLibrary):
        return files
    await asyncio.to_thread(source.removed_among, {doc_id: file.stamp for doc_id, file in files.items()})
    return {doc_id: files[doc_id] for doc_id in source.wanted(files)}


def _may_hold_tables(file: _File) -> bool:
    return is_site(file.path) or not (is_corpus(file.path) or format_named(file.path.rpartition("/")[2]) in (CODE, LOG))


async def _store(file: _File, workers: Extractors) -> storing.Stored:
    file.library.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    file.stem.parent.mkdir(exist_ok=True)
    if not file.is_sheet:
        try:
            document = await file.library.document(file.library.doc_id(file.path))
        except ReadError:  # it has no text, or was left out, as the index tells
            return storing.Stored(())
        return await asyncio.to_thread(storing.store_tables, document, file.stem)
    data, url, _ = await asyncio.to_thread(file.library.load, file.path)
    store = partial(storing.store_file, data, url, printable(file.path), file.stem)
    if (
        size_in(file.stamp) < _SMALL_CSV
        and file.path.lower().endswith((".csv", ".tsv"))
        and data[:1] not in b"\x1f%P\xd0"
    ):
        return await asyncio.to_thread(store)
    return await asyncio.to_thread(workers.run, store, seconds=_SECONDS_A_SHEET)


def _tables(file: _File, stored: storing.Stored) -> Iterator[Table]:
    library = file.library
    for schema in stored.schemas:
        whole = library.path / file.path if library.path.is_dir() else library.path
        url = file.path if is_site(file.path) else whole.as_uri()
        yield Table(
            "",
            library.doc_id(file.path),
            printable(file.path),
            url,
            file.holder,
            file.is_sheet,
            schema,
            stored,
            file.stem,
        )
