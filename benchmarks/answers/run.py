"""Scores `ask` with no language model, and prints a table.

python benchmarks/answers/run.py notes manuals        the project's own sets
python benchmarks/answers/run.py my/set               a folder with queries.jsonl, and corpus.jsonl or docs/
python benchmarks/answers/run.py notes --weight meaning=0 --memo memo.db      what one signal is worth
"""

import argparse
import asyncio
import json
import time
from pathlib import Path

import asking
import scoring
import sets
from memo import remember_model_outputs

from siftwell.ranking.ranker import WEIGHTS


async def measure(name: str, arguments: argparse.Namespace) -> tuple[list, float]:
    """Each question with its report, and the median of their processor seconds."""
    asked, seconds, began = [], [], time.process_time()
    with sets.opened(name, arguments.data, arguments.scratch) as questions:
        async for pair in asking.answers(questions[arguments.start :: arguments.every], arguments.scratch):
            asked.append(pair)
            seconds.append(time.process_time() - began)
            began = time.process_time()
    lines = "".join(json.dumps(report.to_dict()) + "\n" for _, report in asked)
    (arguments.scratch / f"{Path(name).name}.reports").write_text(lines, encoding="utf-8")
    return asked, sorted(seconds)[len(seconds) // 2]


def row(name: str, asked: list, seconds: str) -> str:
    figures = ", ".join(f"{figure} {mean:.2f} of {count}" for figure, (mean, count) in scoring.score(asked).items())
    return f"| {name} | {len(asked)} | {seconds} | {figures} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="+")
    parser.add_argument("--weight", action="append", default=[], metavar="SIGNAL=N", help=f"of {', '.join(WEIGHTS)}")
    parser.add_argument("--memo", type=Path, help="remember the models' outputs in this file, for a quick repeat")
    asking.add_options(parser)
    arguments = parser.parse_args()
    for signal, weight in (given.split("=") for given in arguments.weight):
        if signal not in WEIGHTS:
            parser.error(f"there is no signal {signal}")
        WEIGHTS[signal] = float(weight)
    if arguments.memo:
        remember_model_outputs(arguments.memo)
    print("| set | questions | processor seconds | figures |\n|---|---|---|---|")
    pooled = []
    for name in arguments.sets:
        asked, seconds = asyncio.run(measure(name, arguments))
        print(row(name, asked, "" if arguments.memo else f"{seconds:.2f}"), flush=True)
        pooled += asked
    if len(arguments.sets) > 1:
        print(row("pooled", pooled, ""))


if __name__ == "__main__":
    main()
