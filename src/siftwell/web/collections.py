"""Collections: making them, filling them, and seeing what they hold."""

import asyncio
import re
import sys
from dataclasses import asdict, astuple
from itertools import count
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request
from starlette.requests import ClientDisconnect

from siftwell.api.collections import Inventory
from siftwell.api.serving.service import RunService
from siftwell.api.serving.uploads import IfExists
from siftwell.errors import InputError
from siftwell.index.inventory import ListedDocument
from siftwell.records.events import Progress
from siftwell.records.places import MAX_NAME_CHARACTERS, Place, is_site
from siftwell.records.results import Problem
from siftwell.store.collections import Collection, UnknownCollectionError
from siftwell.text.folding import without_accents
from siftwell.text.safe import one_line, printable
from siftwell.web import shapes
from siftwell.web.access import require_owner, require_unconfined
from siftwell.web.shapes import FILE, Service

_CHANGES = [Depends(require_unconfined)]

router = APIRouter(prefix="/collections", tags=["Collections"])


def served_collection(service: RunService, name: str) -> Collection:
    """A confined server does not tell what other collections there are."""
    if service.catalog.is_confined and not service.catalog.offers_collection(f"@{name.removeprefix('@')}"):
        raise UnknownCollectionError("This server has no such collection.")
    return service.collections.get(name)


@router.get("", summary="The collections that this server offers")
async def list_collections(service: Service) -> list[shapes.ListedCollection]:
    offered = service.catalog.collections()
    described = await asyncio.to_thread(service.collections.described)
    return [shapes.ListedCollection(**collection) for collection in described if f"@{collection['name']}" in offered]


@router.post("", status_code=201, summary="Make an empty collection", dependencies=_CHANGES)
async def create_collection(body: shapes.NewCollection, service: Service) -> shapes.Collection:
    name = _free_name(service, body.name) if body.adapt else body.name
    if not name.strip("@. "):  # no address could lead to it
        raise InputError("Give the collection a name.")
    return await get_collection(service.collections.create(name).name, service)


@router.get("/{name}", summary="A collection's documents, what was skipped, and how far its indexing is")
async def get_collection(
    name: str,
    service: Service,
    search: Annotated[str, Query(max_length=2000, description="Words of a document's name or title.")] = "",
    limit: Annotated[int, Query(ge=1, le=100_000, description="Documents at most, and as many skipped.")] = 100,
) -> shapes.Collection:
    collection = served_collection(service, name)
    # Noted first: if indexing ends while the documents are listed, the list is stale, and the client must ask again.
    was_indexing = collection.name in service.indexer.tasks or _is_untried(service, collection)
    held = await service.collections.documents(name)
    words, waiting = _folded(search).split(), sum(document.state == "waiting" for document in held.documents)
    listed = [_document(collection, document) for document in held.documents]
    matching = [
        document for document in listed if all(word in _folded(f"{document.name} {document.title}") for word in words)
    ]
    documents = [document for state in ("indexed", "waiting") for document in matching if document.state == state]
    has_new_files = any(document.state == "waiting" and not is_site(document.place) for document in held.documents)
    if (_is_untried(service, collection) or has_new_files) and collection.name not in service.indexer.tasks:
        service.indexer.update_soon(collection.name)  # someone is watching, and the next look may be a minute away
    return shapes.Collection(
        name=collection.name,
        source=f"@{collection.name}",
        members=[shapes.Member(place=printable(str(place)), kind=_kind(place)) for place in collection.places],
        indexed=sum(document.state == "indexed" for document in listed),
        skipped=sum(document.state == "skipped" for document in listed),
        waiting=waiting,
        indexing=_indexing(service, collection, held, was_indexing),
        matching=len(documents),
        documents=documents[:limit],
        left_out=[document for document in matching if document.state in ("skipped", "removed")][:limit],
        problems=[Problem(*map(service.without_uploads, astuple(problem))) for problem in held.problems],
    )


@router.delete("/{name}", status_code=204, summary="Delete a collection, with its uploads", dependencies=_CHANGES)
async def delete_collection(name: str, service: Service) -> None:
    await service.indexer.cancel(service.collections.get(name).name)
    await service.collections.remove(name)
    service.uploads.recount()


@router.put(
    "/{name}/files",
    summary="Upload a file",
    dependencies=_CHANGES,
    openapi_extra={"requestBody": {"content": {"application/octet-stream": FILE}}},
    max_body_size=sys.maxsize,  # it is never held in memory, and `upload_megabytes` is its limit
)
async def upload_file(
    name: str,
    path: Annotated[str, Query(description="Its name, after any folders.", examples=["notes/june.md"])],
    request: Request,
    service: Service,
    if_exists: Annotated[IfExists, Query(description="If another upload has this path.")] = "refuse",
) -> shapes.Upload:
    """The body is the file itself. It is indexed at once. With `keep_both`, the reply has the path that it got."""
    collection = service.collections.get(name)
    try:
        upload = await service.uploads.save(service.collections.uploads(name), path, request.stream(), if_exists)
    except ClientDisconnect:
        raise InputError("The upload broke off, and nothing of it was kept.") from None
    if upload.replaced:
        await service.collections.forget_upload(name, upload.path)
    service.indexer.update_soon(collection.name, upload.replaced)
    return shapes.Upload(**asdict(upload))


