"""Many short strings as one array, so that none of them has to become a Python object."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from siftwell.fusion.arrays import Flags, Ints
from siftwell.fusion.runs import SEPARATOR

_LONGEST_ID = 39  # beyond five words of eight bytes, a dictionary numbers ids faster


def gather(text: NDArray[np.uint8], starts: Ints, sizes: Ints, width: int = 0) -> NDArray[Any]:
    """Stretches of a text as byte strings of one width, each ending in a NUL. The text must go on past the last."""
    width = width or int(sizes.max()) + 1
    fields: NDArray[Any] = np.ndarray(len(text) - width, f"S{width}", text, strides=(1,))[starts]
    letters = fields.view(np.uint8).reshape(-1, width)
    letters *= _first(width, sizes)
    return fields


def pack(fields: NDArray[Any], sizes: Ints) -> bytes:
    """The strings in a row, with one NUL after each."""
    return bytes(fields.view(np.uint8)[_first(fields.itemsize, sizes + 1).ravel()].tobytes())


def number_ids(packed: str) -> tuple[str, Ints]:
    """The distinct ids, sorted and packed again, and the place of each given id among them."""
    if not packed:
        return "", np.empty(0, np.int64)
    encoded = packed.encode()
    text = np.frombuffer(encoded + bytes(_LONGEST_ID + 2), np.uint8)
    ends = np.flatnonzero(text[: len(encoded) + 1] == 0)
    starts = np.append(0, ends[:-1] + 1)
    sizes = ends - starts
    if sizes.max() > _LONGEST_ID:
        ids = packed.split(SEPARATOR)
        place = {document: place for place, document in enumerate(sorted(set(ids)))}
        return SEPARATOR.join(place), np.fromiter(map(place.__getitem__, ids), np.int64, len(ids))

    # Read as big-endian words, UTF-8 sorts as text does. Each word refines the order of those before it.
    longest = int(sizes.max())
    fields = gather(text, starts, sizes, width=longest // 8 * 8 + 8)
    first, *later = fields.view(">u8").reshape(len(fields), -1).T[: -(-longest // 8)].astype(np.uint64)
    places = _dense_ranks(first)
    for word in later:
        places = _dense_ranks(places * len(fields) + _dense_ranks(word))
    rows = np.empty(places.max() + 1, np.int64)
    rows[places] = np.arange(len(fields))
    return pack(fields[rows], sizes[rows])[:-1].decode(), places


def _dense_ranks(values: NDArray[Any]) -> Ints:
    order = values.argsort()
    rising = values[order]
    ranks = np.zeros(len(values), np.int64)
    ranks[order[1:]] = np.cumsum(rising[1:] != rising[:-1])
    return ranks


def _first(width: int, sizes: Ints) -> Flags:
    """For each size, a row that is true in that many places. Looking rows up is faster than comparing."""
    return np.tri(width + 1, width, -1, bool).take(sizes, axis=0)
