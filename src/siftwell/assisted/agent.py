"""The agent, as the steps of the one loop: each turn in which it searches is a round."""

import asyncio
import datetime as dt
from collections.abc import Callable, Sequence
from dataclasses import replace

from siftwell.assisted import instructions
from siftwell.assisted.assistant import phrase
from siftwell.assisted.drafting import Drafted, words_a_part, write_from
from siftwell.assisted.editor import Editor
from siftwell.assisted.researcher import Allowance, Researcher
from siftwell.assisted.tools import MOST_PARTS, OutlinePart, Reach, Search, Toolbox
from siftwell.assisted.workspace import Workspace
from siftwell.errors import ModelError
from siftwell.llm.failures import NoTools, Rejected, Unavailable
from siftwell.llm.prompts import as_data
from siftwell.models.registry import Models
from siftwell.records.documents import Passage
from siftwell.records.report import Mode
from siftwell.research.question import QueryAnalysis
from siftwell.research.scorer import Scorer
from siftwell.research.state import Aspect, RunState, Subquery
from siftwell.research.steps import Judgement, Plan, Steps
from siftwell.text.language import language_of

_QUERIES_A_PART = 3
_FAR_BEHIND, _OFF_THE_SUBJECT = 8.0, -6.0  # in the cross-encoder's logits
_ALWAYS_SHOWN = 2
_EXCERPTS_STAND_IN = "Excerpts from the sources stand in."


