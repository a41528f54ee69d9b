"""One round's searching and reading."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, zip_longest
from typing import TYPE_CHECKING

from siftwell.errors import ReadError
from siftwell.extraction.passages import split_passages
from siftwell.ranking.keywords import TermCounts
from siftwell.records.documents import Document, Span
from siftwell.records.events import Event, PageRead
from siftwell.records.results import Dropped, Found, Hit, Match, Problem, Query, Result, own_id, qualified_id
from siftwell.research.earlier import UNKNOWN_TRUST
from siftwell.research.hops import hop_to
from siftwell.research.names import bare_title
from siftwell.research.page_search import PageSearch
from siftwell.research.state import Page, Retrieved, RunState, Subquery
from siftwell.results.filters import SiteRules
from siftwell.results.urls import url_key
from siftwell.searching import Searcher
from siftwell.settings.loading import Settings
from siftwell.sources.base import Library, document_around
from siftwell.text.folding import fold_name

if TYPE_CHECKING:
    from siftwell.reading.reader import Reader

_LIBRARY_DOCUMENTS = 30  # for each query, where only folders are searched: these cost no fetch
_DEPTH, _DEPTH_OF_A_SUBQUERY, _DEPTH_OF_A_HOP = 16, 6, 4  # passages that are reranked
_AUTHORITY_HEAD_START = 0.5
_CONTEXT = 6000  # characters on either side of a passage of a very long document


class Retriever:
    def __init__(
        self,
        state: RunState,
        searcher: Searcher,
        libraries: Sequence[Library],
        reader: Callable[[], "Reader"],
        settings: Settings,
        emit: Callable[[Event], None],
    ) -> None:
        self._state = state
        self._searcher = searcher
        self._libraries = {library.name: library for library in libraries}
        self._reader = reader
        self._settings = settings
        self._emit = emit
        self._page_search = PageSearch(state.language)
        self._rules = SiteRules(settings)
        self._tried: set[str] = set()
        self._urls: dict[str, str] = {}  # of the libraries' documents, by doc_id
        self._searched: list[tuple[Subquery, list[Match]]] = []  # this round's, with what the libraries found
        self._results: dict[str, Result] = {}  # of those passages' documents
        self._followed: dict[Subquery, str] = {}  # the document that each of this round's links led to
        self._opened: set[str] = set()  # the libraries' documents
        self._counts: dict[str, TermCounts] = {}  # by library
        self._has_failed_reads = False
        self.any_source_answered = False

    @property
    def could_read_nothing(self) -> bool:
        """Whether every result page failed. Then a lack of answers says nothing of what the sources hold."""
        is_read = any(page.document.via != "snippet" for page in self._state.pages.values())
        return self._has_failed_reads and not is_read and not self._libraries

    def told(self, subqueries: Sequence[Subquery]) -> tuple[str, ...]:
        """Their texts, but for those that go to no source: listed as searches, they would look like a leak."""
        gate = self._searcher.gate
        return tuple(
            subquery.query.text
            for subquery in subqueries
            if subquery.opens or any(gate.admits(source, subquery.query) for source in gate.sources)
        )

    def adopt(self, pages: Iterable[Page]) -> None:
        """Take over the pages of an earlier run. A library's are opened anew if a search finds them."""
        for page in pages:
            self._keep(page)
            self._urls[page.document.doc_id] = page.document.url
            self._tried.add(url_key(page.document.url))

    async def search_and_read(self, subqueries: Sequence[Subquery]) -> None:
        """May be cancelled: what was read by then stands."""
        self._followed = {subquery: "" for subquery in subqueries if subquery.opens}
        subqueries = [subquery for subquery in subqueries if not subquery.opens]
        self._searched = [(subquery, []) for subquery in subqueries]
        founds = await asyncio.gather(*(self._search(subquery.query) for subquery in subqueries))
        self._searched = list(zip(subqueries, map(self._indexed_matches, founds), strict=True))
        await asyncio.gather(*map(self._read, self._unread(founds)), *map(self._follow, self._followed))

    async def note_passages(self) -> None:
        """Record which passages each query brings up, and open the libraries' documents that hold them."""
        state = self._state
        lists = await asyncio.to_thread(self._shortlists)
        needed: dict[str, list[Span]] = {}
        for passage in (match.passage for _, matches in lists for match in matches):
            needed.setdefault(passage.doc_id, []).append((passage.start, passage.start + len(passage.text)))
        for doc_id, spans in needed.items():
            if doc_id in self._results and (doc_id not in self._opened or state.pages[doc_id].document.has_blanks):
                await self._open(doc_id, self._results[doc_id], spans)
        self._mark_retracted()
        for subquery, matches in lists:
            held = tuple(match for match in matches if match.passage.doc_id in state.pages)
            state.retrieved.append(Retrieved(subquery, state.round, held))

    def _shortlists(self) -> list[tuple[Subquery, list[Match]]]:
        state, pages = self._state, self._page_search
        found = self._opened | self._results.keys()
        unindexed = (page.document for doc_id, page in state.pages.items() if doc_id not in found)
        pages.keep_only([document for document in unindexed if not document.has_blanks])
        if not state.retrieved and not self._libraries:  # an index corrects typos itself
            state.corrections.update(pages.corrections(state.question))
        asked = (state.corrected(subquery.query.text) for subquery in state.asked)
        state.counts = sum(self._counts.values(), pages.counts(asked))
        lists = []
        for subquery, indexed in self._searched:
            query = replace(subquery.query, text=state.corrected(subquery.query.text))
            lists.append((subquery, self._chosen(subquery, query, [*indexed, *pages.candidates(query.text)])))
        for subquery, doc_id in self._followed.items():
            passages = split_passages(state.pages[doc_id].document) if doc_id in state.pages else []
            query = Query(state.corrected(state.question), language=state.language)
            lists.append((subquery, self._chosen(subquery, query, list(map(Match, passages)))))
        return lists

    async def _search(self, query: Query) -> Found:
        state = self._state
        has_private = self._libraries or any(page.private for page in state.pages.values())
        if self._settings.within and not self._settings.sources:
            query = replace(query, limit=max(query.limit, _LIBRARY_DOCUMENTS))
        elif has_private and not query.private and not self._settings.share_private_terms:
            query = replace(query, text=state.as_typed(query.text))  # a correction is a word from the user's files
        found = await self._searcher.search(query, state.seconds_left)
        self.any_source_answered |= not found.all_failed
        state.corrections.update(found.corrections)
        for outcome in found.outcomes:
            if outcome.reply.passages:
                known = self._counts.get(outcome.source, TermCounts()).holding
                self._counts[outcome.source] = TermCounts(
                    outcome.reply.passages, {**known, **outcome.reply.frequencies}
                )
        state.dropped.update((dropped.url, dropped) for dropped in found.dropped)
        for problem in found.problems:
            state.add_problem(problem)
        results = (replace(result, hits=tuple(map(self._told_apart, result.hits))) for result in found.results)
        return replace(found, results=tuple(results))

    def _told_apart(self, hit: Hit) -> Hit:
        """Two corpora may give one id to different documents. The one that is met first keeps it."""
        if hit.doc_id is None or self._urls.setdefault(hit.doc_id, hit.url) == hit.url:
            return hit
        doc_id = qualified_id(hit.source, hit.doc_id)
        matches = (replace(match, passage=replace(match.passage, doc_id=doc_id)) for match in hit.matches)
        return replace(hit, doc_id=doc_id, matches=tuple(matches))

    def _indexed_matches(self, found: Found) -> list[Match]:
        matches: list[Match] = []
        for result in found.results:
            if hit := next((hit for hit in result.hits if hit.doc_id), None):
                self._results.setdefault(hit.doc_id or "", result)
                matches += hit.matches
        return matches

    def _chosen(self, subquery: Subquery, query: Query, matches: Sequence[Match]) -> list[Match]:
        """Those for the reranker: the best that are new, and the openings of documents that the query names."""
        state = self._state
        seen = {
            match.passage
            for earlier in state.retrieved
            if earlier.subquery.aspect == subquery.aspect and not earlier.subquery.hops
            for match in earlier.matches
        }
        if subquery.hops:
            new, depth = [match for match in matches if hop_to(match.passage, subquery.hops)], _DEPTH_OF_A_HOP
        else:
            new = [match for match in matches if subquery.depth or match.passage not in seen]
            depth = subquery.depth or (_DEPTH if subquery is state.asked[0] else _DEPTH_OF_A_SUBQUERY)
        new = state.ranker.shortlist(query, new, state.counts, depth)
        names = set(map(fold_name, query.names))
        openings = {
            match.passage.doc_id: match
            for match in sorted(new, key=lambda match: -match.passage.start)
            if fold_name(bare_title(match.passage.title)) in names
        }
        return list(dict.fromkeys([*new[:depth], *list(openings.values())[:_DEPTH_OF_A_HOP]]))

    async def _open(self, doc_id: str, result: Result, passages: Sequence[Span]) -> None:
        """Of a very long document, what lies around these passages, and all that the run has of it already."""
        source, held = next(hit.source for hit in result.hits if hit.doc_id), self._state.pages.get(doc_id)
        spans: list[Span] | None = [(start - _CONTEXT, end + _CONTEXT) for start, end in passages]
        if self._state.analysis.is_summary or (held and not held.document.has_blanks):
            spans = None
        elif held and spans:
            spans += [(block.start, block.end) for block in held.document.blocks]
        try:
            document = await document_around(self._libraries[source], own_id(doc_id, [source]), spans)
        except ReadError as error:
            self._state.add_problem(Problem(doc_id, str(error)))
        else:
            first_round = held.round if held and doc_id in self._opened else self._state.round
            self._opened.add(doc_id)
            document = document if document.doc_id == doc_id else replace(document, doc_id=doc_id)
            self._keep(Page(document, result, first_round))

    async def _follow(self, subquery: Subquery) -> None:
        """A link into a library costs no request. Any other is subject to all that a query to a public source is."""
        target = subquery.query.text
        for name, library in self._libraries.items():
            with suppress(ReadError):
                document = await library.document(target)
                if self._urls.setdefault(document.doc_id, document.url) == document.url:
                    self._opened.add(document.doc_id)
                    self._keep(Page(document, _linked(name, document.url), self._state.round))
                    self._followed[subquery] = document.doc_id
                    return
        if subquery.opens == "anywhere" and self._searcher.gate.may_fetch(subquery.query):
            if refusal := self._rules.refusal(target):
                self._state.dropped[target] = Dropped(target, "", refusal)
            else:
                self._tried.add(url_key(target))
                self._followed[subquery] = await self._read(_linked("link", target))

    def _unread(self, founds: Sequence[Found]) -> list[Result]:
        """The queries take turns; within each, authority moves a result up."""
        weight = _AUTHORITY_HEAD_START * 2 * self._state.strategy.quality_filters.authority_weight
        queues = [
            sorted(
                (result for result in found.results if not any(hit.doc_id for hit in result.hits)),
                key=lambda result: -result.relevance - weight * result.trust.authority,
            )
            for found in founds
        ]
        chosen: list[Result] = []
        for result in chain.from_iterable(zip_longest(*queues)):
            if result and len(chosen) < self._settings.pages_per_round and url_key(result.url) not in self._tried:
                self._tried.update(url_key(hit.url) for hit in result.hits)
                chosen.append(result)
        return chosen

    async def _read(self, result: Result) -> str:
        """The document's id, or nothing if it could not be read."""
        state = self._state
        try:
            document = await self._document_of(result)
        except ReadError as error:
            self._has_failed_reads = True
            state.add_problem(Problem(result.url, str(error)))
            return ""
        except asyncio.CancelledError:
            state.add_problem(Problem(result.url, "the run stopped before this page was read"))
            raise
        self._tried.add(url_key(document.url))
        if document.via == "snippet" and document.notes:
            self._has_failed_reads = True
            state.add_problem(Problem(result.url, f"only its snippet could be had: {document.notes[0]}"))
        elif document.url != result.url and document.notes:
            state.add_problem(Problem(result.url, document.notes[0]))
        if refusal := self._rules.refusal(document.url):
            state.dropped[document.url] = Dropped(document.url, document.title, refusal)
        elif document.doc_id not in state.pages:
            titled = replace(document, title=document.title or result.title, date=document.date or result.published)
            self._keep(Page(titled, result, state.round))
        return document.doc_id

    async def _document_of(self, result: Result) -> Document:
        # Queues at a host do not count against a URL's own limit, but one page must not hold up the round.
        seconds = min(self._state.seconds_left, 1.5 * self._settings.url_seconds)
        return await self._searcher.read(result, self._reader, seconds, self._state.add_problem)

    def _mark_retracted(self) -> None:
        """A search may tell of the retraction of a paper that was read earlier, or is among the user's files."""
        for page in list(self._state.pages.values()):
            if (marked := self._searcher.retractions.marked(page.document)) != page.document:
                self._keep(replace(page, document=marked))

    def _keep(self, page: Page) -> None:
        self._state.pages[page.document.doc_id] = page
        self._emit(PageRead(page.document))


def _linked(source: str, url: str) -> Result:
    return Result(url, "", "", (Hit(source, url),), 0.0, UNKNOWN_TRUST)
