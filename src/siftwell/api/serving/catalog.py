"""What a server offers its clients: one engine, of which a request may use a part and never anything more."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from siftwell.api.engine import Engine
from siftwell.errors import InputError
from siftwell.records.places import Place, collection_of
from siftwell.saved.setups import places_of, without_credentials
from siftwell.sources.base import Library, Source
from siftwell.sources.registry import parse_choices
from siftwell.store.collections import CollectionStore
from siftwell.text.safe import printable

if TYPE_CHECKING:
    from siftwell.index.libraries import Libraries
    from siftwell.reading.reader import Reader


@dataclass(frozen=True)
class ServedSource:
    """A library or a source of the server, with the value of the setting that opened it."""

    source: Source
    place: Place | None = None  # of a library
    choice: str = ""

    @property
    def folder(self) -> Path | None:
        return self.place if isinstance(self.place, Path) else None

    @property
    def identity(self) -> Place:
        return self.folder.resolve() if self.folder else self.place or without_credentials(self.choice)


class SourceCatalog:
    """A server that was started with neither --in nor --source also offers every collection, to those who name it."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        engine.searcher  # noqa: B018 - a bad folder, source or list is refused before the server starts
        within = engine.settings.within
        self.is_confined = bool(within or engine.settings.sources)
        places = {engine.libraries.open([place])[0].name: place for place in within}
        if any(named and named[1] for named in map(collection_of, within)):
            raise InputError("A server takes a whole collection. Choose its documents when you ask.")
        choices = _choices(engine.settings.sources, bool(within))
        self.by_name = {
            source.name: ServedSource(source, _place_of(source, places), choices.get(source.name, ""))
            for source in engine.sources
        }

    def collections(self) -> list[str]:
        """Those on offer at this moment, each as `@NAME`."""
        names = [f"@{collection.name}" for collection in CollectionStore(self._engine.store).all()]
        return [name for name in names if name in self.by_name or not self.is_confined]

    def labels(self) -> dict[str, str]:
        """What to call each source and collection: as little as tells it from the others."""
        folders = {name: offer.folder.resolve().parts for name, offer in self.by_name.items() if offer.folder}

        def shortest_end(parts: tuple[str, ...]) -> str:
            others = [other for other in folders.values() if other != parts]
            ends = (parts[-length:] for length in range(2, len(parts)))
            return printable(
                str(Path(*next((end for end in ends if all(o[-len(end) :] != end for o in others)), parts)))
            )

        labels = {name: name for name in self.by_name} | self._engine.searcher.labels
        labels |= {name: name.removeprefix("@") for name in self.collections()}
        return labels | {name: shortest_end(parts) for name, parts in folders.items()}

    def whole_engine(self) -> Engine:
        """With all that is on offer."""
        return self.engine_for([*self.by_name, *self.collections()])

    def libraries(self) -> list[Library]:
        return [source for source in self.whole_engine().sources if isinstance(source, Library)]

    def engine_for(self, names: Sequence[str] = (), **steering: object) -> Engine:
        """An engine with only the named sources, or with those that the server was started with. It needs no closing.

        A name may be `@NAME`, or `@NAME:DOC_ID` for one document of that collection.
        """
        collections = [name for name in names if self.offers_collection(name)]
        if unknown := [name for name in names if name not in self.by_name and name not in collections]:
            offered = ", ".join(dict.fromkeys([*self.by_name, *self.collections()]))
            raise InputError(f"This server has no source {unknown[0][:200]!r}. It has: {offered}.")
        chosen = [
            offer for name, offer in self.by_name.items() if (name in names and name not in collections) or not names
        ]
        changes = {name: value for name, value in steering.items() if value is not None}
        if collections or len(chosen) < len(self.by_name):
            changes["within"] = (*(offer.place for offer in chosen if offer.place), *collections)
            changes["sources"] = tuple(offer.choice for offer in chosen if not offer.place)
        added = self._engine.libraries.open(collections) if collections else []
        return _SubEngine(self._engine, [offer.source for offer in chosen], added, changes)

    def searched_by(self, setup: Mapping[str, Any] | None) -> list[str] | None:
        """The names of the sources of a saved run, or None if the server lacks one of them."""
        if setup is None:  # imported: it was made elsewhere, and may go on anywhere
            return list(self.by_name)
        places = [place.resolve() if isinstance(place, Path) else place for place in places_of(setup)]
        collections = [place for place in places if isinstance(place, str) and self.offers_collection(place)]
        wanted = {*places, *_choices(setup.get("sources", ()), bool(places)).values()}.difference(collections)
        found = {name: offer.identity for name, offer in self.by_name.items() if offer.identity in wanted}
        return [*found, *collections] if wanted == set(found.values()) else None

    def offers_collection(self, name: str) -> bool:
        named = collection_of(name)
        collection = named and CollectionStore(self._engine.store).find(named[0])
        return bool(collection and (not self.is_confined or f"@{collection.name}" in self.by_name))


def _place_of(source: Source, places: Mapping[str, Place]) -> Place | None:
    place = places.get(source.name)
    return place.expanduser() if isinstance(place, Path) else place


def _choices(sources: Sequence[str], has_folders: bool) -> dict[str, str]:
    specs = parse_choices(sources or (() if has_folders else ("default",)))
    return {spec.name: f"{spec.kind}={spec.url}" if spec.url else spec.kind for spec in specs}


class _SubEngine(Engine):
    """Shares the whole engine's indexes, models and manners towards each host."""

    def __init__(
        self, whole: Engine, sources: list[Source], added: Sequence[Source], changes: Mapping[str, object]
    ) -> None:
        super().__init__(whole.settings.model_copy(update=changes), whole.on_progress, whole.clock)
        self._whole = whole
        self.store, self.http, self.models, self.sources = whole.store, whole.http, whole.models, [*added, *sources]
        searcher = whole.searcher
        if len(sources) < len(whole.sources):
            searcher = searcher.among({source.name for source in sources})
        self.searcher = searcher.beside(added)

    @cached_property
    def libraries(self) -> "Libraries":
        return self._whole.libraries

    @cached_property
    def reader(self) -> "Reader":
        return self._whole.reader
