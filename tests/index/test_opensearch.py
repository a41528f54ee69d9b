"""Against a real server, but for what is hard to bring about there: for that, a local stand-in."""

import asyncio
import base64
import json
import os
import uuid
from contextlib import suppress

import pytest

from siftwell.api.engine import Engine
from siftwell.api.indexing import build_index
from siftwell.errors import InputError, SiftwellError
from siftwell.index.opensearch.client import Client
from siftwell.index.opensearch.export import send_items
from siftwell.records.results import Query
from siftwell.settings.loading import load_settings
from siftwell.sources.base import Library, SourceError
from siftwell.toolbox.records import Selection
from siftwell.toolbox.toolbox import Toolbox
from tests.index.cluster import Cluster, call, installed_home
from tests.index.test_search import CORPUS
from tests.index.test_updating import KETTLE
from tests.support.server import Response, Server

pytestmark = pytest.mark.xdist_group("opensearch")  # so that one server does for all

NOTHING = {"hits": {"hits": []}, "_shards": {"total": 1, "successful": 1, "failed": 0}}


@pytest.fixture(scope="module")
def server():
    if url := os.environ.get("SIFTWELL_TEST_OPENSEARCH"):
        yield url.rstrip("/")
    elif home := installed_home():
        with Cluster(home) as cluster:
            yield cluster.urls[0]
    else:
        pytest.skip("no OpenSearch is installed, or named by SIFTWELL_TEST_OPENSEARCH or SIFTWELL_TEST_OPENSEARCH_HOME")


@pytest.fixture
def url(server):
    address = f"{server}/siftwell-test-{uuid.uuid4().hex}"
    yield address
    with suppress(OSError):
        call("DELETE", address)


def on_engine(work, **settings):
    async def run():
        async with Engine(load_settings(**settings)) as engine:
            return await work(engine)

    return asyncio.run(run())


def search(url, text, names=(), **settings):
    """The reply, and the first hit's document."""

    async def work(engine):
        [source] = engine.sources
        assert isinstance(source, Library)
        await source.prepare()
        reply = await source.search(Query(text, 30, names=names))
        return reply, await source.document(reply.hits[0].doc_id) if reply.hits else None

    return on_engine(work, sources=[f"opensearch={url}"], **settings)


def send(path, url, **options):
    """How many passages were sent, and how many the server then holds."""
    steps = []
    build_index(path, to=f"opensearch={url}", on_progress=steps.append, **options)
    sent = max((step.done for step in steps if step.task.startswith("Sending")), default=0)
    return sent, call("GET", f"{url}/_count")["count"]


def test_it_answers_as_the_embedded_index_does(url, opened, write):
    write({"c.jsonl": CORPUS})
    send("c.jsonl", url)
    local = opened("c.jsonl")
    for text, names in ("car maintenance", ()), ("who sends vinegar", ("orleans",)), ('engine -oil" OR (', ()):
        reply, document = search(url, text, names)
        hit, expected = reply.hits[0], local.search(text, names=names).hits[0]
        assert (hit.doc_id, hit.url, hit.digest) == (expected.doc_id, expected.url, expected.digest)
        assert hit.matches[0].passage == expected.matches[0].passage
        assert hit.matches[0].similarity == pytest.approx(expected.matches[0].similarity, abs=1e-4)
        assert (document, reply.warnings) == (local.document(hit.doc_id), ())
    slips = search(url, "the defualt configuratoin of a horse that limts")[0].corrections
    assert slips == {"defualt": "default", "configuratoin": "configuration", "limts": "limits"}
    assert search(url, "长城")[0].hits[0].doc_id == "zh"


