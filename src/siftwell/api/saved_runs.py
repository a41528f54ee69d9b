"""Saved research. `run` is always a run's id, the unique start of one, or `last`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from siftwell.api.blocking import blocking
from siftwell.api.engine import Engine
from siftwell.api.history import saved_runs
from siftwell.api.revisiting import ask_again, resume_request, verify_run
from siftwell.errors import InputError
from siftwell.records.events import OnProgress, ignore_progress
from siftwell.records.places import Paths
from siftwell.records.report import Report
from siftwell.saved.changes import Changes
from siftwell.saved.exports import export_bytes, import_file
from siftwell.saved.setups import settings_for, settings_to_search
from siftwell.saved.verifying import Verification
from siftwell.store.watches import Watches
from siftwell.text.files import write_file


def export_run(run: str, path: str | os.PathLike[str], *, whole: bool = False, **settings: Any) -> None:
    """Write the report and its cited pages to one file: of private ones the cited sections, unless `whole`."""
    with saved_runs(**settings) as runs:
        write_file(Path(path), export_bytes(runs, run, whole=whole))


def import_run(path: str | os.PathLike[str], **settings: Any) -> Report:
    """Raises InputError, and saves nothing, if the file is damaged or fails `verify`."""
    try:
        with Path(path).expanduser().open("rb") as file, saved_runs(**settings) as runs:
            return import_file(runs, file, str(path))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


async def verify_async(
    run: str, *, live: bool = False, within: Paths | None = None, sources: Sequence[str] | None = None, **settings: Any
) -> Verification:
    """Check each quote against its saved page and, if `live`, against the original as it is today."""
    with saved_runs(**settings) as runs:
        run_id = runs.resolve(run)
        loaded = settings_for(runs.setup(run_id), within=within, sources=sources, **settings)
    async with Engine(loaded) as engine:
        return await verify_run(engine, run_id, live=live)


verify = blocking(verify_async)


async def resume_async(
    run: str,
    *,
    on_progress: OnProgress = ignore_progress,
    within: Paths | None = None,
    sources: Sequence[str] | None = None,
    max_rounds: int | None = None,
    **settings: Any,
) -> Report:
    """Go on with a run that was cut short, after its last finished round."""
    from siftwell.api.asking import finished_report  # verifying and exporting need none of the loop

    with saved_runs(**settings) as runs:
        run_id = runs.resolve(run)
        loaded = settings_to_search(runs, run_id, within=within, sources=sources, max_rounds=max_rounds, **settings)
        request = resume_request(runs, run_id, loaded)
    async with Engine(loaded, on_progress) as engine:
        return await finished_report(engine, request)


resume = blocking(resume_async)


async def watch_async(
    run: str,
    *,
    on_progress: OnProgress = ignore_progress,
    within: Paths | None = None,
    sources: Sequence[str] | None = None,
    **settings: Any,
) -> Changes:
    """Ask a run's question again, and tell what differs from the last time. Raises if every source fails."""
    with saved_runs(**settings) as runs:
        found = Watches(runs.store).find(run)
        loaded = settings_to_search(runs, found.latest, within=within, sources=sources, **settings | {"refresh": True})
    async with Engine(loaded, on_progress) as engine:
        return await ask_again(engine, found)


watch = blocking(watch_async)
