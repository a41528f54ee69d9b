"""Brings a keyword index up to date with its files.

New passages are committed to tantivy before the catalog lists them, and old ones leave the catalog before they leave
tantivy. So a kill at any moment leaves at worst passages that nothing lists, which the next update sweeps away.
"""

import hashlib
import struct
import time
import zlib
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing
from pathlib import Path

import numpy as np

from siftwell.errors import ReadError
from siftwell.extraction.confidence import LOW_CONFIDENCE
from siftwell.extraction.documents import from_text
from siftwell.extraction.passages import split_passages
from siftwell.extraction.workers import Extractors
from siftwell.index.analysis import document_language, label_of, plain_name, prepared
from siftwell.index.catalog import ROW, Catalog, Contents, IndexedFile, Part
from siftwell.index.corpus import Record, is_corpus, read_corpus
from siftwell.index.entries import hashed, pack_passages, pack_rest
from siftwell.index.files import size_in
from siftwell.index.job import Advance
from siftwell.index.keywords import KeywordIndex
from siftwell.records.documents import Document
from siftwell.text.safe import printable

NO_MAIN_TEXT = "no main text"  # stands among a file's problems, but is only counted

_CHECKPOINT_SECONDS = 20.0
_LINES_A_PART = 512  # on average
_MOST_PART_BYTES = 8_000_000
_BAD_LINES_NAMED = 10
_PACK_ROW = struct.Struct("<3q").pack


