"""Runs the real loop on questions with known answers, and keeps what the judge saw, labelled."""

import asyncio
import re
from dataclasses import replace

from sets import QuestionSet

from siftwell.api.engine import Engine
from siftwell.records.request import Request
from siftwell.research.embedded.answerable import answerable_model
from siftwell.research.embedded.steps import embedded_steps
from siftwell.research.loop import Loop, Tools
from siftwell.settings.loading import load_settings


class Recorder:
    """Stands in front of the judge. An example is `{model, question, round, features, label}`."""

    def __init__(self, judge, question: dict, relevant: set[str]):
        self.judge_itself, self.question, self.relevant = judge, question, relevant
        self.examples: list[dict] = []

    async def judge(self, notebook):
        judgement = await self.judge_itself.judge(notebook)
        if self.judge_itself.candidates:
            self.record(self.judge_itself, notebook.round)
        return judgement

    def record(self, judge, round_number: int) -> None:
        def keep(model, features, label, **more):
            example = {"model": model, "question": self.question["id"], "round": round_number, "label": bool(label)}
            self.examples.append(example | {"features": dict(features)} | more)

        study, absent = judge.study, self.question.get("kind") == "absent"
        kind = "fact" if study.shape.factual else "topic"
        keep(answerable_model(study, judge.signs), judge.signs, not absent)
        if absent:
            return
        for clue in study.clues:
            wanted = clue.passage.doc_id in self.relevant or self.makes_a_point(clue.passage.text)
            keep(f"{kind}_passage", clue.features, wanted, passage=clue.passage, doc_id=clue.passage.doc_id)
        answers = [answer.lower() for answer in self.question.get("answers", ()) if answer not in ("yes", "no")]
        if self.question.get("points") or (
            answers and not any(one in self.question["text"].lower() for one in answers)
        ):
            for one in (*judge.candidates, *(one for finding in judge.findings.by_aspect for one in finding.weighed)):
                right = one.clue.passage.doc_id in self.relevant and any(a in one.piece.text.lower() for a in answers)
                keep(f"{kind}_sentence", one.features, right or self.makes_a_point(one.piece.text), piece=one.piece)
        if kind == "fact" and study.language == "en" and answers and not study.shape.sides:
            best = {clue.passage.doc_id for clue in study.clues[:5]}
            keep("unfinished", judge.signs, len(self.relevant) > 1 and (not study.links or not self.relevant <= best))

    def makes_a_point(self, text: str) -> bool:
        flat = " ".join(text.split())
        return any(re.search(point["match"], flat, re.IGNORECASE) for point in self.question.get("points", ()))


class Hiding:
    """A searcher that leaves some documents out."""

    def __init__(self, searcher, hidden: set[str]):
        self.searcher, self.hidden = searcher, hidden

    async def search(self, query, seconds):
        found = await self.searcher.search(query, seconds)
        return replace(found, results=tuple(one for one in found.results if one.hits[0].doc_id not in self.hidden))


async def collect(chosen: QuestionSet) -> tuple[list[dict], list[dict]]:
    """The examples, and the reports. Hiding the pages that answer a question makes an unanswerable twin of it."""
    examples, reports, relevant = [], [], chosen.relevant()
    # Sets of long questions get some twins too, or length would pass for a sign of an answer. These weigh little,
    # since a hard question whose answer is there looks much like them.
    every, twin_weight = (1, 1.0) if any(one.get("kind") == "absent" for one in chosen.questions) else (3, 0.15)
    twinned = chosen.questions[::every]
    settings = load_settings(within=chosen.within)
    async with Engine(settings) as engine:

        async def run(question: dict, searcher, weight: float = 1.0) -> dict:
            tools = Tools(searcher, engine.sources, lambda: engine.reader, engine.models, engine.clock, settings)
            steps = embedded_steps(engine.models, settings, engine.clock)
            recorder = Recorder(steps.judge, question, relevant.get(question["id"], set()))
            request = Request(question["text"], id=question["id"])
            report = await Loop(
                "", request, replace(steps, judge=recorder), tools, lambda _: None, asyncio.Event()
            ).run()
            examples.extend(example | {"set": chosen.name, "weight": weight} for example in recorder.examples)
            return report.to_dict()

        for library in engine.sources:
            await library.prepare()
        for question in chosen.questions:
            reports.append(await run(question, engine.searcher))
            if question in twinned and question.get("answers") and question["id"] in relevant:
                twin = question | {"id": f"{question['id']} hidden", "kind": "absent"}
                await run(twin, Hiding(engine.searcher, relevant[question["id"]]), twin_weight)
    return examples, reports
