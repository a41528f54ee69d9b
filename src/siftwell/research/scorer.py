"""The small models as one run uses them: nothing is computed twice, and one that cannot be loaded is a problem."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from siftwell.errors import ModelError
from siftwell.models.encoder import Floats
from siftwell.models.jobs import Span
from siftwell.models.registry import Models
from siftwell.records.results import Problem
from siftwell.text.rarity import rarity

Model = TypeVar("Model")
Value = TypeVar("Value")


class Scorer:
    """Each method gives None if its model is not to be had."""

    def __init__(
        self, models: Models, language: str, pages_language: str, on_problem: Callable[[Problem], None]
    ) -> None:
        self.models = models
        self.is_cross_language = language != pages_language
        self.language = (
            pages_language if language == "en" else language
        )  # "en" only if the question and the pages both are in English
        self._on_problem = on_problem
        self._logits: dict[str, dict[str, float]] = {}
        self._spans: dict[str, dict[str, list[Span]]] = {}
        self._vectors: dict[str, Floats] = {}

    def relevance(self, query: str, texts: Sequence[str]) -> list[float] | None:
        """The cross-encoder's logits."""

        def score(new: list[str]) -> list[float]:
            return list(map(float, self.models.reranker(self.language).score(query, new)))

        known = self._logits.setdefault(query, {})
        return self._loaded("reranker", lambda: _each(known, texts, score), "The fused order stands.")

    def similarity(self, query: str, texts: Sequence[str]) -> list[float] | None:
        """The larger embedder's cosines."""
        if self.language != "en" or not (model := self._loaded("rescorer", self.models.rescorer, "It was left out.")):
            return None
        wanted, *vectors = _each(self._vectors, [query, *texts], lambda new: list(model.embed(new)))
        return [float(wanted @ vector) for vector in vectors]

    def spans(self, question: str, texts: Sequence[str]) -> list[list[Span]] | None:
        """The reader's answers in each text."""
        if self.language != "en":
            return None
        if (model := self._loaded("answer_finder", self.models.answer_finder, "It was left out.")) is None:
            return None
        return _each(self._spans.setdefault(question, {}), texts, lambda new: model.find(question, new))

    def entailment(self, pairs: Sequence[tuple[str, str]]) -> Floats | None:
        """For each premise and hypothesis, the probabilities of contradiction, entailment and neither."""
        if self.language != "en":
            return None
        model = self._loaded("entailer", self.models.entailer, "No yes or no is given.")
        return None if model is None else np.asarray(model.judge(pairs))

    @property
    def rarity(self) -> Callable[[str], float] | None:
        return rarity if self.language == "en" else None

    def _loaded(self, name: str, load: Callable[[], Model], consequence: str) -> Model | None:
        try:
            return load()
        except ModelError as error:
            self._on_problem(Problem(name, f"{error} {consequence}"))
            return None


def _each(known: dict[str, Value], texts: Sequence[str], compute: Callable[[list[str]], list[Value]]) -> list[Value]:
    if new := [text for text in dict.fromkeys(texts) if text not in known]:
        known.update(zip(new, compute(new), strict=True))
    return [known[text] for text in texts]
