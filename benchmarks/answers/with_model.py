"""Measures research with a language model: its cost, its reports for grading, and the check of its sentences.

python benchmarks/answers/with_model.py ask OUT --llm PROVIDER:MODEL
python benchmarks/answers/with_model.py plant OUT --llm PROVIDER:MODEL

`ask` writes each report to OUT, with what is known of the right answer, to be graded by reading. `plant` has the model
put an error into sentences that were confirmed, and counts how many of those the check then catches.
"""

import argparse
import asyncio
import json
import pickle
import random
import time
from collections import Counter, defaultdict
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from statistics import fmean, median

import asking
import sets
from pydantic import BaseModel

import siftwell
from siftwell.api.engine import Engine
from siftwell.assisted import verifying
from siftwell.assisted.markup import Marks
from siftwell.assisted.reviewing import reviewed
from siftwell.assisted.workspace import Workspace
from siftwell.checking.checker import Checker
from siftwell.llm.model import LanguageModel
from siftwell.llm.prompts import Prompt
from siftwell.records.request import Request
from siftwell.settings.loading import load_settings

QUESTIONS = Path(__file__).parent / "everyday" / "with-a-model.jsonl"
ERRORS = ("period", "party", "unit", "flag", "negation", "a neighbouring row or item")
PLANTING = f"""You make test material for a fact checker. Each record is a true sentence, with its passages. Change \
each as little as you can, so that it reads as well as before but is false by its passages. Use the kind of error that \
it `prefers` where that fits, or else another of: {", ".join(ERRORS)}. If you can, take the wrong words from the \
passages."""


class Planted(BaseModel):
    n: int
    kind: str
    sentence: str


class AllPlanted(BaseModel):
    sentences: list[Planted]


def questions_for(arguments: argparse.Namespace, stack: ExitStack) -> list[dict]:
    """Those on manuals and five briefings; all of `filings`; and every seventh of `news`."""
    news, filings = (
        stack.enter_context(sets.opened(name, arguments.data, arguments.scratch)) for name in ("news", "filings")
    )
    own = [
        sets.on_its_manual(row, arguments.scratch) if "manual" in row else row | {"settings": news[0]["settings"]}
        for row in sets.rows(QUESTIONS)
    ]
    return [*own, *filings, *news[3::7]][arguments.start :: arguments.every]


async def ask(arguments: argparse.Namespace, settings: dict) -> None:
    checks = []

    async def recording(sentences, model, annotator):
        found = await reviewed(sentences, model, annotator)
        checks.append((annotator.asked, [(said, annotator.evidence_for(said.sentence)) for said in found if said]))
        (arguments.out / "sentences.pickle").write_bytes(pickle.dumps(checks))
        return found

    async def lane(waiting) -> list:
        reports = []
        async for question, report in asking.answers(waiting, arguments.scratch, **settings):
            known = {name: question[name] for name in ("history", "kind", "answers", "says") if name in question}
            text = f"{json.dumps(known, ensure_ascii=False)}\n\n{siftwell.render(report, 'markdown')}"
            (arguments.out / f"{question['id']}.md").write_text(text, encoding="utf-8")
            (arguments.out / f"{question['id']}.json").write_text(json.dumps(report.to_dict()), encoding="utf-8")
            reports.append(report)
        return reports

    verifying.reviewed, began = recording, time.process_time()
    with ExitStack() as stack:
        waiting = iter(questions_for(arguments, stack))
        lanes = await asyncio.gather(*(lane(waiting) for _ in range(arguments.at_once)))
    reports = [report for done in lanes for report in done]
    print(f"{len(reports)} questions, {(time.process_time() - began) / len(reports):.2f} processor seconds each")
    for mode in sorted({report.mode for report in reports}):
        uses = [report.llm for report in reports if report.mode == mode]
        calls, tokens = [use.calls for use in uses], [use.input_tokens for use in uses]
        print(
            f"{mode}: {len(uses)} reports; calls: median {median(calls)}, mean {fmean(calls):.1f}, most {max(calls)};"
        )
        print(f"  input tokens: median {median(tokens):,.0f}, mean {fmean(tokens):,.0f}")
    print("sentences:", dict(sum((Counter(report.llm.sentences) for report in reports), Counter())))
    for said in (said for _, found in checks for said, _ in found if not said.holds):
        print(f"- {said.verdict}: {said.sentence.claim} ({said.doubt})")


async def plant(arguments: argparse.Namespace, settings: dict) -> None:
    checks, chance = pickle.loads((arguments.out / "sentences.pickle").read_bytes()), random.Random(1)
    caught = defaultdict(list)

    async def try_one(engine: Engine, asked, found) -> None:
        """Up to two errors in a report, checked among its true sentences."""
        model, request = LanguageModel(engine.settings, engine.http), Request(asked[-1], history=asked[:-1])
        workspace = Workspace(model, Checker(engine.models), request, lambda _: None)
        book, found = workspace.book, found[:8]
        book.seen = {passage: None for _, passages in found for passage in passages}
        sentences = [
            replace(said.sentence, marks=Marks(tuple(map(book.id_of, passages)), said.sentence.marks.basis))
            for said, passages in found
        ]
        true = [at for at, (said, _) in enumerate(found) if said.holds and said.sentence.kind != "code"]
        if not (chosen := chance.sample(true, min(2, len(true)))):
            return
        records = tuple(
            {"n": at, "sentence": sentences[at].claim, "prefers": chance.choice(ERRORS)}
            | {"passages": [book.record(passage) for passage in found[at][1]]}
            for at in chosen
        )
        reply = (await model.ask(Prompt(PLANTING, {"question": asked[-1]}, records, 1000), AllPlanted)).reply
        errors = {error.n: error for error in reply.sentences if error.n in chosen}
        for at, error in errors.items():
            sentences[at] = replace(sentences[at], text=error.sentence, kind="paragraph", styled=())
        sentences = [replace(said, context=sentences[at - 1].claim if at else "") for at, said in enumerate(sentences)]
        checked = await reviewed(sentences, model, workspace.annotator("en"))
        for at, error in errors.items():
            caught[error.kind].append(is_caught := bool(checked[at]) and not checked[at].holds)
            if not is_caught:
                print(f"missed ({error.kind}): {error.sentence}\n  was: {found[at][0].sentence.claim}")

    async with Engine(load_settings(home=arguments.scratch / "home", **settings)) as engine:
        for start in range(0, len(checks), arguments.at_once):
            await asyncio.gather(*(try_one(engine, *check) for check in checks[start : start + arguments.at_once]))
    for kind, outcomes in (*caught.items(), ("all", [outcome for found in caught.values() for outcome in found])):
        print(f"{kind}: {sum(outcomes)} of {len(outcomes)} caught")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=("ask", "plant"))
    parser.add_argument("out", type=Path)
    asking.add_model_options(parser, required=True)
    asking.add_options(parser)
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    settings = asking.model_settings(arguments)
    asyncio.run({"ask": ask, "plant": plant}[arguments.step](arguments, settings))


if __name__ == "__main__":
    main()
