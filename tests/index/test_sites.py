"""Sites on a small server of our own, which misbehaves as real ones do."""

import asyncio
import gzip
import itertools
from pathlib import Path

import httpx2
import pytest
from hypothesis import given
from hypothesis import strategies as st

import siftwell
from siftwell.api.collections import Collections
from siftwell.api.engine import Engine
from siftwell.errors import InputError, SiftwellError
from siftwell.index.site import links
from siftwell.index.site.mirror import Mirror
from siftwell.index.site.scope import Scope, page_key
from siftwell.net import wire
from siftwell.records.results import Query
from siftwell.settings.loading import load_settings
from siftwell.toolbox.toolbox import Toolbox
from tests.support.server import Response, Server, redirect

FIXTURES = Path(__file__).parents[1] / "fixtures"
FILLER = "The keeper writes each of these things in the log, and the relief reads it aloud at the change of the watch."
LAMP = "The lamp is lit twenty minutes before sunset."


def page(title, *targets, text="", head=""):
    menu = "".join(f'<li><a href="{target}">{target.strip("/.")}</a></li>' for target in targets)
    body = f'<main><h1>{title}</h1><h2 id="duty">Duty</h2><p>{text} {title} matters. {FILLER}</p></main>'
    return f"<!doctype html><html><head><title>{title}</title>{head}</head><body><nav><ul>{menu}</ul></nav>{body}"


def sitemap(*urls, kind="url"):
    entries = "".join(f"<{kind}><loc>{url}</loc></{kind}>" for url in urls)
    return f'<?xml version="1.0"?><set xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</set>'.encode()


@pytest.fixture(autouse=True)
def quickly(monkeypatch):
    monkeypatch.setenv("SIFTWELL_REQUESTS_PER_SECOND", "2000")


@pytest.fixture
def site():
    with Server({"/guide/": page("Guide", "lamp.html"), "/guide/lamp.html": page("Lamp", text=LAMP)}) as server:
        yield server


def crawled(server, path="/guide/", **settings):
    """The paths taken in, those left out with their causes, and the notes. Nothing is indexed."""

    async def crawl():
        async with Engine(load_settings(**settings)) as engine:
            library = engine.libraries.member(server.url(path))
            await library.take_in()
            return library.listing(), library.account()

    listing, account = asyncio.run(crawl())
    left_out = {url.removeprefix(server.url()): cause for url, cause in listing.skipped.items()}
    told = " ".join([*account.notes, *(problem.cause for problem in account.problems)])
    return {url.removeprefix(server.url()) for url in listing.stamps}, left_out, told


def test_pages_are_found_by_links_sitemaps_and_llms_txt_and_only_within_the_path(site):
    site.routes |= {
        "/robots.txt": f"User-agent: *\nDisallow: /guide/drafts/\nSitemap: {site.url('/maps.xml')}".encode(),
        "/maps.xml": sitemap(site.url("/map.xml.gz"), kind="sitemap"),
        "/map.xml.gz": gzip.compress(sitemap(site.url("/guide/mapped"), site.url("/blog/post"))),
        "/llms.txt": b"# Guide\n- [Listed](/guide/listed.md): more\n- [Lamp](/guide/lamp.html.md)\n",
        "/guide/": page(
            "Guide", "lamp.html", "index.html", "../blog/", "/guidebook", "drafts/a", "lens.png", "old", "no"
        ),
        "/guide/mapped": page("Mapped", "lamp.html?utm_source=menu#duty"),
        "/guide/listed.md": f"# Listed\n\n{FILLER}".encode(),
        "/guide/old": redirect("/guide/lamp.html", 301),
        "/guide/no": page("No", head='<meta name="robots" content="noindex">'),
    }
    taken, left_out, told = crawled(site)
    assert taken == {"/guide/", "/guide/lamp.html", "/guide/mapped", "/guide/listed.md"}
    assert left_out.keys() == {"/guide/drafts/a", "/guide/lens.png", "/guide/no"}
    assert "4 pages are taken in" in told
    assert "1 (disallowed by the robots.txt" in told
    assert not {"/blog/", "/blog/post", "/guidebook", "/guide/drafts/a", "/guide/lens.png"} & set(site.paths)


def test_requests_keep_to_the_pace_and_the_crawl_delay(site):
    site.routes["/robots.txt"] = b"User-agent: *\nCrawl-delay: 0.1"
    crawled(site)
    times = [request.at for request in site.requests[1:]]
    assert len(times) > 4
    assert times[-1] - times[0] > 0.09 * (len(times) - 1)


