"""Searches an English index with a question in another language.

The English embedder cannot read it, and embedding the folder again would take minutes. So a sample of the passages is
embedded by the multilingual model too, and ridge regression on those pairs carries a query into the index's own space.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from filelock import FileLock

from siftwell.index.snapshot import Snapshot
from siftwell.index.vectors import Floats, VectorFile, Vectors, unit

if TYPE_CHECKING:
    from siftwell.models.jobs import Embedder

_SAMPLE = 1200  # passages
_OPENING = 260  # characters of each
_RIDGE = 0.15


class CrossLanguageEmbedder:
    def __init__(
        self, own: "Embedder", multilingual: "Embedder", file: VectorFile, snapshot: Snapshot, vectors: Vectors
    ) -> None:
        """`file` keeps the sample's multilingual vectors. `vectors` are the index's own, and at least one is there."""
        self._own, self._multilingual = own, multilingual
        keys = snapshot.contents.rows["text"]
        embedded = np.setdiff1d(np.arange(len(keys)), vectors.missing)
        places = embedded[np.argsort(keys[embedded])[:_SAMPLE]]  # by hash, so a small change keeps most of the sample
        with FileLock(f"{file.path}.lock"):
            stored = snapshot.stored(places[Vectors(file, keys[places]).missing].tolist())
            texts = [snapshot.entry(place, fields).passage.labelled_text[:_OPENING] for place, fields in stored.items()]
            if texts:
                file.append(keys[list(stored)], multilingual.embed(texts))
        inputs = unit(Vectors(file, keys[places]).stored(np.arange(len(places))))
        targets = unit(vectors.stored(places))
        self._centres = inputs.mean(axis=0), targets.mean(axis=0)
        inputs, targets = inputs - self._centres[0], targets - self._centres[1]
        self._map = np.linalg.solve(inputs.T @ inputs + _RIDGE * np.eye(inputs.shape[1]), inputs.T @ targets)

    def embed_queries(self, texts: Sequence[str]) -> Floats:
        mapped = (self._multilingual.embed_queries(texts) - self._centres[0]) @ self._map
        # The mean is left nearly out, or the passages that are like all others would win.
        mapped += 0.1 * self._centres[1]
        return np.asarray(mapped / np.linalg.norm(mapped, axis=1, keepdims=True), np.float32)

    def calibrated(self, cosines: Floats) -> Floats:
        """With the mean put back, which every query of the index's own language shares with its passages."""
        shared = float(self._centres[1] @ self._centres[1])
        return self._own.calibrated(shared + max(0, 1 - shared) ** 0.5 * (cosines - 0.1 * shared))
