"""The results of `check` and `collections`: short, and the same as text and as data."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from siftwell.checking.claims import Check
from siftwell.index.inventory import ListedDocument
from siftwell.records.report import Verdict
from siftwell.records.results import Problem
from siftwell.report import wording
from siftwell.text.safe import one_line


class Quote(BaseModel):
    text: str
    url: str | None = None


class Ruling(BaseModel):
    verdict: Verdict
    support: float
    reasons: list[str]
    quotes: list[Quote]
    problems: list[str]

    @staticmethod
    def of(check: Check) -> "Ruling":
        pages = {quote: one_line(page.url) for page in reversed(check.sources) for quote in page.quotes}
        return Ruling(
            verdict=check.verdict,
            support=round(check.support, 2),
            reasons=[one_line(reason) for reason in check.reasons],
            quotes=[Quote(text=one_line(quote), url=pages.get(quote)) for quote in check.quotes],
            problems=problem_lines(check.problems),
        )

    def as_text(self) -> str:
        head = "; ".join([f"{self.verdict} (support {self.support})", *self.reasons])
        quotes = [f'"{quote.text}"{aside(quote.url)}' for quote in self.quotes]
        return joined([head, listed("Quotes", quotes), listed("Problems", self.problems)])


class ListedCollection(BaseModel):
    name: str  # what to pass in `sources`
    places: list[str]
    uploads: int


class CollectionDocument(BaseModel):
    read: str
    title: str | None = None
    state: str
    cause: str | None = None


class CollectionList(BaseModel):
    collections: list[ListedCollection]
    documents: list[CollectionDocument] | None = None
    next_offset: int | None = None
    problems: list[str] | None = None

    @staticmethod
    def of(described: Sequence[Mapping[str, Any]]) -> "CollectionList":
        return CollectionList(
            collections=[
                ListedCollection(
                    name=f"@{collection['name']}", places=collection["places"], uploads=collection["uploads"]
                )
                for collection in described
            ]
        )

    def with_documents(
        self, documents: Sequence[ListedDocument], problems: Sequence[Problem], shown: range
    ) -> "CollectionList":
        held = [
            CollectionDocument(
                read=document.doc_id,
                title=one_line(document.title) or None,
                state=document.state,
                cause=one_line(document.cause) or None,
            )
            for document in documents[shown.start : shown.stop]
        ]
        next_offset = shown.stop if shown.stop < len(documents) else None
        return CollectionList(
            collections=self.collections, documents=held, next_offset=next_offset, problems=problem_lines(problems)
        )

    def as_text(self) -> str:
        collections = [
            one_line(
                f"{collection.name}: "
                + ", ".join(
                    [*collection.places, *[f"uploaded files ({collection.uploads:,})"] * bool(collection.uploads)]
                )
            )
            for collection in self.collections
        ]
        documents = [
            document.read
            + (aside(document.title) if document.state == "indexed" else f" [{document.state}]{aside(document.cause)}")
            for document in self.documents or ()
        ]
        more = f"[Go on with offset={self.next_offset}.]" if self.next_offset else None
        parts = ["\n".join(collections) or "No collections.", listed("Documents", documents), more]
        return joined([*parts, listed("Problems", self.problems or [])])


def problem_lines(problems: Sequence[Problem]) -> list[str]:
    return [one_line(line) for line in wording.problem_lines(problems)]


def aside(text: str | None) -> str:
    return f" ({text})" if text else ""


def listed(heading: str, lines: list[str]) -> str:
    return "\n- ".join([f"## {heading}", *lines]) if lines else ""


def joined(parts: Iterable[str | None]) -> str:
    return "\n\n".join(filter(None, parts))
