"""Splitting many plain lines at once with array operations, so that no field becomes a Python object."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from siftwell.fusion.arrays import Floats, Ints
from siftwell.fusion.files.layout import Layout
from siftwell.fusion.strings import gather, pack

# Neighbouring rows of one query: the query, its ids with a NUL after each, and their numbers.
Stretch = tuple[str, bytes, Floats]

_POWERS_OF_TEN = np.array([10**power for power in range(16)], float)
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
    queries, documents, numbers = (gather(padded, starts[column], size) for column, size in sizes.items())
    if layout.rank is not None:
        digits = gather(padded, starts[layout.rank], ends[layout.rank] - starts[layout.rank]).view(np.uint8)
        if ((digits - ord("0") > 9) & (digits > 0)).any():
            return None
    try:
        values = _decimals(numbers)
    except ValueError:
        return None
    if not np.isfinite(values).all() or (whole and (values % 1).any()):
        return None
    return list(_stretches(queries, documents, sizes[layout.document], values))


def _decimals(fields: NDArray[Any]) -> Floats:
    """Up to 15 digits make an exact float, and one division by a power of ten then rounds as `float` does."""
    if fields.itemsize <= 16:
        letters = fields.view(np.uint8).reshape(len(fields), -1).T.copy()
        negative = letters[0] == ord("-")
        letters[0, negative] = 0
        digits, points = letters - ord("0"), letters == ord(".")
        is_digit = digits < 10
        if (is_digit | points | (letters == 0)).all() and is_digit.any(axis=0).all():
            whole = np.zeros(len(fields))
            places, seen = np.zeros((2, len(fields)), np.uint8)
            for digit, counted, point in zip(digits * is_digit, is_digit.view(np.uint8), points, strict=True):
                whole *= counted * 9 + 1
                whole += digit
                seen += point
                places += counted * seen
            if seen.max() <= 1:
                return np.asarray(np.where(negative, -whole, whole) / _POWERS_OF_TEN[places])
    return np.fromiter(map(float, fields.tolist()), float, len(fields))


def _stretches(queries: NDArray[Any], documents: NDArray[Any], sizes: Ints, values: Floats) -> Iterator[Stretch]:
    packed = pack(documents, sizes)
    offsets = np.append(0, np.cumsum(sizes + 1))
    changes = np.flatnonzero(queries[1:] != queries[:-1]) + 1
    for start, end in pairwise([0, *changes.tolist(), len(queries)]):
        yield queries[start].decode(), packed[offsets[start] : offsets[end]], values[start:end]
