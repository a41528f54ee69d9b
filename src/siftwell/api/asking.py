"""Asking a question."""

import asyncio
import re
import secrets
from collections.abc import AsyncGenerator, Callable, Coroutine, Sequence
from contextlib import aclosing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast, get_args

from siftwell.api.blocking import Arguments, blocking, described_as
from siftwell.api.computing import answer_by_query
from siftwell.api.earlier import starting_point
from siftwell.api.engine import Engine
from siftwell.errors import InputError, SiftwellError
from siftwell.piles.intent import may_be_about_all
from siftwell.records.events import Event, Finished, Planned, RoundFinished
from siftwell.records.places import Paths, collection_of
from siftwell.records.report import Mode, Report
from siftwell.records.request import MAX_ASPECTS, MAX_HISTORY, MAX_QUESTION_CHARACTERS, Request
from siftwell.records.results import Problem
from siftwell.research.extractive import extractive_steps
from siftwell.research.loop import Loop, Tools
from siftwell.research.steps import Steps
from siftwell.saved.forgetting import forget_deleted
from siftwell.saved.setups import setup_of
from siftwell.saved.standing import after_trying_again, still_standing
from siftwell.sources.base import Library, Readiness
from siftwell.sources.client import RESTING
from siftwell.store.collections import uploads_folder
from siftwell.store.runs import Runs
from siftwell.text.safe import one_line

if TYPE_CHECKING:
    from siftwell.assisted.steps import ModelSteps
    from siftwell.llm.model import LanguageModel

_COLOUR_CODE = re.compile("\x1b\\[[0-9;]*[A-Za-z]")  # as in a traceback that was pasted from a log


async def ask_events(
    question: str,
    *,
    within: Paths | None = None,
    aspects: Sequence[str] = (),
    follow: str | None = None,
    history: Sequence[str] = (),
    mode: Mode | None = None,
    sources: Sequence[str] | None = None,
    include: Sequence[str] | None = None,
    exclude: Sequence[str] | None = None,
    llm: str | None = None,
    llm_url: str | None = None,
    max_rounds: int | None = None,
    time_budget: float | None = None,
    refresh: bool | None = None,
    home: str | Path | None = None,
    **settings: Any,
) -> AsyncGenerator[Event, None]:
    """Research a question in the folders of `within` and the `sources`, or with neither, on the web.

    `history` is the user's earlier questions, oldest first, and `follow` names a saved run to build on. `mode` is
    "answer", "briefing" or "each"; by default it is chosen from the question. Any setting may be given as a keyword.

    `ask` and `ask_async` return the report. `ask_events` yields the events of the run as they happen; the last has the
    `type` "finished" and the `report`.
    """
    loaded, follows = starting_point(
        follow,
        within=within,
        sources=sources,
        include=include,
        exclude=exclude,
        llm=llm,
        llm_url=llm_url,
        max_rounds=max_rounds,
        time_budget=time_budget,
        refresh=refresh,
        home=home,
        **settings,
    )
    request = Request(question, _texts(aspects), follows=follows, history=_texts(history), mode=mode)
    async with Engine(loaded) as engine, aclosing(research(engine, request)) as events:
        async for event in events:
            yield event


def _reporting(
    stream: Callable[Arguments, AsyncGenerator[Event, None]], name: str
) -> Callable[Arguments, Coroutine[Any, Any, Report]]:
    async def report(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Report:
        return await _last_report(stream(*arguments, **keywords))

    return described_as(report, stream, name, Report)


ask_async = _reporting(ask_events, "ask_async")
ask = blocking(ask_async)


async def finished_report(engine: Engine, request: Request) -> Report:
    return await _last_report(research(engine, request))


async def _last_report(events: AsyncGenerator[Event, None]) -> Report:
    async with aclosing(events):
        (report,) = [event.report async for event in events if isinstance(event, Finished)]
    return report


def _texts(given: Sequence[str] | None) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given or ())


def new_run_id() -> str:
    return secrets.token_hex(6)


async def research(
    engine: Engine, request: Request, stop: asyncio.Event | None = None, run_id: str = ""
) -> AsyncGenerator[Event, None]:
    """Run the loop and save it as it goes. Setting `stop` ends it early, with the best report so far."""
    request = checked(request)
    run_id = request.resumes.report.run_id if request.resumes else run_id or new_run_id()
    runs = Runs(engine.store)
    events: asyncio.Queue[Event | None] = asyncio.Queue()

    stop = stop or asyncio.Event()
    standing = runs.report(run_id) if request.resumes else None

    def emit(event: Event) -> None:
        nonlocal standing
        if isinstance(event, RoundFinished | Finished):
            event = replace(event, report=replace(event.report, problems=_each_once(event.report.problems)))
        if standing and isinstance(event, RoundFinished | Finished):
            if (chosen := after_trying_again(standing, event, stop.is_set())) is event.report:
                standing = chosen
            elif isinstance(event, Finished):
                runs.discard_pages(run_id)
                event = Finished(chosen)
            else:
                return
        if isinstance(event, Planned):
            private = bool(request.follows and request.follows.private)
            runs.start(run_id, request.question, setup_of(engine.settings, request), private=private)
        runs.record(run_id, event)
        events.put_nowait(event)

    running = asyncio.create_task(_run(engine, run_id, request, emit, stop))
    running.add_done_callback(lambda _: events.put_nowait(None))
    try:
        while event := await events.get():
            yield event
        await running
    except SiftwellError as error:
        runs.fail(run_id, str(error))
        raise
    finally:
        running.cancel()
        await asyncio.wait([running])
        if any(map(collection_of, engine.settings.within)):  # an upload may have been deleted after the run read it
            forget_deleted(engine.store, [uploads_folder(engine.store)])


