"""The calls that answer at once and save nothing."""

import asyncio
from typing import Any

from fastapi import APIRouter, Request

from siftwell.api.reading import read_part
from siftwell.api.searching import answered, collect_with, search_with
from siftwell.api.serving.confined import check_served, served_opener
from siftwell.checking.claims import Check
from siftwell.errors import InputError
from siftwell.extraction.locating import Locator
from siftwell.fusion import fuse as fuse_lists
from siftwell.text.safe import printable
from siftwell.toolbox.toolbox import named_failures
from siftwell.web import shapes
from siftwell.web.shapes import Service

_MOST_LISTS, _MOST_IDS = 100, 200_000

router = APIRouter(tags=["Calls"])


@router.get("/server", summary="What this server searches, and how busy it is")
async def server(request: Request, service: Service) -> shapes.Server:
    catalog = service.catalog
    labels, collections = catalog.labels(), catalog.collections()
    offers = [
        shapes.Offer(
            name=name,
            label=labels[name],
            kind="folder" if offer.place else "source",
            public=offer.source.public,
            types=[*offer.source.types],
        )
        for name, offer in catalog.by_name.items()
        if name not in collections
    ]
    offers += [
        shapes.Offer(name=name, label=labels[name], kind="collection", public=False, types=[]) for name in collections
    ]
    return shapes.Server(
        sources=offers,
        confined=catalog.is_confined,
        local=request.state.is_local,
        owner=request.state.is_local and not catalog.is_confined,
        uploads=printable(str(service.uploads.folder)),
        upload_megabytes=service.settings.upload_megabytes,
        llm=service.settings.llm,
        running=len(service.in_state("running")),
        queued=len(service.in_state("queued")),
        runs_at_once=service.settings.runs_at_once,
        most_waiting=service.settings.most_waiting,
    )


@router.post("/search", summary="One fused list without duplicates, by relevance")
async def search(body: shapes.Search, service: Service) -> dict[str, Any]:
    """The reply is what `siftwell search --format json` prints."""
    engine = service.catalog.engine_for(body.sources)
    async with service.calls.take():
        return answered(await search_with(engine, body.query, types=body.types, time_range=body.time_range))


@router.post("/collect", summary="A collection of one type, by trust")
async def collect(body: shapes.Collect, service: Service) -> dict[str, Any]:
    """The reply is what `siftwell collect --format json` prints."""
    engine = service.catalog.engine_for(body.sources)
    async with service.calls.take():
        found = await collect_with(engine, body.query, type=body.type, results=body.results, time_range=body.time_range)
    return answered(found)


@router.post("/read", summary="The main text of a page or document, one section of it, or its outline")
async def read(body: shapes.Read, service: Service) -> shapes.Page:
    locator = Locator(body.offset, body.anchor, body.page, body.line, body.section)
    async with service.calls.take():
        with named_failures(body.url):
            reading = await read_part(served_opener(service.catalog), body.url.strip(), locator)
    part: dict[str, Any] = {"text": "", "outline": reading.outline} if body.outline else {"text": reading.text}
    place = None if reading.is_whole else reading.extent
    return shapes.Page.model_validate(reading.document).model_copy(update=part | {"place": place})


@router.post("/check", summary="Whether a claim is supported")
async def check(body: shapes.Claim, service: Service) -> Check:
    """With neither `evidence` nor `against`, the claim is checked against what a search finds."""
    async with service.calls.take():
        return await check_served(service.catalog, body.claim, body.evidence, body.against, body.sources)


@router.post("/fuse", summary="Reciprocal rank fusion of ranked lists")
async def fuse(body: shapes.Rankings, service: Service) -> shapes.Fusion:
    lists = body.lists if isinstance(body.lists, dict) else {str(at): ids for at, ids in enumerate(body.lists)}
    if not 0 < len(lists) <= _MOST_LISTS or sum(map(len, lists.values())) > _MOST_IDS:
        raise InputError(f"Give 1 to {_MOST_LISTS} lists of {_MOST_IDS:,} ids in all. `siftwell fuse` takes more.")
    async with service.calls.take():
        return await asyncio.to_thread(_fused, lists, body)


def _fused(lists: dict[str, list[str]], body: shapes.Rankings) -> shapes.Fusion:
    fused = fuse_lists(lists, body.k, depth=body.depth, weights=body.weights, families=body.families, exact=body.exact)
    results = [
        shapes.FusedItem(id=id, score=float(score), exact=str(score) if body.exact else None, ranks=fused.ranks(id))
        for id, score in fused.scores.items()
    ]
    weights = {name: float(weight) for name, weight in fused.weights.items()}
    return shapes.Fusion(order=fused.order, results=results, k=body.k, depth=body.depth, weights=weights)
