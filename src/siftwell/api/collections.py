"""Collections: named sets of folders, files and sites."""

import asyncio
import logging
import os
import shutil
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from siftwell.api.engine import Engine
from siftwell.errors import InputError, SiftwellError
from siftwell.index.collection import TAKEN_OUT
from siftwell.index.folder import NoFilesError
from siftwell.index.inventory import ListedDocument, inventory
from siftwell.index.job import StoppedError
from siftwell.index.removals import followed, mark_of
from siftwell.records.places import Place, collection_of, parse_place
from siftwell.records.results import Problem
from siftwell.saved.forgetting import forget_deleted, forget_documents, forget_taken_out
from siftwell.sources.base import Library, Readiness
from siftwell.store.collections import Collection, CollectionStore, UnknownCollectionError
from siftwell.text.safe import printable

_SECONDS_BETWEEN_LOOKS = 3.0
_IDLE_FACTOR = 20  # a look through a large folder is followed by a rest so many times as long

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Inventory:
    """What a collection holds at one moment."""

    documents: tuple[ListedDocument, ...]
    passages: int
    embedded: int  # passages; a question needs none of them, and gets better with each
    problems: tuple[Problem, ...]  # places that could not be opened, or failed when they were last indexed


class Collections:
    """A name may be given with or without its "@", in any case. An unknown one raises `UnknownCollectionError`."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._stored = CollectionStore(engine.store)

    def all(self) -> list[Collection]:
        return self._stored.all()

    def described(self) -> list[dict[str, Any]]:
        """Each collection as JSON: its name, its places, and the number of its uploaded files."""
        return [
            {
                "name": collection.name,
                "created": collection.created.isoformat(),
                "places": [printable(str(place)) for place in collection.places],
                "uploads": sum(len(files) for _, _, files in os.walk(collection.uploads)),
            }
            for collection in self.all()
        ]

    def get(self, name: str) -> Collection:
        return self._stored.get(name)

    def create(self, name: str) -> Collection:
        return self._stored.create(name, self._engine.clock())

    def add(self, name: str, places: Iterable[Place]) -> Collection:
        """Makes the collection if need be, and indexes nothing. A document that was removed from a place comes back."""
        added = [_absolute(place) for place in places]
        for place in added:
            if collection_of(place):
                raise InputError("A collection cannot hold another. Name both when you ask: --in @one --in @other.")
            self._engine.libraries.try_anew(place)
        with self._engine.store.transaction():
            collection = self._stored.find(name) or self.create(name)
            self._stored.change_removed(name, {}, [doc_id for doc_id in collection.removed if _lies_in(doc_id, added)])
            for place in added:
                self._put_back(name, str(place))
            was_taken_out = {p for p in added if str(p) in collection.removed and _lies_in(str(p), collection.places)}
            self._stored.add_places(name, [place for place in added if place not in was_taken_out])
        self._engine.libraries.collection(name).failures = None
        return self.get(name)

    def restore_document(self, name: str, doc_id: str) -> None:
        if doc_id not in (collection := self.get(name)).removed:
            raise InputError(f"No such document was taken out of @{collection.name}.")
        self._put_back(name, doc_id)

    def uploads(self, name: str) -> Path:
        """The collection's own folder. What is written there is searched, and is deleted with the collection."""
        folder = self.get(name).uploads
        folder.parent.mkdir(mode=0o700, exist_ok=True)
        folder.mkdir(exist_ok=True)
        return folder

    async def forget_upload(self, name: str, path: str) -> None:
        """For one that was replaced: saved runs keep only what they cite of its former text."""
        await asyncio.to_thread(forget_documents, self._engine.store, [(self.get(name).uploads / path).as_uri()])

    async def remove(self, name: str, places: Sequence[Place] = ()) -> None:
        """Take out these places or documents, or with none, delete the collection and its uploads."""
        collection = self.get(name)
        if not places:
            await self._delete_uploads(collection)
            self._engine.libraries.collection(name).failures = None
            self._stored.delete(name)
            await self._forget(collection.places)
            for place in collection.places:
                await asyncio.to_thread(forget_taken_out, self._engine.store, name, place)
            await asyncio.to_thread(forget_deleted, self._engine.store, [collection.uploads])
        for place in map(_absolute, places):
            if place in collection.places:
                self._stored.remove_places(name, [place])
                await self._forget([place])
                await asyncio.to_thread(forget_taken_out, self._engine.store, name, place)
            else:
                await self.remove_document(name, str(place))

    async def remove_document(self, name: str, doc_id: str) -> None:
        """An uploaded file is deleted. A file of the user's own, or a site's page, is only left out."""
        collection = self.get(name)
        listed = {document.doc_id: document for document in (await self.documents(name)).documents}.get(doc_id)
        if listed is None:
            raise InputError(f"@{collection.name} has no document {doc_id[:300]}.")
        if listed.place == str(collection.uploads):
            await asyncio.to_thread(_delete, collection.uploads / listed.path, collection.uploads)
            await self.purge_uploads(name)
            return
        mark = await asyncio.to_thread(mark_of, doc_id)
        with self._engine.store.transaction():
            self._stored.remove_places(name, [place for place in collection.places if place == Path(doc_id)])
            self._stored.change_removed(name, {doc_id: mark})
        await self._forget(place for place in collection.places if place == Path(doc_id))
        await asyncio.to_thread(forget_taken_out, self._engine.store, name, parse_place(doc_id), alone=True)

    async def documents(self, name: str) -> Inventory:
        """Does not wait for indexing: a file that is not in the index yet is `waiting`."""
        library = self._engine.libraries.collection(name)
        members, problems = library.open_members()
        failures, uploads = library.failures or {}, library.collection.uploads
        documents: dict[str, ListedDocument] = {}
        passages = embedded = 0
        for member in members:
            try:
                listed, with_vectors = await asyncio.to_thread(inventory, member)
            except SiftwellError as error:
                problems.append(Problem(member.name, str(error)))
                continue
            failure = failures.get(member.name)
            is_filled = any(document.size is not None for document in listed)
            if isinstance(failure, NoFilesError) and (is_filled or member.path == uploads):
                failure = None  # it has been filled since, or the skipped uploads speak for themselves
            problems += [Problem(member.name, str(failure))] if failure else []
            for document in listed:
                is_stuck = failure and document.state == "waiting"
                documents.setdefault(document.doc_id, _stuck(document) if is_stuck else document)
            passages += sum(document.passages for document in listed)
            embedded += with_vectors
        sizes = {doc_id: str(document.size or 0) for doc_id, document in documents.items()}
        removed = await asyncio.to_thread(library.removed_among, sizes)
        held = (replace(d, state="removed", cause=TAKEN_OUT) if d.doc_id in removed else d for d in documents.values())
        return Inventory(tuple(held), passages, embedded, tuple(problems))

    async def update(self, name: str) -> Readiness:
        """Index what is new or changed."""
        return await self._engine.libraries.collection(name).prepare()

    def was_updated(self, name: str) -> bool:
        return self._engine.libraries.collection(name).failures is not None

    async def purge_uploads(self, name: str) -> None:
        """Leave nothing in the index of the uploads that were deleted or replaced."""
        folder = self.get(name).uploads
        library = self._engine.libraries.member(folder)
        try:
            await library.purge()
        except SiftwellError as error:  # with nothing left to search, or no room to write, deleting still works
            await library.delete_index(keep_vectors=not isinstance(error, NoFilesError))
        await asyncio.to_thread(forget_deleted, self._engine.store, [folder])

    def _put_back(self, name: str, doc_id: str) -> None:
        """Also drops what was noted of the file under its former paths."""
        removed, stamps = self.get(name).removed, {doc_id: str(_size_of(doc_id))}
        same = [former for former, mark in removed.items() if doc_id in followed({former: mark}, stamps)]
        self._stored.change_removed(name, {}, [old for old in same if old == doc_id or not Path(old).exists()])

    async def _forget(self, places: Iterable[Place]) -> None:
        held = {place for collection in self.all() for place in collection.places}
        for place in set(places) - held:
            await self._engine.libraries.forget(place)

    async def _delete_uploads(self, collection: Collection) -> None:
        if collection.uploads.exists():
            library = self._engine.libraries.member(collection.uploads)
            await asyncio.to_thread(_delete, collection.uploads, collection.uploads)  # so that no indexing begins anew
            await library.delete_index()
            await self._engine.libraries.release(collection.uploads)


