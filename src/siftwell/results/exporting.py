"""Results for other programs: CSV for spreadsheets, and TREC runs for the lab."""

import csv
import io
import re
from collections.abc import Iterable
from urllib.parse import quote

from siftwell.records.results import TRUST_PARTS, qualified_id
from siftwell.results.listing import Data
from siftwell.text.safe import inert

_COLUMNS = ("result_id", "title", "url", "best_snippet", "published_date", "relevance", "trust_score", "source_count")


def csv_text(listing: Data) -> str:
    """All text is quoted, so that a spreadsheet which splits at semicolons cannot start a cell inside it."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow([*_COLUMNS, "sources", "urls", *(f"trust_{part}" for part in TRUST_PARTS)])
    for result in listing["results"]:
        sources, urls = (dict.fromkeys(hit[name] for hit in result["sources"]) for name in ("source", "url"))
        row = [*(result[name] for name in _COLUMNS), ", ".join(sources), " ".join(urls), *result["trust"].values()]
        writer.writerow(inert(value) if isinstance(value, str) else value for value in row)
    return text.getvalue()


def fused_run(question_id: str | int, listing: Data) -> str:
    return _run_lines(question_id, _doc_ids(listing), "fused")


def source_run(question_id: str | int, listing: Data, source: str) -> str:
    """One source's order. A document has the id of its merged result, so that the runs can be compared."""
    ranked = sorted(
        (hit["rank"], doc_id)
        for result, doc_id in zip(listing["results"], _doc_ids(listing), strict=True)
        for hit in result["sources"]
        if hit["source"] == source
    )
    return _run_lines(question_id, (doc_id for _, doc_id in ranked), source)


def _doc_ids(listing: Data) -> list[str]:
    """Two corpora may give one id to different documents. The better result keeps it."""
    ids: dict[str, None] = {}
    for result in listing["results"]:
        doc_id = result["doc_id"]
        while doc_id in ids:
            doc_id = qualified_id(result["sources"][0]["source"], doc_id)
        ids[doc_id] = None
    return list(ids)


def _run_lines(question_id: str | int, doc_ids: Iterable[str], tag: str) -> str:
    # Readers order by score and break ties in their own way, so the scores fall strictly.
    ids = list(dict.fromkeys(map(_one_field, doc_ids)))
    question, tag = _one_field(str(question_id)), _one_field(tag)
    return "".join(f"{question} Q0 {doc} {rank} {len(ids) + 1 - rank} {tag}\n" for rank, doc in enumerate(ids, 1))


def _one_field(text: str) -> str:
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]", lambda space: quote(space[0]), text)
