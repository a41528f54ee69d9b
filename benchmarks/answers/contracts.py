"""Measures `--mode each` on contracts whose clauses lawyers have marked: one run, with a column for each question."""

import argparse
import asyncio
import re
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import asking
import sets

from siftwell.records.report import TableCell

_SHARED = 50  # letters in a row, for a quote to count as one of the clause


def measures(cell: TableCell, clauses: list[str]) -> Iterator[tuple[str, bool]]:
    quoted = re.sub(r"\W", "", "".join(citation.quote for citation in cell.citations))
    marked = [re.sub(r"\W", "", clause) for clause in clauses]
    is_quoted = any(
        letters[at : at + _SHARED] in quoted for letters in marked for at in range(max(1, len(letters) - _SHARED))
    )
    if clauses:
        yield "a clause that is there is quoted", is_quoted
        yield "a clause that is there is called found", cell.status == "found"
        yield "a clause that is there is called not stated", cell.status == "not_stated"
    else:
        yield "a clause that is not there is called not stated", cell.status == "not_stated"
    if cell.status == "found":
        yield "a cell that is called found quotes the clause", is_quoted


async def measure(arguments: argparse.Namespace) -> None:
    with sets.opened("contracts", arguments.data, arguments.scratch) as questions:
        chosen = sorted(questions[0]["clauses"])[arguments.start :: arguments.every]
        settings = asking.model_settings(arguments)
        if arguments.every > 1:
            settings["include"] = [re.sub(r"[][*?,]", "?", name) for name in chosen]
        asked = questions[0] | {"mode": "each", "aspects": [question["text"] for question in questions[1:]]}
        [report] = [report async for _, report in asking.answers([asked], arguments.scratch, **settings)]
    outcomes = defaultdict(list)
    for row in report.table.rows:
        for question, cell in zip(questions, row.cells, strict=True):
            for name, outcome in measures(cell, question["clauses"][Path(row.doc_id).name]):
                outcomes[name].append(outcome)
    print(
        f"{len(report.table.rows)} of {len(chosen)} contracts have a row; {time.process_time():.0f} processor seconds"
    )
    for name, found in sorted(outcomes.items()):
        print(f"{name}: {sum(found)} of {len(found)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    asking.add_model_options(parser)
    asking.add_options(parser)
    asyncio.run(measure(parser.parse_args()))
