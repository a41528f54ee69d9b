import asyncio
import datetime as dt
import logging
import ssl
import time
from email.utils import format_datetime
from itertools import pairwise

import pytest

from siftwell.errors import InputError
from siftwell.net import wire
from siftwell.net.budget import Budget
from siftwell.net.failures import NetError, Resting, TimedOut, TooLarge, Unreachable
from siftwell.settings.loading import load_settings
from tests.support.server import Raw, Response, Server, certified, redirect
from tests.support.web import open_client

pytestmark = pytest.mark.anyio

HANG_UP = Raw(lambda *_: None)


def gaps(requests):
    return [later.at - earlier.at for earlier, later in pairwise(requests)]


def in_turn(*replies):
    remaining = iter(replies)
    return lambda _: next(remaining)


async def test_a_call_sends_what_it_is_given_and_returns_any_status():
    routes = {"/api": Response({"error": "no"}, 403), "/moved": redirect("/api")}
    with Server(routes) as api:
        async with open_client(contact="me@example.org") as (client, _):
            url = api.url("/api?v=2").replace("//", "//ann:secret@")
            reply = await client.call("POST", url, params={"q": "a&b é"}, json={"n": 1}, headers={"X-Key": "k"})
            moved = await client.call("GET", api.url("/moved"))
    sent = api.requests[0]
    assert (reply.status, reply.json(), moved.status, api.paths) == (403, {"error": "no"}, 302, ["/api", "/moved"])
    assert (sent.query, sent.json(), sent.headers["x-key"]) == ({"v": "2", "q": "a&b é"}, {"n": 1}, "k")
    assert sent.headers["authorization"] == "Basic YW5uOnNlY3JldA=="
    assert sent.headers["user-agent"].startswith("siftwell/") and "(me@example.org)" in sent.headers["user-agent"]


@pytest.mark.parametrize(
    ("route", "key", "failure"),
    [
        (Response(delay=5), "hunter2", TimedOut),
        (HANG_UP, "hunter2", Unreachable),
        (b"x" * 2000, "hunter2", TooLarge),
        ("", "hunter2\n", NetError),
        ("", "hunter2é", NetError),
    ],
    ids=["slow", "broken", "large", "newline in key", "accent in key"],
)
async def test_failures_are_typed_and_hold_no_key(route, key, failure, caplog):
    caplog.set_level(logging.INFO)
    with Server({"*": route}) as api:
        async with open_client() as (client, _):
            with pytest.raises(failure) as caught:
                url = api.url("/hunter2?key=hunter2").replace("//", "//ann:hunter2@")
                await client.call("GET", url, headers={"X-Key": key}, seconds=1, max_bytes=1000)
    assert "hunter2" not in str(caught.value) + caplog.text
    assert caught.value.__suppress_context__ or not caught.value.__context__


async def test_a_host_is_asked_twice_a_second_at_most_and_queueing_loses_no_page():
    with Server({"*": b""}) as site:
        async with open_client(requests_per_second=2) as (client, _):
            await asyncio.gather(*(client.fetch(site.url(f"/{number}"), Budget(1.5)) for number in range(5)))
    assert site.paths.count("/robots.txt") == 1 and len(site.paths) == 6
    assert site.requests[-1].at - site.requests[0].at > 2.4
    assert min(gaps(site.requests)) > 0.4  # the server's own clock readings are late on a busy machine


async def test_a_hard_limit_ends_the_queueing():
    with Server({"*": b""}) as site:
        async with open_client(requests_per_second=2) as (client, _):
            reads = (client.fetch(site.url(f"/{number}"), Budget(30, at_most=0.9)) for number in range(9))
            outcomes = await asyncio.gather(*reads, return_exceptions=True)
    assert sum(isinstance(outcome, TimedOut) for outcome in outcomes) >= 8


