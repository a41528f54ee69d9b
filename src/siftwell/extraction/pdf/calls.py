"""PDFium's functions for one glyph or object, called for a whole page at a time.

ctypes spends three times as long checking arguments as PDFium spends answering, so these skip the check.
"""

import ctypes
from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import cache
from itertools import repeat
from typing import Any

import numpy as np
import pypdfium2.raw as raw
from numpy.typing import NDArray

_BATCH = 4096
_SLOT_BYTES = 32
_SCRATCH = np.zeros((_BATCH, _SLOT_BYTES), np.uint8)  # guarded by the reader's lock


class Handle(ctypes.c_void_p):
    """As a result, it stays a pointer that the next call can take."""


@cache
def _unchecked(name: str, result: Any = ctypes.c_int) -> Callable[..., Any]:
    return ctypes.PYFUNCTYPE(result)(ctypes.cast(getattr(raw, name), ctypes.c_void_p).value or 0)


@cache
def _slots(offset: int) -> list[Any]:
    start = ctypes.c_char.from_buffer(_SCRATCH.data)
    return [ctypes.byref(start, row * _SLOT_BYTES + offset) for row in range(_BATCH)]


def pointer(handle: Any) -> Any:
    """In the form that ctypes passes on fastest."""
    return ctypes.byref(handle.contents)


def returned(name: str, result: Any, *arguments: Iterable[Any]) -> list[Any]:
    """What the function returns for each set of arguments."""
    return list(map(_unchecked(name, result), *arguments))


def annotations(page: Any, kinds: Container[int]) -> Iterator[Any]:
    """Those of the given subtypes, open until the last has been taken. Most others are links."""
    if not (count := raw.FPDFPage_GetAnnotCount(page)):
        return
    found = returned("FPDFPage_GetAnnot", Handle, repeat(pointer(page.raw)), range(count))
    try:
        for annotation, kind in zip(found, returned("FPDFAnnot_GetSubtype", ctypes.c_int, found), strict=True):
            if kind in kinds:
                yield ctypes.cast(annotation, raw.FPDF_ANNOTATION)
    finally:
        returned("FPDFPage_CloseAnnot", None, found)


def written(
    name: str, owner: Any, items: Sequence[Any], dtype: str, count: int, *, is_struct: bool = False
) -> NDArray[Any]:
    """A row of the `count` numbers that the function writes for each item: a glyph of `owner`, or an object."""
    size = np.dtype(dtype).itemsize
    outputs = [_slots(0)] if is_struct else [_slots(size * at) for at in range(count)]
    owners = [] if owner is None else [repeat(owner)]
    rows = np.empty((len(items), count), dtype)
    for start in range(0, len(items), _BATCH):
        batch = items[start : start + _BATCH]
        _SCRATCH[: len(batch)] = 0
        deque(map(_unchecked(name), *owners, batch, *outputs), maxlen=0)
        rows[start : start + len(batch)] = _SCRATCH.view(dtype)[: len(batch), :count]
    return rows
