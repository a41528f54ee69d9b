"""The agent, as the loop's steps: the bare question is the first round, and each turn that searches is another."""

import asyncio
import datetime as dt
from collections.abc import Callable, Mapping
from dataclasses import replace

from siftwell.assisted import instructions
from siftwell.assisted.conversation import Conversation
from siftwell.assisted.drafting import Drafted, write_from
from siftwell.assisted.editor import Editor
from siftwell.assisted.tools import AgentTools, Reach
from siftwell.assisted.workspace import Workspace
from siftwell.errors import InputError, ModelError
from siftwell.llm.failures import NoTools, Rejected, Unavailable
from siftwell.records.report import JudgedSource, Mode
from siftwell.research.compose import compose
from siftwell.research.evidence import Aspect
from siftwell.research.question import QueryAnalysis
from siftwell.research.state import RunState, Subquery
from siftwell.research.steps import Draft, Judgement, Plan, Steps
from siftwell.settings.loading import Settings
from siftwell.toolbox.toolbox import Toolbox

_FAR_BEHIND = 7.0  # by the ranker's score


class Agent:
    def __init__(
        self,
        workspace: Workspace,
        editor: Editor,
        extractive: Steps,
        toolbox: Toolbox,
        reach: Reach,
        settings: Settings,
        clock: Callable[[], dt.datetime],
    ) -> None:
        self.has_tools = True  # until its server refuses them
        self._workspace = workspace
        self._editor = editor
        self._extractive = extractive
        self._toolbox = toolbox
        self._reach = reach
        self._settings = settings
        self._task = {"today": str(clock().date()), **workspace.task()}
        self._conversation: Conversation | None = None

    async def plan(self, analysis: QueryAnalysis, given_aspects: tuple[str, ...], mode: Mode) -> Plan:
        """With no call: what the bare question finds is often enough, and the model words the further searches."""
        plan = await self._extractive.planner.plan(analysis, given_aspects, mode)
        wanted = (subquery for subquery in plan.subqueries[1:] if subquery.aspect)
        return replace(plan, subqueries=(plan.subqueries[0], *wanted))

    async def refine(self, state: RunState, judgement: Judgement, missing: tuple[Aspect, ...]) -> tuple[Subquery, ...]:
        conversation = self._conversation_in(state)
        subqueries = await self._advance(state, judgement, max(0, self._settings.max_rounds - state.round))
        if conversation.failure and missing:
            return await self._extractive.refiner.refine(state, judgement, missing)
        return tuple(subqueries)

    async def write(self, state: RunState, judgement: Judgement, sources: Mapping[str, JudgedSource]) -> Draft:
        """What stands if the run is stopped. The model will weigh the sources, so no entailer is loaded for that."""
        return await asyncio.to_thread(compose, state, judgement, sources, weighs=False)

    async def review(self, state: RunState, judgement: Judgement) -> Judgement:
        await self._advance(state, judgement, rounds=0)
        draft = await self._draft(state)
        return await self._editor.review([draft] if draft else [], (), state, judgement, by_model=self.has_tools)

    def _conversation_in(self, state: RunState) -> Conversation:
        if self._conversation is None:
            tools = AgentTools(self._workspace, self._toolbox, self._reach, state)
            guarded = [instructions.WEB_FIRST] * (self._reach.is_guarded and not tools.private)
            system = "\n".join([instructions.RESEARCH, *guarded, instructions.ANSWER])
            self._conversation = Conversation(self._workspace, tools, system, self._task, state)
        return self._conversation

    async def _advance(self, state: RunState, judgement: Judgement, rounds: int) -> list[Subquery]:
        searched = {subquery.aspect for subquery in state.asked}
        parts = (finding for finding in judgement.findings if finding.aspect.name in searched)
        found = [
            [lead.passage for lead in finding.leads if lead.score >= finding.leads[0].score - _FAR_BEHIND]
            for finding in (judgement.whole, *parts)
            if finding
        ]
        conversation = self._conversation_in(state)
        subqueries = await conversation.advance(found, rounds)
        self._workspace.model.raise_if_misconfigured()
        if isinstance(conversation.failure, NoTools):
            self.has_tools = False
            if self._settings.llm_mode == "agent":
                raise no_agent(self._workspace.model.name, str(conversation.failure))
        return subqueries

    async def _draft(self, state: RunState) -> Drafted | None:
        """A conversation that went wrong is followed by one plain call, with the passages that it had read."""
        workspace, conversation = self._workspace, self._conversation_in(state)
        if conversation.draft:
            return Drafted("", conversation.draft.text, conversation.draft.cut_off)
        failure, book = conversation.failure, workspace.book
        is_down = isinstance(failure, Unavailable) and not isinstance(failure, Rejected)
        if (seen := [passage for passage in book.seen if passage not in book.queries]) and not is_down:
            if self.has_tools:
                state.add_problem(workspace.problem("agent", failure, "It wrote from the passages that it had read."))
            else:
                self._editor.notes.append(in_steps(workspace.model.name, str(failure)))
            try:
                return await write_from(workspace, seen, state, self._task)
            except ModelError as error:
                failure = error
        state.add_problem(workspace.problem("agent", failure, "Excerpts from the sources stand in."))
        return None


def no_agent(model: str, cause: str) -> InputError:
    return InputError(f"{model} cannot be an agent: {cause.rstrip('.')}. Use --llm-mode steps.")


def in_steps(model: str, cause: str) -> str:
    return f"{model} worked in steps, not as an agent: {cause.rstrip('.')}."
