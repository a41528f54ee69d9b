"""The models, as one run uses them: nothing is computed twice, and a model that is missing costs only its signal."""

import time
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from siftwell.errors import ModelError
from siftwell.models.encoder import Floats
from siftwell.models.jobs import Span
from siftwell.models.shelf import Models
from siftwell.records.results import Problem
from siftwell.research.notebook import Notebook
from siftwell.text.words import terms

Model = TypeVar("Model")


class Scorer:
    def __init__(self, models: Models, notebook: Notebook) -> None:
        self._models = models
        self._notebook = notebook
        self._language = notebook.language
        self._logits: dict[tuple[str, str], float] = {}
        self._vectors: dict[str, Floats] = {}
        self._spans: dict[tuple[str, str], list[Span]] = {}
        self._reranker = self._load("reranker", lambda: models.reranker(self._language), "The fused order stands.")

    @property
    def reranks(self) -> bool:
        return self._reranker is not None

    def logits(self, query: str, texts: Sequence[str]) -> list[float]:
        if self._reranker is None:
            wanted = set(terms(query, self._language))
            shares = [len(wanted & set(terms(text, self._language))) / max(1, len(wanted)) for text in texts]
            return [18 * share - 10 for share in shares]  # the share of the query's words, on the reranker's scale
        new = [text for text in dict.fromkeys(texts) if (query, text) not in self._logits]
        self._logits.update(
            zip(((query, text) for text in new), self._reranker.score(query, new).tolist(), strict=True)
        )
        return [self._logits[query, text] for text in texts]

    def vectors(self, texts: Sequence[str]) -> Floats:
        """Without an embedder every vector is zero, so nothing is like anything else."""
        embedder = self._load("embedder", lambda: self._models.embedder(self._language), "Keywords alone were used.")
        if embedder is None or not texts:
            return np.zeros((len(texts), embedder.dimensions if embedder else 1), np.float32)
        new = [text for text in dict.fromkeys(texts) if text not in self._vectors]
        self._vectors.update(zip(new, embedder.embed(new), strict=True))
        return np.array([self._vectors[text] for text in texts])

    def spans(self, question: str, texts: Sequence[str]) -> list[list[Span]]:
        """The likeliest answers in each text. Only English has a model for this."""
        finder = None
        if self._language == "en" and texts:
            finder = self._load("answer finder", self._models.answer_finder, "The other models chose the answer.")
        if finder is None:
            return [[] for _ in texts]
        new = [text for text in dict.fromkeys(texts) if (question, text) not in self._spans]
        self._spans.update(zip(((question, text) for text in new), finder.find(question, new), strict=True))
        return [self._spans[question, text] for text in texts]

    def _load(self, name: str, load: Callable[[], Model], consequence: str) -> Model | None:
        started = time.monotonic()
        try:
            return load()
        except ModelError as error:
            self._notebook.add_problem(Problem(name, f"{error} {consequence}"))
            return None
        finally:
            self._notebook.deadline += time.monotonic() - started  # a first download is not the question's time
