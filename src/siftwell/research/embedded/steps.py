"""The embedded steps of one run."""

import datetime as dt
from collections.abc import Callable

from siftwell.models.shelf import Models
from siftwell.research.embedded.judge import EmbeddedJudge
from siftwell.research.embedded.planner import EmbeddedPlanner
from siftwell.research.embedded.refiner import EmbeddedRefiner
from siftwell.research.embedded.writer import EmbeddedWriter
from siftwell.research.steps import Steps
from siftwell.settings.research import ResearchSettings


def embedded_steps(models: Models, settings: ResearchSettings, clock: Callable[[], dt.datetime]) -> Steps:
    judge = EmbeddedJudge(models)
    writer = EmbeddedWriter(judge)
    return Steps(EmbeddedPlanner(clock), judge, EmbeddedRefiner(judge, settings.queries_per_round), writer, writer)
