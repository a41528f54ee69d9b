"""Indexing ahead of the questions."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from siftwell.api.blocking import blocking
from siftwell.api.engine import Engine
from siftwell.errors import InputError
from siftwell.records.events import OnProgress, ignore_progress
from siftwell.records.places import collection_of
from siftwell.records.results import Problem, SkippedFile
from siftwell.settings.loading import load_settings

if TYPE_CHECKING:
    from siftwell.index.opensearch.client import Client


@dataclass(frozen=True)
class Indexed:
    """The state of one path's index."""

    path: str
    documents: int
    passages: int
    embedded: int | None  # None if embedding was not asked for
    location: str  # the index's folder, or its address
    notes: tuple[str, ...]
    problems: tuple[Problem, ...]
    skipped: tuple[SkippedFile, ...] = ()


async def build_index_async(
    *paths: str | Path,
    to: str | None = None,
    embed: bool = True,
    rebuild: bool = False,
    on_progress: OnProgress = ignore_progress,
    include: Sequence[str] | None = None,
    exclude: Sequence[str] | None = None,
    **settings: Any,
) -> list[Indexed]:
    """Index and embed all that is new in the paths. `to="opensearch=URL"` then makes that index hold the same."""
    from siftwell.index.opensearch.export import export
    from siftwell.saved.forgetting import forget_deleted

    loaded = load_settings(include=include, exclude=exclude, **{"within": paths, **settings})
    if not loaded.within:
        raise InputError("Name a file or folder to index, as in `siftwell index notes/`.")
    done = []
    async with Engine(loaded, on_progress) as engine:
        await engine.libraries.forget_missing(loaded.within)
        libraries = engine.libraries.indexes(loaded.within)
        if to and any(map(collection_of, loaded.within)):
            raise InputError(
                "--to takes folders, files and sites. Name the collection's own, which `collection list` shows."
            )
        server = await _server(engine, to) if to else None  # a wrong address shows before hours of embedding
        for library in libraries:
            readiness = await library.complete(embed=embed, rebuild=rebuild)
            await asyncio.to_thread(forget_deleted, engine.store, [library.path])
            snapshot, vectors = await library.current()
            passages = len(snapshot.contents)
            embedded = passages - len(vectors.missing) if vectors else None
            if server:
                await export(server, library.path.as_uri(), snapshot, vectors, on_progress)
            location, problems = server.address if server else str(library.home), readiness.problems
            documents = snapshot.contents.documents
            done.append(
                Indexed(
                    library.name, documents, passages, embedded, location, readiness.notes, problems, readiness.skipped
                )
            )
    return done


build_index = blocking(build_index_async)


async def _server(engine: Engine, to: str) -> "Client":
    from siftwell.index.opensearch.client import Client
    from siftwell.index.opensearch.export import ensure_index

    kind, _, url = to.partition("=")
    if kind.strip().lower() != "opensearch":
        raise InputError("--to takes opensearch=URL, as in opensearch=http://localhost:9200/notes.")
    client = Client(url, engine.settings, engine.http)
    await ensure_index(client, engine.settings)
    return client
