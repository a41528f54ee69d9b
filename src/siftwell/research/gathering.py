"""One round's searching and reading."""

import asyncio
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from typing import TYPE_CHECKING

from siftwell.errors import ReadError
from siftwell.extraction.documents import from_text
from siftwell.fusion import fuse
from siftwell.models.shelf import Models
from siftwell.records.documents import Document
from siftwell.records.events import Event, PageRead
from siftwell.records.results import Dropped, Found, Hit, Match, Problem, Query, Result, own_id, qualified_id
from siftwell.research.notebook import Catch, Notebook, Page, Probe
from siftwell.research.skimming import Skimmer
from siftwell.results.filters import SiteRules
from siftwell.results.urls import url_key
from siftwell.searching import Searcher
from siftwell.settings.loading import Settings
from siftwell.sources.base import Library

if TYPE_CHECKING:
    from siftwell.reading.reader import Reader

_LIBRARY_DOCUMENTS = 30  # for each query, where only folders are searched: these cost no fetch
_PASSAGES_FOR_THE_QUESTION, _PASSAGES_FOR_A_FOLLOW_UP = 45, 12
_ENOUGH_OWN_TEXT = 200  # characters of an API's abstract that make a fetch needless
_AUTHORITY_HEAD_START = 0.5


class Gatherer:
    def __init__(
        self,
        notebook: Notebook,
        searcher: Searcher,
        libraries: Sequence[Library],
        reader: Callable[[], "Reader"],
        models: Models,
        settings: Settings,
        emit: Callable[[Event], None],
    ) -> None:
        self._notebook = notebook
        self._searcher = searcher
        self._libraries = {library.name: library for library in libraries}
        self._reader = reader
        self._settings = settings
        self._emit = emit
        self._skimmer = Skimmer(notebook, models)
        self._rules = SiteRules(settings)
        self._tried: set[str] = set()
        self._urls: dict[str, str] = {}  # of the libraries' documents, by doc_id
        self._searched: list[tuple[Probe, Found, list[Match]]] = []
        self.any_source_answered = False

    def adopt(self, pages: Iterable[Page]) -> None:
        """Take over the pages of an earlier run."""
        for page in pages:
            self._keep(page)
            self._urls[page.document.doc_id] = page.document.url
            self._tried.add(url_key(page.document.url))
            self._skimmer.add([page.document])

    async def search_and_read(self, probes: Sequence[Probe]) -> None:
        """May be cancelled: what was read by then stands."""
        self._searched = [(probe, Found(probe.query, ()), []) for probe in probes]
        founds = await asyncio.gather(*(self._search(probe.query) for probe in probes))
        self._searched = [(probe, found, self._own_matches(found)) for probe, found in zip(probes, founds, strict=True)]
        for _, found, matches in self._searched:
            await self._open_documents(found, {match.passage.doc_id for match in matches})
        await asyncio.gather(*(self._read(result) for result in self._unread(founds)))

    def note_catches(self) -> None:
        """Record which passages of the pages now read each query brings up. Blocks."""
        notebook = self._notebook
        self._skimmer.add(page.document for page in notebook.pages.values() if not page.private)
        if not notebook.catches and not self._libraries and notebook.language == "en":  # an index corrects typos itself
            notebook.corrections.update(self._skimmer.corrections(notebook.question))
        for probe, _, own in self._searched:
            own = self._skimmer.completed(probe.query, [one for one in own if one.passage.doc_id in notebook.pages])
            # Scores from an index and from pages just read do not compare, so the two lists take turns.
            both = chain.from_iterable(zip_longest(own, self._skimmer.matches(probe.query)))
            unique = {(one.passage.doc_id, one.passage.start): one for one in both if one}
            notebook.catches.append(Catch(probe, notebook.round, tuple(unique.values())))

    async def _search(self, query: Query) -> Found:
        notebook = self._notebook
        if self._settings.within and not self._settings.sources:
            query = replace(query, limit=max(query.limit, _LIBRARY_DOCUMENTS))
        elif self._libraries and not query.private and not self._settings.share_private_terms:
            query = replace(query, text=notebook.as_typed(query.text))  # a correction is a word from the user's files
        found = await self._searcher.search(query, notebook.seconds_left)
        self.any_source_answered |= not found.all_failed
        notebook.corrections.update(found.corrections)
        notebook.dropped.update((dropped.url, dropped) for dropped in found.dropped)
        for problem in found.problems:
            notebook.add_problem(problem)
        results = (replace(result, hits=tuple(map(self._told_apart, result.hits))) for result in found.results)
        return replace(found, results=tuple(results))

    def _told_apart(self, hit: Hit) -> Hit:
        """Two corpora may give one id to different documents. The one that is met first keeps it."""
        if hit.doc_id is None or self._urls.setdefault(hit.doc_id, hit.url) == hit.url:
            return hit
        doc_id = qualified_id(hit.source, hit.doc_id)
        matches = (replace(match, passage=replace(match.passage, doc_id=doc_id)) for match in hit.matches)
        return replace(hit, doc_id=doc_id, matches=tuple(matches))

    def _own_matches(self, found: Found) -> list[Match]:
        """The libraries' best passages, over all of them; first those of documents that the query names."""
        hits = [hit for result in found.results if (hit := next((one for one in result.hits if one.doc_id), None))]
        matches = [match for hit in hits for match in hit.matches]
        places = range(len(matches))
        by_keyword = sorted(
            (at for at in places if matches[at].keyword_score), key=lambda at: -matches[at].keyword_score
        )
        by_meaning = sorted(
            (at for at in places if matches[at].similarity), key=lambda at: -(matches[at].similarity or 0)
        )
        order = [matches[at] for at in fuse([by_keyword, by_meaning]).order]
        names = {name.casefold() for name in found.query.names}
        named = [hit.matches[0] for hit in hits if hit.matches and hit.title.partition(" (")[0].casefold() in names]
        named += [match for match in order if match.passage.headings and _subject(match.passage.headings[-1]) in names][
            :3
        ]
        is_question = found.query.text == self._notebook.question
        wanted = _PASSAGES_FOR_THE_QUESTION if is_question else _PASSAGES_FOR_A_FOLLOW_UP
        return list(dict.fromkeys((*named[: wanted // 2], *order)))[:wanted]

    async def _open_documents(self, found: Found, doc_ids: set[str]) -> None:
        for result in found.results:
            hit = next((hit for hit in result.hits if hit.doc_id), None)
            if hit and hit.doc_id in doc_ids and hit.doc_id not in self._notebook.pages:
                try:
                    document = await self._libraries[hit.source].document(own_id(hit.doc_id, [hit.source]))
                except ReadError as error:
                    self._notebook.add_problem(Problem(hit.doc_id, str(error)))
                else:
                    self._keep(Page(replace(document, doc_id=hit.doc_id), result, self._notebook.round, private=True))

    def _unread(self, founds: Sequence[Found]) -> list[Result]:
        """The queries take turns; within each, authority moves a result up."""
        weight = _AUTHORITY_HEAD_START * 2 * self._notebook.strategy.quality_filters.authority_weight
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

    async def _read(self, result: Result) -> None:
        notebook = self._notebook
        try:
            document = await self._document_of(result)
        except ReadError as error:
            notebook.add_problem(Problem(result.url, str(error)))
            return
        except asyncio.CancelledError:
            notebook.add_problem(Problem(result.url, "the run stopped before this page was read"))
            raise
        self._tried.add(url_key(document.url))
        if document.via == "snippet" and document.notes:
            notebook.add_problem(Problem(result.url, f"only its snippet could be had: {document.notes[0]}"))
        elif document.url != result.url and document.notes:
            notebook.add_problem(Problem(result.url, document.notes[0]))
        if refusal := self._rules.refusal(document.url):
            notebook.dropped[document.url] = Dropped(document.url, document.title, refusal)
        elif document.doc_id not in notebook.pages:
            titled = replace(document, title=document.title or result.title, date=document.date or result.published)
            self._keep(Page(titled, result, notebook.round, private=False))

    async def _document_of(self, result: Result) -> Document:
        fullest = max(result.hits, key=lambda hit: len(hit.text))
        if len(fullest.text) >= _ENOUGH_OWN_TEXT:
            return from_text(fullest.text, doc_id=fullest.url, url=fullest.url, title=fullest.title, via="source")
        return await self._reader().read(
            result.url,
            alternatives=[url for url in dict.fromkeys(hit.url for hit in result.hits) if url != result.url],
            title=result.title,
            snippet=fullest.text or max((hit.snippet for hit in result.hits if hit.quotable), key=len, default=""),
            # Queues at a host do not count against a URL's own limit, but one page must not hold up the round.
            seconds=min(self._notebook.seconds_left, 1.5 * self._settings.url_seconds),
        )

    def _keep(self, page: Page) -> None:
        self._notebook.pages[page.document.doc_id] = page
        self._emit(PageRead(page.document))


def _subject(heading: str) -> str:
    """A heading without its number, or a signature without its parameters."""
    return re.sub(r"^[\d.]+\s+|\s*\(.*", "", heading).casefold()