async def keep_current(libraries: Callable[[], Iterable[Library]], idle: Callable[[], Awaitable[None]]) -> None:
    """Until cancelled: index what changes, and embed it a slice at a time, each time after `idle` has returned."""
    clock = asyncio.get_running_loop().time
    known: dict[str, Readiness | str] = {}
    while True:
        started, before = clock(), dict(known)
        for library in libraries():
            await idle()
            try:
                known[library.name] = await library.prepare()
            except (UnknownCollectionError, StoppedError):  # it was deleted in the meantime
                known.pop(library.name, None)
            except (SiftwellError, OSError) as error:
                if known.get(library.name) != str(error):
                    _log.warning("%s", error)
                known[library.name] = str(error)
        if known == before:
            await asyncio.sleep(min(60, max(_SECONDS_BETWEEN_LOOKS, _IDLE_FACTOR * (clock() - started))))


def _stuck(document: ListedDocument) -> ListedDocument:
    return replace(document, state="skipped", cause="it could not be indexed yet")


def _size_of(doc_id: str) -> int:
    try:
        return Path(doc_id).stat().st_size
    except OSError:
        return 0


def _delete(path: Path, root: Path) -> None:
    """A file or a folder, with the folders below the root that this leaves empty."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)  # an upload may be arriving
    try:
        with suppress(FileNotFoundError):
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
    except OSError as error:
        raise SiftwellError(f"{path.name} cannot be deleted: {error.strerror}.") from None
    for folder in path.parents[: max(0, len(path.relative_to(root).parts) - 1)]:
        with suppress(OSError):
            folder.rmdir()


def _absolute(place: Place) -> Place:
    place = parse_place(place)
    return Path(os.path.normpath(place.expanduser().absolute())) if isinstance(place, Path) else place


def _lies_in(doc_id: str, places: Iterable[Place]) -> bool:
    return any(f"{doc_id}/".startswith(f"{str(place).rstrip('/')}/") for place in places)
