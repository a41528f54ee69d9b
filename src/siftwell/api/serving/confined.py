"""Reading, checking and verifying for a client, who must not be able to open just any file of the machine."""

import asyncio
import os
from collections.abc import Callable, Sequence
from functools import cache, partial

from siftwell.api.checking import check_with
from siftwell.api.engine import Engine
from siftwell.api.reading import Target
from siftwell.api.revisiting import verify_run
from siftwell.api.serving.catalog import SourceCatalog
from siftwell.api.serving.files import ServedFiles
from siftwell.api.serving.service import RunService
from siftwell.checking.claims import Check
from siftwell.errors import InputError
from siftwell.extraction.locating import Locator
from siftwell.records.documents import Document
from siftwell.records.places import collection_of
from siftwell.report.links import is_file, is_web
from siftwell.saved.verifying import Unread, Verification
from siftwell.toolbox.excerpts import Open, located
from siftwell.toolbox.toolbox import Toolbox, refusal_to_fetch

_MOST_EVIDENCE, _MOST_PAGES = 2_000_000, 20


def toolbox_for(catalog: SourceCatalog, sources: Sequence[str]) -> Toolbox:
    return Toolbox(catalog.engine_for(sources), offered=[library.name for library in catalog.libraries()])


def holder_of(catalog: SourceCatalog, sources: Sequence[str] = ()) -> Callable[[str], Toolbox]:
    """Gives the toolbox that reads a name, with only the libraries that may hold it. No file is opened by its name."""
    whole = catalog.whole_engine()
    toolbox = cache(partial(toolbox_for, catalog))

    def holder(name: str) -> Toolbox:
        if is_web(name):
            # Whatever else is on offer stays, since it settles whether an address may be fetched.
            folders = {library.name for library in catalog.libraries() if not whole.libraries.may_hold(library, name)}
            folders -= {name for name, served in catalog.by_name.items() if not served.place}
            return toolbox(tuple(source.name for source in whole.sources if source.name not in folders))
        collection = name.partition("/")[0]
        if catalog.offers_collection(collection):
            return toolbox((collection,))
        return toolbox(tuple(sources or (source.name for source in whole.sources)))

    return holder


def served_opener(catalog: SourceCatalog, sources: Sequence[str] = ()) -> Open:
    holder = holder_of(catalog, sources)
    return lambda name: holder(name).document(name)


async def check_served(
    catalog: SourceCatalog, claim: str, evidence: Sequence[str] | None, against: Sequence[str], sources: Sequence[str]
) -> Check:
    if sum(map(len, evidence or ())) > _MOST_EVIDENCE or len(against) > _MOST_PAGES:
        raise InputError(f"Give at most {_MOST_EVIDENCE:,} characters of evidence, or {_MOST_PAGES} pages.")
    opened = served_opener(catalog)

    async def read(engine: Engine, target: Target) -> Document:
        return (await located(opened, os.fspath(target), Locator()))[0].document

    return await check_with(catalog.engine_for(sources), claim, evidence, against=against, read=read)


async def verify_served(service: RunService, run: str, live: bool) -> Verification:
    """An imported run may cite any path or address, so only those are opened that `read` would give."""
    if not live:
        return await verify_run(service.engine, run)
    engine = service.catalog.whole_engine()
    served = await asyncio.to_thread(ServedFiles, engine)
    saved = service.runs.earlier(run, cited_only=True)
    files = {
        # A collection's file was on this server, so one of its name elsewhere is another.
        source.url: served.locate(source.url, by_name=saved.imported or not any(map(collection_of, source.found_by)))
        for source in saved.report.sources
        if is_file(source.url)
    }
    for source in service.runs.report(run).sources:
        if is_web(source.url) and (cause := refusal_to_fetch(engine.searcher.gate, source.url)):
            files[source.url] = Unread(cause)
    return await verify_run(engine, run, live=True, files=files)