@pytest.mark.parametrize("is_own", [True, False])
def test_the_toolbox_goes_through_it(url, opened, write, is_own, monkeypatch):
    monkeypatch.setattr("siftwell.index.opensearch.shelves._PAGE", 1)
    texts = {"bike": "Oil the chain.", "cat": "Feed the cat.", "kettle": KETTLE + "\n\nNo oil."}
    if is_own:
        write({f"n/{name}.md": text for name, text in texts.items()})
        send("n", url)
    else:
        for name, text in texts.items():
            call("PUT", f"{url}/_doc/{name}?refresh=true", {"text": text})

    async def work(engine):
        tools = Toolbox(engine)
        listing, whole = await tools.documents(offset=1), await tools.everything(10_000)
        assert (listing.total, (await tools.overview()).documents) == (3, 3)
        assert [listed.entry.characters for listed in listing.documents] == [excerpt.end for excerpt in whole[1:]]
        bike, _, kettle = (excerpt.source.name for excerpt in whole)
        assert (await tools.grep("oil ", ignore_case=True)).counts.keys() >= {bike}
        assert (await tools.grep("No oil", Selection.of(["kettle"]))).counts == {kettle: 1}
        assert {found.name for found in (await tools.search("oil", Selection.of([kettle]))).passages} == {kettle}
        assert (await tools.read("cat")).source.document.text == "Feed the cat."

    on_engine(work, sources=[f"opensearch={url}"])


def test_indexing_again_leaves_no_duplicate_and_nothing_stale(url, opened, write, tmp_path):
    write({"n/kettle.md": KETTLE, "n/bike.txt": "Oil the chain.", "n/sub/cat.txt": "Feed the cat."})
    assert send("n", url) == (4, 4)
    assert send("n", url) == (0, 4)
    write({"n/kettle.md": "# Kettle\n\nIt was sold."})
    (tmp_path / "n/bike.txt").unlink()
    assert send("n", url) == (1, 2)
    assert send("n/sub", url) == (1, 2)
    _, document = search(url, "kettle")
    assert (document.doc_id, "sold" in document.text) == (str(tmp_path / "n/kettle.md"), True)


def test_two_corpora_with_the_same_ids_stay_apart(url, opened, write):
    write({"a.jsonl": [{"id": 1, "text": "Apples."}], "b.jsonl": [{"id": 1, "text": "Bananas."}]})
    assert [send(name, url, embed=False) for name in ("a.jsonl", "b.jsonl")] == [(1, 1), (1, 2)]
    assert [search(url, word)[1].text for word in ("apples", "bananas")] == ["Apples.", "Bananas."]


def test_refused_writes_are_reported_and_made_up_for(url, opened, write):
    write({"a.jsonl": [{"id": 1, "text": "Apples."}]})
    send("a.jsonl", url)
    call("PUT", f"{url}/_settings", {"index.blocks.write": True})
    write({"a.jsonl": [{"id": 2, "text": "Pears."}]})
    with pytest.raises(SiftwellError, match="blocked"):
        send("a.jsonl", url)
    call("PUT", f"{url}/_settings", {"index.blocks.write": False})
    assert send("a.jsonl", url) == (1, 1)


def test_another_tools_index_is_searched_and_never_written(url, opened, write):
    paragraphs = ["Filler about nothing. " * 40, "The lighthouse was built in 1881."]
    call("PUT", f"{url}/_doc/a%2Fb", {"meta": {"name": "Cape"}, "content": paragraphs, "link": "https://cape.example/"})
    call("PUT", f"{url}/_doc/2?refresh=true", {"meta.name": "Lighthouse", "content": None})
    with pytest.raises(SourceError, match=r"no field 'text'.*content"):
        search(url, "lighthouse")
    fields = {"opensearch_title_field": "meta.name", "opensearch_text_field": "content", "opensearch_url_field": "link"}
    reply, document = search(url, 'lighthouse "built', **fields)
    [hit] = reply.hits
    assert (hit.doc_id, hit.title, hit.url) == ("a/b", "Cape", "https://cape.example/")
    assert paragraphs[1] in hit.matches[0].passage.text in document.text
    write({"a.md": KETTLE})
    with pytest.raises(InputError, match="not an index that this siftwell made"):
        send("a.md", url)


def test_a_missing_index_is_a_failure(url):
    with pytest.raises(SourceError, match="no such index"):
        search(url, "anything")