async def test_three_failures_in_a_row_rest_a_host_for_a_while():
    with Server({"/bad": Response(status=500), "/gone": HANG_UP, "/good": b""}) as site:
        async with open_client(rest_seconds=0.5) as (client, _):
            for path in ("/bad", "/bad", "/good", "/absent", "/absent", "/absent", "/bad", "/bad"):
                await client.fetch(site.url(path), Budget(5))
            with pytest.raises(Unreachable):
                await client.fetch(site.url("/gone"), Budget(5))
            with pytest.raises(Resting, match="3 failures in a row"):
                await client.fetch(site.url("/good"), Budget(5))
            assert site.paths[-1] == "/gone"
            await asyncio.sleep(0.5)
            assert (await client.fetch(site.url("/good"), Budget(5))).ok


async def test_the_users_own_server_is_neither_paced_nor_rested():
    with Server({"*": Response(status=500)}) as server:
        async with open_client(requests_per_second=0.001) as (client, _):
            replies = [await client.call("GET", server.url(), interval=0) for _ in range(5)]
    assert [reply.status for reply in replies] == [500] * 5


async def test_retry_after_is_waited_for_when_it_fits():
    with Server({"/page": in_turn(Response(status=429, headers={"Retry-After": "1"}), "here")}) as site:
        async with open_client() as (client, _):
            assert (await client.fetch(site.url("/page"), Budget(10))).text == "here"
    assert gaps(site.requests)[-1] >= 1


@pytest.mark.parametrize("pause", ["3600", format_datetime(dt.datetime(2999, 1, 1, tzinfo=dt.UTC), True), "9" * 400])
async def test_a_long_retry_after_is_obeyed_without_waiting(pause):
    with Server({"/page": Response(status=503, headers={"Retry-After": pause})}) as site:
        async with open_client() as (client, _):
            assert (await client.fetch(site.url("/page"), Budget(10))).status == 503
            with pytest.raises(Resting, match="asked for a pause"):
                await client.fetch(site.url("/other"), Budget(10))
    assert site.paths == ["/robots.txt", "/page"]


async def test_an_api_can_ask_for_a_pause_in_its_own_way():
    with Server({"*": b""}) as api:
        async with open_client() as (client, _):
            client.pause(api.url(), 0.3)
            paused = time.monotonic()
            await client.call("GET", api.url())
    assert api.requests[0].at - paused > 0.29


async def test_a_cookie_lasts_through_one_pages_redirects_and_no_longer():
    def page(request):
        if "seen=1" in request.headers.get("cookie", ""):
            return "here"
        return Response(status=302, headers={"Location": "/page", "Set-Cookie": "seen=1"})

    with Server({"/page": page}) as site:
        async with open_client() as (client, _):
            assert (await client.fetch(site.url("/page"), Budget(5))).text == "here"
            await client.fetch(site.url("/other"), Budget(5))
    assert "cookie" not in site.requests[-1].headers


@pytest.mark.parametrize(
    "header",
    [
        b"Set-Cookie: \xff\xfe=\xe9; expires=never; max-age=x; domain=",
        b"Set-Cookie: a=\xe2\x82\xac",
        b"Retry-After: \xc2\xb2",
        b"Retry-After: Mon, 99 Jan 99999 00:00:00 +9999",
        b"Content-Encoding: utf-8",
        b"Content-Type: text/html; charset=\xff",
    ],
)
async def test_odd_headers_do_not_lose_the_page(header):
    moved = b"HTTP/1.1 302 Found\r\nLocation: /caf\xc3\xa9 noir\r\nContent-Length: 0\r\n" + header + b"\r\n\r\n"
    with Server({"/page": Raw(lambda connection, _: connection.sendall(moved)), "/caf%C3%A9%20noir": "here"}) as site:
        async with open_client() as (client, _):
            assert (await client.fetch(site.url("/page"), Budget(5))).text == "here"


