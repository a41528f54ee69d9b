import re

import pytest

from tests.support.scripted import ScriptedModel
from tests.support.server import Response, Server
from tests.support.web import archive_server

HARBOUR = (
    "<title>Ferries</title><h1>Ferries</h1><p>The harbour ferry leaves the north pier at nine o'clock on every "
    "weekday, and the crossing takes forty minutes when the lake is calm.</p><p>Tickets are sold on board. Bicycles "
    "travel free of charge, and dogs must be kept on a lead on the upper deck at all times of the year.</p>"
)


@pytest.fixture(autouse=True)
def _quickly(monkeypatch):
    monkeypatch.setenv("SIFTWELL_REQUESTS_PER_SECOND", "1000")
    monkeypatch.setenv("SIFTWELL_BROWSER", "off")


@pytest.fixture
def public(monkeypatch):
    """Stands for all that is not the user's: a search engine, its pages, and the archive."""
    with Server(host="127.0.0.61") as site, archive_server({}, "127.0.0.62") as archive:
        results = [{"url": site.url(path), "title": "Ferries", "content": ""} for path in ("/ferry", "/lost")]
        site.refusal = None
        site.routes |= {"/search": lambda _: site.refusal or {"results": results}, "/ferry": HARBOUR}
        site.source, site.archive = f"searxng={site.url()}", archive
        site.heard = lambda: " ".join(f"{r.target} {r.body.decode()}" for r in site.requests + archive.requests).lower()
        monkeypatch.setenv("SIFTWELL_ARCHIVE", archive.url())
        monkeypatch.setenv("SIFTWELL_ALLOW_PRIVATE", "true")
        yield site


@pytest.fixture
def wiki():
    """Answers as MediaWiki's API does, with its `pages`: HTML by title."""

    def api(request):
        asked = request.query
        if asked.get("meta") == "siteinfo":
            return {"query": {"general": {"sitename": "Staff", "articlepath": "/wiki/$1"}}}
        if asked["action"] == "parse":
            title = asked["page"].replace("_", " ")
            return {"parse": {"title": title, "text": server.pages[title]}}
        found = [{"title": title, "snippet": re.sub("<.*?>", " ", html)[:150]} for title, html in server.pages.items()]
        return {"query": {"search": found}}

    with Server({"/api.php": api, "*": Response("Not found", 404)}, "127.0.0.63") as server:
        server.source, server.pages = f"mediawiki={server.url('/api.php')}", {}
        yield server


@pytest.fixture
def model():
    with Server() as server:
        yield ScriptedModel(server)
