"""A folder, file or corpus as a library: keeps its index current, and answers from it."""

import asyncio
import hashlib
import os
import re
import shutil
import sqlite3
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from siftwell.errors import InputError, ModelError, ReadError, SiftwellError
from siftwell.extraction.registry import registered
from siftwell.index.analysis import model_suits
from siftwell.index.catalog import Catalog, Contents
from siftwell.index.copies import without_copies
from siftwell.index.cross_language import CrossLanguageEmbedder
from siftwell.index.damage import DamageError, check_segments, drop_damaged_vectors, drop_unfinished_segments, is_panic
from siftwell.index.derived import drop_stale
from siftwell.index.embedding import embed_missing
from siftwell.index.files import WITHHELD, Listing, list_file, list_folder, matches_glob, size_in, stamp_of
from siftwell.index.job import Job
from siftwell.index.keywords import KeywordIndex
from siftwell.index.purging import forget_text, note_drives, purge_other_indexes, purge_passages, purge_vectors
from siftwell.index.readiness import readiness, skipped_summary
from siftwell.index.room import DiskFullError, Room, is_out_of_room
from siftwell.index.shelf import IndexShelf
from siftwell.index.snapshot import Snapshot
from siftwell.index.subsets import document_subset, subset
from siftwell.index.updating import Loaded, Update
from siftwell.index.vectors import VectorFile, Vectors, vector_files
from siftwell.records.documents import Document, Span
from siftwell.records.events import OnProgress
from siftwell.records.results import Problem, Query, Reply, TargetType, own_id
from siftwell.settings.index import IndexSettings
from siftwell.sources.base import Readiness, Shelf, SourceError
from siftwell.text.safe import printable

T = TypeVar("T")

if TYPE_CHECKING:
    from siftwell.models.jobs import Embedder
    from siftwell.models.registry import Models

FORMAT = 3  # of the keyword index and its catalog; the vectors outlive it
_SMALL_VECTOR_FILE = 50_000  # vectors; so few are checked for damage whenever they are loaded
# Clearing deleted text writes the keyword index anew. A question waits for that up to so many passages; `index` always.
_CLEARED_AFTER_EDIT, _CLEARED_AFTER_DELETION = 2000, 25_000


class NoFilesError(InputError):
    """A folder holds nothing that is read."""


