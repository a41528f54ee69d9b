"""A folder, file or corpus as a library: keeps its index current, and answers from it."""

import asyncio
import hashlib
import os
import re
import shutil
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from filelock import FileLock, Timeout

from siftwell.errors import InputError, ModelError, SiftwellError
from siftwell.extraction.documents import SUFFIXES
from siftwell.index.catalog import Catalog
from siftwell.index.corpus import CORPUS_SUFFIXES
from siftwell.index.files import Listing, list_file, list_folder, size_in
from siftwell.index.keywords import KeywordIndex
from siftwell.index.snapshot import Meaning, Snapshot
from siftwell.index.updating import NO_MAIN_TEXT, Update
from siftwell.index.vectors import VectorFile, Vectors
from siftwell.records.documents import Document
from siftwell.records.events import OnProgress, Progress
from siftwell.records.results import Problem, Query, Reply, TargetType
from siftwell.settings.index import IndexSettings
from siftwell.sources.base import Readiness, SourceError
from siftwell.text.safe import printable

if TYPE_CHECKING:
    from siftwell.models.jobs import Embedder
    from siftwell.models.shelf import Models

T = TypeVar("T")

FORMAT = 1  # of the keyword index and its catalog; the vectors outlive it
_EMBEDDED_AT_A_TIME = 8 * (os.cpu_count() or 1)
_TYPES_NAMED = 8


class _StoppedError(Exception):
    """The caller no longer waits."""


def index_folder(settings: IndexSettings, path: Path) -> Path:
    resolved = path.resolve()
    return settings.cache_folder / "indexes" / _folder_name(resolved.name, str(resolved))


