"""Embeddings on disk, and the search among them.

One file for each model holds records of a fixed size: the hash of a passage's labelled text, and its vector in eight
bits a dimension. Records are only appended, so a kill costs at most the last one, and readers need no lock.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from siftwell.index.catalog import Keys

Floats = NDArray[np.float32]

EXACT_UP_TO = 30_000  # vectors; among more, the signs of the dimensions choose a shortlist first
_SHORTLIST = 4000
_STEP = 16_384  # rows handled at a time, which bounds memory and keeps the work in the processor's cache


def quantised(vectors: Floats) -> NDArray[np.int8]:
    """Each vector on its own scale, which a cosine does not need to know."""
    return np.asarray(np.rint(vectors * (127 / np.abs(vectors).max(axis=1, keepdims=True))), np.int8)


def unit(vectors: NDArray[np.int8]) -> Floats:
    floats = vectors.astype(np.float32)
    floats /= np.sqrt(np.einsum("ij,ij->i", floats, floats)).clip(1)[:, None]
    return floats


def sign_words(positive: NDArray[np.bool_]) -> NDArray[np.uint64]:
    """For each row, its bits in words of 64."""
    packed = np.packbits(positive, axis=1)
    return np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8))).view("<u8")


class VectorFile:
    def __init__(self, path: Path, model: str, dimensions: int) -> None:
        self.path = path
        self.model = model
        self._dimensions = dimensions
        self._record = np.dtype([("key", "<i8"), ("vector", "i1", (dimensions,))])

    def version(self) -> tuple[int, int]:
        try:
            status = self.path.stat()
        except FileNotFoundError:
            return 0, 0
        return status.st_ino, status.st_size // self._record.itemsize

    def records(self) -> NDArray[np.void]:
        if not self.version()[1]:
            return np.empty(0, self._record)
        with self.path.open("rb") as file:
            count = os.fstat(file.fileno()).st_size // self._record.itemsize
            return np.asarray(np.memmap(file, self._record, "r", shape=(count,)))

    def append(self, keys: Sequence[int] | Keys, vectors: Floats) -> None:
        """The caller holds the file's lock."""
        records = np.empty(len(keys), self._record)
        records["key"], records["vector"] = keys, quantised(vectors)
        self.note_dimensions()
        with self.path.open("ab") as file:
            if torn := file.tell() % self._record.itemsize:
                file.truncate(file.tell() - torn)
            file.write(records.tobytes())

    def note_dimensions(self) -> None:
        """So that the file can be purged without its model."""
        (self.path.parent / f"{self._dimensions}-{self.path.name}").touch()

    def keep(self, is_kept: NDArray[np.bool_]) -> None:
        """Drop the other records. The caller holds the lock."""
        if is_kept.all():
            return
        records, rows, draft = self.records(), np.flatnonzero(is_kept), self.path.with_suffix(".draft")
        try:
            with draft.open("wb") as file:
                for start in range(0, len(rows), _STEP):
                    file.write(records[rows[start : start + _STEP]].tobytes())
            del records
            with suppress(PermissionError):  # Windows, while any process has the file mapped: `index` tries again
                draft.replace(self.path)
        finally:
            draft.unlink(missing_ok=True)


def vector_files(home: Path) -> list[VectorFile]:
    """Those whose dimensions were noted."""
    notes = (note.name.partition("-") for note in home.glob("[0-9]*-vectors-*"))
    return [VectorFile(home / name, "", int(dimensions)) for dimensions, _, name in notes]


class Vectors:
    """The vectors that a file has, at one moment, for the passages with these keys. A place is an index to `keys`."""

    def __init__(self, file: VectorFile, keys: Keys) -> None:
        self.file = file
        self.version = file.version()
        records = file.records()
        self._vectors: NDArray[np.int8] = records["vector"]
        self._rows = _positions(keys, np.ascontiguousarray(records["key"]))
        self.missing = np.flatnonzero(self._rows < 0)
        self._places = np.flatnonzero(self._rows >= 0)
        self.share = len(self._places) / max(1, len(keys))
        self._exact: Floats | None = None
        self._signs: tuple[Floats, NDArray[np.uint64]] | None = None

    def stored(self, places: Sequence[int] | Keys) -> NDArray[np.int8]:
        return self._vectors[self._rows[places]]

    def similarities(self, query: Floats, places: Sequence[int]) -> dict[int, float]:
        embedded = [place for place in places if self._rows[place] >= 0]
        return dict(zip(embedded, _cosines(unit(self.stored(embedded)), query).tolist(), strict=True))

    def nearest(self, query: Floats, limit: int) -> list[int]:
        if len(self._places) > EXACT_UP_TO:
            places = self._shortlist(query, max(_SHORTLIST, 10 * limit))
            cosines = _cosines(unit(self.stored(places)), query)
        else:
            if self._exact is None:
                self._exact = unit(self.stored(self._places))
            places, cosines = self._places, _cosines(self._exact, query)
        best = np.flatnonzero(cosines >= np.partition(cosines, -limit)[-limit]) if len(places) > limit else slice(None)
        nearest: list[int] = places[best][np.argsort(-cosines[best], kind="stable")[:limit]].tolist()
        return nearest

    def _shortlist(self, query: Floats, size: int) -> Keys:
        if self._signs is None:
            self._signs = self._take_signs()
        centre, signs = self._signs
        wanted = sign_words((query > centre)[None])[0]
        distances = np.zeros(len(self._places), np.uint16)
        for start in range(0, len(distances), _STEP):
            differing = np.bitwise_count(signs[:, start : start + _STEP] ^ wanted[:, None])
            differing.sum(axis=0, dtype=np.uint16, out=distances[start : start + _STEP])
        furthest = np.bincount(distances).cumsum().searchsorted(size)
        nearer, level = np.flatnonzero(distances < furthest), np.flatnonzero(distances == furthest)
        return self._places[np.sort(np.concatenate([nearer, level[:size]]))]

    def _take_signs(self) -> tuple[Floats, NDArray[np.uint64]]:
        # Texts on one subject lean one way, so signs are taken around their mean.
        centre = unit(self.stored(self._places[:: len(self._places) // 4096 + 1])).mean(axis=0)
        steps = (self._places[start : start + _STEP] for start in range(0, len(self._places), _STEP))
        signs = np.concatenate([sign_words(unit(self.stored(step)) > centre) for step in steps])
        return centre, np.ascontiguousarray(signs.T)


def _cosines(vectors: Floats, query: Floats) -> Floats:
    cosines: Floats = np.einsum("ij,j->i", vectors, query)  # BLAS would start threads that fight the models' own
    return cosines


def _positions(wanted: Keys, among: Keys) -> Keys:
    """Where each wanted key stands, or -1."""
    if not len(among):
        return np.full(len(wanted), -1)
    order = among.argsort()
    found = order[among[order].searchsorted(wanted).clip(max=len(among) - 1)]
    return np.where(among[found] == wanted, found, -1)
