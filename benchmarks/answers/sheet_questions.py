"""Measures short answers to questions that count, total or rank the rows of one table."""

import argparse
import asyncio
import re
from collections import Counter

import asking
import sets


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower().replace(",", "")))


async def measure(arguments: argparse.Namespace) -> None:
    outcomes = Counter()
    settings = asking.model_settings(arguments)

    async def lane(waiting) -> None:
        async for question, report in asking.answers(waiting, arguments.scratch, **settings):
            short = report.short_answer
            is_right = short and words(" ".join(question["answers"])) <= words(short.text)
            outcomes["right" if is_right else "wrong" if short else "no short answer"] += 1
            if not is_right and (short or arguments.llm):
                print(question["text"], question["answers"], *(said.text for said in report.answer[:1]))

    with sets.opened("tables", arguments.data, arguments.scratch) as questions:
        waiting = (
            question | {"settings": {"within": [question["settings"]["within"][0] / question["table"]]}}
            for question in questions[arguments.start :: arguments.every]
        )
        await asyncio.gather(*(lane(waiting) for _ in range(arguments.at_once)))
    print(dict(outcomes))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    asking.add_options(parser)
    asking.add_model_options(parser)
    asyncio.run(measure(parser.parse_args()))
