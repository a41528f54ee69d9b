"""The steps of one run with a language model: as an agent, or one call at a time."""

import datetime as dt
from collections.abc import Callable
from typing import get_args

from siftwell.assisted.agent import Agent, in_steps, no_agent
from siftwell.assisted.assistant import Assistant
from siftwell.assisted.editor import Editor
from siftwell.assisted.judge import AssistedJudge
from siftwell.assisted.planner import AssistedPlanner
from siftwell.assisted.refiner import AssistedRefiner
from siftwell.assisted.tools import Reach
from siftwell.assisted.workspace import Workspace
from siftwell.assisted.writer import AssistedWriter
from siftwell.llm.model import LEAST_FOR_AN_AGENT
from siftwell.records.report import ModelUse
from siftwell.research.loop import SECONDS_WITH_LLM
from siftwell.research.steps import Steps
from siftwell.settings.llm import LlmMode, Step
from siftwell.settings.loading import Settings
from siftwell.toolbox.toolbox import Toolbox


class ModelSteps:
    def __init__(
        self,
        workspace: Workspace,
        extractive: Steps,
        settings: Settings,
        reach: Reach,
        toolbox: Toolbox,
        clock: Callable[[], dt.datetime],
    ) -> None:
        self._workspace = workspace
        self._extractive = extractive
        self._settings = settings
        self._reach = reach
        self._toolbox = toolbox
        self._clock = clock
        self._editor = Editor(workspace, extractive.quoter)

    def chosen(self) -> tuple[Steps, list[str]]:
        """With notes for the report. The model's time runs from now."""
        model = self._workspace.model
        model.start_clock(self._settings.time_budget or SECONDS_WITH_LLM)
        steps, notes = self._agent_or_steps()
        return steps, [*model.notes, *notes]

    def _agent_or_steps(self) -> tuple[Steps, list[str]]:
        """With a note for the report, if the model cannot be an agent."""
        model, settings = self._workspace.model, self._settings
        if settings.llm_mode == "steps" or (not settings.llm_mode and set(settings.llm_steps) != set(get_args(Step))):
            return self._one_call_a_step(), []
        if model.calls_tools is False:
            return self._without_tools("its server says that it cannot call tools")
        if model.context < LEAST_FOR_AN_AGENT and not settings.llm_mode:
            return self._without_tools(f"its context is only {model.context:,} tokens")
        agent = Agent(
            self._workspace, self._editor, self._extractive, self._toolbox, self._reach, settings, self._clock
        )

        def use() -> ModelUse:
            return self._use("agent" if agent.has_tools else "steps")

        return Steps(agent, self._extractive.judge, agent, self._editor, agent, use, agent.review, True), []

    def _without_tools(self, cause: str) -> tuple[Steps, list[str]]:
        name = self._workspace.model.name
        if self._settings.llm_mode == "agent":
            raise no_agent(name, cause)
        return self._one_call_a_step(), [in_steps(name, cause)]

    def _one_call_a_step(self) -> Steps:
        extractive, settings = self._extractive, self._settings
        chosen, queries = settings.llm_steps, settings.queries_per_round
        assistant = Assistant(self._workspace.model, writes="write" in chosen)
        planner = AssistedPlanner(assistant, extractive.planner, queries)
        judge = AssistedJudge(assistant, extractive.judge, settings)
        refiner = AssistedRefiner(assistant, extractive.refiner, queries, self._reach.is_guarded)
        writer = AssistedWriter(self._workspace, self._editor, judge.well_graded)
        return Steps(
            planner if "plan" in chosen else extractive.planner,
            judge if "judge" in chosen else extractive.judge,
            refiner if "refine" in chosen else extractive.refiner,
            self._editor if "write" in chosen else extractive.writer,
            extractive.quoter,
            lambda: self._use("steps"),
            writer.review if "write" in chosen else None,
        )

    def _use(self, mode: LlmMode) -> ModelUse:
        model, editor = self._workspace.model, self._editor
        return ModelUse(
            model.name, model.calls, model.input_tokens, model.output_tokens, editor.fates, mode, editor.checked_by
        )
