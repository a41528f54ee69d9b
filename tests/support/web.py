"""Pages, an archive and a proxy for tests of reading, and clients that can reach only loopback."""

import json
import re
from contextlib import asynccontextmanager
from ipaddress import ip_address

from siftwell.net.client import HttpClient
from siftwell.reading.reader import Reader
from siftwell.settings.reading import ReadingSettings
from siftwell.store.database import Store
from tests.support.server import Response, Server, redirect

CAPTURED = "20190504120000"


def story(subject):
    return (
        f"<h1>About {subject}</h1>"
        f"<p>The keeper of {subject} trims the lamp every evening, and winds the clockwork that turns the lens. "
        "The light can be seen for twenty miles when the air is clear, and a horn sounds when it is not.</p>"
        "<p>Supplies come by boat on the first Monday of each month. In winter the landing is often too rough, "
        "so the store room holds enough oil, flour and coal to last until the spring.</p>"
    )


def article(subject):
    return f"<!doctype html><html><head><title>About {subject}</title></head><body>{story(subject)}</body></html>"


def application(script):
    """A page with no text until its script runs."""
    return f'<!doctype html><html><head><title>App</title></head><body><div id="app"></div><script>{script}</script>'


def show(markup):
    """The script that puts this markup on an `application` page."""
    literal = json.dumps(markup).replace("<", "\\u003c")
    return f"document.getElementById('app').innerHTML = {literal};"


def archive_server(copies, host="127.0.0.99"):
    """Answers as the Wayback Machine does, for a mapping of URLs to bodies."""

    def available(request):
        closest = {"available": True, "timestamp": CAPTURED, "status": "200"}
        return {"archived_snapshots": {"closest": closest} if request.query["url"] in copies else {}}

    def capture(request):
        stamp, url = re.search(r"/web/(\d+)id_/(.*)", request.target).groups()
        if url not in copies:
            return Response("Not archived", 404)
        if stamp != CAPTURED:
            return redirect(f"/web/{CAPTURED}id_/{url}")
        return Response(copies[url], headers={"Memento-Datetime": "Sat, 04 May 2019 12:00:00 GMT"})

    return Server({"/wayback/available": available, "*": capture}, host)


def search_server(urls, host="127.0.0.98"):
    """Answers as SearXNG does: with these URLs, or with those that a function gives for the query."""

    def search(request):
        asked = request.query | request.form
        found = urls(asked["q"]) if callable(urls) else urls
        results = [{"url": url, "title": f"Result {rank}", "content": ""} for rank, url in enumerate(found, 1)]
        return {"results": results if asked.get("pageno", "1") == "1" else []}

    return Server({"/search": search}, host)


def quick_settings(**settings):
    return ReadingSettings(
        **{"archive": "off", "archive_unlisted": True, "allow_private": True, "requests_per_second": 500, **settings}
    )


@asynccontextmanager
async def open_client(names=None, **settings):
    """`names` stands in for DNS, so that no test asks a real name server."""

    async def resolver(host):
        return [ip_address(address) for address in (names.get(host, ()) if names else ())]

    chosen = quick_settings(**settings)
    store = Store(chosen.data_folder / "siftwell.db")
    client = HttpClient(chosen, store, resolver)
    try:
        yield client, store
    finally:
        await client.aclose()
        store.close()


@asynccontextmanager
async def open_reader(names=None, **settings):
    async with open_client(names, **settings) as (client, store):
        reader = Reader(quick_settings(**settings), client, store)
        try:
            yield reader
        finally:
            await reader.aclose()
