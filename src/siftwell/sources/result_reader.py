"""From a result to its best text: a paper in full where it is open, with its metadata and any retraction."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from siftwell.errors import ReadError
from siftwell.extraction.documents import from_text
from siftwell.extraction.works import merge_works, with_work
from siftwell.net.budget import Budget
from siftwell.records.documents import Document
from siftwell.records.results import Hit, Problem, Result
from siftwell.records.works import Work
from siftwell.results.dois import doi_of
from siftwell.results.filters import SiteRules
from siftwell.sources.base import SourceError
from siftwell.sources.doi_lookup import DoiLookup

if TYPE_CHECKING:
    from siftwell.reading.reader import Reader

_ENOUGH_OWN_TEXT = 200  # characters of an API's abstract that make a fetch of its page needless
_COPIES_TRIED = 2
_KNOW_RETRACTIONS = ("crossref", "europepmc", "openalex")
_FULL_TEXT_SECONDS = 12  # with the abstract in hand, a slow repository must not hold up the round
_FULL_TEXT_GAIN = 2  # a copy that is not so many times as long as the abstract is only a page about the paper


class ResultReader:
    def __init__(
        self,
        reader: Callable[[], "Reader"],
        rules: SiteRules,
        lookup: DoiLookup | None,
        on_problem: Callable[[Problem], None],
        published: bool,
    ) -> None:
        """`published` says that the result's addresses are known to the world, and may go to the archive."""
        self._published = published
        self._reader = reader
        self._rules = rules
        self._lookup = lookup if published else None  # a DOI would tell what was read
        self._on_problem = on_problem

    async def read(self, result: Result, seconds: float) -> Document:
        budget = Budget(seconds)
        hit, document = await self._full_text(result, budget) or await self._text(result, budget)
        # Results also merge by their titles, and an article about a paper is not that paper.
        doi = doi_of(hit) or doi_of(document)
        same = [other for other in result.hits if other is hit or (doi and doi_of(other) == doi)]
        known = merge_works([*_best_first(other.work for other in same), document.work])
        if doi and self._lookup and not any(other.source.partition(".")[0] in _KNOW_RETRACTIONS for other in same):
            try:
                known = merge_works([await self._lookup.work(doi, budget), known])
            except SourceError as error:
                self._on_problem(Problem(result.url, f"it was not checked for a retraction: {error}"))
        return with_work(replace(document, title=document.title or result.title), known)

    async def _full_text(self, result: Result, budget: Budget) -> tuple[Hit, Document] | None:
        copies = {url: hit for hit in result.hits for url in hit.full_text_urls if not self._rules.refusal(url)}
        abstract = max((len(hit.text) for hit in result.hits), default=0)
        share = Budget(min(_FULL_TEXT_SECONDS, budget.left * 2 / 3))
        causes = []
        # Europe PMC's copy is structured text, where the others are PDF.
        for url in sorted(copies, key=lambda url: "//europepmc.org/" not in url)[:_COPIES_TRIED]:
            try:
                document = await self._reader().read(url, seconds=share.left, published=self._published)
            except ReadError as error:
                causes.append(f"{url}: {error}")
                continue
            hit = copies[url]
            if len(document.text) > _FULL_TEXT_GAIN * abstract:
                return hit, replace(document, title=hit.title or document.title, date=hit.published or document.date)
            causes.append(f"{url}: it holds little more than the abstract")
        if causes:
            self._on_problem(Problem(result.url, f"its full text could not be had: {'; '.join(causes)}"))
        return None

    async def _text(self, result: Result, budget: Budget) -> tuple[Hit, Document]:
        fullest = max(result.hits, key=lambda hit: len(hit.text))
        if len(fullest.text) >= _ENOUGH_OWN_TEXT:
            url = fullest.url
            return fullest, from_text(fullest.text, doc_id=url, url=url, title=fullest.title, via="source")
        document = await self._reader().read(
            result.url,
            alternatives=[url for url in dict.fromkeys(hit.url for hit in result.hits) if url != result.url],
            title=result.title,
            snippet=fullest.text or max((hit.snippet for hit in result.hits if hit.quotable), key=len, default=""),
            seconds=budget.left,
            published=self._published,
        )
        return next((hit for hit in result.hits if hit.url == document.url), result.hits[0]), document


def _best_first(works: Iterable[Work | None]) -> list[Work]:
    """Those that tell family names from given ones come first."""
    return sorted(filter(None, works), key=lambda work: not any(author.family for author in work.authors))
