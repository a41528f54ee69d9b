"""The main text of pages and files."""

import asyncio
import os
import re
from collections import deque
from collections.abc import AsyncGenerator, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from siftwell.api.blocking import blocking
from siftwell.api.engine import Engine
from siftwell.errors import InputError, ReadError
from siftwell.extraction.locating import Extent, Locator, locate, outline_of
from siftwell.reading.reader import DoubtfulPage
from siftwell.records.documents import Document
from siftwell.records.places import file_path
from siftwell.report.links import is_web
from siftwell.settings.loading import load_settings
from siftwell.toolbox.excerpts import Open, located
from siftwell.toolbox.records import NamedDocument
from siftwell.toolbox.toolbox import Toolbox

Target = str | os.PathLike[str]


@dataclass(frozen=True)
class Reading:
    """A document, and the part of it that was asked for."""

    document: Document
    extent: Extent
    is_whole: bool

    @property
    def text(self) -> str:
        return self.document.text[self.extent.offset : self.extent.end]

    @property
    def outline(self) -> list[Extent]:
        return outline_of(self.document, self.extent)


async def read_async(
    target: Target,
    *,
    archive: str | None = None,
    allow_private: bool | None = None,
    refresh: bool | None = None,
    **settings: Any,
) -> Document:
    """Read a URL or a file. Raises ReadError with the cause. A `confidence` under 0.5 marks text not to be trusted.

    The archive is told of the URL only if `archive` is given here.
    """
    settings.setdefault("archive_unlisted", True if archive else None)
    async with Engine(
        load_settings(archive=archive, allow_private=allow_private, refresh=refresh, **settings)
    ) as engine:
        return await read_one(engine, target)


read = blocking(read_async)


async def read_one(engine: Engine, target: Target) -> Document:
    if isinstance(target, str):
        if not target.strip():
            raise InputError("Nothing to read: give a URL or a file's path.")
        if target.lower().startswith("file://"):
            target = _path(target)
        elif re.match(r"(?i)\s*[a-z][a-z0-9+.-]+://", target):
            try:
                return await engine.reader.read(target.strip())
            except DoubtfulPage as doubt:
                return doubt.document
    return await engine.reader.read_file(Path(target), engine.settings.max_file_megabytes)


def opener(engine: Engine, indexed: bool) -> Open:
    """For the user's own commands, which may open any file or address. With `indexed`, the libraries come first."""
    tools = Toolbox(engine) if indexed else None

    async def opened(name: str) -> NamedDocument:
        held = tools and await tools.own_document(name, loosely=not await asyncio.to_thread(os.path.lexists, name))
        return held or NamedDocument(name, await read_one(engine, name))

    return opened


async def read_part(opened: Open, name: str, locator: Locator) -> Reading:
    """A page's own `#fragment` is passed over."""
    source, place = await located(opened, name, locator)
    place = locator if is_web(name) else place
    return Reading(source.document, locate(source.document, place), not place.given)


async def read_each(
    engine: Engine, targets: Iterable[str], locator: Locator, *, indexed: bool = False
) -> AsyncGenerator[tuple[str, Reading | str]]:
    """Each target with what was read, or with why nothing was, in the order given. Several are read at once."""
    read = opener(engine, indexed)

    async def outcome(target: str) -> tuple[str, Reading | str]:
        try:
            return target, await read_part(read, target, locator)
        except (ReadError, InputError) as error:
            return target, str(error)

    window: deque[asyncio.Task[tuple[str, Reading | str]]] = deque()
    try:
        for target in targets:
            window.append(asyncio.create_task(outcome(target)))
            if len(window) >= engine.settings.reads_at_once:
                yield await window.popleft()
        while window:
            yield await window.popleft()
    finally:
        for task in window:
            task.cancel()
        await asyncio.gather(*window, return_exceptions=True)


def _path(name: str) -> Path:
    return file_path(name) if name.lower().startswith("file://") else Path(name)
