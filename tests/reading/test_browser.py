import asyncio
import os
import signal
import socket

import pytest

from siftwell.errors import ReadError
from siftwell.reading.browser import find_browser
from tests.support.server import Response, Server, redirect
from tests.support.web import application, article, open_reader, quick_settings, show, story

pytestmark = pytest.mark.anyio

SHOW = show(story("Skerry"))
SCRIPT = {"Content-Type": "text/javascript"}


@pytest.fixture
def chromium():
    try:
        return find_browser(quick_settings())
    except ReadError as error:
        pytest.skip(str(error))


def noting_launches(chromium, log):
    """A program that writes its process id to the log and becomes the browser."""
    program = log.with_name("browser")
    program.write_text(f'#!/bin/sh\necho $$ >> "{log}"\nexec "{chromium}" "$@"\n')
    program.chmod(0o755)
    return str(program)


async def test_pages_that_need_scripts_are_read_by_one_browser(chromium, tmp_path):
    launches = tmp_path / "launches"
    program = noting_launches(chromium, launches)
    pages = {
        "/inline": application(SHOW),
        "/late": application(f"setTimeout(() => {{ {SHOW} }}, 1200)"),
        "/bundle": application("").replace("<script>", '<script src="/moved.js">'),
        "/api": application(
            "fetch('/data', {method: 'POST', body: 'id=7'}).then(r => r.text()).then(t => app.innerHTML = t)"
        ),
        "/worker": application("new Worker('/worker.js').onmessage = event => app.innerHTML = event.data"),
        "/onward": application("location = '/hop'"),
        "/session": Response(
            application("fetch('/mine').then(r => r.text()).then(t => app.innerHTML = t)"),
            headers={"Set-Cookie": "a=1"},
        ),
        "/alert": application(f"alert('Hello'); {SHOW}"),
        "/mislabelled": Response(application(SHOW), headers={"Content-Type": "text/plain"}),
        "/download": application("location = '/notes.txt'"),
    }
    parts = {
        "/moved.js": redirect("/app.js"),
        "/app.js": Response(SHOW, headers=SCRIPT),
        "/data": lambda request: story("Skerry") if request.body == b"id=7" else "",
        "/worker.js": Response("fetch('/plain').then(r => r.text()).then(postMessage)", headers=SCRIPT),
        "/mine": lambda request: story("Skerry") if request.headers.get("cookie") == "a=1" else "",
        "/hop": redirect("/plain"),
        "/plain": article("Skerry"),
        "/notes.txt": b"The keeper of Skerry trims the lamp every evening.",
    }
    with Server(pages | parts) as site:
        async with open_reader(browser=program, browser_pages=5) as reader:
            assert (await reader.read(site.url("/plain"))).via == "http" and not launches.exists()
            documents = await asyncio.gather(*(reader.read(site.url(path)) for path in pages))
        asked = len(site.requests)
        async with open_reader(browser=program) as reader:
            assert await reader.read(site.url("/inline")) == documents[0]
    assert [(one.url, one.via, one.notes) for one in documents] == [(site.url(path), "browser", ()) for path in pages]
    assert all("keeper of Skerry" in one.text and "innerHTML" not in one.text for one in documents)
    assert (len(launches.read_text().split()), len(site.requests), site.paths.count("/inline")) == (1, asked, 1)
    assert {request.headers["user-agent"].split("/")[0] for request in site.requests} == {"siftwell"}


