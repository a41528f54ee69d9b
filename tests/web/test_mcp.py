import asyncio
import sys

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from siftwell.api.serving.service import open_service
from siftwell.mcp_server.tools import create_server
from siftwell.settings.loading import load_settings
from tests.web.serving import ANSWER, QUESTION, SECRET, WEB_ANSWER, WEB_QUESTION, environment, started

TOKEN = "a-token-for-this-test"


def test_an_agent_uses_the_tools_over_stdio(home, notes, web):
    async def session():
        arguments = ["-m", "siftwell", "mcp", "--in", str(notes), "--allow-private"]
        asked_before = len(web.requests)
        async with Client(
            StdioServerParameters(command=sys.executable, args=arguments, env=environment(home))
        ) as agent:
            tools = [tool.name for tool in (await agent.list_tools()).tools]
            assert {"documents", "search", "grep", "read", "save", "research", "check", "collections"} <= set(tools)
            progress = []

            async def note(done, total, message):
                progress.append((done, message))

            found = await agent.call_tool("research", {"question": QUESTION}, progress_callback=note)
            assert ANSWER in found.content[0].text.partition("## ")[0]
            assert len(found.content[0].text) < 1500
            assert any(ANSWER in one["text"] and one["cites"] == [1] for one in found.structured_content["answer"])
            assert progress == sorted(progress)
            assert any(message.startswith("Round 1: ") for _, message in progress)

            cited = found.structured_content["references"][0]["read"]
            hits = await agent.call_tool("search", {"query": "cleaning the lens", "limit": 1})
            [hit] = hits.structured_content["results"]
            assert cited == str(notes / hit["read"])

            start = (await agent.call_tool("read", {"url": cited, "length": 100})).structured_content
            rest = (await agent.call_tool("read", {"url": cited, "offset": start["next_offset"]})).structured_content
            assert len(start["text"] + rest["text"]) == rest["characters"]
            assert ANSWER in rest["text"]

            ruling = await agent.call_tool("check", {"claim": ANSWER})
            assert ruling.structured_content["verdict"] == "supported"
            assert ANSWER in ruling.content[0].text

            outside, address = str(notes.parent / "outside.md"), web.url("/ferry?said=private")
            for tool, asked, cause in [
                ("read", {"url": outside}, "No document here"),
                ("check", {"claim": "The safe opens.", "against": [outside]}, "No document here"),
                ("read", {"url": address}, "unless the web is among the sources"),
                ("read", {"url": f" {address}#top", "outline": True}, "unless the web is among the sources"),
                ("check", {"claim": "It sails.", "against": [address]}, "unless the web is among the sources"),
                ("save", {"question": "When?", "markdown": f"It sails [1]({address})."}, "unless the web is among"),
                ("research", {"question": " "}, "empty"),
                ("search", {"query": "lens", "sources": ["wikipedia"]}, "has no source"),
            ]:
                refused = await agent.call_tool(tool, asked)
                assert refused.is_error
                assert cause in refused.content[0].text
                assert SECRET not in refused.content[0].text
            await agent.call_tool("research", {"question": f"What does {address} say?"})
        assert len(web.requests) == asked_before

    asyncio.run(session())


def test_over_http_it_stands_behind_the_guard(home, web):
    async def session(address):
        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {TOKEN}"}, timeout=120, trust_env=False) as http,
            Client(streamable_http_client(f"{address}/mcp", http_client=http)) as agent,
        ):
            progress = []

            async def note(done, total, message):
                progress.append(message)

            return await agent.call_tool("research", {"question": WEB_QUESTION}, progress_callback=note), progress

    with started(home, "mcp", "--http", web.option, "--allow-private", token=TOKEN) as server:
        assert server.post("/mcp", json={}, headers={"Authorization": ""}).status_code == 401
        assert server.post("/mcp", json={}, headers={"Origin": "https://other.example"}).status_code == 403
        found, progress = asyncio.run(session(server.address))
    assert WEB_ANSWER in found.content[0].text
    assert web.url("/ferry") in found.content[0].text
    assert f"Read {web.url('/ferry')}" in progress


def test_a_cancelled_call_stops_its_run(web):
    async def session():
        settings = load_settings(sources=[f"searxng={web.url('')}"], search_seconds=60)
        async with open_service(settings) as service, Client(create_server(service)) as agent:

            async def cancel(done, total, message):
                if message.startswith("Round 1"):
                    call.cancel()

            call = asyncio.create_task(
                agent.call_tool("research", {"question": WEB_QUESTION}, progress_callback=cancel)
            )
            await asyncio.wait([call])
            return await service.job(service.runs.resolve("last")).report()

    with web.held():
        assert asyncio.run(session()).stop_reason == "interrupted"
