"""Prints the reports for everyday questions on manuals, to be graded by reading."""

import argparse
import asyncio
from pathlib import Path

import asking
import sets

import siftwell


async def show(arguments: argparse.Namespace) -> None:
    rows = sets.rows(arguments.questions)[arguments.start :: arguments.every]
    questions = [sets.on_its_manual(row, arguments.scratch) for row in rows]
    async for question, report in asking.answers(questions, arguments.scratch):
        text = siftwell.render(report).partition("\nSources\n")[0].partition("\nSearched ")[0]
        print(f"===== {question['id']}", text, sep="\n", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=Path, default=Path(__file__).parent / "everyday" / "without-a-model.jsonl")
    asking.add_options(parser)
    asyncio.run(show(parser.parse_args()))
