"""Finding the texts that are copies of one another."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray

_RUN = 32  # bytes of letters and digits: about six English words, or ten Chinese characters
_SAMPLE_FROM = 600  # shorter texts are compared run by run
_ONE_IN = 16
_LEAST_SHARE_OF_LONGER = 0.3  # so that a book is no reprint of a page that quotes it
_TEXTS_A_RUN = 100
_MAX_BYTES = 2_000_000
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_NOT_LETTERS = bytes(byte for byte in range(128) if not chr(byte).isalnum())
_WIDE_PUNCTUATION = "\u00a0\u00ad\u200b\u3000‘’“”«»–—…·¶，。、；：！？（）「」『』《》"

Runs = NDArray[np.uint64]


def group_reprints(texts: Sequence[str], overlap: float = 0.6) -> list[list[int]]:
    """The texts' positions, each in exactly one group, in order of first appearance.

    A text is a reprint of a longer one if the share `overlap` of it stands there. Spacing, punctuation, markup signs
    and letter case do not count. Each must match the longest of its group, so partial overlaps form no chain.
    """
    prints = [_fingerprint(text) for text in texts]
    originals: dict[int, list[int]] = defaultdict(list)  # a run -> the texts that have it and lead a group
    leader_of: dict[int, int] = {}
    for number in sorted(range(len(texts)), key=lambda number: -prints[number][0]):
        size, runs = prints[number]
        # A short text has all its runs, but a long one only its sample: each pair is compared on what both keep.
        sample = [run for run in runs if run % _ONE_IN == 0]
        shared = Counter(chain.from_iterable(originals[run][:_TEXTS_A_RUN] for run in runs if run in originals))
        for leader, count in shared.most_common(5):
            leader_size = prints[leader][0]
            comparable = len(runs if leader_size < _SAMPLE_FROM else sample)
            if count >= overlap * comparable and count / comparable * size >= _LEAST_SHARE_OF_LONGER * leader_size:
                leader_of[number] = leader
                break
        else:
            for run in runs:
                originals[run].append(number)
    groups: dict[int, list[int]] = defaultdict(list)
    for number in range(len(texts)):
        groups[leader_of.get(number, number)].append(number)
    return list(groups.values())


@lru_cache(maxsize=256)  # a run asks again after each round
def _fingerprint(text: str) -> tuple[int, list[int]]:
    """The text's size, and hashes of its runs: a sample, chosen by hash, unless it is short."""
    text = text[:_MAX_BYTES].lower()
    for mark in () if text.isascii() else _WIDE_PUNCTUATION:
        text = text.replace(mark, "")
    letters = text.encode("utf-8", "ignore").translate(None, _NOT_LETTERS)
    if not letters:
        return 0, []
    hashes: Runs = np.frombuffer(letters.ljust(_RUN), np.uint8).astype(np.uint64)
    width = 1
    while width < _RUN:  # each step hashes runs twice as long
        hashes = (hashes[:-width] * _MIXER + hashes[width:] + np.uint64(width)) * _MIXER
        hashes ^= hashes >> np.uint64(29)
        width *= 2
    if len(letters) >= _SAMPLE_FROM:
        hashes = hashes[hashes % np.uint64(_ONE_IN) == 0]
    return len(letters), list(set(hashes.tolist()))