def test_a_shard_without_a_node_makes_the_results_partial(url, opened, write):
    write({"c.jsonl": CORPUS})
    send("c.jsonl", f"{url}-a")
    try:
        call("PUT", f"{url}-b?wait_for_active_shards=0", {"settings": {"routing.allocation.require._name": "absent"}})
        reply, _ = search(f"{url}-*", "engine oil")
    finally:
        for name in "ab":
            call("DELETE", f"{url}-{name}")
    assert reply.hits[0].doc_id == "car"
    assert "1 of 2 shards did not answer" in reply.warnings[0]


def on_client(url, work, **settings):
    return on_engine(lambda engine: work(Client(url, engine.settings, engine.http)), **settings)


def test_only_the_items_that_met_overload_are_sent_again():
    def outcomes(*statuses):
        return {"items": [{"index": {"status": code, "error": {"reason": f"cause {code}"}}} for code in statuses]}

    replies = iter([Response("busy", 429), outcomes(201, 429, 400, 503), outcomes(200, 429), outcomes(429)])
    with Server({"/i/_bulk": lambda request: next(replies)}) as mock:
        items = [b"a\n", b"b\n", b"c\n", b"d\n"]
        failed = on_client(mock.url("/i"), lambda client: send_items(client, items, [0, 0, 0]))
    assert [request.body for request in mock.requests] == [b"a\nb\nc\nd\n", b"a\nb\nc\nd\n", b"b\nd\n", b"d\n"]
    assert failed == ["cause 400", "cause 429"]


def test_a_password_does_not_cross_the_network_unencrypted():
    async def nothing(client):
        return client.address

    login = {"opensearch_user": "ann", "opensearch_password": "s3cret"}
    for url, more in (
        ("http://search.invalid/i", {}),
        ("http://localhost/i", {"opensearch_nodes": ["http://b.invalid"]}),
    ):
        with pytest.raises(InputError, match="KEY_HOSTS"):
            on_client(url, nothing, **login, **more)
    assert on_client("http://search.invalid/i", nothing, **login, key_hosts=["search.invalid"])
    assert on_client("http://search.invalid/i", nothing)


def test_a_server_side_time_limit_is_reported():
    with Server({"*": NOTHING | {"timed_out": True}}) as mock:
        assert "partial" in on_client(mock.url("/"), lambda client: client.search({})).warnings[0]
    assert mock.paths == ["/siftwell/_search"]


@pytest.mark.parametrize(
    ("login", "settings", "header"),
    [
        ("", {"opensearch_api_key": "s3cret"}, "ApiKey s3cret"),
        ("", {"opensearch_user": "ann", "opensearch_password": "s3cret"}, b"ann:s3cret"),
        ("ann:s3cret%40@", {}, b"ann:s3cret@"),
    ],
)
def test_credentials_are_sent_and_never_shown(login, settings, header):
    with Server({"*": Response(json.dumps({"error": "no"}), 401)}) as mock, pytest.raises(SourceError) as caught:
        on_client(mock.url("/i").replace("//", f"//{login}"), lambda client: client.search({}), **settings)
    expected = header if isinstance(header, str) else f"Basic {base64.b64encode(header).decode()}"
    assert mock.requests[0].headers["authorization"] == expected
    assert caught.value.failure == "bad_key"
    assert "s3cret" not in str(caught.value)


def test_another_node_stands_in_and_is_then_asked_first():
    async def twice(client):
        return [await client.search({}), await client.search({})]

    with Server({"*": Response("down", 503)}) as down, Server({"*": NOTHING}) as up:
        on_client(down.url("/proxy/i"), twice, opensearch_nodes=[up.url("/")])
    assert (down.paths, up.paths) == (["/proxy/i/_search"], ["/proxy/i/_search"] * 2)


@pytest.mark.parametrize("address", [None, "localhost:9200", "http://", "http://127.0.0.1:port/i"])
def test_a_bad_address(address):
    with pytest.raises(InputError, match="needs an address"):
        on_client(address, None)
