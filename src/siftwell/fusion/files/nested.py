"""Runs, judgments and lengths that come as JSON or as Python mappings."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from numbers import Integral
from typing import Any, NoReturn

import numpy as np

from siftwell.errors import InputError
from siftwell.fusion.arrays import Floats, joined, offsets_of, strictly_falling
from siftwell.fusion.files.layout import LENGTHS, RUN, Kind
from siftwell.fusion.runs import UNNAMED, Rows
from siftwell.fusion.strings import chained, encoded

_BREAKS = re.compile("[\0\n\r\ud800-\udfff]")


class Pairs(tuple[tuple[str, Any], ...]):
    """A JSON object as its pairs, since a dict would hide a key that stands twice."""


class Nested:
    """`{query: {document: number}}` or `{query: [document, ...]}`, or either inner form alone for one query."""

    def __init__(self, content: Any, kind: Kind, name: str, text: str = "") -> None:
        self.content, self.kind, self.name, self.text = content, kind, name, text

    @classmethod
    def parse(cls, text: str, kind: Kind, name: str) -> "Nested":
        try:
            return cls(json.loads(text, object_pairs_hook=Pairs), kind, name, text)
        except json.JSONDecodeError as error:
            raise InputError(f"{name}, line {error.lineno}: not valid JSON ({error.msg}).") from None
        except (RecursionError, ValueError):
            raise InputError(f"{name} is nested too deeply, or holds a number that is too long.") from None

    def rows(self) -> Rows:
        found = [(query, encoded(ids), values) for query, ids, values in self._by_query() if ids]
        return Rows(
            [query for query, _, _ in found],
            offsets_of(len(ids) for _, ids, _ in found),
            chained(ids for _, ids, _ in found),
            joined((values for _, _, values in found), float),
        )

    def _by_query(self) -> Iterator[tuple[str, list[str], Floats]]:
        queries = _pairs(self.content)
        if queries is None or self.kind is LENGTHS or (queries and isinstance(queries[0][1], int | float)):
            yield UNNAMED, *self._entries(UNNAMED, self.content)
            return
        if self.kind is RUN and {"parameters", "queries"} <= {key for key, _ in queries}:
            yield from self._fused(dict(queries)["queries"])
            return
        names = [self._id(query, "") for query, _ in queries]
        if (twice := _first_repeat(names)) is not None:
            self._refuse(f"the query {twice} stands twice.", twice, twice)
        for query, (_, entries) in zip(names, queries, strict=True):
            yield query, *self._entries(query, entries)

    def _fused(self, queries: Any) -> Iterator[tuple[str, list[str], Floats]]:
        """What `fuse --format json` writes: ties in it are real, so the order of its rows counts."""
        try:
            ordered = [
                (self._id(query, ""), [dict(row)["id"] for row in rows]) for query, rows in _pairs(queries) or ()
            ]
            scores = [[float(dict(row)["score"]) for row in rows] for _, rows in _pairs(queries) or ()]
        except (KeyError, TypeError, ValueError, OverflowError):
            self._refuse("each document under `queries` needs an id and a score.")
        for (query, ids), numbers in zip(ordered, scores, strict=True):
            documents, values = self._entries(query, Pairs(zip(ids, numbers, strict=True)))
            yield query, documents, strictly_falling(values)

    def _entries(self, query: str, entries: Any) -> tuple[list[str], Floats]:
        where = f" for query {query}" if query else ""
        pairs = _pairs(entries)
        if pairs is None:
            listed = isinstance(entries, Iterable) and not isinstance(entries, str | bytes)
            if not listed or self.kind is LENGTHS or (self.kind is RUN and isinstance(entries, set | frozenset)):
                self._refuse(f"expected {{document: {self.kind.value}}} or a list of ids{where}.", query)
            ids = list(entries)
            pairs = [(document, len(ids) - place if self.kind is RUN else 1) for place, document in enumerate(ids)]
        documents = [self._id(document, query) for document, _ in pairs]
        if (twice := _first_repeat(documents)) is not None:
            self._refuse(f"the document {twice} stands twice{where}.", query, twice, twice)
        values = [_number(value) for _, value in pairs]
        for document, value in zip(documents, values, strict=True):
            if not math.isfinite(value) or (self.kind is not RUN and value % 1):
                sort = "finite" if self.kind is RUN else "whole"
                self._refuse(f"the {self.kind.value} of {document}{where} is not a {sort} number.", query, document)
        return documents, np.array(values, float)

    def _id(self, value: Any, query: str) -> str:
        if not isinstance(value, str | Integral) or not str(value).strip() or _BREAKS.search(str(value)):
            self._refuse(f"{value!r:.60} is not an id. Expected {{query: {{document: {self.kind.value}}}}}.", query)
        return str(value).strip()

    def _refuse(self, fault: str, *keys: str) -> NoReturn:
        """The parser keeps no positions, so the line is found by following the keys through the text."""
        position = -1
        for key in filter(None, keys):
            position = max(position, self.text.find(json.dumps(key, ensure_ascii=self.text.isascii()), position + 1))
        line = self.text.count("\n", 0, max(position, 0)) + 1
        raise InputError(f"{self.name}{f', line {line}' if self.text else ''}: {fault}") from None


def _pairs(content: Any) -> list[tuple[Any, Any]] | None:
    if isinstance(content, Mapping):
        return list(content.items())
    return list(content) if isinstance(content, Pairs) else None


def _number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def _first_repeat(ids: list[str]) -> str | None:
    if len(set(ids)) < len(ids):
        seen = set()
        for document in ids:
            if document in seen:
                return document
            seen.add(document)
    return None
