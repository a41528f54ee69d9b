"""Saved runs. A round's pages and its report are committed together, so a killed run opens at its last round."""

import datetime as dt
import json
import zlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from siftwell.errors import InputError
from siftwell.records.documents import Document
from siftwell.records.report import Citation, Quality, Report, Statement, Strategy
from siftwell.records.request import Earlier
from siftwell.records.results import Problem
from siftwell.store.cache import forget, pin, unpin
from siftwell.store.database import Store, StoreError, storable
from siftwell.store.history import (
    Conversation,
    RunSummary,
    list_conversations,
    list_runs,
    searchable,
    turns_with,
    unsummarised,
)
from siftwell.store.snapshots import keep_page, load_pages, raw_digests

if TYPE_CHECKING:
    from siftwell.records.events import Event

LAST = "last"
_THE_RUN = "the run"
# An imported run could name any run as the one that it follows, and a watch would add a turn every day.
_JOIN_CONVERSATION = (
    "UPDATE runs SET conversation = coalesce((SELECT conversation FROM runs WHERE run_id = ?2), conversation)"
    " WHERE run_id = ?1 AND NOT imported AND run_id NOT IN (SELECT run_id FROM watch_runs)"
)


class UnknownRun(InputError):
    """No saved run, or more than one, goes by that name."""


class Runs:
    """Wherever a method takes `run`, that is an id, the unique start of one, or `last`."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._unsaved: dict[str, list[Document]] = {}
        self._summarise_older_runs()

    def start(self, run_id: str, question: str, setup: Mapping[str, Any], *, private: bool = False) -> None:
        """A run that is being resumed keeps its report, and takes the new setup. `private` if what it follows is."""
        with self.store.transaction() as db:
            self._insert(_before_any_round(run_id, question), imported=False)
            statement = "UPDATE runs SET setup = ?, private = max(private, ?) WHERE run_id = ?"
            db.execute(statement, (json.dumps(setup), private, run_id))

    def record(self, run_id: str, event: "Event") -> None:
        """Pages wait in this object until the next report, so a run's events must all come to the same one."""
        if event.type == "page_read":
            self._unsaved.setdefault(run_id, []).append(event.document)
        elif event.type in ("round_finished", "finished"):
            self._save(run_id, event.report, self._unsaved.get(run_id, ()))
            self._unsaved.pop(run_id, None)

    def discard_pages(self, run_id: str) -> None:
        """Those read since the last report."""
        self._unsaved.pop(run_id, None)

    def fail(self, run_id: str, cause: str) -> None:
        """Keep the report as it stands, with the cause as its last problem. A run that was never saved stays so."""
        with self.store.transaction(), suppress(UnknownRun):
            report = self.report(run_id)
            problems = (
                *(problem for problem in report.problems if problem.where != _THE_RUN),
                Problem(_THE_RUN, cause),
            )
            self._save(run_id, replace(report, stop_reason="failed", problems=problems), ())

    def rewrite(self, run: Earlier) -> None:
        """Put this report and these pages in place of the saved ones."""
        with self.store.transaction() as db:
            db.execute("DELETE FROM run_pages WHERE run_id = ?", (run.report.run_id,))
            self._save(run.report.run_id, run.report, run.documents.values())

    def add_imported(self, run: Earlier) -> bool:
        """Save another person's run, unless its id is taken."""
        with self.store.transaction():
            if added := self._insert(run.report, imported=True):
                self._save(run.report.run_id, run.report, run.documents.values())
        return added

    def resolve(self, run: str) -> str:
        name = storable(run.strip())
        with self.store.transaction(write=False) as db:
            if name.lower() == LAST:
                rows = db.execute("SELECT run_id FROM runs ORDER BY rowid DESC LIMIT 1").fetchall()
            else:
                query = "SELECT run_id FROM runs WHERE run_id >= ?1 AND run_id < ?1 || x'ff' ORDER BY run_id LIMIT 4"
                rows = db.execute(query, (name,)).fetchall() or db.execute(query, (name.lower(),)).fetchall()
        found: list[str] = [row["run_id"] for row in rows] if name else []
        if not found:
            raise UnknownRun(f"There is no saved run {name!r}. `siftwell history` lists them.")
        if len(found) > 1 and found[0] != name:
            raise UnknownRun(f"Several runs begin with {name!r}, such as {', '.join(found)}. Give more of the id.")
        return found[0]

    def report(self, run: str) -> Report:
        try:
            return Report.from_dict(json.loads(zlib.decompress(self._column("report", run))))
        except (zlib.error, json.JSONDecodeError):
            raise StoreError(f"The report of run {run} is damaged. `siftwell delete {run}` removes it.") from None

    def setup(self, run: str) -> dict[str, Any] | None:
        """None for an imported run, until it is resumed with sources that the user names."""
        setup: dict[str, Any] | None = json.loads(self._column("setup", run) or "null")
        return setup

    def documents(self, run: str, doc_ids: Iterable[str] | None = None) -> dict[str, Document]:
        """The saved pages by `doc_id`: all of them, or as many of those named as the run has."""
        with self.store.transaction(write=False) as db:
            return load_pages(db, self.resolve(run), doc_ids)

    def earlier(self, run: str, *, cited_only: bool = False) -> Earlier:
        with self.store.transaction(write=False):
            report = self.report(run)
            documents = self.documents(run, cited_ids(report) if cited_only else None)
            return Earlier(report, documents, bool(self._column("private", run)), bool(self._column("imported", run)))

    def latest_of(self, question: str) -> Earlier | None:
        """The last of one's own runs of this very question that has any pages."""
        query = (
            "SELECT run_id FROM runs WHERE question = ? AND NOT imported"
            " AND run_id IN (SELECT run_id FROM run_pages) ORDER BY rowid DESC LIMIT 1"
        )
        with self.store.transaction(write=False) as db:
            row = db.execute(query, (storable(question),)).fetchone()
            return self.earlier(row["run_id"]) if row else None

    def history(self, search: str = "", limit: int | None = None, offset: int = 0) -> list[RunSummary]:
        """Newest first. Each word or "quoted phrase" must be in the question, the evidence or a cited source's name."""
        with self.store.transaction(write=False) as db:
            return list_runs(db, search, limit, offset)

    def conversations(self, search: str, limit: int, offset: int = 0) -> list[Conversation]:
        with self.store.transaction(write=False) as db:
            return list_conversations(db, search, limit, offset)

    def conversation(self, run: str) -> tuple[RunSummary, ...]:
        """The run with those that it follows and that follow it, oldest first."""
        with self.store.transaction(write=False) as db:
            return turns_with(db, self.resolve(run))

    def delete(self, run: str) -> str:
        """Remove the run, and the pages that only it used, from the cache too. Return its whole id."""
        with self.store.transaction() as db:
            run_id = self.resolve(run)
            digests = raw_digests(db, run_id, None)
            doc_ids = [row["doc_id"] for row in db.execute("SELECT doc_id FROM run_pages WHERE run_id = ?", (run_id,))]
            db.execute("DELETE FROM runs WHERE run_id = ?", (run_id,))
            unpin(self.store, run_id)
            in_use = {row["raw_digest"] for row in db.execute("SELECT raw_digest FROM snapshots")} if digests else set()
            forget(self.store, set(digests) - in_use, [doc_id for doc_id in doc_ids if "://" in doc_id])
        self.store.checkpoint()
        return run_id

    def _summarise_older_runs(self) -> None:
        with self.store.transaction(write=False) as db:
            older = unsummarised(db)
        for run_id in older:
            with self.store.transaction() as db, suppress(UnknownRun, StoreError):  # a damaged one stays as it is
                db.execute("UPDATE runs SET conversation = run_id WHERE run_id = ? AND conversation IS NULL", (run_id,))
                db.execute("UPDATE runs SET words = run_id WHERE run_id = ?", (run_id,))
                report = self.report(run_id)
                db.execute("UPDATE runs SET words = ? WHERE run_id = ?", (searchable(report), run_id))
                db.execute(_JOIN_CONVERSATION, (run_id, report.follows and storable(report.follows)))

    def _column(self, name: str, run: str) -> Any:
        with self.store.transaction(write=False) as db:
            return db.execute(f"SELECT {name} FROM runs WHERE run_id = ?", (self.resolve(run),)).fetchone()[0]

    def _insert(self, report: Report, *, imported: bool) -> bool:
        columns = {"run_id": report.run_id, "conversation": report.run_id, "imported": imported, "private": imported}
        columns |= _columns(report)
        with self.store.transaction() as db:
            statement = f"INSERT OR IGNORE INTO runs ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
            return bool(db.execute(statement, [*columns.values()]).rowcount)

    def _save(self, run_id: str, report: Report, documents: Iterable[Document]) -> None:
        columns = _columns(report)
        with self.store.transaction() as db:
            statement = f"UPDATE runs SET {' = ?, '.join(columns)} = ? WHERE run_id = ?"
            if not db.execute(statement, [*columns.values(), run_id]).rowcount:
                return  # the user deleted the run while it was going
            db.execute(_JOIN_CONVERSATION, (run_id, report.follows and storable(report.follows)))
            for document in documents:
                keep_page(db, run_id, document)
                if document.private:
                    db.execute("UPDATE runs SET private = 1 WHERE run_id = ?", (run_id,))
            unpin(self.store, run_id)
            pin(self.store, run_id, raw_digests(db, run_id, cited_ids(report)))