class Update:
    """One update, made under the index's lock."""

    def __init__(
        self, root: Path, catalog: Catalog, before: Contents, keywords: KeywordIndex, most_bytes: int, advance: Advance
    ) -> None:
        self._root = root
        self._catalog = catalog
        self._most_bytes = most_bytes
        self._advance = advance
        self._before = before
        self._held = len(keywords.reader())
        self._writer = keywords.writer()
        self._next = self._before.next_number
        self._parts: dict[str, dict[str, Part]] = defaultdict(dict)  # by path and digest
        for part in self._before.parts:
            self._parts[part.path][part.digest] = part
        self._files: dict[str, IndexedFile | None] = {}
        self._added: list[Part] = []
        self._removed: list[Part] = []
        self._saved_at = time.monotonic()

    def run(self, changed: Mapping[str, str], gone: Iterable[str]) -> None:
        """Index the `changed` files, given with their stamps, and forget those that are `gone`."""
        with closing(self._writer):
            if self._held != len(self._before):
                for gap in _gaps(self._before):
                    self._writer.delete(gap)
            try:
                for path in gone:
                    self._finish(path, None, set())
                self._index_documents({path: stamp for path, stamp in changed.items() if not is_corpus(path)})
                for path in sorted(filter(is_corpus, changed)):
                    self._index_corpus(path, changed[path])
            finally:
                self._save()

    def _index_documents(self, stamps: Mapping[str, str]) -> None:
        if not stamps:
            return
        extractors = Extractors()
        with ThreadPoolExecutor(extractors.workers + 1) as threads, extractors:
            waiting = deque(sorted(stamps))
            running: deque[tuple[str, Future[tuple[str, Document | None]]]] = deque()
            try:
                while waiting or running:
                    while waiting and len(running) < 8 * extractors.workers:
                        path = waiting.popleft()
                        running.append((path, threads.submit(self._read, path, extractors)))
                    path, reading = running.popleft()
                    while not wait([reading], timeout=0.2).done:
                        self._advance(0)
                    self._index_document(path, stamps[path], reading)
                    self._advance(size_in(stamps[path]))
            finally:
                threads.shutdown(wait=False, cancel_futures=True)

    def _read(self, path: str, extractors: Extractors) -> tuple[str, Document | None]:
        """The file's digest, and its document unless the index has it already."""
        file = self._root / path
        if file.stat().st_size > self._most_bytes:
            raise ReadError(f"it is larger than {self._most_bytes // 10**6} MB; raise `max_file_megabytes` to index it")
        data = file.read_bytes()
        digest = hashlib.sha256(data).hexdigest()[:32]
        if digest in self._parts.get(path, ()):
            return digest, None
        return digest, extractors.extract(data, url=file.as_uri(), doc_id=printable(path))

    def _index_document(self, path: str, stamp: str, reading: Future[tuple[str, Document | None]]) -> None:
        try:
            digest, document = reading.result()
        except (ReadError, OSError) as error:
            self._finish(path, IndexedFile(stamp, (_cause(error),)), set())
            return
        if document and document.confidence >= LOW_CONFIDENCE:
            self._add_part(path, digest, [document])
        self._finish(path, IndexedFile(stamp, () if digest in self._parts[path] else (NO_MAIN_TEXT,)), {digest})

    def _index_corpus(self, path: str, stamp: str) -> None:
        problems: list[str] = []
        bad_lines = 0

        def on_bad_line(line: int, cause: str) -> None:
            nonlocal bad_lines
            bad_lines += 1
            if bad_lines <= _BAD_LINES_NAMED:
                problems.append(f"Line {line} {cause}")

        kept: set[str] = set()
        left = size_in(stamp)
        try:
            records = read_corpus(self._root / path, self._most_bytes, on_bad_line)
            for digest, size, part in _cut_into_parts(self._identified(path, records, on_bad_line)):
                if digest not in self._parts[path]:
                    documents = (from_text(r.text, doc_id=doc_id, url="", title=r.title) for doc_id, r in part)
                    self._add_part(path, digest, documents)
                kept.add(digest)
                self._advance(min(size, left))
                left -= min(size, left)
        except OSError as error:
            problems.append(_cause(error))
        if bad_lines > _BAD_LINES_NAMED:
            problems.append(f"{bad_lines - _BAD_LINES_NAMED:,} more lines could not be read")
        self._finish(path, IndexedFile(stamp, tuple(problems if kept or problems else ["The file is empty"])), kept)
        self._advance(left)

    def _identified(
        self, path: str, records: Iterable[Record], on_bad_line: Callable[[int, str], None]
    ) -> Iterator[tuple[str, Record]]:
        """Each record with an id that no other document of the index has."""
        others = [part.rows for other, parts in self._parts.items() if other != path for part in parts.values()]
        taken = set(np.frombuffer(b"".join(others), ROW)["document"].tolist())
        seen: set[str] = set()
        for record in records:
            doc_id = record.doc_id or f"{printable(path)}:{record.line}"
            if doc_id in seen:
                on_bad_line(record.line, f"repeats the id {doc_id[:80]!r}; give each line its own")
                continue
            seen.add(doc_id)
            yield (f"{printable(path)}#{doc_id}" if taken and hashed(doc_id) in taken else doc_id), record

    def _add_part(self, path: str, digest: str, documents: Iterable[Document]) -> None:
        first, rows = self._next, []
        languages: Counter[str] = Counter()
        for document in documents:
            passages = split_passages(document)
            language = document_language(document.text)
            languages[language] += len(passages)
            key, name = hashed(document.doc_id), hashed(plain_name(document.title))
            for passage, packed in zip(passages, pack_passages(document, passages), strict=True):
                label = prepared(label_of(passage), language)
                rest = pack_rest(document, passages) if passage is passages[-1] else None
                self._writer.add(self._next, document.doc_id, label, prepared(passage.text, language), packed, rest)
                self._next += 1
                rows.append(_PACK_ROW(hashed(passage.labelled_text), key, name))
                name = 0
        if rows:
            self._parts[path][digest] = part = Part(first, path, digest, languages, b"".join(rows))
            self._added.append(part)
        if time.monotonic() - self._saved_at > _CHECKPOINT_SECONDS:
            self._save()

    def _finish(self, path: str, file: IndexedFile | None, kept: set[str]) -> None:
        self._files[path] = file
        self._removed += [self._parts[path].pop(digest) for digest in self._parts[path].keys() - kept]

    def _save(self) -> None:
        self._writer.commit()
        self._catalog.change(self._files, self._added, self._removed, self._next)
        removed, self._files, self._added, self._removed = self._removed, {}, [], []
        if removed:
            for part in removed:
                self._writer.delete(part.numbers)
            self._writer.commit()
        self._saved_at = time.monotonic()


def _cut_into_parts(records: Iterable[tuple[str, Record]]) -> Iterator[tuple[str, int, list[tuple[str, Record]]]]:
    """Digests, sizes and records. A line's own content says if it ends a part, so an edit changes only its own part."""
    part: list[tuple[str, Record]] = []
    digest, size = hashlib.sha256(), 0
    for doc_id, record in records:
        part.append((doc_id, record))
        digest.update(doc_id.encode() + record.raw)
        size += len(record.raw)
        if zlib.crc32(record.raw) % _LINES_A_PART == 0 or size > _MOST_PART_BYTES:
            yield digest.hexdigest()[:32], size, part
            part, digest, size = [], hashlib.sha256(), 0
    if part:
        yield digest.hexdigest()[:32], size, part


def _gaps(contents: Contents) -> Iterator[range]:
    """The numbers that the catalog does not list."""
    end = 0
    for numbers in [*(part.numbers for part in contents.parts), range(2**62, 2**62)]:
        if numbers.start > end:
            yield range(end, numbers.start)
        end = numbers.stop


def _cause(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error)
