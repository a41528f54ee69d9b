"""Judges pages by their best passages, with small models that run in the process."""

import asyncio
import math
from dataclasses import replace

from siftwell.models.shelf import Models
from siftwell.research.embedded import aspects, chains
from siftwell.research.embedded.answers import Candidate, answerable_features, candidates, unmet_names
from siftwell.research.embedded.browsing import browse
from siftwell.research.embedded.clues import Clue
from siftwell.research.embedded.findings import Finding, Findings
from siftwell.research.embedded.fitted import predict, sigmoid
from siftwell.research.embedded.planner import own_aspects
from siftwell.research.embedded.ranking import rank
from siftwell.research.embedded.study import Study
from siftwell.research.embedded.topics import MOST_ASPECTS, heading_of, topic_findings
from siftwell.research.notebook import Aspect, Notebook
from siftwell.research.steps import COVERS, JudgedPage, Judgement
from siftwell.text.words import words

_ANSWERABLE = 0.5
_OFF_TOPIC = 0.39  # the support at which a page is still irrelevant, whatever its standing
_JUST_COVERS, _BEST = 0.52, 0.98
_SEVERAL = 6
_MOST_IN_ANSWER = 4
_RIVALS = 12


class EmbeddedJudge:
    def __init__(self, models: Models) -> None:
        self._models = models
        self._study: Study | None = None
        self._planned: tuple[Aspect, ...] = ()
        self.findings = Findings(())
        self.candidates: list[Candidate] = []
        self.signs: dict[str, float] = {}

    @property
    def study(self) -> Study:
        assert self._study is not None, "the refiner and the writer run after the judge"
        return self._study

    @property
    def answerable_model(self) -> str:
        if not self.study.shape.factual:
            return "topic_answerable"
        return "fact_answerable" if self.signs["read_closely"] else "fact_answerable_without_spans"

    async def judge(self, notebook: Notebook) -> Judgement:
        return await asyncio.to_thread(self._judge, notebook)

    def _judge(self, notebook: Notebook) -> Judgement:
        if not notebook.pages:  # so a run in which nothing could be read loads no model
            return Judgement(notebook.aspects, ())
        if self._study is None:
            self._study, self._planned = Study(notebook, self._models), notebook.aspects
        study = self._study
        study.absorb()
        rank(study)
        if not study.shape.factual and not self.candidates:
            browse(study)
            rank(study)
        self.candidates = candidates(study)
        if not self.candidates:
            self.findings = Findings(tuple(Finding(aspect) for aspect in self._planned))
            return Judgement(self._planned, ())
        self.signs = answerable_features(study, self.candidates)
        level = self._level()
        whole = aspects.whole_finding(
            Aspect(notebook.question, notebook.question, "whole"), study, self.candidates, level
        )
        self.findings = self._find(whole, level)
        judged = _pages(study, whole, self.findings)
        return Judgement(tuple(one.aspect for one in self.findings.by_aspect), judged, self.findings.notes)

    def _level(self) -> float:
        """The support of the best passage: under a half if nothing answers, and above it by the answer's chance."""
        answerable = predict(self.answerable_model, [self.signs])[0]
        if answerable < _ANSWERABLE:
            return _OFF_TOPIC * answerable / _ANSWERABLE
        confidence = self.signs["chance"]
        if not self.study.shape.factual:  # advice comes in several sentences, of which any may be the one needed
            some = 1 - math.prod(1 - one.chance for one in self.candidates[:_SEVERAL])
            confidence = math.sqrt(some * sigmoid(self.signs["logit"] / 3))
        return _JUST_COVERS + (_BEST - _JUST_COVERS) * answerable * confidence

    def _find(self, whole: Finding, level: float) -> Findings:
        study, found, planned = self.study, self.candidates, self._planned
        shape, unmet = study.shape, unmet_names(study)
        pending = chains.links_to_follow(study, self.signs) if shape.factual and planned[0].kind != "part" else []
        answer = tuple(one.piece for one in found[:_MOST_IN_ANSWER] if one.chance >= found[0].chance / 6)
        if shape.parsed.broad:  # the lead is what speaks most directly to the question, not what is shortest
            answer = tuple(one.piece for one in sorted(found[:_SEVERAL], key=lambda one: -one.features["logit"]))
        by_aspect: list[Finding] = []
        if planned[0].kind == "whole":
            if shape.factual and level >= COVERS:
                by_aspect = aspects.chain_findings(study, found, level, pending[0] if pending else None)
            elif shape.parsed.broad:
                by_aspect = topic_findings(study, found, whole.supports, MOST_ASPECTS)
            by_aspect = by_aspect or [replace(whole, aspect=planned[0])]
        elif planned[0].kind == "side" and shape.factual:
            sides = [aspects.side_findings(aspect, study, max(level, COVERS + 0.15), pending) for aspect in planned]
            by_aspect = [finding for side in sides for finding in side]
            if all(side[-1].quotes for side in sides):
                answer = tuple(side[-1].quotes[0] for side in sides)
        else:
            by_aspect = [aspects.part_finding(aspect, study, unmet, level < COVERS) for aspect in planned]
            if shape.parsed.broad and planned == own_aspects(study.notebook.question, shape):
                taken = {piece for finding in by_aspect for piece in finding.quotes[:_MOST_IN_ANSWER]}
                rest = [one for one in found if one.piece not in taken]
                by_aspect += topic_findings(study, rest, whole.supports, MOST_ASPECTS - len(planned))
            if not shape.parsed.broad or level < COVERS:
                answer = tuple(finding.quotes[0] for finding in by_aspect if finding.quotes)
        unique = {finding.aspect.name: finding for finding in reversed(by_aspect)}
        typed = set(words(study.notebook.question))
        notes = (
            *(
                f"Searched for “{meant}” in place of “{word}”."
                for word, meant in study.notebook.corrections.items()
                if word in typed
            ),
            *(f"No page that was read mentions {name}." for name in unmet[:3]),
        )
        rivals = tuple(one.piece for one in found[:_RIVALS] if whole.supports[one.clue] >= COVERS)
        weighed = sorted(
            (*found, *(one for finding in by_aspect for one in finding.weighed)), key=lambda one: one.worth
        )
        return Findings(
            by_aspect=tuple(one for one in by_aspect if unique[one.aspect.name] is one),
            answer=answer,
            rivals=rivals,
            open_links=tuple(pending),
            notes=notes,
            worths={one.piece: one.worth for one in weighed},
        )


