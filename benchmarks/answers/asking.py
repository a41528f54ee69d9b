"""Asks questions as `siftwell ask` does, on finished indexes."""

import argparse
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack
from pathlib import Path

import sets

from siftwell.api.asking import finished_report
from siftwell.api.engine import Engine
from siftwell.records.report import Report
from siftwell.records.request import Request
from siftwell.settings.loading import load_settings
from siftwell.sources.base import Library


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, default=sets.DATA, help="a folder of sets")
    parser.add_argument("--scratch", type=Path, default=sets.SCRATCH, help="for unpacked documents, and their indexes")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="ask only every Nth question")
    parser.add_argument("--start", type=int, default=0, metavar="N", help="leave out the first N")


def add_model_options(parser: argparse.ArgumentParser, *, required: bool = False) -> None:
    parser.add_argument("--llm", required=required, metavar="PROVIDER:MODEL")
    parser.add_argument("--llm-url")
    parser.add_argument("--at-once", type=int, default=1, help="questions that are asked side by side")


def model_settings(arguments: argparse.Namespace) -> dict:
    """With time enough for a relay."""
    return {"llm": arguments.llm, "llm_url": arguments.llm_url, "llm_timeout": 1800, "time_budget": 3600}


async def answers(questions: Iterable[dict], scratch: Path, **common) -> AsyncIterator[tuple[dict, Report]]:
    engines: dict[str, Engine] = {}
    async with AsyncExitStack() as opened:
        for question in questions:
            if (key := repr(question["settings"])) not in engines:
                own = {"home": scratch / "home", "model_folder": sets.MODELS, "archive": "off"}
                engines[key] = await opened.enter_async_context(
                    Engine(load_settings(**own | question["settings"] | common))
                )
                for source in engines[key].sources:
                    if isinstance(source, Library):
                        await source.complete()
            more = {name: tuple(question.get(name, ())) for name in ("history", "aspects")}
            request = Request(question["text"], id=question["id"], mode=question.get("mode"), **more)
            yield question, await finished_report(engines[key], request)
