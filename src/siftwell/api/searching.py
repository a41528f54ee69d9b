"""One list from many sources: `search` orders it by relevance, and `collect` by trust."""

import asyncio
import os
import re
from collections.abc import AsyncGenerator, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from siftwell.api.blocking import blocking
from siftwell.api.engine import Engine
from siftwell.errors import SiftwellError
from siftwell.records.places import Paths
from siftwell.records.results import Found, Query, TargetType, TimeRange
from siftwell.results.gathered import as_outcomes, read_results
from siftwell.results.listing import Data, collection_data, search_data
from siftwell.results.pipeline import Pipeline
from siftwell.settings.loading import load_settings
from siftwell.toolbox.records import EVERYTHING, Selection
from siftwell.toolbox.search import query_of
from siftwell.toolbox.toolbox import Toolbox

Gathered = str | os.PathLike[str] | Iterable[Mapping[str, Any] | None]

_IDENTIFIER = re.compile(r"--\w[\w-]+|\w+_\w+")  # an option, a setting or an error's code


async def search_async(
    query: str,
    *,
    types: Sequence[TargetType] = (),
    time_range: TimeRange | None = None,
    within: Paths | None = None,
    sources: Sequence[str] | None = None,
    refresh: bool | None = None,
    **settings: Any,
) -> Data:
    """The data that `siftwell search --format json` prints. Raises SiftwellError if every source fails."""
    async with Engine(load_settings(within=within, sources=sources, refresh=refresh, **settings)) as engine:
        return answered(await search_with(engine, query, types=types, time_range=time_range))


async def collect_async(
    query: str,
    *,
    type: TargetType = "document",
    results: Gathered | None = None,
    time_range: TimeRange | None = None,
    within: Paths | None = None,
    sources: Sequence[str] | None = None,
    refresh: bool | None = None,
    **settings: Any,
) -> Data:
    """The data that `siftwell collect --format json` prints. With `results`, a list or its file, no source is asked."""
    async with Engine(load_settings(within=within, sources=sources, refresh=refresh, **settings)) as engine:
        return answered(await collect_with(engine, query, type=type, results=results, time_range=time_range))


search = blocking(search_async)
collect = blocking(collect_async)


async def search_with(
    engine: Engine,
    query: str,
    *,
    types: Sequence[TargetType] = (),
    time_range: TimeRange | None = None,
    selection: Selection = EVERYTHING,
) -> Data:
    """If every source fails, `all_failed` says so; `answered` turns that into an error."""
    found, notes = await Toolbox(engine).found(query_of(query, engine.settings, types, time_range), selection)
    return _listing(found, engine, notes)


async def search_each(
    engine: Engine,
    queries: Iterable[str],
    *,
    types: Sequence[TargetType] = (),
    time_range: TimeRange | None = None,
    selection: Selection = EVERYTHING,
) -> AsyncGenerator[Data]:
    """One after another, waiting for each source's rate limit so that no list has gaps."""
    tools = Toolbox(engine)
    for query in [query_of(query, engine.settings, types, time_range) for query in queries]:
        found, notes = await tools.found(query, selection, patient=True)
        yield _listing(found, engine, notes)


async def collect_with(
    engine: Engine,
    query: str,
    *,
    type: TargetType = "document",
    results: Gathered | None = None,
    time_range: TimeRange | None = None,
) -> Data:
    if results is None:
        listing = await search_with(engine, query, types=[type], time_range=time_range)
    else:
        listing = await asyncio.to_thread(
            _merge_gathered, engine, query_of(query, engine.settings, [type], time_range), results
        )
    return collection_data(listing, type, engine.clock())


def answered(listing: Data) -> Data:
    if listing["all_failed"]:
        causes = "".join(f"\n  {problem['where']}: {problem['cause']}" for problem in listing["problems"])
        raise SiftwellError(f"Every source failed.{causes}")
    return listing


def _listing(found: Found, engine: Engine, notes: Sequence[str]) -> Data:
    """For an identifier alone, the passages that have it, if any does. The others only share its parts."""
    if _IDENTIFIER.fullmatch(name := found.query.text):
        results, is_held = [], False
        for result in found.results:
            first, *others = result.hits
            matches = tuple(match for match in first.matches if name.lower() in match.passage.labelled_text.lower())
            is_held |= bool(matches)
            if matches or not first.matches:
                results.append(replace(result, hits=(replace(first, matches=matches), *others)))
        if is_held:
            note = f"Of your documents, only passages that have {name} are listed. Add a word to search by meaning."
            found, notes = replace(found, results=tuple(results)), [*notes, note]
    return search_data(found, engine.settings, notes)


def _merge_gathered(engine: Engine, query: Query, results: Gathered) -> Data:
    if isinstance(results, str | os.PathLike):
        entries, origin = read_results(Path(results).expanduser()), str(results)
    else:
        entries, origin = list(results), "The results"
    today = engine.clock().date()
    found = Pipeline(engine.settings).run(query, as_outcomes(entries, origin, today, engine.settings), today)
    return search_data(found, engine.settings)
