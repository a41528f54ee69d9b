"""The jobs that encoders do, in this process or on a server. Any call may raise `ModelError`.

Scores are on a common scale, that of the default English model, so that no threshold knows which model is in use.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from siftwell.models.encoder import Encoder, Floats


class Embedder(Protocol):
    name: str
    identity: str  # changes whenever the vectors do, also under the same name
    dimensions: int
    batch_size: int  # the texts that are best given at once

    def embed(self, texts: Sequence[str]) -> Floats:
        """One row of unit length for each passage."""

    def embed_queries(self, texts: Sequence[str]) -> Floats: ...

    def calibrated(self, cosines: Floats) -> Floats:
        """This model's cosines on the common scale: about 0.5 if unrelated, and 0.85 for a passage that answers."""

    def similarities(self, query_vector: Floats, vectors: Floats) -> Floats:
        """On the common scale."""


class Reranker(Protocol):
    def score(self, query: str, texts: Sequence[str]) -> Floats:
        """About -11 for an unrelated text, 0 for a borderline one and 10 for one that answers."""


class Entailer(Protocol):
    name: str

    def judge(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        """For each premise and hypothesis, the probabilities of contradiction, entailment and neither."""


@dataclass(frozen=True, slots=True)
class Span:
    text: str
    start: int  # in characters; approximate where the tokeniser alters the text
    margin: float  # log odds against "this text has no answer"


class AnswerFinder:
    _LONGEST_ANSWER = 30  # tokens
    _CANDIDATES = 5

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder

    def find(self, question: str, texts: Sequence[str]) -> list[list[Span]]:
        """For each text, the likeliest answers that do not overlap, best first."""
        encodings = [self._encoder.encode(question, text) for text in texts]
        outputs = self._encoder.run(encodings)
        return [self._spans(encoding.ids, logits) for encoding, logits in zip(encodings, outputs, strict=True)]

    def _spans(self, ids: list[int], logits: Floats) -> list[Span]:
        separator = ids[-1]
        first = max(at for at, token in enumerate(ids[:-1]) if token == separator) + 1
        ids, (starts, ends) = ids[first:-1], logits[first:-1].T
        margins = starts[:, None] + ends[None, :] - logits[0].sum()
        lengths = np.arange(len(ids))[None, :] - np.arange(len(ids))[:, None]
        margins[(lengths < 0) | (lengths >= self._LONGEST_ANSWER)] = -np.inf
        decode = self._encoder.decode
        spans: list[Span] = []
        while len(spans) < self._CANDIDATES and np.isfinite(margins).any():
            start, end = divmod(int(margins.argmax()), len(ids))
            text = decode(ids[start : end + 1])
            offset = len(decode(ids[:start])) + len(text) - len(text.lstrip())
            spans.append(Span(text.strip(), offset, float(margins[start, end])))
            margins[: end + 1, start:] = -np.inf
        return spans
