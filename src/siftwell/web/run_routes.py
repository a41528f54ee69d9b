"""Asking, watching a run, and what can be done with a saved one."""

import io
from collections.abc import AsyncIterator
from dataclasses import asdict
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Header, Query, Request, Response
from sse_starlette import EventSourceResponse
from starlette.concurrency import run_in_threadpool  # not asyncio's few threads, which runs may all hold

from siftwell.api.serving.confined import verify_served
from siftwell.api.serving.job import Job, Update, finished
from siftwell.api.serving.service import RunService
from siftwell.records.report import Report
from siftwell.report.formats import FILE_TYPES, Format, json_text, render_bytes
from siftwell.saved.exports import SUFFIX, export_bytes, import_file
from siftwell.store.runs import UnknownRun
from siftwell.web import shapes
from siftwell.web.shapes import FILE, Service

_END = "end"  # the id of a run's last event

router = APIRouter(tags=["Research"])


@router.post("/ask", summary="Ask, and wait for the report")
async def ask(body: shapes.Question, service: Service) -> Report:
    """If the connection drops, the run goes on and is saved."""
    return await service.ask(**body.model_dump()).report()


@router.post("/runs", status_code=202, summary="Ask, and get the run's id at once")
async def start_run(body: shapes.Question, service: Service, response: Response) -> shapes.Run:
    run_id = service.ask(**body.model_dump()).run_id
    response.headers["Location"] = f"/api/runs/{run_id}"
    return _run(service, run_id)


@router.get("/runs", summary="The history, newest first")
async def list_runs(
    service: Service,
    search: Annotated[str, Query(max_length=2000, description="Words of the question, evidence or titles.")] = "",
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
) -> list[shapes.ListedRun]:
    found = await run_in_threadpool(service.runs.history, search, limit, offset)
    return [shapes.ListedRun(**asdict(run), state=service.state_of(run.run_id, run.stop_reason)) for run in found]


@router.get("/runs/{run}", summary="A run's state and report")
async def get_run(run: str, service: Service) -> shapes.Run:
    """`run` is an id, the unique start of one, or `last`."""
    return _run(service, service.runs.resolve(run))


@router.get(
    "/runs/{run}/events",
    summary="A run's progress, as server-sent events",
    response_class=Response,
    responses={200: {"content": {"text/event-stream": {}}}, 204: {"description": "The last event was seen already."}},
)
async def run_events(run: str, service: Service, last_event_id: Annotated[str, Header(max_length=12)] = "") -> Response:
    """From the start, or after `Last-Event-ID`. The types are `queued`, `started`, `progress`, `planned`,
    `round_started`, `page_read`, `problem`, `text_written` and `round_finished`; the last is `finished`, with the
    report, or `failed`.
    """
    run_id = service.runs.resolve(run)
    job = service.job(run_id)
    if last_event_id == _END and (not job or job.ended):
        return Response(status_code=204)  # which tells a browser not to connect again
    if not job:
        return EventSourceResponse(iter([_event(_END, finished(service.runs.report(run_id)))]))
    if job.state == "finished":  # a document may have been deleted since, and the saved report cut down
        job.updates[-1] = finished(service.runs.report(run_id))
    return EventSourceResponse(_events(job, int(last_event_id) if last_event_id.isdecimal() else 0))


@router.post("/runs/{run}/stop", summary="Stop early, and keep what was found")
async def stop_run(run: str, service: Service) -> shapes.Run:
    """Returns when the run has ended."""
    run_id = service.runs.resolve(run)
    if job := service.job(run_id):
        job.stop()
        await job.wait()
    return _run(service, run_id)


@router.post("/runs/{run}/resume", status_code=202, summary="Go on with a run that was cut short")
async def resume_run(run: str, service: Service) -> shapes.Run:
    return _run(service, service.resume(run).run_id)


@router.post("/runs/{run}/verify", summary="Check that every quote stands in its page")
async def verify(
    run: str, service: Service, live: Annotated[bool, Query(description="Also in the originals, today.")] = False
) -> dict[str, Any]:
    """The reply is what `siftwell verify --format json` prints."""
    async with service.calls.take():
        return (await verify_served(service, run, live)).to_dict()


@router.get("/runs/{run}/sources/{source_id}", summary="The saved page of one of a report's sources")
async def saved_page(run: str, source_id: int, service: Service) -> shapes.Page:
    doc_ids = [source.doc_id for source in service.runs.report(run).sources if source.source_id == source_id]
    for document in service.runs.documents(run, doc_ids).values():
        return shapes.Page.model_validate(document)
    raise UnknownRun(f"That run has no saved page for source {source_id}.")


@router.get(
    "/runs/{run}/export",
    summary="The report as a file",
    response_class=Response,
    responses={200: {"content": {"*/*": FILE} | {FILE_TYPES[name][1]: {} for name in ("json", "csl-json")}}},
)
async def export_run(
    run: str,
    service: Service,
    format: Literal[Format, "siftwell"] = "markdown",
    whole: Annotated[bool, Query(description="For `siftwell`: all the text of each cited private document.")] = False,
) -> Response:
    """The format `siftwell` is the run with its cited sections, which another person can import and verify."""
    report = service.runs.report(run)
    if format == "siftwell":
        suffix, media_type = SUFFIX, "application/gzip"
        data = await run_in_threadpool(export_bytes, service.runs, report.run_id, whole=whole)
    else:
        suffix, media_type = FILE_TYPES[format]
        data = await run_in_threadpool(render_bytes, report, format)
    disposition = f'attachment; filename="siftwell-{report.run_id}{suffix}"'
    return Response(data, media_type=media_type, headers={"Content-Disposition": disposition})


@router.post(
    "/imports",
    status_code=201,
    summary="Import an exported run",
    openapi_extra={"requestBody": {"required": True, "content": {"application/gzip": FILE}}},
)
async def import_run(request: Request, service: Service) -> shapes.Run:
    """The body is the file itself. A damaged or altered one is refused, with the cause."""
    async with service.calls.take():
        report = await run_in_threadpool(import_file, service.runs, io.BytesIO(await request.body()), "The file")
    return _run(service, report.run_id)


@router.delete("/runs/{run}", status_code=204, summary="Delete a run, and the pages that only it used")
async def delete_run(run: str, service: Service) -> None:
    await service.delete(run)


def _run(service: RunService, run_id: str) -> shapes.Run:
    job, report = service.job(run_id), service.runs.report(run_id)
    state = service.state_of(run_id, report.stop_reason)
    saved_cause = report.problems[-1].cause if state == "failed" and report.problems else None
    return shapes.Run(
        run_id=run_id,
        state=state,
        error=str(job.error) if job and job.error else saved_cause,
        events=f"/api/runs/{run_id}/events",
        report=report,
    )


async def _events(job: Job, seen: int) -> AsyncIterator[dict[str, str]]:
    async for number, update in job.watch(seen):
        yield _event(_END if update["type"] in ("finished", "failed") else str(number), update)


def _event(id: str, update: Update) -> dict[str, str]:
    return {"id": id, "event": update["type"], "data": json_text(update, indent=None).rstrip()}
