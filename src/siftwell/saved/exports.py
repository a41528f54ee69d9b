"""A run as one file: gzip of two JSON lines, a header with a checksum and then the report with its cited pages.

The file holds no setup and no raw bytes, so nothing in it can tell siftwell where to search or what to open.
"""

import gzip
import hashlib
import io
import json
import re
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO

from pydantic import ConfigDict, TypeAdapter, ValidationError, with_config

from siftwell.errors import InputError, SiftwellError
from siftwell.records.documents import Document
from siftwell.records.places import collection_of
from siftwell.records.report import Report
from siftwell.records.request import Earlier
from siftwell.saved.setups import places_of
from siftwell.saved.sharing import shareable
from siftwell.saved.verifying import verify_saved
from siftwell.store.collections import CollectionStore
from siftwell.store.runs import LAST, Runs, all_citations, all_statements

SUFFIX = ".siftwell"
MOST_BYTES = 100_000_000  # unpacked
MOST_VALUES = 3_000_000  # a value takes far more memory than the byte or two that it needs in the file
MOST_CITATIONS = 5000
IMPORTED = (
    "This run was imported, and its pages are the sender's copies. "
    "`siftwell verify RUN --live` checks its quotes against the originals."
)

_FORMAT, _VERSION = "siftwell-run", 3
_LONGEST_HEADER = 1000
_RUN_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{3,63}")


@with_config(ConfigDict(allow_inf_nan=False))
@dataclass(frozen=True)
class _Body:
    report: Report
    pages: tuple[Document, ...]


_BODY = TypeAdapter(_Body)


def export_bytes(runs: Runs, run: str, *, whole: bool = False) -> bytes:
    """Of a private document it holds the cited sections, or with `whole`, all the text."""
    setup = runs.setup(run) or {}
    saved = shareable(runs.earlier(run), _folders(runs, setup), setup.get("aspects", ()), whole=whole)
    content = _Body(_without_previews(saved.report), _without_raw(*saved.documents.values()))
    body = json.dumps(_BODY.dump_python(content, mode="json"))
    if len(body) > MOST_BYTES or _values_in(body.encode()) > MOST_VALUES:
        raise SiftwellError(
            "The pages that this run cites are too large for an export. `siftwell show` writes the report."
        )
    header = {"format": _FORMAT, "version": _VERSION, "sha256": hashlib.sha256(body.encode()).hexdigest()}
    return gzip.compress(f"{json.dumps(header)}\n{body}\n".encode(), compresslevel=6, mtime=0)


def import_file(runs: Runs, file: BinaryIO, name: str) -> Report:
    """Save an exported run if it is whole and passes `verify`. To import the same run again changes nothing."""
    try:
        run = _checked(_parsed(*_unpacked(file)))
    except InputError as error:
        raise InputError(f"{name} was not imported: {error}") from None
    report = run.report
    if IMPORTED not in report.notes:
        run = replace(run, report=replace(report, notes=(*report.notes, IMPORTED)))
    if not runs.add_imported(run) and _gist(runs.report(report.run_id)) != _gist(report):
        raise InputError(
            f"{name} was not imported: a different run is already saved as {report.run_id}. "
            f"To replace it, first run `siftwell delete {report.run_id}`."
        )
    return runs.report(report.run_id)


def _folders(runs: Runs, setup: Mapping[str, Any]) -> list[Path]:
    places = places_of(setup)
    for named in filter(None, map(collection_of, list(places))):
        collection = CollectionStore(runs.store).find(named[0])
        places += [*collection.places, collection.uploads] if collection else []
    return [place.expanduser() for place in places if isinstance(place, Path)]


def _gist(report: Report) -> object:
    """What a run has in common with each export of it."""
    return report.question, report.created, [statement.text for statement in all_statements(report)]


