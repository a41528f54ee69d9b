from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address

import pytest
from hypothesis import given
from hypothesis import strategies as st

from siftwell.net.budget import Budget
from siftwell.net.failures import NetError, Refused
from siftwell.net.guard import host_of, is_private_host, is_public, resolve, web_url
from tests.support.server import Server, redirect
from tests.support.web import open_client

pytestmark = pytest.mark.anyio

PRIVATE = """
    127.0.0.1 127.1 2130706433 0x7f.0.0.1 0177.0.0.1 0 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1
    198.18.0.1 224.0.0.1 255.255.255.255 127.0.0.1. [::1] [::] [fe80::1] [fd00::1] [fec0::1] [ff02::1] [::ffff:10.0.0.1]
    [::127.0.0.1] [64:ff9b::a00:1] [2002:c0a8:101::] localhost LOCALHOST. app.localhost printer.local wiki nas.home.arpa
    service.internal example.com@127.0.0.1
"""


@pytest.mark.parametrize("host", PRIVATE.split())
def test_private_hosts_in_any_spelling(host):
    with suppress(Refused):  # a spelling that is not even a valid address
        assert is_private_host(host_of(web_url(f"http://{host}/")))


@pytest.mark.parametrize(
    "host", ["example.com", "bücher.example", "11.1.2.3", "172.32.0.1", "[2600::1]", "[64:ff9b::b01:203]"]
)
def test_public_hosts(host):
    assert not is_private_host(host_of(web_url(f"https://{host}/")))


@given(st.ip_addresses(v=4))
def test_an_ipv4_address_is_judged_alike_inside_ipv6(address):
    assert (
        is_public(IPv6Address(f"::ffff:{address}"))
        == is_public(IPv6Address(f"64:ff9b::{address}"))
        == is_public(address)
    )


@pytest.mark.parametrize(
    "url",
    ["file:///notes.txt", "ftp://a.test/", "javascript:x()", "data:,x", "http://", "http://a.test:99999", "a.test"],
)
def test_only_web_addresses_are_taken(url):
    with pytest.raises(Refused):
        web_url(url)


@given(st.sampled_from(["", "http://", "https://[", "//", "http://xn--"]), st.text())
def test_any_text_is_an_address_or_refused(start, rest):
    with suppress(Refused):
        url = web_url(start + rest, web_url("http://site.test/a"))
        assert url.scheme in ("http", "https") and host_of(url)


async def test_a_private_page_gets_no_request_at_all():
    with Server({"/": "secret"}) as site:
        async with open_client({"site.test": ["127.0.0.1"]}, allow_private=False) as (client, _):
            for url in (site.url("/"), f"http://site.test:{site.port}/", f"http://2130706433:{site.port}/"):
                with pytest.raises(Refused, match="--allow-private"):
                    await client.fetch(url, Budget(5))
    assert site.requests == []


@pytest.mark.parametrize("path", ["/page", "/robots.txt"])
async def test_a_redirect_to_a_private_address_is_not_followed(path):
    with Server({"*": "secret"}) as inside, Server({path: redirect(inside.url("/"))}) as proxy:
        async with open_client(allow_private=False, proxy=proxy.url()) as (client, _):
            with pytest.raises(NetError, match="private or local address"):
                await client.fetch("http://site.test/page", Budget(5))
    assert inside.requests == []
    assert {request.headers["host"] for request in proxy.requests} == {"site.test"}


async def test_a_name_that_turns_private_between_two_lookups_is_refused():
    names = {}

    def robots(_):
        names["site.test"] = ["127.0.0.1"]
        return b""

    with Server({"/robots.txt": robots, "/page": "secret"}) as proxy:
        async with open_client(names, allow_private=False, proxy=proxy.url()) as (client, _):
            with pytest.raises(Refused):
                await client.fetch("http://site.test/page", Budget(5))
    assert proxy.paths == ["/robots.txt"]


async def test_the_connection_goes_to_the_address_that_was_checked():
    # No name server knows this name, so only the checked answer can have led to the server.
    with Server({"/": "here"}, "127.0.0.7") as site:
        async with open_client({"site.test": ["127.0.0.7"]}) as (client, _):
            reply = await client.fetch(f"http://site.test:{site.port}/", Budget(5))
    assert (reply.text, site.requests[-1].headers["host"]) == ("here", f"site.test:{site.port}")


async def test_the_systems_resolver_is_used_by_default():
    assert IPv4Address("127.0.0.1") in await resolve("localhost")


async def test_a_service_that_the_user_named_needs_no_flag():
    with Server({"/": "here"}) as service:
        async with open_client(allow_private=False) as (client, _):
            assert (await client.call("GET", service.url("/"))).text == "here"
