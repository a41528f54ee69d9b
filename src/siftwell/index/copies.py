"""Counting once a document that a folder holds in two formats, such as a report and its PDF."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import combinations, groupby, islice
from typing import NamedTuple

from siftwell.errors import ReadError
from siftwell.extraction.formats import without_ending
from siftwell.ranking.replies import snippet_of
from siftwell.records.documents import Block, Document, Passage
from siftwell.records.results import Hit

_PREFERRED = (".html", ".htm", ".md", ".rst", ".docx", ".odt", ".xlsx", ".epub", ".pptx")  # by how much structure stays
_LEAST_SHARED = 0.85  # of the words of the longer
_LEAST_FOUND = 0.6  # of a passage's runs of words, in a file of the same name: markup and furniture break some
_MOSTLY_FOUND = 0.8  # the same, where the files are no copies as wholes
_MOST_COMPARED = 200
_TOKEN = re.compile(r"[^\W\d_]+|(?<!\w)-\d+(?:[.,]\d+)*|\d+(?:[.,]\d+)*")
_LIST_NUMBER = re.compile(r"\(?\w{1,3}[.)] ")

_Runs = frozenset[tuple[str, ...]]


class _Wording(NamedTuple):
    words: Counter[str]
    runs: _Runs
    figures: dict[tuple[str, ...], Counter[tuple[str, ...]]]  # by the two words before them


def without_copies(hits: Sequence[Hit], document: Callable[[str], Document]) -> tuple[Hit, ...]:
    """Of two copies, the one in the better format stays, at the better rank."""
    kept: list[Hit | None] = list(hits)
    for first, second in combinations(range(len(hits)) if len(set(map(_ending, hits))) > 1 else (), 2):
        one, other = kept[first], kept[second]
        if one and other and "" != _ending(one) != _ending(other) != "":
            with suppress(ReadError):
                if _overlap(one, other) and _are_copies(one, other, document):
                    kept[first], kept[second] = min(one, other, key=_rank), None
                elif _stem(one) == _stem(other):
                    better, worse = sorted((one, other), key=_rank)
                    rest = _beyond(worse, document(better.doc_id or ""))
                    kept[first], kept[second] = (better, rest) if better is one or not rest else (rest, better)
    return tuple(filter(None, kept))


def _beyond(hit: Hit, namesake: Document) -> Hit | None:
    """Without the passages that a file of the same name has too, as a page has those of its source and more."""
    whole = _wording_of_a_document(namesake.text, namesake.blocks)

    def is_there(passage: Passage) -> bool:
        own = _wording(passage.text, passage.blocks)
        has_words = len(own.runs & whole.runs) >= _MOSTLY_FOUND * len(own.runs) > 0
        return has_words and all(run <= whole.figures.get(key, Counter()) for key, run in own.figures.items() if key)

    matches = tuple(match for match in hit.matches if not is_there(match.passage))
    return replace(hit, matches=matches, snippet=snippet_of(matches[0].passage)) if matches else None


def _ending(hit: Hit) -> str:
    """Empty for a record of a corpus."""
    return "" if "?id=" in hit.url else hit.url[len(without_ending(hit.url)) :].lower()


def _stem(hit: Hit) -> str:
    return without_ending(hit.url).rpartition("/")[2].lower()


def _rank(hit: Hit) -> tuple[int, str]:
    ending = _ending(hit)
    return _PREFERRED.index(ending) if ending in _PREFERRED else len(_PREFERRED), ending


def _words(text: str, blocks: Sequence[Block]) -> list[str]:
    """Formats differ in what they take for a property or for the number of an item."""
    bodies = (text[block.start : block.end] for block in blocks if block.kind != "field")
    joined = " ".join(body[found.end() :] if (found := _LIST_NUMBER.match(body)) else body for body in bodies)
    return _TOKEN.findall(unicodedata.normalize("NFKC", joined).casefold().replace("−", "-"))


def _runs(words: Sequence[str]) -> _Runs:
    return frozenset(zip(words, words[1:], words[2:], strict=False))


@lru_cache(maxsize=1024)
def _passage_runs(text: str, blocks: tuple[Block, ...]) -> _Runs:
    return _runs(_words(text, blocks))


def _found(hit: Hit) -> list[_Runs]:
    return [_passage_runs(match.passage.text, match.passage.blocks) for match in hit.matches]


def _overlap(one: Hit, other: Hit) -> bool:
    """A quick test, which spares most pairs the unpacking of their documents."""
    pairs = ((ours, theirs) for ours in _found(one)[:1] for theirs in _found(other))
    return _stem(one) == _stem(other) or any(2 * len(a & b) > min(len(a), len(b)) for a, b in pairs)


@lru_cache(maxsize=16)
def _wording_of_a_document(text: str, blocks: tuple[Block, ...]) -> _Wording:
    return _wording(text, blocks)


def _wording(text: str, blocks: tuple[Block, ...]) -> _Wording:
    words = _words(text, blocks)
    figures: dict[tuple[str, ...], Counter[tuple[str, ...]]] = defaultdict(Counter)
    before: tuple[str, ...] = ()
    for are_figures, run in groupby(words, lambda word: word[-1].isdigit()):
        if are_figures:
            figures[before][tuple(run)] += 1
        else:
            before = (*before, *run)[-2:]
    return _Wording(Counter(words), _runs(words), figures)


def _differ(ours: Counter[tuple[str, ...]], theirs: Counter[tuple[str, ...]]) -> bool:
    """Whether each has figures that the other lacks. A run that only goes on has met a page's or a note's number."""
    left = list(islice(theirs - ours, _MOST_COMPARED))
    unmatched = False
    for run in islice(ours - theirs, _MOST_COMPARED):
        if longer := next((each for each in left if each[: len(run)] == run[: len(each)]), None):
            left.remove(longer)
        else:
            unmatched = True
    return unmatched and bool(left)


def _are_copies(one: Hit, other: Hit, document: Callable[[str], Document]) -> bool:
    """They share nearly all their words, differ in no figure, and each holds the passages found in the other."""
    documents = [document(hit.doc_id or "") for hit in (one, other)]
    if min(len(each.text) for each in documents) < 0.6 * max(len(each.text) for each in documents):
        return False
    ours, theirs = (_wording_of_a_document(each.text, each.blocks) for each in documents)
    if (ours.words & theirs.words).total() < _LEAST_SHARED * max(ours.words.total(), theirs.words.total()):
        return False
    if any(_differ(ours.figures[key], theirs.figures[key]) for key in ours.figures.keys() & theirs.figures.keys()):
        return False
    least = _LEAST_FOUND if _stem(one) == _stem(other) else 0.9
    sides = ((one, theirs), (other, ours))
    return all(len(runs & whole.runs) >= least * len(runs) for hit, whole in sides for runs in _found(hit))