@router.post("/{name}/members", summary="Add a site, or a folder or file of the server's machine")
async def add_member(name: str, body: shapes.NewMember, request: Request, service: Service) -> shapes.Collection:
    """Only the server's owner may name a path, or a site on this machine or its network."""
    from siftwell.index.site.scope import Scope

    is_public = is_site(body.place) and not Scope(body.place).is_local
    await (require_unconfined(service) if is_public else require_owner(request, service))
    collection = service.collections.get(name)
    service.collections.add(name, [body.place if is_site(body.place) else _whole_path(body.place)])
    service.indexer.update_soon(collection.name)
    return await get_collection(name, service)


@router.delete("/{name}/members", status_code=204, summary="Take out a site, folder or file", dependencies=_CHANGES)
async def remove_member(name: str, place: str, service: Service) -> None:
    collection = service.collections.get(name)
    if not (held := [linked for linked in collection.places if printable(str(linked)) == place]):
        raise UnknownCollectionError(f"@{collection.name} has no such site, folder or file.")
    await service.indexer.cancel(collection.name)
    await service.collections.remove(name, held)
    service.indexer.update_soon(collection.name)


@router.delete("/{name}/documents", status_code=204, summary="Remove one document", dependencies=_CHANGES)
async def remove_document(name: str, doc_id: str, service: Service) -> None:
    """An upload is deleted. A linked file, or a site's page, is only left out."""
    await service.collections.remove_document(name, doc_id)
    service.uploads.recount()


@router.post("/{name}/documents", summary="Put back a document that was left out", dependencies=_CHANGES)
async def restore_document(name: str, doc_id: str, service: Service) -> shapes.Collection:
    service.collections.restore_document(name, doc_id)
    return await get_collection(name, service)


def _free_name(service: RunService, like: str) -> str:
    stem = one_line(re.sub(r"[/\\:,@]", " ", like))[: MAX_NAME_CHARACTERS - 6].strip(". ") or "Files"
    names = (f"{stem} {number}" if number > 1 else stem for number in count(1))
    return next(name for name in names if not service.catalog.offers_collection(f"@{name}"))


def _whole_path(text: str) -> Path:
    """File managers copy a path with quotation marks around it."""
    try:
        path = Path(text.strip().strip("\"'")).expanduser()
        if path.is_absolute() and "\0" not in text and len(bytes(path)) < 4000:
            path.exists()
            return path
    except (RuntimeError, OSError, UnicodeError):
        pass
    raise InputError("Give a whole path, such as ~/Documents/notes, or an address that begins with https://.")


def _kind(place: Place) -> shapes.MemberKind:
    return "site" if isinstance(place, str) else "file" if place.is_file() else "folder"


def _document(collection: Collection, document: ListedDocument) -> shapes.ListedDocument:
    uploaded = document.place == str(collection.uploads)
    is_alone = len(collection.places) < 2 or document.doc_id == document.place
    name = (
        document.doc_id
        if is_site(document.place)
        else document.path
        if uploaded or is_alone
        else f"{Path(document.place).name}/{document.path}"
    )
    return shapes.ListedDocument(
        doc_id=document.doc_id,
        source=f"@{collection.name}:{document.doc_id}",
        name=name,
        title=document.title or document.path,
        state=document.state,
        cause=document.cause,
        size=document.size,
        uploaded=uploaded,
    )


def _is_untried(service: RunService, collection: Collection) -> bool:
    return bool(collection.places) and not service.collections.was_updated(collection.name)


def _indexing(service: RunService, collection: Collection, held: Inventory, was_indexing: bool) -> Progress | None:
    failed = {problem.where for problem in held.problems}
    waiting = sum(document.state == "waiting" for document in held.documents)
    progress = service.indexer.progress_of({*map(str, (*collection.places, collection.uploads))} - failed)
    if progress and progress.task.startswith("Embedding") and not waiting:
        return Progress("Embedding, which makes answers better. You can ask already", held.embedded, held.passages)
    if progress:
        return service.named(progress)
    if waiting or was_indexing or collection.name in service.indexer.tasks:
        return Progress(f"Indexing {waiting:,} document{'s' * (waiting > 1)}" if waiting else "Indexing", 0, None)
    return None


def _folded(text: str) -> str:
    return without_accents(text).casefold()
