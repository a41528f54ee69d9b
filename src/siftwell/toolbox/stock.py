"""The documents of several libraries as one set, each with a short name.

A name is a path within its folder or site, or a record's id. Where there are several libraries, or several places in a
collection, theirs come first. So a name needs no memory: it means the same to the next process.
"""

import os
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

from rapidfuzz import fuzz, process

from siftwell.errors import InputError, ReadError
from siftwell.records.places import file_path, is_site
from siftwell.records.results import own_id, qualified_id
from siftwell.sources.base import DocumentEntry, Shelf
from siftwell.toolbox.records import ListedDocument, NamedDocument, Selection

_SUGGESTED = 5


@dataclass(frozen=True)
class Held:
    shelf: Shelf
    doc_id: str  # as the shelf has it


Chosen = dict[Shelf, set[str] | None]
"""The ids that are wanted from each shelf, or None for all."""


class Stock:
    def __init__(self, shelves: Sequence[tuple[str, Shelf]], offered: Sequence[str]) -> None:
        """Each shelf with the name of its library. `offered` names all the libraries that names must tell apart."""
        self._libraries = {shelf: library for library, shelf in shelves}
        self.shelves = list(self._libraries)
        self.labels: dict[Shelf, str] = {}
        self._prefixes: dict[Shelf, str] = {}
        outer = _labels(offered)
        for library, shelf in shelves:
            inner = _labels([other.place for name, other in shelves if name == library])
            prefixes = outer[library] * (len(outer) > 1), inner[shelf.place] * (len(inner) > 1)
            self._prefixes[shelf] = "/".join(filter(None, prefixes))
            self.labels[shelf] = self._prefixes[shelf] or outer[library]
        self._files: dict[str, Held] | None = None
        self._repeats: dict[Shelf, set[str]] = {}  # the files that an earlier place holds too

    async def library_of(self, name: str) -> str:
        held = await self.find(name)
        return self._libraries[held.shelf] if held else ""

    def name(self, held: Held) -> str:
        root = held.shelf.root
        within = held.doc_id.removeprefix(root)
        prefix = self._prefixes[held.shelf]
        if (is_site(root) and within in (held.doc_id, "")) or (not prefix and within.startswith(root)):
            return held.doc_id  # as in docs/docs/, where the short name would be another file's id
        if not prefix:
            return within
        is_named_already = held.doc_id == held.shelf.place and f"/{prefix}".endswith(f"/{within}")
        return prefix if is_named_already else f"{prefix}/{within.lstrip('/')}"

    async def doc_id(self, held: Held) -> str:
        """Of two records with one id, the first keeps it."""
        earlier = self.shelves[: self.shelves.index(held.shelf)]
        if earlier and held.doc_id not in await self.files() and any([await s.holds(held.doc_id) for s in earlier]):
            return qualified_id(held.shelf.place, held.doc_id)
        return held.doc_id

    async def listed(self, shelf: Shelf, entries: Sequence[DocumentEntry]) -> list[ListedDocument]:
        pairs = [(Held(shelf, entry.doc_id), entry) for entry in entries]
        return [
            ListedDocument(self.name(held), replace(entry, doc_id=await self.doc_id(held))) for held, entry in pairs
        ]

    async def opened(self, held: Held) -> NamedDocument:
        document, doc_id = await held.shelf.document(held.doc_id), await self.doc_id(held)
        return NamedDocument(self.name(held), document if doc_id == held.doc_id else replace(document, doc_id=doc_id))

    async def of_hit(self, library: str, doc_id: str) -> Held | None:
        shelves = [shelf for shelf, name in self._libraries.items() if name == library]
        if len(self.shelves) > 1 and (file := (await self.files()).get(doc_id)):
            return file
        return (
            Held(shelves[0], doc_id) if len(self.shelves) == len(shelves) == 1 else await self._exactly(doc_id, shelves)
        )

    async def find(self, name: str, loosely: bool = True) -> Held | None:
        """By its name, id, path or address; or by the end of its path, in any case, if only one has that."""
        if held := await self._exactly(name, self.shelves):
            return held
        if is_site(name) or not loosely:
            return None
        wanted = "/" + _folded(name).strip("/")
        paths = {f"/{_folded(path)}": held for path, held in (await self.paths()).items()}
        found = [held for path, held in paths.items() if path.endswith(wanted)]
        found = found or [held for path, held in paths.items() if path.removesuffix(ending_of(path)).endswith(wanted)]
        if len(found) > 1:
            raise InputError(f"Several documents have that name: {', '.join(map(self.name, found[:_SUGGESTED]))}.")
        return found[0] if found else None

    async def missing(self, name: str) -> str:
        """Why there is nothing by this name, and what may be meant."""
        endings = {path: _folded(path).rpartition("/")[2] for path in await self.paths()}
        wanted = _folded(name[-200:]).rpartition("/")[2]
        near = process.extract(wanted, endings, scorer=fuzz.ratio, limit=3, score_cutoff=65)
        advice = f"Similar names: {', '.join(match[2] for match in near)}" if near else "List the documents, or search"
        return f"No document here is called {name[:200]!r}. {advice}."

    async def files(self) -> dict[str, Held]:
        """By id, each in the first place that holds it."""
        if self._files is None:
            files: dict[str, Held] = {}
            for shelf in self.shelves:
                doc_ids = await shelf.paths()
                self._repeats[shelf] = files.keys() & doc_ids
                files |= {doc_id: Held(shelf, doc_id) for doc_id in doc_ids if doc_id not in files}
            self._files = files
        return self._files

    async def paths(self) -> dict[str, Held]:
        """The same by name."""
        return {self.name(held): held for held in (await self.files()).values()}

    async def chosen(self, selection: Selection) -> tuple[Chosen, int]:
        """Also the number that were left out for having no date."""
        files = await self.files() if len(self.shelves) > 1 else {}
        chosen: Chosen = {} if selection.documents else dict.fromkeys(self.shelves)
        picked: list[Held] = []
        for name in map(str.strip, selection.documents):
            places = [
                s for s in self.shelves if name.rstrip("/") in {s.place, self._prefixes[s], self._libraries[s]} - {""}
            ]
            for shelf in places:
                chosen[shelf] = None
                picked += [held for doc_id, held in files.items() if f"{doc_id}/".startswith(f"{shelf.place}/")]
            picked += [] if places else await self._meant(name)
        for shelf in chosen:
            if repeats := self._repeats.get(shelf):
                chosen[shelf] = {entry.doc_id for entry in await shelf.entries()} - repeats
        for held in picked:
            if (ids := chosen.setdefault(held.shelf, set())) is not None:
                ids.add(held.doc_id)
        undated = 0
        for shelf, ids in chosen.items() if selection.has_dates else ():
            entries = [entry for entry in await shelf.entries() if ids is None or entry.doc_id in ids]
            chosen[shelf] = {entry.doc_id for entry in entries if entry.date and selection.spans(entry.date)}
            undated += sum(entry.date is None for entry in entries)
        return {shelf: chosen[shelf] for shelf in self.shelves if shelf in chosen}, undated

    async def _meant(self, name: str) -> list[Held]:
        if held := await self._exactly(name, self.shelves):
            return [held]
        pattern = _folded(name).removeprefix("./").strip("/").replace("**/", "*")
        globs = [f"{start}{pattern}{end}" for start in ("", "*/") for end in ("", "/*")]
        paths = await self.paths()
        spellings = {held: (_folded(path), _folded(held.doc_id).lstrip("/")) for path, held in paths.items()}
        for some in globs[:2], globs[2:]:
            if found := [
                held for held, texts in spellings.items() if any(fnmatchcase(t, glob) for t in texts for glob in some)
            ]:
                return found
        if held := await self.find(name):
            return [held]
        raise InputError(await self.missing(name))

    async def _exactly(self, name: str, shelves: Sequence[Shelf]) -> Held | None:
        for shelf in shelves:
            for doc_id in self._ids(shelf, name):
                try:
                    held = Held(shelf, (await shelf.document(doc_id)).doc_id)
                except ReadError:
                    continue
                return held if shelf is self.shelves[0] else (await self.files()).get(held.doc_id, held)
        return None

    def _ids(self, shelf: Shelf, name: str) -> list[str]:
        """What the shelf may call the document."""
        if is_site(name):
            return [name.partition("#")[0]]
        if name.lower().startswith("file://"):
            name = str(file_path(name))
        label = self.labels[shelf]
        within = name.removeprefix(f"{label}/")
        ids = [own_id(name, [shelf.place]), *([shelf.place] if name == label else [])]
        if not self._prefixes[shelf]:
            ids.append(shelf.root + name)
        elif within != name:
            ids += [shelf.root + within, within, f"/{within}"]
        if not is_site(shelf.root) and "\0" not in name:
            path, root = Path(os.path.normpath(Path(name).absolute())), Path(shelf.root)
            folders = [folder for folder in (root.absolute(), root.resolve()) if path.is_relative_to(folder)]
            ids += [shelf.root + str(path.relative_to(folder)) for folder in folders] + [str(path)]
        return list(dict.fromkeys(ids))


def ending_of(name: str) -> str:
    _, dot, ending = name.rpartition(".")
    return f".{ending.lower()}" if dot and ending.isalnum() else ""


def _labels(places: Sequence[str]) -> dict[str, str]:
    """As little of the end of each place as tells it from the others."""

    def parts(place: str) -> list[str]:
        if is_site(place):
            return place.partition("://")[2].rstrip("/").split("/")
        return list(Path(os.path.normpath(Path(place).absolute())).parts[1:]) or [place]

    paths = {place: parts(place) for place in places}
    labels = {}
    for place, path in paths.items():
        others = [other for other in paths.values() if other != path]
        ends = (path[-length:] for length in range(1, len(path)))
        labels[place] = "/".join(next((end for end in ends if all(o[-len(end) :] != end for o in others)), path))
    return labels


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(name.split())).casefold().replace("\\", "/")
