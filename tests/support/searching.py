"""Made-up results, and searches of local servers."""

import asyncio
import datetime as dt

from siftwell.api.engine import Engine
from siftwell.records.results import Query
from siftwell.results.gathered import as_outcomes
from siftwell.results.pipeline import Pipeline
from siftwell.results.urls import host_of
from siftwell.settings.loading import load_settings
from siftwell.settings.search import SearchSettings

TODAY = dt.date(2026, 6, 15)


def entry(url, title="", snippet="", source="engine", **more):
    return {"source": source, "url": url, "title": title, "snippet": snippet, **more}


def merge(entries, query="something", **settings):
    chosen = SearchSettings(**settings)
    return Pipeline(chosen).run(Query(query), as_outcomes(entries, "the list", TODAY, chosen), TODAY)


def searxng_reply(*names):
    results = [{"url": f"https://{name}.example/", "title": name, "content": f"About {name}."} for name in names]
    return {"results": results, "unresponsive_engines": []}


def run_searches(sources, *queries, together=False, seconds=None, **settings):
    """Each query's `Found`, from one engine. Every source must name its address, so that none is a public host."""
    assert sources and all(host_of(source.partition("=")[2]).startswith("127.0.") for source in sources)

    async def work():
        async with Engine(load_settings(sources=sources, **settings)) as engine:
            asked = [Query(query) if isinstance(query, str) else query for query in queries]
            if together:
                return await asyncio.gather(*(engine.searcher.search(query, seconds) for query in asked))
            return [await engine.searcher.search(query, seconds) for query in asked]

    return asyncio.run(work())
