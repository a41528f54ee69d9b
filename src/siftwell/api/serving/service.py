"""What the web app, REST and MCP stand on: one engine, and a queue of runs that are saved as they are accepted."""

import asyncio
import re
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import asdict, replace

from siftwell.api.asking import checked, new_run_id
from siftwell.api.collections import Collections, keep_current
from siftwell.api.engine import Engine
from siftwell.api.model_choice import restore_model
from siftwell.api.revisiting import resume_request, retry_request
from siftwell.api.serving.catalog import SourceCatalog
from siftwell.api.serving.indexing import BackgroundIndexer
from siftwell.api.serving.job import Job, State
from siftwell.api.serving.queueing import Busy, CallQueue
from siftwell.api.serving.uploads import Uploads
from siftwell.errors import InputError
from siftwell.extraction.workers import Extractors
from siftwell.records.events import Finished, Progress
from siftwell.records.report import Mode, Report, StopReason
from siftwell.records.request import Request
from siftwell.records.results import Problem
from siftwell.report.links import is_web
from siftwell.report.wording import model_failures, source_failures
from siftwell.research.earlier import history_of
from siftwell.saved.setups import setup_of
from siftwell.settings.loading import Settings
from siftwell.settings.research import StopRule
from siftwell.store.runs import Runs

_ENDED_JOBS_KEPT = 50
_SECONDS_BETWEEN_PROGRESS = 0.25
_SECONDS_TO_WIND_UP = 10
_LONGEST_TIME_BUDGET = 600  # for a request, unless the server was given another
_RESUMABLE = ("interrupted", "time_budget", "sources_failed", "failed")


