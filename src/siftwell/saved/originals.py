"""Reads cited pages and files as they are today. A file is opened only inside the folders that the user named."""

import asyncio
import datetime as dt
import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from siftwell.errors import SiftwellError
from siftwell.extraction.documents import from_text
from siftwell.index.corpus import is_corpus, read_corpus
from siftwell.reading.reader import Reader
from siftwell.records.documents import Document
from siftwell.records.places import file_path
from siftwell.records.report import JudgedSource
from siftwell.records.results import own_id
from siftwell.report.links import is_file, is_web
from siftwell.saved.anchoring import Original
from siftwell.saved.verifying import Unread
from siftwell.settings.index import IndexSettings
from siftwell.sources.base import Library

if TYPE_CHECKING:
    from siftwell.index.site.library import SiteLibrary

_REMOVED = re.compile(r"HTTP (404|410)\b|the page is gone")


class Originals:
    """The reader must pass over the cache and the archive, or it would only find the past again."""

    def __init__(
        self,
        settings: IndexSettings,
        reader: Reader,
        libraries: Sequence[Library],
        files: Mapping[str, Path | Unread] | None = None,
        sites: Sequence["SiteLibrary"] = (),
    ) -> None:
        """`files` says by URL where a cited file is. Any other is looked for in the settings' folders."""
        self._files = files or {}
        self._sites = sites
        self._roots = [path.expanduser() for path in settings.within if isinstance(path, Path)]
        self._megabytes = settings.max_file_megabytes
        self._reader = reader
        self._libraries = libraries
        self._corpora: dict[Path, asyncio.Task[dict[str, Document]]] = {}
        self._wanted: set[str] = set()

    async def read(self, sources: Iterable[JudgedSource]) -> dict[str, Original | Unread]:
        """By `url`."""
        distinct = {source.url: replace(source, doc_id=own_id(source.doc_id, source.found_by)) for source in sources}
        self._wanted, self._corpora = {source.doc_id for source in distinct.values()}, {}
        return dict(zip(distinct, await asyncio.gather(*map(self._outcome, distinct.values())), strict=True))

    async def _outcome(self, source: JudgedSource) -> Original | Unread:
        try:
            for library in self._libraries:
                if library.name in source.found_by:
                    await library.prepare()
                    return Original(await library.document(source.doc_id))
            if site := next((site for site in self._sites if site.holds(source.url)), None):
                data, url, content_type = await site.fetch_again(source.url)
                page = await self._reader.extract(data, url, content_type)
                return Original(replace(page, raw_digest=hashlib.sha256(data).hexdigest()))
            if isinstance(refusal := (self._files or {}).get(source.url), Unread):
                return refusal
            if source.via != "file" and is_web(source.url):
                return Original(await self._reader.read(source.url))
            if is_file(source.url) and (self._roots or source.url in self._files):
                return await self._from_file(source)
            return Unread("it was not opened: name its folder with --in, or its index with --source")
        except SiftwellError as error:
            return Unread(str(error), gone=bool(_REMOVED.match(str(error))))
        except (OSError, ValueError) as error:
            return Unread(str(getattr(error, "strerror", error)))

    async def _from_file(self, source: JudgedSource) -> Original | Unread:
        path = self._files.get(source.url) or self._located(source.url)
        if isinstance(path, Unread):
            return path
        if not is_corpus(path.name):
            document, status = await self._reader.read_file(path, self._megabytes), await asyncio.to_thread(path.stat)
            written_at = dt.datetime.fromtimestamp(max(status.st_mtime, status.st_ctime), dt.UTC)
            return Original(document, written_at)
        if path not in self._corpora:  # one pass serves all of its records
            self._corpora[path] = asyncio.create_task(asyncio.to_thread(self._records, path))
        record = (await self._corpora[path]).get(source.doc_id)
        return Original(record) if record else Unread("it is no longer in the corpus", gone=True)

    def _located(self, url: str) -> Path | Unread:
        path = file_path(url)
        if ".." in path.parts:
            return Unread("its path leads out of the folder")
        for root in self._roots:
            place = root.resolve() if root.is_dir() else root.parent.resolve() / root.name
            if path.is_relative_to(place):
                if not root.exists() or (root.is_dir() and not any(root.iterdir())):  # as when a disk is not mounted
                    return Unread(f"{root} is missing or empty")
                return path if path.is_file() else Unread("the file no longer exists", gone=True)
        # The folder has moved, or is another person's copy: the longest end of the path that is found there decides.
        parts = PurePosixPath(unquote(urlsplit(url).path)).parts[1:]
        for start in range(len(parts)):
            for root in self._roots:
                candidate = root.joinpath(*parts[start:]) if root.is_dir() else root
                if candidate.name == path.name and candidate.is_relative_to(root) and candidate.is_file():
                    return candidate
        return Unread(f"it is not in {' or '.join(map(str, self._roots))}; name its folder with --in")

    def _records(self, path: Path) -> dict[str, Document]:
        # An index calls a record without an id PATH:LINE, and one whose id another file has PATH#ID.
        names: dict[str, list[str]] = {}
        for doc_id in self._wanted:
            _, is_qualified, rest = doc_id.partition(path.name)
            own = doc_id if not is_qualified else rest[1:] if rest.startswith("#") else path.name + rest
            names.setdefault(own, []).append(doc_id)
        found: dict[str, Document] = {}
        for record in read_corpus(path, self._megabytes * 10**6, lambda line, cause: None):
            for doc_id in names.pop(record.doc_id or f"{path.name}:{record.line}", ()):
                found[doc_id] = from_text(record.text, doc_id=doc_id, url="", title=record.title)
        return found
