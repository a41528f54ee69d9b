"""A view of an index that holds only some of its files or documents."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby

import numpy as np

from siftwell.index.catalog import Contents, IndexedPart
from siftwell.index.snapshot import Snapshot
from siftwell.index.vectors import Vectors


def subset(snapshot: Snapshot, vectors: Vectors | None, paths: frozenset[str]) -> tuple[Snapshot, Vectors | None]:
    parts = snapshot.contents.parts
    runs = [list(run) for is_kept, run in groupby(parts, lambda part: part.path in paths) if is_kept]
    return _of_runs(snapshot, vectors, runs, paths)


def document_subset(
    snapshot: Snapshot, vectors: Vectors | None, doc_ids: Iterable[str]
) -> tuple[Snapshot, Vectors | None]:
    whole = snapshot.contents
    is_kept = np.isin(whole.rows["document"], [key for doc_id in doc_ids for key in snapshot.keys_of(doc_id)])
    runs = []
    for start, stop in np.flatnonzero(np.diff(is_kept, prepend=False, append=False)).reshape(-1, 2).tolist():
        run = []
        while start < stop:
            part, first = whole.part_at(start), int(whole.numbers[start])
            end = min(stop, start + part.numbers.stop - first)
            run.append(replace(part, first=first, rows=whole.rows[start:end].tobytes()))
            start = end
        runs.append(run)
    view, kept_vectors = _of_runs(snapshot, vectors, runs, frozenset(part.path for run in runs for part in run))
    view.contents.languages = whole.languages  # which choose the embedder that made the vectors
    return view, kept_vectors


def _of_runs(
    snapshot: Snapshot, vectors: Vectors | None, runs: list[list[IndexedPart]], paths: frozenset[str]
) -> tuple[Snapshot, Vectors | None]:
    whole = snapshot.contents
    files = {path: file for path, file in whole.files.items() if path in paths}
    contents = Contents(whole.next_number, files, [part for run in runs for part in run])
    keywords = snapshot.keywords.among([range(run[0].first, run[-1].numbers.stop) for run in runs])
    kept_vectors = vectors and Vectors(vectors.file, contents.rows["text"])
    return replace(snapshot, contents=contents, keywords=keywords), kept_vectors