def _without_previews(report: Report) -> Report:
    """They are words of uncited pages, which stay behind, and so cannot be verified either."""
    return replace(report, see_also=tuple(replace(place, preview=None) for place in report.see_also))


def _unpacked(file: BinaryIO) -> tuple[bytes, int]:
    """The content, and the version of its format."""
    try:
        with gzip.GzipFile(fileobj=file) as lines:
            checksum, version = _header_in(lines.readline(_LONGEST_HEADER))
            body = io.BytesIO()
            while piece := lines.read(1 << 20):
                if body.write(piece) and body.tell() > MOST_BYTES + 1:
                    raise InputError(f"it unpacks to over {MOST_BYTES // 10**6} MB, which no export does.")
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"it is damaged, or was not made by `siftwell export` ({error}).") from None
    data = body.getvalue().rstrip()
    if hashlib.sha256(data).hexdigest() != checksum:
        raise InputError("it was changed after it was exported: its checksum does not match. Ask for a new copy.")
    return data, version


def _header_in(line: bytes) -> tuple[object, int]:
    try:
        header = json.loads(line)
    except (ValueError, RecursionError):
        header = None
    if not isinstance(header, dict) or header.get("format") != _FORMAT:
        raise InputError("it was not made by `siftwell export`.")
    if header.get("version") not in range(1, _VERSION + 1):
        raise InputError(
            f"it is of version {header.get('version')!r}, and this siftwell reads up to {_VERSION}. Upgrade it."
        )
    return header.get("sha256"), header["version"]


def _values_in(data: bytes) -> int:
    """At most: commas and brackets in the text count too."""
    return sum(map(data.count, b",[{"))


def _parsed(data: bytes, version: int) -> Earlier:
    if _values_in(data) > MOST_VALUES:
        raise InputError(f"it has over {MOST_VALUES:,} values, which no export does.")
    try:
        body = _BODY.validate_python(json.loads(data))
    except ValidationError as error:
        if error.error_count() > 100:  # to list them all could take minutes
            raise InputError("it is malformed throughout.") from None
        fault = error.errors()[0]
        raise InputError(
            f"it is malformed at {'.'.join(map(str, fault['loc'])) or 'the top'}: {fault['msg']}."
        ) from None
    except (ValueError, RecursionError):
        raise InputError("its content is not JSON, or is nested too deeply.") from None
    pages = (replace(page, extraction=1) if version == 1 else page for page in _without_raw(*body.pages))
    return Earlier(_without_previews(body.report), {page.doc_id: page for page in pages})


def _checked(run: Earlier) -> Earlier:
    report = run.report
    if not _RUN_ID.fullmatch(report.run_id) or report.run_id.lower() == LAST:
        raise InputError("its run id is not 4 to 64 letters, digits and hyphens.")
    if not 2000 <= report.created.year < 3000:
        raise InputError(f"its date, {report.created.date()}, cannot be right.")
    if [source.source_id for source in report.sources] != list(range(1, len(report.sources) + 1)):
        raise InputError("its sources are not numbered in order.")
    if (
        max(len(all_citations(report)), sum(len(statement.citations) for statement in all_statements(report)))
        > MOST_CITATIONS
    ):
        raise InputError(f"it has over {MOST_CITATIONS:,} citations, which no run does.")
    for page in run.documents.values():
        if not all(0 <= block.start <= block.end <= len(page.text) for block in page.blocks):
            raise InputError(f"the layout of {page.doc_id} does not fit its text, so one of them was altered.")
    if faults := verify_saved(run).faults:
        first = faults[0]
        more = f" ({len(faults) - 1} more checks fail.)" if len(faults) > 1 else ""
        raise InputError(f"it fails verification, as {first.cause}: “{first.text[:200]}”{more}")
    return run


def _without_raw(*pages: Document) -> tuple[Document, ...]:
    """A digest names bytes in one store only. In another it could name a page that the sender never saw."""
    return tuple(replace(page, raw_digest=None) for page in pages)
