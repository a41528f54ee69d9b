"""Carrying an earlier run into this one."""

import re

from siftwell.records.request import Earlier, Request
from siftwell.records.results import Hit, Result, Trust
from siftwell.research.notebook import Page
from siftwell.text.language import language_of
from siftwell.text.words import terms

_POINTS_BACK = re.compile(
    r"^(?:and|what about|how about)\b|\bthat\W*$|它|那|그"
    r"|\b(?:it|its|they|them|their|he|she|his|her|this|these|those)\b",
    re.IGNORECASE,
)
_UNKNOWN_TRUST = Trust(source_count=0.4, authority=0.5, recency=0.5, consistency=0.5, completeness=0.5)
_PUBLIC = ("http", "browser", "archive", "snippet")


def standalone_question(request: Request) -> str:
    """A follow-up such as "and how do I change it?" gets the earlier question's subject."""
    question = request.question
    if request.follows is None:
        return question
    language = language_of(question)
    own_terms = set(terms(question, language))
    if len(own_terms) > 2 and not _POINTS_BACK.search(question):
        return question
    earlier = request.follows.report
    subject = [term for term in earlier.strategy.parsed.concepts[:3] if not own_terms >= set(terms(term, language))]
    return f"{' '.join(subject) or earlier.question}: {question}"


def followed_run(request: Request) -> str | None:
    if request.resumes:
        return request.resumes.report.follows
    return request.follows.report.run_id if request.follows else None


def pages_of(earlier: Earlier, same_run: bool) -> list[Page]:
    """Every page of a resumed run; of one that is followed, those that were of use."""
    pages = []
    for source in earlier.report.sources:
        document = earlier.documents.get(source.doc_id)
        if document and (same_run or source.cited or source.covers):
            hits = tuple(Hit(name, source.url, source.title) for name in source.found_by)
            result = Result(source.url, source.title, "", hits, 0.0, source.trust or _UNKNOWN_TRUST, source.date)
            pages.append(Page(document, result, source.round if same_run else 0, private=document.via not in _PUBLIC))
    return pages
