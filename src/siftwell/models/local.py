"""The raw outputs of models that run in this process."""

from collections.abc import Callable, Sequence

import numpy as np

from siftwell.errors import ModelError
from siftwell.models.encoder import Encoder, Floats

_POOLINGS: dict[str, Callable[[Floats], Floats]] = {
    "cls": lambda tokens: tokens[0],
    "lasttoken": lambda tokens: tokens[-1],
    "max": lambda tokens: tokens.max(axis=0),
    "mean": lambda tokens: tokens.mean(axis=0),
}
_LABELS = ("contradiction", "entailment", "neutral")


def vectors(encoder: Encoder, texts: Sequence[str], are_queries: bool) -> Floats:
    pooling = encoder.config.get("pooling", "mean")
    if pooling not in _POOLINGS:
        raise ModelError(f"its pooling is {pooling}, and only {', '.join(_POOLINGS)} are known")
    outputs = encoder.run([encoder.encode(text) for text in texts])
    return np.array([_POOLINGS[pooling](output) for output in outputs], np.float32)


def scores(encoder: Encoder, query: str, texts: Sequence[str]) -> Floats:
    outputs = [output[0] for output in encoder.run([encoder.encode(query, text) for text in texts])]
    return np.array([logits[-1] - (logits[0] if len(logits) > 1 else 0) for logits in outputs], np.float32)


class LocalEntailer:
    def __init__(self, encoder: Encoder, name: str) -> None:
        self._encoder = encoder
        self.name = name
        columns = {label.lower(): int(column) for column, label in encoder.config.get("id2label", {}).items()}
        if set(columns) != set(_LABELS):
            raise ModelError(f"its labels are not {', '.join(_LABELS)}")
        self._columns = [columns[label] for label in _LABELS]

    def judge(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        outputs = self._encoder.run([self._encoder.encode(*pair) for pair in pairs])
        odds = np.exp(np.array(outputs, np.float32).reshape(len(pairs), 3)[:, self._columns])
        return np.asarray(odds / odds.sum(axis=1, keepdims=True), np.float32)
