"""Trying each part of the set-up for real, and saying what to do about those that fail."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from siftwell.api.engine import Engine
from siftwell.errors import SiftwellError
from siftwell.records.places import Place
from siftwell.records.results import Query
from siftwell.results.pipeline import Pipeline
from siftwell.searching import Searcher
from siftwell.settings.file import settings_file
from siftwell.sources.base import Library, Readiness, SourceSpec
from siftwell.sources.registry import RESERVES, open_source, parse_choices

Status = Literal["ok", "warning", "failed"]
Finding = tuple[Status, str]

_PROBE = "python"  # every source has results for it
_PROBLEMS_SHOWN = 3


@dataclass(frozen=True)
class Check:
    name: str
    status: Status  # with a warning, siftwell works but does less
    detail: str  # for a failure, the cause and the next step


async def examine(engine: Engine, *, models: bool = True) -> list[Check]:
    """Sends one query to each source and, with `models`, downloads those that are missing."""
    settings = engine.settings
    checks = [await _check("settings", partial(_settings, engine)), await _check("store", partial(_store, engine))]
    if any(check.status == "failed" for check in checks):
        return checks  # all else needs them
    specs = parse_choices(settings.sources or (() if settings.within else ("default",)))
    checks += await asyncio.gather(*(_check(f"source {spec.name}", partial(_source, engine, spec)) for spec in specs))
    trials = {f"folder {path}": partial(_folder, engine, path) for path in settings.within}
    if models:
        trials |= {f"model {job}": partial(_model, engine, job) for job in _MODEL_TRIALS}
    if specs:
        trials["browser"] = partial(_browser, engine)
    if settings.llm:
        trials[f"language model {settings.llm}"] = partial(_language_model, engine)
    return checks + [await _check(name, trial) for name, trial in trials.items()]


async def _check(name: str, trial: Callable[[], Awaitable[Finding]]) -> Check:
    try:
        return Check(name, *await trial())
    except (SiftwellError, OSError) as error:
        return Check(name, "failed", str(error))


async def _settings(engine: Engine) -> Finding:
    Pipeline(engine.settings)  # reads the lists of sites
    path = settings_file()
    return "ok", f"from {path}" if path.exists() else f"no file; one would be read from {path}"


async def _store(engine: Engine) -> Finding:
    with engine.store.transaction() as db:
        (verdict,) = db.execute("PRAGMA quick_check(1)").fetchone()
    if verdict != "ok":
        return "failed", f"{engine.store.path} is damaged ({verdict}). Restore a copy, or move it away."
    return "ok", str(engine.store.path)


async def _source(engine: Engine, spec: SourceSpec) -> Finding:
    source = open_source(spec, engine.settings, engine.http)
    if isinstance(source, Library):
        return _state(await source.prepare())
    searcher = Searcher([source], engine.settings, engine.store, engine.clock)
    found = await searcher.search(Query(_PROBE, types=source.types))
    (outcome,) = found.outcomes
    if found.problems:
        is_needed = spec.name not in RESERVES or spec.name in engine.settings.sources
        return "failed" if outcome.failed and is_needed else "warning", "; ".join(
            problem.cause for problem in found.problems
        )
    if not (count := len(outcome.reply.hits)):
        return "warning", f"it answers, but has nothing for `{_PROBE}`. Try `siftwell search` with words that it holds."
    return "ok", f"{count} result{'s' if count > 1 else ''} in {outcome.seconds:.1f} s"


async def _folder(engine: Engine, place: Place) -> Finding:
    from siftwell.index.folder import FolderLibrary

    (library,) = engine.libraries.open([place])
    return _state(await (library.examine() if isinstance(library, FolderLibrary) else library.prepare()))


def _state(readiness: Readiness) -> Finding:
    unread = [f"{problem.where}: {problem.cause}" for problem in readiness.problems]
    if len(unread) > _PROBLEMS_SHOWN:
        unread[_PROBLEMS_SHOWN:] = [f"and {len(unread) - _PROBLEMS_SHOWN:,} more, which `siftwell index` lists"]
    return "warning" if unread else "ok", "\n".join([*readiness.notes, *unread]) or "ready"


_MODEL_TRIALS: dict[str, Callable[[Any], object]] = {
    "embedder": lambda model: model.embed([_PROBE]),
    "reranker": lambda model: model.score(_PROBE, [_PROBE]),
    "entailer": lambda model: model.judge([(_PROBE, _PROBE)]),
}


async def _model(engine: Engine, job: str) -> Finding:
    await asyncio.to_thread(lambda: _MODEL_TRIALS[job](getattr(engine.models, job)()))
    return "ok", getattr(engine.settings, job)


async def _browser(engine: Engine) -> Finding:
    import httpx2

    from siftwell.net.budget import Budget
    from siftwell.net.wire import Response
    from siftwell.reading.browser import Browser, find_browser

    page = Response("http://doctor.invalid/", 200, httpx2.Headers({"content-type": "text/html"}), b"<p>Ready</p>")
    browser = Browser(engine.settings, engine.http)
    try:
        program = find_browser(engine.settings)
        async with browser.open(page, httpx2.Cookies(), Budget(engine.settings.url_seconds)):
            return "ok", program
    except SiftwellError as error:
        return (
            "warning",
            f"Pages that need scripts will not be read: {str(error).removeprefix('needed for this page, but ')}",
        )
    finally:
        await browser.aclose()


async def _language_model(engine: Engine) -> Finding:
    from siftwell.errors import ModelError
    from siftwell.llm.trial import try_out

    try:
        return "ok", (await try_out(engine.settings, engine.http)).abilities
    except ModelError as error:
        return "failed", f"{str(error).rstrip('.')}. Check that its server runs, and --llm-url."
