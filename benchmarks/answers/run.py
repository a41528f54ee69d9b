"""Scores `ask` on question sets: a baseline, one round, and the full loop, with their times in the same run.

python benchmarks/answers/run.py                    every set
python benchmarks/answers/run.py hotpotqa my/set    these; a folder needs corpus.jsonl, queries.jsonl, qrels.txt
"""

import argparse
import asyncio
import json
import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from statistics import mean

import baseline
import sets
from chart import draw
from memo import remember_model_outputs

import siftwell
from siftwell.api.asking import research
from siftwell.api.engine import Engine
from siftwell.records.request import Request
from siftwell.settings.loading import load_settings

WAYS = ("baseline", "one round", "full loop")
FIGURES = ("recall@5", "ndcg@10", "answer", "points", "declined_absent", "declined_present")
PROMISES = ("cited", "quoted", "verbatim")


async def ask(engine: Engine, question: dict) -> dict:
    events = [event async for event in research(engine, Request(question["text"], id=question["id"]))]
    return events[-1].report.to_dict()


async def answer_all(chosen: sets.QuestionSet, home: Path) -> tuple[dict, dict]:
    """Each way's results and mean seconds. The ways take turns at each question, so a busy machine slows all alike."""
    settings = {"within": chosen.within, "home": home}
    await siftwell.build_index_async(*chosen.within, home=home)
    async with (
        Engine(load_settings(**settings, embedder="./none", multilingual_embedder="./none")) as keywords,
        Engine(load_settings(**settings, max_rounds=1)) as one_round,
        Engine(load_settings(**settings)) as full,
    ):
        for library in keywords.sources:
            await library.prepare()
        ways = dict(zip(WAYS, ((baseline.answer, keywords), (ask, one_round), (ask, full)), strict=True))
        results, seconds = {way: [] for way in ways}, {way: [] for way in ways}
        for question in (chosen.questions[0], *chosen.questions):  # the first is asked twice: once to load the models
            for way, (answer, engine) in ways.items():
                started = time.perf_counter()
                results[way].append(await answer(engine, question))
                seconds[way].append(time.perf_counter() - started)
    return {way: found[1:] for way, found in results.items()}, {way: mean(taken[1:]) for way, taken in seconds.items()}


def measure(name: str, arguments: argparse.Namespace) -> dict:
    if arguments.memo:
        remember_model_outputs(arguments.memo)
    chosen = sets.load(name, arguments.shared, arguments.manuals).half(arguments.half)
    chosen = replace(chosen, questions=chosen.questions[:: arguments.every])
    results, seconds = asyncio.run(answer_all(chosen, arguments.home))
    reports, measures = results["full loop"], sets.scorer(arguments.shared).measures
    graded = [
        (dict(measures(question, report, {}, {})), report)
        for question, report in zip(chosen.questions, reports, strict=True)
    ]
    answered = [
        (bool(figures["answer"]), report) for figures, report in graded if "answer" in figures and report["answer"]
    ]
    return {
        "set": chosen.name,
        "questions": len(reports),
        "figures": {way: sets.score(chosen, found, arguments.shared) for way, found in results.items()},
        "seconds": None if arguments.memo else seconds,
        "megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
        "rounds": mean(len(report["rounds"]) for report in reports),
        "calibration": {
            label: [mean(values) for values in zip(*scores, strict=True)]
            for label, right in (("right", True), ("wrong", False))
            if (
                scores := [
                    (one["rounds"][-1]["coverage"], one["quality"]["score"]) for was, one in answered if was == right
                ]
            )
        },
    }


def table(header: list[str], rows: list[list[object]]) -> str:
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in (header, ["---"] * len(header), *rows)) + "\n"


def show(measured: list[dict]) -> None:
    figures = [
        [one["set"], name, *(f"{one['figures'][way][name]:.2f}" for way in WAYS)]
        for one in measured
        for name in FIGURES
        if name in one["figures"]["full loop"]
    ]
    print(table(["set", "figure", *WAYS], figures))
    costs = []
    for one in measured:
        seconds, full = one["seconds"], one["figures"]["full loop"]
        timing = f"{seconds['full loop']:.2f} s, {seconds['full loop'] / seconds['baseline']:.1f}x" if seconds else "-"
        right, wrong = (
            "{:.0f}, {:.0f}".format(*one["calibration"][label]) if label in one["calibration"] else "-"
            for label in ("right", "wrong")
        )
        least = min((full[name] for name in PROMISES if name in full), default="-")
        costs.append(
            [
                one["set"],
                one["questions"],
                f"{one['rounds']:.1f}",
                timing,
                f"{one['megabytes']:.0f}",
                right,
                wrong,
                least,
            ]
        )
    header = ["set", "questions", "rounds", "time, and to baseline", "peak MB", "coverage, quality: right", "wrong"]
    print(table([*header, "least of " + ", ".join(PROMISES)], costs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="*", default=[*sets.CORPORA, *sets.ON_THE_MANUALS])
    parser.add_argument("--half", choices=("held-out", "fitted", "all"), default="held-out")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="ask only every Nth question")
    parser.add_argument("--shared", type=Path, default=sets.SHARED, help="the folder with score.py and data/")
    parser.add_argument("--manuals", type=Path, default=sets.SCRATCH / "manuals", help="where the manuals are unpacked")
    parser.add_argument("--home", type=Path, default=sets.SCRATCH / "home", help="for the indexes and the store")
    parser.add_argument("--memo", type=Path, help="remember model outputs in this file; times are then left out")
    parser.add_argument("--json", type=Path, help="also write the figures here")
    parser.add_argument("--chart", type=Path, help="also draw them here")
    arguments = parser.parse_args()
    # A process for each set, so that its peak memory is its own.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        measured = [pool.submit(measure, name, arguments).result() for name in arguments.sets]
    show(measured)
    if arguments.json:
        arguments.json.write_text(json.dumps(measured, indent=1))
    if arguments.chart:
        draw(measured, arguments.chart)


if __name__ == "__main__":
    main()