def _columns(report: Report) -> dict[str, Any]:
    return {
        "question": storable(report.question),
        "created": report.created.isoformat(),
        "status": report.status,
        "stop_reason": report.stop_reason,
        "quality": report.quality.score,
        "words": searchable(report),
        "report": zlib.compress(json.dumps(report.to_dict()).encode(), 1),
    }


def all_statements(report: Report) -> list[Statement]:
    """Each once, with the sides of disagreements."""
    sides = [side.statement for disagreement in report.disagreements for side in disagreement.sides]
    return list(dict.fromkeys([*report.statements, *sides]))


def all_citations(report: Report) -> list[Citation]:
    """Each once, with those of the short answer and the table."""
    short = report.short_answer.citations if report.short_answer else ()
    groups = [*(part.citations for part in all_statements(report)), *(cell.citations for cell in report.cells)]
    return list(dict.fromkeys([*short, *(citation for group in groups for citation in group)]))


def cited_ids(report: Report) -> list[str]:
    cited = {citation.source_id for citation in all_citations(report)}
    return [source.doc_id for source in report.sources if source.source_id in cited]


def _before_any_round(run_id: str, question: str) -> Report:
    return Report(
        run_id=run_id,
        question=question,
        status="not_found",
        answer=(),
        sections=(),
        missing_aspects=(),
        disagreements=(),
        sources=(),
        strategy=Strategy(),
        rounds=(),
        stop_reason="interrupted",
        quality=Quality(0.0, "low", {}),
        problems=(),
        created=dt.datetime.now(dt.UTC),
    )
