"""The pages that the web app shows: saved with a run or held by a collection, as text or as the PDF prints them."""

import asyncio
import hashlib
from collections.abc import Sequence
from dataclasses import asdict
from typing import Literal

from fastapi import APIRouter
from pydantic import Field
from starlette.concurrency import run_in_threadpool

from siftwell.api.serving.files import ServedFiles
from siftwell.api.serving.service import RunService
from siftwell.errors import ReadError
from siftwell.extraction.private_keys import KEY_NOTE
from siftwell.records.documents import Document
from siftwell.records.report import Citation
from siftwell.report.links import is_file
from siftwell.saved.anchoring import start_of
from siftwell.store.cache import raw_bytes
from siftwell.store.runs import UnknownRun
from siftwell.web.collections import served_collection
from siftwell.web.highlights import highlighted
from siftwell.web.pdf_pages import Quote, render_page
from siftwell.web.replies import SafeJson
from siftwell.web.shapes import Body, Service

Holder = Literal["runs", "collections"]

router = APIRouter(prefix="/app", include_in_schema=False)


class PageRequest(Body):
    doc_id: str
    citations: list[Citation] = Field([], max_length=2000)
    offset: int | None = None
    whole: bool = False
    number: int = 1  # of a PDF's page


@router.post("/{holder}/{name}/page")
async def text_view(holder: Holder, name: str, wanted: PageRequest, service: Service) -> SafeJson:
    document = await _document(service, holder, name, wanted.doc_id)
    page = await run_in_threadpool(highlighted, document, wanted.citations, wanted.whole, wanted.offset)
    focus = document.blocks[page.focus or 0] if document.blocks else None
    is_pdf = focus and focus.page and (document.url.lower().endswith(".pdf") or not is_file(document.url))
    pdf_page = focus.page if focus and is_pdf else None
    return SafeJson(asdict(page) | {"notes": document.notes, "page_labels": document.page_labels, "pdf_page": pdf_page})


@router.post("/{holder}/{name}/pdf")
async def pdf_view(holder: Holder, name: str, wanted: PageRequest, service: Service) -> SafeJson:
    document = await _document(service, holder, name, wanted.doc_id)
    if KEY_NOTE in document.notes:
        raise ReadError("the file holds a private key")
    quotes = _quotes_on(wanted.number, document, wanted.citations)
    is_scan = any(block.ocr for block in document.blocks if block.page == wanted.number)
    async with service.calls.take():
        data = await asyncio.to_thread(_bytes_of, service, document)
        page = await run_in_threadpool(service.workers.run, render_page, data, wanted.number, [*quotes], is_scan)
    unmarked = [quote.text for quote, boxes in zip(quotes, page.boxes, strict=True) if quotes[quote] and not boxes]
    notes = [f"This could not be marked on the printed page: “{text[:300]}”" for text in unmarked[:3]]
    label = "".join(document.page_labels[wanted.number - 1 : wanted.number])
    return SafeJson(asdict(page) | {"notes": notes, "label": label if label != str(wanted.number) else ""})


async def _document(service: RunService, holder: Holder, name: str, doc_id: str) -> Document:
    if holder == "collections":
        return await service.engine.libraries.collection(served_collection(service, name).name).document(doc_id)
    if document := (await run_in_threadpool(service.runs.documents, name, [doc_id])).get(doc_id):
        return document
    raise UnknownRun("This page is not saved with the run, which does not cite it: it was deleted, or never exported.")


def _bytes_of(service: RunService, document: Document) -> bytes:
    kept = raw_bytes(service.engine.store, document.raw_digest or "")
    data = kept or ServedFiles(service.catalog.whole_engine()).read(document.url)
    if document.raw_digest not in (None, hashlib.sha256(data).hexdigest()):
        raise ReadError("the file has changed since it was read")
    return data


def _quotes_on(number: int, document: Document, citations: Sequence[Citation]) -> dict[Quote, bool]:
    """Each with whether it must be there. The last block of the page before may run on to this one."""
    own = [block for block in document.blocks if block.page == number]
    earlier = [block for block in document.blocks if block.page == number - 1][-1:]
    quotes = {}
    for citation in citations:
        start = start_of(citation, document)
        end = start + len(citation.quote)
        if start >= 0 and own and start < own[-1].end and end > own[0].start:
            quotes[Quote(citation.quote, document.text.count(citation.quote, own[0].start, start))] = True
        elif start >= 0 and earlier and start < earlier[0].end == end:
            quotes[Quote(citation.quote, is_rest=True)] = False
    return quotes
