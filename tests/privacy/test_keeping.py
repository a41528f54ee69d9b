"""Nothing saved is lost, when a server is told to try again."""

import asyncio
import re

import pytest

import siftwell
from siftwell.api.serving.service import open_service
from siftwell.errors import InputError
from siftwell.settings.loading import load_settings
from tests.support.server import Response, Server

QUESTION = "When does the harbour ferry leave?"


def served(work, **settings):
    async def run():
        async with open_service(load_settings(refresh=True, **settings)) as service:
            return await work(service)

    return asyncio.run(run())


async def stopped_at_once(service, run_id):
    job = service.resume(run_id)
    async for _, update in job.watch():
        if update["type"] == "round_started":
            job.stop()
    return await job.report()


def test_an_answer_stays_when_trying_again_is_stopped_or_fails(public):
    async def work(service):
        first = await service.ask(QUESTION).report()
        assert "nine o'clock" in first.answer[0].text and service.can_go_on(first)
        public.refusal = Response(status=503, delay=0.3)
        assert await stopped_at_once(service, first.run_id) == first == service.runs.report(first.run_id)
        failed = await service.resume(first.run_id).report()
        assert failed.answer == first.answer and "earlier answer is kept" in failed.notes[-1]

    with Server({"*": Response("No", 403)}) as refusing:
        served(work, sources=[public.source, f"searxng={refusing.url()}"])
    assert siftwell.verify("last").ok


def test_resuming_and_stopping_at_once_uses_up_no_round(public):
    async def work(service):
        job = service.ask("Who built the harbour ferry, and what does a ticket for a horse cost?")
        async for _, update in job.watch():
            if update["type"] == "round_finished":
                public.refusal = Response(status=503, delay=0.3)
                job.stop()
        first = await job.report()
        assert first.stop_reason == "interrupted"
        assert [await stopped_at_once(service, first.run_id) for _ in range(2)] == [first, first]

    served(work, sources=[public.source])


def test_a_follow_up_on_an_imported_run_about_files_does_not_choose_the_web(public, tmp_path):
    notes, theirs = tmp_path / "notes", tmp_path / "theirs"
    notes.mkdir()
    (notes / "ferry.md").write_text("# Ferry\n\nThe harbour ferry leaves at ten o'clock.\n")

    def imported(question):
        siftwell.ask(question, within=[notes], home=theirs)
        siftwell.export_run("last", tmp_path / "run.siftwell", home=theirs)
        return siftwell.import_run(tmp_path / "run.siftwell").run_id

    run_id, unanswered = imported(QUESTION), imported("Who dismissed the treasurer?")

    async def on_the_web_alone(service):
        for run in (run_id, unanswered):
            with pytest.raises(InputError, match="Choose where to search"):
                service.ask("And on Sundays?", follow=run)

    async def with_the_files(service):
        return await service.ask("When does it leave?", follow=run_id).report()

    served(on_the_web_alone, sources=[public.source])
    assert "ten o'clock" in served(with_the_files, sources=[public.source], within=[notes]).answer[0].text
    assert not public.requests
    assert siftwell.history("ferry.md") and not siftwell.history(tmp_path.name)


def test_a_new_question_says_once_until_when_a_failed_source_rests(public):
    async def work(service):
        public.refusal = Response("No", 403)
        await service.ask(QUESTION).report()
        public.refusal = None
        return await service.ask("Who built the ferry?").report()

    (problem,) = served(work, sources=[public.source]).problems
    assert re.search(r"403.*resting, and is not asked again until \d\d:\d\d", problem.cause)
