"""A collection as one library, over the indexes of its folders, files and sites."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile

from siftwell.errors import InputError, ReadError, SiftwellError
from siftwell.index.entries import hashed
from siftwell.index.folder import FolderLibrary
from siftwell.index.pooling import pooled
from siftwell.records.documents import Document
from siftwell.records.places import Place
from siftwell.records.results import Hit, Problem, Query, Reply, SkippedFile, TargetType, own_id, qualified_id
from siftwell.settings.index import IndexSettings
from siftwell.sources.base import Readiness, Shelf, SourceError
from siftwell.store.collections import Collection, CollectionStore


class CollectionLibrary:
    """Its places are looked up each time that it is prepared, so it follows changes made by any process."""

    public = False
    types: tuple[TargetType, ...] = ()

    def __init__(
        self,
        name: str,
        collections: CollectionStore,
        open_member: Callable[[Place], FolderLibrary],
        settings: IndexSettings,
        only: Iterable[str] = (),
    ) -> None:
        """`only` holds the documents and subfolders to search, if not all."""
        self.name = self.family = f"@{name}"
        self._collections = collections
        self._open_member = open_member
        self._settings = settings
        self._only = frozenset(one.rstrip("/") for one in only)
        # Each member that is ready, with the paths in it that are searched, or None for all.
        self._members: dict[FolderLibrary, frozenset[str] | None] | None = None

    @property
    def collection(self) -> Collection:
        return self._collections.get(self.name)

    def open_members(self) -> tuple[list[FolderLibrary], list[Problem]]:
        """A place that is gone is a problem, and the others go on."""
        collection, members, problems = self.collection, [], []
        has_uploads = collection.uploads.is_dir() and any(collection.uploads.iterdir())
        for place in (*collection.places, *[collection.uploads] * has_uploads):
            try:
                members.append(self._open_member(place))
            except InputError as error:
                problems.append(Problem(str(place), str(error)))
        return members, problems

    def wanted(self, doc_ids: Iterable[str]) -> set[str]:
        """Those of its members' documents that were not taken out, and are among the chosen ones."""
        removed = self.collection.removed
        return {doc_id for doc_id in doc_ids if self._wants(doc_id, removed)}

    async def prepare(self, embed: bool = True) -> Readiness:
        members, problems = self.open_members()
        removed = self.collection.removed
        notes: list[str] = []
        skipped: list[SkippedFile] = []
        ready: dict[FolderLibrary, frozenset[str] | None] = {}
        seen: set[str] = set()  # a file that two places hold is searched once
        for member in members:
            try:
                readiness = await member.prepare(embed)
            except SiftwellError as error:
                problems.append(Problem(member.name, str(error)))
                continue
            snapshot, _ = await member.current()
            ids = {path: member.doc_id(path) for path in snapshot.contents.files}
            kept = frozenset(path for path, one in ids.items() if one not in seen and self._wants(one, removed))
            seen.update(ids.values())
            if kept or not self._only:
                ready[member] = kept if len(kept) < len(ids) else None
                notes += readiness.notes
                problems += [problem for problem in readiness.problems if self._wants(problem.where, removed)]
                skipped += [file for file in readiness.skipped if self._wants(file.path, removed)]
        if unknown := [one for one in sorted(self._only) if not any(_holds(one, found) for found in seen - removed)]:
            raise InputError(f"{self.name} has no document {unknown[0][:300]}.")
        self._members = ready
        return Readiness(tuple(notes), tuple(problems), tuple(skipped))

    async def search(self, query: Query) -> Reply:
        members = await self._ready()
        replies = {}
        for member, paths in members.items():
            with suppress(SourceError):  # it holds no text, which `prepare` has told
                reply = await member.search(query, paths)
                hits = [replace(await self._told_apart(hit, member), source=self.name) for hit in reply.hits]
                replies[member] = replace(reply, hits=tuple(hits))
        if not replies:
            raise SourceError("bad_reply", f"{self.name} holds no text to search. Add a folder, a file or a site.")
        if len(replies) == 1:
            return next(iter(replies.values()))
        indexes = [await member.current() for member in replies]
        return await asyncio.to_thread(pooled, query, list(replies.values()), indexes, self._settings)

    async def document(self, doc_id: str) -> Document:
        for member, paths in (await self._ready()).items():
            with suppress(ReadError):
                return replace(await member.document(own_id(doc_id, [member.name]), paths), doc_id=doc_id)
        raise ReadError(f"{doc_id} is not in {self.name}.")

    async def shelves(self) -> list[Shelf]:
        return [shelf for member, paths in (await self._ready()).items() for shelf in await member.shelves(paths)]

    async def _told_apart(self, hit: Hit, member: FolderLibrary) -> Hit:
        """Two corpora may give one id to different records. The one that was added first keeps it."""
        assert hit.doc_id
        earlier = takewhile(lambda other: other is not member, await self._ready())
        is_record = not hit.doc_id.startswith(member.name)
        if not is_record or not any([await _has(other, hit.doc_id) for other in earlier]):
            return hit
        doc_id = qualified_id(member.name, hit.doc_id)
        matches = (replace(match, passage=replace(match.passage, doc_id=doc_id)) for match in hit.matches)
        return replace(hit, doc_id=doc_id, matches=tuple(matches))

    async def _ready(self) -> dict[FolderLibrary, frozenset[str] | None]:
        if self._members is None:
            await self.prepare()
        assert self._members is not None
        return self._members

    def _wants(self, doc_id: str, removed: frozenset[str]) -> bool:
        return doc_id not in removed and (not self._only or any(_holds(one, doc_id) for one in self._only))


def _holds(chosen: str, doc_id: str) -> bool:
    return doc_id == chosen or doc_id.startswith(f"{chosen}/")


async def _has(member: FolderLibrary, doc_id: str) -> bool:
    snapshot, _ = await member.current()
    return bool(snapshot.contents.places_with("document", hashed(doc_id)))
