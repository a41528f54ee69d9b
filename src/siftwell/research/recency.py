"""Which of several sources is the current one."""

import datetime as dt
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from siftwell.extraction.sections import section_at, sections_of
from siftwell.ranking import labels
from siftwell.records.documents import Document, Passage
from siftwell.research import lexicon
from siftwell.research.evidence import Evidence, Need, Unit
from siftwell.research.names import mentions
from siftwell.research.state import RunState
from siftwell.research.terms import bag
from siftwell.text.negation import negations_in

YEAR = re.compile(r"(?:19|20)\d\d")

_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_VERSION = re.compile(r"(?<![\d.])\d+(?:\.\d+)+(?!\.?\d|\. )")
_RETIRED = re.compile(
    r"status: (?!not )[^\n]*\b(?:superseded|deprecated|obsolete|replaced|withdrawn|outdated|archived|rejected)"
    r"|(?:superseded|replaced).by: \S",
    re.IGNORECASE,
)
_SUPERSEDES = re.compile(r"([^.\n]{0,120})\b(?:supersedes|obsoletes)\b:? ([^\n]{1,200}?)(?:\. |$)", re.I | re.M)
_SUPPOSED = re.compile(r"\b(?:if|unless|whether|once|when|until|will|would)\b", re.IGNORECASE)
_RELEASES = re.compile(r"version|release|change", re.IGNORECASE)
_HEAD = 1500  # characters; a document says at its top what it replaces


def date_of(document: Document) -> dt.date | None:
    return labels.date_of(document.date, document.title, document.names)


def is_asked_for(document: Document, question: str) -> bool:
    """Whether the question names this very edition, by its year or by a number in its title."""
    date = date_of(document)
    own = {*re.findall(r"\d{2,}", " ".join((document.title, *document.names[-1:]))), str(date and date.year)}
    return not own.isdisjoint(re.findall(r"\d+", question))


def superseded(doc_ids: Iterable[str], state: RunState) -> set[str]:
    """Those that say so of themselves, or of which another says so, unless the question names them."""
    claims = [(page.document, said) for page in state.pages.values() for said in _superseded_by(page.document)]
    documents = (state.pages[doc_id].document for doc_id in doc_ids)
    return {
        document.doc_id
        for document in documents
        if _is_retired(document)
        or any(
            other is not document and other.private >= document.private and mentions(said, document.title)
            for other, said in claims  # a web page has no say over the user's files
        )
        if not is_asked_for(document, state.question)
    }


def newest_entry(lead: Evidence, need: Need, state: RunState) -> Evidence | None:
    """Where the question asks for the latest of a log of dated or numbered entries, the heading of that one."""
    title, said = (bag(text, need.language) for text in (lead.passage.title, lead.passage.text))
    further = [term for term in need.terms if not term.is_in(title)]
    if not lexicon.NEWEST.search(state.analysis.text) or len(further) > 1 or any(term.is_in(said) for term in further):
        return None
    document = state.pages[lead.passage.doc_id].document
    sections = sections_of(document)
    own = sections[section_at(sections, lead.unit.start)]
    for depth, heading in enumerate(own.above):
        siblings = (
            part.above[-1] for part in sections if part.above[:-1] == own.above[:depth] and part.has_own_heading
        )
        keys = {block: key for block in siblings for key in _order(document.text[block.start : block.end])}
        is_a_log = any(day for day, _ in keys.values()) or _RELEASES.search(f"{state.question} {document.title}")
        if heading in keys and len(keys) > 1 and is_a_log:  # other numbered headings are only chapters
            newest = max(keys, key=keys.__getitem__)
            text = document.text[newest.start : newest.end]
            end = sections[section_at(sections, newest.start)].end
            entry = Passage(document.doc_id, document.title, document.text[newest.start : end], newest.start)
            return replace(lead, passage=entry, unit=Unit("heading", newest.start, newest.end, text, text))
    return None


def _order(heading: str) -> Iterator[tuple[str, tuple[int, ...]]]:
    day, version = _DAY.search(heading), _VERSION.search(heading)
    if day or version:
        yield day[0] if day else "", tuple(map(int, version[0].split("."))) if version else ()


def _is_retired(document: Document) -> bool:
    properties = (block for block in document.blocks[:30] if block.kind in ("field", "paragraph", "item"))
    return any(_RETIRED.match(document.text, block.start, min(block.end, _HEAD)) for block in properties)


def _superseded_by(document: Document) -> Iterator[str]:
    """What it says, outright, that it supersedes."""
    head = document.text[:_HEAD]
    for subject, said in _SUPERSEDES.findall(head) if re.search("(?i)supersedes|obsoletes", head) else ():
        if not negations_in(f"{subject} {said}", "en") and not _SUPPOSED.search(subject):
            yield said
