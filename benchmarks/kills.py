"""Kill siftwell at random moments, then check that nothing was lost and that the next start works.

    python benchmarks/kills.py [--kills 200] [--seed 0] [--only NAME...]

Each trial is a fork of this process, which has loaded the libraries and models and has run nothing, so the moments fall
in the work and not in Python's start. The moment is uniform over the time that the work takes when it is left alone. A
trial that ends before its kill is not counted.
SIGKILL is no power cut: what the kernel was given still reaches the disk.
"""

import argparse
import asyncio
import gzip
import json
import logging
import os
import random
import secrets
import shutil
import signal
import sqlite3
import sys
import tempfile
import time
import traceback
from collections import Counter
from contextlib import asynccontextmanager, closing
from pathlib import Path

import httpx2
import platformdirs

import siftwell
from siftwell.api.engine import Engine
from siftwell.records.results import Query
from siftwell.settings.loading import load_settings
from siftwell.text.files import write_file
from siftwell.web.app import create_app
from siftwell.web.listening import listen

FIXTURES = Path(__file__).resolve().parents[1] / "tests" / "fixtures"
HOME, NOTES = Path("home"), Path("notes")
QUESTION = "Which key opens the door of room 3?"


def note(number, version):
    """It has one word that no other note or version has, and shows whether it is whole."""
    text = f"The door of room {number} opens with the key marked k{number}v{version}x."
    return f"# Room {number}\n\n{text}\n\n## Cleaning\n\nRoom {number} is swept on Mondays. The end.\n".encode()


def write_notes(numbers, version):
    NOTES.mkdir(exist_ok=True)
    for number in numbers:
        write_file(NOTES / f"{number}.md", note(number, version))


def check_store():
    with closing(sqlite3.connect(HOME / "siftwell.db")) as store:
        assert store.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert store.execute("PRAGMA foreign_key_check").fetchall() == []


async def check_index(place, folder):
    """Each file is found by its own word, and a word of no present file finds nothing."""
    present = {file.read_bytes() for file in folder.glob("*.md")}
    async with Engine(load_settings(within=[place])) as engine:
        [library] = engine.libraries.indexes(engine.settings.within)
        assert (await library.complete()).problems == ()
        snapshot, vectors = await library.current()
        assert (snapshot.contents.documents, len(vectors.missing)) == (len(present), 0)
        for number in range(8):
            for version in (1, 2):
                hits = snapshot.search("", Query(f"k{number}v{version}x", 10), engine.settings).hits
                exact = [hit for hit in hits if any(f"k{number}v{version}x" in one.passage.text for one in hit.matches)]
                assert len(exact) == (note(number, version) in present), (number, version)


class Indexing:
    """A first index, and then an update with changed, deleted and new files."""

    async def prepare(self):
        write_notes(range(6), 1)

    async def work(self, say):
        await siftwell.build_index_async(NOTES)
        write_notes(range(3, 8), 2)
        (NOTES / "0.md").unlink()
        await siftwell.build_index_async(NOTES)

    async def check(self, said):
        await check_index(NOTES, NOTES)


class Asking:
    """A question in a store that holds an earlier run."""

    async def prepare(self):
        write_notes(range(4), 1)
        await siftwell.ask_async(QUESTION, within=NOTES)

    async def work(self, say):
        async for event in siftwell.ask_events(QUESTION, within=NOTES, aspects=["the key", "the cleaning"]):
            if event.type in ("round_finished", "finished"):
                say([event.report.run_id, len(event.report.rounds)])

    async def check(self, said):
        saved = {run.run_id: siftwell.load_report(run.run_id) for run in siftwell.history()}
        assert saved
        assert all(len(saved[run].rounds) >= rounds for run, rounds in said)
        for run, report in saved.items():
            report = await siftwell.resume_async(run) if report.stop_reason == "interrupted" else report
            assert "k3v1x" in siftwell.render(report, "markdown")
            assert (await siftwell.verify_async(run)).ok
        check_store()


class Uploading:
    """Files are sent to a server in pieces, and some are then replaced, while it indexes them."""

    async def prepare(self):
        async with self.server() as client:
            (await client.post("/api/collections", json={"name": "rooms"})).raise_for_status()

    async def work(self, say):
        async def pieces(content):
            for start in range(0, len(content), 50):
                yield content[start : start + 50]
                await asyncio.sleep(0.003)

        async with self.server() as client:
            for number, version in [*((number, 1) for number in range(5)), (1, 2), (3, 2)]:
                url = f"/api/collections/rooms/files?path={number}.md&if_exists=replace"
                (await client.put(url, content=pieces(note(number, version)))).raise_for_status()
                say([number, version])
            await self.indexed(client)

    async def check(self, said):
        async with self.server() as client:
            (
                await client.put("/api/collections/rooms/files?path=7.md&if_exists=replace", content=note(7, 1))
            ).raise_for_status()
            await self.indexed(client)
        [folder] = {file.parent for file in HOME.rglob("7.md")}
        held = {int(file.stem): file.read_bytes() for file in folder.iterdir()}
        assert all(content in (note(number, 1), note(number, 2)) for number, content in held.items())
        assert all(held[number] in (note(number, version), note(number, 2)) for number, version in said)
        await check_index("@rooms", folder)
        check_store()

    @staticmethod
    async def indexed(client):
        while (state := (await client.get("/api/collections/rooms")).json())["waiting"] or state["indexing"]:
            await asyncio.sleep(0.02)
        assert state["problems"] == []

    @staticmethod
    @asynccontextmanager
    async def server():
        logging.getLogger("uvicorn.error").disabled = True  # it would report its cancellation, below
        address = asyncio.get_running_loop().create_future()
        settings = load_settings(port=0, token=(token := secrets.token_urlsafe()))
        serving = asyncio.create_task(listen(settings, create_app, lambda url, _: address.set_result(url)))
        await asyncio.wait([address, serving], return_when=asyncio.FIRST_COMPLETED)
        url = serving.result() if serving.done() else address.result()
        async with httpx2.AsyncClient(base_url=url, headers={"Authorization": f"Bearer {token}"}) as client:
            yield client
        serving.cancel()
        await asyncio.wait([serving])


