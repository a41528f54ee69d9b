"""The jobs that encoders do, in this process or on a server. Any call may raise `ModelError`.

Scores are on a common scale, that of the default English model, so that no threshold knows which model is in use.
"""

from collections.abc import Sequence
from typing import Protocol

from siftwell.models.encoder import Floats


class Embedder(Protocol):
    name: str
    identity: str  # changes whenever the vectors do, also under the same name
    dimensions: int
    batch_size: int  # the texts that are best given at once

    def embed(self, texts: Sequence[str]) -> Floats:
        """One row of unit length for each passage."""

    def embed_queries(self, texts: Sequence[str]) -> Floats: ...

    def calibrated(self, cosines: Floats) -> Floats:
        """This model's cosines on the common scale: about 0.45 if unrelated, and 0.8 for a passage that answers."""

    def similarities(self, query_vector: Floats, vectors: Floats) -> Floats:
        """On the common scale."""


class Reranker(Protocol):
    def score(self, query: str, texts: Sequence[str]) -> Floats:
        """About -11 for an unrelated text, 0 for a borderline one and 10 for one that answers."""


class Entailer(Protocol):
    name: str

    def judge(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        """For each premise and hypothesis, the probabilities of contradiction, entailment and neither."""
