import asyncio
import re

import pytest
from starlette.datastructures import Headers

from siftwell.api.serving.queueing import Busy, CallQueue
from siftwell.settings.server import ServerSettings
from siftwell.web.guard import refusal
from siftwell.web.tokens import token_of
from tests.support.cli import siftwell
from tests.web.serving import started

OPEN = {"host": "0.0.0.0"}
PROXIED = {"allow_hosts": ["Research.example"]}


@pytest.mark.parametrize(
    ("settings", "headers", "status"),
    [
        ({}, {"host": "localhost:8765"}, None),
        ({}, {"host": "[::1]:8765", "origin": "http://[::1]:8765"}, None),
        ({}, {}, 403),
        ({}, {"host": "other.example:8765"}, 403),
        ({}, {"host": "localhost.other.example"}, 403),
        ({}, {"host": "[broken"}, 403),
        ({}, {"host": "192.0.2.7:8765"}, 403),
        ({}, {"host": "localhost:8765", "origin": "https://other.example"}, 403),
        ({}, {"host": "localhost:8765", "origin": "http://localhost:3000"}, 403),
        ({}, {"host": "localhost:8765", "origin": "null"}, 403),
        ({}, {"host": "localhost:8765", "sec-fetch-site": "cross-site"}, 403),
        (OPEN, {"host": "192.0.2.7:8765"}, None),
        (OPEN, {"host": "other.example"}, 403),
        (PROXIED, {"host": "research.example", "origin": "https://research.example"}, None),
        (PROXIED, {"host": "127.0.0.1:8765", "origin": "https://research.example"}, None),
    ],
)
def test_host_and_origin(settings, headers, status):
    refused = refusal(
        ServerSettings(**settings), "word", "/api/runs", Headers(headers | {"authorization": "Bearer word"})
    )
    assert (refused and refused.status) == status


def test_every_server_asks_for_one_token_that_only_its_user_can_read(home, notes, monkeypatch):
    opened = home / "opened"
    monkeypatch.setenv("BROWSER", f"sh -c 'echo $0 > {opened}' %s")
    with started(home, "serve", "--in", notes, "--open") as server:
        assert f"#token={server.token}" in server.greeting
        paths = server.get("/openapi.json").json()["paths"]
        calls = [(method, path) for path in paths for method in paths[path]] + [("get", "/api/app/conversations")]
        assert {server.request(*call, headers={"Authorization": ""}).status_code for call in calls} == {401}

        ticket = {"Authorization": "Bearer " + opened.read_text().strip().partition("#ticket=")[2]}
        assert server.token not in opened.read_text()
        assert server.get("/api/server", headers=ticket).json() == {"token": server.token}
        assert server.get("/api/server", headers=ticket).status_code == 401
    assert (home / "token").stat().st_mode & 0o077 == 0
    assert siftwell("token").stdout == f"{server.token}\n"
    with started(home, "mcp", "--http", "--in", notes) as later:
        assert (later.token, later.post("/mcp", headers={"Authorization": ""}).status_code) == (server.token, 401)


def test_a_token_file_that_was_emptied_lets_nobody_in(home):
    (home / "token").write_text("\n")
    assert len(token_of(ServerSettings())) > 16


def test_a_shared_server_keeps_its_rules(home, notes, web):
    with started(home, "serve", "--in", notes, "--allow-host=research.example", request_megabytes=0.01) as server:
        token = re.search(r"#token=(\S+)", server.greeting)[1]
        assert "default-src 'none'" in server.get("/").headers["Content-Security-Policy"]
        for header in ("", "Bearer wrong", token, "Bearer é".encode()):
            assert server.get("/api/runs", headers={"Authorization": header}).status_code == 401
        server.headers["Authorization"] = f"Bearer {token}"
        assert server.get("/api/runs").json() == []
        assert server.get("/api/runs", headers={"Host": "other.example"}).status_code == 403
        assert server.post("/api/ask", json={}, headers={"Origin": "https://other.example"}).status_code == 403

        for content in (bytes(20_000), iter([bytes(20_000)])):  # with its length told, and in chunks
            large = server.post("/api/imports", content=content)
            assert (large.status_code, large.json()["error"]) == (413, "too_large")

        asked = len(web.requests)
        assert "not among the documents" in server.post("/api/read", json={"url": web.url("/ferry")}).json()["message"]
        assert server.post("/api/check", json={"claim": "It sails.", "against": [web.url("/ferry")]}).status_code == 422
        assert len(web.requests) == asked


def test_a_server_that_cannot_start_says_why(server, notes):
    taken = siftwell("serve", "--in", notes, "--port", server.address.rpartition(":")[2])
    assert (taken.returncode, "is in use" in taken.stderr) == (1, True)
    missing = siftwell("serve", "--in", notes / "nowhere", "--port=0")
    assert (missing.returncode, "no file or folder" in missing.stderr) == (2, True)


def test_calls_wait_in_order_and_a_full_queue_refuses():
    async def crowd():
        queue, served = CallQueue(at_once=1, most_waiting=2), []

        async def call(number):
            async with queue.take():
                await asyncio.sleep(0)
                served.append(number)

        outcomes = await asyncio.gather(*map(call, range(4)), return_exceptions=True)
        await call(4)
        return served, outcomes[3]

    served, refused = asyncio.run(crowd())
    assert served == [0, 1, 2, 4]
    assert isinstance(refused, Busy)
