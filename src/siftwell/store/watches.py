"""Which runs belong to a watch, and what it has reported so far."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from siftwell.store.database import Store, storable
from siftwell.store.runs import Runs


@dataclass(frozen=True)
class Watch:
    name: str  # the id of the run that it began from
    latest: str  # the run to compare with
    standing: list[Any] | None  # None until the question has been asked again


class Watches:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._runs = Runs(store)

    def find(self, run: str) -> Watch:
        """Any run of a watch names it. So does the first one's whole id once that run is deleted, for cron's sake."""
        with self._store.transaction(write=False) as db:
            if db.execute("SELECT 1 FROM watch_runs WHERE watch = ?", (storable(run),)).fetchone():
                name = run
            else:
                name = self._runs.resolve(run)
                member = db.execute("SELECT watch FROM watch_runs WHERE run_id = ?", (name,)).fetchone()
                name = member["watch"] if member else name
            query = "SELECT run_id, standing FROM watch_runs WHERE watch = ? ORDER BY rowid DESC"
            latest = db.execute(query, (name,)).fetchone()
        return Watch(name, latest["run_id"], json.loads(latest["standing"])) if latest else Watch(name, name, None)

    def add(self, watch: Watch, run_id: str, standing: list[Any], *, quiet: bool) -> None:
        """Of the runs that found no difference only the newest is kept, so an hourly watch does not fill the store."""
        with self._store.transaction() as db:
            for row in db.execute("SELECT run_id FROM watch_runs WHERE watch = ? AND quiet", (watch.name,)).fetchall():
                self._runs.delete(row["run_id"])
            db.execute("UPDATE runs SET conversation = run_id WHERE run_id = ?", (run_id,))
            db.execute("INSERT INTO watch_runs VALUES (?, ?, ?, ?)", (run_id, watch.name, quiet, json.dumps(standing)))

    def forget_surroundings(self, urls: Collection[str]) -> None:
        """A finding keeps a few words from either side of its paragraph. Not of a document that was deleted."""
        with self._store.transaction() as db:
            for run_id, stored in db.execute("SELECT run_id, standing FROM watch_runs").fetchall():
                standing = json.loads(stored)
                if anchors := [old["anchor"] for old in standing if old["source"]["url"] in urls and old.get("anchor")]:
                    for anchor in anchors:
                        anchor.update(before="", after="")
                    db.execute("UPDATE watch_runs SET standing = ? WHERE run_id = ?", (json.dumps(standing), run_id))
