import asyncio
import datetime as dt
import gzip
from contextlib import ExitStack, closing

import pytest

from siftwell.errors import ReadError
from siftwell.store.cache import raw_bytes
from siftwell.store.database import Store
from tests.support.faults import faults
from tests.support.server import Raw, Response, Server, redirect
from tests.support.web import CAPTURED, archive_server, article, open_reader

pytestmark = pytest.mark.anyio

PAGE = article("Skerry")
WALL = "<html><title>Members</title><body><p>Please sign in to continue reading this story.</p></body></html>"
SILENT = Raw(lambda _, stopping: stopping.wait())


async def test_every_fault_ends_in_time_with_its_cause():
    ways = faults()
    assert len(ways) >= 20
    with ExitStack() as stack:
        hosts = (f"127.0.1.{number}" for number in range(1, 255))
        sites = {name: stack.enter_context(Server(routes, next(hosts))) for name, (routes, _) in ways.items()}
        async with open_reader(url_seconds=4, page_megabytes=2) as reader, asyncio.timeout(30):
            reads = (reader.read(site.url("/page")) for site in sites.values())
            outcomes = dict(zip(sites, await asyncio.gather(*reads, return_exceptions=True), strict=True))
    wrong = {
        name: got for name, got in outcomes.items() if not isinstance(got, ReadError) or ways[name][1] not in str(got)
    }
    assert wrong == {}
    assert not any("/page" in site.paths for name, site in sites.items() if "robots" in ways[name][1])


async def test_a_page_is_read_once_and_its_bytes_are_kept(home):
    zipped = Response(gzip.compress(PAGE.encode()), headers={"Content-Encoding": "gzip"})
    with Server({"/page": zipped}) as site:
        async with open_reader() as reader:
            first = await reader.read(site.url("/page"))
        async with open_reader() as reader:
            assert await reader.read(site.url("/page")) == first
        assert site.paths == ["/robots.txt", "/page"]

        async with open_reader(allow_private=False) as reader:
            with pytest.raises(ReadError, match="private"):
                await reader.read(site.url("/page"))

        site.routes["/page"] = article("Fastnet")
        async with open_reader(refresh=True) as reader:
            assert (await reader.read(site.url("/page"))).title == "About Fastnet"
    assert (first.via, first.title, first.doc_id) == ("http", "About Skerry", site.url("/page"))
    with closing(Store(home / "siftwell.db")) as store:
        assert raw_bytes(store, first.raw_digest) == PAGE.encode()


async def test_failures_and_walls_are_not_cached():
    with Server() as site:
        async with open_reader() as reader:
            for failing in (Response(status=500), WALL):
                site.routes["/page"] = failing
                with pytest.raises(ReadError):
                    await reader.read(site.url("/page"))
            site.routes["/page"] = PAGE
            assert (await reader.read(site.url("/page"))).via == "http"


async def test_a_short_link_is_cited_by_its_target_and_a_moved_page_as_given():
    with Server({"/new": PAGE, "/old/": redirect("/new"), "/": PAGE, "/2019/lost-story": redirect("/")}) as site:
        stub = f'<html><meta http-equiv="Refresh" content="0; URL={site.url("/new")}"><p>Redirecting</p></html>'
        with Server({"/a": redirect(site.url("/new")), "/b": stub}, "127.0.0.2") as shortener:
            async with open_reader() as reader:
                links = (shortener.url("/a"), shortener.url("/b"), site.url("/old/?a=%26"))
                documents = [await reader.read(link) for link in links]
                with pytest.raises(ReadError, match="front page"):
                    await reader.read(site.url("/2019/lost-story"))
    assert [document.url for document in documents] == [site.url("/new"), site.url("/new"), links[2]]
    assert all(document.doc_id == document.url for document in documents)


async def test_other_urls_are_tried_and_last_the_snippet():
    with Server({"/robots.txt": b"User-agent: *\nDisallow: /closed", "/wall": WALL, "/copy": PAGE}) as site:
        gone, wall, copy = (site.url(path) for path in ("/gone", "/wall", "/copy"))
        async with open_reader() as reader:
            other = await reader.read(gone, alternatives=[gone, wall, copy], snippet="A light.")
            last = await reader.read(gone, alternatives=[wall], title="Skerry", snippet="A light.")
            with pytest.raises(ReadError, match="disallowed"):
                await reader.read(site.url("/closed"), snippet="A light.")
    assert (other.url, other.via) == (copy, "http") and "404" in other.notes[0] and "login" in other.notes[0]
    assert (last.url, last.via, last.title, last.text) == (gone, "snippet", "Skerry", "A light.")
    assert last.notes == (f"HTTP 404 Not Found; {wall}: the text is behind a login or a paywall",)


