"""What an agent spends to reach an answer in a manual: `search` and `read` over MCP, against grep.

docs/measurements.md has the method.

python benchmarks/agents.py path/to/postgresql-doc-15/html [--time]
"""

import argparse
import asyncio
import html
import json
import re
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from mcp import Client

from siftwell.api.serving.service import open_service
from siftwell.mcp_server.tools import create_server
from siftwell.settings.loading import load_settings

HERE = Path(__file__).parent
GREP_LINES = 30  # as `grep ... | head -30`
CONTEXT_LINES = 10  # on each side of a line, as `sed -n` would show them


@dataclass
class Spent:
    calls: int = 0
    size: int = 0
    reached: bool = False

    def see(self, output: str, wanted: re.Pattern) -> bool:
        self.calls += 1
        self.size += len(output.encode())
        self.reached = holds(output, wanted)
        return self.reached


def holds(text: str, wanted: re.Pattern) -> bool:
    unescaped = re.sub(r"\\(?=[\\`*_\[\]<~^${|#>+=:&.)-])", "", text)  # `read` gives Markdown
    untagged = html.unescape(re.sub(r"<[^<>]*>|(?m:^[\w.-]+:\d+:)", "", text))
    return any(wanted.search(" ".join(one.split())) for one in (text, unescaped, untagged))


def questions() -> list[dict]:
    files = (HERE / "answers/questions").rglob("postgresql.jsonl")
    known = {row["id"]: row for file in files for row in map(json.loads, file.read_text().splitlines())}
    return [
        known[row["id"]] | row for row in map(json.loads, (HERE / "data/agent_queries.jsonl").read_text().splitlines())
    ]


def with_grep(patterns: list[str], wanted: re.Pattern, texts: Path) -> Spent:
    spent = Spent()
    for pattern in patterns:
        files = sorted(path.name for path in texts.iterdir() if path.suffix in (".txt", ".html"))
        found = subprocess.run(
            ["grep", "-niE", "-e", pattern, *files], cwd=texts, capture_output=True, text=True, check=False
        )
        lines = found.stdout.splitlines()[:GREP_LINES]
        if spent.see("\n".join(lines), wanted):
            break
        around = (context(texts / line.split(":")[0], int(line.split(":")[1])) for line in lines)
        if (best := next((text for text in around if holds(text, wanted)), None)) and spent.see(best, wanted):
            break
    return spent


def context(file: Path, line: int) -> str:
    return "\n".join(file.read_text().splitlines()[max(0, line - 1 - CONTEXT_LINES) : line + CONTEXT_LINES])


async def with_search(queries: list[str], wanted: re.Pattern, agent: Client) -> Spent:
    spent = Spent()
    for query in queries:
        found = await agent.call_tool("search", {"query": query})
        if spent.see(found.content[0].text, wanted):
            break
        for hit in found.structured_content["results"]:
            for passage in hit["passages"]:
                section = await agent.call_tool("read", {"url": hit["read"], "offset": passage["offset"]})
                if holds(section.content[0].text, wanted):
                    spent.see(section.content[0].text, wanted)
                    return spent
    return spent


def row(name: str, results: list[Spent]) -> str:
    at_once = sum(one.reached and one.calls == 1 for one in results)
    sizes = [one.size for one in results]
    cells = (sum(one.reached for one in results), at_once, f"{statistics.fmean(one.calls for one in results):.2f}")
    return (
        "| "
        + " | ".join(map(str, (name, *cells, f"{statistics.median(sizes):,.0f}", f"{statistics.fmean(sizes):,.0f}")))
        + " |"
    )


async def write_plain_text(service, texts: Path) -> None:
    """One paragraph a line and no markup, which is the best case for grep."""
    (library,) = service.engine.sources
    await library.prepare()
    snapshot, _ = await library.current()
    for path in {part.path for part in snapshot.contents.parts}:
        document = await library.document(library.doc_id(path))
        (texts / Path(path).with_suffix(".txt").name).write_text(re.sub("\n+", "\n", document.text))


async def compare_times(agent: Client, asked: list[dict]) -> None:
    """The search goes first, so any cache favours the question."""
    seconds = {"search": 0.0, "research": 0.0}
    await agent.call_tool("research", {"question": "How do I list the databases?"})
    for question in asked:
        for tool, name in (("search", "query"), ("research", "question")):
            started = time.process_time()
            await agent.call_tool(tool, {name: question["text"]})
            seconds[tool] += time.process_time() - started
    each = {tool: total / len(asked) for tool, total in seconds.items()}
    print(f"Processor seconds a call: {each}; search takes {each['search'] / each['research']:.2f} of a question")


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("manual", type=Path, help="indexed beforehand with `siftwell index`")
    parser.add_argument("--time", action="store_true", help="compare the time of `search` with that of `research`")
    arguments = parser.parse_args()
    asked = questions()
    async with (
        open_service(load_settings(within=[arguments.manual])) as service,
        Client(create_server(service)) as agent,
    ):
        if arguments.time:
            await compare_times(agent, asked)
            return
        print("| | reached | in one call | calls, mean | bytes, median | bytes, mean |\n|---|---|---|---|---|---|")
        with tempfile.TemporaryDirectory() as texts:
            await write_plain_text(service, Path(texts))
            for start, agent_kind in ((0, "from the asker's words"), (1, "knowing the terms")):
                raw, grepped, searched = [], [], []
                for question in asked:
                    wanted = re.compile(question["points"][0]["match"], re.IGNORECASE)
                    raw.append(with_grep(question["grep"][start:], wanted, arguments.manual))
                    grepped.append(with_grep(question["grep"][start:], wanted, Path(texts)))
                    searched.append(await with_search([question["text"], *question["search"]][start:], wanted, agent))
                for tool, results in (
                    ("grep on the HTML", raw),
                    ("grep on clean text", grepped),
                    ("siftwell", searched),
                ):
                    print(row(f"{agent_kind}: {tool}", results))


if __name__ == "__main__":
    asyncio.run(main())
