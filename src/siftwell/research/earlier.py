"""Carrying an earlier run into this one."""

from siftwell.records.request import MAX_HISTORY, Earlier, Request
from siftwell.records.results import Hit, Result, Trust
from siftwell.research.state import Page

UNKNOWN_TRUST = Trust(source_count=0.4, authority=0.5, recency=0.5, consistency=0.5, completeness=0.5)


def history_of(request: Request) -> tuple[str, ...]:
    """The user's earlier questions, oldest first."""
    if request.history:
        return request.history
    if request.resumes:
        return request.resumes.report.history
    return (*request.follows.report.history, request.follows.report.question)[-MAX_HISTORY:] if request.follows else ()


def followed_run(request: Request) -> str | None:
    if request.resumes:
        return request.resumes.report.follows
    return request.follows.report.run_id if request.follows else None


def pages_of(earlier: Earlier, same_run: bool) -> list[Page]:
    """Every page of a resumed run; of one that is followed, those that were of use. One that failed is tried again."""
    pages = []
    for source in earlier.report.sources:
        document = earlier.documents.get(source.doc_id)
        if document and document.via != "snippet" and (same_run or source.cited or source.covers):
            hits = tuple(Hit(name, source.url, source.title) for name in source.found_by)
            result = Result(source.url, source.title, "", hits, 0.0, source.trust or UNKNOWN_TRUST, source.date)
            pages.append(Page(document, result, source.round if same_run else 0))
    return pages
