"""Finds the passages that match a query in pages that have no index: web pages, and an earlier run's."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from rapidfuzz import process
from rapidfuzz.distance import OSA

from siftwell.errors import ModelError
from siftwell.extraction.passages import split_passages
from siftwell.fusion import fuse
from siftwell.models.encoder import Floats
from siftwell.models.shelf import Models
from siftwell.records.documents import Document, Passage
from siftwell.records.results import Match, Problem, Query
from siftwell.research.notebook import Notebook
from siftwell.text.words import terms, words

_K1, _B = 1.2, 0.75
_EMBEDDED_A_PAGE = 12  # bounds the work on a page of any size
_EMBEDDED_A_QUERY = 160
_KEPT = 50
_OFTEN = 3


class Skimmer:
    def __init__(self, notebook: Notebook, models: Models) -> None:
        self._notebook = notebook
        self._models = models
        self._pages: dict[str, list[tuple[Passage, Counter[str]]]] = {}
        self._vectors: dict[Passage, Floats] = {}

    def add(self, documents: Iterable[Document]) -> None:
        language = self._notebook.language
        for document in documents:
            if document.doc_id not in self._pages:
                self._pages[document.doc_id] = [
                    (passage, Counter(terms(passage.labelled_text, language))) for passage in split_passages(document)
                ]

    def matches(self, query: Query) -> list[Match]:
        """Best first, by keywords and embeddings together."""
        query = replace(query, text=self._notebook.corrected(query.text))
        scores = self._keyword_scores(query)
        shortlist = [
            passage
            for page in self._pages.values()
            for passage in sorted((passage for passage, _ in page), key=lambda one: -scores[one])[:_EMBEDDED_A_PAGE]
        ]
        shortlist = sorted(shortlist, key=lambda passage: -scores[passage])[:_EMBEDDED_A_QUERY]
        similarities = self._similarities(query.text, shortlist)
        by_keyword = [at for at, passage in enumerate(shortlist) if scores[passage] > 0]
        by_meaning = sorted(similarities, key=lambda at: -similarities[at])
        order = fuse([by_keyword, by_meaning]).order[:_KEPT]
        return [Match(shortlist[at], scores[shortlist[at]], similarities.get(at)) for at in order]

    def corrections(self, question: str) -> dict[str, str]:
        """For each plain word that no page holds, a word one slip away that the pages use often."""
        typed = set(re.findall(r"(?<![\w.-])[a-z]{5,}(?![\w(-])", question))
        texts = (passage.labelled_text for page in self._pages.values() for passage, _ in page)
        counts = Counter(word for text in texts if typed for word in words(text))
        common = [word for word, count in counts.most_common() if count >= _OFTEN]
        found = {
            word: meant[0]
            for word in typed - counts.keys()
            if (meant := process.extractOne(word, common, scorer=OSA.distance, score_cutoff=1))
        }
        with suppress(ModelError):  # reported where the embedder is needed
            return {word: meant for word, meant in found.items() if not self._models.embedder().knows(word)}
        return {}

    def completed(self, query: Query, matches: list[Match]) -> list[Match]:
        """An index's matches, in a new order if it has not yet embedded them all."""
        if all(match.similarity is not None for match in matches):
            return matches
        similarities = self._similarities(query.text, [match.passage for match in matches])
        order = fuse([list(range(len(matches))), sorted(similarities, key=lambda at: -similarities[at])]).order
        return [replace(matches[at], similarity=similarities.get(at)) for at in order]

    def _keyword_scores(self, query: Query) -> dict[Passage, float]:
        """BM25, with the pages read as the collection."""
        counted = [entry for page in self._pages.values() for entry in page]
        mean_length = sum(counts.total() for _, counts in counted) / max(1, len(counted)) or 1
        scores = dict.fromkeys((passage for passage, _ in counted), 0.0)
        for term in set(terms(query.text, self._notebook.language)):
            holders = [(passage, counts) for passage, counts in counted if term in counts]
            rarity = math.log(1 + (len(counted) - len(holders) + 0.5) / (len(holders) + 0.5))
            for passage, counts in holders:
                damping = _K1 * (1 - _B + _B * counts.total() / mean_length)
                scores[passage] += rarity * counts[term] * (_K1 + 1) / (counts[term] + damping)
        return scores

    def _similarities(self, text: str, passages: list[Passage]) -> dict[int, float]:
        if not passages or not self._notebook.seconds_left:
            return {}
        try:
            embedder = self._models.embedder(self._notebook.language)
        except ModelError as error:
            self._notebook.add_problem(Problem("embedder", f"{error} Keywords alone were used."))
            return {}
        new = [passage for passage in passages if passage not in self._vectors]
        wanted, *vectors = embedder.embed([text, *(passage.labelled_text for passage in new)])
        self._vectors.update(zip(new, vectors, strict=True))
        return {at: float(self._vectors[passage] @ wanted) for at, passage in enumerate(passages)}
