"""The passages of pages that have no index: web pages, and an earlier run's."""

import datetime as dt
from collections import Counter
from collections.abc import Iterable, Sequence

from siftwell.extraction.passages import split_passages
from siftwell.index.spelling import best_spelling, likely_stems, suspects
from siftwell.ranking.keywords import TermCounts, stems_of
from siftwell.records.documents import Document, Passage
from siftwell.records.results import Match, Query
from siftwell.text.words import content_words

_PASSAGES_A_PAGE = 12  # bounds the work on a page of any size


class PageSearch:
    def __init__(self, language: str) -> None:
        self._language = language
        self._pages: dict[str, dict[Passage, frozenset[str]]] = {}
        self._holding: Counter[str] = Counter()  # passages, by stem
        self._dates: dict[str, dt.date | None] = {}

    def keep_only(self, documents: Sequence[Document]) -> None:
        self._dates = {document.doc_id: document.date for document in documents}
        self._pages = {
            document.doc_id: self._pages.get(document.doc_id)
            or {passage: self._stems(passage.labelled_text) for passage in split_passages(document)}
            for document in documents
        }
        self._holding = Counter(stem for page in self._pages.values() for stems in page.values() for stem in stems)

    def candidates(self, query: str) -> list[Match]:
        """Of each page, the passages with the rarest of the query's words."""
        wanted = self._stems(query)

        def best_of(page: dict[Passage, frozenset[str]]) -> list[Passage]:
            return sorted(
                page, key=lambda passage: -sum(self._holding[stem] ** -0.5 for stem in wanted & page[passage])
            )

        best = (passage for page in self._pages.values() for passage in best_of(page)[:_PASSAGES_A_PAGE])
        return [Match(passage, date=self._dates[passage.doc_id]) for passage in best]

    def counts(self, queries: Iterable[str]) -> TermCounts:
        words = {word for query in queries for word in content_words(query, self._language)} if self._pages else set()
        holding = {word: self._holding[stem] for word in words for stem in self._stems(word)}
        return TermCounts(sum(map(len, self._pages.values())), holding)

    def corrections(self, question: str) -> dict[str, str]:
        """For each plain word that no page holds, the word of the pages that was likely meant."""
        mended = {}
        for word in suspects(Query(question), ["en"]) if self._pages and self._language == "en" else ():
            if not any(self._holding[stem] for stem in self._stems(word)):
                stems = likely_stems(word, self._holding.items())
                pairs = (pair for page in self._pages.values() for pair in page.items())
                if meant := best_spelling(word, stems, (passage for passage, held in pairs if held & set(stems))):
                    mended[word] = meant
        return mended

    def _stems(self, text: str) -> frozenset[str]:
        return frozenset(stems_of(text, self._language))
