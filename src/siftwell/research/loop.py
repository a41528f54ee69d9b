"""The one place that loops back."""

import asyncio
import datetime as dt
import time
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar

from siftwell.models.registry import Models
from siftwell.records.events import Event, Finished, Planned, ProblemMet, Progress, RoundFinished, RoundStarted
from siftwell.records.report import Report, Round, StopReason
from siftwell.records.request import Request
from siftwell.records.results import Problem, SkippedFile
from siftwell.research import formulas
from siftwell.research.consolidation import Coverage, confirm, final_sources, measure_coverage, quality_of
from siftwell.research.earlier import followed_run, history_of, pages_of
from siftwell.research.question import analyse
from siftwell.research.retrieve import Retriever
from siftwell.research.state import RunState, Subquery
from siftwell.research.steps import Judgement, Steps, Writer
from siftwell.searching import Searcher
from siftwell.settings.loading import Settings
from siftwell.sources.base import Library

if TYPE_CHECKING:
    from siftwell.reading.reader import Reader

_SECONDS_WITHOUT_LLM, SECONDS_WITH_LLM = 180, 600
_SHARE_KEPT_FOR_JUDGING, _MOST_KEPT_FOR_JUDGING = 0.2, 8  # of the time budget; seconds


Value = TypeVar("Value")


class _StoppedInAStep(Exception):
    pass


@dataclass(frozen=True)
class Tools:
    searcher: Searcher
    libraries: Sequence[Library]
    reader: Callable[[], "Reader"]
    models: Models
    clock: Callable[[], dt.datetime]
    settings: Settings


