"""Going back to a saved run with an engine. Only that engine's folders, sources and addresses are reached."""

import asyncio
import datetime as dt
from collections.abc import Iterable, Iterator, Mapping
from contextlib import aclosing
from dataclasses import replace
from pathlib import Path

from siftwell.api.engine import Engine
from siftwell.errors import InputError, SiftwellError
from siftwell.records.places import collection_of, file_path
from siftwell.records.report import JudgedSource, Report
from siftwell.records.request import Earlier, Request
from siftwell.report import wording
from siftwell.report.links import is_file, is_web
from siftwell.saved.anchoring import Anchor, Original, anchor_of
from siftwell.saved.changes import FINDINGS, Changes, anchored, compare, findings_of, is_of_earlier_release
from siftwell.saved.exports import IMPORTED
from siftwell.saved.setups import seen_from_here
from siftwell.saved.verifying import (
    FIRST_HAND,
    Fault,
    Unread,
    Verification,
    cited_queries,
    fault_today,
    once_each,
    query_faults,
    verify_saved,
)
from siftwell.settings.loading import Settings
from siftwell.sources.base import Library
from siftwell.store.collections import CollectionStore, uploads_folder
from siftwell.store.runs import Runs, UnknownRun, all_citations
from siftwell.store.watches import Watch, Watches

_CUT_SHORT = ("interrupted", "time_budget", "max_rounds", "sources_failed", "failed")


Files = Mapping[str, Path | Unread]


async def verify_run(engine: Engine, run: str, *, live: bool = False, files: Files | None = None) -> Verification:
    """`files` says by URL where each cited file is today. By default they are looked for in the engine's folders."""
    runs = Runs(engine.store)
    saved = runs.earlier(run, cited_only=True)
    verification = await asyncio.to_thread(verify_saved, saved)
    if not live or not verification.ok:
        return verification
    sources = {source.source_id: source for source in saved.report.sources}
    cited = [(citation, sources[citation.source_id]) for citation in all_citations(saved.report)]
    uploads = {source.url for _, source in cited if _is_upload(engine, source)}
    known = _lost(engine, (source for _, source in cited)) if not saved.imported else {}
    today = await _originals(engine, (source for _, source in cited), {**(files or {}), **known})
    read_at = _read_no_earlier_than(runs, saved.report)

    def faults() -> Iterator[tuple[Fault, Anchor, Original | Unread]]:
        for citation, source in cited:
            page, original = saved.documents[source.doc_id], today[source.url]
            if not (isinstance(original, Original) and original.is_only_read_anew(page, read_at)):
                anchor = anchor_of(citation, page)
                if fault := fault_today(citation, source, anchor, original, page):
                    yield fault, anchor, original

    found = await asyncio.to_thread(once_each, faults())
    pages = {at: page.document for at, source in sources.items() if isinstance(page := today.get(source.url), Original)}
    queries = cited_queries(citation for citation, _ in cited)
    queries = [group for group in queries if all(citation.source_id in pages for citation in group)]
    found += await asyncio.to_thread(tuple, query_faults(queries, sources, pages, "changed"))
    copies = sum(isinstance(today[url], Original) for url in uploads)
    return replace(verification, live=True, faults=found, uploads=copies, queries=len(queries), queries_left=0)


def _is_upload(engine: Engine, source: JudgedSource) -> bool:
    return source.url.startswith(uploads_folder(engine.store).as_uri() + "/")


def _lost(engine: Engine, sources: Iterable[JudgedSource]) -> dict[str, Unread]:
    """The files that went with their collection, or out of it. None may be taken for a namesake elsewhere."""
    lost = {}
    for source in sources:
        named = next(filter(None, map(collection_of, source.found_by)), None)
        collection = named and CollectionStore(engine.store).find(named[0])
        if _is_upload(engine, source) and not file_path(source.url).exists():
            lost[source.url] = Unread("the upload was deleted, and no longer exists", gone=True)
        elif named and not collection and is_file(source.url) and not file_path(source.url).exists():
            lost[source.url] = Unread("its collection was deleted, and the file no longer exists", gone=True)
    return lost


def resume_request(runs: Runs, run: str, settings: Settings) -> Request:
    """For `research`. Raises InputError if the run has nothing left to do."""
    earlier = runs.earlier(run)
    report = earlier.report
    if wording.model_failures(report):
        return retry_request(runs, run)
    if report.stop_reason not in _CUT_SHORT:
        raise InputError(
            f"Run {report.run_id} is finished: {wording.why_stopped(report)}. "
            f"Read it with `siftwell show`, or build on it with `siftwell ask --follow {report.run_id}`."
        )
    if report.stop_reason == "max_rounds" and len(report.rounds) >= settings.max_rounds:
        done = len(report.rounds)
        raise InputError(f"Run {report.run_id} has had its rounds. Allow more, as with --max-rounds {done + 2}.")
    if not report.sources or report.stop_reason == "sources_failed":
        return retry_request(runs, run)
    return replace(_same_request(runs, report), resumes=seen_from_here(earlier, runs.setup(run)))


