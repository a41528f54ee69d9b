"""From a path or a mapping to runs, judgments and lengths, each with the hash of what was read."""

import hashlib
import io
import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from isal import igzip, isal_zlib

from siftwell.errors import InputError
from siftwell.fusion.arrays import side_by_side
from siftwell.fusion.files.json_lines import is_json_lines, parse_json_lines
from siftwell.fusion.files.layout import JUDGMENTS, LENGTHS, RUN, Kind
from siftwell.fusion.files.nested import Nested
from siftwell.fusion.files.rows import Table
from siftwell.fusion.runs import UNNAMED, Judgments, Lengths, Origin, Rows, Run
from siftwell.text.files import decode

MAX_BYTES = 2 << 30
MAX_GRADE = 1000  # 2 ** grade must fit a float
_PIECE = 1 << 23
_JSON_OPENING = re.compile(rb'\s*(\{\s*["}]|\[\s*["\d\]\[{])')

FilePath = str | os.PathLike[str]
Source = FilePath | Mapping[Any, Any] | Iterable[Any]
Runs = Iterable[Source] | Mapping[str, Source]


def read_run(source: Source, name: str | None = None) -> Run:
    """Read a run from a file, `{query: {document: score}}` or `{query: [document, ...]}`."""
    if isinstance(source, Run):
        return source.renamed(name or source.name)
    name = name or (Path(source).stem if isinstance(source, str | os.PathLike) else "run")
    origin, rows = _open(source, RUN, name)
    return Run(name, rows.ranked(), origin)


def read_runs(sources: Runs) -> list[Run]:
    if isinstance(sources, str | os.PathLike | Run):
        sources = [sources]
    if not isinstance(sources, Mapping):
        listed = list(sources)
        sources = dict(zip(run_names(listed), listed, strict=True))
    if not sources:
        raise InputError("Give at least one run.")
    return side_by_side(lambda named: read_run(named[1], str(named[0])), sources.items())


def read_judgments(source: Source) -> Judgments:
    origin, rows = _open(source, JUDGMENTS, "the judgments")
    name = origin.path or "the judgments"
    if not rows.queries:
        raise InputError(f"There are no judgments in {name}.")
    if (top := abs(rows.values).max()) > MAX_GRADE:
        raise InputError(f"There is a grade of {top:g} in {name}, and the limit is {MAX_GRADE}. Is it a run?")
    return Judgments(rows, origin)


def read_lengths(source: Source) -> Lengths:
    origin, rows = _open(source, LENGTHS, "the lengths")
    tokens = rows.as_mapping().get(UNNAMED, {})
    if negative := [document for document, length in tokens.items() if length < 0]:
        raise InputError(f"{origin.path or 'The lengths'}: the length of {negative[0]} is negative.")
    return Lengths(tokens, origin)


def name_the_query(runs: list[Run], judgments: Judgments | None = None) -> tuple[list[Run], str]:
    """A plain list names no query. It takes that of the other inputs, which must then have only one."""
    tables: list[Iterable[str]] = [*runs, judgments.rows.queries if judgments else ()]
    queries = {query for table in tables for query in table}
    named = queries - {UNNAMED}
    if UNNAMED in queries and len(named) > 1:
        plain = next((run.name for run in runs if UNNAMED in run), "the judgments")
        raise InputError(f"A plain list of ids ({plain}) is for one query, but the other inputs have {len(named)}.")
    query = min(named, default="1")
    return [run.for_query(query) if UNNAMED in run else run for run in runs], query


def run_names(sources: Sequence[Source]) -> list[str]:
    """A file's stem; where stems clash, its whole name; where those do, its path; and then a number as well."""
    choices = []
    for place, source in enumerate(sources, 1):
        if isinstance(source, str | os.PathLike):
            path = Path(source)
            choices.append([path.stem, path.name, str(path), f"{path.stem}#{place}"])
        else:
            name = source.name if isinstance(source, Run) else f"run{place}"
            choices.append([name, name, name, f"{name}#{place}"])
    while clashes := {name for name, count in Counter(names[0] for names in choices).items() if count > 1}:
        choices = [(names[1:] or [names[0] + "#"]) if names[0] in clashes else names for names in choices]
    return [names[0] for names in choices]


def _open(source: Source, kind: Kind, name: str) -> tuple[Origin, Rows]:
    if not isinstance(source, str | os.PathLike):
        rows = Nested(source, kind, name).rows()
        return Origin(None, hashlib.sha256(json.dumps(rows.as_mapping(), sort_keys=True).encode()).hexdigest()), rows
    path = str(source)
    text, digest = _read_bytes(path)
    if not text.isascii() or b"\0" in text or b"\r" in text:  # otherwise it is what decoding and encoding would give
        text = decode(text, path).encode()
    if is_json_lines(text, path):
        return Origin(path, digest), parse_json_lines(text.decode(), kind, path).rows()
    if _JSON_OPENING.match(text) or path.lower().endswith((".json", ".json.gz")):
        return Origin(path, digest), Nested.parse(text.decode(), kind, path).rows()
    return Origin(path, digest), Table(text, kind, path).rows()


def _read_bytes(path: str) -> tuple[bytes, str]:
    """The unpacked content, and the hash of the file as it is stored."""
    try:
        with Path(path).open("rb") as stored:
            data = _up_to_limit(stored, path)
        digest = hashlib.sha256(data).hexdigest()
        return _up_to_limit(igzip.GzipFile(fileobj=io.BytesIO(data)), path) if data[:2] == b"\x1f\x8b" else data, digest
    except (EOFError, igzip.BadGzipFile, isal_zlib.error):
        raise InputError(f"{path} is a damaged gzip file. Fetch or pack it again.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def _up_to_limit(file: io.BufferedIOBase, path: str) -> bytes:
    kept, size = [], 0
    while piece := file.read(_PIECE):
        kept.append(piece)
        if (size := size + len(piece)) > MAX_BYTES:
            raise InputError(f"{path} holds more than {MAX_BYTES >> 20} MiB. Split it by query.")
    return b"".join(kept)
