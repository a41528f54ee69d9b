"""Speed of searching: many slow sources beside the slowest alone, and merging as the number of results grows.

The sources are local servers. The results are AMBIENT's real ones; to pass 4,400, they are used again with their rare
words respelt, so that they are new results with the same common words. A fifth are duplicates.
"""

import argparse
import asyncio
import datetime as dt
import json
import random
import re
import statistics
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from siftwell.api.engine import Engine
from siftwell.records.results import Hit, Outcome, Query, Reply
from siftwell.results.gathered import as_outcomes
from siftwell.results.pipeline import Pipeline
from siftwell.settings.loading import Settings

ROOT = Path(__file__).parents[1]
DELAYS = (0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 1.0)
TODAY = dt.date(2026, 1, 1)
REPEATS = 5

Entry = dict[str, str]


def results(rows: list[Entry], count: int) -> list[Entry]:
    uses = Counter(word.lower() for row in rows for word in re.findall(r"[A-Za-z]+", f"{row['title']} {row['text']}"))

    def respelt(text: str, mark: str) -> str:
        return re.sub(r"[A-Za-z]+", lambda word: word[0] + mark * (uses[word[0].lower()] < 150), text)

    chance = random.Random(1)
    entries = []
    for number in range(count * 4 // 5):
        turn, row = number // len(rows), rows[number % len(rows)]
        mark = chr(ord("a") + turn) * 2 if turn else ""
        url = row["url"].replace("://", f"://{mark}", 1)
        entries.append({"url": url, "title": respelt(row["title"], mark), "snippet": respelt(row["text"], mark)})
    for number, entry in enumerate(chance.sample(entries, count - len(entries))):
        reprint = {"url": f"https://mirror{number}.example/", "title": f"{entry['title']} - Mirror"}
        entries.append(entry | (reprint if number % 2 else {}))
    chance.shuffle(entries)
    return [entry | {"source": f"engine{at % 8}", "published_date": "2025-05-01"} for at, entry in enumerate(entries)]


def time_merging(rows: list[Entry]) -> None:
    settings = Settings()
    lists = {count: results(rows, count) for count in (1000, 10_000)}
    seconds: dict[int, list[float]] = {count: [] for count in lists}
    for _ in range(REPEATS):
        for count, entries in lists.items():
            started = time.process_time()
            Pipeline(settings).run(Query("jaguar"), as_outcomes(entries, "results", TODAY, settings), TODAY)
            seconds[count].append(time.process_time() - started)
    small, large = (statistics.median(times) for times in seconds.values())
    print(f"converting, merging and scoring 1,000 results: {small:.2f} s of processor time")
    print(f"10,000 results: {large:.2f} s, {large / small:.1f} times that")

    hits = tuple(Hit("notes", f"file:///{at}", "Title", "Text", doc_id=str(at), digest=str(at)) for at in range(30))
    pipeline, started = Pipeline(settings), time.process_time()
    for _ in range(200):
        pipeline.run(Query("jaguar"), [Outcome("notes", "notes", "ok", Reply(hits))], TODAY)
    print(f"30 hits from a folder: {(time.process_time() - started) / 200 * 1000:.1f} ms")


async def time_search(sources: list[str], home: Path) -> float:
    async with Engine(Settings(sources=tuple(sources), home=home, refresh=True)) as engine:
        started = time.perf_counter()
        found = await engine.searcher.search(Query("aida"))
        assert not found.problems and len(found.outcomes) == len(sources)
        return time.perf_counter() - started


def time_slow_sources(rows: list[Entry]) -> None:
    sys.path.insert(0, str(ROOT))
    from tests.support.server import Response, Server

    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        sources = []
        for number, delay in enumerate(DELAYS):
            page = [row | {"content": row["text"]} for row in rows[5 * number : 5 * number + 10]]
            server = stack.enter_context(Server({"/search": Response({"results": page}, delay=delay)}))
            sources.append(f"searxng={server.url()}")
        rounds = [[asyncio.run(time_search(asked, home)) for asked in (sources, sources[-1:])] for _ in range(REPEATS)]
    print(f"eight sources of {DELAYS[0]} to {DELAYS[-1]} s, {sum(DELAYS):.2f} s in a row, beside the slowest alone:")
    for name, pick in (("median", statistics.median), ("best", min)):  # the two part on a busy machine
        together, alone = (pick(times) for times in zip(*rounds, strict=True))
        print(f"  {name} of {REPEATS}: {together:.2f} s and {alone:.2f} s, {together / alone:.2f} times")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data")
    corpus = parser.parse_args().data / "ambient" / "corpus.jsonl"
    rows = [json.loads(line) for line in corpus.read_text("utf-8").splitlines()]
    time_slow_sources(rows)
    time_merging(rows)


if __name__ == "__main__":
    main()
