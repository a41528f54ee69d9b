"""Listing and searching saved runs, one by one or as conversations."""

import datetime as dt
import json
import re
import sqlite3
import unicodedata
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import TYPE_CHECKING

from siftwell.store.database import storable
from siftwell.text.folding import without_accents

if TYPE_CHECKING:  # a list of runs needs none of their reports
    from siftwell.records.report import JudgedSource, Report, Status, StopReason

_COLUMNS = (
    "SELECT run_id, question, created, status, stop_reason, quality, imported, watch, conversation"
    " FROM runs LEFT JOIN watch_runs USING (run_id)"
)
_MATCHES = "NOT EXISTS (SELECT 1 FROM json_each(?1) WHERE NOT instr(words, value))"
_PHRASE_OR_WORD = re.compile(r'["“”„«»]([^"“”„«»]*)["“”„«»]?|([^\s"“”„«»]+)')


@dataclass(frozen=True)
class RunSummary:
    run_id: str
    question: str
    created: dt.datetime
    status: "Status"
    stop_reason: "StopReason"
    quality: float
    imported: bool
    watch: str | None  # the run that its watch began from
    conversation: str = ""  # the run that it follows up, by any number of steps; or its own id


@dataclass(frozen=True)
class Conversation:
    turns: tuple[RunSummary, ...]  # oldest first
    found: str  # the latest of them that has the words searched for


def searchable(report: "Report") -> str:
    """A file goes by its name: its folders would match every run on them."""
    names = [f"{source.title} {_name_of(source)}" for source in report.sources if source.cited]
    return _folded(
        " ".join([report.run_id, report.question, *(statement.text for statement in report.statements), *names])
    )


def _name_of(source: "JudgedSource") -> str:
    return source.doc_id if "://" in source.doc_id else PureWindowsPath(source.doc_id).name  # it knows both slashes


def unsummarised(db: sqlite3.Connection) -> list[str]:
    """The runs of an older store, until their reports have been read for the words to search."""
    return [run_id for (run_id,) in db.execute("SELECT run_id FROM runs WHERE words = '' ORDER BY rowid")]


def list_runs(db: sqlite3.Connection, search: str, limit: int | None, offset: int) -> list[RunSummary]:
    rows = db.execute(
        f"{_COLUMNS} WHERE {_MATCHES} ORDER BY julianday(created) DESC, runs.rowid DESC LIMIT ?2 OFFSET ?3",
        (_terms(search), -1 if limit is None else limit, offset),
    )
    return [*map(_summary, rows)]


def list_conversations(db: sqlite3.Connection, search: str, limit: int, offset: int) -> list[Conversation]:
    rows = db.execute(
        f"SELECT run_id, max(julianday(created)) AS latest FROM runs WHERE {_MATCHES}"
        " GROUP BY conversation ORDER BY latest DESC, rowid DESC LIMIT ?2 OFFSET ?3",
        (_terms(search), limit, offset),
    ).fetchall()
    return [Conversation(turns_with(db, row["run_id"]), row["run_id"]) for row in rows]


def turns_with(db: sqlite3.Connection, run_id: str) -> tuple[RunSummary, ...]:
    query = f"{_COLUMNS} WHERE conversation = (SELECT conversation FROM runs WHERE run_id = ?) ORDER BY runs.rowid"
    return tuple(map(_summary, db.execute(query, (run_id,))))


def _summary(row: sqlite3.Row) -> RunSummary:
    created = dt.datetime.fromisoformat(row["created"])
    return RunSummary(**{**row, "created": created, "imported": bool(row["imported"])})


def _terms(search: str) -> str:
    """Words, and phrases in quotation marks."""
    found = _PHRASE_OR_WORD.findall(_folded(search))
    return json.dumps([phrase.strip() or word.strip(",.;:?!") or word for phrase, word in found])


def _folded(text: str) -> str:
    letters = without_accents(storable(text)).replace("’", "'")
    return " ".join(unicodedata.normalize("NFC", letters).casefold().split())
