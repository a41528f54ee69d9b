"""Going through the documents of an embedded index."""

import asyncio
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from contextlib import suppress
from weakref import WeakKeyDictionary

import numpy as np

from siftwell.errors import ReadError, SiftwellError
from siftwell.index.catalog import Contents
from siftwell.index.corpus import is_corpus
from siftwell.index.entries import unpack_text
from siftwell.index.snapshot import Snapshot
from siftwell.index.updating import Loaded
from siftwell.records.documents import Document
from siftwell.sources.base import DocumentEntry
from siftwell.text.files import decode

_COUNTED_UP_TO = 1000  # documents; of more, so many passages are measured
_PASSAGES_AT_A_TIME = 4000
_CHARACTERS_KEPT = 200_000_000


class _Memo:
    """What has been unpacked of one state of an index. A document is known by its first passage's place."""

    def __init__(self, contents: Contents) -> None:
        starts = np.flatnonzero(contents.rows["name"])
        self.stops: dict[int, int] = dict(zip(starts.tolist(), [*starts[1:].tolist(), len(contents)], strict=False))
        self.starts = sorted(self.stops, key=lambda place: contents.part_at(place).path)
        self.entries: dict[int, DocumentEntry] = {}
        self.texts: dict[int, tuple[str, str]] = {}  # with its id
        self.characters = 0


_memos: WeakKeyDictionary[Contents, _Memo] = WeakKeyDictionary()


class IndexShelf:
    """Its documents are in the order of their paths."""

    def __init__(
        self,
        place: str,
        root: str,
        snapshot: Snapshot,
        read: Callable[[str], Awaitable[Document]],
        load: Callable[[str], Loaded],
    ) -> None:
        self.place, self.root = place, root
        self._load = load
        self._snapshot = snapshot
        self._contents = snapshot.contents
        self._read = read

    async def size(self) -> tuple[int, int]:
        documents, passages = self._contents.documents, len(self._contents)
        if documents <= _COUNTED_UP_TO:
            return documents, sum(entry.characters for entry in await self.entries())
        places = range(0, passages, passages // _COUNTED_UP_TO)
        sample = await asyncio.to_thread(self._snapshot.stored, places)
        characters = sum(len(self._snapshot.entry(*pair).passage.text) for pair in sample.items())
        return documents, characters * passages // len(places)

    async def entries(self, start: int = 0, stop: int | None = None) -> list[DocumentEntry]:
        return await asyncio.to_thread(lambda: self._entries(self._memo.starts[start:stop]))

    async def sample(self, count: int) -> list[DocumentEntry]:
        step = self._contents.documents // max(1, count) or 1
        return await asyncio.to_thread(lambda: self._entries(self._memo.starts[::step][:count]))

    async def paths(self) -> list[str]:
        paths = {part.path for part in self._contents.parts}
        return [self._id_of_file(path) for path in sorted(paths) if not is_corpus(path)]

    async def holds(self, doc_id: str) -> bool:
        with suppress(ReadError):
            return (await self._read(doc_id)).doc_id == doc_id
        return False

    async def document(self, doc_id: str) -> Document:
        return await self._read(doc_id)

    async def lines(self, doc_id: str) -> list[str]:
        path = doc_id if doc_id in self._contents.files else doc_id.removeprefix(self.root)
        with suppress(SiftwellError, OSError):
            if path in self._contents.files:
                return await asyncio.to_thread(lambda: re.split(r"\r\n?|\n", decode(self._load(path).data, path)))
        return []

    async def texts(self, doc_ids: Collection[str] | None = None) -> AsyncIterator[dict[str, str]]:
        memo = await asyncio.to_thread(lambda: self._memo)
        starts = memo.starts
        if doc_ids is not None:
            keys = [key for doc_id in doc_ids for key in self._snapshot.keys_of(doc_id)]
            starts = np.array(starts, np.int64)[np.isin(self._contents.rows["document"][starts], keys)].tolist()
        batch, passages = [], 0
        for start in starts:
            batch.append(start)
            passages += memo.stops[start] - start
            if passages >= _PASSAGES_AT_A_TIME or start == starts[-1]:
                texts = await asyncio.to_thread(self._texts, batch)
                yield {doc_id: text for doc_id, text in texts if doc_ids is None or doc_id in doc_ids}
                batch, passages = [], 0

    @property
    def _memo(self) -> _Memo:
        return _memos.get(self._contents) or _memos.setdefault(self._contents, _Memo(self._contents))

    def _id_of_file(self, path: str) -> str:
        """As `Snapshot.shown`, without the time that pathlib takes."""
        return self.root + path if path.isprintable() and "://" not in path else self._snapshot.shown(path)

    def _entries(self, starts: Sequence[int]) -> list[DocumentEntry]:
        """A document's last passage tells all that is listed."""
        memo = self._memo
        lasts = {memo.stops[start] - 1: start for start in starts if start not in memo.entries}
        for place, stored in self._snapshot.stored(lasts).items():
            entry = self._snapshot.entry(place, stored)
            last = entry.passage
            memo.entries[lasts[place]] = DocumentEntry(last.doc_id, last.title, entry.date, last.start + len(last.text))
        return [memo.entries[start] for start in starts]

    def _texts(self, starts: Sequence[int]) -> list[tuple[str, str]]:
        memo = self._memo
        wanted = {start: range(start, memo.stops[start]) for start in starts if start not in memo.texts}
        stored = self._snapshot.stored(place for places in wanted.values() for place in places)
        unpacked = {}
        for start, places in wanted.items():
            path, last = self._contents.part_at(start).path, stored[places[-1]]
            text = unpack_text((stored[place].passage for place in places), last.rest or b"")
            unpacked[start] = last.doc_id.decode() if is_corpus(path) else self._id_of_file(path), text
            memo.characters += len(text)
        if memo.characters <= _CHARACTERS_KEPT:
            memo.texts |= unpacked
        return [unpacked.get(start) or memo.texts[start] for start in starts]