class RunService:
    """All that the fronts of one server share. Made by `open_service`."""

    def __init__(self, settings: Settings) -> None:
        self._loop = asyncio.get_running_loop()
        self._jobs: dict[str, Job] = {}
        self._last_progress = 0.0
        self._closing = False
        self.calls = CallQueue(settings.calls_at_once, settings.most_waiting)
        self.engine = Engine(settings, self._on_progress)
        self.catalog = SourceCatalog(self.engine)
        self.runs = Runs(self.engine.store)
        self.collections = Collections(self.engine)
        self.indexer = BackgroundIndexer(self.collections)
        self.uploads = Uploads(settings)
        self.workers = Extractors(workers=1)  # for drawing PDF pages
        self._upload_folder = re.compile(rf"{re.escape(str(self.uploads.folder))}.\w+(.?)")
        if not self.catalog.is_confined:
            restore_model(self.engine)
        self._warming = asyncio.create_task(keep_current(self.catalog.libraries, self._idle))

    @property
    def settings(self) -> Settings:
        return self.engine.settings

    def ask(
        self,
        question: str,
        aspects: Sequence[str] = (),
        sources: Sequence[str] = (),
        follow: str | None = None,
        *,
        history: Sequence[str] = (),
        mode: Mode | None = None,
        max_rounds: int | None = None,
        time_budget: float | None = None,
        stop: StopRule | None = None,
    ) -> Job:
        """A request may ask for less work than the server's settings allow, and never for more."""
        request = checked(Request(question, tuple(aspects), history=tuple(history), mode=mode))
        if follow:
            searched = sources if self.runs.setup(follow) is None and sources else self._searched_by(follow)
            sources, request = sources or searched, replace(request, follows=self.runs.earlier(follow))
            request = replace(request, history=history_of(request))  # saved now, in case it stops while it waits
        engine = self.catalog.engine_for(
            sources,
            max_rounds=max_rounds and min(max_rounds, self.settings.max_rounds),
            time_budget=time_budget and min(time_budget, self.settings.time_budget or _LONGEST_TIME_BUDGET),
            stop=stop,
        )
        return self._accept(new_run_id(), engine, request)

    def resume(self, run: str) -> Job:
        run_id = self.runs.resolve(run)
        if (job := self.job(run_id)) and not job.ended:
            return job
        engine = self.catalog.engine_for(self._searched_by(run_id))
        if self.failed_sources(self.runs.report(run_id)):
            request = retry_request(self.runs, run_id)
        else:
            request = resume_request(self.runs, run_id, engine.settings)
        self.engine.reset_breakers()
        return self._accept(run_id, engine, request)

    def can_go_on(self, report: Report) -> bool:
        return report.stop_reason in _RESUMABLE or bool(self.failed_sources(report) or model_failures(report))

    def failed_sources(self, report: Report) -> list[Problem]:
        """The sources that failed, and the pages that they listed if not one of those could be read."""
        sources = source_failures(report)
        is_read = any(is_web(source.url) and source.via != "snippet" for source in report.sources)
        is_cut_short = report.stop_reason in ("interrupted", "time_budget", "failed")
        return sources + [
            problem for problem in report.problems if is_web(problem.where) and not is_read and not is_cut_short
        ]

    def without_uploads(self, text: str) -> str:
        """An upload is known by its own name, and not by where the server keeps it."""
        return self._upload_folder.sub(lambda end: "" if end[1] in ("/", "\\") else f"the uploads{end[1]}", text)

    def named(self, progress: Progress) -> Progress:
        return replace(progress, task=self.without_uploads(progress.task).removesuffix(" (bytes)"))

    def job(self, run_id: str) -> Job | None:
        return self._jobs.get(run_id)

    def state_of(self, run_id: str, saved: StopReason | None = None) -> State:
        return job.state if (job := self.job(run_id)) else "failed" if saved == "failed" else "finished"

    def in_state(self, *states: State) -> list[Job]:
        return [job for job in self._jobs.values() if job.state in states]

    async def delete(self, run: str) -> None:
        run_id = self.runs.resolve(run)
        if job := self.job(run_id):
            job.task.cancel()
            await job.wait()
            self._jobs.pop(run_id, None)
        self.runs.delete(run_id)

    async def wind_up(self) -> None:
        """Stop every run and keep what it has. Those that were still waiting can be resumed later."""
        self._closing = True
        self.workers.close()
        background = [self._warming, *self.indexer.tasks.values()]
        for task in background:
            task.cancel()
        tasks = [*background, *(job.task for job in self._jobs.values())]
        for job in self._jobs.values():
            job.stop()
        _, slow = await asyncio.wait(tasks, timeout=_SECONDS_TO_WIND_UP)
        for task in slow:
            task.cancel()
        await asyncio.wait(tasks)

    def searched_by(self, run: str) -> list[str] | None:
        """Where a follow-up searches unless told: None if the server lacks the place, and empty if it must be told.

        An imported run names no place. It is taken to the web only if it cites pages, and all are public.
        """
        setup = self.runs.setup(run)
        names = self.catalog.searched_by(setup)
        if setup is None and {page.private for page in self.runs.documents(run).values()} != {False}:
            return [name for name in names or () if not self.catalog.by_name[name].source.public]
        return names

    def _searched_by(self, run: str) -> list[str]:
        if (names := self.searched_by(run)) == []:
            raise InputError("That run was imported, and may be about private files. Choose where to search.")
        if names is None:
            raise InputError(
                "That run searched a folder or source that this server was not started with. "
                "Ask afresh, or start the server with the same --in and --source."
            )
        return names

    def _accept(self, run_id: str, engine: Engine, request: Request) -> Job:
        if self._closing:
            raise Busy("The server is shutting down.")
        limit = self.settings.runs_at_once + self.settings.most_waiting
        if len(self.in_state("queued", "running")) >= limit:
            raise Busy(f"The server is busy: its limit of {limit} running and waiting is reached. Try again shortly.")
        self.runs.start(run_id, request.question, setup_of(engine.settings, request))
        if (
            request.follows and not request.resumes
        ):  # or a run that stops before its first round would forget what it follows
            self.runs.record(run_id, Finished(replace(self.runs.report(run_id), follows=request.follows.report.run_id)))
        for old in [*self.in_state("finished", "failed")[:-_ENDED_JOBS_KEPT], self.job(run_id)]:
            if old:
                self._jobs.pop(old.run_id, None)
        job = self._jobs[run_id] = Job(run_id, engine, request)
        job.task.add_done_callback(lambda _: self._give_turns())
        self._give_turns()
        return job

    def _give_turns(self) -> None:
        free = self.settings.runs_at_once - len(self.in_state("running"))
        for ahead, job in enumerate(self.in_state("queued"), -free):
            if ahead < 0:
                job.begin()
            elif job.updates[-1:] != [update := {"type": "queued", "position": ahead + 1}]:
                job.tell(update)

    def _on_progress(self, progress: Progress) -> None:
        """Indexes and models are shared, so every run under way hears of their progress."""
        now = time.monotonic()
        if now - self._last_progress >= _SECONDS_BETWEEN_PROGRESS or progress.done == progress.total:
            self._last_progress = now
            self._loop.call_soon_threadsafe(self._tell_all, progress)

    def _tell_all(self, progress: Progress) -> None:
        self.indexer.note(progress)
        for job in self.in_state("running"):
            job.tell(asdict(self.named(progress)))

    async def _idle(self) -> None:
        while busy := self.in_state("running"):
            await busy[0].wait()


@asynccontextmanager
async def open_service(settings: Settings) -> AsyncIterator[RunService]:
    service = RunService(settings)
    async with service.engine:
        try:
            yield service
        finally:
            await service.wind_up()
