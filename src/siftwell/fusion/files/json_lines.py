"""Runs, judgments and lengths as JSON Lines: a line for each document, or for each query."""

import json
import re
from collections import defaultdict
from functools import lru_cache
from typing import Any

from siftwell.errors import InputError
from siftwell.fusion.files.layout import DOCUMENT, LENGTHS, QUERY, RANK, RUN, Kind
from siftwell.fusion.files.nested import Nested, Pairs
from siftwell.fusion.runs import UNNAMED

_LISTS = ("results", "hits", "documents", "docs", "docids", "candidates", "ranking", "passages", "ctxs", "relevant")
_RECORDS = re.compile(rb"\s*(?:\{[^\n]*\}[ \t]*\n|\[)\s*\{")  # one a line, or all in an array
_BETWEEN = re.compile(r"(?:[\s,\[\]]+|#.*|//.*|```.*)*+")
_DECODER = json.JSONDecoder(object_pairs_hook=Pairs)


def is_json_lines(text: bytes, path: str) -> bool:
    return path.lower().removesuffix(".gz").endswith((".jsonl", ".ndjson")) or bool(_RECORDS.match(text))


def parse_json_lines(text: str, kind: Kind, name: str) -> Nested:
    by_query: dict[Any, list[tuple[Any, Any]]] = defaultdict(list)
    measures: dict[Any, str] = {}
    end = 0
    while (between := _BETWEEN.match(text, end)) and (start := between.end()) < len(text):
        try:
            record, end = _DECODER.raw_decode(text, start)
            for query, entries in _queries(record, kind):
                listed = by_query[query]
                for entry in entries:
                    document, measure, value = _entry(entry, kind, len(listed))
                    if measures.setdefault(query, measure) != measure:
                        raise ValueError(f"{document} goes by {measure}, and those before it by {measures[query]}")
                    listed.append((document, value))
        except json.JSONDecodeError as error:
            raise InputError(f"{name}, line {error.lineno}: not valid JSON ({error.msg}).") from None
        except (ValueError, RecursionError) as error:
            number = text.count("\n", 0, start) + 1
            raise InputError(f"{name}, line {number}: {error}.") from None
    if UNNAMED in by_query and len(by_query) > 1:
        raise InputError(f"{name}: some lines name no query. Give each a query_id.")
    content = by_query.get(UNNAMED) or [(query, Pairs(entries)) for query, entries in by_query.items()]
    return Nested(Pairs(content), kind, name, text)


def _queries(line: Any, kind: Kind) -> list[tuple[str, list[Any]]]:
    if not isinstance(line, Pairs):
        raise ValueError('expected an object, such as {"query_id": ..., "doc_id": ...}')
    fields = _fields(line)
    held = next((fields[key] for key in _LISTS if isinstance(fields.get(key), list | Pairs)), None)
    if held is not None:
        return [(_query_in(fields, (*QUERY[:4], "id", *QUERY[4:])), _listed(held))]
    if fields.keys().isdisjoint(DOCUMENT) and all(isinstance(value, list | Pairs) for _, value in line):
        return [(query, _listed(entries)) for query, entries in line]
    return [(UNNAMED if kind is LENGTHS else _query_in(fields, QUERY), [fields])]


def _query_in(fields: dict[str, Any], keys: tuple[str, ...]) -> str:
    key = next((key for key in keys if key in fields), None)
    if key is None:
        return UNNAMED
    if isinstance(query := fields[key], Pairs):
        return _query_in(_fields(query), (*QUERY, "id"))
    if type(query) not in (str, int):
        raise ValueError(f"{query!r:.60} is not a query's id")
    return str(query).strip()


def _listed(entries: list[Any] | Pairs) -> list[Any]:
    if isinstance(entries, Pairs):
        return [[document, value] for document, value in entries]
    return [_fields(entry) if isinstance(entry, Pairs) else entry for entry in entries]


def _entry(entry: Any, kind: Kind, place: int) -> tuple[Any, str, Any]:
    """The document, what it is measured by, and its number: the higher, the better."""
    if isinstance(entry, list) and len(entry) == 2:
        return entry[0], kind.value, entry[1]
    document = entry
    if isinstance(entry, dict):
        document = next((entry[key] for key in DOCUMENT if entry.get(key) is not None), None)
        if document is None:
            raise ValueError("no field holds the document. Call it doc_id")
        for key in kind.headings:
            if key in entry:
                return document, kind.value, entry[key]
        if kind is RUN and (key := next((key for key in RANK if key in entry), "")):
            if not str(entry[key]).removesuffix(".0").isdecimal():
                raise ValueError(f"the rank of {document} is not a whole number")
            return document, "rank", -float(entry[key])
        # An unknown number may be a distance, or a grade of 0.
        if unknown := [key for key in entry.keys() - {*QUERY, *DOCUMENT} if type(entry[key]) in (int, float, bool)]:
            raise ValueError(f"no field holds the {kind.value}. If {min(unknown)} does, call it {kind.headings[0]}")
    if kind is LENGTHS:
        raise ValueError("no field holds the length. Call it tokens")
    return document, "order", -place if kind is RUN else 1


def _fields(pairs: Pairs) -> dict[str, Any]:
    return {_plain(key): value for key, value in pairs}


@lru_cache(1024)
def _plain(key: str) -> str:
    return re.sub(r"[\W_]", "", key.lower())