def retry_request(runs: Runs, run: str) -> Request:
    """Begin again under the same id, with no round counted."""
    report = runs.report(run)
    return replace(_same_request(runs, report), resumes=Earlier(replace(report, rounds=(), sources=())))


async def ask_again(engine: Engine, watch: Watch) -> Changes:
    """The engine's settings should have `refresh`, or a page read today is not read again."""
    from siftwell.api.asking import finished_report  # verifying needs none of the loop

    runs = Runs(engine.store)
    before = runs.earlier(watch.latest)
    read_at = _read_no_earlier_than(runs, before.report)
    standing = findings_of(before.report) if watch.standing is None else FINDINGS.validate_python(watch.standing)
    standing = anchored(standing, before)
    report = await finished_report(engine, _same_request(runs, before.report))
    # Pages that were listed and failed are compared, since one that is gone is news.
    if report.stop_reason == "sources_failed" and not any(is_web(problem.where) for problem in report.problems):
        runs.delete(report.run_id)
        causes = "; ".join(wording.problem_lines(report.problems))
        raise SiftwellError(f"Every source failed, so nothing was compared. {causes}")

    after = runs.earlier(report.run_id)
    pages = [page for page in after.documents.values() if page.via in FIRST_HAND]
    today: dict[str, Original | Unread] = {page.url: Original(page) for page in pages}
    # To tell a change from a better extraction takes the file itself.
    again = [old.source for old in standing if old.source.url not in today or is_of_earlier_release(before)]
    again += [source for source in report.sources if source.cited and is_of_earlier_release(before)]
    today |= await _originals(engine, (source for source in again if source.via in FIRST_HAND))
    changes, standing = compare(standing, before, after, today, read_at)

    Watches(engine.store).add(watch, report.run_id, FINDINGS.dump_python(standing, mode="json"), quiet=changes.quiet)
    names = {source.name for source in engine.sources}
    failed = [problem for problem in report.problems if problem.where in names]
    return replace(changes, problems=tuple(dict.fromkeys([*failed, *changes.problems])))


def _same_request(runs: Runs, report: Report) -> Request:
    setup = runs.setup(report.run_id)
    try:
        # A follow-up may need the earlier question to make sense, but gets none of that run's old pages.
        # An imported run's word is not taken for it: it could name a private question.
        follows = replace(runs.earlier(report.follows), documents={}) if report.follows and setup is not None else None
    except UnknownRun:
        follows = None
    saved = setup or {}
    aspects, history = tuple(saved.get("aspects", ())), tuple(saved.get("history", ()))
    return Request(report.question, aspects, report.id, follows=follows, history=history, mode=saved.get("mode"))


def _read_no_earlier_than(runs: Runs, report: Report) -> dt.datetime | None:
    """A follow-up takes over older pages, and an imported run read someone else's files."""
    return None if report.follows or runs.setup(report.run_id) is None or IMPORTED in report.notes else report.created


async def _originals(
    engine: Engine, sources: Iterable[JudgedSource], files: Files | None = None
) -> dict[str, Original | Unread]:
    from siftwell.reading.reader import Reader
    from siftwell.saved.originals import Originals
    from siftwell.sources.registry import open_site_apis, open_sources

    wanted = list(sources)
    settings = engine.settings.model_copy(update={"refresh": True, "archive": "off"})
    stored = CollectionStore(engine.store)
    present = (place for place in settings.within if not (named := collection_of(place)) or stored.find(named[0]))
    settings = settings.model_copy(update={"within": tuple(present)})
    libraries: list[Library] = []
    if settings.sources and any(source.via in ("file", "source") for source in wanted):
        libraries = [source for source in open_sources(settings, engine.http) if isinstance(source, Library)]
    sites = engine.libraries.sites(settings.within) if any(isinstance(place, str) for place in settings.within) else []
    if any(map(collection_of, settings.within)):
        places = [library.path for library in engine.libraries.indexes(settings.within, present_only=True)]
        settings = settings.model_copy(update={"within": tuple(places)})
    async with aclosing(Reader(settings, engine.http, engine.store, open_site_apis(settings, engine.http))) as reader:
        return await Originals(settings, reader, libraries, files, sites).read(wanted)