class FolderLibrary:
    public = False
    types: tuple[TargetType, ...] = ()

    def __init__(self, path: Path, settings: IndexSettings, models: "Models", on_progress: OnProgress) -> None:
        self.name = self.family = printable(str(path))
        self._path = path
        self._settings = settings
        self._models = models
        self._on_progress = on_progress
        self._is_folder = path.is_dir()
        self._shown_root = path if self._is_folder else path.parent
        self._root = self._shown_root.resolve()
        self.home = index_folder(settings, path)
        globs = (settings.include, settings.exclude) if self._is_folder else ((), ())
        self._narrowed = any(globs)
        self._keywords_home = self.home / _folder_name(f"keywords-{FORMAT}", repr(globs))
        self._catalog = Catalog(self._keywords_home / "catalog.db")
        self._preparing = threading.Lock()
        self._state: tuple[Snapshot, Vectors | None] | None = None

    async def prepare(self) -> Readiness:
        return await _stoppable(lambda stop: self._prepare(stop, thorough=False, embed=True))

    async def complete(self, *, embed: bool = True, rebuild: bool = False) -> Readiness:
        """Like `prepare`, but try unreadable files again, and embed everything however long it takes."""
        return await _stoppable(lambda stop: self._prepare(stop, thorough=True, embed=embed, rebuild=rebuild))

    async def search(self, query: Query) -> Reply:
        return await asyncio.to_thread(self._search, query, *await self.current())

    async def document(self, doc_id: str) -> Document:
        snapshot, _ = await self.current()
        return await asyncio.to_thread(snapshot.document, doc_id)

    async def current(self) -> tuple[Snapshot, Vectors | None]:
        if self._state is None:
            await self.prepare()
        assert self._state
        return self._state

    def embedder(self, snapshot: Snapshot) -> "Embedder":
        return self._models.embedder(snapshot.languages[0])

    def _search(self, query: Query, snapshot: Snapshot, vectors: Vectors | None) -> Reply:
        if not len(snapshot.contents):
            raise SourceError("bad_reply", f"No text could be read from {self.name}.")
        meaning, warnings = None, []
        # The English model makes nothing of the few documents in another language, nor of a query for them.
        if snapshot.languages[0] != "en" or query.language not in snapshot.languages[1:]:
            try:
                embedder = self.embedder(snapshot)
            except ModelError as error:
                warnings.append(f"Searched by keywords alone. {error}")
            else:
                meaning = vectors and Meaning(vectors, lambda text: embedder.embed([text])[0], lambda word: False)
        reply = snapshot.search(self.name, query, self._settings.index_depth, meaning)
        return Reply(reply.hits, reply.corrections, tuple(warnings))

    def _prepare(self, stop: threading.Event, *, thorough: bool, embed: bool, rebuild: bool = False) -> Readiness:
        with self._preparing:
            listing = self._list()
            try:
                snapshot = self._updated(listing, stop, thorough, rebuild)
            except (sqlite3.Error, ValueError) as error:
                raise SiftwellError(
                    f"Cannot use the index of {self.name}: {error}. Run `siftwell index --rebuild` on it."
                ) from error
            vectors = None
            if embed and len(snapshot.contents):
                try:
                    vectors = self._embedded(snapshot, stop, thorough)
                except ModelError:
                    if thorough:
                        raise  # otherwise each search warns of it
            self._state = snapshot, vectors
            return Readiness(tuple(self._notes(listing, snapshot, vectors)), tuple(_problems(listing, snapshot)))

    def _list(self) -> Listing:
        target = self._root if self._is_folder else self._root / self._path.name
        if not target.exists():
            raise InputError(f"{self.name} is gone. Check the path.")
        if not self._is_folder:
            return list_file(target)
        suffixes = CORPUS_SUFFIXES.union(SUFFIXES)
        listing = list_folder(target, suffixes, self._settings.include, self._settings.exclude)
        if cause := listing.unreadable.get(""):
            raise InputError(f"Cannot read {self.name}: {cause}.")
        if not listing.stamps and not listing.unreadable:
            found = f" It holds {_by_type(listing)}." if listing.skipped else ""
            advice = (
                "Check --include and --exclude" if self._narrowed else f"siftwell reads {' '.join(sorted(suffixes))}"
            )
            raise InputError(
                f"{self.name} has no file to search.{found} {advice}; hidden and git-ignored files are left out."
            )
        return listing

    def _updated(self, listing: Listing, stop: threading.Event, thorough: bool, rebuild: bool) -> Snapshot:
        known = self._state[0] if self._state else None
        if known and not thorough and known.contents.stamps == listing.stamps:
            return known
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)  # it holds the text of private files
        with self._locked(self._keywords_home, stop):
            if rebuild and self._keywords_home.exists():
                shutil.rmtree(self._keywords_home)
            self._keywords_home.mkdir(exist_ok=True)
            self._catalog.create()
            keywords = KeywordIndex(self._keywords_home)
            contents = self._catalog.load()
            changed = {
                path: stamp
                for path, stamp in listing.stamps.items()
                if contents.stamps.get(path) != stamp or (thorough and contents.files[path].problems)
            }
            gone = {*contents.files, *(part.path for part in contents.parts)}.difference(listing.stamps)
            if changed or gone or len(keywords.reader()) != len(contents):
                advance = self._meter("Indexing", sum(map(size_in, changed.values())), stop)
                most_bytes = self._settings.max_file_megabytes * 10**6
                Update(self._root, self._catalog, contents, keywords, most_bytes, advance).run(changed, gone)
                contents = self._catalog.load()
            return Snapshot(self._root, self._shown_root, contents, keywords.reader())

    def _embedded(self, snapshot: Snapshot, stop: threading.Event, thorough: bool) -> Vectors:
        embedder = self.embedder(snapshot)
        name = _folder_name(f"vectors-{Path(embedder.name).name}", f"{embedder.name} {embedder.dimensions}")
        file = VectorFile(self.home / name, embedder.dimensions)
        keys = snapshot.contents.rows["text"]
        vectors = self._state[1] if self._state and self._state[0] is snapshot else None
        if vectors is None or (len(vectors.missing) and vectors.version != file.version()):
            vectors = Vectors(file, keys)
        to_the_end = thorough or len(keys) <= self._settings.embed_at_once
        if not thorough and not (len(vectors.missing) and (to_the_end or self._settings.embed_seconds)):
            return vectors
        with self._locked(file.path, stop, wait=to_the_end) as held:
            if not held:
                return vectors  # another process is at it
            if vectors.version != file.version():
                vectors = Vectors(file, keys)
            deadline = time.monotonic() + self._settings.embed_seconds
            # The order of the hashes is a random one, so every file gets its share of the first embeddings.
            places = vectors.missing[np.unique(keys[vectors.missing], return_index=True)[1]]
            advance = self._meter("Embedding", len(places) if to_the_end else 0, stop)
            for start in range(0, len(places), _EMBEDDED_AT_A_TIME):
                stored = snapshot.stored(places[start : start + _EMBEDDED_AT_A_TIME].tolist())
                texts = [snapshot.entry(place, fields).passage.labelled_text for place, fields in stored.items()]
                file.append(keys[list(stored)], embedder.embed(texts))
                advance(len(texts))
                if not to_the_end and time.monotonic() > deadline:
                    break
            if thorough and not self._narrowed:
                file.keep_only(keys)
        return vectors if vectors.version == file.version() else Vectors(file, keys)

    @contextmanager
    def _locked(self, path: Path, stop: threading.Event, wait: bool = True) -> Iterator[bool]:
        lock = FileLock(f"{path}.lock")
        task, waited = f"Waiting for another process that indexes {self.name}", False
        while True:
            try:
                lock.acquire(timeout=0.5 if wait else 0)
                break
            except Timeout:
                if not wait:
                    yield False
                    return
                if stop.is_set():
                    raise _StoppedError from None
                waited = True
                self._on_progress(Progress(task, 0, None))
        try:
            if waited:
                self._on_progress(Progress(task, 1, 1))
            yield True
        finally:
            lock.release()

    def _meter(self, verb: str, total: int, stop: threading.Event) -> Callable[[int], None]:
        done = 0

        def advance(step: int) -> None:
            nonlocal done
            done += step
            if total:
                self._on_progress(Progress(f"{verb} {self.name}", done, total))
            if stop.is_set():
                raise _StoppedError

        advance(0)
        return advance

    def _notes(self, listing: Listing, snapshot: Snapshot, vectors: Vectors | None) -> Iterator[str]:
        if vectors and len(vectors.missing):
            total = len(snapshot.contents)
            yield (
                f"{self.name}: {total - len(vectors.missing):,} of {total:,} passages are embedded, so the search leans"
                " on keywords. `siftwell index` completes them."
            )
        if listing.skipped:
            yield f"{self.name}: skipped {_by_type(listing)}."
        if thin := sorted(path for path, file in snapshot.contents.files.items() if NO_MAIN_TEXT in file.problems):
            names = printable(", ".join(thin[:3])) + (f" and {len(thin) - 3:,} more" if len(thin) > 3 else "")
            yield f"{self.name}: found no main text in {names}."


def _problems(listing: Listing, snapshot: Snapshot) -> Iterator[Problem]:
    causes = [(path, cause) for path, file in snapshot.contents.files.items() for cause in file.problems]
    for path, cause in [*listing.unreadable.items(), *causes]:
        if cause != NO_MAIN_TEXT:
            yield Problem(snapshot.shown(path), cause)


def _by_type(listing: Listing) -> str:
    named = listing.skipped.most_common(_TYPES_NAMED)
    counts = [f"{count:,} {printable(suffix) or 'without a suffix'}" for suffix, count in named]
    if others := listing.skipped.total() - sum(count for _, count in named):
        counts.append(f"{others:,} more")
    return f"files of other types ({', '.join(counts)})"


def _folder_name(label: str, identity: str) -> str:
    return f"{re.sub(r'[^A-Za-z0-9-]+', '_', label)[:50]}-{hashlib.sha256(os.fsencode(identity)).hexdigest()[:12]}"


async def _stoppable(work: Callable[[threading.Event], T]) -> T:
    """Run in a thread that saves its progress and ends soon after the caller is cancelled."""
    stop = threading.Event()
    try:
        return await asyncio.to_thread(work, stop)
    finally:
        stop.set()