class Loop:
    """One run. Setting `stop` ends it early, with the best report so far."""

    def __init__(
        self,
        run_id: str,
        request: Request,
        steps: Steps,
        tools: Tools,
        emit: Callable[[Event], None],
        stop: asyncio.Event,
    ) -> None:
        self._run_id = run_id
        self._request = request
        self._steps = steps
        self._tools = tools
        self._settings = tools.settings
        self._emit = emit
        self._stop = stop
        self._started = time.monotonic()
        self._created = request.resumes.report.created if request.resumes else tools.clock()
        self._rounds = list(request.resumes.report.rounds) if request.resumes else []
        self._best: Report | None = None
        self._problems_told = 0
        self._notes: tuple[str, ...] = ()
        self._skipped: tuple[SkippedFile, ...] = ()

    async def run(
        self, notes: Sequence[str] = (), problems: Sequence[Problem] = (), skipped: Sequence[SkippedFile] = ()
    ) -> Report:
        """`notes`, `problems` and `skipped` are those met in getting the sources ready."""
        settings, request = self._settings, self._request
        self._notes, self._skipped = tuple(notes), tuple(skipped)
        analysis = analyse(request.question, history_of(request))
        mode = "briefing" if analysis.is_summary else request.mode or ("briefing" if analysis.is_broad else "answer")
        plan = await self._steps.planner.plan(analysis, request.aspects, mode)
        self._emit(Planned(self._run_id, plan.strategy))
        budget = settings.time_budget or (SECONDS_WITH_LLM if settings.llm else _SECONDS_WITHOUT_LLM)
        grace = min(_MOST_KEPT_FOR_JUDGING, budget * _SHARE_KEPT_FOR_JUDGING)
        deadline, problems = self._started + budget - grace, [*problems, *plan.problems]
        tools = self._tools
        state = RunState(
            analysis, plan.strategy, plan.aspects, mode, tools.models, tools.clock().date(), deadline, grace
        )
        state.problems += problems
        retriever = Retriever(state, tools.searcher, tools.libraries, tools.reader, settings, self._emit)
        if earlier := request.resumes or request.follows:
            retriever.adopt(pages_of(earlier, same_run=request.resumes is not None))

        try:
            subqueries = await self._catch_up(state, retriever, self._fresh(state, plan.subqueries))
            reason = await self._make_rounds(state, retriever, subqueries)
        except _StoppedInAStep:
            reason = "interrupted"
        assert self._best is not None
        self._tell_problems(state)
        report = replace(self._best, stop_reason=reason, problems=tuple(state.problems), llm=self._steps.model_use())
        if reason == "interrupted" and not state.pages:  # nothing was looked into, so nothing is known to be missing
            report = replace(report, rounds=(), missing_aspects=(), not_found=())
        self._emit(Finished(report))
        return report

    async def _catch_up(
        self, state: RunState, retriever: Retriever, subqueries: Sequence[Subquery]
    ) -> Sequence[Subquery]:
        """A resumed run retraces its rounds, mostly from the cache, to learn which queries come next."""
        settings = self._settings
        for done in () if self._steps.refiner_decides else self._rounds:  # an agent has the pages, and asks anew
            state.round = done.number
            self._emit(Progress(f"Going over round {done.number} again", done.number - 1, len(self._rounds)))
            judgement, coverage = await self._gather_and_judge(state, retriever, subqueries)
            met = formulas.rule_met([coverage.score], done.criteria, _all_searched(state, coverage), settings)
            if met or self._stop.is_set():
                return ()
            subqueries = self._fresh(state, await self._steps.refiner.refine(state, judgement, coverage.missing))
        return subqueries

    async def _gather_and_judge(
        self, state: RunState, retriever: Retriever, subqueries: Sequence[Subquery]
    ) -> tuple[Judgement, Coverage]:
        with suppress(_StoppedInAStep):  # the pages read by then are still judged
            await self._unless_stopped(retriever.search_and_read(subqueries))
        self._tell_problems(state)
        await retriever.note_passages()
        judgement = await self._step(self._steps.judge.judge(state))
        return judgement, measure_coverage(state, judgement, self._tools.clock().date(), self._settings)

    async def _make_rounds(self, state: RunState, retriever: Retriever, subqueries: Sequence[Subquery]) -> StopReason:
        steps, reason = self._steps, None
        while reason is None:
            state.round = len(self._rounds) + 1
            before = _evidence(state)
            self._emit(RoundStarted(state.round, retriever.told(subqueries)))
            judgement, coverage = await self._gather_and_judge(state, retriever, subqueries)
            self._rounds.append(self._round(state, coverage, tuple(asked.query.text for asked in subqueries)))
            self._best = await self._report(state, judgement, coverage, steps.quoter)
            self._tell_problems(state)
            self._emit(RoundFinished(self._rounds[-1], self._best))
            reason = self._reason_to_stop(state, coverage, retriever)
            if reason is None:
                subqueries = self._fresh(
                    state, await self._step(steps.refiner.refine(state, judgement, coverage.missing))
                )
                stalled = len(self._rounds) > 1 and _evidence(state) == before and not steps.refiner_decides
                if not subqueries or (stalled and _all_searched(state, coverage)):
                    reason = "exhausted"
        assert self._best is not None
        if reason in ("exhausted", "max_rounds") and retriever.could_read_nothing and not self._best.statements:
            reason = "sources_failed"
        if steps.review and reason not in ("interrupted", "sources_failed"):
            coverage = await self._write(state, await self._step(steps.review(state, judgement)))
            if steps.refiner_decides and reason == "exhausted":
                reason = self._rule_met(state, coverage) or reason
        return reason

    async def _write(self, state: RunState, judgement: Judgement) -> Coverage:
        """The model's report, with the last round's figures as its checked draft has left them."""
        coverage = measure_coverage(state, judgement, self._tools.clock().date(), self._settings)
        queries = self._rounds.pop().queries
        self._rounds.append(self._round(state, coverage, queries))
        self._best = await self._report(state, judgement, coverage, self._steps.writer)
        return coverage

    async def _step(self, work: Coroutine[Any, Any, Value]) -> Value:
        """A language model may take minutes, so once there is a report, a stop does not wait for it."""
        return await (self._unless_stopped(work) if self._settings.llm and self._best else work)

    async def _unless_stopped(self, work: Coroutine[Any, Any, Value]) -> Value:
        working, stopped = asyncio.create_task(work), asyncio.create_task(self._stop.wait())
        try:
            await asyncio.wait([working, stopped], return_when=asyncio.FIRST_COMPLETED)
        finally:
            working.cancel()
            stopped.cancel()
            await asyncio.wait([working, stopped])
        if working.cancelled():
            raise _StoppedInAStep
        return working.result()

    def _fresh(self, state: RunState, subqueries: Sequence[Subquery]) -> list[Subquery]:
        """Those not asked before, under the strategy's filters."""
        strategy, settings = state.strategy, self._settings
        fresh = []
        for subquery in subqueries:
            if subquery.query.text.strip() and not state.has_asked(subquery.query.text):
                query = replace(
                    subquery.query,
                    limit=settings.results_per_query,
                    language=subquery.query.language if subquery.depth else state.language,
                    time_range=strategy.quality_filters.time_range,
                    types=strategy.expected_types,
                )
                fresh.append(replace(subquery, query=query))
                state.asked.append(fresh[-1])
        return fresh

    def _round(self, state: RunState, coverage: Coverage, queries: tuple[str, ...]) -> Round:
        seconds = time.monotonic() - self._started
        score = round(coverage.score, 1)
        held = formulas.criteria(
            coverages=[*(earlier.coverage for earlier in self._rounds), score],
            covered_share=len(coverage.best_relevances) / max(1, coverage.aspects),
            mean_relevance=coverage.mean_relevance,
            seconds=seconds,
            domains=len(set(coverage.domains)),
            settings=self._settings,
        )
        return Round(
            number=state.round,
            queries=queries,
            coverage=score,
            criteria=held,
            mean_relevance=round(coverage.mean_relevance, 1),
            pages_read=sum(page.round == state.round for page in state.pages.values()),
            covered_aspects=tuple(coverage.best_relevances),
            missing_aspects=tuple(aspect.name for aspect in coverage.missing),
            seconds=round(seconds, 2),
        )

    def _reason_to_stop(self, state: RunState, coverage: Coverage, retriever: Retriever) -> StopReason | None:
        if self._stop.is_set():
            return "interrupted"
        if not self._steps.refiner_decides and (met := self._rule_met(state, coverage)):
            return met
        if not state.seconds_left:
            return "time_budget"
        if not retriever.any_source_answered and not state.pages:
            return "sources_failed"
        return "max_rounds" if len(self._rounds) >= self._settings.max_rounds else None

    def _rule_met(self, state: RunState, coverage: Coverage) -> StopReason | None:
        coverages = [done.coverage for done in self._rounds]
        return formulas.rule_met(coverages, self._rounds[-1].criteria, _all_searched(state, coverage), self._settings)

    async def _report(self, state: RunState, judgement: Judgement, coverage: Coverage, writer: Writer) -> Report:
        draft, agreeing = confirm(await writer.write(state, judgement, coverage.sources), state, coverage)
        statements, disagreements = draft.statements, draft.disagreements
        sources = final_sources(coverage, statements, agreeing, disagreements)
        request = self._request
        return Report(
            id=request.id,
            run_id=self._run_id,
            question=request.question,
            status=coverage.status if statements else "not_found",
            answer=draft.answer,
            sections=draft.sections,
            missing_aspects=tuple(aspect.name for aspect in coverage.missing),
            disagreements=disagreements,
            sources=sources,
            strategy=replace(state.strategy, aspects=tuple(aspect.name for aspect in judgement.aspects)),
            rounds=tuple(self._rounds),
            stop_reason="interrupted",
            quality=quality_of(state, coverage, sources, self._settings),
            problems=tuple(state.problems),
            created=self._created,
            dropped=tuple(state.dropped.values()),
            notes=tuple(dict.fromkeys((*self._notes, *judgement.notes, *draft.notes))),
            skipped=self._skipped,
            llm=self._steps.model_use(),
            follows=followed_run(request),
            confidence=draft.confidence,
            short_answer=draft.short_answer,
            see_also=draft.see_also,
            mode=draft.mode or state.mode,
            covered=draft.covered,
            not_found=draft.not_found,
            history=history_of(request),
        )

    def _tell_problems(self, state: RunState) -> None:
        for problem in state.problems[self._problems_told :]:
            self._emit(ProblemMet(problem))
        self._problems_told = len(state.problems)


def _evidence(state: RunState) -> set[tuple[str, int]]:
    return {(match.passage.doc_id, match.passage.start) for retrieved in state.retrieved for match in retrieved.matches}


def _all_searched(state: RunState, coverage: Coverage) -> bool:
    return {aspect.name for aspect in coverage.missing} <= {subquery.aspect for subquery in state.asked}
