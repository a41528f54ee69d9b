"""What of a run is handed to another person: nothing of the user's own that it does not cite, and no path."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from siftwell.records.documents import Document
from siftwell.records.report import Report
from siftwell.records.request import Earlier
from siftwell.report.links import is_file, is_record
from siftwell.saved.abridging import abridged, cited_sections, records_in
from siftwell.saved.anchoring import blocks_of
from siftwell.store.runs import cited_ids

_OWN_SOURCE = "the sender's documents"


def shareable(run: Earlier, folders: Iterable[Path], typed: Sequence[str], *, whole: bool) -> Earlier:
    """Files are named from the `folders` that were searched. With `whole`, the cited ones are not cut."""
    private = {
        source.doc_id
        for source in run.report.sources
        if (page.private if (page := run.documents.get(source.doc_id)) else run.private and not run.imported)
    }
    folders = list(folders)
    if private or folders:
        keep = (lambda page, _: range(len(blocks_of(page)))) if whole else cited_sections
        run = _renamed(_without_uncited(abridged(run, private, keep, typed), private), folders)
    return replace(run, documents={id: run.documents[id] for id in cited_ids(run.report) if id in run.documents})


def _without_uncited(run: Earlier, private: set[str]) -> Earlier:
    """Problems, notes and what was skipped or dropped name files and folders too."""
    report = run.report
    shown = {*cited_ids(report), *(row.doc_id for row in (report.table.rows if report.table else ()))}
    kept = tuple(source for source in report.sources if source.doc_id in shown or source.doc_id not in private)
    left_out = [source for source in report.sources if source not in kept]
    places = [*(file.path for file in report.skipped), *(problem.where for problem in report.problems)]
    places += [name for source in report.sources if source.doc_id in private for name in source.found_by]
    names = {re.split(r"[/\\]", place)[-1] for place in (*places, *(source.doc_id for source in left_out))} - {""}
    notes = [note for note in report.notes if not any(name in note for name in (*names, "/", "\\"))]
    if report.problems:
        notes.append(f"The run met problems ({len(report.problems)}), which are left out as they may name files.")
    fields = replace(report, sources=kept, notes=tuple(notes), problems=(), dropped=(), skipped=()).to_dict()
    numbers = {source.source_id: number for number, source in enumerate(kept, 1)}
    for record in records_in(fields):
        record.update({name: numbers.get(record[name], 0) for name in {"source_id"} & record.keys()})
        record.update({name: numbers.get(record[name]) for name in {"reprint_of"} & record.keys()})
    return replace(run, report=Report.from_dict(fields))


def _renamed(run: Earlier, folders: Sequence[Path]) -> Earlier:
    roots = sorted({path.as_uri() + "/" for folder in folders for path in (folder.absolute(), folder.resolve())})
    taken: dict[str, str] = {}
    renamed: dict[str, dict[str, Any]] = {}
    for source in run.report.sources:
        if is_file(source.url) and not run.imported:
            file, mark, record = source.url.partition("?id=")
            root = next((root for root in roots if file.startswith(root)), file.rpartition("/")[0] + "/")
            name = file.removeprefix(root)
            if taken.setdefault(name, file) != file:  # another folder has a file of this name
                name = f"{source.source_id}/{name}"
            doc_id = unquote(name)
            if is_record(source.url):  # its id has a path in it only if it has none of its own, or shares it
                _, has_path, rest = source.doc_id.partition(doc_id.rpartition("/")[2])
                doc_id = doc_id + rest if has_path else source.doc_id.rpartition("#")[2]
            renamed[source.doc_id] = {"doc_id": doc_id, "url": f"file:///{name}{mark}{record}"}
    fields = run.report.to_dict()
    for listed in records_in(fields):
        doc_id = listed.get("doc_id", "")
        if "found_by" in listed and (doc_id in renamed or any(name.startswith("@") for name in listed["found_by"])):
            listed["found_by"] = [_OWN_SOURCE]
        listed.update({name: new for name, new in renamed.get(doc_id, {}).items() if name in listed})
    pages: list[Document] = [replace(page, **renamed.get(page.doc_id, {})) for page in run.documents.values()]
    return replace(run, report=Report.from_dict(fields), documents={page.doc_id: page for page in pages})