class Agent:
    def __init__(
        self,
        workspace: Workspace,
        editor: Editor,
        extractive: Steps,
        reach: Reach,
        models: Models,
        max_rounds: int,
        clock: Callable[[], dt.datetime],
    ) -> None:
        self._workspace = workspace
        self._editor = editor
        self._extractive = extractive
        self._reach = reach
        self._models = models
        self._max_rounds = max_rounds
        self._clock = clock
        self._parts: list[Researcher] = []
        self._state: RunState | None = None
        self._lead: Researcher

    async def plan(self, analysis: QueryAnalysis, given_aspects: tuple[str, ...], mode: Mode) -> Plan:
        """The model's first searches come before it has seen a page. Raises `NoTools` if it cannot make any."""
        plan = await self._extractive.planner.plan(analysis, given_aspects, mode)
        is_briefing, workspace = mode == "briefing", self._workspace
        system = instructions.OUTLINING if is_briefing else f"{instructions.RESEARCH}\n{instructions.ANSWER}"
        task = {"today": str(self._clock().date()), "sources": self._reach.described, **workspace.task()}
        self._lead = self._researcher(system, task, self._follows_private_text(), outlines=is_briefing)
        own = await self._lead.advance(None, Allowance(self._max_rounds))
        workspace.model.raise_if_misconfigured()
        if isinstance(self._lead.failure, NoTools):
            raise self._lead.failure
        if self._lead.failure:
            return plan
        asked = plan.subqueries[0]
        if not own or not self._reach.is_guarded:  # there the model chooses when to see the user's files
            self._lead.give_results_of([asked.query.text])
        return replace(plan, subqueries=(asked, *own))

    async def refine(self, state: RunState, judgement: Judgement, missing: tuple[Aspect, ...]) -> tuple[Subquery, ...]:
        subqueries = await self._advance(state, max(0, self._max_rounds - state.round))
        if self._lead.failure and not self._parts and missing:
            return await self._extractive.refiner.refine(state, judgement, missing)
        return tuple(subqueries)

    async def review(self, state: RunState, judgement: Judgement) -> Judgement:
        await self._advance(state, rounds=0)
        drafts = [one for one in await asyncio.gather(*(self._draft_of(one, state) for one in self._parts)) if one]
        if self._parts and not drafts:
            return judgement
        if self._parts:
            written = (as_data({"part": one.heading, "text": one.markdown}) for one in drafts)
            self._lead.give_parts("\n".join(written))
            await self._lead.advance(state, Allowance(0))
        opening = await self._draft_of(self._lead, state)
        headings = [part.heading for part in self._parts]
        return await self._editor.review([opening, *drafts] if opening else drafts, headings, state, judgement)

    async def _advance(self, state: RunState, rounds: int) -> list[Subquery]:
        self._state, lead = state, self._lead
        if not self._parts:
            subqueries = [] if lead.outline else await lead.advance(state, Allowance(rounds))
            if not lead.outline:
                return subqueries
            subqueries += self._begin_parts(lead.outline.parts, state, may_search=rounds > 0)
            if rounds and any(not state.has_asked(one.query.text) for one in subqueries):
                return subqueries
        allowance = Allowance(rounds, colleagues=len(self._parts))
        lists = await asyncio.gather(*(part.advance(state, allowance) for part in self._parts))
        return [subquery for subqueries in lists for subquery in subqueries]

    def _begin_parts(self, planned: Sequence[OutlinePart], state: RunState, may_search: bool) -> list[Subquery]:
        """Each part's conversation is as private as the one that outlined it."""
        by_heading = {phrase(part.heading) or f"Part {at}": part for at, part in enumerate(planned[:MOST_PARTS], 1)}
        if given := self._workspace.request.aspects:
            by_heading = {name: by_heading.get(name, OutlinePart(heading=name)) for name in given}
        subqueries: list[Subquery] = []
        for at, (heading, part) in enumerate(by_heading.items(), 1):
            task = self._lead.task | {"outline": list(by_heading), "your_part": heading, "brief": part.brief[:1000]}
            task["words"] = words_a_part(len(by_heading))
            system = f"{instructions.RESEARCH}\n{instructions.PART}"
            researcher = self._researcher(system, task, self._lead.toolbox.private, part=at, heading=heading)
            queries = list(filter(None, map(phrase, part.queries)))[:_QUERIES_A_PART] or [f"{heading} {state.question}"]
            subqueries += filter(None, (researcher.toolbox.subquery(Search(query=one), state) for one in queries))
            if not may_search:
                researcher.give_results_of([one.query.text for one in state.asked if not one.opens])
            elif self._reach.is_guarded and not researcher.toolbox.private:  # it chooses when to see the user's files
                researcher.task["first_queries"] = queries
            else:
                researcher.give_results_of(queries)
            self._parts.append(researcher)
        return subqueries

    def _researcher(
        self,
        system: str,
        task: dict[str, object],
        private: bool,
        outlines: bool = False,
        part: int = 0,
        heading: str = "",
    ) -> Researcher:
        toolbox = Toolbox(self._workspace, self._reach, self._rank, private=private, outlines=outlines)
        system += f"\n{instructions.WEB_FIRST}" if self._reach.is_guarded else ""
        return Researcher(self._workspace, toolbox, system, task, part, heading)

    async def _draft_of(self, researcher: Researcher, state: RunState) -> Drafted | None:
        """A conversation that went wrong is followed by one plain call, with the passages that it had read."""
        workspace, step = self._workspace, researcher.heading or "agent"
        if researcher.draft:
            return Drafted(researcher.heading, researcher.draft.text, researcher.draft.cut_off)
        failure, seen = researcher.failure, researcher.toolbox.seen
        if seen and not (researcher is self._lead and self._parts) and not _is_down(failure):
            state.add_problem(workspace.problem(step, failure, "It wrote from the passages that it had read."))
            try:
                return await write_from(workspace, seen, state, researcher.task, researcher.part, researcher.heading)
            except ModelError as error:
                failure = error
        state.add_problem(
            workspace.problem(step, failure, "That part is missing." if self._parts else _EXCERPTS_STAND_IN)
        )
        return None

    def _rank(self, query: str, passages: Sequence[Passage]) -> list[Passage]:
        """By the cross-encoder, with the order of retrieval as a second vote."""
        if not passages or self._state is None:
            return list(passages)
        scorer = Scorer(self._models, language_of(query), self._state.language, self._state.add_problem)
        logits = scorer.relevance(query, [passage.labelled_text for passage in passages]) or [0.0] * len(passages)
        order = sorted(range(len(passages)), key=lambda at: at / 5 - logits[at])
        least = max(max(logits) - _FAR_BEHIND, _OFF_THE_SUBJECT)
        return [passages[at] for place, at in enumerate(order) if place < _ALWAYS_SHOWN or logits[at] >= least]

    def _follows_private_text(self) -> bool:
        earlier = self._workspace.request.follows
        return bool(earlier and earlier.private)


def _is_down(failure: ModelError | None) -> bool:
    return isinstance(failure, Unavailable) and not isinstance(failure, Rejected)
