import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from siftwell.net.budget import Budget
from siftwell.net.failures import NetError, Refused, Resting
from siftwell.net.robots import Rules
from tests.support.server import Response, Server, redirect
from tests.support.web import open_client

pytestmark = pytest.mark.anyio

CLOSED = b"User-agent: *\nDisallow: /private\n"

# Site: paths allowed, paths disallowed, crawl delay. Model-labelled, from the text of each file.
REAL_FILES = {
    "arxiv.org": ("/abs/1706.03762 /pdf/1706.03762", "/e-print/1706.03762 /user/login", 15),
    "en.wikipedia.org": (
        "/wiki/Lighthouse /w/load.php?modules=site /api/rest_v1/?doc",
        "/w/index.php?title=X /wiki/Special:Random /wiki/Special%3ARandom /wiki/خاص:Search",
        0,
    ),
    "github.com": ("/humans.txt", "/ /python/cpython", 0),
    "stackoverflow.com": ("/questions/1/title", "/posts/1/edit /search?q=x /questions/ask/", 0),
    "www.amazon.com": ("/dp/B000000000", "/gp/cart/view.html /gp/aw/help/id=sss", 0),
    "www.bbc.co.uk": ("/news/uk-1", "/606/1 /afrique/search?q=x", 0),
    "www.google.com": ("/search/about /?hl=en /?hl=en&gws_rd=ssl", "/search?q=x /?q=x /?hl=en&q=x", 0),
    "www.nih.gov": ("/news-events /misc/a.css /misc/a.js?v=1", "/misc/a.txt /modules/a.php", 2),
    "www.nytimes.com": ("/2019/a.html /ads/public/a /a.pdf?x", "/ads/a /a.pdf /a?b=1&query=x", 0),
    "www.reddit.com": ("/r/python/comments/1/title/", "/r/python.json /r/python/submit /r/a/comments/1/?sort=top", 0),
    "www.reuters.com": ("/article/us-1", "/search/news /designtech2 /commentary", 0),
    "www.theguardian.com": ("/world/2019/story /world/printing", "/world/story/print /users/a /Users/a", 0),
}


@pytest.mark.parametrize("site", REAL_FILES)
def test_real_files(site, shared_data):
    rules = Rules((shared_data / "robots" / f"{site}.txt").read_bytes())
    allowed, disallowed, delay = REAL_FILES[site]
    assert [
        path for path in f"{allowed} {disallowed}".split() if rules.allow(f"https://{site}{path}")
    ] == allowed.split()
    assert rules.crawl_delay == delay


@pytest.mark.parametrize(
    ("content", "allowed"),
    [
        (b"\xef\xbb\xbfUser-agent: *\r\nDisallow: /page\r\n", False),
        (b"USER-AGENT : *\rDISALLOW : /page # old line ends\r", False),
        (b"# caf\xe9\nUser-agent: *\n\nDisallow: /page", False),
        (b"User-agent: *\nAllow: /\n\nUser-agent: SiftWell\nDisallow: /", False),
        (b"User-agent: *\nDisallow: /\n\nUser-agent: siftwell\nDisallow:", True),
        (b"User-agent: *\nDisallow: /\n\nUser-agent: sift\nUser-agent: tool\nAllow: /", False),
        (b"User-agent: *\nDisallow: /page\nAllow: /page", True),
        (b"User-agent: *\nDisallow: /" + b"*a" * 200 + b"*b$", True),
        (b"<html><body>Welcome</body></html>", True),
    ],
)
def test_files_as_people_write_them(content, allowed):
    assert Rules(content).allow("https://site.test/page" + "a" * 300) == allowed


FIELDS = st.sampled_from(["User-agent: *", "Disallow: ", "Allow: /", "Crawl-delay: ", "Request-rate: ", "Visit-time: "])


@given(st.lists(st.tuples(FIELDS, st.text() | st.sampled_from(["nan", "inf", "-1", "1/0", "//[", "%"]))))
def test_any_file_gives_a_verdict_and_a_usable_delay(lines):
    rules = Rules("\n".join(field + value for field, value in lines).encode())
    assert rules.allow("https://site.test/robots.txt") and 0 <= rules.crawl_delay < float("inf")


@pytest.mark.parametrize("robots", [Response(CLOSED, 401), Response(CLOSED, 403), redirect("/robots.txt")])
async def test_a_file_that_is_unavailable_allows_everything(robots):
    with Server({"/robots.txt": robots, "/private": "here"}) as site:
        async with open_client() as (client, _):
            assert (await client.fetch(site.url("/private"), Budget(5))).ok


async def test_a_failing_file_closes_the_site_but_is_not_remembered():
    with Server({"/robots.txt": Response(status=503), "/page": "here"}) as site:
        async with open_client() as (client, _):
            with pytest.raises(NetError, match="could not be read: HTTP 503"):
                await client.fetch(site.url("/page"), Budget(5))
            assert site.paths == ["/robots.txt"]
            del site.routes["/robots.txt"]
            assert (await client.fetch(site.url("/page"), Budget(5))).ok


async def test_the_file_may_be_elsewhere_and_huge_and_is_cached():
    huge = b"# padding\n" * 50_000 + CLOSED + b"# padding\n" * 500_000
    with Server({"/rules": huge}, "127.0.0.2") as other, Server({"/robots.txt": redirect(other.url("/rules"))}) as site:
        for _ in range(2):
            async with open_client(max_redirects=0) as (client, _):
                with pytest.raises(Refused, match="disallowed"):
                    await client.fetch(site.url("/private"), Budget(10))
    assert (site.paths, other.paths) == (["/robots.txt"], ["/rules"])


async def test_each_redirect_target_is_checked():
    with (
        Server({"/robots.txt": CLOSED}, "127.0.0.2") as other,
        Server({"/go": redirect(other.url("/private"))}) as site,
    ):
        async with open_client() as (client, _):
            with pytest.raises(Refused, match="after a redirect: disallowed"):
                await client.fetch(site.url("/go"), Budget(5))
    assert other.paths == ["/robots.txt"]


async def test_a_crawl_delay_spaces_the_pages():
    with Server({"/robots.txt": b"User-agent: *\nCrawl-delay: 0.8"}) as site:
        async with open_client() as (client, _):
            await asyncio.gather(*(client.fetch(site.url(path), Budget(5)) for path in ("/a", "/b")))
    assert site.requests[2].at - site.requests[1].at > 0.7


async def test_a_crawl_delay_longer_than_the_budget_is_a_quick_refusal():
    with Server({"/robots.txt": b"User-agent: *\nCrawl-delay: 3600"}) as site:
        async with open_client() as (client, _):
            await client.fetch(site.url("/a"), Budget(30))
            with pytest.raises(Resting, match="crawl delay of 3600 s"):
                await client.fetch(site.url("/b"), Budget(30))
    assert site.paths == ["/robots.txt", "/a"]
