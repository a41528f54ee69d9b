"""The real commands as servers, with a folder and a small web to search."""

import json
import os
import re
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import httpx2

from siftwell.store.database import Store
from siftwell.store.runs import Runs
from tests.support.reports import DOCUMENTS, save
from tests.support.server import Response, Server

QUESTION = "How often is the lens of the Skerry lighthouse cleaned?"
ANSWER = "The lens of the Skerry lighthouse is cleaned every Tuesday morning with rain water and a linen cloth."
WEB_QUESTION = "When does the ferry to Orrin leave?"
WEB_ANSWER = "The ferry to Orrin leaves the north pier at nine o'clock on every weekday."
SECRET = "The safe opens with the number 4711."

_FILLER = "Entry {} of the log notes a calm sea, a light wind from the west and two boats that passed before noon."


def write_notes(parent):
    """A folder, with a hidden file in it and a file beside it that no request may reach."""
    notes = parent / "notes"
    notes.mkdir()
    log = "\n\n".join(_FILLER.format(number) for number in range(40))
    (notes / "lighthouse.md").write_text(
        f"# The Skerry lighthouse\n\n## Log 🌊\n\n{log}\n\n## Care of the lens\n\n{ANSWER}\n\n"
        "## Fuel\n\nThe lamp of the Skerry lighthouse burns paraffin, which comes by boat once a month.\n",
        encoding="utf-8",
    )
    (notes / "garden.md").write_text("# The garden\n\nPotatoes and kale grow behind the wall, out of the wind.\n")
    (notes / ".safe.md").write_text(SECRET)
    (parent / "outside.md").write_text(SECRET)
    return notes


class Web(Server):
    """A SearXNG and the page that it finds. While `gate` is closed, searches wait, so that a run stays under way."""

    def __init__(self):
        self.gate = threading.Event()
        self.gate.set()
        self.refusal = None
        page = (
            f"<title>The Orrin ferry</title><article><h1>The Orrin ferry</h1><p>{WEB_ANSWER} The crossing takes "
            "forty minutes when the lake is calm.</p><p>Tickets are sold on board. Bicycles travel free of charge, "
            "and dogs must be kept on a lead on the upper deck at all times of the year.</p></article>"
        )
        super().__init__({"/search": self._search, "/ferry": page}, "127.0.0.71")

    def _search(self, request):
        self.gate.wait(60)
        if self.refusal:
            return Response("No", self.refusal)
        found = [{"url": self.url("/ferry"), "title": "The Orrin ferry", "content": "Times of the ferry to Orrin."}]
        return {"results": found if (request.query | request.form).get("pageno", "1") == "1" else []}

    @property
    def option(self):
        return f"--source=searxng={self.url('')}"

    @contextmanager
    def refusing(self, status):
        self.refusal = status
        try:
            yield
        finally:
            self.refusal = None

    @contextmanager
    def held(self):
        self.gate.clear()
        try:
            yield
        finally:
            self.gate.set()


def model_server(key):
    """Like OpenAI's, as far as trying a model needs."""

    def guarded(reply):
        refusal = Response('{"error": {"message": "Wrong key"}}', 401)
        return lambda request: reply if request.headers.get("authorization") == f"Bearer {key}" else refusal

    ready = {"choices": [{"message": {"role": "assistant", "content": '{"ready": true}'}, "finish_reason": "stop"}]}
    routes = {
        "/v1/models": guarded({"data": [{"id": "small"}, {"id": "large"}]}),
        "/v1/chat/completions": guarded(ready),
    }
    return Server(routes, "127.0.0.72")


def indexed(client, name):
    """The collection, once nothing of it waits to be indexed."""
    for _ in range(1200):
        collection = client.get(f"/api/collections/{name}").json()
        if not collection["indexing"]:
            return collection
        time.sleep(0.1)
    raise AssertionError(collection)


def environment(home, **settings):
    chosen = {"home": home, "requests_per_second": 500, "search_seconds": 60, "refresh": "true", **settings}
    return os.environ | {f"SIFTWELL_{name.upper()}": str(value) for name, value in chosen.items()}


@contextmanager
def started(home, *arguments, port=0, through=(), **settings):
    """Yields a client of the server, which sends its `token`, and has its `address`, `process` and `greeting`."""
    command = [*through, sys.executable, "-m", "siftwell", *map(str, arguments), f"--port={port}"]
    with subprocess.Popen(command, env=environment(home, **settings), stderr=subprocess.PIPE, text=True) as process:
        try:
            greeting = ""  # a warning about a folder may come first
            while not (address := re.search(r"http://[\d.:]+", greeting)):
                line = process.stderr.readline()
                assert line, greeting
                greeting += line
            with httpx2.Client(base_url=address[0], timeout=120, trust_env=False) as client:
                client.address, client.process, client.greeting = address[0], process, greeting
                client.token = settings.get("token") or (home / "token").read_text()
                client.headers["Authorization"] = f"Bearer {client.token}"
                yield client
        finally:
            process.terminate()
            log = process.communicate(timeout=60)[1]
        assert "Traceback" not in log, log


def saved(home, report, documents=DOCUMENTS, **setup):
    """Puts a run in a server's store, as the command line would, and gives its path in the app."""
    store = Store(home / "siftwell.db")
    save(Runs(store), report, documents, setup)
    store.close()
    return f"/runs/{report.run_id}"


def events(client, run_id, after=None):
    """Each server-sent event as it comes, with its id."""
    headers = {"Last-Event-ID": after} if after else {}
    with client.stream("GET", f"/api/runs/{run_id}/events", headers=headers) as reply:
        for line in reply.iter_lines():
            if line.startswith("id: "):
                id = line[4:]
            elif line.startswith("data: "):
                yield json.loads(line[6:]) | {"id": id}


def until(client, run_id, type):
    return next(event for event in events(client, run_id) if event["type"] == type)
