"""Splitting many plain lines at once with array operations, so that no field becomes a Python object."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from siftwell.fusion.arrays import Floats, Ints
from siftwell.fusion.files.layout import Layout

# Neighbouring rows of one query: the query, its ids with a NUL after each, and their numbers.
Stretch = tuple[str, bytes, Floats]

_LONGEST_LINE = 500  # every field is padded to the longest of its column, so longer lines are read by row


def read_regular(block: str, layout: Layout, *, whole: bool) -> list[Stretch] | None:
    """None unless every line is plain and sound; reading by row then copes with the block, or names its fault."""
    if layout.delimiter not in (None, "\t") or layout.query is None or layout.value is None:
        return None
    if not block.isascii() or '"' in block or ("#" in block and "\n#" in "\n" + block):
        return None
    text = np.frombuffer(f"\n{block.strip()}\n".encode(), np.uint8)
    blank, breaks = text <= ord(" "), np.flatnonzero(text == ord("\n"))
    edges = np.flatnonzero(blank[1:] != blank[:-1]) + 1
    if len(edges) != 2 * layout.width * (len(breaks) - 1):
        return None
    starts, ends = edges.reshape(-1, layout.width, 2).T
    if (starts[0] < breaks[:-1]).any() or (ends[-1] > breaks[1:]).any():
        return None
    longest = int(np.diff(breaks).max())
    if longest > _LONGEST_LINE:
        return None

    padded = np.concatenate([text, np.zeros(longest, np.uint8)])
    sizes = {column: ends[column] - starts[column] for column in (layout.query, layout.document, layout.value)}
    queries, documents, numbers = (_gather(padded, starts[column], size) for column, size in sizes.items())
    if layout.rank is not None:
        digits = _gather(padded, starts[layout.rank], ends[layout.rank] - starts[layout.rank]).view(np.uint8)
        if ((digits - ord("0") > 9) & (digits > 0)).any():
            return None
    try:
        values = np.fromiter(map(float, numbers.tolist()), float, len(numbers))
    except ValueError:
        return None
    if not np.isfinite(values).all() or (whole and (values % 1).any()):
        return None
    return list(_stretches(queries, documents, sizes[layout.document], values))


def _gather(text: NDArray[np.uint8], starts: Ints, sizes: Ints) -> NDArray[Any]:
    """One field of every line, as byte strings of one width that end in at least one NUL."""
    width = int(sizes.max()) + 1
    fields: NDArray[Any] = np.ndarray(len(text) - width, f"S{width}", text, strides=(1,))[starts]
    letters = fields.view(np.uint8).reshape(-1, width)
    letters *= _shorter(width, sizes)
    return fields


def _shorter(width: int, sizes: Ints) -> NDArray[np.bool_]:
    """For each size, a row that is true in that many places. Looking rows up is faster than comparing."""
    return np.tri(width + 1, width, -1, bool).take(sizes, axis=0)


def _stretches(queries: NDArray[Any], documents: NDArray[Any], sizes: Ints, values: Floats) -> Iterator[Stretch]:
    width = documents.itemsize
    packed = documents.view(np.uint8)[_shorter(width, sizes + 1).ravel()].tobytes()
    offsets = np.append(0, np.cumsum(sizes + 1))
    changes = np.flatnonzero(queries[1:] != queries[:-1]) + 1
    for start, end in pairwise([0, *changes.tolist(), len(queries)]):
        yield queries[start].decode(), packed[offsets[start] : offsets[end]], values[start:end]
