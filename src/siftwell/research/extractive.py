"""The four steps with no language model: small encoders rank, and the report is made of excerpts."""

import asyncio
import datetime as dt
from collections.abc import Callable, Mapping

from siftwell.records.report import JudgedSource
from siftwell.research.compose import compose
from siftwell.research.evidence import Aspect
from siftwell.research.judge import judge
from siftwell.research.plan import ExtractivePlanner
from siftwell.research.refine import refine
from siftwell.research.state import RunState, Subquery
from siftwell.research.steps import Draft, Judgement, Steps
from siftwell.settings.research import ResearchSettings


def extractive_steps(settings: ResearchSettings, clock: Callable[[], dt.datetime]) -> Steps:
    steps = _Extractive(settings.queries_per_round)
    return Steps(ExtractivePlanner(clock), steps, steps, steps, steps)


class _Extractive:
    def __init__(self, queries_per_round: int) -> None:
        self._queries = queries_per_round

    async def judge(self, state: RunState) -> Judgement:
        if not any(retrieved.matches for retrieved in state.retrieved):  # so that no model is loaded for nothing
            return Judgement(state.aspects, ())
        return await asyncio.to_thread(judge, state)

    async def refine(self, state: RunState, judgement: Judgement, missing: tuple[Aspect, ...]) -> tuple[Subquery, ...]:
        return refine(state, judgement, missing, self._queries)

    async def write(self, state: RunState, judgement: Judgement, sources: Mapping[str, JudgedSource]) -> Draft:
        return await asyncio.to_thread(compose, state, judgement, sources)
