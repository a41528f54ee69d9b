"""The passages that a model is shown, under the ids by which it cites them."""

import os.path
from bisect import bisect_right
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urljoin, urlsplit

from siftwell.extraction.passages import split_passages
from siftwell.records.documents import Document, Passage
from siftwell.report.links import is_web

if TYPE_CHECKING:
    from siftwell.tabular.database import QueryResult

_MOST_LINKS = 12
_LONGEST_LABEL = 120


@dataclass(frozen=True)
class Target:
    """Where a link leads."""

    doc_id: str
    anchor: str = ""


class PassageBook:
    """One for a run, so that an id means the same in every call."""

    def __init__(self) -> None:
        self.passages: dict[str, Passage] = {}  # by id
        self.seen: dict[Passage, None] = {}  # those that a model was shown, in order
        self.queries: dict[Passage, QueryResult] = {}  # a query's result is cited as a passage is
        self.calculations: list[str] = []  # that the calculator has done
        self.documents_in_all = 0  # that the libraries hold, once that is known
        self.links: dict[str, Target] = {}
        self.documents: dict[str, Document] = {}  # of the passages, once the drafts are checked
        self._ids: dict[tuple[str, str, int], str] = {}
        self._link_ids: dict[Target, str] = {}
        self._split: dict[str, tuple[Document, list[Passage]]] = {}

    def id_of(self, passage: Passage) -> str:
        id = self._ids.setdefault((passage.doc_id, passage.text, passage.start), f"P{len(self._ids) + 1}")
        self.passages.setdefault(id, passage)
        return id

    def cite_query(self, result: "QueryResult", text: str) -> str:
        """The id of a result that took in rows, as it reads in `text`."""
        passage = Passage(result.taken[0].table.doc_id, "A query and its result", f"{result.query}\n{text}")
        self.queries[passage], self.seen[passage] = result, None
        return self.id_of(passage)

    def all_of(self, document: Document) -> list[Passage]:
        if document.doc_id not in self._split or self._split[document.doc_id][0] is not document:
            self._split[document.doc_id] = document, split_passages(document)
        return self._split[document.doc_id][1]

    def section_of(self, passage: Passage, document: Document) -> list[Passage]:
        """The passages around it that stand under the same heading."""
        every = self.all_of(document)
        first = last = max(0, bisect_right(every, passage.start, key=lambda other: other.start) - 1)
        while first > 0 and every[first - 1].headings == passage.headings:
            first -= 1
        while last + 1 < len(every) and every[last + 1].headings == passage.headings:
            last += 1
        return every[first : last + 1] or [passage]

    def record(self, passage: Passage, document: Document | None = None) -> dict[str, Any]:
        document = document or self.documents.get(passage.doc_id)
        names = (*passage.names, passage.title, *passage.headings)
        fields = {
            "id": self.id_of(passage),
            "from": " > ".join(name[:_LONGEST_LABEL] for name in names if name),
            "site": urlsplit(document.url).hostname if document and is_web(document.url) else None,
            "date": str((document and document.date) or ""),
            "retracted": document and document.work and document.work.retracted,
            "table": passage.table_head,
            "text": passage.text,
        }
        return {name: value for name, value in fields.items() if value}

    def links_in(self, document: Document, start: int, end: int) -> dict[str, str]:
        """The words of each, by an id with which it can be followed."""
        found: dict[str, str] = {}
        for link in document.links:
            if start <= link.start < end and len(found) < _MOST_LINKS and (target := _target(link.target, document)):
                id = self._link_ids.setdefault(target, f"L{len(self._link_ids) + 1}")
                self.links[id], found[id] = target, document.text[link.start : link.end][:_LONGEST_LABEL]
        return found


def _target(written: str, document: Document) -> Target | None:
    path, _, anchor = written.partition("#")
    try:
        if not path:
            return Target(document.doc_id, unquote(anchor))
        if is_web(path) or is_web(document.url):
            url = urljoin(document.url, path)
            return Target(url, unquote(anchor)) if is_web(url) else None
        if urlsplit(path).scheme:
            return None
    except ValueError:
        return None
    return Target(os.path.normpath(Path(document.doc_id).parent / unquote(path)), unquote(anchor))