def test_a_question_is_answered_with_the_pages_address_also_offline(site):
    with site:
        report = siftwell.ask("When is the lamp lit?", within=site.url("/guide/"))
        assert siftwell.verify(report.run_id, live=True).ok
        site.routes["/guide/lamp.html"] = page("Lamp", text=LAMP.replace("twenty", "forty"))
        assert not siftwell.verify(report.run_id, live=True).ok
    assert LAMP in " ".join(statement.text for statement in report.answer)
    assert f"{site.url('/guide/lamp.html')}#duty" in siftwell.render(report, "markdown")

    found = siftwell.search("lamp", within=site.url("/guide"), refresh=True)
    assert "forty" in found["results"][0]["passages"][0]["text"]
    assert "the pages taken in since" in found["problems"][-1]["cause"]


def test_a_site_that_is_down_when_its_copy_is_due_is_reported(site):
    with site:
        crawled(site)
    found = siftwell.search("lamp", within=site.url("/guide/"), site_hours=0, embed_at_once=0, embed_seconds=0)
    assert LAMP in found["results"][0]["passages"][0]["text"]
    assert [problem["where"] for problem in found["problems"]] == [site.url("/guide/")]


def test_a_refresh_is_conditional_and_follows_changes(site):
    def with_etag(version, body):
        return lambda request: (
            Response(status=304)
            if request.headers.get("if-none-match") == version
            else Response(body, headers={"ETag": version})
        )

    site.routes["/guide/"] = with_etag('"1"', page("Guide", "lamp.html", "bell", "horn"))
    site.routes |= {"/guide/bell": page("Bell"), "/guide/horn": page("Horn")}
    crawled(site)
    site.requests.clear()
    crawled(site)
    assert site.requests == []

    site.routes |= {"/guide/lamp.html": page("Lamp", "wick"), "/guide/wick": page("Wick")}
    site.routes |= {"/guide/bell": Response("", 410), "/guide/horn": Response("", 500)}
    taken, left_out, told = crawled(site, site_hours=0)
    assert taken == {"/guide/", "/guide/lamp.html", "/guide/wick", "/guide/horn"}
    assert left_out == {"/guide/bell": "HTTP 410 Gone"}
    assert "HTTP 500 Internal Server Error; the earlier copy is used" in told
    assert [one.headers["if-none-match"] for one in site.requests if one.path == "/guide/"] == ['"1"']


@pytest.mark.parametrize("private", [False, True])
def test_a_query_steers_the_crawl_unless_it_is_private(site, private):
    rooms = [f"room-{number}" for number in range(300)]
    site.routes |= {
        "/guide/": page("Guide", *rooms, "foghorn"),
        "*": lambda request: Response(page(request.path), delay=0.2),
    }

    async def search():
        async with Engine(
            load_settings(within=site.url("/guide/"), site_seconds=3, embed_at_once=0, embed_seconds=0)
        ) as engine:
            (library,) = engine.sources
            notes = (await library.prepare()).notes
            return notes, await library.search(Query("the foghorn", private=private))

    notes, reply = asyncio.run(search())
    assert "more are known" in notes[0]
    assert len(site.paths) < 200
    assert ("/guide/foghorn" in site.paths) != private
    assert private or reply.hits[0].doc_id == site.url("/guide/foghorn")


COUNTER = itertools.count()


@pytest.mark.parametrize(
    ("onward", "said"),
    [
        (lambda: [f"day-{next(COUNTER)}"], "more than 50 links from the start"),
        (lambda: [f"day-{next(COUNTER)}" for _ in range(30)], "the limit `site_pages` (60) is reached"),
        (lambda: [f"calendar?day={next(COUNTER)}" for _ in range(3)], "differ only after the question mark"),
        (lambda: ["again/"], "a folder's name keeps repeating"),
    ],
)
def test_endless_addresses_end(site, onward, said):
    site.routes = {"/robots.txt": b"", "*": lambda request: page(request.target, *onward())}
    taken, _, told = crawled(site, site_pages=60)
    assert said in told
    assert 3 < len(taken) <= 60
    assert len(site.requests) < 70


def test_the_size_limit_ends_a_crawl(site):
    site.routes = {"*": lambda request: page(request.path, f"{next(COUNTER)}", text="word " * 2000)}
    taken, _, told = crawled(site, site_megabytes=0.05)
    assert len(taken) == 5
    assert "`site_megabytes` (0.05) is reached" in told


