"""Opens the libraries that places name."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from siftwell.errors import InputError
from siftwell.index.collection import CollectionLibrary
from siftwell.index.folder import FolderLibrary, home_of
from siftwell.index.job import Job
from siftwell.index.kept import kept_indexes
from siftwell.index.purging import forget_text
from siftwell.records.events import OnProgress, ignore_progress
from siftwell.records.places import Place, collection_of, name_key
from siftwell.settings.index import IndexSettings
from siftwell.settings.loading import Settings
from siftwell.sources.base import Source
from siftwell.store.collections import CollectionStore

if TYPE_CHECKING:
    from siftwell.index.site.library import SiteLibrary
    from siftwell.models.registry import Models
    from siftwell.net.client import HttpClient
    from siftwell.store.database import Store


class Parts(Protocol):
    """What libraries need of an engine, which makes each when it is first asked for."""

    settings: Settings
    on_progress: OnProgress

    @property
    def models(self) -> "Models": ...
    @property
    def store(self) -> "Store": ...
    @property
    def http(self) -> "HttpClient": ...
    @property
    def local_http(self) -> "HttpClient": ...


class Libraries:
    """A place has one library, however many collections and questions use it. Nothing is read until it is prepared."""

    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._folders: dict[Path, FolderLibrary] = {}
        self._sites: dict[str, SiteLibrary] = {}
        self._whole_collections: dict[str, CollectionLibrary] = {}

    async def aclose(self) -> None:
        for site in self._sites.values():
            await site.aclose()

    def open(self, places: Iterable[Place]) -> list[FolderLibrary | CollectionLibrary]:
        """One for each distinct path or site, and one for each collection."""
        members: dict[object, FolderLibrary] = {}
        chosen: dict[str, set[str]] = {}
        for place in map(self._meant, places):
            if named := collection_of(place):
                chosen.setdefault(name_key(named[0]), set()).add(named[1])
            else:
                member = self.member(place)
                members.setdefault(member.path.resolve(), member)
        return [*members.values(), *(self.collection(name, () if "" in ids else ids) for name, ids in chosen.items())]

    def indexes(self, places: Iterable[Place], present_only: bool = False) -> list[FolderLibrary]:
        """As `open`, but with each collection's members in its place."""
        members = []
        for library in self.open(places):
            held, problems = library.open_members() if isinstance(library, CollectionLibrary) else ([library], [])
            if problems and not present_only:
                raise InputError(f"{library.name}: {problems[0].cause}")
            members += held
        return list(dict.fromkeys(members))

    def sites(self, places: Iterable[Place]) -> list["SiteLibrary"]:
        """The sites among the places, and in their collections."""
        members = self.indexes([place for place in places if isinstance(place, str)], present_only=True)
        return [site for site in self._sites.values() if site in members]

    def may_hold(self, library: Source, url: str) -> bool:
        """Whether the address lies in the site that the library is, or in one of its sites."""
        members = library.open_members()[0] if isinstance(library, CollectionLibrary) else [library]
        return any(site in members and site.holds(url) for site in self._sites.values())

    def collection(self, name: str, only: Iterable[str] = ()) -> CollectionLibrary:
        collections = CollectionStore(self._parts.store)
        library = CollectionLibrary(collections.get(name).name, collections, self.member, self._parts.settings, only)
        return library if only else self._whole_collections.setdefault(library.name, library)

    def member(self, place: Place) -> FolderLibrary:
        parts = self._parts
        if isinstance(place, Path):
            library = open_folder(place, parts.settings, parts.models, parts.on_progress)
            if self._folders.setdefault(place, library) is library and (kept := kept_indexes.get()):
                kept.adopt(place, library, parts.settings)
            return self._folders[place]
        if place not in self._sites:
            from siftwell.index.site.library import SiteLibrary
            from siftwell.index.site.scope import Scope

            scope = Scope(place)
            http = parts.local_http if scope.is_local else parts.http
            self._sites[place] = SiteLibrary(scope, parts.settings, parts.models, http, parts.on_progress)
            if kept := kept_indexes.get():
                kept.adopt(place, self._sites[place], parts.settings)
        return self._sites[place]

    def try_anew(self, place: Place) -> None:
        """For a place that the user has just named. Raises InputError if there is none such."""
        self.member(place)
        if site := self._sites.get(str(place)):
            site.try_anew()

    async def release(self, place: Place) -> None:
        """Let go of a folder's open index, or pause a site's crawl until it is next prepared."""
        if isinstance(place, Path):
            self._folders.pop(place, None)
        elif place in self._sites:
            await self._sites[place].aclose()

    async def forget(self, place: Place) -> None:
        """Delete a site's copy and index, or the text in a path's index. A path's embeddings serve if it comes back."""
        if isinstance(place, Path) and not (place in self._folders or _is_there(place)):
            job = Job(str(place), ignore_progress)
            await job.run(lambda: forget_text(home_of(place.expanduser().resolve(), self._parts.settings), job))
        else:
            library = self._folders.pop(place, None) if isinstance(place, Path) else None
            await (library or self.member(place)).delete_index(keep_vectors=isinstance(place, Path))

    async def forget_missing(self, places: Iterable[Place]) -> None:
        """The paths among the places, and in their collections, that are no longer there."""
        for place in map(self._meant, places):
            named = collection_of(place)
            for member in self.collection(named[0]).collection.places if named else [place]:
                if isinstance(member, Path) and not _is_there(member):
                    await self.forget(member)

    def _meant(self, place: Place) -> Place:
        """A folder such as `@types` is a folder, unless a collection has its name."""
        named = collection_of(place)
        if named and os.path.lexists(place) and not CollectionStore(self._parts.store).find(named[0]):
            return Path(place)
        return place


def _is_there(path: Path) -> bool:
    return path.expanduser().exists()


def open_folder(path: Path, settings: IndexSettings, models: "Models", on_progress: OnProgress) -> FolderLibrary:
    path = path.expanduser()
    if not path.exists():
        is_address = re.match(r"(?i)https?:|www\.|[\w.-]+\.(?:com|org|net|io|dev)(?:/|$)", str(path))
        advice = "A site's address begins with https://" if is_address else "Check the path."
        raise InputError(f"There is no file or folder {path}. {advice}")
    if not path.is_dir() and not path.is_file():
        raise InputError(f"{path} is a pipe or a device, which cannot be indexed. Save it to a file first.")
    return FolderLibrary(path, settings, models, on_progress)


def open_libraries(
    settings: IndexSettings, models: "Models", on_progress: OnProgress = ignore_progress
) -> list[FolderLibrary]:
    """The folders and files that the settings name, for work that has no engine."""
    return [open_folder(Path(place), settings, models, on_progress) for place in settings.within]
