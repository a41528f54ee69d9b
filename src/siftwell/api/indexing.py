"""Indexing ahead of the questions."""

import asyncio
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from siftwell.api.engine import Engine
from siftwell.errors import InputError
from siftwell.records.events import OnProgress, ignore_progress
from siftwell.records.results import Problem
from siftwell.settings.loading import load_settings


@dataclass(frozen=True)
class Indexed:
    """The state of one path's index."""

    path: str
    documents: int
    passages: int
    embedded: int
    location: str  # the index's folder, or its address
    notes: tuple[str, ...]
    problems: tuple[Problem, ...]


async def index_async(
    *paths: str | Path,
    to: str | None = None,
    embed: bool = True,
    rebuild: bool = False,
    on_progress: OnProgress = ignore_progress,
    **settings: Any,
) -> list[Indexed]:
    """Index and embed all that is new in the paths. `to="opensearch=URL"` then makes that index hold the same."""
    from siftwell.index.libraries import open_libraries

    loaded = load_settings(**{"within": paths, **settings})
    if not loaded.within:
        raise InputError("Name a file or folder to index, as in `siftwell index notes/`.")
    done = []
    async with Engine(loaded, on_progress) as engine:
        for library in open_libraries(loaded, engine.models, on_progress):
            readiness = await library.complete(embed=embed, rebuild=rebuild)
            snapshot, vectors = await library.current()
            passages = len(snapshot.contents)
            embedded = passages - len(vectors.missing) if vectors else 0
            location, problems = str(library.home), readiness.problems
            documents = snapshot.contents.documents
            done.append(Indexed(library.name, documents, passages, embedded, location, readiness.notes, problems))
    return done


def index(
    *paths: str | Path,
    to: str | None = None,
    embed: bool = True,
    rebuild: bool = False,
    on_progress: OnProgress = ignore_progress,
    **settings: Any,
) -> list[Indexed]:
    """The blocking form of `index_async`."""
    return asyncio.run(index_async(*paths, to=to, embed=embed, rebuild=rebuild, on_progress=on_progress, **settings))
