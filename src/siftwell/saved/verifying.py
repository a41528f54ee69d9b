"""Does each quote stand in its page, and does each statement say what its quotes say?"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Any, Literal

from pydantic import TypeAdapter
from rapidfuzz import fuzz, process
from rapidfuzz.distance import Levenshtein

from siftwell.records.documents import EXTRACTION, Document
from siftwell.records.report import Citation, JudgedSource, Report, Statement
from siftwell.records.request import Earlier
from siftwell.report.links import address_of
from siftwell.report.wording import standing
from siftwell.saved.anchoring import Anchor, Original, blocks_of, folded, frames_today
from siftwell.store.runs import all_citations, all_statements
from siftwell.tabular.rerunning import discrepancies, has_only_cited_figures, is_the_result
from siftwell.text.sentences import sentences

FaultKind = Literal["altered", "changed", "gone", "unchecked"]
"""`altered` is a fault of the saved run. The others are about the original page as it is today."""

REWORDED = 65
"""How alike two sentences must be, of 100, to be shown as versions of one."""

REFRAMED = "the heading or lead-in above it has changed"

FIRST_HAND = ("file", "http", "browser")
"""The ways of reading that see the original itself."""

_JOINTS = (" … ", " ")
_TOKEN = re.compile(r"\d|[^\W\d]+|.", re.DOTALL)

Span = tuple[int, int]


@dataclass(frozen=True)
class Fault:
    kind: FaultKind
    where: str
    cause: str
    text: str  # the quote or statement
    now: str | None = None  # what the page says in its place
    removed: tuple[Span, ...] = field(init=False, default=())  # the characters of `text` that `now` lacks
    added: tuple[Span, ...] = field(init=False, default=())  # and those of `now` that are new

    def __post_init__(self) -> None:
        edits = list(_edits(self.text, self.now)) if self.now else []
        object.__setattr__(self, "removed", tuple(old for old, _ in edits if old[0] < old[1]))
        object.__setattr__(self, "added", tuple(new for _, new in edits if new[0] < new[1]))


@dataclass(frozen=True)
class Unread:
    """Why an original could not be had."""

    cause: str
    gone: bool = False  # it was removed, as opposed to out of reach


@dataclass(frozen=True)
class Verification:
    run_id: str
    live: bool
    quotes: int
    pages: int
    reworded: int  # statements that a language model wrote: only their quotes can be compared
    faults: tuple[Fault, ...]
    uploads: int = 0  # cited pages that were checked against siftwell's own copy, since their originals are elsewhere
    queries: int = 0  # that were run again
    queries_left: int = 0  # over tables that the run keeps only in part: only a live check runs them

    @property
    def ok(self) -> bool:
        return not self.faults

    def to_dict(self) -> dict[str, Any]:
        return {"ok": self.ok, **_VERIFICATION.dump_python(self, mode="json")}


_VERIFICATION = TypeAdapter(Verification)


def verify_saved(run: Earlier) -> Verification:
    report = run.report
    statements, citations = all_statements(report), all_citations(report)
    sources = {source.source_id: source for source in report.sources}
    reworded = {statement for statement in statements if statement.verdict and report.llm}
    faults = [fault for citation in citations if (fault := _fault_of_quote(citation, sources, run.documents))]
    for text, cited, cause in _misstatements(report, reworded):
        source = sources.get(cited[-1].source_id) if cited else None
        faults.append(Fault("altered", address_of(source, cited[-1]) if source else "the report", cause, text))
    queries = cited_queries(citations)
    pages = {at: run.documents.get(source.doc_id) for at, source in sources.items()}
    whole = {at: page for at, page in pages.items() if page and not page.abridged}
    runnable = [cited for cited in queries if all(citation.source_id in whole for citation in cited)]
    faults += query_faults(runnable, sources, whole, "altered")
    quotes = {(citation.source_id, citation.quote) for citation in citations}
    return Verification(
        run_id=run.report.run_id,
        live=False,
        quotes=len(quotes),
        pages=len({source_id for source_id, _ in quotes}),
        reworded=len(reworded),
        faults=tuple(dict.fromkeys(faults)),
        queries=len(runnable),
        queries_left=len(queries) - len(runnable),
    )


def cited_queries(citations: Iterable[Citation]) -> list[list[Citation]]:
    """The citations that rest on each query."""
    by_query: dict[str, list[Citation]] = {}
    for citation in citations:
        if citation.computed:
            by_query.setdefault(citation.computed.query, []).append(citation)
    return list(by_query.values())


def query_faults(
    queries: Sequence[Sequence[Citation]],
    sources: Mapping[int, JudgedSource],
    documents: Mapping[int, Document],
    kind: FaultKind,
) -> Iterator[Fault]:
    for cited, cause, now in discrepancies(queries, documents):
        assert cited.computed
        was = "; ".join(" | ".join(row) for row in cited.computed.result[:10]) or "no rows"
        yield Fault(kind, address_of(sources[cited.source_id]), f"{cause}: {cited.computed.query}", was, now)


def fault_today(
    citation: Citation, source: JudgedSource, anchor: Anchor, today: Original | Unread, saved: Document | None
) -> Fault | None:
    """None if the quote still stands in the original, within the same paragraph, item or row."""
    where = address_of(source, citation)
    holds_it = isinstance(today, Original) and folded(citation.quote) in folded(today.document.text)
    if source.via not in FIRST_HAND:
        # Those words were never seen on the live page, so their absence there shows nothing.
        origin = "an archived copy" if source.via == "archive" else "a search result"
        found = today.cause if isinstance(today, Unread) else "the page itself does not hold it"
        cause = f"the quote came from {origin}, and {found}"
        return None if holds_it else Fault("unchecked", where, cause, citation.quote)
    if isinstance(today, Unread):
        return Fault("gone" if today.gone else "unchecked", where, today.cause, citation.quote)
    is_older = saved is not None and saved.extraction < EXTRACTION
    doubt = ", or an earlier release read the page differently" if is_older else ""
    if frames := frames_today(anchor, today.document):
        if anchor.frame is None or anchor.frame in frames:
            return None
        was = " > ".join(part for part in anchor.frame if part not in frames[0]) or " > ".join(anchor.frame)
        now = " > ".join(part for part in frames[0] if part not in anchor.frame) or " > ".join(frames[0])
        return Fault("changed", where, REFRAMED + doubt, was or citation.quote, now or citation.quote)
    quote, blocks = folded(citation.quote), _new_blocks(today.document, saved)
    if holder := next((block for block in blocks if quote in folded(block)), None):
        return Fault("changed", where, f"the words around it have changed{doubt}", anchor.text, holder)
    if successor := _successor(quote, blocks, saved):
        return Fault("changed", where, f"the wording has changed{doubt}", citation.quote, successor)
    # Several sentences of a long paragraph, or a part of one, are like no one sentence, nor like all of it.
    if quote not in sentences(anchor.text) and (successor := _most_like(anchor.text, blocks)):
        return Fault("changed", where, f"the wording has changed{doubt}", anchor.text, successor)
    cause = "the quote is no longer at the cited place" if holds_it else "the quote is no longer there"
    return Fault("gone", where, cause + doubt, citation.quote)


def once_each(found: Iterable[tuple[Fault, Anchor, Original | Unread]]) -> tuple[Fault, ...]:
    """A paragraph that was edited is one change, however many of its sentences are quoted."""
    by_block: dict[object, Fault] = {}
    for fault, anchor, today in found:
        is_edit = fault.kind == "changed" and not fault.cause.startswith(REFRAMED)
        key = (fault.where, anchor.text) if is_edit else fault
        if by_block.setdefault(key, fault) != fault and isinstance(today, Original):
            now = _most_like(anchor.text, _new_blocks(today.document, None))
            by_block[key] = replace(by_block[key], text=anchor.text, now=now or fault.now)
    return tuple(dict.fromkeys(by_block.values()))


def _edits(was: str, now: str) -> Iterator[tuple[Span, Span]]:
    """By words, and within a number by digits."""
    old, new = ([" " if token.isspace() else token for token in _TOKEN.findall(text)] for text in (was, now))
    old_at, new_at = ([0, *accumulate(map(len, tokens))] for tokens in (old, new))
    for edit in Levenshtein.opcodes(old, new):
        if edit.tag != "equal":
            yield (old_at[edit.src_start], old_at[edit.src_end]), (new_at[edit.dest_start], new_at[edit.dest_end])


def _new_blocks(today: Document, saved: Document | None) -> list[str]:
    old = {saved.text[block.start : block.end] for block in blocks_of(saved)} if saved else set()
    return [text for block in blocks_of(today) if (text := today.text[block.start : block.end]) not in old]


def _successor(quote: str, new_blocks: Sequence[str], saved: Document | None) -> str | None:
    """The new sentence, paragraph or block of code that is most like the quote."""
    old = {folded(sentence) for sentence in sentences(saved.text)} if saved else set()
    pieces = [piece for block in new_blocks for piece in (*sentences(block), block) if folded(piece) not in old]
    return _most_like(quote, pieces)


def _most_like(text: str, pieces: Sequence[str]) -> str | None:
    best = process.extractOne(text, pieces, scorer=fuzz.ratio, processor=folded, score_cutoff=REWORDED)
    return best[0] if best else None


def _fault_of_quote(
    citation: Citation, sources: Mapping[int, JudgedSource], documents: Mapping[str, Document]
) -> Fault | None:
    source = sources.get(citation.source_id)
    if source is None:
        return Fault("altered", "the report", "a citation names no listed source", citation.quote)
    where, page = address_of(source, citation), documents.get(source.doc_id)
    if page is None:
        return Fault("altered", where, "the cited page is not saved with the run", citation.quote)
    if not citation.quote.strip() or citation.quote not in page.text:
        return Fault("altered", where, "the quote is not in the saved page", citation.quote)
    if page.url != source.url:
        return Fault("altered", where, f"the saved page came from another address, {page.url}", citation.quote)
    return None


def _misstatements(report: Report, reworded: Collection[Statement]) -> Iterator[tuple[str, Sequence[Citation], str]]:
    """Each text that does not agree with its citations, and why."""
    sides = [side.statement for disagreement in report.disagreements for side in disagreement.sides]
    # A table's opening counts its cells and names their documents, in siftwell's words.
    for statement in all_statements(report) if report.mode != "each" else ():
        ranges = [
            *([statement.marked] if statement.marked else []),
            *((style.start, style.end) for style in statement.styled),
        ]
        # A model's heading, gap, inference or unconfirmed sentence is shown as what it is, and may cite nothing.
        if not statement.citations and (
            statement not in reworded or statement in sides or standing(statement) == "confirmed"
        ):
            yield statement.text, (), "the statement cites nothing"
        elif statement not in reworded and any(citation.computed for citation in statement.citations):
            if not has_only_cited_figures(statement.text, statement.citations):
                yield statement.text, statement.citations, "the statement has a figure that its query did not give"
        elif statement not in reworded and not _is_made_of_quotes(statement):
            yield statement.text, statement.citations, "the statement does not match its quotes"
        elif not all(0 <= start <= end <= len(statement.text) for start, end in ranges):
            yield statement.text, statement.citations, "its marked words lie outside the statement"
    if short := report.short_answer:
        is_quoted = any(folded(short.text) in folded(citation.quote) for citation in short.citations)
        is_quoted = is_the_result(short.text, short.citations) if short.query else is_quoted
        if not short.citations or not (is_quoted or short.kind != "value" or report.llm):
            yield short.text, short.citations, "the short answer is not in its quotes"
    for cell in report.cells if report.table and report.table.per == "group" else ():
        if not has_only_cited_figures(cell.text, cell.citations):
            yield cell.text, cell.citations, "a cell has a figure that its query did not give"
    listed = {source.source_id for source in report.sources}
    for place in report.see_also:
        if place.source_id not in listed:
            yield place.section or "", (), "a place to see also names no listed source"


def _is_made_of_quotes(statement: Statement) -> bool:
    quotes = sorted({folded(citation.quote) for citation in statement.citations} - {""}, key=len, reverse=True)
    rest = folded(statement.text)
    while quote := next((quote for quote in quotes if rest.startswith(quote)), None):
        quotes.remove(quote)
        rest = rest[len(quote) :]
        if not rest:
            return True
        rest = rest.removeprefix(next((joint for joint in _JOINTS if rest.startswith(joint)), ""))
    return False
