"""A collection's uploads, without a server."""

import asyncio

from siftwell.api.collections import Collections
from siftwell.api.engine import Engine
from siftwell.settings.loading import load_settings


def with_collections(work):
    async def run():
        async with Engine(load_settings()) as engine:
            result = work(Collections(engine))
            return await result if asyncio.iscoroutine(result) else result

    return asyncio.run(run())


def upload(collection, name, text):
    file = with_collections(lambda collections: collections.uploads(collections.add(collection, []).name)) / name
    file.write_text(text)
    return file


def remove(collection, *places):
    with_collections(lambda collections: collections.remove(collection, places))
