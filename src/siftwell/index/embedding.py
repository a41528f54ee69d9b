"""Embeds the passages that have no vector yet."""

import time
from typing import TYPE_CHECKING

import numpy as np

from siftwell.index.catalog import Keys
from siftwell.index.job import Job
from siftwell.index.snapshot import Snapshot
from siftwell.index.vectors import Vectors

if TYPE_CHECKING:
    from siftwell.models.jobs import Embedder


def embed_missing(
    snapshot: Snapshot, embedder: "Embedder", vectors: Vectors, seconds: float | None, job: Job
) -> Vectors:
    """Work for so many seconds, unless another process is at it, or with None until all are done."""
    file, keys = vectors.file, snapshot.contents.rows["text"]
    if len(vectors.missing) and seconds != 0:
        with job.locked(file.path, wait=seconds is None) as held:
            if held:
                deadline = time.monotonic() + (seconds or float("inf"))
                missing = vectors.missing if vectors.version == file.version() else Vectors(file, keys).missing
                places = missing[np.unique(keys[missing], return_index=True)[1]]
                places = places[np.argsort(_ordinals(snapshot)[places], kind="stable")]
                advance = job.meter("Embedding", 0 if seconds else len(places), "passages")
                for start in range(0, len(places), embedder.batch_size):
                    stored = snapshot.stored(places[start : start + embedder.batch_size].tolist())
                    texts = [snapshot.entry(place, fields).passage.labelled_text for place, fields in stored.items()]
                    file.append(keys[list(stored)], embedder.embed(texts))
                    advance(len(texts))
                    if time.monotonic() > deadline:
                        break
    return Vectors(file, keys) if len(vectors.missing) and vectors.version != file.version() else vectors


def _ordinals(snapshot: Snapshot) -> Keys:
    """Each passage's position in its document. Openings are embedded first, since they say what the rest is about."""
    places = np.arange(len(snapshot.contents))
    openings = np.maximum.accumulate(np.where(snapshot.contents.rows["name"] != 0, places, 0))
    return np.asarray(places - openings, np.int64)
