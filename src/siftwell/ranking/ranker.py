"""Ranks passages by a weighted sum of a few named signals. docs/measurements.md shows what each is worth."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from siftwell.errors import ModelError
from siftwell.ranking.keywords import TermCounts, bm25
from siftwell.ranking.labels import as_referred_to, is_history, subject_shares, timeliness
from siftwell.records.documents import Passage
from siftwell.records.results import Match, Problem, Query
from siftwell.text.language import language_of

if TYPE_CHECKING:
    from siftwell.models.encoder import Floats
    from siftwell.models.registry import Models

WEIGHTS = {
    "reading": 0.8,  # the reranker's score
    "meaning": 0.8,  # the embeddings' similarity, in standard deviations among the candidates
    "keywords": 0.3,  # BM25, likewise
    "subject": 2.0,  # its document is of the thing that the query names
    "time": 2.0,  # its document is new, or of the year that the query gives
    "history": -3.0,  # it is a mail's quoted part, or an old entry of a change log
}

_OFF_THE_SUBJECT, _UNLIKE = -8.5, 0.6  # a reranker's score, and a similarity
_IN_THE_SHORTLIST = {"keywords": 1.6, "subject": 0.75, "time": 0.25, "history": 0.3}  # times their weights
_MEANING_OUTSIDE_ENGLISH = 0.3  # within one language, the multilingual embedder ranks far worse than keywords
_STANDARDISED_BY = 50  # scores; the long tail says nothing of how the best differ
_LEAST_SPREAD = {"meaning": 0.02, "keywords": 1.0}  # among two or three candidates, any difference would look large
_EMBEDDED = 2  # passages that have no vector yet, for each that is to be read


@dataclass(frozen=True)
class Ranked:
    match: Match
    score: float  # it compares only within one ranking
    reading: float | None  # the reranker's score, from -11 for unrelated to 10; None if there is no reranker

    @property
    def passage(self) -> Passage:
        return self.match.passage

    @property
    def is_on_the_subject(self) -> bool:
        """The reranker makes little of a question in other words than the passage's. The embedder may know better."""
        by_words = self.match.keyword_score > 0 if self.reading is None else self.reading >= _OFF_THE_SUBJECT
        return by_words or (self.match.similarity or 0) >= _UNLIKE


