"""A collection as one library, over the indexes of its folders, files and sites."""

import asyncio
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile

from siftwell.errors import InputError, ReadError, SiftwellError
from siftwell.index.entries import hashed
from siftwell.index.folder import FolderLibrary, NoFilesError
from siftwell.index.pooling import pooled
from siftwell.index.removals import followed
from siftwell.records.documents import Document, Span
from siftwell.records.places import Place
from siftwell.records.results import Hit, Problem, Query, Reply, SkippedFile, TargetType, own_id, qualified_id
from siftwell.settings.index import IndexSettings
from siftwell.sources.base import Readiness, Shelf, SourceError
from siftwell.store.collections import Collection, CollectionStore

TAKEN_OUT = "it was taken out of the collection"
NO_LONGER_THERE = "it was chosen, but is no longer in the collection, so it was not searched"


class CollectionLibrary:
    """Its places are looked up each time that it is prepared, so it follows changes made by any process."""

    public = False
    opens_stretches = True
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
        self._only = frozenset(only)
        self._folders_chosen = tuple(f"{chosen.rstrip('/')}/" for chosen in self._only)
        self.failures: dict[str, SiftwellError] | None = None  # of whole places, when it was last prepared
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
        return {doc_id for doc_id in doc_ids if doc_id not in removed and self._is_chosen(doc_id)}

    def removed_among(self, stamps: Mapping[str, str]) -> Container[str]:
        """The documents that were taken out, under the names that they have among these files."""
        before = self.collection.removed
        if (now := followed(before, stamps)) != before:
            self._collections.change_removed(self.name, now, before.keys() - now.keys())
        return now

    async def prepare(self, embed: bool = True) -> Readiness:
        members, gone = self.open_members()
        failures = {problem.where: SiftwellError(problem.cause) for problem in gone}
        prepared = []
        for member in members:
            try:
                readiness = await member.prepare(embed)
                prepared.append((member, readiness, (await member.current())[0].contents.stamps))
            except SiftwellError as error:
                failures[member.name] = error
        ids = {member: {path: member.doc_id(path) for path in stamps} for member, _, stamps in prepared}
        held = {ids[member][path]: stamp for member, _, stamps in prepared for path, stamp in stamps.items()}
        removed = await asyncio.to_thread(self.removed_among, held)
        # A site's front page has the address of its folder, and is then meant alone.
        self._folders_chosen = tuple(f"{chosen.rstrip('/')}/" for chosen in self._only if chosen not in held)
        wanted = {doc_id for doc_id in held if doc_id not in removed and self._is_chosen(doc_id)}
        lost = [chosen for chosen in sorted(self._only - wanted) if chosen in held or not _holds(chosen, wanted)]
        if lost and not wanted:
            causes = (str(error) for error in failures.values() if not isinstance(error, NoFilesError))
            which = f"none of the {len(lost)} chosen documents" if lost[1:] else f"no document {lost[0][:300]}"
            raise InputError(" ".join([f"{self.name} has {which}.", *causes]))

        notes: list[str] = []
        problems = [Problem(chosen, NO_LONGER_THERE) for chosen in lost] + [
            Problem(place, str(error) if isinstance(error, NoFilesError) else f"unreachable: {error}")
            for place, error in failures.items()
            if lost or not self._only
        ]
        skipped = [SkippedFile(doc_id, TAKEN_OUT) for doc_id in held if doc_id in removed and not self._only]
        ready: dict[FolderLibrary, frozenset[str] | None] = {}
        for member, readiness, _ in prepared:
            kept = frozenset(path for path, doc_id in ids[member].items() if doc_id in wanted)
            wanted.difference_update(ids[member].values())  # a file that two places hold is searched once
            failures |= {p.where: SiftwellError(p.cause) for p in readiness.problems if p.where == member.name}
            if kept or not self._only:
                ready[member] = kept if len(kept) < len(ids[member]) else None
                notes += readiness.notes
                problems += [p for p in readiness.problems if p.where not in removed and self._is_chosen(p.where)]
                skipped += [f for f in readiness.skipped if f.path not in removed and self._is_chosen(f.path)]
        self._members, self.failures = ready, failures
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

    async def document(self, doc_id: str, *, around: Sequence[Span] | None = None) -> Document:
        for member, paths in (await self._ready()).items():
            with suppress(ReadError):
                return replace(await member.document(own_id(doc_id, [member.name]), paths, around), doc_id=doc_id)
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

    def _is_chosen(self, doc_id: str) -> bool:
        return not self._only or doc_id in self._only or doc_id.startswith(self._folders_chosen)


def _holds(folder: str, doc_ids: Iterable[str]) -> bool:
    return any(doc_id.startswith(f"{folder.rstrip('/')}/") for doc_id in doc_ids)


async def _has(member: FolderLibrary, doc_id: str) -> bool:
    snapshot, _ = await member.current()
    return bool(snapshot.contents.places_with("document", hashed(doc_id)))
