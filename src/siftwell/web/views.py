"""The conversations that the web app draws. These calls change with the app, so the OpenAPI spec leaves them out."""

from collections.abc import Container
from dataclasses import asdict
from pathlib import PurePath
from typing import Annotated, Any

from fastapi import APIRouter, Query
from starlette.concurrency import run_in_threadpool

from siftwell.api.serving.service import RunService
from siftwell.index.collection import NO_LONGER_THERE
from siftwell.records.places import collection_of
from siftwell.records.report import JudgedSource, Report
from siftwell.report import wording
from siftwell.report.layout import layout_of
from siftwell.report.links import address_of, is_web, link_to
from siftwell.report.references import title_of
from siftwell.results.urls import host_of
from siftwell.saved.setups import stop_rule_of
from siftwell.store.history import Conversation
from siftwell.store.runs import all_citations
from siftwell.text.safe import one_line
from siftwell.web.replies import SafeJson
from siftwell.web.shapes import Service

_REMARKS = {"failed": "failed", "sources_failed": "failed", "interrupted": "stopped"}
_MOST_FAILURES = 5

router = APIRouter(prefix="/app", include_in_schema=False)


@router.get("/conversations")
async def conversations(
    service: Service,
    search: Annotated[str, Query(max_length=2000)] = "",
    limit: Annotated[int, Query(ge=1, le=100_000)] = 50,
) -> SafeJson:
    found = await run_in_threadpool(service.runs.conversations, search, limit)
    return SafeJson([_entry(service, conversation) for conversation in found])


@router.get("/conversations/{run}")
async def conversation(run: str, service: Service) -> SafeJson:
    turns = [_view(service, turn.run_id) for turn in service.runs.conversation(run)]
    return SafeJson({"asked": service.runs.resolve(run), "turns": turns})


@router.get("/runs/{run}")
async def run_view(run: str, service: Service) -> SafeJson:
    return SafeJson(_view(service, run))


def _entry(service: RunService, conversation: Conversation) -> dict[str, Any]:
    within = _chosen_documents(service.runs.setup(conversation.turns[0].run_id))
    return {
        "question": ": ".join(filter(None, [within, one_line(conversation.turns[0].question)[:300]])),
        "opens": conversation.found,
        "runs": [turn.run_id for turn in conversation.turns],
        "created": next(turn.created for turn in conversation.turns if turn.run_id == conversation.found).isoformat(),
        "live": any(service.state_of(turn.run_id) in ("queued", "running") for turn in conversation.turns),
        "remark": _remark(service, conversation),
    }


def _remark(service: RunService, conversation: Conversation) -> str | None:
    last = conversation.turns[-1]
    if last.stop_reason in _REMARKS or any(turn.status != "not_found" for turn in conversation.turns):
        return _REMARKS.get(last.stop_reason)
    return "not found" if wording.headline(service.runs.report(last.run_id)).tone == "none" else "incomplete"


def _view(service: RunService, run: str) -> dict[str, Any]:
    report = service.runs.report(run)
    data, layout, setup = report.to_dict(), layout_of(report), service.runs.setup(report.run_id)
    searched, labels, named = service.searched_by(run), service.catalog.labels(), service.without_uploads
    job = service.job(report.run_id)
    problems = [
        {"where": labels.get(problem.where) or named(problem.where), "cause": named(problem.cause)}
        for problem in report.problems
    ]
    failed = report.problems if report.stop_reason == "sources_failed" else service.failed_sources(report)
    lost = [problem for problem in report.problems if problem.cause == NO_LONGER_THERE]
    failures = {
        problem.where: shown for problem, shown in zip(report.problems, problems, strict=True) if problem in failed
    }
    return {
        **{name: data[name] for name in ("run_id", "status", "created", "rounds", "quality", "missing_aspects")},
        "question": layout.question,
        "state": service.state_of(report.run_id),
        # Where the store could not even take the failure, the job alone knows of it.
        "error": str(job.error) if job and job.error and report.stop_reason != "failed" else None,
        "failed": report.stop_reason == "failed" or bool(wording.model_failures(report)),
        "layout": asdict(layout) | {"notes": [*map(named, layout.notes)]},
        "covered": wording.extent(report) if all(part.seen >= part.total for part in report.covered) else "",
        "has_answer": bool(layout.answer or layout.parts),
        "citations": [*map(asdict, all_citations(report))],
        "deciding": [
            f"{c.source_id}:{c.offset}"
            for statement in report.statements
            if statement.marked
            for c in statement.citations
        ],
        "aspects": report.strategy.aspects,
        "editable_aspects": _editable_aspects(report, setup or {}),
        "mode": (setup or {}).get("mode"),
        "sources": [
            fields | _shown(source, named(one_line(address_of(source))), labels)
            for fields, source in zip(data["sources"], report.sources, strict=True)
        ],
        "dropped": [asdict(dropped) | {"link": _web_link(dropped.url)} for dropped in report.dropped],
        "problems": problems,
        "failures": [*failures.values()][:_MOST_FAILURES],
        "lost": [named(problem.where) for problem in lost],
        "skipped": [skipped | {"path": named(skipped["path"])} for skipped in data["skipped"]],
        "stopped": wording.why_stopped(report),
        "rule": None if setup is None else stop_rule_of(setup),
        "follows": next(
            (turn.run_id for turn in service.runs.conversation(run) if turn.run_id == report.follows), None
        ),
        "within": _chosen_documents(setup, {problem.where for problem in lost}),
        "imported": setup is None,
        "searched": searched,
        "resumable": bool(searched) and service.can_go_on(report),
    }


def _chosen_documents(setup: dict[str, Any] | None, lost: Container[str] = ()) -> str:
    """Empty unless the run kept to some documents of a collection."""
    chosen = [named[1] for named in map(collection_of, (setup or {}).get("within", ())) if named and named[1]]
    chosen = [doc_id for doc_id in chosen if doc_id not in lost]
    return wording.counted(len(chosen), "document") if len(chosen) > 1 else one_line(PurePath("".join(chosen)).name)


def _editable_aspects(report: Report, setup: dict[str, Any]) -> list[str]:
    """Those that the user gave, or else the planned ones. A plan of one is the question, as reworded for searching."""
    planned = report.strategy.aspects
    return list(setup.get("aspects") or (planned if len(planned) > 1 else ()))


def _shown(source: JudgedSource, address: str, labels: dict[str, str]) -> dict[str, Any]:
    return {
        "title": title_of(source),
        "address": address,
        "site": host_of(source.url).removeprefix("www.") if is_web(source.url) else "/".join(address.split("/")[-2:]),
        "link": _web_link(source.url),
        "how_read": wording.how_read(source),
        "found_by": [labels.get(name, name) for name in source.found_by],
    }


def _web_link(url: str) -> str | None:
    return link_to(url) if is_web(url) else None
