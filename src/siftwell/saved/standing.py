"""What still stands of an earlier run, when a new one starts from it."""

import asyncio
import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from siftwell.errors import ReadError
from siftwell.records.documents import Document
from siftwell.records.events import Finished, RoundFinished
from siftwell.records.places import collection_of, file_path
from siftwell.records.report import JudgedSource, Report, Statement
from siftwell.records.request import Earlier
from siftwell.records.results import own_id
from siftwell.report.links import is_file
from siftwell.sources.base import Library, Source, document_around

_WORTH = {"not_found": 0, "partial": 1, "answered": 2}
_KEPT = "Trying again found less, so the earlier answer is kept."


async def still_standing(run: Earlier, sources: Sequence[Source]) -> Earlier:
    """The run with the user's documents as they are today, and without what it quoted of those that are gone.

    An imported run's pages are the sender's copies, which no library here can speak for.
    """
    libraries = [source for source in sources if isinstance(source, Library)]
    documents, report = dict(run.documents), run.report
    today: dict[int, str] = {}  # by source_id
    for source in report.sources:
        is_searched = any(library.name in source.found_by for library in libraries)
        if is_searched or (not run.imported and _is_the_users(source)):
            saved = documents.pop(source.doc_id, None)
            current = await _in_a_library(source, libraries, saved) if libraries else await _if_unchanged(source, saved)
            today[source.source_id] = current.text if current else ""
            if saved and current:
                documents[source.doc_id] = current
        elif any(asked.name in source.found_by and getattr(asked, "is_internal", False) for asked in sources):
            documents.pop(source.doc_id, None)  # a wiki's search finds it again, unless it is gone

    def standing(statements: Sequence[Statement]) -> tuple[Statement, ...]:
        return tuple(
            statement
            for statement in statements
            if all(cited.quote in today.get(cited.source_id, cited.quote) for cited in statement.citations)
        )

    sections = tuple(replace(section, statements=standing(section.statements)) for section in report.sections)
    return replace(run, report=replace(report, answer=standing(report.answer), sections=sections), documents=documents)


def after_trying_again(saved: Report, event: RoundFinished | Finished, is_stopped: bool) -> Report:
    """The report to keep. The saved one gives way only to a better one, or to a second try that went well."""
    new = event.report
    gain = _WORTH[new.status] - _WORTH[saved.status]
    if is_stopped:
        return new if gain > 0 else saved
    if isinstance(event, RoundFinished):  # a draft, which must not replace a finished answer
        is_draft = saved.stop_reason == "interrupted" or not saved.statements
        return new if gain > 0 or (gain == 0 and is_draft) else saved
    if gain >= 0 or not (new.problems or new.stop_reason in ("time_budget", "sources_failed")):
        return new
    return replace(saved, problems=new.problems, notes=tuple(dict.fromkeys((*saved.notes, _KEPT))))


def _is_the_users(source: JudgedSource) -> bool:
    return source.via == "file" or any(map(collection_of, source.found_by))


async def _in_a_library(source: JudgedSource, libraries: Sequence[Library], saved: Document | None) -> Document | None:
    spans = [(block.start, block.end) for block in saved.blocks] if saved and saved.has_blanks else None
    for library in libraries:
        with suppress(ReadError):
            document = await document_around(library, own_id(source.doc_id, [library.name]), spans)
            if document.url == source.url:
                return replace(document, doc_id=source.doc_id)
    return None


async def _if_unchanged(source: JudgedSource, saved: Document | None) -> Document | None:
    """For a question that goes on to the web alone. A collection may have let go of a file that is still there."""
    if saved is None or not is_file(source.url) or any(map(collection_of, source.found_by)):
        return None
    path = file_path(source.url)
    return saved if saved.raw_digest and await asyncio.to_thread(_digest_of, path) == saved.raw_digest else None


def _digest_of(path: Path) -> str | None:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return None
