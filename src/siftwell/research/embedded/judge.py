"""Judges pages by their best passages, with small models that run in the process."""

import asyncio
import math
from dataclasses import replace

from siftwell.models.shelf import Models
from siftwell.records.results import Problem
from siftwell.research.embedded import aspects, chains
from siftwell.research.embedded.answerable import SEVERAL, best_support, signs_of_an_answer, unmet_names
from siftwell.research.embedded.answers import Candidate, candidates
from siftwell.research.embedded.browsing import browse
from siftwell.research.embedded.clues import Link
from siftwell.research.embedded.findings import Finding, Findings
from siftwell.research.embedded.pages import judged_pages
from siftwell.research.embedded.planner import own_aspects
from siftwell.research.embedded.quotes import Piece
from siftwell.research.embedded.ranking import rank
from siftwell.research.embedded.study import Study
from siftwell.research.embedded.topics import MOST_ASPECTS, topic_findings
from siftwell.research.notebook import Aspect, Notebook
from siftwell.research.steps import COVERS, Judgement
from siftwell.text.words import words

_NAMED_SIDE = 0.65  # the least support of a page that is about one of the things compared
_MOST_IN_ANSWER = 4
_RUNNER_UP = 1 / 6  # the least chance, against the best sentence's, of one that joins it in the answer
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
        self.signs = signs_of_an_answer(study, self.candidates)
        level = best_support(study, self.candidates, self.signs)
        whole = aspects.whole_finding(
            Aspect(notebook.question, notebook.question, "whole"), study, self.candidates, level
        )
        self.findings = self._find(whole, level)
        judged = judged_pages(study, whole, self.findings)
        return Judgement(tuple(one.aspect for one in self.findings.by_aspect), judged, self.findings.notes)

    def _for_the_whole(self, whole: Finding, level: float, pending: list[Link]) -> list[Finding]:
        """A question with no parts of its own may turn out to have steps, or topics."""
        study, found = self.study, self.candidates
        revealed: list[Finding] = []
        if study.shape.factual and level >= COVERS:
            revealed = aspects.chain_findings(study, found, level, pending[0] if pending else None)
        elif study.shape.parsed.broad:
            revealed = topic_findings(study, found, whole.supports, MOST_ASPECTS)
        return revealed or [replace(whole, aspect=self._planned[0])]

    def _for_the_parts(self, whole: Finding, level: float, unmet: list[str]) -> list[Finding]:
        study, planned = self.study, self._planned
        by_aspect = [self._for_a_part(aspect, unmet, level < COVERS) for aspect in planned]
        if planned != own_aspects(study.notebook.question, study.shape)[: len(planned)]:
            # Aspects that the user or a language model chose are not added to, unless that would hide the answer.
            return [*by_aspect, whole] if level >= COVERS and not any(one.quotes for one in by_aspect) else by_aspect
        if not study.shape.parsed.broad:
            return by_aspect
        taken = {piece for finding in by_aspect for piece in finding.quotes[:_MOST_IN_ANSWER]}
        rest = [one for one in self.candidates if one.piece not in taken]
        return by_aspect + topic_findings(study, rest, whole.supports, MOST_ASPECTS - len(planned))

    def _for_a_part(self, aspect: Aspect, unmet: list[str], wary: bool) -> Finding:
        notebook = self.study.notebook
        if not notebook.is_overdue:
            return aspects.part_finding(aspect, self.study, unmet, wary)
        notebook.add_problem(Problem("judge", "the time budget ran out before every aspect was judged"))
        return next((one for one in self.findings.by_aspect if one.aspect == aspect), Finding(aspect))

    def _find(self, whole: Finding, level: float) -> Findings:
        study, found, kind = self.study, self.candidates, self._planned[0].kind
        shape, unmet, answer = study.shape, unmet_names(study), _direct_answer(study, self.candidates)
        pending = chains.links_to_follow(study, self.signs) if shape.factual and kind != "part" else []
        if kind == "whole":
            by_aspect = self._for_the_whole(whole, level, pending)
        elif kind == "side" and shape.factual:
            sides = [aspects.side_findings(one, study, max(level, _NAMED_SIDE), pending) for one in self._planned]
            by_aspect = [finding for side in sides for finding in side]
            quoted = ([finding.quotes[0] for finding in side if finding.quotes] for side in sides)
            answer = tuple(quotes[-1] for quotes in quoted if quotes) or answer
        else:
            by_aspect = self._for_the_parts(whole, level, unmet)
            if not shape.parsed.broad or level < COVERS:
                answer = tuple(finding.quotes[0] for finding in by_aspect if finding.quotes)
            elif kind == "side":
                answer = aspects.lead_of_comparison(found, by_aspect) or answer
        first_of_name = {finding.aspect.name: finding for finding in reversed(by_aspect)}
        return Findings(
            by_aspect=tuple(one for one in by_aspect if first_of_name[one.aspect.name] is one),
            answer=answer,
            rivals=tuple(one.piece for one in found[:_RIVALS] if whole.supports[one.clue] >= COVERS),
            open_links=tuple(pending),
            notes=_notes(study.notebook, unmet),
            worths=_worths(study, found, by_aspect),
        )


def _direct_answer(study: Study, found: list[Candidate]) -> tuple[Piece, ...]:
    if study.shape.parsed.broad:  # the lead is what speaks most directly to the question, not what is shortest
        return tuple(one.piece for one in sorted(found[:SEVERAL], key=lambda one: -one.features["logit"]))
    return tuple(one.piece for one in found[:_MOST_IN_ANSWER] if one.chance >= _RUNNER_UP * found[0].chance)


def _worths(study: Study, found: list[Candidate], by_aspect: list[Finding]) -> dict[Piece, float]:
    """What a sentence is worth to the question. One that was weighed for an aspect alone had weaker rivals."""
    best = study.clues[0].strength or 1
    weighed = (one for finding in by_aspect for one in finding.weighed)
    for_aspects = {one.piece: one.worth * math.sqrt(one.clue.strength / best) / 2 for one in weighed}
    return for_aspects | {one.piece: one.worth for one in found}


def _notes(notebook: Notebook, unmet: list[str]) -> tuple[str, ...]:
    typed = set(words(notebook.question))
    corrected = ((word, meant) for word, meant in notebook.corrections.items() if word in typed)
    return (
        *(f"Searched for “{meant}” in place of “{word}”." for word, meant in corrected),
        *(f"No page that was read mentions {name}." for name in unmet[:3]),
    )
