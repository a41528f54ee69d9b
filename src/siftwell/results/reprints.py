"""Finding the texts that are copies of one another."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache
from itertools import accumulate, chain, pairwise

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Indel

from siftwell.results.text_diff import tokenize

_RUN = 32  # bytes of letters and digits: about six English words, or ten Chinese characters
_SAMPLE_FROM = 600  # shorter texts are compared run by run
_ONE_IN = 16
_LEAST_SHARE_OF_LONGER = 0.3  # so that a book is no reprint of a page that quotes it
_TEXTS_A_RUN = 100
_MAX_BYTES = 2_000_000
COMPARED = 40_000  # characters of a document that are enough to go by
_LONGEST_FIELD, _AROUND_A_FIELD, _FRAME = 8, 4, 20  # words
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_NOT_LETTERS = bytes(byte for byte in range(128) if not chr(byte).isalnum())
_WIDE_PUNCTUATION = "\u00a0\u00ad\u200b\u3000‘’“”«»–—…·¶，。、；：！？（）「」『』《》"

Runs = NDArray[np.uint64]


def group_reprints(texts: Sequence[str], overlap: float = 0.6, private: Collection[int] = ()) -> list[list[int]]:
    """As `group_alike`, but texts that were made from one template stay apart.

    A reprint on the web may have its own date and byline, so there it takes two fields, one a figure within the body.
    """

    def are_apart(first: int, second: int) -> bool:
        fields, has_figure_within = _filled_in(texts[first][:COMPARED], texts[second][:COMPARED])
        return fields > 0 if first in private and second in private else fields > 1 and has_figure_within

    return group_alike(texts, overlap, are_apart)


def group_alike(
    texts: Sequence[str], overlap: float = 0.6, are_apart: Callable[[int, int], bool] = lambda *_: False
) -> list[list[int]]:
    """The texts' positions, each in exactly one group, in order of first appearance.

    A text goes with a longer one if the share `overlap` of it stands there. Spacing, punctuation, markup signs and
    letter case do not count. Each must match the longest of its group, so partial overlaps form no chain.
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
            is_alike = count >= overlap * comparable
            is_alike = is_alike and count / comparable * size >= _LEAST_SHARE_OF_LONGER * leader_size
            if is_alike and not are_apart(leader, number):
                leader_of[number] = leader
                break
        else:
            for run in runs:
                originals[run].append(number)
    groups: dict[int, list[int]] = defaultdict(list)
    for number in range(len(texts)):
        groups[leader_of.get(number, number)].append(number)
    return list(groups.values())


@lru_cache(maxsize=256)
def _filled_in(first: str, second: str) -> tuple[int, bool]:
    """How often the texts have another name or figure amid the same words; and whether a figure, far from the ends."""
    ours, theirs = map(_tokenized, (first, second))
    shared = Indel.opcodes(ours.tokens, theirs.tokens).as_matching_blocks()
    reached = list(accumulate(block.size for block in shared))
    fields, has_figure_within = set(), False
    for (before, after), behind in zip(pairwise(shared), reached, strict=False):
        left, right = ours.tokens[before.a + before.size : after.a], theirs.tokens[before.b + before.size : after.b]
        if not left or not right or max(len(left), len(right)) > _LONGEST_FIELD or "".join(left) == "".join(right):
            continue
        is_figure = all(token[0].isdigit() for token in left + right)  # not "10 miles" for "16 km", nor "ten" for "10"
        is_name = bool(ours.names.intersection(left) and theirs.names.intersection(right))
        if (is_figure or is_name) and before.size + after.size >= _AROUND_A_FIELD:
            fields.add((left, right))
            has_figure_within |= is_figure and min(behind, reached[-1] - behind) >= _FRAME
    return len(fields), has_figure_within


_tokenized = lru_cache(maxsize=32)(tokenize)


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
