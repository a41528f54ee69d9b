"""This checkout's speed on a manual, as ratios to the first release. The two take turns, on the same questions.

    python benchmarks/speed.py MANUAL [--rows index ask server lab] [--count 10] [--work FOLDER]

MANUAL is a folder, such as /usr/share/doc/postgresql-doc-15/html. Without --baseline-python, the first release is taken
from git and installed under the work folder. Indexes stay there, so that later runs can leave out the row `index`.
"""

import argparse
import asyncio
import json
import os
import secrets
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx2
import lab_speed
import platformdirs
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

ROOT = Path(__file__).resolve().parents[1]
FIRST_RELEASE = "ad083d2"
WARM_UP = "How do I make a backup?"
OLD, NEW = "first release", "this checkout"
TOKEN = secrets.token_urlsafe()
HTTP = {"headers": {"Authorization": f"Bearer {TOKEN}"}, "timeout": 600, "trust_env": False}


class Side:
    """One installation, with a home of its own."""

    def __init__(self, python, home, runtime):
        self.program = [python, "-m", "siftwell"]
        kept = {name: value for name, value in os.environ.items() if not name.startswith(("SIFTWELL_", "PYTHON"))}
        self.environment = kept | {
            "SIFTWELL_HOME": str(home),
            "SIFTWELL_TOKEN": TOKEN,
            "SIFTWELL_MODEL_FOLDER": str(platformdirs.user_cache_path("siftwell") / "models"),
            "SIFTWELL_ARCHIVE": "off",
            "SIFTWELL_RESIDENT": "off",
            "PYTHONPYCACHEPREFIX": str(home / "bytecode"),
            "XDG_RUNTIME_DIR": runtime,
        }

    def run(self, *arguments, resident=False):
        """Wall seconds, processor seconds, peak MiB and the output."""
        chosen = {"SIFTWELL_RESIDENT": "on"} if resident else {}
        return lab_speed.run([*self.program, *arguments], self.environment | chosen)

    @contextmanager
    def serving(self, *arguments):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        line = [*self.program, *arguments, "--port", str(port)]
        with subprocess.Popen(line, env=self.environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as server:
            try:
                while not _listens(port):
                    if server.poll() is not None:
                        sys.exit(f"{line} failed:\n{server.stderr.read().decode()}")
                    time.sleep(0.1)
                yield f"http://127.0.0.1:{port}"
            finally:
                server.terminate()
                server.communicate()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def first_release(work):
    folder = work / FIRST_RELEASE
    if not (folder / "run").exists():
        folder.mkdir(parents=True, exist_ok=True)
        archive = subprocess.run(["git", "archive", FIRST_RELEASE], cwd=ROOT, check=True, stdout=subprocess.PIPE)
        subprocess.run(["tar", "-x"], input=archive.stdout, cwd=folder, check=True)
    subprocess.run([folder / "run", "--help"], check=True, stdout=subprocess.DEVNULL)
    return folder / ".venv" / "bin" / "python"


def show(work, old, new):
    """Medians, and beside their ratio the lowest and highest ratio of a turn."""
    each = [one / other for one, other in zip(old, new, strict=True)]
    old, new = statistics.median(old), statistics.median(new)
    print(f"| {work} | {old:.2f} s | {new:.2f} s | {old / new:.1f} ({min(each):.1f} to {max(each):.1f}) |", flush=True)


def time_index(sides, manual):
    with tempfile.TemporaryDirectory() as folder:  # so that no side pays for converting its model
        Path(folder, "note.md").write_text(WARM_UP)
        for side in sides.values():
            side.run("index", folder)
    for side in sides.values():  # or its vectors would be used again
        for file in Path(side.environment["SIFTWELL_HOME"]).glob("cache/indexes/*/vectors-*"):
            file.unlink()
    old, new = (sides[name].run("index", manual, "--rebuild") for name in (OLD, NEW))
    show("`index`, processor time", [old[1]], [new[1]])
    show("`index`, wall time", [old[0]], [new[0]])


def time_ask(sides, manual, questions):
    def ask(name, question, resident=False):
        return sides[name].run("ask", question, "--in", manual, "--quiet", resident=resident)[:2]

    for name in sides:
        ask(name, WARM_UP)
    try:
        starting = ask(OLD, WARM_UP), ask(NEW, WARM_UP, resident=True)
        old, alone, resident = zip(
            *((ask(OLD, one), ask(NEW, one), ask(NEW, one, resident=True)) for one in questions), strict=True
        )
    finally:
        sides[NEW].run("resident", "--stop")
    (old, old_work), (alone, work), (resident, _) = (zip(*side, strict=True) for side in (old, alone, resident))
    show("a fresh `ask`, with the resident process running", old, resident)
    show("the `ask` that starts that process", starting[0][:1], starting[1][:1])
    show("a fresh `ask`, with that process switched off", old, alone)
    show("the same, in processor time", old_work, work)


def ask_server(client, address, question):
    """Seconds until the first event that holds a quote, and until the last event."""
    start, first = time.perf_counter(), None
    run = client.post(f"{address}/api/runs", json={"question": question}).raise_for_status().json()["run_id"]
    with client.stream("GET", f"{address}/api/runs/{run}/events") as events:
        for line in events.iter_lines():
            if first is None and '"quote"' in line:
                first = time.perf_counter() - start
    whole = time.perf_counter() - start
    state = client.get(f"{address}/api/runs/{run}").json()
    if state["state"] != "finished":
        sys.exit(f"{question!r} failed: {state['error']}")
    return first or whole, whole


async def search_as_agent(addresses, questions):
    seconds = defaultdict(list)
    async with (
        httpx2.AsyncClient(**HTTP) as http,
        Client(streamable_http_client(f"{addresses[OLD]}/mcp", http_client=http)) as old,
        Client(streamable_http_client(f"{addresses[NEW]}/mcp", http_client=http)) as new,
    ):
        for question in [WARM_UP, *questions]:
            for name, client in ((OLD, old), (NEW, new)):
                start = time.perf_counter()
                result = await client.call_tool("search", {"query": question})
                seconds[name].append(time.perf_counter() - start)
                if result.is_error:
                    sys.exit(f"{question!r} failed: {result.content}")
    return seconds[OLD][1:], seconds[NEW][1:]


def time_servers(sides, manual, questions):
    with ExitStack() as running, httpx2.Client(**HTTP) as client:
        addresses = [running.enter_context(sides[name].serving("serve", "--in", manual)) for name in (OLD, NEW)]
        _, *turns = ([ask_server(client, address, one) for address in addresses] for one in [WARM_UP, *questions])
    (old_first, old_whole), (new_first, new_whole) = (zip(*side, strict=True) for side in zip(*turns, strict=True))
    show("a question to a running server", old_whole, new_whole)
    show("until its first quote", old_first, new_first)
    with ExitStack() as running:
        addresses = {
            name: running.enter_context(sides[name].serving("mcp", "--http", "--in", manual)) for name in sides
        }
        old, new = asyncio.run(search_as_agent(addresses, questions))
    show("an agent's `search`", old, new)
    shares = (
        statistics.median(search) / statistics.median(whole) for search, whole in ((old, old_whole), (new, new_whole))
    )
    print("| that search, as a share of a question | {:.2f} | {:.2f} | |".format(*shares), flush=True)


def time_lab(sides, data, peer, repeats):
    peer, runs, qrels = peer or lab_speed.ranx_python(), sorted((data / "runs").iterdir()), data / "qrels.txt"
    with tempfile.TemporaryDirectory() as folder:
        fused = Path(folder, "fused.run")

        def turn():
            ours = [
                side.run("fuse", *runs, "-o", fused)[0] + side.run("eval", qrels, fused, "-m", "map")[0]
                for side in sides.values()
            ]
            return *ours, lab_speed.run([peer, ROOT / "benchmarks" / "lab_peer.py", "score", qrels, *runs])[0]

        turn()  # ranx compiles its code once
        old, new, ranx = zip(*(turn() for _ in range(repeats)), strict=True)
    show("`fuse`, then `eval`, on Robust03", old, new)
    show("the same, with ranx in the first column", ranx, new)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    rows = ["index", "ask", "server", "lab"]
    parser.add_argument("manual", type=Path)
    parser.add_argument("--rows", nargs="+", choices=rows, default=rows)
    parser.add_argument("--questions", type=Path, default=ROOT / "benchmarks/answers/questions/postgresql.jsonl")
    parser.add_argument("--count", type=int, default=10, help="questions, spread evenly over the file")
    parser.add_argument("--work", type=Path, default=platformdirs.user_cache_path("siftwell") / "speed")
    parser.add_argument("--baseline-python", type=Path, help="an interpreter that has the first release")
    parser.add_argument("--ranx-python", type=Path, help="an interpreter that has ranx")
    parser.add_argument("--robust03", type=Path, default=ROOT.parent / "shared/data/trec-robust03")
    parser.add_argument("--repeats", type=int, default=3, help="of the row `lab`")
    options = parser.parse_args()
    texts = [json.loads(line)["text"] for line in options.questions.read_text(encoding="utf-8").splitlines()]
    questions = texts[:: max(1, len(texts) // options.count)][: options.count]
    work, manual = options.work.absolute(), options.manual.absolute()
    pythons = {OLD: options.baseline_python or first_release(work), NEW: sys.executable}
    with tempfile.TemporaryDirectory() as runtime:
        sides = {name: Side(python, work / name.replace(" ", "-"), runtime) for name, python in pythons.items()}
        print(f"| work | {OLD} | {NEW} | times faster |\n|---|---|---|---|", flush=True)
        if "index" in options.rows:
            time_index(sides, manual)
        elif {"ask", "server"}.intersection(options.rows):
            for side in sides.values():
                side.run("index", manual)
        if "ask" in options.rows:
            time_ask(sides, manual, questions)
        if "server" in options.rows:
            time_servers(sides, manual, questions)
        if "lab" in options.rows:
            time_lab(sides, options.robust03, options.ranx_python, options.repeats)


if __name__ == "__main__":
    main()