def _pages(study: Study, whole: Finding, findings: Findings) -> tuple[JudgedPage, ...]:
    served: dict[Clue, dict[str, float]] = {clue: {} for clue in study.clues}
    for finding in findings.by_aspect:
        for clue, support in finding.supports.items():
            served[clue][finding.aspect.name] = support
    levels = {clue: max([whole.supports[clue], *supports.values()]) for clue, supports in served.items()}
    covered = [one.aspect.name for one in findings.by_aspect if max(one.supports.values(), default=0) >= COVERS]
    quoted = {piece.passage for piece in findings.answer} if covered else set()
    floor = 0.0
    for clue in reversed(study.clues):
        levels[clue] = max(levels[clue], COVERS * (clue.passage in quoted))
        if not study.shape.parsed.broad:  # one order serves a narrow question: no page falls behind a weaker one
            floor = levels[clue] = max(levels[clue], floor)
    by_page: dict[str, list[Clue]] = {}
    for clue in sorted(levels, key=lambda clue: -levels[clue]):
        by_page.setdefault(clue.passage.doc_id, []).append(clue)
    pages = []
    for doc_id, clues in by_page.items():
        level, supports = levels[clues[0]], dict[str, float]()
        for name, support in (entry for clue in clues for entry in served[clue].items()):
            supports[name] = max(support, supports.get(name, 0))
        if covered:  # what a page gives the question as a whole, it gives to the aspect that it is nearest to
            supports[max(covered, key=lambda name: supports.get(name, 0))] = level
        passages = tuple(clue.passage for clue in clues)
        pages.append(JudgedPage(doc_id, level, supports, passages, _reason(level, clues[0])))
    return tuple(pages)


def _reason(level: float, clue: Clue) -> str:
    where = f"“{heading_of(clue.passage)}”"
    if level < COVERS:
        return f"Its nearest passage, under {where}, does not answer."
    if arrival := clue.arrival:
        return f"Reached by “{arrival.name}”, which another page names."
    return f"A passage under {where} {'answers' if level >= 0.75 else 'bears on'} the question."
