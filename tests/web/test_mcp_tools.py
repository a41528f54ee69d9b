"""What an agent gets from the tools, through the SDK's client in this process."""

import asyncio

import pytest
from mcp import Client

import siftwell
from siftwell.api.collections import Collections
from siftwell.api.serving.agent_tools import MOST_TOKENS
from siftwell.api.serving.service import open_service
from siftwell.llm.prompts import estimate_tokens
from siftwell.mcp_server.findings import findings_of
from siftwell.mcp_server.tools import create_server
from siftwell.settings.loading import load_settings
from tests.extraction.test_locating import MANUAL
from tests.support.reports import excerpt_report

LOG = "# Log\n\n" + "\n\n".join(
    f"On day {day} the pump ran for {day % 7} hours, and the tank was full." for day in range(500)
)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "pump.md").write_text(MANUAL)
    (tmp_path / "log.md").write_text(LOG)
    (tmp_path / "plan.xcf").write_bytes(b"\0")
    return tmp_path


def as_agent(folder, session, patience=45, **settings):
    async def run():
        async with open_service(load_settings(embed_at_once=0, embed_seconds=0, **settings)) as service:
            Collections(service.engine).add("farm", [folder])
            async with Client(create_server(service, patience)) as agent:

                async def call(tool, **arguments):
                    result = await agent.call_tool(tool, arguments)
                    return result.content[0].text, result.structured_content

                await session(call)

    asyncio.run(run())


def test_a_long_table_is_cut_to_what_a_client_takes_and_says_so(tmp_path):
    rows = [f"K-{at},open,{'crate of north sea cod ' * 9}{at}" for at in range(450)]
    (tmp_path / "orders.csv").write_text("\n".join(["Order,Status,Goods", *rows]))
    text, findings = findings_of(siftwell.ask("List the open orders", within=tmp_path / "orders.csv"))
    assert estimate_tokens(text) <= MOST_TOKENS
    assert "of the table's 450 rows" in findings.notes[-1] and "450 rows" in text.partition("## Sources")[2]


def test_from_a_collection_to_a_passage_to_its_section(folder):
    async def session(call):
        assert (await call("collections"))[0] == f"@farm: {folder}"
        text, found = await call("search", query="replace a fuse", sources=["@farm:pump.md"])
        hit = found["results"][0]
        assert f"@ Fuses (#fuses, line 7, offset {hit['passages'][0]['offset']})\nReplace a fuse" in text
        assert "plan.xcf [skipped]" in (await call("collections", name="Farm"))[0]

        text, section = await call("read", url=hit["read"], offset=hit["passages"][0]["offset"])
        assert "```\npumpctl reset --fuse\n```" in text
        assert (section["place"]["anchor"], "frost" in text, "moves water" in text) == ("fuses", False, False)
        assert "frost" in (await call("read", url=f"{hit['read']}#winter"))[0]
        outline = (await call("read", url=hit["read"], outline=True))[1]["outline"]
        assert [one["section"] for one in outline] == ["Pump", "Fuses", "Fuses > Ratings", "Winter"]

        text, _ = await call(
            "research",
            question="And before it freezes?",
            history=["How do I care for the pump?"],
            mode="answer",
            sources=["@farm"],
        )
        assert "Run " in text

    as_agent(folder, session)


def test_a_long_section_is_given_around_the_passage_and_pages_join(folder):
    async def session(call):
        log = str(folder / "log.md")
        best = (await call("search", query="day 480"))[1]["results"][0]["passages"][0]
        assert best["text"] in (await call("read", url=log, offset=best["offset"]))[1]["text"]

        whole = (await call("read", url=log, length=200_000))[1]["text"]
        first = (await call("read", url=log, length=whole.index("On day 3 ")))[1]
        text, offset = first["text"], first["next_offset"]
        while offset:
            more = (await call("read", url=log, offset=offset))[1]
            text, offset = text + more["text"], more.get("next_offset")
        assert text == whole

        assert (await call("collections"))[0] == "No collections."
        assert "has no collection" in (await call("collections", name="farm"))[0]

    as_agent(folder, session, within=[folder])


def test_a_name_means_the_same_whichever_sources_a_call_uses(folder, tmp_path_factory):
    other = tmp_path_factory.mktemp("other")
    (other / "pump.md").write_text("# Hand pump\n\nIt has no fuse at all.")

    async def session(call):
        found = (await call("search", query="fuse", sources=[str(other)]))[1]["results"]
        assert [hit["read"] for hit in found] == [f"{other.name}/pump.md"]
        assert "no fuse" in (await call("read", url=found[0]["read"]))[0]
        assert "Several documents" in (await call("read", url="pump.md"))[0]
        assert (await call("grep", pattern="no fuse", documents=[other.name]))[0].startswith("1 line in 1 of 1 doc")
        assert "no fuse" in (await call("documents", whole=True, documents=["pump.md"]))[0]

    as_agent(folder, session, within=[folder, other])


def test_a_slow_call_gives_a_handle_and_no_result_is_too_long(folder):
    (folder / "digits.txt").write_text("1,2;3 " * 30_000)

    async def session(call):
        async def awaited(tool, **arguments):
            text, data = await call(tool, **arguments)
            handle = data["handle"]
            while data and "handle" in data:
                assert handle in text
                text, data = await call("wait", handle=handle)
            return handle, text, data

        _, text, data = await awaited("read", url="digits.txt", length=200_000)
        assert estimate_tokens(text) <= MOST_TOKENS
        assert data["next_offset"] == len(data["text"])
        handle, _, findings = await awaited("research", question="How do I replace a fuse?")
        assert findings["run_id"] == handle
        assert "No call has that handle" in (await call("wait", handle="none"))[0]

    as_agent(folder, session, patience=0.001, within=[folder])


def test_findings_keep_their_shape_and_lead_with_the_confidence():
    report = excerpt_report()
    text, findings = findings_of(report)
    assert report.confidence in text.partition("\n")[0].lower()
    assert (
        text.index(report.short_answer.text) < text.index("```") < text.index("## See also") < text.index("## Sources")
    )
    blocks = [*findings.answer, *(block for section in findings.sections for block in section.statements)]
    assert {"item", "table"} <= {block.kind for block in blocks}
    assert any("```" in block.text for block in blocks)
    assert {number for block in blocks for number in block.cites} <= {one.number for one in findings.references}
    assert all(block.cites for block in blocks)
    assert (findings.short_answer.text, len(findings.see_also)) == (report.short_answer.text, len(report.see_also))
