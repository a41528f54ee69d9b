"""The four jobs that encoders do here: embed, rerank, find an answer, and judge entailment."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from siftwell.errors import ModelError
from siftwell.models.encoder import Encoder, Floats


class Embedder:
    def __init__(self, encoder: Encoder, name: str) -> None:
        self._encoder = encoder
        self.name = name
        self.dimensions: int = encoder.config["hidden_size"]

    def embed_queries(self, texts: Sequence[str]) -> Floats:
        return self.embed(texts)

    def calibrated(self, cosines: Floats) -> Floats:
        """This model's cosines on the common scale."""
        return cosines

    def similarities(self, query_vector: Floats, vectors: Floats) -> Floats:
        """On the common scale."""
        return self.calibrated(np.einsum("ij,j->i", vectors, query_vector))

    def embed(self, texts: Sequence[str]) -> Floats:
        """One row of unit length for each text."""
        outputs = self._encoder.run([self._encoder.encode(text) for text in texts])
        by_first = self._encoder.config.get("pooling") == "cls"
        pooled = [output[0] if by_first else output.mean(axis=0) for output in outputs]
        vectors = np.array(pooled, np.float32).reshape(len(texts), self.dimensions)
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), np.float32)


class Reranker:
    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder

    def score(self, query: str, texts: Sequence[str]) -> Floats:
        """Logits, from about -11 for an unrelated text to about 10 for one that answers."""
        outputs = self._encoder.run([self._encoder.encode(query, text) for text in texts])
        return np.array([output[0, -1] for output in outputs], np.float32)


class Entailer:
    _LABELS = ("contradiction", "entailment", "neutral")

    def __init__(self, encoder: Encoder, name: str) -> None:
        self._encoder = encoder
        self.name = name
        columns = {label.lower(): int(column) for column, label in encoder.config.get("id2label", {}).items()}
        if set(columns) != set(self._LABELS):
            raise ModelError(f"its labels are not {', '.join(self._LABELS)}")
        self._columns = [columns[label] for label in self._LABELS]

    def judge(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        """For each premise and hypothesis, the probabilities of contradiction, entailment and neither."""
        outputs = self._encoder.run([self._encoder.encode(*pair) for pair in pairs])
        odds = np.exp(np.array(outputs, np.float32).reshape(len(pairs), 3)[:, self._columns])
        return np.asarray(odds / odds.sum(axis=1, keepdims=True), np.float32)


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
        decode = self._encoder.tokenizer.decode
        spans: list[Span] = []
        while len(spans) < self._CANDIDATES and np.isfinite(margins).any():
            start, end = divmod(int(margins.argmax()), len(ids))
            text = decode(ids[start : end + 1])
            offset = len(decode(ids[:start])) + len(text) - len(text.lstrip())
            spans.append(Span(text.strip(), offset, float(margins[start, end])))
            margins[: end + 1, start:] = -np.inf
        return spans