async def test_an_address_is_sent_as_it_was_given():
    with Server() as site:
        async with open_client() as (client, _):
            await client.fetch(site.url("/a%2Fb/?q=x%26y&z=%23#part"), Budget(5))
    assert site.requests[-1].target == "/a%2Fb/?q=x%26y&z=%23"


async def test_proxies_from_the_environment_are_used_except_where_they_should_not_be(monkeypatch):
    with Server({"*": "by proxy"}) as proxy, Server({"*": "direct"}, "127.0.0.2") as site:
        monkeypatch.setenv("http_proxy", proxy.url().replace("//", "//ann:secret@"))
        monkeypatch.setenv("no_proxy", "near.test")
        async with open_client({"near.test": [site.host]}) as (client, _):
            assert (await client.fetch("http://far.test/page", Budget(5))).text == "by proxy"
            assert (await client.fetch(f"http://near.test:{site.port}/", Budget(5))).text == "direct"
            assert (await client.call("GET", site.url())).text == "direct"
    assert proxy.requests[-1].target == "http://far.test/page"
    assert proxy.requests[-1].headers["proxy-authorization"] == "Basic YW5uOnNlY3JldA=="


async def test_https_goes_through_a_proxy_by_connect():
    with Server({"*": Response(status=403)}) as proxy:
        async with open_client(proxy=proxy.url()) as (client, _):
            with pytest.raises(Unreachable, match="the proxy would not connect to far"):
                await client.call("GET", "https://far.test/")
    assert (proxy.requests[0].method, proxy.requests[0].target) == ("CONNECT", "far.test:443")


async def test_a_socks_proxy_is_given_the_name_to_look_up():
    asked = []

    async def socks(incoming, outgoing):
        for answer in (b"\5\0", b"\5\0\0\1" + bytes(6), b"HTTP/1.1 200 OK\r\n\r\nby socks"):
            asked.append(await incoming.read(4096))
            outgoing.write(answer)
        outgoing.close()

    proxy = await asyncio.start_server(socks, "127.0.0.1", 0)
    async with proxy, open_client(proxy=f"socks5://127.0.0.1:{proxy.sockets[0].getsockname()[1]}") as (client, _):
        assert (await client.fetch("http://far.test/", Budget(5))).text == "by socks"
    assert b"far.test" in asked[1]


@pytest.mark.parametrize("scheme", ["http", "socks5"])
async def test_a_proxy_that_talks_nonsense_is_a_plain_failure(scheme):
    async def nonsense(incoming, outgoing):
        await incoming.read(4096)
        outgoing.write(b"What?\r\n\r\n")
        outgoing.close()

    proxy = await asyncio.start_server(nonsense, "127.0.0.1", 0)
    async with proxy, open_client(proxy=f"{scheme}://127.0.0.1:{proxy.sockets[0].getsockname()[1]}") as (client, _):
        with pytest.raises(Unreachable, match="proxy"):
            await client.call("GET", "https://far.test/")


async def test_a_certificate_is_checked_against_the_name_not_the_address(tmp_path, monkeypatch):
    pem = tmp_path / "site.pem"
    tls = certified(pem, "DNS:site.test")
    monkeypatch.setattr(wire, "_tls", lambda: ssl.create_default_context(cafile=pem))
    with Server({"/": "here"}, tls=tls) as site:
        async with open_client({"site.test": [site.host], "other.test": [site.host]}) as (client, _):
            assert (await client.fetch(f"https://site.test:{site.port}/", Budget(5))).text == "here"
            with pytest.raises(NetError, match="TLS certificate of other"):
                await client.fetch(f"https://other.test:{site.port}/", Budget(5))


@pytest.mark.parametrize(
    "setting", [{"proxy": "ftp://ann:hunter2@proxy.test"}, {"contact": "a\r\nX: b"}, {"archive": "archive"}]
)
def test_bad_settings_are_named(setting):
    with pytest.raises(InputError, match=f"Bad setting `{next(iter(setting))}`") as caught:
        load_settings(**setting)
    assert "hunter2" not in str(caught.value)