def test_a_redirect_out_of_the_path_is_not_followed(site):
    with Server({"*": page("Elsewhere")}) as elsewhere:
        site.routes |= {
            "/guide/": page("Guide", "out", "away", "stub", "loop", "..%2fadmin"),
            "/guide/out": redirect("/admin?session=secret"),
            "/guide/away": redirect(elsewhere.url("/guide/")),
            "/guide/stub": '<html><meta http-equiv="refresh" content="0; url=/admin">',
            "/guide/loop": redirect("/guide/loop"),
        }
        taken, left_out, told = crawled(site)
    assert taken == {"/guide/"}
    assert left_out["/guide/out"] == f"it redirects out of the site's path: {site.url('/admin')}"
    assert "3 (it redirects out of the site's path), 1 (redirects in a loop)" in told
    assert not elsewhere.requests
    assert not [path for path in site.paths if "admin" in path]


def test_nested_and_huge_sitemaps_end(site, monkeypatch):
    monkeypatch.setattr(links, "MAX_SITEMAP_ADDRESSES", 300)
    site.routes |= {
        "/guide/sitemap.xml": sitemap(*(site.url(f"/guide/{number}") for number in range(1000))),
        "/sitemap.xml": sitemap(site.url("/sitemap.xml"), site.url("/map"), kind="sitemap"),
        "/map": lambda request: sitemap(site.url(f"/map?{next(COUNTER)}"), kind="sitemap"),
    }
    taken, _, told = crawled(site, site_pages=20)
    assert "/guide/lamp.html" in taken
    assert all(
        said in told for said in ("sitemaps after the first 50", "addresses after the first 80", "a sitemap lists")
    )
    assert len(site.requests) < 80


def test_a_sitemap_cannot_blow_up_or_name_a_file(tmp_path):
    (tmp_path / "secret").write_text("http://example.org/secret")
    entity = f'<!DOCTYPE a [<!ENTITY x SYSTEM "{(tmp_path / "secret").as_uri()}">]><a><url><loc>&x;</loc></url></a>'
    assert links.read_sitemap(entity.encode()).pages == []
    assert links.read_sitemap(gzip.compress(b" " * (links.MAX_SITEMAP_BYTES + 9), 1)).is_cut


@pytest.mark.parametrize("wall", [Response("", 403), redirect("/login"), Response("", 503)])
def test_a_wall_ends_the_crawl_and_what_came_before_it_stays(site, wall):
    site.routes |= {"/robots.txt": b"", "/guide/": page("Guide", "lamp.html", *map(str, range(200))), "*": wall}
    taken, _, told = crawled(site)
    assert taken == {"/guide/", "/guide/lamp.html"}
    assert f"HTTP {wall.status}" in told
    assert "more are known" in told
    assert len(site.requests) < 35


def test_a_login_page_within_the_path_is_a_wall_too(site):
    site.routes |= {"/robots.txt": b"", "/guide/": page("Guide", *map(str, range(200))), "/guide/login": page("Log in")}
    site.routes["*"] = lambda request: redirect(f"/guide/login?next={request.path}")
    assert "each was sent to /guide/login" in crawled(site)[2]
    assert len(site.requests) < 70


def test_no_copy_is_lost_to_a_notice_a_rename_or_a_strange_network(site, monkeypatch):
    site.routes |= {"/guide/": page("Guide", "lamp.html", "bell"), "/guide/bell": page("Bell")}
    crawled(site)
    site.routes["/guide/horn"] = site.routes.pop("/guide/bell")
    site.routes["/guide/"] = site.routes["/guide/lamp.html"] = page("Back soon", "horn")
    taken, _, told = crawled(site, refresh=True)
    assert taken == {"/guide/", "/guide/lamp.html", "/guide/horn"}
    assert "the earlier copy is used" in told

    monkeypatch.setattr(Scope, "is_local", False)  # a public name that a hotel's network resolves to its own portal
    still, _, told = crawled(site, refresh=True)
    assert (still, "private or local address" in told) == (taken, True)


@pytest.mark.parametrize(
    ("start", "said"),
    [(Response("", 401), "behind a login"), (redirect("/docs/"), "name that address"), (Response("", 404), "HTTP 404")],
)
def test_a_site_that_gives_nothing_is_an_error_and_is_tried_afresh(site, start, said):
    site.routes["/guide/"], good = start, site.routes["/guide/"]
    with pytest.raises(SiftwellError, match=said):
        siftwell.search("lamp", within=site.url("/guide/"))
    site.routes["/guide/"] = good
    assert len(crawled(site)[0]) == 2


def test_globs_narrow_a_site(site):
    site.routes |= {"/guide/": page("Guide", "lamp.html", "v1/lamp.html"), "/guide/v1/lamp.html": page("Old lamp")}
    assert crawled(site, exclude=["v1/"])[0] == {"/guide/", "/guide/lamp.html"}
    assert "/guide/v1/lamp.html" not in site.paths
    assert crawled(site, include=["v1/*"])[0] == {"/guide/v1/lamp.html"}