class FolderLibrary:
    public = False
    opens_stretches = True
    has_more_to_fetch = False  # of a site that was closed before its crawl had ended
    types: tuple[TargetType, ...] = ()

    def __init__(self, path: Path, settings: IndexSettings, models: "Models", on_progress: OnProgress) -> None:
        self.name = self.family = printable(str(path))
        self._settings = settings
        self._models = models
        self._on_progress = on_progress
        self._is_folder = path.is_dir()
        self._shown_root = path if self._is_folder else path.parent
        self._root = self._shown_root.resolve()
        self.path = self._root if self._is_folder else self._root / path.name
        self.home = home_of(self.path, settings)
        # Each choice of globs has its own keyword index. All share the vectors.
        globs = (settings.include, settings.exclude) if self._is_folder else ((), ())
        self._narrowed = any(globs)
        self._keywords_home = self.home / file_name(f"keywords-{FORMAT}", repr(globs) + str(registered() or ""))
        self._preparing = threading.Lock()
        self._jobs: set[Job] = set()
        self._room = Room(self.name, self.home)
        self._state: tuple[Snapshot, Vectors | None] | None = None
        self._inherited: tuple[Snapshot, Vectors | None] | None = None
        self._subset: tuple[object, frozenset[str], tuple[Snapshot, Vectors | None]] | None = None  # the last one used
        self._repairs: list[str] = []  # that the user has not been told of

    async def prepare(self, embed: bool = True) -> Readiness:
        return await self._run(partial(self._prepare, embed=embed))

    async def complete(self, *, embed: bool = True, rebuild: bool = False) -> Readiness:
        """Like `prepare`, but try unreadable files again, and embed everything however long it takes."""
        return await self._run(partial(self._complete, embed=embed, rebuild=rebuild))

    async def search(self, query: Query, paths: frozenset[str] | None = None) -> Reply:
        """In the files with these `paths`, or in all."""
        return await self._from_index(partial(self._search_once_each, query), paths)

    async def document(
        self, doc_id: str, paths: frozenset[str] | None = None, around: Sequence[Span] | None = None
    ) -> Document:
        if around is None:
            return await self._from_index(lambda snapshot, _: snapshot.document(doc_id), paths)
        return await self._from_index(lambda snapshot, _: snapshot.document_around(doc_id, around), paths)

    async def shelves(self, paths: frozenset[str] | None = None) -> list[Shelf]:
        snapshot, _ = await self._among(paths)
        return [IndexShelf(self.name, self.root, snapshot, partial(self.document, paths=paths), self.load)]

    @property
    def root(self) -> str:
        """What the ids of its files begin with."""
        return self.doc_id("_").removesuffix("_")

    async def examine(self) -> Readiness:
        """Like `prepare`, but read all of the index for damage first."""
        return await self._run(partial(self._prepare, thorough=True))

    async def purge(self) -> None:
        """Bring the index up to date, and leave none of the text of deleted files in it."""
        await self._run(self._purge)

    @property
    def state(self) -> tuple[Snapshot, Vectors | None] | None:
        """The index as it was last prepared, if it has been."""
        return self._state

    async def delete_index(self, keep_vectors: bool = False) -> None:
        """Stops indexing that is under way, which would otherwise write into the folder as it is removed."""

        def delete(job: Job) -> None:
            with self._preparing:
                self._state = self._inherited = self._subset = None
                forget_text(self.home, job)
                if not keep_vectors:
                    shutil.rmtree(self.home, ignore_errors=True)

        for job in self._jobs:
            job.stop()
        deletion = Job(self.name, self._on_progress)
        await deletion.run(partial(delete, deletion))

    def stored_version(self) -> object:
        """It changes whenever any process writes to the keyword index, or adds or removes a file of vectors."""
        try:
            written = [(self._keywords_home / name).stat() for name in ("catalog.db", "meta.json")]
            stamps = [(status.st_ino, status.st_size, status.st_mtime_ns) for status in written]
            return stamps, {file.name: file.stat().st_ino for file in self.home.glob("vectors-*")}
        except OSError:
            return object()

    def continue_from(self, earlier: "FolderLibrary") -> None:
        """Take over what a library of the same place and settings has loaded. `prepare` still looks for changes."""
        self._inherited = earlier._state or earlier._inherited

    def doc_id(self, path: str) -> str:
        return printable(str(self._shown_root / path))

    def listing(self) -> Listing:
        if not self.path.exists():
            raise InputError(f"{self.name} is gone. Check the path.")
        if not self._is_folder:
            return list_file(self.path)
        return list_folder(self.path, self._settings.include, self._settings.exclude, self._settings.link_targets)

    def load(self, path: str) -> Loaded:
        file, most = self._root / path, self._settings.max_file_megabytes
        if file.stat().st_size > most * 10**6:
            raise ReadError(f"it is larger than {most} MB; raise `max_file_megabytes` to index it")
        return Loaded(file.read_bytes(), file.as_uri())

    async def current(self) -> tuple[Snapshot, Vectors | None]:
        """The index as it was last prepared."""
        if self._state is None:
            await self.prepare()
        assert self._state
        return self._state

    def vector_file(self, embedder: "Embedder") -> VectorFile:
        name = file_name(f"vectors-{Path(embedder.name).name}", f"{embedder.identity} {embedder.dimensions}")
        return VectorFile(self.home / name, embedder.name, embedder.dimensions)

    async def _run(self, work: Callable[[Job], T]) -> T:
        job = Job(self.name, self._on_progress)
        self._jobs.add(job)
        try:
            return await job.run(partial(work, job))
        finally:
            self._jobs.discard(job)

    def _embedder(self, snapshot: Snapshot) -> "Embedder":
        return self._models.embedder(snapshot.languages[0])

    async def _among(self, paths: frozenset[str] | None) -> tuple[Snapshot, Vectors | None]:
        state = await self.current()
        if paths is None:
            return state
        if not self._subset or self._subset[0] is not state or self._subset[1] != paths:
            self._subset = state, paths, await asyncio.to_thread(subset, *state, paths)
        return self._subset[2]

    async def _from_index(self, work: Callable[[Snapshot, Vectors | None], T], paths: frozenset[str] | None) -> T:
        """If the index was damaged while it was open, it is mended and the work done again."""
        try:
            return await asyncio.to_thread(work, *await self._among(paths))
        except BaseException as error:
            if not (is_panic(error) or type(error) is ValueError):
                raise
        await self._run(partial(self._prepare, thorough=True, is_told=False))
        return await asyncio.to_thread(work, *await self._among(paths))

    def _search_once_each(self, query: Query, snapshot: Snapshot, vectors: Vectors | None) -> Reply:
        if query.documents is not None:
            snapshot, vectors = document_subset(snapshot, vectors, (own_id(id, [self.name]) for id in query.documents))
            if not len(snapshot.contents):
                return Reply()
        reply = self._search(query, snapshot, vectors)
        return replace(reply, hits=without_copies(reply.hits, snapshot.document))

    def _search(self, query: Query, snapshot: Snapshot, vectors: Vectors | None) -> Reply:
        if not len(snapshot.contents):
            raise SourceError("bad_reply", f"No text could be read from {self.name}.")
        if not model_suits(query.language, snapshot.languages):
            return snapshot.search(self.name, query, self._settings)
        try:
            own = self._embedder(snapshot)
            embedder: Embedder | CrossLanguageEmbedder = own
            if snapshot.languages[0] == "en" != query.language and vectors and vectors.share:
                multilingual = self._models.embedder(query.language)
                embedder = CrossLanguageEmbedder(own, multilingual, self.vector_file(multilingual), snapshot, vectors)
            return snapshot.search(self.name, query, self._settings, embedder, vectors)
        except ModelError as error:
            return replace(
                snapshot.search(self.name, query, self._settings), warnings=(f"Searched by keywords alone. {error}",)
            )

    def _prepare(self, job: Job, thorough: bool = False, is_told: bool = True, embed: bool = True) -> Readiness:
        with self._preparing:
            listing = self._list(job)
            known, self._inherited = self._state or self._inherited, None
            if known and known[0].contents.stamps == listing.stamps and not thorough and self._is_untouched():
                snapshot, vectors = known
            else:
                snapshot, vectors = self._updated(listing, job, thorough=thorough), None
            if not embed:
                self._state = snapshot, vectors
                return self._readiness(listing, snapshot, None)
            seconds = None if self._embeds_at_once(snapshot) else self._settings.embed_seconds
            problems: tuple[Problem, ...] = ()
            try:
                with suppress(ModelError), self._room.writing("embedded", listing.stamps):  # each search warns of it
                    vectors = self._embedded(snapshot, vectors, seconds, job, thorough)
            except DiskFullError as error:  # keywords still answer
                problems = (Problem(self.name, str(error)),)
            self._state = snapshot, vectors
            told = self._readiness(listing, snapshot, vectors) if is_told else Readiness()
            return replace(told, problems=problems + told.problems)

    def _purge(self, job: Job) -> None:
        with self._preparing:
            listing = self._list(job)
            self._state = self._updated(listing, job, is_cleared=True), None
            with self._room.writing("indexed", listing.stamps):
                purge_vectors(self.home, listing, None, job, wait=True)

    def _embeds_at_once(self, snapshot: Snapshot) -> bool:
        return len(snapshot.contents) <= self._settings.embed_at_once

    def _complete(self, job: Job, embed: bool, rebuild: bool) -> Readiness:
        with self._preparing:
            listing = self._list(job, is_cleared=True)
            snapshot = self._updated(listing, job, retry=True, rebuild=rebuild, thorough=True, is_cleared=True)
            with self._room.writing("embedded", listing.stamps):
                vectors = self._embedded(snapshot, None, None, job, thorough=True) if embed else None
                known = {file.path for file in vector_files(self.home)}
                for unknown in set(self.home.glob("vectors-*")) - known if vectors else ():
                    if unknown.suffix != ".lock":  # without its dimensions it could never be purged
                        unknown.unlink(missing_ok=True)
                if not self._settings.include:  # which says nothing of the other files
                    purge_vectors(self.home, listing, None, job, wait=True)
            self._state = snapshot, vectors
            return self._readiness(listing, snapshot, vectors)

    def _readiness(self, listing: Listing, snapshot: Snapshot, vectors: Vectors | None) -> Readiness:
        repairs, self._repairs = self._repairs, []
        return readiness(self.name, listing, snapshot, vectors, repairs)

    def _list(self, job: Job, is_cleared: bool = False) -> Listing:
        listing = self._listing_to_index()
        drop_stale(self.home, listing.stamps)
        if cause := listing.unreadable.get(""):
            raise InputError(f"Cannot read {self.name}: {cause}.")
        if not listing.stamps and not listing.unreadable:
            if self.home.exists():  # the last file's text must go too
                self._state = None
                self._updated(listing, job, is_cleared=is_cleared)
            raise self._emptiness(listing)
        return listing

    def _listing_to_index(self) -> Listing:
        return self.listing()

    def _emptiness(self, listing: Listing) -> SiftwellError:
        found = f" Skipped: {summary}." if (summary := skipped_summary(listing.skipped)) else ""
        advice = " Check --include and --exclude." if self._narrowed else ""
        hidden = " Hidden and git-ignored files are left out." if listing.skipped else ""
        return NoFilesError(f"{self.name} has no file to search.{found}{hidden}{advice}")

    def _is_untouched(self) -> bool:
        """Whether the open index is still on disk, as it was."""
        try:
            check_segments(self._keywords_home, thorough=False)
        except (OSError, ValueError):
            return False
        return self._keywords_home.exists()

    def _updated(
        self,
        listing: Listing,
        job: Job,
        retry: bool = False,
        rebuild: bool = False,
        thorough: bool = False,
        is_cleared: bool = False,
    ) -> Snapshot:
        """With `is_cleared`, no deleted or excluded text is left, however long that takes."""
        update = partial(self._update, listing, job, retry, thorough, is_cleared)
        with self._room.writing("indexed", listing.stamps):
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)  # it holds the text of private files
            with job.locked(self._keywords_home):
                try:
                    before, snapshot = self._mended(update, rebuild)
                except (sqlite3.Error, ValueError, OSError):
                    drop_unfinished_segments(self._keywords_home)
                    raise
            dropped = before.rows["text"][~np.isin(before.numbers, snapshot.contents.numbers)]
            if is_cleared or before.stamps.keys() - listing.stamps.keys():
                is_stale = partial(self._is_stale, listing, is_cleared)
                dropped = np.concatenate([dropped, purge_other_indexes(self._keywords_home, is_stale, job)])
            if len(dropped):
                purge_vectors(self.home, listing, dropped, job, wait=is_cleared)
            return snapshot

    def _mended(self, update: Callable[[], T], rebuild: bool) -> T:
        if not rebuild:
            try:
                return update()
            except BaseException as error:
                if not _is_fault_of_index(error, self.home):
                    raise
            self._repairs.append("its index was damaged, and has been built again from the files.")
        shutil.rmtree(self._keywords_home, ignore_errors=True)
        return update()

    def _is_stale(self, listing: Listing, counts_excluded: bool, path: str, stamp: str) -> bool:
        """Of a file as the index of other globs holds it."""
        if path in listing.stamps:
            return listing.stamps[path] != stamp
        if counts_excluded and matches_glob(self._settings.exclude, path):
            return True
        folders = (f"{folder}/" for folder in PurePosixPath(path).parents)
        if any(listing.skipped.get(name) in WITHHELD for name in (path, *folders)):
            return True
        try:
            return stamp_of((self._root / path).stat()) != stamp
        except OSError:
            return True

    def _update(
        self, listing: Listing, job: Job, retry: bool, thorough: bool, is_cleared: bool
    ) -> tuple[Contents, Snapshot]:
        """What the index held before, and what it is now."""
        if not self._keywords_home.exists():
            for outdated in filter(Path.is_dir, self.home.glob(f"keywords-[1-{FORMAT - 1}]-*")):
                shutil.rmtree(outdated, ignore_errors=True)
            self._keywords_home.mkdir()
        check_segments(self._keywords_home, thorough)
        catalog, keywords = Catalog(self._keywords_home / "catalog.db"), KeywordIndex(self._keywords_home)
        contents, held = catalog.load(), len(keywords.reader())
        if held < len(contents):
            raise DamageError("some of its files are missing")
        changed = {
            path: stamp
            for path, stamp in listing.stamps.items()
            if contents.stamps.get(path) != stamp or _is_tried_again(contents.files[path].problems, retry)
        }
        gone = {*contents.files, *(part.path for part in contents.parts)}.difference(listing.stamps)
        before = contents
        if changed or gone or held > len(contents):
            advance = job.meter("Indexing", sum(map(size_in, changed.values())), "bytes")
            most_bytes = self._settings.max_file_megabytes * 10**6
            Update(self._root, catalog, contents, keywords, most_bytes, advance, self.load).run(
                changed, gone, are_named=not self._is_folder
            )
            contents = catalog.load()
        if contents is not before or is_cleared:
            note_drives(self._keywords_home, listing, contents)
            if is_cleared or len(contents) <= (_CLEARED_AFTER_DELETION if gone else _CLEARED_AFTER_EDIT):
                purge_passages(self._keywords_home, contents, job)
        return before, Snapshot(self._root, self._shown_root, contents, keywords.reader())

    def _embedded(
        self, snapshot: Snapshot, known: Vectors | None, seconds: float | None, job: Job, thorough: bool = False
    ) -> Vectors | None:
        if not len(snapshot.contents):
            return None
        embedder = self._embedder(snapshot)
        file = self.vector_file(embedder)
        if not known:
            file.note_dimensions()
        if not known and (thorough or file.version()[1] < _SMALL_VECTOR_FILE):
            with job.locked(file.path, wait=False) as held:
                if held and (dropped := drop_damaged_vectors(file)):
                    self._repairs.append(f"{dropped:,} embeddings were damaged, and are made again.")
        vectors = known if known and known.file.path == file.path else Vectors(file, snapshot.contents.rows["text"])
        return embed_missing(snapshot, embedder, vectors, seconds, job)


def _is_tried_again(problems: tuple[str, ...], retry: bool) -> bool:
    """An unchanged file is read again on request, and a scan as soon as OCR has been installed."""
    if any("OCR is not installed" in problem for problem in problems) and find_spec("rapidocr"):
        return True
    return retry and bool(problems)


def _is_fault_of_index(error: BaseException, home: Path) -> bool:
    """A full disk is not, and must not cost the index. tantivy raises ValueError for all that goes wrong."""
    is_of_disk = re.search(r"(?i)read-?only|is locked", str(error)) or is_out_of_room(error, home)
    return (is_panic(error) or isinstance(error, sqlite3.Error | ValueError)) and not is_of_disk


def home_of(path: Path, settings: IndexSettings) -> Path:
    """Of the index of a resolved path."""
    return settings.cache_folder / "indexes" / file_name(path.name, str(path))


def file_name(label: str, identity: str) -> str:
    return f"{re.sub(r'[^A-Za-z0-9-]+', '_', label)[:50]}-{hashlib.sha256(os.fsencode(identity)).hexdigest()[:12]}"
