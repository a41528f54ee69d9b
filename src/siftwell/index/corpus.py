"""JSON Lines corpora, read as a stream."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from siftwell.text.safe import printable

CORPUS_SUFFIXES = frozenset({".jsonl", ".ndjson"})
_FIELDS = frozenset({"id", "_id", "title", "text"})


class Record(NamedTuple):
    line: int
    doc_id: str | None
    title: str
    text: str
    raw: bytes


def is_corpus(path: str) -> bool:
    return Path(path).suffix.lower() in CORPUS_SUFFIXES


def read_corpus(path: Path, longest_line: int, on_bad_line: Callable[[int, str], None]) -> Iterator[Record]:
    with path.open("rb") as file:
        encoding = json.detect_encoding(file.read(4))
    with path.open(encoding=encoding, errors="surrogateescape" if encoding.startswith("utf-8") else "replace") as lines:
        for number, line in enumerate(iter(lambda: lines.readline(longest_line), ""), 1):
            if len(line) == longest_line and not line.endswith("\n"):
                while (rest := lines.readline(longest_line)) and not rest.endswith("\n"):
                    pass
                on_bad_line(number, "is too long; raise `max_file_megabytes`")
            elif not line.isspace():
                try:
                    yield _record(number, line.lstrip("\ufeff"))  # joined files keep their byte order marks
                except ValueError as error:
                    on_bad_line(number, str(error))


def _record(number: int, line: str) -> Record:
    try:
        raw = line.encode()
        fields = json.loads(line)
    except UnicodeError:
        raise ValueError("is not UTF-8; save the file as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise ValueError(f"is not JSON ({getattr(error, 'msg', 'too large')}); put one object on each line") from None
    if not isinstance(fields, dict):
        raise ValueError("is not an object; put one {id, title, text} on each line")
    if fields.keys() - _FIELDS:
        fields = {name.strip().lower(): value for name, value in fields.items()}
    doc_id = _text(fields, "id") or _text(fields, "_id")
    if "text" not in fields:
        raise ValueError("has no field `text`")
    title = _text(fields, "title")
    if not (text := _text(fields, "text") or title):
        raise ValueError("has an empty `text`")
    return Record(number, printable(doc_id) or None, printable(title), text, raw)


def _text(fields: dict[str, Any], name: str) -> str:
    value = fields.get(name)
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, list | dict):
        raise ValueError(f"has a list or an object as its `{name}`, where a string belongs")
    return "" if value is None else str(value)