class Ranker:
    """Blocks. It computes nothing twice, so make one for a question. A model that fails is a problem, and left out."""

    def __init__(self, models: "Models", on_problem: Callable[[Problem], None]) -> None:
        self.models = models
        self._on_problem = on_problem
        self._readings: dict[tuple[str, str], float] = {}
        self._vectors: dict[tuple[str, str], Floats] = {}

    def rank(self, query: Query, matches: Sequence[Match], counts: TermCounts) -> list[Ranked]:
        """Best first. The reranker reads them all, so take them from the top of a `shortlist`."""
        matches = self.shortlist(query, matches, counts, len(matches))
        if not matches:
            return []
        passages, pages_language = [match.passage for match in matches], language_of_pages(matches)
        texts = [passage.labelled_text for passage in passages]
        readings = self.read(query.text, texts, model_language(query, pages_language))
        signals = self._cheap_signals(query, matches, pages_language) | {"reading": np.array(readings or 0.0)}
        scores = sum((WEIGHTS[name] * signal for name, signal in signals.items()), np.zeros(len(matches)))
        if WEIGHTS["history"] and (past := signals["history"] > 0).any():
            # It may say just what was asked, and be wrong by now. So it never leads over what could correct it.
            same_documents = {passage.doc_id for passage, is_past in zip(passages, past, strict=True) if is_past}
            is_near = [passage.doc_id in same_documents for passage in passages]
            if (present := ~past & (is_near | (signals["reading"] >= _OFF_THE_SUBJECT))).any():
                scores[past] -= max(0, scores[past].max() - scores[present].max() + 0.1)
        return [
            Ranked(matches[at], float(scores[at]), readings[at] if readings else None)
            for at in np.argsort(-scores, kind="stable")
        ]

    def shortlist(self, query: Query, matches: Sequence[Match], counts: TermCounts, depth: int) -> list[Match]:
        """All the matches, each once, in the order in which the reranker would take them."""
        matches = list({match.passage: match for match in reversed(matches)}.values())[::-1]
        if query.browse or not matches:
            return matches
        scores = bm25(query.text, query.language, [match.passage for match in matches], counts)
        matches = [replace(match, keyword_score=score) for match, score in zip(matches, scores, strict=True)]
        pages_language = language_of_pages(sorted(matches, key=lambda match: -match.keyword_score))
        matches = self._embedded(query, matches, _EMBEDDED * depth, model_language(query, pages_language))
        weights = {name: weight * _IN_THE_SHORTLIST.get(name, 1) for name, weight in WEIGHTS.items()}
        signals = self._cheap_signals(query, matches, pages_language)
        totals = sum((weights[name] * signal for name, signal in signals.items()), np.zeros(len(matches)))
        return [matches[at] for at in np.argsort(-totals, kind="stable")]

    def read(self, query: str, texts: Sequence[str], language: str) -> list[float] | None:
        """The reranker's score for each text."""
        try:
            if new := [text for text in dict.fromkeys(texts) if (query, text) not in self._readings]:
                scores = (
                    self.models.reranker(language).score(query, [as_referred_to(query, text) for text in new]).tolist()
                )
                self._readings.update(((query, text), score) for text, score in zip(new, scores, strict=True))
        except ModelError as error:
            self._on_problem(Problem("reranker", f"{error} The passages were ranked without it."))
            return None
        return [self._readings[query, text] for text in texts]

    def _cheap_signals(
        self, query: Query, matches: Sequence[Match], pages_language: str
    ) -> dict[str, NDArray[np.float64]]:
        passages = [match.passage for match in matches]
        keywords = _standardised([match.keyword_score for match in matches], "keywords")
        meaning = np.zeros(len(matches))
        if embedded := [at for at, match in enumerate(matches) if match.similarity is not None]:
            meaning = keywords - 1  # for the others, keywords stand in
            meaning[embedded] = _standardised([matches[at].similarity or 0 for at in embedded], "meaning")
        return {
            "meaning": meaning * (_MEANING_OUTSIDE_ENGLISH if query.language == pages_language != "en" else 1),
            "keywords": keywords,
            "subject": np.array(subject_shares(query.text, query.language, passages)),
            "time": np.array(timeliness(query.text, matches)),
            "history": np.array([is_history(passage, query.text) for passage in passages], np.float64),
        }

    def _embedded(self, query: Query, matches: list[Match], most: int, language: str) -> list[Match]:
        """Web pages have no vectors, nor has all of a new index. The best by keywords get theirs here."""
        best = sorted(range(len(matches)), key=lambda at: -matches[at].keyword_score)[:most]
        wanting = {at: (language, matches[at].passage.labelled_text) for at in best if matches[at].similarity is None}
        if not wanting or len(matches) == 1:
            return matches
        try:
            embedder = self.models.embedder(language)
            if new := [key for key in dict.fromkeys(wanting.values()) if key not in self._vectors]:
                self._vectors.update(zip(new, embedder.embed([text for _, text in new]), strict=True))
            vectors = np.array([self._vectors[key] for key in wanting.values()])
            similarities = embedder.similarities(embedder.embed_queries([query.text])[0], vectors).tolist()
        except ModelError as error:
            self._on_problem(Problem("embedder", f"{error} The passages were ranked without it."))
            return matches
        found = dict(zip(wanting, similarities, strict=True))
        return [replace(match, similarity=found[at]) if at in found else match for at, match in enumerate(matches)]


def language_of_pages(best_first: Sequence[Match]) -> str:
    return language_of(" ".join(match.passage.text[:400] for match in best_first[:5]))


def model_language(query: Query, pages_language: str) -> str:
    """English models serve only if the query and the pages both are in English."""
    return pages_language if query.language == "en" else query.language


def _standardised(scores: Sequence[float], signal: str) -> NDArray[np.float64]:
    values = np.asarray(scores, np.float64)
    best = np.sort(values)[-_STANDARDISED_BY:]
    return np.asarray((values - best.mean()) / max(float(best.std()), _LEAST_SPREAD[signal]))
