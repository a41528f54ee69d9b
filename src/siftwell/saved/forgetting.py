"""When a file is deleted, the saved runs keep only what they cite of it."""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from siftwell.records.places import Place, collection_of, file_path, name_key
from siftwell.saved.abridging import abridged, cited_blocks
from siftwell.store.database import Store
from siftwell.store.runs import Runs, UnknownRun
from siftwell.store.snapshots import page_urls, runs_with
from siftwell.store.watches import Watches


def forget_deleted(store: Store, folders: Iterable[Path]) -> None:
    """Of the files that runs read in these folders, those that are no longer there. Blocks."""
    starts = {path.as_uri() + "/" for folder in folders for path in (folder.absolute(), folder.resolve())}
    with store.transaction() as db:
        urls = {url for start in starts for url in page_urls(db, start)}
    forget_documents(store, [url for url in urls if _is_deleted(file_path(url))])


def forget_taken_out(store: Store, collection: str, place: Place, *, alone: bool = False) -> None:
    """What lies in a place, or `alone` the document there. It still exists, so other runs keep their copies."""
    addresses = {place.as_uri(), place.resolve().as_uri()} if isinstance(place, Path) else {str(place)}
    with store.transaction() as db:
        found = [(start, url) for start in addresses for url in page_urls(db, start)]
    urls = [
        url
        for start, url in found
        if url.partition("#")[0] == start or (not alone and url.startswith(start.rstrip("/") + "/"))
    ]
    forget_documents(store, urls, collection)


def forget_documents(store: Store, urls: Collection[str], collection: str | None = None) -> None:
    """With a `collection`, only in the runs that searched it."""
    if not urls:
        return
    runs = Runs(store)
    with store.transaction() as db:
        holders = runs_with(db, urls)
    for run_id, doc_ids in holders.items():
        with store.transaction(), suppress(UnknownRun):  # deleted in the meantime
            setup = runs.setup(run_id) or {}
            searched = {name_key(found[0]) for found in map(collection_of, setup.get("within", ())) if found}
            if collection is None or name_key(collection) in searched:
                runs.rewrite(abridged(runs.earlier(run_id), doc_ids, cited_blocks, setup.get("aspects", ())))
    Watches(store).forget_surroundings(urls)
    store.checkpoint()


def _is_deleted(path: Path) -> bool:
    """Not if a link on the way to it leads nowhere, as when a disk is unplugged."""
    return not os.path.lexists(path) and next(filter(os.path.lexists, path.parents)).exists()
