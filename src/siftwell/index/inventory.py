"""The documents of a library: which are searched, and why the others are not."""

from dataclasses import dataclass, replace
from typing import Literal

from siftwell.index.corpus import is_corpus
from siftwell.index.files import BY_CHOICE, size_in
from siftwell.index.folder import FolderLibrary
from siftwell.index.snapshot import Snapshot
from siftwell.index.updating import LEFT_OUT
from siftwell.text.safe import printable


@dataclass(frozen=True)
class ListedDocument:
    """A file or a page. A corpus is listed once, whatever the number of its records."""

    doc_id: str
    place: str  # the folder, file or site that holds it
    path: str  # within that place
    state: Literal["indexed", "skipped", "waiting", "removed"]
    cause: str = ""  # why it was skipped, or what was lost of it
    title: str = ""
    size: int | None = None  # in bytes
    passages: int = 0


def inventory(library: FolderLibrary) -> tuple[list[ListedDocument], int]:
    """Its documents by path, and the number of passages that are embedded. Takes no lock, and indexes nothing."""
    listing, (snapshot, vectors) = library.listing(), library.state or (None, None)
    files = snapshot.contents.files if snapshot else {}
    titles, passages = _titles_and_passages(snapshot) if snapshot else ({}, {})

    skipped = {path: reason for path, reason in listing.skipped.items() if reason not in BY_CHOICE}

    def listed(path: str) -> ListedDocument:
        document = ListedDocument(library.doc_id(path), library.name, printable(path), "skipped")
        if path in listing.unreadable:
            return replace(document, cause=listing.unreadable[path])
        if path not in listing.stamps:
            return replace(document, cause=skipped[path]) if path in skipped else replace(document, state="waiting")
        document = replace(document, size=size_in(listing.stamps[path]))
        if path not in files or files[path].stamp != listing.stamps[path]:
            return replace(document, state="waiting")
        cause = "; ".join(problem.removeprefix(LEFT_OUT) for problem in files[path].problems)
        document = replace(document, cause=cause, title=titles.get(path, ""))
        return replace(document, state="indexed", passages=passages[path]) if path in passages else document

    paths = sorted({*listing.stamps, *listing.unreadable, *listing.waiting, *skipped})
    embedded = len(snapshot.contents) - len(vectors.missing) if snapshot and vectors else 0
    return list(map(listed, paths)), embedded


def _titles_and_passages(snapshot: Snapshot) -> tuple[dict[str, str], dict[str, int]]:
    openings, passages, place = {}, dict[str, int](), 0
    for part in snapshot.contents.parts:
        if not is_corpus(part.path):
            openings[place] = part.path
        passages[part.path] = passages.get(part.path, 0) + len(part.numbers)
        place += len(part.numbers)
    stored = snapshot.stored(openings)
    return {openings[at]: snapshot.entry(at, fields).passage.title for at, fields in stored.items()}, passages
