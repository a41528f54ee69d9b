"""The main text of pages and files."""

import asyncio
import os
import re
from collections import deque
from collections.abc import AsyncGenerator, Iterable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from siftwell.api.blocking import run_blocking
from siftwell.api.engine import Engine
from siftwell.errors import InputError, ReadError
from siftwell.reading.reader import DoubtfulPage
from siftwell.records.documents import Document
from siftwell.settings.loading import load_settings

Target = str | os.PathLike[str]


def read(target: Target, **settings: Any) -> Document:
    """Read a URL or a file. Raises ReadError with the cause. A `confidence` under 0.5 marks text not to be trusted."""
    return run_blocking(read_async(target, **settings))


async def read_async(target: Target, **settings: Any) -> Document:
    """As `read`."""
    async with Engine(load_settings(**settings)) as engine:
        return await read_one(engine, target)


async def read_one(engine: Engine, target: Target) -> Document:
    if isinstance(target, str):
        if not target.strip():
            raise InputError("Nothing to read: give a URL or a file's path.")
        if target.lower().startswith("file://"):
            target = url2pathname(urlsplit(target).path)
        elif re.match(r"(?i)\s*[a-z][a-z0-9+.-]+://", target):
            try:
                return await engine.reader.read(target.strip())
            except DoubtfulPage as doubt:
                return doubt.document
    return await engine.reader.read_file(Path(target), engine.settings.max_file_megabytes)


async def read_each(engine: Engine, targets: Iterable[str]) -> AsyncGenerator[tuple[str, Document | str]]:
    """Each target with its document, or with why it has none, in the order given. Several are read at once."""

    async def outcome(target: str) -> tuple[str, Document | str]:
        try:
            return target, await read_one(engine, target)
        except (ReadError, InputError) as error:
            return target, str(error)

    window: deque[asyncio.Task[tuple[str, Document | str]]] = deque()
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
