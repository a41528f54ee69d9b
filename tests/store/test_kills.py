"""Real runs that share a store and are killed. SIFTWELL_TEST_KILLS=40 kills at more points."""

import json
import os
import random
import subprocess
import sys
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from siftwell.store.cache import raw_bytes
from siftwell.store.database import Store
from siftwell.store.runs import Runs
from tests.support.server import Server
from tests.support.web import article, search_server

RUN = """
import asyncio, json, sys
from siftwell.api.asking import ask_events

async def main():
    print(flush=True)
    async for event in ask_events(
        "How often do supplies come by boat?",
        aspects=["supplies by boat", "the keeper's wages", "who built the tower"],
        sources=["searxng=" + sys.argv[1]], allow_private=True, requests_per_second=500, refresh=True, stop="strict",
        max_rounds=3,
    ):
        if event.type in ("round_finished", "finished"):
            print(json.dumps([event.type, event.report.run_id, len(event.report.rounds)]), flush=True)

asyncio.run(main())
"""


def run(search, kill_after=None):
    """What the run announced. `kill_after` is a number of finished rounds, and seconds more."""
    with subprocess.Popen([sys.executable, "-c", RUN, search.url()], stdout=subprocess.PIPE, text=True) as process:
        lines = []
        if kill_after:
            rounds, seconds = kill_after
            lines = [process.stdout.readline() for _ in range(rounds + 1)]
            time.sleep(seconds)
            process.kill()
        lines += process.stdout.readlines()
    return [json.loads(line) for line in lines if line.strip()]


def test_every_finished_round_outlives_kills_and_a_second_process(home, models):
    models.reranker("en"), models.embedder("en")
    chance = random.Random(6)
    kills = [(number % 3, chance.random() ** 3) for number in range(int(os.environ.get("SIFTWELL_TEST_KILLS", "2")))]
    with Server({"/robots.txt": b"", "*": lambda request: article(f"rock {request.path[1:]}")}) as site:
        pages_for = lambda query: [site.url(f"/{zlib.crc32(query.encode()) + rank}") for rank in range(2)]  # noqa: E731
        with search_server(pages_for) as search, ThreadPoolExecutor(2) as two_at_once:
            whole, *killed = two_at_once.map(lambda kill: run(search, kill), [None, (1, 0), *kills])

    assert whole[-1][0] == "finished" and whole[-1][2] >= 2
    assert any(announced and announced[-1][0] != "finished" for announced in killed)
    with closing(Store(home / "siftwell.db")) as store:
        with store.transaction(write=False) as db:
            assert db.execute("PRAGMA integrity_check").fetchone()[0] == "ok"
        for _, run_id, rounds in (announced[-1] for announced in (whole, *killed) if announced):
            saved = Runs(store).earlier(run_id)
            cited = [saved.documents[source.doc_id] for source in saved.report.sources if source.cited]
            assert len(saved.report.rounds) >= rounds
            assert cited and all(raw_bytes(store, document.raw_digest) for document in cited)
