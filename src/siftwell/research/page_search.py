"""Hybrid retrieval in pages that have no index: web pages, and an earlier run's."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from siftwell.errors import ModelError
from siftwell.extraction.passages import split_passages
from siftwell.index.spelling import best_spelling, likely_stems, suspects
from siftwell.models.encoder import Floats
from siftwell.models.jobs import Embedder
from siftwell.models.registry import Models
from siftwell.records.documents import Document, Passage
from siftwell.records.results import Match, Problem, Query
from siftwell.research.state import RunState, TermCounts
from siftwell.text.words import content_words, terms

_K1, _B = 1.2, 0.75
_STANDARDISED_BY = 50  # scores
_EMBEDDED_A_PAGE = 12  # bounds the work on a page of any size
_EMBEDDED_A_QUERY = 100
_WEIGHT_OF_A_MULTILINGUAL_EMBEDDER = 0.5


def hybrid_order(matches: Sequence[Match], dense_weight: float = 1.0) -> list[Match]:
    """By the sum of BM25 and cosine, as z-scores. For a passage that is not yet embedded, BM25 counts twice."""
    by_keyword = _z_scores({at: one.keyword_score for at, one in enumerate(matches)})
    dense = by_keyword | _z_scores({at: one.similarity for at, one in enumerate(matches) if one.similarity})
    return [matches[at] for at in sorted(by_keyword, key=lambda at: -by_keyword[at] - dense_weight * dense[at])]


def _z_scores(scores: dict[int, float]) -> dict[int, float]:
    """Among the best, since the long tail says nothing of how those differ."""
    best = np.sort(list(scores.values()) or [0])[-_STANDARDISED_BY:]
    middle, spread = float(best.mean()), float(best.std()) or 1
    return {at: (score - middle) / spread for at, score in scores.items()}


class PageSearch:
    def __init__(self, state: RunState, models: Models) -> None:
        self._state = state
        self._models = models
        self._pages: dict[str, dict[Passage, Counter[str]]] = {}
        self._holding: Counter[str] = Counter()  # passages, by term
        self._vectors: dict[Passage, Floats] = {}

    def keep_only(self, documents: Iterable[Document]) -> None:
        language = self._state.language
        self._pages = {
            document.doc_id: self._pages.get(document.doc_id)
            or {passage: Counter(terms(passage.labelled_text, language)) for passage in split_passages(document)}
            for document in documents
        }
        self._holding = Counter(term for page in self._pages.values() for counts in page.values() for term in counts)

    def matches(self, query: Query) -> list[Match]:
        """Best first."""
        scores = self._bm25(query)
        best = (sorted(page, key=lambda one: -scores[one])[:_EMBEDDED_A_PAGE] for page in self._pages.values())
        shortlist = sorted((one for page in best for one in page), key=lambda one: -scores[one])[:_EMBEDDED_A_QUERY]
        return self.with_similarities(query, [Match(passage, scores[passage]) for passage in shortlist])

    def with_similarities(self, query: Query, matches: list[Match]) -> list[Match]:
        """In a new order, if any was not embedded."""
        if query.browse or all(match.similarity is not None for match in matches) or not self._state.seconds_left:
            return matches
        if not (embedder := self._embedder()):
            return matches
        new = [match.passage for match in matches if match.passage not in self._vectors]
        wanted, *vectors = embedder.embed([query.text, *(passage.labelled_text for passage in new)])
        self._vectors.update(zip(new, vectors, strict=True))
        embedded = [replace(match, similarity=float(self._vectors[match.passage] @ wanted)) for match in matches]
        return hybrid_order(embedded, 1.0 if self._state.language == "en" else _WEIGHT_OF_A_MULTILINGUAL_EMBEDDER)

    def counts(self, queries: Iterable[str]) -> TermCounts:
        language = self._state.language
        words = {word for query in queries for word in content_words(query, language)} if self._pages else set()
        holding = {word: self._holding[terms(word, language)[0]] for word in words if terms(word, language)}
        return TermCounts(sum(map(len, self._pages.values())), holding)

    def corrections(self, question: str) -> dict[str, str]:
        """For each plain word that no page holds, the word of the pages that was likely meant."""
        language = self._state.language
        mended = {}
        for word in suspects(Query(question), [language]) if self._pages and language == "en" else ():
            if not any(self._holding[term] for term in terms(word, language)):
                stems = likely_stems(word, self._holding.items())
                holders = (
                    one for page in self._pages.values() for one in page if not page[one].keys().isdisjoint(stems)
                )
                if meant := best_spelling(word, stems, holders):
                    mended[word] = meant
        return mended

    def _bm25(self, query: Query) -> dict[Passage, float]:
        """With the pages read as the collection."""
        counted = {passage: counts for page in self._pages.values() for passage, counts in page.items()}
        mean_length = sum(counts.total() for counts in counted.values()) / max(1, len(counted)) or 1
        wanted = set(terms(query.text, self._state.language))
        idf = {term: math.log((len(counted) + 1) / (self._holding[term] + 0.5)) for term in wanted}
        scores = {}
        for passage, counts in counted.items():
            damping = _K1 * (1 - _B + _B * counts.total() / mean_length)
            held = wanted & counts.keys()
            scores[passage] = sum(idf[term] * counts[term] * (_K1 + 1) / (counts[term] + damping) for term in held)
        return scores

    def _embedder(self) -> Embedder | None:
        try:
            return self._models.embedder(self._state.language)
        except ModelError as error:
            self._state.add_problem(Problem("embedder", f"{error} Keywords alone were used."))
            return None
