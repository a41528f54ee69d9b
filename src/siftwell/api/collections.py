"""Collections: named sets of folders, files and sites."""

import asyncio
import logging
import os
import shutil
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from siftwell.api.engine import Engine
from siftwell.errors import InputError, SiftwellError
from siftwell.index.inventory import ListedDocument, inventory
from siftwell.records.places import Place, collection_of, parse_place
from siftwell.records.results import Problem
from siftwell.saved.forgetting import forget_deleted
from siftwell.sources.base import Library, Readiness
from siftwell.store.collections import Collection, CollectionStore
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
    problems: tuple[Problem, ...]  # places that could not be opened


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
                "name": one.name,
                "created": one.created.isoformat(),
                "places": [printable(str(place)) for place in one.places],
                "uploads": sum(len(files) for _, _, files in os.walk(one.uploads)),
            }
            for one in self.all()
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
            self._engine.libraries.member(place)
        with self._engine.store.transaction():
            collection = self._stored.find(name) or self.create(name)
            self._stored.set_removed(name, [one for one in collection.removed if not _lies_in(one, added)])
            self._stored.add_places(name, added)
        return self.get(name)

    def uploads(self, name: str) -> Path:
        """The collection's own folder. What is written there is searched, and is deleted with the collection."""
        folder = self.get(name).uploads
        folder.parent.mkdir(mode=0o700, exist_ok=True)
        folder.mkdir(exist_ok=True)
        return folder

    async def remove(self, name: str, places: Sequence[Place] = ()) -> None:
        """Take out these places or documents, or with none, delete the collection and its uploads."""
        collection = self.get(name)
        if not places:
            await self._delete_uploads(collection)
            self._stored.delete(name)
            for place in collection.places:
                await self._engine.libraries.release(place)
        for place in map(_absolute, places):
            if place in collection.places:
                self._stored.remove_places(name, [place])
                await self._engine.libraries.release(place)
            else:
                await self.remove_document(name, str(place))

    async def remove_document(self, name: str, doc_id: str) -> None:
        """An uploaded file is deleted. A file of the user's own, or a site's page, is only left out."""
        collection = self.get(name)
        listed = {one.doc_id: one for one in (await self.documents(name)).documents}.get(doc_id)
        if listed is None:
            raise InputError(f"@{collection.name} has no document {doc_id[:300]}.")
        if listed.place == str(collection.uploads):
            await self._delete_upload(collection, collection.uploads / listed.path)
            return
        with self._engine.store.transaction():
            self._stored.remove_places(name, [place for place in collection.places if place == Path(doc_id)])
            self._stored.set_removed(name, self.get(name).removed | {doc_id})

    async def documents(self, name: str) -> Inventory:
        """Does not wait for indexing: a file that is not in the index yet is `waiting`."""
        library = self._engine.libraries.collection(name)
        members, problems = library.open_members()
        removed = library.collection.removed
        documents: dict[str, ListedDocument] = {}
        passages = embedded = 0
        for member in members:
            try:
                listed, with_vectors = await asyncio.to_thread(inventory, member)
            except SiftwellError as error:
                problems.append(Problem(member.name, str(error)))
                continue
            for document in listed:
                if document.doc_id not in removed:
                    documents.setdefault(document.doc_id, document)
            passages += sum(document.passages for document in listed)
            embedded += with_vectors
        return Inventory(tuple(documents.values()), passages, embedded, tuple(problems))

    async def update(self, name: str) -> Readiness:
        """Index what is new or changed."""
        return await self._engine.libraries.collection(name).prepare()

    async def _delete_upload(self, collection: Collection, file: Path) -> None:
        _delete_file(file, collection.uploads)
        await asyncio.to_thread(forget_deleted, self._engine.store, [collection.uploads])
        try:
            await self._engine.libraries.member(collection.uploads).purge()
        except InputError:  # nothing is left to search
            await self._delete_index(collection)

    async def _delete_uploads(self, collection: Collection) -> None:
        if collection.uploads.exists():
            for entry in list(collection.uploads.iterdir()):  # first, so that no indexing can begin anew
                shutil.rmtree(entry) if entry.is_dir() and not entry.is_symlink() else entry.unlink()
            await self._delete_index(collection)
            shutil.rmtree(collection.uploads)
            await asyncio.to_thread(forget_deleted, self._engine.store, [collection.uploads])

    async def _delete_index(self, collection: Collection) -> None:
        await self._engine.libraries.member(collection.uploads).delete_index()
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
            except (SiftwellError, OSError) as error:
                if known.get(library.name) != str(error):
                    _log.warning("%s", error)
                known[library.name] = str(error)
        if known == before:
            await asyncio.sleep(min(60, max(_SECONDS_BETWEEN_LOOKS, _IDLE_FACTOR * (clock() - started))))


def _delete_file(file: Path, root: Path) -> None:
    """With the folders below the root that this leaves empty."""
    file.unlink(missing_ok=True)
    for folder in file.parents[: len(file.relative_to(root).parts) - 1]:
        with suppress(OSError):
            folder.rmdir()


def _absolute(place: Place) -> Place:
    place = parse_place(place)
    return Path(os.path.normpath(place.expanduser().absolute())) if isinstance(place, Path) else place


def _lies_in(doc_id: str, places: Iterable[Place]) -> bool:
    return any(f"{doc_id}/".startswith(f"{str(place).rstrip('/')}/") for place in places)