@pytest.mark.parametrize("allow_private", [False, True])
async def test_a_public_page_cannot_reach_a_private_address_by_any_route(chromium, allow_private):
    with socket.socket() as inside, socket.socket(type=socket.SOCK_DGRAM) as stun:
        for listener in (inside, stun):
            listener.bind(("127.0.0.1", 0))
            listener.setblocking(False)
        inside.listen()
        address = f"127.0.0.1:{inside.getsockname()[1]}"
        reach = f"fetch('http://{address}/').catch(() => 0); fetch('/bounce').catch(() => 0); new WebSocket('ws://{address}/');"
        tries = f"""{reach}
            new Worker('/reach.js'); new SharedWorker('/reach.js'); new EventSource('http://{address}/');
            navigator.sendBeacon('http://{address}/'); window.open('http://{address}/');
            document.head.innerHTML += '<link rel=preconnect href=http://{address}><link rel=prefetch href=http://{address}>';
            document.body.insertAdjacentHTML('beforeend', '<img src=http://{address}><iframe src=http://{address}></iframe>');
            const peer = new RTCPeerConnection({{iceServers: [{{urls: 'stun:127.0.0.1:{stun.getsockname()[1]}'}}]}});
            peer.createDataChannel('x'); peer.setLocalDescription();
            setTimeout(() => {{ {SHOW} }}, 1500);"""
        routes = {
            "/page": application(tries),
            "/leave": application(f"location = 'http://{address}/'"),
            "/reach.js": Response(reach, headers=SCRIPT),
            "/bounce": redirect(f"http://{address}/"),
        }
        with Server(routes) as proxy:
            async with open_reader(proxy=proxy.url(), allow_private=allow_private) as reader:
                reads = (reader.read(f"http://site.test/{path}") for path in ("page", "leave"))
                page, left = await asyncio.gather(*reads, return_exceptions=True)
        assert page.via == "browser"
        assert isinstance(left, ReadError) and "private or local address" in str(left)
        assert {request.headers["host"] for request in proxy.requests} == {"site.test"}
        assert proxy.paths.count("/bounce") >= 2  # the page's own and its worker's: the scripts did run
        for receive in (inside.accept, lambda: stun.recv(1)):
            with pytest.raises(BlockingIOError):
                receive()


async def test_a_hostile_page_or_a_crash_costs_only_one_page(chromium, tmp_path):
    program = noting_launches(chromium, tmp_path / "launches")
    routes = {
        "/robots.txt": b"User-agent: *\nDisallow: /closed",
        "/spins": application("while (true);"),
        "/floods": application("for (let n = 0; n < 200; n++) fetch('/flood?' + n)"),
        "/grows": application("app.textContent = 'word '.repeat(300000)"),
        "/sneaks": application("location = '/closed'"),
        "/crashes": application("fetch('/kill')"),
        "/kill": lambda _: os.kill(int((tmp_path / "launches").read_text()), signal.SIGKILL) or "",
        "/fine": application(SHOW),
    }
    with Server(routes) as site:
        async with open_reader(browser=program, browser_pages=4, browser_requests=10, page_megabytes=1) as reader:
            await reader.read(site.url("/fine"))
            reads = [reader.read(site.url(path)) for path in ("/floods", "/grows", "/sneaks")]
            causes = await asyncio.gather(reader.read(site.url("/spins"), seconds=3), *reads, return_exceptions=True)
            with pytest.raises(ReadError, match="browser: failed on the page"):
                await reader.read(site.url("/crashes"))
            assert (await reader.read(site.url("/fine?again"))).via == "browser"
    for cause, expected in zip(causes, ("timed out", "browser_requests", "limit of 1 MB", "disallowed"), strict=True):
        assert isinstance(cause, ReadError) and expected in str(cause)
    assert site.paths.count("/flood") == 10 and "/closed" not in site.paths


@pytest.mark.parametrize(
    ("browser", "cause"),
    [("off", "setting is off"), ("/nowhere/chrome", "not a program"), ("/bin/false", "did not start")],
)
async def test_without_a_browser_the_cause_says_that_one_was_needed(browser, cause):
    with Server({"/page": application(SHOW)}) as site:
        async with open_reader(browser=browser) as reader:
            with pytest.raises(ReadError, match=f"needs scripts.*browser: needed for this page, but .*{cause}"):
                await reader.read(site.url("/page"))