def test_two_processes_share_one_crawl(site):
    async def both():
        async with Engine(load_settings()) as one, Engine(load_settings()) as other:
            await asyncio.gather(*(engine.libraries.member(site.url("/guide/")).take_in() for engine in (one, other)))

    asyncio.run(both())
    assert site.paths.count("/guide/lamp.html") == 1


def test_only_the_text_of_a_site_on_the_public_web_is_public(site, monkeypatch):
    async def via(**settings):
        async with Engine(
            load_settings(within=site.url("/guide/"), embed_at_once=0, embed_seconds=0, **settings)
        ) as engine:
            return (await engine.sources[0].document(site.url("/guide/lamp.html"))).via

    assert asyncio.run(via()) == "file"
    monkeypatch.setattr(Scope, "is_local", False)  # as if its name looked public
    assert asyncio.run(via()) == "http"
    with pytest.raises(SiftwellError, match="--allow-private"):
        asyncio.run(via(exclude=["anew"]))
    assert asyncio.run(via(exclude=["anew"], allow_private=True, refresh=True)) == "file"


def test_a_site_in_a_collection_is_listed_and_read_from_its_copy(site):
    lamp = site.url("/guide/lamp.html")

    async def work():
        async with Engine(load_settings()) as engine:
            collections = Collections(engine)
            collections.add("light", [site.url("/guide/index.html")])
            await collections.update("light")
            listed = {one.doc_id: (one.state, one.title) for one in (await collections.documents("light")).documents}
            assert listed[lamp] == ("indexed", "Lamp")
        site.requests.clear()
        async with Engine(load_settings(within="@light")) as engine:
            document = (await Toolbox(engine).document(f"{lamp}#duty")).document
            assert (LAMP in document.text, document.via, site.requests) == (True, "file", [])
            await Collections(engine).remove_document("light", lamp)
            with pytest.raises(SiftwellError, match="not among the documents"):
                await Toolbox(engine).document(lamp)

    site.routes["/guide/index.html"] = site.routes["/guide/"]
    asyncio.run(work())


@pytest.mark.parametrize(
    ("start", "inside", "outside"),
    [
        ("https://a.example/guide", "https://www.a.example/guide/x", "https://a.example/guidebook"),
        ("https://a.example/guide/intro.html", "http://a.example/guide/x", "https://a.example/x"),
        ("https://a.example/docs/3.12", "https://a.example/docs/3.12/x", "https://a.example/docs/3.11/x"),
        ("https://a.example/p/paper.pdf", "https://a.example/p/paper.pdf", "https://a.example/p/other.pdf"),
        ("https://a.example/p/llms.txt", "https://a.example/p/x", "https://a.example/p/%2e%2e/x"),
        ("https://a.example", "https://a.example/x", "https://a.example:8443/x"),
        ("https://a.example/", "https://a.example/x", "https://a.example.evil.example/"),
    ],
)
def test_what_lies_in_a_site(start, inside, outside):
    assert Scope(start).holds(httpx2.URL(inside))
    assert not Scope(start).holds(httpx2.URL(outside))


@pytest.mark.parametrize("address", ["https://ann:secret@a.example/", "https://", "http://a b/"])
def test_a_bad_address_is_refused_without_its_password(address):
    with pytest.raises(InputError) as refusal:
        Scope(address)
    assert "secret" not in str(refusal.value)


PIECES = st.sampled_from(
    ['<a href="', '">', "<base href=", "<html>", "<url><loc>", "</loc>", "//", "..", "%", "[", "]("]
)


@given(st.lists(PIECES | st.text(max_size=5), max_size=12).map("".join))
def test_no_markup_or_link_breaks_the_crawl(text):
    scope, data = Scope("https://a.example/guide/"), text.encode(errors="replace")
    found = links.page_links(wire.Response(str(scope.start), 200, httpx2.Headers(), b"<html>" + data))
    for link in [
        text,
        *(link for link, _ in found.links + links.markdown_links(text)),
        *links.read_sitemap(data).pages,
    ]:
        if (url := scope.resolve(link, scope.start)) and scope.holds(url):
            assert page_key(url).startswith("a.example/guide")


def test_a_copy_of_version_1(tmp_path):
    (tmp_path / "pages-1.db").write_bytes(gzip.decompress((FIXTURES / "site-1.db.gz").read_bytes()))
    mirror = Mirror(tmp_path)
    (kept,) = [one for one in mirror.pages() if one.state == "kept"]
    assert (kept.etag, LAMP.encode() in mirror.body(kept.url)[0]) == ('"1"', True)
    assert mirror.labels() == {"docs.example.org/guide/bell": (["bell"], 1)}
    mirror.close()