def _each_once(problems: Sequence[Problem]) -> tuple[Problem, ...]:
    """A source that failed, and later also said that it is resting, is named for the latter."""
    resting = {(problem.where, problem.cause.partition(RESTING)[0]) for problem in problems if RESTING in problem.cause}
    return tuple(problem for problem in problems if (problem.where, problem.cause.rstrip(".")) not in resting)


async def _run(
    engine: Engine, run_id: str, request: Request, emit: Callable[[Event], None], stop: asyncio.Event
) -> None:
    settings = engine.settings
    if settings.within and await answer_by_query(engine, run_id, request, emit):
        return
    libraries = [source for source in engine.sources if isinstance(source, Library)]
    steps = extractive_steps(settings, engine.clock)
    model = await _verified_model(engine) if settings.llm else None
    states = [await library.prepare() for library in libraries]
    readiness = Readiness(
        tuple(note for state in states for note in state.notes),
        tuple(problem for state in states for problem in state.problems),
        tuple(file for state in states for file in state.skipped[:200]),
    )
    if await _asked_of_each(engine, run_id, request, model, readiness, emit, stop):
        return
    request = replace(
        request,
        follows=request.follows and await still_standing(request.follows, engine.sources),
        resumes=request.resumes and await still_standing(request.resumes, engine.sources),
    )
    notes = [*filter(None, [engine.searcher.notice()]), *readiness.notes]
    if model:
        steps, remarks = _model_steps(engine, model, request, steps, emit).chosen()
        notes += remarks
    tools = Tools(engine.searcher, libraries, lambda: engine.reader, engine.models, engine.clock, settings)
    await Loop(run_id, request, steps, tools, emit, stop).run(
        notes=notes,
        problems=readiness.problems,
        skipped=readiness.skipped,
    )


async def _asked_of_each(
    engine: Engine,
    run_id: str,
    request: Request,
    model: "LanguageModel | None",
    readiness: Readiness,
    emit: Callable[[Event], None],
    stop: asyncio.Event,
) -> bool:
    """The whole run, if the question is for every document. Otherwise nothing is emitted."""
    is_of_libraries = all(isinstance(source, Library) for source in engine.sources)
    if request.mode != "each" and (request.mode or not is_of_libraries or not may_be_about_all(request.question)):
        return False
    from siftwell.piles.pile import pile_for
    from siftwell.toolbox.toolbox import Toolbox

    toolbox = Toolbox(engine, Readiness())
    if not (pile := await pile_for(request, toolbox, has_a_model=bool(model))):
        return False
    from siftwell.piles.survey import Survey

    earlier = Runs(engine.store).latest_of(request.question)
    await Survey(run_id, request, pile, engine, toolbox, model, emit).run(readiness, earlier, stop)
    return True


async def _verified_model(engine: Engine) -> "LanguageModel":
    """Raises `InputError` for a wrong model name or key."""
    from siftwell.llm.model import LanguageModel

    model = LanguageModel(engine.settings, engine.http)
    await model.verify()
    return model


def _model_steps(
    engine: Engine, model: "LanguageModel", request: Request, extractive: Steps, emit: Callable[[Event], None]
) -> "ModelSteps":
    from siftwell.assisted.steps import ModelSteps
    from siftwell.assisted.tools import Reach
    from siftwell.assisted.workspace import Workspace
    from siftwell.checking.checker import Checker
    from siftwell.toolbox.toolbox import Toolbox

    settings, reach = engine.settings, Reach.of(engine.searcher.gate)
    workspace = Workspace(model, Checker(engine.models, settings.support_threshold), request, emit)
    return ModelSteps(workspace, extractive, settings, reach, Toolbox(engine, Readiness()), engine.clock)


def checked(request: Request) -> Request:
    """The request with its text tidied, or an `InputError`. Each text becomes one line, as titles and queries need."""
    if not all(isinstance(text, str) for text in (request.question, *request.aspects, *request.history)):
        raise InputError("The question, each aspect and each earlier question in `history` must be text.")
    question = one_line(_COLOUR_CODE.sub("", request.question))
    if not any(character.isalnum() for character in question):
        raise InputError('The question is empty. Put it in quotes: siftwell ask "How do I ...?"')
    if len(question) > MAX_QUESTION_CHARACTERS:
        raise InputError(f"The question has {len(question):,} characters; the limit is {MAX_QUESTION_CHARACTERS:,}.")
    aspects = tuple(dict.fromkeys(_lines(request.aspects, "aspects", MAX_ASPECTS)))
    history = _lines(request.history, "earlier questions", MAX_HISTORY)
    mode = None if request.mode is None else str(request.mode).strip().lower()
    if mode not in (None, *get_args(Mode)):
        raise InputError(f"The mode is `answer`, `briefing` or `each`, not {request.mode!r}.")
    return replace(request, question=question, aspects=aspects, history=history, mode=cast(Mode | None, mode))


def _lines(texts: Sequence[str], what: str, most: int) -> tuple[str, ...]:
    lines = tuple(filter(None, map(one_line, texts)))
    if len(lines) > most or any(len(line) > MAX_QUESTION_CHARACTERS for line in lines):
        raise InputError(f"Give at most {most:,} {what}, each under {MAX_QUESTION_CHARACTERS:,} characters.")
    return lines
