"""Reading, checking and verifying for a client, who must not be able to open just any file of the machine."""

import asyncio
import os
from collections.abc import Sequence

from siftwell.api.checking import check_with
from siftwell.api.engine import Engine
from siftwell.api.reading import Target, read_indexed, read_one
from siftwell.api.revisiting import verify_run
from siftwell.api.serving.files import ServedFiles
from siftwell.api.serving.service import RunService
from siftwell.checking.claims import Check
from siftwell.errors import InputError, ReadError
from siftwell.records.documents import Document
from siftwell.records.places import collection_of
from siftwell.report.links import is_file, is_web
from siftwell.saved.verifying import Verification

_MOST_EVIDENCE, _MOST_PAGES = 2_000_000, 20


async def read_served(engine: Engine, target: Target) -> Document:
    """A web page, under the address guard, or a document out of an index. No file is opened by the name given."""
    name = os.fspath(target).strip()
    if document := await read_indexed(engine, name):
        return document
    if is_web(name):
        return await read_one(engine, name)
    raise ReadError("it is not an http or https address, nor the `doc_id` of a document that this server searches")


async def check_served(engine: Engine, claim: str, evidence: Sequence[str] | None, against: Sequence[str]) -> Check:
    if sum(map(len, evidence or ())) > _MOST_EVIDENCE or len(against) > _MOST_PAGES:
        raise InputError(f"Give at most {_MOST_EVIDENCE:,} characters of evidence, or {_MOST_PAGES} pages.")
    return await check_with(engine, claim, evidence, against=against, read=read_served)


async def verify_served(service: RunService, run: str, live: bool) -> Verification:
    """An imported run may cite any path, so the only files opened are those that an index holds."""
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
    return await verify_run(engine, run, live=True, files=files)