class MigratingTheStore:
    """The first release's store is opened."""

    async def prepare(self):
        HOME.mkdir()
        (HOME / "siftwell.db").write_bytes(gzip.decompress((FIXTURES / "store-2.db.gz").read_bytes()))

    async def work(self, say):
        siftwell.history()

    async def check(self, said):
        assert len(runs := siftwell.history("sonar")) == 3
        assert [(await siftwell.verify_async(run.run_id)).ok for run in runs] == [True] * 3
        check_store()


class MigratingAnIndex:
    """The first release's index is opened."""

    async def prepare(self):
        shutil.copytree(FIXTURES / "index-1" / "notes", NOTES)
        async with Engine(load_settings()) as engine:
            shutil.copytree(FIXTURES / "index-1" / "index", engine.libraries.member(NOTES).home)

    async def work(self, say):
        await siftwell.build_index_async(NOTES)

    async def check(self, said):
        assert "vinegar" in str(await siftwell.search_async("descaling", within=NOTES))
        [indexed] = await siftwell.build_index_async(NOTES)
        assert (indexed.passages, indexed.embedded, indexed.problems) == (4, 4, ())


SCENES = {
    "indexing": Indexing(),
    "asking": Asking(),
    "uploading": Uploading(),
    "migrating-the-store": MigratingTheStore(),
    "migrating-an-index": MigratingAnIndex(),
}


def in_a_fork(work, kill_after=None):
    """The exit status, the seconds that it ran, and what it said."""
    heard, told = os.pipe()
    if not (child := os.fork()):
        status = 1
        try:
            signal.alarm(300)
            os.write(told, b"\n")
            asyncio.run(work(lambda words: os.write(told, json.dumps(words).encode() + b"\n")))
            status = 0
        except BaseException:  # noqa: BLE001 - nothing may return into the parent's loop
            traceback.print_exc()
        finally:
            os._exit(status)
    os.close(told)
    with os.fdopen(heard) as lines:
        lines.readline()
        start = time.perf_counter()
        if kill_after is not None:
            time.sleep(kill_after)
            os.kill(child, signal.SIGKILL)
        said = [json.loads(line) for line in lines]
    seconds = time.perf_counter() - start
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), seconds, said


def trials(scene, kills, chance):
    """How many kills were survived, and how many not. The working directory is empty, and is used again and again."""

    def restore():
        for name in (HOME, NOTES):
            shutil.rmtree(name, ignore_errors=True)
            if Path("prepared", name).exists():
                shutil.copytree(Path("prepared", name), name)

    assert in_a_fork(lambda _: scene.prepare())[0] == 0
    Path("prepared").mkdir()
    for name in filter(Path.exists, (HOME, NOTES)):
        name.rename(Path("prepared", name))
    restore()
    status, seconds, said = in_a_fork(scene.work)
    assert status == in_a_fork(lambda _: scene.check(said))[0] == 0, "it fails without a kill"
    outcomes = Counter()
    while outcomes.total() < kills:
        restore()
        moment = chance.uniform(0, seconds)
        status, _, said = in_a_fork(scene.work, moment)
        if status == 0:
            seconds = (seconds + moment) / 2  # it ran faster than when it was timed
            continue
        survived = status == -signal.SIGKILL and in_a_fork(lambda _, said=said: scene.check(said))[0] == 0
        outcomes[survived] += 1
        if not survived:
            print(f"The failure above followed a kill after {moment:.3f} of {seconds:.3f} s.", file=sys.stderr)
    return outcomes[True], outcomes[False]


def load_everything():
    """ONNX Runtime starts no thread until a model runs, so this process can still be forked."""
    import siftwell.index.libraries
    import siftwell.index.opensearch.export

    for name in siftwell.__all__:
        getattr(siftwell, name)
    models = Engine(load_settings()).models
    models.embedder(), models.reranker()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=200, help="in all, shared evenly")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", choices=SCENES, default=list(SCENES))
    options = parser.parse_args()
    for name in [name for name in os.environ if name.startswith("SIFTWELL_") and name != "SIFTWELL_MODEL_FOLDER"]:
        del os.environ[name]
    os.environ.setdefault("SIFTWELL_MODEL_FOLDER", str(platformdirs.user_cache_path("siftwell") / "models"))
    os.environ |= {"SIFTWELL_HOME": str(HOME), "SIFTWELL_ARCHIVE": "off"}
    chance, failures = random.Random(options.seed), 0
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        load_everything()
        print("| work | kills | nothing lost, and the next start works |\n|---|---|---|", flush=True)
        for name in options.only:
            os.chdir(tempfile.mkdtemp(dir=folder))
            survived, failed = trials(SCENES[name], -(-options.kills // len(options.only)), chance)
            print(f"| {name.replace('-', ' ')} | {survived + failed} | {survived} |", flush=True)
            failures += failed
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