async def test_the_snippet_still_comes_when_time_runs_out():
    with Server({"/page": SILENT}) as site:
        async with open_reader() as reader, asyncio.timeout(10):
            for seconds in (0.3, 0, -1):
                assert (await reader.read(site.url("/page"), snippet="A light.", seconds=seconds)).via == "snippet"


async def test_a_copy_that_the_archives_index_misses_is_found():
    with Server() as site, archive_server({site.url("/gone"): PAGE}) as archive:
        archive.routes["/wayback/available"] = {"archived_snapshots": {}}
        async with open_reader(archive=archive.url()) as reader:
            assert (await reader.read(site.url("/gone"))).archived_on == dt.date(2019, 5, 4)


async def test_a_site_that_refuses_the_user_agent_gets_the_setting_named():
    with Server({"/page": Response("Please set a user-agent and respect our robot policy.", 403)}) as site:
        async with open_reader() as reader:
            with pytest.raises(ReadError, match="set `contact`"):
                await reader.read(site.url("/page"))


async def test_the_archive_stands_in_for_a_page_that_is_gone_or_failing():
    routes = {"/wall": WALL, "/broken": Response(status=500), "/silent": SILENT}
    with Server(routes) as site, Server({"/robots.txt": Response(status=500)}, "127.0.0.2") as closed:
        urls = [*map(site.url, ["/gone?a=1&b=%26", *routes]), closed.url("/page"), "http://lapsed.test/page"]
        with archive_server(dict.fromkeys(urls, PAGE)) as archive:
            async with open_reader(archive=archive.url()) as reader:
                await reader.read(
                    urls[0], published=True
                )  # starts an extractor, which a short budget could not wait for
                reads = (reader.read(url, published=True, seconds=4 if "silent" in url else None) for url in urls)
                documents = await asyncio.gather(*reads)
                with pytest.raises(ReadError, match=r"^HTTP 404 Not Found; archive: has no copy$"):
                    await reader.read(site.url("/never"))
            async with open_reader() as reader:
                with pytest.raises(ReadError, match="404"):
                    await reader.read(urls[0], published=True)
    assert [(one.url, one.via, one.archived_on) for one in documents] == [
        (url, "archive", dt.date(2019, 5, 4)) for url in urls
    ]
    assert documents[0].notes == ("read from the archive: HTTP 404 Not Found",)


async def test_the_archive_is_asked_directly_when_its_index_is_overloaded():
    with Server() as site, archive_server({site.url("/gone"): PAGE}) as archive:
        archive.routes["/wayback/available"] = Response(status=429)
        async with open_reader(archive=archive.url()) as reader:
            assert (await reader.read(site.url("/gone"))).archived_on == dt.date(2019, 5, 4)
    assert archive.paths[-1].startswith(f"/web/{CAPTURED}id_/")


@pytest.mark.parametrize(
    ("capture", "cause"),
    [
        (Response(PAGE, 404, {"Memento-Datetime": "Sat, 04 May 2019 12:00:00 GMT"}), "copy is of an error"),
        (Response(status=429), "archive: HTTP 429"),
        (redirect("http://elsewhere.test/"), "out of the archive"),
        (WALL, "archive: the text is behind a login"),
    ],
)
async def test_a_bad_copy_is_not_used(capture, cause):
    with Server() as site, archive_server({site.url("/gone"): PAGE}) as archive:
        archive.routes["*"] = capture
        async with open_reader(archive=archive.url()) as reader:
            with pytest.raises(ReadError, match=cause):
                await reader.read(site.url("/gone"))


async def test_the_archive_hears_of_no_disallowed_or_private_page():
    def web(request):
        if request.headers["host"] == "closed.test" and request.path == "/robots.txt":
            return b"User-agent: *\nDisallow: /"
        return Response(status=404)

    names = {"intranet.test": ["127.0.0.5"]}
    unsent = ["http://closed.test/a", "http://127.0.0.5/a", "http://intranet.test/a", "http://ann:secret@open.test/a"]
    with Server({"*": web}) as proxy:  # it plays every site, and an archive with a public name
        async with open_reader(names, proxy=proxy.url(), archive="http://archive.test") as reader:
            for url in [*unsent, "http://open.test/a"]:
                with pytest.raises(ReadError):
                    await reader.read(url)
    asked = [request for request in proxy.requests if request.headers["host"] == "archive.test"]
    assert asked[0].query == {"url": "http://open.test/a"} and len(asked) == 2
