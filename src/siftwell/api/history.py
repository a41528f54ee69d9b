"""Listing, opening and deleting saved runs. It imports little, since that is most of the time that these take."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any

from siftwell.settings.base import BaseGroup
from siftwell.settings.file import read_settings_file, settings_file
from siftwell.store.database import Store
from siftwell.store.history import RunSummary, list_runs, unsummarised

if TYPE_CHECKING:
    from siftwell.records.report import Report
    from siftwell.store.runs import Runs


def _store(settings: dict[str, Any]) -> Store:
    """The other settings say nothing of where it is, and loading them would be a fifth of the time."""
    if not settings and "home" not in read_settings_file(settings_file()):
        return Store(BaseGroup().store_file)
    from siftwell.settings.loading import load_settings

    return Store(load_settings(**settings).store_file)


@contextmanager
def saved_runs(**settings: Any) -> Iterator["Runs"]:
    from siftwell.store.runs import Runs

    with closing(_store(settings)) as store:
        yield Runs(store)


def history(search: str = "", limit: int | None = None, **settings: Any) -> list[RunSummary]:
    """Newest first. Each word of `search` must be in the question, the evidence or a cited title."""
    with closing(_store(settings)) as store, store.transaction(write=False) as db:
        if not unsummarised(db):
            return list_runs(db, search, limit, 0)
    with saved_runs(**settings) as runs:
        return runs.history(search, limit)


def load_report(run: str, **settings: Any) -> "Report":
    with saved_runs(**settings) as runs:
        return runs.report(run)


def delete_run(run: str, **settings: Any) -> str:
    """Remove the run and the pages that only it used. Returns its whole id."""
    with saved_runs(**settings) as runs:
        return runs.delete(run)
